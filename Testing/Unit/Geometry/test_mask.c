#include "testing.h"

#include "Geometry/bodies.h"
#include "Geometry/field.h"
#include "Segmentation/scan.h"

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

/* Whether a voxel of the grid within `steps` has the value. */
static bool is_near(const tg__mask *mask, const int64_t at[3], int steps, bool diagonals,
                    bool value)
{
    int side = 2 * steps + 1;
    for (int n = 0; n < side * side * side; n++) {
        int dx = n % side - steps, dy = n / side % side - steps, dz = n / side / side - steps;
        int64_t voxel[3];
        if ((diagonals || abs(dx) + abs(dy) + abs(dz) <= steps) &&
            tg__nearest_voxel(voxel, &mask->grid, (double[]){at[0] + dx, at[1] + dy, at[2] + dz}) &&
            tg__mask_get(mask, voxel[0], voxel[1], voxel[2]) == value)
            return true;
    }
    return false;
}

TEST(dilation_and_erosion_match_their_definitions)
{
    tg_grid grid = tg_grid_make(131, 12, 13, 1);
    for (int n = 0; n < 16; n++) {
        bool diagonals = n & 1, erodes = n & 2, has_margin = n & 4;
        int steps = n & 8 ? 2 : 1;
        g_autoptr(tg__mask) mask = random_mask(&grid, erodes ? 0.995 : 0.005, n), changed = NULL;
        for (int64_t row = 0; has_margin && row < 12 * 13; row++)
            if (row % 12 < 4 || row / 12 > 8)
                memset(tg__mask_row(mask, row, 0), 0, mask->row_words * sizeof *mask->words);
        assert_ok(tg__mask_copy(&changed, mask));
        tg_set_threads(1 + n % 3);
        assert_ok((erodes ? tg__mask_erode : tg__mask_dilate)(changed, steps, diagonals));
        int64_t count = 0;
        EACH_VOXEL(grid)
        {
            bool is_set = is_near(mask, (int64_t[]){x, y, z}, steps, diagonals, !erodes) != erodes;
            assert_int_equal(tg__mask_get(changed, x, y, z), is_set);
            count += is_set;
        }
        assert_int_equal(tg__mask_count(changed), count);
    }
    tg_set_threads(0);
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
        tg_grid grid = tg_grid_make((int64_t[]){70, 63, 64, 65, 1, 127, 128, 129}[seed],
                                    7 + (int64_t)seed % 3, 1 + 5 * (int64_t)seed, 0.5);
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

TEST(a_surface_lies_where_a_sloping_field_is_zero)
{
    tg_grid grid = tg_grid_make(140, 19, 18, 1);
    tg__vec slope = tg__vec_of(0.05, 0.6, -0.4);
    g_autoptr(tg_volume) depths = NULL;
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg_mesh) surface = NULL;
    assert_ok(tg_volume_new(&depths, &grid, TG_FLOAT32));
    EACH_VOXEL(grid)
    ((float *)depths->voxels)[tg__voxel_index(&grid, x, y, z)] =
        (float)(tg__dot(slope, tg__vec_of(x, y, z)) - 5.013);
    tg__field field = tg__volume_field(depths);
    assert_ok(tg__field_mask(&mask, &field, &grid));
    assert_ok(tg__isosurface(&surface, mask, &field));
    size_t on_plane = 0;
    for (size_t v = 0; v < surface->vertex_count; v++) {
        tg__vec at = tg__load(surface->vertices[v]);
        bool is_cap = false;
        for (int axis = 0; axis < 3; axis++)
            is_cap |= at.at[axis] == -0.5 || at.at[axis] == (double)grid.size[axis] - 0.5;
        if (!is_cap)
            assert_near(tg__dot(slope, at), 5.013, 1e-4);
        on_plane += !is_cap;
    }
    assert_true(on_plane > 2000);
}

TEST(a_threshold_by_bricks_is_that_of_every_voxel)
{
    tg_grid grid = tg_grid_make(150, 27, 21, 1);
    tg__random random = tg__random_stream(2, 0);
    g_autoptr(tg_volume) volume = NULL;
    g_autoptr(tg__scan) scan = NULL;
    tg_segment_options options;
    tg_segment_options_init(&options);
    assert_ok(tg_volume_new(&volume, &grid, TG_INT16));
    int16_t *voxels = volume->voxels;
    EACH_VOXEL(grid)
    voxels[tg__voxel_index(&grid, x, y, z)] = (int16_t)(x + 9 * y + tg__random_below(&random, 9));
    assert_ok(tg__scan_new(&scan, volume, &options));
    for (int level = -1; level < 420; level += 35)
        for (int dark = 0; dark < 2; dark++) {
            g_autoptr(tg__mask) mask = NULL;
            int64_t count = 0;
            assert_ok(tg__scan_threshold(&mask, scan, level, dark));
            EACH_VOXEL(grid)
            {
                int value = voxels[tg__voxel_index(&grid, x, y, z)];
                assert_true(tg__mask_get(mask, x, y, z) == (dark ? value < level : value > level));
                count += tg__mask_get(mask, x, y, z);
            }
            assert_int_equal(tg__mask_count(mask), count);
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

RUN_TESTS(cmocka_unit_test(dilation_and_erosion_match_their_definitions),
          cmocka_unit_test(bodies_join_by_faces_only),
          cmocka_unit_test(a_surface_is_closed_outward_and_voxelises_to_its_mask),
          cmocka_unit_test(a_surface_lies_where_a_sloping_field_is_zero),
          cmocka_unit_test(a_threshold_by_bricks_is_that_of_every_voxel),
          cmocka_unit_test(rays_through_edges_and_corners_count_once),
          cmocka_unit_test(smoothing_spreads_a_point_by_sigma_whatever_the_box))
