/* The state of one comparison, as it passes from inputs to metrics, ranks, regions and reports. */
#ifndef TG_STUDIES_COMPARE_H
#define TG_STUDIES_COMPARE_H

#include "Registration/anatomy.h"
#include "Report/page.h"
#include "Statistics/statistics.h"
#include "tomogauge/compare.h"

enum {
    TG__MOST_ALGORITHMS = 64,
    TG__MOST_CASES = 20000,
    TG__MOST_LABELS = 256
};

/* The first few of the metrics; compare_rank.c lists all. */
enum tg__metric_number {
    TG__MEAN_DISTANCE,
    TG__HAUSDORFF,
    TG__DICE,
    TG__METRIC_COUNT = 21
};

typedef struct tg__metric {
    const char *name;
    int worse; /* 1 if higher is worse, -1 if lower is, 0 if it cannot rank */
} tg__metric;

const tg__metric *tg__metric_at(size_t number);

typedef enum tg__result_state {
    TG__MISSING,
    TG__EMPTY,
    TG__SPURIOUS, /* a result for an organ that the reference lacks */
    TG__MEASURED,
    TG__ABSENT /* from the result and the reference alike */
} tg__result_state;

/* One algorithm on one case and label. */
typedef struct tg__outcome {
    tg__result_state state;
    bool outlying;
    double values[TG__METRIC_COUNT];
} tg__outcome;

static inline bool tg__is_failure(const tg__outcome *outcome)
{
    return outcome->state < TG__MEASURED;
}

const char *tg__state_name(const tg__outcome *outcome);

/* Takes the values from an object with "voxel" and "surface"; NULL leaves them all NaN. */
void tg__outcome_set(tg__outcome *out, tg__result_state state, const json_t *metrics);

/* The mean size and signed mean of an error. */
typedef struct tg__bias {
    float size_mm, signed_mm;
} tg__bias;

/* One label, or one set of merged labels. */
typedef struct tg__organ {
    char *name;
    int64_t label;         /* with every_label */
    tg__outcome *outcomes; /* [case][algorithm] */
    bool *present;         /* in each case's reference */

    /* Without regions these stay empty. */
    tg__anatomy *template; /* in the end, the mean organ */
    bool corresponding;    /* whether the references are the template's own kind of mesh */
    float (*shapes)[3];    /* [case][vertex], centred on the template */
    tg__vec *centres;      /* where each case's organ lay */
    float *errors_mm;      /* [case][algorithm][vertex] */
    float *areas;
    size_t region_count;
    uint32_t *region_of_vertex;
    double *region_areas;
    tg__bias *case_biases; /* [case][algorithm][region]; NaN where there is no organ */
    tg__bias *biases;      /* [region][algorithm], over the cases that are not excluded */
    double tolerance_mm;
} tg__organ;

typedef struct tg__contest {
    const tg_compare_options *options;
    bool consensus;
    size_t metric; /* that ranks */
    GPtrArray *cases, *algorithms;
    GPtrArray *paths;     /* for each case a GPtrArray: the reference, then each result or NULL */
    GPtrArray *unmatched; /* base names of results that have no reference */
    bool *excluded;
    size_t organ_count;
    tg__organ *organs;
} tg__contest;

static inline tg__outcome *tg__outcome_at(const tg__contest *contest, const tg__organ *organ,
                                          size_t case_number, size_t algorithm)
{
    return &organ->outcomes[case_number * contest->algorithms->len + algorithm];
}

/* Adds an organ, all of whose results are missing. Takes over `name`. */
tg_status tg__contest_add_organ(tg__contest *contest, char *name, int64_t label);

/* Fill in the cases, the algorithms and their paths; from a batch, the one organ's outcomes. */
tg_status tg__contest_from_folders(tg__contest *contest);
tg_status tg__contest_from_manifest(tg__contest *contest, const char *path);
tg_status tg__contest_from_batch(tg__contest *contest, const char *folder);

/* Finds the organs and their templates, then measures every result. */
tg_status tg__contest_measure(tg__contest *contest);

tg_status tg__organ_find_regions(tg__organ *organ, const tg__contest *contest);
bool tg__is_best_in_region(const tg__organ *organ, size_t algorithms, size_t region,
                           size_t algorithm);

/* Where the parts of the report go. */
typedef struct tg__dossier {
    tg__output *output;
    tg__page *page;
    json_t *results;
} tg__dossier;

/* Also flags the outlying results. */
tg_status tg__contest_rank(tg_comparison *summary, const tg__dossier *to, tg__contest *contest);
tg_status tg__contest_write_tests(const tg__dossier *to, const tg__contest *contest);
tg_status tg__contest_write_outcomes(const tg__dossier *to, const tg__contest *contest);
tg_status tg__contest_write_regions(const tg__dossier *to, const tg__contest *contest);
tg_status tg__contest_add_explorer(tg__page *page, const tg__contest *contest);

/* The share of all organs' surface, each organ alike, where an algorithm is among the best. */
double tg__best_share(const tg__contest *contest, size_t algorithm);

#endif
