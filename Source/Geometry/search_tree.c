#include "Geometry/search_tree.h"

#include "Core/order.h"

#include <stdatomic.h>

enum {
    TASK_TRIANGLES = 1 << 14,
    CELLS = 1024
};

TG_INLINE uint32_t every_third_bit(uint32_t bits)
{
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

/* Orders the triangles of `mesh` by their centres, or with NULL the points themselves. */
static tg_status order(uint64_t **out, float (*points)[3], size_t point_count, const tg_mesh *mesh)
{
    size_t count = mesh ? mesh->triangle_count : point_count;
    TG_ALLOCATE(*out, count);
    tg__vec low, high;
    tg__points_bounds(&low, &high, points, point_count);
    tg__vec extent = tg__sub(high, low);
    float scale = (float)(CELLS / MAX(MAX(extent.x, extent.y), MAX(extent.z, 1e-30))), start[3];
    tg__store(start, low);
    uint32_t spread[CELLS];
    for (uint32_t cell = 0; cell < CELLS; cell++)
        spread[cell] = every_third_bit(cell);
#pragma omp parallel for if (count > TASK_TRIANGLES)
    for (size_t i = 0; i < count; i++) {
        const uint32_t *corners = mesh ? mesh->triangles[i] : (uint32_t[]){i, i, i};
        uint32_t code = 0;
        for (int axis = 0; axis < 3; axis++) {
            float sum =
                points[corners[0]][axis] + points[corners[1]][axis] + points[corners[2]][axis];
            float cell = (sum * (1.0F / 3) - start[axis]) * scale;
            code |= spread[CLAMP((int)cell, 0, CELLS - 1)] << axis;
        }
        (*out)[i] = tg__keyed(code, i);
    }
    return tg__sort_keyed(*out, count);
}

tg_status tg__order_in_space(uint64_t **out, float (*points)[3], size_t count)
{
    return order(out, points, count, NULL);
}

/* Where the highest bit in which the codes differ turns to 1. */
static size_t find_split(const uint64_t *items, size_t from, size_t to)
{
    uint64_t differing = (items[from] ^ items[to - 1]) >> 32;
    if (!differing)
        return (from + to) / 2;
    uint64_t bit = (uint64_t)1 << (95 - __builtin_clzll(differing));
    for (to--; from + 1 < to;) {
        size_t middle = (from + to) / 2;
        *(items[middle] & bit ? &to : &from) = middle;
    }
    return to;
}

TG_INLINE void enclose(tg__node *node, const float low[3], const float high[3])
{
    for (int axis = 0; axis < 3; axis++) {
        node->low[axis] = MIN(node->low[axis], low[axis]);
        node->high[axis] = MAX(node->high[axis], high[axis]);
    }
}

static void build(tg__search *search, tg__node *out, size_t from, size_t to, size_t *next,
                  atomic_size_t *reserved);

/* Large subtrees take their nodes from blocks of their own, so that threads never share any. */
static void build_apart(tg__search *search, tg__node *out, size_t from, size_t to,
                        atomic_size_t *reserved)
{
    size_t next = atomic_fetch_add(reserved, to - from > TASK_TRIANGLES ? 2 : 2 * (to - from - 1));
    build(search, out, from, to, &next, reserved);
}

static void build(tg__search *search, tg__node *out, size_t from, size_t to, size_t *next,
                  atomic_size_t *reserved)
{
    tg__node node = {
        {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, from, to - from};
    if (to - from <= TG__LEAF_TRIANGLES) {
        const tg_mesh *mesh = search->mesh;
        for (size_t i = from; i < to; i++)
            for (int corner = 0; corner < 3; corner++) {
                const float *at =
                    mesh->vertices[mesh->triangles[(uint32_t)search->order[i]][corner]];
                enclose(&node, at, at);
            }
        *out = node;
        return;
    }
    size_t split = find_split(search->order, from, to);
    tg__node *children = search->nodes + *next;
    node.first = *next;
    node.count = 0;
    *next += 2;
    if (to - from > TASK_TRIANGLES) {
#pragma omp task
        build_apart(search, children, from, split, reserved);
        build_apart(search, children + 1, split, to, reserved);
#pragma omp taskwait
    } else {
        build(search, children, from, split, next, reserved);
        build(search, children + 1, split, to, next, reserved);
    }
    for (int child = 0; child < 2; child++)
        enclose(&node, children[child].low, children[child].high);
    *out = node;
}

tg_status tg__search_new(tg__search **out, const tg_mesh *mesh)
{
    *out = NULL;
    g_autoptr(tg__search) search = g_new0(tg__search, 1);
    search->mesh = mesh;
    if (mesh->triangle_count) {
        TG_TRY(order(&search->order, mesh->vertices, mesh->vertex_count, mesh));
        /* Room for the worst case. Most is never touched, so it takes small pages. */
        search->nodes = g_try_new(tg__node, 2 * mesh->triangle_count);
        if (!search->nodes)
            return tg__fail(TG_ERROR_MEMORY, "not enough memory to search the mesh; decimate it");
        atomic_size_t reserved = 1;
#pragma omp parallel if (mesh->triangle_count > TASK_TRIANGLES)
#pragma omp single
        build_apart(search, search->nodes, 0, mesh->triangle_count, &reserved);
    }
    *out = g_steal_pointer(&search);
    return TG_OK;
}

void tg__search_free(tg__search *search)
{
    if (!search)
        return;
    g_free(search->nodes);
    g_free(search->order);
    g_free(search);
}

const tg_mesh *tg__search_mesh(const tg__search *search)
{
    return search->mesh;
}
