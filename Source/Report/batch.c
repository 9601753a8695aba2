#include "Report/batch.h"

#include "Report/capability.h"

/* Keys of a job's row, each with its heading. */
static const char *const FIGURES[][2] = {
    {"tolerance_mm", "Tolerance (mm)"},      {"uncertainty_mm", "Uncertainty (mm)"},
    {"signed_mean_mm", "Signed mean (mm)"},  {"mean_distance_mm", "Mean distance (mm)"},
    {"hausdorff95_mm", "Hausdorff 95 (mm)"}, {"dice", "Dice"}};

/* The order in which parts are listed: the most urgent first. */
static const char *const OUTCOMES[] = {"fail", "inconclusive", "error", "pass", "no verdict"};
enum {
    URGENT_OUTCOMES = 3
};

static const char *outcome_of(const json_t *row)
{
    const char *verdict = json_string_value(json_object_get(row, "verdict"));
    bool is_error = g_strcmp0(json_string_value(json_object_get(row, "status")), "error") == 0;
    return is_error ? "error" : verdict ? verdict : "no verdict";
}

static tg_status write_table(tg__output *output, json_t *rows)
{
    g_autoptr(tg__table) table = json_pack("[[]]");
    json_t *row, *value, *first = json_array_get(rows, 0);
    const char *key;
    size_t index;
    json_object_foreach(first, key, value) tg__table_cells(table, "s", key);
    json_array_foreach(rows, index, row)
    {
        tg__table_row(table, "");
        json_object_foreach(row, key, value) tg__table_cells(table, "o", json_incref(value));
    }
    return tg__table_write(output, "summary.csv", table);
}

static void add_verdicts(tg__page *page, const tg_batch_counts *counts)
{
    size_t unjudged =
        counts->jobs - counts->errors - counts->passed - counts->failed - counts->inconclusive;
    const struct {
        const char *label;
        size_t count;
    } tiles[] = {{"Jobs", counts->jobs},           {"Pass", counts->passed},
                 {"Fail", counts->failed},         {"Inconclusive", counts->inconclusive},
                 {"No tolerance given", unjudged}, {"Errors", counts->errors}};
    const char *tone = counts->failed                           ? "fail"
                       : counts->errors || counts->inconclusive ? "inconclusive"
                       : unjudged                               ? "plain"
                                                                : "pass";
    g_autofree char *headline =
        unjudged + counts->errors == counts->jobs
            ? g_strdup_printf("%zu of %zu parts measured", unjudged, counts->jobs)
            : g_strdup_printf("%zu of %zu parts pass", counts->passed, counts->jobs);
    tg__page_banner(page, tone, headline, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tiles); i++)
        if (tiles[i].count)
            tg__page_figure(page, tiles[i].label, "%zu", tiles[i].count);
}

static json_t *column_of(const json_t *rows, const char *key)
{
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(values, json_object_get(json_array_get(rows, i), key));
    return values;
}

static bool has_numbers(const json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_is_number(json_object_get(json_array_get(rows, i), key)))
            return true;
    return false;
}

/* `series` is a NULL-ended list of keys and names. */
static void add_trend(tg__page *page, const json_t *rows, json_t *links, const char *title,
                      const char *unit, const char *const *series)
{
    if (!has_numbers(rows, *series))
        return;
    json_t *plot = tg__plot_new(title, "Part, in the order of the jobs", unit);
    for (; *series; series += 2)
        if (has_numbers(rows, *series)) {
            tg__plot_add(plot, series[1], "points", column_of(rows, "name"),
                         column_of(rows, *series));
            tg__plot_name_points(plot, NULL, json_incref(links));
        }
    tg__page_widget(page, "plot", plot, NULL);
}

static json_t *linked_name(const json_t *row, json_t *link)
{
    json_t *name = json_object_get(row, "name");
    return json_is_string(link) ? json_pack("{sO sO}", "text", name, "link", link)
                                : json_incref(name);
}

static void begin_row(tg__table *table, const json_t *row, json_t *link)
{
    tg__table_row(table, "os", linked_name(row, link), outcome_of(row));
}

static void fill_tables(tg__table *urgent, tg__table *parts, const json_t *rows, json_t *links)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++)
        tg__table_cells(parts, "s", FIGURES[i][1]);
    for (size_t outcome = 0; outcome < G_N_ELEMENTS(OUTCOMES); outcome++)
        for (size_t job = 0; job < json_array_size(rows); job++) {
            const json_t *row = json_array_get(rows, job);
            json_t *link = json_array_get(links, job), *message = json_object_get(row, "message");
            json_t *reasons = json_object_get(row, "reasons");
            if (strcmp(outcome_of(row), OUTCOMES[outcome]) != 0)
                continue;
            if (outcome < URGENT_OUTCOMES || json_is_string(message)) {
                begin_row(urgent, row, link);
                bool has_reasons = outcome < URGENT_OUTCOMES && json_is_string(reasons);
                tg__table_cells(urgent, "o", json_incref(has_reasons ? reasons : message));
            }
            if (!json_is_string(link))
                continue;
            begin_row(parts, row, link);
            tg__table_cells(parts, "o", json_incref(json_object_get(row, "method")));
            for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++)
                tg__table_cells(parts, "o", json_incref(json_object_get(row, FIGURES[i][0])));
        }
}

