/* Non-rigid registration of surfaces by B-spline free-form deformation (FFD). */
#ifndef TOMOGAUGE_FFD_H
#define TOMOGAUGE_FFD_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

/* A smooth map of space: it moves what lies inside a surface along with the surface. */
typedef struct tg_ffd tg_ffd;

#define TG_FFD_OPTIONS_VERSION 1
typedef struct tg_ffd_options {
    unsigned version;
    int grid_size;    /* control points along the longest side, 2 to 64; default 16 */
    double stiffness; /* scales the penalty on curvature; default 1 */
} tg_ffd_options;

void tg_ffd_options_init(tg_ffd_options *options);

/* The deformation that takes `moving` onto `fixed`, from where they lie: align them first. */
tg_status tg_ffd_register(tg_ffd **out, const tg_mesh *moving, const tg_mesh *fixed,
                          const tg_ffd_options *options);

/* Beyond the moving surface's box, a point moves as the nearest point of the box does. */
void tg_ffd_apply(tg_mesh *mesh, const tg_ffd *ffd);
void tg_ffd_free(tg_ffd *ffd);

TG_END_DECLS
#endif
