#include "Geometry/mask.h"

#include "Geometry/transform.h"

enum {
    CHUNK_WORDS = 16
};

static int64_t slice_words(const tg__mask *mask)
{
    return mask->row_words * mask->grid.size[1];
}

static int64_t word_count(const tg__mask *mask)
{
    return slice_words(mask) * mask->grid.size[2];
}

static uint64_t last_word_bits(const tg__mask *mask)
{
    return UINT64_MAX >> (64 * mask->row_words - mask->grid.size[0]);
}

tg_status tg__mask_new(tg__mask **out, const tg_grid *grid)
{
    *out = NULL;
    tg__mask mask = {.grid = *grid, .row_words = (grid->size[0] + 63) / 64};
    TG_ALLOCATE_ZEROS(mask.words, word_count(&mask));
    *out = g_memdup2(&mask, sizeof mask);
    return TG_OK;
}

tg_status tg__mask_copy(tg__mask **out, const tg__mask *mask)
{
    *out = NULL;
    tg__mask copy = *mask;
    TG_ALLOCATE(copy.words, word_count(mask));
#pragma omp parallel for if (word_count(mask) > TG__THREADED)
    for (int64_t z = 0; z < mask->grid.size[2]; z++)
        memcpy(tg__mask_row(&copy, 0, z), tg__mask_row(mask, 0, z),
               slice_words(mask) * sizeof *mask->words);
    *out = g_memdup2(&copy, sizeof copy);
    return TG_OK;
}

void tg__mask_free(tg__mask *mask)
{
    if (mask)
        g_free(mask->words);
    g_free(mask);
}

void tg__row_fill(uint64_t *row, int64_t from, int64_t to)
{
    while (from < to) {
        int64_t bits = MIN(64 - from % 64, to - from);
        row[from / 64] |= UINT64_MAX >> (64 - bits) << (from % 64);
        from += bits;
    }
}

TG_INLINE uint32_t positive_bits(const float *values, int count)
{
    uint32_t bits = 0;
#pragma GCC unroll 1
    for (int i = 0; i < count; i++)
        bits |= (uint32_t)(values[i] > 0) << i;
    return bits;
}

TG_VECTORISED void tg__row_from_positive(uint64_t *row, const float *values, int64_t count)
{
    for (; count >= 64; count -= 64, values += 64)
        *row++ = positive_bits(values, 32) | (uint64_t)positive_bits(values + 32, 32) << 32;
    if (count > 0)
        *row = positive_bits(values, (int)MIN(count, 32));
    if (count > 32)
        *row |= (uint64_t)positive_bits(values + 32, (int)count - 32) << 32;
}

/* A short last word reads on into the next row where there is one, as whole vectors are faster. */
TG_VECTORISED static void match_row(tg__mask *mask, const tg_volume *labels, int64_t row,
                                    float label)
{
    int64_t width = labels->grid.size[0], total = tg__grid_voxels(&labels->grid);
    uint64_t *words = tg__mask_row(mask, row, 0);
    for (int64_t word = 0; word < mask->row_words; word += CHUNK_WORDS) {
        float values[64 * CHUNK_WORDS];
        int64_t first = row * width + 64 * word,
                count = 64 * MIN(CHUNK_WORDS, mask->row_words - word);
        if (first + count > total)
            memset(values, 0, sizeof values);
        tg__volume_load(values, labels, first, MIN(count, total - first));
        for (int64_t i = 0; i < count; i++)
            values[i] = (values[i] == label) == (label != 0) ? 1 : 0;
        tg__row_from_positive(words + word, values, count);
    }
    words[mask->row_words - 1] &= last_word_bits(mask);
}

tg_status tg__mask_from_labels(tg__mask **out, const tg_volume *labels, int64_t label)
{
    TG_TRY(tg__mask_new(out, &labels->grid));
    const int64_t *size = labels->grid.size;
    size_t row_bytes = size[0] * tg__voxel_bytes(labels->type);
#pragma omp parallel for schedule(dynamic, 4096)
    for (int64_t row = 0; row < size[1] * size[2]; row++)
        if (!tg__all_zero((char *)labels->voxels + row * row_bytes, row_bytes))
            match_row(*out, labels, row, (float)label);
    return TG_OK;
}

tg_status tg__mask_to_volume(tg_volume **out, const tg__mask *mask)
{
    TG_TRY(tg__volume_new_unset(out, &mask->grid, TG_UINT8));
    const int64_t width = mask->grid.size[0];
#pragma omp parallel for
    for (int64_t row = 0; row < mask->grid.size[1] * mask->grid.size[2]; row++) {
        uint8_t *restrict voxels = (uint8_t *)(*out)->voxels + row * width;
        const uint64_t *words = tg__mask_row(mask, row, 0);
        memset(voxels, 0, width);
        for (int64_t word = 0; word < mask->row_words; word++)
            for (uint64_t bits = words[word]; bits; bits &= bits - 1)
                voxels[word * 64 + __builtin_ctzll(bits)] = 1;
    }
    return TG_OK;
}

tg_status tg__mask_centres(float (**out)[3], const tg__mask *mask)
{
    TG_ALLOCATE(*out, tg__mask_count(mask));
    tg_transform to_mm = tg__index_to_mm(&mask->grid);
    float(*next)[3] = *out;
    for (int64_t z = 0; z < mask->grid.size[2]; z++)
        for (int64_t y = 0; y < mask->grid.size[1]; y++)
            for (int64_t word = 0; word < mask->row_words; word++)
                for (uint64_t bits = tg__mask_row(mask, y, z)[word]; bits; bits &= bits - 1)
                    tg__store(
                        *next++,
                        tg__apply(&to_mm, tg__vec_of(word * 64 + __builtin_ctzll(bits), y, z)));
    return TG_OK;
}

