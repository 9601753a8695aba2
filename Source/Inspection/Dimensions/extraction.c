#include "Inspection/Dimensions/extraction.h"

static void add_sliver(tg_mesh *slivers, tg__vec from, tg__vec to, double width_mm)
{
    uint32_t first = 3 * slivers->triangle_count;
    tg__store(slivers->vertices[first], from);
    tg__store(slivers->vertices[first + 1], to);
    tg__store(slivers->vertices[first + 2],
              tg__step(to, tg__perpendicular(tg__sub(to, from)), width_mm));
    memcpy(slivers->triangles[slivers->triangle_count++], (uint32_t[]){first, first + 1, first + 2},
           sizeof *slivers->triangles);
}

static tg_status find_edges(tg__extraction *e)
{
    const tg_mesh *mesh = e->features->adjacency.mesh;
    const uint32_t *across = e->features->adjacency.across;
    size_t count = 0, sides = 3 * mesh->triangle_count;
    for (size_t side = 0; side < sides; side++)
        count += side < across[side] && tg__side_is_edge(e->features, side);
    if (!count)
        return TG_OK;
    TG_TRY(tg_mesh_new(&e->edges, 3 * count, count));
    e->edges->triangle_count = 0;
    for (size_t side = 0; side < sides; side++)
        if (side < across[side] && tg__side_is_edge(e->features, side))
            add_sliver(e->edges, tg__side_start(mesh, side),
                       tg__side_start(mesh, tg__next_side(side)), e->margin_mm / 50);
    return tg__search_new(&e->edge_search, e->edges);
}

tg_status tg__extraction_begin(tg__extraction *out, const tg__features *features,
                               const tg__search *search, const tg__measured_points *specimen)
{
    *out = (tg__extraction){features, search, specimen,
                            .margin_mm = TG__EDGE_MARGIN * specimen->resolution_mm};
    return find_edges(out);
}

void tg__extraction_clear(tg__extraction *extraction)
{
    tg__search_free(extraction->edge_search);
    tg_mesh_free(extraction->edges);
}

tg_status tg__edge_distances(float *out, const tg__extraction *extraction, float (*points)[3],
                             size_t count, double reach_mm)
{
    g_autofree tg__hit *hits = NULL;
    if (extraction->edge_search && count) {
        TG_ALLOCATE(hits, count);
        TG_TRY(tg__search_closest(hits, extraction->edge_search, points, NULL, count, reach_mm));
    }
    for (size_t i = 0; i < count; i++)
        out[i] = hits ? fabsf(hits[i].distance) : INFINITY;
    return TG_OK;
}

static int by_key(const void *key, const void *item)
{
    uint32_t wanted = *(const uint32_t *)key, found = *(const uint64_t *)item >> 32;
    return (wanted > found) - (wanted < found);
}

bool tg__keys_hold(const uint64_t *items, size_t count, uint32_t key)
{
    return count && bsearch(&key, items, count, sizeof *items, by_key);
}
