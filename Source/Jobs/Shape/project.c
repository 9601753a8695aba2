#include "Jobs/Shape/study.h"

#include "Shape/population.h"
#include "Shape/pose.h"
#include "Shape/template.h"

void tg_shape_projection_free(tg_shape_projection *projection)
{
    if (!projection)
        return;
    g_free(projection->scores_sd);
    tg_mesh_free(projection->surface);
    tg_mesh_free(projection->rebuilt);
    g_free(projection);
}

static tg_status correspond(tg__correspondence *out, const tg_shape_model *model, tg_mesh *mean,
                            const tg__shape *subject, int iterations)
{
    tg__correspondence_options options = {.landmarks =
                                              model->is_spherical ? model->landmarks : mean,
                                          .voxel_mm = model->voxel_mm,
                                          .most_iterations = iterations,
                                          .scaled = model->scaled,
                                          .with_position = true,
                                          .model = model->pca};
    tg__shape pattern = {.mesh = mean, .guide = mean};
    if (!model->is_spherical) {
        tg_transform pose;
        TG_TRY(tg__find_poses(&pose, subject, 1, &pattern));
        return tg__correspond_by_template(out, subject, &pose, 1, &options);
    }
    g_autofree tg__vec *sphere = NULL;
    TG_ALLOCATE(sphere, mean->vertex_count);
    for (size_t j = 0; j < mean->vertex_count; j++)
        sphere[j] = tg__load(model->landmarks->vertices[j]);
    pattern.sphere = sphere;
    return tg__correspond(out, subject, 1, &pattern, &options);
}

static tg_status read_subject(tg__shape *out, const char *input, const tg_shape_model *model,
                              const tg_mesh *mean, const tg_shape_options *options)
{
    g_auto(tg__shape_source) source = {0};
    g_auto(tg__outline) outline = {0};
    TG_TRY(tg__shape_surface_read(&source, input, options));
    TG_TRY(tg__blame(tg__outline_of(&outline, &source), input));
    if (!options->keep_sides)
        TG_TRY(tg__is_mirror_image(&out->is_mirrored, &outline, mean));
    if (out->is_mirrored) {
        tg__shape_source_mirror(&source);
        tg__notice("it is of the other side, and was mirrored to match the model (--keep-sides "
                   "turns that off)");
    }
    if (model->is_spherical)
        return tg__blame(tg__sphere_of_source(out, &source, options, true), input);
    double size_mm = sqrt(tg__mesh_area(outline.mesh));
    return tg__blame(
        tg__shape_prepare(out, &source, &(tg__repair_policy){tg__is_sizeable, &size_mm, true}),
        input);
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

static tg_status write_projection(tg__output *output, const tg_shape_projection *p,
                                  const tg__search *rebuilt, const tg__shape *subject,
                                  const char *input)
{
    size_t count = p->surface->vertex_count;
    g_autofree char *name = tg__shape_file_name(subject, input);
    g_autofree tg__hit *hits = NULL;
    g_autofree float *distances = NULL;
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE(distances, count);
    TG_TRY(tg__search_closest(hits, rebuilt, p->surface->vertices, NULL, count, INFINITY));
    for (size_t v = 0; v < count; v++)
        distances[v] = hits[v].distance;
    TG_TRY(tg__mesh_write(p->surface, tg__output_path(output, "surface.ply")));
    TG_TRY(tg__mesh_write(p->rebuilt, tg__output_path(output, "rebuilt.ply")));
    TG_TRY(tg__write_projection_report(output, &(tg__projected){p, subject, name, distances}));
    return tg__output_commit(output);
}

tg_status tg_shape_project(tg_shape_projection **out, const tg_shape_model *model,
                           const char *input, size_t modes, const char *folder,
                           const tg_shape_options *given)
{
    *out = NULL;
    tg_shape_options options;
    g_autoptr(tg_shape_projection) p = g_new0(tg_shape_projection, 1);
    g_auto(tg__shape) subject = {0};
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
    TG_TRY(tg_shape_sample(&mean, model, NULL, 0));
    TG_TRY(read_subject(&subject, input, model, mean, &options));
    tg__shape_notices(&subject, input);
    g_auto(tg__correspondence) found = {0};
    TG_TRY(correspond(&found, model, mean, &subject, options.iterations));
    TG_TRY(tg__landmark_mesh(&p->surface, model->landmarks, found.after));
    TG_TRY(score(p, model, mean));
    tg_mesh *const in_own_frame[] = {subject.mesh, p->surface, p->rebuilt};
    tg_transform mirror = tg__mirror();
    for (size_t i = 0; subject.is_mirrored && i < G_N_ELEMENTS(in_own_frame); i++)
        tg_mesh_transform(in_own_frame[i], &mirror);
    TG_TRY(tg__search_new(&rebuilt, p->rebuilt));
    TG_TRY(
        tg__vertex_distances(&p->mean_distance_mm, &p->largest_distance_mm, subject.mesh, rebuilt));
    if (folder)
        TG_TRY(write_projection(output, p, rebuilt, &subject, input));
    *out = g_steal_pointer(&p);
    return TG_OK;
}
