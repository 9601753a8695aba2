/* The poses of shapes that differ in size and form, by a search over all rotations. Only the
 * subjects' guides are used, and their spheres where they have them. */
#ifndef TG_SHAPE_POSE_H
#define TG_SHAPE_POSE_H

#include "Shape/subject.h"

/* The subject of the most usual proportions. */
tg_status tg__typical_subject(size_t *index, const tg__shape *subjects, size_t count);

/* For each subject, the rotation, shift and scale that lay it on `pattern`. */
tg_status tg__find_poses(tg_transform *poses, const tg__shape *subjects, size_t count,
                         const tg__shape *pattern);

/* For each subject, the logarithm of its mirror image's misfit to `pattern` over its own: positive
 * if it is of the pattern's side, and near 0 if either is symmetric. */
tg_status tg__side_preferences(double *out, const tg__shape *subjects, size_t count,
                               const tg__shape *pattern);

/* For each subject, the rotation that takes the sphere of `pattern` to its own. `as_given` gets
 * those for the poses as they lie, and `*differ` says whether that is a second answer worth trying:
 * all the subjects lie alike, yet the search turned some. */
tg_status tg__starting_rotations(tg_transform *searched, tg_transform *as_given, bool *differ,
                                 const tg__shape *subjects, size_t count, const tg__shape *pattern);

#endif
