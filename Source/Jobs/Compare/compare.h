/* A comparison of algorithms over a cohort: inputs, metrics, ranks, summaries, then regions. */
#ifndef TG_JOBS_COMPARE_H
#define TG_JOBS_COMPARE_H

#include "Metrics/options.h"
#include "Registration/anatomy.h"
#include "Report/comparison.h"
#include "tomogauge/compare.h"

enum {
    TG__MOST_CASES = 20000,
    TG__MOST_LABELS = 256
};

/* How an organ's cases are brought into correspondence. */
typedef struct tg__organ_template {
    tg__anatomy *template; /* in the end, the mean organ; NULL without regions */
    tg__vec *centres;      /* where each case's organ lay */
} tg__organ_template;

typedef struct tg__compare_job {
    tg_compare_options options;
    GPtrArray *paths;      /* for each case a GPtrArray: the reference, then each result or NULL */
    GPtrArray *groups;     /* for each case its group's name or NULL; empty without groups */
    GPtrArray *label_sets; /* one for each organ */
    tg__organ_template *templates; /* likewise */
    tg__output *output;            /* NULL if nothing is written */
    tg__compared found;
} tg__compare_job;

/* A checked copy of `given`. Fills `label_sets`, unless they are to be every label. */
tg_status tg__compare_take_options(tg__compare_job *cohort, const tg_compare_options *given);

/* An organ for each label set, all of whose results are missing. */
tg_status tg__compare_add_organs(tg__compare_job *cohort);

/* Takes the values from a score's JSON; NULL leaves them all NaN. */
void tg__outcome_set(tg__outcome *out, tg__result_state state, const json_t *score);

/* Fill in the cases, the algorithms and their paths; from a batch, the one organ's outcomes. */
tg_status tg__compare_from_folders(tg__compare_job *cohort);
tg_status tg__compare_from_manifest(tg__compare_job *cohort, const char *path);
tg_status tg__compare_from_batch(tg__compare_job *cohort, const char *folder);
tg_status tg__compare_read_groups(tg__compare_job *cohort, const char *path);

/* Finds the organs and their templates, then measures every result. */
tg_status tg__compare_measure(tg__compare_job *cohort);

/* Flags the outlying and far-off results, ranks the algorithms and tests each pair. */
tg_status tg__compare_rank(tg__compared *found, uint64_t seed);
tg_status tg__compare_summarise(tg__compare_job *cohort);

/* After the ranking, to which it adds each algorithm's share of the surface. */
tg_status tg__compare_find_regions(tg__compare_job *cohort);

#endif
