/* The global comparison: every metric, the ranking, the paired tests and the odd results. */
#include "Jobs/Compare/compare.h"

enum {
    LEAST_CASES_FOR_OUTLIERS = 5,
    MOST_ROWS_SHOWN = 100
};

static const double SIGNIFICANCE = 0.05;

const tg__metric *tg__metric_at(size_t number)
{
    static const tg__metric metrics[TG__METRIC_COUNT] = {{"mean_distance_mm", 1},
                                                         {"hausdorff_mm", 1},
                                                         {"dice", -1},
                                                         {"jaccard", -1},
                                                         {"sensitivity", -1},
                                                         {"specificity", -1},
                                                         {"precision", -1},
                                                         {"volume_similarity", -1},
                                                         {"hausdorff95_mm", 1},
                                                         {"rmse_mm", 1},
                                                         {"chamfer_mm2", 1},
                                                         {"surface_dice", -1},
                                                         {"signed_mean_mm", 0},
                                                         {"signed_sd_mm", 0},
                                                         {"test_to_reference_mm", 0},
                                                         {"reference_to_test_mm", 0},
                                                         {"test_area_mm2", 0},
                                                         {"reference_area_mm2", 0},
                                                         {"true_positives", 0},
                                                         {"false_positives", 0},
                                                         {"false_negatives", 0}};
    return &metrics[number];
}

const char *tg__state_name(const tg__outcome *outcome)
{
    return (const char *[]){"missing", "empty", "spurious", "measured", "absent"}[outcome->state];
}

void tg__outcome_set(tg__outcome *out, tg__result_state state, const json_t *metrics)
{
    *out = (tg__outcome){.state = state};
    for (size_t m = 0; m < TG__METRIC_COUNT; m++) {
        const char *name = tg__metric_at(m)->name;
        json_t *value = json_object_get(json_object_get(metrics, "voxel"), name);
        value = value ? value : json_object_get(json_object_get(metrics, "surface"), name);
        out->values[m] = json_is_number(value) ? json_number_value(value) : NAN;
    }
}

/* Lower is better. Rightly finding nothing is as good as can be. */
static double score_of(const tg__outcome *outcome, size_t metric)
{
    double score = tg__metric_at(metric)->worse * outcome->values[metric];
    return outcome->state == TG__ABSENT ? -INFINITY : tg__is_failure(outcome) ? INFINITY : score;
}

static tg_status check_metric(const tg__contest *contest)
{
    size_t algorithms = contest->algorithms->len;
    for (const tg__organ *o = contest->organs; o < contest->organs + contest->organ_count; o++)
        for (size_t i = 0; i < contest->cases->len * algorithms; i++)
            if (isnan(score_of(&o->outcomes[i], contest->metric)))
                return tg__fail(TG_ERROR_INPUT,
                                "%s is undefined for %s on %s (surface Dice needs a tolerance, and "
                                "overlap needs closed meshes); choose another with --rank-by",
                                tg__metric_at(contest->metric)->name,
                                (char *)contest->algorithms->pdata[i % algorithms],
                                (char *)contest->cases->pdata[i / algorithms]);
    return TG_OK;
}

/* One algorithm's values over the cases; NaN where nothing was measured. Returns how many were. */
static size_t collect(double *out, const tg__contest *contest, const tg__organ *organ,
                      size_t algorithm, size_t metric)
{
    size_t measured = 0;
    for (size_t c = 0; c < contest->cases->len; c++) {
        const tg__outcome *outcome = tg__outcome_at(contest, organ, c, algorithm);
        out[c] = outcome->state == TG__MEASURED ? outcome->values[metric] : NAN;
        measured += outcome->state == TG__MEASURED;
    }
    return measured;
}

static void flag_outliers(const tg__contest *contest, tg__organ *organ)
{
    size_t cases = contest->cases->len;
    g_autofree double *values = g_new(double, cases);
    for (size_t a = 0; a < contest->algorithms->len; a++)
        for (size_t metric = TG__MEAN_DISTANCE; metric <= TG__HAUSDORFF; metric++) {
            if (collect(values, contest, organ, a, metric) < LEAST_CASES_FOR_OUTLIERS)
                continue;
            /* Where most cases are alike, the fence alone would flag a hair's difference. */
            double fence =
                MAX(tg__upper_fence(values, cases), 1.25 * tg__percentile(values, cases, 50));
            for (size_t c = 0; c < cases; c++)
                tg__outcome_at(contest, organ, c, a)->outlying |= values[c] > fence + 1e-4;
        }
}

