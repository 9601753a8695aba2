#include "Geometry/neighbours.h"

#include "Geometry/search_tree.h"

enum {
    LEAF_POINTS = 16
};

/* Node 1 is the root, and node n has the children 2n and 2n + 1. */
typedef struct tree {
    float (*points)[3];
    size_t count, first_leaf;
    float (*boxes)[2][3];
} tree;

typedef struct query {
    size_t own;
    uint32_t *found;
    float squares[TG__NEIGHBOURS];
} query;

static tg_status sort_by_morton(float (*points)[3], size_t count)
{
    g_autofree uint64_t *order = NULL;
    g_autofree float(*before)[3] = NULL;
    TG_TRY(tg__order_in_space(&order, points, count));
    TG_ALLOCATE(before, count);
    memcpy(before, points, count * sizeof *points);
    for (size_t i = 0; i < count; i++)
        memcpy(points[i], before[(uint32_t)order[i]], sizeof *points);
    return TG_OK;
}

static tg__stretch points_of_leaf(const tree *t, size_t node)
{
    size_t first = (node - t->first_leaf) * LEAF_POINTS;
    return (tg__stretch){MIN(first, t->count), MIN(first + LEAF_POINTS, t->count)};
}

static void bound_node(const tree *t, size_t node)
{
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        tg__stretch own = node >= t->first_leaf ? points_of_leaf(t, node) : (tg__stretch){0};
        for (size_t i = own.from; i < own.to; i++) {
            low = MIN(low, t->points[i][axis]);
            high = MAX(high, t->points[i][axis]);
        }
        for (size_t child = 2 * node; node < t->first_leaf && child < 2 * node + 2; child++) {
            low = MIN(low, t->boxes[child][0][axis]);
            high = MAX(high, t->boxes[child][1][axis]);
        }
        t->boxes[node][0][axis] = low;
        t->boxes[node][1][axis] = high;
    }
}

TG_INLINE float square_to_box(const float point[3], const float low[3], const float high[3])
{
    float square = 0;
    for (int axis = 0; axis < 3; axis++) {
        float gap = MAX(MAX(low[axis] - point[axis], point[axis] - high[axis]), 0);
        square += gap * gap;
    }
    return square;
}

static void visit(const tree *t, query *q, size_t node)
{
    const float *point = t->points[q->own];
    if (square_to_box(point, t->boxes[node][0], t->boxes[node][1]) >=
        q->squares[TG__NEIGHBOURS - 1])
        return;
    if (node < t->first_leaf) {
        visit(t, q, 2 * node);
        visit(t, q, 2 * node + 1);
        return;
    }
    tg__stretch own = points_of_leaf(t, node);
    for (size_t i = own.from; i < own.to; i++) {
        float square = square_to_box(point, t->points[i], t->points[i]);
        int place = TG__NEIGHBOURS - 1;
        if (i == q->own || square >= q->squares[place])
            continue;
        for (; place && q->squares[place - 1] > square; place--) {
            q->squares[place] = q->squares[place - 1];
            q->found[place] = q->found[place - 1];
        }
        q->squares[place] = square;
        q->found[place] = (uint32_t)i;
    }
}

tg_status tg__find_neighbours(uint32_t (**out)[TG__NEIGHBOURS], float (*points)[3], size_t count)
{
    TG_TRY(sort_by_morton(points, count));
    tree t = {points, count, .first_leaf = 1};
    while (t.first_leaf * LEAF_POINTS < count)
        t.first_leaf *= 2;
    g_autofree float(*boxes)[2][3] = NULL;
    TG_ALLOCATE(boxes, 2 * t.first_leaf);
    TG_ALLOCATE_ZEROS(*out, count);
    t.boxes = boxes;
    for (size_t node = 2 * t.first_leaf - 1; node > 0; node--)
        bound_node(&t, node);
#pragma omp parallel for schedule(dynamic, 1024)
    for (size_t i = 0; i < count; i++) {
        query q = {i, (*out)[i], {0}};
        for (int n = 0; n < TG__NEIGHBOURS; n++)
            q.squares[n] = INFINITY;
        /* Outwards from its own leaf, so that the reach is short before the far nodes are met. */
        size_t node = t.first_leaf + i / LEAF_POINTS;
        for (visit(&t, &q, node); node > 1; node /= 2)
            visit(&t, &q, node ^ 1);
    }
    return TG_OK;
}
