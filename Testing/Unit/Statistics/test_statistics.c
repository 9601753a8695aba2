#include "testing.h"

#include "Statistics/regions.h"
#include "Statistics/statistics.h"

/* The answers are those of scipy.stats.wilcoxon 1.17 with its defaults. Rounding makes ties. */
TEST(wilcoxon_agrees_with_scipy)
{
    static const struct {
        int count, rounding;
        double statistic, p;
    } examples[] = {
        {9, 0, 21, 0.91015625},
        {25, 0, 145, 0.652841091156},
        {50, 0, 520, 0.261208809153},
        {51, 0, 524, 0.192604842603},
        {300, 0, 16160, 1.99005982915e-05},
        {12, 3, 19, 0.71484375},
        {14, 3, 26, 0.532273251542},
        {40, 2, 129.5, 0.0897047280149},
        {200, 4, 6430.5, 0.000994534642403},
    };
    for (size_t e = 0; e < G_N_ELEMENTS(examples); e++) {
        double a[300], b[300], rounding = examples[e].rounding;
        for (int i = 0; i < examples[e].count; i++) {
            a[i] = sin(1.7 * i) + 0.25;
            b[i] = cos(2.3 * i + 1);
            a[i] = rounding > 0 ? rint(a[i] * rounding) : a[i];
            b[i] = rounding > 0 ? rint(b[i] * rounding) : b[i];
        }
        tg__wilcoxon test = tg__wilcoxon_test(a, b, examples[e].count);
        assert_near(test.statistic, examples[e].statistic, 0);
        assert_near(test.p / examples[e].p, 1, 1e-9);
        assert_false(test.first_is_lower);
        assert_true(tg__wilcoxon_test(b, a, examples[e].count).first_is_lower);
    }
}

TEST(a_failure_is_the_largest_difference_and_equal_pairs_say_nothing)
{
    double first[] = {1, 1, 1, INFINITY, INFINITY}, second[] = {2, 3, 4, 1, INFINITY};
    tg__wilcoxon test = tg__wilcoxon_test(first, second, 5);
    assert_int_equal(test.pairs, 4);
    assert_near(test.statistic, 4, 0);
    assert_near(tg__wilcoxon_test(first, first, 5).p, 1, 0);
}

TEST(ranks_and_percentiles_agree_with_scipy_and_numpy)
{
    double values[] = {3, 1, 4, 1, 5, 9, 2, 6, NAN}, ranks[8];
    assert_near(tg__ranks(ranks, values, 8), 6, 0);
    assert_memory_equal(ranks, ((double[]){4, 1.5, 5, 1.5, 6, 8, 3, 7}), sizeof ranks);
    assert_near(tg__percentile(values, 9, 25), 1.75, 1e-12);
    assert_near(tg__percentile(values, 9, 97.5), 8.475, 1e-12);
    assert_near(tg__upper_fence(values, 9), 5.25 + 1.5 * 3.5, 1e-12);
}

TEST(holm_steps_down_and_never_falls)
{
    double p[] = {0.01, 0.04, 0.03, 0.005, 0.6}, expected[] = {0.04, 0.09, 0.09, 0.025, 0.6};
    tg__holm(p, 5);
    for (int i = 0; i < 5; i++)
        assert_near(p[i], expected[i], 1e-12);
}

TEST(the_bootstrap_follows_the_binomial)
{
    /* The first wins 3 cases of 5, so it leads with probability P(Bin(5, 0.6) >= 3) = 0.68256. */
    double ranks[5][3] = {{1, 2, 3}, {1, 2, 3}, {1, 2, 3}, {2, 1, 3}, {2, 1, 3}}, tau;
    tg__stability found[3];
    tg__bootstrap_ranking(found, &tau, (double *)ranks, 5, 3, 7);
    assert_near(found[0].mean_rank, 1.4, 1e-9);
    assert_near(found[0].first_share, 0.68256, 0.045);
    assert_near(found[0].first_share + found[1].first_share, 1, 1e-9);
    assert_near(tau, 1 - (2.0 / 3) * found[1].first_share, 1e-9);
    assert_true(found[1].low_place == 1 && found[1].high_place == 2 && found[2].low_place == 3);
}

/* Both polar caps have one value and the belt another. */
static size_t cluster_caps(uint32_t *regions, const tg_mesh *sphere, double contrast, size_t wanted)
{
    enum {
        DIMENSIONS = 20
    };
    g_autofree float *areas = g_new(float, sphere->vertex_count);
    g_autofree float *features = g_new(float, DIMENSIONS * sphere->vertex_count);
    tg__random random = tg__random_stream(3, 0);
    tg__vertex_measures(areas, NULL, sphere);
    for (size_t i = 0; i < DIMENSIONS * sphere->vertex_count; i++)
        features[i] = (float)(contrast * (fabsf(sphere->vertices[i / DIMENSIONS][2]) > 0.6) +
                              0.3 * tg__random_normal(&random));
    size_t count;
    assert_ok(tg__cluster_regions(regions, &count, sphere, areas, features, DIMENSIONS, wanted));
    return count;
}

TEST(regions_are_connected_and_their_number_follows_the_data)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 1, 3);
    uint32_t regions[642], of_zone[3] = {0};
    assert_int_equal(cluster_caps(regions, sphere, 1, 0), 3);
    for (int pass = 0; pass < 2; pass++)
        for (size_t v = 0; v < 642; v++) {
            float z = sphere->vertices[v][2];
            uint32_t *region = &of_zone[z > 0.6 ? 1 : z < -0.6 ? 2 : 0];
            *region = pass ? *region : regions[v];
            assert_int_equal(regions[v], *region);
        }
    assert_true(of_zone[0] == 0 && of_zone[1] + of_zone[2] == 3);
    assert_int_equal(cluster_caps(regions, sphere, 0, 0), 1);
    assert_int_equal(cluster_caps(regions, sphere, 1, 7), 7);
}

RUN_TESTS(cmocka_unit_test(wilcoxon_agrees_with_scipy),
          cmocka_unit_test(a_failure_is_the_largest_difference_and_equal_pairs_say_nothing),
          cmocka_unit_test(ranks_and_percentiles_agree_with_scipy_and_numpy),
          cmocka_unit_test(holm_steps_down_and_never_falls),
          cmocka_unit_test(the_bootstrap_follows_the_binomial),
          cmocka_unit_test(regions_are_connected_and_their_number_follows_the_data))
