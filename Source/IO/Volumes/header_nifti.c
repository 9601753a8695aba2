/* The headers of NIfTI-1, NIfTI-2 and Analyze 7.5, as nifti1.h and nifti2.h lay them out.
 *
 * The sform places the volume if it has one, and else the qform. ITK's choice between them depends
 * on its release and on the unit, and before 5.4 it does not read NIfTI-2. */
#include "Geometry/transform.h"
#include "IO/Volumes/layout.h"
#include "IO/input.h"
#include "IO/scalars.h"

#include <nifti1.h>
#include <zlib.h>

enum {
    NIFTI1_BYTES = 348,
    NIFTI2_BYTES = 540,
    EXTENDER_BYTES = 4,
    ANALYZE_UNITS_AT = 56,
    ANALYZE_ORIENT_AT = 252
};

/* Two forms that place every corner within this many voxels are one form, rounded twice. */
static const double SAME_FORM_VOXELS = 0.1;
/* The sform's lengths are the voxel size, but pixdim has it unrounded. */
static const double SAME_LENGTH_SHARE = 1e-5;
static const double FARTHEST = 1e9;

/* The numbers that both versions have, whatever their types there. */
typedef struct header {
    double datatype, dim[8], pixdim[8], vox_offset, scaling[2], codes[2], quaternion[6], sform[12],
        units;
} header;

static const struct {
    size_t own;
    int count, at[2];
    tgw_scalar type[2];
} FIELDS[] = {{offsetof(header, datatype), 1, {70, 12}, {TGW_INT16, TGW_INT16}},
              {offsetof(header, dim), 8, {40, 16}, {TGW_INT16, TGW_INT64}},
              {offsetof(header, pixdim), 8, {76, 104}, {TGW_FLOAT32, TGW_FLOAT64}},
              {offsetof(header, vox_offset), 1, {108, 168}, {TGW_FLOAT32, TGW_INT64}},
              {offsetof(header, scaling), 2, {112, 176}, {TGW_FLOAT32, TGW_FLOAT64}},
              {offsetof(header, codes), 2, {252, 344}, {TGW_INT16, TGW_INT32}},
              {offsetof(header, quaternion), 6, {256, 352}, {TGW_FLOAT32, TGW_FLOAT64}},
              {offsetof(header, sform), 12, {280, 400}, {TGW_FLOAT32, TGW_FLOAT64}},
              {offsetof(header, units), 1, {123, 500}, {TGW_UINT8, TGW_INT32}}};

static bool is_packed(const char *path)
{
    uint8_t magic[2];
    return tg__file_read(magic, path, 0, sizeof magic) == TG_OK && magic[0] == 0x1f &&
           magic[1] == 0x8b;
}

static tg_status parse(header *out, bool *is_swapped, int *size, const char *bytes, int count)
{
    *size = (int)tg__scalar_load(bytes, TGW_INT32, false);
    *is_swapped = *size != NIFTI1_BYTES && *size != NIFTI2_BYTES;
    *size = (int)tg__scalar_load(bytes, TGW_INT32, *is_swapped);
    if (count < NIFTI1_BYTES || (*size == NIFTI2_BYTES && count < NIFTI2_BYTES))
        return tg__cut_short();
    int version = *size == NIFTI2_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        for (int k = 0; k < FIELDS[i].count; k++) {
            tgw_scalar type = FIELDS[i].type[version];
            ((double *)out)[FIELDS[i].own / sizeof(double) + k] = tg__scalar_load(
                bytes + FIELDS[i].at[version] + k * tgw_scalar_bytes(type), type, *is_swapped);
        }
    bool sound = (version || *size == NIFTI1_BYTES) && out->dim[0] >= 1 && out->dim[0] <= 7 &&
                 out->vox_offset >= 0 && out->vox_offset < FARTHEST;
    for (int axis = 1; sound && axis <= out->dim[0]; axis++)
        sound = out->dim[axis] > 0 && out->dim[axis] < FARTHEST;
    return sound ? TG_OK : tg__damaged_header("it is neither NIfTI nor Analyze");
}

