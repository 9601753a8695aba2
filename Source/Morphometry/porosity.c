/* Lists of pores: their sizes and totals, and those of a mesh. */
#include "Morphometry/pore_search.h"

#include "Geometry/search.h"

void tg__pore_set_size(tg__pore *pore, double volume_mm3, double area_mm2)
{
    pore->volume_mm3 = volume_mm3;
    pore->diameter_mm = cbrt(6 * volume_mm3 / G_PI);
    pore->greatest_diameter_mm = fmax(pore->greatest_diameter_mm, pore->diameter_mm);
    pore->sphericity = fmin(G_PI * pore->diameter_mm * pore->diameter_mm / area_mm2, 1);
}

/* From each of six points, to the farthest point and on to the farthest from that. */
double tg__greatest_diameter(float (*points)[3], size_t count)
{
    const size_t starts = 6, hops = 3;
    double greatest = 0;
    for (size_t start = 0; count && start < starts; start++)
        for (size_t hop = 0, at = start * count / starts; hop < hops; hop++) {
            tg__vec from = tg__load(points[at]);
            double farthest = 0;
            for (size_t i = 0; i < count; i++) {
                tg__vec arm = tg__sub(tg__load(points[i]), from);
                if (tg__dot(arm, arm) > farthest) {
                    farthest = tg__dot(arm, arm);
                    at = i;
                }
            }
            greatest = fmax(greatest, farthest);
        }
    return sqrt(greatest);
}

static int largest_first(const void *a, const void *b)
{
    const tg__pore *first = a, *second = b;
    double difference = second->volume_mm3 - first->volume_mm3;
    for (int axis = 2; axis >= 0 && difference == 0; axis--)
        difference = first->centre.at[axis] - second->centre.at[axis];
    return (difference > 0) - (difference < 0);
}

static double sort_and_sum(tg__pore *pores, size_t count)
{
    double volume_mm3 = 0;
    if (count)
        qsort(pores, count, sizeof *pores, largest_first);
    for (size_t i = 0; i < count; i++)
        volume_mm3 += pores[i].volume_mm3;
    return volume_mm3;
}

void tg__porosity_sum_up(tg__porosity *p)
{
    p->pore_volume_mm3 = sort_and_sum(p->pores, p->pore_count);
    p->inclusion_volume_mm3 = sort_and_sum(p->inclusions, p->inclusion_count);
    p->percent = 100 * p->pore_volume_mm3 / p->part_volume_mm3;
    p->bin_mm = NAN;
    if (!p->pore_count)
        return;
    /* The narrowest of 1, 2 and 5 times a power of ten that takes in the largest pore. */
    double least_mm = p->pores[0].diameter_mm / TG__PORE_SIZE_BINS,
           power = pow(10, floor(log10(least_mm)));
    p->bin_mm = power * (least_mm < 2 * power ? 2 : least_mm < 5 * power ? 5 : 10);
    for (size_t i = 0; i < p->pore_count; i++)
        p->bin_counts[MIN((int)(p->pores[i].diameter_mm / p->bin_mm), TG__PORE_SIZE_BINS - 1)]++;
}

typedef struct shell {
    double volume_mm3, area_mm2;
    tg__vec apex, moment;
    size_t first, count; /* among the vertices, once they are grouped by shell */
} shell;

/* Each from the cones between one of its vertices and its triangles. */
static void measure_shells(shell *shells, const tg_mesh *mesh, const uint32_t *shell_of_vertex)
{
    for (size_t v = 0; v < mesh->vertex_count; v++)
        shells[shell_of_vertex[v]].apex = tg__load(mesh->vertices[v]);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        shell *s = &shells[shell_of_vertex[mesh->triangles[t][0]]];
        tg__vec normal = tg__area_normal(mesh, t),
                arm = tg__sub(tg__triangle_centre(mesh, t), s->apex);
        double volume = tg__dot(normal, arm) / 3;
        s->volume_mm3 += volume;
        s->area_mm2 += tg__length(normal);
        s->moment = tg__step(s->moment, arm, 0.75 * volume);
    }
}

