/* Subjects in correspondence. An anatomy's first part is its outer surface; the rest are organs. */
#ifndef TG_RECONSTRUCTION_ATLAS_H
#define TG_RECONSTRUCTION_ATLAS_H

#include "Registration/ffd_template.h"

enum {
    TG__NO_GROUP = -1,
    TG__LEAST_SUBJECTS = 3
};

typedef struct tg__member {
    tg__anatomy *shape;  /* the template as it fits the subject, centred on the template */
    tg__search *outer;   /* over the shape's first part */
    tg_ffd *deformation; /* of the template, less rotation, shift and scale */
    double residual_mm;  /* mean distance from the subject's surfaces to the fitted ones */
    int group;
} tg__member;

typedef struct tg__atlas {
    tg__anatomy *template;
    size_t count;
    tg__member *members;
} tg__atlas;

/* Fits each subject on its own, to a template made from `sources` alone. */
tg_status tg__atlas_new(tg__atlas **out, tg__anatomy *const *subjects, const int *groups,
                        size_t count, tg__anatomy *const *sources, size_t source_count,
                        size_t vertices);
void tg__atlas_free(tg__atlas *atlas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__atlas, tg__atlas_free)

/* Gives a member the template's triangles at `points`, and its search. */
tg_status tg__member_shape(tg__member *member, const tg__anatomy *template, float (*points)[3]);

/* The members of an atlas that a fit may learn from. */
typedef struct tg__cohort {
    const tg__anatomy *template;
    size_t count;
    const tg__member **members;
    tg__member average;
    tg__vec centre; /* of the average's outer surface */
    double radius_mm;
} tg__cohort;

/* Those of `group`, or all with TG__NO_GROUP, except member `left_out` (SIZE_MAX for none). */
tg_status tg__cohort_new(tg__cohort **out, const tg__atlas *atlas, int group, size_t left_out);
void tg__cohort_free(tg__cohort *cohort);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__cohort, tg__cohort_free)

/* Each pair is for the outer surface, then for all organs together (NaN without any). */
typedef struct tg__errors {
    double mean_mm[2];
    double covered[2]; /* the share within 1.96 standard deviations */
} tg__errors;

/* Distances from every `stride`th vertex of `truth` to the same part of `fitted`. `sd_mm` (one a
 * point of `fitted`) may be NULL. */
tg_status tg__anatomy_errors(tg__errors *out, const tg__anatomy *truth, size_t stride,
                             const tg__anatomy *fitted, const float *sd_mm);

#endif
