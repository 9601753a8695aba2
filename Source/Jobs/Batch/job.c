/* One job. Its record is written before it starts, and its old results are removed before that, so
 * whole results beside a matching record are always that record's, wherever a run was killed. */
#include "Core/options.h"
#include "IO/Volumes/catalogue.h"
#include "IO/files.h"
#include "IO/input.h"
#include "Jobs/Batch/batch.h"
#include "Jobs/Evaluate/room.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const tg__setting *setting_at(const tg__job *job, guint index)
{
    return &g_array_index(job->settings, tg__setting, index);
}

static const char *value_of(const tg__job *job, const char *column, const char *fallback)
{
    for (guint i = 0; i < job->settings->len; i++)
        if (strcmp(setting_at(job, i)->column, column) == 0)
            return setting_at(job, i)->value;
    return fallback;
}

bool tg__job_analyses(const tg__job *job)
{
    return !value_of(job, TG__ANALYSES, "");
}

static const char *command_of(const tg__job *job)
{
    return tg__job_analyses(job) ? "analyse" : "evaluate";
}

static char *state_path(const tg__job *job, const tg__batch *batch, const char *extension)
{
    return g_strconcat(batch->folder, "/" TG__BATCH_STATE "/jobs/", job->name, extension, NULL);
}

static json_t *read_record(const tg__job *job, const tg__batch *batch)
{
    g_autofree char *path = state_path(job, batch, ".json");
    return json_load_file(path, 0, NULL);
}

static bool record_says(json_t *record, const char *key, const char *value)
{
    return g_strcmp0(json_string_value(json_object_get(record, key)), value) == 0;
}

static tg_status write_record(const tg__job *job, const tg__batch *batch)
{
    g_autofree char *path = state_path(job, batch, ".json");
    g_autofree char *error = job->error ? tg__job_plain_error(job, batch) : NULL;
    g_autoptr(json_t) record =
        json_pack("{si ss ss so}", "format", TG__BATCH_FORMAT, "stamp", job->stamp, "digest",
                  job->digest, "error", tg__json_text(error));
    g_autofree char *text = tg__json_dump(record);
    g_autoptr(GError) failure = NULL;
    if (g_file_set_contents(path, text, -1, &failure))
        return TG_OK;
    return tg__fail(TG_ERROR_OUTPUT, "%s; make room and run the batch again", failure->message);
}

json_t *tg__job_results(const tg__job *job, const tg__batch *batch)
{
    g_autofree char *folder = g_build_filename(batch->folder, job->name, NULL);
    g_autofree char *path = g_build_filename(folder, "results.json", NULL);
    g_autoptr(json_t) results = json_load_file(path, 0, NULL);
    bool whole = json_object_size(json_object_get(
                     results, tg__job_analyses(job) ? "thickness" : "methods")) > 0 &&
                 tg__output_is_whole(folder, command_of(job));
    return whole ? g_steal_pointer(&results) : NULL;
}

static tg_status list_inputs(GPtrArray *paths, tg__job *job)
{
    tg__job_size need = {.copies_scan =
                             value_of(job, "denoise", NULL) || !value_of(job, "budget", ""),
                         .analyses = tg__job_analyses(job)};
    for (guint i = 0; i < job->settings->len; i++) {
        const tg__setting *setting = setting_at(job, i);
        int64_t size;
        bool is_scan = strcmp(setting->column, "scan") == 0;
        if ((is_scan || strcmp(setting->column, "reference") == 0) &&
            !tg_path_is_mesh(setting->value) && !tg__path_is_point_cloud(setting->value)) {
            tg__survey survey = {.paths = paths};
            TG_TRY(tg__volume_survey(&survey, setting->value,
                                     is_scan ? MAX(atoi(value_of(job, "series", "0")), 0) : 0));
            need.voxels += survey.voxels;
            need.scan_bytes += survey.voxels * survey.voxel_bytes;
        } else if (setting->is_path) {
            TG_TRY(tg__blame(tg__file_size(&size, setting->value), setting->value));
            g_ptr_array_add(paths, g_strdup(setting->value));
            need.reference_triangles +=
                (double)size / (tg__has_extension(setting->value, ".stl") ? 50 : 12);
        }
    }
    job->memory_mb = tg__usual_need_bytes(need) / 1e6;
    return TG_OK;
}

