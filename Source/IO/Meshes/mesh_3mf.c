/* 3MF, which lib3mf reads in a child process. */
#include "IO/Meshes/mesh_formats.h"
#include "IO/isolate.h"

#include "3MF/model.h"
#include "Core/libraries.h"

typedef struct transfer {
    tg__mesh_file *file;
    tg__mesh_builder builder;
    size_t first_vertex; /* of the latest part */
} transfer;

static void send_part(tg_mesh *mesh, const tg_transform *place, double unit_mm)
{
    tg_mesh_transform(mesh, place);
    tg__reply(&unit_mm, sizeof unit_mm);
    tg__reply(mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    tg__reply(mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
}

static tg_status read_in_child(size_t index G_GNUC_UNUSED, void *payload)
{
    GBytes *bytes = ((transfer *)payload)->file->bytes;
    tg_status status = TG_CALL(TG__3MF, tgw_3mf_read, g_bytes_get_data(bytes, NULL),
                               g_bytes_get_size(bytes), send_part);
    if (status != TG_ERROR_INPUT)
        return status;
    return tg__fail(status, "the file is damaged or cut short (%.200s); export it again",
                    tg_last_error());
}

static tg_status receive_part(size_t index G_GNUC_UNUSED, size_t part, void *bytes, size_t size,
                              void *payload)
{
    transfer *job = payload;
    if (part % 3 == 0) {
        job->file->unit_mm = *(double *)bytes;
        job->first_vertex = job->builder.mesh->vertex_count;
    }
    for (size_t v = 0; part % 3 == 1 && v < size / sizeof(float[3]); v++)
        TG_TRY(tg__builder_vertex(&job->builder, (float *)bytes + 3 * v));
    for (size_t t = 0; part % 3 == 2 && t < size / sizeof(uint32_t[3]); t++) {
        uint32_t *corners = (uint32_t *)bytes + 3 * t;
        for (int corner = 0; corner < 3; corner++)
            corners[corner] += job->first_vertex;
        TG_TRY(tg__builder_face(&job->builder, corners, 3));
    }
    return TG_OK;
}

tg_status tg__parse_3mf(tg_mesh **out, tg__mesh_file *file)
{
    TG_TRY(tg__library_load(TG__3MF));
    transfer job = {file, tg__builder_new(), 0};
    tg_status status = tg__isolate(&(tg__isolation){
        .count = 1, .task = read_in_child, .receive = receive_part, .payload = &job});
    *out = job.builder.mesh;
    return status;
}

tg_status tg__write_3mf(const tg_mesh *mesh, const char *staged)
{
    return TG_CALL(TG__3MF, tgw_3mf_write, staged, mesh);
}
