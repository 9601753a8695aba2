/* summary.csv, results.json and the index page: the first method of each job. */
#include "Jobs/Batch/batch.h"
#include "Jobs/Batch/characteristics.h"
#include "Report/capability.h"

enum {
    MOST_NAMED_ON_AXIS = 16
};

/* Where each figure is in a job's results; "*" is its first method. */
static const struct {
    const char *key, *heading, *path;
} FIGURES[] = {{"tolerance_mm", "Tolerance (mm)", "provenance.settings.tolerance_mm"},
               {"uncertainty_mm", "Uncertainty (mm)", "uncertainty.total_mm"},
               {"signed_mean_mm", "Signed mean (mm)", "*.surface.signed_mean_mm"},
               {"mean_distance_mm", "Mean distance (mm)", "*.surface.mean_distance_mm"},
               {"hausdorff95_mm", "Hausdorff 95 (mm)", "*.surface.hausdorff95_mm"},
               {"dice", "Dice", "*.voxel.dice"},
               {"rmse_mm", NULL, "*.surface.rmse_mm"},
               {"hausdorff_mm", NULL, "*.surface.hausdorff_mm"},
               {"volume_mm3", NULL, "*.volume_mm3"},
               {"reference_volume_mm3", NULL, "reference.volume_mm3"},
               {"foreign_volume_mm3", NULL, "*.foreign_volume_mm3"}};

static void *first_method(json_t *results)
{
    return json_object_iter(json_object_get(results, "methods"));
}

static json_t *value_at(json_t *results, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    json_t *value = results;
    for (char **key = keys; *key; key++)
        value = **key == '*' ? json_object_iter_value(first_method(results))
                             : json_object_get(value, *key);
    return value ? json_incref(value) : json_null();
}

static json_t *row_of(json_t *characteristics, const tg__job *job, const tg__batch *batch)
{
    g_autoptr(json_t) results = job->is_done ? tg__job_results(job, batch) : NULL;
    g_autofree char *error =
        job->error ? tg__job_plain_error(job, batch) : g_strdup("its results were removed");
    json_t *row = json_pack("{so ss so so}", "name", tg__json_text(job->name), "status",
                            results ? "done" : "error", "verdict", value_at(results, "verdict"),
                            "method", tg__json_text(json_object_iter_key(first_method(results))));
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++)
        json_object_set_new(row, FIGURES[i].key, value_at(results, FIGURES[i].path));
    json_object_set_new(row, "message",
                        results ? value_at(results, "diagnosis.message") : tg__json_text(error));
    json_array_append_new(characteristics, value_at(results, "characteristics"));
    return row;
}

static bool row_says(json_t *row, const char *key, const char *value)
{
    return g_strcmp0(json_string_value(json_object_get(row, key)), value) == 0;
}

