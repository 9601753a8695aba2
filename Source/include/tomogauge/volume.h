/* Voxel data and where it lies. */
#ifndef TOMOGAUGE_VOLUME_H
#define TOMOGAUGE_VOLUME_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* Voxel (i, j, k) is centred at origin + direction * (spacing * (i, j, k)). */
typedef struct tg_grid {
    int64_t size[3];
    double spacing_mm[3];
    double origin_mm[3];
    double direction[3][3]; /* [row][column]; column n is the unit vector of index axis n */
} tg_grid;

typedef enum tg_voxel_type {
    TG_UINT8,
    TG_INT16,
    TG_UINT16,
    TG_INT32,
    TG_FLOAT32
} tg_voxel_type;

typedef struct tg_volume {
    tg_grid grid;
    tg_voxel_type type;
    void *voxels;         /* i runs fastest; always finite */
    double padding_value; /* marks voxels at the ends of rows that were not scanned; NaN if none */
    /* Set where slices were resampled from a tilted or uneven series. */
    double tilt_degrees;
    uint8_t *slice_is_interpolated; /* NULL, or one flag for each k that lies in a gap */
    char **notes; /* NULL, or a NULL-ended list of what the reader did; no patient identifiers */
    /* Likewise: the patient's names and numbers, kept only to blank them where a report quotes a
     * file name. Never written. */
    char **identifiers;
} tg_volume;

/* Axes along L, P and S, with the first voxel at the origin. */
tg_grid tg_grid_make(int64_t nx, int64_t ny, int64_t nz, double spacing_mm);

/* A volume of zeros. */
tg_status tg_volume_new(tg_volume **out, const tg_grid *grid, tg_voxel_type type);
void tg_volume_free(tg_volume *volume);

/* A volume over the caller's voxels, which must outlive it. Unwrapping leaves them alone. */
tg_status tg_volume_wrap(tg_volume **out, const tg_grid *grid, tg_voxel_type type,
                         const void *voxels);
void tg_volume_unwrap(tg_volume *volume);

/* One label as a volume of 0 and 1. `label` is its number, or a segment's name as the file that the
 * volume was read from gives it; a segment is whole even where others cover it. */
tg_status tg_label_mask(tg_volume **out, const tg_volume *labels, const char *label);

TG_END_DECLS
#endif
