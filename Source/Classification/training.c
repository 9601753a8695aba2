#include "Classification/training.h"
#include "Core/options.h"

enum {
    KEPT_VOXELS = 128 << 20, /* up to so many, the examples stay in memory throughout */
    DENSE_BORDERS = 200
};
/* A class with more of its samples in one fold cannot be held out. */
static const double MOST_IN_ONE_FOLD = 0.8;

/* What one tile of an example gave. */
typedef struct harvest {
    GArray *picks, *trial_picks;
    float *values; /* for each pick its features; later for each trial pick its votes */
} harvest;

typedef struct lesson {
    const struct course *course;
    size_t first_slice;
    const tg_volume *labels;
    tg__context *context;
    tg__fold_map folds;
    tg__tiling tiling;
    harvest *harvests;
} lesson;

typedef struct course {
    const tg__examples *examples;
    const tg_train_options *options;
    tg_classifier *classifier, *trial_classifier;
    tg__census census;
    tg__lottery lottery;
    lesson *lessons;
    int64_t voxels;
    tg__task tile_task;
    tg__samples samples;
    bool held_out[TG__MOST_CLASSES];
    tg__trial_votes trial;
} course;

#define EACH_HARVEST(h, c)                                                                         \
    for (const lesson *l_ = (c)->lessons; l_ < (c)->lessons + (c)->examples->count; l_++)          \
        for (harvest * (h) = l_->harvests; (h) && (h) < l_->harvests + l_->tiling.count; (h)++)

