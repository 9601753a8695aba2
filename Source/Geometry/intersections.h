/* Where a mesh passes through itself, and moving its vertices so that it does not begin to.
 *
 * Pairs of triangles come from the search tree run against itself. Two cross if an edge of one
 * passes through the other, by the signs of tetrahedra's volumes in double precision. Triangles
 * that merely overlap in one plane do not count, unless they are neighbours folded together. */
#ifndef TG_GEOMETRY_INTERSECTIONS_H
#define TG_GEOMETRY_INTERSECTIONS_H

#include "Geometry/search.h"

/* Sets crosses[t] for each triangle that crosses another, and counts them. */
tg_status tg__find_self_intersections(bool *crosses, size_t *count, const tg__search *search);

/* `after` is where the vertices of `before` are to go. Takes back those moves that would make it
 * cross itself, or bring two vertices to one place, where a file of bare triangles would join them.
 * Where it crosses itself already, nothing moves.
 *
 * With `partners` (else NULL), each vertex that is not its own partner merges with that partner. A
 * merger is also taken back if it turns a triangle over, and both are then their own partners. */
tg_status tg__keep_untangled(float (*after)[3], uint32_t *partners, const tg_mesh *before);

/* Whether a triangle with this normal has turned too far from the one that it had. */
TG_INLINE bool tg__is_turned_over(tg__vec normal, tg__vec normal_before)
{
    const double least_cosine = 0.1;
    double along = tg__dot(normal, normal_before), before = tg__dot(normal_before, normal_before);
    return before > 0 && (along <= 0 || along * along <= least_cosine * least_cosine * before *
                                                             tg__dot(normal, normal));
}

#endif
