#include "stage_options.h"

static double memory_mb;
static gboolean probabilities, uncertainty;
static char *connected_text;

static const GOptionEntry entries[] = {
    OPTION_FLAG("probabilities", &probabilities, "Also write each label's probability"),
    OPTION_FLAG("uncertainty", &uncertainty, "Also write the uncertainty, from 0 to 1"),
    OPTION_TEXT("connected", &connected_text, "LABEL,...", "Labels that are one body each"),
    OPTION_REAL("memory", &memory_mb, "MB", "Stay within so much memory; the result is the same"),
    OPTIONS_END};

static int run(const invocation *call)
{
    int64_t connected[TG_MOST_LEARNED_CLASSES];
    int count = parse_labels(connected, TG_MOST_LEARNED_CLASSES, "--connected", connected_text);
    if (count < 0)
        return EXIT_USAGE;
    tg_classify_options options;
    tg_classify_options_init(&options);
    options.read = &call->read;
    options.memory_mb = memory_mb;
    options.probabilities = probabilities;
    options.uncertainty = uncertainty;
    options.connected = connected;
    options.connected_count = count;
    g_autoptr(tg_classifier) classifier = NULL;
    CHECK(tg_classifier_read(&classifier, call->arguments[0]));
    return exit_for(tg_classify_files(classifier, (const char *const *)call->arguments + 1,
                                      call->out, &options));
}

const command classify_apply_command = {
    .name = "classify apply",
    .usage = "MODEL SCAN... --out LABELS|DIR",
    .summary = "Classify the voxels of one scan or many",
    .example = "tomogauge classify apply implant.model week4.nrrd --uncertainty --out labels.nrrd",
    .least_arguments = 2,
    .most_arguments = G_MAXINT,
    .traits = READS_VOLUMES | NEEDS_OUT,
    .options = entries,
    .run = run};
