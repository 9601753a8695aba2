#include "Geometry/mesh.h"

#include "Core/sets.h"

size_t tg__mesh_pieces_within(uint32_t *sets, const tg_mesh *mesh, const uint32_t *groups)
{
    tg__sets_reset(sets, mesh->vertex_count);
#pragma omp parallel for if (mesh->triangle_count > TG__THREADED)
    for (size_t t = 0; t < mesh->triangle_count; t++)
#pragma GCC unroll 3
        for (int side = 0; side < 3; side++) {
            uint32_t a = mesh->triangles[t][side], b = mesh->triangles[t][(side + 1) % 3];
            if ((!groups || groups[a] == groups[b]) &
                (tg__sets_parent(sets, a) != tg__sets_parent(sets, b)))
                tg__sets_join(sets, a, b);
        }
    return tg__sets_number(sets, mesh->vertex_count);
}

size_t tg__mesh_pieces(uint32_t *piece_of_vertex, const tg_mesh *mesh)
{
    return tg__mesh_pieces_within(piece_of_vertex, mesh, NULL);
}

size_t tg__mesh_shells(uint32_t *shell_of_triangle, const tg_mesh *mesh, const tg__edges *edges)
{
    tg__sets_reset(shell_of_triangle, mesh->triangle_count);
#pragma omp parallel for if (mesh->triangle_count > TG__THREADED)
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        uint32_t first = edges->first_side[edges->of_side[side]];
        if (first != side)
            tg__sets_join(shell_of_triangle, first / 3, side / 3);
    }
    return tg__sets_number(shell_of_triangle, mesh->triangle_count);
}

/* Counting fans of triangles instead of vertices parts surfaces that only touch at a point. */
static tg_status find_genus(int64_t *genus, const tg_mesh *mesh, const tg__edges *edges)
{
    size_t sides = 3 * mesh->triangle_count;
    g_autofree uint32_t *sets = NULL;
    TG_ALLOCATE(sets, sides);
    int64_t shells = (int64_t)tg__mesh_shells(sets, mesh, edges), fans = 0;
    tg__sets_reset(sets, sides);
#pragma omp parallel if (mesh->triangle_count > TG__THREADED)
    {
#pragma omp for
        for (size_t side = 0; side < sides; side++) {
            uint32_t first = edges->first_side[edges->of_side[side]];
            if (first == side)
                continue;
            tg__sets_join(sets, side, tg__next_side(first));
            tg__sets_join(sets, tg__next_side(side), first);
        }
#pragma omp for reduction(+ : fans)
        for (size_t side = 0; side < sides; side++)
            fans += sets[side] == side;
    }
    *genus = shells - (fans + (int64_t)mesh->triangle_count - (int64_t)edges->count) / 2;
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
    out->closed = edges->is_closed;
    out->border_edges = tg__edges_used(edges, 1, 1);
    out->non_manifold_edges = tg__edges_used(edges, 3, UINT32_MAX);

    g_autofree uint32_t *piece_of_vertex = NULL;
    g_autofree bool *seen = NULL;
    TG_ALLOCATE(piece_of_vertex, mesh->vertex_count);
    size_t sets = tg__mesh_pieces(piece_of_vertex, mesh), pieces = 0;
    TG_ALLOCATE_ZEROS(seen, sets);
    /* A vertex that no triangle uses is no piece. */
    for (size_t t = 0; t < mesh->triangle_count && pieces < sets; t++) {
        uint32_t piece = piece_of_vertex[mesh->triangles[t][0]];
        pieces += !seen[piece];
        seen[piece] = true;
    }
    out->pieces = pieces;

    if (out->closed)
        out->volume_mm3 = tg__mesh_volume(mesh);
    return out->closed && !out->non_manifold_edges ? find_genus(&out->genus, mesh, edges) : TG_OK;
}
