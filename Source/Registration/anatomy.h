/* Several surfaces and landmarks that move as one. */
#ifndef TG_REGISTRATION_ANATOMY_H
#define TG_REGISTRATION_ANATOMY_H

#include "Geometry/search.h"

typedef struct tg__anatomy {
    size_t part_count, landmark_count, point_count;
    float (*points)[3]; /* each part's vertices, then the landmarks */
    float (*landmarks)[3];
    tg_mesh *parts; /* their vertices lie in `points` */
} tg__anatomy;

/* Copies what it is given. */
tg_status tg__anatomy_new(tg__anatomy **out, const tg_mesh *parts, size_t part_count,
                          float (*landmarks)[3], size_t landmark_count);

/* With `points` in place of its own, unless they are NULL. */
tg_status tg__anatomy_copy(tg__anatomy **out, const tg__anatomy *anatomy, float (*points)[3]);

/* With at most `most_vertices` in each part. */
tg_status tg__anatomy_coarsen(tg__anatomy **out, const tg__anatomy *anatomy, size_t most_vertices);
void tg__anatomy_free(tg__anatomy *anatomy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__anatomy, tg__anatomy_free)

/* Where a part's vertices start among the points. */
static inline size_t tg__part_start(const tg__anatomy *anatomy, size_t part)
{
    return (size_t)(anatomy->parts[part].vertices - anatomy->points);
}

/* A part as it lies when the anatomy's points are at `points`. Borrows both. */
static inline tg_mesh tg__part_at(const tg__anatomy *anatomy, size_t part, float (*points)[3])
{
    tg_mesh mesh = anatomy->parts[part];
    mesh.vertices = points + tg__part_start(anatomy, part);
    return mesh;
}

/* The unit normal of each vertex when the anatomy's points are at `points`. */
void tg__anatomy_normals(float (*out)[3], const tg__anatomy *anatomy, float (*points)[3]);

/* How far a rigid map turns. */
static inline double tg__turn_degrees(const tg_transform *rigid)
{
    double cosine = (rigid->m[0][0] + rigid->m[1][1] + rigid->m[2][2] - 1) / 2;
    return acos(CLAMP(cosine, -1, 1)) * 180 / G_PI;
}

static inline tg__vec tg__points_centre(float (*points)[3], size_t count)
{
    tg__vec sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = tg__add(sum, tg__load(points[i]));
    return tg__scale(sum, 1 / (double)count);
}

/* `out` may be `points`. */
void tg__move_points(float (*out)[3], const tg_transform *transform, float (*points)[3],
                     size_t count);

/* The principal frame of a surface, weighted by area, and its root-mean-square radius. */
tg_status tg__surface_frame(tg_transform *frame, double *radius_mm, const tg_mesh *mesh);

static inline tg__vec tg__origin_of(const tg_transform *frame)
{
    return tg__apply(frame, tg__vec_of(0, 0, 0));
}

/* A place on a surface that follows its vertices. */
typedef struct tg__site {
    uint32_t vertices[3];
    double weights[3];
} tg__site;

tg__site tg__site_nearest(const tg_mesh *mesh, uint32_t triangle, const float point[3]);

static inline tg__site tg__site_of_vertex(size_t vertex)
{
    return (tg__site){{vertex, vertex, vertex}, {1, 0, 0}};
}

static inline tg__vec tg__site_value(const tg__site *site, float (*values)[3])
{
    tg__vec sum = {0};
    for (int corner = 0; corner < 3; corner++)
        sum = tg__step(sum, tg__load(values[site->vertices[corner]]), site->weights[corner]);
    return sum;
}

#endif
