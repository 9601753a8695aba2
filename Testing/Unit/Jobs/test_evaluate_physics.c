/* Verdicts on scans with a scanner's artefacts and a scanner's quirks. */
#include "verdicts.h"

#include "Core/order.h"
#include "Geometry/transform.h"
#include "Jobs/Evaluate/ct.h"
#include "Simulation/solids.h"

/* A slice of the study in Benchmarks/: each part when sound, and each fault. */
TEST(sound_parts_pass_and_faulty_ones_fail)
{
    static const char *const CAUSES[FAULTS] = {
        [OVERSIZE] = "too large", [SHRUNK] = "too small", [CRACK] = "crack",
        [PORE] = "pore",          [WHISKER] = "whisker",  [CHIP] = "missing"};
#ifdef __SANITIZE_ADDRESS__
    const int step = 2; /* the faulty ones run all the code that the sound ones do */
#else
    const int step = 1;
#endif
    for (int number = 1; number < 12; number += step) {
        judged j = judge_scan(number, 96);
        require(j.verdict == (j.fault ? TG_VERDICT_FAIL : TG_VERDICT_PASS), "%d: %s", number,
                j.reason);
        if (j.fault) {
            assert_contains(j.reason, CAUSES[j.fault]);
            continue;
        }
        assert_between(j.mean_error, 0, 0.1);
        assert_between(j.covered_share, 0.93, 1);
        assert_between(j.uncertainty, 0, 0.3);
    }
}

static scanned scan_block(tg_phantom_options phantom, const tg_mesh *holes)
{
    scanned s = {0};
    assert_ok(tg__add_box(&s.part, tg__vec_of(0, 0, 0), tg__vec_of(16, 11, 7)));
    if (holes)
        assert_ok(tg__cut_away(&s.part, holes));
    phantom.width = 80;
    assert_ok(tg_phantom_scan(&s.scan, &s.pose, s.part, &phantom));
    return s;
}

static double mean_voxels(json_t *results, const char *method)
{
    return number_at(results, text_of("methods.%s.surface.test_to_reference_mm", method)) /
           TEST_VOXEL_MM;
}

TEST(hardening_is_corrected_and_an_oversize_part_still_reads_oversize)
{
    tg_phantom_options phantom = small_phantom(1);
    phantom.material = TG_SUBSTANCE_STEEL;
    phantom.offset_mm = 0.1;
    g_auto(scanned) s = scan_block(phantom, NULL);
    tg_evaluate_options options = one_method(TG_METHOD_REFINED, NAN);
    options.methods[options.method_count++] = TG_METHOD_OTSU;
    json_t *results = evaluated(s.scan, s.part, options);
    assert_true(json_is_true(json_at(results, "scan.corrected.beam_hardening")));
    assert_near(number_at(results, "methods.refined.surface.signed_mean_mm"), 0.1,
                0.08 * TEST_VOXEL_MM);
    assert_between(number_at(results, "methods.refined.surface.signed_sd_mm"), 0,
                   0.7 * number_at(results, "methods.otsu.surface.signed_sd_mm"));
}

TEST(corrected_hardening_leaves_a_flat_face_in_place)
{
    const int poses = 4;
    double sum_mm = 0;
    for (int seed = 1; seed <= poses; seed++) {
        tg_phantom_options phantom = small_phantom(seed);
        phantom.material = TG_SUBSTANCE_TITANIUM;
        g_auto(scanned) s = scan_block(phantom, NULL);
        json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, NAN));
        sum_mm += number_at(results, "methods.refined.surface.signed_percentiles_mm.p50");
    }
    assert_near(sum_mm / poses / TEST_VOXEL_MM, 0, 0.012);
}

TEST(strong_rings_are_neither_pores_nor_cracks)
{
    tg_phantom_options phantom = small_phantom(2);
    phantom.material = TG_SUBSTANCE_RESIN;
    phantom.rings = 0.008;
    g_auto(scanned) s = scan_block(phantom, NULL);
    json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, TEST_VOXEL_MM));
    assert_true(json_is_true(json_at(results, "scan.corrected.rings")));
    assert_verdict(results, "pass", "");
}

