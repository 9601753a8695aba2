/* The experiment of Lopez-Sanchez et al.: every learner by every sampling, on the scan that it
 * learned from and on a second one. */
#include "Jobs/Classify/classify_files.h"

#include "Jobs/Render/render_files.h"
#include "Metrics/deviation.h"

enum {
    TURN_FRAMES = 18,
    TURN_SIZE = 360,
};
static const double PAPER_SAMPLE = 0.01;
static const char *const scan_keys[] = {"same_scan", "second_scan"};
static const char *const scan_names[] = {"Same scan", "Second scan"};

typedef struct study {
    tg__shelf shelf;
    tg_train_options options;
    size_t count;
    const tg_volume *scans[2], *truths[2];
    json_t *runs;
    tg__table *table;
    GString *text;
    tg__page *page;
    tg_classifier_facts classes;
    int64_t sizes[TG__MOST_CLASSES];           /* of each class in the last scan */
    tg_volume *shown[TG_LEARNER_LOGISTIC + 1]; /* each learner's labels for the last scan */
} study;

static void study_clear(study *s)
{
    tg__shelf_clear(&s->shelf);
    json_decref(s->runs);
    json_decref(s->table);
    g_string_free(s->text, true);
    tg__page_free(s->page);
    for (size_t i = 0; i < G_N_ELEMENTS(s->shown); i++)
        tg_volume_free(s->shown[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(study, study_clear)

/* The paper's Overlap Metric, which is Jaccard's, over the labelled voxels. */
static tg_status find_overlaps(double *out, const study *s, const tg_volume *truth,
                               const tg_volume *found)
{
    g_autoptr(tg__mask) unlabelled = NULL;
    if (s->options.has_unlabelled)
        TG_TRY(tg__mask_of_value(&unlabelled, truth, s->options.unlabelled));
    for (size_t k = 0; k < s->classes.class_count; k++) {
        g_autoptr(tg__mask) a = NULL, b = NULL;
        TG_TRY(tg__mask_of_value(&a, truth, s->classes.labels[k]));
        TG_TRY(tg__mask_of_value(&b, found, s->classes.labels[k]));
        if (unlabelled)
            tg__mask_combine(b, TG__AND_NOT, unlabelled);
        out[k] = tg__voxel_metrics(a, b, tg__grid_voxels(&truth->grid)).jaccard;
    }
    return TG_OK;
}

static void begin_tables(study *s)
{
    s->table = tg__table_new("learner", "sampling", NULL);
    g_string_printf(s->text, "%-9s %-11s", "learner", "sampling");
    for (size_t i = 0; i < s->count; i++)
        for (size_t k = 0; k < s->classes.class_count; k++) {
            tg__table_cells(
                s->table, "o",
                json_sprintf("%s_%" G_GINT64_FORMAT, i ? "second" : "same", s->classes.labels[k]));
            g_string_append_printf(s->text, " %4s %-3" G_GINT64_FORMAT, i ? "2nd" : "same",
                                   s->classes.labels[k]);
        }
    tg__table_cells(s->table, "sss", "learning_s", "slice_ms", "model_kb");
    g_string_append(s->text, "  learn s  slice ms  model kB\n");
}

static tg_status score_run(study *s, json_t *run, double *slice_seconds,
                           const tg_classifier *classifier, bool is_shown)
{
    for (size_t i = 0; i < MIN(s->count, G_N_ELEMENTS(scan_keys)); i++) {
        g_auto(tg_classification) result = {0};
        double start = tg__seconds(), overlaps[TG__MOST_CLASSES] = {0};
        TG_TRY(s->shelf.examples.blame(tg_classify(&result, classifier, s->scans[i], NULL), i,
                                       &s->shelf));
        *slice_seconds += (tg__seconds() - start) / (double)(s->scans[i]->grid.size[2] * s->count);
        TG_TRY(find_overlaps(overlaps, s, s->truths[i], result.labels));
        json_object_set_new(run, scan_keys[i], tg__json_numbers(overlaps, s->classes.class_count));
        for (size_t k = 0; k < s->classes.class_count; k++) {
            tg__table_cells(s->table, "f", overlaps[k]);
            g_string_append_printf(s->text, " %8.3f", overlaps[k]);
        }
        if (is_shown && i + 1 == s->count)
            s->shown[classifier->facts.learner] = g_steal_pointer(&result.labels);
    }
    return TG_OK;
}

static tg_status run_one(study *s, tg_learner learner, tg_sampling sampling)
{
    tg_train_options asked = s->options, options;
    asked.learner = learner;
    asked.sampling = sampling;
    asked.hold_out = learner == TG_LEARNER_FOREST;
    TG_TRY(tg__train_options(&options, &asked));
    tg__shelf first = {0};
    g_autoptr(tg_classifier) classifier = NULL;
    double learning_seconds, slice_seconds = 0;
    TG_TRY(tg__shelf_init(&first, &(tg_labelled_scan){.scan = s->scans[0], .labels = s->truths[0]},
                          1, NULL));
    tg_status status = tg__train(&classifier, &learning_seconds, &first.examples, &options);
    tg__shelf_clear(&first);
    TG_TRY(status);
    s->classes = classifier->facts;
    if (!s->table)
        begin_tables(s);

    g_autoptr(GBytes) bytes = tg__classifier_bytes(classifier);
    double size = (double)g_bytes_get_size(bytes);
    json_t *run = json_pack("{ss ss sI}", "learner", tg_learner_name(learner), "sampling",
                            tg_sampling_name(sampling), "model_bytes", (json_int_t)size);
    json_array_append_new(s->runs, run);
    tg__table_row(s->table, "ss", tg_learner_name(learner), tg_sampling_name(sampling));
    g_string_append_printf(s->text, "%-9s %-11s", tg_learner_name(learner),
                           tg_sampling_name(sampling));
    TG_TRY(score_run(s, run, &slice_seconds, classifier,
                     sampling == (learner == TG_LEARNER_FOREST ? TG_SAMPLING_BALANCED
                                                               : TG_SAMPLING_STRATIFIED)));
    json_object_set_new(run, "seconds",
                        json_pack("{sf sf}", "learning", learning_seconds, "slice", slice_seconds));
    tg__table_cells(s->table, "fff", learning_seconds, 1e3 * slice_seconds, size / 1e3);
    g_string_append_printf(s->text, " %8.3f %9.2f %9.1f\n", learning_seconds, 1e3 * slice_seconds,
                           size / 1e3);
    return TG_OK;
}

/* One column of the table, as a bar for each sampling in a group for each learner. */
static void add_bars(const study *s, size_t column, const char *title, const char *unit)
{
    json_t *plot = tg__plot_new(title, "", unit);
    for (size_t sampling = 0; sampling < TG_SAMPLING_BALANCED; sampling++) {
        json_t *x = json_array(), *y = json_array();
        for (size_t row = 1 + sampling; row < json_array_size(s->table);
             row += TG_SAMPLING_BALANCED) {
            json_array_append(x, json_array_get(json_array_get(s->table, row), 0));
            json_array_append(y, json_array_get(json_array_get(s->table, row), column));
        }
        tg__plot_add(plot, tg_sampling_name(sampling + 1), "bars", x, y);
    }
    tg__page_widget(s->page, "plot", plot, NULL);
}

static void add_scores(const study *s)
{
    size_t column = 2;
    tg__page_section(s->page, "Overlap");
    tg__page_text(s->page,
                  "Jaccard's index of each label, learned from %g%% of the first scan. The forest "
                  "sees multi-scale "
                  "features; the others see position, intensity and gradient magnitude.",
                  100 * s->options.sample_share);
    for (size_t i = 0; i < s->count; i++)
        for (size_t k = 0; k < s->classes.class_count; k++) {
            g_autofree char *title =
                g_strdup_printf("%s, label %" G_GINT64_FORMAT, scan_names[i], s->classes.labels[k]);
            add_bars(s, column++, title, "overlap");
        }
    tg__page_section(s->page, "Cost");
    add_bars(s, column, "Learning", "seconds");
    add_bars(s, column + 1, "Classifying a slice, with its features", "milliseconds");
    add_bars(s, column + 2, "Model", "kB");
    tg__page_table(s->page, s->table);
}

/* The commonest label is left out, and the next is a haze unless it is the only other. */
static tg_status add_rendering(const study *s, const tg_volume *labels, const char *caption)
{
    tg_material materials[TG__MOST_CLASSES];
    size_t count = 0, colours;
    const uint32_t *palette = tg__palette_colours(&colours, TG__CATEGORIES);
    for (size_t k = 0; k < s->classes.class_count; k++) {
        size_t commoner = 0;
        for (size_t j = 0; j < s->classes.class_count; j++)
            commoner += s->sizes[j] > s->sizes[k] || (s->sizes[j] == s->sizes[k] && j < k);
        if (commoner)
            materials[count++] =
                (tg_material){(double)s->classes.labels[k], palette[(commoner - 1) % colours],
                              commoner == 1 && s->classes.class_count > 2 ? 0.012 : 1};
    }
    tg_render_options options;
    tg_render_options_init(&options);
    options.size = TURN_SIZE;
    options.classes = true;
    options.materials = materials;
    options.material_count = count;
    g_autoptr(tg_renderer) renderer = NULL;
    tg_status status = tg_renderer_new(&renderer, labels, &options);
    if (status != TG_ERROR_INPUT)
        return status == TG_OK ? tg__add_turntable(s->page, NULL, renderer, TURN_FRAMES, caption)
                               : status;
    tg__page_text(s->page, "%s: nothing but background.", caption);
    return TG_OK;
}

static tg_status add_renderings(study *s)
{
    const tg_volume *truth = s->truths[s->count - 1];
    for (size_t k = 0; k < s->classes.class_count; k++) {
        g_autoptr(tg__mask) mask = NULL;
        TG_TRY(tg__mask_of_value(&mask, truth, s->classes.labels[k]));
        s->sizes[k] = tg__mask_count(mask);
    }
    tg__page_section(s->page, scan_names[s->count - 1]);
    tg__page_text(s->page,
                  "The forest with balanced sampling, the others with stratified. Drag to turn.");
    TG_TRY(add_rendering(s, truth, "reference"));
    for (tg_learner learner = 0; tg_learner_name(learner); learner++)
        TG_TRY(add_rendering(s, s->shown[learner], tg_learner_name(learner)));
    return TG_OK;
}

static tg_status write_study(tg__output *output, study *s)
{
    g_autoptr(json_t) results = tg__results_new("classify study");
    json_t *labels = json_array();
    for (size_t k = 0; k < s->classes.class_count; k++)
        json_array_append_new(labels, json_integer(s->classes.labels[k]));
    json_object_update_new(results, json_pack("{sf so sO}", "sample", s->options.sample_share,
                                              "labels", labels, "runs", s->runs));
    for (size_t i = 0; i < s->count; i++)
        tg__withhold_identifiers(json_object_get(results, "provenance"), s->scans[i]->identifiers);
    s->page = tg__page_new("Voxel classifiers compared", "Every learner by every sampling");
    add_scores(s);
    TG_TRY(add_renderings(s));
    TG_TRY(tg__table_write(output, "runs.csv", s->table));
    TG_TRY(tg__results_write(output, results));
    TG_TRY(tg__page_write(output, s->page, results));
    return tg__output_commit(output);
}

tg_status tg_classify_study(char **table, const tg_labelled_scan *examples, size_t count,
                            const char *folder, const tg_train_options *options)
{
    g_auto(study) s = {.count = count, .runs = json_array(), .text = g_string_new(NULL)};
    g_autoptr(tg__output) output = NULL;
    if (table)
        *table = NULL;
    if (count < 1 || count > 2)
        return tg__fail(TG_ERROR_ARGUMENT, "a study takes one labelled scan or two");
    TG_TRY(tg__train_options(&s.options, options));
    s.options.features = options ? options->features : TG_FEATURES_DEFAULT;
    s.options.sample_share = s.options.sample_share ? s.options.sample_share : PAPER_SAMPLE;
    TG_TRY(tg__output_folder(&output, folder, "classify-study"));
    TG_TRY(tg__shelf_init(&s.shelf, examples, count, s.options.read));
    for (size_t i = 0; i < count; i++)
        TG_TRY(s.shelf.examples.load(&s.scans[i], &s.truths[i], i, &s.shelf));
    for (tg_learner learner = 0; tg_learner_name(learner); learner++)
        for (tg_sampling sampling = TG_SAMPLING_RANDOM; tg_sampling_name(sampling); sampling++)
            TG_TRY(run_one(&s, learner, sampling));
    TG_TRY(write_study(output, &s));
    if (table)
        *table = g_strdup(s.text->str);
    return TG_OK;
}
