/* Many evaluations from one table, here or on a Slurm cluster.
 *
 * Each job is a run of the `tomogauge` program, so that one which crashes harms no other. A job
 * whose results exist, and whose row and input files have not changed, is not run again. */
#ifndef TOMOGAUGE_BATCH_H
#define TOMOGAUGE_BATCH_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

#define TG_BATCH_OPTIONS_VERSION 1
typedef struct tg_batch_options {
    unsigned version;
    const char *program; /* default "tomogauge", found on the PATH */
    /* NULL, or a NULL-ended list of "column=value" for cells that are empty or absent. The entry
     * "analyse" makes every job one of `analyse`. */
    const char *const *defaults;
    int most_jobs;    /* at once; 0 (default): one for each thread, or Slurm's choice */
    double memory_mb; /* for all running jobs; 0 (default): four fifths of what is free */
    /* NULL, or a NULL-ended list of further arguments for sbatch. */
    const char *const *sbatch_arguments;
} tg_batch_options;

void tg_batch_options_init(tg_batch_options *options);

typedef struct tg_batch_counts {
    size_t jobs, errors;
    size_t passed, failed, inconclusive;
    size_t kept; /* finished by an earlier run */
} tg_batch_counts;

/* A folder for each job, then summary.csv, results.json and report.html. A job's error is counted
 * and recorded, and does not fail the call. */
tg_status tg_batch_run(tg_batch_counts *out, const char *table_path, const char *folder,
                       const tg_batch_options *options);

typedef struct tg_batch_submission {
    size_t jobs, submitted;
    long array_id; /* 0 if nothing was left to do */
    long summary_id;
    double most_memory_mb; /* an estimate for the largest job */
} tg_batch_submission;

/* Submits what is left to do as a job array, and the summary as a job that waits for it. */
tg_status tg_batch_submit(tg_batch_submission *out, const char *table_path, const char *folder,
                          const tg_batch_options *options);

#define TG_BATCH_SUMMARY (-1)

/* What those jobs run: one task of the plan that tg_batch_submit stored, or the summary. */
tg_status tg_batch_run_task(tg_batch_counts *out, const char *plan_path, const char *folder,
                            int task);

TG_END_DECLS
#endif
