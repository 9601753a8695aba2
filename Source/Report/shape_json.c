/* A shape model's results as JSON, as tables and in a few lines of text. */
#include "Report/shape.h"

char *tg__repairs_text(const tg__repairs *repairs)
{
    const size_t counts[] = {repairs->pieces, repairs->cavities, repairs->holes, repairs->handles};
    static const char *const names[][2] = {{"stray piece", "stray pieces"},
                                           {"cavity", "cavities"},
                                           {"hole", "holes"},
                                           {"handle", "handles"}};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i])
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "", counts[i],
                                   names[i][counts[i] > 1]);
    if (repairs->changed && !text->len)
        g_string_append(text, "touching sheets or unused vertices");
    return g_string_free(text, false);
}

static json_t *quality_json(const tg__shape_quality *q)
{
    return json_pack("{so so so so so}", "compactness",
                     tg__json_numbers(q->compactness, q->modes + 1), "generalisation_mm",
                     tg__json_numbers(q->generalisation_mm, q->modes + 1), "specificity_mm",
                     tg__json_numbers(q->specificity_mm, q->modes + 1), "surface_generalisation_mm",
                     tg__json_number(q->surface_generalisation_mm), "total_variance_mm2",
                     tg__json_number(q->total_variance_mm2));
}

static json_t *member_json(const tg__shape_study *study, size_t i)
{
    const tg__shape_member *m = &study->members[i];
    const tg__shape *s = &study->subjects[i];
    const tg__repairs *r = &s->repairs;
    return json_pack(
        "{so s{sI sI sI sI so so} so so so so so sb so sb sI}", "name", tg__json_text(m->name),
        "repairs", "pieces", (json_int_t)r->pieces, "cavities", (json_int_t)r->cavities, "holes",
        (json_int_t)r->holes, "handles", (json_int_t)r->handles, "mean_move_mm",
        tg__json_number(r->mean_move_mm), "largest_move_mm", tg__json_number(r->largest_move_mm),
        "angle_distortion", tg__json_number(s->sphere ? s->distortion.angle : NAN),
        "area_distortion", tg__json_number(s->sphere ? s->distortion.area : NAN), "coverage_mm",
        tg__json_number(m->coverage_mm), "largest_gap_mm", tg__json_number(m->largest_gap_mm),
        "left_out_mm", tg__json_number(study->left_out_mm[i]), "outlier", m->is_outlier, "to_model",
        tg__json_transform(&study->moves[i]), "mirrored", s->is_mirrored, "missing_traits",
        (json_int_t)m->missing_traits);
}

json_t *tg__shape_results(const tg__shape_study *study)
{
    static const char *const feature_names[] = {"none", "curvature", "files"};
    const tg__pca *pca = study->model->pca;
    const GArray *costs = study->found.costs;
    json_t *results = tg__results_new("shape build"), *members = json_array(),
           *skipped = json_array();
    for (size_t i = 0; i < study->count + study->skipped; i++)
        tg__withhold_identifiers(json_object_get(results, "provenance"),
                                 study->subjects[i].identifiers);
    for (size_t i = 0; i < study->count; i++)
        json_array_append_new(members, member_json(study, i));
    for (const tg__shape_member *m = study->members + study->count;
         m < study->members + study->count + study->skipped; m++)
        json_array_append_new(skipped, json_pack("{so so}", "name", tg__json_text(m->name),
                                                 "reason", tg__json_text(m->plain_failure)));
    json_object_update_new(
        results,
        json_pack("{sI so sb ss sb sI sb so so s{so so} so so s{sf sf sf}}", "landmarks",
                  (json_int_t)study->summary.landmarks, "voxel_mm",
                  tg__json_number(study->model->voxel_mm), "scaled", study->model->scaled,
                  "features", feature_names[study->options.features], "position",
                  !study->options.features_only, "iterations",
                  (json_int_t)study->summary.iterations, "converged", study->found.converged,
                  "cost", tg__json_numbers((double *)costs->data, costs->len), "variances_mm2",
                  tg__json_numbers(pca->variances, pca->mode_count), "quality", "before",
                  quality_json(&study->before), "after", quality_json(&study->after), "subjects",
                  members, "skipped", skipped, "seconds", "mapping", study->seconds[0],
                  "correspondence", study->seconds[1], "statistics", study->seconds[2]));
    const tg_mesh_facts *mean = &study->mean_facts;
    json_object_update_new(
        results,
        json_pack("{ss s{sI sb so}}", "method", study->model->is_spherical ? "sphere" : "template",
                  "topology", "pieces", (json_int_t)mean->pieces, "closed", mean->closed, "genus",
                  mean->genus < 0 ? json_null() : json_integer(mean->genus)));
    if (study->groups.count)
        json_object_set_new(results, "groups", tg__json_groups(&study->groups));
    return results;
}

