/* A mesh's triangles grouped into the faces of its design, each with the surface that it lies on.
 */
#ifndef TG_GEOMETRY_FACES_H
#define TG_GEOMETRY_FACES_H

#include "Geometry/mesh.h"
#include "Geometry/primitive.h"

#define TG__NO_FACE UINT32_MAX

typedef enum tg__face_form {
    TG__FACE_PRIMITIVE, /* it has a shape */
    TG__FACE_SPLINE,    /* it may still be a primitive, written another way */
    TG__FACE_OTHER
} tg__face_form;

typedef struct tg__face {
    tg__face_form form;
    tg__primitive shape;
} tg__face;

typedef struct tg__faces {
    tg_mesh *mesh;
    GArray *each;        /* tg__face */
    GArray *of_triangle; /* uint32_t */
} tg__faces;

void tg__faces_free(tg__faces *faces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__faces, tg__faces_free)

/* An edge is sharp if its triangles' normals differ by more than 44 degrees. So an octagon is eight
 * planes, and a regular polygon with more sides is a circle. */
#define TG__SHARP_COSINE 0.719

/* What the steps of finding features share. */
typedef struct tg__adjacency {
    const tg_mesh *mesh;
    uint32_t *across; /* for each side, the side that it meets, or TG__NO_FACE */
    float (*normals)[3], *areas;
    double diagonal_mm;
    double tolerance_mm; /* how far rounding in a file may have moved a vertex */
} tg__adjacency;

tg_status tg__adjacency_find(tg__adjacency *out, const tg_mesh *mesh);
void tg__adjacency_clear(tg__adjacency *adjacency);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__adjacency, tg__adjacency_clear)

TG_INLINE tg__vec tg__side_start(const tg_mesh *mesh, size_t side)
{
    return tg__corner(mesh, side / 3, (int)(side % 3));
}

TG_INLINE double tg__side_length(const tg_mesh *mesh, size_t side)
{
    return tg__distance(tg__side_start(mesh, side), tg__side_start(mesh, tg__next_side(side)));
}

/* A border is sharp. */
TG_INLINE bool tg__side_is_sharp(const tg__adjacency *a, size_t side)
{
    return a->across[side] == TG__NO_FACE ||
           tg__dot(tg__load(a->normals[side / 3]), tg__load(a->normals[a->across[side] / 3])) <
               TG__SHARP_COSINE;
}

/* The shape through `points`, started from the normals of the triangles that they belong to.
 * Returns the largest distance of a point from it, or INFINITY. */
double tg__shape_through(tg__primitive *out, tg_fit_kind kind, tg__fit_points points,
                         const tg__vec *normals, size_t normal_count);

/* Recognises the faces that lie on primitives: appends their shapes to a GArray of tg__primitive,
 * and gives each triangle its place in that, or TG__NO_FACE. */
tg_status tg__faces_recognise(uint32_t *of_triangle, GArray *shapes,
                              const tg__adjacency *adjacency);

#endif
