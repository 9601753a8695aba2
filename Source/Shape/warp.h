/* Moves the landmarks on a subject's sphere: Gaussian warps of four widths, then a rotation.
 *
 * A warp is a row of vectors: the rotation, then one push for each kernel, the widest first. */
#ifndef TG_SHAPE_WARP_H
#define TG_SHAPE_WARP_H

#include "Shape/sphere_map.h"

#define TG__WARP_LEVELS 4

typedef struct tg__warp_basis {
    const tg_mesh *landmarks; /* on the unit sphere; borrowed */
    tg__rest_shape *rest;
    size_t sizes[TG__WARP_LEVELS + 1]; /* vectors in a warp of 0, 1, ... levels */
    /* Landmark j feels the entries from starts[j][0] up to starts[j][levels]. */
    uint32_t (*starts)[TG__WARP_LEVELS + 1];
    GArray *entries;
} tg__warp_basis;

tg_status tg__warp_basis_init(tg__warp_basis *out, const tg_mesh *landmarks);
void tg__warp_basis_clear(tg__warp_basis *basis);

/* One landmark under a warp, before the rotation. */
typedef struct tg__warped {
    tg__vec direction;
    tg__vec slope; /* of the cost against `direction` */
    double length; /* before it was brought back to the sphere */
} tg__warped;

/* Returns the mean distortion of the landmark triangles, which is 0 for no warp and infinite for a
 * fold, and starts each slope as `stiffness` times that of the distortion. */
double tg__warp_landmarks(tg__warped *out, const tg__warp_basis *basis, const tg__vec *warp,
                          int levels, double stiffness);
tg_transform tg__warp_rotation(const tg__warp_basis *basis, const tg__vec *warp);

/* The slope against the warp, from those in `warped` and the `torque` on the rotated landmarks. */
void tg__warp_slope(tg__vec *out, const tg__warp_basis *basis, const tg__vec *warp, int levels,
                    const tg__warped *warped, tg__vec torque);

#endif
