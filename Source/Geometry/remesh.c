#include "Geometry/mesh.h"

#include "Core/libraries.h"
#include "Core/sets.h"
#include "VTK/surfaces.h"

static double edge_length(const tg_mesh *mesh, uint32_t a, uint32_t b)
{
    return tg__distance(tg__load(mesh->vertices[a]), tg__load(mesh->vertices[b]));
}

static void add_triangle(tg_mesh *mesh, uint32_t a, uint32_t b, uint32_t c)
{
    memcpy(mesh->triangles[mesh->triangle_count++], (uint32_t[]){a, b, c}, sizeof *mesh->triangles);
}

/* middles[s] is the new vertex on side s, or TG__NO_VERTEX. */
static void split_triangle(tg_mesh *mesh, const uint32_t corners[3], const uint32_t middles[3])
{
    /* Start at a split side that follows a whole one. */
    int first = 0;
    for (int side = 0; side < 3; side++)
        if (middles[side] != TG__NO_VERTEX && middles[(side + 2) % 3] == TG__NO_VERTEX)
            first = side;
    uint32_t a = corners[first], b = corners[(first + 1) % 3], c = corners[(first + 2) % 3];
    uint32_t ab = middles[first], bc = middles[(first + 1) % 3], ca = middles[(first + 2) % 3];
    if (ab == TG__NO_VERTEX) {
        add_triangle(mesh, a, b, c);
    } else if (bc == TG__NO_VERTEX) {
        add_triangle(mesh, a, ab, c);
        add_triangle(mesh, ab, b, c);
    } else if (ca == TG__NO_VERTEX) {
        bool from_a = edge_length(mesh, a, bc) < edge_length(mesh, c, ab);
        add_triangle(mesh, ab, b, bc);
        add_triangle(mesh, a, ab, from_a ? bc : c);
        add_triangle(mesh, from_a ? a : ab, bc, c);
    } else {
        add_triangle(mesh, a, ab, ca);
        add_triangle(mesh, ab, b, bc);
        add_triangle(mesh, ca, bc, c);
        add_triangle(mesh, ab, bc, ca);
    }
}

static tg_status split_edges(tg_mesh **mesh, double longer_than)
{
    g_autoptr(tg__edges) edges = NULL;
    g_autofree uint32_t *middle_of_edge = NULL;
    const tg_mesh *old = *mesh;
    TG_TRY(tg__edges_find(&edges, old));
    TG_ALLOCATE(middle_of_edge, edges->count);
    size_t vertices = old->vertex_count, triangles = old->triangle_count;
    for (size_t e = 0; e < edges->count; e++) {
        bool split = edge_length(old, edges->ends[e][0], edges->ends[e][1]) > longer_than;
        middle_of_edge[e] = split ? vertices++ : TG__NO_VERTEX;
        triangles += split ? edges->uses[e] : 0;
    }
    tg_mesh *finer;
    TG_TRY(tg_mesh_new(&finer, vertices, triangles));
    memcpy(finer->vertices, old->vertices, old->vertex_count * sizeof *old->vertices);
    for (size_t e = 0; e < edges->count; e++)
        for (int axis = 0; middle_of_edge[e] != TG__NO_VERTEX && axis < 3; axis++)
            finer->vertices[middle_of_edge[e]][axis] =
                (old->vertices[edges->ends[e][0]][axis] + old->vertices[edges->ends[e][1]][axis]) /
                2;
    finer->triangle_count = 0;
    for (size_t t = 0; t < old->triangle_count; t++) {
        uint32_t middles[3];
        for (int side = 0; side < 3; side++)
            middles[side] = middle_of_edge[edges->of_side[3 * t + side]];
        split_triangle(finer, old->triangles[t], middles);
    }
    tg_mesh_free(*mesh);
    *mesh = finer;
    return TG_OK;
}

double tg__mesh_longest_edge(const tg_mesh *mesh)
{
    double longest = 0;
#pragma omp parallel for reduction(max : longest) if (mesh->triangle_count > TG__THREADED)
    for (size_t t = 0; t < mesh->triangle_count; t++)
#pragma GCC unroll 3
        for (int side = 0; side < 3; side++) {
            tg__vec edge = tg__sub(tg__corner(mesh, t, side), tg__corner(mesh, t, (side + 1) % 3));
            longest = MAX(longest, tg__dot(edge, edge));
        }
    return sqrt(longest);
}

