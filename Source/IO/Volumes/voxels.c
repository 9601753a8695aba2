#include "IO/Volumes/voxels.h"

#include "Core/spill.h"
#include "IO/input.h"

#include <float.h>

enum {
    CHUNK = 1024,
    MOST_ALONG_AXIS = 1000000,
    SURELY_FITS_BYTES = 100000000 /* so little is not worth asking the system about */
};

static const double RANGES[][2] = {[TG_UINT8] = {0, UINT8_MAX},
                                   [TG_INT16] = {INT16_MIN, INT16_MAX},
                                   [TG_UINT16] = {0, UINT16_MAX},
                                   [TG_INT32] = {INT32_MIN, INT32_MAX},
                                   [TG_FLOAT32] = {-INFINITY, INFINITY}};

tg_voxel_type tg__likely_type(const tg__encoding *encoding)
{
    if (encoding->scalar >= TGW_FLOAT32 || encoding->slope != rint(encoding->slope) ||
        encoding->intercept != rint(encoding->intercept))
        return TG_FLOAT32;
    int bits = 8 * (int)tgw_scalar_bytes(encoding->scalar);
    if (bits > 16)
        return TG_INT32;
    double values = ldexp(1, bits - encoding->spare_high_bits - encoding->spare_low_bits);
    double first = (encoding->scalar % 2 ? -values / 2 : 0) * encoding->slope + encoding->intercept;
    double last = first + (values - 1) * encoding->slope;
    if (fmin(first, last) < 0)
        return TG_INT16;
    return bits == 8 && fmax(first, last) <= UINT8_MAX ? TG_UINT8 : TG_UINT16;
}

tg_voxel_type tg__common_type(tg_voxel_type a, tg_voxel_type b)
{
    return MIN(a, b) == TG_INT16 && MAX(a, b) == TG_UINT16 ? TG_INT16 : MAX(a, b);
}

tg_voxel_type tg__wider_type(tg_voxel_type type)
{
    return type < TG_INT32 ? TG_INT32 : TG_FLOAT32;
}

tg_status tg__check_grid(const tg_grid *grid, size_t voxel_bytes)
{
    double bytes = (double)voxel_bytes;
    for (int axis = 0; axis < 3; axis++) {
        if (grid->size[axis] < 1 || grid->size[axis] > MOST_ALONG_AXIS)
            return tg__fail(TG_ERROR_INPUT,
                            "it claims %.0f voxels along an axis, and the limit is 1 to %d; "
                            "check its header",
                            (double)grid->size[axis], MOST_ALONG_AXIS);
        bytes *= (double)grid->size[axis];
    }
    if (bytes > SURELY_FITS_BYTES && bytes > tg__memory_bytes() && bytes > tg__scratch_bytes())
        return tg__fail(TG_ERROR_MEMORY,
                        "its voxels need %.1f GB, and there are %.1f GB of memory and %.1f GB of "
                        "scratch disk; crop the scan, or name a folder with room in TMPDIR",
                        bytes / 1e9, tg__memory_bytes() / 1e9, tg__scratch_bytes() / 1e9);
    return TG_OK;
}

tg_status tg__voxels_new(tg_volume **out, const tg_grid *grid, tg_voxel_type type)
{
    *out = NULL;
    TG_TRY(tg__check_grid(grid, tg__voxel_bytes(type)));
    return tg__volume_new_unset(out, grid, type);
}

TG_VECTORISED static void swap_bytes(void *stored, int64_t count, size_t size)
{
    for (int64_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)stored)[i] = __builtin_bswap16(((uint16_t *)stored)[i]);
    for (int64_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)stored)[i] = __builtin_bswap32(((uint32_t *)stored)[i]);
    for (int64_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)stored)[i] = __builtin_bswap64(((uint64_t *)stored)[i]);
}

/* The usual CT case, in 16-bit lanes: signed values are lifted by half their range on the way. */
TG_VECTORISED static bool shift_words(uint16_t *words, int64_t count, const tg__encoding *encoding,
                                      const double range[2])
{
    uint16_t mask = UINT16_MAX >> encoding->spare_high_bits, low = UINT16_MAX, high = 0;
    uint16_t lift = encoding->scalar == TGW_INT16 ? mask / 2 + 1 : 0;
    double shift = encoding->intercept - lift;
    uint16_t wrapped_shift = (uint16_t)(int32_t)fmod(shift, 65536);
    for (int64_t i = 0; i < count; i++) {
        uint16_t lifted = (words[i] & mask) ^ lift;
        low = MIN(low, lifted);
        high = MAX(high, lifted);
        words[i] = lifted + wrapped_shift;
    }
    return low + shift >= range[0] && high + shift <= range[1];
}

#define LOAD(name, type, expression)                                                               \
    case name:                                                                                     \
        for (int64_t i = 0; i < count; i++) {                                                      \
            type value = ((const type *)stored)[i];                                                \
            values[i] = (double)(expression);                                                      \
        }                                                                                          \
        break

