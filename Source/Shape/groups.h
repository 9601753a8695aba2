/* How shape and size depend on a grouping or on a number, given covariates. Shape is what is left
 * after Procrustes alignment with scaling, and size is the logarithm of the centroid size. The
 * landmarks must have been placed without regard to the groups. */
#ifndef TG_SHAPE_GROUPS_H
#define TG_SHAPE_GROUPS_H

#include "Geometry/mesh.h"
#include "Statistics/permutation.h"

/* A column of the subjects' table. */
typedef struct tg__factor {
    char *name;
    char **levels;  /* NULL-ended, in the order of their first rows; NULL for a number */
    double *values; /* for each subject the number, or the level's index; NaN if it is blank */
} tg__factor;

enum {
    TG__PERMUTATIONS = 9999,
    TG__LOCAL_PERMUTATIONS = 1999
};
#define TG__SIGNIFICANT 0.05

/* A group; or for a number, its least and its greatest value. */
typedef struct tg__group {
    size_t count;
    double value;
    tg_mesh *mean;  /* at the covariates' means, and at the population's mean size */
    double size_mm; /* the landmarks' root-mean-square radius, likewise; a geometric mean */
} tg__group;

typedef struct tg__group_study {
    const tg__factor *factors; /* the tested one, then the covariates; borrowed */
    size_t factor_count;
    size_t count; /* the subjects with no blank */
    tg__group *groups;
    size_t group_count;
    tg__permutation_test shape, size;
    tg_mesh *mean;
    /* For each landmark, along the mean's outward normal: from the first group to the second, or
     * with more groups their range; and its corrected p-value. */
    float *differences_mm, *p_values;
    double significant_share; /* of the area */
    double greatest_difference_mm;
    /* Leaving one out, by shrunken linear discriminants. NaN for a number. */
    double accuracy, balanced_accuracy;
} tg__group_study;

/* Fails if the table cannot answer the question. For use before the landmarks are found. */
tg_status tg__check_factors(const tg__factor *factors, size_t factor_count, size_t count);

/* `shapes` are `count` sets of the landmarks, aligned but for their size, and `scales` says by how
 * much each was shrunk. `out` starts as zeros, and is to be cleared also on failure. */
tg_status tg__study_groups(tg__group_study *out, const tg__factor *factors, size_t factor_count,
                           float (*shapes)[3], const double *scales, size_t count,
                           const tg_mesh *landmarks);
void tg__group_study_clear(tg__group_study *study);

#endif
