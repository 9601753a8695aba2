#include "Inspection/walls.h"

static int largest_first(const void *a, const void *b)
{
    double difference = ((const tg__void *)b)->volume_mm3 - ((const tg__void *)a)->volume_mm3;
    return (difference > 0) - (difference < 0);
}

/* A cavity is a piece that is wound inwards: the cones from one point to its triangles sum below 0.
 */
tg_status tg__find_voids(GArray **out, const tg_mesh *surface)
{
    *out = g_array_new(false, false, sizeof(tg__void));
    g_autofree uint32_t *piece_of_vertex = NULL;
    g_autofree tg__void *sums = NULL;
    TG_ALLOCATE(piece_of_vertex, surface->vertex_count);
    size_t pieces = tg__mesh_pieces(piece_of_vertex, surface);
    if (pieces < 2)
        return TG_OK;
    TG_ALLOCATE_ZEROS(sums, pieces);
    tg__vec apex = tg__load(surface->vertices[0]);
    for (size_t t = 0; t < surface->triangle_count; t++) {
        tg__void *sum = &sums[piece_of_vertex[surface->triangles[t][0]]];
        tg__vec arm = tg__sub(tg__triangle_centre(surface, t), apex);
        double volume = -tg__dot(tg__area_normal(surface, t), arm) / 3;
        sum->volume_mm3 += volume;
        sum->centre = tg__step(sum->centre, arm, 0.75 * volume);
    }
    for (tg__void *sum = sums; sum < sums + pieces; sum++)
        if (sum->volume_mm3 > 0) {
            sum->centre = tg__step(apex, sum->centre, 1 / sum->volume_mm3);
            g_array_append_val(*out, *sum);
        }
    g_array_sort(*out, largest_first);
    return TG_OK;
}

tg_status tg__wall_thickness(float *out, const tg_mesh *places, const tg__search *surface)
{
    const tg_mesh *mesh = tg__search_mesh(surface);
    size_t count = mesh->triangle_count ? places->vertex_count : 0;
    g_autofree tg__hit *hits = NULL;
    g_autofree float(*origins)[3] = NULL, (*inwards)[3] = NULL;
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE(origins, count);
    TG_ALLOCATE(inwards, count);
    TG_TRY(tg__search_closest(hits, surface, places->vertices, NULL, count, INFINITY));
    tg__vec low, high;
    tg__points_bounds(&low, &high, places->vertices, count);
    /* Rays start clear of their own triangle, and of rounding. */
    double head_start = 1e-4 * tg__distance(low, high) + 1e-6 * tg__length(low);
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        tg__vec inward = tg__scale(tg__unit(tg__area_normal(mesh, hits[i].triangle)), -1);
        tg__vec start =
            tg__closest_on_triangle(NULL, mesh, hits[i].triangle, tg__load(places->vertices[i]));
        start = tg__step(start, tg__sub(tg__triangle_centre(mesh, hits[i].triangle), start), 1e-3);
        tg__store(inwards[i], inward);
        tg__store(origins[i], tg__step(start, inward, head_start));
    }
    TG_TRY(tg__search_rays(hits, surface, origins, inwards, count));
    for (size_t i = 0; i < places->vertex_count; i++)
        out[i] = i < count && hits[i].distance < 0 ? (float)head_start - hits[i].distance : NAN;
    return TG_OK;
}
