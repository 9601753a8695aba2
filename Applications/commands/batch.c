#include "command.h"

static char *tolerance, *methods, *reference, *plan, *memory, *task, **settings;
static int most_jobs;
static gboolean slurm, analyses;

static GStrv list_defaults(const invocation *call)
{
    GPtrArray *list = g_ptr_array_new();
    const char *plain[][2] = {{"tolerance=", tolerance},
                              {"methods=", methods},
                              {"reference=", reference},
                              {"plan=", plan}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        if (plain[i][1])
            g_ptr_array_add(list, g_strconcat(plain[i][0], plain[i][1], NULL));
    if (analyses)
        g_ptr_array_add(list, g_strdup("analyse"));
    for (guint i = 0; i < call->given->len; i++)
        g_ptr_array_add(list, g_strdup(call->given->pdata[i]));
    for (char **setting = settings; setting && *setting; setting++)
        g_ptr_array_add(list, g_strdup(*setting));
    g_ptr_array_add(list, NULL);
    return (GStrv)g_ptr_array_free(list, false);
}

static int print_counts(const tg_batch_counts *counts, const char *folder)
{
    g_print("%zu of %zu jobs done (%zu by an earlier run), %zu with errors\n",
            counts->jobs - counts->errors, counts->jobs, counts->kept, counts->errors);
    if (counts->passed + counts->failed + counts->inconclusive)
        g_print("Verdicts: %zu pass, %zu fail, %zu inconclusive\n", counts->passed, counts->failed,
                counts->inconclusive);
    g_autofree char *report = g_build_filename(folder, "report.html", NULL);
    if (!task)
        g_print("Report: %s\n", report);
    return counts->errors         ? EXIT_ERROR
           : counts->failed       ? EXIT_VERDICT_FAIL
           : counts->inconclusive ? EXIT_INCONCLUSIVE
                                  : EXIT_DONE;
}

static int submit(const invocation *call, const tg_batch_options *options)
{
    tg_batch_submission sent;
    CHECK(tg_batch_submit(&sent, call->arguments[0], call->out, options));
    if (sent.array_id)
        g_print("Submitted %zu of %zu jobs as array %ld; the largest may need %.0f MB\n",
                sent.submitted, sent.jobs, sent.array_id, sent.most_memory_mb);
    g_print("Submitted the summary as job %ld\n", sent.summary_id);
    return EXIT_DONE;
}

static int run(const invocation *call)
{
    tg_batch_counts counts;
    if (task) {
        int number = strcmp(task, "summary") == 0 ? TG_BATCH_SUMMARY : atoi(task);
        CHECK(tg_batch_run_task(&counts, call->arguments[0], call->out, number));
        return print_counts(&counts, call->out);
    }
    if (call->argument_count > 1 && !slurm)
        return usage_error("expected one table; what follows -- is for sbatch, and needs --slurm");
    if (memory && slurm)
        return usage_error("on a cluster, give each job's memory to sbatch: -- --mem=4G");
    tg_batch_options options;
    tg_batch_options_init(&options);
    if (memory && parse_memory(&options.memory_mb, memory) != EXIT_DONE)
        return EXIT_USAGE;
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_auto(GStrv) defaults = list_defaults(call);
    options.program = program;
    options.defaults = (const char *const *)defaults;
    options.most_jobs = most_jobs;
    options.sbatch_arguments = (const char *const *)call->arguments + 1;
    if (slurm)
        return submit(call, &options);
    CHECK(tg_batch_run(&counts, call->arguments[0], call->out, &options));
    return print_counts(&counts, call->out);
}

const command batch_command = {
    .name = "batch",
    .usage = "JOBS.csv --out DIR [--slurm [-- SBATCH_OPTION...]]",
    .summary = "Evaluate each row of a table: name, scan, reference and any option of evaluate",
    .example = "tomogauge batch jobs.csv --tolerance 0.1 --out results",
    .least_arguments = 1,
    .most_arguments = 1000,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("tolerance", &tolerance, "MM", "For rows that give none"),
            OPTION_TEXT("methods", &methods, "LIST", "For rows that give none"),
            OPTION_TEXT("reference", &reference, "MESH", "For rows that give none"),
            OPTION_TEXT("plan", &plan, "FILE", "For rows that give none"),
            OPTION_TEXTS("set", &settings, "COLUMN=VALUE",
                         "The same for any other column; may be repeated"),
            OPTION_FLAG("analyse", &analyses,
                        "Run analyse, with no reference and its options as columns"),
            OPTION_INT("jobs", &most_jobs, "N", "Jobs at once (default: one for each thread)"),
            OPTION_TEXT("memory", &memory, "SIZE",
                        "For all running jobs, such as 16G (default: 80% of what is free)"),
            OPTION_FLAG("slurm", &slurm, "Submit the jobs as a Slurm array, and return"),
            {"task", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &task, NULL, NULL},
            OPTIONS_END},
    .run = run,
};