static tg_transform sform_of(const header *own)
{
    tg_transform form = tg_transform_identity();
    memcpy(form.m, own->sform, sizeof own->sform);
    return form;
}

/* The quaternion's first number is left out, and pixdim[0] may mirror the third axis. */
static tg_transform qform_of(const header *own)
{
    tg__vec axis = tg__load_doubles(own->quaternion), sizes;
    double square = 1 - tg__dot(axis, axis),
           least_square = 1e-7; /* as in the format's own library */
    double angle = 2 * atan2(tg__length(axis), square < least_square ? 0 : sqrt(square));
    for (int i = 0; i < 3; i++)
        sizes.at[i] = isnormal(own->pixdim[i + 1]) ? fabs(own->pixdim[i + 1]) : 1;
    sizes.z *= own->pixdim[0] < 0 ? -1 : 1;
    tg_transform turn = tg__rotation(tg__scale(tg__unit(axis), angle), (tg__vec){0});
    return tg__then(tg__then(tg__scaling(sizes), turn),
                    tg__translation(tg__load_doubles(own->quaternion + 3)));
}

static bool is_finite(const tg_transform *form)
{
    for (int i = 0; i < 12; i++)
        if (!(fabs(form->m[i / 4][i % 4]) < FARTHEST))
            return false;
    return true;
}

/* Both forms lead to RAS. */
static void take_form(tg_grid *grid, const tg_transform *form, const header *own)
{
    for (int axis = 0; axis < 3; axis++) {
        tg__vec step = tg__vec_of(-form->m[0][axis], -form->m[1][axis], form->m[2][axis]);
        double length = tg__length(step), stated = fabs(own->pixdim[axis + 1]);
        grid->spacing_mm[axis] =
            fabs(stated - length) < SAME_LENGTH_SHARE * length ? stated : length;
        grid->origin_mm[axis] = (axis < 2 ? -form->m[axis][3] : form->m[axis][3]) + 0.0;
        for (int row = 0; row < 3; row++)
            grid->direction[row][axis] = tg__unit(step).at[row] + 0.0;
    }
}

static double farthest_apart(const tg_transform *a, const tg_transform *b, const tg_grid *grid)
{
    double farthest = 0;
    for (int corner = 0; corner < 8; corner++) {
        tg__vec index;
        for (int axis = 0; axis < 3; axis++)
            index.at[axis] = corner >> axis & 1 ? (double)grid->size[axis] - 1 : 0;
        farthest = fmax(farthest, tg__distance(tg__apply(a, index), tg__apply(b, index)));
    }
    return farthest;
}

static tg_status place_nifti(tg__layout *layout, const header *own, double unit_mm)
{
    tg_grid *grid = &layout->image.grid;
    tg_transform qform = qform_of(own), sform = sform_of(own);
    bool has_qform = own->codes[0] > 0, has_sform = own->codes[1] > 0;
    if ((has_qform && !is_finite(&qform)) || (has_sform && !is_finite(&sform)))
        return tg__damaged_header("its geometry is not finite");
    has_sform = has_sform && tg__determinant(&sform) != 0;
    layout->lacks_handedness = !has_qform && !has_sform;
    if (!layout->lacks_handedness)
        take_form(grid, has_sform ? &sform : &qform, own);
    for (int axis = 0; !has_sform && axis < 3; axis++)
        if (!isnormal(own->pixdim[axis + 1]))
            grid->spacing_mm[axis] = 0;
    double apart = has_qform && has_sform ? farthest_apart(&qform, &sform, grid) : 0;
    if (apart > SAME_FORM_VOXELS * tg__finest_spacing_mm(grid))
        layout->note = g_strdup_printf(
            "its qform and sform differ by up to %.3g mm; the sform is used", apart * unit_mm);
    return TG_OK;
}

