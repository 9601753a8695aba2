/* Ranks and tests over paired scores. Lower is better, and a failure scores INFINITY. */
#ifndef TG_STATISTICS_STATISTICS_H
#define TG_STATISTICS_STATISTICS_H

#include "Core/core.h"

/* From 1; ties share their mean rank. Returns the sum of t^3 - t over the ties of t values. */
double tg__ranks(double *out, const double *values, size_t count);

/* Interpolates between order statistics, as NumPy does. Ignores what is not finite. */
double tg__percentile(const double *values, size_t count, double percent);

/* The same at 50%, but infinite values count. NaN if there are none. */
double tg__median(const double *values, size_t count);

typedef struct tg__description {
    size_t count; /* of the finite values, which the rest describe */
    double mean, sd, median, quartiles[2];
    double mean_interval[2]; /* 95%, by the percentile bootstrap; NaN for one value */
} tg__description;

tg__description tg__describe(const double *values, size_t count, uint64_t seed);

#define TG__SIGNIFICANCE 0.05

/* The exact two-sided p of so many signs each way. */
double tg__sign_test(size_t above, size_t below);

/* Tukey's upper fence, 1.5 interquartile ranges above the third quartile. */
double tg__upper_fence(const double *values, size_t count);

typedef struct tg__wilcoxon {
    size_t pairs;     /* that differ */
    double statistic; /* the smaller rank sum */
    double p;         /* two-sided; 1 if no pair differs */
    bool first_is_lower;
} tg__wilcoxon;

/* The signed-rank test, with SciPy's choices: equal pairs are dropped; p is exact up to 13 pairs,
 * or up to 50 without ties, and otherwise normal with a correction for ties. */
tg__wilcoxon tg__wilcoxon_test(const double *first, const double *second, size_t count);

/* Holm's step-down correction, in place. */
void tg__holm(double *p, size_t count);

enum {
    TG__BOOTSTRAP_DRAWS = 1000
};

typedef struct tg__stability {
    double mean_rank, place;      /* the place is the rank of the mean rank */
    double first_share;           /* of the draws in which it comes first; ties share it */
    double low_place, high_place; /* 95% of the draws lie between them */
} tg__stability;

/* `ranks` is [case][algorithm]. Cases are drawn with replacement. `tau` gets the mean of Kendall's
 * tau-b between the drawn and the full order; NaN if all tie. */
void tg__bootstrap_ranking(tg__stability *out, double *tau, const double *ranks, size_t cases,
                           size_t algorithms, uint64_t seed);

#endif
