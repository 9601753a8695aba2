#include "solids.h"

#include "Geometry/field.h"
#include "Morphometry/distance.h"
#include "Morphometry/thickness.h"

typedef bool (*shape)(tg__vec at);

static tg__mask *mask_of(shape is_inside, tg_grid grid)
{
    tg__mask *mask;
    assert_ok(tg__mask_new(&mask, &grid));
    tg_transform to_mm = tg__index_to_mm(&grid);
    for (int64_t z = 0; z < grid.size[2]; z++)
        for (int64_t y = 0; y < grid.size[1]; y++)
            for (int64_t x = 0; x < grid.size[0]; x++)
                if (is_inside(tg__apply(&to_mm, tg__vec_of(x, y, z))))
                    tg__row_fill(tg__mask_row(mask, y, z), x, x + 1);
    return mask;
}

static double mean_thickness(shape is_inside, tg_grid grid)
{
    g_autoptr(tg__mask) mask = mask_of(is_inside, grid);
    g_autoptr(tg_volume) map = NULL;
    tg__thickness_summary summary;
    assert_ok(tg__local_thickness(&map, mask, NULL, NULL));
    assert_ok(tg__summarise_thickness(&summary, map, NULL));
    return summary.mean_mm;
}

static int plate_voxels;

static bool level_plate(tg__vec at)
{
    return at.y >= 3 && at.y < 3 + plate_voxels;
}

static bool tilted_plates(tg__vec at)
{
    return fmod(tg__dot(at, tg__unit(tg__vec_of(0.53, 0.31, 0.79))), 20) < 9;
}

static bool tilted_rod(tg__vec at)
{
    tg__vec from_middle = tg__sub(at, tg__vec_of(24.3, 24.1, 24));
    return tg__length(tg__cross(from_middle, tg__unit(tg__vec_of(0.2, 0.3, 1)))) < 8;
}

TEST(plates_and_rods_read_their_thickness_up_to_the_edge_of_the_grid)
{
    for (plate_voxels = 1; plate_voxels < 8; plate_voxels++)
        assert_near(mean_thickness(level_plate, tg_grid_make(70, 14, 9, 1)), plate_voxels, 1e-4);
    assert_near(mean_thickness(tilted_plates, tg_grid_make(70, 64, 64, 1)), 9, 0.3);
    assert_near(mean_thickness(tilted_rod, tg_grid_make(48, 48, 48, 1)), 16, 0.7);
    tg_grid uneven = tg_grid_make(100, 100, 40, 0.5);
    uneven.spacing_mm[2] = 1.25;
    assert_near(mean_thickness(tilted_plates, uneven), 9, 0.3);
}

static tg__vec ball_centres[12];

static bool balls(tg__vec at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ball_centres); i++)
        if (tg__distance(at, ball_centres[i]) < 2 + 0.4 * (double)i)
            return true;
    return false;
}

/* The definition, voxel by voxel. Only the cap by a run's length is left out, so the map may be
 * lower by up to the longest side of a voxel. */
TEST(the_map_is_that_of_the_definition)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        tg__random random = tg__random_stream(seed, 0);
        tg_grid grid = tg_grid_make(19, 14, 11, 1);
        grid.spacing_mm[1] = seed % 2 ? 1.3 : 1;
        grid.spacing_mm[2] = seed % 2 ? 1.7 : 1;
        for (size_t i = 0; i < G_N_ELEMENTS(ball_centres); i++)
            for (int axis = 0; axis < 3; axis++)
                ball_centres[i].at[axis] = 18 * tg__random_uniform(&random);
        g_autoptr(tg__mask) mask = mask_of(balls, grid), air = NULL;
        g_autoptr(tg_volume) map = NULL, squares = NULL;
        g_autofree float(*set)[3] = NULL, (*unset)[3] = NULL;
        assert_ok(tg__mask_copy(&air, mask));
        tg__mask_invert(air);
        assert_ok(tg__mask_centres(&set, mask));
        assert_ok(tg__mask_centres(&unset, air));
        assert_ok(tg__local_thickness(&map, mask, NULL, NULL));
        assert_ok(tg__squared_distances(&squares, mask, INFINITY));
        int64_t count = tg__mask_count(mask), exact = 0;
        g_autofree double *radii = g_new0(double, count);
        for (int64_t i = 0; i < count; i++) {
            radii[i] = INFINITY;
            for (int64_t j = 0; j < tg__grid_voxels(&grid) - count; j++)
                radii[i] = fmin(radii[i], tg__distance(tg__load(set[i]), tg__load(unset[j])));
        }
        for (int64_t voxel = 0, i = 0; voxel < tg__grid_voxels(&grid); voxel++) {
            double found = ((float *)map->voxels)[voxel], largest = 0;
            if (!tg__mask_get(mask, voxel % 19, voxel / 19 % 14, voxel / (19 * 14))) {
                assert_true(found == 0);
                continue;
            }
            assert_near(sqrtf(((float *)squares->voxels)[voxel]), radii[i], 1e-4);
            for (int64_t j = 0; j < count; j++)
                if (tg__distance(tg__load(set[i]), tg__load(set[j])) < radii[j] - 1e-4)
                    largest = fmax(largest, 2 * radii[j]);
            assert_between(found, largest - grid.spacing_mm[2] - 1e-4, largest + 1e-4);
            exact += found > largest - 1e-4;
            i++;
        }
        assert_between(exact, 0.95 * count, count);
    }
}

