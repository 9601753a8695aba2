#include "Registration/anatomy.h"

tg_status tg__anatomy_new(tg__anatomy **out, const tg_mesh *parts, size_t part_count,
                          float (*landmarks)[3], size_t landmark_count)
{
    *out = NULL;
    g_autoptr(tg__anatomy) anatomy = g_new0(tg__anatomy, 1);
    anatomy->parts = g_new0(tg_mesh, part_count);
    anatomy->part_count = part_count;
    anatomy->point_count = anatomy->landmark_count = landmark_count;
    for (size_t p = 0; p < part_count; p++)
        anatomy->point_count += parts[p].vertex_count;
    TG_ALLOCATE(anatomy->points, anatomy->point_count);
    float(*next)[3] = anatomy->points;
    for (size_t p = 0; p < part_count; next += parts[p++].vertex_count) {
        tg_mesh *part = &anatomy->parts[p];
        *part = (tg_mesh){parts[p].vertex_count, parts[p].triangle_count, next, NULL};
        TG_ALLOCATE(part->triangles, part->triangle_count);
        memcpy(part->vertices, parts[p].vertices, part->vertex_count * sizeof *part->vertices);
        memcpy(part->triangles, parts[p].triangles, part->triangle_count * sizeof *part->triangles);
    }
    anatomy->landmarks = next;
    if (landmark_count)
        memcpy(next, landmarks, landmark_count * sizeof *landmarks);
    *out = g_steal_pointer(&anatomy);
    return TG_OK;
}

tg_status tg__anatomy_copy(tg__anatomy **out, const tg__anatomy *anatomy, float (*points)[3])
{
    TG_TRY(tg__anatomy_new(out, anatomy->parts, anatomy->part_count, anatomy->landmarks,
                           anatomy->landmark_count));
    if (points)
        memcpy((*out)->points, points, anatomy->point_count * sizeof *points);
    return TG_OK;
}

tg_status tg__anatomy_coarsen(tg__anatomy **out, const tg__anatomy *anatomy, size_t most_vertices)
{
    *out = NULL;
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)tg_mesh_free);
    g_autofree tg_mesh *parts = g_new(tg_mesh, anatomy->part_count);
    g_autofree uint32_t *merged_into = NULL;
    TG_ALLOCATE(merged_into, anatomy->point_count);
    for (size_t p = 0; p < anatomy->part_count; p++) {
        tg_mesh *coarse;
        TG_TRY(tg__mesh_coarsen(&coarse, merged_into, &anatomy->parts[p],
                                tg__mesh_area(&anatomy->parts[p]), most_vertices));
        g_ptr_array_add(owned, coarse);
        /* Scattered specks merge into nothing. */
        parts[p] = coarse->triangle_count ? *coarse : anatomy->parts[p];
    }
    return tg__anatomy_new(out, parts, anatomy->part_count, anatomy->landmarks,
                           anatomy->landmark_count);
}

void tg__anatomy_free(tg__anatomy *anatomy)
{
    if (!anatomy)
        return;
    for (size_t p = 0; p < anatomy->part_count; p++)
        g_free(anatomy->parts[p].triangles);
    g_free(anatomy->parts);
    g_free(anatomy->points);
    g_free(anatomy);
}

void tg__anatomy_normals(float (*out)[3], const tg__anatomy *anatomy, float (*points)[3])
{
    for (size_t p = 0; p < anatomy->part_count; p++) {
        tg_mesh part = tg__part_at(anatomy, p, points);
        tg__vertex_measures(NULL, out + tg__part_start(anatomy, p), &part);
    }
}

void tg__move_points(float (*out)[3], const tg_transform *transform, float (*points)[3],
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        tg__store(out[i], tg__apply(transform, tg__load(points[i])));
}

tg_status tg__surface_frame(tg_transform *frame, double *radius_mm, const tg_mesh *mesh)
{
    g_autofree float *areas = NULL;
    TG_ALLOCATE(areas, mesh->vertex_count);
    tg__vertex_measures(areas, NULL, mesh);
    double variances[3];
    TG_TRY(tg__principal_frame(frame, variances, mesh->vertices, areas, mesh->vertex_count));
    *radius_mm = sqrt(variances[0] + variances[1] + variances[2]);
    return TG_OK;
}

tg__site tg__site_nearest(const tg_mesh *mesh, uint32_t triangle, const float point[3])
{
    tg__site site;
    memcpy(site.vertices, mesh->triangles[triangle], sizeof site.vertices);
    tg__closest_on_triangle(site.weights, mesh, triangle, tg__load(point));
    return site;
}
