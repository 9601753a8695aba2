/* Half-edge collapses, cheapest first by quadric error, in rounds that touch no vertex twice. */
#include "Shape/levels.h"

#include "Core/order.h"

/* Against the quadric error, which alone would make slivers on flat ground. */
static const double LENGTH_WEIGHT = 0.01, SHARE_TRIED = 0.7;

typedef struct quadric {
    double terms[10], area;
} quadric;

typedef struct collapser {
    tg_mesh *mesh; /* changed in place; a collapsed triangle has `alive` unset */
    quadric *quadrics;
    uint32_t *first, *next; /* each vertex's list of sides */
    uint32_t *stamps, stamp;
    bool *alive, *locked;
} collapser;

#define EACH_SIDE(side, r, vertex)                                                                 \
    for (uint32_t side = (r)->first[vertex]; (side) != UINT32_MAX; (side) = (r)->next[side])       \
        if ((r)->alive[(side) / 3])

static void add_quadric(quadric *sum, const quadric *q)
{
    for (int i = 0; i < 10; i++)
        sum->terms[i] += q->terms[i];
    sum->area += q->area;
}

static void find_quadrics(quadric *quadrics, const tg_mesh *mesh)
{
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        tg__vec normal = tg__area_normal(mesh, t), n = tg__unit(normal);
        double plane[] = {n.x, n.y, n.z, -tg__dot(n, tg__corner(mesh, t, 0))};
        quadric q = {.area = tg__length(normal)};
        for (int row = 0, i = 0; row < 4; row++)
            for (int column = row; column < 4; column++)
                q.terms[i++] = q.area * plane[row] * plane[column] * (row == column ? 1 : 2);
        for (int corner = 0; corner < 3; corner++)
            add_quadric(&quadrics[mesh->triangles[t][corner]], &q);
    }
}

static double collapse_cost(const collapser *r, uint32_t from, uint32_t to)
{
    const double *q = r->quadrics[from].terms;
    tg__vec p = tg__load(r->mesh->vertices[to]);
    tg__vec edge = tg__sub(p, tg__load(r->mesh->vertices[from]));
    return p.x * (q[0] * p.x + q[1] * p.y + q[2] * p.z + q[3]) +
           p.y * (q[4] * p.y + q[5] * p.z + q[6]) + p.z * (q[7] * p.z + q[8]) + q[9] +
           LENGTH_WEIGHT * tg__dot(edge, edge) * (r->quadrics[from].area + r->quadrics[to].area);
}

/* The ends may share only the two neighbours beside the edge. */
static bool keeps_topology(collapser *r, uint32_t from, uint32_t to)
{
    int shared = 0;
    r->stamp++;
    EACH_SIDE(side, r, from)
    r->stamps[tg__side_vertex(r->mesh, side, 1)] = r->stamp;
    EACH_SIDE(side, r, to)
    shared += r->stamps[tg__side_vertex(r->mesh, side, 1)] == r->stamp;
    return shared == 2;
}

static bool overturns(const collapser *r, uint32_t from, uint32_t to)
{
    float(*p)[3] = r->mesh->vertices;
    EACH_SIDE(side, r, from)
    {
        uint32_t a = tg__side_vertex(r->mesh, side, 1), b = tg__side_vertex(r->mesh, side, 2);
        tg__vec start = tg__load(p[a]), base = tg__sub(tg__load(p[b]), start);
        if (a != to && b != to &&
            tg__dot(tg__cross(base, tg__sub(tg__load(p[from]), start)),
                    tg__cross(base, tg__sub(tg__load(p[to]), start))) <= 0)
            return true;
    }
    return false;
}

static uint32_t choose_target(collapser *r, uint32_t from, bool careful)
{
    uint32_t best = TG__NO_VERTEX;
    double least = INFINITY;
    EACH_SIDE(side, r, from)
    {
        uint32_t to = tg__side_vertex(r->mesh, side, 1);
        double cost = collapse_cost(r, from, to);
        if (cost < least && keeps_topology(r, from, to) && !(careful && overturns(r, from, to))) {
            least = cost;
            best = to;
        }
    }
    return best;
}

