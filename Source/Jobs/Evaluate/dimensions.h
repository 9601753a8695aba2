/* Features and the plan, within an evaluation. */
#ifndef TG_JOBS_EVALUATE_DIMENSIONS_H
#define TG_JOBS_EVALUATE_DIMENSIONS_H

#include "Jobs/Evaluate/evaluation.h"

/* Finds the nominal's features and binds the plan to them, which needs no scan. Does nothing if
 * that is done, and the nominal has not been turned inside out since. */
tg_status tg__prepare_dimensions(tg__nominal *nominal, const tg_evaluate_options *options);

/* Measures a part's features and characteristics, and gives the reasons for their verdict. */
tg_status tg__judge_dimensions(tg__part *part, tg__reasons *reasons, const tg__measurement *m,
                               const tg__placed *placed, const tg_evaluate_options *options);

/* The general tolerance, on all that no profile of the plan covers. */
tg_status tg__judge_form_beside_profiles(tg__reasons *reasons, const tg__part *part,
                                         const tg__measurement *m, const tg__placed *placed,
                                         const tg_evaluate_options *options);

/* If the options name datums, moves `alignment` from the best fit onto them. Fails if one of them
 * was not measured. */
tg_status tg__align_to_datums(tg_alignment *alignment, tg__measurement *m, const tg__placed *placed,
                              const tg_evaluate_options *options);

/* features.csv, and the tables that the options save. */
tg_status tg__write_dimensions(tg__output *output, const tg__findings *findings);

#endif
