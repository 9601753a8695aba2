#include "command.h"

static gint64 label;
static double tolerance_mm = NAN, percentile = 99;
static gboolean as_json, every_label;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg_object, tg_object_clear)

static int run(const invocation *call)
{
    if (label && every_label)
        return usage_error("give either --label or --every-label");
    g_auto(tg_object) reference = {0}, test = {0};
    CHECK(tg_object_read_pair(&reference, &test, call->arguments[0], call->arguments[1],
                              &call->read));
    g_autofree int64_t *labels = NULL;
    size_t label_count = 0;
    if (every_label)
        CHECK(tg_labels_list(&labels, &label_count, &reference, &test));

    tg_metrics_options options;
    tg_metrics_options_init(&options);
    options.tolerance_mm = tolerance_mm;
    options.percentile = percentile;
    g_autofree tg_metrics *metrics = g_new(tg_metrics, label_count + 1);
    for (size_t i = 0; i <= label_count; i++) {
        options.label = i ? labels[i - 1] : label;
        CHECK(tg_measure(&metrics[i], &reference, &test, &options));
    }
    if (as_json) {
        char *json = tg_metrics_json(metrics, labels, label_count);
        g_print("%s", json);
        tg_text_free(json);
        return EXIT_DONE;
    }
    print_metrics_heading("label");
    for (size_t i = 0; i <= label_count; i++) {
        g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, i ? labels[i - 1] : label);
        print_metrics_row(i || label ? name : "all", &metrics[i]);
    }
    return EXIT_DONE;
}

const command metrics_command = {
    .name = "metrics",
    .usage = "REFERENCE TEST",
    .summary = "Overlap and distances between two masks or meshes, as they lie",
    .example = "tomogauge metrics truth.nrrd model.stl --tolerance 0.5 --json",
    .least_arguments = 2,
    .most_arguments = 2,
    .traits = READS_VOLUMES | READS_MESHES,
    .options =
        (const GOptionEntry[]){
            OPTION("label", G_OPTION_ARG_INT64, &label, "N",
                   "Measure this label (default: all as one)"),
            OPTION_FLAG("every-label", &every_label, "Also measure each label by itself"),
            OPTION_REAL("tolerance", &tolerance_mm, "MM",
                        "For surface Dice and the area within it"),
            OPTION_REAL("percentile", &percentile, "P",
                        "A further Hausdorff percentile (default: 99)"),
            OPTION_FLAG("json", &as_json, "Print every metric, as JSON"), OPTIONS_END},
    .run = run};
