/* Makes one surface of the triangles that a file or a caller gives: welded, wound outwards, and
 * with its solids united, so that no face lies buried in material. */
#ifndef TG_GEOMETRY_REPAIR_H
#define TG_GEOMETRY_REPAIR_H

#include "Geometry/mesh.h"

enum {
    TG__MOST_TRIANGLES = 200000000
};

/* Surfaces closer than this share of the mesh's diagonal are in one place: text files often have
 * only six digits. */
#define TG__SAME_PLACE_SHARE 1e-5

/* All the steps below. Whatever takes a mesh from outside calls this once; a mesh that has been
 * through it is left as it is. Fails if no triangle is left. */
tg_status tg__mesh_repair(tg_mesh **mesh);

/* Where there is material. */
typedef enum tg__fill_rule {
    TG__FILL_ANY,     /* within any shell, except one that is wound against the shell around it */
    TG__FILL_POSITIVE /* where the winding number is positive, as in 3MF */
} tg__fill_rule;

tg_status tg__mesh_repair_as(tg_mesh **mesh, tg__fill_rule rule);

/* The solids before triangle `first_negative`, less those from there on. Each is repaired already.
 * No triangle may be left. */
tg_status tg__mesh_subtract(tg_mesh **mesh, size_t first_negative);

/* Fails on a coordinate that is not finite, or a corner that is no vertex. */
tg_status tg__mesh_check(const tg_mesh *mesh);

/* From triangles that each give their corners as nine floats, `stride` bytes apart. */
tg_status tg__mesh_from_soup(tg_mesh **out, const char *first, size_t stride, size_t count);

/* Closes hairline cracks, and drops empty and repeated triangles and unused vertices. A sound
 * mesh keeps its numbering. `edges` gets those of the result. */
tg_status tg__mesh_weld(tg_mesh **mesh, tg__edges **edges);

/* Replaces the mesh by the triangles with keep[t] set. */
tg_status tg__mesh_keep(tg_mesh **mesh, const bool *keep);

/* Drops empty triangles and unused vertices. `edges` is NULL, or has the mesh's edges; it gets
 * those of the result. */
tg_status tg__mesh_tidy(tg_mesh **mesh, tg__edges **edges);

/* Joins each of the marked vertices to an earlier one within `reach_mm`, if there is one. */
tg_status tg__mesh_join_vertices(bool *changed, tg_mesh *mesh, const bool *marked, double reach_mm);

/* For each edge, how many more sides run up it than down. */
tg_status tg__edge_excess(int32_t **out, const tg_mesh *mesh, const tg__edges *edges);

/* Marks the shells that have an edge with an excess. */
tg_status tg__open_shells(bool **out, const tg_mesh *mesh, const tg__edges *edges,
                          const uint32_t *shell_of_triangle, size_t shell_count);

/* Drops both of each two triangles that lie back to back, which leaves a closed mesh closed. */
tg_status tg__mesh_drop_flaps(tg_mesh **mesh);

/* Keeps one of each two triangles that lie back to back, except where closed solids touch.
 * `was_two_sided` gets a flag for each triangle that is left, or NULL if nothing changed. */
tg_status tg__mesh_one_sided(bool **was_two_sided, tg_mesh **mesh, tg__edges **edges);

typedef struct tg__shell_facts {
    size_t count;
    bool were_turned;   /* some triangles, whose sides then no longer match the edges */
    bool may_be_buried; /* one of them may have material on both of its sides, or on neither */
} tg__shell_facts;

/* Winds neighbours alike, solids outwards and the cavities within them inwards. */
tg_status tg__mesh_orient(tg__shell_facts *out, tg_mesh *mesh, const tg__edges *edges,
                          const bool *was_two_sided, tg__fill_rule rule);

/* For each shell, the winding number of those that wholly enclose it. */
tg_status tg__shell_surroundings(int32_t *windings, const tg_mesh *mesh,
                                 const uint32_t *shell_of_triangle, size_t shell_count);

/* The boundary of the material in the mesh's closed shells; open ones stay as they are. */
tg_status tg__mesh_unite(tg_mesh **mesh, const tg__edges *edges, tg__fill_rule rule,
                         size_t first_negative, bool may_be_buried);

/* Closes a surface whose pieces meet to within `tolerance_mm`, also where a vertex of one lies
 * along an edge of another. `filled_mm2` gets the area of the triangles that had to be added. */
tg_status tg__mesh_stitch(double *filled_mm2, tg_mesh **mesh, double rounding_mm,
                          double tolerance_mm);

#endif
