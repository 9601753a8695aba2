/* One-to-one maps from a surface of genus 0 to the unit sphere: a point for each vertex. */
#ifndef TG_SHAPE_SPHERE_MAP_H
#define TG_SHAPE_SPHERE_MAP_H

#include "Shape/fans.h"

/* A conformal map of the finest version of `mesh` that takes one without folding, refined to the
 * whole mesh. `even` trades angles for area, so that equal areas stay about equal. */
tg_status tg__sphere_map(tg__vec *sphere, const tg_mesh *mesh, bool even);

/* The linear conformal map, centred by a Mobius map. It may fold. */
tg_status tg__conformal_map(tg__vec *sphere, const tg_mesh *mesh);

/* Twice a triangle's area if it is small, and positive unless it is folded. */
TG_INLINE double tg__span(tg__vec a, tg__vec b, tg__vec c)
{
    return tg__dot(a, tg__cross(tg__sub(b, a), tg__sub(c, a)));
}

/* Whether no triangle is folded and the sphere is covered just once. */
bool tg__map_is_one_to_one(const tg__vec *sphere, const tg_mesh *mesh);

/* What a triangle should look like. The sum of its image's squared sides, each times its weight,
 * is the Dirichlet energy: twice the image's area, or more if its angles have changed. */
typedef struct tg__rest_shape {
    double weights[3], area;
} tg__rest_shape;

/* Scaled to the sphere's area, and with slivers a little fattened. */
tg_status tg__rest_shapes(tg__rest_shape **out, const tg_mesh *mesh);

typedef struct tg__distortion {
    double angle; /* the mean ratio of the most to the least stretch; 1 is conformal */
    double area;  /* the mean factor by which area grows or shrinks; 1 is even */
} tg__distortion;

tg_status tg__map_distortion(tg__distortion *out, const tg__vec *sphere, const tg_mesh *mesh);

/* A map with what it takes to find points in it. Borrows `mesh` and `sphere`. */
typedef struct tg__chart {
    const tg_mesh *mesh;
    const tg__vec *sphere;
    uint32_t (*neighbours)[3];
} tg__chart;

/* Sets the planes through the centre and the side facing each corner, and returns a bit for each
 * that `direction` lies beyond. */
TG_INLINE unsigned tg__chart_sides(tg__vec planes[3], const tg__chart *chart, tg__vec direction,
                                   uint32_t triangle)
{
    const uint32_t *v = chart->mesh->triangles[triangle];
    unsigned beyond = 0;
    for (int k = 0; k < 3; k++) {
        planes[k] = tg__cross(chart->sphere[v[(k + 1) % 3]], chart->sphere[v[(k + 2) % 3]]);
        beyond |= (unsigned)(tg__dot(planes[k], direction) < -1e-15) << k;
    }
    return beyond;
}

uint32_t tg__chart_walk(const tg__chart *chart, const tg__vec *direction, uint32_t start);

/* The triangle that holds `direction`, found by walking from `start`. Corner k's weight, before
 * the three are scaled to add up to 1, is the dot product of `direction` and planes[k]. */
TG_INLINE uint32_t tg__chart_locate(tg__vec planes[3], const tg__chart *chart, tg__vec direction,
                                    uint32_t start)
{
    if (!tg__chart_sides(planes, chart, direction, start))
        return start;
    tg__vec sought = direction; /* a copy, so that the usual case stays in registers */
    uint32_t found = tg__chart_walk(chart, &sought, start);
    tg__chart_sides(planes, chart, direction, found);
    return found;
}

/* The same, giving the scaled weights. */
uint32_t tg__chart_weights(double weights[3], const tg__chart *chart, tg__vec direction,
                           uint32_t start);

/* Moves the corners of folded triangles to the middle of their neighbours until none is left, or
 * for a bounded time. */
tg_status tg__map_untangle(tg__vec *sphere, const tg_mesh *mesh, double least_span);

/* Longitude (theta, -180 to 180) or the angle from the pole (phi, 0 to 180), in degrees. */
static inline float tg__sphere_angle(tg__vec direction, bool longitude)
{
    double angle = longitude ? atan2(direction.y, direction.x) : acos(CLAMP(direction.z, -1, 1));
    return (float)(angle * 180 / G_PI);
}

#endif
