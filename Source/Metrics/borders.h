/* Distances between the border voxels of two masks, as MONAI's metrics take them
 * (monai.metrics.utils.get_mask_edges and get_surface_distance).
 *
 * A border voxel is set, and has a face neighbour that is not; beyond the grid nothing is set. Each
 * counts once, whatever its area, and its distance runs from centre to centre. The grid's axes are
 * taken to be at right angles. */
#ifndef TG_METRICS_BORDERS_H
#define TG_METRICS_BORDERS_H

#include "Metrics/deviation.h"

/* Two masks on one grid. The areas are NaN; `assd_mm` pools the distances of both directions. */
tg_status tg__border_metrics(tg_surface_metrics *out, double *assd_mm, const tg__mask *reference,
                             const tg__mask *test, double tolerance_mm, double percentile);

#endif
