#include "cohorts.h"

void write_egg(const char *path, int number, double upper_mm, double lower_mm)
{
    tg__random random = tg__random_stream(11, number);
    tg_grid grid = tg_grid_make(36, 32, 48, 1);
    double radii[3] = {11, 8, 16}, centre[3];
    for (int axis = 0; axis < 3; axis++) {
        radii[axis] *= 0.9 + 0.2 * tg__random_uniform(&random);
        centre[axis] = (double)grid.size[axis] / 2 + tg__random_uniform(&random) - 1;
        grid.origin_mm[axis] = -centre[axis] + (axis < 2 ? 50 * tg__random_uniform(&random) : 0);
    }
    g_autoptr(tg_volume) egg = NULL;
    assert_ok(tg_volume_new(&egg, &grid, TG_UINT8));
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++) {
        int64_t at[3] = {i % 36, i / 36 % 32, i / (36 * 32)};
        double z = (double)at[2] - centre[2], level = 0;
        for (int axis = 0; axis < 3; axis++)
            level +=
                pow(((double)at[axis] - centre[axis]) /
                        (radii[axis] * (axis < 2 ? 1 - z / 80 : 1) + (z > 0 ? upper_mm : lower_mm)),
                    2);
        ((uint8_t *)egg->voxels)[i] = level > 1 ? 0 : z > 0 ? 1 : 2;
    }
    assert_ok(tg_volume_write(egg, path));
}

void write_eggs(const char *folder, int cases, double upper_mm, double lower_mm)
{
    assert_int_equal(g_mkdir_with_parents(folder, 0777), 0);
    for (int number = 1; number <= cases; number++)
        write_egg(text_of("%s/case-%d.nrrd", folder, number), number, upper_mm, lower_mm);
}
