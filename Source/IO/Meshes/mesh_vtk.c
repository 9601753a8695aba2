/* Legacy VTK and VTP, which VTK reads in the reader program. */
#include "IO/Meshes/mesh_formats.h"
#include "IO/guard.h"
#include "IO/input.h"
#include "IO/isolate.h"

#include "Core/libraries.h"
#include "VTK/mesh_files.h"

typedef struct transfer {
    const char *path;
    bool wants_arrays;
    tg__vtp *vtp;
    tgw_block next; /* describes the reply that follows */
    bool is_ras;
    tg__vec origin;
} transfer;

static void send_block(const tgw_block *block, const void *values, size_t size)
{
    tg__reply(block, sizeof *block);
    tg__reply(values, size);
}

static const char *describe(void *wants_arrays, size_t index G_GNUC_UNUSED, void *payload)
{
    *(bool *)wants_arrays = ((transfer *)payload)->wants_arrays;
    return ((transfer *)payload)->path;
}

/* A file that is read with its arrays is taken as it stands. */
tg_status tg__send_vtk_mesh(const char *path, const void *settings)
{
    bool wants_arrays = *(const bool *)settings;
    tgw_mesh_format format = tg__has_extension(path, ".vtk") ? TGW_LEGACY : TGW_VTP;
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    tg__allow_memory((format == TGW_VTP ? TG__BEST_DEFLATION : TG__MOST_GROWTH) * (double)size);
    if (TG_CALL(TG__VTK, tgw_mesh_read, path, format, wants_arrays,
                wants_arrays ? INFINITY : TG__FAR_UNITS, send_block) == TG_OK)
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT,
                    "the file is damaged, cut short, written with decimal commas or no surface "
                    "(%.200s); export it again",
                    tg_last_error());
}

static tg_status receive_block(size_t index G_GNUC_UNUSED, size_t part, void *bytes, size_t size,
                               void *payload)
{
    transfer *job = payload;
    tg__vtp *vtp = job->vtp;
    const tgw_block *block = &job->next;
    if (part % 2 == 0) {
        memcpy(&job->next, bytes, sizeof job->next);
        return TG_OK;
    }
    if (block->kind == TGW_ORIGIN) {
        job->origin = tg__load_doubles(bytes);
        return TG_OK;
    }
    if (block->kind == TGW_SPACE) {
        job->is_ras = size == 3 && memcmp(bytes, "RAS", 3) == 0;
        return TG_OK;
    }
    void *values = tg__allocate(size, 1, false);
    if (!values)
        return TG_ERROR_MEMORY;
    memcpy(values, bytes, size);
    if (block->kind == TGW_VERTICES) {
        vtp->mesh->vertices = values;
        vtp->mesh->vertex_count = block->tuples;
    } else if (block->kind == TGW_TRIANGLES) {
        vtp->mesh->triangles = values;
        vtp->mesh->triangle_count = block->tuples;
    } else {
        vtp->arrays = g_renew(tg__array, vtp->arrays, vtp->array_count + 1);
        vtp->arrays[vtp->array_count++] =
            (tg__array){g_strdup(block->name),    values,          block->tuples, block->components,
                        block->kind == TGW_FIELD, block->is_double};
    }
    return TG_OK;
}

static tg_status read_isolated(tg__vtp **out, transfer *job)
{
    g_autoptr(tg__vtp) vtp = job->vtp = g_new0(tg__vtp, 1);
    vtp->mesh = g_new0(tg_mesh, 1);
    TG_TRY(tg__input_note(job->path));
    TG_TRY(tg__isolate(&(tg__isolation){NULL, 1, TG__READ_VTK_MESH, 1 << TG__VTK, sizeof(bool),
                                        describe, receive_block, NULL, job}));
    *out = g_steal_pointer(&vtp);
    return TG_OK;
}

tg_status tg__parse_with_vtk(tg_mesh **out, tg__mesh_file *file)
{
    g_autoptr(tg__vtp) vtp = NULL;
    transfer job = {.path = file->path};
    TG_TRY(read_isolated(&vtp, &job));
    file->origin = job.origin;
    file->is_ras = file->is_ras || job.is_ras;
    *out = g_steal_pointer(&vtp->mesh);
    return TG_OK;
}

tg_status tg__vtp_read(tg__vtp **out, const char *path)
{
    *out = NULL;
    g_autoptr(tg__vtp) vtp = NULL;

    tg_status status = read_isolated(&vtp, &(transfer){.path = path, .wants_arrays = true});
    TG_TRY(tg__blame(status == TG_OK ? tg__mesh_check(vtp->mesh) : status, path));
    *out = g_steal_pointer(&vtp);
    return TG_OK;
}

void tg__vtp_free(tg__vtp *vtp)
{
    if (!vtp)
        return;
    for (size_t i = 0; i < vtp->array_count; i++) {
        g_free((void *)vtp->arrays[i].name);
        g_free((void *)vtp->arrays[i].values);
    }
    g_free(vtp->arrays);
    tg_mesh_free(vtp->mesh);
    g_free(vtp);
}

const tg__array *tg__vtp_array(const tg__vtp *vtp, const char *name)
{
    for (size_t i = 0; i < vtp->array_count; i++)
        if (strcmp(vtp->arrays[i].name, name) == 0)
            return &vtp->arrays[i];
    return NULL;
}

tg_status tg__vtp_write(const tg_mesh *mesh, const tg__array *arrays, size_t array_count,
                        const char *staged)
{
    g_autofree tgw_block *blocks = g_new0(tgw_block, array_count);
    g_autofree const void **values = g_new(const void *, array_count);
    for (size_t i = 0; i < array_count; i++) {
        const tg__array *array = &arrays[i];
        blocks[i] = (tgw_block){.kind = array->is_field ? TGW_FIELD : TGW_VERTEX_DATA,
                                .tuples = array->is_field ? array->tuples : mesh->vertex_count,
                                .components = MAX(array->components, 1),
                                .is_double = array->is_double};
        g_strlcpy(blocks[i].name, array->name, sizeof blocks[i].name);
        values[i] = array->values;
    }
    tgw_mesh_format format = tg__has_extension(staged, ".vtk") ? TGW_LEGACY : TGW_VTP;
    g_autofree int32_t *room = NULL;
    TG_ALLOCATE(room, mesh->triangle_count + 1);
    TG_TRY(tg__library_load(TG__VTK));
    if (TG_CALL(TG__VTK, tgw_mesh_write, staged, format, mesh, blocks, values, array_count, room) ==
        TG_OK)
        return TG_OK;
    return tg__fail(TG_ERROR_OUTPUT, "%s; choose a writable place with room", tg_last_error());
}

tg_status tg__write_with_vtk(const tg_mesh *mesh, const char *staged)
{
    return tg__vtp_write(mesh, NULL, 0, staged);
}
