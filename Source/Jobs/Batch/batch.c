/* A batch's folder, and running its jobs on this machine. */
#include "Jobs/Batch/batch.h"

#include "Core/options.h"
#include "Core/spill.h"
#include "IO/input.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <unistd.h>

/* Of the machine's memory, what the jobs may take unless told; the rest is for the system. */
static const double USUAL_MEMORY_SHARE = 0.8;

void tg_batch_options_init(tg_batch_options *options)
{
    *options = (tg_batch_options){.version = TG_BATCH_OPTIONS_VERSION, .program = "tomogauge"};
}

static void setting_clear(void *pointer)
{
    g_free(((tg__setting *)pointer)->column);
    g_free(((tg__setting *)pointer)->value);
}

static void job_free(void *pointer)
{
    tg__job *job = pointer;
    g_free(job->name);
    g_free(job->error);
    g_array_unref(job->settings);
    g_free(job);
}

tg__job *tg__batch_add_job(tg__batch *batch, const char *name)
{
    tg__job *job = g_new0(tg__job, 1);
    job->name = g_strdup(name);
    job->settings = g_array_new(false, false, sizeof(tg__setting));
    g_array_set_clear_func(job->settings, setting_clear);
    g_ptr_array_add(batch->jobs, job);
    return job;
}

/* In order of name, so that moving a column changes nothing. */
void tg__job_add_setting(tg__job *job, const char *column, const char *value, bool is_path)
{
    guint place = job->settings->len;
    while (place > 0 &&
           strcmp(g_array_index(job->settings, tg__setting, place - 1).column, column) > 0)
        place--;
    g_array_insert_vals(job->settings, place,
                        &(tg__setting){g_strdup(column), g_strdup(value), is_path}, 1);
}

tg__batch *tg__batch_new(const char *folder, const char *program)
{
    tg__batch *batch = g_new0(tg__batch, 1);
    g_autofree char *working = g_get_current_dir();
    batch->folder =
        g_path_is_absolute(folder) ? g_strdup(folder) : g_build_filename(working, folder, NULL);
    batch->program = g_find_program_in_path(program);
    batch->jobs = g_ptr_array_new_with_free_func(job_free);
    batch->lock = -1;
    return batch;
}

void tg__batch_let_go(tg__batch *batch)
{
    if (batch->lock >= 0)
        close(batch->lock);
    batch->lock = -1;
}

void tg__batch_free(tg__batch *batch)
{
    if (!batch)
        return;
    tg__batch_let_go(batch);
    g_ptr_array_unref(batch->jobs);
    g_free(batch->folder);
    g_free(batch->program);
    g_free(batch);
}

/* Some cluster file systems have no locks; the batch then goes on without. */
tg_status tg__batch_hold(tg__batch *batch, tg__hold hold)
{
    static const int OPERATIONS[] = {LOCK_EX | LOCK_NB, LOCK_EX, LOCK_SH};
    g_autofree char *records = g_build_filename(batch->folder, TG__BATCH_STATE, "jobs", NULL);
    g_autofree char *path = g_build_filename(batch->folder, TG__BATCH_STATE, "lock", NULL);
    if (g_mkdir_with_parents(records, 0777) == 0)
        batch->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (batch->lock < 0)
        return tg__fail(TG_ERROR_OUTPUT,
                        "%s: cannot be written (%s); choose a writable place with room",
                        batch->folder, g_strerror(errno));
    /* A run that was just killed may take a moment to let go. */
    for (int tries = 0; flock(batch->lock, OPERATIONS[hold]) != 0; tries++) {
        if (errno != EWOULDBLOCK)
            return TG_OK;
        if (tries == 20)
            return tg__fail(TG_ERROR_OUTPUT,
                            "%s: another batch is at work here; wait for it to end", batch->folder);
        g_usleep(G_USEC_PER_SEC / 40);
    }
    if (hold == TG__HOLD_SHARED)
        return TG_OK;
    tg__output_sweep(batch->folder);
    for (guint i = 0; i < batch->jobs->len; i++) {
        const tg__job *job = batch->jobs->pdata[i];
        g_autofree char *folder = g_build_filename(batch->folder, job->name, NULL);
        if (!job->error)
            tg__output_sweep(folder);
    }
    return TG_OK;
}

tg_status tg__run_program(char **out, const char *const *arguments)
{
    g_autofree char *messages = NULL;
    g_autoptr(GError) error = NULL;
    int outcome;
    if (!g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, out,
                      &messages, &outcome, &error))
        return tg__fail(TG_ERROR_INPUT,
                        "%s cannot be run; check that it is installed and on the PATH",
                        arguments[0]);
    return outcome == 0
               ? TG_OK
               : tg__fail(TG_ERROR_INPUT, "%s failed: %s", arguments[0], g_strchomp(messages));
}

tg_status tg__batch_open(tg__batch **out, tg_batch_options *options, const char *table_path,
                         const char *folder, const tg_batch_options *given)
{
    TG__TAKE_OPTIONS(tg_batch_options, given);
    *options = *given;
    if (options->most_jobs < 0 || !(options->memory_mb >= 0) || !*folder)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "--jobs and --memory cannot be negative, nor --out empty");
    const char *program = options->program ? options->program : "tomogauge";
    *out = tg__batch_new(folder, program);
    if (!(*out)->program)
        return tg__fail(TG_ERROR_ARGUMENT, "the program %s was not found; give its path", program);
    TG_TRY(tg__batch_read_table(*out, table_path, options->defaults));
    return tg__batch_hold(*out, TG__HOLD_OR_FAIL);
}