static tg_status write_table(tg__output *output, json_t *rows)
{
    g_autoptr(tg__table) table = tg__table_new("name", NULL);
    json_t *row, *value, *first = json_array_get(rows, 0);
    const char *key;
    size_t index;
    json_object_foreach(first, key, value)
    {
        if (strcmp(key, "name") != 0)
            tg__table_cells(table, "s", key);
    }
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

/* `series` is a NULL-ended list of keys and names. */
static void add_trend(tg__page *page, json_t *rows, const char *title, const char *unit,
                      const char *const *series)
{
    bool named = json_array_size(rows) <= MOST_NAMED_ON_AXIS;
    json_t *plot = tg__plot_new(title, named ? "Part" : "Job, in the table's order", unit), *row;
    for (; *series; series += 2) {
        json_t *x = json_array(), *y = json_array();
        size_t index, known = 0;
        json_array_foreach(rows, index, row)
        {
            json_array_append_new(x, named ? json_incref(json_object_get(row, "name"))
                                           : json_integer((json_int_t)index + 1));
            json_array_append(y, json_object_get(row, series[0]));
            known += json_is_number(json_object_get(row, series[0]));
        }
        if (known)
            tg__plot_add(plot, series[1], "points", json_incref(x), json_incref(y));
        json_decref(x);
        json_decref(y);
    }
    tg__page_widget(page, "plot", plot, NULL);
}

static void add_tables(tg__page *page, json_t *rows, const tg__batch *batch)
{
    g_autoptr(tg__table) parts = tg__table_new("Part", "Verdict", "Method", NULL);
    g_autoptr(tg__table) messages = tg__table_new("Part", "Status", "Message", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES) && FIGURES[i].heading; i++)
        tg__table_cells(parts, "s", FIGURES[i].heading);
    json_t *row;
    size_t index;
    json_array_foreach(rows, index, row)
    {
        json_t *name = json_object_get(row, "name"), *message = json_object_get(row, "message");
        if (json_is_string(message))
            tg__table_row(messages, "ooo", json_incref(name), value_at(row, "status"),
                          json_incref(message));
        if (!row_says(row, "status", "done"))
            continue;
        g_autofree char *link =
            g_strconcat(((const tg__job *)batch->jobs->pdata[index])->name, "/report.html", NULL);
        tg__table_row(parts, "ooo", json_pack("{sO so}", "text", name, "link", tg__json_text(link)),
                      value_at(row, "verdict"), value_at(row, "method"));
        for (size_t i = 0; i < G_N_ELEMENTS(FIGURES) && FIGURES[i].heading; i++)
            tg__table_cells(parts, "o", value_at(row, FIGURES[i].key));
    }
    if (json_array_size(messages) > 1) {
        tg__page_section(page, "Needs attention");
        tg__page_table(page, messages);
    }
    tg__page_section(page, "Parts");
    tg__page_table(page, parts);
}

static tg_status write_page(tg__output *output, json_t *results, const tg_batch_counts *counts,
                            const tg__batch *batch)
{
    json_t *rows = json_object_get(results, "jobs");
    g_autoptr(tg__page) page = tg__page_new("Batch", "Each part's name leads to its own report.");
    add_verdicts(page, counts);
    if (counts->jobs - counts->errors > 1) {
        tg__page_section(page, "Trends across parts");
        add_trend(page, rows, "Bias: positive is excess material", "mm",
                  (const char *[]){"signed_mean_mm", "Signed mean", NULL});
        add_trend(page, rows, "Distance from the reference", "mm",
                  (const char *[]){"mean_distance_mm", "Mean", "hausdorff95_mm", "Hausdorff 95",
                                   "tolerance_mm", "Tolerance", NULL});
        add_trend(page, rows, "Overlap", "Dice", (const char *[]){"dice", "Dice", NULL});
        add_trend(page, rows, "Uncertainty of the measurement", "mm",
                  (const char *[]){"uncertainty_mm", "Uncertainty", NULL});
    }
    add_tables(page, rows, batch);
    tg__page_capability(page, results);
    return tg__page_write(output, page, results);
}

tg_status tg__batch_summarise(tg_batch_counts *out, const tg__batch *batch)
{
    g_autoptr(json_t) results = tg__results_new("batch"), characteristics = json_array();
    json_t *rows = json_array();
    json_object_set_new(results, "jobs", rows);
    *out = (tg_batch_counts){.jobs = batch->jobs->len};
    for (guint i = 0; i < batch->jobs->len; i++) {
        const tg__job *job = batch->jobs->pdata[i];
        json_t *row = row_of(characteristics, job, batch);
        json_array_append_new(rows, row);
        out->errors += row_says(row, "status", "error");
        out->passed += row_says(row, "verdict", "pass");
        out->failed += row_says(row, "verdict", "fail");
        out->inconclusive += row_says(row, "verdict", "inconclusive");
        out->kept += job->was_kept;
    }
    json_object_set_new(results, "characteristics",
                        tg__batch_characteristics(rows, characteristics));
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__output_folder(&output, batch->folder, "batch"));
    TG_TRY(write_table(output, rows));
    TG_TRY(write_page(output, results, out, batch));
    TG_TRY(tg__results_write(output, results));
    return tg__output_commit(output);
}
