#include "Jobs/Shape/study.h"

enum {
    SLIDERS = 6,
    MOST_SHOWN_POINTS = 60000,
    MOST_SHOWN = 20,
    STILL_SIDE = 420
};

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
    const tg__specimen *s = &study->subjects[i];
    const tg__repairs *r = &s->repairs;
    return json_pack(
        "{so s{sI sI sI sI so so} so so so so so sb so}", "name", tg__json_text(m->name), "repairs",
        "pieces", (json_int_t)r->pieces, "cavities", (json_int_t)r->cavities, "holes",
        (json_int_t)r->holes, "handles", (json_int_t)r->handles, "mean_move_mm",
        tg__json_number(r->mean_move_mm), "largest_move_mm", tg__json_number(r->largest_move_mm),
        "angle_distortion", tg__json_number(s->distortion.angle), "area_distortion",
        tg__json_number(s->distortion.area), "coverage_mm", tg__json_number(m->coverage_mm),
        "largest_gap_mm", tg__json_number(m->largest_gap_mm), "left_out_mm",
        tg__json_number(study->left_out_mm[i]), "outlier", m->is_outlier, "to_model",
        tg__json_transform(&study->moves[i]));
}

/* A failure's message without the folders of the path in it. */
static char *skip_reason(const tg__shape_member *member, const tg__specimen *subject)
{
    g_autofree char *folder = g_path_get_dirname(member->path);
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    GString *reason = g_string_new(member->failure);
    g_autofree char *name = tg__specimen_file_name(subject, member->path);
    g_string_replace(reason, member->path, name, 0);
    g_string_replace(reason, prefix, "", 0);
    return g_string_free(reason, false);
}

static json_t *results_of(const tg__shape_study *study)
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
    for (size_t i = study->count; i < study->count + study->skipped; i++) {
        g_autofree char *reason = skip_reason(&study->members[i], &study->subjects[i]);
        json_array_append_new(skipped,
                              json_pack("{so so}", "name", tg__json_text(study->members[i].name),
                                        "reason", tg__json_text(reason)));
    }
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
    return results;
}

static tg__table *subjects_table(const tg__shape_study *study)
{
    tg__table *table =
        tg__table_new("name", "outlier", "left_out_mm", "coverage_mm", "largest_gap_mm", "scale",
                      "repaired", "repair_largest_mm", "repair_mean_mm", NULL);
    for (size_t i = 0; i < study->count; i++) {
        const tg__shape_member *m = &study->members[i];
        const tg__repairs *repairs = &study->subjects[i].repairs;
        g_autofree char *text = tg__repairs_text(repairs);
        tg__table_row(table, "ssffffsff", m->name, m->is_outlier ? "yes" : "no",
                      study->left_out_mm[i], m->coverage_mm, m->largest_gap_mm,
                      1 / cbrt(tg__determinant(&study->moves[i])), text, repairs->largest_move_mm,
                      repairs->mean_move_mm);
    }
    return table;
}

