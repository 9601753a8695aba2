/* Rings, which uneven detector pixels draw about the axis of rotation.
 *
 * In each slice the voxels that are clear of edges are averaged by their distance from the axis.
 * What stands out from the running median of that profile, and from its noise, is subtracted (after
 * Sijbers and Postnov, 2004). Assumes that the axis runs through the middle of every slice; in a
 * scan that was cropped off centre no rings are found. */
#ifndef TG_SEGMENTATION_RINGS_H
#define TG_SEGMENTATION_RINGS_H

#include "Segmentation/edges.h"

/* Corrects `*volume`, a copy of the scan's voxels; makes that copy if it is NULL and there are
 * rings. */
tg_status tg__remove_rings(tg_volume **volume, bool *had_rings, const tg__scan *scan,
                           const tg__edge_survey *edges);

#endif
