/* The planes, cylinders, spheres and cones of a designed part.
 *
 * They come from a CAD file's faces, or are recognised in the mesh (facets.h). Faces on one surface
 * are one feature if they touch; curved ones also if they share a stretch of their axis, as the
 * halves of a slotted clamp do. Features are in order of kind and place, so their ids depend on
 * neither the order of the triangles nor the scan. */
#ifndef TG_GEOMETRY_FEATURES_H
#define TG_GEOMETRY_FEATURES_H

#include "Geometry/faces.h"

#define TG__NO_FEATURE TG__NO_FACE

typedef struct tg__feature {
    char id[24];         /* "plane3" */
    tg__primitive shape; /* its point is central; a plane's direction points out of the material */
    bool is_hollow;      /* a hole or a socket: the material lies outside the shape */
    double area_mm2;
    double length_mm;   /* along its axis, which the point halves; else 0 */
    double arc_degrees; /* how far it goes round its axis; else 0 */
    tg__vec place;      /* a point well within its surface */
    tg_mesh mesh;       /* its triangles, over the vertices of the whole */
    size_t edge_count;
    uint32_t (*edges)[2]; /* the sharp parts of its border, as pairs of vertices */
} tg__feature;

typedef struct tg__features {
    size_t count;
    tg__feature *each;
    uint32_t *of_triangle; /* or TG__NO_FEATURE */
    tg__adjacency adjacency;
    uint32_t (*triangles)[3], (*edges)[2]; /* what the features point into */
} tg__features;

/* Borrows `mesh`, which must be welded and wound outwards. `faces` (may be NULL) describe the same
 * surface, with any triangles. */
tg_status tg__features_find(tg__features **out, const tg_mesh *mesh, const tg__faces *faces);
void tg__features_free(tg__features *features);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__features, tg__features_free)

/* Whether blur would round the part there: a sharp side, or a feature's border that turns by more
 * than 10 degrees. */
bool tg__side_is_edge(const tg__features *features, size_t side);

/* The distance to its nearest sharp edge. */
double tg__feature_clearance(const tg__feature *feature, tg__vec at);

#endif
