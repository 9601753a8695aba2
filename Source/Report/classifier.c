#include "Report/classifier.h"

#include "Classification/classifier.h"
#include "Report/turntable.h"

static const char *const SCAN_KEYS[] = {"same_scan", "second_scan"};
static const char *const SCAN_NAMES[] = {"Same scan", "Second scan"};

/* Other seeds move a mean Jaccard index by about this much. */
static const double CLEAR_LEAD = 0.02;

#define EACH_RUN(run, s)                                                                           \
    for (const tg__classifier_run *(run) = (s)->runs; (run) < (s)->runs + G_N_ELEMENTS((s)->runs); \
         (run)++)

char *tg_classifier_json(const tg_classifier *classifier)
{
    const tg_classifier_facts *f = &classifier->facts;
    json_t *classes = json_array(), *features = json_array();
    for (size_t k = 0; k < f->class_count; k++)
        json_array_append_new(classes,
                              json_pack("{sI sI so sf}", "label", (json_int_t)f->labels[k],
                                        "samples", (json_int_t)f->samples[k], "held_out_jaccard",
                                        tg__json_number(f->held_out_jaccard[k]), "weight",
                                        classifier->weights[k]));
    for (size_t i = 0; i < f->feature_count; i++)
        json_array_append_new(features, json_pack("{ss so}", "name", f->feature_names[i],
                                                  "importance", tg__json_number(f->importance[i])));
    g_autoptr(json_t) all =
        json_pack("{si ss so sf so so}", "format", 1, "learner", tg_learner_name(f->learner),
                  "held_out_accuracy", tg__json_number(f->held_out_accuracy), "smoothing_mm",
                  f->smoothing_mm, "classes", classes, "features", features);
    return tg__json_dump(all);
}

char *tg__classifier_study_text(const tg__classifier_study *s)
{
    GString *text = g_string_new(NULL);
    size_t classes = s->class_count, columns = s->scan_count * classes;
    g_string_printf(text, "%-9s %-11s", "learner", "sampling");
    for (size_t i = 0; i < columns; i++)
        g_string_append_printf(text, " %4s %-3" G_GINT64_FORMAT, i < classes ? "same" : "2nd",
                               s->labels[i % classes]);
    g_string_append(text, "  learn s  slice ms  model kB\n");
    EACH_RUN(run, s)
    {
        g_string_append_printf(text, "%-9s %-11s", tg_learner_name(run->learner),
                               tg_sampling_name(run->sampling));
        for (size_t i = 0; i < columns; i++)
            g_string_append_printf(text, " %8.3f", run->jaccard[i / classes][i % classes]);
        g_string_append_printf(text, " %8.3f %9.2f %9.1f\n", run->learning_seconds,
                               1e3 * run->slice_seconds, (double)run->model_bytes / 1e3);
    }
    return g_string_free(text, false);
}

static tg__table *runs_table(const tg__classifier_study *s, bool in_words)
{
    size_t classes = s->class_count, columns = s->scan_count * classes;
    tg__table *table = in_words ? tg__table_new("Learner", "Sampling", NULL)
                                : tg__table_new("learner", "sampling", NULL);
    for (size_t i = 0; i < columns; i++)
        tg__table_cells(table, "o",
                        in_words
                            ? json_sprintf("%s, label %" G_GINT64_FORMAT, SCAN_NAMES[i >= classes],
                                           s->labels[i % classes])
                            : json_sprintf("%s_%" G_GINT64_FORMAT, i < classes ? "same" : "second",
                                           s->labels[i % classes]));
    if (in_words)
        tg__table_cells(table, "sss", "Learning (s)", "A slice (ms)", "Model (kB)");
    else
        tg__table_cells(table, "sss", "learning_s", "slice_ms", "model_kb");
    EACH_RUN(run, s)
    {
        tg__table_row(table, "ss", tg_learner_name(run->learner), tg_sampling_name(run->sampling));
        for (size_t i = 0; i < columns; i++)
            tg__table_cells(table, "f", run->jaccard[i / classes][i % classes]);
        tg__table_cells(table, "fff", run->learning_seconds, 1e3 * run->slice_seconds,
                        (double)run->model_bytes / 1e3);
    }
    return table;
}

