#include "testing.h"

#include "Statistics/permutation.h"

enum {
    SUBJECTS = 16,
    RESPONSES = 20,
    TRIALS = 600,
    PERMUTATIONS = 99
};

/* Skewed, correlated responses that depend strongly on a covariate, which the groups differ in. */
static void count_rejections(double rates[2], double effect, int trials)
{
    rates[0] = rates[1] = 0;
    for (int trial = 0; trial < trials; trial++) {
        tg__random random = tg__random_stream(7, trial);
        double columns[2][SUBJECTS], rows[SUBJECTS][RESPONSES], each_p[RESPONSES], least = 1;
        for (int i = 0; i < SUBJECTS; i++) {
            columns[1][i] = i < 6;
            columns[0][i] = columns[1][i] + tg__random_normal(&random);
            double shared = tg__random_normal(&random);
            for (int d = 0; d < RESPONSES; d++)
                rows[i][d] = 50 + 3 * columns[0][i] + shared +
                             exp(0.5 * tg__random_normal(&random)) +
                             (d < 5) * effect * columns[1][i];
        }
        g_auto(tg__design) design = {0};
        tg__permutation_test test;
        assert_ok(tg__design_new(&design, columns[0], SUBJECTS, 1, 1));
        assert_ok(tg__test_by_permutation(&test, each_p, rows[0], RESPONSES, &design, PERMUTATIONS,
                                          trial));
        for (int d = 5; d < RESPONSES; d++)
            least = fmin(least, each_p[d]);
        for (int d = 0; effect == 0 && d < 5; d++)
            least = fmin(least, each_p[d]);
        rates[0] += (test.p <= 0.05) / (double)trials;
        rates[1] += (least <= 0.05) / (double)trials;
    }
}

/* Three standard errors of 600 trials are 2.7%. */
TEST(false_positives_come_at_the_nominal_rate)
{
    double rates[2];
    tg_set_threads(1);
    count_rejections(rates, 0, TRIALS);
    assert_near(rates[0], 0.05, 0.027);
    assert_near(rates[1], 0.05, 0.027);
}

TEST(a_true_effect_is_found_and_does_not_spread)
{
    double rates[2];
    count_rejections(rates, 5, TRIALS / 6);
    assert_between(rates[0], 0.9, 1.001);
    assert_between(rates[1], 0, 0.1);
}

/* Of the 20 ways to part six values in two, only this and its reverse lie so far apart. */
TEST(a_small_case_has_its_exact_p)
{
    g_auto(tg__design) design = {0};
    tg__permutation_test test;
    assert_ok(tg__design_new(&design, (double[]){0, 0, 0, 1, 1, 1}, 6, 0, 1));
    assert_ok(
        tg__test_by_permutation(&test, NULL, (double[]){1, 2, 3, 7, 8, 9}, 1, &design, 9999, 0));
    assert_near(test.p, 0.1, 0.01);
    assert_near(test.explained_share, 54.0 / 58, 1e-12);
}

RUN_TESTS(cmocka_unit_test(false_positives_come_at_the_nominal_rate),
          cmocka_unit_test(a_true_effect_is_found_and_does_not_spread),
          cmocka_unit_test(a_small_case_has_its_exact_p))
