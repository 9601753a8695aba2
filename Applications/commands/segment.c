#include "command.h"

static char *method_name;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_segmentation, tg_segmentation_free)

static int write_classes(const invocation *call, const tg_volume *scan, tg_method method,
                         const tg_segment_options *options)
{
    g_autoptr(tg_volume) labels = NULL;
    double levels[TG_MOST_CLASSES - 1];
    CHECK_FOR(call->arguments[0], tg_segment_classes(&labels, levels, scan, method, options));
    CHECK(tg_volume_write(labels, call->out));
    for (int c = 1; c < options->classes; c++)
        g_print("class %d above %g\n", c, levels[c - 1]);
    return EXIT_DONE;
}

static int run(const invocation *call)
{
    const tg_segment_options *options = call->options[0];
    tg_method method;
    CHECK(tg_method_choose(&method, method_name, options));
    g_autoptr(tg_volume) scan = NULL, mask = NULL;
    g_autoptr(tg_segmentation) segmentation = NULL;
    CHECK(tg_volume_read(&scan, call->arguments[0], &call->read));
    if (tg_method_gives_classes(method, options))
        return write_classes(call, scan, method, options);
    CHECK_FOR(call->arguments[0], tg_segment(&segmentation, scan, method, options));
    CHECK(tg_segmentation_mask(&mask, segmentation));
    CHECK(tg_volume_write(mask, call->out));
    g_print("%s: ", tg_method_name(method));
    if (method != TG_METHOD_CLASSIFIER)
        g_print("level %g, ", tg_segmentation_level(segmentation));
    g_print("volume %g mm3\n", tg_segmentation_volume_mm3(segmentation));
    return EXIT_DONE;
}

const command segment_command = {
    .name = "segment",
    .usage = "SCAN --out MASK",
    .summary = "Segment a scan into a mask, or with --classes into several labels",
    .example = "tomogauge segment scan/ --method otsu --largest --out mask.nrrd",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("method", &method_name, "NAME",
                        "refined (default), otsu, gmm, region-growing, threshold or classifier"),
            OPTIONS_END},
    .tables = {tg_segment_option_table},
    .run = run};
