#include "command.h"

static int run(const invocation *call)
{
    g_autoptr(tg_classifier) classifier = NULL;
    CHECK(tg_classifier_read(&classifier, call->arguments[0]));
    return exit_for(tg_classify_files(classifier, (const char *const *)call->arguments + 1,
                                      call->out, call->options[0]));
}

const command classify_apply_command = {
    .name = "classify apply",
    .usage = "MODEL SCAN... --out LABELS|DIR",
    .summary = "Classify the voxels of one scan or many",
    .example = "tomogauge classify apply implant.model week4.nrrd --uncertainty --out labels.nrrd",
    .least_arguments = 2,
    .most_arguments = G_MAXINT,
    .traits = READS_VOLUMES | NEEDS_OUT,
    .tables = {tg_classify_option_table},
    .run = run};
