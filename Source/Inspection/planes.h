/* The plane that holds most of a set of oriented samples: RANSAC, then least squares. */
#ifndef TG_INSPECTION_PLANES_H
#define TG_INSPECTION_PLANES_H

#include "Geometry/cloud.h"

typedef struct tg__plane {
    tg__vec centre, normal;
    double area_mm2; /* of the samples on it */
} tg__plane;

static inline double tg__height_above(const tg__plane *plane, tg__vec point)
{
    return tg__dot(tg__sub(point, plane->centre), plane->normal);
}

/* Whether sample `i` lies within `slack_mm` of the plane and faces about its way. */
bool tg__lies_on_plane(const tg__plane *plane, const tg__cloud *samples, size_t i, double slack_mm);

/* Among the samples with chosen[i]. The area is 0 if there are none. */
tg_status tg__largest_plane(tg__plane *out, const tg__cloud *samples, const bool *chosen,
                            double slack_mm);

#endif
