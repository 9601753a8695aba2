/* A volume in one file, or in a header and its data. Plain and deflated voxels go straight into the
 * volume, and ITK reads any others. */
#include "Geometry/annotations.h"
#include "IO/Volumes/catalogue.h"
#include "IO/Volumes/layout.h"
#include "IO/input.h"

#include <libdeflate.h>
#include <stdatomic.h>

enum {
    BLOCK_VOXELS = 1 << 20,
    SPARE_BYTES = 4096 /* some writers pad what they compress */
};

/* The box of three unit axes: 1 if they are square, and a tenth if they lean by 84 degrees. */
static const double LEAST_AXES_VOLUME = 0.1, MOST_AXES_VOLUME = 1.01;
static const double FARTHEST_ORIGIN_MM = 1e9;
/* Direction cosines are often written to four places; rows and columns get ten times that. */
static const double LEAST_LEAN = 1e-4, MOST_SKEW = 1e-3;

typedef struct loading {
    const tg__layout *layout;
    tg_volume *volume;
    char *inflated;
    atomic_bool misfit;
} loading;

static tg_status load_block(size_t block, void *payload)
{
    loading *job = payload;
    const tg__layout *layout = job->layout;
    int64_t first = (int64_t)block * BLOCK_VOXELS;
    int64_t count = MIN(BLOCK_VOXELS, tg__grid_voxels(&job->volume->grid) - first);
    size_t size = tgw_scalar_bytes(layout->encoding.scalar);
    g_autofree char *own = NULL;
    char *stored = job->inflated ? job->inflated : job->volume->voxels;
    if (job->inflated || size == tg__voxel_bytes(job->volume->type)) {
        stored += first * size;
    } else {
        TG_ALLOCATE(own, count * size);
        stored = own;
    }
    if (!job->inflated)
        TG_TRY(
            tg__file_read(stored, layout->data_path, layout->offset + first * size, count * size));
    if (!tg__voxels_decode(job->volume, first, count, stored, &layout->encoding))
        job->misfit = true;
    return TG_OK;
}

/* A gzip file may be several, end to end. */
static tg_status inflate_voxels(char **out, const tg__layout *layout, size_t size)
{
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__file_map(&bytes, layout->data_path));
    size_t end, wanted = layout->inflated_offset + size, at = layout->offset, made = 0;
    const unsigned char *packed = g_bytes_get_data(bytes, &end);
    TG_ALLOCATE(*out, wanted + SPARE_BYTES);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    for (size_t used, added; inflater && made < wanted && at < end; at += used, made += added)
        if ((packed[at] == 0x1f ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
                inflater, packed + at, end - at, *out + made, wanted + SPARE_BYTES - made, &used,
                &added) != LIBDEFLATE_SUCCESS)
            break;
    libdeflate_free_decompressor(inflater);
    if (made < wanted)
        return tg__fail(TG_ERROR_INPUT,
                        "its compressed voxels are damaged or cut short; copy it again");
    if (layout->inflated_offset)
        memmove(*out, *out + layout->inflated_offset, size);
    return TG_OK;
}

static tg_status load_as(tg_volume **out, const tg__layout *layout, tg_voxel_type type)
{
    g_autoptr(tg_volume) volume = NULL;
    g_autofree char *inflated = NULL;
    tg_grid grid = layout->image.grid;
    if (layout->layer_axis >= 0)
        grid.size[layout->layer_axis] *= layout->image.channels;
    TG_TRY(tg__voxels_new(&volume, &grid, type));
    size_t count = tg__grid_voxels(&volume->grid), size = tgw_scalar_bytes(layout->encoding.scalar);
    if (layout->packing == TG__DEFLATED) {
        TG_TRY(tg__check_grid(&volume->grid, size));
        TG_TRY(inflate_voxels(&inflated, layout, count * size));
    }
    loading job = {layout, volume, inflated, false};
    if (inflated && size == tg__voxel_bytes(type)) {
        g_free(volume->voxels);
        volume->voxels = g_steal_pointer(&inflated);
    }
    TG_TRY(tg__parallel("reading", (count + BLOCK_VOXELS - 1) / BLOCK_VOXELS, load_block, &job));
    if (!job.misfit)
        *out = g_steal_pointer(&volume);
    return TG_OK;
}

/* A negative spacing is a reversed axis. */
static tg_status check_axes(tg_grid *grid)
{
    tg_grid unit = *grid;
    for (int axis = 0; axis < 3; axis++) {
        for (int row = 0; row < 3 && grid->spacing_mm[axis] < 0; row++)
            grid->direction[row][axis] *= -1;
        grid->spacing_mm[axis] = fabs(grid->spacing_mm[axis]);
        unit.spacing_mm[axis] = 1;
    }
    double volume = tg__voxel_volume_mm3(&unit);
    if (volume > LEAST_AXES_VOLUME && volume < MOST_AXES_VOLUME &&
        tg__length(tg__load_doubles(grid->origin_mm)) < FARTHEST_ORIGIN_MM)
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT, "its origin or its axes make no sense; correct the header");
}

