#include "train_options.h"

static double sample, scale_mm;
static gint64 unlabelled = G_MININT64, seed = 1;
static int trees;
static gboolean no_direction, no_normalise;
static char *connected_text;
static int64_t connected[TG_MOST_LEARNED_CLASSES];

const GOptionEntry train_option_table[] = {
    OPTION_REAL("sample", &sample, "SHARE", "The share of the labelled voxels to learn from"),
    OPTION("unlabelled", G_OPTION_ARG_INT64, &unlabelled, "N",
           "The value of voxels that have no label"),
    OPTION_TEXT("connected", &connected_text, "LABEL,...", "Labels that are one body each"),
    OPTION_REAL("scale", &scale_mm, "MM", "The finest feature's sigma (default: a voxel)"),
    OPTION_INT("trees", &trees, "N", "Trees in the forest (default 48)"),
    OPTION_FLAG("no-direction", &no_direction, "Ignore which way a texture runs"),
    OPTION_FLAG("no-normalise", &no_normalise,
                "Take grey values as they are, as on one calibrated scanner"),
    OPTION("seed", G_OPTION_ARG_INT64, &seed, "N", "Draws the sample and the trees (default 1)"),
    OPTIONS_END};

int parse_train_options(tg_train_options *options, tg_labelled_scan **examples,
                        const invocation *call)
{
    if (call->argument_count % 2)
        return usage_error("give each scan followed by its labels");
    int count = parse_labels(connected, TG_MOST_LEARNED_CLASSES, "--connected", connected_text);
    if (count < 0)
        return EXIT_USAGE;
    tg_train_options_init(options);
    options->read = &call->read;
    options->sample_share = sample;
    options->has_unlabelled = unlabelled != G_MININT64;
    options->unlabelled = unlabelled;
    options->connected = connected;
    options->connected_count = count;
    options->scale_mm = scale_mm;
    options->trees = trees ? trees : options->trees;
    options->direction = !no_direction;
    options->normalise = !no_normalise;
    options->seed = seed;
    *examples = g_new(tg_labelled_scan, call->argument_count / 2);
    for (int i = 0; i < call->argument_count / 2; i++)
        (*examples)[i] = (tg_labelled_scan){.scan_path = call->arguments[2 * i],
                                            .labels_path = call->arguments[2 * i + 1]};
    return EXIT_DONE;
}
