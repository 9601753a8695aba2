/* The steps of recognising faces in a plain mesh.
 *
 * A CAD program puts a mesh's vertices on the designed surfaces, so faces are found by exact
 * agreement, not by votes. Coplanar triangles make facets; facets whose vertices lie on one
 * cylinder, cone or sphere make curved regions; and regions that are only pieces of the
 * tessellation of some other surface are screened out. */
#ifndef TG_GEOMETRY_FACETS_H
#define TG_GEOMETRY_FACETS_H

#include "Geometry/faces.h"

typedef struct tg__facet {
    float normal[3], centre[3], area_mm2;
    uint32_t first, count; /* in `members` */
    uint32_t region;       /* its own number, or the count of facets plus its place in `curved` */
} tg__facet;

typedef struct tg__facets {
    const tg__adjacency *adjacency;
    size_t count;
    tg__facet *each;
    uint32_t *of_triangle, *members;
    uint32_t *beyond; /* for each side of each member: see tg__facet_beyond */
    GArray *curved;   /* tg__primitive */
    double free_form_mm2,
        free_form_side_mm; /* of what was left out beforehand, and its triangles */
} tg__facets;

/* The facet across side `k` of a facet if that is a smooth edge, or TG__NO_FACE. */
TG_INLINE uint32_t tg__facet_beyond(const tg__facets *facets, const tg__facet *facet, size_t k)
{
    return facets->beyond[3 * (size_t)facet->first + k];
}

/* Side `k` of a facet, for k up to three times its count of triangles. */
TG_INLINE size_t tg__facet_side(const tg__facets *facets, const tg__facet *facet, size_t k)
{
    return 3 * (size_t)facets->members[facet->first + k / 3] + k % 3;
}

/* Marks the triangles of the large, evenly meshed pieces in which samples find no primitive. */
tg_status tg__find_free_form(bool *is_free_form, const tg__adjacency *adjacency);

/* Fills `curved`, and sets the region of the facets in each. */
tg_status tg__facets_join_curved(tg__facets *facets);

#endif
