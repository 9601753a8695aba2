/* The simplified minimum description length of a population, and its exact gradient. */
#ifndef TG_SHAPE_COST_H
#define TG_SHAPE_COST_H

#include "Shape/description_length.h"
#include "Shape/subject.h"
#include "Shape/warp.h"

typedef struct tg__mdl {
    /* The caller sets these, and may change them between descents. */
    const tg__shape *subjects;
    size_t count;
    const tg_transform *starts; /* each subject's rotation, which follows its warp */
    const tg__pca *model;       /* if set, the cost is what one subject would add to this model */
    bool scaled, on_guides, with_position, with_features;
    const double *feature_scales; /* to millimetres */
    int levels;                   /* of the warps */
    double cut;                   /* the variance below which a mode is noise */
    double stiffness;             /* the weight of the warps' distortion */
    double gap_weight;            /* and of the gaps */
    float (*reference)[3];        /* what subjects are aligned to; centred. Allocated by init */
    double *shared; /* pushes added to every subject's; rotation unused. Allocated by init */

    /* Results of the last evaluation. */
    float (*points)[3]; /* each subject's landmarks, in its own frame */
    tg__warped *warped;
    double *variances; /* `count` of them, descending */
    double gaps; /* from the landmark triangles to the surface: the mean square over the area */

    tg__warp_basis basis;
    struct tg__mdl_work *work;
} tg__mdl;

/* To follow the setting of `subjects` and `count`. Borrows `landmarks`. */
tg_status tg__mdl_init(tg__mdl *mdl, const tg_mesh *landmarks);
void tg__mdl_clear(tg__mdl *mdl);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__mdl, tg__mdl_clear)

/* `warps` holds each subject's warp in turn, and `mdl` is a tg__mdl. The pushes are taken less
 * their mean over the population, so that the landmarks cannot all crowd where shapes agree. */
tg_status tg__mdl_evaluate(double *value, double *gradient, const double *warps, void *mdl);

/* The gaps and the distortion alone, against the shared pushes: a descent on it spreads the
 * landmarks to the population's ridges and corners. */
tg_status tg__mdl_evaluate_shared(double *value, double *gradient, const double *warps,
                                  tg__mdl *mdl);

/* Sets only `points` and `warped`. */
tg_status tg__mdl_place(tg__mdl *mdl, const double *warps);

/* Where the last evaluation put a subject's landmarks on its sphere. */
void tg__mdl_directions(tg__vec *out, const tg__mdl *mdl, size_t subject);

#endif
