/* The triangles around each vertex. */
#ifndef TG_SHAPE_FANS_H
#define TG_SHAPE_FANS_H

#include "Geometry/mesh.h"

/* Vertex v starts the sides sides[first[v]] up to sides[first[v + 1]]. */
typedef struct tg__fans {
    uint32_t *first, *sides;
} tg__fans;

tg_status tg__fans_find(tg__fans *out, const tg_mesh *mesh);
void tg__fans_clear(tg__fans *fans);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__fans, tg__fans_clear)

/* The corner `steps` (0 to 2) on from the start of a side. */
TG_INLINE uint32_t tg__side_vertex(const tg_mesh *mesh, uint32_t side, uint32_t steps)
{
    return mesh->triangles[side / 3][(side + steps) % 3];
}

/* For each side of a closed manifold, the triangle across it. */
tg_status tg__neighbours_find(uint32_t (**out)[3], const tg_mesh *mesh);

#endif
