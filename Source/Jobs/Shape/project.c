#include "Jobs/Shape/study.h"

void tg_shape_projection_free(tg_shape_projection *projection)
{
    if (!projection)
        return;
    g_free(projection->scores_sd);
    tg_mesh_free(projection->surface);
    tg_mesh_free(projection->rebuilt);
    g_free(projection);
}

static tg_status find_landmarks(tg_mesh **out, const tg_shape_model *model, tg_mesh *mean,
                                const tg__specimen *subject, int iterations)
{
    g_autofree tg__vec *sphere = NULL;
    g_auto(tg__correspondence) found = {0};
    TG_ALLOCATE(sphere, mean->vertex_count);
    for (size_t j = 0; j < mean->vertex_count; j++)
        sphere[j] = tg__load(model->landmarks->vertices[j]);
    tg__specimen pattern = {.mesh = mean, .guide = mean, .sphere = sphere};
    tg__correspondence_options options = {.landmarks = model->landmarks,
                                          .voxel_mm = model->voxel_mm,
                                          .most_iterations = iterations,
                                          .scaled = model->scaled,
                                          .with_position = true,
                                          .model = model->pca};
    TG_TRY(tg__correspond(&found, subject, 1, &pattern, &options));
    return tg__landmark_mesh(out, model->landmarks, found.after);
}

static tg_status score(tg_shape_projection *p, const tg_shape_model *model, const tg_mesh *mean)
{
    tg_transform move;
    TG_ALLOCATE(p->scores_sd, p->modes);
    TG_TRY(tg__procrustes_fit(&move, p->surface->vertices, mean->vertices, mean->vertex_count,
                              model->scaled));
    TG_TRY(tg_mesh_copy(&p->rebuilt, p->surface));
    tg_mesh_transform(p->rebuilt, &move);
    tg__pca_project(p->scores_sd, model->pca, (float *)p->rebuilt->vertices, p->modes);
    tg__pca_rebuild((float *)p->rebuilt->vertices, model->pca, p->scores_sd, p->modes);
    move = tg__inverse(move);
    tg_mesh_transform(p->rebuilt, &move);
    p->scale = cbrt(tg__determinant(&move));
    for (size_t m = 0; m < p->modes; m++) {
        p->scores_sd[m] /= sqrt(model->pca->variances[m]);
        p->mahalanobis_distance = hypot(p->mahalanobis_distance, p->scores_sd[m]);
    }
    return TG_OK;
}

static tg_status add_view(tg__page *page, const tg_shape_projection *p, const tg__search *rebuilt)
{
    const tg_mesh *surface = p->surface;
    g_autofree tg__hit *hits = NULL;
    g_autofree float *distances = NULL;
    g_autoptr(GBytes) still = NULL;
    TG_ALLOCATE(hits, surface->vertex_count);
    TG_ALLOCATE(distances, surface->vertex_count);
    TG_TRY(tg__search_closest(hits, rebuilt, surface->vertices, NULL, surface->vertex_count,
                              INFINITY));
    for (size_t v = 0; v < surface->vertex_count; v++)
        distances[v] = hits[v].distance;
    tg__colour_scale scale = {TG__DIVERGING, -p->largest_distance_mm, p->largest_distance_mm};
    TG_TRY(tg__shape_still(&still, surface, distances, &scale));
    json_t *scene = tg__scene_new("shape", "The shape beyond the model", "mm", &scale);
    tg__scene_add(scene, surface, distances);
    tg__page_widget(page, "view", json_pack("{s[o]}", "scenes", scene), still);
    return TG_OK;
}

static tg_status write_projection(tg__output *output, const tg_shape_projection *p,
                                  const tg__search *rebuilt, const tg__specimen *subject,
                                  const char *input)
{
    g_autofree char *name = tg__specimen_file_name(subject, input);
    g_autoptr(json_t) results = tg__results_new("shape project");
    g_autoptr(tg__table) scores = tg__table_new("mode", "score_sd", NULL);
    g_autoptr(tg__page) page = tg__page_new("Shape against a model", name);
    json_object_update_new(
        results,
        json_pack("{so so so so so}", "scores_sd", tg__json_numbers(p->scores_sd, p->modes),
                  "mahalanobis_distance", tg__json_number(p->mahalanobis_distance), "scale",
                  tg__json_number(p->scale), "mean_distance_mm",
                  tg__json_number(p->mean_distance_mm), "largest_distance_mm",
                  tg__json_number(p->largest_distance_mm)));
    tg__withhold_identifiers(json_object_get(results, "provenance"), subject->identifiers);
    for (size_t m = 0; m < p->modes; m++)
        tg__table_row(scores, "zf", m + 1, p->scores_sd[m]);
    tg__page_figure(page, "Modes", "%zu", p->modes);
    tg__page_figure(page, "Mahalanobis distance", "%.3g", p->mahalanobis_distance);
    tg__page_figure(page, "Mean distance", "%.3g mm", p->mean_distance_mm);
    tg__page_figure(page, "Largest distance", "%.3g mm", p->largest_distance_mm);
    TG_TRY(add_view(page, p, rebuilt));
    tg__page_table(page, scores);
    TG_TRY(tg__mesh_write(p->surface, tg__output_path(output, "surface.ply")));
    TG_TRY(tg__mesh_write(p->rebuilt, tg__output_path(output, "rebuilt.ply")));
    TG_TRY(tg__table_write(output, "scores.csv", scores));
    TG_TRY(tg__results_write(output, results));
    TG_TRY(tg__page_write(output, page, results));
    return tg__output_commit(output);
}

tg_status tg_shape_project(tg_shape_projection **out, const tg_shape_model *model,
                           const char *input, size_t modes, const char *folder,
                           const tg_shape_options *given)
{
    *out = NULL;
    tg_shape_options options;
    g_autoptr(tg_shape_projection) p = g_new0(tg_shape_projection, 1);
    g_auto(tg__specimen) subject = {0};
    g_autoptr(tg_mesh) mean = NULL;
    g_autoptr(tg__search) rebuilt = NULL;
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__shape_options(&options, given));
    if (modes > model->pca->mode_count)
        return tg__fail(TG_ERROR_ARGUMENT, "the model has %zu modes; ask for at most that many",
                        model->pca->mode_count);
    p->modes = modes ? modes : tg__pca_modes_for(model->pca, 0.95);
    options.features = TG_SHAPE_NO_FEATURES;
    if (folder)
        TG_TRY(tg__output_folder(&output, folder, "shape-project"));
    TG_TRY(tg__specimen_read(&subject, input, &options, true));
    tg__specimen_notices(&subject, input);
    TG_TRY(tg_shape_sample(&mean, model, NULL, 0));
    TG_TRY(find_landmarks(&p->surface, model, mean, &subject, options.iterations));
    TG_TRY(score(p, model, mean));
    TG_TRY(tg__search_new(&rebuilt, p->rebuilt));
    TG_TRY(
        tg__vertex_distances(&p->mean_distance_mm, &p->largest_distance_mm, subject.mesh, rebuilt));
    if (folder)
        TG_TRY(write_projection(output, p, rebuilt, &subject, input));
    *out = g_steal_pointer(&p);
    return TG_OK;
}
