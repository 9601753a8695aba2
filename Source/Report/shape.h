/* What `shape build` and `shape project` found, and their results, tables and pages. */
#ifndef TG_REPORT_SHAPE_H
#define TG_REPORT_SHAPE_H

#include "Report/page.h"
#include "Shape/correspond.h"
#include "Shape/groups.h"
#include "Shape/model.h"

typedef struct tg__shape_member {
    char *path, *name;
    char *failure;                      /* why it cannot be used, or NULL */
    char *plain_failure;                /* the same, without folders or identifiers */
    double coverage_mm, largest_gap_mm; /* from its surface to its landmark mesh */
    size_t missing_traits;              /* pieces, holes and handles that most others have */
    bool is_outlier;
} tg__shape_member;

typedef struct tg__shape_study {
    tg_shape_options options;
    size_t count, skipped;
    tg__shape_member *members; /* those in use, then those skipped */
    tg__shape *subjects;
    tg__correspondence found;
    tg_shape_model *model;
    tg_mesh *mean;
    tg_mesh_facts mean_facts;
    tg_transform frame; /* the mean's principal frame, */
    double spreads[3];  /* and its variance along each axis */
    float (*aligned)[3];
    tg_transform *moves; /* from each subject's frame to the model's, any mirror included */
    double *scales;      /* each subject's size over its size in the model */
    double *scores_sd;   /* [subject][mode] */
    double *left_out_mm;
    tg__shape_quality before, after;
    tg__group_study groups; /* with a count of 0 if there are none */
    tg_shape_summary summary;
    double seconds[3]; /* mapping, correspondence, statistics */
} tg__shape_study;

json_t *tg__shape_results(const tg__shape_study *study);
tg__table *tg__shape_subjects_table(const tg__shape_study *study);
tg_status tg__write_shape_tables(tg__output *output, const tg__shape_study *study);
tg_status tg__write_shape_page(tg__output *output, const tg__shape_study *study,
                               const json_t *results);

/* The gist, in a few lines. */
char *tg__shape_summary_text(const tg__shape_study *study);

/* What was repaired, in words; empty if nothing was. */
char *tg__repairs_text(const tg__repairs *repairs);

/* The names of the mirrored subjects, between commas; empty if there are none. */
char *tg__mirrored_names(const tg__shape_study *study);

json_t *tg__json_groups(const tg__group_study *groups);

/* The answer, as sentences. */
json_t *tg__group_sentences(const tg__group_study *groups);
tg_status tg__page_groups(tg__page *page, const tg__shape_study *study);

/* The picture that stands in for a 3D view. */
tg_status tg__shape_still(GBytes **out, const tg_mesh *mesh, const float *values,
                          const tg__colour_scale *scale);

typedef struct tg__projected {
    const tg_shape_projection *projection;
    const tg__shape *subject;
    const char *name;
    const float *distances_mm; /* from each landmark to the rebuilt surface */
} tg__projected;

/* results.json, scores.csv and report.html. */
tg_status tg__write_projection_report(tg__output *output, const tg__projected *projected);

#endif
