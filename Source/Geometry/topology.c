#include "Geometry/mesh.h"

#include "Core/sets.h"

tg_status tg__edges_find(tg__edges **out, const tg_mesh *mesh)
{
    *out = NULL;
    const uint32_t *corners = (const uint32_t *)mesh->triangles;
    size_t sides = 3 * mesh->triangle_count;
    g_autoptr(tg__edges) edges = g_new0(tg__edges, 1);
    g_autofree uint32_t *ends_at = NULL, *sorted = NULL, *latest_edge = NULL;
    TG_ALLOCATE(edges->ends, sides);
    TG_ALLOCATE(edges->uses, sides);
    TG_ALLOCATE(edges->of_side, sides);
    TG_ALLOCATE(sorted, sides);
    TG_ALLOCATE_ZEROS(ends_at, mesh->vertex_count + 1);
    TG_ALLOCATE_ZEROS(latest_edge, mesh->vertex_count);

    /* Sides grouped by their lower vertex; within a group the higher vertex names the edge. */
    for (size_t side = 0; side < sides; side++)
        ends_at[MIN(corners[side], corners[tg__next_side(side)]) + 1]++;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        ends_at[v + 1] += ends_at[v];
    for (size_t side = 0; side < sides; side++)
        sorted[ends_at[MIN(corners[side], corners[tg__next_side(side)])]++] = side;
    for (size_t low = 0, i = 0; low < mesh->vertex_count; low++)
        for (size_t before = edges->count; i < ends_at[low]; i++) {
            uint32_t side = sorted[i], high = MAX(corners[side], corners[tg__next_side(side)]);
            if (latest_edge[high] <= before) {
                edges->ends[edges->count][0] = low;
                edges->ends[edges->count][1] = high;
                edges->uses[edges->count] = 0;
                latest_edge[high] = ++edges->count;
            }
            edges->of_side[side] = latest_edge[high] - 1;
            edges->uses[latest_edge[high] - 1]++;
        }
    *out = g_steal_pointer(&edges);
    return TG_OK;
}

void tg__edges_free(tg__edges *edges)
{
    if (!edges)
        return;
    g_free(edges->ends);
    g_free(edges->of_side);
    g_free(edges->uses);
    g_free(edges);
}

size_t tg__mesh_pieces(uint32_t *piece_of_vertex, const tg_mesh *mesh)
{
    tg__sets_reset(piece_of_vertex, mesh->vertex_count);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int corner = 1; corner < 3; corner++)
            tg__sets_join(piece_of_vertex, mesh->triangles[t][0], mesh->triangles[t][corner]);
    return tg__sets_number(piece_of_vertex, mesh->vertex_count);
}

tg_status tg__mesh_is_closed(bool *closed, const tg_mesh *mesh, const tg__edges *edges)
{
    const uint32_t *corners = (const uint32_t *)mesh->triangles;
    g_autofree int32_t *balance = NULL;
    TG_ALLOCATE_ZEROS(balance, edges->count);
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        uint32_t from = corners[side], to = corners[tg__next_side(side)];
        balance[edges->of_side[side]] += (from < to) - (from > to);
    }
    *closed = mesh->triangle_count > 0;
    for (size_t edge = 0; edge < edges->count; edge++)
        *closed = *closed && balance[edge] == 0;
    return TG_OK;
}

/* Counting fans of triangles instead of vertices parts surfaces that only touch at a point. */
static tg_status find_genus(int64_t *genus, const tg_mesh *mesh, const tg__edges *edges)
{
    size_t sides = 3 * mesh->triangle_count;
    g_autofree uint32_t *fans = NULL, *shells = NULL, *first_side = NULL;
    TG_ALLOCATE(fans, sides);
    TG_ALLOCATE(shells, mesh->triangle_count);
    TG_ALLOCATE_ZEROS(first_side, edges->count);
    tg__sets_reset(fans, sides);
    tg__sets_reset(shells, mesh->triangle_count);
    for (size_t side = 0; side < sides; side++) {
        uint32_t *first = &first_side[edges->of_side[side]];
        if (*first) {
            tg__sets_join(fans, side, tg__next_side(*first - 1));
            tg__sets_join(fans, tg__next_side(side), *first - 1);
            tg__sets_join(shells, side / 3, (*first - 1) / 3);
        }
        *first = side + 1;
    }
    int64_t euler = (int64_t)(tg__sets_number(fans, sides) + mesh->triangle_count - edges->count);
    *genus = (int64_t)tg__sets_number(shells, mesh->triangle_count) - euler / 2;
    return TG_OK;
}

tg_status tg_mesh_describe(tg_mesh_facts *out, const tg_mesh *mesh)
{
    *out = (tg_mesh_facts){.area_mm2 = tg__mesh_area(mesh), .volume_mm3 = NAN, .genus = -1};
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    memcpy(out->low_mm, low.at, sizeof low.at);
    memcpy(out->high_mm, high.at, sizeof high.at);

    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__edges_find(&edges, mesh));
    TG_TRY(tg__mesh_is_closed(&out->closed, mesh, edges));
    for (size_t edge = 0; edge < edges->count; edge++) {
        out->border_edges += edges->uses[edge] == 1;
        out->non_manifold_edges += edges->uses[edge] > 2;
    }

    g_autofree uint32_t *piece_of_vertex = NULL;
    g_autofree bool *seen = NULL;
    TG_ALLOCATE(piece_of_vertex, mesh->vertex_count);
    TG_ALLOCATE_ZEROS(seen, tg__mesh_pieces(piece_of_vertex, mesh));
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        uint32_t piece = piece_of_vertex[mesh->triangles[t][0]];
        out->pieces += !seen[piece];
        seen[piece] = true;
    }

    if (out->closed)
        out->volume_mm3 = tg__mesh_volume(mesh);
    return out->closed && !out->non_manifold_edges ? find_genus(&out->genus, mesh, edges) : TG_OK;
}
