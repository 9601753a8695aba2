#include "Segmentation/axis.h"

#include "Core/order.h"

enum {
    SLICES = 24,    /* that are looked at; chance then moves a share by 0.015 */
    BAND_ROWS = 16, /* each band of rows has one peak */
    TRIED_PEAKS = 6,
    TRIED_STEPS = 3, /* half voxels to either side of a peak */
    RADIUS = 6,      /* voxels: further out, rings are faint beside the noise */
    BINS_A_VOXEL = 2,
    PATCH_VOXELS = (2 * RADIUS + 1) * (2 * RADIUS + 1)
};
/* Of the contrast: a greater difference counts as this, lest a few edges outweigh the rings. */
static const float MOST_DIFFERENCE = 0.35F;
/* Of the contrast: grey values that lie so far from their mean, on average, are of two materials.
 * Their shape may be round, and is no ring. */
static const float EDGE_DEVIATION = 0.2F;
/* Rings are in all slices and a bead is in a few, so no slice counts for more than this quantile.
 */
static const double USUAL_SLICES = 0.8;
/* Another place must explain this share of the variance more than the middle and most peaks do.
 * Another direction needs more, as noise alone differs between them by up to 0.12. */
static const float LEAST_GAIN = 0.06F, LEAST_DIRECTION_GAIN = 0.15F;

typedef struct place {
    tg__axis axis;
    float score;
} place;

typedef struct search {
    const tg_volume *volume;
    int along;    /* the volume's axis that is taken as z */
    tg_grid grid; /* with that as its last */
    float contrast;
    place *peaks;
} search;

/* Of the rows and columns of `box`, about the nth slice. Leaves the three slices in `values`. */
TG_VECTORISED static void load_differences(float *restrict out, float *restrict values,
                                           const search *s, tg__box box, int n)
{
    int64_t first = (s->grid.size[2] - 2) * (2 * n + 1) / (2 * SLICES), step = 1;
    tg__box own;
    for (int axis = 0, across = 0; axis < 3; across += axis++ != s->along) {
        own.low[axis] = axis == s->along ? first : box.low[across];
        own.high[axis] = axis == s->along ? first + 3 : box.high[across];
        step *= axis < s->along ? tg__box_width(&own, axis) : 1;
    }
    tg__volume_load_box(values, s->volume, &own);
    for (const float *end = values + tg__box_voxels(&own); values < end;
         values += 3 * step, out += step)
        for (int64_t i = 0; i < step; i++)
            out[i] = values[i + step] - (values[i] + values[i + 2 * step]) / 2;
}

static bool holds_edge(const float *values, int count, float contrast)
{
    float mean = (float)(tg__sum(values, count) / count), sizes = 0;
#pragma omp simd reduction(+ : sizes)
    for (int i = 0; i < count; i++)
        sizes += fabsf(values[i] - mean);
    return sizes > EDGE_DEVIATION * contrast * (float)count;
}

/* By squares of four voxels, one of which holds the axis wherever it lies. */
TG_VECTORISED static tg_status find_peak(size_t band, void *payload)
{
    const search *s = payload;
    const tg_grid *grid = &s->grid;
    int64_t width = grid->size[0], first = (int64_t)band * BAND_ROWS;
    tg__box box = {{0, first, 0}, {width, MIN(first + BAND_ROWS + 1, grid->size[1]), 1}};
    int64_t area = tg__box_voxels(&box), squares = area - width - 1;
    g_autofree float *values = NULL, *sums = NULL;
    TG_ALLOCATE(values, 4 * area);
    TG_ALLOCATE_ZEROS(sums, area);
    float most = 4 * MOST_DIFFERENCE * s->contrast;
    for (int n = 0; n < SLICES; n++) {
        load_differences(values, values + area, s, box, n);
        for (int64_t i = 0; i < squares; i++)
            sums[i] += MIN(
                fabsf(values[i] + values[i + 1] + values[i + width] + values[i + width + 1]), most);
    }
    int64_t peak = 0;
    for (int64_t i = 1; i < squares; i++)
        peak = sums[i] > sums[peak] ? i : peak;
    int64_t row = first + peak / width;
    s->peaks[band] = (place){{(float)(peak % width) + 0.5F, (float)row + 0.5F}, sums[peak]};
    return TG_OK;
}