TEST(a_wall_is_as_thick_at_its_edges_as_in_its_middle)
{
    g_autoptr(tg_mesh) plate = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(30, 20, 0.05)),
                       ball = sphere_mesh(tg__vec_of(1, 2, 3), 4, 3);
    g_autoptr(tg__search) of_plate = NULL, of_ball = NULL;
    assert_ok(tg__search_new(&of_plate, plate));
    assert_ok(tg__search_new(&of_ball, ball));
    float places[][3] = {{15, 9, 0}, {0.01F, 5, 0.05F}, {29.99F, 19.98F, 0}}, found[642];
    assert_ok(tg__thickness_of_walls(found, places, 3, of_plate));
    for (int i = 0; i < 3; i++)
        assert_near(found[i], 0.05, 1e-4);
    assert_ok(tg__thickness_of_walls(found, ball->vertices, ball->vertex_count, of_ball));
    for (size_t v = 0; v < ball->vertex_count; v++)
        assert_near(found[v], 8, 0.1);
}

TEST(a_blunt_wedge_is_no_thin_wall)
{
    g_autoptr(tg_mesh) wedge = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(10, 10, 10));
    tg_transform shear = tg_transform_identity();
    shear.m[0][2] = 0.4;
    tg_mesh_transform(wedge, &shear);
    g_autoptr(tg__search) search = NULL;
    assert_ok(tg__search_new(&search, wedge));
    float found;
    assert_ok(tg__thickness_of_walls(&found, (float[][3]){{0.2F, 5, 0}}, 1, search));
    assert_false(found < 9);
}

/* A ray from the flat side passes the dent by; a sphere does not. */
static double dented_slab(tg__vec at)
{
    return fmin(box_depth(at, tg__vec_of(9, 9, 3)), -ball_depth(at, tg__vec_of(0, 0, 2), 3));
}

TEST(a_dent_nearby_limits_the_sphere)
{
    g_autoptr(tg_mesh) slab = solid_mesh(dented_slab);
    g_autoptr(tg__search) search = NULL;
    assert_ok(tg__search_new(&search, slab));
    float places[][3] = {{0, 0, -3}, {2.6F, 0, -3}}, found[2];
    assert_ok(tg__thickness_of_walls(found, places, 2, search));
    assert_near(found[0], 2, 0.05);
    /* (r + 3)^2 = 2.6^2 + (5 - r)^2 */
    assert_near(found[1], 2 * (2.6 * 2.6 + 16) / 16, 0.08);
}

static bool slotted_tube(tg__vec at)
{
    double radius = hypot(at.x - 20, at.y - 20);
    return radius > 10 && radius < 13 && !(at.x > 20 && fabs(at.y - 20) < 2);
}

TEST(an_envelope_closes_narrow_openings_and_holds_a_cut_canal)
{
    g_autoptr(tg__mask) tube = mask_of(slotted_tube, tg_grid_make(40, 40, 10, 1)), envelope = NULL;
    const int circle_voxels = 517;
    assert_ok(tg__mask_envelope(&envelope, tube, 5));
    assert_near(tg__mask_count(envelope) / (10.0 * circle_voxels), 1, 0.01);
}

RUN_TESTS(cmocka_unit_test(plates_and_rods_read_their_thickness_up_to_the_edge_of_the_grid),
          cmocka_unit_test(the_map_is_that_of_the_definition),
          cmocka_unit_test(a_wall_is_as_thick_at_its_edges_as_in_its_middle),
          cmocka_unit_test(a_blunt_wedge_is_no_thin_wall),
          cmocka_unit_test(a_dent_nearby_limits_the_sphere),
          cmocka_unit_test(an_envelope_closes_narrow_openings_and_holds_a_cut_canal))
