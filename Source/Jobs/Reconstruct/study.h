/* What the leave-one-out study finds. */
#ifndef TG_STUDIES_RECONSTRUCT_STUDY_H
#define TG_STUDIES_RECONSTRUCT_STUDY_H

#include "Jobs/Reconstruct/database.h"
#include "Reconstruction/layout.h"

enum {
    TG__POINT_SETS = TG__LAYOUTS * TG__EXTRA_CHOICES,
    TG__ALPHAS = 4,
    TG__SET_POSTERIOR = TG__ALPHAS /* follows the affine fits of a point set */
};

static const double TG__STUDY_ALPHAS[TG__ALPHAS] = {0, 0.25, 0.5, 1};

/* One subject, reconstructed from the others. What was not tried is NaN. */
typedef struct tg__fold {
    tg__errors methods[TG_RECONSTRUCT_METHOD_COUNT];
    tg__errors point_sets[TG__POINT_SETS][TG__ALPHAS + 1];
    /* The posterior's fit and its points, in the subject's frame. */
    tg__anatomy *fitted;
    float *sd_mm;
    tg__digitised digitised;
} tg__fold;

tg_status tg__study_write(tg_reconstruct_scores *out, tg__output *output, const tg__fold *folds,
                          const tg_database *database, double seconds);

#endif
