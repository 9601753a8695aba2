#include "command.h"

static int run(const invocation *call)
{
    tg_shape_summary s;
    CHECK(tg_shape_build(&s, (const char *const *)call->arguments, call->out, call->options[0]));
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
    .tables = {tg_shape_option_table},
    .run = run};