TEST(an_insert_is_part_of_the_part_only_if_the_reference_holds_it)
{
    g_autoptr(tg_mesh) pin = NULL, solid = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(16, 11, 7));
    assert_ok(tg__add_rod(&pin, tg__vec_of(5, 4, 0), tg__vec_of(5, 4, 7), 4));
    tg_phantom_options phantom = small_phantom(3);
    phantom.material = TG_SUBSTANCE_RESIN;
    phantom.inserts = pin;
    phantom.insert_material = TG_SUBSTANCE_ALUMINIUM;
    g_auto(scanned) s = scan_block(phantom, pin);
    json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, 1.5 * TEST_VOXEL_MM));
    assert_true(json_is_true(json_at(results, "scan.corrected.inserts")));
    assert_verdict(results, "pass", "");
    assert_between(mean_voxels(results, "refined"), 0, 0.09);
    results = evaluated(s.scan, solid, one_method(TG_METHOD_REFINED, 1.5 * TEST_VOXEL_MM));
    assert_true(json_is_false(json_at(results, "scan.corrected.inserts")));
    assert_between(number_at(results, "methods.refined.voxel.dice"), 0.99, 1);
}

/* The refined surface of a resin block with steel pins. */
typedef struct pinned {
    scanned s;
    tg__ct *ct;
    tg_mesh *surface;
    float *uncertainty_mm;
} pinned;

static void pinned_clear(pinned *p)
{
    g_free(p->uncertainty_mm);
    tg_mesh_free(p->surface);
    tg__ct_free(p->ct);
    scanned_clear(&p->s);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pinned, pinned_clear)

static void segment_pinned(pinned *p, tg_mesh *pins, const tg_segment_options *options)
{
    tg_phantom_options phantom = small_phantom(2);
    phantom.material = TG_SUBSTANCE_RESIN;
    phantom.inserts = pins;
    phantom.insert_material = TG_SUBSTANCE_STEEL;
    p->s = scan_block(phantom, pins);
    g_autoptr(tg__segmented) segmented = NULL;
    assert_ok(tg__ct_new(&p->ct, p->s.scan, options));
    g_autoptr(GArray) boundaries = NULL;
    assert_ok(tg__list_boundaries(&boundaries, p->ct->scan, options));
    tg__boundary resin = {INFINITY, 0, 0};
    for (guint i = 0; i < boundaries->len; i++)
        if (g_array_index(boundaries, tg__boundary, i).level < resin.level)
            resin = g_array_index(boundaries, tg__boundary, i);
    assert_ok(tg__survey_edges(&p->ct->edges, p->ct->scan, resin, true));
    assert_ok(tg__ct_correct(p->ct));
    assert_ok(tg__segment(&segmented, tg__ct_subject(p->ct), TG_METHOD_REFINED, 0, NULL));
    assert_ok(tg__segmented_surface(&p->surface, segmented));
    p->uncertainty_mm = g_new0(float, p->surface->vertex_count);
    tg__refined_uncertainty(p->uncertainty_mm, p->surface, segmented, p->ct->scan);
}

TEST(slices_that_hold_an_insert_are_less_certain_than_those_that_do_not)
{
    g_autoptr(tg_mesh) pin = NULL;
    assert_ok(tg__add_rod(&pin, tg__vec_of(4, 4, 0), tg__vec_of(4, 4, 7), 2));
    tg_segment_options options;
    tg_segment_options_init(&options);
    g_auto(pinned) p = {0};
    segment_pinned(&p, pin, &options);
    const tg_grid *grid = &p.s.scan->grid;
    assert_non_null(p.ct->correction->insert_mask);
    tg__box held = tg__mask_bounds(p.ct->correction->insert_mask, 0, grid->size[2]);
    size_t count = p.surface->vertex_count;
    g_autofree float *is_held = g_new(float, count), *is_clear = g_new(float, count);
    tg_transform to_index = tg__mm_to_index(grid);
    for (size_t v = 0; v < count; v++) {
        double z = tg__apply(&to_index, tg__load(p.surface->vertices[v])).z;
        is_held[v] = z >= (double)held.low[2] && z < (double)held.high[2];
        is_clear[v] = z < (double)held.low[2] - 4 || z > (double)held.high[2] + 4;
    }
    /* The lower quartile lies away from the strong streaks. */
    assert_between(tg__quantile(p.uncertainty_mm, is_held, count, 0.25) /
                       tg__quantile(p.uncertainty_mm, is_clear, count, 0.25),
                   1.3, INFINITY);
}

