#include "solids.h"

static double ball(tg__vec at)
{
    return ball_depth(at, tg__vec_of(0, 0, 0), 9);
}

static double rod(tg__vec at)
{
    return rod_depth(at, 6, 8);
}

static double cube(tg__vec at)
{
    return box_depth(at, tg__vec_of(6.5, 6.5, 6.5));
}

static double notched_rod(tg__vec at)
{
    return fmin(rod(at), -ball_depth(at, tg__vec_of(6, 0, 5), 1.1));
}

static double marked_ball(tg__vec at)
{
    return fmin(fmax(ball(at), ball_depth(at, tg__vec_of(9, 0, 0), 1.3)),
                -ball_depth(at, tg__vec_of(0, 5.4, 7.2), 1.1));
}

static double drilled_cube(tg__vec at)
{
    return fmin(cube(at), -ball_depth(at, tg__vec_of(6.5, 1.5, 4), 1.1));
}

static double keyed_gear(tg__vec at)
{
    double teeth = 0.7 * cos(17 * atan2(at.y, at.x));
    double gear =
        fmin(fmin(rod_depth(at, 8.5 + teeth, 99) / 1.3, 2.5 - fabs(at.z)), -rod_depth(at, 2.5, 99));
    return fmin(gear, -ball_depth(at, tg__vec_of(5, 0.8, 2.5), 1.1));
}

static json_t *alignment_of(const scanned *s, const tg_align_options *align)
{
    tg_evaluate_options options = one_method(TG_METHOD_OTSU, NAN);
    options.align = align;
    json_t *results = evaluated(s->scan, s->part, options);
    json_object_set(json_at(results, "alignment"), "diagnosis", json_at(results, "diagnosis"));
    return json_at(results, "alignment");
}

static double error_of(json_t *alignment, const scanned *s)
{
    tg_transform found = transform_at(alignment, "reference_to_scan");
    return pose_error(&found, &s->pose, s->part);
}

/* TOMOGAUGE_SEEDS widens the search for a pose that goes wrong. */
TEST(a_small_feature_decides_the_pose)
{
    const solid solids[] = {notched_rod, marked_ball, drilled_cube, keyed_gear};
    const char *seeds = g_getenv("TOMOGAUGE_SEEDS");
    int wrong = 0;
    for (uint64_t n = 0; n < 4 * (seeds ? g_ascii_strtoull(seeds, NULL, 10) : 1); n++) {
        tg_phantom_options options = small_phantom(n);
        options.holder = n / 4 % 3 == 2;
        g_auto(scanned) s = scan_solid(solids[n % 4], options);
        json_t *alignment = alignment_of(&s, NULL);
        double error = error_of(alignment, &s);
        if (error > TEST_VOXEL_MM / 3 || number_at(alignment, "free_rotations") != 0 ||
            !json_is_null(json_at(alignment, "diagnosis")))
            print_error("%d: solid %d with seed %d is %g mm off\n", ++wrong, (int)n % 4, (int)n,
                        error);
    }
    assert_int_equal(wrong, 0);
}

TEST(only_truly_free_rotations_are_counted)
{
    const solid solids[] = {cube, rod, NULL, ball};
    for (int count = 0; count < 4; count += count == 1 ? 2 : 1) {
        g_auto(scanned) s = scan_solid(solids[count], small_phantom(5));
        assert_int_equal(number_at(alignment_of(&s, NULL), "free_rotations"), count);
    }
}

TEST(a_holder_a_cut_and_extra_material_do_not_pull_the_pose)
{
    for (int hardship = 0; hardship < 2; hardship++) {
        tg_phantom_options options = small_phantom(hardship + 1);
        options.offset_mm = 0.1;
        options.holder = hardship == 0;
        options.width = hardship == 0 ? 96 : 52;
        g_auto(scanned) s = scan_solid(lobes, options);
        assert_between(error_of(alignment_of(&s, NULL), &s), 0, TEST_VOXEL_MM / 25);
    }
}

