/* Ever coarser versions of a sphere-like mesh, down to a tetrahedron. */
#ifndef TG_SHAPE_LEVELS_H
#define TG_SHAPE_LEVELS_H

#include "Shape/fans.h"

typedef struct tg__level {
    tg_mesh *mesh;
    /* Each vertex's number in the next level, or TG__NO_VERTEX if it was merged into its neighbour
     * `merged_into`. No two merged vertices are neighbours. Both are NULL in the last level. */
    uint32_t *coarser, *merged_into;
} tg__level;

/* A GArray of tg__level, a copy of `mesh` first. */
tg_status tg__levels_new(GArray **out, const tg_mesh *mesh);

#endif
