/* The one principal component analysis, and the alignment of point sets that precedes it. */
#ifndef TG_SHAPE_PCA_H
#define TG_SHAPE_PCA_H

#include "Geometry/transform.h"

typedef struct tg__pca {
    size_t dimensions;
    size_t mode_count; /* those that carry any variance: at most one fewer than the rows */
    double *mean;
    double *modes;     /* unit rows of `dimensions`; each has its largest entry positive */
    double *variances; /* descending; sums of squares over one fewer than the rows */
} tg__pca;

/* Of `count` rows of `dimensions` numbers. The work grows with the square of `count`. */
tg_status tg__pca_new(tg__pca **out, const float *rows, size_t count, size_t dimensions);

/* All zeros, for a reader to fill. */
tg_status tg__pca_new_unset(tg__pca **out, size_t mode_count, size_t dimensions);
void tg__pca_free(tg__pca *pca);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__pca, tg__pca_free)

/* Scores are in the rows' own unit, for the first `modes` modes. */
void tg__pca_project(double *scores, const tg__pca *pca, const float *row, size_t modes);
void tg__pca_rebuild(float *row, const tg__pca *pca, const double *scores, size_t modes);

/* The fewest modes that hold `share` of the variance. */
size_t tg__pca_modes_for(const tg__pca *pca, double share);

/* The steps of the analysis. Each mode's sum of squares, descending, and a row of `vectors` that
 * says how much of each centred row it is made of; and such a sum of rows. */
tg_status tg__row_spectrum(double *values, double *vectors, const double *centred, size_t count,
                           size_t dimensions);
void tg__mix_rows(double *restrict out, const double *shares, const double *restrict rows,
                  size_t count, size_t dimensions);

/* Generalised Procrustes: moves `count` sets of `point_count` corresponding points, stored one
 * after another, onto their mean, which is centred on zero and lies about as the first set does.
 * `scaled` adds tangent scaling, to the sets' mean size. `moves` (may be NULL) gets each map. */
tg_status tg__procrustes(tg_transform *moves, float (*sets)[3], size_t count, size_t point_count,
                         bool scaled);

/* The map that lays one more set onto `mean`, which is centred on zero, in the same way. */
tg_status tg__procrustes_fit(tg_transform *out, float (*points)[3], float (*mean)[3],
                             size_t point_count, bool scaled);

#endif
