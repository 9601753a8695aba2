#include "command.h"

static void print_standings(const tg_comparison *comparison)
{
    g_print("%zu cases, %zu label%s, %zu regions; ranked by %s\n", comparison->case_count,
            comparison->label_count, comparison->label_count == 1 ? "" : "s",
            comparison->region_count, comparison->metric);
    g_print("%-20s %9s %8s %9s %8s %8s %8s\n", "algorithm", "mean rank", "first in", "median",
            "failures", "far off", comparison->region_count ? "best on" : "");
    for (size_t a = 0; a < comparison->algorithm_count; a++) {
        const tg_standing *s = &comparison->standings[a];
        g_print("%-20s %9.2f %7.0f%% %9.4g %8zu %8zu", s->name, s->mean_rank, 100 * s->first_share,
                s->median, s->failures, tg_comparison_far_off(comparison, a));
        if (comparison->region_count)
            g_print(" %7.0f%%", 100 * s->best_share);
        g_print("\n");
    }
}

static int run(const invocation *call)
{
    tg_compare_options *options = call->options[0];
    if (call->arguments[0])
        options->source = call->arguments[0];
    tg_comparison *comparison;
    CHECK(tg_compare(&comparison, call->out, options));
    print_standings(comparison);
    g_print("Convention: %s\n", tg_convention_text(options->convention));
    tg_comparison_free(comparison);
    return EXIT_DONE;
}

const command compare_command = {
    .name = "compare",
    .usage = "(--reference DIR --algorithm NAME=DIR... | MANIFEST.csv | BATCH_DIR) --out DIR",
    .summary = "Rank segmentation algorithms over a cohort, and show where each is best",
    .example =
        "tomogauge compare --reference truth --algorithm unet=a --algorithm atlas=b --out result",
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .tables = {tg_compare_option_table},
    .run = run};