tg_status tg__mask_resample(tg__mask **out, const tg__mask *mask, const tg_grid *grid)
{
    TG_TRY(tg__mask_new(out, grid));
    tg_transform to_source = tg__then(tg__index_to_mm(grid), tg__mm_to_index(&mask->grid));
#pragma omp parallel for
    for (int64_t z = 0; z < grid->size[2]; z++)
        for (int64_t y = 0; y < grid->size[1]; y++)
            for (int64_t x = 0; x < grid->size[0]; x++) {
                tg__vec at = tg__apply(&to_source, tg__vec_of(x, y, z));
                if (tg__mask_get(mask, lround(at.x), lround(at.y), lround(at.z)))
                    tg__row_fill(tg__mask_row(*out, y, z), x, x + 1);
            }
    return TG_OK;
}

tg_status tg__mask_move_onto(tg__mask **mask, const tg_grid *grid)
{
    if (!*mask || tg__grids_match(&(*mask)->grid, grid))
        return TG_OK;
    g_autoptr(tg__mask) before = g_steal_pointer(mask);
    return tg__mask_resample(mask, before, grid);
}

tg_status tg__mask_to_volume_on(tg_volume **out, const tg__mask *mask, const tg_grid *grid)
{
    g_autoptr(tg__mask) resampled = NULL;
    if (!tg__grids_match(&mask->grid, grid))
        TG_TRY(tg__mask_resample(&resampled, mask, grid));
    return tg__mask_to_volume(out, resampled ? resampled : mask);
}

void tg__mask_combine(tg__mask *mask, tg__mask_operation operation, const tg__mask *other)
{
    uint64_t *a = mask->words;
    const uint64_t *b = other->words;
    int64_t count = word_count(mask);
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        a[i] = operation == TG__OR ? a[i] | b[i] : a[i] & (operation == TG__AND ? b[i] : ~b[i]);
}

void tg__mask_invert(tg__mask *mask)
{
    uint64_t last = last_word_bits(mask);
    int64_t words = mask->row_words;
#pragma omp parallel for
    for (int64_t row = 0; row < mask->grid.size[1] * mask->grid.size[2]; row++)
        for (int64_t word = 0; word < words; word++)
            mask->words[row * words + word] ^= word == words - 1 ? last : UINT64_MAX;
}

bool tg__masks_equal(const tg__mask *a, const tg__mask *b)
{
    return memcmp(a->words, b->words, word_count(a) * sizeof *a->words) == 0;
}

TG_VECTORISED static int64_t count_both(const uint64_t *a, const uint64_t *b, int64_t words)
{
    int64_t total = 0;
    for (int64_t i = 0; i < words; i++)
        total += __builtin_popcountll(a[i] & b[i]);
    return total;
}

int64_t tg__mask_count_both(const tg__mask *a, const tg__mask *b)
{
    int64_t total = 0;
#pragma omp parallel for reduction(+ : total) if (word_count(a) > TG__THREADED)
    for (int64_t z = 0; z < a->grid.size[2]; z++)
        total += count_both(tg__mask_row(a, 0, z), tg__mask_row(b, 0, z), slice_words(a));
    return total;
}

int64_t tg__mask_count(const tg__mask *mask)
{
    return tg__mask_count_both(mask, mask);
}

/* Every body has as many faces looking up an axis as down it, so half of them are counted. */
TG_VECTORISED static int64_t count_faces(const tg__mask *mask, int64_t z)
{
    int64_t total = 0;
    for (int64_t y = 0; y < mask->grid.size[1]; y++) {
        const uint64_t *row = tg__mask_row(mask, y, z);
        for (int64_t word = 0; word < mask->row_words; word++) {
            if (!row[word])
                continue;
            uint64_t before[] = {row[word] << 1 | (word ? row[word - 1] >> 63 : 0),
                                 y ? tg__mask_row(mask, y - 1, z)[word] : 0,
                                 z ? tg__mask_row(mask, y, z - 1)[word] : 0};
            for (int axis = 0; axis < 3; axis++)
                total += __builtin_popcountll(row[word] & ~before[axis]);
        }
    }
    return 2 * total;
}

int64_t tg__mask_count_faces(const tg__mask *mask)
{
    int64_t total = 0;
#pragma omp parallel for reduction(+ : total) if (word_count(mask) > TG__THREADED)
    for (int64_t z = 0; z < mask->grid.size[2]; z++)
        total += count_faces(mask, z);
    return total;
}

tg__box tg__mask_bounds(const tg__mask *mask, int64_t from, int64_t to)
{
    const int64_t *size = mask->grid.size;
    tg__box box = {{size[0], size[1], size[2]}, {0, 0, 0}};
    int64_t *least = box.low, *most = box.high;
#pragma omp parallel for reduction(min                                                             \
                                   : least[:3])                                                    \
    reduction(max                                                                                  \
              : most[:3]) if (word_count(mask) > TG__THREADED)
    for (int64_t z = MAX(from, 0); z < MIN(to, size[2]); z++)
        for (int64_t y = 0; y < size[1]; y++) {
            const uint64_t *row = tg__mask_row(mask, y, z);
            int64_t first = 0, last = mask->row_words - 1;
            while (first <= last && !row[first])
                first++;
            if (first > last)
                continue;
            while (!row[last])
                last--;
            int64_t low[] = {first * 64 + __builtin_ctzll(row[first]), y, z};
            int64_t high[] = {last * 64 + 64 - __builtin_clzll(row[last]), y + 1, z + 1};
            for (int axis = 0; axis < 3; axis++) {
                least[axis] = MIN(least[axis], low[axis]);
                most[axis] = MAX(most[axis], high[axis]);
            }
        }
    return box;
}
