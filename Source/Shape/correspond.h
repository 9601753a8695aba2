/* Corresponding landmarks on a population, by minimum description length. */
#ifndef TG_SHAPE_CORRESPOND_H
#define TG_SHAPE_CORRESPOND_H

#include "Shape/pca.h"
#include "Shape/subject.h"

typedef struct tg__correspondence_options {
    const tg_mesh *landmarks; /* on the unit sphere; or a template, in the frame of the poses */
    double voxel_mm;          /* the noise is TG__NOISE_VOXELS of it */
    int most_iterations;      /* 0 leaves the landmarks where the pose search put them */
    bool scaled, with_position, with_features;
    const tg__pca *model; /* if set, there is one subject, and it is fitted to this model */
} tg__correspondence_options;

typedef struct tg__correspondence {
    /* Each subject's landmarks in turn, in its own frame: after the rotations, and at the end. */
    float (*before)[3], (*after)[3];
    tg__vec *directions; /* the latter on the subjects' spheres; NULL for a template */
    GArray *costs;       /* doubles: the description length at the start and after each iteration */
    bool converged;
} tg__correspondence;

/* For subjects that are mapped to the sphere. `out` starts as zeros, and is to be cleared also on
 * failure. */
tg_status tg__correspond(tg__correspondence *out, const tg__shape *subjects, size_t count,
                         const tg__shape *pattern, const tg__correspondence_options *options);
void tg__correspondence_clear(tg__correspondence *correspondence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__correspondence, tg__correspondence_clear)

/* Changes a subject's map so that its landmarks, now at `directions`, lie at those of `landmarks`:
 * equal points of the sphere then correspond between subjects. */
tg_status tg__adopt_correspondence(tg__shape *subject, const tg__vec *directions,
                                   const tg_mesh *landmarks);

#endif
