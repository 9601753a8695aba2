/* A few evenly spread points of a surface, each with a description of its surroundings. */
#ifndef TG_REGISTRATION_KEYPOINTS_H
#define TG_REGISTRATION_KEYPOINTS_H

#include "Geometry/cloud.h"

/* Which of +x, -x, +y, -y, +z, -z a direction is nearest. */
static inline int tg__nearest_axis(tg__vec v)
{
    int axis = fabs(v.x) > fabs(v.y) ? 0 : 1;
    axis = fabs(v.z) > fabs(v.at[axis]) ? 2 : axis;
    return 2 * axis + (v.at[axis] < 0);
}

/* One point for each cell and facing, which keeps the two sides of a wall apart. They come in order
 * of their cells' z. */
tg_status tg__keypoints(tg__cloud **out, const tg__cloud *cloud, double cell_mm);

#define TG__FEATURE_BINS 33
typedef float tg__feature[TG__FEATURE_BINS];

/* Fast point feature histograms (Rusu, Blodow and Beetz 2009) of keypoints. */
tg_status tg__features(tg__feature **out, const tg__cloud *keypoints, double cell_mm);

#endif
