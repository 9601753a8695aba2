/* Meshes, points, masks and second scans on either side of `evaluate`. */
#include "solids.h"

#include "Geometry/cloud.h"
#include "Geometry/field.h"
#include "Simulation/solids.h"

static json_t *compared(tg_input measured, tg_input reference, tg_evaluate_options options)
{
    tg_evaluation *evaluation;
    assert_ok(tg_evaluate_pair(&evaluation, &measured, &reference, &options));
    g_autofree char *text = tg_evaluation_json(evaluation);
    tg_evaluation_free(evaluation);
    return parse_json(text);
}

static json_t *of_meshes(const tg_mesh *measured, const tg_mesh *reference,
                         tg_evaluate_options options)
{
    return compared((tg_input){.mesh = measured}, (tg_input){.mesh = reference}, options);
}

static tg_evaluate_options at(double tolerance_mm)
{
    return one_method(TG_METHOD_REFINED, tolerance_mm);
}

static tg_transform some_pose(uint64_t seed)
{
    tg__random random = tg__random_stream(seed, 0);
    return tg__then(tg__random_rotation(&random), tg__translation(tg__vec_of(80, -30, 12)));
}

/* The triangles that face about along z. */
static tg_mesh *seen_from_above(const tg_mesh *whole)
{
    g_autofree bool *keep = g_new(bool, whole->triangle_count);
    for (size_t t = 0; t < whole->triangle_count; t++)
        keep[t] = tg__unit(tg__area_normal(whole, t)).z > -0.3;
    tg_mesh *seen;
    assert_ok(tg__mesh_subset(&seen, NULL, whole, keep));
    return seen;
}

static double dented(tg__vec at)
{
    return fmin(lobes(at), -ball_depth(at, tg__vec_of(-5, -4, 3), 2));
}

TEST(two_meshes_are_compared_however_they_are_wound)
{
    g_autoptr(tg_mesh) drawn = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(4, 5, 7)),
                       made =
                           box_mesh(tg__vec_of(-0.16, -0.16, -0.16), tg__vec_of(4.16, 5.16, 7.16));
    tg_transform pose = some_pose(1);
    tg_mesh_transform(made, &pose);
    tg__mesh_flip(drawn);
    json_t *results = of_meshes(made, drawn, at(0.3));
    assert_verdict(results, "pass", "");
    assert_int_equal(json_object_size(json_at(results, "methods")), 1);
    assert_near(number_at(results, "methods.surface.surface.signed_percentiles_mm.p50"), 0.16,
                1e-3);
    assert_near(number_at(results, "coverage"), 1, 1e-6);
    assert_verdict(of_meshes(made, drawn, at(0.1)), "fail", "about 0.16 mm too large all over");
    tg_evaluate_options unsure = at(0.2);
    unsure.accuracy_mm = 0.1;
    assert_verdict(of_meshes(made, drawn, unsure), "inconclusive", "would pass at a tolerance of");
}

TEST(what_a_surface_scan_missed_is_unmeasured)
{
    g_autoptr(tg_mesh) whole = solid_mesh(lobes), seen = seen_from_above(whole),
                       bad_whole = solid_mesh(dented), bad = seen_from_above(bad_whole);
    double share = tg__mesh_area(seen) / tg__mesh_area(whole);
    tg_transform pose = some_pose(2);
    tg_mesh_transform(seen, &pose);
    json_t *results = of_meshes(seen, whole, at(0.1));
    assert_verdict(results, "inconclusive", "unmeasured");
    assert_near(number_at(results, "coverage"), share, 0.02);
    assert_between(number_at(results, "methods.surface.surface.hausdorff_mm"), 0, 0.05);
    tg_evaluate_options partial = at(0.1);
    partial.partial = true;
    assert_verdict(of_meshes(seen, whole, partial), "pass", "This verdict is partial");
    assert_verdict(of_meshes(bad, whole, partial), "fail", "Material is missing");
}

/* With noise, strays, and the table that it stands on. */
static tg_mesh *points_of(solid depth, size_t count, double noise_mm, const tg_transform *pose,
                          uint64_t seed)
{
    g_autoptr(tg_mesh) whole = solid_mesh(depth), seen = seen_from_above(whole);
    g_autoptr(tg__cloud) cloud = NULL;
    tg_mesh *points;
    tg__random random = tg__random_stream(seed, 0);
    assert_ok(tg__cloud_of_mesh(&cloud, seen, count));
    assert_ok(tg_mesh_new(&points, count + count / 2, 0));
    for (size_t i = 0; i < points->vertex_count; i++) {
        tg__vec place = tg__vec_of(24 * tg__random_uniform(&random) - 11,
                                   20 * tg__random_uniform(&random) - 9, -7);
        if (i < cloud->count)
            place = tg__load(cloud->points[i]);
        else if (i % 200 == 0)
            place.z += 16 * tg__random_uniform(&random);
        for (int axis = 0; axis < 3; axis++)
            place.at[axis] += noise_mm * tg__random_normal(&random);
        tg__store(points->vertices[i], tg__apply(pose, place));
    }
    return points;
}

