/* Binary volumes at one bit a voxel, so that overlap and morphology take 64 voxels a step. */
#ifndef TG_GEOMETRY_MASK_H
#define TG_GEOMETRY_MASK_H

#include "Geometry/volume.h"

typedef struct tg__mask {
    tg_grid grid;
    int64_t row_words; /* rows start on a word; the bits past a row's end are zero */
    uint64_t *words;
} tg__mask;

tg_status tg__mask_new(tg__mask **out, const tg_grid *grid);
tg_status tg__mask_copy(tg__mask **out, const tg__mask *mask);
void tg__mask_free(tg__mask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__mask, tg__mask_free)

static inline uint64_t *tg__mask_row(const tg__mask *mask, int64_t y, int64_t z)
{
    return mask->words + (y + mask->grid.size[1] * z) * mask->row_words;
}

/* False outside the grid. */
static inline bool tg__mask_get(const tg__mask *mask, int64_t x, int64_t y, int64_t z)
{
    const int64_t *size = mask->grid.size;
    if (x < 0 || y < 0 || z < 0 || x >= size[0] || y >= size[1] || z >= size[2])
        return false;
    return tg__mask_row(mask, y, z)[x / 64] >> (x % 64) & 1;
}

/* Sets voxels `from` up to but not including `to` of a row. */
void tg__row_fill(uint64_t *row, int64_t from, int64_t to);

/* Writes a whole row: set where the value is above zero. */
void tg__row_from_positive(uint64_t *row, const float *values, int64_t count);

/* The voxels equal to `label`; 0 takes every non-zero voxel. */
tg_status tg__mask_from_labels(tg__mask **out, const tg_volume *labels, int64_t label);

/* As a TG_UINT8 volume of 0 and 1. */
tg_status tg__mask_to_volume(tg_volume **out, const tg__mask *mask);

/* The centres of the set voxels, in millimetres; tg__mask_count of them. */
tg_status tg__mask_centres(float (**out)[3], const tg__mask *mask);

/* Nearest-neighbour resampling. */
tg_status tg__mask_resample(tg__mask **out, const tg__mask *mask, const tg_grid *grid);

/* These resample only if the grids differ. `*mask` may be NULL. */
tg_status tg__mask_move_onto(tg__mask **mask, const tg_grid *grid);
tg_status tg__mask_to_volume_on(tg_volume **out, const tg__mask *mask, const tg_grid *grid);

typedef enum tg__mask_operation {
    TG__AND,
    TG__OR,
    TG__AND_NOT
} tg__mask_operation;

/* mask = mask `operation` other, on one grid. */
void tg__mask_combine(tg__mask *mask, tg__mask_operation operation, const tg__mask *other);
void tg__mask_invert(tg__mask *mask);
bool tg__masks_equal(const tg__mask *a, const tg__mask *b);

int64_t tg__mask_count(const tg__mask *mask);
int64_t tg__mask_count_both(const tg__mask *a, const tg__mask *b);

/* How many voxel faces lie between a set and an unset voxel: the size of the surface. */
int64_t tg__mask_count_faces(const tg__mask *mask);

/* The smallest box around the set voxels in slices `from` up to `to`; it may be empty. */
tg__box tg__mask_bounds(const tg__mask *mask, int64_t from, int64_t to);

/* `steps` times by the face neighbours, or by all 26 if `diagonals`. Erosion takes the outside of
 * the grid as set, so that an object which leaves the grid is not cut back from its edge. */
tg_status tg__mask_dilate(tg__mask *mask, int steps, bool diagonals);
tg_status tg__mask_erode(tg__mask *mask, int steps, bool diagonals);

#endif
