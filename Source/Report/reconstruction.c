#include "Report/reconstruction.h"

#include "Core/order.h"
#include "IO/files.h"

enum {
    STILL_PIXELS = 360
};
static const double SKIN_OPACITY = 0.18;
static const double COLOURED_SHARE = 0.99; /* of the values lie within a colour bar */

char *tg__surface_name(int64_t label)
{
    return label ? g_strdup_printf("organ-%" G_GINT64_FORMAT, label) : g_strdup("outer");
}

void tg__add_balls(json_t *balls, float (*points)[3], size_t count, const char *name,
                   const char *colour)
{
    for (size_t i = 0; i < count; i++)
        json_array_append_new(balls,
                              json_pack("{so ss ss}", "position", tg__json_floats(points[i], 3),
                                        "name", name, "colour", colour));
}

void tg__add_anatomy_scenes(json_t *scenes, const char *title, const char *label,
                            const tg__anatomy *anatomy, const float *values,
                            const tg__colour_scale *scale, json_t *balls)
{
    bool has_organs = anatomy->part_count > 1;
    for (int inner = has_organs; inner >= 0; inner--) {
        g_autofree char *name = g_strconcat(title, inner ? ": organs" : ": skin", NULL);
        json_t *scene = tg__scene_new(name, label, "mm", values ? scale : NULL);
        for (size_t p = 0; p < (inner ? anatomy->part_count : 1); p++) {
            bool is_faint = inner && !p;
            json_t *entry =
                tg__scene_add(scene, &anatomy->parts[p],
                              values && !is_faint ? values + tg__part_start(anatomy, p) : NULL);
            if (is_faint)
                json_object_set_new(entry, "opacity", json_real(SKIN_OPACITY));
        }
        if (balls)
            json_object_set(scene, "points", balls);
        json_object_set_new(scene, "refit", json_boolean(inner == has_organs));
        json_array_append_new(scenes, scene);
    }
}

static tg_status add_view(tg__page *page, const char *title, const char *label,
                          const tg__anatomy *anatomy, const float *values, json_t *balls)
{
    size_t count = anatomy->point_count - anatomy->landmark_count;
    tg__colour_scale scale = {TG__SEQUENTIAL, 0,
                              values ? tg__quantile(values, NULL, count, COLOURED_SHARE) : 1};
    g_autoptr(tg__picture) picture = NULL;
    g_autoptr(GBytes) still = NULL;
    TG_TRY(tg__picture_of_mesh(&picture, anatomy->parts, values, &scale, STILL_PIXELS));
    TG_TRY(tg__picture_png(&still, picture));
    json_t *scenes = json_array();
    tg__add_anatomy_scenes(scenes, title, label, anatomy, values, &scale, balls);
    tg__page_widget(page, "view", json_pack("{so}", "scenes", scenes), still);
    return TG_OK;
}

/* NULL for a subject like the rest. */
static char *finding_of(const tg__database_facts *f, size_t subject)
{
    const tg__subject_review *r = &f->reviews[subject];
    if (r->is_misplaced && r->lies_at != r->organ)
        return g_strdup_printf("Organ %" G_GINT64_FORMAT
                               " lies where the others have organ %" G_GINT64_FORMAT
                               ": check whether its labels are swapped.",
                               f->organs[r->organ], f->organs[r->lies_at]);
    if (r->is_misplaced)
        return g_strdup_printf("Organ %" G_GINT64_FORMAT " lies %.0f mm from its usual place.",
                               f->organs[r->organ], r->organ_offset_mm);
    return r->fits_badly ? g_strdup("The template fits it badly.") : NULL;
}

static void plot_subjects(tg__page *page, const tg__database_facts *f)
{
    json_t *plot = tg__plot_new("Subjects", "Residual (mm)", "Largest organ offset (mm)");
    json_t *x = json_array(), *y = json_array(), *names = json_array();
    for (size_t s = 0; s < f->count; s++) {
        json_array_append_new(x, tg__json_number(f->reviews[s].residual_mm));
        json_array_append_new(y, tg__json_number(f->reviews[s].organ_offset_mm));
        json_array_append_new(names, tg__json_text(f->names[s]));
    }
    tg__plot_add(plot, "subjects", "points", x, y);
    tg__plot_name_points(plot, names, NULL);
    tg__page_widget(page, "plot", plot, NULL);
}

