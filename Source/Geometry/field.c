#include "Geometry/field.h"

enum {
    SLAB_SLICES = 32,
    SLAB_VOXELS = 1 << 20
};

static tg_status fill_from_volume(float *values, const tg__box *box, const void *payload)
{
    tg__volume_load_box(values, payload, box);
    return TG_OK;
}

tg__field tg__volume_field(const tg_volume *volume)
{
    return (tg__field){fill_from_volume, volume};
}

typedef struct masking {
    const tg__field *field;
    tg__mask *mask;
    int64_t rows, strips; /* each slab is cut into strips that fit the cache */
} masking;

static tg_status mask_strip(size_t index, void *payload)
{
    const masking *job = payload;
    const tg_grid *grid = &job->mask->grid;
    int64_t y0 = (int64_t)index % job->strips * job->rows;
    int64_t z0 = (int64_t)index / job->strips * SLAB_SLICES, width = grid->size[0];
    tg__box box =
        tg__box_grown((tg__box){{0, y0, z0}, {width, y0 + job->rows, z0 + SLAB_SLICES}}, 0, grid);
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, tg__box_voxels(&box));
    TG_TRY(job->field->fill(values, &box, job->field->payload));
    const float *row = values;
    for (int64_t z = box.low[2]; z < box.high[2]; z++)
        for (int64_t y = box.low[1]; y < box.high[1]; y++, row += width)
            tg__row_from_positive(tg__mask_row(job->mask, y, z), row, width);
    return TG_OK;
}

tg_status tg__field_mask(tg__mask **out, const tg__field *field, const tg_grid *grid)
{
    *out = NULL;
    g_autoptr(tg__mask) mask = NULL;
    TG_TRY(tg__mask_new(&mask, grid));
    masking job = {field, mask, MAX(SLAB_VOXELS / SLAB_SLICES / grid->size[0], 32), 0};
    job.strips = (grid->size[1] + job.rows - 1) / job.rows;
    int64_t slabs = (grid->size[2] + SLAB_SLICES - 1) / SLAB_SLICES;
    TG_TRY(tg__parallel("segmenting", job.strips * slabs, mask_strip, &job));
    *out = g_steal_pointer(&mask);
    return TG_OK;
}
