/* Settings and error bars for the prior, from predicting each member of the cohort by the others,
 * observed where the patient was. */
#ifndef TG_RECONSTRUCTION_TUNING_H
#define TG_RECONSTRUCTION_TUNING_H

#include "Reconstruction/prior.h"

/* Probes with the memory for their loads. */
typedef struct tg__probes {
    size_t count;
    tg__probe *list;
    float *loads;
    double *values, *noise_mm; /* of those that are observed */
} tg__probes;

/* Empty, with room for `most`. */
tg_status tg__probes_init(tg__probes *probes, const tg__prior *prior, size_t most);
void tg__probes_add(tg__probes *probes, const tg__prior *prior, const tg__site *site,
                    tg__vec direction);
void tg__probes_clear(tg__probes *probes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__probes, tg__probes_clear)

/* Middling settings, for patient axes. */
tg__kernel tg__kernel_default(void);

/* Changes `kernel` to predict `asked` better. `inflation` is what its standard deviations must be
 * multiplied by for 95% intervals to hold 95% of the cohort. */
tg_status tg__kernel_tune(tg__kernel *kernel, double *inflation, const tg__prior *prior,
                          const tg__probes *observed, const tg__probes *asked);

#endif
