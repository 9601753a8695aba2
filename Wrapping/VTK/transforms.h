/* VTK's landmark and iterative-closest-point transforms. Points are x, y, z triples. */
#ifndef TGW_VTK_TRANSFORMS_H
#define TGW_VTK_TRANSFORMS_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

/* The rigid move that takes `from` onto `to`, by least squares. */
tg_status tgw_landmark_transform(tg_transform *out, const float *from, const float *to,
                                 size_t count);

/* The rigid move that takes `points` onto `target`, from where they lie. */
tg_status tgw_icp_transform(tg_transform *out, const float *points, size_t count,
                            const tg_mesh *target, int iterations);

TG_END_DECLS
#endif
