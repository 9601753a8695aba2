#include "Geometry/intersections.h"

#include "Geometry/search_tree.h"

enum {
    LANES = TG__CHILDREN,
    TOP_NODES = 64,   /* of the tree; pairs of the nodes below them are shared among threads */
    MOST_HALVINGS = 3 /* of a vertex's move, before it is taken back altogether */
};

/* A volume smaller than this share of its edges' product is rounding. */
static const double FLAT = 1e-13;
/* Neighbours are folded together below this cosine between their normals: within 0.1 degree, or
 * within 2 degrees while vertices move, which leaves room for a file's rounding. */
static const double FOLDED = -0.999998, NEARLY_FOLDED = -0.9994;
/* Where a sound surface comes to touch itself, its two sheets face each other. So while vertices
 * move, triangles that face alike to within 60 degrees need no test. */
static const float FACING_ALIKE = 0.5F;

typedef struct triangle {
    uint32_t ids[3];
    tg__vec at[3], normal;
} triangle;

/* A node of the search tree, around the vertices as they now are. */
typedef struct bounds {
    float low[3], high[3];
    bool has_moved;
} bounds;

typedef struct testing {
    const tg__search *tree;
    float (*vertices)[3];
    const uint32_t *partners; /* may be NULL */
    const bool *has_moved;    /* for each vertex, since the last test; NULL: all, and no filter */
    bool is_first;
    bounds *bounds;
    /* For each triangle in the tree's order: low, high and unit normal by axis, and if it moved. */
    float *lanes[10];
    bool *crosses;
    GArray *tasks;
} testing;

/* False if a merger has removed it. */
TG_INLINE bool load_triangle(triangle *out, const testing *job, uint32_t t)
{
    for (int corner = 0; corner < 3; corner++) {
        uint32_t v = job->tree->mesh->triangles[t][corner];
        out->ids[corner] = job->partners ? MIN(v, job->partners[v]) : v;
        out->at[corner] = tg__load(job->vertices[v]);
    }
    out->normal = tg__cross(tg__sub(out->at[1], out->at[0]), tg__sub(out->at[2], out->at[0]));
    return out->ids[0] != out->ids[1] && out->ids[1] != out->ids[2] && out->ids[2] != out->ids[0];
}

TG_INLINE int sign_of_dot(tg__vec a, tg__vec b)
{
    double dot = tg__dot(a, b);
    return dot * dot <= FLAT * FLAT * tg__dot(a, a) * tg__dot(b, b) ? 0 : dot > 0 ? 1 : -1;
}

/* For a segment whose ends lie to either side of the triangle's plane. */
static bool passes_within(tg__vec from, tg__vec to, const triangle *t)
{
    tg__vec along = tg__sub(to, from);
    int least = 0, most = 0;
    for (int side = 0; side < 3; side++) {
        int sign = sign_of_dot(
            along, tg__cross(tg__sub(t->at[side], from), tg__sub(t->at[(side + 1) % 3], from)));
        least = MIN(least, sign);
        most = MAX(most, sign);
    }
    return least == 0 || most == 0;
}

static bool an_edge_pierces(const triangle *a, const triangle *b)
{
    int sides[3];
    for (int corner = 0; corner < 3; corner++) {
        uint32_t id = a->ids[corner];
        bool is_shared = id == b->ids[0] || id == b->ids[1] || id == b->ids[2];
        sides[corner] = is_shared ? 0 : sign_of_dot(tg__sub(a->at[corner], b->at[0]), b->normal);
    }
    for (int from = 0; from < 3; from++) {
        int to = (from + 1) % 3;
        if (sides[from] * sides[to] < 0 && passes_within(a->at[from], a->at[to], b))
            return true;
    }
    return false;
}

static bool triangles_cross(const triangle *a, const triangle *b, bool are_moving)
{
    int shared = 0, coincident = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            shared += a->ids[i] == b->ids[j];
            coincident +=
                a->at[i].x == b->at[j].x && a->at[i].y == b->at[j].y && a->at[i].z == b->at[j].z;
        }
    if (are_moving && coincident > shared)
        return true;
    if (shared < 2)
        return an_edge_pierces(a, b) || an_edge_pierces(b, a);
    return tg__dot(tg__unit(a->normal), tg__unit(b->normal)) <
           (are_moving ? NEARLY_FOLDED : FOLDED);
}

static void mark(const testing *job, uint32_t t)
{
    __atomic_store_n(&job->crosses[t], true, __ATOMIC_RELAXED);
}

