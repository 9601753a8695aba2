/* Artefacts that go with the axis of rotation: on faces that lie level, and where it crosses one.
 */
#include "verdicts.h"

#include "Geometry/transform.h"
#include "Simulation/solids.h"

static tg_mesh *block(void)
{
    return box_mesh(tg__vec_of(-9, -7, -5), tg__vec_of(9, 7, 5));
}

static tg_phantom_options resin(uint64_t seed, const tg_transform *pose)
{
    tg_phantom_options options = small_phantom(seed);
    options.material = TG_SUBSTANCE_RESIN;
    options.cone_degrees = 20;
    options.pose = pose;
    return options;
}

static tg_transform tilted(double degrees)
{
    tg__vec origin = {0};
    return tg__then(tg__rotation(tg__vec_of(0, 0, 0.4), origin),
                    tg__rotation(tg__vec_of(degrees * G_PI / 180, 0, 0), origin));
}

TEST(a_block_that_lies_flat_passes_and_its_uncertainty_holds)
{
    g_autoptr(tg_mesh) part = block();
    for (int degrees = 0; degrees <= 4; degrees += 4) {
        tg_transform pose = tilted(degrees);
        tg_phantom_options options = resin(degrees + 1, &pose);
        judged j = judge_phantom(part, &options);
        require(j.verdict == TG_VERDICT_PASS, "%d degrees: %s", degrees, j.reason);
        assert_true(j.had_cone);
        assert_between(j.mean_error, 0, 0.08);
        assert_between(j.covered_share, 0.95, 1);
    }
}

TEST(the_correction_hides_no_dent_in_a_level_face)
{
    g_autoptr(tg_mesh) part = block(), dent = box_mesh(tg__vec_of(-4, -3, 5 - 3 * TEST_VOXEL_MM),
                                                       tg__vec_of(4, 3, 5));
    tg_transform pose = tilted(0);
    tg_phantom_options options = resin(2, &pose);
    options.inserts = dent;
    options.insert_material = TG_SUBSTANCE_AIR;
    judged j = judge_phantom(part, &options);
    assert_true(j.had_cone);
    assert_int_equal(j.verdict, TG_VERDICT_FAIL);
    assert_contains(j.reason, "missing");
}

/* Its level faces are the thinner walls, and so look faint, as if they were smeared. */
TEST(a_scan_that_no_cone_made_is_left_alone)
{
    g_autoptr(tg_mesh) part = box_mesh(tg__vec_of(-9, -7, -0.4), tg__vec_of(9, 7, 0.4));
    assert_ok(tg__add_box(&part, tg__vec_of(-9, -7, 1.5), tg__vec_of(-5, 7, 9)));
    tg_transform pose = tilted(2);
    tg_phantom_options options = small_phantom(3);
    options.pose = &pose;
    assert_false(judge_phantom(part, &options).had_cone);
}

TEST(rings_raise_no_spike_where_the_axis_crosses_a_face)
{
    g_autoptr(tg_mesh) part = block();
    double sum = 0;
    for (int n = 0; n < 3; n++) {
        tg_transform pose = tilted(30 + 12 * n);
        tg_phantom_options options = resin(n + 1, &pose);
        options.width += n % 2; /* then one voxel lies on the axis */
        options.rings = 0.004;
        sum += judge_phantom(part, &options).axis_error;
    }
    assert_between(sum / 3, 0.01, 0.55);
}

/* A rod along the axis, with a cavity unless that is NULL. */
static scanned scan_rod(uint64_t seed, double rings, const tg_mesh *cavity)
{
    scanned s = {0};
    assert_ok(tg__add_rod(&s.part, tg__vec_of(0, 0, -7), tg__vec_of(0, 0, 7), 14));
    tg_transform pose = tilted(0);
    tg_phantom_options options = resin(seed, &pose);
    options.cone_degrees = 6;
    options.rings = rings;
    options.inserts = cavity;
    options.insert_material = TG_SUBSTANCE_AIR;
    assert_ok(tg_phantom_scan(&s.scan, &s.pose, s.part, &options));
    return s;
}

static json_t *evaluate_rod(uint64_t seed, double rings, const tg_mesh *cavity)
{
    g_auto(scanned) s = scan_rod(seed, rings, cavity);
    return evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, TEST_VOXEL_MM));
}

TEST(rings_along_a_rod_are_listed_as_neither_pores_nor_inclusions)
{
    json_t *results = evaluate_rod(1, 0.02, NULL);
    assert_near(number_at(results, "porosity.count"), 0, 0);
    assert_near(number_at(results, "porosity.inclusions.count"), 0, 0);
}

