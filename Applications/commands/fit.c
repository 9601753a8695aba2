#include "command.h"

static gboolean as_json;

static void print_numbers(const char *label, const double *values, int count, const char *unit)
{
    if (isnan(values[0]))
        return;
    g_print("%-10s", label);
    for (int i = 0; i < count; i++)
        g_print(" %.6f", values[i]);
    g_print("%s\n", unit);
}

static int run(const invocation *call)
{
    const char *names[TG_FIT_CONE + 2];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        names[i] = tg_fit_kind_name((tg_fit_kind)i);
    int kind = parse_choice("KIND", call->arguments[0], names);
    if (kind < 0)
        return EXIT_USAGE;
    tg_points *points;
    CHECK(tg_points_read(&points, call->arguments[1]));
    tg_fit_result fit;
    tg_status status = tg_fit(&fit, (tg_fit_kind)kind, points);
    size_t count = points->count;
    tg_points_free(points);
    CHECK_FOR(call->arguments[1], status);
    if (as_json) {
        char *text = tg_fit_json(&fit);
        g_print("%s", text);
        tg_text_free(text);
        return EXIT_DONE;
    }
    g_print("%s fitted to %zu points\n", names[kind], count);
    print_numbers("point", fit.point_mm, 3, " mm");
    print_numbers("direction", fit.direction, 3, "");
    print_numbers("diameter", &fit.diameter_mm, 1, " mm");
    print_numbers("angle", &fit.angle_degrees, 1, " degrees");
    print_numbers("form", &fit.form_mm, 1, " mm, by minimum zone");
    print_numbers("residual", &fit.rms_mm, 1, " mm, root mean square");
    return EXIT_DONE;
}

const command fit_command = {
    .name = "fit",
    .usage = "plane|circle|sphere|cylinder|cone POINTS",
    .summary = "Fit a plane, circle, sphere, cylinder or cone to points",
    .example = "tomogauge fit cylinder bore.csv --json",
    .least_arguments = 2,
    .most_arguments = 2,
    .options = (const GOptionEntry[]){OPTION_FLAG("json", &as_json, "Print JSON"), OPTIONS_END},
    .run = run,
};
