/* The parts of a batch. */
#ifndef TG_JOBS_BATCH_H
#define TG_JOBS_BATCH_H

#include "Report/json.h"
#include "tomogauge/batch.h"

/* In a batch's folder: a record for each job, locks, and Slurm's plans and logs. */
#define TG__BATCH_STATE ".batch"
#define TG__BATCH_FORMAT 1

/* A cell of the table, as an argument for `evaluate`; or for `analyse`, in a job with the flag
 * TG__ANALYSES. */
#define TG__ANALYSES "analyse"
typedef struct tg__setting {
    char *column;
    char *value; /* NULL for a flag; a path is absolute */
    bool is_path;
} tg__setting;

typedef struct tg__job {
    char *name;
    GArray *settings; /* of tg__setting */
    /* Filled in as the job is looked at and run. */
    char *error;
    char stamp[33], digest[33]; /* of its inputs' file times, and of their contents */
    double memory_mb, limit_mb; /* its estimate; what it is held to, or 0 */
    bool is_done, was_kept;
    int process; /* while it runs */
} tg__job;

typedef struct tg__batch {
    char *folder, *program;
    GPtrArray *jobs;
    int lock;
    GMutex mutex; /* guards each job's process, and the next */
    bool is_cancelled;
} tg__batch;

/* How a batch's folder is held against other runs. */
typedef enum tg__hold {
    TG__HOLD_OR_FAIL,
    TG__HOLD_WHEN_FREE,
    TG__HOLD_SHARED
} tg__hold;

tg__batch *tg__batch_new(const char *folder, const char *program);
tg_status tg__batch_hold(tg__batch *batch, tg__hold hold);
void tg__batch_let_go(tg__batch *batch);
void tg__batch_free(tg__batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__batch, tg__batch_free)

/* Checks the options, reads the table, and takes hold of the folder. */
tg_status tg__batch_open(tg__batch **out, tg_batch_options *options, const char *table_path,
                         const char *folder, const tg_batch_options *given);
tg_status tg__batch_read_table(tg__batch *batch, const char *path, const char *const *defaults);

bool tg__job_analyses(const tg__job *job);

tg__job *tg__batch_add_job(tg__batch *batch, const char *name);
void tg__job_add_setting(tg__job *job, const char *column, const char *value, bool is_path);

/* Looks at the job's inputs, and at what an earlier run left: may set `is_done` or `error`.
 * `to_run` also takes the digest that tg__job_run records. */
void tg__job_inspect(tg__job *job, const tg__batch *batch, bool to_run);

/* Sets `is_done` or `error`. */
void tg__job_run(tg__job *job, tg__batch *batch, int threads);

/* Both of those, for a cluster, where the same job may have been submitted twice. */
void tg__job_claim_and_run(tg__job *job, tg__batch *batch);

/* For a job that another process was to run and did not finish: sets `error`. */
void tg__job_explain(tg__job *job, const tg__batch *batch);

/* The job's error without folders, which are often named after patients. */
char *tg__job_plain_error(const tg__job *job, const tg__batch *batch);

/* NULL unless the job has whole results. */
json_t *tg__job_results(const tg__job *job, const tg__batch *batch);

tg_status tg__batch_summarise(tg_batch_counts *out, const tg__batch *batch);

/* Runs a program to its end. `out` gets its standard output, even if it fails. */
tg_status tg__run_program(char **out, const char *const *arguments);

#endif