static void collapse(collapser *r, uint32_t from, uint32_t to)
{
    add_quadric(&r->quadrics[to], &r->quadrics[from]);
    for (uint32_t side = r->first[from], after; side != UINT32_MAX; side = after) {
        after = r->next[side];
        uint32_t a = tg__side_vertex(r->mesh, side, 1), b = tg__side_vertex(r->mesh, side, 2);
        r->locked[a] = true;
        r->alive[side / 3] = r->alive[side / 3] && a != to && b != to;
        r->mesh->triangles[side / 3][side % 3] = to;
        r->next[side] = r->first[to];
        r->first[to] = side;
    }
}

static tg_status order_vertices(uint64_t *order, collapser *r)
{
    const uint32_t *corners = (const uint32_t *)r->mesh->triangles;
    memset(r->first, 0xff, r->mesh->vertex_count * sizeof *r->first);
    memset(r->alive, true, r->mesh->triangle_count);
    memset(r->locked, false, r->mesh->vertex_count);
    for (uint32_t side = 0; side < 3 * r->mesh->triangle_count; side++) {
        r->next[side] = r->first[corners[side]];
        r->first[corners[side]] = side;
    }
    for (uint32_t v = 0; v < r->mesh->vertex_count; v++) {
        double least = INFINITY;
        EACH_SIDE(side, r, v)
        least = MIN(least, collapse_cost(r, v, tg__side_vertex(r->mesh, side, 1)));
        order[v] = tg__keyed(tg__float_key((float)least), v);
    }
    return tg__sort_keyed(order, r->mesh->vertex_count);
}

static tg_status coarsen(tg_mesh **out, tg__level *level, collapser *r)
{
    size_t count = level->mesh->vertex_count, left = count;
    g_autoptr(tg_mesh) changing = NULL;
    g_autofree uint64_t *order = NULL;
    TG_TRY(tg_mesh_copy(&changing, level->mesh));
    TG_ALLOCATE(order, count);
    TG_ALLOCATE(level->coarser, count);
    TG_ALLOCATE(level->merged_into, count);
    r->mesh = changing;
    TG_TRY(order_vertices(order, r));
    /* The second pass takes anything, if the first found little. */
    const size_t little = 20; /* under one vertex in so many */
    for (int pass = 0; pass < 2 && little * (count - left) < count; pass++)
        for (size_t i = 0; i < (pass ? count : (size_t)(SHARE_TRIED * (double)count)); i++) {
            uint32_t from = (uint32_t)order[i];
            uint32_t to =
                r->locked[from] || left == 4 ? TG__NO_VERTEX : choose_target(r, from, !pass);
            if (to == TG__NO_VERTEX)
                continue;
            collapse(r, from, to);
            r->locked[from] = true;
            level->merged_into[from] = to;
            left--;
        }
    if (left == count)
        return tg__fail(TG_ERROR_INPUT, "the surface is not a topological sphere");
    TG_TRY(tg__mesh_subset(out, level->coarser, changing, r->alive));
    for (size_t v = 0; v < count; v++)
        if (level->coarser[v] != TG__NO_VERTEX)
            r->quadrics[level->coarser[v]] = r->quadrics[v];
    return TG_OK;
}

static void clear_level(void *item)
{
    tg__level *level = item;
    tg_mesh_free(level->mesh);
    g_free(level->coarser);
    g_free(level->merged_into);
}

tg_status tg__levels_new(GArray **out, const tg_mesh *mesh)
{
    *out = NULL;
    size_t vertices = mesh->vertex_count, triangles = mesh->triangle_count;
    g_autoptr(GArray) levels = g_array_new(false, true, sizeof(tg__level));
    g_array_set_clear_func(levels, clear_level);
    g_autofree quadric *quadrics = NULL;
    g_autofree uint32_t *numbers = NULL;
    g_autofree bool *flags = NULL;
    TG_ALLOCATE_ZEROS(quadrics, vertices);
    TG_ALLOCATE_ZEROS(numbers, 2 * vertices + 3 * triangles);
    TG_ALLOCATE(flags, vertices + triangles);
    collapser r = {.quadrics = quadrics,
                   .first = numbers,
                   .stamps = numbers + vertices,
                   .next = numbers + 2 * vertices,
                   .locked = flags,
                   .alive = flags + vertices};
    find_quadrics(quadrics, mesh);
    tg__level level = {0};
    TG_TRY(tg_mesh_copy(&level.mesh, mesh));
    for (g_array_append_val(levels, level); level.mesh->vertex_count > 4;
         g_array_append_val(levels, level))
        TG_TRY(coarsen(&level.mesh, &g_array_index(levels, tg__level, levels->len - 1), &r));
    *out = g_steal_pointer(&levels);
    return TG_OK;
}