/* The share of the variance around `axis` that the radius explains, as a mean over the slices. */
static float explained_share(const search *s, tg__axis axis)
{
    tg__box box = tg__around_axis(axis, RADIUS, &s->grid);
    int bins[PATCH_VOXELS], count = 0;
    for (int64_t y = box.low[1]; y < box.high[1]; y++)
        for (int64_t x = box.low[0]; x < box.high[0]; x++)
            bins[count++] = (int)(BINS_A_VOXEL * tg__from_axis(axis, (float)x, (float)y) + 0.5F);
    float shares[SLICES] = {0};
    for (int n = 0; n < SLICES; n++) {
        float values[PATCH_VOXELS], greys[3 * PATCH_VOXELS];
        double sums[RADIUS * BINS_A_VOXEL][2] = {0}, squares = 0, between = 0, sum = 0, voxels = 0;
        load_differences(values, greys, s, box, n);
        if (holds_edge(greys, 3 * count, s->contrast))
            continue;
        for (int i = 0; i < count; i++)
            if (bins[i] < RADIUS * BINS_A_VOXEL) {
                sums[bins[i]][0] += values[i];
                sums[bins[i]][1]++;
                squares += (double)values[i] * values[i];
            }
        for (int bin = 0; bin < RADIUS * BINS_A_VOXEL; bin++) {
            between += sums[bin][0] * sums[bin][0] / MAX(sums[bin][1], 1);
            sum += sums[bin][0];
            voxels += sums[bin][1];
        }
        double of_mean = sum * sum / voxels;
        if (squares > 1.0001 * of_mean)
            shares[n] = (float)((between - of_mean) / (squares - of_mean));
    }
    float most = (float)tg__quantile(shares, NULL, SLICES, USUAL_SLICES), total = 0;
    for (int n = 0; n < SLICES; n++)
        total += MIN(shares[n], most);
    return total / SLICES;
}

static bool has_room(const tg_grid *grid, tg__axis axis)
{
    return MIN(axis.x, axis.y) >= RADIUS && axis.x + RADIUS < (float)grid->size[0] &&
           axis.y + RADIUS < (float)grid->size[1];
}

static tg_status try_around_peak(size_t index, void *payload)
{
    const search *s = payload;
    place peak = s->peaks[index], best = {peak.axis, 0};
    for (int y = -TRIED_STEPS; y <= TRIED_STEPS; y++)
        for (int x = -TRIED_STEPS; x <= TRIED_STEPS; x++) {
            tg__axis axis = {peak.axis.x + (float)x / 2, peak.axis.y + (float)y / 2};
            float share = has_room(&s->grid, axis) ? explained_share(s, axis) : 0;
            best = share > best.score ? (place){axis, share} : best;
        }
    s->peaks[index] = best;
    return TG_OK;
}

static int highest_first(const void *a, const void *b)
{
    float difference = ((const place *)b)->score - ((const place *)a)->score;
    return (difference > 0) - (difference < 0);
}

/* The best place for an axis `along` the volume's; its score is the share that it explains. */
static tg_status find_place(place *out, const tg_volume *volume, int along, double contrast)
{
    search s = {volume, along, tg__grid_sliced_across(&volume->grid, along),
                .contrast = (float)contrast};
    *out = (place){tg__middle_axis(&s.grid), 0};
    if (s.grid.size[2] < SLICES + 2 || !has_room(&s.grid, out->axis))
        return TG_OK;
    size_t bands = (s.grid.size[1] - 2) / BAND_ROWS + 1, count = MIN(bands, TRIED_PEAKS);
    g_autofree place *peaks = NULL;
    TG_ALLOCATE(peaks, bands);
    s.peaks = peaks;
    TG_TRY(tg__parallel(NULL, bands, find_peak, &s));
    qsort(peaks, bands, sizeof *peaks, highest_first);
    TG_TRY(tg__parallel(NULL, count, try_around_peak, &s));
    qsort(peaks, count, sizeof *peaks, highest_first);
    out->score = explained_share(&s, out->axis);
    if (peaks[0].score > MAX(out->score, peaks[count / 2].score) + LEAST_GAIN)
        *out = peaks[0];
    return TG_OK;
}

tg_status tg__find_axis(tg__axis *out, const tg_volume *volume, double contrast)
{
    place found;
    TG_TRY(find_place(&found, volume, 2, contrast));
    *out = found.axis;
    return TG_OK;
}

tg_status tg__find_axis_direction(int *along, const tg_volume *volume, double contrast)
{
    place found[3];
    for (int axis = 0; axis < 3; axis++)
        TG_TRY(find_place(&found[axis], volume, axis, contrast));
    int best = found[1].score > found[0].score;
    *along = found[best].score > MAX(found[!best].score, found[2].score) + LEAST_DIRECTION_GAIN
                 ? best
                 : 2;
    return TG_OK;
}
