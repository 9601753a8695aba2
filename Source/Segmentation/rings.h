/* Rings, which uneven detector pixels draw about the axis of rotation.
 *
 * In each slice the voxels that are clear of edges are averaged by their distance from the axis.
 * What stands out from the running median of that profile, and from its noise, is subtracted (after
 * Sijbers and Postnov, 2004). Assumes that the axis runs through the middle of every slice; in a
 * scan that was cropped off centre no rings are found.
 *
 * Their height goes as one over the root of the radius. Where a surface crosses the axis, no voxel
 * of the innermost and highest is clear of it, so they remain, and are to be taken as noise. */
#ifndef TG_SEGMENTATION_RINGS_H
#define TG_SEGMENTATION_RINGS_H

#include "Segmentation/edges.h"

/* Corrects `*volume`, a copy of the scan's voxels; makes that copy if it is NULL and there are
 * rings. `strength` is their SD one voxel from the axis, as a share of the contrast; 0 for none. */
tg_status tg__remove_rings(tg_volume **volume, double *strength, const tg__scan *scan,
                           const tg__edge_survey *edges);

/* The SD of what rings of that strength may leave at a voxel of any slice. */
float tg__ring_remnant(double strength, const tg_grid *grid, int64_t x, int64_t y);

#endif
