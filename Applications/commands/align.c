#include "stage_options.h"

static char *reference_path, *moved_path;

static int ffd_grid;

static tg_status deform(tg_mesh *mesh, const tg_mesh *onto)
{
    tg_ffd_options options;
    tg_ffd_options_init(&options);
    options.grid_size = ffd_grid;
    tg_ffd *ffd;
    tg_status status = tg_ffd_register(&ffd, mesh, onto, &options);
    if (status == TG_OK)
        tg_ffd_apply(mesh, ffd);
    tg_ffd_free(ffd);
    return status;
}

static int run(const invocation *call)
{
    if (!reference_path)
        return usage_error("say which mesh is to move with --reference");
    if (ffd_grid && !moved_path && !tg_path_is_mesh(call->out))
        return usage_error(
            "a pose cannot hold a deformation: give --ffd a mesh as --out or --moved");
    tg_alignment found;
    tg_mesh *surfaces[2] = {0};
    if (moved_path)
        CHECK(tg_input_guard_expect(call->guard, moved_path));
    bool moves = moved_path || tg_path_is_mesh(call->out);
    CHECK(tg_align_files(&found, moves ? surfaces : NULL, call->arguments[0], reference_path,
                         call->options[0], call->options[1], &call->read));
    g_autoptr(tg_mesh) scanned = surfaces[0], reference = surfaces[1];
    if (moves)
        tg_mesh_transform(reference, &found.reference_to_scan);
    if (ffd_grid)
        CHECK(deform(reference, scanned));
    if (moved_path)
        CHECK(tg_mesh_write(reference, moved_path));
    tg_transform of_file = tg_pose_of_file(&found.reference_to_scan, reference_path, &call->read);
    CHECK(tg_path_is_mesh(call->out) ? tg_mesh_write(reference, call->out)
                                     : tg_transform_write(&of_file, call->out));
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
            OPTIONS_END},
    .tables = {tg_align_option_table, tg_segment_option_table},
    .run = run};
