#include "command.h"

static char *pose_path, *inserts_path;
static int subjects;

static int simulate_thoraxes(const char *folder, const tg_phantom_options *given)
{
    tg_thorax_options options;
    tg_thorax_options_init(&options);
    options.subjects = subjects ? subjects : options.subjects;
    options.spacing_mm = given->voxel_mm != 0 ? given->voxel_mm : options.spacing_mm;
    options.seed = given->seed;
    CHECK(tg_thorax_cohort_write(folder, &options));
    g_print("%d simulated thoraxes, with landmarks, points and groups: %s\n", options.subjects,
            folder);
    return EXIT_DONE;
}

static int simulate_implant(const char *folder, const tg_phantom_options *given)
{
    tg_implant_options options;
    tg_implant_options_init(&options);
    options.seed = given->seed;
    options.width = given->width;
    options.voxel_mm = given->voxel_mm != 0 ? given->voxel_mm : options.voxel_mm;
    options.noise_sd = given->noise_hu;
    CHECK(tg_implant_pair_write(folder, &options));
    g_print("A simulated implant in bone at two times, with labels: %s\n", folder);
    return EXIT_DONE;
}

static int run(const invocation *call)
{
    static const char *const shapes[] = {"sphere", "aneurysm", "face", "bracket",
                                         "thorax", "implant",  NULL};
    const tg_phantom_options *given = call->options[0];
    const char *what = call->arguments[0];
    if (strcmp(what, "thorax") == 0)
        return simulate_thoraxes(call->out, given);
    if (strcmp(what, "implant") == 0)
        return simulate_implant(call->out, given);
    g_autoptr(tg_mesh) reference = NULL, inserts = NULL;
    if (tg_path_is_mesh(what)) {
        CHECK(tg_mesh_read(&reference, what, &call->read));
    } else {
        int shape = parse_choice("SHAPE, if it is not a mesh file,", what, shapes);
        if (shape < 0)
            return EXIT_USAGE;
        CHECK(tg_phantom_shape_mesh(&reference, shape));
    }
    tg_transform pose = tg_transform_identity();
    if (pose_path && strcmp(pose_path, "none") != 0)
        CHECK(tg_transform_read(&pose, pose_path));
    if (inserts_path)
        CHECK(tg_mesh_read(&inserts, inserts_path, &call->read));
    tg_phantom_options options = *given;
    options.inserts = inserts;
    options.pose = pose_path ? &pose : NULL;
    CHECK_FOR(what, tg_phantom_write(reference, &options, call->out));
    g_print("Simulated scan, reference and true pose: %s\n", call->out);
    return EXIT_DONE;
}

const command phantom_command = {
    .name = "phantom",
    .usage = "sphere|aneurysm|face|bracket|thorax|implant|MESH --out DIR",
    .summary = "Simulate a scan of a known shape, with its reference and true pose",
    .example = "tomogauge phantom bracket --material titanium --crack 0.1 --seed 7 --out phantom",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_MESHES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("pose", &pose_path, "FILE",
                        "An ITK transform, or 'none' (default: random)"),
            OPTION_INT(
                "subjects", &subjects, "N",
                "In a thorax cohort, which takes only --voxel and --seed besides (default: 22)"),
            OPTION_TEXT("inserts", &inserts_path, "MESH",
                        "With --material: bodies of --insert-material, in the part's frame"),
            OPTIONS_END},
    .tables = {tg_phantom_option_table},
    .run = run};
