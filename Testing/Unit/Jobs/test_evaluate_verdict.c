#include "solids.h"

static double with_pit(tg__vec at)
{
    return fmin(lobes(at), -ball_depth(at, tg__vec_of(-7, -1, -1), 1.1));
}

/* Its own mirror image, but for one dimple. */
static double dimpled_brick(tg__vec at)
{
    return fmin(box_depth(at, tg__vec_of(8, 6, 4)), -ball_depth(at, tg__vec_of(4, 3, 4), 1.3));
}

static json_t *judge(const scanned *s, const tg_mesh *reference, double tolerance_mm,
                     const char *verdict, const char *reason)
{
    json_t *results = evaluated(s->scan, reference, one_method(TG_METHOD_REFINED, tolerance_mm));
    assert_verdict(results, verdict, reason);
    return results;
}

TEST(the_uncertainty_leaves_a_band_between_pass_and_fail)
{
    tg_phantom_options phantom = small_phantom(1);
    phantom.offset_mm = 0.15;
    g_auto(scanned) s = scan_solid(lobes, phantom);
    json_t *results = judge(&s, s.part, 0.25, "pass", "within the tolerance");
    assert_between(number_at(results, "uncertainty.total_mm") / TEST_VOXEL_MM, 0.1, 0.25);
    judge(&s, s.part, 0.15, "inconclusive", "99% must");
    judge(&s, s.part, 0.07, "fail", "about 0.15 mm too large all over");

    s.scan->slice_is_interpolated = g_malloc0(s.scan->grid.size[2]);
    memset(s.scan->slice_is_interpolated + 38, 1, 4);
    judge(&s, s.part, 0.25, "inconclusive", "interpolated");
}

TEST(one_small_pit_fails_a_part_that_is_otherwise_perfect)
{
    g_auto(scanned) s = scan_solid(with_pit, small_phantom(2));
    g_autoptr(tg_mesh) reference = solid_mesh(lobes);
    json_t *results = judge(&s, reference, 0.2, "fail", "Material is missing at -5.9, -");
    assert_between(number_at(results, "methods.refined.surface.test_within_tolerance"), 0.99, 1);
    assert_near(number_at(results, "patches.worst.0.peak_mm"), -1, 0.2);
    assert_int_equal(json_array_size(json_at(results, "patches.worst")), 1);
}

TEST(blur_on_sharp_edges_does_not_fail_a_perfect_box)
{
    tg_phantom_options phantom = small_phantom(3);
    g_auto(scanned) s = {.part = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(16, 12, 8))};
    assert_ok(tg_phantom_scan(&s.scan, &s.pose, s.part, &phantom));
    judge(&s, s.part, 1.3 * TEST_VOXEL_MM, "pass", "within");
    judge(&s, s.part, 0.02, "inconclusive", "");
}

static double with_film(tg__vec at)
{
    /* One step of the solid's grid thick, and centred on a plane of that grid. */
    return fmax(lobes(at),
                box_depth(tg__sub(at, tg__vec_of(-6, -1, -0.893)), tg__vec_of(4, 2, 0.1)));
}

static double broken_off(tg__vec at)
{
    return fmin(lobes(at), 2 - at.x - at.y);
}

TEST(what_the_scan_cannot_show_is_in_doubt_and_a_broken_part_is_the_same_part)
{
    g_auto(scanned) filmy = scan_solid(with_film, small_phantom(7)),
                    half = scan_solid(broken_off, small_phantom(7));
    judge(&filmy, filmy.part, 0.3, "inconclusive", "too thin");
    g_autoptr(tg_mesh) whole = solid_mesh(lobes);
    judge(&half, whole, 0.3, "fail", "beyond the tolerance");
}

TEST(a_wrong_reference_fails_and_is_named_for_what_it_is)
{
    g_auto(scanned) s = scan_solid(lobes, small_phantom(4));
    const struct {
        tg__vec factors;
        const char *says;
    } changes[] = {{{{-1, 1, 1}}, "mirror image"},
                   {{{1 / 25.4, 1 / 25.4, 1 / 25.4}}, "`reference_units` inches"},
                   {{{1e-3, 1e-3, 1e-3}}, "`reference_units` m."},
                   {{{1e3, 1e3, 1e3}}, "`reference_units` um"}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(tg_mesh) wrong = NULL;
        tg_transform change = tg__scaling(changes[i].factors);
        assert_ok(tg_mesh_copy(&wrong, s.part));
        tg_mesh_transform(wrong, &change);
        judge(&s, wrong, 0.3, "fail", changes[i].says);
    }
    g_autoptr(tg_mesh) other = solid_mesh(dimpled_brick);
    judge(&s, other, 0.3, "fail", "another part");
    /* The tolerance is the user's. */
    assert_true(json_is_null(json_at(judge(&s, other, 50, "pass", ""), "diagnosis")));
}

TEST(a_mirror_image_is_told_by_one_dimple)
{
    g_auto(scanned) s = scan_solid(dimpled_brick, small_phantom(5));
    tg_transform mirror = tg__scaling(tg__vec_of(1, -1, 1));
    judge(&s, s.part, 2, "pass", "");
    tg_mesh_transform(s.part, &mirror);
    judge(&s, s.part, 0.3, "fail", "mirror image");
    judge(&s, s.part, 2, "pass", "mirror image fits better");
}

TEST(a_shrunken_part_is_the_same_part)
{
    tg_phantom_options phantom = small_phantom(6);
    phantom.scale = 0.95;
    g_auto(scanned) s = scan_solid(lobes, phantom);
    json_t *results = judge(&s, s.part, 1, "pass", "");
    for (int axis = 0; axis < 3; axis++)
        assert_near(number_at(results, text_of("alignment.scale.%d", axis)), 0.95, 0.004);
}

RUN_TESTS(
    cmocka_unit_test(the_uncertainty_leaves_a_band_between_pass_and_fail),
    cmocka_unit_test(one_small_pit_fails_a_part_that_is_otherwise_perfect),
    cmocka_unit_test(blur_on_sharp_edges_does_not_fail_a_perfect_box),
    cmocka_unit_test(what_the_scan_cannot_show_is_in_doubt_and_a_broken_part_is_the_same_part),
    cmocka_unit_test(a_wrong_reference_fails_and_is_named_for_what_it_is),
    cmocka_unit_test(a_mirror_image_is_told_by_one_dimple),
    cmocka_unit_test(a_shrunken_part_is_the_same_part))