/* Ranks within each case, averaged over `count` organs. Every failure takes the last rank. */
static void rank_cases(double *ranks, const tg__contest *contest, const tg__organ *organs,
                       size_t count)
{
    size_t algorithms = contest->algorithms->len;
    memset(ranks, 0, contest->cases->len * algorithms * sizeof *ranks);
    for (const tg__organ *organ = organs; organ < organs + count; organ++)
        for (size_t c = 0; c < contest->cases->len; c++) {
            double scores[TG__MOST_ALGORITHMS], own[TG__MOST_ALGORITHMS];
            for (size_t a = 0; a < algorithms; a++)
                scores[a] = score_of(tg__outcome_at(contest, organ, c, a), contest->metric);
            tg__ranks(own, scores, algorithms);
            for (size_t a = 0; a < algorithms; a++)
                ranks[c * algorithms + a] +=
                    (scores[a] == INFINITY ? (double)algorithms : own[a]) / (double)count;
        }
}

typedef struct ranking {
    size_t order[TG__MOST_ALGORITHMS];
    tg__stability stabilities[TG__MOST_ALGORITHMS];
    tg_standing standings[TG__MOST_ALGORITHMS]; /* their names are borrowed */
    double tau;
} ranking;

static tg_status rank_organs(ranking *out, const tg__contest *contest, const tg__organ *organs,
                             size_t count)
{
    size_t cases = contest->cases->len, algorithms = contest->algorithms->len;
    g_autofree double *ranks = NULL, *values = NULL;
    TG_ALLOCATE(ranks, cases * algorithms);
    TG_ALLOCATE(values, cases * count);
    rank_cases(ranks, contest, organs, count);
    tg__bootstrap_ranking(out->stabilities, &out->tau, ranks, cases, algorithms,
                          contest->options->seed);
    for (size_t a = 0; a < algorithms; a++) {
        size_t failures = 0, at = a;
        for (size_t n = 0; n < count; n++) {
            collect(values + n * cases, contest, &organs[n], a, contest->metric);
            for (size_t c = 0; c < cases; c++)
                failures += tg__is_failure(tg__outcome_at(contest, &organs[n], c, a));
        }
        const tg__stability *own = &out->stabilities[a];
        out->standings[a] = (tg_standing){contest->algorithms->pdata[a],
                                          own->mean_rank,
                                          own->first_share,
                                          tg__percentile(values, cases * count, 50),
                                          failures,
                                          NAN};
        for (; at && out->stabilities[out->order[at - 1]].place > own->place; at--)
            out->order[at] = out->order[at - 1];
        out->order[at] = a;
    }
    return TG_OK;
}

static json_t *describe_ranking(tg__table *table, const ranking *r, const char *label,
                                size_t algorithms)
{
    json_t *names = json_array(), *each = json_object();
    for (size_t n = 0; n < algorithms; n++) {
        const tg_standing *s = &r->standings[r->order[n]];
        const tg__stability *b = &r->stabilities[r->order[n]];
        json_array_append_new(names, json_string(s->name));
        json_object_set_new(
            each, s->name,
            json_pack("{sf sf sf s[ff] so sI}", "place", b->place, "mean_rank", s->mean_rank,
                      "first_share", s->first_share, "place_interval", b->low_place, b->high_place,
                      "median", tg__json_number(s->median), "failures", (json_int_t)s->failures));
        tg__table_row(table, "ssffffffz", label, s->name, b->place, s->mean_rank, s->first_share,
                      b->low_place, b->high_place, s->median, s->failures);
    }
    return json_pack("{so so so}", "ranking", names, "algorithms", each, "kendall_tau",
                     tg__json_number(r->tau));
}

static void announce(tg__page *page, const tg_comparison *summary)
{
    const tg_standing *first = summary->standings;
    bool tied = summary->algorithm_count > 1 && first[1].mean_rank == first->mean_rank;
    g_autofree char *headline =
        tied ? g_strdup_printf("%s and %s tie for first", first->name, first[1].name)
             : g_strdup_printf("%s ranks first", first->name);
    g_autoptr(json_t) lines = json_pack(
        "[o]",
        json_sprintf("By mean rank in %s; %s comes first in %.0f%% of %d resamplings of the cases.",
                     summary->metric, first->name, 100 * first->first_share, TG__BOOTSTRAP_DRAWS));
    if (summary->algorithm_count > 1)
        tg__page_banner(
            page, first->first_share >= 0.95 && summary->case_count > 5 ? "plain" : "inconclusive",
            headline, lines);
}

