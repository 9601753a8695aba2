#include "command.h"

static int run(const invocation *call)
{
    g_autofree tg_labelled_scan *examples = labelled_scans(call);
    char *table;
    if (!examples)
        return EXIT_USAGE;
    CHECK(
        tg_classify_study(&table, examples, call->argument_count / 2, call->out, call->options[0]));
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
    .tables = {tg_classify_study_option_table},
    .run = run};
