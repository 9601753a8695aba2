/* The report of a comparison: its answer first, then what supports it. */
#include "Report/comparison.h"

enum {
    MOST_ROWS_SHOWN = 500,
    LEAST_CASES_TO_BE_SURE = 6 /* no paired test of fewer reaches 5% */
};

static const double SURE_SHARE = 0.95; /* of the resamplings */

static const char *name_at(const tg__compared *c, size_t place)
{
    return c->algorithms->pdata[c->ranking.order[place]];
}

static char *headline_of(const tg__compared *c)
{
    size_t tied = c->ranking.first_count;
    GString *text = g_string_new(NULL);
    for (size_t place = 0; place < tied; place++)
        g_string_append(g_string_append(text, !place             ? ""
                                              : place + 1 < tied ? ", "
                                                                 : " and "),
                        name_at(c, place));
    g_string_append(text, c->algorithms->len == 1 ? " is the only algorithm"
                          : tied > 1              ? " tie for first"
                                                  : " ranks first");
    return g_string_free(text, false);
}

static void add_answer(tg__page *page, const tg__compared *c)
{
    g_autofree char *headline = headline_of(c);
    g_autoptr(json_t) lines = json_array();
    double share = c->ranking.of[c->ranking.order[0]].stability.first_share;
    bool is_sure = share >= SURE_SHARE && c->cases->len >= LEAST_CASES_TO_BE_SURE;
    if (c->algorithms->len > 1)
        json_array_append_new(
            lines,
            c->ranking.first_count > 1
                ? json_sprintf("By mean rank in %s, these %u cases cannot tell them apart.",
                               tg__metric_at(c->metric)->title, c->cases->len)
                : json_sprintf("By mean rank in %s. It comes first in %.0f%% of %d resamplings of "
                               "the cases%s.",
                               tg__metric_at(c->metric)->title, 100 * share, TG__BOOTSTRAP_DRAWS,
                               is_sure              ? ""
                               : share < SURE_SHARE ? ", so other cases could well change the order"
                                                    : ", but they are too few to be sure"));
    for (size_t place = 0; place < c->algorithms->len; place++) {
        __auto_type own = &c->ranking.of[c->ranking.order[place]];
        if (own->failures + own->far_off)
            json_array_append_new(
                lines, json_sprintf("Failures of %s: %zu. Results that are far off: %zu.",
                                    name_at(c, place), own->failures, own->far_off));
    }
    tg__page_banner(page, is_sure || c->algorithms->len == 1 ? "plain" : "inconclusive", headline,
                    lines);
}

static void add_ranking_rows(tg__table *table, const tg__compared *c, const tg__ranking *ranking,
                             const char *label)
{
    for (size_t place = 0; place < c->algorithms->len; place++) {
        __auto_type own = &ranking->of[ranking->order[place]];
        const tg__stability *s = &own->stability;
        tg__table_row(table, c->organ_count > 1 ? "s" : "", label);
        tg__table_cells(table, "sfiofzz", c->algorithms->pdata[ranking->order[place]], s->mean_rank,
                        (int)lrint(100 * s->first_share),
                        json_sprintf("%.0f to %.0f", s->low_place, s->high_place), own->median,
                        own->failures, own->far_off);
    }
}

static void add_ranking(tg__page *page, const tg__compared *c)
{
    const char *title = tg__metric_at(c->metric)->title;
    g_autoptr(tg__table) table = json_pack("[[]]");
    tg__table_cells(table, c->organ_count > 1 ? "s" : "", "Label");
    tg__table_cells(table, "ssssoss", "Algorithm", "Mean rank", "First in (%)", "Place in 95%",
                    json_sprintf("%s, median", title), "Failures", "Far off");
    add_ranking_rows(table, c, &c->ranking, "every label");
    for (size_t n = 0; n < c->organ_count && c->organ_count > 1; n++)
        add_ranking_rows(table, c, &c->organs[n].ranking, c->organs[n].name);
    tg__page_section(page, "Ranking");
    tg__page_text(page,
                  "Algorithms are ranked within each case by %s, and a failure takes the last "
                  "rank. The percentages are of the resamplings.",
                  title);
    tg__page_table(page, table);
}

