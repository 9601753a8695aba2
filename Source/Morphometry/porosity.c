/* Lists of pores: their sizes and totals, and those of a mesh. */
#include "Morphometry/pore_search.h"

#include "Geometry/search.h"
#include "Morphometry/shells.h"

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

static tg_status describe_cavities(tg__porosity *p, const tg_mesh *mesh, const tg__shells *shells)
{
    g_autofree bool *is_outer = NULL;
    g_autofree size_t *first = NULL; /* of each cavity's vertices, among `points` */
    g_autofree float(*points)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(is_outer, mesh->triangle_count);
    TG_ALLOCATE_ZEROS(first, shells->count + 2);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        is_outer[t] = !tg__is_cavity(tg__shell_of(shells, mesh, t));
    for (size_t v = 0; v < mesh->vertex_count; v++)
        first[shells->of_vertex[v] + 2] += tg__is_cavity(&shells->items[shells->of_vertex[v]]);
    for (size_t n = 0; n < shells->count; n++)
        first[n + 2] += first[n + 1];
    size_t count = first[shells->count + 1];
    TG_ALLOCATE(points, count);
    TG_ALLOCATE(hits, count);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (tg__is_cavity(&shells->items[shells->of_vertex[v]]))
            memcpy(points[first[shells->of_vertex[v] + 1]++], mesh->vertices[v], sizeof *points);
    g_autoptr(tg_mesh) outer = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__mesh_subset(&outer, NULL, mesh, is_outer));
    TG_TRY(tg__search_new(&search, outer));
    TG_TRY(tg__search_closest(hits, search, points, NULL, count, INFINITY));
    for (size_t n = 0; n < shells->count; n++) {
        const tg__shell *shell = &shells->items[n];
        if (!tg__is_cavity(shell))
            continue;
        tg__pore *pore = &p->pores[p->pore_count++];
        *pore = (tg__pore){shell->centre, .depth_mm = INFINITY, .contrast = 1};
        pore->greatest_diameter_mm =
            tg__greatest_diameter(points + first[n], first[n + 1] - first[n]);
        tg__pore_set_size(pore, -shell->volume_mm3, shell->area_mm2);
        for (size_t i = first[n]; i < first[n + 1]; i++)
            pore->depth_mm = fmin(pore->depth_mm, fabsf(hits[i].distance));
    }
    return TG_OK;
}

tg_status tg__pores_of_mesh(tg__porosity **out, const tg_mesh *mesh)
{
    *out = NULL;
    g_autoptr(tg__porosity) p = g_new0(tg__porosity, 1);
    p->detection_limit_mm = p->skin_mm = NAN;
    g_auto(tg__shells) shells = {0};
    TG_TRY(tg__shells_measure(&shells, mesh, NULL));
    size_t cavities = 0;
    for (const tg__shell *s = shells.items; s < shells.items + shells.count; s++) {
        cavities += tg__is_cavity(s);
        p->part_volume_mm3 += fmax(s->volume_mm3, 0);
    }
    TG_ALLOCATE(p->pores, cavities);
    if (cavities)
        TG_TRY(describe_cavities(p, mesh, &shells));
    tg__porosity_sum_up(p);
    *out = g_steal_pointer(&p);
    return TG_OK;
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
