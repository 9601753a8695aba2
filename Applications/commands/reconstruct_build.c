#include "command.h"

enum {
    MOST_ORGANS = 64
};

static char *organs, *groups, *landmarks;
static int vertices;

static int run(const invocation *call)
{
    int64_t labels[MOST_ORGANS];
    int count = parse_labels(labels, MOST_ORGANS, "--organs", organs);
    if (count < 0)
        return EXIT_USAGE;
    tg_database_options options;
    tg_database_options_init(&options);
    options.organs = labels;
    options.organ_count = count;
    options.vertices = vertices ? vertices : options.vertices;
    options.groups_path = groups;
    options.landmarks_folder = landmarks;
    options.read = &call->read;
    tg_database *database;
    CHECK(tg_database_build(&database, (const char *const *)call->arguments, call->argument_count,
                            &options));
    tg_status status = tg_database_write(database, call->out);
    if (status == TG_OK)
        g_print("%zu subjects; the template fits them to %.3g mm on average\n",
                tg_database_subject_count(database), tg_database_residual_mm(database));
    tg_database_free(database);
    return exit_for(status);
}

const command reconstruct_build_command = {
    .name = "reconstruct build",
    .usage = "SUBJECT... [--organs LABELS] --out DB",
    .summary = "Build a database of bones, or of bodies and organs, from label volumes or meshes",
    .example = "tomogauge reconstruct build labels/*.nrrd --organs 2,3 --out database",
    .least_arguments = 1,
    .most_arguments = G_MAXINT,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("organs", &organs, "LABELS",
                        "The organs' labels, such as 2,3 (default: none)"),
            OPTION_TEXT("groups", &groups, "CSV", "A table with the columns name and group"),
            OPTION_TEXT("landmarks", &landmarks, "DIR", "A file of named points for each subject"),
            OPTION_INT("vertices", &vertices, "N", "Vertices of the outer surface (default: 2500)"),
            OPTIONS_END},
    .run = run};
