/* The one closest-point and ray search. */
#ifndef TG_GEOMETRY_SEARCH_H
#define TG_GEOMETRY_SEARCH_H

#include "Geometry/mesh.h"

typedef struct tg__search tg__search;

/* Borrows `mesh`, which must outlive the search and not change. Queries may run side by side. */
tg_status tg__search_new(tg__search **out, const tg_mesh *mesh);
/* The search of `moved`: the mesh of `search`, whose tree it borrows, after a rigid `move`. */
tg__search *tg__search_moved(const tg__search *search, const tg_mesh *moved,
                             const tg_transform *move);
void tg__search_free(tg__search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__search, tg__search_free)

const tg_mesh *tg__search_mesh(const tg__search *search);

#define TG__NO_TRIANGLE UINT32_MAX

typedef struct tg__hit {
    uint32_t triangle; /* TG__NO_TRIANGLE, with an infinite distance, if none is in reach */
    float distance;    /* closest point: positive outside. Ray: negative if met from behind */
} tg__hit;

/* The closest triangle to each point within `reach_mm` (may be INFINITY). With `facing`, one
 * direction a point, triangles that face against it are passed over. Threaded, and fastest when
 * given many points at once. */
tg_status tg__search_closest(tg__hit *hits, const tg__search *search, float (*points)[3],
                             float (*facing)[3], size_t count, double reach_mm);

/* The first triangle along each unit direction. Threaded. */
tg_status tg__search_rays(tg__hit *hits, const tg__search *search, float (*origins)[3],
                          float (*directions)[3], size_t count);

/* The point of `triangle` closest to `point`, and its barycentric `weights` (may be NULL). */
tg__vec tg__closest_on_triangle(double weights[3], const tg_mesh *mesh, size_t triangle,
                                tg__vec point);

#endif