TEST(a_surface_at_the_border_of_a_streak_is_as_uncertain_as_one_within)
{
    g_autoptr(tg_mesh) pins = NULL;
    assert_ok(tg__add_rod(&pins, tg__vec_of(4, 4, 0), tg__vec_of(4, 4, 7), 2));
    assert_ok(tg__add_rod(&pins, tg__vec_of(11, 7, 0), tg__vec_of(11, 7, 7), 3));
    tg_segment_options options;
    tg_segment_options_init(&options);
    g_auto(pinned) p = {0};
    segment_pinned(&p, pins, &options);

    const tg__mask *streaked = p.ct->correction->streaked;
    assert_non_null(streaked);
    g_autoptr(tg__mask) border = NULL;
    assert_ok(tg__mask_copy(&border, streaked));
    assert_ok(tg__mask_dilate(border, 1, false));
    tg__mask_combine(border, TG__AND_NOT, streaked);
    g_autofree float *of_border = g_new(float, p.surface->vertex_count);
    tg_transform to_index = tg__mm_to_index(&p.s.scan->grid);
    size_t count = 0;
    for (size_t v = 0; v < p.surface->vertex_count; v++) {
        int64_t at[3];
        tg__vec index = tg__apply(&to_index, tg__load(p.surface->vertices[v]));
        if (tg__nearest_voxel(at, &p.s.scan->grid, index.at) &&
            tg__mask_get(border, at[0], at[1], at[2]))
            of_border[count++] = p.uncertainty_mm[v];
    }
    assert_true(count > 100);
    assert_between(tg__quantile(of_border, NULL, count, 0.5) / TEST_VOXEL_MM, 1.5, INFINITY);
}

TEST(a_faulty_voxel_changes_nothing)
{
    g_auto(scanned) s = scan_block(small_phantom(4), NULL);
    g_autoptr(tg_volume) spoiled = NULL;
    assert_ok(tg_volume_new(&spoiled, &s.scan->grid, TG_FLOAT32));
    float *voxels = spoiled->voxels;
    tg__volume_load(voxels, s.scan, 0, tg__grid_voxels(&s.scan->grid));
    tg_evaluate_options options = one_method(TG_METHOD_REFINED, TEST_VOXEL_MM);
    double before = mean_voxels(evaluated(spoiled, s.part, options), "refined");
    voxels[tg__voxel_index(&spoiled->grid, 3, 3, 3)] = 1e30F;
    voxels[tg__voxel_index(&spoiled->grid, 40, 40, 33)] = -1e6F;
    json_t *results = evaluated(spoiled, s.part, options);
    assert_verdict(results, "pass", "");
    assert_near(mean_voxels(results, "refined"), before, 0.002);
    assert_int_equal(number_at(results, "voids.part.count"), 0);
}

TEST(air_that_is_clipped_to_one_value_is_not_padding)
{
    g_auto(scanned) s = {0};
    tg_transform still = tg_transform_identity();
    assert_ok(tg__add_rod(&s.part, tg__vec_of(0, 0, -20), tg__vec_of(0, 0, 20), 18));
    tg_phantom_options phantom = small_phantom(5);
    phantom.width = 64;
    phantom.noise_hu = 15;
    phantom.pose = &still;
    assert_ok(tg_phantom_scan(&s.scan, &s.pose, s.part, &phantom));
    int16_t *voxels = s.scan->voxels;
    for (int64_t i = 0; i < tg__grid_voxels(&s.scan->grid); i++)
        voxels[i] = (int16_t)MAX(voxels[i] + 930, 0);
    json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, NAN));
    assert_true(json_is_false(json_at(results, "scan.has_padding")));
    assert_between(mean_voxels(results, "refined"), 0, 0.15);
}