static void add_summary(tg__page *page, const tg__compared *c)
{
    g_autoptr(tg__table) table = tg__headline_table(c);
    tg__page_section(page, "Summary");
    tg__page_text(page, "Mean ± SD. A failure has an overlap of 0 and no distances. summary.csv, "
                        ".md and .tex have every metric, with quartiles and intervals.");
    tg__page_table(page, table);
}

/* Some keys of the objects under `name` in the results, each followed by its heading. */
static void add_list(tg__page *page, const json_t *results, const char *name,
                     const char *const *columns)
{
    const json_t *list = json_object_get(results, name);
    g_autoptr(tg__table) table = json_pack("[[]]");
    for (const char *const *column = columns; *column; column += 2)
        tg__table_cells(table, "s", column[1]);
    for (size_t r = 0; r < MIN(json_array_size(list), MOST_ROWS_SHOWN); r++) {
        tg__table_row(table, "");
        for (const char *const *column = columns; *column; column += 2) {
            json_t *cell = json_object_get(json_array_get(list, r), *column);
            bool is_p = strcmp(*column, "p") == 0 || strcmp(*column, "p_holm") == 0;
            tg__table_cells(table, "o",
                            is_p ? tg__p_value_cell(json_number_value(cell)) : json_incref(cell));
        }
    }
    if (json_array_size(list))
        tg__page_table(page, table);
    else
        tg__page_text(page, "None.");
    if (json_array_size(list) > MOST_ROWS_SHOWN)
        tg__page_text(page, "%s.csv has all %zu rows.", name, json_array_size(list));
}

static void add_details(tg__page *page, const tg__compared *c, const json_t *results)
{
    tg__page_section(page, "Paired tests");
    tg__page_text(page,
                  "Two-sided Wilcoxon signed-rank tests of %s, with Holm's correction over all %u. "
                  "A failure counts as the largest difference.",
                  tg__metric_at(c->metric)->title, c->tests->len);
    add_list(page, results, "tests",
             (const char *[]){"label", "Label", "better", "Better", "worse", "Worse", "pairs",
                              "Cases that differ", "p", "p", "p_holm", "p, corrected",
                              "significant", "Significant", NULL});
    tg__page_section(page, "Failures");
    tg__page_text(
        page, "Results that are missing, empty, or spurious (the reference has no such organ).");
    add_list(page, results, "failures",
             (const char *[]){"case", "Case", "algorithm", "Algorithm", "label", "Label", "status",
                              "Status", NULL});
    if (c->unmatched->len)
        tg__page_text(page, "%u more results, such as %s, have no reference and are not scored.",
                      c->unmatched->len, (char *)c->unmatched->pdata[0]);
    tg__page_section(page, "Outlying results");
    tg__page_text(page, "Mean or Hausdorff distance beyond Tukey's fence for that algorithm and "
                        "label. A result that is far off has missed the organ, and counts as a "
                        "failure in the regions.");
    add_list(page, results, "outliers",
             (const char *[]){"case", "Case", "algorithm", "Algorithm", "label", "Label",
                              "mean_distance_mm", "Mean distance (mm)", "hausdorff_mm",
                              "Hausdorff (mm)", "far_off", "Far off", NULL});
}

tg_status tg__write_comparison_page(tg__output *output, const tg__compared *c,
                                    const json_t *results)
{
    g_autofree char *subtitle = g_strdup_printf(
        "%u algorithms on %u cases, against %s. Convention: %s.", c->algorithms->len, c->cases->len,
        c->consensus ? "their consensus (STAPLE), which is not the truth" : "the reference",
        tg_convention_text(c->convention));
    g_autoptr(tg__page) page = tg__page_new("Comparison of segmentations", subtitle);
    add_answer(page, c);
    add_ranking(page, c);
    add_summary(page, c);
    TG_TRY(tg__page_cases_and_regions(page, c));
    add_details(page, c, results);
    return tg__page_write(output, page, results);
}