static tg_status describe_cavities(tg__porosity *p, const tg_mesh *mesh, shell *shells,
                                   size_t shell_count, const uint32_t *shell_of_vertex)
{
    g_autofree bool *is_outer = NULL;
    g_autofree float(*points)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(is_outer, mesh->triangle_count);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        is_outer[t] = shells[shell_of_vertex[mesh->triangles[t][0]]].volume_mm3 >= 0;
    size_t count = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        shells[shell_of_vertex[v]].count += shells[shell_of_vertex[v]].volume_mm3 < 0;
    for (shell *s = shells; s < shells + shell_count; s++)
        s->first = count += s->count;
    TG_ALLOCATE(points, count);
    TG_ALLOCATE(hits, count);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (shells[shell_of_vertex[v]].count)
            memcpy(points[--shells[shell_of_vertex[v]].first], mesh->vertices[v], sizeof *points);
    g_autoptr(tg_mesh) outer = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__mesh_subset(&outer, NULL, mesh, is_outer));
    TG_TRY(tg__search_new(&search, outer));
    TG_TRY(tg__search_closest(hits, search, points, NULL, count, INFINITY));
    for (const shell *s = shells; s < shells + shell_count; s++) {
        if (!s->count)
            continue;
        tg__pore *pore = &p->pores[p->pore_count++];
        *pore = (tg__pore){tg__step(s->apex, s->moment, 1 / s->volume_mm3), .depth_mm = INFINITY,
                           .contrast = 1};
        pore->greatest_diameter_mm = tg__greatest_diameter(points + s->first, s->count);
        tg__pore_set_size(pore, -s->volume_mm3, s->area_mm2);
        for (size_t i = s->first; i < s->first + s->count; i++)
            pore->depth_mm = fmin(pore->depth_mm, fabsf(hits[i].distance));
    }
    return TG_OK;
}

tg_status tg__pores_of_mesh(tg__porosity **out, const tg_mesh *mesh)
{
    *out = NULL;
    g_autoptr(tg__porosity) p = g_new0(tg__porosity, 1);
    p->detection_limit_mm = p->skin_mm = NAN;
    g_autofree uint32_t *shell_of_vertex = NULL;
    g_autofree shell *shells = NULL;
    TG_ALLOCATE(shell_of_vertex, mesh->vertex_count);
    size_t shell_count = tg__mesh_pieces(shell_of_vertex, mesh), cavities = 0;
    TG_ALLOCATE_ZEROS(shells, shell_count);
    measure_shells(shells, mesh, shell_of_vertex);
    for (const shell *s = shells; s < shells + shell_count; s++) {
        cavities += s->volume_mm3 < 0;
        p->part_volume_mm3 += fmax(s->volume_mm3, 0);
    }
    TG_ALLOCATE(p->pores, cavities);
    if (cavities)
        TG_TRY(describe_cavities(p, mesh, shells, shell_count, shell_of_vertex));
    tg__porosity_sum_up(p);
    *out = g_steal_pointer(&p);
    return TG_OK;
}

void tg__porosity_transform(tg__porosity *p, const tg_transform *transform)
{
    for (size_t i = 0; i < p->pore_count; i++)
        p->pores[i].centre = tg__apply(transform, p->pores[i].centre);
    for (size_t i = 0; i < p->inclusion_count; i++)
        p->inclusions[i].centre = tg__apply(transform, p->inclusions[i].centre);
}

void tg__porosity_free(tg__porosity *p)
{
    if (!p)
        return;
    g_free(p->pores);
    g_free(p->inclusions);
    tg__mask_free(p->pore_voxels);
    tg__mask_free(p->inclusion_voxels);
    g_free(p);
}
