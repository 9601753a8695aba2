#include "testing.h"

#include "Geometry/bodies.h"
#include "Geometry/field.h"

#define EACH_VOXEL(grid)                                                                           \
    for (int64_t z = 0; z < (grid).size[2]; z++)                                                   \
        for (int64_t y = 0; y < (grid).size[1]; y++)                                               \
            for (int64_t x = 0; x < (grid).size[0]; x++)

static tg__mask *random_mask(const tg_grid *grid, double share, uint64_t seed)
{
    tg__random random = tg__random_stream(seed, 0);
    tg__mask *mask;
    assert_ok(tg__mask_new(&mask, grid));
    EACH_VOXEL(*grid)
    tg__row_fill(tg__mask_row(mask, y, z), x, x + (tg__random_uniform(&random) < share));
    return mask;
}

TEST(dilation_matches_its_definition)
{
    tg_grid grid = tg_grid_make(131, 7, 6, 1);
    for (int diagonals = 0; diagonals < 2; diagonals++) {
        g_autoptr(tg__mask) mask = random_mask(&grid, 0.03, 1), grown = NULL;
        assert_ok(tg__mask_copy(&grown, mask));
        assert_ok(tg__mask_dilate(grown, 1, diagonals));
        int64_t count = 0;
        EACH_VOXEL(grid)
        {
            bool near = false;
            for (int n = 0; n < 27; n++) {
                int dx = n % 3 - 1, dy = n / 3 % 3 - 1, dz = n / 9 - 1;
                if (diagonals || abs(dx) + abs(dy) + abs(dz) <= 1)
                    near = near || tg__mask_get(mask, x + dx, y + dy, z + dz);
            }
            assert_int_equal(tg__mask_get(grown, x, y, z), near);
            count += near;
        }
        assert_int_equal(tg__mask_count(grown), count);
    }
}

TEST(bodies_join_by_faces_only)
{
    tg_grid grid = tg_grid_make(200, 4, 4, 1);
    g_autoptr(tg__mask) mask = NULL;
    assert_ok(tg__mask_new(&mask, &grid));
    tg__row_fill(tg__mask_row(mask, 1, 1), 10, 140);
    tg__row_fill(tg__mask_row(mask, 1, 2), 139, 150);
    tg__row_fill(tg__mask_row(mask, 2, 2), 150, 200);
    g_autoptr(tg__bodies) bodies = NULL;
    assert_ok(tg__bodies_find(&bodies, mask));
    assert_int_equal(bodies->count, 2);
    tg__bodies_choose_at_border(bodies);
    tg__bodies_paint(mask, bodies);
    assert_int_equal(tg__mask_count(mask), 50);
    assert_int_equal(tg__mask_count_faces(mask), 202);
    tg__bodies_choose_largest(bodies);
    tg__bodies_paint(mask, bodies);
    assert_int_equal(tg__mask_count(mask), 191);
}

/* Any mask, on an oblique and perhaps mirrored grid, survives the trip to a surface and back. */
TEST(a_surface_is_closed_outward_and_voxelises_to_its_mask)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        tg__random random = tg__random_stream(seed, 1);
        tg_grid grid = tg_grid_make(70, 9, 1 + 5 * (int64_t)seed, 0.5);
        tg_transform turn = tg__random_rotation(&random);
        grid.spacing_mm[2] = 2;
        for (int i = 0; i < 9; i++)
            grid.direction[i / 3][i % 3] = turn.m[i / 3][i % 3] * (seed % 2 ? -1 : 1);
        g_autoptr(tg__mask) mask = random_mask(&grid, 0.1 * (double)(seed + 1), seed), back = NULL;
        g_autoptr(tg_mesh) surface = NULL;
        tg_mesh_facts facts;
        assert_ok(tg__isosurface(&surface, mask, NULL));
        assert_ok(tg_mesh_describe(&facts, surface));
        assert_true(facts.closed && facts.volume_mm3 > 0);
        assert_int_equal(surface->vertex_count, tg__mask_count_faces(mask));
        assert_ok(tg__voxelise(&back, surface, &grid));
        assert_true(tg__masks_equal(mask, back));
    }
}

TEST(rays_through_edges_and_corners_count_once)
{
    tg_grid grid = tg_grid_make(20, 20, 20, 1);
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(-50, 2, 3), tg__vec_of(7, 12, 13));
    g_autoptr(tg__mask) mask = NULL;
    assert_ok(tg__voxelise(&mask, box, &grid));
    assert_int_equal(tg__mask_count(mask), 7 * 10 * 10);
}

TEST(smoothing_spreads_a_point_by_sigma_whatever_the_box)
{
    tg_grid grid = tg_grid_make(41, 21, 21, 1);
    g_autoptr(tg_volume) volume = NULL;
    assert_ok(tg_volume_new(&volume, &grid, TG_INT16));
    ((int16_t *)volume->voxels)[tg__voxel_index(&grid, 20, 10, 10)] = 1;
    tg__field source = tg__volume_field(volume);
    tg__box whole = tg__grid_box(&grid), part = {{18, 9, 11}, {19, 10, 12}};
    g_autofree float *values = g_new(float, tg__grid_voxels(&grid));
    double sigma[] = {2, 1, 1.5}, total = 0, spread = 0;
    float alone;
    assert_ok(tg__smooth_box(values, &source, &grid, &whole, sigma));
    assert_ok(tg__smooth_box(&alone, &source, &grid, &part, sigma));
    EACH_VOXEL(grid)
    {
        total += values[tg__voxel_index(&grid, x, y, z)];
        spread += values[tg__voxel_index(&grid, x, y, z)] * pow((double)x - 20, 2);
    }
    assert_near(total, 1, 1e-5);
    assert_near(sqrt(spread), 2, 0.03);
    assert_true(alone == values[tg__voxel_index(&grid, 18, 9, 11)]);
}

RUN_TESTS(cmocka_unit_test(dilation_matches_its_definition),
          cmocka_unit_test(bodies_join_by_faces_only),
          cmocka_unit_test(a_surface_is_closed_outward_and_voxelises_to_its_mask),
          cmocka_unit_test(rays_through_edges_and_corners_count_once),
          cmocka_unit_test(smoothing_spreads_a_point_by_sigma_whatever_the_box))