/* Also marks the triangles that their own moves have spoilt. */
static void fit_leaf(const testing *job, bounds *out, const tg__bounds *leaf)
{
    const tg_mesh *mesh = job->tree->mesh;
    for (size_t i = leaf->first; i < leaf->first + leaf->count; i++) {
        uint32_t t = job->tree->order[i];
        const uint32_t *corners = mesh->triangles[t];
        bool has_moved = !job->has_moved || job->has_moved[corners[0]] ||
                         job->has_moved[corners[1]] || job->has_moved[corners[2]];
        job->lanes[9][i] = has_moved;
        out->has_moved |= has_moved;
        if (has_moved || job->is_first) {
            triangle now;
            bool exists = load_triangle(&now, job, t);
            tg__vec normal = tg__unit(now.normal);
            for (int axis = 0; axis < 3; axis++) {
                float a = (float)now.at[0].at[axis], b = (float)now.at[1].at[axis],
                      c = (float)now.at[2].at[axis];
                job->lanes[axis][i] = exists ? MIN(a, MIN(b, c)) : INFINITY;
                job->lanes[3 + axis][i] = exists ? MAX(a, MAX(b, c)) : -INFINITY;
                job->lanes[6 + axis][i] = (float)normal.at[axis];
            }
            if (exists && has_moved && job->has_moved &&
                (tg__dot(normal, normal) == 0 ||
                 (job->partners && tg__is_turned_over(normal, tg__area_normal(mesh, t)))))
                mark(job, t);
        }
        for (int axis = 0; axis < 3; axis++) {
            out->low[axis] = MIN(out->low[axis], job->lanes[axis][i]);
            out->high[axis] = MAX(out->high[axis], job->lanes[3 + axis][i]);
        }
    }
}

/* After its children. */
static void fit(const testing *job, size_t index)
{
    tg__bounds node = tg__node(job->tree, index);
    bounds *out = &job->bounds[index];
    *out = (bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, false};
    if (index < job->tree->leaves) {
        fit_leaf(job, out, &node);
        return;
    }
    for (const bounds *child = job->bounds + node.first; node.count--; child++) {
        out->has_moved |= child->has_moved;
        for (int axis = 0; axis < 3; axis++) {
            out->low[axis] = MIN(out->low[axis], child->low[axis]);
            out->high[axis] = MAX(out->high[axis], child->high[axis]);
        }
    }
}

TG_VECTORISED static void test_leaves(const testing *job, const tg__bounds *a, const tg__bounds *b,
                                      const bounds *around_b)
{
    float *const *of = job->lanes;
    const float most_cosine = job->has_moved ? FACING_ALIKE : 2;
    for (size_t i = a->first; i < a->first + a->count; i++) {
        float own[10];
        bool is_apart = false;
        for (int axis = 0; axis < 3; axis++)
            is_apart |=
                (of[axis][i] > around_b->high[axis]) | (of[3 + axis][i] < around_b->low[axis]);
        if (is_apart)
            continue;
        for (int n = 0; n < 10; n++)
            own[n] = of[n][i];
        uint32_t near = 0;
#pragma omp simd reduction(| : near)
        for (uint32_t lane = 0; lane < LANES; lane++) {
            size_t j = (size_t)b->first + lane;
            near |= (uint32_t)((of[0][j] <= own[3]) & (of[1][j] <= own[4]) & (of[2][j] <= own[5]) &
                               (of[3][j] >= own[0]) & (of[4][j] >= own[1]) & (of[5][j] >= own[2]) &
                               (of[6][j] * own[6] + of[7][j] * own[7] + of[8][j] * own[8] <
                                most_cosine) &
                               (of[9][j] + own[9] > 0))
                    << lane;
        }
        near &= (1U << (a->first == b->first ? i - a->first : b->count)) - 1;
        if (!near)
            continue;
        uint32_t t = job->tree->order[i];
        triangle first, second;
        load_triangle(&first, job, t);
        for (; near; near &= near - 1) {
            uint32_t other = job->tree->order[b->first + __builtin_ctz(near)];
            load_triangle(&second, job, other);
            if (triangles_cross(&first, &second, job->has_moved)) {
                mark(job, t);
                mark(job, other);
            }
        }
    }
}

static void test_nodes(const testing *job, uint32_t a, uint32_t b);

TG_INLINE void test_if_near(const testing *job, uint32_t a, uint32_t b)
{
    const bounds *first = &job->bounds[a], *second = &job->bounds[b];
    bool is_apart = !(first->has_moved | second->has_moved);
    for (int axis = 0; axis < 3; axis++)
        is_apart |=
            (first->low[axis] > second->high[axis]) | (second->low[axis] > first->high[axis]);
    if (!is_apart)
        test_nodes(job, MIN(a, b), MAX(a, b));
}

