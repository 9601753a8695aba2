#include "command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_shape_model, tg_shape_model_free)

enum {
    MOST_SCORES = 2000
};

static char *scores_text;
static gboolean at_random;
static int seed = 1;

static const GOptionEntry entries[] = {
    OPTION_TEXT("scores", &scores_text, "SD,...",
                "Standard deviations along each mode (default: the mean)"),
    OPTION_FLAG("random", &at_random, "Draw the scores that are not given"),
    OPTION_INT("seed", &seed, "N", "For --random (default 1)"), OPTIONS_END};

static int run(const invocation *call)
{
    static double scores[MOST_SCORES];
    g_autoptr(tg_shape_model) model = NULL;
    g_autoptr(tg_mesh) mesh = NULL;
    CHECK(tg_shape_model_read(&model, call->arguments[0]));
    size_t drawn = at_random ? MIN(tg_shape_model_modes(model), MOST_SCORES) : 0;
    tg_shape_random_scores(scores, drawn, seed);
    int given = scores_text ? parse_numbers(scores, 1, MOST_SCORES, "--scores", scores_text) : 0;
    if (given < 0)
        return EXIT_USAGE;
    CHECK(tg_shape_sample(&mesh, model, scores, MAX(drawn, (size_t)given)));
    return exit_for(tg_mesh_write(mesh, call->out));
}

const command shape_sample_command = {
    .name = "shape sample",
    .usage = "MODEL --out MESH",
    .summary = "Make a shape from a shape model",
    .example = "tomogauge shape sample model --scores 2,-1 --out long.stl",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = NEEDS_OUT,
    .options = entries,
    .run = run};
