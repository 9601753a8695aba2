/* Takes from a surface what makes it no topological sphere, moving as little of it as possible. */
#ifndef TG_SHAPE_REPAIR_H
#define TG_SHAPE_REPAIR_H

#include "Geometry/search.h"
#include "Shape/fans.h"

typedef struct tg__repairs {
    size_t pieces, cavities, holes, handles; /* how many were removed or closed */
    bool changed;                            /* false if the mesh is as it came */
    double mean_move_mm, largest_move_mm;    /* between the two surfaces, both ways */
} tg__repairs;

typedef enum tg__trait_kind {
    TG__PIECE,
    TG__CAVITY,
    TG__HOLE,
    TG__HANDLE
} tg__trait_kind;

/* One way in which a surface is no sphere. */
typedef struct tg__trait {
    tg__trait_kind kind;
    tg__vec centre;
    double radius_mm; /* of a ball with a piece's area; of a circle as long as a hole or a handle */
} tg__trait;

/* Which traits stay. Handles are cut smallest first, up to the first that stays; and only where no
 * piece or hole stays. */
typedef struct tg__repair_policy {
    bool (*keeps)(const tg__trait *trait, void *payload);
    void *payload;
    bool keeps_all_handles;
} tg__repair_policy;

/* With no `policy` the result is a sphere; it then fails, giving the reason, where a piece, hole or
 * handle is too large to be a slip. */
tg_status tg__repair(tg_mesh **out, tg__repairs *repairs, const tg_mesh *mesh,
                     const tg__repair_policy *policy);

/* How far the vertices of `from` lie from another surface; the mean is by area. */
tg_status tg__vertex_distances(double *mean_mm, double *largest_mm, const tg_mesh *from,
                               const tg__search *to);

/* Gives each fan of triangles a vertex of its own. Fans end at borders, at edges that are not
 * shared by just two triangles, and at those with cut[edge] set (`cut` may be NULL). The first fan
 * of each vertex keeps its number. */
tg_status tg__split_fans(tg_mesh **mesh, const tg__edges *edges, const bool *cut);

/* Closes each border with a fan of triangles about a new vertex, except those that `policy` (may be
 * NULL) keeps. */
tg_status tg__cap_holes(tg_mesh **mesh, size_t *holes, double *longest_mm,
                        const tg__repair_policy *policy);

/* Cuts a closed manifold along its shortest loop that does not part it, and caps both sides. That
 * severs a thin bridge or plugs a thin tunnel. With `only_slips`, `was_cut` is set only if the
 * handle was small; if it is not set, the mesh is spoilt. */
tg_status tg__cut_handle(tg_mesh **mesh, tg__trait *handle, bool *was_cut, bool only_slips);

#endif
