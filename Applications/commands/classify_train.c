#include "command.h"

enum {
    SHOWN_FEATURES = 8
};

static gboolean json;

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
    g_autofree tg_labelled_scan *examples = labelled_scans(call);
    g_autoptr(tg_classifier) classifier = NULL;
    if (!examples)
        return EXIT_USAGE;
    CHECK(tg_classifier_train(&classifier, examples, call->argument_count / 2, call->options[0]));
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
    .tables = {tg_train_option_table},
    .options =
        (const GOptionEntry[]){
            OPTION_FLAG("json", &json, "Print the accuracy and every feature's importance as JSON"),
            OPTIONS_END},
    .run = run};
