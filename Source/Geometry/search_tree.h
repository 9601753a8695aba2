/* The bounding-volume tree behind tg__search, shared by its builder and its queries. */
#ifndef TG_GEOMETRY_SEARCH_TREE_H
#define TG_GEOMETRY_SEARCH_TREE_H

#include "Geometry/search.h"

enum {
    TG__CHILDREN = 16,  /* of a node, at most: triangles if it is a leaf, else nodes */
    TG__TREE_DEPTH = 17 /* each level above the leaves has a quarter of the nodes, or fewer */
};

/* From millimetres to the cells of a Morton curve. */
typedef struct tg__curve {
    float m[3][4];
} tg__curve;

struct tg__search {
    const tg_mesh *mesh;
    size_t leaves, nodes;    /* the leaves come first and the root last; none for no triangles */
    float *low[3], *high[3]; /* of each node's box, and TG__CHILDREN to spare */
    /* Node n has the children from starts[n] up to starts[n + 1]. They are counted through `order`,
     * and then on through the nodes. */
    uint32_t *starts;
    uint32_t *order; /* the triangles, as the leaves hold them */
    bool is_moved;   /* then the tree is another's, and its boxes lie in another frame */
    tg_transform to_boxes;
    tg__curve curve; /* along which the leaves lie */
};

/* A box around a triangle, a run of them, or a node's children. */
typedef struct tg__bounds {
    float low[3], high[3];
    uint32_t first, count;
} tg__bounds;

#define TG__NO_BOUNDS                                                                              \
    (tg__bounds)                                                                                   \
    {                                                                                              \
        {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0, 0                    \
    }

TG_INLINE void tg__enclose(tg__bounds *box, const float low[3], const float high[3])
{
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = MIN(box->low[axis], low[axis]);
        box->high[axis] = MAX(box->high[axis], high[axis]);
    }
}

TG_INLINE tg__bounds tg__triangle_bounds(const tg_mesh *mesh, size_t triangle)
{
    tg__bounds box = TG__NO_BOUNDS;
    box.first = (uint32_t)triangle;
#pragma GCC unroll 3
    for (int corner = 0; corner < 3; corner++) {
        const float *at = mesh->vertices[mesh->triangles[triangle][corner]];
        tg__enclose(&box, at, at);
    }
    return box;
}

/* A leaf's children are places in `order`, and any other node's are nodes. */
TG_INLINE tg__bounds tg__node(const tg__search *search, size_t node)
{
    size_t before = node < search->leaves ? 0 : search->mesh->triangle_count;
    return (tg__bounds){{search->low[0][node], search->low[1][node], search->low[2][node]},
                        {search->high[0][node], search->high[1][node], search->high[2][node]},
                        (uint32_t)(search->starts[node] - before),
                        search->starts[node + 1] - search->starts[node]};
}

typedef struct tg__vertex_normal {
    uint32_t vertex; /* TG__NO_VERTEX at first */
    tg__vec normal;
} tg__vertex_normal;

/* Positive if `point` is outside; 0 if the closest point of its closest triangle is no vertex. */
float tg__side_at_vertex(tg__vertex_normal *latest, const tg__search *search, uint32_t triangle,
                         tg__vec point);

/* Points along a Morton curve, as sorted tg__keyed items: the given one, or one through them. */
tg_status tg__order_along(uint64_t **out, const tg__curve *curve, float (*points)[3], size_t count);
tg_status tg__order_in_space(uint64_t **out, float (*points)[3], size_t count);

#endif