tg_status tg__write_database_report(tg__output *output, const tg__database_facts *f)
{
    g_autoptr(json_t) results = tg__results_new("reconstruct build"), lines = json_array(),
                      balls = json_array();
    g_autoptr(tg__table) table =
        tg__table_new("name", "group", "residual_mm", "organ_offset_mm", "finding", NULL);
    json_t *findings = json_object();
    for (size_t s = 0; s < f->count; s++) {
        g_autofree char *finding = finding_of(f, s), *name = g_utf8_make_valid(f->names[s], -1);
        tg__table_row(table, "ssffs", name, f->groups[s], f->reviews[s].residual_mm,
                      f->reviews[s].organ_offset_mm, finding ? finding : "");
        if (finding) {
            json_object_set_new(findings, name, json_string(finding));
            json_array_append_new(lines, json_sprintf("%s: %s", name, finding));
        }
    }
    json_object_update_new(results,
                           json_pack("{sI so so}", "subjects", (json_int_t)f->count, "residual_mm",
                                     tg__json_number(f->residual_mm), "findings", findings));
    size_t odd = json_array_size(lines);
    g_autofree char *headline = odd ? g_strdup_printf("%zu of %zu subjects %s a second look", odd,
                                                      f->count, odd > 1 ? "need" : "needs")
                                    : g_strdup_printf("The template fits %zu subjects to %.2g mm",
                                                      f->count, f->residual_mm);
    json_array_append_new(
        lines, json_sprintf("%s'reconstruct study' measures how well it predicts a new subject.",
                            odd ? "" : "None stands out from the rest. "));
    g_autoptr(tg__page) page =
        tg__page_new("Reconstruction database", "Subjects in correspondence");
    tg__page_banner(page, odd ? "inconclusive" : "plain", headline, lines);
    tg__page_figure(page, "Subjects", "%zu", f->count);
    tg__page_figure(page, "Organs", "%zu", f->organ_count);
    tg__page_figure(page, "Landmarks", "%zu", f->landmark_count);
    tg__page_figure(page, "Mean residual", "%.3g mm", f->residual_mm);
    tg__page_section(page, "Average model");
    tg__add_balls(balls, f->average->landmarks, f->average->landmark_count, "landmark", "#d55e00");
    TG_TRY(add_view(page, "Average", "Standard deviation between subjects", f->average,
                    f->spread_mm, balls));
    tg__page_section(page, "Subjects");
    tg__page_text(page,
                  "The residual is the mean distance from a subject's surfaces to the template "
                  "as it fits them. An organ's offset is from its median place in the body.");
    if (f->organ_count)
        plot_subjects(page, f);
    tg__page_table_as(page, table, "Subject", "Group", "Residual (mm)", "Largest organ offset (mm)",
                      "Finding", NULL);
    TG_TRY(tg__table_write(output, "subjects.csv", table));
    TG_TRY(tg__results_write(output, results));
    return tg__page_write(output, page, results);
}

static tg_status write_surfaces(tg__output *output, tg__table *table, json_t *results,
                                const tg_reconstruction *fit)
{
    json_t *surfaces = json_object();
    json_object_set_new(results, "surfaces", surfaces);
    for (const tg_fitted_surface *s = fit->surfaces; s < fit->surfaces + fit->surface_count; s++) {
        g_autofree char *name = tg__surface_name(s->label), *ply = g_strconcat(name, ".ply", NULL);
        g_autofree char *vtp = g_strconcat("uncertainty/", name, ".vtp", NULL);
        TG_TRY(tg__mesh_write(s->mesh, tg__output_path(output, ply)));
        if (s->sd_mm)
            TG_TRY(tg__vtp_write(s->mesh, &(tg__array){"sd_mm", .values = s->sd_mm}, 1,
                                 tg__output_path(output, vtp)));
        tg_mesh_facts facts;
        TG_TRY(tg_mesh_describe(&facts, s->mesh));
        tg__table_row(table, "sfff", name, facts.area_mm2, facts.volume_mm3, s->mean_sd_mm);
        json_t *entry = json_object();
        json_object_set_new(surfaces, name, entry);
        TG_SET_FIELD(entry, &facts, area_mm2);
        TG_SET_FIELD(entry, &facts, volume_mm3);
        TG_SET_FIELD(entry, s, mean_sd_mm);
        json_object_set_new(entry, "undefined",
                            tg__json_text(!s->sd_mm      ? "only the posterior has an uncertainty"
                                          : facts.closed ? NULL
                                                         : "an open surface has no volume"));
    }
    return TG_OK;
}

