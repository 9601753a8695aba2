#include "Shape/carry.h"

/* Moves the points to the nearest of `mesh`. */
static tg_status move_onto(tg__hit *hits, float (*points)[3], size_t count, const tg_mesh *mesh)
{
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__search_new(&search, mesh));
    TG_TRY(tg__search_closest(hits, search, points, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++)
        tg__store(points[i],
                  tg__closest_on_triangle(NULL, mesh, hits[i].triangle, tg__load(points[i])));
    return TG_OK;
}

tg_status tg__attach_points(tg__attachment *out, float (*points)[3], size_t count,
                            tg__landmarked shape)
{
    g_autofree tg__hit *hits = NULL;
    g_autofree float(*nearest)[3] = g_memdup2(points, count * sizeof *points);
    TG_ALLOCATE(hits, count);
    TG_TRY(move_onto(hits, nearest, count, shape.surface));
    double size_mm = sqrt(tg__mesh_area(shape.landmarks));
    for (size_t i = 0; i < count; i++)
        out[i].height = hits[i].distance / size_mm;
    TG_TRY(move_onto(hits, nearest, count, shape.landmarks));
    for (size_t i = 0; i < count; i++)
        out[i].site = tg__site_nearest(shape.landmarks, hits[i].triangle, nearest[i]);
    return TG_OK;
}

tg_status tg__place_attached(float (*out)[3], const tg__attachment *attachments, size_t count,
                             tg__landmarked shape)
{
    g_autofree tg__hit *hits = NULL;
    g_autofree float(*normals)[3] = NULL;
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE(normals, shape.landmarks->vertex_count);
    tg__vertex_measures(NULL, normals, shape.landmarks);
    for (size_t i = 0; i < count; i++)
        tg__store(out[i], tg__site_value(&attachments[i].site, shape.landmarks->vertices));
    TG_TRY(move_onto(hits, out, count, shape.surface));
    double size_mm = sqrt(tg__mesh_area(shape.landmarks));
    for (size_t i = 0; i < count; i++)
        tg__store(out[i], tg__step(tg__load(out[i]),
                                   tg__unit(tg__site_value(&attachments[i].site, normals)),
                                   attachments[i].height * size_mm));
    return TG_OK;
}
