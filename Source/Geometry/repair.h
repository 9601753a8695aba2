/* Makes one surface of the triangles that a file or a caller gives: welded, and wound outwards. */
#ifndef TG_GEOMETRY_REPAIR_H
#define TG_GEOMETRY_REPAIR_H

#include "Geometry/mesh.h"

enum {
    TG__MOST_TRIANGLES = 200000000
};

/* All the steps below. Whatever takes a mesh from outside calls this once; a mesh that has been
 * through it is left as it is. Fails if no triangle is left. */
tg_status tg__mesh_repair(tg_mesh **mesh);

/* Fails on a coordinate that is not finite, or a corner that is no vertex. */
tg_status tg__mesh_check(const tg_mesh *mesh);

/* From triangles that each give their corners as nine floats, `stride` bytes apart. */
tg_status tg__mesh_from_soup(tg_mesh **out, const char *first, size_t stride, size_t count);

/* Closes hairline cracks, and drops empty and repeated triangles and unused vertices. A sound
 * mesh keeps its numbering. `edges` gets those of the result. */
tg_status tg__mesh_weld(tg_mesh **mesh, tg__edges **edges);

/* Winds neighbours alike, solids outwards and the voids within them inwards. */
tg_status tg__mesh_orient(tg_mesh *mesh, const tg__edges *edges);

/* How many other shells wholly enclose each one. */
tg_status tg__shell_depths(uint32_t *depths, const tg_mesh *mesh, const uint32_t *shell_of_triangle,
                           size_t shell_count);

#endif
