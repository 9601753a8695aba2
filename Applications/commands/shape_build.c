#include "command.h"

static int run(const invocation *call)
{
    char *summary;
    CHECK(tg_shape_build_summarised(&summary, (const char *const *)call->arguments, call->out,
                                    call->options[0]));
    g_print("%s", summary);
    tg_text_free(summary);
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
