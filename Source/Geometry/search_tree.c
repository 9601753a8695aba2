#include "Geometry/search_tree.h"

#include "Core/order.h"

enum {
    TASK_TRIANGLES = 1 << 14,
    BLOCK = 256,
    CELLS = 1024
};

TG_INLINE uint32_t every_third_bit(uint32_t bits)
{
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

/* The triangles of `mesh` by their centres, or with NULL the points themselves. */
typedef struct ordering {
    float (*points)[3];
    const tg_mesh *mesh;
    float start[3], scale;
} ordering;

TG_VECTORISED static void key_block(uint64_t *items, ordering o, size_t first, size_t count)
{
    float centres[BLOCK][3];
    for (size_t i = 0; o.mesh && i < count; i++) {
        const uint32_t *corners = o.mesh->triangles[first + i];
        for (int axis = 0; axis < 3; axis++)
            centres[i][axis] = (o.points[corners[0]][axis] + o.points[corners[1]][axis] +
                                o.points[corners[2]][axis]) *
                               (1.0F / 3);
    }
    const float *places = o.mesh ? (float *)centres : (float *)(o.points + first);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = 0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            int cell = (int)((places[3 * i + axis] - o.start[axis]) * o.scale);
            code |= every_third_bit(CLAMP(cell, 0, CELLS - 1)) << axis;
        }
        items[first + i] = tg__keyed(code, first + i);
    }
}

static tg_status order(uint64_t **out, float (*points)[3], size_t point_count, const tg_mesh *mesh)
{
    size_t count = mesh ? mesh->triangle_count : point_count;
    TG_ALLOCATE(*out, count);
    tg__vec low, high;
    tg__points_bounds(&low, &high, points, point_count);
    tg__vec extent = tg__sub(high, low);
    ordering o = {points, mesh,
                  .scale = (float)(CELLS / MAX(MAX(extent.x, extent.y), MAX(extent.z, 1e-30)))};
    tg__store(o.start, low);
#pragma omp parallel for if (count > TASK_TRIANGLES)
    for (size_t first = 0; first < count; first += BLOCK)
        key_block(*out, o, first, MIN(BLOCK, count - first));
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

/* A part of the tree that one thread builds, with nodes from a block of its own. */
typedef struct subtree {
    size_t root, from, to, next;
} subtree;

static tg__node *split_node(tg__search *search, size_t node, size_t *next)
{
    search->nodes[node] =
        (tg__node){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, *next, 0};
    *next += 2;
    return search->nodes + node;
}

static void enclose_children(tg__node *nodes, size_t parent)
{
    for (const tg__node *child = nodes + nodes[parent].first, *end = child + 2; child < end;
         child++)
        enclose(&nodes[parent], child->low, child->high);
}

static void build(tg__search *search, size_t root, size_t from, size_t to, size_t *next)
{
    if (to - from > TG__LEAF_TRIANGLES) {
        size_t split = find_split(search->order, from, to),
               children = split_node(search, root, next)->first;
        build(search, children, from, split, next);
        build(search, children + 1, split, to, next);
        enclose_children(search->nodes, root);
        return;
    }
    const tg_mesh *mesh = search->mesh;
    tg__node leaf = {
        {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, from, to - from};
    for (size_t i = from; i < to; i++)
        for (int corner = 0; corner < 3; corner++) {
            const float *at = mesh->vertices[mesh->triangles[(uint32_t)search->order[i]][corner]];
            enclose(&leaf, at, at);
        }
    search->nodes[root] = leaf;
}

/* Splits the top of the tree, and lists the subtrees below it and, children first, the nodes above.
 */
static void plan(GArray *subtrees, GArray *above, tg__search *search, subtree part, size_t *next)
{
    if (part.to - part.from <= TASK_TRIANGLES) {
        part.next = *next;
        *next += 2 * (part.to - part.from - 1);
        g_array_append_val(subtrees, part);
        return;
    }
    size_t split = find_split(search->order, part.from, part.to),
           children = split_node(search, part.root, next)->first;
    plan(subtrees, above, search, (subtree){children, part.from, split, 0}, next);
    plan(subtrees, above, search, (subtree){children + 1, split, part.to, 0}, next);
    g_array_append_val(above, part.root);
}

static tg_status build_tree(tg__search *search)
{
    const tg_mesh *mesh = search->mesh;
    TG_TRY(order(&search->order, mesh->vertices, mesh->vertex_count, mesh));
    /* Room for the worst case. Most is never touched, so it takes small pages. */
    search->nodes = g_try_new(tg__node, 2 * mesh->triangle_count);
    if (!search->nodes)
        return tg__fail(TG_ERROR_MEMORY, "not enough memory to search the mesh; decimate it");
    g_autoptr(GArray) subtrees = g_array_new(false, false, sizeof(subtree)),
                      above = g_array_new(false, false, sizeof(size_t));
    plan(subtrees, above, search, (subtree){0, 0, mesh->triangle_count, 0}, &(size_t){1});
#pragma omp parallel for schedule(dynamic, 2) if (subtrees->len > 1)
    for (guint i = 0; i < subtrees->len; i++) {
        subtree part = g_array_index(subtrees, subtree, i);
        build(search, part.root, part.from, part.to, &part.next);
    }
    for (guint i = 0; i < above->len; i++)
        enclose_children(search->nodes, g_array_index(above, size_t, i));
    return TG_OK;
}

tg_status tg__search_new(tg__search **out, const tg_mesh *mesh)
{
    *out = NULL;
    g_autoptr(tg__search) search = g_new0(tg__search, 1);
    search->mesh = mesh;
    if (mesh->triangle_count)
        TG_TRY(build_tree(search));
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
