#include "IO/Volumes/layout.h"

#include "Core/libraries.h"
#include "Geometry/vector.h"
#include "IO/Volumes/catalogue.h"
#include "IO/input.h"
#include "IO/text.h"

#include <nifti1.h>
#include <zlib.h>

enum {
    MOST_HEADER_BYTES = 16 << 20
};

GMutex tg__itk_lock;

void tg__layout_clear(tg__layout *layout)
{
    g_clear_pointer(&layout->data_path, g_free);
}

static tg_status damaged_header(const char *cause)
{
    return tg__fail(TG_ERROR_INPUT, "its header cannot be used (%.300s); save the volume again",
                    cause);
}

static tg_status ask_itk(tg__layout *layout, const char *path, tgw_image_format format)
{
    /* MetaIO prints its complaints, so it is kept in the reader program. */
    TG_TRY(format == TGW_META ? tg__image_header(&layout->image, path) : tg__library_load(TG__ITK));
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&tg__itk_lock);
    if (format != TGW_META &&
        TG_CALL(TG__ITK, tgw_image_read, &layout->image, NULL, path, format) != TG_OK) {
        g_autofree char *text = g_strchomp(g_strdup(tg_last_error()));
        return damaged_header(strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text);
    }
    layout->encoding.scalar = layout->image.scalar;
    return TG_OK;
}

static void scale_grid(tg_grid *grid, double factor)
{
    for (int axis = 0; axis < 3; axis++) {
        grid->spacing_mm[axis] *= factor;
        grid->origin_mm[axis] *= factor;
    }
}

/* Fields by their lower-case names, less spaces. NRRD's end at an empty line, MetaImage's with the
 * name of the data file. */
static GHashTable *read_fields(int64_t *length, GBytes *bytes, bool is_nrrd)
{
    GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    tg__text text = tg__text_of(bytes), line;
    while (!g_hash_table_contains(fields, "elementdatafile") && tg__text_line(&line, &text) &&
           !(is_nrrd && line.at == line.end)) {
        g_autoptr(GString) key = g_string_new(NULL);
        for (; line.at < line.end && *line.at != ':' && *line.at != '='; line.at++)
            if (!g_ascii_isspace(*line.at))
                g_string_append_c(key, g_ascii_tolower(*line.at));
        while (line.at < line.end && (*line.at == ':' || *line.at == '='))
            line.at++;
        g_hash_table_insert(fields, g_strdup(key->str),
                            g_strstrip(g_strndup(line.at, line.end - line.at)));
    }
    *length = text.at - text.start;
    return fields;
}

static const char *field(GHashTable *fields, const char *key)
{
    const char *value = g_hash_table_lookup(fields, key);
    return value ? value : "";
}

static bool is_true(GHashTable *fields, const char *key)
{
    return g_ascii_tolower(*field(fields, key)) == 't' || *field(fields, key) == '1';
}

/* 0 for a unit that is not a length. */
static double unit_in_mm(const char *text)
{
    static const struct {
        const char *name;
        double mm;
    } UNITS[] = {{"mm", 1},       {"milli", 1},  {"um", 1e-3},   {"µm", 1e-3}, {"μm", 1e-3},
                 {"micro", 1e-3}, {"nm", 1e-6},  {"nano", 1e-6}, {"cm", 10},   {"centi", 10},
                 {"m\"", 1000},   {"met", 1000}, {"in", 25.4}};
    text += strspn(text, "\" ");
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (g_ascii_strncasecmp(text, UNITS[i].name, strlen(UNITS[i].name)) == 0)
            return UNITS[i].mm;
    return *text && *text != '?' ? 0 : 1;
}

static void find_data(tg__layout *layout, const char *path, const char *name, int64_t skip)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_str_has_prefix(name, "LIST") || (strchr(name, '%') && strchr(name, ' '))) {
        layout->packing = TG__LEFT_TO_ITK;
    } else if (*name) {
        g_free(layout->data_path);
        layout->data_path =
            g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
        layout->offset = 0;
    }
    if (skip && (layout->packing != TG__RAW || skip < -1 || skip > INT32_MAX))
        layout->packing = TG__LEFT_TO_ITK;
    else
        layout->offset = skip < 0 ? -1 : layout->offset + skip;
}

