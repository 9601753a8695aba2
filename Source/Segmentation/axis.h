/* Where the axis of rotation crosses the slices, which in a cropped scan is not their middle.
 *
 * Each slice has rings of its own, so they stand out in the second difference along z, and most of
 * all on the axis. Near the places where that is greatest, each half voxel is tried as the centre:
 * the axis is the one for which the radius explains most of the difference's variance. Assumes that
 * the axis runs along one of the grid's. */
#ifndef TG_SEGMENTATION_AXIS_H
#define TG_SEGMENTATION_AXIS_H

#include "Geometry/volume.h"

/* In voxel indices. */
typedef struct tg__axis {
    float x, y;
} tg__axis;

static inline tg__axis tg__middle_axis(const tg_grid *grid)
{
    return (tg__axis){(float)(grid->size[0] - 1) / 2, (float)(grid->size[1] - 1) / 2};
}

static inline float tg__from_axis(tg__axis axis, float x, float y)
{
    return sqrtf((x - axis.x) * (x - axis.x) + (y - axis.y) * (y - axis.y));
}

/* All slices, up to `reach` voxels from the axis along x and y. */
static inline tg__box tg__around_axis(tg__axis axis, int reach, const tg_grid *grid)
{
    tg__box line = {{(int64_t)ceilf(axis.x), (int64_t)ceilf(axis.y), 0},
                    {(int64_t)axis.x + 1, (int64_t)axis.y + 1, grid->size[2]}};
    return tg__box_grown(line, reach, grid);
}

/* 2, for z, unless rings clearly lie about x or y. */
tg_status tg__find_axis_direction(int *along, const tg_volume *volume, double contrast);

/* Of an axis along z. Gives the middle, unless rings clearly lie about another place. */
tg_status tg__find_axis(tg__axis *out, const tg_volume *volume, double contrast);

#endif
