#include "command.h"

static int run(const invocation *call)
{
    g_autoptr(tg_mesh) result = NULL;
    tg_surface_change change;
    CHECK(tg_surface_of_file(&result, &change, call->arguments[0], call->options[0]));
    tg_mesh_facts facts;
    CHECK(tg_mesh_describe(&facts, result));
    CHECK(tg_mesh_write(result, call->out));
    g_print("%zu triangles, %zu %s, %s, area %g mm2", result->triangle_count, facts.pieces,
            facts.pieces == 1 ? "piece" : "pieces", facts.closed ? "closed" : "open",
            facts.area_mm2);
    g_print(facts.closed ? ", volume %g mm3\n" : "\n", facts.volume_mm3);
    if (!isnan(change.mean_mm))
        g_print("The surface moved by %.3g mm on average and %.3g mm at most\n", change.mean_mm,
                change.greatest_mm);
    return EXIT_DONE;
}

const command mesh_command = {
    .name = "mesh",
    .usage = "INPUT --out MESH",
    .summary = "A closed, printable surface from a scan or a mask; or smooth and thin a mesh",
    .example = "tomogauge mesh scan/ --largest --smooth 20 --triangles 100000 --out part.stl",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .tables = {tg_surface_option_table},
    .run = run};
