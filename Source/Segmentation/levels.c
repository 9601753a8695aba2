#include "Segmentation/levels.h"

tg_status tg__expand_levels(tg__edge_survey *edges, const tg_volume *coarse, int64_t width)
{
    int64_t cell = edges->cell_voxels;
    tg_grid grid = coarse->grid;
    grid.size[0] = width;
    TG_TRY(tg__volume_new_unset(&edges->levels, &grid, TG_FLOAT32));
#pragma omp parallel for
    for (int64_t row = 0; row < grid.size[1] * grid.size[2]; row++) {
        const float *in = (const float *)coarse->voxels + row * coarse->grid.size[0];
        float *out = (float *)edges->levels->voxels + row * width;
        for (int64_t first = 0; first < width; first += cell, in++)
            for (int64_t x = first; x < MIN(first + cell, width); x++)
                out[x] = in[0] + (in[1] - in[0]) * (float)(x - first) / (float)cell;
    }
    return TG_OK;
}

TG_VECTORISED static void subtract_levels(float *restrict values, const tg__edge_survey *edges,
                                          const tg__box *box)
{
    const tg_grid *grid = &edges->levels->grid;
    int64_t cell = edges->cell_voxels, row = grid->size[0], slice = row * grid->size[1];
    int64_t width = tg__box_width(box, 0);
    float scale = (float)(1 / (edges->high - edges->low));
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++, values += width) {
            const float *at = (const float *)edges->levels->voxels +
                              tg__voxel_index(grid, box->low[0], y / cell, z / cell);
            float v = (float)(y % cell) / (float)cell, w = (float)(z % cell) / (float)cell;
            for (int64_t x = 0; x < width; x++)
                values[x] = scale * (values[x] - (at[x] * (1 - v) + at[x + row] * v) * (1 - w) -
                                     (at[x + slice] * (1 - v) + at[x + slice + row] * v) * w);
        }
}

tg_status tg__fill_above_level(float *values, const tg__scan *scan, const tg__edge_survey *edges,
                               const tg__box *box)
{
    tg__field grey = tg__scan_values(scan);
    TG_TRY(tg__smooth_box(values, &grey, scan->grid, box, edges->denoise_voxels));
    subtract_levels(values, edges, box);
    return TG_OK;
}
