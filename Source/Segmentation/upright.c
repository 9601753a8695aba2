/* A scan that was resliced is put back in slices square to the axis of rotation, which is what the
 * corrections assume. Its voxels keep their values and their places. */
#include "Segmentation/axis.h"
#include "Segmentation/scan.h"

/* Voxels whose sides differ by less than this share are cubes, as a cone-beam scanner's are. */
static const double CUBIC_TOLERANCE = 0.01;
/* Of the histogram: these lie about one contrast apart, even for a small part. */
static const double BACKGROUND_QUANTILE = 0.1, MATERIAL_QUANTILE = 0.999;

/* Square slices of another number are as the scanner made them. */
static bool may_be_resliced(const tg_volume *volume)
{
    const tg_grid *grid = &volume->grid;
    return !volume->slice_is_interpolated &&
           (grid->size[0] != grid->size[1] || grid->size[0] == grid->size[2]) &&
           tg__voxel_size_mm(grid) < (1 + CUBIC_TOLERANCE / 3) * tg__finest_spacing_mm(grid);
}

typedef struct reslicing {
    tg_volume *out;
    const tg_volume *in;
    int along;
} reslicing;

static tg_status copy_slice(size_t index, void *payload)
{
    const reslicing *job = payload;
    tg__box box = tg__grid_box(&job->in->grid);
    box.low[job->along] = (int64_t)index;
    box.high[job->along] = (int64_t)index + 1;
    int64_t area = tg__box_voxels(&box);
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, area);
    tg__volume_load_box(values, job->in, &box);
    tg__volume_store(job->out, (int64_t)index * area, area, values);
    return TG_OK;
}

tg_status tg__upright_scan_new(tg__scan **out, const tg_volume *volume,
                               const tg_segment_options *options)
{
    TG_TRY(tg__scan_new(out, volume, options));
    if (options->classifier || !may_be_resliced(volume))
        return TG_OK;
    const tg__histogram *histogram = &(*out)->histogram;
    int along;
    TG_TRY(tg__find_axis_direction(&along, volume,
                                   tg__histogram_quantile(histogram, MATERIAL_QUANTILE) -
                                       tg__histogram_quantile(histogram, BACKGROUND_QUANTILE)));
    if (along == 2)
        return TG_OK;
    g_clear_pointer(out, tg__scan_free);
    g_autoptr(tg_volume) upright = NULL;
    tg_grid grid = tg__grid_sliced_across(&volume->grid, along);
    TG_TRY(tg__volume_new_unset(&upright, &grid, volume->type));
    upright->padding_value = volume->padding_value;
    TG_TRY(
        tg__parallel("surveying", grid.size[2], copy_slice, &(reslicing){upright, volume, along}));
    TG_TRY(tg__scan_new(out, upright, options));
    (*out)->owned_upright = g_steal_pointer(&upright);
    return TG_OK;
}