static tg_status add_fit_view(tg__page *page, const tg_reconstruction *fit)
{
    g_autofree tg_mesh *parts = g_new(tg_mesh, fit->surface_count);
    g_autoptr(GArray) sd_mm = g_array_new(false, false, sizeof(float));
    for (size_t p = 0; p < fit->surface_count; p++) {
        parts[p] = *fit->surfaces[p].mesh;
        if (fit->surfaces[p].sd_mm)
            g_array_append_vals(sd_mm, fit->surfaces[p].sd_mm, parts[p].vertex_count);
    }
    g_autoptr(tg__anatomy) anatomy = NULL;
    TG_TRY(tg__anatomy_new(&anatomy, parts, fit->surface_count, NULL, 0));
    g_autoptr(json_t) balls = json_array();
    float next[1][3];
    tg__store(next[0], tg__load_doubles(fit->next_point_mm));
    for (size_t i = 0; i < fit->point_count; i++) {
        bool is_doubtful = i == fit->doubtful_point;
        tg__add_balls(balls, fit->points_mm + i, 1, is_doubtful ? "digitise again" : "digitised",
                      is_doubtful ? "#e6007e" : "#1b2430");
        json_object_set_new(json_array_get(balls, i), "label", tg__json_text(fit->point_names[i]));
    }
    tg__add_balls(balls, next, isfinite(fit->next_point_gain), "digitise next", "#009e73");
    return add_view(page, "Fit", "Standard deviation along the normal", anatomy,
                    sd_mm->len ? (float *)sd_mm->data : NULL, balls);
}

static json_t *json_of_next_point(tg__page *page, const tg_reconstruction *fit)
{
    const double *at = fit->next_point_mm;
    if (!isfinite(fit->next_point_gain))
        return json_pack("{sn ss}", "position_mm", "undefined", "only the posterior suggests one");
    tg__page_figure(page, "Digitise next at (mm)", "%.0f, %.0f, %.0f", at[0], at[1], at[2]);
    return json_pack("{so sf}", "position_mm", tg__json_numbers(at, 3), "variance_removed",
                     fit->next_point_gain);
}

static void add_fit_answer(tg__page *page, const tg_reconstruction *fit)
{
    size_t odd = fit->doubtful_point;
    double organs_mm = 0;
    for (size_t s = 1; s < fit->surface_count; s++)
        organs_mm = fmax(organs_mm, fit->surfaces[s].mean_sd_mm);
    g_autofree char *headline =
        odd != SIZE_MAX ? g_strdup_printf("Digitise point %s again", fit->point_names[odd])
        : fit->surfaces->sd_mm && fit->surface_count == 1
            ? g_strdup_printf("The surface is known to about %.1f mm", fit->surfaces->mean_sd_mm)
        : fit->surfaces->sd_mm
            ? g_strdup_printf("The skin is known to about %.1f mm, and the organs to %.1f mm",
                              fit->surfaces->mean_sd_mm, organs_mm)
            : g_strdup_printf("The fit misses the points by %.2g mm", fit->mean_miss_mm);
    g_autoptr(json_t) lines = json_pack(
        "[o]",
        odd != SIZE_MAX
            ? json_sprintf("It lies %.0f mm from where the other points put it: %.1f standard "
                           "deviations. The fit has bent towards it.",
                           fabsf(fit->left_out_mm[odd]), fit->left_out_sd[odd])
            : json_string(
                  fit->surfaces->sd_mm
                      ? "That is the mean standard deviation; of several organs, the least sure. "
                        "No point disagrees with the others."
                      : "This method does not say how sure it is, nor which point "
                        "disagrees with the others; the posterior does."));
    tg__page_banner(page, odd == SIZE_MAX && fit->surfaces->sd_mm ? "plain" : "inconclusive",
                    headline, lines);
}

