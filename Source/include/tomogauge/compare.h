/* Which segmentation algorithm is best over a cohort, where on the organ, and how surely.
 * Documentation/compare.md describes the statistics and the files. */
#ifndef TOMOGAUGE_COMPARE_H
#define TOMOGAUGE_COMPARE_H

#include "tomogauge/metrics.h"

TG_BEGIN_DECLS

typedef struct tg_algorithm {
    const char *name;
    const char *folder; /* a mask or mesh for each case, named as its reference is */
} tg_algorithm;

#define TG_COMPARE_OPTIONS_VERSION 2
typedef struct tg_compare_options {
    unsigned version;
    /* Either a reference folder and algorithms, or a source. */
    const char *reference; /* "consensus" takes STAPLE's instead, also with a manifest */
    const tg_algorithm *algorithms;
    size_t algorithm_count;
    const char *source; /* a CSV manifest with case, algorithm and path; or a batch's output */

    const int64_t *labels; /* merged into one object; default none: every non-zero label */
    size_t label_count;
    bool every_label;            /* each label on its own; default false */
    const char *rank_by;         /* a metric's name; default "mean_distance_mm" */
    double surface_tolerance_mm; /* for surface Dice; default NaN, none */
    uint64_t seed;               /* of the bootstrap; default 0 */

    bool regional;       /* default true */
    int regions;         /* how many; default 0 chooses */
    double tolerance_mm; /* within which a region's algorithms are all best; default NaN: a tenth
                            of the median mean distance */
    const char *const *excluded; /* NULL-ended: cases that the regions ignore; default NULL */
    const tg_read_options *read;

    /* Version 2. NULL-ended: further objects to compare, each as in tg_metrics_options. */
    const char *const *label_sets;
    tg_convention convention; /* the regions are always between surfaces */
    bool lesions;
    bool save_consensus;
    const char *groups;   /* a CSV table of cases, to summarise by subgroup; default NULL */
    const char *group_by; /* its column; default "group" */
} tg_compare_options;

const tg_option_table *tg_compare_option_table(void);
void tg_compare_options_init(tg_compare_options *options);
#define tg_compare_options_init(options)                                                           \
    tg_options_init(options, TG_COMPARE_OPTIONS_VERSION, tg_compare_option_table())

typedef struct tg_standing {
    char *name;
    double mean_rank;
    double first_share; /* of the bootstrap's draws in which it came first */
    double median;      /* of the ranking metric, failures aside */
    size_t failures;    /* results that are missing, empty, or of an absent organ */
    double best_share;  /* of the surface where it is among the best; NaN without regions */
} tg_standing;

typedef struct tg_comparison {
    size_t case_count, label_count, region_count, algorithm_count;
    const char *metric;
    tg_standing *standings; /* the best first */
} tg_comparison;

/* Writes the tables and the report into `folder`, unless it is NULL. */
tg_status tg_compare(tg_comparison **out, const char *folder, const tg_compare_options *options);
void tg_comparison_free(tg_comparison *comparison);

/* How many results of standings[place] were measured, but have missed the organ. */
size_t tg_comparison_far_off(const tg_comparison *comparison, size_t place);

/* What results.json holds, and under "metrics" a row for each case, algorithm and label. Free it
 * with tg_text_free. */
char *tg_comparison_json(const tg_comparison *comparison);

TG_END_DECLS
#endif
