#include "solids.h"

#include "Segmentation/methods.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_segmentation, tg_segmentation_free)

static double wall_mm;

static double shell(tg__vec at)
{
    return wall_mm / 2 - fabs(ball_depth(at, tg__vec_of(0, 0, 0), 9));
}

static double ball_and_crumb(tg__vec at)
{
    return fmax(
        fmin(ball_depth(at, tg__vec_of(-3, 0, 0), 6), -ball_depth(at, tg__vec_of(-3, 0, 0), 2)),
        ball_depth(at, tg__vec_of(7, 0, 0), 2));
}

static double volume_by(const tg_volume *scan, tg_method method, const tg_segment_options *options)
{
    g_autoptr(tg_segmentation) segmentation = NULL;
    g_autoptr(tg_mesh) surface = NULL;
    tg_mesh_facts facts;
    assert_ok(tg_segment(&segmentation, scan, method, options));
    assert_ok(tg_segmentation_surface(&surface, segmentation));
    assert_ok(tg_mesh_describe(&facts, surface));
    assert_true(facts.closed);
    return facts.volume_mm3;
}

static tg_segment_options plain(void)
{
    tg_segment_options options;
    tg_segment_options_init(&options);
    return options;
}

static double ball_volume(double radius)
{
    return 4 * G_PI / 3 * pow(radius, 3);
}

TEST(refined_holds_on_thin_walls_where_otsu_does_not)
{
    for (int voxels = 3; voxels <= 5; voxels += 2) {
        wall_mm = voxels * TEST_VOXEL_MM;
        g_auto(scanned) s = scan_solid(shell, small_phantom(voxels));
        double truth = tg__mesh_volume(s.part), voxel_layer = tg__mesh_area(s.part) * TEST_VOXEL_MM;
        assert_near((volume_by(s.scan, TG_METHOD_REFINED, NULL) - truth) / voxel_layer, 0, 0.04);
        assert_between((volume_by(s.scan, TG_METHOD_OTSU, NULL) - truth) / voxel_layer, 0.1, 0.5);
    }
}

TEST(refined_holds_under_shading_padding_and_heavy_noise)
{
    const struct {
        double shading, noise_hu, blur, most_voxels;
    } cases[] = {{0.4, 60, 0.8, 0.055}, {0, 300, 0.8, 0.15}, {0, 60, 2, 0.2}, {0, 0, 0, 0.04}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        tg_phantom_options options = small_phantom(i);
        options.shading = cases[i].shading;
        options.noise_hu = cases[i].noise_hu;
        options.blur_voxels = cases[i].blur;
        options.padding = i == 0;
        g_auto(scanned) s = scan_solid(lobes, options);
        json_t *results = evaluated(s.scan, s.part, one_method(TG_METHOD_REFINED, NAN));
        assert_between(number_at(results, "methods.refined.surface.mean_distance_mm") /
                           TEST_VOXEL_MM,
                       0, cases[i].most_voxels);
        assert_near(number_at(results, "scan.edge_width_mm") / TEST_VOXEL_MM / 2.563,
                    hypot(cases[i].blur, 0.29), 0.13);
        if (cases[i].noise_hu > 0)
            assert_near(number_at(results, "scan.noise_sd") / cases[i].noise_hu, 1, 0.1);
        if (options.padding)
            assert_near(number_at(results, "methods.refined.voxel.foreground_share"),
                        tg__mesh_volume(s.part) / tg__voxel_volume_mm3(&s.scan->grid) /
                            (G_PI * 47.5 * 47.5 * 80),
                        0.001);
    }
}

TEST(otsu_and_the_mixture_recover_known_classes)
{
    enum {
        COUNT = 200000
    };
    const double means[] = {0, 100, 300}, sds[] = {10, 20, 30};
    g_autofree float *values = g_new(float, COUNT);
    tg__random random = tg__random_stream(1, 0);
    for (int i = 0; i < COUNT; i++)
        values[i] =
            (float)(means[MAX(i % 4 - 1, 0)] + sds[MAX(i % 4 - 1, 0)] * tg__random_normal(&random));
    g_autofree tg__histogram *histogram = g_new(tg__histogram, 1);
    tg__classes classes;
    tg__histogram_of(histogram, values, COUNT, false);
    assert_ok(tg__otsu(&classes, histogram, 3));
    assert_near(classes.levels[0], 50, 1);
    assert_near(classes.levels[1], 200, 1);
    tg__fit_mixture(&classes, histogram);
    for (int c = 0; c < 3; c++) {
        assert_near(classes.means[c], means[c], 0.5);
        assert_near(classes.sds[c], sds[c], 0.5);
    }
    /* Where 0.5 N(0, 10) and 0.25 N(100, 20) are equal. */
    assert_near(classes.levels[0], 36.05, 0.5);
}

TEST(cleaning_options_do_what_they_say)
{
    tg_transform as_it_lies = tg_transform_identity();
    tg_phantom_options phantom = small_phantom(1);
    phantom.pose = &as_it_lies;
    g_auto(scanned) s = scan_solid(ball_and_crumb, phantom);
    double large = ball_volume(6), small = ball_volume(2);
    tg_segment_options o[7] = {plain(), plain(), plain(), plain(), plain(), plain(), plain()};
    o[1].largest_only = o[2].largest_only = o[2].fill_holes = o[3].has_region = true;
    memcpy(o[3].region_mm, (double[]){99, 99, 99, 4, -99, -99}, sizeof o[3].region_mm);
    o[4].denoise_mm = 0.2;
    o[5].binary_surface = true;
    o[6].threshold = -425;
    const double volumes[] = {large, large - small, large, small, large, large, large};
    for (int i = 0; i < 7; i++)
        assert_near(volume_by(s.scan, i == 6 ? TG_METHOD_THRESHOLD : TG_METHOD_REFINED, &o[i]),
                    volumes[i], 0.012 * volumes[i] + 2.5);
}

