/* A linear bounding-volume tree: items in Morton order, split at the highest bit that differs.
 * Most meshes list neighbours together, so the items are runs of triangles that lie together. */
#include "Geometry/search_tree.h"

#include "Core/order.h"
#include "Core/pool.h"

enum {
    TASK_TRIANGLES = 1 << 14,
    CELLS = 1024
};
/* A run ends where its box would have this many times the area of its triangles' own boxes. */
static const float MOST_RUN_AREA = 1.7F;

/* The cells of a Morton curve through some points. */
typedef struct curve {
    float start[3], scale;
} curve;

static curve curve_through(float (*points)[3], size_t count)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, points, count);
    tg__vec extent = tg__sub(high, low);
    curve c = {.scale = (float)(CELLS / MAX(MAX(extent.x, extent.y), MAX(extent.z, 1e-30)))};
    tg__store(c.start, low);
    return c;
}

TG_INLINE uint32_t every_third_bit(uint32_t bits)
{
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

TG_INLINE uint32_t code_of(curve c, const float point[3])
{
    uint32_t code = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        int cell = (int)((point[axis] - c.start[axis]) * c.scale);
        code |= every_third_bit(CLAMP(cell, 0, CELLS - 1)) << axis;
    }
    return code;
}

TG_VECTORISED static void key_points(uint64_t *restrict items, const float *restrict points,
                                     curve c, tg__stretch own)
{
    for (size_t i = own.from; i < own.to; i++)
        items[i] = tg__keyed(code_of(c, points + 3 * i), i);
}

tg_status tg__order_in_space(uint64_t **out, float (*points)[3], size_t count)
{
    TG_ALLOCATE(*out, count);
    curve c = curve_through(points, count);
    int shares = tg__shares_for(count);
#pragma omp parallel for if (shares > 1)
    for (int share = 0; share < shares; share++)
        key_points(*out, (float *)points, c, tg__share_of(count, share, shares));
    return tg__sort_keyed(*out, count);
}

static const tg__node EMPTY = {
    {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0, 0};

TG_INLINE void enclose(tg__node *node, const float low[3], const float high[3])
{
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        node->low[axis] = MIN(node->low[axis], low[axis]);
        node->high[axis] = MAX(node->high[axis], high[axis]);
    }
}

TG_INLINE tg__node box_of(const tg_mesh *mesh, size_t triangle)
{
    tg__node box = EMPTY;
#pragma GCC unroll 3
    for (int corner = 0; corner < 3; corner++) {
        const float *at = mesh->vertices[mesh->triangles[triangle][corner]];
        enclose(&box, at, at);
    }
    return box;
}

TG_INLINE float area_of(const tg__node *box)
{
    float x = box->high[0] - box->low[0], y = box->high[1] - box->low[1],
          z = box->high[2] - box->low[2];
    return x * y + (x + y) * z;
}

/* The runs among some triangles. */
typedef struct batch {
    tg__node *runs;
    size_t count, before;
} batch;

typedef struct building {
    tg__search *search;
    batch *batches;
    tg__pool *pool;   /* of their runs */
    size_t count;     /* of runs */
    uint64_t *items;  /* the runs along the curve, each by its batch and its place there */
    uint32_t *starts; /* of each item's triangles in the search's order, and their end */
    GArray *subtrees;
} building;

TG_VECTORISED static tg_status find_runs(size_t index, void *payload)
{
    const building *job = payload;
    const tg_mesh mesh = *job->search->mesh;
    size_t count = 0, end = MIN((index + 1) * TASK_TRIANGLES, mesh.triangle_count);
    g_autofree tg__node *runs = NULL;
    TG_ALLOCATE(runs, end - index * TASK_TRIANGLES);
    for (size_t t = index * TASK_TRIANGLES; t < end; count++) {
        tg__node run = box_of(&mesh, t);
        size_t first = t, last = MIN(t + TG__LEAF_TRIANGLES, end);
        for (float own_area = area_of(&run); ++t < last;) {
            tg__node wider = box_of(&mesh, t);
            own_area += area_of(&wider);
            enclose(&wider, run.low, run.high);
            if (area_of(&wider) > MOST_RUN_AREA * own_area)
                break;
            run = wider;
        }
        run.first = first;
        run.count = t - first;
        runs[count] = run;
    }
    job->batches[index].count = count;
    TG_TAKE(job->batches[index].runs, job->pool, count);
    memcpy(job->batches[index].runs, runs, count * sizeof *runs);
    return TG_OK;
}

static const tg__node *run_of(const building *job, size_t item)
{
    uint32_t place = (uint32_t)job->items[item];
    return &job->batches[place / TASK_TRIANGLES].runs[place % TASK_TRIANGLES];
}

static tg_status sort_runs(building *job, size_t batches)
{
    const tg_mesh *mesh = job->search->mesh;
    for (size_t b = 0; b < batches; job->count += job->batches[b++].count)
        job->batches[b].before = job->count;
    TG_ALLOCATE(job->items, job->count);
    TG_ALLOCATE(job->starts, job->count + 1);
    curve c = curve_through(mesh->vertices, mesh->vertex_count);
#pragma omp parallel for if (batches > 1)
    for (size_t b = 0; b < batches; b++)
        for (size_t i = 0; i < job->batches[b].count; i++) {
            const tg__node *run = &job->batches[b].runs[i];
            float centre[3];
            for (int axis = 0; axis < 3; axis++)
                centre[axis] = (run->low[axis] + run->high[axis]) / 2;
            job->items[job->batches[b].before + i] =
                tg__keyed(code_of(c, centre), b * TASK_TRIANGLES + i);
        }
    TG_TRY(tg__sort_keyed(job->items, job->count));
    job->starts[0] = 0;
    for (size_t i = 0; i < job->count; i++)
        job->starts[i + 1] = job->starts[i] + run_of(job, i)->count;
    return TG_OK;
}

