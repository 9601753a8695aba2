/* A surface as points, each with its outward normal and the area that it stands for. */
#ifndef TG_GEOMETRY_CLOUD_H
#define TG_GEOMETRY_CLOUD_H

#include "Geometry/mesh.h"

typedef struct tg__cloud {
    size_t count;
    float (*points)[3], (*normals)[3], *areas;
} tg__cloud;

/* Empty, with room for `capacity` points. */
tg_status tg__cloud_new(tg__cloud **out, size_t capacity);
void tg__cloud_free(tg__cloud *cloud);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__cloud, tg__cloud_free)

static inline void tg__cloud_add(tg__cloud *cloud, tg__vec point, tg__vec normal, double area)
{
    tg__store(cloud->points[cloud->count], point);
    tg__store(cloud->normals[cloud->count], normal);
    cloud->areas[cloud->count++] = (float)area;
}

/* `count` points spread evenly over the area. */
tg_status tg__cloud_of_mesh(tg__cloud **out, const tg_mesh *mesh, size_t count);

/* Up to `most` of the points with chosen[i] set (all with NULL), standing for the area of them all.
 */
tg_status tg__cloud_sample(tg__cloud **out, const tg__cloud *cloud, const bool *chosen,
                           size_t most);

/* For rotations, mirrors and uniform scales. */
void tg__cloud_transform(tg__cloud *cloud, const tg_transform *transform);
void tg__cloud_turn_inside_out(tg__cloud *cloud);
double tg__cloud_area(const tg__cloud *cloud);

#endif
