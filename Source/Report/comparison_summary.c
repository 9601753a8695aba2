/* The summary of a comparison, as a paper would print it. */
#include "Report/comparison.h"

#include "Report/typeset.h"

enum {
    MOST_DECIMALS = 6
};

static const tg__summary *summary_at(const tg__compared *c, size_t index)
{
    return &g_array_index(c->summaries, tg__summary, index);
}

static bool has_values(const tg__compared *c, size_t metric)
{
    for (guint i = 0; i < c->summaries->len; i++)
        if (summary_at(c, i)->of[metric].count)
            return true;
    return false;
}

/* The metric's own, or for a small organ's lengths and volumes enough for two digits. */
static int decimals_for(const tg__compared *c, size_t metric, size_t organ)
{
    double largest = 0;
    for (guint i = 0; i < c->summaries->len; i++)
        if (summary_at(c, i)->organ == organ)
            largest = fmax(largest, fabs(summary_at(c, i)->of[metric].mean));
    int decimals = tg__metric_at(metric)->decimals;
    int needed = largest > 0 ? 1 - (int)floor(log10(largest)) : 0;
    return decimals && needed <= MOST_DECIMALS ? MAX(decimals, needed) : decimals;
}

/* Each # in `pattern` takes the next of `values`. A dash if the first is undefined. */
static json_t *cell_of(const char *pattern, int decimals, const double *values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *format = g_strdup_printf("%%.%df", decimals);
    for (pattern = isnan(*values) ? "#" : pattern; *pattern; pattern++) {
        if (*pattern != '#') {
            g_string_append_c(text, *pattern);
            continue;
        }
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(digits, sizeof digits, format, fabs(*values));
        bool is_negative = *values < 0 && digits[strspn(digits, "0.")];
        g_string_append(g_string_append(text, is_negative ? "−" : ""),
                        isnan(*values) ? "–" : digits);
        values++;
    }
    return json_string(text->str);
}

static json_t *mean_and_sd(const tg__description *d, int decimals)
{
    return cell_of(isnan(d->sd) ? "#" : "# ± #", decimals, (double[]){d->mean, d->sd});
}

static bool has_groups(const tg__compared *c)
{
    return summary_at(c, c->summaries->len - 1)->group;
}

/* For the summaries from `first` up to `end`. */
static tg__table *headline_rows(const tg__compared *c, size_t first, size_t end, bool name_labels)
{
    static const char *const ORDER[] = {"dice",    "surface_dice",   "hausdorff95_mm",
                                        "assd_mm", "volume_bias_ml", "lesion_f1"};
    size_t shown[G_N_ELEMENTS(ORDER)], count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ORDER); i++)
        for (size_t m = 0; m < c->metric_count; m++)
            if (strcmp(tg__metric_at(m)->name, ORDER[i]) == 0 && has_values(c, m))
                shown[count++] = m;
    tg__table *table = json_pack("[[]]");
    tg__table_cells(table, name_labels ? "s" : "", "Label");
    tg__table_cells(table, has_groups(c) ? "s" : "", "Group");
    tg__table_cells(table, "sss", "Algorithm", "Cases", "Failures");
    for (size_t i = 0; i < count; i++)
        tg__table_cells(table, "s", tg__metric_at(shown[i])->title);
    for (const tg__summary *s = summary_at(c, first); s < summary_at(c, end); s++) {
        tg__table_row(table, name_labels ? "s" : "", c->organs[s->organ].name);
        tg__table_cells(table, has_groups(c) ? "s" : "", s->group ? s->group : "all");
        tg__table_cells(table, "szz", c->algorithms->pdata[s->algorithm], s->cases, s->failures);
        for (size_t i = 0; i < count; i++)
            tg__table_cells(table, "o",
                            mean_and_sd(&s->of[shown[i]], decimals_for(c, shown[i], s->organ)));
    }
    return table;
}

tg__table *tg__headline_table(const tg__compared *c)
{
    return headline_rows(c, 0, c->summaries->len, c->organ_count > 1);
}

static tg__table *every_metric(const tg__compared *c, const tg__summary *s)
{
    tg__table *table =
        tg__table_new("Metric", "n", "Mean ± SD", "95% CI of the mean", "Median (Q1, Q3)", NULL);
    for (size_t m = 0; m < c->metric_count; m++) {
        const tg__description *d = &s->of[m];
        int decimals = decimals_for(c, m, s->organ);
        if (d->count)
            tg__table_row(table, "szooo", tg__metric_at(m)->title, d->count,
                          mean_and_sd(d, decimals), cell_of("# to #", decimals, d->mean_interval),
                          cell_of("# (#, #)", decimals,
                                  (double[]){d->median, d->quartiles[0], d->quartiles[1]}));
    }
    return table;
}

static void typeset(GString *out, tg__markup markup, const tg__compared *c)
{
    const char *convention = tg_convention_text(c->convention);
    size_t per_organ = c->summaries->len / c->organ_count;
    for (size_t n = 0; n < c->organ_count; n++) {
        g_autoptr(tg__table) table = headline_rows(c, n * per_organ, (n + 1) * per_organ, false);
        g_autofree char *caption = g_strdup_printf(
            "Label %s, against %s: mean ± SD. A failure has an overlap of 0 and no distances. "
            "Convention: %s.",
            c->organs[n].name, c->consensus ? "the consensus" : "the reference", convention);
        tg__typeset_table(out, markup, caption, table, 1 + has_groups(c));
    }
    for (guint i = 0; i < c->summaries->len; i++) {
        const tg__summary *s = summary_at(c, i);
        g_autoptr(tg__table) table = every_metric(c, s);
        g_autofree char *text = g_strdup_printf(
            "%s, label %s%s%s: %zu cases, of which %zu failed. Intervals from %d bootstrap "
            "samples. Convention: %s.",
            (char *)c->algorithms->pdata[s->algorithm], c->organs[s->organ].name,
            s->group ? ", group " : "", s->group ? s->group : "", s->cases, s->failures,
            TG__BOOTSTRAP_DRAWS, convention);
        g_autofree char *caption = g_strconcat("Algorithm ", text, NULL);
        /* LaTeX holds only so many tables that wait for a place. */
        g_string_append(out, markup == TG__LATEX && i % 2 == 0 ? "\\clearpage\n" : "");
        tg__typeset_table(out, markup, caption, table, 1);
    }
}

tg_status tg__write_typeset_summary(tg__output *output, const tg__compared *c)
{
    for (tg__markup markup = TG__MARKDOWN; markup <= TG__LATEX; markup++) {
        g_autoptr(GString) text = g_string_new(NULL);
        typeset(text, markup, c);
        TG_TRY(tg__write_bytes(
            tg__output_path(output, markup == TG__LATEX ? "summary.tex" : "summary.md"), text->str,
            text->len));
    }
    return TG_OK;
}
