#include "Inspection/voids.h"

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

void tg__add_pores_to_voids(GArray *voids, const tg__porosity *porosity)
{
    for (size_t i = 0; i < porosity->pore_count; i++)
        g_array_append_vals(
            voids, &(tg__void){porosity->pores[i].volume_mm3, porosity->pores[i].centre}, 1);
    g_array_sort(voids, largest_first);
}
