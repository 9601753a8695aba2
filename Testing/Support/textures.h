/* Volumes for the tests of classification and rendering. */
#ifndef TG_TESTING_TEXTURES_H
#define TG_TESTING_TEXTURES_H

#include "testing.h"

/* A TG_FLOAT32 volume of a function of position in millimetres. */
tg_volume *volume_of(tg_grid grid, double (*value)(tg__vec position));

/* Fibres along x (label 1) and along y (label 2) in a checker of bundles, alike in all else. */
void woven_scan(tg_volume **scan, tg_volume **labels, int width, uint64_t seed);

double jaccard_of(const tg_volume *a, const tg_volume *b, int64_t label);
tg_volume *volume_at(const char *path);

#endif
