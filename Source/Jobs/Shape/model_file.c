#include "Jobs/Shape/files.h"

enum {
    FORMAT = 1,
    FIXED_ARRAYS = 6,
    NAME_SIZE = 32
};
#define FORMAT_NAME "tomogauge_shape_model_format"

static const char *mode_name(char name[NAME_SIZE], size_t mode)
{
    g_snprintf(name, NAME_SIZE, "mode_%03zu", mode + 1);
    return name;
}

static tg__array field(const char *name, const double *values, size_t count)
{
    return (tg__array){name, values, count, 1, true, true};
}

tg_status tg__shape_model_write(const tg_shape_model *model, const char *staged)
{
    const tg__pca *pca = model->pca;
    size_t modes = pca->mode_count, count = 0;
    g_autoptr(tg_mesh) mean = NULL;
    g_autofree float *shifts = NULL;
    g_autofree char(*names)[NAME_SIZE] = NULL;
    g_autofree tg__array *arrays = NULL;
    TG_TRY(tg_shape_sample(&mean, model, NULL, 0));
    TG_ALLOCATE(shifts, modes * pca->dimensions);
    TG_ALLOCATE(names, modes);
    TG_ALLOCATE(arrays, modes + FIXED_ARRAYS);
    for (size_t m = 0; m < modes; m++) {
        for (size_t i = m * pca->dimensions; i < (m + 1) * pca->dimensions; i++)
            shifts[i] = (float)(pca->modes[i] * sqrt(pca->variances[m]));
        arrays[count++] =
            (tg__array){mode_name(names[m], m), shifts + m * pca->dimensions, .components = 3};
    }
    double format = FORMAT, subjects = (double)model->subjects, scaled = model->scaled;
    arrays[count++] = (tg__array){"sphere", model->landmarks->vertices, .components = 3};
    arrays[count++] = field(FORMAT_NAME, &format, 1);
    arrays[count++] = field("subjects", &subjects, 1);
    arrays[count++] = field("voxel_mm", &model->voxel_mm, 1);
    arrays[count++] = field("scaled", &scaled, 1);
    if (modes)
        arrays[count++] = field("variances_mm2", pca->variances, modes);
    return tg__vtp_write(mean, arrays, count, staged);
}

static double number_in(const tg__vtp *file, const char *name, size_t index)
{
    const tg__array *array = tg__vtp_array(file, name);
    if (!array || !array->is_field || index >= array->tuples || array->components > 1)
        return NAN;
    return array->is_double ? ((const double *)array->values)[index]
                            : ((const float *)array->values)[index];
}

static const float *vectors_in(const tg__vtp *file, const char *name)
{
    const tg__array *array = tg__vtp_array(file, name);
    return array && !array->is_field && !array->is_double && array->components == 3 &&
                   array->tuples == file->mesh->vertex_count
               ? array->values
               : NULL;
}

static tg_status damaged(const char *part)
{
    return tg__fail(TG_ERROR_INPUT, "the model is damaged (%s); copy it or build it again", part);
}

static tg_status take_modes(tg_shape_model *model, const tg__vtp *file)
{
    const tg__array *variances = tg__vtp_array(file, "variances_mm2");
    size_t modes = variances ? variances->tuples : 0, length = 3 * file->mesh->vertex_count;
    char name[NAME_SIZE];
    if (modes > file->array_count || vectors_in(file, mode_name(name, modes)))
        return damaged("variances_mm2");
    TG_TRY(tg__pca_new_unset(&model->pca, modes, length));
    for (size_t d = 0; d < length; d++)
        model->pca->mean[d] = file->mesh->vertices[d / 3][d % 3];
    for (size_t m = 0; m < modes; m++) {
        const float *shifts = vectors_in(file, mode_name(name, m));
        double variance = model->pca->variances[m] = number_in(file, "variances_mm2", m),
               squares = 0;
        double *mode = model->pca->modes + m * length;
        for (size_t d = 0; shifts && d < length; d++) {
            mode[d] = shifts[d] / sqrt(variance);
            squares += mode[d] * mode[d];
        }
        if (!(fabs(squares - 1) < 1e-3))
            return damaged(name);
    }
    return TG_OK;
}

static tg_status take_model(tg_shape_model *model, const tg__vtp *file)
{
    double format = number_in(file, FORMAT_NAME, 0), subjects = number_in(file, "subjects", 0);
    if (!(format >= 1))
        return tg__fail(TG_ERROR_INPUT,
                        "it is not a shape model; 'tomogauge shape build' makes one");
    if (format > FORMAT)
        return tg__fail(TG_ERROR_INPUT,
                        "the model has format %g, and this release reads up to %d; "
                        "update Tomogauge",
                        format, FORMAT);
    model->voxel_mm = number_in(file, "voxel_mm", 0);
    double scaled = number_in(file, "scaled", 0);
    if (!(subjects >= 2 && subjects < 1e9 && model->voxel_mm > 0 && (scaled == 0 || scaled == 1)))
        return damaged("its settings");
    model->subjects = (size_t)subjects;
    model->scaled = scaled == 1;
    const float *sphere = vectors_in(file, "sphere");
    if (!sphere)
        return damaged("sphere");
    TG_TRY(tg__landmark_mesh(&model->landmarks, file->mesh, (float(*)[3])sphere));
    if (tg__landmarks_check(model->landmarks) != TG_OK)
        return damaged("sphere");
    return take_modes(model, file);
}

tg_status tg_shape_model_read(tg_shape_model **out, const char *path)
{
    *out = NULL;
    g_autofree char *own = g_file_test(path, G_FILE_TEST_IS_DIR)
                               ? g_build_filename(path, "model.vtp", NULL)
                               : g_strdup(path);
    g_autoptr(tg__vtp) file = NULL;
    g_autoptr(tg_shape_model) model = g_new0(tg_shape_model, 1);
    TG_TRY(tg__vtp_read(&file, own));
    TG_TRY(tg__blame(take_model(model, file), own));
    *out = g_steal_pointer(&model);
    return TG_OK;
}
