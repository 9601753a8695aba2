/* Will a mesh print? What a slicer trips over, and walls too thin to be made. */
#ifndef TG_MORPHOMETRY_PRINTING_H
#define TG_MORPHOMETRY_PRINTING_H

#include "Geometry/search.h"
#include "Morphometry/shells.h"

/* Some triangles of a surface. */
typedef struct tg__fault {
    size_t count;  /* of the edges, triangles or pieces at fault */
    tg_mesh *mesh; /* NULL if there are none */
} tg__fault;

typedef struct tg__printing {
    tg__fault open_edges, non_manifold_edges, self_intersections;
    tg__fault loose_pieces; /* all bodies but the largest */
    tg__fault cavities;
} tg__printing;

/* Edges and crossings are looked for in `drawn`, which is welded and no more. The pieces are the
 * `shells` of `repaired`, where solids that overlap are one. */
tg_status tg__check_printing(tg__printing *out, const tg_mesh *drawn, const tg_mesh *repaired,
                             const tg__shells *shells);
void tg__printing_clear(tg__printing *printing);

typedef struct tg__thin_walls {
    double thinnest_mm; /* NaN if no wall could be measured */
    tg__vec thinnest_place;
    double area_mm2; /* under the limit, both sides of the wall; NaN without a limit */
    tg__fault thin;  /* that area, in small triangles */
} tg__thin_walls;

/* By tg__thickness_of_walls, all over the surface. `limit_mm` may be NaN. */
tg_status tg__find_thin_walls(tg__thin_walls *out, const tg__search *surface, double limit_mm);

#endif