/* Programs disagree on which side is left, and many never set the orientation. */
static tg_status place_analyze(tg__layout *layout, int orient)
{
    /* Transverse, coronal and sagittal: the directions of the three axes. */
    static const double AXES[][3][3] = {{{1, 0, 0}, {0, -1, 0}, {0, 0, 1}},
                                        {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
                                        {{0, -1, 0}, {0, 0, 1}, {1, 0, 0}}};
    orient -= orient >= '0' ? '0' : 0;
    if (orient < 0 || orient >= (int)G_N_ELEMENTS(AXES))
        return tg__damaged_header(
            "it has a flipped orientation, which programs read in several ways");
    for (int i = 0; i < 9; i++)
        layout->image.grid.direction[i % 3][i / 3] = AXES[orient][i / 3][i % 3];
    layout->lacks_handedness = true;
    layout->note =
        g_strdup("Analyze does not settle left and right; its first axis is taken as the "
                 "format defines it");
    return TG_OK;
}

tg_status tg__nifti_header(tg__layout *layout, const char *path)
{
    /* In the order of tgw_scalar. */
    static const int TYPES[] = {DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                                DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};
    char bytes[NIFTI2_BYTES] = "";
    int64_t file_bytes;
    TG_TRY(tg__file_size(&file_bytes, path));
    gzFile file = gzopen(path, "rbe");
    int count = gzread(file, bytes, sizeof bytes), size;
    gzclose(file);
    header own;
    TG_TRY(parse(&own, &layout->encoding.is_swapped, &size, bytes, count));
    size_t scalar = 0;
    while (scalar < G_N_ELEMENTS(TYPES) && TYPES[scalar] != own.datatype)
        scalar++;
    if (scalar == G_N_ELEMENTS(TYPES))
        return tg__damaged_header("its voxels are not plain numbers");
    layout->encoding.scalar = (tgw_scalar)scalar;

    tg_grid *grid = &layout->image.grid;
    *grid = tg_grid_make(1, 1, 1, 0);
    layout->image.dimensions = (int)own.dim[0];
    for (int axis = 0; axis < MIN(layout->image.dimensions, 3); axis++) {
        grid->size[axis] = (int64_t)own.dim[axis + 1];
        grid->spacing_mm[axis] = fabs(own.pixdim[axis + 1]);
    }
    for (int axis = 4; axis <= layout->image.dimensions; axis++)
        layout->image.frames *= own.dim[axis];

    const char *magic = bytes + (size == NIFTI2_BYTES ? 4 : offsetof(struct nifti_1_header, magic));
    bool is_nifti = magic[0] == 'n' && (magic[1] == '+' || magic[1] == 'i') && !magic[3];
    bool is_pair = tg__has_extension(path, ".hdr") || tg__has_extension(path, ".hdr.gz");
    if (!is_nifti && !is_pair)
        return tg__damaged_header("it is not NIfTI");
    int units = XYZT_TO_SPACE((int)own.units);
    g_autofree char *unit_name = g_strstrip(g_strndup(bytes + ANALYZE_UNITS_AT, 4));
    double unit_mm = !is_nifti ? (tg__unit_mm(unit_name) > 0 ? tg__unit_mm(unit_name) : 1)
                     : units == NIFTI_UNITS_METER  ? 1000
                     : units == NIFTI_UNITS_MICRON ? 1e-3
                                                   : 1;
    TG_TRY(is_nifti ? place_nifti(layout, &own, unit_mm)
                    : place_analyze(layout, bytes[ANALYZE_ORIENT_AT]));
    for (int axis = 0; axis < 3; axis++) {
        grid->spacing_mm[axis] *= unit_mm;
        grid->origin_mm[axis] *= unit_mm;
    }
    if (is_nifti && isnormal(own.scaling[0])) {
        layout->encoding.slope = own.scaling[0];
        layout->encoding.intercept = isfinite(own.scaling[1]) ? own.scaling[1] : 0;
    }
    if (is_pair) {
        g_autofree char *name = g_path_get_basename(path);
        memcpy(name + strlen(name) - (tg__has_extension(name, ".gz") ? 6 : 3), "img", sizeof "img");
        tg__layout_find_data(layout, path, name);
    }
    bool packed = is_pair ? tg__has_extension(layout->data_path, ".gz") : is_packed(path);
    layout->packing = packed ? TG__DEFLATED : TG__RAW;
    *(packed ? &layout->inflated_offset : &layout->offset) =
        MAX((int64_t)own.vox_offset, is_pair ? 0 : size + EXTENDER_BYTES);
    return TG_OK;
}
