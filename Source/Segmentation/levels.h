/* The grey values against an edge's local level: the field whose zero is the refined surface. */
#ifndef TG_SEGMENTATION_LEVELS_H
#define TG_SEGMENTATION_LEVELS_H

#include "Segmentation/edges.h"

/* The smoothed grey values in `box` less the local level, in units of the contrast. */
tg_status tg__fill_above_level(float *values, const tg__scan *scan, const tg__edge_survey *edges,
                               const tg__box *box);

/* The edge's sigma in that field, along one axis. */
static inline double tg__smoothed_blur_voxels(const tg__edge_survey *edges, int axis)
{
    return hypot(edges->blur_voxels[axis], edges->denoise_voxels[axis]);
}

/* How far the surface moves, within a slice, for a change of 1 in that field. */
static inline double tg__edge_run_voxels(const tg__edge_survey *edges)
{
    return sqrt(2 * G_PI) * tg__smoothed_blur_voxels(edges, 0);
}

/* Gives a survey's levels a value at every voxel along x, which leaves only whole rows to blend. */
tg_status tg__expand_levels(tg__edge_survey *edges, const tg_volume *coarse, int64_t width);

#endif