tg_status tg__contest_rank(tg_comparison *summary, const tg__dossier *to, tg__contest *contest)
{
    TG_TRY(check_metric(contest));
    size_t algorithms = contest->algorithms->len, organs = contest->organ_count;
    ranking overall, own;
    TG_TRY(rank_organs(&overall, contest, contest->organs, organs));
    *summary = (tg_comparison){
        contest->cases->len,           organs, 0, algorithms, tg__metric_at(contest->metric)->name,
        g_new(tg_standing, algorithms)};
    for (size_t n = 0; n < algorithms; n++) {
        summary->standings[n] = overall.standings[overall.order[n]];
        summary->standings[n].name = g_strdup(summary->standings[n].name);
        summary->standings[n].best_share = tg__best_share(contest, overall.order[n]);
    }
    g_autoptr(tg__table) table =
        tg__table_new("label", "algorithm", "place", "mean_rank", "first_share", "place_low",
                      "place_high", "median", "failures", NULL);
    json_object_update_new(
        to->results,
        describe_ranking(table, &overall, organs > 1 ? "all" : contest->organs->name, algorithms));
    json_t *labels = json_object();
    json_object_update_new(to->results,
                           json_pack("{ss si so}", "ranked_by", summary->metric, "cases",
                                     (int)contest->cases->len, "labels", labels));
    for (tg__organ *organ = contest->organs; organ < contest->organs + organs; organ++) {
        flag_outliers(contest, organ);
        summary->region_count += organ->region_count;
        if (organs == 1)
            break;
        TG_TRY(rank_organs(&own, contest, organ, 1));
        json_object_set_new(labels, organ->name,
                            describe_ranking(table, &own, organ->name, algorithms));
    }
    announce(to->page, summary);
    tg__page_section(to->page, "Ranking");
    tg__page_text(
        to->page,
        "Algorithms are ranked within each case by %s, and a failure takes the last rank. "
        "place_low to place_high holds the place in 95%% of the resamplings.",
        summary->metric);
    tg__page_table(to->page, table);
    return tg__table_write(to->output, "ranking.csv", table);
}

/* The rows as objects under `key`, as `key`.csv, and the first of them on the page. */
static tg_status publish(const tg__dossier *to, const char *key, const tg__table *table)
{
    json_t *list = json_array(), *headings = json_array_get(table, 0);
    g_autoptr(tg__table) shown = json_pack("[O]", headings);
    for (size_t r = 1; r < json_array_size(table); r++) {
        json_t *row = json_array_get(table, r), *entry = json_object();
        for (size_t i = 0; i < json_array_size(row); i++)
            json_object_set(entry, json_string_value(json_array_get(headings, i)),
                            json_array_get(row, i));
        json_array_append_new(list, entry);
        if (r <= MOST_ROWS_SHOWN)
            json_array_append(shown, row);
    }
    json_object_set_new(to->results, key, list);
    g_autofree char *name = g_strconcat(key, ".csv", NULL);
    if (json_array_size(list))
        tg__page_table(to->page, shown);
    else
        tg__page_text(to->page, "None.");
    if (json_array_size(list) > MOST_ROWS_SHOWN)
        tg__page_text(to->page, "%s has all %zu rows.", name, json_array_size(list));
    return tg__table_write(to->output, name, table);
}

static tg__wilcoxon test_pair(const tg__contest *contest, const tg__organ *organ, size_t a,
                              size_t b)
{
    size_t count = 0, cases = contest->cases->len;
    g_autofree double *first = g_new(double, cases), *second = g_new(double, cases);
    for (size_t c = 0; c < cases; c++) {
        first[count] = score_of(tg__outcome_at(contest, organ, c, a), contest->metric);
        second[count] = score_of(tg__outcome_at(contest, organ, c, b), contest->metric);
        count += first[count] != -INFINITY || second[count] != -INFINITY;
    }
    return tg__wilcoxon_test(first, second, count);
}

