#include "command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_analysis, tg_analysis_free)

static int run(const invocation *call)
{
    g_autoptr(tg_analysis) analysis = NULL;
    CHECK(tg_analyse_file(&analysis, call->arguments[0], call->out, call->options[0]));
    char *summary = tg_analysis_summary(analysis);
    g_autofree char *report = g_build_filename(call->out, "report.html", NULL);
    g_print("%sReport: %s\n", summary, report);
    tg_text_free(summary);
    return EXIT_DONE;
}

const command analyse_command = {
    .name = "analyse",
    .usage = "INPUT --out DIR",
    .summary = "Size, pores, thickness and bone figures, with no reference; or will a mesh print?",
    .example = "tomogauge analyse scan/ --bone --out result",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .tables = {tg_analyse_option_table},
    .run = run};
