/* Which segmentation algorithm is best over a cohort, where on the organ, and how surely.
 * Documentation/compare.md describes the statistics and the files. */
#ifndef TOMOGAUGE_COMPARE_H
#define TOMOGAUGE_COMPARE_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

typedef struct tg_algorithm {
    const char *name;
    const char *folder; /* a mask or mesh for each case, named as its reference is */
} tg_algorithm;

#define TG_COMPARE_OPTIONS_VERSION 1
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
} tg_compare_options;

void tg_compare_options_init(tg_compare_options *options);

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

/* Writes the tables and the report into `folder`. */
tg_status tg_compare(tg_comparison **out, const char *folder, const tg_compare_options *options);
void tg_comparison_free(tg_comparison *comparison);

TG_END_DECLS
#endif