TEST(each_selectable_alignment_finds_the_pose)
{
    g_auto(scanned) s = scan_solid(lobes, small_phantom(3));
    double on_reference[3][3] = {{0, 0, 0}, {9, 0, 0}, {0, 7, 2}}, in_scan[3][3];
    for (int i = 0; i < 3; i++)
        memcpy(in_scan[2 - i], tg__apply(&s.pose, tg__load_doubles(on_reference[i])).at,
               sizeof *in_scan);
    tg_align_options options;
    tg_align_options_init(&options);
    options.reference_to_scan = s.pose;
    options.reference_points = &(tg_points){3, on_reference, (char *[]){"a", "b", "c"}};
    options.scan_points = &(tg_points){3, in_scan, (char *[]){"C", "B", "A"}};
    const double limits_mm[] = {[TG_ALIGN_AUTO] = 0.005,
                                [TG_ALIGN_PCA] = 1,
                                [TG_ALIGN_VTK_ICP] = 0.02,
                                [TG_ALIGN_LANDMARKS] = 1e-4,
                                [TG_ALIGN_GIVEN] = 1e-8};
    for (options.kind = 0; options.kind < TG_ALIGN_NONE; options.kind++)
        assert_between(error_of(alignment_of(&s, &options), &s), 0, limits_mm[options.kind]);

    tg_alignment found;
    options.kind = TG_ALIGN_GIVEN;
    options.reference_to_scan.m[0][0] *= 1.1;
    assert_fails(tg_align(&found, s.part, s.part, &options), TG_ERROR_INPUT, "give a rigid one");
    options.kind = TG_ALIGN_LANDMARKS;
    on_reference[2][1] = on_reference[2][2] = 0;
    assert_fails(tg_align(&found, s.part, s.part, &options), TG_ERROR_INPUT, "not on a line");
}

TEST(meshes_align_and_their_stretch_is_reported_not_applied)
{
    tg__random random = tg__random_stream(9, 0);
    g_autoptr(tg_mesh) reference = solid_mesh(lobes), printed = NULL;
    tg_transform pose =
        tg__then(tg__random_rotation(&random), tg__translation(tg__vec_of(400, -90, 7)));
    tg_transform printing = tg__then(tg__scaling(tg__vec_of(0.99, 1, 1.005)), pose);
    assert_ok(tg_mesh_copy(&printed, reference));
    tg_mesh_transform(printed, &printing);
    tg_alignment found;
    assert_ok(tg_align(&found, reference, printed, NULL));
    assert_between(pose_error(&found.reference_to_scan, &pose, reference), 0, 0.05);
    assert_near(tg__determinant(&found.reference_to_scan), 1, 1e-9);
    assert_near(found.scale[0], 0.99, 5e-4);
    assert_near(found.scale[1], 1, 5e-4);
    assert_near(found.scale[2], 1.005, 5e-4);
    assert_int_equal(found.mismatch, TG_MISMATCH_NONE);
}

TEST(a_block_that_shrank_unevenly_is_not_turned_by_a_right_angle)
{
    const tg__vec size = {{20, 16, 12}},
                  stretches[] = {
                      {{1, 1, 1.055}}, {{1, 1, 0.93}}, {{1.03, 1.03, 1}}, {{0.97, 0.97, 1.02}}};
    g_autoptr(tg_mesh) reference = box_mesh(tg__scale(size, -0.5), tg__scale(size, 0.5));
    for (size_t n = 0; n < 2 * G_N_ELEMENTS(stretches); n++) {
        tg__random random = tg__random_stream(n, 0);
        tg_transform pose = tg__random_rotation(&random),
                     printing = tg__then(tg__scaling(stretches[n / 2]), pose);
        g_autoptr(tg_mesh) printed = NULL;
        assert_ok(tg_mesh_copy(&printed, reference));
        tg_mesh_transform(printed, &printing);
        tg_alignment found;
        assert_ok(tg_align(&found, reference, printed, NULL));
        tg_transform turn = tg__then(found.reference_to_scan, tg__inverse(pose));
        for (int axis = 0; axis < 3; axis++)
            assert_near(fabs(turn.m[axis][axis]), 1, 1e-3);
    }
}

RUN_TESTS(cmocka_unit_test(a_block_that_shrank_unevenly_is_not_turned_by_a_right_angle),
          cmocka_unit_test(a_small_feature_decides_the_pose),
          cmocka_unit_test(only_truly_free_rotations_are_counted),
          cmocka_unit_test(a_holder_a_cut_and_extra_material_do_not_pull_the_pose),
          cmocka_unit_test(each_selectable_alignment_finds_the_pose),
          cmocka_unit_test(meshes_align_and_their_stretch_is_reported_not_applied))