/* Of the release, the settings and each input file: its contents, or just its size and times. */
static tg_status fingerprint(char out[33], const tg__job *job, const GPtrArray *paths,
                             bool of_contents)
{
    g_autoptr(GString) text = g_string_new(tg_version());
    for (guint i = 0; i < job->settings->len; i++) {
        const tg__setting *setting = setting_at(job, i);
        g_string_append_printf(text, "\n%s=%s", setting->column,
                               setting->value && !setting->is_path ? setting->value : "");
    }
    for (guint i = 0; i < paths->len; i++) {
        struct stat status = {0};
        tg__hash hash = {""};
        if (of_contents)
            TG_TRY(tg__hash_file(&hash, paths->pdata[i]));
        else
            stat(paths->pdata[i], &status);
        g_string_append_printf(text, "\n%s %ld %ld %ld.%ld %ld.%ld", hash.text, (long)status.st_ino,
                               (long)status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                               status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    g_strlcpy(out, tg__hash_bytes(text->str, text->len).text, sizeof job->stamp);
    return TG_OK;
}

static tg_status inspect(tg__job *job, const tg__batch *batch, bool to_run)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_t) record = read_record(job, batch);
    if (json_integer_value(json_object_get(record, "format")) > TG__BATCH_FORMAT)
        return tg__fail(TG_ERROR_INPUT,
                        "a newer Tomogauge ran this job; use that release, or another folder");
    TG_TRY(list_inputs(paths, job));
    TG_TRY(fingerprint(job->stamp, job, paths, false));
    g_autoptr(json_t) results = record ? tg__job_results(job, batch) : NULL;
    job->is_done = results && record_says(record, "stamp", job->stamp);
    if (job->is_done || (!results && !to_run))
        return TG_OK;
    /* Files that were only copied or touched are the same inputs. */
    TG_TRY(fingerprint(job->digest, job, paths, true));
    job->is_done = results && record_says(record, "digest", job->digest);
    if (job->is_done)
        write_record(job, batch);
    return TG_OK;
}

void tg__job_inspect(tg__job *job, const tg__batch *batch, bool to_run)
{
    if (!job->error && inspect(job, batch, to_run) != TG_OK)
        job->error = g_strdup(tg_last_error());
    job->was_kept = job->is_done;
}

void tg__job_explain(tg__job *job, const tg__batch *batch)
{
    g_autoptr(json_t) record = read_record(job, batch);
    const char *error = json_string_value(json_object_get(record, "error"));
    job->error = g_strdup(error && record_says(record, "stamp", job->stamp)
                              ? error
                              : "it did not finish; see Slurm's log in " TG__BATCH_STATE
                                ", and run the batch again");
}

static GStrv arguments_for(const tg__job *job, const tg__batch *batch, const char *folder,
                           int threads)
{
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_add(words, g_strdup(batch->program));
    g_ptr_array_add(words, g_strdup(command_of(job)));
    for (guint i = 0; i < job->settings->len; i++) {
        const tg__setting *setting = setting_at(job, i);
        if (strcmp(setting->column, TG__ANALYSES) == 0)
            continue;
        g_ptr_array_add(words, strcmp(setting->column, "scan") == 0
                                   ? g_strdup(setting->value)
                                   : g_strconcat("--", setting->column, setting->value ? "=" : NULL,
                                                 setting->value, NULL));
    }
    /* Each report bears its job's name, so that the wrong part is not signed for. */
    const char *free_field = !tg__job_analyses(job) && !value_of(job, "part", NULL)  ? "part"
                             : !tg__job_analyses(job) && !value_of(job, "job", NULL) ? "job"
                             : !value_of(job, "title", NULL)                         ? "title"
                                                                                     : NULL;
    if (free_field)
        g_ptr_array_add(words, g_strdup_printf("--%s=%s", free_field, job->name));
    if (!value_of(job, "back-link", NULL))
        g_ptr_array_add(words, g_strdup("--back-link=../report.html"));
    g_ptr_array_add(words, g_strconcat("--out=", folder, NULL));
    if (job->limit_mb > 0)
        g_ptr_array_add(words, g_strdup_printf("--memory=%.0fM", job->limit_mb));
    g_ptr_array_add(words, g_strdup_printf("--threads=%d", threads));
    g_ptr_array_add(words, g_strdup("--quiet"));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

/* On this signal the program removes what it has half written. */
static void die_with_parent(void *parent)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != GPOINTER_TO_INT(parent))
        _exit(1);
}

