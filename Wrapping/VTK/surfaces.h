/* VTK's icosahedron, and its smoothing of surfaces. */
#ifndef TGW_VTK_SURFACES_H
#define TGW_VTK_SURFACES_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

tg_status tgw_icosahedron(tg_mesh **out);

tg_status tgw_smooth_laplacian(tg_mesh **out, const tg_mesh *mesh, int iterations,
                               double relaxation);
tg_status tgw_smooth_sinc(tg_mesh **out, const tg_mesh *mesh, int iterations, double pass_band);

TG_END_DECLS
#endif
