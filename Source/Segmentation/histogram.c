#include "Segmentation/histogram.h"

#include "Core/libraries.h"
#include "ITK/thresholds.h"

#include <float.h>

/* Values past `least` and `most` count as those. */
static void count_values(tg__histogram *out, const float *values, size_t count, bool whole_numbers,
                         float least, float most)
{
    double span = (double)most - least;
    double width = whole_numbers || span == 0 ? ceil((span + 1) / TG__BINS) : span / (TG__BINS - 1);
    double low = least - (whole_numbers ? 0.5 : width / 2), per_width = 1 / width;
    *out = (tg__histogram){.low = low, .width = width, .total = count};
    out->bins = MIN((size_t)((most - low) * per_width) + 1, TG__BINS);
    uint64_t *counts = out->counts;
#pragma omp parallel for reduction(+ : counts[:TG__BINS])
    for (size_t i = 0; i < count; i++)
        counts[MIN((int)((CLAMP(values[i], least, most) - low) * per_width), TG__BINS - 1)]++;
}

void tg__histogram_of(tg__histogram *out, const float *values, size_t count, bool whole_numbers)
{
    /* So many values at either end may be faulty voxels, if they take most of the range. */
    const double faulty = 4, least_bins_used = 0.25;
    float least = -FLT_MAX, most = FLT_MAX;
    for (bool is_first = true;; is_first = false) {
        float from = most, to = least;
#pragma omp parallel for simd reduction(min : from) reduction(max : to)
        for (size_t i = 0; i < count; i++) {
            from = values[i] >= least ? MIN(from, values[i]) : from;
            to = values[i] <= most ? MAX(to, values[i]) : to;
        }
        if (!is_first && !(from < to))
            return;
        count_values(out, values, count, whole_numbers, count ? from : 0, count ? to : 0);
        double share = fmin((faulty + 0.5) / (double)count, 0.01);
        double low = tg__histogram_quantile(out, share) - out->width,
               high = tg__histogram_quantile(out, 1 - share) + out->width;
        if (!(high - low < least_bins_used * ((double)to - from)))
            return;
        least = (float)fmax(low, -FLT_MAX);
        most = (float)fmin(high, FLT_MAX);
    }
}

double tg__histogram_quantile(const tg__histogram *histogram, double share)
{
    size_t bin = 0;
    for (uint64_t seen = histogram->counts[0];
         bin + 1 < histogram->bins && (double)seen < share * (double)histogram->total;)
        seen += histogram->counts[++bin];
    return tg__bin_centre(histogram, bin);
}

/* From the voxels' weight and their first two moments about each class's present mean. */
static void update_classes(tg__classes *classes, double moments[][3],
                           const tg__histogram *histogram, double least_sd)
{
    for (int c = 0; c < classes->count; c++) {
        double weight = moments[c][0], shift = weight > 0 ? moments[c][1] / weight : 0;
        double variance = weight > 0 ? moments[c][2] / weight - shift * shift : 0;
        classes->means[c] += shift;
        classes->sds[c] = sqrt(MAX(variance, least_sd * least_sd));
        classes->shares[c] = weight / (double)MAX(histogram->total, 1);
    }
}

static void add_moments(double moments[3], double weight, double offset)
{
    moments[0] += weight;
    moments[1] += weight * offset;
    moments[2] += weight * offset * offset;
}

/* At Otsu's optimum each level lies half way between its classes' means. Settling there on the fine
 * bins also centres a level that lies in an empty stretch. */
static void settle_levels(tg__classes *classes, const tg__histogram *histogram)
{
    for (int c = 0; c < classes->count; c++)
        classes->means[c] = classes->levels[MIN(c, classes->count - 2)];
    for (int round = 0, moved = true; moved && round < 100; round++) {
        double moments[TG_MOST_CLASSES][3] = {0};
        for (size_t bin = 0, c = 0; bin < histogram->bins; bin++) {
            double value = tg__bin_centre(histogram, bin);
            while ((int)c + 1 < classes->count && value > classes->levels[c])
                c++;
            add_moments(moments[c], (double)histogram->counts[bin], value - classes->means[c]);
        }
        update_classes(classes, moments, histogram, histogram->width / 2);
        moved = false;
        for (int c = 0; c + 1 < classes->count; c++) {
            double level = (classes->means[c] + classes->means[c + 1]) / 2;
            moved = moved || fabs(level - classes->levels[c]) > histogram->width / 100;
            classes->levels[c] = level;
        }
    }
}

