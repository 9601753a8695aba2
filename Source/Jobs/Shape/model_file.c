/* Between a shape model and what its file holds. */
#include "Jobs/Shape/files.h"

#include "IO/Models/shape_model.h"

tg_status tg__shape_model_write(const tg_shape_model *model, const char *staged)
{
    g_autoptr(tg_mesh) mean = NULL;
    TG_TRY(tg_shape_sample(&mean, model, NULL, 0));
    tg__stored_shape_model stored = {mean,
                                     model->is_spherical ? model->landmarks->vertices : NULL,
                                     model->pca->mode_count,
                                     model->pca->modes,
                                     model->pca->variances,
                                     model->subjects,
                                     model->voxel_mm,
                                     model->scaled};
    return tg__shape_model_file_write(&stored, staged);
}

tg_status tg_shape_model_read(tg_shape_model **out, const char *path)
{
    *out = NULL;
    g_autofree char *own = g_file_test(path, G_FILE_TEST_IS_DIR)
                               ? g_build_filename(path, "model.vtp", NULL)
                               : g_strdup(path);
    g_auto(tg__stored_shape_model) stored = {0};
    TG_TRY(tg__shape_model_file_read(&stored, own));
    g_autoptr(tg_shape_model) model = g_new(tg_shape_model, 1);
    *model = (tg_shape_model){.is_spherical = stored.sphere != NULL,
                              .subjects = stored.subjects,
                              .voxel_mm = stored.voxel_mm,
                              .scaled = stored.scaled};
    const tg_mesh *mean = stored.mean;
    TG_TRY(
        tg__landmark_mesh(&model->landmarks, mean, stored.sphere ? stored.sphere : mean->vertices));
    if (stored.sphere && tg__landmarks_check(model->landmarks) != TG_OK)
        return tg__blame(tg__shape_model_is_damaged("sphere"), own);
    size_t length = 3 * mean->vertex_count;
    TG_TRY(tg__pca_new_unset(&model->pca, stored.mode_count, length));
    for (size_t d = 0; d < length; d++)
        model->pca->mean[d] = mean->vertices[d / 3][d % 3];
    memcpy(model->pca->modes, stored.modes, stored.mode_count * length * sizeof *stored.modes);
    memcpy(model->pca->variances, stored.variances_mm2,
           stored.mode_count * sizeof *stored.variances_mm2);
    *out = g_steal_pointer(&model);
    return TG_OK;
}
