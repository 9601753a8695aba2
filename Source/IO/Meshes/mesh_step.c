/* Open CASCADE reads and meshes STEP, in the reader program. */
#include "IO/Meshes/mesh_step.h"

#include "IO/Meshes/mesh_formats.h"
#include "IO/input.h"
#include "IO/isolate.h"

#include "OCCT/step.h"

/* As a share of the diagonal: a twentieth of a voxel of a scan that has 2500 across the part. The
 * mesh does not depend on the scan, so a plan can be checked before that is read. */
#define DEFLECTION 2e-5
/* In radians. It keeps small holes round within 0.3% of their radius. */
#define FACET_ANGLE 0.3
/* The mesher's memory depends on the faces' curvature, not on the length of the file. */
#define MESHER_BYTES 4e9

typedef struct transfer {
    const char *path;
    tg__faces *faces;
    tg__mesh_builder builder;
    size_t first_vertex; /* of the latest face */
} transfer;

bool tg__path_is_step(const char *path)
{
    return tg__has_extension(path, ".step") || tg__has_extension(path, ".stp");
}

static void send_face(const tgw_face *face, const double *vertices, size_t vertex_count,
                      const uint32_t *triangles, size_t triangle_count)
{
    tg__reply(face, sizeof *face);
    tg__reply(vertices, vertex_count * sizeof(double[3]));
    tg__reply(triangles, triangle_count * sizeof(uint32_t[3]));
}

tg_status tg__send_step(const char *path, const void *settings G_GNUC_UNUSED)
{
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    tg__allow_memory(MESHER_BYTES + TG__MOST_GROWTH * (double)size);
    tg_status status = TG_CALL(TG__OCCT, tgw_step_read, path, DEFLECTION, FACET_ANGLE, send_face);
    if (status != TG_ERROR_INPUT)
        return status;
    return tg__fail(status, "the model cannot be used (%.200s); export it again, as solids",
                    tg_last_error());
}

static const char *describe(void *settings G_GNUC_UNUSED, size_t index G_GNUC_UNUSED, void *payload)
{
    return ((transfer *)payload)->path;
}

static tg__face face_of(const tgw_face *given)
{
    static const tg_fit_kind KINDS[] = {[TGW_PLANE] = TG_FIT_PLANE,
                                        [TGW_CYLINDER] = TG_FIT_CYLINDER,
                                        [TGW_CONE] = TG_FIT_CONE,
                                        [TGW_SPHERE] = TG_FIT_SPHERE};
    if (given->surface >= G_N_ELEMENTS(KINDS))
        return (tg__face){.form = given->surface == TGW_TORUS ? TG__FACE_OTHER : TG__FACE_SPLINE};
    return (tg__face){TG__FACE_PRIMITIVE,
                      {KINDS[given->surface], tg__load_doubles(given->point),
                       tg__load_doubles(given->direction), given->radius, tan(given->half_angle)}};
}

static tg_status receive(size_t index G_GNUC_UNUSED, size_t part, void *bytes, size_t size,
                         void *payload)
{
    transfer *job = payload;
    if (part % 3 == 0) {
        tg__face face = face_of(bytes);
        g_array_append_val(job->faces->each, face);
        job->first_vertex = job->builder.mesh->vertex_count;
    }
    for (size_t v = 0; part % 3 == 1 && v < size / sizeof(double[3]); v++)
        TG_TRY(tg__builder_vertex(&job->builder, (double *)bytes + 3 * v));
    for (size_t t = 0; part % 3 == 2 && t < size / sizeof(uint32_t[3]); t++) {
        uint32_t *corners = (uint32_t *)bytes + 3 * t, face = part / 3;
        for (int corner = 0; corner < 3; corner++)
            corners[corner] += job->first_vertex;
        TG_TRY(tg__builder_face(&job->builder, corners, 3));
        g_array_append_val(job->faces->of_triangle, face);
    }
    return TG_OK;
}

tg_status tg__parse_step(tg_mesh **out, tg__mesh_file *file)
{
    g_autoptr(tg__faces) faces = g_new(tg__faces, 1);
    transfer job = {file->path, faces, tg__builder_new(file), 0};
    *faces = (tg__faces){job.builder.mesh, g_array_new(false, false, sizeof(tg__face)),
                         g_array_new(false, false, sizeof(uint32_t))};
    TG_TRY(tg__isolate(
        &(tg__isolation){NULL, 1, TG__READ_STEP, 1 << TG__OCCT, 0, describe, receive, NULL, &job}));
    file->is_ras = false;
    file->is_in_mm = true;
    TG_TRY(tg_mesh_copy(out, faces->mesh));
    tg_transform back = tg__translation(file->origin);
    tg_mesh_transform(faces->mesh, &back);
    if (file->faces)
        *file->faces = g_steal_pointer(&faces);
    return TG_OK;
}
