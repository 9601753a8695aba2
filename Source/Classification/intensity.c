#include "Classification/intensity.h"

#include "Core/order.h"
#include "Core/random.h"

enum {
    SAMPLES = 8192,
    SIDE = 2 /* of the cubes that are averaged, so that noise counts for less */
};
/* The share of samples left out at each end, against outliers; the share of the range added at each
 * end of the histogram; and the least gain in overlap that is worth changing the grey scale for. */
static const double TAIL = 0.005, MARGIN = 0.25, LEAST_BENEFIT = 0.01;
/* A scan of one material overlaps best when its noise is stretched over all of them. So a fit that
 * stretches by more than this ratio must overlap well, unless the one before was no fit at all. */
static const double MOST_STRETCH = 1.5, GOOD_OVERLAP = 0.95, NO_OVERLAP = 0.3;

typedef struct sample {
    float values[SAMPLES];
    size_t count;
    double low, high;
} sample;

static bool cube_mean(float *mean, const tg_volume *scan, tg__random *random)
{
    const int64_t *size = scan->grid.size;
    int64_t corner[3];
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = (int64_t)tg__random_below(random, size[axis]);
    double sum = 0;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        float value;
        tg__volume_load(&value, scan,
                        tg__voxel_index(&scan->grid, MIN(corner[0] + i % SIDE, size[0] - 1),
                                        MIN(corner[1] + i / SIDE % SIDE, size[1] - 1),
                                        MIN(corner[2] + i / SIDE / SIDE, size[2] - 1)),
                        1);
        if (value == scan->padding_value)
            return false;
        sum += value;
    }
    *mean = (float)(sum / (SIDE * SIDE * SIDE));
    return true;
}

static tg_status take_sample(sample *s, const tg_volume *scan)
{
    tg__random random = tg__random_stream(0, 0);
    s->count = 0;
    for (int tries = 0; tries < 20 * SAMPLES && s->count < SAMPLES; tries++)
        s->count += cube_mean(&s->values[s->count], scan, &random);
    if (s->count == 0)
        return tg__fail(TG_ERROR_INPUT, "the scan is all padding; check that it is the right one");
    double ends[2];
    tg__quantiles(ends, s->values, NULL, s->count, (double[]){TAIL, 1 - TAIL}, 2);
    s->low = ends[0];
    s->high = ends[1];
    return TG_OK;
}

/* What falls beyond the margins is in no bin. */
static void fill_bins(double *shares, const sample *s, double low, double high)
{
    double per_value = (TG__PROFILE_BINS - 1) / ((1 + 2 * MARGIN) * (high - low));
    double start = low - MARGIN * (high - low), each = 1 / (double)s->count;
    memset(shares, 0, TG__PROFILE_BINS * sizeof *shares);
    for (size_t i = 0; i < s->count; i++) {
        double at = (s->values[i] - start) * per_value;
        if (!(at >= 0 && at < TG__PROFILE_BINS - 1))
            continue;
        int bin = (int)at;
        shares[bin] += each * (bin + 1 - at);
        shares[bin + 1] += each * (at - bin);
    }
}

tg_status tg__grey_profile_of(tg__grey_profile *out, const tg_volume *scan)
{
    sample s;
    TG_TRY(take_sample(&s, scan));
    out->low = s.low;
    out->high = s.high > s.low ? s.high : s.low + fmax(fabs(s.low), 1);
    fill_bins(out->shares, &s, out->low, out->high);
    return TG_OK;
}

typedef struct fit {
    double ends[2], overlap;
} fit;

static fit fit_at(const tg__grey_profile *profile, const sample *s, double low, double high)
{
    fit f = {{low, high}, 0};
    double shares[TG__PROFILE_BINS];
    if (!(high > low))
        return f;
    fill_bins(shares, s, low, high);
    for (int bin = 0; bin < TG__PROFILE_BINS; bin++)
        f.overlap += sqrt(shares[bin] * profile->shares[bin]);
    return f;
}

static fit climb(const tg__grey_profile *profile, const sample *s, fit best)
{
    static const int moves[][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}};
    double step = (best.ends[1] - best.ends[0]) / 16;
    for (int round = 0, halvings = 0; round < 40 && halvings < 5; round++) {
        fit before = best;
        for (size_t m = 0; m < G_N_ELEMENTS(moves); m++) {
            fit f = fit_at(profile, s, best.ends[0] + step * moves[m][0],
                           best.ends[1] + step * moves[m][1]);
            best = f.overlap > best.overlap ? f : best;
        }
        if (best.overlap == before.overlap) {
            step /= 2;
            halvings++;
        }
    }
    return best;
}

tg_status tg__grey_map_for(tg__grey_map *out, const tg__grey_profile *profile,
                           const tg_volume *scan, bool match)
{
    fit best = {{profile->low, profile->high}, 0};
    if (match) {
        sample s;
        TG_TRY(take_sample(&s, scan));
        best = fit_at(profile, &s, profile->low, profile->high);
        fit starts[] = {best, fit_at(profile, &s, s.low, s.high)};
        for (int i = 0; i < 2 && best.overlap + LEAST_BENEFIT < 1; i++) {
            fit f = climb(profile, &s, starts[i]);
            double stretch = (best.ends[1] - best.ends[0]) / (f.ends[1] - f.ends[0]);
            bool doubtful =
                stretch > MOST_STRETCH && best.overlap > NO_OVERLAP && f.overlap < GOOD_OVERLAP;
            best = f.overlap > best.overlap + LEAST_BENEFIT && !doubtful ? f : best;
        }
    }
    *out = (tg__grey_map){best.ends[0], 1 / (best.ends[1] - best.ends[0])};
    return TG_OK;
}
