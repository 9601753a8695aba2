#include "Metrics/borders.h"

#include "Core/order.h"
#include "Geometry/search_tree.h"

enum {
    LEAF_POINTS = 32,     /* a few vector steps */
    QUERIES_A_TASK = 2048 /* each starts from the answer before it */
};

typedef struct bounds {
    float low[3], high[3];
} bounds;

/* A mask's border voxels in Morton order, under a complete binary tree of boxes. */
typedef struct border {
    const tg__mask *mask;
    size_t count, leaves; /* `leaves` is a power of two; node n has the children 2n and 2n + 1 */
    float spacing[3];
    float *at[3]; /* voxel indices, which are exact; the last leaf is filled up with copies */
    bounds *boxes;
} border;

static void border_clear(border *b)
{
    g_free(b->at[0]);
    g_free(b->boxes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(border, border_clear)

static uint64_t border_bits(const tg__mask *mask, int64_t word, int64_t y, int64_t z)
{
    const int64_t *size = mask->grid.size;
    const uint64_t *at = tg__mask_row(mask, y, z) + word;
    if (!*at || y == 0 || z == 0 || y == size[1] - 1 || z == size[2] - 1)
        return *at;
    int64_t row = mask->row_words, slice = row * size[1];
    uint64_t left = *at << 1 | (word ? at[-1] >> 63 : 0);
    uint64_t right = *at >> 1 | (word + 1 < row ? at[1] << 63 : 0);
    return *at & ~(left & right & at[-row] & at[row] & at[-slice] & at[slice]);
}

/* Counts them, and lists them unless `points` is NULL. */
static size_t list_border(float (*points)[3], const tg__mask *mask, const tg__box *box)
{
    size_t count = 0;
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++)
            for (int64_t word = box->low[0] / 64; word * 64 < box->high[0]; word++)
                for (uint64_t bits = border_bits(mask, word, y, z); bits; bits &= bits - 1, count++)
                    if (points)
                        tg__store(points[count],
                                  tg__vec_of(word * 64 + __builtin_ctzll(bits), y, z));
    return count;
}

static void build_boxes(border *b)
{
    for (size_t node = 2 * b->leaves - 1; node > 0; node--)
        for (int axis = 0; axis < 3; axis++) {
            float low = INFINITY, high = -INFINITY;
            size_t first = (node - b->leaves) * LEAF_POINTS;
            if (node < b->leaves) {
                low = MIN(b->boxes[2 * node].low[axis], b->boxes[2 * node + 1].low[axis]);
                high = MAX(b->boxes[2 * node].high[axis], b->boxes[2 * node + 1].high[axis]);
            } else if (first < b->count) {
                for (size_t i = first; i < first + LEAF_POINTS; i++) {
                    low = MIN(low, b->at[axis][i]);
                    high = MAX(high, b->at[axis][i]);
                }
            }
            b->boxes[node].low[axis] = low;
            b->boxes[node].high[axis] = high;
        }
}

static tg_status find_border(size_t side, void *payload)
{
    border *b = (border *)payload + side;
    tg__box box = tg__mask_bounds(b->mask, 0, b->mask->grid.size[2]);
    b->count = list_border(NULL, b->mask, &box);
    if (!b->count)
        return TG_OK;
    g_autofree float(*points)[3] = NULL;
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE(points, b->count);
    list_border(points, b->mask, &box);
    TG_TRY(tg__order_in_space(&order, points, b->count));
    size_t padded = (b->count + LEAF_POINTS - 1) / LEAF_POINTS * LEAF_POINTS;
    for (b->leaves = 1; b->leaves * LEAF_POINTS < padded;)
        b->leaves *= 2;
    TG_ALLOCATE(b->at[0], 3 * padded);
    TG_ALLOCATE(b->boxes, 2 * b->leaves);
    for (int axis = 0; axis < 3; axis++) {
        b->spacing[axis] = (float)b->mask->grid.spacing_mm[axis];
        b->at[axis] = b->at[0] + axis * padded;
        for (size_t i = 0; i < padded; i++)
            b->at[axis][i] = points[(uint32_t)order[MIN(i, b->count - 1)]][axis];
    }
    build_boxes(b);
    return TG_OK;
}

TG_INLINE float square_to_box(const border *b, size_t node, const float point[3])
{
    float square = 0;
    for (int axis = 0; axis < 3; axis++) {
        float gap =
            MAX(b->boxes[node].low[axis] - point[axis], point[axis] - b->boxes[node].high[axis]);
        gap = MAX(gap, 0) * b->spacing[axis];
        square += gap * gap;
    }
    return square;
}

TG_INLINE float square_to_leaf(const border *b, size_t leaf, const float point[3])
{
    /* Floats that are not negative order as their bits do, and integers have a vector minimum. */
    union {
        float square;
        int32_t bits;
    } least = {INFINITY}, own;
    for (size_t i = leaf * LEAF_POINTS; i < (leaf + 1) * LEAF_POINTS; i++) {
        float x = (b->at[0][i] - point[0]) * b->spacing[0],
              y = (b->at[1][i] - point[1]) * b->spacing[1],
              z = (b->at[2][i] - point[2]) * b->spacing[2];
        own.square = x * x + y * y + z * z;
        least.bits = MIN(least.bits, own.bits);
    }
    return least.square;
}

/* `leaf` is tried first, and becomes the one that held the nearest voxel. */
TG_INLINE float nearest_mm(const border *b, const float point[3], size_t *leaf)
{
    float best = square_to_leaf(b, *leaf, point);
    /* No other voxel can be nearer than the finest spacing. */
    float step = MIN(b->spacing[0], MIN(b->spacing[1], b->spacing[2]));
    size_t pending[64], depth = 0;
    for (size_t node = b->leaves + *leaf; node > 1; node /= 2)
        depth++;
    for (size_t node = b->leaves + *leaf, place = depth; node > 1; node /= 2)
        pending[--place] = node ^ 1;
    while (depth && best > step * step) {
        size_t node = pending[--depth];
        if (square_to_box(b, node, point) >= best)
            continue;
        if (node < b->leaves) {
            bool right_first =
                square_to_box(b, 2 * node + 1, point) < square_to_box(b, 2 * node, point);
            pending[depth++] = 2 * node + !right_first;
            pending[depth++] = 2 * node + right_first;
            continue;
        }
        float square = square_to_leaf(b, node - b->leaves, point);
        *leaf = square < best ? node - b->leaves : *leaf;
        best = MIN(best, square);
    }
    return sqrtf(best);
}

/* Positive outside the other mask. */
TG_VECTORISED static void find_distances(float *out, const border *from, const border *to,
                                         size_t first)
{
    size_t leaf = 0;
    for (size_t i = first; i < MIN(first + QUERIES_A_TASK, from->count); i++) {
        float point[3] = {from->at[0][i], from->at[1][i], from->at[2][i]};
        int64_t x = (int64_t)point[0], y = (int64_t)point[1], z = (int64_t)point[2];
        if (border_bits(to->mask, x / 64, y, z) >> x % 64 & 1)
            out[i] = 0;
        else
            out[i] =
                (tg__mask_get(to->mask, x, y, z) ? -1.0F : 1.0F) * nearest_mm(to, point, &leaf);
    }
}

static tg_status deviate(tg__deviation *out, const border *from, const border *to)
{
    *out = (tg__deviation){.count = from->count};
    TG_ALLOCATE_ZEROS(out->distances_mm, from->count);
    TG_ALLOCATE(out->areas_mm2, from->count);
    for (size_t i = 0; i < from->count; i++)
        out->areas_mm2[i] = 1;
    size_t count = to->count ? from->count : 0;
#pragma omp parallel for schedule(dynamic) if (count > QUERIES_A_TASK)
    for (size_t first = 0; first < count; first += QUERIES_A_TASK)
        find_distances(out->distances_mm, from, to, first);
    return TG_OK;
}

/* Two percentiles of the distances' sizes, between order statistics as NumPy and PyTorch take them.
 * Drops the signs. */
static void find_percentiles(double out[2], tg__deviation *deviation, double percentile)
{
    double count = (double)deviation->count, shares[4], found[4];
    double places[] = {0.95 * (count - 1), percentile / 100 * (count - 1)};
    for (size_t i = 0; i < deviation->count; i++)
        deviation->distances_mm[i] = fabsf(deviation->distances_mm[i]);
    for (int i = 0; i < 4; i++)
        shares[i] = ((i % 2 ? ceil(places[i / 2]) : floor(places[i / 2])) + 0.5) / count;
    tg__quantiles(found, deviation->distances_mm, NULL, deviation->count, shares, 4);
    for (int i = 0; i < 2; i++)
        out[i] = found[2 * i] + (places[i] - floor(places[i])) * (found[2 * i + 1] - found[2 * i]);
}

tg_status tg__border_metrics(tg_surface_metrics *out, double *assd_mm, const tg__mask *reference,
                             const tg__mask *test, double tolerance_mm, double percentile)
{
    border sides[2] = {{.mask = reference}, {.mask = test}};
    tg_status found = tg__parallel(NULL, 2, find_border, sides);
    g_auto(border) first = sides[0], second = sides[1];
    TG_TRY(found);
    g_auto(tg__deviation) of_reference = {0}, of_test = {0};
    TG_TRY(deviate(&of_reference, &first, &second));
    TG_TRY(deviate(&of_test, &second, &first));
    TG_TRY(tg__surface_metrics(out, &of_test, &of_reference, tolerance_mm, percentile));
    if (!first.count && !second.count)
        *out = tg__no_surface_metrics("neither mask has a border voxel");
    *assd_mm = tg_assd_mm(out);
    out->test_area_mm2 = out->reference_area_mm2 = NAN;
    if (!first.count || !second.count)
        return TG_OK;
    double there[2], back[2];
    find_percentiles(there, &of_test, percentile);
    find_percentiles(back, &of_reference, percentile);
    out->hausdorff95_mm = MAX(there[0], back[0]);
    out->hausdorff_percentile_mm = MAX(there[1], back[1]);
    return TG_OK;
}
