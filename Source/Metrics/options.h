/* What the options of `metrics` and of `compare` share. */
#ifndef TG_METRICS_OPTIONS_H
#define TG_METRICS_OPTIONS_H

#include "Core/options.h"
#include "tomogauge/metrics.h"

/* In the order of tg_convention, and NULL-ended. */
extern const char *const TG__CONVENTION_NAMES[];

/* One object of a label volume: its labels or segments, merged. */
typedef struct tg__label_set {
    char *name;   /* "all", "1+2" or "femur" */
    char **words; /* each a label's number or a segment's name; none: every non-zero label */
} tg__label_set;

/* A list that frees its sets. */
GPtrArray *tg__label_sets_new(void);

/* Adds the set that `text` names, as "1,2" does, unless it is there already. NULL names all. */
tg_status tg__label_sets_add(GPtrArray *sets, const char *text);

/* Adds each of `labels`, a list as in Geometry/labels.h, by itself. */
void tg__label_sets_add_each(GPtrArray *sets, const GArray *labels);

#endif