static tg_status scores_table(tg__table **out, const tg__shape_study *study)
{
    const tg__pca *pca = study->model->pca;
    g_autofree double *scores = NULL;
    TG_ALLOCATE(scores, pca->mode_count);
    *out = tg__table_new("name", NULL);
    for (size_t m = 0; m < pca->mode_count; m++)
        tg__table_cells(*out, "o", json_sprintf("mode_%zu_sd", m + 1));
    for (size_t i = 0; i < study->count; i++) {
        tg__pca_project(scores, pca, (float *)study->aligned + i * pca->dimensions,
                        pca->mode_count);
        tg__table_row(*out, "s", study->members[i].name);
        for (size_t m = 0; m < pca->mode_count; m++)
            tg__table_cells(*out, "f", scores[m] / sqrt(pca->variances[m]));
    }
    return TG_OK;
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

static json_t *counting(size_t count)
{
    json_t *numbers = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(numbers, json_integer((json_int_t)i));
    return numbers;
}

static void add_curve(json_t *plot, const char *name, json_t *values)
{
    tg__plot_add(plot, name, "line", counting(json_array_size(values)), json_incref(values));
}

static void add_quality(tg__page *page, const json_t *results)
{
    static const char *const plots[][3] = {
        {"compactness", "Compactness", "share of the variance"},
        {"generalisation_mm", "Generalisation", "error of a subject left out (mm)"},
        {"specificity_mm", "Specificity", "random shape to nearest subject (mm)"}};
    tg__page_section(page, "Quality");
    tg__page_text(page,
                  "Before is with each sphere only turned into place; after is with the warps. "
                  "Distances are means over the landmarks, and lower is better.");
    json_t *cost = tg__plot_new("Cost", "iteration", "description length");
    add_curve(cost, "cost", json_object_get(results, "cost"));
    tg__page_widget(page, "plot", cost, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(plots); i++) {
        json_t *plot = tg__plot_new(plots[i][1], "modes", plots[i][2]), *quality;
        const char *stage;
        json_object_foreach(json_object_get(results, "quality"), stage, quality)
            add_curve(plot, stage, json_object_get(quality, plots[i][0]));
        tg__page_widget(page, "plot", plot, NULL);
    }
}

tg_status tg__shape_still(GBytes **out, const tg_mesh *mesh, const float *values,
                          const tg__colour_scale *scale)
{
    g_autoptr(tg__picture) picture = NULL;
    TG_TRY(tg__picture_of_mesh(&picture, mesh, values, scale, STILL_SIDE));
    return tg__picture_png(out, picture);
}

static tg_status add_modes(tg__page *page, const tg__shape_study *study, const tg_mesh *mean,
                           const tg_transform *frame)
{
    const tg__pca *pca = study->model->pca;
    g_autofree float *shifts = NULL;
    g_autoptr(GBytes) still = NULL;
    TG_ALLOCATE(shifts, pca->dimensions);
    TG_TRY(tg__shape_still(&still, mean, NULL, NULL));
    json_t *modes = json_array();
    for (size_t m = 0; m < MIN(study->after.modes, SLIDERS); m++) {
        for (size_t d = 0; d < pca->dimensions; d++)
            shifts[d] = (float)(pca->modes[m * pca->dimensions + d] * sqrt(pca->variances[m]));
        double share = study->after.compactness[m + 1] - study->after.compactness[m];
        json_array_append_new(modes,
                              json_pack("{so sf}", "shifts",
                                        tg__pack_floats(shifts, pca->dimensions), "share", share));
    }
    const double(*f)[4] = frame->m;
    tg__page_section(page, "Modes");
    tg__page_widget(page, "modes",
                    json_pack("{so so s[fff] s[fff]}", "mean", tg__pack_mesh(mean), "modes", modes,
                              "eye", f[0][2], f[1][2], f[2][2], "up", f[0][1], f[1][1], f[2][1]),
                    still);
    return TG_OK;
}

/* Lays subjects side by side as one mesh, the outliers first, and lists their names. */
static tg_status lay_out(tg_mesh **out, GString *names, const tg__shape_study *study,
                         const tg_transform *frame, const double variances[3])
{
    const tg_mesh *landmarks = study->model->landmarks;
    size_t n = landmarks->vertex_count, faces = landmarks->triangle_count, placed = 0;
    size_t count = MIN(study->count, CLAMP(MOST_SHOWN_POINTS / n, 2, MOST_SHOWN));
    double width = 4.4 * sqrt(variances[0]), height = 4.8 * sqrt(variances[1]);
    size_t columns = (size_t)fmax(round(sqrt(2 * (double)count * height / width)), 1);
    tg_transform inwards = tg__inverse(*frame);
    TG_TRY(tg_mesh_new(out, count * n, count * faces));
    for (size_t pass = 0; pass < 2 * study->count && placed < count; pass++) {
        size_t i = pass % study->count, row = placed / columns;
        if (study->members[i].is_outlier != (pass < study->count))
            continue;
        tg__vec place = tg__vec_of(width * (double)(placed % columns), -height * (double)row, 0);
        for (size_t j = 0; j < n; j++)
            tg__store((*out)->vertices[placed * n + j],
                      tg__add(place, tg__apply(&inwards, tg__load(study->aligned[i * n + j]))));
        for (size_t k = 0; k < 3 * faces; k++)
            (*out)->triangles[placed * faces + k / 3][k % 3] =
                placed * n + landmarks->triangles[k / 3][k % 3];
        g_string_append_printf(names, "%s%s", placed++ ? ", " : "", study->members[i].name);
    }
    return TG_OK;
}

static tg_status add_correspondence(tg__page *page, const tg__shape_study *study,
                                    const tg_transform *frame, const double variances[3])
{
    static const tg__colour_scale scales[] = {{TG__SEQUENTIAL, 0, 180}, {TG__DIVERGING, -180, 180}};
    static const char *const labels[] = {"φ, from the pole", "θ, longitude"};
    const tg_mesh *landmarks = study->model->landmarks;
    g_autoptr(tg_mesh) all = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(json_t) scenes = json_array();
    g_autoptr(GBytes) still = NULL;
    g_autofree float *angles = NULL;
    TG_TRY(lay_out(&all, names, study, frame, variances));
    TG_ALLOCATE(angles, all->vertex_count);
    for (int i = 0; i < 2; i++) {
        for (size_t v = 0; v < all->vertex_count; v++)
            angles[v] =
                tg__sphere_angle(tg__load(landmarks->vertices[v % landmarks->vertex_count]), i);
        json_t *scene = tg__scene_new(labels[i], labels[i], "°", &scales[i]);
        json_t *entry = tg__scene_add(scene, all, angles);
        json_object_update_new(
            scene, json_pack("{s[iii] s[iii] sf}", "eye", 0, 0, 1, "up", 0, 1, 0, "zoom", 1.4));
        json_array_append_new(scenes, scene);
        if (i > 0)
            json_object_set_new(entry, "mesh", json_pack("[ii]", 0, 0));
        else
            TG_TRY(tg__shape_still(&still, all, angles, &scales[i]));
    }
    tg__page_section(page, "Correspondence");
    tg__page_text(page, "Equal colours correspond. Row by row, any outliers first: %s.",
                  names->str);
    tg__page_widget(page, "view", json_pack("{sO}", "scenes", scenes), still);
    return TG_OK;
}

static void add_summary(tg__page *page, const tg__shape_study *study, const json_t *results)
{
    const tg_shape_summary *s = &study->summary;
    g_autoptr(json_t) lines = json_array();
    json_t *skipped = json_object_get(results, "skipped");
    for (size_t i = 0; i < study->count; i++)
        if (study->members[i].is_outlier) {
            g_autofree char *line = g_strdup_printf(
                "%s is an outlier: the others rebuild it to %.3g mm, against %.3g mm on average.",
                study->members[i].name, study->left_out_mm[i], s->generalisation_mm);
            json_array_append_new(lines, tg__json_text(line));
        }
    for (size_t i = 0; i < study->skipped; i++)
        json_array_append_new(
            lines,
            json_sprintf("Left out: %s",
                         json_string_value(json_object_get(json_array_get(skipped, i), "reason"))));
    if (!study->found.converged)
        json_array_append_new(lines,
                              json_string("The iterations ran out before the cost settled."));
    if (json_array_size(lines))
        tg__page_banner(page, "inconclusive", "Worth a look", lines);
    tg__page_figure(page, "Subjects", "%zu", s->subjects);
    tg__page_figure(page, "Repaired", "%zu", s->repaired);
    tg__page_figure(page, "Modes for 95%", "%zu", s->modes_for_95_percent);
    tg__page_figure(page, "Left-out error", "%.3g mm", s->generalisation_mm);
    tg__page_figure(page, "Before the warps", "%.3g mm", s->generalisation_before_mm);
    tg__page_figure(page, "Worst coverage", "%.3g mm", s->worst_coverage_mm);
}

static void add_subjects(tg__page *page, const tg__table *subjects, const tg__table *scores,
                         size_t modes)
{
    tg__page_section(page, "Subjects");
    if (modes >= 2) {
        json_t *plot = tg__plot_new("Scores", "mode 1 (SD)", "mode 2 (SD)"), *x = json_array(),
               *y = json_array();
        for (size_t row = 1; row < json_array_size(scores); row++) {
            json_array_append(x, json_array_get(json_array_get(scores, row), 1));
            json_array_append(y, json_array_get(json_array_get(scores, row), 2));
        }
        tg__plot_add(plot, "subjects", "points", x, y);
        tg__page_widget(page, "plot", plot, NULL);
    }
    tg__page_text(
        page, "Left out is the error when a model of the others rebuilds the subject. Coverage is "
              "the mean distance from its surface to its landmark mesh.");
    tg__page_table(page, subjects);
}

tg_status tg__shape_report_write(tg__output *output, const tg__shape_study *study)
{
    g_autoptr(json_t) results = results_of(study);
    g_autoptr(tg__table) subjects = subjects_table(study), quality = quality_table(study),
                         scores = NULL;
    g_autoptr(tg_mesh) mean = NULL;
    TG_TRY(scores_table(&scores, study));
    TG_TRY(tg__table_write(output, "subjects.csv", subjects));
    TG_TRY(tg__table_write(output, "scores.csv", scores));
    TG_TRY(tg__table_write(output, "quality.csv", quality));
    TG_TRY(tg__results_write(output, results));

    g_autofree char *subtitle =
        g_strdup_printf("%zu subjects, %zu landmarks", study->count, study->summary.landmarks);
    g_autoptr(tg__page) page = tg__page_new("Shape model", subtitle);
    tg_transform frame;
    double variances[3];
    TG_TRY(tg_shape_sample(&mean, study->model, NULL, 0));
    TG_TRY(tg__principal_frame(&frame, variances, mean->vertices, NULL, mean->vertex_count));
    add_summary(page, study, results);
    TG_TRY(add_modes(page, study, mean, &frame));
    TG_TRY(add_correspondence(page, study, &frame, variances));
    add_quality(page, results);
    add_subjects(page, subjects, scores, study->model->pca->mode_count);
    return tg__page_write(output, page, results);
}
