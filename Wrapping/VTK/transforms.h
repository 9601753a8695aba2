/* VTK's iterative-closest-point transform. Points are x, y, z triples. */
#ifndef TGW_VTK_TRANSFORMS_H
#define TGW_VTK_TRANSFORMS_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

/* The rigid move that takes `points` onto `target`, from where they lie. */
tg_status tgw_icp_transform(tg_transform *out, const float *points, size_t count,
                            const tg_mesh *target, int iterations);

TG_END_DECLS
#endif
