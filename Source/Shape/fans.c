#include "Shape/fans.h"

tg_status tg__fans_find(tg__fans *out, const tg_mesh *mesh)
{
    const uint32_t *corners = (const uint32_t *)mesh->triangles;
    size_t sides = 3 * mesh->triangle_count;
    TG_ALLOCATE_ZEROS(out->first, mesh->vertex_count + 2);
    TG_ALLOCATE(out->sides, sides);
    for (size_t side = 0; side < sides; side++)
        out->first[corners[side] + 2]++;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        out->first[v + 2] += out->first[v + 1];
    for (size_t side = 0; side < sides; side++)
        out->sides[out->first[corners[side] + 1]++] = side;
    return TG_OK;
}

void tg__fans_clear(tg__fans *fans)
{
    g_clear_pointer(&fans->first, g_free);
    g_clear_pointer(&fans->sides, g_free);
}

tg_status tg__neighbours_find(uint32_t (**out)[3], const tg_mesh *mesh)
{
    g_autoptr(tg__edges) edges = NULL;
    g_autofree uint32_t *both = NULL;
    TG_TRY(tg__edges_find(&edges, mesh));
    TG_ALLOCATE_ZEROS(both, edges->count);
    TG_ALLOCATE(*out, mesh->triangle_count);
    for (uint32_t side = 0; side < 3 * mesh->triangle_count; side++)
        both[edges->of_side[side]] ^= side / 3;
    for (uint32_t side = 0; side < 3 * mesh->triangle_count; side++)
        (*out)[side / 3][side % 3] = both[edges->of_side[side]] ^ side / 3;
    return TG_OK;
}
