/* Test parts given by formulas, and simulated scans of them. */
#ifndef TG_TESTING_SOLIDS_H
#define TG_TESTING_SOLIDS_H

#include "testing.h"

/* About the distance inside a solid's surface. Solids stay within 11 mm of zero along each axis. */
typedef double (*solid)(tg__vec at);

double ball_depth(tg__vec at, tg__vec centre, double radius);
double box_depth(tg__vec at, tg__vec half_sides);
double rod_depth(tg__vec at, double radius, double half_length); /* along z */

/* Three unlike lobes: no symmetry, and not its own mirror image. */
double lobes(tg__vec at);

tg_mesh *solid_mesh(solid depth);

#define TEST_VOXEL_MM 0.3

/* A field of 96 voxels of TEST_VOXEL_MM. */
tg_phantom_options small_phantom(uint64_t seed);

typedef struct scanned {
    tg_mesh *part;
    tg_volume *scan;
    tg_transform pose;
} scanned;

scanned scan_solid(solid depth, tg_phantom_options options);
void scanned_clear(scanned *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scanned, scanned_clear)

/* One method, and a verdict unless the tolerance is NaN. */
tg_evaluate_options one_method(tg_method method, double tolerance_mm);

/* What results.json would hold. */
json_t *evaluated(const tg_volume *scan, const tg_mesh *reference, tg_evaluate_options options);

/* One of its reasons must hold `reason`. */
void assert_verdict(json_t *results, const char *verdict, const char *reason);

/* The root mean square distance between the mesh's vertices at two poses. */
double pose_error(const tg_transform *found, const tg_transform *truth, const tg_mesh *mesh);
tg_transform transform_at(json_t *root, const char *path);

#endif
