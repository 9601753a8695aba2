/* A simulated cohort of thoraxes, for trying `reconstruct`. It is no model of a real population. */
#ifndef TOMOGAUGE_THORAX_H
#define TOMOGAUGE_THORAX_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

#define TG_THORAX_OPTIONS_VERSION 1
typedef struct tg_thorax_options {
    unsigned version;
    int subjects;      /* men and women in turn; default 22 */
    double spacing_mm; /* default 4 */
    uint64_t seed;     /* default 0 */
} tg_thorax_options;

void tg_thorax_options_init(tg_thorax_options *options);

/* Writes labels/<name>.nrrd (1 torso, 2 right lung, 3 left lung, 4 heart), landmarks/<name>.csv
 * (the heads of the clavicles), points/<name>.csv (23 skin points and the landmarks) and
 * groups.csv. */
tg_status tg_thorax_cohort_write(const char *folder, const tg_thorax_options *options);

TG_END_DECLS
#endif
