/* Decimation by edge collapse, in order of the quadric error (Garland and Heckbert, 1997).
 *
 * Each round collapses the cheapest edges of which no two share a vertex. An edge must meet the
 * link condition (Dey and others, 1999) both before the round and at its turn. Then any subset of
 * the round keeps the topology too, so the collapses that would make the surface cross itself can
 * be taken back one by one. Borders stay borders, and vertices on non-manifold edges stay put. */
#include "Geometry/intersections.h"

#include "Core/order.h"

enum {
    MOST_RING = 64,        /* neighbours of a vertex; more are never made */
    MOST_SETBACKS = 40,    /* beyond which a vertex's cost rises no further */
    MOST_IDLE_ROUNDS = 8,  /* enough to try each placement twice */
    COST_BITS_DROPPED = 22 /* costs within a factor of 1.5 keep the mesh's order, for the cache */
};

/* Of the edges, how many a round considers. More is faster, and strays from the greedy order. */
static const double ROUND_SHARE = 0.35;
/* Flat regions have no error to choose by. An edge counts as an error of this share of its length,
 * so that short ones go first and no fans of slivers grow. */
static const double LENGTH_ERROR = 0.003;
/* Pulls the new vertex to the edge's middle along directions that the quadric leaves free. */
static const double MIDDLE_WEIGHT = 1e-3;
/* A border weighs as much as a strip of this many times its length squared. */
static const double BORDER_WEIGHT = 10;
/* A round that removes less than this share of the triangles is idle. */
static const double IDLE_SHARE = 0.001;

/* The sum of weighted squared distances to planes: x'Ax + 2b'x + c. */
typedef struct quadric {
    double xx, xy, xz, yy, yz, zz, c;
    tg__vec b;
} quadric;

typedef enum vertex_kind {
    INNER,
    ON_BORDER,
    FIXED
} vertex_kind;

typedef struct vertex_state {
    uint8_t kind;
    uint8_t setbacks; /* collapses that failed here; each tries another placement, at more cost */
} vertex_state;

typedef struct decimation {
    tg_mesh *mesh;
    tg__vec origin; /* of the quadrics, which lose precision far from it */
    quadric *quadrics;
    vertex_state *states;
    /* A round's work. Vertex v has the corners from first_corner[v] on, each as the two vertices
     * that follow it in a triangle. */
    uint32_t *first_corner, (*corners)[2], *partners;
    float (*after)[3];
    uint64_t *edges;  /* cost and corner */
    uint32_t *owners; /* each corner's vertex */
    size_t edge_count;
} decimation;

static void decimation_clear(decimation *d)
{
    tg_mesh_free(d->mesh);
    void *arrays[] = {d->quadrics, d->states, d->first_corner, d->corners,
                      d->partners, d->after,  d->edges,        d->owners};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(decimation, decimation_clear)

TG_INLINE quadric quadric_sum(const quadric *p, const quadric *q)
{
    return (quadric){p->xx + q->xx, p->xy + q->xy, p->xz + q->xz, p->yy + q->yy,
                     p->yz + q->yz, p->zz + q->zz, p->c + q->c,   tg__add(p->b, q->b)};
}

/* The plane's weight is the length of `n`. */
TG_INLINE void add_plane(quadric *q, tg__vec n, tg__vec point)
{
    tg__vec u = tg__unit(n);
    double offset = -tg__dot(u, point);
    *q = quadric_sum(q, &(quadric){n.x * u.x, n.x * u.y, n.x * u.z, n.y * u.y, n.y * u.z, n.z * u.z,
                                   tg__dot(n, u) * offset * offset, tg__scale(n, offset)});
}

TG_INLINE tg__vec quadric_times(const quadric *q, tg__vec p)
{
    return tg__vec_of(q->xx * p.x + q->xy * p.y + q->xz * p.z,
                      q->xy * p.x + q->yy * p.y + q->yz * p.z,
                      q->xz * p.x + q->yz * p.y + q->zz * p.z);
}

TG_INLINE tg__vec position(const decimation *d, uint32_t v)
{
    return tg__sub(tg__load(d->mesh->vertices[v]), d->origin);
}

/* Where the edge's ends would meet. Returns the cost. */
TG_INLINE double place_collapse(tg__vec *out, const decimation *d, uint32_t u, uint32_t v)
{
    quadric q = quadric_sum(&d->quadrics[u], &d->quadrics[v]);
    tg__vec from = position(d, u), edge = tg__sub(position(d, v), from);
    int setbacks = d->states[u].setbacks + d->states[v].setbacks;
    tg__vec at = tg__step(from, edge, (double[]){0.5, 0.5, 0, 1}[setbacks % 4]);
    double weight = q.xx + q.yy + q.zz;
    if (setbacks % 4 == 0 && weight > 0) {
        double pull = MIDDLE_WEIGHT * weight;
        tg__vec r0 = {{q.xx + pull, q.xy, q.xz}}, r1 = {{q.xy, q.yy + pull, q.yz}},
                r2 = {{q.xz, q.yz, q.zz + pull}};
        tg__vec c0 = tg__cross(r1, r2), c1 = tg__cross(r2, r0), c2 = tg__cross(r0, r1);
        /* The second step undoes the pull where the quadric is firm, so corners stay sharp. */
        double scale = -1 / tg__dot(r0, c0);
        for (int step = 0; step < 2; step++) {
            tg__vec slope = tg__add(quadric_times(&q, at), q.b);
            at = tg__step(
                at, tg__vec_of(tg__dot(c0, slope), tg__dot(c1, slope), tg__dot(c2, slope)), scale);
        }
    }
    *out = at;
    double error = tg__dot(at, tg__step(quadric_times(&q, at), q.b, 2)) + q.c;
    return (fabs(error) + LENGTH_ERROR * LENGTH_ERROR * weight * tg__dot(edge, edge)) *
           (1 + setbacks) * (1 + setbacks);
}

static void list_corners(decimation *d)
{
    const tg_mesh *mesh = d->mesh;
    uint32_t *first = d->first_corner;
    memset(first, 0, (mesh->vertex_count + 2) * sizeof *first);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int corner = 0; corner < 3; corner++)
            first[mesh->triangles[t][corner] + 2]++;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        first[v + 2] += first[v + 1];
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *ids = mesh->triangles[t];
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++) {
            uint32_t slot = first[ids[corner] + 1]++;
            d->corners[slot][0] = ids[(corner + 1) % 3];
            d->corners[slot][1] = ids[(corner + 2) % 3];
            d->owners[slot] = ids[corner];
        }
    }
}