tg_status tg__mesh_refine(tg_mesh **out, const tg_mesh *mesh, double spacing_mm)
{
    *out = NULL;
    g_autoptr(tg_mesh) finer = NULL;
    TG_TRY(tg_mesh_copy(&finer, mesh));
    double limit = 2 * spacing_mm;
    double budget =
        (double)mesh->vertex_count + 3 * tg__mesh_area(mesh) / (spacing_mm * spacing_mm);
    for (double longest;
         (longest = tg__mesh_longest_edge(finer)) > limit && (double)finer->vertex_count < budget;)
        TG_TRY(split_edges(&finer, MAX(limit, 0.6 * longest)));
    *out = g_steal_pointer(&finer);
    return TG_OK;
}

/* Only joined vertices merge, which keeps the two faces of a thin wall apart. */
static tg_status merge_cells(tg_mesh **out, uint32_t *merged_into, const tg_mesh *mesh,
                             double cell_mm)
{
    g_autofree uint32_t *cells = NULL, *members = NULL, *renumbered = NULL;
    g_autofree tg__vec *sums = NULL;
    g_autofree bool *keep = NULL;
    TG_ALLOCATE(cells, mesh->vertex_count);
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
#pragma omp parallel for if (mesh->vertex_count > TG__THREADED)
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        tg__vec at = tg__scale(tg__sub(tg__load(mesh->vertices[v]), low), 1 / cell_mm);
        cells[v] = (uint32_t)((int64_t)at.x + ((int64_t)at.y << 11) + ((int64_t)at.z << 22));
    }
    size_t count = tg__mesh_pieces_within(merged_into, mesh, cells);

    size_t kept = 0;
    TG_ALLOCATE(keep, mesh->triangle_count);
#pragma omp parallel for reduction(+ : kept) if (mesh->vertex_count > TG__THREADED)
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *old = mesh->triangles[t];
        uint32_t a = merged_into[old[0]], b = merged_into[old[1]], c = merged_into[old[2]];
        kept += keep[t] = (a != b) & (b != c) & (c != a);
    }
    g_autoptr(tg_mesh) merged = NULL;
    TG_TRY(tg_mesh_new(&merged, count, kept));
    TG_ALLOCATE_ZEROS(sums, count);
    TG_ALLOCATE_ZEROS(members, count);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        sums[merged_into[v]] = tg__add(sums[merged_into[v]], tg__load(mesh->vertices[v]));
        members[merged_into[v]]++;
    }
    for (size_t v = 0; v < count; v++)
        tg__store(merged->vertices[v], tg__scale(sums[v], 1.0 / members[v]));
    const bool *next = keep;
    for (size_t t = 0; t < kept; t++, next++) {
        next = memchr(next, true, keep + mesh->triangle_count - next);
        for (int corner = 0; corner < 3; corner++)
            merged->triangles[t][corner] = merged_into[mesh->triangles[next - keep][corner]];
    }
    TG_ALLOCATE(renumbered, count);
    memset(keep, true, merged->triangle_count);
    TG_TRY(tg__mesh_subset(out, renumbered, merged, keep));
#pragma omp parallel for if (mesh->vertex_count > TG__THREADED)
    for (size_t v = 0; v < mesh->vertex_count; v++)
        merged_into[v] = renumbered[merged_into[v]];
    return TG_OK;
}

tg_status tg__mesh_coarsen(tg_mesh **out, uint32_t *merged_into, const tg_mesh *mesh,
                           double area_mm2, size_t most_vertices)
{
    *out = NULL;
    if (mesh->vertex_count <= most_vertices) {
        tg__sets_reset(merged_into, mesh->vertex_count);
        return tg_mesh_copy(out, mesh);
    }
    /* A surface crosses about 1.5 cells for each cell's area that it has. */
    double cell_mm = MAX(sqrt(1.8 * area_mm2 / (double)most_vertices), 1e-6);
    for (;;) {
        TG_TRY(merge_cells(out, merged_into, mesh, cell_mm));
        if ((*out)->vertex_count <= most_vertices)
            return TG_OK;
        cell_mm *= 1.1 * sqrt((double)(*out)->vertex_count / (double)most_vertices);
        g_clear_pointer(out, tg_mesh_free);
    }
}

tg_status tg__icosphere(tg_mesh **out, int levels)
{
    *out = NULL;
    g_autoptr(tg_mesh) sphere = NULL;
    TG_TRY(TG_CALL(TG__VTK, tgw_icosahedron, &sphere));
    for (int level = 0; level <= levels; level++) {
        if (level > 0)
            TG_TRY(split_edges(&sphere, 0));
        for (size_t v = 0; v < sphere->vertex_count; v++)
            tg__store(sphere->vertices[v], tg__unit(tg__load(sphere->vertices[v])));
    }
    for (size_t t = 0; t < sphere->triangle_count; t++)
        if (tg__dot(tg__area_normal(sphere, t), tg__corner(sphere, t, 0)) < 0)
            tg__flip_triangle(sphere->triangles[t]);
    *out = g_steal_pointer(&sphere);
    return TG_OK;
}
