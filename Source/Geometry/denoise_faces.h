/* Takes the noise out of a measured surface's smooth faces, and leaves their curvature and all
 * edges.
 *
 * Each vertex moves along its normal towards the mean of its neighbours, less the same pull
 * averaged over a few rings, which is the face's curvature. Where the normals around a vertex
 * disagree it stays. Assumes small, even triangles, as an isosurface has. */
#ifndef TG_GEOMETRY_DENOISE_FACES_H
#define TG_GEOMETRY_DENOISE_FACES_H

#include "Geometry/mesh.h"

tg_status tg__denoise_faces(tg_mesh *mesh);

#endif
