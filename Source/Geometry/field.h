/* Values over a grid that are worked out a box at a time, so no second volume is ever held. */
#ifndef TG_GEOMETRY_FIELD_H
#define TG_GEOMETRY_FIELD_H

#include "Geometry/mask.h"

/* As an object: positive inside, and changing by about 1 across the surface, which lies at 0. */
typedef struct tg__field {
    /* Writes the values in `box`, which lies within the grid, x fastest. Called side by side. */
    tg_status (*fill)(float *values, const tg__box *box, const void *payload);
    const void *payload;
} tg__field;

/* Where the field is positive. */
tg_status tg__field_mask(tg__mask **out, const tg__field *field, const tg_grid *grid);

/* The closed, outward-wound surface of `mask` in millimetres, by marching cubes. `field` places it
 * between the voxels; with NULL it lies half way. An empty mask gives a mesh with no triangles. */
tg_status tg__isosurface(tg_mesh **out, const tg__mask *mask, const tg__field *field);

/* The voxels whose centres lie inside a closed mesh. */
tg_status tg__voxelise(tg__mask **out, const tg_mesh *mesh, const tg_grid *grid);

/* The voxels in `box` after Gaussian smoothing, x fastest, on the calling thread. The edge of the
 * grid is repeated outwards. A sigma of 0 leaves that axis as it is. */
tg_status tg__smooth_box(float *out, const tg__field *source, const tg_grid *grid,
                         const tg__box *box, const double sigma_voxels[3]);

/* The whole of `source` after that smoothing, as a volume. Threaded. */
tg_status tg__smooth_volume(tg_volume **out, const tg__field *source, const tg_grid *grid,
                            const double sigma_voxels[3], tg_voxel_type type);

typedef struct tg__between {
    int below, above;
    float share; /* of the one above */
} tg__between;

/* Of `count` bins of `binning` voxels each, those whose centres lie on either side of a voxel. */
static inline tg__between tg__bins_around(int64_t voxel, int64_t binning, int count)
{
    float at = ((float)voxel + 0.5F) / (float)binning - 0.5F;
    at = CLAMP(at, 0, (float)count - 1);
    return (tg__between){(int)at, MIN((int)at + 1, count - 1), at - floorf(at)};
}

typedef struct tg__noise {
    double sd;
    double correlation; /* between neighbouring voxels */
} tg__noise;

/* The noise's SD after that smoothing. */
double tg__smoothed_noise(tg__noise noise, const double sigma_voxels[3]);

/* A volume's own values as a field. Borrows `volume`. */
tg__field tg__volume_field(const tg_volume *volume);

#endif