static void course_clear(course *c)
{
    if (c->lessons)
        EACH_HARVEST(h, c)
        {
            g_clear_pointer(&h->picks, g_array_unref);
            g_clear_pointer(&h->trial_picks, g_array_unref);
            g_free(h->values);
        }
    for (size_t i = 0; c->lessons && i < c->examples->count; i++) {
        tg__context_free(c->lessons[i].context);
        g_free(c->lessons[i].harvests);
        c->examples->release(i, c->examples->payload);
    }
    tg_classifier_free(c->classifier);
    tg_classifier_free(c->trial_classifier);
    g_array_unref(c->census.slices);
    g_free(c->lessons);
    g_free(c->samples.values);
    g_free(c->samples.classes);
    g_free(c->samples.folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(course, course_clear)

void tg_train_options_init(tg_train_options *options)
{
    *options = (tg_train_options){.version = TG_TRAIN_OPTIONS_VERSION,
                                  .direction = true,
                                  .normalise = true,
                                  .hold_out = true,
                                  .trees = 48,
                                  .smoothing_mm = NAN,
                                  .seed = 1};
}

tg_status tg__train_options(tg_train_options *o, const tg_train_options *given)
{
    tg_train_options_init(o);
    if (given) {
        TG_TRY(tg__check_version(given->version, TG_TRAIN_OPTIONS_VERSION, "tg_train_options"));
        *o = *given;
    }
    if (!tg_learner_name(o->learner) || !tg_sampling_name(o->sampling) ||
        (unsigned)o->features > TG_FEATURES_MULTISCALE)
        return tg__fail(TG_ERROR_ARGUMENT, "there is no such learner, sampling or set of features");
    if (!(o->sample_share >= 0 && o->sample_share <= 1))
        return tg__fail(TG_ERROR_ARGUMENT, "--sample takes a share up to 1, such as 0.01, not %g",
                        o->sample_share);
    if (o->trees < TG__FOLDS || o->trees > TG__MOST_TREES)
        return tg__fail(TG_ERROR_ARGUMENT, "--trees takes %d to %d, not %d", TG__FOLDS,
                        TG__MOST_TREES, o->trees);
    if (!(o->scale_mm >= 0) || o->smoothing_mm < 0)
        return tg__fail(TG_ERROR_ARGUMENT, "--scale and --smoothing take millimetres, not below 0");
    bool is_forest = o->learner == TG_LEARNER_FOREST;
    if (!o->sampling)
        o->sampling = is_forest ? TG_SAMPLING_BALANCED : TG_SAMPLING_RANDOM;
    if (!o->features)
        o->features = is_forest ? TG_FEATURES_MULTISCALE : TG_FEATURES_BASIC;
    return TG_OK;
}

static tg_status begin_classifier(course *c, const tg_volume *scan)
{
    const tg_train_options *o = c->options;
    double voxel_mm = tg__voxel_size_mm(&scan->grid);
    bool multiscale = o->features == TG_FEATURES_MULTISCALE;
    tg__feature_set set = {multiscale, o->position || !multiscale, o->direction,
                           o->scale_mm ? o->scale_mm : voxel_mm};
    if (set.scale_mm < voxel_mm / 2 || set.scale_mm > 16 * voxel_mm ||
        o->smoothing_mm > 16 * voxel_mm)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "with voxels of %.3g mm, --scale takes %.3g to %.3g mm, and --smoothing as "
                        "much at most",
                        voxel_mm, voxel_mm / 2, 16 * voxel_mm);
    c->classifier = tg__classifier_new(o->learner, &set);
    c->classifier->voxel_mm = voxel_mm;
    c->classifier->normalise = o->normalise;
    return tg__grey_profile_of(&c->classifier->profile, scan);
}

static tg_status count_lesson(course *c, size_t index)
{
    const tg__examples *examples = c->examples;
    const tg_volume *scan, *labels;
    TG_TRY(examples->load(&scan, &labels, index, examples->payload));
    if (index == 0)
        TG_TRY(examples->blame(begin_classifier(c, scan), index, examples->payload));
    const int64_t *size = labels->grid.size;
    /* With enough examples, whole ones are held out. */
    int64_t side = MAX(MAX(MAX(size[0], size[1]), size[2]) / (4 * TG__LANES), 1) * TG__LANES;
    c->lessons[index] = (lesson){
        c, c->census.slices->len,
        .folds = {examples->count >= TG__FOLDS ? 0 : MIN(side, 64), (int)(index % TG__FOLDS)}};
    TG_TRY(
        examples->blame(tg__census_add(&c->census, labels, c->options), index, examples->payload));
    c->voxels += tg__grid_voxels(&labels->grid);
    if (c->voxels > KEPT_VOXELS && examples->count > 1)
        examples->release(index, examples->payload);
    return tg__progress("counting labels", (double)index / (double)examples->count);
}

static tg_status take_census(course *c)
{
    TG_ALLOCATE_ZEROS(c->lessons, c->examples->count);
    for (size_t i = 0; i < c->examples->count; i++)
        TG_TRY(count_lesson(c, i));
    if (c->census.class_count < 2)
        return tg__fail(
            TG_ERROR_INPUT,
            "the labels hold %zu class%s, and a classifier needs two; label the background too%s",
            c->census.class_count, c->census.class_count ? "" : "es",
            c->options->has_unlabelled
                ? tg__worded(", with a value other than that of --unlabelled")
                : "");
    tg_classifier *classifier = c->classifier;
    classifier->facts.class_count = c->census.class_count;
    memcpy(classifier->facts.labels, c->census.labels, sizeof c->census.labels);
    c->lottery = tg__lottery_of(&c->census, c->options);
    return tg__mark_connected(classifier->connected, classifier, c->options->connected,
                              c->options->connected_count);
}

static tg_status visit_lesson(size_t index, void *payload)
{
    course *c = payload;
    const tg__examples *examples = c->examples;
    lesson *l = &c->lessons[index];
    const tg_volume *scan;
    if (!l->context) {
        TG_TRY(examples->load(&scan, &l->labels, index, examples->payload));
        TG_TRY(examples->blame(tg__context_for(&l->context, c->classifier, scan), index,
                               examples->payload));
    }
    if (!l->harvests) {
        l->tiling = tg__tiling_of(tg__grid_box(&l->labels->grid), 128, 128, 64);
        TG_ALLOCATE_ZEROS(l->harvests, l->tiling.count);
    }
    TG_TRY(tg__parallel(c->samples.count ? "held-out trial" : "sampling", l->tiling.count,
                        c->tile_task, l));
    if (c->voxels > KEPT_VOXELS && examples->count > 1) {
        g_clear_pointer(&l->context, tg__context_free);
        examples->release(index, examples->payload);
    }
    return TG_OK;
}

/* Many small scans go side by side; large ones in turn, with their tiles side by side. */
static tg_status visit_lessons(course *c, tg__task tile_task)
{
    c->tile_task = tile_task;
    if (c->voxels <= KEPT_VOXELS && c->examples->count >= 2 * (size_t)tg__threads())
        return tg__parallel("scans", c->examples->count, visit_lesson, c);
    for (size_t i = 0; i < c->examples->count; i++)
        TG_TRY(visit_lesson(i, c));
    return TG_OK;
}

static tg__box bounds_of(const GArray *picks)
{
    tg__box box = {{INT32_MAX, INT32_MAX, INT32_MAX}, {0}};
    for (size_t i = 0; i < picks->len; i++)
        for (int axis = 0; axis < 3; axis++) {
            int64_t at = g_array_index(picks, tg__pick, i).at[axis];
            box.low[axis] = MIN(box.low[axis], at);
            box.high[axis] = MAX(box.high[axis], at + 1);
        }
    return box;
}

static tg_status sample_tile(size_t index, void *payload)
{
    const lesson *l = payload;
    harvest *h = &l->harvests[index];
    tg__box tile = tg__tile(&l->tiling, index);
    h->picks = g_array_new(false, false, sizeof(tg__pick));
    h->trial_picks = g_array_new(false, false, sizeof(tg__pick));
    tg__draw(h->picks, h->trial_picks, &l->course->lottery, l->labels, l->first_slice, &tile,
             l->folds);
    if (!h->picks->len)
        return TG_OK;
    size_t count = l->course->classifier->facts.feature_count;
    g_autoptr(tg__window) window = NULL;
    tile = bounds_of(h->picks);
    TG_TRY(tg__window_new(&window, l->context, &tile));
    TG_ALLOCATE(h->values, h->picks->len * count);
    for (size_t i = 0; i < h->picks->len; i++) {
        float features[TG__MOST_FEATURES * TG__BLOCK];
        const int32_t *at = g_array_index(h->picks, tg__pick, i).at;
        int64_t lane = (at[0] - tile.low[0]) % TG__LANES;
        tg__window_features(features, window, at[0] - lane, at[1], at[2]);
        for (size_t f = 0; f < count; f++)
            h->values[i * count + f] = features[f * TG__BLOCK + lane];
    }
    return TG_OK;
}

static tg_status gather_samples(course *c)
{
    tg_classifier_facts *facts = &c->classifier->facts;
    tg__samples *s = &c->samples;
    int64_t in_fold[TG__MOST_CLASSES][TG__FOLDS] = {0};
    EACH_HARVEST(h, c)
    {
        for (size_t i = 0; i < h->picks->len; i++, s->count++) {
            tg__pick pick = g_array_index(h->picks, tg__pick, i);
            facts->samples[pick.class_index]++;
            in_fold[pick.class_index][pick.fold]++;
        }
    }
    if (s->count < 2)
        return tg__fail(TG_ERROR_INPUT,
                        "the sample missed the labelled voxels; use --sampling random");
    for (size_t k = 0; k < facts->class_count; k++) {
        c->held_out[k] = true;
        for (int fold = 0; fold < TG__FOLDS; fold++)
            c->held_out[k] = c->held_out[k] && (double)in_fold[k][fold] <=
                                                   MOST_IN_ONE_FOLD * (double)facts->samples[k];
    }
    TG_ALLOCATE(s->values, s->count * facts->feature_count);
    TG_ALLOCATE(s->classes, s->count);
    TG_ALLOCATE(s->folds, s->count);
    size_t next = 0;
    EACH_HARVEST(h, c)
    {
        for (size_t i = 0; i < h->picks->len; i++, next++) {
            tg__pick pick = g_array_index(h->picks, tg__pick, i);
            s->classes[next] = pick.class_index;
            s->folds[next] = c->held_out[pick.class_index] ? pick.fold : TG__NO_FOLD;
            for (size_t f = 0; f < facts->feature_count; f++)
                s->values[f * s->count + next] = h->values[i * facts->feature_count + f];
        }
        g_clear_pointer(&h->values, g_free);
    }
    return TG_OK;
}

/* A forest has trees that never saw each fold; another learner is trained again without the first.
 */
static void keep_held_out(GArray *picks, const course *c)
{
    guint kept = 0;
    for (guint i = 0; i < picks->len; i++) {
        tg__pick pick = g_array_index(picks, tg__pick, i);
        if (c->held_out[pick.class_index] && (pick.fold == 0 || !c->trial_classifier))
            g_array_index(picks, tg__pick, kept++) = pick;
    }
    g_array_set_size(picks, kept);
}

static tg_status try_tile(size_t index, void *payload)
{
    const lesson *l = payload;
    const course *c = l->course;
    harvest *h = &l->harvests[index];
    keep_held_out(h->trial_picks, c);
    if (!h->trial_picks->len)
        return TG_OK;
    const tg_grid *grid = &l->context->scan->grid;
    size_t classes = c->census.class_count, each = c->trial.widths * classes;
    double widest_mm = 0;
    for (size_t width = 0; width < c->trial.widths; width++)
        widest_mm = fmax(widest_mm, c->trial.smoothing_mm[width]);
    tg__box box = bounds_of(h->trial_picks), reach = tg__smoothing_reach(box, widest_mm, grid);
    /* Then no block of voxels straddles two folds. */
    reach.low[0] -= reach.low[0] % TG__LANES;
    reach.low[1] -= reach.low[1] % TG__BLOCK_ROWS;
    g_autofree uint8_t *shares = NULL;
    g_autofree float *smooth = NULL;
    TG_ALLOCATE(shares, classes * tg__box_voxels(&reach));
    TG_ALLOCATE(smooth, tg__box_voxels(&box));
    TG_ALLOCATE(h->values, h->trial_picks->len * each);
    tg__votes votes = {reach, shares};
    TG_TRY(tg__vote(&votes, c->trial_classifier ? c->trial_classifier : c->classifier, l->context,
                    l->folds));
    for (size_t j = 0; j < each; j++) {
        TG_TRY(tg__smooth_votes(smooth, &votes, j % classes, &box,
                                c->trial.smoothing_mm[j / classes], grid));
        for (size_t i = 0; i < h->trial_picks->len; i++) {
            const int32_t *at = g_array_index(h->trial_picks, tg__pick, i).at;
            h->values[i * each + j] = smooth[tg__box_index(&box, at[0], at[1], at[2])];
        }
    }
    return TG_OK;
}

static tg_status hold_trial(course *c)
{
    tg_classifier *classifier = c->classifier;
    bool is_forest = c->options->learner == TG_LEARNER_FOREST;
    if (!is_forest) {
        c->trial_classifier = tg__classifier_new(c->options->learner, &classifier->set);
        c->trial_classifier->facts.class_count = c->census.class_count;
        TG_TRY(tg__learn(c->trial_classifier, &c->samples, 0, c->options));
    }
    TG_TRY(visit_lessons(c, try_tile));
    size_t each = c->trial.widths * c->census.class_count;
    g_autoptr(GArray) votes = g_array_new(false, false, sizeof(float));
    g_autoptr(GByteArray) classes = g_byte_array_new();
    EACH_HARVEST(h, c)
    {
        g_array_append_vals(votes, h->values, h->trial_picks->len * each);
        for (size_t i = 0; i < h->trial_picks->len; i++)
            g_byte_array_append(classes, &g_array_index(h->trial_picks, tg__pick, i).class_index,
                                1);
    }
    tg__trial_votes trial = c->trial;
    trial.count = classes->len;
    trial.classes = classes->data;
    trial.votes = (const float *)votes->data;
    for (size_t k = 0; k < c->census.class_count; k++)
        trial.stands_for[k] = 1 / c->lottery.trial_chances[k];
    tg__score_trial(classifier, &trial, is_forest && c->census.borders >= DENSE_BORDERS);
    return TG_OK;
}

/* Scribbles keep away from borders, so they cannot tell what smoothing or weights would cost there.
 * The first width is the one that is then used. */
static void offer_smoothing(course *c)
{
    static const double widths[] = {1, 0, 0.6, 1.7, 2.8};
    bool is_free = c->options->learner == TG_LEARNER_FOREST && isnan(c->options->smoothing_mm);
    c->trial.widths = is_free && c->census.borders >= DENSE_BORDERS ? G_N_ELEMENTS(widths) : 1;
    for (size_t i = 0; i < c->trial.widths; i++)
        c->trial.smoothing_mm[i] =
            is_free ? widths[i] * c->classifier->set.scale_mm : fmax(c->options->smoothing_mm, 0);
    c->classifier->facts.smoothing_mm = c->trial.smoothing_mm[0];
}

tg_status tg__train(tg_classifier **out, double *learning_seconds, const tg__examples *examples,
                    const tg_train_options *options)
{
    *out = NULL;
    if (examples->count == 0)
        return tg__fail(TG_ERROR_ARGUMENT, "there is no labelled scan to learn from");
    g_auto(course)
        c = {examples, options, .census.slices = g_array_new(false, false, sizeof(int64_t))};
    TG_TRY(take_census(&c));
    TG_TRY(visit_lessons(&c, sample_tile));
    TG_TRY(gather_samples(&c));
    double start = tg__seconds();
    TG_TRY(tg__learn(c.classifier, &c.samples, -1, options));
    if (learning_seconds)
        *learning_seconds = tg__seconds() - start;
    offer_smoothing(&c);
    if (options->hold_out)
        TG_TRY(hold_trial(&c));
    *out = g_steal_pointer(&c.classifier);
    return TG_OK;
}