/* How many triangles at `v` have `other` next (`place` 0) or last (1). */
TG_INLINE int count_sides(const decimation *d, uint32_t v, uint32_t other, int place)
{
    int count = 0;
    for (uint32_t c = d->first_corner[v]; c < d->first_corner[v + 1]; c++)
        count += d->corners[c][place] == other;
    return count;
}

static void begin_vertex(const decimation *d, uint32_t v)
{
    tg__vec at = position(d, v);
    quadric q = {0};
    int borders = 0;
    bool is_tangled = false;
    /* The hub of a very large fan stays put; only its rim is thinned. */
    bool is_hub = d->first_corner[v + 1] - d->first_corner[v] > 16 * MOST_RING;
    for (uint32_t c = d->first_corner[v]; c < d->first_corner[v + 1]; c++) {
        const uint32_t *others = d->corners[c];
        tg__vec arms[] = {tg__sub(position(d, others[0]), at), tg__sub(position(d, others[1]), at)};
        tg__vec normal = tg__cross(arms[0], arms[1]);
        add_plane(&q, normal, at);
        for (int place = 0; place < 2 && !is_hub; place++) {
            is_tangled |= count_sides(d, v, others[place], place) > 1 || others[place] == v;
            if (count_sides(d, v, others[place], 1 - place))
                continue;
            borders++;
            add_plane(&q,
                      tg__scale(tg__cross(arms[place], tg__unit(normal)),
                                BORDER_WEIGHT * tg__length(arms[place])),
                      at);
        }
    }
    d->quadrics[v] = q;
    d->states[v] = (vertex_state){is_tangled || is_hub || borders > 2 ? FIXED
                                  : borders                           ? ON_BORDER
                                                                      : INNER,
                                  0};
}

TG_VECTORISED static void cost_edges_of(const decimation *d, uint32_t u)
{
    for (uint32_t c = d->first_corner[u]; c < d->first_corner[u + 1]; c++) {
        uint32_t v = d->corners[c][0];
        d->edges[c] = UINT64_MAX;
        if (d->states[u].kind == FIXED || d->states[v].kind == FIXED ||
            (u > v && (d->states[u].kind == INNER || count_sides(d, u, v, 1))))
            continue;
        tg__vec at;
        float cost = (float)place_collapse(&at, d, u, v);
        d->edges[c] = tg__keyed(tg__float_key(cost) >> COST_BITS_DROPPED, c);
    }
}

static tg_status sort_edges(decimation *d)
{
#pragma omp parallel for schedule(dynamic, 4096) if (d->mesh->vertex_count > 4096)
    for (uint32_t v = 0; v < d->mesh->vertex_count; v++)
        cost_edges_of(d, v);
    d->edge_count = 0;
    for (size_t c = 0; c < 3 * d->mesh->triangle_count; c++) {
        d->edges[d->edge_count] = d->edges[c];
        d->edge_count += d->edges[c] != UINT64_MAX;
    }
    return tg__sort_keyed(d->edges, d->edge_count);
}

