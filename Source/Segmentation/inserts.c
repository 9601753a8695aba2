#include "Segmentation/inserts.h"

#include "Segmentation/levels.h"

enum {
    LEAST_VOXELS = 200, /* a speck is an inclusion, and has no surface to survey */
    LEVEL_ROUNDS = 8,
    STREAK_MARGIN = 3, /* voxels: the bright seam beside a dark streak */
    STREAK_RADIUS = 2, /* voxels: half the width of what a streak leaves */
    INNER_LAYERS = 3   /* of an insert, which smoothing reaches from outside it */
};
/* In units of the contrast, above the background: cupping and streaks stay under this. */
static const double LEAST_INSERT = 1.7;
/* The share of the contrast that an insert's blur may leave in the voxels that are kept. */
static const double LEFT_OVER = 0.03;

/* In units of the contrast. */
static const double LEAST_STREAK = 1.1;
/* An insert lies this many SD above the material; less is the tail of its noise. */
static const double LEAST_STEP_SDS = 6;

static double median_above(const tg__histogram *histogram, double level, double *share)
{
    double below = 0;
    for (size_t bin = 0; bin < histogram->bins && tg__bin_centre(histogram, bin) < level; bin++)
        below += (double)histogram->counts[bin] / (double)histogram->total;
    *share = 1 - below;
    return tg__histogram_quantile(histogram, (1 + below) / 2);
}

tg_status tg__survey_inserts(tg__edge_survey **out, const tg__scan *scan,
                             const tg__edge_survey *edges)
{
    *out = NULL;
    double least = edges->low + LEAST_INSERT * (edges->high - edges->low), level = least, share;
    double high = median_above(&scan->histogram, least, &share);
    for (int round = 0; round < LEVEL_ROUNDS; round++) {
        level = (edges->high + high) / 2;
        high = median_above(&scan->histogram, fmax(level, least), &share);
    }
    if (share * (double)scan->scanned_voxels < LEAST_VOXELS ||
        high - edges->high < LEAST_STEP_SDS * edges->noise.sd)
        return TG_OK;
    g_autoptr(tg__edge_survey) found = NULL;
    TG_TRY(tg__survey_edges(&found, scan, (tg__boundary){level, edges->high, high}, true));
    if (found->cloud->count && found->high > least)
        *out = g_steal_pointer(&found);
    return TG_OK;
}

typedef struct dense {
    const tg__scan *scan;
    const tg__edge_survey *inserts;
} dense;

static tg_status fill_dense(float *values, const tg__box *box, const void *payload)
{
    const dense *d = payload;
    return tg__fill_above_level(values, d->scan, d->inserts, box);
}

tg_status tg__insert_mask(tg__mask **out, const tg__scan *scan, const tg__edge_survey *inserts)
{
    return tg__field_mask(out, &(tg__field){fill_dense, &(dense){scan, inserts}}, scan->grid);
}

typedef struct streaks {
    const tg__scan *original, *corrected;
    float least, insert_level;
} streaks;

static tg_status fill_streaks(float *values, const tg__box *box, const void *payload)
{
    const streaks *s = payload;
    tg__field before = tg__scan_values(s->original), after = tg__scan_values(s->corrected);
    int64_t count = tg__box_voxels(box);
    g_autofree float *corrected = NULL;
    TG_ALLOCATE(corrected, count);
    TG_TRY(before.fill(values, box, before.payload));
    TG_TRY(after.fill(corrected, box, after.payload));
    for (int64_t i = 0; i < count; i++)
        values[i] = MIN(fabsf(values[i] - corrected[i]) - s->least, s->insert_level - corrected[i]);
    return TG_OK;
}

tg_status tg__find_streaks(tg__mask **out, const tg__scan *original, const tg__scan *corrected,
                           const tg__edge_survey *edges, const tg__edge_survey *inserts)
{
    double contrast = edges->high - edges->low;
    streaks s = {original, corrected, (float)(LEAST_STREAK * contrast),
                 (float)fmin(edges->high + contrast / 2, inserts->high)};
    TG_TRY(tg__field_mask(out, &(tg__field){fill_streaks, &s}, original->grid));
    if (tg__mask_count(*out) >= LEAST_VOXELS)
        return tg__mask_dilate(*out, STREAK_MARGIN, true);
    g_clear_pointer(out, tg__mask_free);
    return TG_OK;
}

