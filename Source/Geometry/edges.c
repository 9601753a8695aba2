/* A mesh's edges. Each belongs to its lower vertex, and each thread to a stretch of vertices. */
#include "Geometry/mesh.h"

typedef struct share {
    tg__stretch vertices;
    uint32_t *sides; /* on its edges, by their lower vertex */
    size_t side_count, edge_count, first_edge;
    bool is_balanced;
} share;

typedef struct finding {
    const tg_mesh *mesh;
    tg__edges *edges;
    share shares[TG__MOST_SHARES];
} finding;

/* Counts the sides of each vertex or, given room for them, lists them. */
TG_INLINE void file_sides(uint32_t *sides, uint32_t *ends_at, const tg_mesh *mesh, tg__stretch own)
{
    uint32_t(*triangles)[3] = mesh->triangles;
    for (size_t t = 0, count = mesh->triangle_count; t < count; t++) {
        uint32_t a = triangles[t][0], b = triangles[t][1], c = triangles[t][2];
        uint32_t lows[] = {MIN(a, b), MIN(b, c), MIN(c, a)};
#pragma GCC unroll 3
        for (int side = 0; side < 3; side++) {
            if (!tg__stretch_holds(own, lows[side]))
                continue;
            if (sides)
                sides[ends_at[lows[side] - own.from]++] = 3 * t + side;
            else
                ends_at[lows[side] - own.from + 1]++;
        }
    }
}

/* Among the sides of one lower vertex, the higher vertex names the edge. */
static tg_status number_edges(size_t index, void *payload)
{
    finding *job = payload;
    share *s = &job->shares[index];
    const uint32_t *corners = (const uint32_t *)job->mesh->triangles;
    size_t from = s->vertices.from, vertices = s->vertices.to - from, count = 0;
    g_autofree uint32_t *ends_at = NULL, *latest_edge = NULL;
    TG_ALLOCATE_ZEROS(ends_at, vertices + 1);
    TG_ALLOCATE_ZEROS(latest_edge, job->mesh->vertex_count - from);
    file_sides(NULL, ends_at, job->mesh, s->vertices);
    for (size_t v = 0; v < vertices; v++)
        ends_at[v + 1] += ends_at[v];
    s->side_count = ends_at[vertices];
    TG_ALLOCATE(s->sides, s->side_count);
    file_sides(s->sides, ends_at, job->mesh, s->vertices);
    for (size_t low = 0, i = 0; low < vertices; low++)
        for (size_t before = count; i < ends_at[low]; i++) {
            uint32_t side = s->sides[i];
            uint32_t *latest =
                &latest_edge[MAX(corners[side], corners[tg__next_side(side)]) - from];
            bool is_new = *latest <= before;
            count += is_new;
            *latest = is_new ? count : *latest;
            job->edges->of_side[side] = *latest - 1;
        }
    s->edge_count = count;
    return TG_OK;
}

/* Backwards, so that the first side on each edge is the last to be noted. */
static tg_status list_edges(size_t index, void *payload)
{
    finding *job = payload;
    share *s = &job->shares[index];
    const tg__edges *edges = job->edges;
    const uint32_t *corners = (const uint32_t *)job->mesh->triangles;
    g_autofree int32_t *balance = NULL;
    TG_ALLOCATE_ZEROS(balance, s->edge_count);
    memset(edges->uses + s->first_edge, 0, s->edge_count * sizeof *edges->uses);
    for (size_t i = s->side_count; i-- > 0;) {
        uint32_t side = s->sides[i], from = corners[side], to = corners[tg__next_side(side)];
        balance[edges->of_side[side]] += (from < to) - (from > to);
        uint32_t edge = edges->of_side[side] += s->first_edge;
        edges->ends[edge][0] = MIN(from, to);
        edges->ends[edge][1] = MAX(from, to);
        edges->first_side[edge] = side;
        edges->uses[edge]++;
    }
    s->is_balanced = tg__all_zero(balance, s->edge_count * sizeof *balance);
    return TG_OK;
}

static tg_status find_edges(finding *job, int shares)
{
    tg__edges *edges = job->edges;
    TG_ALLOCATE(edges->of_side, 3 * job->mesh->triangle_count);
    for (int i = 0; i < shares; i++)
        job->shares[i].vertices = tg__share_of(job->mesh->vertex_count, i, shares);
    TG_TRY(tg__parallel(NULL, shares, number_edges, job));
    for (int i = 0; i < shares; i++) {
        job->shares[i].first_edge = edges->count;
        edges->count += job->shares[i].edge_count;
    }
    TG_ALLOCATE(edges->ends, edges->count);
    TG_ALLOCATE(edges->uses, edges->count);
    TG_ALLOCATE(edges->first_side, edges->count);
    TG_TRY(tg__parallel(NULL, shares, list_edges, job));
    edges->is_closed = edges->count > 0;
    for (int i = 0; i < shares; i++)
        edges->is_closed = edges->is_closed && job->shares[i].is_balanced;
    return TG_OK;
}

tg_status tg__edges_find(tg__edges **out, const tg_mesh *mesh)
{
    g_autoptr(tg__edges) edges = g_new0(tg__edges, 1);
    finding job = {.mesh = mesh, .edges = edges};
    tg_status status = find_edges(&job, tg__shares_for(mesh->triangle_count));
    for (int i = 0; i < TG__MOST_SHARES; i++)
        g_free(job.shares[i].sides);
    *out = status == TG_OK ? g_steal_pointer(&edges) : NULL;
    return status;
}

void tg__edges_free(tg__edges *edges)
{
    if (!edges)
        return;
    g_free(edges->ends);
    g_free(edges->of_side);
    g_free(edges->uses);
    g_free(edges->first_side);
    g_free(edges);
}

size_t tg__edges_used(const tg__edges *edges, uint32_t least, uint32_t most)
{
    size_t count = 0;
#pragma omp parallel for simd reduction(+ : count) if (parallel : edges->count > TG__THREADED)
    for (size_t edge = 0; edge < edges->count; edge++)
        count += edges->uses[edge] - least <= most - least;
    return count;
}

tg_status tg__mesh_border(bool **out, const tg_mesh *mesh)
{
    *out = NULL;
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__edges_find(&edges, mesh));
    if (edges->is_closed)
        return TG_OK;
    TG_ALLOCATE_ZEROS(*out, mesh->vertex_count);
    for (size_t edge = 0; edge < edges->count; edge++)
        if (edges->uses[edge] == 1)
            (*out)[edges->ends[edge][0]] = (*out)[edges->ends[edge][1]] = true;
    return TG_OK;
}
