/* The figures of a score that a comparison tabulates. */
#ifndef TG_METRICS_COLUMNS_H
#define TG_METRICS_COLUMNS_H

#include "Core/core.h"

/* The places of those that are used by name. The lesions' come last. */
enum {
    TG__MEAN_DISTANCE,
    TG__HAUSDORFF,
    TG__DICE,
    TG__REFERENCE_AREA = 17,
    TG__REFERENCE_VOLUME = 22,
    TG__TEST_VOLUME,
    TG__VOLUME_BIAS,
    TG__VOLUME_BIAS_PERCENT,
    TG__FIRST_LESION_METRIC,
    TG__METRIC_COUNT = TG__FIRST_LESION_METRIC + 5
};

typedef struct tg__metric {
    const char *name;
    const char *section, *key; /* in a score's JSON; a NULL key is the name */
    const char *title;         /* with its unit */
    int decimals;              /* in a typeset table */
    int worse;                 /* 1 if higher is worse, -1 if lower is, 0 if it cannot rank */
    bool zero_if_missing;      /* as it is for an empty result */
} tg__metric;

const tg__metric *tg__metric_at(size_t number);

#endif
