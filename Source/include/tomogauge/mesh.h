/* Triangle meshes and the transforms that move them. */
#ifndef TOMOGAUGE_MESH_H
#define TOMOGAUGE_MESH_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

typedef struct tg_mesh {
    size_t vertex_count;
    size_t triangle_count;
    float (*vertices)[3];
    uint32_t (*triangles)[3]; /* counter-clockwise seen from outside the material */
} tg_mesh;

/* An affine map: [row][column], applied to column vectors; the last row is 0 0 0 1. */
typedef struct tg_transform {
    double m[4][4];
} tg_transform;

typedef struct tg_mesh_facts {
    double area_mm2;
    double volume_mm3; /* NaN unless closed */
    double low_mm[3], high_mm[3];
    bool closed; /* as many triangles run one way along each edge as the other */
    size_t border_edges;
    size_t non_manifold_edges; /* shared by more than two triangles */
    size_t pieces;
    int64_t genus; /* summed over the pieces; -1 unless closed and manifold */
} tg_mesh_facts;

/* Vertices and triangles are left for the caller to fill. */
tg_status tg_mesh_new(tg_mesh **out, size_t vertex_count, size_t triangle_count);
tg_status tg_mesh_copy(tg_mesh **out, const tg_mesh *mesh);
/* A copy that is checked, welded and wound outwards, as a mesh from a file is. */
tg_status tg_mesh_import(tg_mesh **out, const tg_mesh *mesh);
void tg_mesh_free(tg_mesh *mesh);

tg_status tg_mesh_describe(tg_mesh_facts *out, const tg_mesh *mesh);

/* A mirroring transform also reverses the winding, so that outside stays outside. */
void tg_mesh_transform(tg_mesh *mesh, const tg_transform *transform);

typedef enum tg_smoothing {
    TG_SMOOTHING_VOLUME_PRESERVING, /* windowed sinc */
    TG_SMOOTHING_LAPLACIAN          /* shrinks the surface */
} tg_smoothing;

/* Adds no self-intersections. */
tg_status tg_mesh_smooth(tg_mesh *mesh, tg_smoothing kind, int iterations);

/* About `triangle_count` triangles, by quadric edge collapse. Keeps the topology and adds no
 * self-intersections, so it may stop at more triangles. */
tg_status tg_mesh_decimate(tg_mesh **out, const tg_mesh *mesh, size_t triangle_count);

tg_transform tg_transform_identity(void);

TG_END_DECLS
#endif
