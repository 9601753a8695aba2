/* A batch as a Slurm job array. Its tasks read a plan, not the table, which may be edited while
 * they wait. */
#include "Jobs/Batch/batch.h"

#include "Core/spill.h"

#include <glib/gstdio.h>

enum {
    MOST_TASKS = 1000 /* Slurm's default limit on an array; past it, tasks take several jobs */
};

/* Paths are bytes, and JSON is text. */
static json_t *json_of_bytes(const char *bytes)
{
    g_autofree char *escaped = bytes ? g_strescape(bytes, NULL) : NULL;
    return tg__json_text(escaped);
}

static char *bytes_of_json(json_t *text)
{
    return json_is_string(text) ? g_strcompress(json_string_value(text)) : NULL;
}

static tg_status write_plan(const char *path, const tg__batch *batch, size_t tasks)
{
    json_t *jobs = json_array();
    g_autoptr(json_t) plan = json_pack("{si so so}", "format", TG__BATCH_FORMAT, "program",
                                       json_of_bytes(batch->program), "jobs", jobs);
    for (size_t i = 0, pending = 0; i < batch->jobs->len; i++) {
        const tg__job *job = batch->jobs->pdata[i];
        json_t *settings = json_array();
        for (guint k = 0; k < job->settings->len; k++) {
            const tg__setting *setting = &g_array_index(job->settings, tg__setting, k);
            json_array_append_new(settings,
                                  json_pack("[sob]", setting->column, json_of_bytes(setting->value),
                                            setting->is_path));
        }
        int task = job->is_done || job->error ? -1 : (int)(pending++ % MAX(tasks, 1));
        json_array_append_new(jobs, json_pack("{so so si so}", "name", json_of_bytes(job->name),
                                              "error", json_of_bytes(job->error), "task", task,
                                              "settings", settings));
    }
    g_autofree char *text = tg__json_dump(plan);
    return tg__write_bytes(path, text, strlen(text));
}

/* Takes the jobs of one task, or all of them for the summary. */
static tg_status read_plan(tg__batch **out, const char *path, const char *folder, int task)
{
    g_autoptr(json_t) plan = json_load_file(path, 0, NULL);
    g_autofree char *program = bytes_of_json(json_object_get(plan, "program"));
    if (!program || json_integer_value(json_object_get(plan, "format")) != TG__BATCH_FORMAT)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: this is not a plan of this release; submit the batch again", path);
    *out = tg__batch_new(folder, program);
    if (!(*out)->program)
        return tg__fail(TG_ERROR_INPUT, "%s is not on this node; install it where all nodes see it",
                        program);
    json_t *jobs = json_object_get(plan, "jobs"), *entry, *setting;
    size_t i, k;
    json_array_foreach(jobs, i, entry)
    {
        g_autofree char *name = bytes_of_json(json_object_get(entry, "name"));
        if (!name || (task != TG_BATCH_SUMMARY &&
                      json_integer_value(json_object_get(entry, "task")) != task))
            continue;
        tg__job *job = tg__batch_add_job(*out, name);
        job->error = bytes_of_json(json_object_get(entry, "error"));
        json_array_foreach(json_object_get(entry, "settings"), k, setting)
        {
            g_autofree char *column = bytes_of_json(json_array_get(setting, 0)),
                            *value = bytes_of_json(json_array_get(setting, 1));
            if (column)
                tg__job_add_setting(job, column, value,
                                    value && json_is_true(json_array_get(setting, 2)));
        }
    }
    return TG_OK;
}

static tg_status inspect_job(size_t index, void *payload)
{
    const tg__batch *batch = payload;
    tg__job_inspect(batch->jobs->pdata[index], batch, false);
    return TG_OK;
}

/* The last line that is a number, perhaps with its cluster: a site may print a banner around it. */
static long job_number(const char *answer)
{
    g_auto(GStrv) lines = g_strsplit(answer, "\n", -1);
    for (guint i = g_strv_length(lines); i-- > 0;)
        if (g_regex_match_simple("^\\s*\\d+(;\\S*)?\\s*$", lines[i], G_REGEX_RAW, 0))
            return atol(lines[i]);
    return 0;
}

/* The user's arguments override those before them, such as `memory`; `own` comes last, as it must
 * hold. Either may be NULL. */
static tg_status submit(long *id, const tg__batch *batch, const tg_batch_options *options,
                        const char *plan, bool is_array, const char *memory, const char *own)
{
    g_autofree char *program = g_shell_quote(batch->program),
                    *folder = g_shell_quote(batch->folder);
    g_autofree char *quoted_plan = g_shell_quote(plan), *answer = NULL;
    g_autofree char *script = g_strdup_printf(
        "--wrap=exec %s batch %s --out %s --threads \"${SLURM_CPUS_PER_TASK:-1}\" --task %s",
        program, quoted_plan, folder, is_array ? "\"$SLURM_ARRAY_TASK_ID\"" : "summary");
    g_autoptr(GString) log = g_string_new(batch->folder);
    g_string_replace(log, "%", "%%", 0);
    g_string_prepend(log, "--output=");
    g_string_append(log, is_array ? "/" TG__BATCH_STATE "/slurm-%A_%a.log"
                                  : "/" TG__BATCH_STATE "/slurm-%j.log");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sbatch",
                            is_array ? "--job-name=tomogauge" : "--job-name=tomogauge-summary",
                            log->str, memory, NULL);
    if (options->sbatch_arguments)
        g_strv_builder_addv(builder, (const char **)options->sbatch_arguments);
    g_strv_builder_add_many(builder, "--parsable", script, own, NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    /* With --wait, sbatch passes on the job's own failure, but still prints its number. */
    tg_status status = tg__run_program(&answer, (const char *const *)arguments);
    *id = answer ? job_number(answer) : 0;
    if (*id > 0)
        return TG_OK;
    return status != TG_OK
               ? status
               : tg__fail(TG_ERROR_INPUT, "sbatch submitted nothing; check its options");
}

