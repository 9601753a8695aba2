#include "textures.h"

#include "Classification/training.h"

enum {
    FEATURES = 5,
    MOST = 6000
};

typedef int (*rule)(const double *x, tg__random *random);

static tg_classifier *learned(tg_learner learner, size_t classes, size_t count, rule class_of)
{
    static float values[FEATURES * MOST];
    static uint8_t class_numbers[MOST], folds[MOST];
    tg__random random = tg__random_stream(1, 0);
    for (size_t i = 0; i < count; i++) {
        double x[FEATURES];
        for (size_t f = 0; f < FEATURES; f++)
            x[f] = values[f * count + i] = (float)tg__random_normal(&random);
        class_numbers[i] = class_of(x, &random);
        folds[i] = i % TG__FOLDS;
    }
    tg_classifier *c =
        tg__classifier_new(learner, &(tg__feature_set){.position = true, .scale_mm = 1});
    tg_train_options options;
    tg_train_options_init(&options);
    c->facts.class_count = classes;
    assert_ok(tg__learn(c, &(tg__samples){count, values, class_numbers, folds}, -1, &options));
    return c;
}

static double chance_of_one(const tg_classifier *c, double first, double second)
{
    float features[FEATURES * TG__BLOCK] = {[0] = (float)first, [TG__BLOCK] = (float)second};
    tg__shares shares;
    tg__predict(shares, c, features, TG__NO_FOLD);
    return shares[1][0] / 255.0;
}

static int by_odds(const double *x, tg__random *random)
{
    return tg__random_uniform(random) < 1 / (1 + exp(0.5 - 1.5 * x[0] + x[1]));
}

static int noisy_corner(const double *x, tg__random *random)
{
    return (x[0] > 0.5 && x[1] <= 0) != (tg__random_uniform(random) < 0.05);
}

static int by_ring(const double *x, tg__random *random G_GNUC_UNUSED)
{
    return (int)fmin(hypot(x[0], x[1]) / 0.6, 3);
}

static int by_sign(const double *x, tg__random *random G_GNUC_UNUSED)
{
    return x[0] > 0;
}

TEST(logistic_finds_the_true_boundary)
{
    g_autoptr(tg_classifier) c = learned(TG_LEARNER_LOGISTIC, 2, MOST, by_odds);
    for (int first = -1; first <= 1; first++) {
        double second = 1.5 * first - 0.5;
        assert_near(chance_of_one(c, first, second), 0.5, 0.06);
        /* Truly 0.82; boosting stops once it errs least, short of the full slope. */
        assert_between(chance_of_one(c, first + 1, second), 0.6, 0.86);
    }
    assert_between(c->facts.importance[0] + c->facts.importance[1], 0.9, 1.001);
}

/* Each half of a normal has the mean sqrt(2 / pi) and the variance 1 - 2 / pi. */
TEST(bayes_gives_the_posterior_of_its_bell_curves)
{
    g_autoptr(tg_classifier) c = learned(TG_LEARNER_BAYES, 2, MOST, by_sign);
    double slope = 2 * sqrt(2 / G_PI) / (1 - 2 / G_PI);
    for (int tenths = -4; tenths <= 4; tenths += 2)
        assert_near(chance_of_one(c, tenths / 10.0, 0), 1 / (1 + exp(-slope * tenths / 10)), 0.03);
    assert_between(c->facts.importance[0], 0.95, 1);
}

TEST(c45_prunes_noise_down_to_the_true_tree)
{
    g_autoptr(tg_classifier) c = learned(TG_LEARNER_C45, 2, MOST, noisy_corner);
    assert_between(c->nodes->len, 5, 9);
    tg__tree_node root = g_array_index(c->nodes, tg__tree_node, 0);
    assert_int_equal((uint8_t)root.link, 0);
    assert_near(root.threshold, 0.5, 0.01);
    assert_near(chance_of_one(c, 1, -1), 0.95, 0.02);
    assert_near(chance_of_one(c, 1, 1), 0.05, 0.02);
}

