/* Process capability, and the limits of Shewhart's chart for individual values. */
#ifndef TG_STATISTICS_CAPABILITY_H
#define TG_STATISTICS_CAPABILITY_H

#include "Core/core.h"

/* What too few values, or equal ones, leave undefined is NaN. */
typedef struct tg__capability {
    size_t count; /* of the finite values, which the rest describe */
    double mean, sd;
    double cpk;                          /* the way from the mean to the nearer limit, over 3 SD */
    double control_lower, control_upper; /* 3 sigma, from the mean range of successive values */
    size_t out_of_control;
} tg__capability;

/* Either limit may be NaN. */
tg__capability tg__capability_of(const double *values, size_t count, double lower, double upper);

#endif
