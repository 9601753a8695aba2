#include "command.h"

static int models = G_MININT, seed;
static gboolean no_point_sets;

static int run(const invocation *call)
{
    tg_reconstruct_study_options options;
    tg_reconstruct_study_options_init(&options);
    options.models = models == G_MININT ? options.models : models;
    options.point_sets = !no_point_sets;
    options.seed = seed;
    tg_database *database;
    tg_reconstruct_scores scores;
    CHECK(tg_database_read(&database, call->arguments[0]));
    tg_status status = tg_reconstruct_study(&scores, database, call->out, &options);
    tg_database_free(database);
    CHECK(status);
    g_print("%-10s %9s %9s %9s\n", "method", "outer mm", "inner mm", "total mm");
    for (int m = 0; m < TG_RECONSTRUCT_METHOD_COUNT; m++)
        if (!isnan(scores.outer_mm[m]))
            g_print("%-10s %9.2f %9.2f %9.2f\n", tg_reconstruct_methods()[m], scores.outer_mm[m],
                    scores.inner_mm[m], (scores.outer_mm[m] + scores.inner_mm[m]) / 2);
    g_print("The posterior's 95%% intervals hold %.1f%% of the skin and %.1f%% of the organs.\n",
            100 * scores.outer_coverage, 100 * scores.inner_coverage);
    return EXIT_DONE;
}

const command reconstruct_study_command = {
    .name = "reconstruct study",
    .usage = "DB --out DIR",
    .summary = "Score every method and point set by leaving out one subject at a time",
    .example = "tomogauge reconstruct study database --out study",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_INT("models", &models, "N", "Subjects tried as a random model (default: 40)"),
            OPTION_FLAG("no-point-sets", &no_point_sets, "Compare the methods only"),
            OPTION_INT("seed", &seed, "N", "For the simulated digitiser's noise and tilt"),
            OPTIONS_END},
    .run = run};