TEST(the_forest_learns_rings_alike_on_any_processor)
{
    g_autoptr(tg_classifier) c = learned(TG_LEARNER_FOREST, 4, MOST, by_ring);
    tg__random random = tg__random_stream(2, 0);
    int right = 0;
    for (int block = 0; block < 20; block++) {
        float features[FEATURES * TG__BLOCK];
        for (int i = 0; i < FEATURES * TG__BLOCK; i++)
            features[i] = (float)tg__random_normal(&random);
        tg__shares shares, portable;
        tg__predict(shares, c, features, block % (TG__FOLDS + 1));
        tg__predict_forest_portably(portable, c, features, block % (TG__FOLDS + 1));
        assert_memory_equal(shares, portable, 4 * sizeof *shares);
        for (int i = 0; i < TG__BLOCK; i++)
            right +=
                shares[by_ring((double[]){features[i], features[TG__BLOCK + i]}, NULL)][i] > 127;
    }
    assert_between(right / (20.0 * TG__BLOCK), 0.93, 1);
    assert_between(c->facts.importance[0] + c->facts.importance[1], 0.9, 1);
}

static double rare_block(tg__vec p)
{
    return p.x < 10 && p.y < 25 ? 7 : p.x >= 96 ? 255 : 0;
}

static GArray *drawn(tg_sampling sampling)
{
    g_autoptr(tg_volume) labels = volume_of(tg_grid_make(100, 100, 100, 1), rare_block);
    tg_train_options options = {
        .sampling = sampling, .sample_share = 0.04, .has_unlabelled = true, .unlabelled = 255};
    g_autoptr(GArray) slices = g_array_new(false, false, sizeof(int64_t));
    tg__label_counts counts = {.slices = slices};
    assert_ok(tg__count_labels(&counts, labels, &options));
    assert_true(counts.class_count == 2 && counts.labels[1] == 7 && counts.voxels[1] == 25000);
    tg__sampling_plan plan = tg__plan_sampling(&counts, &options);
    tg__box box = tg__grid_box(&labels->grid);
    GArray *picks = g_array_new(false, false, sizeof(tg__pick));
    tg__draw(picks, NULL, &plan, labels, 0, &box, (tg__fold_map){0});
    return picks;
}

TEST(each_sampling_takes_its_share_in_its_own_way)
{
    static const struct {
        double rare_share, slices;
    } expected[] = {[TG_SAMPLING_RANDOM] = {0.026, 100},
                    [TG_SAMPLING_SYSTEMATIC] = {0.026, 34},
                    [TG_SAMPLING_SLICE] = {0.026, 4},
                    [TG_SAMPLING_STRATIFIED] = {0.5, 100},
                    [TG_SAMPLING_BALANCED] = {0.14, 100}};
    for (tg_sampling sampling = TG_SAMPLING_RANDOM; tg_sampling_name(sampling); sampling++) {
        g_autoptr(GArray) picks = drawn(sampling);
        double rare = 0, slices = 0;
        for (guint i = 0; i < picks->len; i++) {
            const tg__pick *pick = &g_array_index(picks, tg__pick, i);
            rare += pick->class_index;
            slices += i == 0 || pick->at[2] != pick[-1].at[2];
            assert_true(pick->at[0] < 96);
        }
        assert_near(picks->len, 38400, 3000);
        assert_near(rare / picks->len, expected[sampling].rare_share, 0.01);
        assert_near(slices, expected[sampling].slices, 1);
    }
}

RUN_TESTS(cmocka_unit_test(logistic_finds_the_true_boundary),
          cmocka_unit_test(bayes_gives_the_posterior_of_its_bell_curves),
          cmocka_unit_test(c45_prunes_noise_down_to_the_true_tree),
          cmocka_unit_test(the_forest_learns_rings_alike_on_any_processor),
          cmocka_unit_test(each_sampling_takes_its_share_in_its_own_way))