TEST(points_are_judged_without_their_strays_and_their_table)
{
    tg_transform pose = some_pose(3);
    g_autoptr(tg_mesh) whole = solid_mesh(lobes), good = points_of(lobes, 20000, 0.01, &pose, 3),
                       bad = points_of(dented, 20000, 0.01, &pose, 3);
    tg_evaluate_options partial = at(0.1);
    partial.partial = true;
    json_t *results = of_meshes(good, whole, partial);
    tg_transform found = transform_at(results, "alignment.reference_to_scan");
    assert_verdict(results, "pass", "partial");
    assert_between(pose_error(&found, &pose, whole), 0, 0.002);
    assert_near(number_at(results, "uncertainty.noise_mm"), 0.02, 0.004);
    assert_near(number_at(results, "scan.foreign_area_mm2"), 24 * 20, 40);
    assert_near(number_at(results, "coverage"), 0.65, 0.05);
    assert_verdict(of_meshes(bad, whole, partial), "fail", "Material is missing");
    /* These draws put strays close to the surface. */
    for (uint64_t seed = 6; seed <= 15; seed += 9) {
        g_autoptr(tg_mesh) again = points_of(lobes, 20000, 0.01, &pose, seed);
        assert_verdict(of_meshes(again, whole, partial), "pass", "partial");
    }
    tg_evaluation *refused;
    assert_fails(
        tg_evaluate_pair(&refused, &(tg_input){.mesh = whole}, &(tg_input){.mesh = good}, NULL),
        TG_ERROR_INPUT, "points can only be the measured side");
}

TEST(a_mask_serves_on_either_side_whatever_its_labels)
{
    g_autoptr(tg_mesh) part = solid_mesh(lobes), bad = solid_mesh(dented);
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg_volume) labels = NULL;
    tg_grid grid = tg_grid_make(72, 72, 72, TEST_VOXEL_MM);
    grid.origin_mm[0] = grid.origin_mm[1] = grid.origin_mm[2] = -10;
    assert_ok(tg__voxelise(&mask, part, &grid));
    assert_ok(tg__mask_to_volume(&labels, mask));
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++)
        ((uint8_t *)labels->voxels)[i] *= i % 72 < 30 ? 1 : 90;
    tg_input of_labels = {.volume = labels};
    json_t *results = compared(of_labels, (tg_input){.mesh = part}, at(TEST_VOXEL_MM));
    assert_verdict(results, "pass", "");
    assert_string_equal(json_string_value(json_at(results, "scan.kind")), "mask");
    assert_between(number_at(results, "methods.refined.voxel.dice"), 0.997, 1);
    assert_verdict(compared((tg_input){.mesh = part}, of_labels, at(TEST_VOXEL_MM)), "pass", "");
    assert_verdict(compared((tg_input){.mesh = bad}, of_labels, at(TEST_VOXEL_MM)), "fail",
                   "missing");
}

TEST(two_scans_of_a_rod_that_leaves_the_field_stay_as_they_lie)
{
    g_autoptr(tg_mesh) rod = NULL;
    g_autoptr(tg_volume) before = NULL, after = NULL;
    tg_transform still = tg_transform_identity(), pose;
    assert_ok(tg__add_rod(&rod, tg__vec_of(0, 0, -30), tg__vec_of(0, 0, 30), 12));
    tg_phantom_options phantom = small_phantom(1);
    phantom.width = 64;
    phantom.pose = &still;
    assert_ok(tg_phantom_scan(&before, &pose, rod, &phantom));
    phantom.seed = 2;
    phantom.offset_mm = 0.05;
    assert_ok(tg_phantom_scan(&after, &pose, rod, &phantom));
    tg_evaluate_options options = at(0.25);
    options.partial = true;
    json_t *results = compared((tg_input){.volume = after}, (tg_input){.volume = before}, options);
    pose = transform_at(results, "alignment.reference_to_scan");
    assert_verdict(results, "pass", "");
    assert_near(pose.m[2][3], 0, 0.1);
    assert_near(number_at(results, "methods.refined.surface.signed_mean_mm"), 0.05, 0.005);
}

static double cut_out(tg__vec at)
{
    return fmin(lobes(at), fmin(3 - at.x, at.y + 3));
}

static double bitten(tg__vec at)
{
    return fmin(cut_out(at), -ball_depth(at, tg__vec_of(-6.5, 1, -2), 3));
}

