/* Where a part deviates most: connected areas of samples that lie beyond a limit. */
#ifndef TG_INSPECTION_PATCHES_H
#define TG_INSPECTION_PATCHES_H

#include "Inspection/comparison.h"

/* A connected area that deviates one way. */
typedef struct tg__patch {
    double peak_mm, area_mm2, width_mm;
    double uncertainty_mm; /* at the peak */
    tg__vec place;         /* of the peak, in the specimen's frame */
} tg__patch;

/* Up to `most` patches of either side, worst first, as a GArray of tg__patch. A sample belongs to
 * one if its distance, plus `margin` times its uncertainty, passes `limit_mm`. A patch has at least
 * `least_area_mm2` of whole triangles; a mere line of samples has none. One flaw that shows on both
 * sides is listed once. */
tg_status tg__find_patches(GArray **out, const tg__comparison *comparison, double limit_mm,
                           int margin, double least_area_mm2, size_t most);

/* Area in `bins` even steps from `low` to `high`, as shares of the whole. */
void tg__area_histogram(double *shares, size_t bins, double low, double high, const float *values,
                        const float *areas, size_t count);

#endif
