/* Which subjects of an atlas are unlike the rest, as a wrong label or scan makes them. Each organ's
 * centre, from the centre of its subject's skin, is held against the median over the subjects.
 * Subjects are taken to lie in like axes. */
#ifndef TG_RECONSTRUCTION_REVIEW_H
#define TG_RECONSTRUCTION_REVIEW_H

#include "Reconstruction/atlas.h"

typedef struct tg__subject_review {
    double residual_mm;
    double organ_offset_mm; /* of the organ that lies farthest from its usual place */
    size_t organ;           /* that one, from 0 */
    size_t lies_at;         /* the organ whose place it has taken; else `organ` */
    bool fits_badly, is_misplaced;
} tg__subject_review;

/* `out` has room for each of the atlas's members. `subjects` are as they were given. */
void tg__review_subjects(tg__subject_review *out, const tg__atlas *atlas,
                         tg__anatomy *const *subjects);

/* At each of the average's points, the members' standard deviation along the normal. */
tg_status tg__cohort_spread(float **out, const tg__cohort *cohort);

#endif
