/* A shape model, and how good it is. */
#ifndef TG_SHAPE_MODEL_H
#define TG_SHAPE_MODEL_H

#include "Geometry/mesh.h"
#include "Shape/pca.h"
#include "tomogauge/shape.h"

struct tg_shape_model {
    tg_mesh *landmarks; /* on the unit sphere; those of a template, on the mean */
    bool is_spherical;
    tg__pca *pca;
    size_t subjects;
    double voxel_mm;
    bool scaled;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_shape_model, tg_shape_model_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_shape_projection, tg_shape_projection_free)

/* The triangles of `landmarks` over other points. */
tg_status tg__landmark_mesh(tg_mesh **out, const tg_mesh *landmarks, float (*points)[3]);

/* Fails unless `landmarks` covers the unit sphere just once. */
tg_status tg__landmarks_check(const tg_mesh *landmarks);

#define TG__QUALITY_MODES 10

/* Entry m is for a model of m modes. Distances are means over the landmarks. */
typedef struct tg__shape_quality {
    size_t modes;
    double compactness[TG__QUALITY_MODES + 1];       /* the share of the variance */
    double generalisation_mm[TG__QUALITY_MODES + 1]; /* of a subject left out of the model */
    double specificity_mm[TG__QUALITY_MODES + 1]; /* from a random shape to the nearest subject */
    double surface_generalisation_mm; /* at `modes`, to the rebuilt surface; wherever on it */
    double total_variance_mm2;        /* for each landmark */
} tg__shape_quality;

/* Of `count` aligned shapes and their `pca`. `left_out_mm` (may be NULL) gets each subject's own
 * generalisation error at the most modes. */
tg_status tg__shape_quality_of(tg__shape_quality *out, double *left_out_mm, float (*aligned)[3],
                               size_t count, const tg__pca *pca, const tg_mesh *landmarks);

#endif