TEST(rings_hide_no_large_pore_on_the_axis)
{
    g_autoptr(tg_mesh) pore = sphere_mesh((tg__vec){0}, 4.5 * TEST_VOXEL_MM, 3);
    json_t *results = evaluate_rod(3, 0.06, pore);
    assert_near(number_at(results, "porosity.largest.diameter_mm") / TEST_VOXEL_MM, 9, 1);
}

TEST(a_channel_along_the_axis_is_not_taken_out_with_the_rings)
{
    g_autoptr(tg_mesh) channel = NULL;
    assert_ok(tg__add_rod(&channel, tg__vec_of(0, 0, -5), tg__vec_of(0, 0, 5), 3 * TEST_VOXEL_MM));
    json_t *results = evaluate_rod(4, 0.005, channel);
    assert_near(number_at(results, "porosity.volume_mm3") / tg__mesh_volume(channel), 1, 0.15);
}

/* Without the first columns and the last rows, and with the axis of rotation along `along`. */
static tg_volume *cropped_and_resliced(const tg_volume *scan, int along)
{
    tg__box box = tg__grid_box(&scan->grid);
    box.low[0] += 7;
    box.high[1] -= 4;
    tg_grid grid = tg__grid_cropped(&scan->grid, &box);
    for (int turn = 2; turn > along; turn--)
        grid = tg__grid_sliced_across(&grid, 0);
    tg_volume *volume;
    assert_ok(tg_volume_new(&volume, &grid, scan->type));
    tg_transform to_scan = tg__then(tg__index_to_mm(&grid), tg__mm_to_index(&scan->grid));
    for (int64_t z = 0; z < grid.size[2]; z++)
        for (int64_t y = 0; y < grid.size[1]; y++)
            for (int64_t x = 0; x < grid.size[0]; x++) {
                tg__vec at = tg__apply(&to_scan, tg__vec_of(x, y, z));
                float value;
                tg__volume_load(
                    &value, scan,
                    tg__voxel_index(&scan->grid, lround(at.x), lround(at.y), lround(at.z)), 1);
                tg__volume_store(volume, tg__voxel_index(&grid, x, y, z), 1, &value);
            }
    return volume;
}

TEST(a_scan_that_was_cropped_and_resliced_has_its_rings_taken_out_all_the_same)
{
    g_auto(scanned) s = scan_rod(1, 0.02, NULL);
    double upright_mm = NAN;
    for (int along = 2; along >= 0; along--) {
        g_autoptr(tg_volume) volume = cropped_and_resliced(s.scan, along), mask = NULL;
        json_t *results = evaluated(volume, s.part, one_method(TG_METHOD_REFINED, TEST_VOXEL_MM));
        assert_true(json_is_true(json_at(results, "scan.corrected.rings")));
        assert_near(number_at(results, "porosity.count") +
                        number_at(results, "porosity.inclusions.count"),
                    0, 0);
        double mean_mm = number_at(results, "methods.refined.surface.mean_distance_mm");
        upright_mm = along == 2 ? mean_mm : upright_mm;
        assert_near(mean_mm / upright_mm, 1, 0.03);
        if (along > 0)
            continue;
        tg_segment_options options;
        tg_segment_options_init(&options);
        tg_segmentation *segmentation;
        assert_ok(tg_segment(&segmentation, volume, TG_METHOD_REFINED, &options));
        assert_ok(tg_segmentation_mask(&mask, segmentation));
        tg_segmentation_free(segmentation);
        assert_true(tg__grids_match(&mask->grid, &volume->grid));
    }
}

RUN_TESTS(
    cmocka_unit_test(a_scan_that_was_cropped_and_resliced_has_its_rings_taken_out_all_the_same),
    cmocka_unit_test(a_channel_along_the_axis_is_not_taken_out_with_the_rings),
    cmocka_unit_test(rings_along_a_rod_are_listed_as_neither_pores_nor_inclusions),
    cmocka_unit_test(rings_hide_no_large_pore_on_the_axis),
    cmocka_unit_test(a_block_that_lies_flat_passes_and_its_uncertainty_holds),
    cmocka_unit_test(the_correction_hides_no_dent_in_a_level_face),
    cmocka_unit_test(a_scan_that_no_cone_made_is_left_alone),
    cmocka_unit_test(rings_raise_no_spike_where_the_axis_crosses_a_face))