static tg_status run_worker(int *outcome, int messages, char **arguments, tg__job *job,
                            tg__batch *batch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&batch->mutex);
    if (batch->is_cancelled)
        return tg__fail(TG_CANCELLED, "cancelled");
    if (!g_spawn_async_with_fds(
            NULL, arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
            die_with_parent, GINT_TO_POINTER(getpid()), &job->process, -1, -1, messages, &error))
        return tg__fail(TG_ERROR_INPUT, "%s", error->message);
    /* It is reaped under the lock, so that a cancel never signals a process id that was reused. */
    g_mutex_unlock(&batch->mutex);
    siginfo_t ending;
    while (waitid(P_PID, job->process, &ending, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;
    g_mutex_lock(&batch->mutex);
    waitpid(job->process, outcome, 0);
    job->process = 0;
    return TG_OK;
}

static tg_status worker_failure(int outcome, int messages)
{
    if (WIFSIGNALED(outcome))
        return tg__fail(TG_ERROR_INPUT, "it crashed or was killed (%s)%s",
                        g_strsignal(WTERMSIG(outcome)),
                        WTERMSIG(outcome) == SIGKILL
                            ? tg__worded("; if memory ran out, lower --memory or --jobs")
                            : "");
    char text[2048] = "";
    if (pread(messages, text, sizeof text - 1, 0) <= 0)
        return tg__fail(TG_ERROR_INPUT, "it ended with status %d and no results",
                        WEXITSTATUS(outcome));
    char *hint = strstr(text, "\nTry '");
    if (hint)
        *hint = '\0';
    return tg__fail(TG_ERROR_INPUT, "%s",
                    g_strchomp(text) + (g_str_has_prefix(text, "tomogauge: ") ? 11 : 0));
}

static tg_status run(tg__job *job, tg__batch *batch, int threads, int messages)
{
    g_autofree char *folder = g_build_filename(batch->folder, job->name, NULL);
    g_auto(GStrv) arguments = arguments_for(job, batch, folder, threads);
    int outcome = 0;
    tg__output_discard(folder, "evaluate");
    tg__output_discard(folder, "analyse");
    TG_TRY(write_record(job, batch));
    TG_TRY(run_worker(&outcome, messages, arguments, job, batch));
    g_autoptr(json_t) results = tg__job_results(job, batch);
    return results ? TG_OK : worker_failure(outcome, messages);
}

void tg__job_run(tg__job *job, tg__batch *batch, int threads)
{
    int messages = memfd_create("messages", MFD_CLOEXEC);
    job->is_done = run(job, batch, threads, messages) == TG_OK;
    close(messages);
    if (job->is_done)
        return;
    job->error = g_strdup(tg_last_error());
    write_record(job, batch);
}

void tg__job_claim_and_run(tg__job *job, tg__batch *batch)
{
    g_autofree char *path = state_path(job, batch, ".lock");
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    flock(lock, LOCK_EX);
    tg__job_inspect(job, batch, true);
    if (!job->is_done && !job->error)
        tg__job_run(job, batch, tg__threads());
    close(lock);
}

/* `path`, and any folders below it, become `label`. */
static void replace_path(char **text, const char *path, const char *label)
{
    g_autofree char *valid = g_utf8_make_valid(path, -1),
                    *escaped = g_regex_escape_string(valid, -1);
    g_autofree char *pattern =
        g_strconcat(escaped, "(?:[^:\\n]*(?=/[^/:\\n]*(?:[:\\n]|$)))?", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    char *shorter = regex ? g_regex_replace_literal(regex, *text, -1, 0, label, 0, NULL) : NULL;
    g_free(*text);
    *text = shorter ? shorter : g_strdup("it failed");
}

char *tg__job_plain_error(const tg__job *job, const tg__batch *batch)
{
    char *text = g_utf8_make_valid(job->error, -1);
    for (int by_folder = 0; by_folder < 2; by_folder++)
        for (guint i = 0; i < job->settings->len; i++) {
            const tg__setting *setting = setting_at(job, i);
            if (!setting->is_path)
                continue;
            g_autofree char *path =
                by_folder ? g_path_get_dirname(setting->value) : g_strdup(setting->value);
            if (strlen(path) > 1)
                replace_path(&text, path, by_folder ? "..." : setting->column);
        }
    replace_path(&text, batch->folder, "...");
    return g_strdelimit(text, "\n", ' ');
}
