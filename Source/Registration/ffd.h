/* A lattice of cubic B-splines, and its least-squares fit to matched points. */
#ifndef TG_REGISTRATION_FFD_H
#define TG_REGISTRATION_FFD_H

#include "Geometry/mesh.h"
#include "tomogauge/ffd.h"

/* x, y, z and a spare, so that four neighbours fill one wide register. */
typedef float tg__shift __attribute__((vector_size(16), aligned(4), may_alias));

struct tg_ffd {
    tg__vec low, extent_mm;
    int size[3]; /* control points, with one beyond each face of the box */
    size_t count;
    tg__shift *shifts; /* x fastest */
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_ffd, tg_ffd_free)

/* The identity over a box around `points`, which `grid` control points span along each axis. */
tg_status tg__ffd_new(tg_ffd **out, float (*points)[3], size_t count, const int grid[3]);

/* The nearest deformation on another grid. */
tg_status tg__ffd_regrid(tg_ffd *ffd, const int grid[3]);

/* `out` may be `points`. */
void tg__ffd_move(float (*out)[3], const tg_ffd *ffd, float (*points)[3], size_t count);

/* About the inverse, and closest to it on the vertices of `focus`, which lie before the
 * deformation. `greatest_miss_mm` is how far one of those is from home after both. */
tg_status tg__ffd_invert(tg_ffd **out, double *greatest_miss_mm, const tg_ffd *ffd,
                         const tg_mesh *focus);

/* Asks that `rest` move to `target`. With r the miss, it costs weight * ((normal . r)^2 + grip *
 * r^2): a low grip lets the point slide along the surface. */
typedef struct tg__pull {
    float rest[3], target[3], normal[3];
    float weight, grip;
} tg__pull;

/* Steps of conjugate gradients on the mean cost of the pulls, plus `stiffness` times the mean
 * squared curvature of the deformation, with the box's diagonal as the unit of length. */
tg_status tg__ffd_solve(tg_ffd *ffd, const tg__pull *pulls, size_t count, double stiffness,
                        int steps);

#endif
