/* The places to which an evaluation's page leads. */
#ifndef TG_JOBS_EVALUATE_SPOTS_H
#define TG_JOBS_EVALUATE_SPOTS_H

#include "Jobs/Evaluate/evaluation.h"

/* Appends the first part's findings to a GArray of tg__spot, gravest first, without their slices.
 */
tg_status tg__find_spots(GArray *spots, const tg_evaluation *e);

#endif
