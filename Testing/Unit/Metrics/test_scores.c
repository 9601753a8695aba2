#include "testing.h"

#include "Core/random.h"
#include "Statistics/statistics.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_scores, tg_scores_free)

static tg_volume *empty(tg_grid grid)
{
    tg_volume *volume;
    assert_ok(tg_volume_new(&volume, &grid, TG_UINT8));
    return volume;
}

static void fill(tg_volume *volume, tg__box box, uint8_t label)
{
    for (int64_t z = box.low[2]; z < box.high[2]; z++)
        for (int64_t y = box.low[1]; y < box.high[1]; y++)
            memset((uint8_t *)volume->voxels + tg__voxel_index(&volume->grid, box.low[0], y, z),
                   label, tg__box_width(&box, 0));
}

static tg_metrics_options defaults(void)
{
    tg_metrics_options options;
    tg_metrics_options_init(&options);
    return options;
}

static tg_scores *score(tg_volume *reference, tg_volume *test, tg_metrics_options options)
{
    tg_scores *scores;
    assert_ok(tg_score_objects(&scores, &(tg_object){.labels = reference},
                               &(tg_object){.labels = test}, &options));
    return scores;
}

static bool is_set(const tg_volume *v, const int64_t at[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] < 0 || at[axis] >= v->grid.size[axis])
            return false;
    return ((uint8_t *)v->voxels)[tg__voxel_index(&v->grid, at[0], at[1], at[2])];
}

static GArray *border_by_definition(const tg_volume *v)
{
    GArray *points = g_array_new(false, false, sizeof(tg__vec));
    const int64_t *size = v->grid.size;
    const double *mm = v->grid.spacing_mm;
    for (int64_t i = 0; i < tg__grid_voxels(&v->grid); i++) {
        int64_t at[3] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
        bool inner = true;
        for (int face = 0; face < 6; face++) {
            int64_t next[3] = {at[0], at[1], at[2]};
            next[face / 2] += face % 2 ? 1 : -1;
            inner = inner && is_set(v, next);
        }
        tg__vec point = tg__vec_of(at[0] * mm[0], at[1] * mm[1], at[2] * mm[2]);
        if (is_set(v, at) && !inner)
            g_array_append_val(points, point);
    }
    return points;
}

TEST(monai_distances_are_those_of_a_search_over_every_pair_of_border_voxels)
{
    tg_grid grid = tg_grid_make(140, 9, 8, 0.7);
    grid.spacing_mm[2] = 2.5;
    for (uint64_t seed = 0; seed < 6; seed++) {
        tg__random random = tg__random_stream(seed, 0);
        g_autoptr(tg_volume) a = empty(grid), b = empty(grid);
        for (int n = 0; n < 10; n++) {
            tg__box box;
            for (int axis = 0; axis < 3; axis++) {
                box.low[axis] = (int64_t)tg__random_below(&random, grid.size[axis]);
                box.high[axis] = box.low[axis] + 1 + (int64_t)tg__random_below(&random, 30);
            }
            fill(n % 2 ? a : b, tg__box_grown(box, 0, &grid), 1);
        }
        g_autoptr(GArray) first = border_by_definition(a), second = border_by_definition(b);
        double sum = 0, within = 0, hd95 = 0, hd = 0;
        for (int way = 0; way < 2; way++) {
            GArray *from = way ? first : second, *to = way ? second : first;
            g_autofree double *least = g_new0(double, from->len);
            for (guint i = 0; i < from->len; i++) {
                least[i] = INFINITY;
                for (guint j = 0; j < to->len; j++)
                    least[i] = fmin(least[i], tg__length(tg__sub(g_array_index(from, tg__vec, i),
                                                                 g_array_index(to, tg__vec, j))));
                sum += least[i];
                within += least[i] < 2.1 + 1e-9;
                hd = fmax(hd, least[i]);
            }
            hd95 = fmax(hd95, tg__percentile(least, from->len, 95));
        }
        tg_metrics_options options = defaults();
        options.convention = TG_CONVENTION_MONAI;
        options.tolerance_mm = 2.1;
        g_autoptr(tg_scores) scores = score(a, b, options);
        const tg_score *s = tg_scores_at(scores, 0);
        assert_near(s->assd_mm, sum / (first->len + second->len), 1e-5);
        assert_near(s->metrics.surface.surface_dice, within / (first->len + second->len), 1e-12);
        assert_near(s->metrics.surface.hausdorff95_mm, hd95, 2e-5);
        assert_near(s->metrics.surface.hausdorff_mm, hd, 2e-5);
    }
}

