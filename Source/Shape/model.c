#include "Shape/model.h"

#include "Shape/sphere_map.h"

void tg_shape_model_free(tg_shape_model *model)
{
    if (!model)
        return;
    tg_mesh_free(model->landmarks);
    tg__pca_free(model->pca);
    g_free(model);
}

size_t tg_shape_model_modes(const tg_shape_model *model)
{
    return model->pca->mode_count;
}

tg_status tg__landmark_mesh(tg_mesh **out, const tg_mesh *landmarks, float (*points)[3])
{
    TG_TRY(tg_mesh_copy(out, landmarks));
    memcpy((*out)->vertices, points, landmarks->vertex_count * sizeof *points);
    return TG_OK;
}

tg_status tg__landmarks_check(const tg_mesh *landmarks)
{
    g_autofree tg__vec *sphere = NULL;
    tg_mesh_facts facts;
    TG_ALLOCATE(sphere, landmarks->vertex_count);
    TG_TRY(tg_mesh_describe(&facts, landmarks));
    bool sound = facts.genus == 0 && landmarks->triangle_count + 4 == 2 * landmarks->vertex_count;
    for (size_t v = 0; v < landmarks->vertex_count; v++) {
        sphere[v] = tg__load(landmarks->vertices[v]);
        sound = sound && fabs(tg__length(sphere[v]) - 1) < 1e-3;
    }
    if (!sound || !tg__map_is_one_to_one(sphere, landmarks))
        return tg__fail(TG_ERROR_INPUT, "landmarks must be a closed mesh of a sphere about the "
                                        "origin, with no folds");
    return TG_OK;
}

tg_status tg_shape_sample(tg_mesh **out, const tg_shape_model *model, const double *scores_sd,
                          size_t count)
{
    *out = NULL;
    if (count > model->pca->mode_count)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "the model has %zu modes, so give at most that many "
                        "scores, not %zu",
                        model->pca->mode_count, count);
    g_autofree double *scores = NULL;
    TG_ALLOCATE(scores, count);
    for (size_t m = 0; m < count; m++) {
        if (!(fabs(scores_sd[m]) <= 100))
            return tg__fail(TG_ERROR_ARGUMENT,
                            "scores are standard deviations, from -100 to 100, "
                            "not %g",
                            scores_sd[m]);
        scores[m] = scores_sd[m] * sqrt(model->pca->variances[m]);
    }
    TG_TRY(tg_mesh_copy(out, model->landmarks));
    tg__pca_rebuild((float *)(*out)->vertices, model->pca, scores, count);
    return TG_OK;
}

void tg_shape_random_scores(double *scores_sd, size_t count, uint64_t seed)
{
    tg__random random = tg__random_stream(seed, 0);
    for (size_t m = 0; m < count; m++)
        scores_sd[m] = tg__random_normal(&random);
}
