#include "train_options.h"

enum {
    SHOWN_FEATURES = 8
};

static char *learner_name, *sampling_name, *features_name;
static double smoothing_mm = NAN;
static gboolean position, json;

static const GOptionEntry entries[] = {
    OPTION_TEXT("learner", &learner_name, "NAME", "forest (default), bayes, c45 or logistic"),
    OPTION_TEXT("sampling", &sampling_name, "NAME",
                "balanced (the forest's), random (the others'), systematic, slice or stratified"),
    OPTION_TEXT("features", &features_name, "SET",
                "multiscale (the forest's) or basic (the others')"),
    OPTION_FLAG("position", &position, "Add position to the multiscale features"),
    OPTION_REAL("smoothing", &smoothing_mm, "MM", "Sigma for the probabilities (default: tuned)"),
    OPTION_FLAG("json", &json, "Print the accuracy and every feature's importance as JSON"),
    OPTIONS_END};

static int parse_choices(tg_train_options *options)
{
    const char *learners[TG_LEARNER_LOGISTIC + 2], *samplings[TG_SAMPLING_BALANCED + 2];
    for (size_t i = 0; i < G_N_ELEMENTS(learners); i++)
        learners[i] = tg_learner_name(i);
    for (size_t i = 0; i < G_N_ELEMENTS(samplings); i++)
        samplings[i] = tg_sampling_name(i);
    int learner = parse_choice("--learner", learner_name, learners);
    int sampling = parse_choice("--sampling", sampling_name, samplings);
    int features = parse_choice("--features", features_name,
                                (const char *[]){"default", "basic", "multiscale", NULL});
    options->learner = learner;
    options->sampling = sampling;
    options->features = features;
    options->position = position;
    options->smoothing_mm = smoothing_mm;
    return learner < 0 || sampling < 0 || features < 0 ? EXIT_USAGE : EXIT_DONE;
}

static void print_facts(const tg_classifier_facts *f)
{
    g_print("label    samples   held-out Jaccard\n");
    for (size_t k = 0; k < f->class_count; k++) {
        g_print("%5" G_GINT64_FORMAT " %10" G_GINT64_FORMAT "   ", f->labels[k], f->samples[k]);
        if (isnan(f->held_out_jaccard[k]))
            g_print("not measured: label it in more places\n");
        else
            g_print("%.4f\n", f->held_out_jaccard[k]);
    }
    if (!isnan(f->held_out_accuracy))
        g_print("\nHeld-out accuracy: %.4f", f->held_out_accuracy);
    g_print("\nSmoothing: %.3g mm\n\nimportance   feature\n", f->smoothing_mm);
    g_autofree double *left = g_memdup2(f->importance, f->feature_count * sizeof *left);
    for (size_t shown = 0; shown < MIN(f->feature_count, SHOWN_FEATURES); shown++) {
        size_t best = 0;
        for (size_t i = 0; i < f->feature_count; i++)
            best = left[i] > left[best] ? i : best;
        g_print("%9.1f%%   %s\n", 100 * left[best], f->feature_names[best]);
        left[best] = -1;
    }
}

static int run(const invocation *call)
{
    tg_train_options options;
    g_autofree tg_labelled_scan *examples = NULL;
    g_autoptr(tg_classifier) classifier = NULL;
    PARSE(parse_train_options(&options, &examples, call));
    PARSE(parse_choices(&options));
    CHECK(tg_classifier_train(&classifier, examples, call->argument_count / 2, &options));
    CHECK(tg_classifier_write(classifier, call->out));
    char *text = json ? tg_classifier_json(classifier) : NULL;
    if (text)
        g_print("%s", text);
    else
        print_facts(tg_classifier_describe(classifier));
    tg_text_free(text);
    return EXIT_DONE;
}

const command classify_train_command = {
    .name = "classify train",
    .usage = "SCAN LABELS [SCAN LABELS...] --out MODEL",
    .summary = "Learn to classify voxels from labelled scans, slices or scribbles",
    .example =
        "tomogauge classify train scan.nrrd scribbles.nrrd --unlabelled 0 --out implant.model",
    .least_arguments = 2,
    .most_arguments = G_MAXINT,
    .traits = READS_VOLUMES | NEEDS_OUT,
    .options = entries,
    .shared_options = {train_option_table},
    .run = run};
