#include "Geometry/mask.h"

TG_INLINE void add_words(uint64_t *restrict out, const uint64_t *restrict in, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        out[i] |= in[i];
}

/* Adds to `out` the slice `in` and its neighbours along x. */
TG_INLINE void spread_along_x(uint64_t *restrict out, const uint64_t *restrict in,
                              const tg__mask *mask)
{
    int64_t words = mask->row_words;
    uint64_t last = UINT64_MAX >> (64 * words - mask->grid.size[0]);
    for (int64_t y = 0; y < mask->grid.size[1]; y++, in += words, out += words) {
        uint64_t carry = 0;
        for (int64_t i = 0; i < words; i++) {
            out[i] |=
                in[i] | in[i] << 1 | carry | in[i] >> 1 | (i + 1 < words ? in[i + 1] << 63 : 0);
            carry = in[i] >> 63;
        }
        out[words - 1] &= last;
    }
}

TG_INLINE void spread_along_y(uint64_t *out, const uint64_t *in, const tg__mask *mask)
{
    int64_t words = mask->row_words, count = words * (mask->grid.size[1] - 1);
    add_words(out, in + words, count);
    add_words(out + words, in, count);
}

/* `spare` is one slice of working space. */
TG_VECTORISED static void dilate_slice(uint64_t *out, uint64_t *spare, const tg__mask *mask,
                                       int64_t z, bool diagonals)
{
    int64_t count = mask->row_words * mask->grid.size[1];
    const uint64_t *in = tg__mask_row(mask, 0, z);
    memcpy(out, in, count * sizeof *out);
    if (z > 0)
        add_words(out, in - count, count);
    if (z + 1 < mask->grid.size[2])
        add_words(out, in + count, count);
    for (int axis = 0; axis < 2; axis++) {
        const uint64_t *source = diagonals ? memcpy(spare, out, count * sizeof *out) : in;
        if (axis == 0)
            spread_along_x(out, source, mask);
        else
            spread_along_y(out, source, mask);
    }
}

tg_status tg__mask_dilate(tg__mask *mask, int steps, bool diagonals)
{
    int64_t count = mask->row_words * mask->grid.size[1], slices = mask->grid.size[2];
    int lanes = tg__threads();
    g_autofree uint64_t *next = NULL, *spare = NULL;
    TG_ALLOCATE(next, steps > 0 ? count * slices : 0);
    TG_ALLOCATE(spare, count * lanes);
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for
        for (int lane = 0; lane < lanes; lane++) {
            tg__stretch own = tg__share_of(slices, lane, lanes);
            for (int64_t z = (int64_t)own.from; z < (int64_t)own.to; z++)
                dilate_slice(next + z * count, spare + lane * count, mask, z, diagonals);
        }
        uint64_t *done = next;
        next = mask->words;
        mask->words = done;
    }
    return TG_OK;
}

tg_status tg__mask_erode(tg__mask *mask, int steps, bool diagonals)
{
    tg__mask_invert(mask);
    tg_status status = tg__mask_dilate(mask, steps, diagonals);
    tg__mask_invert(mask);
    return status;
}
