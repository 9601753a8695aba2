/* What the leave-one-out study finds. */
#ifndef TG_REPORT_RECONSTRUCTION_STUDY_H
#define TG_REPORT_RECONSTRUCTION_STUDY_H

#include "Reconstruction/catalogue.h"
#include "Reconstruction/layout.h"
#include "Report/reconstruction.h"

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

static inline double tg__total_mm(const tg__errors *errors)
{
    return (errors->mean_mm[0] + errors->mean_mm[1]) / 2;
}

typedef struct tg__reconstruction_study {
    size_t count;
    const GPtrArray *names;
    bool has_landmarks;
    const tg__fold *folds;
    tg__fold mean;            /* of the folds' errors */
    double (*expected_mm)[2]; /* by each fold's posterior: its mean error on skin and organs */
    size_t best_other, wins;  /* the best method but the posterior; subjects where that is worse */
    bool is_clear;            /* whether so many wins are more than chance */
    size_t extremes[2];       /* the posterior's best and worst subject, */
    float *errors_mm[2];      /* and how far outside the truth each point of their fits lies */
    double seconds;
} tg__reconstruction_study;

tg_status tg__write_reconstruction_study(tg__output *output, const tg__reconstruction_study *study);

#endif