static tg_status add_points(tg__output *output, tg__page *page, const tg_reconstruction *fit)
{
    g_autoptr(tg__table) saved =
        tg__table_new("x", "y", "z", "miss_mm", "name", "left_out_mm", "left_out_sd", NULL);
    g_autoptr(tg__table) shown = tg__table_new("Point", "Left-out miss (mm)", "Left-out miss (SD)",
                                               "Miss (mm)", "x (mm)", "y (mm)", "z (mm)", NULL);
    g_autoptr(json_t) names = json_array();
    for (size_t i = 0; i < fit->point_count; i++) {
        const float *at = fit->points_mm[i];
        const char *name = fit->point_names[i];
        tg__table_row(saved, "ffffsff", at[0], at[1], at[2], fit->misses_mm[i], name,
                      fit->left_out_mm[i], fit->left_out_sd[i]);
        tg__table_row(shown, "sffffff", name, fit->left_out_mm[i], fit->left_out_sd[i],
                      fit->misses_mm[i], at[0], at[1], at[2]);
        json_t *own = tg__json_text(name);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (json_equal(own, json_array_get(names, earlier))) {
                g_autoptr(json_t) repeated = own;
                own = json_sprintf("%s (%zu)", json_string_value(repeated), i + 1);
            }
        json_array_append_new(names, own);
    }
    tg__page_section(page, "Points");
    tg__page_text(page,
                  "A positive miss lies outside the skin. The fit bends towards a wrong point, "
                  "so look at its left-out miss: that from the skin which the others give.");
    if (fit->surfaces->sd_mm) {
        json_t *plot = tg__plot_new("Left-out misses", "Point", "Left-out miss (mm)");
        tg__plot_add(plot, "points", "bars", json_incref(names),
                     tg__json_floats(fit->left_out_mm, fit->point_count));
        tg__page_widget(page, "plot", plot, NULL);
    }
    tg__page_table(page, shown);
    return tg__table_write(output, "misses.csv", saved);
}

typedef struct writing {
    const tg_reconstruction *fit;
    tg__output *output;
    tg__table *surfaces;
    json_t *results;
    tg__page *page;
} writing;

static tg_status draw_or_write(size_t task, void *payload)
{
    const writing *job = payload;
    return task ? write_surfaces(job->output, job->surfaces, job->results, job->fit)
                : add_fit_view(job->page, job->fit);
}

tg_status tg_reconstruction_write(const tg_reconstruction *fit, const char *folder)
{
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__output_folder(&output, folder, "reconstruct-fit"));
    g_autoptr(json_t) results = tg__results_new("reconstruct fit");
    g_autoptr(tg__table) surfaces =
        tg__table_new("surface", "area_mm2", "volume_mm3", "mean_sd_mm", NULL);
    g_autoptr(tg__page) page =
        tg__page_new("Reconstruction from points", "An estimate from other subjects, not a scan");
    json_object_set_new(results, "method", json_string(fit->method));
    json_object_set_new(results, "points", json_integer((json_int_t)fit->point_count));
    json_object_set_new(results, "landmarks", json_integer((json_int_t)fit->landmark_count));
    TG_SET_FIELD(results, fit, mean_miss_mm);
    json_object_set_new(results, "doubtful_point",
                        tg__json_text(fit->doubtful_point == SIZE_MAX
                                          ? NULL
                                          : fit->point_names[fit->doubtful_point]));
    add_fit_answer(page, fit);
    tg__page_figure(page, "Method", "%s", fit->method);
    tg__page_figure(page, "Points (landmarks)", "%zu (%zu)", fit->point_count, fit->landmark_count);
    tg__page_figure(page, "Mean miss at the points", "%.2g mm", fit->mean_miss_mm);
    json_object_set_new(results, "next_point", json_of_next_point(page, fit));
    tg__page_section(page, "Surfaces");
    TG_TRY(tg__parallel(NULL, 2, draw_or_write, &(writing){fit, output, surfaces, results, page}));
    tg__page_table_as(page, surfaces, "Surface", "Area (mm²)", "Volume (mm³)",
                      "Mean standard deviation (mm)", NULL);
    TG_TRY(add_points(output, page, fit));
    TG_TRY(tg__table_write(output, "surfaces.csv", surfaces));
    TG_TRY(tg__results_write(output, results));
    TG_TRY(tg__page_write(output, page, results));
    return tg__output_commit(output);
}