static tg_status submit_both(tg_batch_submission *out, const tg__batch *batch,
                             const tg_batch_options *options, const char *plan)
{
    size_t tasks = MIN(out->submitted, MOST_TASKS);
    TG_TRY(write_plan(plan, batch, tasks));
    if (tasks == 0)
        return submit(&out->summary_id, batch, options, plan, false, NULL, NULL);
    g_autoptr(GString) array = g_string_new(NULL);
    g_string_printf(array, "--array=0-%zu", tasks - 1);
    if (options->most_jobs)
        g_string_append_printf(array, "%%%d", options->most_jobs);
    /* No node may have that much, or the site may not count memory. A task then keeps within what
     * it is given. */
    g_autofree char *memory =
        g_strdup_printf("--mem=%.0fM", fmax(out->most_memory_mb, TG__LEAST_LIMIT_MB));
    bool is_named = g_getenv("SBATCH_MEM_PER_NODE") || g_getenv("SBATCH_MEM_PER_CPU");
    if (is_named || submit(&out->array_id, batch, options, plan, true, memory, array->str) != TG_OK)
        TG_TRY(submit(&out->array_id, batch, options, plan, true, NULL, array->str));
    g_autofree char *after = g_strdup_printf("--dependency=afterany:%ld", out->array_id);
    if (submit(&out->summary_id, batch, options, plan, false, NULL, after) == TG_OK)
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT,
                    "array %ld was submitted, but not its summary (%s); run the batch again once "
                    "the array has ended",
                    out->array_id, tg_last_error());
}

tg_status tg_batch_submit(tg_batch_submission *out, const char *table_path, const char *folder,
                          const tg_batch_options *given)
{
    *out = (tg_batch_submission){0};
    g_autoptr(tg__batch) batch = NULL;
    tg_batch_options options;
    TG_TRY(tg__batch_open(&batch, &options, table_path, folder, given));
    for (const char *const *word = options.sbatch_arguments; word && *word; word++)
        if (g_str_has_prefix(*word, "--array") || g_str_has_prefix(*word, "-a"))
            return tg__fail(TG_ERROR_ARGUMENT,
                            "the batch sets the array itself; limit it with --jobs");
    TG_TRY(tg__parallel("checking jobs", batch->jobs->len, inspect_job, batch));
    out->jobs = batch->jobs->len;
    for (guint i = 0; i < batch->jobs->len; i++) {
        const tg__job *job = batch->jobs->pdata[i];
        out->submitted += !job->is_done && !job->error;
        out->most_memory_mb = fmax(out->most_memory_mb, job->memory_mb);
        if (job->error)
            tg__notice("%s: %s", job->name, job->error);
    }
    tg__batch_let_go(batch);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *plan =
        g_strdup_printf("%s/" TG__BATCH_STATE "/plan-%.8s.json", batch->folder, unique);
    tg_status status = submit_both(out, batch, &options, plan);
    if (status != TG_OK && !out->array_id)
        g_unlink(plan);
    return status;
}

static tg_status summarise(tg_batch_counts *out, tg__batch *batch, const char *plan_path)
{
    TG_TRY(tg__parallel("checking jobs", batch->jobs->len, inspect_job, batch));
    for (guint i = 0; i < batch->jobs->len; i++) {
        tg__job *job = batch->jobs->pdata[i];
        job->was_kept = false;
        if (!job->is_done && !job->error)
            tg__job_explain(job, batch);
    }
    TG_TRY(tg__batch_summarise(out, batch));
    g_unlink(plan_path);
    return TG_OK;
}

tg_status tg_batch_run_task(tg_batch_counts *out, const char *plan_path, const char *folder,
                            int task)
{
    *out = (tg_batch_counts){0};
    g_autoptr(tg__batch) batch = NULL;
    TG_TRY(read_plan(&batch, plan_path, folder, task));
    TG_TRY(tg__batch_hold(batch, task == TG_BATCH_SUMMARY ? TG__HOLD_WHEN_FREE : TG__HOLD_SHARED));
    if (task == TG_BATCH_SUMMARY)
        return summarise(out, batch, plan_path);
    for (; out->jobs < batch->jobs->len; out->jobs++) {
        tg__job *job = batch->jobs->pdata[out->jobs];
        TG_TRY(tg__progress("jobs", (double)out->jobs / batch->jobs->len));
        tg__job_claim_and_run(job, batch);
        g_autofree char *error = job->error ? tg__job_plain_error(job, batch) : NULL;
        tg__notice("%s: %s", job->name, error ? error : "done");
        out->errors += error != NULL;
    }
    return TG_OK;
}
