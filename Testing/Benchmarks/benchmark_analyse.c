#include "benchmark.h"

#include "Morphometry/pores.h"
#include "Morphometry/thickness.h"

/* A warped gyroid with walls of 5 to 12 voxels, which fills a quarter of the grid. */
static tg__mask *trabeculae(int side, const char *path)
{
    tg_grid grid = tg_grid_make(side, side, side, 0.02);
    tg__mask *mask;
    assert_ok(tg__mask_new(&mask, &grid));
#pragma omp parallel for
    for (int z = 0; z < side; z++)
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
                float u = (float)x / 14 + 0.5F * sinf((float)y / 37), v = (float)y / 15,
                      w = (float)z / 17;
                if (fabsf(sinf(u) * cosf(v) + sinf(v) * cosf(w) + sinf(w) * cosf(u)) <
                    0.38F + 0.15F * sinf((float)(x + z) / 29))
                    tg__row_fill(tg__mask_row(mask, y, z), x, x + 1);
            }
    g_autoptr(tg_volume) labels = NULL;
    assert_ok(tg__mask_to_volume(&labels, mask));
    assert_ok(tg_volume_write(labels, path));
    return mask;
}

static tg_status map_thickness(void *mask)
{
    g_autoptr(tg_volume) map = NULL;
    return tg__local_thickness(&map, mask, NULL, NULL);
}

/* The peer would take a quarter of an hour a run at 512 cubed; its time a voxel only grows. */
TEST(local_thickness)
{
    g_autoptr(tg__mask) small = trabeculae(192, "small.nrrd"),
                        large = trabeculae(512, "large.nrrd");
    run ours = {.seconds = time_call("local thickness, 192 cubed", map_thickness, small)};
    time_peer("SciPy", ours, "analyse_peer.py thickness small.nrrd");
    time_call("local thickness, 512 cubed", map_thickness, large);
    time_line("analyse --bone, 192 cubed", "tomogauge analyse small.nrrd --bone --out bone");
}

typedef struct block {
    tg_volume *scan;
    tg__mask *mask;
} block;

static tg_status find_pores(void *payload)
{
    const block *b = payload;
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg__porosity) found = NULL;
    TG_TRY(tg__mask_copy(&mask, b->mask));
    TG_TRY(tg__find_pores(
        &found, mask,
        &(tg__grey_part){tg__volume_field(b->scan), 1000, 0, {0.6, 0.6, 0.6}, .noise = {30, 0}}));
    printf("%zu pores\r", found->pore_count);
    return TG_OK;
}

/* A cube of 376 voxels in a field of 512, with a pore of 3 voxels across in every 8. */
TEST(pores)
{
    tg_grid grid = tg_grid_make(512, 512, 512, 0.05);
    block b;
    assert_ok(tg_volume_new(&b.scan, &grid, TG_INT16));
    assert_ok(tg__mask_new(&b.mask, &grid));
    for (int is_porous = 0; is_porous < 2; is_porous++) {
#pragma omp parallel for
        for (int z = 68; z < 444; z++) {
            tg__random random = tg__random_stream(1, z);
            for (int y = 68; y < 444; y++) {
                memset(tg__mask_row(b.mask, y, z), 0, 64);
                for (int x = 68; x < 444; x++) {
                    double off =
                        tg__length(tg__vec_of((x + 4) % 8 - 4, (y + 4) % 8 - 4, (z + 4) % 8 - 4));
                    double grey = 1000 * (is_porous ? CLAMP(off - 1, 0, 1) : 1) +
                                  100 * (tg__random_uniform(&random) - 0.5);
                    ((int16_t *)b.scan->voxels)[tg__voxel_index(&grid, x, y, z)] = (int16_t)grey;
                    tg__row_fill(tg__mask_row(b.mask, y, z), x, x + (grey > 500));
                }
            }
        }
        time_call(is_porous ? "103,823 pores" : "pores of a sound part", find_pores, &b);
    }
    tg_volume_free(b.scan);
    tg__mask_free(b.mask);
}

TEST(decimation)
{
    g_autoptr(tg__mask) mask = trabeculae(208, "lattice.nrrd");
    g_autoptr(tg_mesh) surface = NULL;
    assert_ok(tg__isosurface(&surface, mask, NULL));
    assert_ok(tg_mesh_smooth(surface, TG_SMOOTHING_VOLUME_PRESERVING, 20));
    assert_ok(tg_mesh_write(surface, "lattice.ply"));
    run ours = time_line(text_of("%zu triangles to a tenth", surface->triangle_count),
                         "tomogauge mesh lattice.ply --triangles %zu --out fewer.ply",
                         surface->triangle_count / 10);
    time_peer("vtkQuadricDecimation", ours, "analyse_peer.py decimate lattice.ply peer.ply");
}

RUN_TESTS(cmocka_unit_test(local_thickness), cmocka_unit_test(pores), cmocka_unit_test(decimation))
