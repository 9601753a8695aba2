/* A scan as the means of upright columns: coarse across the slices, and fine along the axis. */
#ifndef TG_SEGMENTATION_COLUMNS_H
#define TG_SEGMENTATION_COLUMNS_H

#include "Geometry/field.h"

/* Their means are held with z fastest and y slowest. */
typedef struct tg__columns {
    tg_grid grid;
    int64_t cell, step; /* voxels across a column, and from one mean to the next along it */
    int size[3];
} tg__columns;

tg__columns tg__columns_over(const tg_grid *grid, int64_t cell, int64_t step);

static inline size_t tg__column_place(const tg__columns *columns, int64_t x, int64_t y, int64_t z)
{
    return (size_t)(z + columns->size[2] * (x + columns->size[0] * y));
}

static inline size_t tg__column_means(const tg__columns *columns)
{
    return tg__column_place(columns, 0, columns->size[1], 0);
}

/* `field` is asked for whole rows. Threaded. */
tg_status tg__average_columns(float *means, const tg__columns *columns, const tg__field *field);

/* Takes `factor` times the interpolated means from the `values` of a box of whole rows. */
void tg__subtract_columns(float *values, const tg__box *box, const tg__columns *columns,
                          const float *means, float factor);

#endif
