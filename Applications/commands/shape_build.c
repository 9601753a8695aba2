#include "command.h"

static char *landmarks, *features;
static int label, iterations = G_MININT;
static double model_radius;
static gboolean features_only, keep_size, skip_unusable, paper_files;

static const GOptionEntry entries[] = {
    OPTION_INT("label", &label, "N", "The label to model (default: all that are not 0)"),
    OPTION_TEXT("landmarks", &landmarks, "N|FILE",
                "162, 642 (default), 2562, 10242, 40962, or a mesh of the unit sphere"),
    OPTION_INT("iterations", &iterations, "N", "The most iterations (default 1200)"),
    OPTION_REAL("model-radius", &model_radius, "VOXELS",
                "The shapes' radius in voxels, which sets the noise"),
    OPTION_TEXT("features", &features, "KIND",
                "Also match curvature, or files (NAME.txt beside each mesh)"),
    OPTION_FLAG("features-only", &features_only, "Match the features and not position"),
    OPTION_FLAG("keep-size", &keep_size, "Count size as part of shape"),
    OPTION_FLAG("skip-unusable", &skip_unusable,
                "Leave out shapes that cannot be read or repaired"),
    OPTION_FLAG("paper-files", &paper_files, "Also write .pts, .fce, .par and feature files"),
    OPTIONS_END};

static int run(const invocation *call)
{
    int kind =
        parse_choice("--features", features, (const char *[]){"none", "curvature", "files", NULL});
    if (kind < 0)
        return EXIT_USAGE;
    tg_shape_options options;
    tg_shape_options_init(&options);
    gint64 count;
    if (landmarks && g_ascii_string_to_signed(landmarks, 10, G_MININT, G_MAXINT, &count, NULL))
        options.landmarks = (int)count;
    else
        options.landmark_path = landmarks;
    if (iterations != G_MININT)
        options.iterations = iterations;
    options.read = &call->read;
    options.label = label;
    options.model_radius_voxels = model_radius;
    options.features = kind;
    options.features_only = features_only;
    options.keep_size = keep_size;
    options.skip_unusable = skip_unusable;
    options.paper_files = paper_files;

    tg_shape_summary s;
    CHECK(tg_shape_build(&s, (const char *const *)call->arguments, call->out, &options));
    g_print("subjects           %zu (%zu repaired, %zu outlying)\n", s.subjects, s.repaired,
            s.outliers);
    g_print("landmarks          %zu, after %zu iterations\n", s.landmarks, s.iterations);
    if (s.modes_for_95_percent)
        g_print("modes for 95%%      %zu (the first holds %.1f%%)\n", s.modes_for_95_percent,
                100 * s.first_mode_share);
    g_print("left-out error     %.3g mm (%.3g mm before the warps)\n", s.generalisation_mm,
            s.generalisation_before_mm);
    g_print("worst coverage     %.3g mm\n", s.worst_coverage_mm);
    return EXIT_DONE;
}

const command shape_build_command = {
    .name = "shape build",
    .usage = "INPUT... --out DIR",
    .summary = "Build a statistical shape model from meshes or label volumes",
    .example = "tomogauge shape build labels/*.nii.gz --label 1 --out model",
    .least_arguments = 1,
    .most_arguments = G_MAXINT,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .options = entries,
    .run = run};
