#include "IO/Meshes/mesh_formats.h"

#include "Core/libraries.h"
#include "VTK/mesh_files.h"

enum {
    MOST_CORNERS = 100000
};

tg__vec tg__origin_near(const double first_vertex[3])
{
    tg__vec origin;
    for (int axis = 0; axis < 3; axis++) {
        double value = first_vertex[axis];
        origin.at[axis] = fabs(value) > TG__FAR_UNITS && isfinite(value) ? rint(value) : 0;
    }
    return origin;
}

tg__mesh_builder tg__builder_new(tg__mesh_file *file)
{
    return (tg__mesh_builder){.mesh = g_new0(tg_mesh, 1), .origin = &file->origin};
}

void tg__builder_clear(tg__mesh_builder *builder)
{
    g_clear_pointer(&builder->mesh, tg_mesh_free);
}

/* Vertices and triangles both take twelve bytes. */
static tg_status make_room(void **items, size_t *room, size_t needed)
{
    if (needed <= *room)
        return TG_OK;
    if (needed > 3 * (size_t)TG__MOST_TRIANGLES)
        return tg__fail(TG_ERROR_INPUT, "the mesh is too large; decimate it");
    void *larger = g_try_realloc_n(*items, 2 * needed, 12);
    if (!larger)
        return tg__fail(TG_ERROR_MEMORY, "not enough memory for the mesh; decimate it");
    *items = larger;
    *room = 2 * needed;
    return TG_OK;
}

tg_status tg__builder_vertex(tg__mesh_builder *builder, const double position[3])
{
    tg_mesh *mesh = builder->mesh;
    TG_TRY(make_room((void **)&mesh->vertices, &builder->vertex_room, mesh->vertex_count + 1));
    if (mesh->vertex_count == 0)
        *builder->origin = tg__origin_near(position);
    tg__store(mesh->vertices[mesh->vertex_count++],
              tg__sub(tg__load_doubles(position), *builder->origin));
    return TG_OK;
}

tg_status tg__builder_append(tg__mesh_builder *builder, const tg_mesh *more)
{
    tg_mesh *mesh = builder->mesh;
    if (more->triangle_count == 0)
        return TG_OK;
    TG_TRY(make_room((void **)&mesh->vertices, &builder->vertex_room,
                     mesh->vertex_count + more->vertex_count));
    TG_TRY(make_room((void **)&mesh->triangles, &builder->triangle_room,
                     mesh->triangle_count + more->triangle_count));
    for (size_t t = 0; t < more->triangle_count; t++, mesh->triangle_count++)
        for (int corner = 0; corner < 3; corner++)
            mesh->triangles[mesh->triangle_count][corner] =
                more->triangles[t][corner] + mesh->vertex_count;
    memcpy(mesh->vertices + mesh->vertex_count, more->vertices,
           more->vertex_count * sizeof *more->vertices);
    mesh->vertex_count += more->vertex_count;
    return TG_OK;
}

/* Whether the triangles from the first corner all face one way. */
static bool fans_out(const tg_mesh *mesh, size_t first, size_t count)
{
    tg__vec total = {0};
    for (size_t t = first; t < first + count; t++)
        total = tg__add(total, tg__area_normal(mesh, t));
    for (size_t t = first; t < first + count; t++)
        if (tg__dot(total, tg__area_normal(mesh, t)) < 0)
            return false;
    return true;
}

tg_status tg__builder_face(tg__mesh_builder *builder, const uint32_t *corners, size_t count)
{
    tg_mesh *mesh = builder->mesh;
    size_t first = mesh->triangle_count;
    if (count < 3)
        return TG_OK;
    if (count > MOST_CORNERS)
        return tg__fail(TG_ERROR_INPUT, "a face has more than %d corners; export it as triangles",
                        MOST_CORNERS);
    TG_TRY(make_room((void **)&mesh->triangles, &builder->triangle_room, first + count - 2));
    bool placed = true;
    for (size_t i = 0; i < count; i++)
        placed = placed && corners[i] < mesh->vertex_count;
    for (size_t i = 2; i < count; i++)
        memcpy(mesh->triangles[mesh->triangle_count++],
               (uint32_t[]){corners[0], corners[i - 1], corners[i]}, sizeof *mesh->triangles);
    if (count == 3 || !placed || fans_out(mesh, first, count - 2))
        return TG_OK;
    size_t made = count - 2;
    TG_TRY(TG_CALL(TG__VTK, tgw_triangulate, mesh->triangles[first], &made, mesh->vertices[0],
                   corners, count));
    mesh->triangle_count = first + made;
    return TG_OK;
}
