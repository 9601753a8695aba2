#include "command.h"

static int run(const invocation *call)
{
    const char *from = call->arguments[0], *to = call->arguments[1];
    if (tg_path_is_mesh(to) && !tg_path_is_mesh(from))
        return usage_error(
            "%s is not a mesh; to make a surface from a volume, use 'tomogauge mesh'", from);
    CHECK(tg_input_guard_expect(call->guard, to));
    if (tg_path_is_mesh(from)) {
        g_autoptr(tg_mesh) mesh = NULL;
        CHECK(tg_mesh_read(&mesh, from, &call->read));
        return exit_for(tg_mesh_write(mesh, to));
    }
    g_autoptr(tg_volume) volume = NULL;
    CHECK(tg_volume_read(&volume, from, &call->read));
    return exit_for(tg_volume_write(volume, to));
}

const command convert_command = {
    .name = "convert",
    .usage = "IN OUT",
    .summary = "Write a scan or a mesh in the format that OUT's extension names",
    .example = "tomogauge convert slices/ scan.nrrd --spacing 0.0195",
    .least_arguments = 2,
    .most_arguments = 2,
    .traits = READS_VOLUMES | READS_MESHES,
    .run = run,
};
