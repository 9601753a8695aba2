#include "solids.h"

#include "Simulation/scanner.h"

static double with_support_and_crumb(tg__vec at)
{
    double support = rod_depth(tg__sub(at, tg__vec_of(-1, -1, -7)), 0.7, 3.5);
    return fmax(fmax(lobes(at), support), ball_depth(at, tg__vec_of(7, 7, 5), 1.5));
}

static double with_void(tg__vec at)
{
    return fmin(lobes(at), -ball_depth(at, tg__vec_of(-1, -1, -1), 2));
}

static double tube(tg__vec at)
{
    return fmin(rod_depth(at, 7, 8), -rod_depth(at, 5.5, 99));
}

static double figure(json_t *results, const char *path)
{
    return number_at(json_object_iter_value(json_object_iter(json_at(results, "methods"))), path);
}

static tg__vec place_at(json_t *results, const char *path)
{
    return tg__vec_of(number_at(results, text_of("%s.0", path)),
                      number_at(results, text_of("%s.1", path)),
                      number_at(results, text_of("%s.2", path)));
}

TEST(a_thick_print_reads_its_excess_at_any_thread_count)
{
    tg_phantom_options phantom = small_phantom(1);
    phantom.offset_mm = 0.06;
    g_auto(scanned) s = scan_solid(tube, phantom);
    tg_evaluate_options options;
    tg_evaluate_options_init(&options);
    json_t *results[2];
    for (int i = 0; i < 2; i++) {
        tg_set_threads(1 + 2 * i);
        results[i] = evaluated(s.scan, s.part, options);
        json_object_del(results[i], "seconds");
        json_object_del(results[i], "provenance");
    }
    tg_set_threads(0);
    assert_true(json_equal(results[0], results[1]));
    assert_near(figure(results[0], "surface.signed_percentiles_mm.p50"), 0.06, 0.006);
    assert_near(number_at(results[0], "wall_thickness.reference.median_mm"), 1.5, 0.005);
    assert_near(number_at(results[0], "wall_thickness.part.median_mm"), 1.62, 0.015);
    assert_near(number_at(results[0], "scan.contrast"), 1150, 20);
    assert_contains(json_string_value(json_at(results[0], "notes.0")), "Specificity means little");
}

TEST(a_support_is_an_error_and_a_loose_crumb_is_foreign)
{
    g_auto(scanned) s = scan_solid(with_support_and_crumb, small_phantom(2));
    g_autoptr(tg_mesh) reference = solid_mesh(lobes);
    json_t *results = evaluated(s.scan, reference, one_method(TG_METHOD_REFINED, 0.5));
    assert_near(figure(results, "surface.hausdorff_mm"), 3.5, 0.2);
    assert_near(figure(results, "foreign_volume_mm3"), 4 * G_PI / 3 * pow(1.5, 3), 2.5);
    assert_near(figure(results, "unmeasured_area_mm2"), 0, 0);
    assert_between(tg__distance(place_at(results, "patches.worst.0.place_mm"),
                                tg__apply(&s.pose, tg__vec_of(-1, -1, -10.5))),
                   0, 0.7);
    assert_string_equal(json_string_value(json_at(results, "verdict")), "fail");
}

TEST(a_holder_is_foreign_and_its_contact_unmeasured)
{
    tg_phantom_options phantom = small_phantom(3);
    phantom.holder = phantom.padding = true;
    g_auto(scanned) s = scan_solid(lobes, phantom);
    json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, 0.3));
    assert_between(figure(results, "voxel.dice"), 0.995, 1);
    assert_between(figure(results, "surface.hausdorff_mm"), 0, TEST_VOXEL_MM / 2);
    assert_between(figure(results, "foreign_volume_mm3"), 400, 850);
    assert_between(figure(results, "unmeasured_area_mm2"), 3, 60);
}

