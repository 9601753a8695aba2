/* The exact Euclidean distance transform of a mask, and morphology by a ball in millimetres.
 *
 * The transform is separable (Saito and Toriwaki, 1994). Voxels may be of any shape, but the
 * grid's axes are taken to be at right angles. What lies beyond the grid is unknown: it is
 * neither set nor unset. */
#ifndef TG_MORPHOMETRY_DISTANCE_H
#define TG_MORPHOMETRY_DISTANCE_H

#include "Geometry/mask.h"

/* For each voxel, the squared distance from its centre to that of the nearest unset voxel, in
 * units of the finest spacing, as TG_FLOAT32. Distances are cut off at `reach_mm`, which may be
 * INFINITY. */
tg_status tg__squared_distances(tg_volume **out, const tg__mask *mask, double reach_mm);

/* The voxels in `box`. Those of its voxels that lie beyond the grid are unset. */
tg_status tg__mask_crop(tg__mask **out, const tg__mask *mask, const tg__box *box);

/* Sets in `mask` what is set in `part`, whose first voxel lies at `first`. Threads may call it side
 * by side. */
void tg__mask_insert(tg__mask *mask, const tg__mask *part, const int64_t first[3]);

/* All that a ball of `radius_mm` cannot reach from outside: the mask with its narrower openings
 * closed and everything behind them filled. Where the mask is cut by the grid, so is the result. */
tg_status tg__mask_envelope(tg__mask **out, const tg__mask *mask, double radius_mm);

#endif