TEST(padding_beside_a_part_does_not_move_its_pose)
{
    tg_phantom_options phantom = small_phantom(6);
    phantom.width = 60;
    phantom.padding = true;
    g_auto(scanned) s = scan_solid(lobes, phantom);
    tg_transform found = transform_at(evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, NAN)),
                                      "alignment.reference_to_scan");
    assert_between(pose_error(&found, &s.pose, s.part) / TEST_VOXEL_MM, 0, 0.02);
}

static double thin_struts(tg__vec at)
{
    double strut = rod_depth(tg__vec_of(at.y, at.z, at.x), 0.33, 9);
    return fmax(strut, box_depth(tg__vec_of(fabs(at.x) - 7, at.y, at.z), tg__vec_of(3, 5, 4)));
}

TEST(a_strut_of_two_voxels_is_not_smoothed_away)
{
    g_auto(scanned) s = scan_solid(thin_struts, small_phantom(7));
    json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, TEST_VOXEL_MM));
    assert_between(number_at(results, "methods.refined.surface.hausdorff_mm") / TEST_VOXEL_MM, 0,
                   1.2);
    assert_int_equal(json_array_size(json_at(results, "defects")), 0);
}

TEST(pores_and_walls_have_limits_of_their_own)
{
    tg_phantom_options phantom = small_phantom(8);
    phantom.material = TG_SUBSTANCE_ALUMINIUM;
    phantom.pores = 2;
    phantom.pore_mm = 1.5;
    g_auto(scanned) s = scan_block(phantom, NULL);
    tg_evaluate_options options = one_method(TG_METHOD_REFINED, TEST_VOXEL_MM);
    json_t *results = evaluated(s.scan, s.part, options);
    double percent = 100 * 2 * G_PI / 6 * pow(1.5, 3) / (16 * 11 * 7);
    assert_verdict(results, "fail", "A pore at");
    assert_between(number_at(results, "methods.refined.surface.hausdorff_mm"), 0,
                   1.2 * TEST_VOXEL_MM);
    assert_near(number_at(results, "porosity.percent"), percent, 0.1 * percent);
    options.max_pore_mm = 2;
    options.min_wall_mm = 6.5;
    assert_verdict(evaluated(s.scan, s.part, options), "pass", "No pore is wider than 2 mm");
    options.min_wall_mm = 7.5;
    options.max_porosity_percent = percent / 2;
    results = evaluated(s.scan, s.part, options);
    assert_verdict(results, "fail", "The thinnest wall");
    assert_verdict(results, "fail", "Pores take");
}

RUN_TESTS(cmocka_unit_test(sound_parts_pass_and_faulty_ones_fail),
          cmocka_unit_test(hardening_is_corrected_and_an_oversize_part_still_reads_oversize),
          cmocka_unit_test(corrected_hardening_leaves_a_flat_face_in_place),
          cmocka_unit_test(strong_rings_are_neither_pores_nor_cracks),
          cmocka_unit_test(an_insert_is_part_of_the_part_only_if_the_reference_holds_it),
          cmocka_unit_test(slices_that_hold_an_insert_are_less_certain_than_those_that_do_not),
          cmocka_unit_test(a_surface_at_the_border_of_a_streak_is_as_uncertain_as_one_within),
          cmocka_unit_test(a_faulty_voxel_changes_nothing),
          cmocka_unit_test(air_that_is_clipped_to_one_value_is_not_padding),
          cmocka_unit_test(padding_beside_a_part_does_not_move_its_pose),
          cmocka_unit_test(a_strut_of_two_voxels_is_not_smoothed_away),
          cmocka_unit_test(pores_and_walls_have_limits_of_their_own))
