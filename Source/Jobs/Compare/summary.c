/* Descriptive statistics of every metric, over all cases and by subgroup. */
#include "Jobs/Compare/compare.h"

#include "IO/Tables/csv.h"
#include "IO/cases.h"

enum {
    MOST_GROUPS = 100
};

static tg_status find_columns(int columns[2], const tg__csv *table, const char *wanted)
{
    g_autofree char *title = g_strdelimit(g_utf8_strdown(wanted ? wanted : "group", -1), " _", '-');
    columns[0] = tg__csv_column(table, "case");
    columns[0] = columns[0] < 0 ? tg__csv_column(table, "name") : columns[0];
    columns[1] = tg__csv_column(table, title);
    if (columns[0] >= 0 && columns[1] < 0 && !wanted && g_strv_length(table->header) == 2)
        columns[1] = !columns[0];
    if (columns[0] < 0 || columns[1] < 0)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: it needs the columns case and %s; name another with --group-by",
                        table->path, wanted ? wanted : "group");
    return TG_OK;
}

/* A case may be given by its name or by its file's. */
static bool find_case(guint *out, GPtrArray *cases, const char *cell)
{
    g_autofree char *name = tg__case_name(cell);
    return g_ptr_array_find_with_equal_func(cases, cell, g_str_equal, out) ||
           g_ptr_array_find_with_equal_func(cases, name, g_str_equal, out);
}

/* Each name once, in the order of the cases. Borrows the text. */
static GPtrArray *list_groups(const GPtrArray *of_cases)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint c = 0; c < of_cases->len && names->len <= MOST_GROUPS; c++)
        if (of_cases->pdata[c] &&
            !g_ptr_array_find_with_equal_func(names, of_cases->pdata[c], g_str_equal, NULL))
            g_ptr_array_add(names, of_cases->pdata[c]);
    return names;
}

tg_status tg__compare_read_groups(tg__compare_job *cohort, const char *path)
{
    g_autoptr(tg__csv) table = NULL;
    int columns[2];
    TG_TRY(tg__csv_read(&table, path, (const char *[]){"case", "name", NULL}));
    TG_TRY(find_columns(columns, table, cohort->options.group_by));
    GPtrArray *cases = cohort->found.cases;
    g_ptr_array_set_size(cohort->groups, (gint)cases->len);
    guint grouped = 0, c;
    for (size_t row = 0; row < table->rows->len; row++) {
        const char *group = tg__csv_cell(table, row, columns[1]);
        if (!*group || !find_case(&c, cases, tg__csv_cell(table, row, columns[0])) ||
            g_strcmp0(cohort->groups->pdata[c], group) == 0)
            continue;
        if (cohort->groups->pdata[c])
            return tg__fail(TG_ERROR_INPUT, "%s: row %zu puts '%s' in a second group; keep one",
                            path, tg__csv_line(table, row), (char *)cases->pdata[c]);
        cohort->groups->pdata[c] = g_strdup(group);
        grouped++;
    }
    g_autoptr(GPtrArray) names = list_groups(cohort->groups);
    if (!grouped)
        return tg__fail(TG_ERROR_INPUT, "%s: no row gives a group to a case, such as '%s'", path,
                        (char *)cases->pdata[0]);
    if (names->len > MOST_GROUPS)
        return tg__fail(TG_ERROR_INPUT, "%s: there are over %d groups; merge some", path,
                        MOST_GROUPS);
    if (grouped < cases->len)
        tg__notice("%s gives no group to %u of the %u cases; they count only among all", path,
                   cases->len - grouped, cases->len);
    return TG_OK;
}

/* Leaving a missing result out would flatter the algorithm, so it overlaps as an empty one does. */
static double value_of(const tg__outcome *outcome, size_t metric, bool is_present)
{
    if (outcome->state == TG__MISSING && is_present && tg__metric_at(metric)->zero_if_missing)
        return 0;
    return outcome->values[metric];
}

static bool was_measured(const tg__compared *found, const tg__organ *organ, size_t metric)
{
    for (size_t i = 0; i < (size_t)found->cases->len * found->algorithms->len; i++)
        if (isfinite(organ->outcomes[i].values[metric]))
            return true;
    return false;
}

static tg_status summarise(size_t index, void *payload)
{
    const tg__compare_job *cohort = payload;
    const tg__compared *found = &cohort->found;
    tg__summary *summary = &g_array_index(found->summaries, tg__summary, index);
    const tg__organ *organ = &found->organs[summary->organ];
    g_autofree size_t *members = g_new0(size_t, found->cases->len);
    g_autofree double *values = g_new(double, found->cases->len);
    for (size_t c = 0; c < found->cases->len; c++) {
        const tg__outcome *outcome = tg__outcome_at(found, organ, c, summary->algorithm);
        if (outcome->state == TG__ABSENT ||
            (summary->group && g_strcmp0(summary->group, cohort->groups->pdata[c]) != 0))
            continue;
        members[summary->cases++] = c;
        summary->failures += tg__is_failure(outcome);
    }
    for (size_t m = 0; m < found->metric_count; m++) {
        size_t count = was_measured(found, organ, m) ? summary->cases : 0;
        for (size_t i = 0; i < count; i++)
            values[i] = value_of(tg__outcome_at(found, organ, members[i], summary->algorithm), m,
                                 organ->present[members[i]]);
        summary->of[m] = tg__describe(values, count, cohort->options.seed);
    }
    return TG_OK;
}

tg_status tg__compare_summarise(tg__compare_job *cohort)
{
    tg__compared *found = &cohort->found;
    g_autoptr(GPtrArray) groups = list_groups(cohort->groups);
    g_ptr_array_insert(groups, 0, NULL);
    for (size_t organ = 0; organ < found->organ_count; organ++)
        for (guint g = 0; g < groups->len; g++)
            for (size_t a = 0; a < found->algorithms->len; a++) {
                tg__summary summary = {organ, found->ranking.order[a], .group = groups->pdata[g]};
                g_array_append_val(found->summaries, summary);
            }
    return tg__parallel("summarising", found->summaries->len, summarise, cohort);
}
