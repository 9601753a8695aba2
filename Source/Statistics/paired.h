/* Which of several algorithms is best at one place, and which way each errs, from paired cases.
 *
 * Medians and the sign test decide, so that a minority of gross failures moves nothing. Cases are
 * taken to be independent. Report/assets/compare-regions.js has the same rules, for the cases that
 * a reader leaves in. */
#ifndef TG_STATISTICS_PAIRED_H
#define TG_STATISTICS_PAIRED_H

#include "Core/core.h"

/* The mean size and the signed mean of an error. A failure is infinite in size and has no sign;
 * both are NaN where there was nothing to find. */
typedef struct tg__error {
    float size_mm, signed_mm;
} tg__error;

typedef struct tg__judgement {
    size_t cases, failures;
    double median_mm;                                 /* infinite if half of them failed */
    double median_signed_mm, mean_mm, signed_mean_mm; /* failures aside */
    int tendency;                                     /* 1 over, -1 under, 0 neither is shown */
    bool best;
} tg__judgement;

/* Errors below this are rounding. */
#define TG__ROUNDING_MM 1e-4

/* `errors` is [case][algorithm]. The best are those within `tolerance_mm` of the lowest median,
 * with any that the cases do not show to be worse than it. If there are such, and none is shown to
 * be worse, the cases decide nothing and none is best. */
void tg__judge_algorithms(tg__judgement *out, const tg__error *errors, const bool *excluded,
                          size_t cases, size_t algorithms, double tolerance_mm);

#endif
