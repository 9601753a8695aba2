#include "command.h"

static char *reference;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_evaluation, tg_evaluation_free)

static void print_characteristics(const tg_evaluation *evaluation)
{
    const size_t most = 40;
    tg_characteristic c;
    for (size_t i = 0; tg_evaluation_characteristic(&c, evaluation, i); i++) {
        if (i == most) {
            g_print("The report has the rest.\n");
            return;
        }
        if (i == 0)
            g_print("\n%-16s %9s %8s %9s %9s  %-12s  name\n", "characteristic", "value", "U",
                    "lower", "upper", "verdict");
        g_print("%-16s", c.kind);
        const double numbers[] = {c.value, c.uncertainty, c.lower, c.upper};
        for (int k = 0; k < 4; k++)
            if (isnan(numbers[k]))
                g_print(" %*s", k == 1 ? 8 : 9, "-");
            else
                g_print(" %*.3f", k == 1 ? 8 : 9, numbers[k]);
        g_print("  %-12s  %s\n", tg_verdict_name(c.verdict), c.name);
    }
}

static int print_result(const tg_evaluation *evaluation, const char *folder, double tolerance_mm)
{
    static const int exits[] = {EXIT_DONE, EXIT_DONE, EXIT_VERDICT_FAIL, EXIT_INCONCLUSIVE};
    const tg_verdict *verdict = tg_evaluation_verdict(evaluation);
    const tg_method_result *method;
    print_metrics_heading("method");
    for (size_t i = 0; (method = tg_evaluation_method(evaluation, i)); i++)
        print_metrics_row(tg_method_name(method->method), &method->metrics);
    print_characteristics(evaluation);
    method = tg_evaluation_method(evaluation, 0);
    g_print("\nUncertainty: %.4f mm (median)\nCoverage: %.1f%% of the reference\n",
            verdict->uncertainty_mm, 100 * tg_evaluation_coverage(evaluation));
    if (method->foreign_volume_mm3 > 0 || method->unmeasured_area_mm2 > 0)
        g_print("Left out: %.4g mm3 foreign, %.4g mm2 unmeasured\n", method->foreign_volume_mm3,
                method->unmeasured_area_mm2);
    if (verdict->kind && isnan(tolerance_mm))
        g_print("Verdict: %s\n", tg_verdict_name(verdict->kind));
    else if (verdict->kind)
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
        return usage_error("say what the part should be with --reference");
    const tg_evaluate_options *options = call->options[0];
    g_autoptr(tg_evaluation) evaluation = NULL;
    CHECK(tg_evaluate_files(&evaluation, call->arguments[0], reference, call->out, options));
    return print_result(evaluation, call->out, options->tolerance_mm);
}

const command evaluate_command = {
    .name = "evaluate",
    .usage = "MEASURED --reference NOMINAL --out DIR",
    .summary = "Judge a scan, mesh, point cloud or mask against its reference",
    .example = "tomogauge evaluate scan/ --reference part.stl --tolerance 0.1 --out result",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | READS_MESHES | NEEDS_OUT,
    .options =
        (const GOptionEntry[]){
            OPTION_TEXT("reference", &reference, "NOMINAL",
                        "What the part should be: a mesh, STEP, a mask or a scan"),
            OPTIONS_END},
    .tables = {tg_evaluate_option_table},
    .run = run};
