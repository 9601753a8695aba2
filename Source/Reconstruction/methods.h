/* Ways to fit a model to measurements that tg__digitised_place has laid on the cohort. Each
 * writes a position for every point of the template. */
#ifndef TG_RECONSTRUCTION_METHODS_H
#define TG_RECONSTRUCTION_METHODS_H

#include "Reconstruction/digitised.h"

/* An affine fit, then FFD up to `grid` control points a side (0: none). */
tg_status tg__fit_model(float (*out)[3], const tg__member *model, const tg__digitised *digitised,
                        int parameters, int grid, double alpha);

/* The statistical deformation model, with the modes that hold 95% of the variance. */
tg_status tg__fit_deformation_model(float (*out)[3], const tg__cohort *cohort,
                                    const tg__digitised *digitised, double alpha);

/* What regressions over the cohort expect to suit the measurements best. */
typedef struct tg__selection {
    const tg__member *outer, *inner;
    double growth; /* of the logarithm of the organs' size */
    tg__vec shift_mm;
} tg__selection;

tg_status tg__select_models(tg__selection *out, const tg__cohort *cohort,
                            const tg__digitised *digitised, double alpha);

typedef enum tg__organ_source {
    TG__WITH_OUTER, /* M1 */
    TG__SEPARATE,   /* M2 */
    TG__CORRECTED   /* M3 */
} tg__organ_source;

tg_status tg__fit_selected(float (*out)[3], const tg__selection *selection,
                           const tg__digitised *digitised, tg__organ_source organs, double alpha);

/* What to digitise next, or again. */
typedef struct tg__suggestion {
    tg__vec at;
    double gain; /* the share of the variance that a point there would remove */
    /* For each point and then each landmark: how far out it lies from where the others put the
     * skin or the landmark, in millimetres and in standard deviations. */
    float left_out_mm[TG__MOST_CONTACTS], left_out_sd[TG__MOST_CONTACTS];
} tg__suggestion;

/* The Gaussian-process posterior. `sd_mm` is along the surface's normal. */
tg_status tg__fit_posterior(float (*out)[3], float *sd_mm, tg__suggestion *next,
                            const tg__cohort *cohort, const tg__digitised *digitised);

#endif
