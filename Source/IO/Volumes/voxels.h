/* Stored numbers into a volume's voxels. */
#ifndef TG_IO_VOXELS_H
#define TG_IO_VOXELS_H

#include "Geometry/volume.h"
#include "scalar.h"

typedef struct tg__encoding {
    tgw_scalar scalar;
    bool is_swapped;
    int spare_high_bits, spare_low_bits; /* of whole numbers of up to 32 bits */
    double slope, intercept;
} tg__encoding;

static inline tg__encoding tg__plain_encoding(tgw_scalar scalar)
{
    return (tg__encoding){.scalar = scalar, .slope = 1};
}

static inline tgw_scalar tg__scalar_of(tg_voxel_type type)
{
    return (tgw_scalar[]){TGW_UINT8, TGW_INT16, TGW_UINT16, TGW_INT32, TGW_FLOAT32}[type];
}

/* The narrowest type that is likely to hold the values; they may prove to need a wider one. */
tg_voxel_type tg__likely_type(const tg__encoding *encoding);
tg_voxel_type tg__common_type(tg_voxel_type a, tg_voxel_type b);
tg_voxel_type tg__wider_type(tg_voxel_type type);

/* Fails at once for a grid past the limits, or one that memory cannot hold. */
tg_status tg__check_grid(const tg_grid *grid, size_t voxel_bytes);
tg_status tg__voxels_new(tg_volume **out, const tg_grid *grid, tg_voxel_type type);

/* `stored` is aligned, and may be changed. It may be the voxels themselves where the two types are
 * of one size. Returns false if a value does not fit the volume's type. */
bool tg__voxels_decode(tg_volume *volume, int64_t first, int64_t count, void *stored,
                       const tg__encoding *encoding);

/* Over the finite voxels. */
void tg__voxels_range(double *low, double *high, const tg_volume *volume);

/* Gives NaN and infinite voxels the lowest finite value (the highest, for +infinity). */
void tg__voxels_make_finite(tg_volume *volume);

#endif
