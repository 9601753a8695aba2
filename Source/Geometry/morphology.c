/* In place, slice by slice, and only in the rows and slices that can change. Erosion is the
 * dilation of what is not set. */
#include "Geometry/mask.h"

typedef struct dilation {
    tg__mask *mask;
    tg__box box;
    int64_t words; /* of a slice, within the box */
    uint64_t flip; /* all ones for an erosion */
    bool diagonals;
} dilation;

/* Each thread's copies of slices, as they were before the step. */
enum {
    BELOW,
    OWN,
    ABOVE,
    PAST_LAST,
    SPARE,
    COPIES
};

TG_INLINE void add_words(uint64_t *restrict out, const uint64_t *restrict in, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        out[i] |= in[i];
}

TG_INLINE void clear_row_ends(uint64_t *slice, const dilation *d)
{
    int64_t row_words = d->mask->row_words;
    for (int64_t i = row_words - 1; i < d->words; i += row_words)
        slice[i] &= UINT64_MAX >> (64 * row_words - d->mask->grid.size[0]);
}

/* What is to grow; nothing outside the box. */
TG_INLINE void read_slice(uint64_t *restrict out, const dilation *d, int64_t z)
{
    if (z < d->box.low[2] || z >= d->box.high[2]) {
        memset(out, 0, d->words * sizeof *out);
        return;
    }
    const uint64_t *in = tg__mask_row(d->mask, d->box.low[1], z), flip = d->flip;
    for (int64_t i = 0, count = d->words; i < count; i++)
        out[i] = in[i] ^ flip;
    clear_row_ends(out, d);
}

/* Adds to `out` the neighbours of `in` along x. */
TG_INLINE void spread_along_x(uint64_t *restrict out, const uint64_t *restrict in,
                              int64_t row_words, int64_t words)
{
    for (int64_t i = 0; i < words; i++)
        out[i] |= in[i] << 1 | in[i] >> 1;
    for (int64_t word = 1; word < row_words; word++)
        for (int64_t i = word; i < words; i += row_words) {
            out[i] |= in[i - 1] >> 63;
            out[i - 1] |= in[i] << 63;
        }
}

TG_VECTORISED static void dilate_slices(const dilation *d, uint64_t *copies, int64_t from,
                                        int64_t to)
{
    int64_t words = d->words, row_words = d->mask->row_words;
    uint64_t *below = copies + BELOW * words, *own = copies + OWN * words,
             *above = copies + ABOVE * words, *spare = copies + SPARE * words, flip = d->flip;
    read_slice(own, d, from);
    for (int64_t z = from; z < to; z++) {
        if (z + 1 < to)
            read_slice(above, d, z + 1);
        else
            above = copies + PAST_LAST * words;
        uint64_t *grown = below, *out = tg__mask_row(d->mask, d->box.low[1], z);
        add_words(grown, own, words);
        add_words(grown, above, words);
        spread_along_x(grown, d->diagonals ? memcpy(spare, grown, words * sizeof *spare) : own,
                       row_words, words);
        const uint64_t *source = d->diagonals ? memcpy(spare, grown, words * sizeof *spare) : own;
        add_words(grown, source + row_words, words - row_words);
        add_words(grown + row_words, source, words - row_words);
        for (int64_t i = 0; i < words; i++)
            out[i] = grown[i] ^ flip;
        clear_row_ends(out, d);
        below = own;
        own = above;
        above = grown;
    }
}

static tg_status dilate(tg__mask *mask, int steps, bool diagonals, uint64_t flip)
{
    tg__box box = tg__mask_bounds(mask, 0, mask->grid.size[2]);
    if (box.low[2] >= box.high[2])
        return TG_OK;
    box = tg__box_grown(box, flip ? 1 : steps, &mask->grid);
    dilation d = {mask, box, tg__box_width(&box, 1) * mask->row_words, flip, diagonals};
    int64_t slices = tg__box_width(&box, 2), shares = MIN(tg__threads(), slices);
    g_autofree uint64_t *copies = NULL;
    TG_ALLOCATE(copies, shares * COPIES * d.words);
    for (int step = 0; step < steps; step++) {
        for (int64_t share = 0; share < shares; share++) {
            tg__stretch own = tg__share_of(slices, share, shares);
            read_slice(copies + (share * COPIES + BELOW) * d.words, &d,
                       box.low[2] + (int64_t)own.from - 1);
            read_slice(copies + (share * COPIES + PAST_LAST) * d.words, &d,
                       box.low[2] + (int64_t)own.to);
        }
#pragma omp parallel for
        for (int64_t share = 0; share < shares; share++) {
            tg__stretch own = tg__share_of(slices, share, shares);
            dilate_slices(&d, copies + share * COPIES * d.words, box.low[2] + (int64_t)own.from,
                          box.low[2] + (int64_t)own.to);
        }
    }
    return TG_OK;
}

tg_status tg__mask_dilate(tg__mask *mask, int steps, bool diagonals)
{
    return dilate(mask, steps, diagonals, 0);
}

tg_status tg__mask_erode(tg__mask *mask, int steps, bool diagonals)
{
    return dilate(mask, steps, diagonals, UINT64_MAX);
}
