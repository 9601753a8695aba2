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
static json_t *evaluate_rod(uint64_t seed, double rings, const tg_mesh *cavity)
{
    g_auto(scanned) s = {0};
    assert_ok(tg__add_rod(&s.part, tg__vec_of(0, 0, -7), tg__vec_of(0, 0, 7), 14));
    tg_transform pose = tilted(0);
    tg_phantom_options options = resin(seed, &pose);
    options.cone_degrees = 6;
    options.rings = rings;
    options.inserts = cavity;
    options.insert_material = TG_SUBSTANCE_AIR;
    assert_ok(tg_phantom_scan(&s.scan, &s.pose, s.part, &options));
    return evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, TEST_VOXEL_MM));
}

TEST(rings_along_a_rod_are_listed_as_neither_pores_nor_inclusions)
{
    for (int seed = 1; seed <= 2; seed++) {
        json_t *results = evaluate_rod(seed, 0.02, NULL);
        assert_near(number_at(results, "porosity.count"), 0, 0);
        assert_near(number_at(results, "porosity.inclusions.count"), 0, 0);
    }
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

RUN_TESTS(cmocka_unit_test(a_channel_along_the_axis_is_not_taken_out_with_the_rings),
          cmocka_unit_test(rings_along_a_rod_are_listed_as_neither_pores_nor_inclusions),
          cmocka_unit_test(rings_hide_no_large_pore_on_the_axis),
          cmocka_unit_test(a_block_that_lies_flat_passes_and_its_uncertainty_holds),
          cmocka_unit_test(the_correction_hides_no_dent_in_a_level_face),
          cmocka_unit_test(a_scan_that_no_cone_made_is_left_alone),
          cmocka_unit_test(rings_raise_no_spike_where_the_axis_crosses_a_face))
