#include "command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_database, tg_database_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_reconstruction, tg_reconstruction_free)

static char *method, *group, *bed_normal;
static double alpha = NAN, noise_mm = NAN, bed_mm = NAN;
static int seed;

static void print_fit(const tg_reconstruction *fit)
{
    g_print("%s: %zu points (%zu landmarks), missed by %.2g mm on average\n", fit->method,
            fit->point_count, fit->landmark_count, fit->mean_miss_mm);
    for (const tg_fitted_surface *s = fit->surfaces; s < fit->surfaces + fit->surface_count; s++)
        if (s->sd_mm && s->label)
            g_print("organ %" G_GINT64_FORMAT ": standard deviation %.2g mm\n", s->label,
                    s->mean_sd_mm);
        else if (s->sd_mm)
            g_print("skin: standard deviation %.2g mm\n", s->mean_sd_mm);
    if (!isnan(fit->next_point_gain))
        g_print("digitise next near %.0f, %.0f, %.0f (removes %.0f%% of the variance)\n",
                fit->next_point_mm[0], fit->next_point_mm[1], fit->next_point_mm[2],
                100 * fit->next_point_gain);
}

static int run(const invocation *call)
{
    tg_reconstruct_options options;
    tg_reconstruct_options_init(&options);
    options.method = method;
    options.group = group;
    options.alpha = isnan(alpha) ? options.alpha : alpha;
    options.noise_mm = isnan(noise_mm) ? options.noise_mm : noise_mm;
    options.bed_level_mm = bed_mm;
    options.seed = seed;
    if (bed_normal && isnan(bed_mm))
        return usage_error("--bed-normal needs --bed");
    if (bed_normal && parse_numbers(options.bed_normal, 3, 3, "--bed-normal", bed_normal) < 0)
        return EXIT_USAGE;
    g_autoptr(tg_database) database = NULL;
    g_autoptr(tg_reconstruction) fit = NULL;
    tg_points *points;
    CHECK(tg_database_read(&database, call->arguments[0]));
    CHECK(tg_points_read(&points, call->arguments[1]));
    tg_status status = tg_reconstruct(&fit, database, points, &options);
    tg_points_free(points);
    CHECK_FOR(call->arguments[1], status);
    CHECK(tg_reconstruction_write(fit, call->out));
    print_fit(fit);
    return EXIT_DONE;
}

const command reconstruct_fit_command = {
    .name = "reconstruct fit",
    .usage = "DB POINTS --out DIR",
    .summary = "Estimate a body and its organs from a few points on the skin",
    .example = "tomogauge reconstruct fit database points.csv --bed 112 --out patient",
    .least_arguments = 2,
    .most_arguments = 2,
    .traits = NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("method", &method, "NAME",
                        "posterior (default), 7A, 9A, 7AA, F3, F7, F12, F12A, F12AS, M1, M2, M3, "
                        "M3S or SDM"),
            OPTION_TEXT("group", &group, "NAME", "Learn from this group alone"),
            OPTION_REAL("bed", &bed_mm, "MM", "The level of the bed along its normal"),
            OPTION_TEXT("bed-normal", &bed_normal, "X,Y,Z", "Points into the bed (default: 0,1,0)"),
            OPTION_REAL("noise", &noise_mm, "MM",
                        "The digitiser's standard deviation (default: 1)"),
            OPTION_REAL("alpha", &alpha, "WEIGHT",
                        "Of landmarks, except in posterior (default: 0.5)"),
            OPTION_INT("seed", &seed, "N", "Draws the model for 7A, 9A, F3, F7 and F12"),
            OPTIONS_END},
    .run = run};
