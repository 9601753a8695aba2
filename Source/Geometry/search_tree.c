/* A linear bounding-volume tree: items in Morton order, grouped level by level and parted where the
 * curve jumps furthest. Most meshes list neighbours together, so the items are runs of triangles
 * that lie together. */
#include "Geometry/search_tree.h"

#include "Core/order.h"
#include "Core/pool.h"

enum {
    TASK_TRIANGLES = 1 << 14,
    CELLS = 1024,
    /* So few points on a surface seldom share a cell without these bits, and sort faster. */
    FEW_POINTS = 1 << 18,
    FINEST_BITS = 8,
    LEAST_CHILDREN = 4
};
/* A run ends where its box would have this many times the area of its triangles' own boxes. */
static const float MOST_RUN_AREA = 1.7F;

static tg__curve curve_through(float (*points)[3], size_t count)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, points, count);
    tg__vec extent = tg__sub(high, low);
    double scale = CELLS / MAX(MAX(extent.x, extent.y), MAX(extent.z, 1e-20));
    tg__curve c = {0};
    for (int axis = 0; axis < 3; axis++) {
        c.m[axis][axis] = (float)scale;
        c.m[axis][3] = (float)(-scale * low.at[axis]);
    }
    return c;
}

TG_INLINE uint32_t every_third_bit(uint32_t bits)
{
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

TG_INLINE uint32_t code_of(tg__curve c, const float point[3])
{
    uint32_t code = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const float *row = c.m[axis];
        float cell = row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
        code |= every_third_bit((int)(cell > 0 ? MIN(cell, CELLS - 1) : 0)) << axis;
    }
    return code;
}

TG_VECTORISED static void key_points(uint64_t *restrict items, const float *restrict points,
                                     tg__curve c, int dropped_bits, tg__stretch own)
{
    for (size_t i = own.from; i < own.to; i++)
        items[i] = tg__keyed(code_of(c, points + 3 * i) >> dropped_bits, i);
}

tg_status tg__order_along(uint64_t **out, const tg__curve *curve, float (*points)[3], size_t count)
{
    TG_ALLOCATE(*out, count);

    int shares = tg__shares_for(count);
#pragma omp parallel for if (shares > 1)
    for (int share = 0; share < shares; share++)
        key_points(*out, (float *)points, *curve, count < FEW_POINTS ? FINEST_BITS : 0,
                   tg__share_of(count, share, shares));
    return tg__sort_keyed(*out, count);
}

tg_status tg__order_in_space(uint64_t **out, float (*points)[3], size_t count)
{
    tg__curve curve = curve_through(points, count);
    return tg__order_along(out, &curve, points, count);
}

TG_INLINE float area_of(const tg__bounds *box)
{
    float x = box->high[0] - box->low[0], y = box->high[1] - box->low[1],
          z = box->high[2] - box->low[2];
    return x * y + (x + y) * z;
}

/* The runs among some triangles. */
typedef struct batch {
    tg__bounds *runs;
    size_t count, before;
} batch;

typedef struct building {
    tg__search *search;
    batch *batches;
    tg__pool *pool;   /* of their runs */
    size_t count;     /* of runs */
    uint64_t *items;  /* the runs along the curve, each by its batch and its place there */
    uint32_t *starts; /* of each item's triangles in the search's order, and their end */
    uint8_t *jumps; /* the highest bit in which each item of a level differs from the one before */
    uint32_t *firsts; /* each leaf's first item, and their end */
} building;

