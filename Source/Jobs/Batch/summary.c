/* A row for each job, from its first method's results. */
#include "Jobs/Batch/batch.h"
#include "Jobs/Batch/characteristics.h"
#include "Report/batch.h"

/* Where each figure is in a job's results; "*" is its first method. */
typedef struct figure {
    const char *key, *path;
} figure;

static const figure FIGURES[] = {{"tolerance_mm", "provenance.settings.tolerance_mm"},
                                 {"uncertainty_mm", "uncertainty.total_mm"},
                                 {"signed_mean_mm", "*.surface.signed_mean_mm"},
                                 {"mean_distance_mm", "*.surface.mean_distance_mm"},
                                 {"hausdorff95_mm", "*.surface.hausdorff95_mm"},
                                 {"dice", "*.voxel.dice"},
                                 {"rmse_mm", "*.surface.rmse_mm"},
                                 {"hausdorff_mm", "*.surface.hausdorff_mm"},
                                 {"volume_mm3", "*.volume_mm3"},
                                 {"reference_volume_mm3", "reference.volume_mm3"},
                                 {"foreign_volume_mm3", "*.foreign_volume_mm3"}};

static const figure ANALYSIS_FIGURES[] = {
    {"volume_mm3", "volume_mm3"},
    {"area_mm2", "area_mm2"},
    {"bodies", "bodies"},
    {"porosity_percent", "porosity.percent"},
    {"pores", "porosity.count"},
    {"largest_pore_mm", "porosity.largest.diameter_mm"},
    {"detection_limit_mm", "porosity.detection_limit_mm"},
    {"mean_thickness_mm", "thickness.mean_mm"},
    {"thinnest_wall_mm", "walls.thinnest_mm"},
    {"volume_fraction", "morphometry.volume_fraction"},
    {"thickness_mm", "morphometry.thickness_mm"},
    {"separation_mm", "morphometry.separation_mm"},
    {"number_per_mm", "morphometry.number_per_mm"},
    {"surface_density_per_mm", "morphometry.surface_density_per_mm"},
    {"connectivity_density_per_mm3", "morphometry.connectivity_density_per_mm3"},
    {"anisotropy", "morphometry.anisotropy"}};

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

static json_t *joined(json_t *sentences)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *reason;
    size_t index;
    json_array_foreach(sentences, index, reason) if (json_is_string(reason))
        g_string_append_printf(text, index ? " %s" : "%s", json_string_value(reason));
    return json_string(text->str);
}

static json_t *reasons_of(json_t *results)
{
    return json_is_string(json_object_get(results, "verdict"))
               ? joined(json_object_get(results, "verdict_reasons"))
               : json_null();
}

/* Its message is why a mesh will not print. */
static json_t *analysis_row(const tg__job *job, json_t *results, const char *error)
{
    json_t *row = json_pack("{so ss}", "name", tg__json_text(job->name), "status",
                            results ? "done" : "error");
    for (size_t i = 0; i < G_N_ELEMENTS(ANALYSIS_FIGURES); i++)
        json_object_set_new(row, ANALYSIS_FIGURES[i].key,
                            value_at(results, ANALYSIS_FIGURES[i].path));
    json_t *obstacles = json_object_get(json_object_get(results, "printing"), "obstacles");
    json_object_set_new(row, "printable",
                        tg__json_text(!obstacles                   ? NULL
                                      : json_array_size(obstacles) ? "no"
                                                                   : "yes"));
    json_object_set_new(row, "message",
                        json_array_size(obstacles) ? joined(obstacles)
                                                   : tg__json_text(results ? NULL : error));
    return row;
}

static json_t *row_of(json_t *characteristics, const tg__job *job, const tg__batch *batch)
{
    g_autoptr(json_t) results = job->is_done ? tg__job_results(job, batch) : NULL;
    g_autofree char *error =
        job->error ? tg__job_plain_error(job, batch) : g_strdup("its results were removed");
    if (tg__job_analyses(job))
        return analysis_row(job, results, error);
    json_t *row = json_pack("{so ss so so}", "name", tg__json_text(job->name), "status",
                            results ? "done" : "error", "verdict", value_at(results, "verdict"),
                            "method", tg__json_text(json_object_iter_key(first_method(results))));
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++)
        json_object_set_new(row, FIGURES[i].key, value_at(results, FIGURES[i].path));
    json_object_set_new(row, "message",
                        results ? value_at(results, "diagnosis.message") : tg__json_text(error));
    json_object_set_new(row, "reasons", reasons_of(results));
    json_object_set_new(row, "coverage", value_at(results, "coverage"));
    json_array_append_new(characteristics, value_at(results, "characteristics"));
    return row;
}

static bool row_says(json_t *row, const char *key, const char *value)
{
    return g_strcmp0(json_string_value(json_object_get(row, key)), value) == 0;
}

tg_status tg__batch_summarise(tg_batch_counts *out, const tg__batch *batch)
{
    g_autoptr(json_t) results = tg__results_new("batch"), characteristics = json_array(),
                      links = json_array();
    json_t *rows = json_array();
    json_object_set_new(results, "jobs", rows);
    *out = (tg_batch_counts){.jobs = batch->jobs->len};
    for (guint i = 0; i < batch->jobs->len; i++) {
        const tg__job *job = batch->jobs->pdata[i];
        json_t *row = row_of(characteristics, job, batch);
        json_array_append_new(rows, row);
        g_autofree char *link = g_strconcat(job->name, "/report.html", NULL);
        json_array_append_new(links, tg__json_text(row_says(row, "status", "done") ? link : NULL));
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
    TG_TRY(batch->jobs->len && tg__job_analyses(batch->jobs->pdata[0])
               ? tg__write_analyses_report(output, results, links, out)
               : tg__write_batch_report(output, results, links, out));
    TG_TRY(tg__results_write(output, results));
    return tg__output_commit(output);
}
