/* Signed point-to-triangle distances between two surfaces, and the metrics that follow. */
#ifndef TG_METRICS_DEVIATION_H
#define TG_METRICS_DEVIATION_H

#include "Geometry/mask.h"
#include "Geometry/search.h"
#include "tomogauge/metrics.h"

/* A surface made ready to measure from and to. */
typedef struct tg__surface {
    tg_mesh *mesh;      /* as given */
    tg_mesh *samples;   /* the same surface with its large triangles split; may be `mesh` itself */
    float *areas;       /* that each vertex of `samples` stands for */
    double area_mm2;    /* their sum */
    tg__search *search; /* over `mesh` */
    bool is_moved;
} tg__surface;

/* Takes over `mesh`, also on failure. It is sampled at `least_samples` points or so; 0 takes
 * its vertices as they are. */
tg_status tg__surface_new(tg__surface **out, tg_mesh *mesh, size_t least_samples);
/* The same for the mesh of `search` after a rigid move. It borrows the triangles and the tree, and
 * has no areas. */
tg_status tg__surface_moved(tg__surface **out, const tg__search *search, const tg_transform *move,
                            size_t least_samples);
/* The same for the small, even triangles of a mask. `samples` has its vertices and the triangles'
 * centres, and no triangles: a rule that is exact for quadratics, and needs no splitting. */
tg_status tg__surface_with_centres(tg__surface **out, tg_mesh *mesh);
void tg__surface_free(tg__surface *surface);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__surface, tg__surface_free)

/* How one surface's samples lie against the other surface. Positive is excess material of the test
 * object, in both directions. A sample whose area is set to zero is left out of every metric. */
typedef struct tg__deviation {
    size_t count;
    float *distances_mm, *areas_mm2;
    uint32_t *triangles; /* the closest of the other surface */
    double extent_mm;    /* the samples' largest coordinate, which sets their rounding; may be 0 */
} tg__deviation;

tg_status tg__deviation_of_test(tg__deviation *out, const tg__surface *test,
                                const tg__surface *reference);
tg_status tg__deviation_of_reference(tg__deviation *out, const tg__surface *reference,
                                     const tg__surface *test);
void tg__deviation_clear(tg__deviation *deviation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__deviation, tg__deviation_clear)

/* The share of the area that lies within `tolerance_mm`, or at it but for rounding. */
double tg__share_within(const tg__deviation *deviation, double tolerance_mm);

/* Fails unless the tolerance is positive or NaN, and the percentile is one. */
tg_status tg__check_tolerance(double tolerance_mm, double percentile);

/* Either side may have no area: see Documentation/metrics.md for what is then defined. */
tg_status tg__surface_metrics(tg_surface_metrics *out, const tg__deviation *of_test,
                              const tg__deviation *of_reference, double tolerance_mm,
                              double percentile);
tg_surface_metrics tg__no_surface_metrics(const char *reason);

/* Two masks on one grid, of which `counted_voxels` are not padding. */
tg_voxel_metrics tg__voxel_metrics(const tg__mask *reference, const tg__mask *test,
                                   int64_t counted_voxels);
tg_voxel_metrics tg__no_voxel_metrics(const char *reason);

#endif