tg_status tg__even_out_streaks(tg__mask *mask, const tg__mask *streaked, const tg__mask *inserts)
{
    g_autoptr(tg__mask) even = NULL;
    TG_TRY(tg__mask_copy(&even, mask));
    if (inserts)
        tg__mask_combine(even, TG__OR, inserts);
    TG_TRY(tg__mask_fill_holes(even));
    TG_TRY(tg__mask_dilate(even, 1, false));
    TG_TRY(tg__mask_erode(even, 1 + STREAK_RADIUS, false));
    TG_TRY(tg__mask_dilate(even, STREAK_RADIUS, false));
    if (inserts)
        tg__mask_combine(even, TG__AND_NOT, inserts);
    tg__mask_combine(even, TG__AND, streaked);
    tg__mask_combine(mask, TG__AND_NOT, streaked);
    tg__mask_combine(mask, TG__OR, even);
    return TG_OK;
}

static float mean_of_known(const tg_volume *volume, const tg__mask *unknown, const int64_t voxel[3])
{
    const int64_t *size = volume->grid.size;
    float sum = 0, weights = 0;
    for (int n = 0; n < 27; n++) {
        int64_t x = voxel[0] + n % 3 - 1, y = voxel[1] + n / 3 % 3 - 1, z = voxel[2] + n / 9 - 1;
        if (x < 0 || y < 0 || z < 0 || x >= size[0] || y >= size[1] || z >= size[2] ||
            tg__mask_get(unknown, x, y, z))
            continue;
        float value,
            weight = 1.0F / (float)(1 << 2 * ((x != voxel[0]) + (y != voxel[1]) + (z != voxel[2])));
        tg__volume_load(&value, volume, tg__voxel_index(&volume->grid, x, y, z), 1);
        sum += weight * value;
        weights += weight;
    }
    return sum / weights;
}

/* Fills the voxels of `unknown` that are not in `inner` from around them; with no `inner`, by
 * `grey`. */
static void fill_layer(tg_volume *volume, const tg__mask *unknown, const tg__mask *inner,
                       float grey)
{
    const int64_t *size = volume->grid.size;
#pragma omp parallel for schedule(dynamic)
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++)
            for (int64_t word = 0; word < unknown->row_words; word++)
                for (uint64_t bits = tg__mask_row(unknown, y, z)[word] &
                                     ~(inner ? tg__mask_row(inner, y, z)[word] : 0);
                     bits; bits &= bits - 1) {
                    int64_t voxel[] = {64 * word + __builtin_ctzll(bits), y, z};
                    float value = inner ? mean_of_known(volume, unknown, voxel) : grey;
                    tg__volume_store(volume, tg__voxel_index(&volume->grid, voxel[0], y, z), 1,
                                     &value);
                }
}

tg_status tg__paint_over_inserts(tg_volume *volume, const tg__mask *mask,
                                 const tg__edge_survey *edges, const tg__edge_survey *inserts)
{
    double ratio = (inserts->high - edges->high) / (edges->high - edges->low), sigmas = 0;
    while (ratio * erfc(sigmas / G_SQRT2) / 2 > LEFT_OVER)
        sigmas += 0.1;
    int margin = (int)ceil(sigmas * inserts->blur_voxels[0]);
    g_autoptr(tg__mask) unknown = NULL;
    TG_TRY(tg__mask_copy(&unknown, mask));
    for (int step = 0; step < margin; step++)
        TG_TRY(tg__mask_dilate(unknown, 1, step % 2 == 0));
    for (int layer = 0; layer < margin + INNER_LAYERS + 1; layer++) {
        g_autoptr(tg__mask) inner = NULL;
        TG_TRY(tg__mask_copy(&inner, unknown));
        TG_TRY(tg__mask_erode(inner, 1, false));
        fill_layer(volume, unknown, inner, 0);
        tg__mask_combine(unknown, TG__AND, inner);
    }
    fill_layer(volume, unknown, NULL, (float)edges->high);
    return TG_OK;
}
