/* Grids, boxes of voxels, and access to voxels of any type. */
#ifndef TG_GEOMETRY_VOLUME_H
#define TG_GEOMETRY_VOLUME_H

#include "Core/core.h"
#include "tomogauge/mesh.h"
#include "tomogauge/volume.h"

TG_BEGIN_DECLS

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_volume, tg_volume_free)

/* Voxels from `low` up to but not including `high`. */
typedef struct tg__box {
    int64_t low[3], high[3];
} tg__box;

static inline int64_t tg__box_width(const tg__box *box, int axis)
{
    return MAX(box->high[axis] - box->low[axis], 0);
}

static inline int64_t tg__box_voxels(const tg__box *box)
{
    return tg__box_width(box, 0) * tg__box_width(box, 1) * tg__box_width(box, 2);
}

static inline int64_t tg__grid_voxels(const tg_grid *grid)
{
    return grid->size[0] * grid->size[1] * grid->size[2];
}

tg__box tg__grid_box(const tg_grid *grid);

/* `box` with `margin` more voxels on every side, as far as the grid goes. */
tg__box tg__box_grown(tg__box box, int64_t margin, const tg_grid *grid);

/* The grid of the voxels in `box`, where they lie. */
tg_grid tg__grid_cropped(const tg_grid *grid, const tg__box *box);

/* The same voxels, with `axis` as the last and the other two in their order. */
tg_grid tg__grid_sliced_across(const tg_grid *grid, int axis);

tg_transform tg__index_to_mm(const tg_grid *grid);
tg_transform tg__mm_to_index(const tg_grid *grid);
double tg__voxel_volume_mm3(const tg_grid *grid);

static inline double tg__finest_spacing_mm(const tg_grid *grid)
{
    return fmin(grid->spacing_mm[0], fmin(grid->spacing_mm[1], grid->spacing_mm[2]));
}

/* The side of a cube of one voxel's volume. */
double tg__voxel_size_mm(const tg_grid *grid);

/* Whether every voxel of the two lies in the same place, to a hundredth of a voxel. */
bool tg__grids_match(const tg_grid *a, const tg_grid *b);

size_t tg__voxel_bytes(tg_voxel_type type);

/* As tg_volume_new, for a caller that writes every voxel. */
tg_status tg__volume_new_unset(tg_volume **out, const tg_grid *grid, tg_voxel_type type);

/* Adds to the volume's notes. */
void tg__volume_note(tg_volume *volume, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline int64_t tg__voxel_index(const tg_grid *grid, int64_t x, int64_t y, int64_t z)
{
    return x + grid->size[0] * (y + grid->size[1] * z);
}

/* False if the position, given in voxel indices, is off the grid. */
static inline bool tg__nearest_voxel(int64_t voxel[3], const tg_grid *grid, const double index[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (!(index[axis] >= -0.5 && index[axis] + 0.5 < (double)grid->size[axis]))
            return false;
        voxel[axis] = (int64_t)(index[axis] + 0.5);
    }
    return true;
}

/* `count` voxels from index `first`, as floats. Storing rounds, and clamps to the type's range. */
void tg__volume_load(float *out, const tg_volume *volume, int64_t first, int64_t count);
void tg__volume_store(tg_volume *volume, int64_t first, int64_t count, const float *values);

/* The same for a box within the grid, x fastest. */
void tg__volume_load_box(float *out, const tg_volume *volume, const tg__box *box);

/* Trilinear values at `count` positions given in voxel indices, clamped to the grid. */
void tg__volume_sample(float *out, const tg_volume *volume, float (*indices)[3], size_t count);

TG_END_DECLS
#endif