TEST(a_level_in_the_air_is_not_rescued_as_a_holder)
{
    g_auto(scanned) s = scan_solid(lobes, small_phantom(3));
    tg_segment_options segment;
    tg_segment_options_init(&segment);
    segment.gmm_sd = 30;
    tg_evaluate_options options = one_method(TG_METHOD_GMM, 0.3);
    options.segment = &segment;
    json_t *results = evaluated(s.scan, s.part, options);
    assert_between(figure(results, "voxel.dice"), 0, 0.2);
    assert_string_not_equal(json_string_value(json_at(results, "verdict")), "pass");
}

TEST(caps_at_the_edge_of_the_field_are_not_measured)
{
    tg_phantom_options phantom = small_phantom(4);
    phantom.width = 52;
    g_auto(scanned) s = scan_solid(lobes, phantom);
    json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, 0.3));
    assert_between(figure(results, "surface.hausdorff_mm"), 0, 0.75 * TEST_VOXEL_MM);
    assert_between(figure(results, "voxel.dice"), 0.995, 1);
    assert_string_equal(json_string_value(json_at(results, "verdict")), "inconclusive");
    assert_contains(json_string_value(json_at(results, "verdict_reasons.0")), "unmeasured");
}

TEST(voids_are_found_with_their_size_and_place)
{
    g_auto(scanned) s = scan_solid(with_void, small_phantom(5));
    g_autoptr(tg_mesh) reference = solid_mesh(lobes);
    json_t *results = evaluated(s.scan, reference, one_method(TG_METHOD_REFINED, NAN));
    assert_int_equal(number_at(results, "voids.part.count"), 1);
    assert_int_equal(number_at(results, "voids.reference.count"), 0);
    assert_near(number_at(results, "voids.part.volume_mm3"), 4 * G_PI / 3 * 8, 3.5);
    assert_between(tg__distance(place_at(results, "voids.part.largest.0.centre_mm"),
                                tg__apply(&s.pose, tg__vec_of(-1, -1, -1))),
                   0, 0.02);
}

TEST(an_open_reference_gets_surface_metrics_whichever_way_it_is_wound)
{
    g_auto(scanned) s = scan_solid(lobes, small_phantom(6));
    g_autofree bool *keep = g_new(bool, s.part->triangle_count);
    for (size_t t = 0; t < s.part->triangle_count; t++)
        keep[t] = tg__triangle_centre(s.part, t).z > -2;
    g_autoptr(tg_mesh) open = NULL;
    assert_ok(tg__mesh_subset(&open, NULL, s.part, keep));
    for (int flipped = 0; flipped < 2; flipped++) {
        json_t *results = evaluated(s.scan, open, one_method(TG_METHOD_REFINED, NAN));
        assert_between(figure(results, "surface.mean_distance_mm"), 0, TEST_VOXEL_MM / 15);
        assert_near(figure(results, "volume_mm3") / tg__mesh_volume(s.part), 1, 0.02);
        assert_true(json_is_null(json_at(results, "methods.refined.voxel.dice")));
        assert_contains(json_string_value(json_at(results, "methods.refined.voxel.undefined")),
                        "open");
        for (size_t t = 0; t < open->triangle_count; t++)
            tg__flip_triangle(open->triangles[t]);
    }
}

/* A soft block that holds the lobes as something denser, or as a cavity; thick slices. */
TEST(the_reference_says_which_material_is_meant)
{
    g_autoptr(tg_mesh) inner = solid_mesh(lobes),
                       block = box_mesh(tg__vec_of(-10, -10, -9), tg__vec_of(13, 11.5, 10));
    tg_grid grid = tg_grid_make(96, 96, 44, TEST_VOXEL_MM);
    grid.spacing_mm[2] = 0.6;
    grid.origin_mm[0] = grid.origin_mm[1] = grid.origin_mm[2] = -13.1;
    for (int cavity = 0; cavity < 2; cavity++) {
        g_autoptr(tg_volume) of_inner = NULL, filled = NULL, scan = NULL;
        assert_ok(tg__occupancy(&of_inner, inner, &grid, 0));
        assert_ok(tg__occupancy(&filled, block, &grid, 0));
        for (int64_t i = 0; i < tg__grid_voxels(&grid); i++) {
            int16_t *voxel = (int16_t *)filled->voxels + i;
            *voxel =
                (int16_t)(*voxel / 2.0 + (cavity ? -0.5 : 0.3) * ((int16_t *)of_inner->voxels)[i]);
        }
        assert_ok(tg__simulate_scan(
            &scan, filled,
            &(tg__scanner){0, 2000, {0.8, 0.8, 0.5}, .noise_sd = 30, .type = TG_FLOAT32}));
        for (int of_block = 0; of_block < 2 - cavity; of_block++) {
            tg_evaluate_options options = one_method(TG_METHOD_REFINED, NAN);
            options.methods[options.method_count++] = TG_METHOD_OTSU;
            json_t *results = evaluated(scan, of_block ? block : inner, options);
            assert_between(figure(results, "surface.mean_distance_mm"), 0, TEST_VOXEL_MM / 6);
            assert_between(number_at(results, "methods.otsu.voxel.dice"), 0.97, 1);
        }
    }
}

