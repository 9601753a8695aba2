/* Permutation tests in a linear model with covariates (Freedman and Lane, 1983). It is assumed that
 * subjects are independent, and alike in their scatter but for the model's terms. */
#ifndef TG_STATISTICS_PERMUTATION_H
#define TG_STATISTICS_PERMUTATION_H

#include "Core/core.h"

/* Orthonormal columns over `count` subjects: the intercept and the covariates, then what the tested
 * terms add to them. */
typedef struct tg__design {
    size_t count, nuisance, tested;
    double *basis; /* one column after another */
} tg__design;

/* `columns` are the `covariates`, then the `tested` terms. Those that add nothing are dropped, so
 * `out->tested` may be 0. */
tg_status tg__design_new(tg__design *out, const double *columns, size_t count, size_t covariates,
                         size_t tested);
void tg__design_clear(tg__design *design);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__design, tg__design_clear)

/* Takes from each of `width` responses, one row a subject, what the intercept and the covariates
 * explain. */
void tg__remove_nuisance(double *rows, size_t width, const tg__design *design);

typedef struct tg__permutation_test {
    double p;               /* of all the responses together, by Goodall's F */
    double explained_share; /* by the tested terms, of what the covariates leave */
} tg__permutation_test;

/* `each_p` (may be NULL) gets each response's own p-value, corrected for them all by the greatest F
 * of each permutation (Westfall and Young, 1993). */
tg_status tg__test_by_permutation(tg__permutation_test *out, double *each_p, const double *rows,
                                  size_t width, const tg__design *design, size_t permutations,
                                  uint64_t seed);

#endif
