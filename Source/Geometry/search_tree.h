/* The bounding-volume tree behind tg__search, shared by its builder and its queries. */
#ifndef TG_GEOMETRY_SEARCH_TREE_H
#define TG_GEOMETRY_SEARCH_TREE_H

#include "Geometry/search.h"

/* 30 bits of Morton code, then halving among equal codes. */
#define TG__TREE_DEPTH 64
#define TG__LEAF_TRIANGLES 16

typedef struct tg__node {
    float low[3], high[3];
    uint32_t first; /* a leaf's first triangle; else the first of two neighbouring children */
    uint32_t count; /* a leaf's triangles; 0 for any other node */
} tg__node;

struct tg__search {
    const tg_mesh *mesh;
    tg__node *nodes; /* the root first; NULL for a mesh with no triangles */
    uint32_t *order; /* the triangles, as the leaves hold them */
    bool is_moved;   /* then the tree is another's, and its boxes lie in another frame */
    tg_transform to_boxes;
};

/* Points along a Morton curve, as sorted tg__keyed items. */
tg_status tg__order_in_space(uint64_t **out, float (*points)[3], size_t count);

#endif