tg_status tg__contest_write_tests(const tg__dossier *to, const tg__contest *contest)
{
    size_t algorithms = contest->algorithms->len, count = 0;
    char **names = (char **)contest->algorithms->pdata;
    g_autoptr(tg__table) table = tg__table_new("label", "better", "worse", "pairs", "statistic",
                                               "p", "p_holm", "significant", NULL);
    g_autofree double *p = NULL;
    TG_ALLOCATE(p, contest->organ_count * algorithms * algorithms);
    for (const tg__organ *o = contest->organs; o < contest->organs + contest->organ_count; o++)
        for (size_t a = 0; a < algorithms; a++)
            for (size_t b = a + 1; b < algorithms; b++) {
                tg__wilcoxon test = test_pair(contest, o, a, b);
                tg__table_row(table, "ssszff", o->name, names[test.first_is_lower ? a : b],
                              names[test.first_is_lower ? b : a], test.pairs, test.statistic,
                              test.p);
                p[count++] = test.p;
            }
    tg__holm(p, count);
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(json_array_get(table, i + 1), json_real(p[i]));
        json_array_append_new(json_array_get(table, i + 1),
                              json_string(p[i] < SIGNIFICANCE ? "yes" : "no"));
    }
    tg__page_section(to->page, "Paired tests");
    tg__page_text(to->page,
                  "Two-sided Wilcoxon signed-rank tests of %s, with Holm's correction over all "
                  "%zu. A failure counts as the largest difference.",
                  tg__metric_at(contest->metric)->name, count);
    return publish(to, "tests", table);
}

/* Rows share their text: a large cohort has a million of them. */
static void add_metric_rows(tg__table *table, json_t *metric_names, const char *const keys[3],
                            const tg__outcome *outcome)
{
    g_autoptr(json_t) start = json_pack("[ooos]", tg__json_text(keys[0]), tg__json_text(keys[1]),
                                        tg__json_text(keys[2]), tg__state_name(outcome));
    for (size_t m = 0; m < TG__METRIC_COUNT; m++) {
        json_array_append_new(table, json_copy(start));
        tg__table_cells(table, "of", json_incref(json_array_get(metric_names, m)),
                        outcome->values[m]);
    }
}

tg_status tg__contest_write_outcomes(const tg__dossier *to, const tg__contest *contest)
{
    g_autoptr(tg__table) all =
        tg__table_new("case", "algorithm", "label", "status", "metric", "value", NULL);
    g_autoptr(tg__table) failures = tg__table_new("case", "algorithm", "label", "status", NULL);
    g_autoptr(tg__table) outliers =
        tg__table_new("case", "algorithm", "label", "mean_distance_mm", "hausdorff_mm", NULL);
    g_autoptr(json_t) metric_names = json_array();
    for (size_t m = 0; m < TG__METRIC_COUNT; m++)
        json_array_append_new(metric_names, json_string(tg__metric_at(m)->name));
    size_t algorithms = contest->algorithms->len;
    for (size_t i = 0; i < contest->cases->len * algorithms; i++)
        for (const tg__organ *o = contest->organs; o < contest->organs + contest->organ_count;
             o++) {
            const tg__outcome *outcome = &o->outcomes[i];
            const char *keys[] = {contest->cases->pdata[i / algorithms],
                                  contest->algorithms->pdata[i % algorithms], o->name};
            add_metric_rows(all, metric_names, keys, outcome);
            if (tg__is_failure(outcome))
                tg__table_row(failures, "ssss", keys[0], keys[1], keys[2], tg__state_name(outcome));
            if (outcome->outlying)
                tg__table_row(outliers, "sssff", keys[0], keys[1], keys[2],
                              outcome->values[TG__MEAN_DISTANCE], outcome->values[TG__HAUSDORFF]);
        }
    TG_TRY(tg__table_write(to->output, "metrics.csv", all));
    tg__page_section(to->page, "Failures");
    tg__page_text(
        to->page,
        "Results that are missing, empty, or spurious (the reference has no such organ).");
    TG_TRY(publish(to, "failures", failures));
    json_object_set_new(to->results, "unmatched", tg__json_names(contest->unmatched));
    if (contest->unmatched->len)
        tg__page_text(to->page,
                      "%u more results, such as %s, have no reference and are not scored.",
                      contest->unmatched->len, (char *)contest->unmatched->pdata[0]);
    tg__page_section(to->page, "Outlying results");
    tg__page_text(to->page,
                  "Mean or Hausdorff distance beyond Tukey's fence for that algorithm and label.");
    return publish(to, "outliers", outliers);
}