static json_t *results_of(const tg__classifier_study *s)
{
    json_t *results = tg__results_new("classify study"), *labels = json_array(),
           *runs = json_array();
    for (size_t k = 0; k < s->class_count; k++)
        json_array_append_new(labels, json_integer(s->labels[k]));
    EACH_RUN(run, s)
    {
        json_t *entry =
            json_pack("{ss ss sI s{sf sf}}", "learner", tg_learner_name(run->learner), "sampling",
                      tg_sampling_name(run->sampling), "model_bytes", (json_int_t)run->model_bytes,
                      "seconds", "learning", run->learning_seconds, "slice", run->slice_seconds);
        for (size_t i = 0; i < MIN(s->scan_count, G_N_ELEMENTS(SCAN_KEYS)); i++)
            json_object_set_new(entry, SCAN_KEYS[i],
                                tg__json_numbers(run->jaccard[i], s->class_count));
        json_array_append_new(runs, entry);
    }
    json_object_update_new(results, json_pack("{sf so so}", "sample", s->sample_share, "labels",
                                              labels, "runs", runs));
    for (size_t i = 0; i < s->scan_count; i++)
        tg__withhold_identifiers(json_object_get(results, "provenance"), s->scans[i]->identifiers);
    return results;
}

static void add_answer(tg__page *page, const tg__classifier_study *s)
{
    const tg__classifier_run *best = &s->runs[s->best], *second = &s->runs[s->second_best];
    bool is_clear = best->mean_jaccard - second->mean_jaccard > CLEAR_LEAD;
    g_autofree char *headline =
        g_strdup_printf("%s with %s sampling overlaps best", tg_learner_name(best->learner),
                        tg_sampling_name(best->sampling));
    g_autoptr(json_t) lines = json_pack(
        "[os]",
        json_sprintf("Its mean Jaccard index is %.3f; %s with %s sampling has %.3f%s.",
                     best->mean_jaccard, tg_learner_name(second->learner),
                     tg_sampling_name(second->sampling), second->mean_jaccard,
                     is_clear ? "" : ", so another seed could change the order"),
        s->scan_count > 1
            ? "That is on one second scan, which nothing was learned from."
            : "That is on the scan that they learned from, which flatters them; give a second.");
    tg__page_banner(page, is_clear && s->scan_count > 1 ? "plain" : "inconclusive", headline,
                    lines);
}

/* One column of the table, as a bar for each sampling in a group for each learner. */
static void add_bars(tg__page *page, const tg__table *table, size_t column, const char *title,
                     const char *unit)
{
    json_t *plot = tg__plot_new(title, "Learner", unit);
    for (size_t sampling = 0; sampling < TG__SAMPLINGS; sampling++) {
        json_t *x = json_array(), *y = json_array();
        for (size_t row = 1 + sampling; row < json_array_size(table); row += TG__SAMPLINGS) {
            json_array_append(x, json_array_get(json_array_get(table, row), 0));
            json_array_append(y, json_array_get(json_array_get(table, row), column));
        }
        tg__plot_add(plot, tg_sampling_name(sampling + 1), "bars", x, y);
    }
    tg__page_widget(page, "plot", plot, NULL);
}

static void add_scores(tg__page *page, const tg__classifier_study *s)
{
    g_autoptr(tg__table) table = runs_table(s, true);
    size_t column = 2;
    tg__page_section(page, "Overlap");
    tg__page_text(page,
                  "Jaccard's index of each label, learned from %g%% of the first scan. The forest "
                  "sees multi-scale features; the others see position, intensity and gradient "
                  "magnitude.",
                  100 * s->sample_share);
    for (; column < 2 + s->scan_count * s->class_count; column++)
        add_bars(page, table, column,
                 json_string_value(json_array_get(json_array_get(table, 0), column)),
                 "Jaccard index");
    tg__page_section(page, "Cost");
    add_bars(page, table, column, "Learning", "Time (s)");
    add_bars(page, table, column + 1, "Classifying a slice, with its features", "Time (ms)");
    add_bars(page, table, column + 2, "Model", "Size (kB)");
    tg__page_section(page, "Every run");
    tg__page_table(page, table);
}

static void add_turns(tg__page *page, const tg__classifier_study *s)
{
    tg__page_section(page, SCAN_NAMES[s->scan_count > 1]);
    tg__page_text(page, "The forest with balanced sampling, the others with stratified.");
    for (size_t i = 0; i < G_N_ELEMENTS(s->turns); i++) {
        const char *caption = i ? tg_learner_name(i - 1) : "reference";
        if (s->turns[i])
            tg__page_turntable(page, s->turns[i], 1, caption);
        else
            tg__page_text(page, "%s: nothing but background.", caption);
    }
}

tg_status tg__write_classifier_study(tg__output *output, const tg__classifier_study *study)
{
    g_autoptr(json_t) results = results_of(study);
    g_autoptr(tg__table) table = runs_table(study, false);
    g_autoptr(tg__page) page =
        tg__page_new("Voxel classifiers compared", "Every learner by every sampling");
    add_answer(page, study);
    add_scores(page, study);
    add_turns(page, study);
    TG_TRY(tg__table_write(output, "runs.csv", table));
    TG_TRY(tg__results_write(output, results));
    return tg__page_write(output, page, results);
}
