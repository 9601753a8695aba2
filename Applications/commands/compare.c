#include "command.h"

enum {
    MOST_MERGED_LABELS = 256
};

static char *reference, **algorithms, *labels, *rank_by, **excluded;
static double tolerance_mm = NAN, surface_tolerance_mm = NAN;
static int regions, seed;
static gboolean every_label, no_regions;

static void print_standings(const tg_comparison *comparison)
{
    g_print("%zu cases, %zu label%s, %zu regions; ranked by %s\n", comparison->case_count,
            comparison->label_count, comparison->label_count == 1 ? "" : "s",
            comparison->region_count, comparison->metric);
    g_print("%-20s %9s %8s %9s %8s %8s\n", "algorithm", "mean rank", "first in", "median",
            "failures", comparison->region_count ? "best on" : "");
    for (size_t a = 0; a < comparison->algorithm_count; a++) {
        const tg_standing *s = &comparison->standings[a];
        g_print("%-20s %9.2f %7.0f%% %9.4g %8zu", s->name, s->mean_rank, 100 * s->first_share,
                s->median, s->failures);
        if (comparison->region_count)
            g_print(" %7.0f%%", 100 * s->best_share);
        g_print("\n");
    }
}

static int run(const invocation *call)
{
    tg_compare_options options;
    tg_compare_options_init(&options);
    options.algorithm_count = algorithms ? g_strv_length(algorithms) : 0;
    g_autofree tg_algorithm *given = g_new(tg_algorithm, options.algorithm_count);
    for (size_t a = 0; a < options.algorithm_count; a++) {
        char *equals = strchr(algorithms[a], '=');
        if (!equals || !equals[1])
            return usage_error("--algorithm takes NAME=DIR, not '%s'", algorithms[a]);
        *equals = 0;
        given[a] = (tg_algorithm){algorithms[a], equals + 1};
    }
    int64_t merged[MOST_MERGED_LABELS];
    options.every_label = every_label;
    int count = parse_labels(merged, MOST_MERGED_LABELS, "--label", labels);
    if (count < 0)
        return EXIT_USAGE;
    options.labels = merged;
    options.label_count = count;
    options.algorithms = given;
    options.reference = reference;
    options.source = call->arguments[0];
    options.rank_by = rank_by;
    options.tolerance_mm = tolerance_mm;
    options.surface_tolerance_mm = surface_tolerance_mm;
    options.regional = !no_regions;
    options.regions = regions;
    options.excluded = (const char *const *)excluded;
    options.seed = seed;
    options.read = &call->read;
    tg_comparison *comparison;
    CHECK(tg_compare(&comparison, call->out, &options));
    print_standings(comparison);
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
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("reference", &reference, "DIR",
                        "The ground truth, or 'consensus' for STAPLE"),
            OPTION_TEXTS("algorithm", &algorithms, "NAME=DIR",
                         "One algorithm's results; repeat it"),
            OPTION_TEXT("label", &labels, "N", "One label, or several to merge, such as 1,2"),
            OPTION_FLAG("every-label", &every_label, "Compare each label by itself"),
            OPTION_TEXT("rank-by", &rank_by, "METRIC", "Such as dice (default: mean_distance_mm)"),
            OPTION_REAL("tolerance", &tolerance_mm, "MM",
                        "Algorithms this near a region's best are best too"),
            OPTION_REAL("surface-tolerance", &surface_tolerance_mm, "MM", "For surface Dice"),
            OPTION_INT("regions", &regions, "N",
                       "How many regions (default: chosen from the data)"),
            OPTION_FLAG("no-regions", &no_regions, "Only the global comparison"),
            OPTION_TEXTS("exclude", &excluded, "CASE",
                         "Leave a case out of the regions; repeat it"),
            OPTION_INT("seed", &seed, "N", "For the bootstrap"), OPTIONS_END},
    .run = run};
