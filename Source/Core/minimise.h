/* Limited-memory BFGS with a backtracking line search. */
#ifndef TG_CORE_MINIMISE_H
#define TG_CORE_MINIMISE_H

#include "Core/core.h"

typedef struct tg__problem {
    size_t size;
    /* An infinite value marks a forbidden point, whose gradient is not read. */
    tg_status (*evaluate)(double *value, double *gradient, const double *x, void *payload);
    /* Called after each step, whose point was the last one evaluated. May be NULL. */
    tg_status (*stepped)(void *payload);
    void *payload;
    int most_steps;
    double first_step; /* the most that any variable changes in the first trial */
    double least_gain; /* it ends when five steps in a row together gain less than this */
} tg__problem;

/* Moves `x`, which must be allowed, downhill. The last evaluation is at the final `x`. */
tg_status tg__minimise(double *x, const tg__problem *problem);

#endif