/* `b` is the higher. While tasks are being listed, a pair below the top is left for a thread. */
static void test_nodes(const testing *job, uint32_t a, uint32_t b)
{
    if (job->tasks && b + TOP_NODES < job->tree->nodes) {
        g_array_append_vals(job->tasks, (uint32_t[]){a, b}, 1);
        return;
    }
    tg__bounds higher = tg__node(job->tree, b);
    if (b < job->tree->leaves) {
        tg__bounds lower = tg__node(job->tree, a);
        test_leaves(job, &lower, &higher, &job->bounds[b]);
        return;
    }
    for (uint32_t child = higher.first; child < higher.first + higher.count; child++) {
        if (a != b)
            test_if_near(job, a, child);
        for (uint32_t other = higher.first; a == b && other <= child; other++)
            test_if_near(job, other, child);
    }
}

static void test_all(testing *job)
{
    const tg__search *tree = job->tree;
    G_GNUC_UNUSED bool is_large = tree->mesh->triangle_count > TG__THREADED / 8;
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(uint32_t[2]));
#pragma omp parallel for schedule(dynamic, 64) if (is_large)
    for (size_t leaf = 0; leaf < tree->leaves; leaf++)
        fit(job, leaf);
    for (size_t node = tree->leaves; node < tree->nodes; node++)
        fit(job, node);
    job->tasks = tasks;
    test_nodes(job, tree->nodes - 1, tree->nodes - 1);
    job->tasks = NULL;
#pragma omp parallel for schedule(dynamic) if (is_large)
    for (guint i = 0; i < tasks->len; i++)
        test_nodes(job, g_array_index(tasks, uint32_t, 2 * i),
                   g_array_index(tasks, uint32_t, 2 * i + 1));
    job->is_first = false;
}

static void testing_clear(testing *job)
{
    g_free(job->bounds);
    g_free(job->lanes[0]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(testing, testing_clear)

static tg_status begin(testing *job)
{
    size_t count = job->tree->mesh->triangle_count;
    job->is_first = true;
    TG_ALLOCATE(job->bounds, job->tree->nodes);
    TG_ALLOCATE(job->lanes[0], G_N_ELEMENTS(job->lanes) * (count + LANES));
    for (size_t n = 0; n < G_N_ELEMENTS(job->lanes); n++) {
        job->lanes[n] = job->lanes[0] + n * (count + LANES);
        memset(job->lanes[n] + count, 0, LANES * sizeof(float));
    }
    return TG_OK;
}

tg_status tg__find_self_intersections(bool *crosses, size_t *count, const tg__search *search)
{
    const tg_mesh *mesh = search->mesh;
    *count = 0;
    if (!mesh->triangle_count)
        return TG_OK;
    memset(crosses, 0, mesh->triangle_count);
    g_auto(testing) job = {search, mesh->vertices, .crosses = crosses};
    TG_TRY(begin(&job));
    test_all(&job);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        *count += crosses[t];
    return TG_OK;
}

tg_status tg__keep_untangled(float (*after)[3], uint32_t *partners, const tg_mesh *before)
{
    if (!before->triangle_count)
        return TG_OK;
    g_autoptr(tg__search) tree = NULL;
    g_autofree bool *has_moved = NULL, *crosses = NULL;
    g_autofree uint8_t *halvings = NULL;
    TG_TRY(tg__search_new(&tree, before));
    TG_ALLOCATE(has_moved, before->vertex_count);
    TG_ALLOCATE_ZEROS(halvings, before->vertex_count);
    TG_ALLOCATE_ZEROS(crosses, before->triangle_count);
    for (uint32_t v = 0; v < before->vertex_count; v++) {
        has_moved[v] = !partners || partners[v] != v;
        halvings[v] = !partners ? 0 : MOST_HALVINGS + !has_moved[v];
    }
    g_auto(testing) job = {tree, after, partners, has_moved, .crosses = crosses};
    TG_TRY(begin(&job));
    for (bool is_changed = true; is_changed;) {
        test_all(&job);
        memset(has_moved, 0, before->vertex_count);
        is_changed = false;
        const bool *end = crosses + before->triangle_count;
        for (bool *at = crosses; (at = memchr(at, true, end - at)); *at++ = false)
            for (int corner = 0; corner < 3; corner++) {
                uint32_t v = before->triangles[at - crosses][corner];
                if (has_moved[v] || halvings[v] > MOST_HALVINGS)
                    continue;
                is_changed = true;
                const uint32_t pair[] = {v, partners ? partners[v] : v};
                for (int n = 0; n < (partners ? 2 : 1); n++) {
                    uint32_t u = pair[n];
                    tg__vec start = tg__load(before->vertices[u]);
                    tg__store(after[u], tg__step(start, tg__sub(tg__load(after[u]), start),
                                                 halvings[u]++ < MOST_HALVINGS ? 0.5 : 0));
                    has_moved[u] = true;
                    if (partners)
                        partners[u] = u;
                }
            }
    }
    return TG_OK;
}