TEST(a_distance_equal_to_the_tolerance_is_within_it_at_any_origin)
{
    const double origins[] = {0, 0.1, -123.456, 1789.3, 25000};
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++) {
        tg_grid grid = tg_grid_make(20, 14, 14, 0.7);
        grid.origin_mm[0] = grid.origin_mm[2] = origins[i];
        g_autoptr(tg_volume) a = empty(grid), b = empty(grid);
        fill(a, (tg__box){{2, 2, 2}, {12, 12, 12}}, 1);
        fill(b, (tg__box){{3, 2, 2}, {13, 12, 12}}, 1);
        tg_metrics_options options = defaults();
        options.tolerance_mm = 0.7;
        g_autoptr(tg_scores) at = score(a, b, options);
        options.tolerance_mm = 0.68;
        g_autoptr(tg_scores) below = score(a, b, options);
        assert_near(tg_scores_at(at, 0)->metrics.surface.surface_dice, 1, 1e-12);
        assert_between(tg_scores_at(below, 0)->metrics.surface.surface_dice, 0.6, 0.8);
    }
}

TEST(lesions_are_found_missed_or_false)
{
    tg_grid grid = tg_grid_make(80, 8, 8, 10);
    g_autoptr(tg_volume) truth = empty(grid), guess = empty(grid);
    fill(truth, (tg__box){{0, 0, 0}, {10, 1, 1}}, 1); /* met by two pieces */
    fill(guess, (tg__box){{0, 0, 0}, {3, 1, 1}}, 1);
    fill(guess, (tg__box){{8, 0, 0}, {12, 1, 1}}, 1);
    fill(truth, (tg__box){{63, 3, 3}, {64, 4, 4}}, 1); /* one lesion, joined at a corner */
    fill(truth, (tg__box){{64, 2, 4}, {65, 3, 5}}, 1);
    fill(guess, (tg__box){{65, 2, 4}, {68, 3, 5}}, 1); /* beside it, not on it */
    tg_metrics_options options = defaults();
    options.lesions = true;
    g_autoptr(tg_scores) scores = score(truth, guess, options);
    const tg_lesion_scores *l = tg_scores_at(scores, 0)->lesions;
    assert_true(l->counts[0] == 1 && l->counts[1] == 1 && l->counts[2] == 1);
    assert_near(l->f1, 0.5, 1e-12);
    assert_near(l->each[0].dice, 2 * 5.0 / 17, 1e-12);
    assert_near(l->dice, 2 * 5.0 / 17 / 3, 1e-12);
    assert_near(l->each[1].centre_mm[0], 635, 1e-9);
    assert_near(l->each[2].volume_ml, 3, 1e-9);
}

TEST(labels_are_repeated_and_merged_but_never_made_up)
{
    tg_grid grid = tg_grid_make(12, 6, 6, 1);
    g_autoptr(tg_volume) a = empty(grid), b = empty(grid);
    fill(a, (tg__box){{1, 1, 1}, {9, 5, 5}}, 1);
    fill(b, (tg__box){{1, 1, 1}, {9, 5, 5}}, 1);
    fill(b, (tg__box){{5, 1, 1}, {9, 5, 5}}, 2);
    assert_ok(tg_volume_write(a, "a.nrrd"));
    assert_ok(tg_volume_write(b, "b.nrrd"));
    json_t *json = parse_json(
        assert_exits(0, "tomogauge metrics a.nrrd b.nrrd --label 1 --label 1,2 --json").out);
    assert_near(number_at(json, "labels.1.voxel.dice"), 2.0 / 3, 1e-9);
    assert_near(number_at(json, "labels.1+2.voxel.dice"), 1, 0);
    assert_near(number_at(json, "labels.1.volume.test_ml"), 0.064, 1e-12);
    json_t *s = json_at(json, "labels.1.surface");
    double test = number_at(s, "test_area_mm2"), reference = number_at(s, "reference_area_mm2");
    assert_near(number_at(s, "assd_mm") * (test + reference),
                number_at(s, "test_to_reference_mm") * test +
                    number_at(s, "reference_to_test_mm") * reference,
                1e-6);
    assert_contains(assert_exits(0, "tomogauge metrics a.nrrd b.nrrd --label 2").out,
                    "Convention: surface");
    assert_contains(assert_exits(1, "tomogauge metrics a.nrrd b.nrrd --label 1,7").err,
                    "the label '7'");
}

TEST(the_sign_test_is_binomial)
{
    assert_near(tg__sign_test(6, 0), 2.0 / 64, 1e-12);
    assert_near(tg__sign_test(1, 9), 22.0 / 1024, 1e-12);
    assert_near(tg__sign_test(0, 0), 1, 0);
    assert_near(tg__sign_test(10100, 9900), 0.1594, 1e-3);
}

RUN_TESTS(cmocka_unit_test(monai_distances_are_those_of_a_search_over_every_pair_of_border_voxels),
          cmocka_unit_test(a_distance_equal_to_the_tolerance_is_within_it_at_any_origin),
          cmocka_unit_test(lesions_are_found_missed_or_false),
          cmocka_unit_test(labels_are_repeated_and_merged_but_never_made_up),
          cmocka_unit_test(the_sign_test_is_binomial))
