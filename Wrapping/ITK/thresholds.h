/* ITK's Otsu calculator and connected threshold. */
#ifndef TGW_ITK_THRESHOLDS_H
#define TGW_ITK_THRESHOLDS_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* The levels between `classes` classes, in bins: bin n runs from n to n + 1. */
tg_status tgw_otsu(double *levels, int classes, const uint64_t *counts, size_t bins);

/* Keeps, in place, the voxels of value 1 that are face-connected to a seed. */
tg_status tgw_connected_threshold(uint8_t *voxels, const int64_t size[3], const int64_t *seeds,
                                  size_t seed_count);

TG_END_DECLS
#endif
