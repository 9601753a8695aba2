#include "testing.h"

static tg_volume *block(tg_grid grid, tg__box box, uint8_t label)
{
    tg_volume *volume;
    assert_ok(tg_volume_new(&volume, &grid, TG_UINT8));
    for (int64_t z = box.low[2]; z < box.high[2]; z++)
        for (int64_t y = box.low[1]; y < box.high[1]; y++)
            memset((uint8_t *)volume->voxels + tg__voxel_index(&grid, box.low[0], y, z), label,
                   tg__box_width(&box, 0));
    return volume;
}

static tg_metrics measure(tg_object reference, tg_object test, double tolerance_mm, int64_t label)
{
    tg_metrics_options options;
    tg_metrics_options_init(&options);
    options.tolerance_mm = tolerance_mm;
    options.label = label;
    tg_metrics metrics;
    assert_ok(tg_measure(&metrics, &reference, &test, &options));
    return metrics;
}

TEST(concentric_spheres_are_their_gap_apart)
{
    g_autoptr(tg_mesh) small = sphere_mesh(tg__vec_of(9, 0, 0), 10, 5),
                       large = sphere_mesh(tg__vec_of(9, 0, 0), 12, 5);
    tg_metrics m = measure((tg_object){.mesh = small}, (tg_object){.mesh = large}, 1, 0);
    assert_near(m.surface.mean_distance_mm, 2, 0.002);
    assert_near(m.surface.signed_mean_mm, 2, 0.002);
    assert_near(m.surface.chamfer_mm2, 8, 0.02);
    assert_near(m.surface.rmse_mm, 2, 0.002);
    assert_near(m.surface.surface_dice, 0, 0);
    assert_near(m.voxel.jaccard, 1000.0 / 1728, 0.001);
    assert_near(m.voxel.jaccard, m.voxel.dice / (2 - m.voxel.dice), 1e-12);
    assert_true(isnan(m.voxel.specificity));
    m = measure((tg_object){.mesh = large}, (tg_object){.mesh = small}, 2.1, 0);
    assert_near(m.surface.signed_mean_mm, -2, 0.002);
    assert_near(m.surface.surface_dice, 1, 1e-12);
}

/* A shift s of a large sphere gives distances spread evenly from -s to s. */
TEST(percentiles_are_weighted_by_area)
{
    g_autoptr(tg_mesh) here = sphere_mesh(tg__vec_of(0, 0, 0), 50, 6),
                       there = sphere_mesh(tg__vec_of(1, 0, 0), 50, 6);
    tg_surface_metrics m =
        measure((tg_object){.mesh = here}, (tg_object){.mesh = there}, 0.25, 0).surface;
    assert_near(m.mean_distance_mm, 0.5, 0.005);
    assert_near(m.hausdorff95_mm, 0.95, 0.005);
    assert_near(m.hausdorff_percentile_mm, 0.99, 0.005);
    assert_near(m.hausdorff_mm, 1, 0.005);
    assert_near(m.signed_sd_mm, 1 / sqrt(3), 0.005);
    assert_near(m.signed_percentiles_mm[2], -0.9, 0.01);
    assert_near(m.surface_dice, 0.25, 0.005);
}

TEST(twelve_triangles_are_measured_over_their_faces)
{
    g_autoptr(tg_mesh) low = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(10, 10, 10));
    g_autoptr(tg_mesh) tall = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(10, 10, 11));
    tg_surface_metrics m =
        measure((tg_object){.mesh = low}, (tg_object){.mesh = tall}, NAN, 0).surface;
    assert_near(m.test_to_reference_mm, (100 + 40 * 0.5) / 640, 0.002);
    assert_near(m.reference_to_test_mm, (1000 - 512) / 6.0 / 600, 0.002);
}

TEST(grids_may_differ_and_nothing_outside_one_is_lost)
{
    tg_grid coarse = tg_grid_make(10, 10, 10, 2), fine = tg_grid_make(60, 20, 20, 1);
    fine.origin_mm[0] = fine.origin_mm[1] = fine.origin_mm[2] = -0.5;
    g_autoptr(tg_volume) reference = block(coarse, (tg__box){{0, 2, 2}, {10, 8, 8}}, 3);
    g_autoptr(tg_volume) test = block(fine, (tg__box){{0, 4, 4}, {40, 16, 16}}, 3);
    g_autoptr(tg_mesh) mesh = box_mesh(tg__vec_of(-1, 3, 3), tg__vec_of(39, 15, 15));
    const tg_object tests[] = {{.labels = test}, {.mesh = mesh}};
    for (int i = 0; i < 2; i++) {
        tg_voxel_metrics m = measure((tg_object){.labels = reference}, tests[i], NAN, 3).voxel;
        assert_int_equal(m.true_positives, 360);
        assert_int_equal(m.false_positives, 360);
        assert_near(m.sensitivity, 1, 0);
        assert_near(m.volume_similarity, 2.0 / 3, 1e-12);
    }
}

TEST(empty_masks_have_defined_results)
{
    tg_grid grid = tg_grid_make(8, 8, 8, 1);
    g_autoptr(tg_volume) one = block(grid, (tg__box){{1, 1, 1}, {4, 4, 4}}, 1);
    g_autoptr(tg_volume) two = block(grid, (tg__box){{1, 1, 1}, {4, 4, 4}}, 2);
    tg_metrics m = measure((tg_object){.labels = one}, (tg_object){.labels = two}, 1, 1);
    assert_true(m.voxel.dice == 0 && m.surface.surface_dice == 0 && isnan(m.surface.hausdorff_mm));
    assert_contains(m.surface.undefined, "test object has no surface");
    m = measure((tg_object){.labels = one}, (tg_object){.labels = two}, 1, 7);
    assert_true(m.voxel.dice == 1 && m.surface.hausdorff_mm == 0 && isnan(m.voxel.sensitivity));
}

RUN_TESTS(cmocka_unit_test(concentric_spheres_are_their_gap_apart),
          cmocka_unit_test(percentiles_are_weighted_by_area),
          cmocka_unit_test(twelve_triangles_are_measured_over_their_faces),
          cmocka_unit_test(grids_may_differ_and_nothing_outside_one_is_lost),
          cmocka_unit_test(empty_masks_have_defined_results))