static double with_strut(tg__vec at)
{
    return fmax(cut_out(at), rod_depth(tg__sub(at, tg__vec_of(-3, 1, -7)), 1, 3));
}

TEST(an_excerpt_may_be_cut_flat_but_not_bitten_or_added_to)
{
    tg_transform still = tg_transform_identity();
    tg_phantom_options phantom = small_phantom(4);
    phantom.pose = &still;
    g_auto(scanned) s = scan_solid(lobes, phantom);
    g_autoptr(tg_mesh) cut = solid_mesh(cut_out), bite = solid_mesh(bitten),
                       strut = solid_mesh(with_strut), ignored = NULL;
    tg_evaluate_options options = at(TEST_VOXEL_MM);
    assert_verdict(evaluated(s.scan, cut, options), "fail", "");
    options.excerpt = true;
    json_t *results = evaluated(s.scan, cut, options);
    assert_verdict(results, "pass", "");
    assert_int_equal(json_array_size(json_at(results, "excerpt.cuts")), 2);
    assert_near(number_at(results, "excerpt.best_threshold"), -425, 25);
    assert_verdict(evaluated(s.scan, bite, options), "fail", "in excess");
    assert_verdict(evaluated(s.scan, strut, options), "fail", "missing");
    assert_ok(tg__add_rod(&ignored, tg__vec_of(-3, 1, -10), tg__vec_of(-3, 1, -4), 2));
    options.ignore = ignored;
    assert_verdict(evaluated(s.scan, strut, options), "pass", "");
}

static double drained(tg__vec at)
{
    double drain = rod_depth(tg__sub(at, tg__vec_of(-1, -1, -6)), 1.2, 3);
    return fmin(lobes(at), -fmax(lobes(at) - 1.5, drain));
}

static double drained_and_broken(tg__vec at)
{
    return fmin(drained(at), 7.5 - at.x);
}

TEST(a_hollow_print_is_called_so_and_can_be_judged_from_outside)
{
    g_auto(scanned) s = scan_solid(drained, small_phantom(5)),
                    broken = scan_solid(drained_and_broken, small_phantom(5));
    g_autoptr(tg_mesh) drawn = solid_mesh(lobes);
    tg_evaluate_options options = at(TEST_VOXEL_MM);
    assert_verdict(evaluated(s.scan, drawn, options), "fail", "hollow");
    options.outer = true;
    assert_verdict(evaluated(s.scan, drawn, options), "pass", "");
    assert_verdict(evaluated(broken.scan, drawn, options), "fail", "missing");
}

TEST(each_copy_has_its_own_verdict_and_a_seed_picks_one)
{
    g_autoptr(tg_mesh) drawn = NULL, three = NULL;
    g_autoptr(tg_volume) scan = NULL;
    assert_ok(tg__add_box(&drawn, tg__vec_of(0, 0, 0), tg__vec_of(14, 9, 4)));
    for (int n = 0; n < 3; n++)
        assert_ok(tg__add_box(&three, tg__vec_of(0, 0, 7 * n),
                              tg__vec_of(n == 1 ? 12.5 : 14, 9, 7 * n + 4)));
    tg_transform still = tg_transform_identity(), pose;
    tg_phantom_options phantom = small_phantom(6);
    phantom.pose = &still;
    assert_ok(tg_phantom_scan(&scan, &pose, three, &phantom));
    tg_evaluate_options options = at(TEST_VOXEL_MM);
    assert_verdict(evaluated(scan, drawn, options), "fail", "3 parts: 2 pass, 1 fail");
    tg_segment_options segment;
    tg_segment_options_init(&segment);
    segment.seed_count = 1;
    options.segment = &segment;
    for (int n = 0; n < 3; n++) {
        segment.seeds_mm = (const double[][3]){{5, 5, 7 * n + 2}};
        assert_verdict(evaluated(scan, drawn, options), n == 1 ? "fail" : "pass", "");
    }
}

RUN_TESTS(cmocka_unit_test(two_meshes_are_compared_however_they_are_wound),
          cmocka_unit_test(what_a_surface_scan_missed_is_unmeasured),
          cmocka_unit_test(points_are_judged_without_their_strays_and_their_table),
          cmocka_unit_test(a_mask_serves_on_either_side_whatever_its_labels),
          cmocka_unit_test(two_scans_of_a_rod_that_leaves_the_field_stay_as_they_lie),
          cmocka_unit_test(an_excerpt_may_be_cut_flat_but_not_bitten_or_added_to),
          cmocka_unit_test(a_hollow_print_is_called_so_and_can_be_judged_from_outside),
          cmocka_unit_test(each_copy_has_its_own_verdict_and_a_seed_picks_one))