TG_VECTORISED static tg_status find_runs(size_t index, void *payload)
{
    const building *job = payload;
    const tg_mesh mesh = *job->search->mesh;
    size_t count = 0, end = MIN((index + 1) * TASK_TRIANGLES, mesh.triangle_count);
    g_autofree tg__bounds *runs = NULL;
    TG_ALLOCATE(runs, end - index * TASK_TRIANGLES);
    for (size_t t = index * TASK_TRIANGLES; t < end; count++) {
        tg__bounds run = tg__triangle_bounds(&mesh, t);
        size_t first = t, last = MIN(t + TG__CHILDREN, end);
        for (float own_area = area_of(&run); ++t < last;) {
            tg__bounds wider = tg__triangle_bounds(&mesh, t);
            own_area += area_of(&wider);
            tg__enclose(&wider, run.low, run.high);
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

static const tg__bounds *run_of(const building *job, size_t item)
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
    tg__curve c = job->search->curve = curve_through(mesh->vertices, mesh->vertex_count);
#pragma omp parallel for if (batches > 1)
    for (size_t b = 0; b < batches; b++)
        for (size_t i = 0; i < job->batches[b].count; i++) {
            const tg__bounds *run = &job->batches[b].runs[i];
            float centre[3];
            for (int axis = 0; axis < 3; axis++)
                centre[axis] = (run->low[axis] + run->high[axis]) / 2;
            job->items[job->batches[b].before + i] =
                tg__keyed(code_of(c, centre), b * TASK_TRIANGLES + i);
        }
    TG_TRY(tg__sort_keyed(job->items, job->count));
    TG_ALLOCATE(job->jumps, job->count + 1);
    job->starts[0] = 0;
    for (size_t i = 0; i < job->count; i++) {
        job->starts[i + 1] = job->starts[i] + run_of(job, i)->count;
        job->jumps[i] = g_bit_storage((job->items[i] ^ job->items[i - (i > 0)]) >> 32);
    }
    return TG_OK;
}

/* Groups one level's items, which start at `starts` or else count as one each. Leaves the groups'
 * jumps in place of theirs, and returns how many there are. */
TG_INLINE size_t group(uint32_t *firsts, uint8_t *jumps, const uint32_t *starts, size_t count)
{
    size_t groups = 0;
    jumps[count] = UINT8_MAX;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (size_t next = first + 1, furthest = 0; next <= count; next++) {
            size_t size = starts ? starts[next] - starts[first] : next - first;
            if (size > TG__CHILDREN)
                break;
            end = jumps[next] >= furthest ? next : end;
            furthest = size < LEAST_CHILDREN ? 0 : MAX(furthest, jumps[next]);
        }
        jumps[groups] = jumps[first];
        firsts[groups++] = first;
    }
    firsts[groups] = count;
    return groups;
}

static void fill_leaf(const building *job, size_t leaf)
{
    tg__search *search = job->search;
    tg__bounds box = TG__NO_BOUNDS;
    search->starts[leaf] = job->starts[job->firsts[leaf]];
    for (size_t i = job->firsts[leaf]; i < job->firsts[leaf + 1]; i++) {
        const tg__bounds *run = run_of(job, i);
        tg__enclose(&box, run->low, run->high);
        for (uint32_t n = 0; n < run->count; n++)
            search->order[job->starts[i] + n] = run->first + n;
    }
    for (int axis = 0; axis < 3; axis++) {
        search->low[axis][leaf] = box.low[axis];
        search->high[axis][leaf] = box.high[axis];
    }
}

static void add_parent(tg__search *search, size_t from, size_t to)
{
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (size_t child = from; child < to; child++) {
            low = MIN(low, search->low[axis][child]);
            high = MAX(high, search->high[axis][child]);
        }
        search->low[axis][search->nodes] = low;
        search->high[axis][search->nodes] = high;
    }
    search->starts[search->nodes++] = search->mesh->triangle_count + from;
    search->starts[search->nodes] = search->mesh->triangle_count + to;
}

static tg_status build_tree(building *job, size_t batches)
{
    tg__search *search = job->search;
    TG_TRY(tg__parallel(NULL, batches, find_runs, job));
    TG_TRY(sort_runs(job, batches));
    TG_ALLOCATE(job->firsts, job->count + 1);
    search->nodes = search->leaves = group(job->firsts, job->jumps, job->starts, job->count);
    size_t room =
        search->leaves + search->leaves / (LEAST_CHILDREN - 1) + TG__TREE_DEPTH + TG__CHILDREN;
    TG_ALLOCATE_ZEROS(search->low[0], 6 * room);
    for (int axis = 0; axis < 3; axis++) {
        search->low[axis] = search->low[0] + axis * room;
        search->high[axis] = search->low[axis] + 3 * room;
    }
    TG_ALLOCATE(search->starts, room);
    TG_ALLOCATE(search->order, search->mesh->triangle_count);
#pragma omp parallel for if (batches > 1)
    for (size_t leaf = 0; leaf < search->leaves; leaf++)
        fill_leaf(job, leaf);
    /* Even one leaf gets a root. */
    for (size_t level = 0, parents = 0; parents != 1; level = search->nodes - parents) {
        parents = group(job->firsts, job->jumps, NULL, search->nodes - level);
        for (size_t i = 0; i < parents; i++)
            add_parent(search, level + job->firsts[i], level + job->firsts[i + 1]);
    }
    return TG_OK;
}

tg_status tg__search_new(tg__search **out, const tg_mesh *mesh)
{
    size_t batches = (mesh->triangle_count + TASK_TRIANGLES - 1) / TASK_TRIANGLES;
    g_autoptr(tg__search) search = g_new0(tg__search, 1);

    g_autofree batch *found = g_new0(batch, batches);
    *search = (tg__search){mesh, .to_boxes = tg_transform_identity()};
    g_auto(tg__pool) pool = {0};
    building job = {search, found, .pool = &pool};
    tg_status status = batches ? build_tree(&job, batches) : TG_OK;
    g_free(job.items);
    g_free(job.starts);
    g_free(job.jumps);
    g_free(job.firsts);
    *out = status == TG_OK ? g_steal_pointer(&search) : NULL;
    return status;
}

tg__search *tg__search_moved(const tg__search *search, const tg_mesh *moved,
                             const tg_transform *move)
{
    tg_transform back = tg__inverse(*move);
    tg__search own = *search;
    own.mesh = moved;
    own.is_moved = true;
    own.to_boxes = tg__then(back, search->to_boxes);
    for (int axis = 0; axis < 3; axis++)
        for (int column = 0; column < 4; column++) {
            const float *row = search->curve.m[axis];
            own.curve.m[axis][column] =
                (float)(row[0] * back.m[0][column] + row[1] * back.m[1][column] +
                        row[2] * back.m[2][column] + (column == 3 ? row[3] : 0));
        }
    return g_memdup2(&own, sizeof own);
}

void tg__search_free(tg__search *search)
{
    if (search && !search->is_moved) {
        g_free(search->low[0]);
        g_free(search->starts);
        g_free(search->order);
    }
    g_free(search);
}

const tg_mesh *tg__search_mesh(const tg__search *search)
{
    return search->mesh;
}
