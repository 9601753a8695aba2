/* Grey-value histograms and the levels that part them into classes. */
#ifndef TG_SEGMENTATION_HISTOGRAM_H
#define TG_SEGMENTATION_HISTOGRAM_H

#include "Core/core.h"
#include "tomogauge/segment.h"

#define TG__BINS 4096

typedef struct tg__histogram {
    double low, width; /* bin n starts at low + n * width */
    size_t bins;
    uint64_t counts[TG__BINS], total;
} tg__histogram;

/* Whole numbers get bins of whole widths, centred on them. */
void tg__histogram_of(tg__histogram *out, const float *values, size_t count, bool whole_numbers);

static inline double tg__bin_centre(const tg__histogram *histogram, size_t bin)
{
    return histogram->low + ((double)bin + 0.5) * histogram->width;
}

double tg__histogram_quantile(const tg__histogram *histogram, double share);

/* Darkest first. */
typedef struct tg__classes {
    int count;
    double levels[TG_MOST_CLASSES - 1];
    double means[TG_MOST_CLASSES], sds[TG_MOST_CLASSES], shares[TG_MOST_CLASSES];
} tg__classes;

tg_status tg__otsu(tg__classes *out, const tg__histogram *histogram, int count);

/* Refines `classes` to a Gaussian mixture by EM; the levels are where the posteriors cross. */
void tg__fit_mixture(tg__classes *classes, const tg__histogram *histogram);

/* The share of all voxels that one component expects in a bin at `value`. */
double tg__component_share(const tg__classes *classes, int component,
                           const tg__histogram *histogram, double value);

#endif
