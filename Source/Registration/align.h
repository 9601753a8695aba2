/* Every kind of alignment, and what it says of the reference. */
#ifndef TG_REGISTRATION_ALIGN_H
#define TG_REGISTRATION_ALIGN_H

#include "Registration/rigid.h"

tg_status tg__check_align_options(const tg_align_options *options);

/* A first pose and its fit. */
tg_status tg__place(tg__placement *out, const tg__target *target, tg__source source,
                    const tg_align_options *options);

/* How to lay the principal axes on each other, for TG_ALIGN_PCA. With none, the surfaces' serve. */
typedef struct tg__axis_fit {
    tg_status (*run)(tg__placement *placement, const void *payload);
    const void *payload;
} tg__axis_fit;

/* The final pose from the first, its uncertainty and scale, and what is wrong with the reference.
 */
tg_status tg__finish_alignment(tg_alignment *out, tg__placement *placement,
                               const tg__target *target, tg__source source,
                               const tg_align_options *options, tg__axis_fit by_axes);

/* Sets the placement's fit. */
tg_status tg__judge_fit(tg__placement *placement, const tg__target *target, tg__source source);

/* Moves the pose so that the centre and the extreme points along the principal axes of the two sets
 * agree. Both are in the scan's frame, the reference's at the present pose. */
tg_status tg__align_by_axes(tg__placement *placement, float (*reference)[3], size_t reference_count,
                            float (*scanned)[3], size_t scanned_count);

/* Tries the reference mirrored and in other units, and sets `mismatch` if one clearly fits better.
 */
tg_status tg__find_mismatch(tg_alignment *alignment, const tg__placement *placement,
                            const tg__target *target, tg__source source);

/* How far apart two surfaces may be and still look alike. It guides the search, never a verdict. */
double tg__likeness_mm(const tg__target *target, double voxel_mm);

#endif
