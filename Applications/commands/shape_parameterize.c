#include "command.h"

static int label;
static gboolean conformal, curvature;

static const GOptionEntry entries[] = {
    OPTION_INT("label", &label, "N", "The label to map (default: all that are not 0)"),
    OPTION_FLAG("conformal", &conformal, "Keep angles, and leave areas uncorrected"),
    OPTION_FLAG("curvature", &curvature, "Also write the shape index and curvedness"), OPTIONS_END};

static int run(const invocation *call)
{
    tg_shape_options options;
    tg_shape_options_init(&options);
    options.read = &call->read;
    options.label = label;
    options.conformal = conformal;
    options.features = curvature ? TG_SHAPE_CURVATURE : TG_SHAPE_NO_FEATURES;
    tg_shape_map_summary map;
    CHECK(tg_shape_parameterize(&map, call->arguments[0], call->out, &options));
    g_print("vertices           %zu\nangle distortion   %.3g\narea distortion    %.3g\n",
            map.vertices, map.angle_distortion, map.area_distortion);
    return EXIT_DONE;
}

const command shape_parameterize_command = {
    .name = "shape parameterize",
    .usage = "INPUT --out MAP.vtp|MAP.pts|SPHERE.ply",
    .summary = "Map a shape to the unit sphere, with no folds",
    .example = "tomogauge shape parameterize mandible.stl --out map.vtp",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .options = entries,
    .run = run};
