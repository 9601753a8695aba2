/* All that `shape build` finds, for its writers. */
#ifndef TG_STUDIES_SHAPE_STUDY_H
#define TG_STUDIES_SHAPE_STUDY_H

#include "Jobs/Shape/files.h"
#include "Report/page.h"
#include "Shape/correspond.h"

typedef struct tg__shape_member {
    char *path, *name;
    char *failure;                      /* why it cannot be used, or NULL */
    double coverage_mm, largest_gap_mm; /* from its surface to its landmark mesh */
    bool is_outlier;
} tg__shape_member;

typedef struct tg__shape_study {
    tg_shape_options options;
    size_t count, skipped;
    tg__shape_member *members; /* those in use, then those skipped */
    tg__specimen *subjects;
    tg__correspondence found;
    tg_shape_model *model;
    float (*aligned)[3];
    tg_transform *moves; /* from each subject's frame to the model's */
    double *left_out_mm;
    tg__shape_quality before, after;
    tg_shape_summary summary;
    double seconds[3]; /* mapping, correspondence, statistics */
} tg__shape_study;

/* results.json, the tables and report.html. */
tg_status tg__shape_report_write(tg__output *output, const tg__shape_study *study);

/* The picture that stands in for a 3D view. */
tg_status tg__shape_still(GBytes **out, const tg_mesh *mesh, const float *values,
                          const tg__colour_scale *scale);

#endif
