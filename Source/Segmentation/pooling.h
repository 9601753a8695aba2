/* Smooth fields through noisy values at scattered places. */
#ifndef TG_SEGMENTATION_POOLING_H
#define TG_SEGMENTATION_POOLING_H

#include "Geometry/field.h"

typedef struct tg__scattered {
    size_t count;
    float (*places)[3]; /* in the grid's indices */
    float *values, *weights;
} tg__scattered;

/* The weighted mean of the values around each node; `usual` where there are none. */
tg_status tg__pool_locally(tg_volume **out, tg__scattered data, const tg_grid *grid, double usual);

/* Replaces each value by the field at `wanted`, a little way from its place. A quadratic through
 * all the values gives the slope across a surface, which no neighbourhood on that surface shows. */
tg_status tg__pool_with_trend(tg__scattered data, float (*wanted)[3], const tg_grid *grid,
                              double usual);

#endif
