#include "command.h"

static tg_phantom_options given;
static gboolean holder, padding;
static char *pose_path;
static int subjects;

static void set_defaults(void)
{
    tg_phantom_options_init(&given);
}

static int simulate_thoraxes(const char *folder)
{
    tg_thorax_options options;
    tg_thorax_options_init(&options);
    options.subjects = subjects ? subjects : options.subjects;
    options.spacing_mm = given.voxel_mm != 0 ? given.voxel_mm : options.spacing_mm;
    options.seed = given.seed;
    CHECK(tg_thorax_cohort_write(folder, &options));
    g_print("%d simulated thoraxes, with landmarks, points and groups: %s\n", options.subjects,
            folder);
    return EXIT_DONE;
}

static int simulate_implant(const char *folder)
{
    tg_implant_options options;
    tg_implant_options_init(&options);
    options.seed = given.seed;
    options.width = given.width;
    options.voxel_mm = given.voxel_mm != 0 ? given.voxel_mm : options.voxel_mm;
    options.noise_sd = given.noise_hu;
    CHECK(tg_implant_pair_write(folder, &options));
    g_print("A simulated implant in bone at two times, with labels: %s\n", folder);
    return EXIT_DONE;
}

static int run(const invocation *call)
{
    static const char *const shapes[] = {"sphere", "aneurysm", "face", "thorax", "implant", NULL};
    const char *what = call->arguments[0];
    if (strcmp(what, "thorax") == 0)
        return simulate_thoraxes(call->out);
    if (strcmp(what, "implant") == 0)
        return simulate_implant(call->out);
    g_autoptr(tg_mesh) reference = NULL;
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
    tg_phantom_options options = given;
    options.holder = holder;
    options.padding = padding;
    options.pose = pose_path ? &pose : NULL;
    CHECK_FOR(what, tg_phantom_write(reference, &options, call->out));
    g_print("Simulated scan, reference and true pose: %s\n", call->out);
    return EXIT_DONE;
}

const command phantom_command = {
    .name = "phantom",
    .usage = "sphere|aneurysm|face|thorax|implant|MESH --out DIR",
    .summary = "Simulate a scan of a known shape, with its reference and true pose",
    .example = "tomogauge phantom aneurysm --width 512 --offset 0.02 --seed 7 --out phantom",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_MESHES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION("seed", G_OPTION_ARG_INT64, &given.seed, "N",
                   "Draws the pose and the noise (default: 1)"),
            OPTION_INT("width", &given.width, "VOXELS", "Across the field (default: 256)"),
            OPTION_REAL("voxel", &given.voxel_mm, "MM",
                        "Voxel size (default: so that the part fits)"),
            OPTION_REAL("blur", &given.blur_voxels, "VOXELS", "Sigma of the blur (default: 0.8)"),
            OPTION_REAL("noise", &given.noise_hu, "HU",
                        "SD of the noise; the contrast is 1150 (default: 60)"),
            OPTION_REAL("shading", &given.shading, "SHARE",
                        "Change of contrast from centre to edge, 0 to 0.6"),
            OPTION_REAL("offset", &given.offset_mm, "MM",
                        "Print the part this much too large on every side"),
            OPTION_REAL("scale", &given.scale, "FACTOR",
                        "Print it at this scale; 0.99 is 1% shrinkage"),
            OPTION_TEXT("pose", &pose_path, "FILE",
                        "An ITK transform, or 'none' (default: random)"),
            OPTION_INT(
                "subjects", &subjects, "N",
                "In a thorax cohort, which takes only --voxel and --seed besides (default: 22)"),
            OPTION_FLAG("holder", &holder, "Rest the part on a bed"),
            OPTION_FLAG("padding", &padding, "Pad outside a round field"), OPTIONS_END},
    .set_defaults = set_defaults,
    .run = run};