TG_INLINE void load(double *values, const void *stored, int64_t count, const tg__encoding *encoding)
{
    int up = 32 - 8 * (int)tgw_scalar_bytes(encoding->scalar) + encoding->spare_high_bits;
    int down = up + encoding->spare_low_bits;
    switch (encoding->scalar) {
        LOAD(TGW_UINT8, uint8_t, (int32_t)((uint32_t)value << up >> down));
        LOAD(TGW_INT8, uint8_t, (int32_t)((uint32_t)value << up) >> down);
        LOAD(TGW_UINT16, uint16_t, (int32_t)((uint32_t)value << up >> down));
        LOAD(TGW_INT16, uint16_t, (int32_t)((uint32_t)value << up) >> down);
        LOAD(TGW_UINT32, uint32_t, value << up >> down);
        LOAD(TGW_INT32, uint32_t, (int32_t)(value << up) >> down);
        LOAD(TGW_UINT64, uint64_t, value);
        LOAD(TGW_INT64, int64_t, value);
        LOAD(TGW_FLOAT32, float, value);
        LOAD(TGW_FLOAT64, double, value);
    }
}

#define STORE(name, type)                                                                          \
    case name:                                                                                     \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((type *)volume->voxels)[first + i] = (type)values[i];                                 \
        break

TG_VECTORISED static bool convert_chunk(const tg_volume *volume, int64_t first, int64_t count,
                                        const void *stored, const tg__encoding *encoding)
{
    double values[CHUNK], low = RANGES[volume->type][0], high = RANGES[volume->type][1];
    int64_t misfits = 0;
    load(values, stored, count, encoding);
    for (int64_t i = 0; i < count; i++) {
        values[i] = values[i] * encoding->slope + encoding->intercept;
        misfits += (values[i] < low) | (values[i] > high);
    }
    if (misfits)
        return false;
    switch (volume->type) {
        STORE(TG_UINT8, uint8_t);
        STORE(TG_INT16, int16_t);
        STORE(TG_UINT16, uint16_t);
        STORE(TG_INT32, int32_t);
        STORE(TG_FLOAT32, float);
    }
    return true;
}

bool tg__voxels_decode(tg_volume *volume, int64_t first, int64_t count, void *stored,
                       const tg__encoding *encoding)
{
    size_t size = tgw_scalar_bytes(encoding->scalar), voxel_size = tg__voxel_bytes(volume->type);
    void *voxels = (char *)volume->voxels + first * voxel_size;
    if (encoding->is_swapped)
        swap_bytes(stored, count, size);
    bool unscaled = encoding->slope == 1 && !encoding->spare_low_bits;
    bool as_stored = unscaled && encoding->intercept == 0 && !encoding->spare_high_bits &&
                     encoding->scalar == tg__scalar_of(volume->type);
    if (as_stored || (unscaled && size == 2 && voxel_size == 2)) {
        if (voxels != stored)
            memcpy(voxels, stored, count * size);
        return as_stored || shift_words(voxels, count, encoding, RANGES[volume->type]);
    }
    for (int64_t done = 0; done < count; done += CHUNK)
        if (!convert_chunk(volume, first + done, MIN(CHUNK, count - done),
                           (char *)stored + done * size, encoding))
            return false;
    return true;
}

/* Lane by lane, so that it vectorises. Returns how many values are not finite. */
TG_VECTORISED static int64_t slice_range(float range[2], const tg_volume *volume, int64_t slice)
{
    int64_t size = volume->grid.size[0] * volume->grid.size[1], faults = 0;
    float values[CHUNK], lows[CHUNK], highs[CHUNK];
    for (int i = 0; i < CHUNK; i++)
        highs[i] = -(lows[i] = INFINITY);
    for (int64_t done = 0; done < size; done += CHUNK) {
        int count = MIN(CHUNK, size - done), finite_count = 0;
        tg__volume_load(values, volume, slice * size + done, count);
        for (int i = 0; i < count; i++) {
            bool finite = fabsf(values[i]) <= FLT_MAX;
            lows[i] = finite & (values[i] < lows[i]) ? values[i] : lows[i];
            highs[i] = finite & (values[i] > highs[i]) ? values[i] : highs[i];
            finite_count += finite;
        }
        faults += count - finite_count;
    }
    for (int i = 0; i < CHUNK; i++) {
        range[0] = MIN(range[0], lows[i]);
        range[1] = MAX(range[1], highs[i]);
    }
    return faults;
}

static int64_t find_range(double *low, double *high, const tg_volume *volume)
{
    float least = INFINITY, most = -INFINITY;
    int64_t faults = 0;
#pragma omp parallel for reduction(min : least) reduction(max : most) reduction(+ : faults)
    for (int64_t slice = 0; slice < volume->grid.size[2]; slice++) {
        float range[] = {least, most};
        faults += slice_range(range, volume, slice);
        least = range[0];
        most = range[1];
    }
    *low = least <= most ? least : 0;
    *high = least <= most ? most : 0;
    return faults;
}

void tg__voxels_range(double *low, double *high, const tg_volume *volume)
{
    find_range(low, high, volume);
}

void tg__voxels_make_finite(tg_volume *volume)
{
    double low, high;
    int64_t faults = volume->type == TG_FLOAT32 ? find_range(&low, &high, volume) : 0;
    if (faults == 0)
        return;
    float *voxels = volume->voxels;
    for (int64_t i = 0; i < tg__grid_voxels(&volume->grid); i++)
        if (!isfinite(voxels[i]))
            voxels[i] = voxels[i] > 0 ? high : low;
    tg__volume_note(volume, "%.0f voxels were not finite numbers, and now hold the extreme values",
                    (double)faults);
}
