#include "command.h"

static int label, modes;
static gboolean keep_sides;

static const GOptionEntry entries[] = {
    OPTION_INT("label", &label, "N", "The label to take (default: all that are not 0)"),
    OPTION_INT("modes", &modes, "N",
               "Modes to score (default: those that hold 95% of the variance)"),
    OPTION_FLAG("keep-sides", &keep_sides, "Do not mirror a shape of the other side"), OPTIONS_END};

static int run(const invocation *call)
{
    if (modes < 0)
        return usage_error("--modes takes 1 or more, not %d", modes);
    tg_shape_options options;
    tg_shape_options_init(&options);
    options.read = &call->read;
    options.label = label;
    options.keep_sides = keep_sides;
    tg_shape_model *model;
    tg_shape_projection *p;
    CHECK(tg_shape_model_read(&model, call->arguments[0]));
    tg_status status = tg_shape_project(&p, model, call->arguments[1], modes, call->out, &options);
    tg_shape_model_free(model);
    CHECK(status);
    g_print("scores (SD)       ");
    for (size_t m = 0; m < p->modes; m++)
        g_print(" %.2f", p->scores_sd[m]);
    g_print("\nMahalanobis        %.3g\nrebuilt to         %.3g mm on average, %.3g mm at most\n",
            p->mahalanobis_distance, p->mean_distance_mm, p->largest_distance_mm);
    tg_shape_projection_free(p);
    return EXIT_DONE;
}

const command shape_project_command = {.name = "shape project",
                                       .usage = "MODEL INPUT --out DIR",
                                       .summary = "Score a new shape against a shape model",
                                       .example =
                                           "tomogauge shape project model new.nii.gz --out scored",
                                       .least_arguments = 2,
                                       .most_arguments = 2,
                                       .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
                                       .options = entries,
                                       .run = run};
