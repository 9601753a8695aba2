#include "stage_options.h"

static char *reference, *methods, *save, *title;
static double tolerance_mm = NAN, pass_area = 99, percentile = 99;
static gboolean budget;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_evaluation, tg_evaluation_free)

static int parse_methods(tg_evaluate_options *options)
{
    if (!methods) {
        /* A threshold or a model that the user gives is what the user wants judged. */
        if (isnan(options->segment->threshold) && !options->segment->classifier)
            return EXIT_DONE;
        memmove(options->methods + 1, options->methods,
                options->method_count++ * sizeof *options->methods);
        options->methods[0] =
            options->segment->classifier ? TG_METHOD_CLASSIFIER : TG_METHOD_THRESHOLD;
        return EXIT_DONE;
    }
    g_auto(GStrv) names = g_strsplit(methods, ",", TG_MOST_METHODS);
    for (options->method_count = 0; names[options->method_count]; options->method_count++) {
        int method =
            parse_method("--methods", g_strstrip(names[options->method_count]), options->segment);
        if (method < 0)
            return EXIT_USAGE;
        options->methods[options->method_count] = method;
    }
    return EXIT_DONE;
}

static int parse_save(unsigned *flags)
{
    static const char *const kinds[] = {"masks", "surfaces", "dicom", "all", NULL};
    static const unsigned flags_of_kind[] = {TG_SAVE_MASKS, TG_SAVE_SURFACES, TG_SAVE_DICOM,
                                             TG_SAVE_MASKS | TG_SAVE_SURFACES};
    g_auto(GStrv) names = g_strsplit(save ? save : "", ",", -1);
    for (char **name = names; *name; name++) {
        int kind = parse_choice("--save", *name, kinds);
        if (kind < 0)
            return EXIT_USAGE;
        *flags |= flags_of_kind[kind];
    }
    return EXIT_DONE;
}

static int print_result(const tg_evaluation *evaluation, const char *folder)
{
    static const int exits[] = {EXIT_DONE, EXIT_DONE, EXIT_VERDICT_FAIL, EXIT_INCONCLUSIVE};
    const tg_verdict *verdict = tg_evaluation_verdict(evaluation);
    const tg_method_result *method;
    print_metrics_heading("method");
    for (size_t i = 0; (method = tg_evaluation_method(evaluation, i)); i++)
        print_metrics_row(tg_method_name(method->method), &method->metrics);
    method = tg_evaluation_method(evaluation, 0);
    g_print("\nUncertainty: %.4f mm\n", verdict->uncertainty_mm);
    if (method->foreign_volume_mm3 > 0 || method->unmeasured_area_mm2 > 0)
        g_print("Left out: %.4g mm3 foreign, %.4g mm2 unmeasured\n", method->foreign_volume_mm3,
                method->unmeasured_area_mm2);
    if (verdict->kind)
        g_print("Verdict: %s at %g mm\n", tg_verdict_name(verdict->kind), tolerance_mm);
    for (char **reason = verdict->reasons; *reason; reason++)
        g_print("  %s\n", *reason);
    g_autofree char *report = g_build_filename(folder, "report.html", NULL);
    g_print("Report: %s\n", report);
    fflush(stdout);
    print_diagnosis(tg_evaluation_alignment(evaluation));
    return exits[verdict->kind];
}

static int run(const invocation *call)
{
    if (!reference)
        return usage_error("say which mesh is right with --reference");
    tg_segment_options segment;
    tg_align_options align;
    tg_evaluate_options options;
    tg_evaluate_options_init(&options);
    options.read = &call->read;
    options.segment = &segment;
    options.align = &align;
    options.tolerance_mm = tolerance_mm;
    options.pass_share = pass_area / 100;
    options.percentile = percentile;
    options.budget = budget;
    options.title = title;
    PARSE(parse_segment_options(&segment));
    PARSE(parse_methods(&options));
    PARSE(parse_smoothing_options(&options.smoothing, &options.smoothing_iterations));
    PARSE(parse_save(&options.save));
    PARSE(parse_align_options(&align));
    g_autoptr(tg_evaluation) evaluation = NULL;
    CHECK(tg_evaluate_files(&evaluation, call->arguments[0], reference, call->out, &options));
    return print_result(evaluation, call->out);
}

const command evaluate_command = {
    .name = "evaluate",
    .usage = "SCAN --reference MESH --out DIR",
    .summary = "Segment a scan, align its reference and report the accuracy",
    .example = "tomogauge evaluate scan/ --reference part.stl --tolerance 0.1 --out result",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("reference", &reference, "MESH", "What the part should be"),
            OPTION_REAL("tolerance", &tolerance_mm, "MM", "Give a verdict at this tolerance"),
            OPTION_REAL("pass-area", &pass_area, "PERCENT",
                        "The area that must be within it (default: 99)"),
            OPTION_TEXT("methods", &methods, "LIST",
                        "Of refined, otsu, gmm, region-growing (the default four), threshold and "
                        "classifier; "
                        "the first is judged"),
            OPTION_FLAG("budget", &budget, "Also find where the error comes from"),
            OPTION_REAL("percentile", &percentile, "P",
                        "A further Hausdorff percentile (default: 99)"),
            OPTION_TEXT(
                "save", &save, "LIST",
                "Also write masks, surfaces, all (those two) or dicom (which names the patient)"),
            OPTION_TEXT("title", &title, "TEXT", "The report's title"), OPTIONS_END},
    .shared_options = {align_option_table, segment_option_table, smoothing_option_table},
    .run = run};
