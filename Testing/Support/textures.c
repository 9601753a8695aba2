#include "textures.h"

#include "Classification/apply.h"
#include "Metrics/deviation.h"

static tg__vec index_at(const tg_grid *grid, int64_t i)
{
    int64_t row = i / grid->size[0], slice = row / grid->size[1];
    return tg__vec_of((double)(i % grid->size[0]), (double)(row % grid->size[1]), (double)slice);
}

tg_volume *volume_of(tg_grid grid, double (*value)(tg__vec position))
{
    tg_volume *volume;
    tg_transform to_mm = tg__index_to_mm(&grid);
    assert_ok(tg_volume_new(&volume, &grid, TG_FLOAT32));
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++)
        ((float *)volume->voxels)[i] = (float)value(tg__apply(&to_mm, index_at(&grid, i)));
    return volume;
}

static double hashed(uint64_t seed, double a, double b)
{
    tg__random random = tg__random_stream(seed, (uint64_t)a << 20 | (uint64_t)b);
    return tg__random_normal(&random);
}

void woven_scan(tg_volume **scan, tg_volume **labels, int width, uint64_t seed)
{
    tg_grid grid = tg_grid_make(width, width, width / 2, 0.01);
    tg__random noise = tg__random_stream(seed, 0);
    assert_ok(tg_volume_new(scan, &grid, TG_INT16));
    assert_ok(tg_volume_new(labels, &grid, TG_UINT8));
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++) {
        tg__vec p = index_at(&grid, i);
        bool along_y = sin((p.x + p.y) / 9 + (double)seed) * cos((p.z + p.x - p.y) / 14) > 0;
        double fibre = hashed(seed + along_y, (along_y ? p.x : p.y) / 2, p.z / 2);
        ((int16_t *)(*scan)->voxels)[i] =
            (int16_t)(1000 + 100 * fibre + 80 * tg__random_normal(&noise));
        ((uint8_t *)(*labels)->voxels)[i] = 1 + along_y;
    }
}

double jaccard_of(const tg_volume *a, const tg_volume *b, int64_t label)
{
    g_autoptr(tg__mask) first = NULL, second = NULL;
    assert_ok(tg__mask_of_value(&first, a, label));
    assert_ok(tg__mask_of_value(&second, b, label));
    return tg__voxel_metrics(first, second, tg__grid_voxels(&a->grid)).jaccard;
}

tg_volume *volume_at(const char *path)
{
    tg_volume *volume;
    assert_ok(tg_volume_read(&volume, path, NULL));
    return volume;
}
