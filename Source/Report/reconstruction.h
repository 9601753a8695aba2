/* What `reconstruct build` and `reconstruct fit` write. */
#ifndef TG_REPORT_RECONSTRUCTION_H
#define TG_REPORT_RECONSTRUCTION_H

#include "Reconstruction/review.h"
#include "Report/page.h"
#include "tomogauge/reconstruct.h"

typedef struct tg__database_facts {
    size_t count, organ_count, landmark_count;
    const int64_t *organs;
    char *const *names;
    const char *const *groups; /* of each subject; empty if it has none */
    const tg__subject_review *reviews;
    double residual_mm;
    const tg__anatomy *average;
    const float *spread_mm; /* at each of its points */
} tg__database_facts;

/* results.json, subjects.csv and report.html. */
tg_status tg__write_database_report(tg__output *output, const tg__database_facts *facts);

/* "outer" for label 0, else "organ-<label>". */
char *tg__surface_name(int64_t label);

/* Adds scenes: any organs coloured by `values` (one a point) within a faint skin, and the skin
 * so coloured. The balls are a JSON array for the view, or NULL. */
void tg__add_anatomy_scenes(json_t *scenes, const char *title, const char *label,
                            const tg__anatomy *anatomy, const float *values,
                            const tg__colour_scale *scale, json_t *balls);

/* Appends to such an array. */
void tg__add_balls(json_t *balls, float (*points)[3], size_t count, const char *name,
                   const char *colour);

#endif