tg_status tg__write_batch_report(tg__output *output, const json_t *results, json_t *links,
                                 const tg_batch_counts *counts)
{
    json_t *rows = json_object_get(results, "jobs");
    g_autoptr(tg__page) page =
        tg__page_new("Batch", "Each part's name, and its point in a chart, leads to its report.");
    g_autoptr(tg__table) urgent = tg__table_new("Part", "Verdict", "Why", NULL);
    g_autoptr(tg__table) parts = tg__table_new("Part", "Verdict", "Method", NULL);
    fill_tables(urgent, parts, rows, links);
    add_verdicts(page, counts);
    if (json_array_size(urgent) > 1) {
        tg__page_section(page, "Needs attention");
        tg__page_table(page, urgent);
    }
    if (counts->jobs - counts->errors > 1) {
        tg__page_section(page, "Trends across parts");
        add_trend(page, rows, links, "Bias: positive is excess material", "Signed mean (mm)",
                  (const char *[]){"signed_mean_mm", "Signed mean", NULL});
        add_trend(page, rows, links, "Distance from the reference", "Distance (mm)",
                  (const char *[]){"mean_distance_mm", "Mean", "hausdorff95_mm", "Hausdorff 95",
                                   "tolerance_mm", "Tolerance", NULL});
        add_trend(page, rows, links, "Overlap", "Dice", (const char *[]){"dice", "Dice", NULL});
        add_trend(page, rows, links, "Uncertainty of the measurement", "Uncertainty (mm)",
                  (const char *[]){"uncertainty_mm", "Uncertainty", NULL});
    }
    tg__page_section(page, "Parts");
    tg__page_table(page, parts);
    tg__page_capability(page, results, links);
    TG_TRY(write_table(output, rows));
    return tg__page_write(output, page, results);
}

tg_status tg__write_analyses_report(tg__output *output, const json_t *results, json_t *links,
                                    const tg_batch_counts *counts)
{
    static const char *const COLUMNS[][2] = {{"volume_mm3", "Volume (mm³)"},
                                             {"porosity_percent", "Porosity (%)"},
                                             {"largest_pore_mm", "Largest pore (mm)"},
                                             {"mean_thickness_mm", "Mean thickness (mm)"},
                                             {"thinnest_wall_mm", "Thinnest wall (mm)"},
                                             {"volume_fraction", "BV/TV"},
                                             {"thickness_mm", "Tb.Th (mm)"},
                                             {"separation_mm", "Tb.Sp (mm)"},
                                             {"connectivity_density_per_mm3", "Conn.D (/mm³)"},
                                             {"anisotropy", "DA"}};
    json_t *rows = json_object_get(results, "jobs");
    g_autoptr(tg__page) page =
        tg__page_new("Batch", "Each part's name, and its point in a chart, leads to its report.");
    g_autoptr(tg__table) urgent = tg__table_new("Part", "Why", NULL),
                         parts = tg__table_new("Part", NULL);
    bool is_shown[G_N_ELEMENTS(COLUMNS)];
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        if ((is_shown[i] = has_numbers(rows, COLUMNS[i][0])))
            tg__table_cells(parts, "s", COLUMNS[i][1]);
    for (size_t job = 0; job < json_array_size(rows); job++) {
        const json_t *row = json_array_get(rows, job);
        json_t *link = json_array_get(links, job), *message = json_object_get(row, "message");
        if (json_is_string(message))
            tg__table_row(urgent, "oo", linked_name(row, link), json_incref(message));
        if (!json_is_string(link))
            continue;
        tg__table_row(parts, "o", linked_name(row, link));
        for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
            if (is_shown[i])
                tg__table_cells(parts, "o", json_incref(json_object_get(row, COLUMNS[i][0])));
    }
    g_autofree char *headline =
        g_strdup_printf("%zu of %zu parts analysed", counts->jobs - counts->errors, counts->jobs);
    tg__page_banner(page, json_array_size(urgent) > 1 ? "inconclusive" : "plain", headline, NULL);
    if (json_array_size(urgent) > 1) {
        tg__page_section(page, "Needs attention");
        tg__page_table(page, urgent);
    }
    tg__page_section(page, "Parts");
    tg__page_table(page, parts);
    for (size_t i = 0; counts->jobs - counts->errors > 1 && i < G_N_ELEMENTS(COLUMNS); i++)
        add_trend(page, rows, links, COLUMNS[i][1], COLUMNS[i][1],
                  (const char *[]){COLUMNS[i][0], COLUMNS[i][1], NULL});
    TG_TRY(write_table(output, rows));
    return tg__page_write(output, page, results);
}
