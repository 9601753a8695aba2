#include "train_options.h"

static int run(const invocation *call)
{
    tg_train_options options;
    g_autofree tg_labelled_scan *examples = NULL;
    char *table;
    PARSE(parse_train_options(&options, &examples, call));
    CHECK(tg_classify_study(&table, examples, call->argument_count / 2, call->out, &options));
    g_print("%s", table);
    tg_text_free(table);
    return EXIT_DONE;
}

const command classify_study_command = {
    .name = "classify study",
    .usage = "SCAN LABELS [SECOND-SCAN SECOND-LABELS] --out DIR",
    .summary = "Compare every learner by every sampling",
    .example = "tomogauge classify study week1.nrrd week1-labels.nrrd week4.nrrd week4-labels.nrrd "
               "--out study",
    .least_arguments = 2,
    .most_arguments = 4,
    .traits = READS_VOLUMES | NEEDS_OUT,
    .shared_options = {train_option_table},
    .run = run};
