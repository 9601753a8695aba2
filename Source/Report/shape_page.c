/* The page of a shape model. */
#include "Report/shape.h"

enum {
    SLIDERS = 6,
    MOST_SHOWN_POINTS = 60000,
    MOST_SHOWN = 20,
    STILL_SIDE = 420
};

static const double NAME_DROP = 0.45; /* from a shape's centre to its name, in rows */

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

static void add_quality(tg__page *page, const json_t *results, bool is_spherical)
{
    static const char *const plots[][3] = {
        {"compactness", "Compactness", "Share of the variance"},
        {"generalisation_mm", "Generalisation", "Left-out error (mm)"},
        {"specificity_mm", "Specificity", "To the nearest subject (mm)"}};
    tg__page_section(page, "Quality");
    tg__page_text(
        page, "Before is with %s. Distances are means over the landmarks, and lower is better.",
        is_spherical
            ? "each sphere only turned into place; after is with the warps"
            : "the template deformed onto each subject; after is once its landmarks have slid");
    json_t *cost = tg__plot_new("Cost", "Iteration", "Description length");
    add_curve(cost, "cost", json_object_get(results, "cost"));
    tg__page_widget(page, "plot", cost, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(plots); i++) {
        json_t *plot = tg__plot_new(plots[i][1], "Modes", plots[i][2]), *quality;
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

static tg_status add_modes(tg__page *page, const tg__shape_study *study)
{
    const tg_mesh *mean = study->mean;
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
    const double(*f)[4] = study->frame.m;
    tg__page_section(page, "Modes");
    tg__page_widget(page, "modes",
                    json_pack("{so so s[fff] s[fff]}", "mean", tg__pack_mesh(mean), "modes", modes,
                              "eye", f[0][2], f[1][2], f[2][2], "up", f[0][1], f[1][1], f[2][1]),
                    still);
    return TG_OK;
}

/* Lays subjects side by side as one mesh, the outliers first, with a marker that names each. */
static tg_status lay_out(tg_mesh **out, json_t *markers, const tg__shape_study *study)
{
    const tg_mesh *landmarks = study->model->landmarks;
    size_t n = landmarks->vertex_count, faces = landmarks->triangle_count, placed = 0;
    size_t count = MIN(study->count, CLAMP(MOST_SHOWN_POINTS / n, 2, MOST_SHOWN));
    /* In SDs of the mean's points: a little more than a shape is wide, and high. */
    double width = 4.4 * sqrt(study->spreads[0]), height = 4.8 * sqrt(study->spreads[1]);
    size_t columns = (size_t)fmax(round(sqrt(2 * (double)count * height / width)), 1);
    tg_transform inwards = tg__inverse(study->frame);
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
        place.y -= NAME_DROP * height;
        json_array_append_new(markers,
                              json_pack("{so so ss}", "position", tg__json_numbers(place.at, 3),
                                        "label", tg__json_text(study->members[i].name), "tone",
                                        study->members[i].is_outlier ? "inconclusive" : "plain"));
        placed++;
    }
    return TG_OK;
}

/* Two coordinates of a landmark: its angles on the sphere, or else its place along the mean's two
 * longest axes. */
static float coordinate_of(const tg__shape_study *study, const tg_transform *inwards,
                           size_t landmark, int which)
{
    if (study->model->is_spherical)
        return tg__sphere_angle(tg__load(study->model->landmarks->vertices[landmark]), which);
    return (float)tg__apply(inwards, tg__load(study->mean->vertices[landmark])).at[which];
}

static tg_status add_correspondence(tg__page *page, const tg__shape_study *study)
{
    static const char *const labels[][2] = {{"Along the mean's length", "Across it"},
                                            {"φ, from the pole", "θ, longitude"}};
    bool is_spherical = study->model->is_spherical;
    tg_transform inwards = tg__inverse(study->frame);
    g_autoptr(tg_mesh) all = NULL;
    g_autoptr(json_t) scenes = json_array(), markers = json_array();
    g_autoptr(GBytes) still = NULL;
    g_autofree float *values = NULL;
    TG_TRY(lay_out(&all, markers, study));
    TG_ALLOCATE(values, all->vertex_count);
    for (int i = 0; i < 2; i++) {
        double reach = is_spherical ? 180 : 2 * sqrt(study->spreads[i]);
        tg__colour_scale scale = {i ? TG__DIVERGING : TG__SEQUENTIAL,
                                  is_spherical && !i ? 0 : -reach, reach};
        for (size_t v = 0; v < all->vertex_count; v++)
            values[v] = coordinate_of(study, &inwards, v % study->mean->vertex_count, i);
        const char *label = labels[is_spherical][i];
        json_t *scene = tg__scene_new(label, label, is_spherical ? "°" : "mm", &scale);
        json_t *entry = tg__scene_add(scene, all, values);
        json_object_update_new(scene, json_pack("{s[iii] s[iii] sf sO}", "eye", 0, 0, 1, "up", 0, 1,
                                                0, "zoom", 1.4, "markers", markers));
        json_array_append_new(scenes, scene);
        if (i > 0)
            json_object_set_new(entry, "mesh", json_pack("[ii]", 0, 0));
        else
            TG_TRY(tg__shape_still(&still, all, values, &scale));
    }
    tg__page_section(page, "Correspondence");
    tg__page_text(page, "Equal colours correspond. %zu of the %zu subjects, any outliers first.",
                  json_array_size(markers), study->count);
    tg__page_widget(page, "view", json_pack("{sO}", "scenes", scenes), still);
    return TG_OK;
}

static void add_answer(tg__page *page, const tg__shape_study *study)
{
    const tg_shape_summary *s = &study->summary;
    double worst_mm = 0;
    for (size_t i = 0; i < study->count; i++)
        worst_mm = fmax(worst_mm, study->left_out_mm[i]);
    g_autofree char *headline =
        g_strdup_printf("%zu %s 95%% of how %zu shapes vary", s->modes_for_95_percent,
                        s->modes_for_95_percent == 1 ? "mode holds" : "modes hold", s->subjects);
    g_autoptr(json_t) lines = json_pack(
        "[o]",
        isfinite(s->generalisation_mm)
            ? json_sprintf("A subject that is left out is rebuilt from the others to %.3g mm "
                           "on average, and to %.3g mm at worst.",
                           s->generalisation_mm, worst_mm)
            : json_string("They are too few to tell how well it suits a new one."));
    tg__page_banner(page, "plain", headline, lines);
}

static void add_summary(tg__page *page, const tg__shape_study *study, const json_t *results)
{
    const tg_shape_summary *s = &study->summary;
    g_autoptr(json_t) lines = json_array();
    add_answer(page, study);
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
    for (size_t i = 0; i < study->count; i++)
        if (study->members[i].missing_traits) {
            g_autofree char *line =
                g_strdup_printf("%s lacks a piece, hole or handle that most subjects have.",
                                study->members[i].name);
            json_array_append_new(lines, tg__json_text(line));
        }
    if (!study->found.converged)
        json_array_append_new(lines,
                              json_string("The iterations ran out before the cost settled."));
    if (json_array_size(lines))
        tg__page_banner(page, "inconclusive", "Worth a look", lines);
    g_autofree char *mirrored = tg__mirrored_names(study);
    if (*mirrored)
        tg__page_text(page, "Mirrored to match the others: %s.", mirrored);
    tg__page_figure(page, "Subjects", "%zu", s->subjects);
    tg__page_figure(page, "Repaired", "%zu", s->repaired);
    tg__page_figure(page, "Modes for 95%", "%zu", s->modes_for_95_percent);
    tg__page_figure(page, "Left-out error", "%.3g mm", s->generalisation_mm);
    tg__page_figure(page, "Before the warps", "%.3g mm", s->generalisation_before_mm);
    tg__page_figure(page, "Worst coverage", "%.3g mm", s->worst_coverage_mm);
}

static void add_subjects(tg__page *page, const tg__shape_study *study)
{
    size_t modes = study->model->pca->mode_count;
    g_autoptr(tg__table) subjects = tg__shape_subjects_table(study);
    tg__page_section(page, "Subjects");
    if (modes >= 2) {
        json_t *plot = tg__plot_new("Scores", "Mode 1 (SD)", "Mode 2 (SD)"), *names = json_array(),
               *x = json_array(), *y = json_array();
        for (size_t i = 0; i < study->count; i++) {
            json_array_append_new(x, tg__json_number(study->scores_sd[i * modes]));
            json_array_append_new(y, tg__json_number(study->scores_sd[i * modes + 1]));
            json_array_append_new(names, tg__json_text(study->members[i].name));
        }
        tg__plot_add(plot, "subjects", "points", x, y);
        tg__plot_name_points(plot, names, NULL);
        tg__page_widget(page, "plot", plot, NULL);
    }
    tg__page_text(
        page, "Left out is the error when a model of the others rebuilds the subject. Coverage is "
              "the mean distance from its surface to its landmark mesh.");
    tg__page_table_as(page, subjects, "Subject", "Outlier", "Left out (mm)", "Coverage (mm)",
                      "Largest gap (mm)", "Scale", "Repaired", "Largest repair (mm)",
                      "Mean repair (mm)", "Mirrored", NULL);
}

tg_status tg__write_shape_page(tg__output *output, const tg__shape_study *study,
                               const json_t *results)
{
    g_autofree char *subtitle = g_strdup_printf("%zu subjects, %zu landmarks on a %s", study->count,
                                                study->summary.landmarks,
                                                study->model->is_spherical ? "sphere" : "template");
    g_autoptr(tg__page) page = tg__page_new("Shape model", subtitle);
    if (study->groups.count) {
        TG_TRY(tg__page_groups(page, study));
        tg__page_section(page, "The model");
    }
    add_summary(page, study, results);
    TG_TRY(add_modes(page, study));
    TG_TRY(add_correspondence(page, study));
    add_quality(page, results, study->model->is_spherical);
    add_subjects(page, study);
    return tg__page_write(output, page, results);
}
