/* Thodberg's simplified description length of aligned shapes, and its slope. A mode of variance v
 * costs 1 + log(v / cut), or v / cut where it is below the cut and so is noise. */
#ifndef TG_SHAPE_DESCRIPTION_LENGTH_H
#define TG_SHAPE_DESCRIPTION_LENGTH_H

#include "Shape/pca.h"

/* The SD of a landmark's noise, as Thodberg takes it. */
#define TG__NOISE_VOXELS 0.3

double tg__description_length(const double *variances, size_t count, double cut);

/* What it gains when all variances fall by a factor of e; at least 1. */
double tg__length_gain(const double *variances, size_t count, double cut);

/* Takes the mean of `count` rows from each, in the columns from `first` on. */
void tg__remove_mean(double *rows, size_t count, size_t first, size_t length);

/* Centres the rows. The slope against row i is then tg__mix_rows with row i of `mixing`, which is
 * `count` square. */
tg_status tg__population_length(double *out, double *variances, double *mixing, double *rows,
                                size_t count, size_t length, double cut);

/* What one more `row` adds to the length of `model`: to first order, and times the number of the
 * model's subjects, so that it weighs as each of theirs did. Centres the row; `square` gets its
 * squared length. */
double tg__newcomer_length(double *slopes, double *square, double *row, const tg__pca *model,
                           double cut);

#endif
