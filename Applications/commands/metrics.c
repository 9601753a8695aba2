#include "command.h"

static gboolean as_json;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg_object, tg_object_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_scores, tg_scores_free)

static void print_scores(const tg_scores *scores)
{
    const tg_score *score, *first = tg_scores_at(scores, 0);
    /* The first of several may be one of the others too. */
    size_t start = 0;
    for (size_t i = 1; (score = tg_scores_at(scores, i)); i++)
        start = start || strcmp(score->name, first->name) == 0;
    print_metrics_heading("label");
    for (size_t i = start; (score = tg_scores_at(scores, i)); i++)
        print_metrics_row(score->name, &score->metrics);
    g_print("\n%-16s%9s%14s%10s", "label", "ASSD mm", "reference mL", "test mL");
    if (first->lesions)
        g_print("%15s%8s%7s%8s%13s", "lesions found", "missed", "false", "F1", "lesion Dice");
    for (size_t i = start; (score = tg_scores_at(scores, i)); i++) {
        const tg_lesion_scores *lesions = score->lesions;
        g_print("\n%-16s", score->name);
        print_cell(9, 4, score->assd_mm);
        print_cell(14, 4, score->reference_volume_ml);
        print_cell(10, 4, score->test_volume_ml);
        if (lesions)
            g_print("%15zu%8zu%7zu%8.4f%13.4f", lesions->counts[TG_LESION_FOUND],
                    lesions->counts[TG_LESION_MISSED], lesions->counts[TG_LESION_FALSE],
                    lesions->f1, lesions->dice);
    }
    g_print("\n\nConvention: %s\n", tg_convention_text(first->convention));
}

static int run(const invocation *call)
{
    g_auto(tg_object) reference = {0}, test = {0};
    g_autoptr(tg_scores) scores = NULL;
    CHECK(tg_object_read_pair(&reference, &test, call->arguments[0], call->arguments[1],
                              &call->read));
    g_autofree char *pair = g_strjoinv(" and ", call->arguments);
    CHECK_FOR(pair, tg_score_objects(&scores, &reference, &test, call->options[0]));
    char *json = as_json ? tg_scores_json(scores) : NULL;
    if (json)
        g_print("%s", json);
    else
        print_scores(scores);
    tg_text_free(json);
    return EXIT_DONE;
}

const command metrics_command = {
    .name = "metrics",
    .usage = "REFERENCE TEST",
    .summary = "Overlap and distances between two masks or meshes, as they lie",
    .example = "tomogauge metrics truth.nrrd model.stl --tolerance 0.5 --json",
    .least_arguments = 2,
    .most_arguments = 2,
    .traits = READS_VOLUMES | READS_MESHES,
    .tables = {tg_metrics_option_table},
    .options = (const GOptionEntry[]){OPTION_FLAG("json", &as_json, "Print every metric, as JSON"),
                                      OPTIONS_END},
    .run = run};