/* Slices that lean are resampled as a tilted series is. */
static tg_status straighten(tg_volume **volume)
{
    tg_grid *grid = &(*volume)->grid;
    tg__vec axes[3];
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = tg__vec_of(grid->direction[0][axis], grid->direction[1][axis],
                                grid->direction[2][axis]);
    if (fabs(tg__dot(axes[0], axes[1])) > MOST_SKEW)
        return tg__fail(TG_ERROR_INPUT,
                        "its rows and columns are not at right angles; resample it");
    if (hypot(tg__dot(axes[0], axes[2]), tg__dot(axes[1], axes[2])) < LEAST_LEAN)
        return TG_OK;
    tg__vec step = tg__scale(axes[2], grid->spacing_mm[2]);
    axes[2] = tg__unit(tg__cross(axes[0], axes[1]));
    axes[2] = tg__scale(axes[2], copysign(1, tg__dot(axes[2], step)));
    g_autofree double(*offsets)[3] = NULL;
    TG_ALLOCATE(offsets, grid->size[2]);
    for (int axis = 0; axis < 3; axis++) {
        grid->direction[axis][2] = axes[2].at[axis];
        for (int64_t k = 0; k < grid->size[2]; k++)
            offsets[k][axis] = (double)k * tg__dot(step, axes[axis]);
    }
    /* Labels are told from grey values by their range. */
    double low, high;
    tg__voxels_range(&low, &high, *volume);
    bool is_mask = (*volume)->type != TG_FLOAT32 && low == 0 && high <= UINT8_MAX;
    return tg__slices_place(volume, &(tg__slice_places){offsets, .is_mask = is_mask});
}

/* Writers that stretch labels over the range of a stored type leave each within half a step of its
 * whole number. Grey values would fall in between too. */
static tg_status restore_labels(tg_volume **volume, const tg__encoding *encoding)
{
    const float rounding_share = 1e-6F; /* of the floats that hold the slope and the intercept */
    const float *values = (*volume)->voxels;
    int64_t count = tg__grid_voxels(&(*volume)->grid);
    if ((*volume)->type != TG_FLOAT32 || encoding->scalar >= TGW_FLOAT32 ||
        !(fabs(encoding->slope) < 0.5))
        return TG_OK;
    float reach = (float)(fabs(encoding->slope) / 2 + rounding_share * fabs(encoding->intercept));
    float highest = 0;
    for (int64_t i = 0; i < count; i++) {
        float whole = rintf(values[i]);
        if (!(fabsf(values[i] - whole) <= reach + rounding_share * whole) || whole < 0 ||
            whole > UINT16_MAX)
            return TG_OK;
        highest = MAX(highest, whole);
    }
    tg_volume *labels;
    TG_TRY(tg__voxels_new(&labels, &(*volume)->grid, highest > UINT8_MAX ? TG_UINT16 : TG_UINT8));
    tg__volume_store(labels, 0, count, values);
    tg_volume_free(*volume);
    *volume = labels;
    return TG_OK;
}

tg_status tg__volume_file_read(tg_volume **out, const char *path, tg__request *request)
{
    g_auto(tg__layout) layout = {0};
    TG_TRY(tg__layout_read(&layout, path, &request->options));
    TG_TRY(check_axes(&layout.image.grid));
    TG_TRY(tg__settle_spacing(&layout.image.grid, request, "the file states no voxel size"));
    if (layout.packing == TG__LEFT_TO_ITK ||
        (layout.image.channels != 1 && layout.layer_axis < 0)) {
        tg__image_facts facts;
        TG_TRY(tg__image_header(&facts, path));
        facts.image.grid = layout.image.grid;
        facts.slope = layout.encoding.slope;
        facts.intercept = layout.encoding.intercept;
        TG_TRY(tg__images_read(out, &path, 1, &facts, request));
    }
    for (tg_voxel_type type = tg__likely_type(&layout.encoding); !*out; type = tg__wider_type(type))
        TG_TRY(load_as(out, &layout, type));
    TG_TRY(restore_labels(out, &layout.encoding));
    (*out)->padding_value = layout.padding_value;
    tg__voxels_make_finite(*out);
    if (layout.layer_axis < 0)
        TG_TRY(straighten(out));
    TG_TRY(tg__slicer_segments(out, &layout));
    if (layout.note)
        tg__volume_note(*out, "%s", layout.note);
    if (layout.lacks_handedness)
        tg__annotate(*out)->lacks_handedness = true;
    return TG_OK;
}