TG_INLINE uint32_t merged_id(const decimation *d, uint32_t v)
{
    return MIN(v, d->partners[v]);
}

/* The neighbours of `v` other than `end`, before the round. Returns how many. */
TG_INLINE int list_ring(uint32_t *ring, const decimation *d, uint32_t v, uint32_t end)
{
    int count = 0;
    for (uint32_t c = d->first_corner[v]; c < d->first_corner[v + 1]; c++) {
        const uint32_t *others = d->corners[c];
        ring[count] = others[0];
        count += others[0] != end;
        if (d->states[v].kind == ON_BORDER && others[1] != end && !count_sides(d, v, others[1], 0))
            ring[count++] = others[1];
    }
    return count;
}

/* How many triangles the collapse removes; 0 if it would change the topology. */
TG_INLINE int check_link(const decimation *d, uint32_t u, uint32_t v)
{
    const uint32_t *first = d->first_corner;
    if (first[u + 1] - first[u] + first[v + 1] - first[v] > MOST_RING)
        return 0;
    uint32_t apexes[2] = {TG__NO_VERTEX, TG__NO_VERTEX}, of_u[MOST_RING + 2] = {0},
             of_v[MOST_RING + 2] = {0};
    for (uint32_t c = first[u]; c < first[u + 1]; c++)
        for (int place = 0; place < 2; place++)
            if (d->corners[c][place] == v)
                apexes[place] = d->corners[c][1 - place];
    int triangles = 1 + (apexes[1] != TG__NO_VERTEX);
    if (triangles == 2 && d->states[u].kind == ON_BORDER && d->states[v].kind == ON_BORDER)
        return 0;
    uint32_t left = merged_id(d, apexes[0]),
             right = triangles == 2 ? merged_id(d, apexes[1]) : TG__NO_VERTEX;
    int u_count = list_ring(of_u, d, u, v), v_count = list_ring(of_v, d, v, u), common = 0;
    bool has_more = false; /* than the apexes: a tetrahedron or a lone triangle must stay */
    for (int i = 0; i < u_count; i++) {
        for (int j = 0; j < v_count; j++)
            common += of_u[i] == of_v[j];
        uint32_t id = merged_id(d, of_u[i]), partner = d->partners[of_u[i]];
        if (id == left || id == right)
            continue;
        has_more = true;
        for (int j = 0; j < v_count; j++)
            common += partner == of_v[j];
    }
    int v_more = 0;
    for (int j = 0; j < v_count; j++)
        v_more += merged_id(d, of_v[j]) != left && merged_id(d, of_v[j]) != right;
    bool is_last = triangles == 1 ? !has_more && !v_more : left == right;
    /* Of a tetrahedron, both ends have a triangle with the two apexes. */
    is_last |= triangles == 2 && !has_more && !v_more;
    return common == triangles && !is_last ? triangles : 0;
}

TG_INLINE bool turns_a_triangle(const decimation *d, uint32_t v, uint32_t end, tg__vec to)
{
    float(*before)[3] = d->mesh->vertices;
    tg__vec from = tg__load(before[v]);
    for (uint32_t c = d->first_corner[v]; c < d->first_corner[v + 1]; c++) {
        uint32_t a = d->corners[c][0], b = d->corners[c][1];
        if (a != end && b != end && d->partners[a] != b &&
            tg__is_turned_over(
                tg__cross(tg__sub(tg__load(d->after[a]), to), tg__sub(tg__load(d->after[b]), to)),
                tg__cross(tg__sub(tg__load(before[a]), from), tg__sub(tg__load(before[b]), from))))
            return true;
    }
    return false;
}

static void count_setback(const decimation *d, uint32_t v)
{
    uint8_t *setbacks = &d->states[v].setbacks;
    *setbacks = *setbacks < MOST_SETBACKS ? *setbacks + 1 : MOST_SETBACKS - 3;
}

