/* A box of voxels cut into tiles of about one size. */
#ifndef TG_CLASSIFICATION_TILES_H
#define TG_CLASSIFICATION_TILES_H

#include "Geometry/volume.h"

/* Voxels are classified a block at a time: so many rows of so many lanes. */
enum {
    TG__LANES = 16,
    TG__BLOCK_ROWS = 4,
    TG__BLOCK = TG__LANES * TG__BLOCK_ROWS
};

typedef struct tg__tiling {
    tg__box box;
    int64_t sides[3], counts[3];
    size_t count;
} tg__tiling;

/* Tiles hold whole blocks, counted from the box's corner. */
static inline tg__tiling tg__tiling_of(tg__box box, int64_t x, int64_t y, int64_t z)
{
    const int64_t most[] = {x, y, z}, units[] = {TG__LANES, TG__BLOCK_ROWS, 1};
    tg__tiling tiling = {box, .count = 1};
    for (int axis = 0; axis < 3; axis++) {
        int64_t width = MAX(tg__box_width(&box, axis), 1);
        int64_t parts = (width + most[axis] - 1) / most[axis];
        tiling.sides[axis] = ((width - 1) / (parts * units[axis]) + 1) * units[axis];
        tiling.counts[axis] = (width + tiling.sides[axis] - 1) / tiling.sides[axis];
        tiling.count *= tiling.counts[axis];
    }
    return tiling;
}

static inline tg__box tg__tile(const tg__tiling *tiling, size_t index)
{
    tg__box tile;
    for (int axis = 0; axis < 3; index /= tiling->counts[axis++]) {
        tile.low[axis] =
            tiling->box.low[axis] + (int64_t)index % tiling->counts[axis] * tiling->sides[axis];
        tile.high[axis] = MIN(tile.low[axis] + tiling->sides[axis], tiling->box.high[axis]);
    }
    return tile;
}

/* Where a voxel is in an array of the box's voxels. */
static inline int64_t tg__box_index(const tg__box *box, int64_t x, int64_t y, int64_t z)
{
    return x - box->low[0] +
           tg__box_width(box, 0) * (y - box->low[1] + tg__box_width(box, 1) * (z - box->low[2]));
}

#endif
