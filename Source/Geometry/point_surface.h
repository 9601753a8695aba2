/* An open surface through a cloud of points with no order or normals.
 *
 * Dense or noisy clouds are first averaged in cells. Each point's tangent plane comes from its
 * neighbours' covariance, and the planes are oriented along the smoothest paths (Hoppe and others,
 * 1992). Its triangles are its Delaunay fan in that plane (Gopi, Krishnan and Silva, 2000).
 * Isolated points get none. Neighbouring fans may disagree, so the result need not be a manifold.
 *
 * Assumes that the points lie closer together than the thinnest wall is thick. Which side is the
 * outside is a guess: the convex one. */
#ifndef TG_GEOMETRY_POINT_SURFACE_H
#define TG_GEOMETRY_POINT_SURFACE_H

#include "Geometry/mesh.h"

/* `on_border` gets, for each vertex, whether the surface ends there. */
tg_status tg__surface_of_points(tg_mesh **out, bool **on_border, float (*points)[3], size_t count);

#endif
