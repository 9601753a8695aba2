/* A cube of 32 voxels a side that fits the cache, and smoothing within it. Loops run over it as one
 * line, so values within a kernel's radius of its faces are not to be used. */
#ifndef TG_SEGMENTATION_CUBE_H
#define TG_SEGMENTATION_CUBE_H

#include "Geometry/field.h"

enum {
    TG__CUBE_SIDE = 32,
    TG__CUBE_SLICE = TG__CUBE_SIDE * TG__CUBE_SIDE,
    TG__CUBE_VOXELS = TG__CUBE_SLICE * TG__CUBE_SIDE,
    TG__CUBE_MOST_RADIUS = 7
};

/* The field from voxel `low` on. The edge of the grid is repeated outwards. Overwrites `scratch`.
 */
tg_status tg__cube_fill(float *out, float *scratch, const tg__field *field, const tg_grid *grid,
                        const int64_t low[3]);

typedef struct tg__cube_kernel {
    int radius;
    float weights[3][TG__CUBE_MOST_RADIUS + 1];
} tg__cube_kernel;

/* A Gaussian that keeps its variance although it is cut short. */
tg__cube_kernel tg__cube_gaussian(const double sigma_voxels[3]);

/* `in` is overwritten. */
void tg__cube_smooth(float *out, float *in, const tg__cube_kernel *kernel);

/* Around each voxel, over about four voxels, the sum of a * b over that of a * c, drawn to `usual`
 * where there is little of that. `c` may be NULL, for 1. Rows within `rim` of the cube's faces are
 * neither read nor written. */
void tg__cube_pool(float *out, const float *a, const float *b, const float *c, float usual,
                   int rim);

#endif