/* Where the highest bit in which the codes differ turns to 1. */
static size_t find_split(const uint64_t *items, size_t from, size_t to)
{
    uint64_t differing = (items[from] ^ items[to - 1]) >> 32;
    if (!differing)
        return (from + to) / 2;
    uint64_t bit = (uint64_t)1 << (95 - __builtin_clzll(differing));
    for (size_t left = to - 1 - from; left > 1; left -= left / 2)
        from += items[from + left / 2] & bit ? 0 : left / 2;
    return from + 1;
}

/* A part of the tree that one thread builds. Its nodes below the root start at `next`. */
typedef struct subtree {
    size_t root, from, to, next;
} subtree;

static size_t count_below(const building *job, size_t from, size_t to)
{
    if (job->starts[to] - job->starts[from] <= TG__LEAF_TRIANGLES)
        return 0;
    size_t split = find_split(job->items, from, to);
    return 2 + count_below(job, from, split) + count_below(job, split, to);
}

static void enclose_children(tg__node *nodes, size_t parent, size_t children)
{
    nodes[parent] = nodes[children];
    enclose(&nodes[parent], nodes[children + 1].low, nodes[children + 1].high);
    nodes[parent].first = children;
    nodes[parent].count = 0;
}

static void build(const building *job, size_t root, size_t from, size_t to, size_t *next)
{
    tg__search *search = job->search;
    if (job->starts[to] - job->starts[from] > TG__LEAF_TRIANGLES) {
        size_t split = find_split(job->items, from, to), children = *next;
        *next += 2;
        build(job, children, from, split, next);
        build(job, children + 1, split, to, next);
        enclose_children(search->nodes, root, children);
        return;
    }
    tg__node leaf = EMPTY;
    leaf.first = job->starts[from];
    for (size_t i = from; i < to; i++) {
        const tg__node *run = run_of(job, i);
        enclose(&leaf, run->low, run->high);
        for (uint32_t n = 0; n < run->count; n++)
            search->order[leaf.first + leaf.count++] = run->first + n;
    }
    search->nodes[root] = leaf;
}

/* Splits the top of the tree. Lists the subtrees below it, and each pair of children's parent. */
static void plan(building *job, GArray *parents, subtree part)
{
    if (job->starts[part.to] - job->starts[part.from] <= TASK_TRIANGLES) {
        g_array_append_val(job->subtrees, part);
        return;
    }
    size_t split = find_split(job->items, part.from, part.to), children = 1 + 2 * parents->len;
    g_array_append_val(parents, part.root);
    plan(job, parents, (subtree){children, part.from, split, 0});
    plan(job, parents, (subtree){children + 1, split, part.to, 0});
}

static tg_status build_tree(building *job, size_t batches)
{
    tg__search *search = job->search;
    g_autoptr(GArray) parents = g_array_new(false, false, sizeof(size_t));
    TG_TRY(tg__parallel(NULL, batches, find_runs, job));
    TG_TRY(sort_runs(job, batches));
    plan(job, parents, (subtree){0, 0, job->count, 0});
    subtree *parts = (subtree *)job->subtrees->data;
    size_t count = job->subtrees->len, nodes = 1 + 2 * parents->len;
#pragma omp parallel for schedule(dynamic, 2) if (count > 1)
    for (size_t i = 0; i < count; i++)
        parts[i].next = count_below(job, parts[i].from, parts[i].to);
    for (size_t i = 0; i < count; i++) {
        nodes += parts[i].next;
        parts[i].next = nodes - parts[i].next;
    }
    TG_ALLOCATE(search->nodes, nodes);
    TG_ALLOCATE(search->order, search->mesh->triangle_count);
#pragma omp parallel for schedule(dynamic, 2) if (count > 1)
    for (size_t i = 0; i < count; i++)
        build(job, parts[i].root, parts[i].from, parts[i].to, &(size_t){parts[i].next});
    for (size_t i = parents->len; i-- > 0;)
        enclose_children(search->nodes, g_array_index(parents, size_t, i), 1 + 2 * i);
    return TG_OK;
}

tg_status tg__search_new(tg__search **out, const tg_mesh *mesh)
{
    size_t batches = (mesh->triangle_count + TASK_TRIANGLES - 1) / TASK_TRIANGLES;
    g_autoptr(tg__search) search = g_new0(tg__search, 1);
    g_autoptr(GArray) subtrees = g_array_new(false, false, sizeof(subtree));
    g_autofree batch *found = g_new0(batch, batches);
    *search = (tg__search){mesh, .to_boxes = tg_transform_identity()};
    g_auto(tg__pool) pool = {0};
    building job = {search, found, &pool, .subtrees = subtrees};
    tg_status status = batches ? build_tree(&job, batches) : TG_OK;
    g_free(job.items);
    g_free(job.starts);
    *out = status == TG_OK ? g_steal_pointer(&search) : NULL;
    return status;
}

tg__search *tg__search_moved(const tg__search *search, const tg_mesh *moved,
                             const tg_transform *move)
{
    tg_transform back = tg__inverse(*move);
    tg__search own = {moved, search->nodes, search->order, true, tg__then(back, search->to_boxes)};
    return g_memdup2(&own, sizeof own);
}

void tg__search_free(tg__search *search)
{
    if (search && !search->is_moved) {
        g_free(search->nodes);
        g_free(search->order);
    }
    g_free(search);
}

const tg_mesh *tg__search_mesh(const tg__search *search)
{
    return search->mesh;
}
