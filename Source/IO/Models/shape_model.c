#include "IO/Models/shape_model.h"

#include "IO/files.h"

enum {
    SPHERE_FORMAT = 1,
    FORMAT = 2, /* in which there may be no sphere */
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

tg_status tg__shape_model_file_write(const tg__stored_shape_model *model, const char *staged)
{
    size_t modes = model->mode_count, length = 3 * model->mean->vertex_count, count = 0;
    g_autofree float *shifts = NULL;
    g_autofree char(*names)[NAME_SIZE] = NULL;
    g_autofree tg__array *arrays = NULL;
    TG_ALLOCATE(shifts, modes * length);
    TG_ALLOCATE(names, modes);
    TG_ALLOCATE(arrays, modes + FIXED_ARRAYS);
    for (size_t m = 0; m < modes; m++) {
        for (size_t i = m * length; i < (m + 1) * length; i++)
            shifts[i] = (float)(model->modes[i] * sqrt(model->variances_mm2[m]));
        arrays[count++] = (tg__array){mode_name(names[m], m), shifts + m * length, .components = 3};
    }
    double format = model->sphere ? SPHERE_FORMAT : FORMAT, subjects = (double)model->subjects,
           scaled = model->scaled;
    if (model->sphere)
        arrays[count++] = (tg__array){"sphere", model->sphere, .components = 3};
    arrays[count++] = field(FORMAT_NAME, &format, 1);
    arrays[count++] = field("subjects", &subjects, 1);
    arrays[count++] = field("voxel_mm", &model->voxel_mm, 1);
    arrays[count++] = field("scaled", &scaled, 1);
    if (modes)
        arrays[count++] = field("variances_mm2", model->variances_mm2, modes);
    return tg__vtp_write(model->mean, arrays, count, staged);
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

tg_status tg__shape_model_is_damaged(const char *part)
{
    return tg__fail(TG_ERROR_INPUT, "the model is damaged (%s); copy it or build it again", part);
}

static tg_status take_modes(tg__stored_shape_model *model, const tg__vtp *file)
{
    const tg__array *variances = tg__vtp_array(file, "variances_mm2");
    size_t modes = variances ? variances->tuples : 0, length = 3 * file->mesh->vertex_count;
    char name[NAME_SIZE];
    if (modes > file->array_count || vectors_in(file, mode_name(name, modes)))
        return tg__shape_model_is_damaged("variances_mm2");
    model->mode_count = modes;
    TG_ALLOCATE(model->modes, modes * length);
    TG_ALLOCATE(model->variances_mm2, modes);
    for (size_t m = 0; m < modes; m++) {
        const float *shifts = vectors_in(file, mode_name(name, m));
        double variance = model->variances_mm2[m] = number_in(file, "variances_mm2", m),
               squares = 0;
        double *mode = model->modes + m * length;
        for (size_t d = 0; shifts && d < length; d++) {
            mode[d] = shifts[d] / sqrt(variance);
            squares += mode[d] * mode[d];
        }
        if (!(fabs(squares - 1) < 1e-3))
            return tg__shape_model_is_damaged(name);
    }
    return TG_OK;
}

static tg_status take_model(tg__stored_shape_model *model, const tg__vtp *file)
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
        return tg__shape_model_is_damaged("its settings");
    model->subjects = (size_t)subjects;
    model->scaled = scaled == 1;
    const float *sphere = vectors_in(file, "sphere");
    if (!sphere && format == SPHERE_FORMAT)
        return tg__shape_model_is_damaged("sphere");
    if (!(tg__mesh_area(file->mesh) > 0))
        return tg__shape_model_is_damaged("its surface");
    if (sphere)
        model->sphere = g_memdup2(sphere, file->mesh->vertex_count * sizeof *model->sphere);
    TG_TRY(tg_mesh_copy(&model->mean, file->mesh));
    return take_modes(model, file);
}

tg_status tg__shape_model_file_read(tg__stored_shape_model *out, const char *path)
{
    g_autoptr(tg__vtp) file = NULL;
    TG_TRY(tg__vtp_read(&file, path));
    return tg__blame(take_model(out, file), path);
}

void tg__stored_shape_model_clear(tg__stored_shape_model *model)
{
    tg_mesh_free(model->mean);
    g_free(model->sphere);
    g_free(model->modes);
    g_free(model->variances_mm2);
}
