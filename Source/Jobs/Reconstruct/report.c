/* What `reconstruct build` and `reconstruct fit` write for people. */
#include "Jobs/Reconstruct/database.h"

#include "Core/order.h"
#include "IO/files.h"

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
    for (int inner = 0; inner < 2; inner++) {
        g_autofree char *name = g_strconcat(title, inner ? ": organs" : ": skin", NULL);
        json_t *scene = tg__scene_new(name, label, "mm", values ? scale : NULL);
        for (size_t p = 0; p < (inner ? anatomy->part_count : 1); p++) {
            bool veil = inner && !p;
            json_t *entry =
                tg__scene_add(scene, &anatomy->parts[p],
                              values && !veil ? values + tg__part_start(anatomy, p) : NULL);
            if (veil)
                json_object_set_new(entry, "opacity", json_real(0.18));
        }
        if (balls)
            json_object_set(scene, "points", balls);
        json_object_set_new(scene, "refit", json_boolean(!inner));
        json_array_append_new(scenes, scene);
    }
}

static tg_status add_view(tg__page *page, const char *title, const char *label,
                          const tg__anatomy *anatomy, const float *values, json_t *balls)
{
    size_t count = anatomy->point_count - anatomy->landmark_count;
    tg__colour_scale scale = {TG__SEQUENTIAL, 0,
                              values ? tg__quantile(values, NULL, count, 0.99) : 1};
    g_autoptr(tg__picture) picture = NULL;
    g_autoptr(GBytes) still = NULL;
    TG_TRY(tg__picture_of_mesh(&picture, anatomy->parts, values, &scale, 360));
    TG_TRY(tg__picture_png(&still, picture));
    json_t *scenes = json_array();
    tg__add_anatomy_scenes(scenes, title, label, anatomy, values, &scale, balls);
    tg__page_widget(page, "view", json_pack("{so}", "scenes", scenes), still);
    return TG_OK;
}

static tg_status add_average(tg__page *page, const tg_database *database)
{
    g_autoptr(tg__cohort) cohort = NULL;
    TG_TRY(tg__cohort_new(&cohort, database->atlas, TG__NO_GROUP, SIZE_MAX));
    const tg__anatomy *mean = cohort->average.shape;
    g_autofree float *spread = NULL, (*normals)[3] = NULL;
    TG_ALLOCATE(spread, mean->point_count);
    TG_ALLOCATE_ZEROS(normals, mean->point_count);
    tg__anatomy_normals(normals, mean, mean->points);
    for (size_t v = 0; v < mean->point_count; v++) {
        double sum = 0;
        for (size_t s = 0; s < cohort->count; s++) {
            tg__vec away =
                tg__sub(tg__load(cohort->members[s]->shape->points[v]), tg__load(mean->points[v]));
            sum += pow(tg__dot(away, tg__load(normals[v])), 2);
        }
        spread[v] = (float)sqrt(sum / (double)(cohort->count - 1));
    }
    g_autoptr(json_t) balls = json_array();
    tg__add_balls(balls, mean->landmarks, mean->landmark_count, "landmark", "#d55e00");
    tg__page_section(page, "Average model");
    return add_view(page, "Average", "Standard deviation between subjects", mean, spread, balls);
}

tg_status tg__database_report(tg__output *output, const tg_database *database)
{
    g_autoptr(json_t) results = tg__results_new("reconstruct build");
    g_autoptr(tg__table) table = tg__table_new("name", "group", "residual_mm", NULL);
    g_autoptr(tg__page) page =
        tg__page_new("Reconstruction database", "Subjects in correspondence");
    for (size_t s = 0; s < database->count; s++)
        tg__table_row(table, "ssf", database->names->pdata[s],
                      database->groups[s] < 0 ? ""
                                              : database->group_names->pdata[database->groups[s]],
                      database->atlas->members[s].residual_mm);
    json_object_set_new(results, "subjects", json_integer((json_int_t)database->count));
    tg__json_set_number(results, "residual_mm", tg_database_residual_mm(database));
    tg__page_figure(page, "Subjects", "%zu", database->count);
    tg__page_figure(page, "Organs", "%zu", database->organ_count);
    tg__page_figure(page, "Landmarks", "%u", database->landmark_names->len);
    tg__page_figure(page, "Mean residual", "%.3g mm", tg_database_residual_mm(database));
    TG_TRY(add_average(page, database));
    tg__page_section(page, "Subjects");
    tg__page_text(page,
                  "The residual is the mean distance from a subject's surfaces to the template "
                  "as it fits them. Look again at a subject whose residual stands out.");
    tg__page_table(page, table);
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
    tg__add_balls(balls, fit->points_mm, fit->point_count, "digitised", "#1b2430");
    tg__add_balls(balls, next, isfinite(fit->next_point_gain), "digitise next", "#ff3b00");
    return add_view(page, "Fit", "Standard deviation along the normal", anatomy,
                    sd_mm->len ? (float *)sd_mm->data : NULL, balls);
}

static json_t *json_of_next_point(tg__page *page, const tg_reconstruction *fit)
{
    const double *at = fit->next_point_mm;
    if (!isfinite(fit->next_point_gain))
        return json_pack("{sn ss}", "position_mm", "undefined", "only the posterior suggests one");
    tg__page_figure(page, "Digitise next at", "%.0f, %.0f, %.0f", at[0], at[1], at[2]);
    return json_pack("{so sf}", "position_mm", tg__json_numbers(at, 3), "variance_removed",
                     fit->next_point_gain);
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
    g_autoptr(tg__table) points = tg__table_new("x", "y", "z", "miss_mm", NULL);
    g_autoptr(tg__page) page =
        tg__page_new("Reconstruction from points", "An estimate from other subjects, not a scan");
    json_object_set_new(results, "method", json_string(fit->method));
    json_object_set_new(results, "points", json_integer((json_int_t)fit->point_count));
    json_object_set_new(results, "landmarks", json_integer((json_int_t)fit->landmark_count));
    TG_SET_FIELD(results, fit, mean_miss_mm);
    tg__page_figure(page, "Method", "%s", fit->method);
    tg__page_figure(page, "Points (landmarks)", "%zu (%zu)", fit->point_count, fit->landmark_count);
    tg__page_figure(page, "Mean miss at the points", "%.2g mm", fit->mean_miss_mm);
    json_object_set_new(results, "next_point", json_of_next_point(page, fit));
    for (size_t i = 0; i < fit->point_count; i++)
        tg__table_row(points, "ffff", fit->points_mm[i][0], fit->points_mm[i][1],
                      fit->points_mm[i][2], fit->misses_mm[i]);
    tg__page_section(page, "Surfaces");
    TG_TRY(tg__parallel(NULL, 2, draw_or_write, &(writing){fit, output, surfaces, results, page}));
    tg__page_table(page, surfaces);
    tg__page_section(page, "Points");
    tg__page_text(page,
                  "A positive miss lies outside the fitted skin. Digitise a point again if its "
                  "miss stands out.");
    tg__page_table(page, points);
    TG_TRY(tg__table_write(output, "surfaces.csv", surfaces));
    TG_TRY(tg__table_write(output, "misses.csv", points));
    TG_TRY(tg__results_write(output, results));
    TG_TRY(tg__page_write(output, page, results));
    return tg__output_commit(output);
}
