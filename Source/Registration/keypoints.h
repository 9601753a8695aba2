/* A few evenly spread points of a surface, each with a description of its surroundings. */
#ifndef TG_REGISTRATION_KEYPOINTS_H
#define TG_REGISTRATION_KEYPOINTS_H

#include "Geometry/cloud.h"

/* Which of +x, -x, +y, -y, +z, -z a direction is nearest. */
TG_INLINE int tg__nearest_axis(tg__vec v)
{
    bool is_x = fabs(v.x) > fabs(v.y);
    double larger = is_x ? v.x : v.y;
    return fabs(v.z) > fabs(larger) ? 4 + (v.z < 0) : (is_x ? 0 : 2) + (larger < 0);
}

/* One point for each cell and facing, which keeps the two sides of a wall apart. They come in order
 * of their cells' z. */
tg_status tg__keypoints(tg__cloud **out, const tg__cloud *cloud, double cell_mm);

#define TG__FEATURE_BINS 33
typedef float tg__feature[TG__FEATURE_BINS];

/* Fast point feature histograms (Rusu, Blodow and Beetz 2009) of keypoints. */
tg_status tg__features(tg__feature **out, const tg__cloud *keypoints, double cell_mm);

#endif