static tg_status read_nrrd(tg__layout *layout, const char *path, GHashTable *fields)
{
    const char *encoding = field(fields, "encoding"), *spacings = field(fields, "spacings");
    layout->packing = strcmp(encoding, "raw") == 0       ? TG__RAW
                      : g_str_has_prefix(encoding, "gz") ? TG__DEFLATED
                                                         : TG__LEFT_TO_ITK;
    if (atoll(field(fields, "lineskip")))
        layout->packing = TG__LEFT_TO_ITK;
    find_data(layout, path, field(fields, "datafile"), atoll(field(fields, "byteskip")));
    layout->encoding.is_swapped = strcmp(field(fields, "endian"), "big") == 0;
    TG_TRY(ask_itk(layout, path, TGW_NRRD));
    bool has_directions = strchr(field(fields, "spacedirections"), '(');
    bool has_spacing = has_directions || (*spacings && !strcasestr(spacings, "nan"));
    double unit = unit_in_mm(field(fields, has_directions ? "spaceunits" : "units"));
    scale_grid(&layout->image.grid, unit ? unit : 1);
    if (!has_spacing || unit == 0)
        memset(layout->image.grid.spacing_mm, 0, sizeof layout->image.grid.spacing_mm);
    return TG_OK;
}

static tg_status read_meta(tg__layout *layout, const char *path, GHashTable *fields)
{
    const char *name = field(fields, "elementdatafile"), *dimensions = field(fields, "ndims");
    if (!*name || strlen(dimensions) != 1 || *dimensions < '2' || *dimensions > '4' ||
        !*field(fields, "dimsize") || !g_str_has_prefix(field(fields, "elementtype"), "MET_"))
        return damaged_header("it needs NDims, DimSize, ElementType and ElementDataFile");
    layout->packing = *field(fields, "binarydata") && !is_true(fields, "binarydata")
                          ? TG__LEFT_TO_ITK
                      : is_true(fields, "compresseddata") ? TG__DEFLATED
                                                          : TG__RAW;
    find_data(layout, path, g_ascii_strcasecmp(name, "LOCAL") ? name : "",
              atoll(field(fields, "headersize")));
    layout->encoding.is_swapped =
        is_true(fields, "binarydatabyteordermsb") || is_true(fields, "elementbyteordermsb");
    TG_TRY(ask_itk(layout, path, TGW_META));
    if (!*field(fields, "elementspacing") && !*field(fields, "elementsize"))
        memset(layout->image.grid.spacing_mm, 0, sizeof layout->image.grid.spacing_mm);
    return TG_OK;
}

static tg_status read_text_header(tg__layout *layout, const char *path, bool is_nrrd)
{
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__file_map_start(&bytes, path, MOST_HEADER_BYTES));
    g_autoptr(GHashTable) fields = read_fields(&layout->offset, bytes, is_nrrd);
    if (*field(fields, "tomogaugepadding"))
        layout->padding_value = g_ascii_strtod(field(fields, "tomogaugepadding"), NULL);
    return is_nrrd ? read_nrrd(layout, path, fields) : read_meta(layout, path, fields);
}

static void reverse_each(void *values, size_t size, size_t count)
{
    for (char *value = values; count--; value += size)
        for (size_t i = 0; i < size / 2; i++) {
            char low = value[i];
            value[i] = value[size - 1 - i];
            value[size - 1 - i] = low;
        }
}

/* ITK refuses a sheared sform, or silently takes the qform instead. */
static bool take_sheared_sform(tg_grid *grid, const struct nifti_1_header *header, bool always)
{
    tg__vec axes[4];
    double shear = 0;
    for (int i = 0; i < 4; i++)
        axes[i] = tg__vec_of(-header->srow_x[i], -header->srow_y[i], header->srow_z[i]);
    for (int i = 0; i < 3; i++)
        shear = fmax(shear, fabs(tg__dot(tg__unit(axes[i]), tg__unit(axes[(i + 1) % 3]))));
    if (header->sform_code <= 0 || (shear < 1e-5 && !always))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        grid->size[axis] = axis < header->dim[0] ? header->dim[axis + 1] : 1;
        grid->spacing_mm[axis] = tg__length(axes[axis]);
        grid->origin_mm[axis] = axes[3].at[axis];
        for (int row = 0; row < 3; row++)
            grid->direction[row][axis] = tg__unit(axes[axis]).at[row];
    }
    return true;
}

static tg_status read_nifti_header(struct nifti_1_header *header, tg__layout *layout,
                                   const char *path)
{
    gzFile file = gzopen(path, "rbe");
    bool whole = file && gzread(file, header, sizeof *header) == sizeof *header;
    layout->packing = whole && gzdirect(file) ? TG__RAW : TG__DEFLATED;
    gzclose(file);
    if (!whole)
        return tg__cut_short();
    layout->encoding.is_swapped = header->sizeof_hdr != sizeof *header;
    if (layout->encoding.is_swapped) {
        char *bytes = (char *)header;
        reverse_each(bytes, 4, 1);
        reverse_each(header->dim, 2, 8);
        reverse_each(&header->datatype, 2, 1);
        reverse_each(bytes + offsetof(struct nifti_1_header, pixdim), 4, 11);
        reverse_each(bytes + offsetof(struct nifti_1_header, qform_code), 2, 2);
        reverse_each(bytes + offsetof(struct nifti_1_header, quatern_b), 4, 18);
    }
    bool sound = header->sizeof_hdr == sizeof *header && memcmp(header->magic, "n+1", 4) == 0 &&
                 header->dim[0] >= 1 && header->dim[0] <= 7 && header->vox_offset >= 0 &&
                 header->vox_offset < 1e9F;
    for (int axis = 1; sound && axis <= header->dim[0]; axis++)
        sound = header->dim[axis] > 0;
    if (!sound)
        return damaged_header("it is not NIfTI-1");
    /* ITK aborts on these. The quaternion's six numbers are followed by the sform's twelve. */
    float numbers[4 + 6 + 12];
    memcpy(mempcpy(numbers, header->pixdim, 4 * sizeof(float)),
           (char *)header + offsetof(struct nifti_1_header, quatern_b), 18 * sizeof(float));
    for (size_t i = 1; i < G_N_ELEMENTS(numbers); i++)
        if ((i < 4 || (i < 10 ? header->qform_code : header->sform_code) > 0) &&
            !(fabsf(numbers[i]) < 1e9F))
            return damaged_header("its geometry is not finite");
    return TG_OK;
}

