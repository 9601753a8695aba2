/* Simulated segmentations with planted errors, for `compare`. */
#ifndef TG_TESTING_COHORTS_H
#define TG_TESTING_COHORTS_H

#include "testing.h"

/* Writes `folder`/case-1.nrrd and so on: an egg in 1 mm voxels, longest along z, with label 1 above
 * z = 0 and label 2 below. The upper half is `upper_mm` too large, and the lower `lower_mm`. A case
 * has the same shape and place in every folder. */
void write_eggs(const char *folder, int cases, double upper_mm, double lower_mm);

/* One such egg, at `path`. */
void write_egg(const char *path, int number, double upper_mm, double lower_mm);

#endif
