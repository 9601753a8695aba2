#include "command.h"

static char *reference_path, *moved_path, **carried_paths, *carried_folder;
static int ffd_grid;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_ffd, tg_ffd_free)

static tg_status find_deformation(tg_ffd **out, const tg_mesh *mesh, const tg_mesh *onto)
{
    tg_ffd_options options;
    tg_ffd_options_init(&options);
    options.grid_size = ffd_grid;
    return tg_ffd_register(out, mesh, onto, &options);
}

static int run(const invocation *call)
{
    if (!reference_path)
        return usage_error("say which mesh is to move with --reference");
    if (!carried_paths != !carried_folder)
        return usage_error("--carry and --carried go together");
    tg_alignment found;
    tg_mesh *surfaces[2] = {0};
    if (moved_path)
        CHECK(tg_input_guard_expect(call->guard, moved_path));
    bool moves = ffd_grid || moved_path || tg_path_is_mesh(call->out);
    CHECK(tg_align_files(&found, moves ? surfaces : NULL, call->arguments[0], reference_path,
                         call->options[0], call->options[1], &call->read));
    g_autoptr(tg_mesh) scanned = surfaces[0], reference = surfaces[1];
    if (moves)
        tg_mesh_transform(reference, &found.reference_to_scan);
    g_autoptr(tg_ffd) ffd = NULL;
    if (ffd_grid)
        CHECK(find_deformation(&ffd, reference, scanned));
    tg_mapping mapping = {found.reference_to_scan, ffd, reference};
    if (carried_paths)
        CHECK(tg_mapping_carry_files(&mapping, (const char *const *)carried_paths, carried_folder,
                                     call->arguments[0], &call->read));
    mapping.pose = tg_pose_of_file(&mapping.pose, reference_path, &call->read);
    if (!tg_path_is_mesh(call->out))
        CHECK(tg_mapping_write(&mapping, call->out));
    if (ffd)
        tg_ffd_apply(reference, ffd);
    if (moved_path)
        CHECK(tg_mesh_write(reference, moved_path));
    if (tg_path_is_mesh(call->out))
        CHECK(tg_mesh_write(reference, call->out));
    for (int row = 0; row < 4; row++) {
        const double *m = found.reference_to_scan.m[row];
        g_print("%12.8f %12.8f %12.8f %13.6f\n", m[0], m[1], m[2], m[3]);
    }
    g_print("free rotations %d, scale %.5f %.5f %.5f (not applied)\n", found.free_rotations,
            found.scale[0], found.scale[1], found.scale[2]);
    if (!ffd_grid)
        print_diagnosis(&found);
    return EXIT_DONE;
}

const command align_command = {
    .name = "align",
    .usage = "MEASURED --reference NOMINAL --out POSE.tfm",
    .summary = "Find the pose that puts a reference on a scan, mesh, point cloud or mask",
    .example = "tomogauge align scanned.stl --reference part.stl --out pose.tfm --moved placed.stl",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("reference", &reference_path, "NOMINAL",
                        "The mesh, mask or scan that moves"),
            OPTION_TEXT("moved", &moved_path, "MESH", "Also write it where it lands"),
            OPTION_INT("ffd", &ffd_grid, "N",
                       "Then deform it, with N control points along its length, such as 16"),
            OPTION_TEXTS("carry", &carried_paths, "FILE",
                         "Points, a mesh or labels that move with it; may be repeated"),
            OPTION_TEXT("carried", &carried_folder, "DIR", "Where to write those"), OPTIONS_END},
    .tables = {tg_align_option_table, tg_segment_option_table},
    .run = run};