static tg_status read_nifti(tg__layout *layout, const char *path)
{
    /* In the order of tgw_scalar. */
    static const int TYPES[] = {DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                                DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};
    struct nifti_1_header header;
    TG_TRY(read_nifti_header(&header, layout, path));
    size_t scalar = 0;
    while (scalar < G_N_ELEMENTS(TYPES) && TYPES[scalar] != header.datatype)
        scalar++;
    if (scalar == G_N_ELEMENTS(TYPES))
        return damaged_header("its voxels are not plain numbers");

    int units = XYZT_TO_SPACE(header.xyzt_units);
    double unit = units == NIFTI_UNITS_METER ? 1000 : units == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    tg_grid *grid = &layout->image.grid;
    /* ITK scales the spacing by the unit, but in some releases not the origin. */
    if (take_sheared_sform(grid, &header, unit != 1 || header.qform_code <= 0)) {
        scale_grid(grid, unit);
    } else {
        TG_TRY(ask_itk(layout, path, TGW_NIFTI));
        const float shift[] = {-header.qoffset_x, -header.qoffset_y, header.qoffset_z};
        for (int axis = 0; axis < 3; axis++) {
            if (unit != 1 && header.qform_code > 0)
                grid->origin_mm[axis] = shift[axis] * unit;
            if (!isnormal(header.pixdim[axis + 1]))
                grid->spacing_mm[axis] = 0;
        }
    }
    layout->image.dimensions = header.dim[0];
    layout->image.channels = 1;
    layout->image.frames = 1;
    for (int axis = 4; axis <= header.dim[0]; axis++)
        layout->image.frames *= header.dim[axis];
    layout->encoding.scalar = (tgw_scalar)scalar;
    if (isnormal(header.scl_slope)) {
        layout->encoding.slope = header.scl_slope;
        layout->encoding.intercept = isfinite(header.scl_inter) ? header.scl_inter : 0;
    }
    *(layout->packing == TG__RAW ? &layout->offset : &layout->inflated_offset) =
        MAX((int64_t)header.vox_offset, 352);
    return TG_OK;
}

static tg_status check_claim(tg__layout *layout, const char *path)
{
    const tgw_image *image = &layout->image;
    double claimed = (double)tgw_scalar_bytes(layout->encoding.scalar) * image->channels;
    for (int axis = 0; axis < 3; axis++)
        claimed *= (double)image->grid.size[axis];
    int64_t size;
    tg_status found = tg__file_size(&size, layout->data_path);
    TG_TRY(strcmp(path, layout->data_path) ? tg__blame(found, layout->data_path) : found);
    double held = (double)(size - MAX(layout->offset, 0));
    if (claimed > (layout->packing == TG__RAW ? held : held * TG__BEST_DEFLATION))
        return tg__fail(TG_ERROR_INPUT,
                        "the file is cut short: its header claims %.0f bytes of voxels, and there "
                        "are %.0f; copy it again",
                        claimed, fmax(held, 0));
    if (layout->offset < 0)
        layout->offset = size - (int64_t)claimed;
    return TG_OK;
}

tg_status tg__layout_read(tg__layout *out, const char *path, tgw_image_format format)
{
    *out = (tg__layout){.encoding.slope = 1, .data_path = g_strdup(path), .padding_value = NAN};
    TG_TRY(format == TGW_NIFTI ? read_nifti(out, path)
                               : read_text_header(out, path, format == TGW_NRRD));
    if (out->image.dimensions < 3)
        return tg__fail(TG_ERROR_INPUT, "this is a single image; give a volume");
    if (out->image.frames != 1)
        return tg__fail(TG_ERROR_INPUT, "it holds %.0f volumes; save the one to measure by itself",
                        out->image.frames);
    return out->packing == TG__LEFT_TO_ITK ? TG_OK : check_claim(out, path);
}
