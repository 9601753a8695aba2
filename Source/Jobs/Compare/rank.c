/* The global comparison: odd results, the ranking and the paired tests. */
#include "Jobs/Compare/compare.h"

enum {
    LEAST_CASES_FOR_OUTLIERS = 5 /* with fewer, a quartile is the odd value itself */
};

/* Where most cases are alike, Tukey's fence alone would flag a hair's difference. An outlier is
 * also at least this many times the median. */
static const double LEAST_OUTLIER_RATIO = 1.25;

/* A far-off result shares less with the reference than it does not, and its mean distance is over
 * this share of the organ's radius. Neither a thin organ missed by a voxel, nor a stray island
 * beside a good result, meets both. */
static const double FAR_OFF_DICE = 0.5, FAR_OFF_RADII = 0.5;

/* Lower is better. Rightly finding nothing is as good as can be. */
static double score_of(const tg__outcome *outcome, size_t metric)
{
    double score = tg__metric_at(metric)->worse * outcome->values[metric];
    return outcome->state == TG__ABSENT ? -INFINITY : tg__is_failure(outcome) ? INFINITY : score;
}

static tg_status check_metric(const tg__compared *found)
{
    size_t algorithms = found->algorithms->len;
    TG__EACH_ORGAN (o, found)
        for (size_t i = 0; i < found->cases->len * algorithms; i++)
            if (isnan(score_of(&o->outcomes[i], found->metric)))
                return tg__fail(TG_ERROR_INPUT,
                                "%s is undefined for %s on %s (surface Dice needs a tolerance, and "
                                "overlap needs closed meshes); choose another with --rank-by",
                                tg__metric_at(found->metric)->name,
                                (char *)found->algorithms->pdata[i % algorithms],
                                (char *)found->cases->pdata[i / algorithms]);
    return TG_OK;
}

/* One algorithm's values over the cases; NaN where nothing was measured. Returns how many were. */
static size_t collect(double *out, const tg__compared *found, const tg__organ *organ,
                      size_t algorithm, size_t metric)
{
    size_t measured = 0;
    for (size_t c = 0; c < found->cases->len; c++) {
        const tg__outcome *outcome = tg__outcome_at(found, organ, c, algorithm);
        out[c] = outcome->state == TG__MEASURED ? outcome->values[metric] : NAN;
        measured += outcome->state == TG__MEASURED;
    }
    return measured;
}

/* The radius is that of a ball of the reference's volume, or for an open mesh of its area. */
static bool is_far_off(const tg__outcome *outcome)
{
    const double *values = outcome->values;
    double radius_mm = isnan(values[TG__REFERENCE_VOLUME])
                           ? sqrt(values[TG__REFERENCE_AREA] / (4 * G_PI))
                           : cbrt(1000 * values[TG__REFERENCE_VOLUME] * 3 / (4 * G_PI));
    return outcome->state == TG__MEASURED && !(values[TG__DICE] >= FAR_OFF_DICE) &&
           values[TG__MEAN_DISTANCE] > FAR_OFF_RADII * radius_mm;
}

static void flag_odd_results(const tg__compared *found, tg__organ *organ)
{
    size_t cases = found->cases->len;
    g_autofree double *values = g_new(double, cases);
    for (size_t i = 0; i < cases * found->algorithms->len; i++)
        organ->outcomes[i].far_off = is_far_off(&organ->outcomes[i]);
    for (size_t a = 0; a < found->algorithms->len; a++)
        for (size_t metric = TG__MEAN_DISTANCE; metric <= TG__HAUSDORFF; metric++) {
            if (collect(values, found, organ, a, metric) < LEAST_CASES_FOR_OUTLIERS)
                continue;
            double fence = MAX(tg__upper_fence(values, cases),
                               LEAST_OUTLIER_RATIO * tg__percentile(values, cases, 50));
            for (size_t c = 0; c < cases; c++)
                tg__outcome_at(found, organ, c, a)->outlying |= values[c] > fence + TG__ROUNDING_MM;
        }
}