tg__table *tg__shape_subjects_table(const tg__shape_study *study)
{
    tg__table *table =
        tg__table_new("name", "outlier", "left_out_mm", "coverage_mm", "largest_gap_mm", "scale",
                      "repaired", "repair_largest_mm", "repair_mean_mm", "mirrored", NULL);
    for (size_t i = 0; i < study->count; i++) {
        const tg__shape_member *m = &study->members[i];
        const tg__repairs *repairs = &study->subjects[i].repairs;
        g_autofree char *text = tg__repairs_text(repairs);
        tg__table_row(table, "ssffffsffs", m->name, m->is_outlier ? "yes" : "no",
                      study->left_out_mm[i], m->coverage_mm, m->largest_gap_mm, study->scales[i],
                      text, repairs->largest_move_mm, repairs->mean_move_mm,
                      study->subjects[i].is_mirrored ? "yes" : "no");
    }
    return table;
}

static tg__table *scores_table(const tg__shape_study *study)
{
    size_t modes = study->model->pca->mode_count;
    tg__table *table = tg__table_new("name", NULL);
    for (size_t m = 0; m < modes; m++)
        tg__table_cells(table, "o", json_sprintf("mode_%zu_sd", m + 1));
    for (size_t i = 0; i < study->count; i++) {
        tg__table_row(table, "s", study->members[i].name);
        for (size_t m = 0; m < modes; m++)
            tg__table_cells(table, "f", study->scores_sd[i * modes + m]);
    }
    return table;
}

static tg__table *quality_table(const tg__shape_study *study)
{
    const tg__shape_quality *both[] = {&study->before, &study->after};
    tg__table *table =
        tg__table_new("stage", "modes", "compactness", "generalisation_mm", "specificity_mm", NULL);
    for (int i = 0; i < 2; i++)
        for (size_t m = 0; m <= both[i]->modes; m++)
            tg__table_row(table, "szfff", i ? "after" : "before", m, both[i]->compactness[m],
                          both[i]->generalisation_mm[m], both[i]->specificity_mm[m]);
    return table;
}

tg_status tg__write_shape_tables(tg__output *output, const tg__shape_study *study)
{
    g_autoptr(tg__table) subjects = tg__shape_subjects_table(study), scores = scores_table(study),
                         quality = quality_table(study);
    TG_TRY(tg__table_write(output, "subjects.csv", subjects));
    TG_TRY(tg__table_write(output, "scores.csv", scores));
    return tg__table_write(output, "quality.csv", quality);
}

char *tg__mirrored_names(const tg__shape_study *study)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < study->count; i++)
        if (study->subjects[i].is_mirrored)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", study->members[i].name);
    return g_string_free(names, false);
}

char *tg__shape_summary_text(const tg__shape_study *study)
{
    const tg_shape_summary *s = &study->summary;
    const tg_mesh_facts *mean = &study->mean_facts;
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "subjects           %zu (%zu repaired, %zu outlying)\n",
                           s->subjects, s->repaired, s->outliers);
    if (!study->model->is_spherical) {
        g_string_append_printf(text, "template           %zu %s, ", mean->pieces,
                               mean->pieces == 1 ? "piece" : "pieces");
        g_string_append_printf(text, mean->genus < 0 ? "open\n" : "genus %d\n", (int)mean->genus);
    }
    g_string_append_printf(text, "landmarks          %zu, after %zu iterations\n", s->landmarks,
                           s->iterations);
    if (s->modes_for_95_percent)
        g_string_append_printf(text, "modes for 95%%      %zu (the first holds %.1f%%)\n",
                               s->modes_for_95_percent, 100 * s->first_mode_share);
    g_string_append_printf(text, "left-out error     %.3g mm (%.3g mm before the warps)\n",
                           s->generalisation_mm, s->generalisation_before_mm);
    g_string_append_printf(text, "worst coverage     %.3g mm\n", s->worst_coverage_mm);
    g_autoptr(json_t) lines = study->groups.count ? tg__group_sentences(&study->groups) : NULL;
    for (size_t i = 0; i < json_array_size(lines); i++)
        g_string_append_printf(text, "%s\n", json_string_value(json_array_get(lines, i)));
    return g_string_free(text, false);
}