/* Leaves the chosen edges at the start of the list, and returns how many. */
TG_VECTORISED static size_t choose_collapses(decimation *d, size_t surplus)
{
    size_t chosen = 0, removed = 0, allowance = (size_t)(ROUND_SHARE * (double)d->edge_count) + 1;
    for (size_t i = 0; i < d->edge_count && allowance && removed < surplus; i++) {
        uint32_t corner = (uint32_t)d->edges[i], u = d->owners[corner], v = d->corners[corner][0];
        /* Edges that cannot collapse use none of the allowance, or they would come to take it all.
         */
        if (d->partners[u] != u || d->partners[v] != v) {
            allowance--;
            continue;
        }
        int triangles = check_link(d, u, v);
        if (!triangles)
            continue;
        tg__vec at;
        float rounded[3];
        place_collapse(&at, d, u, v);
        tg__store(rounded, tg__add(at, d->origin));
        at = tg__load(rounded);
        if (turns_a_triangle(d, u, v, at) || turns_a_triangle(d, v, u, at)) {
            count_setback(d, u);
            continue;
        }
        d->partners[u] = v;
        d->partners[v] = u;
        tg__store(d->after[u], at);
        tg__store(d->after[v], at);
        d->edges[chosen++] = corner;
        removed += triangles;
        allowance--;
    }
    return chosen;
}

static void merge_partners(decimation *d)
{
    tg_mesh *mesh = d->mesh;
    uint32_t *numbers = d->first_corner, count = 0;
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        uint32_t partner = d->partners[v];
        if (partner < v) {
            numbers[v] = numbers[partner];
            continue;
        }
        numbers[v] = count;
        memcpy(mesh->vertices[count], d->after[v], sizeof *d->after);
        d->quadrics[count] =
            partner == v ? d->quadrics[v] : quadric_sum(&d->quadrics[v], &d->quadrics[partner]);
        d->states[count++] =
            partner == v ? d->states[v]
                         : (vertex_state){MAX(d->states[v].kind, d->states[partner].kind), 0};
    }
    mesh->vertex_count = count;
    size_t kept = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *ids = mesh->triangles[t];
        uint32_t a = numbers[ids[0]], b = numbers[ids[1]], c = numbers[ids[2]];
        memcpy(mesh->triangles[kept], (uint32_t[]){a, b, c}, sizeof *mesh->triangles);
        kept += a != b && b != c && c != a;
    }
    mesh->triangle_count = kept;
}

static tg_status run_round(decimation *d, size_t target)
{
    const tg_mesh *mesh = d->mesh;
    TG_TRY(sort_edges(d));
    memcpy(d->after, mesh->vertices, mesh->vertex_count * sizeof *d->after);
    for (uint32_t v = 0; v < mesh->vertex_count; v++)
        d->partners[v] = v;
    size_t chosen = choose_collapses(d, mesh->triangle_count - target);
    TG_TRY(tg__keep_untangled(d->after, d->partners, mesh));
    for (size_t i = 0; i < chosen; i++) {
        uint32_t u = d->owners[d->edges[i]];
        if (d->partners[u] == u)
            count_setback(d, u);
    }
    merge_partners(d);
    list_corners(d);
    return TG_OK;
}

static tg_status begin(decimation *d, const tg_mesh *mesh)
{
    size_t vertices = mesh->vertex_count, corners = 3 * mesh->triangle_count;
    TG_TRY(tg_mesh_copy(&d->mesh, mesh));
    TG_ALLOCATE(d->quadrics, vertices);
    TG_ALLOCATE(d->states, vertices);
    TG_ALLOCATE(d->first_corner, vertices + 2);
    TG_ALLOCATE(d->partners, vertices);
    TG_ALLOCATE(d->after, vertices);
    TG_ALLOCATE(d->corners, corners);
    TG_ALLOCATE(d->owners, corners);
    TG_ALLOCATE(d->edges, corners);
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, vertices);
    d->origin = tg__scale(tg__add(low, high), 0.5);
    list_corners(d);
#pragma omp parallel for if (vertices > TG__THREADED)
    for (uint32_t v = 0; v < vertices; v++)
        begin_vertex(d, v);
    return TG_OK;
}

tg_status tg_mesh_decimate(tg_mesh **out, const tg_mesh *mesh, size_t triangle_count)
{
    *out = NULL;
    if (triangle_count < 4)
        return tg__fail(TG_ERROR_ARGUMENT, "a decimated mesh needs at least 4 triangles");
    if (triangle_count >= mesh->triangle_count)
        return tg_mesh_copy(out, mesh);
    g_auto(decimation) d = {0};
    TG_TRY(begin(&d, mesh));
    for (int idle = 0; d.mesh->triangle_count > triangle_count && idle < MOST_IDLE_ROUNDS;) {
        size_t before = d.mesh->triangle_count;
        TG_TRY(tg__progress("decimating", (double)(mesh->triangle_count - before) /
                                              (double)(mesh->triangle_count - triangle_count)));
        TG_TRY(run_round(&d, triangle_count));
        bool is_idle = (double)(before - d.mesh->triangle_count) <= IDLE_SHARE * (double)before;
        idle = is_idle ? idle + 1 : 0;
    }
    return tg_mesh_copy(out, d.mesh);
}
