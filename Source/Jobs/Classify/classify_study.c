/* The experiment of Lopez-Sanchez et al.: every learner by every sampling, on the scan that it
 * learned from and on a second one. */
#include "Jobs/Classify/classify_files.h"

#include "Jobs/Render/render_files.h"
#include "Metrics/deviation.h"
#include "Report/classifier.h"

enum {
    TURN_FRAMES = 18, /* 20 degrees apart */
    TURN_PIXELS = 360
};
static const double PAPER_SAMPLE = 0.01;  /* the share of the voxels that the paper learns from */
static const double HAZE_OPACITY = 0.012; /* what lies inside still shows */

typedef struct study {
    tg__example_cache cache;
    tg_train_options options;
    const tg_volume *truths[2];
    int64_t sizes[TG__MOST_CLASSES]; /* of each class in the last scan */
    tg_volume *shown[TG__LEARNERS];  /* each learner's labels for the last scan */
    tg__classifier_study found;
} study;

static void study_clear(study *s)
{
    tg__example_cache_clear(&s->cache);
    for (size_t i = 0; i < G_N_ELEMENTS(s->shown); i++)
        tg_volume_free(s->shown[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(s->found.turns); i++)
        g_clear_pointer(&s->found.turns[i], g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(study, study_clear)

/* The paper's Overlap Metric, which is Jaccard's, over the labelled voxels. */
static tg_status find_overlaps(double *out, const study *s, const tg_volume *truth,
                               const tg_volume *found)
{
    g_autoptr(tg__mask) unlabelled = NULL;
    if (s->options.has_unlabelled)
        TG_TRY(tg__mask_of_value(&unlabelled, truth, s->options.unlabelled));
    for (size_t k = 0; k < s->found.class_count; k++) {
        g_autoptr(tg__mask) a = NULL, b = NULL;
        TG_TRY(tg__mask_of_value(&a, truth, s->found.labels[k]));
        TG_TRY(tg__mask_of_value(&b, found, s->found.labels[k]));
        if (unlabelled)
            tg__mask_combine(b, TG__AND_NOT, unlabelled);
        out[k] = tg__voxel_metrics(a, b, tg__grid_voxels(&truth->grid)).jaccard;
    }
    return TG_OK;
}

static tg_status score_run(tg__classifier_run *run, study *s, const tg_classifier *classifier)
{
    const tg__classifier_study *found = &s->found;
    bool is_shown = run->sampling == (run->learner == TG_LEARNER_FOREST ? TG_SAMPLING_BALANCED
                                                                        : TG_SAMPLING_STRATIFIED);
    for (size_t i = 0; i < found->scan_count; i++) {
        g_auto(tg_classification) result = {0};
        double start = tg__seconds();
        TG_TRY(s->cache.examples.blame(tg_classify(&result, classifier, found->scans[i], NULL), i,
                                       &s->cache));
        run->slice_seconds +=
            (tg__seconds() - start) / (double)(found->scans[i]->grid.size[2] * found->scan_count);
        TG_TRY(find_overlaps(run->jaccard[i], s, s->truths[i], result.labels));
        if (is_shown && i + 1 == found->scan_count)
            s->shown[run->learner] = g_steal_pointer(&result.labels);
    }
    for (size_t k = 0; k < found->class_count; k++)
        run->mean_jaccard += run->jaccard[found->scan_count - 1][k] / (double)found->class_count;
    return TG_OK;
}

static tg_status run_one(study *s, size_t number)
{
    tg__classifier_run *run = &s->found.runs[number];
    tg_train_options asked = s->options, options;
    asked.learner = run->learner = number / TG__SAMPLINGS;
    asked.sampling = run->sampling = TG_SAMPLING_RANDOM + number % TG__SAMPLINGS;
    asked.hold_out = run->learner == TG_LEARNER_FOREST;
    TG_TRY(tg__train_options(&options, &asked));
    g_auto(tg__example_cache) first = {0};
    g_autoptr(tg_classifier) classifier = NULL;
    tg_labelled_scan example = {.scan = s->found.scans[0], .labels = s->truths[0]};
    TG_TRY(tg__example_cache_init(&first, &example, 1, NULL));
    TG_TRY(tg__train(&classifier, &run->learning_seconds, &first.examples, &options));
    s->found.class_count = classifier->facts.class_count;
    memcpy(s->found.labels, classifier->facts.labels, sizeof s->found.labels);
    g_autoptr(GBytes) bytes = tg__classifier_bytes(classifier);
    run->model_bytes = g_bytes_get_size(bytes);
    return score_run(run, s, classifier);
}

static size_t best_run(const tg__classifier_study *found, size_t except)
{
    size_t best = except == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(found->runs); i++)
        if (i != except && found->runs[i].mean_jaccard > found->runs[best].mean_jaccard)
            best = i;
    return best;
}

/* The commonest label is left out, and the next is a haze unless it is the only other. */
static tg_status draw_labels(GPtrArray **out, const study *s, const tg_volume *labels)
{
    tg_material materials[TG__MOST_CLASSES];
    size_t count = 0, colours;
    const uint32_t *palette = tg__palette_colours(&colours, TG__CATEGORIES);
    for (size_t k = 0; k < s->found.class_count; k++) {
        size_t commoner = 0;
        for (size_t j = 0; j < s->found.class_count; j++)
            commoner += s->sizes[j] > s->sizes[k] || (s->sizes[j] == s->sizes[k] && j < k);
        if (commoner)
            materials[count++] =
                (tg_material){(double)s->found.labels[k], palette[(commoner - 1) % colours],
                              commoner == 1 && s->found.class_count > 2 ? HAZE_OPACITY : 1};
    }
    tg_render_options options;
    tg_render_options_init(&options);
    options.size = TURN_PIXELS;
    options.classes = true;
    options.materials = materials;
    options.material_count = count;
    g_autoptr(tg_renderer) renderer = NULL;
    tg_status status = tg_renderer_new(&renderer, labels, &options);
    if (status == TG_ERROR_INPUT) /* nothing but background */
        return TG_OK;
    return status == TG_OK ? tg__draw_turn(out, renderer, TURN_FRAMES) : status;
}

static tg_status draw_all(study *s)
{
    const tg_volume *truth = s->truths[s->found.scan_count - 1];
    for (size_t k = 0; k < s->found.class_count; k++) {
        g_autoptr(tg__mask) mask = NULL;
        TG_TRY(tg__mask_of_value(&mask, truth, s->found.labels[k]));
        s->sizes[k] = tg__mask_count(mask);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(s->found.turns); i++)
        TG_TRY(draw_labels(&s->found.turns[i], s, i ? s->shown[i - 1] : truth));
    return TG_OK;
}

tg_status tg_classify_study(char **table, const tg_labelled_scan *examples, size_t count,
                            const char *folder, const tg_train_options *options)
{
    g_auto(study) s = {.found.scan_count = count};
    g_autoptr(tg__output) output = NULL;
    if (table)
        *table = NULL;
    if (count < 1 || count > 2)
        return tg__fail(TG_ERROR_ARGUMENT, "a study takes one labelled scan or two");
    TG_TRY(tg__train_options(&s.options, options));
    s.options.features = options ? options->features : TG_FEATURES_DEFAULT;
    s.options.sample_share = s.options.sample_share ? s.options.sample_share : PAPER_SAMPLE;
    s.found.sample_share = s.options.sample_share;
    TG_TRY(tg__output_folder(&output, folder, "classify-study"));
    TG_TRY(tg__example_cache_init(&s.cache, examples, count, s.options.read));
    for (size_t i = 0; i < count; i++)
        TG_TRY(s.cache.examples.load(&s.found.scans[i], &s.truths[i], i, &s.cache));
    for (size_t i = 0; i < G_N_ELEMENTS(s.found.runs); i++)
        TG_TRY(run_one(&s, i));
    s.found.best = best_run(&s.found, SIZE_MAX);
    s.found.second_best = best_run(&s.found, s.found.best);
    TG_TRY(draw_all(&s));
    TG_TRY(tg__write_classifier_study(output, &s.found));
    TG_TRY(tg__output_commit(output));
    if (table)
        *table = tg__classifier_study_text(&s.found);
    return TG_OK;
}
