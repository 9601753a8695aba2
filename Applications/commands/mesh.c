#include "stage_options.h"

static char *method_name;
static int triangles;
static gint64 label = -1;

static int run(const invocation *call)
{
    const tg_segment_options *options = call->options[0];
    tg_smoothing smoothing;
    int iterations;
    PARSE(parse_smoothing_options(&smoothing, &iterations));
    tg_method method;
    CHECK(tg_method_choose(&method, method_name, options));
    if (triangles < 0)
        return usage_error("--triangles takes a count, not %d", triangles);
    g_autoptr(tg_mesh) mesh = NULL, fewer = NULL;
    PARSE(read_surface(&mesh, call->arguments[0], &call->read, label, method, options));
    CHECK(tg_mesh_smooth(mesh, smoothing, iterations));
    if (triangles)
        CHECK(tg_mesh_decimate(&fewer, mesh, triangles));
    const tg_mesh *result = fewer ? fewer : mesh;
    tg_mesh_facts facts;
    CHECK(tg_mesh_describe(&facts, result));
    CHECK(tg_mesh_write(result, call->out));
    g_print("%zu triangles, %zu %s, %s, area %g mm2", result->triangle_count, facts.pieces,
            facts.pieces == 1 ? "piece" : "pieces", facts.closed ? "closed" : "open",
            facts.area_mm2);
    g_print(facts.closed ? ", volume %g mm3\n" : "\n", facts.volume_mm3);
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
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("method", &method_name, "NAME",
                        "refined (default), otsu, gmm, region-growing or threshold"),
            OPTION("label", G_OPTION_ARG_INT64, &label, "N",
                   "The input is labels: mesh this one, or with 0 all"),
            OPTION_INT("triangles", &triangles, "N", "Decimate to about N triangles"), OPTIONS_END},
    .shared_options = {smoothing_option_table},
    .tables = {tg_segment_option_table},
    .run = run};
