/* What an inspector asks beyond the means: where it is worst, how thick, how hollow, does it pass.
 */
#ifndef TG_METRICS_INSPECTION_H
#define TG_METRICS_INSPECTION_H

#include "Metrics/deviation.h"
#include "tomogauge/evaluate.h"

/* A connected area that deviates one way by more than some limit. */
typedef struct tg__patch {
    double peak_mm, area_mm2, width_mm;
    tg__vec place; /* of the peak */
} tg__patch;

/* Appends to a GArray of tg__patch those with at least `least_area_mm2` of whole triangles. A mere
 * line of samples, as along a sharp edge that blur has rounded, has none. */
tg_status tg__find_patches(GArray *patches, const tg_mesh *samples, const tg__deviation *deviation,
                           double limit_mm, double least_area_mm2);

/* Sorts them, worst first, and keeps up to `most` that are not one flaw seen from both surfaces. */
void tg__keep_worst_patches(GArray *patches, size_t most);

typedef struct tg__void {
    double volume_mm3;
    tg__vec centre;
} tg__void;

/* The closed cavities of a surface, largest first, as a GArray of tg__void. */
tg_status tg__find_voids(GArray **out, const tg_mesh *surface);

/* For each vertex of `places`, the way through the material from the nearest point of the surface,
 * along its normal. NaN where that leads nowhere. */
tg_status tg__wall_thickness(float *out, const tg_mesh *places, const tg__search *surface);

/* Area in `bins` even steps from `low` to `high`, as shares of the whole. */
void tg__area_histogram(double *shares, size_t bins, double low, double high, const float *values,
                        const float *areas, size_t count);

/* Takes the area from samples that lie beyond `limit_mm` by no more than blur explains. */
tg_status tg__excuse_blur(tg__deviation *deviation, const tg_mesh *samples,
                          const tg__surface *reference, double blur_mm, double limit_mm);

/* One direction of the comparison, as the verdict sees it. */
typedef struct tg__evidence {
    const char *name;
    const tg_mesh *samples;
    const tg__deviation *measured;
    const tg__deviation *trusted; /* the same, less what is interpolated or rounded by blur */
    double area_mm2;              /* all that should have been measured */
} tg__evidence;

typedef struct tg__rule {
    double tolerance_mm, pass_share, resolvable_mm2;
} tg__rule;

/* Sets the kind and the reasons, given the uncertainty. */
tg_status tg__judge(tg_verdict *verdict, const tg__evidence evidence[2], tg__rule rule);

#endif