/* The cores and the memory that jobs share. */
typedef struct pool {
    tg__batch *batch;
    GAsyncQueue *finished;
    GMutex door; /* held by the job that is next, so that small ones cannot starve a large one */
    GMutex mutex;
    GCond freed;
    int slots, threads, free_threads;
    double memory_mb, free_mb;
    guint unfinished;
    atomic_uint taken;
} pool;

/* Where fewer jobs fit or remain than there are threads, each gets several. One that is too large
 * for the memory runs alone. */
static int admit(pool *shared, const tg__job *job)
{
    g_autoptr(GMutexLocker) at_door = g_mutex_locker_new(&shared->door);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&shared->mutex);
    while (shared->free_threads < shared->threads &&
           (shared->free_threads == 0 || shared->free_mb < job->memory_mb))
        g_cond_wait(&shared->freed, &shared->mutex);
    double side_by_side =
        fmin(fmin(shared->slots, shared->unfinished), floor(shared->memory_mb / job->memory_mb));
    int threads = MIN(shared->threads / (int)fmax(side_by_side, 1), shared->free_threads);
    shared->free_threads -= threads;
    shared->free_mb -= job->memory_mb;
    return threads;
}

static bool is_cancelled(tg__batch *batch)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&batch->mutex);
    return batch->is_cancelled;
}

static void see_through(pool *shared, tg__job *job)
{
    int threads = 0;
    if (!is_cancelled(shared->batch))
        tg__job_inspect(job, shared->batch, true);
    if (!job->is_done && !job->error && !is_cancelled(shared->batch))
        threads = admit(shared, job);
    if (job->memory_mb > shared->memory_mb)
        job->limit_mb = fmax(shared->memory_mb, TG__LEAST_LIMIT_MB);
    if (threads && !is_cancelled(shared->batch))
        tg__job_run(job, shared->batch, threads);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&shared->mutex);
    shared->free_threads += threads;
    shared->free_mb += threads ? job->memory_mb : 0;
    shared->unfinished--;
    g_cond_signal(&shared->freed);
    g_async_queue_push(shared->finished, job);
}

static void *work(void *payload)
{
    pool *shared = payload;
    const GPtrArray *jobs = shared->batch->jobs;
    tg_set_threads(1);
    for (guint next; (next = shared->taken++) < jobs->len;)
        see_through(shared, jobs->pdata[next]);
    return NULL;
}

static void cancel(tg__batch *batch)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&batch->mutex);
    batch->is_cancelled = true;
    for (guint i = 0; i < batch->jobs->len; i++)
        if (((tg__job *)batch->jobs->pdata[i])->process > 0)
            kill(((tg__job *)batch->jobs->pdata[i])->process, SIGTERM);
}

static void describe_time_left(char *text, size_t room, double seconds)
{
    if (seconds < 100)
        g_snprintf(text, room, ", about %.0f s left", ceil(seconds));
    else
        g_snprintf(text, room, ", about %.0f min left", seconds / 60);
}

static tg_status follow(pool *shared)
{
    guint count = shared->batch->jobs->len, ran = 0;
    double start = tg__seconds();
    char left[40] = "", stage[80];
    for (guint ended = 0; ended < count;) {
        g_snprintf(stage, sizeof stage, "%u of %u jobs%s", ended, count, left);
        TG_TRY(tg__progress(stage, (double)ended / count));
        const tg__job *job = g_async_queue_timeout_pop(shared->finished, G_USEC_PER_SEC / 10);
        ended += job != NULL;
        if (!job || job->was_kept)
            continue;
        ran += job->is_done;
        *left = '\0';
        if (ran >= (guint)shared->slots && ended < count)
            describe_time_left(left, sizeof left, (tg__seconds() - start) / ran * (count - ended));
        if (job->memory_mb > shared->memory_mb && job->is_done)
            tg__notice("%s ran alone, as it may need %.0f MB", job->name, job->memory_mb);
        tg__notice("%u of %u%s: %s: %s", ended, count, left, job->name,
                   job->error ? job->error : "done");
    }
    return TG_OK;
}

tg_status tg_batch_run(tg_batch_counts *out, const char *table_path, const char *folder,
                       const tg_batch_options *given)
{
    *out = (tg_batch_counts){0};
    g_autoptr(tg__batch) batch = NULL;
    tg_batch_options options;
    TG_TRY(tg__batch_open(&batch, &options, table_path, folder, given));
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    pool shared = {batch, finished, .threads = tg__threads(), .unfinished = batch->jobs->len};
    shared.slots = options.most_jobs ? MIN(options.most_jobs, shared.threads) : shared.threads;
    shared.free_threads = shared.threads;
    shared.free_mb = shared.memory_mb =
        options.memory_mb > 0 ? options.memory_mb : USUAL_MEMORY_SHARE * tg__memory_bytes() / 1e6;

    g_autofree GThread **workers = g_new0(GThread *, shared.slots);
    for (int i = 0; i < shared.slots; i++)
        workers[i] = g_thread_new("batch", work, &shared);
    tg_status status = follow(&shared);
    if (status != TG_OK)
        cancel(batch);
    for (int i = 0; i < shared.slots; i++)
        g_thread_join(workers[i]);
    return status == TG_OK ? tg__batch_summarise(out, batch) : status;
}