/* Ranks within each case, averaged over `count` organs. Every failure takes the last rank. */
static void rank_cases(double *ranks, const tg__compared *found, const tg__organ *organs,
                       size_t count)
{
    size_t algorithms = found->algorithms->len;
    memset(ranks, 0, found->cases->len * algorithms * sizeof *ranks);
    for (const tg__organ *organ = organs; organ < organs + count; organ++)
        for (size_t c = 0; c < found->cases->len; c++) {
            double scores[TG__MOST_ALGORITHMS], own[TG__MOST_ALGORITHMS];
            for (size_t a = 0; a < algorithms; a++)
                scores[a] = score_of(tg__outcome_at(found, organ, c, a), found->metric);
            tg__ranks(own, scores, algorithms);
            for (size_t a = 0; a < algorithms; a++)
                ranks[c * algorithms + a] +=
                    (scores[a] == INFINITY ? (double)algorithms : own[a]) / (double)count;
        }
}

static tg_status rank_organs(tg__ranking *out, const tg__compared *found, const tg__organ *organs,
                             size_t count, uint64_t seed)
{
    size_t cases = found->cases->len, algorithms = found->algorithms->len;
    g_autofree double *ranks = NULL, *values = NULL;
    TG_ALLOCATE(ranks, cases * algorithms);
    TG_ALLOCATE(values, cases * count);
    rank_cases(ranks, found, organs, count);
    tg__stability stabilities[TG__MOST_ALGORITHMS];
    tg__bootstrap_ranking(stabilities, &out->tau, ranks, cases, algorithms, seed);
    for (size_t a = 0; a < algorithms; a++) {
        for (size_t n = 0; n < count; n++) {
            collect(values + n * cases, found, &organs[n], a, found->metric);
            for (size_t c = 0; c < cases; c++) {
                out->of[a].failures += tg__is_failure(tg__outcome_at(found, &organs[n], c, a));
                out->of[a].far_off += tg__outcome_at(found, &organs[n], c, a)->far_off;
            }
        }
        out->of[a].stability = stabilities[a];
        out->of[a].median = tg__percentile(values, cases * count, 50);
        out->of[a].best_share = NAN;
        size_t at = a;
        for (; at && stabilities[out->order[at - 1]].place > stabilities[a].place; at--)
            out->order[at] = out->order[at - 1];
        out->order[at] = a;
    }
    for (size_t a = 0; a < algorithms; a++)
        out->first_count += stabilities[a].place == stabilities[out->order[0]].place;
    return TG_OK;
}

static tg__pair_test test_pair(const tg__compared *found, size_t organ, size_t a, size_t b)
{
    size_t count = 0, cases = found->cases->len;
    g_autofree double *first = g_new(double, cases), *second = g_new(double, cases);
    for (size_t c = 0; c < cases; c++) {
        first[count] = score_of(tg__outcome_at(found, &found->organs[organ], c, a), found->metric);
        second[count] = score_of(tg__outcome_at(found, &found->organs[organ], c, b), found->metric);
        count += first[count] != -INFINITY || second[count] != -INFINITY;
    }
    tg__wilcoxon test = tg__wilcoxon_test(first, second, count);
    return (tg__pair_test){organ, test.first_is_lower ? a : b, test.first_is_lower ? b : a,
                           .test = test};
}

static void test_pairs(tg__compared *found)
{
    for (size_t organ = 0; organ < found->organ_count; organ++)
        for (size_t a = 0; a < found->algorithms->len; a++)
            for (size_t b = a + 1; b < found->algorithms->len; b++) {
                tg__pair_test test = test_pair(found, organ, a, b);
                g_array_append_val(found->tests, test);
            }
    tg__pair_test *tests = (tg__pair_test *)found->tests->data;
    g_autofree double *p = g_new0(double, found->tests->len + 1);
    for (guint i = 0; i < found->tests->len; i++)
        p[i] = tests[i].test.p;
    tg__holm(p, found->tests->len);
    for (guint i = 0; i < found->tests->len; i++) {
        tests[i].p_holm = p[i];
        tests[i].significant = p[i] < TG__SIGNIFICANCE;
    }
}

tg_status tg__compare_rank(tg__compared *found, uint64_t seed)
{
    TG_TRY(check_metric(found));
    TG__EACH_ORGAN (organ, found) {
        flag_odd_results(found, organ);
        if (found->organ_count > 1)
            TG_TRY(rank_organs(&organ->ranking, found, organ, 1, seed));
    }
    test_pairs(found);
    return rank_organs(&found->ranking, found, found->organs, found->organ_count, seed);
}