TEST(the_budget_parts_known_errors)
{
    for (int flawed = 0; flawed < 2; flawed++) {
        tg_phantom_options phantom = small_phantom(7);
        phantom.offset_mm = flawed ? -0.05 : 0;
        g_auto(scanned) s = scan_solid(lobes, phantom);
        /* The mixture's level is far off the edge; the budget must lay that on the method. */
        tg_evaluate_options options = one_method(flawed ? TG_METHOD_GMM : TG_METHOD_REFINED, NAN);
        options.budget = true;
        json_t *budget = json_at(evaluated(s.scan, s.part, options), "budget");
        assert_near(number_at(budget, "part.signed_mean_mm"), phantom.offset_mm, 0.007);
        assert_near(number_at(budget, "part.rms_mm"), -phantom.offset_mm, 0.008);
        assert_between(number_at(budget, "floor.rms_mm"), flawed ? 0.06 : 0.005,
                       flawed ? 0.3 : 0.03);
        assert_between(number_at(budget, "alignment.rms_mm"), 0, 0.002);
        assert_between(number_at(budget, "threshold.rms_mm") / TEST_VOXEL_MM, 0.1, 0.25);
        assert_between(number_at(budget, "smoothing.rms_mm") / TEST_VOXEL_MM, 0.001, 0.1);
        assert_true(number_at(budget, "shifts.dice.6") < number_at(budget, "shifts.dice.0") - 0.05);
        assert_true(number_at(budget, "rotations.jaccard.6") <
                    number_at(budget, "rotations.dice.6"));
    }
}

static bool stop_at(const char *stage, double fraction G_GNUC_UNUSED, void *payload)
{
    return strcmp(stage, payload) != 0;
}

TEST(it_can_be_cancelled_at_any_stage)
{
    g_auto(scanned) s = scan_solid(lobes, small_phantom(8));
    char *stages[] = {"preparing", "aligning", "segmenting", "surface", "measuring", "inspecting"};
    tg_set_threads(1);
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        tg_evaluation *evaluation;
        tg_evaluate_options options = one_method(TG_METHOD_OTSU, NAN);
        tg_set_progress(stop_at, stages[i]);
        assert_int_equal(tg_evaluate(&evaluation, s.scan, s.part, &options), TG_CANCELLED);
        assert_null(evaluation);
    }
    tg_set_progress(NULL, NULL);
    tg_set_threads(0);
}

RUN_TESTS(cmocka_unit_test(a_thick_print_reads_its_excess_at_any_thread_count),
          cmocka_unit_test(a_support_is_an_error_and_a_loose_crumb_is_foreign),
          cmocka_unit_test(a_holder_is_foreign_and_its_contact_unmeasured),
          cmocka_unit_test(a_level_in_the_air_is_not_rescued_as_a_holder),
          cmocka_unit_test(caps_at_the_edge_of_the_field_are_not_measured),
          cmocka_unit_test(voids_are_found_with_their_size_and_place),
          cmocka_unit_test(an_open_reference_gets_surface_metrics_whichever_way_it_is_wound),
          cmocka_unit_test(the_reference_says_which_material_is_meant),
          cmocka_unit_test(the_budget_parts_known_errors),
          cmocka_unit_test(it_can_be_cancelled_at_any_stage))
