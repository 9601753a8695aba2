/* Where the patches of a mesh cross or touch one another, and the cutting of triangles there.
 *
 * Two triangles are in contact if they meet along a line, or lie in one plane and overlap, to
 * within a tolerance. Pairs come from a walk of the search tree against itself. */
#ifndef TG_GEOMETRY_CONTACTS_H
#define TG_GEOMETRY_CONTACTS_H

#include "Geometry/search.h"

#define TG__NO_PATCH UINT32_MAX

typedef struct tg__triangle_contact {
    uint32_t triangle, other;
    bool is_coplanar;
} tg__triangle_contact;

/* Each contact between two patches, both ways round, sorted by triangle and then by the other. */
tg_status tg__patch_contacts(GArray **out, const tg__search *search, const uint32_t *patch_of,
                             double tolerance_mm);

typedef struct tg__polygon_corner {
    tg__vec at;
    uint32_t vertex; /* TG__NO_VERTEX for one that a cut made */
} tg__polygon_corner;

typedef void (*tg__piece_taker)(const tg__polygon_corner *corners, size_t count, void *payload);

/* Cuts the triangle of some contacts into convex pieces that none of them crosses. No cut passes
 * closer than `rounding_mm` to a corner. */
void tg__cut_at_contacts(const tg_mesh *mesh, const tg__triangle_contact *contacts, size_t count,
                         double rounding_mm, double tolerance_mm, tg__piece_taker take,
                         void *payload);

/* Adds the numbers of the triangles that may come within `margin_mm` of the line from `start` to
 * start + length * direction. */
void tg__triangles_along(GArray *found, const tg__search *search, tg__vec start, tg__vec direction,
                         double length, double margin_mm);

#endif