tg_status tg__otsu(tg__classes *out, const tg__histogram *histogram, int count)
{
    /* ITK tries every combination of bins, so more classes get fewer of them. */
    static const size_t bins_for_classes[TG_MOST_CLASSES + 1] = {0, 0, 1024, 192, 64, 40, 32};
    size_t bins = bins_for_classes[count];
    uint64_t counts[1024] = {0};
    for (size_t bin = 0; bin < histogram->bins; bin++)
        counts[(2 * bin + 1) * bins / (2 * histogram->bins)] += histogram->counts[bin];
    *out = (tg__classes){.count = count};
    TG_TRY(TG_CALL(TG__ITK, tgw_otsu, out->levels, count, counts, bins));
    for (int c = 0; c + 1 < count; c++)
        out->levels[c] = histogram->low +
                         out->levels[c] * histogram->width * (double)histogram->bins / (double)bins;
    settle_levels(out, histogram);
    return TG_OK;
}

static double log_density(const tg__classes *classes, int c, double value)
{
    double z = (value - classes->means[c]) / classes->sds[c];
    return log(classes->shares[c] / classes->sds[c] + 1e-300) - z * z / 2;
}

double tg__component_share(const tg__classes *classes, int component,
                           const tg__histogram *histogram, double value)
{
    return exp(log_density(classes, component, value)) * histogram->width / sqrt(2 * G_PI);
}

/* One round of EM on groups of bins. Returns the mean log likelihood. */
static double improve_mixture(tg__classes *classes, const tg__histogram *histogram, double least_sd)
{
    size_t group = (size_t)CLAMP(least_sd / histogram->width, 1, 16);
    double moments[TG_MOST_CLASSES][3] = {0}, likelihood = 0;
    for (size_t first = 0; first < histogram->bins; first += group) {
        double bins[3] = {0}, densities[TG_MOST_CLASSES], greatest = -INFINITY, sum = 0;
        for (size_t bin = first; bin < MIN(first + group, histogram->bins); bin++)
            add_moments(bins, (double)histogram->counts[bin], tg__bin_centre(histogram, bin));
        if (bins[0] == 0)
            continue;
        double value = bins[1] / bins[0];
        for (int c = 0; c < classes->count; c++)
            greatest = fmax(greatest, densities[c] = log_density(classes, c, value));
        for (int c = 0; c < classes->count; c++)
            sum += densities[c] = exp(densities[c] - greatest);
        for (int c = 0; c < classes->count; c++)
            add_moments(moments[c], bins[0] * densities[c] / sum, value - classes->means[c]);
        likelihood += bins[0] * (greatest + log(sum));
    }
    update_classes(classes, moments, histogram, least_sd);
    return likelihood / (double)histogram->total;
}

static void swap_values(double *pair)
{
    double first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

void tg__fit_mixture(tg__classes *classes, const tg__histogram *histogram)
{
    /* A noiseless or clipped class would otherwise shrink to a spike. */
    double least_sd =
        MAX(histogram->width / 2, (classes->means[classes->count - 1] - classes->means[0]) / 200);
    for (int c = 0; c < classes->count; c++)
        classes->sds[c] = MAX(classes->sds[c], least_sd);
    double previous = -INFINITY;
    for (int round = 0; round < 500; round++) {
        double likelihood = improve_mixture(classes, histogram, least_sd);
        if (likelihood - previous < 1e-7)
            break;
        previous = likelihood;
    }
    for (int pass = 1; pass < classes->count; pass++)
        for (int c = 0; c + pass < classes->count; c++)
            if (classes->means[c] > classes->means[c + 1]) {
                swap_values(classes->means + c);
                swap_values(classes->sds + c);
                swap_values(classes->shares + c);
            }
    for (int c = 0; c + 1 < classes->count; c++) {
        double below = classes->means[c], above = classes->means[c + 1];
        for (int halving = 0; halving < 40; halving++) {
            double middle = (below + above) / 2;
            *(log_density(classes, c, middle) > log_density(classes, c + 1, middle) ? &below
                                                                                    : &above) =
                middle;
        }
        classes->levels[c] = below;
    }
}
