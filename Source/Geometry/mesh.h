/* Measures of a mesh, its edges, and finer or coarser versions of it. */
#ifndef TG_GEOMETRY_MESH_H
#define TG_GEOMETRY_MESH_H

#include "Geometry/transform.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_mesh, tg_mesh_free)

TG_INLINE tg__vec tg__corner(const tg_mesh *mesh, size_t triangle, int corner)
{
    return tg__load(mesh->vertices[mesh->triangles[triangle][corner]]);
}

TG_INLINE tg__vec tg__triangle_centre(const tg_mesh *mesh, size_t triangle)
{
    tg__vec two = tg__add(tg__corner(mesh, triangle, 0), tg__corner(mesh, triangle, 1));
    return tg__scale(tg__add(two, tg__corner(mesh, triangle, 2)), 1.0 / 3);
}

/* The outward normal, as long as the triangle's area. */
TG_INLINE tg__vec tg__area_normal(const tg_mesh *mesh, size_t triangle)
{
    tg__vec a = tg__corner(mesh, triangle, 0);
    return tg__scale(tg__cross(tg__sub(tg__corner(mesh, triangle, 1), a),
                               tg__sub(tg__corner(mesh, triangle, 2), a)),
                     0.5);
}

TG_INLINE void tg__flip_triangle(uint32_t triangle[3])
{
    uint32_t second = triangle[1];
    triangle[1] = triangle[2];
    triangle[2] = second;
}

/* Turns the surface inside out. */
void tg__mesh_flip(tg_mesh *mesh);

tg_status tg__check_smoothing(int iterations);

double tg__mesh_area(const tg_mesh *mesh);
double tg__mesh_longest_edge(const tg_mesh *mesh);

/* Meaningful for a closed mesh; negative if it is wound inwards. */
double tg__mesh_volume(const tg_mesh *mesh);
void tg__points_bounds(tg__vec *low, tg__vec *high, float (*points)[3], size_t count);

/* Widens `low` and `high` to hold the points as `transform` moves them. */
void tg__points_enclose(tg__vec *low, tg__vec *high, float (*points)[3], size_t count,
                        const tg_transform *transform);

/* Threads that add to vertices take a stretch of them each, and pass over the other triangles. */
TG_INLINE bool tg__triangle_touches(const uint32_t corners[3], tg__stretch vertices)
{
    return tg__stretch_holds(vertices, corners[0]) | tg__stretch_holds(vertices, corners[1]) |
           tg__stretch_holds(vertices, corners[2]);
}

/* Each vertex's third of the area around it, and its unit normal. Either may be NULL. */
void tg__vertex_measures(float *areas, float (*normals)[3], const tg_mesh *mesh);

#define TG__NO_VERTEX UINT32_MAX

/* The triangles with keep[t] set, and only the vertices that they use, in their order.
 * `renumbered` (may be NULL) gets each vertex's new number, or TG__NO_VERTEX. */
tg_status tg__mesh_subset(tg_mesh **out, uint32_t *renumbered, const tg_mesh *mesh,
                          const bool *keep);

/* Side s of triangle t runs from corner s to corner s + 1, and has the number 3 * t + s. */
typedef struct tg__edges {
    size_t count;
    uint32_t (*ends)[2]; /* the lower vertex first */
    uint32_t *of_side;   /* 3 * triangle_count edge numbers */
    uint32_t *uses;      /* how many sides lie on each edge */
    uint32_t *first_side;
    bool is_closed; /* as many sides run up each edge as down it */
} tg__edges;

TG_INLINE size_t tg__next_side(size_t side)
{
    return side % 3 == 2 ? side - 2 : side + 1;
}

tg_status tg__edges_find(tg__edges **out, const tg_mesh *mesh);
void tg__edges_free(tg__edges *edges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__edges, tg__edges_free)

/* How many edges have from `least` to `most` sides on them. */
size_t tg__edges_used(const tg__edges *edges, uint32_t least, uint32_t most);

/* For each vertex, whether an edge with one side ends there. NULL for a closed mesh. */
tg_status tg__mesh_border(bool **out, const tg_mesh *mesh);

/* Numbers each triangle's shell from 0: the triangles that edges join it to. Returns how many. */
size_t tg__mesh_shells(uint32_t *shell_of_triangle, const tg_mesh *mesh, const tg__edges *edges);

/* The same as tg__mesh_pieces, but an edge joins only vertices of one group. */
size_t tg__mesh_pieces_within(uint32_t *sets, const tg_mesh *mesh, const uint32_t *groups);

/* Numbers each vertex's connected piece from 0. Returns how many; unused vertices count. */
size_t tg__mesh_pieces(uint32_t *piece_of_vertex, const tg_mesh *mesh);

/* The same surface with long edges split, so that its vertices sample it at about `spacing_mm`.
 * The first vertices are the original ones. Slivers end the splitting early, at a few times the
 * vertices that an even mesh would need. */
tg_status tg__mesh_refine(tg_mesh **out, const tg_mesh *mesh, double spacing_mm);

/* A quick coarse likeness of a mesh of this area, for pictures, of at most `most_vertices`, by
 * merging neighbours that share a cell. `merged_into` gets each vertex's new number, or
 * TG__NO_VERTEX. */
tg_status tg__mesh_coarsen(tg_mesh **out, uint32_t *merged_into, const tg_mesh *mesh,
                           double area_mm2, size_t most_vertices);

/* The unit sphere: an icosahedron split `levels` times (3 gives 642 vertices, 4 gives 2562). */
tg_status tg__icosphere(tg_mesh **out, int levels);

#endif
