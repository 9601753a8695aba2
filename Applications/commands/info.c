#include "command.h"

static gboolean as_json;

static int run(const invocation *call)
{
    char *text;
    CHECK(tg_info(&text, call->arguments[0], as_json ? TG_INFO_JSON : TG_INFO_TEXT, &call->read));
    console_clear();
    fputs(text, stdout);
    tg_text_free(text);
    return EXIT_DONE;
}

const command info_command = {
    .name = "info",
    .usage = "PATH",
    .summary = "Say what a scan, a study folder, a mesh or a list of points holds",
    .example = "tomogauge info study/ --json",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES,
    .options = (const GOptionEntry[]){OPTION_FLAG("json", &as_json, "Print JSON"), OPTIONS_END},
    .run = run,
};
