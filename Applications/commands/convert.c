#include "command.h"

static char *label;

static int run(const invocation *call)
{
    const char *from = call->arguments[0], *to = call->arguments[1];
    if (tg_path_is_mesh(to) && !tg_path_is_mesh(from))
        return usage_error(
            "%s is not a mesh; to make a surface from a volume, use 'tomogauge mesh'", from);
    CHECK(tg_input_guard_expect(call->guard, to));
    if (tg_path_is_mesh(from) && label)
        return usage_error("%s is a mesh, which has no labels", from);
    if (tg_path_is_mesh(from)) {
        g_autoptr(tg_mesh) mesh = NULL;
        CHECK(tg_mesh_read(&mesh, from, &call->read));
        return exit_for(tg_mesh_write(mesh, to));
    }
    g_autoptr(tg_volume) volume = NULL, mask = NULL;
    CHECK(tg_volume_read(&volume, from, &call->read));
    if (label)
        CHECK_FOR(from, tg_label_mask(&mask, volume, label));
    return exit_for(tg_volume_write(mask ? mask : volume, to));
}

const command convert_command = {
    .name = "convert",
    .usage = "IN OUT",
    .summary = "Write a scan or a mesh in the format that OUT's extension names",
    .example = "tomogauge convert slices/ scan.nrrd --spacing 0.0195",
    .least_arguments = 2,
    .most_arguments = 2,
    .traits = READS_VOLUMES | READS_MESHES,
    .options = (const GOptionEntry[]){OPTION_TEXT("label", &label, "NAME",
                                                  "Write only this label or segment, as a mask"),
                                      OPTIONS_END},
    .run = run,
};