TEST(opening_and_closing_remove_what_is_thin)
{
    wall_mm = 3 * TEST_VOXEL_MM;
    g_auto(scanned) s = scan_solid(shell, small_phantom(1));
    tg_segment_options options = plain();
    tg_segmentation *segmentation;
    options.opening_voxels = 3;
    assert_fails(tg_segment(&segmentation, s.scan, TG_METHOD_OTSU, &options), TG_ERROR_INPUT,
                 "empty");
    options = plain();
    options.dark = true;
    options.closing_voxels = 3;
    assert_ok(tg_segment(&segmentation, s.scan, TG_METHOD_OTSU, &options));
    assert_near(tg_segmentation_volume_mm3(segmentation),
                (double)tg__grid_voxels(&s.scan->grid) * pow(TEST_VOXEL_MM, 3), 1e-6);
    tg_segmentation_free(segmentation);
}

/* Given seeds grow through ITK's flood fill; found ones come from our own labelling. */
TEST(found_seeds_give_the_region_that_itk_grows)
{
    tg_phantom_options phantom = small_phantom(2);
    phantom.noise_hu = 250;
    g_auto(scanned) s = scan_solid(ball_and_crumb, phantom);
    tg_segment_options options = plain();
    options.threshold = -425;
    double found = volume_by(s.scan, TG_METHOD_REGION_GROWING, &options);
    tg__vec seed = tg__apply(&s.pose, tg__vec_of(-3, 4, 0));
    options.seeds_mm = (const double(*)[3])seed.at;
    options.seed_count = 1;
    assert_true(volume_by(s.scan, TG_METHOD_REGION_GROWING, &options) == found);
    seed = tg__apply(&s.pose, tg__vec_of(7, 0, 0));
    assert_near(volume_by(s.scan, TG_METHOD_REGION_GROWING, &options), ball_volume(2), 3);
    seed.x = 1e30;
    tg_segmentation *segmentation;
    assert_fails(tg_segment(&segmentation, s.scan, TG_METHOD_REGION_GROWING, &options),
                 TG_ERROR_INPUT, "not in the material");
}

static double ball(tg__vec at)
{
    return ball_depth(at, tg__vec_of(0, 0, 0), 3);
}

TEST(a_faint_whisker_is_followed_far_into_the_background)
{
    /* Too faint for any brick's range to show it, and several cubes long. */
    enum {
        WIDTH = 256,
        SIDE = 48,
        TIP = 230
    };
    tg_grid grid = tg_grid_make(WIDTH, SIDE, SIDE, TEST_VOXEL_MM);
    tg__random random = tg__random_stream(1, 0);
    g_autoptr(tg_volume) scan = NULL;
    g_autoptr(tg_mesh) reference = solid_mesh(ball);
    assert_ok(tg_volume_new(&scan, &grid, TG_FLOAT32));
    for (int i = 0; i < WIDTH * SIDE * SIDE; i++) {
        int x = i % WIDTH - SIDE / 2, y = i / WIDTH % SIDE - SIDE / 2,
            z = i / WIDTH / SIDE - SIDE / 2;
        double filled = (1 + erf(ball(tg__scale(tg__vec_of(x, y, z), TEST_VOXEL_MM)) /
                                 TEST_VOXEL_MM / G_SQRT2)) /
                        2;
        double whisker = x > 0 && x < TIP - SIDE / 2 ? 0.25 * exp(-(y * y + z * z) / 3.0) : 0;
        ((float *)scan->voxels)[i] =
            (float)(1000 * fmax(filled, whisker) + 100 * tg__random_normal(&random));
    }
    json_t *results = evaluated(scan, reference, one_method(TG_METHOD_REFINED, 0.3));
    assert_verdict(results, "inconclusive", "whisker");
    assert_near(number_at(results, "defects.0.size_mm"), (TIP - SIDE / 2.0) * TEST_VOXEL_MM - 3, 1);
}

TEST(a_scan_of_nothing_is_an_error)
{
    tg_grid grid = tg_grid_make(40, 40, 40, 1);
    g_autoptr(tg_volume) scan = NULL;
    tg_segmentation *segmentation;
    assert_ok(tg_volume_new(&scan, &grid, TG_INT16));
    assert_fails(tg_segment(&segmentation, scan, TG_METHOD_REFINED, NULL), TG_ERROR_INPUT,
                 "no material");
    tg__random random = tg__random_stream(1, 0);
    for (int i = 0; i < 40 * 40 * 40; i++)
        ((int16_t *)scan->voxels)[i] = (int16_t)(50 * tg__random_normal(&random));
    assert_fails(tg_segment(&segmentation, scan, TG_METHOD_OTSU, NULL), TG_ERROR_INPUT,
                 "no material");
}

RUN_TESTS(cmocka_unit_test(a_faint_whisker_is_followed_far_into_the_background),
          cmocka_unit_test(refined_holds_on_thin_walls_where_otsu_does_not),
          cmocka_unit_test(refined_holds_under_shading_padding_and_heavy_noise),
          cmocka_unit_test(otsu_and_the_mixture_recover_known_classes),
          cmocka_unit_test(cleaning_options_do_what_they_say),
          cmocka_unit_test(opening_and_closing_remove_what_is_thin),
          cmocka_unit_test(found_seeds_give_the_region_that_itk_grows),
          cmocka_unit_test(a_scan_of_nothing_is_an_error))
