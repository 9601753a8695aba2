#include "Classification/training.h"
#include "Classification/strokes.h"
#include "Core/options.h"

enum {
    KEPT_VOXELS = 128 << 20, /* up to so many, the examples stay in memory throughout */
    DENSE_BORDERS = 200,     /* pairs of voxels: fewer cannot tune what happens at a border */
    /* Labels are scribbles if they end at unlabelled voxels this many times as often as they meet.
     */
    ENDS_TO_A_BORDER = 4,
    EXPECTED_VOXELS = 4 << 20, /* of a scribbled scan are classified, to see how sure that is */
    TILE_WIDTH = 128,
    TILE_DEPTH = 64
};
/* A class with more of its samples in one fold cannot be held out. */
static const double MOST_IN_ONE_FOLD = 0.8;

/* What one tile of an example gave. */
typedef struct tile_samples {
    GArray *picks, *validation_picks;
    float *values; /* for each pick its features; later for each validation pick its votes */
    tg__expectation expectation;
} tile_samples;

typedef struct example_state {
    const struct training *training;
    size_t first_slice;
    const tg_volume *labels;
    tg__context *context;
    tg__fold_map folds;
    tg__strokes *strokes; /* in their place, for scribbles */
    tg__tiling tiling;
    tile_samples *tiles;
} example_state;

typedef struct training {
    const tg__examples *examples;
    const tg_train_options *options;
    tg_classifier *classifier, *validation_classifier;
    tg__label_counts counts;
    tg__sampling_plan plan;
    example_state *states;
    int64_t voxels;
    tg__task tile_task;
    tg__samples samples;
    bool held_out[TG__MOST_CLASSES];
    tg__validation_votes validation;
} training;

#define EACH_TILE(h, c)                                                                            \
    for (const example_state *l_ = (c)->states; l_ < (c)->states + (c)->examples->count; l_++)     \
        for (tile_samples * (h) = l_->tiles; (h) && (h) < l_->tiles + l_->tiling.count; (h)++)

static void training_clear(training *c)
{
    if (c->states)
        EACH_TILE(h, c)
        {
            g_clear_pointer(&h->picks, g_array_unref);
            g_clear_pointer(&h->validation_picks, g_array_unref);
            g_free(h->values);
        }
    for (size_t i = 0; c->states && i < c->examples->count; i++) {
        tg__context_free(c->states[i].context);
        g_free(c->states[i].tiles);
        tg__strokes_free(c->states[i].strokes);
        c->examples->release(i, c->examples->payload);
    }
    tg_classifier_free(c->classifier);
    tg_classifier_free(c->validation_classifier);
    g_array_unref(c->counts.slices);
    g_free(c->states);
    g_free(c->samples.values);
    g_free(c->samples.classes);
    g_free(c->samples.folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(training, training_clear)

static tg_status begin_classifier(training *c, const tg_volume *scan)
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

static tg_status count_example(training *c, size_t index)
{
    const tg__examples *examples = c->examples;
    const tg_volume *scan, *labels;
    TG_TRY(examples->load(&scan, &labels, index, examples->payload));
    if (index == 0)
        TG_TRY(examples->blame(begin_classifier(c, scan), index, examples->payload));
    const int64_t *size = labels->grid.size;
    /* With enough examples, whole ones are held out. */
    int64_t side = MAX(MAX(MAX(size[0], size[1]), size[2]) / (4 * TG__LANES), 1) * TG__LANES;
    c->states[index] = (example_state){
        c, c->counts.slices->len,
        .folds = {examples->count >= TG__FOLDS ? 0 : MIN(side, 64), (int)(index % TG__FOLDS)}};
    TG_TRY(examples->blame(tg__count_labels(&c->counts, labels, c->options), index,
                           examples->payload));
    c->voxels += tg__grid_voxels(&labels->grid);
    if (c->voxels > KEPT_VOXELS && examples->count > 1)
        examples->release(index, examples->payload);
    return tg__progress("counting labels", (double)index / (double)examples->count);
}

static bool is_scribbled(const training *c)
{
    return c->counts.ends > ENDS_TO_A_BORDER * c->counts.borders;
}

/* With enough examples, whole ones are held out already. */
static tg_status find_strokes(training *c)
{
    const tg__examples *examples = c->examples;
    int64_t loads[TG__MOST_CLASSES][TG__FOLDS] = {0};
    for (size_t i = 0; i < examples->count && c->states[i].folds.side; i++) {
        const tg_volume *scan, *labels;
        TG_TRY(examples->load(&scan, &labels, i, examples->payload));
        TG_TRY(tg__strokes_find(&c->states[i].strokes, loads, labels, c->counts.labels,
                                c->counts.class_count));
        if (c->voxels > KEPT_VOXELS && examples->count > 1)
            examples->release(i, examples->payload);
    }
    return TG_OK;
}

static tg_status count_labels(training *c)
{
    TG_ALLOCATE_ZEROS(c->states, c->examples->count);
    for (size_t i = 0; i < c->examples->count; i++)
        TG_TRY(count_example(c, i));
    if (c->counts.class_count < 2)
        return tg__fail(
            TG_ERROR_INPUT,
            "the labels hold %zu class%s, and a classifier needs two; label the background too%s",
            c->counts.class_count, c->counts.class_count ? "" : "es",
            c->options->has_unlabelled
                ? tg__worded(", with a value other than that of --unlabelled")
                : "");
    tg_classifier *classifier = c->classifier;
    classifier->facts.class_count = c->counts.class_count;
    memcpy(classifier->facts.labels, c->counts.labels, sizeof c->counts.labels);
    c->plan = tg__plan_sampling(&c->counts, c->options);
    return tg__mark_connected(classifier->connected, classifier, c->options->connected,
                              c->options->connected_count);
}

static tg_status visit_example(size_t index, void *payload)
{
    training *c = payload;
    const tg__examples *examples = c->examples;
    example_state *l = &c->states[index];
    const tg_volume *scan;
    if (!l->context) {
        TG_TRY(examples->load(&scan, &l->labels, index, examples->payload));
        TG_TRY(examples->blame(tg__context_for(&l->context, c->classifier, scan), index,
                               examples->payload));
    }
    if (!l->tiles) {
        l->tiling =
            tg__tiling_of(tg__grid_box(&l->labels->grid), TILE_WIDTH, TILE_WIDTH, TILE_DEPTH);
        TG_ALLOCATE_ZEROS(l->tiles, l->tiling.count);
    }
    TG_TRY(tg__parallel(c->samples.count ? "held-out validation" : "sampling", l->tiling.count,
                        c->tile_task, l));
    if (c->voxels > KEPT_VOXELS && examples->count > 1) {
        g_clear_pointer(&l->context, tg__context_free);
        examples->release(index, examples->payload);
    }
    return TG_OK;
}

/* Many small scans go side by side; large ones in turn, with their tiles side by side. */
static tg_status visit_examples(training *c, tg__task tile_task)
{
    c->tile_task = tile_task;
    if (c->voxels <= KEPT_VOXELS && c->examples->count >= 2 * (size_t)tg__threads())
        return tg__parallel("scans", c->examples->count, visit_example, c);
    for (size_t i = 0; i < c->examples->count; i++)
        TG_TRY(visit_example(i, c));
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

static void fold_by_stroke(GArray *picks, const tg__strokes *strokes)
{
    for (guint i = 0; strokes && i < picks->len; i++) {
        tg__pick *pick = &g_array_index(picks, tg__pick, i);
        pick->fold = (uint8_t)tg__stroke_fold(strokes, pick->class_index, pick->at);
    }
}

static tg_status sample_tile(size_t index, void *payload)
{
    const example_state *l = payload;
    tile_samples *h = &l->tiles[index];
    tg__box tile = tg__tile(&l->tiling, index);
    h->picks = g_array_new(false, false, sizeof(tg__pick));
    h->validation_picks = g_array_new(false, false, sizeof(tg__pick));
    tg__draw(h->picks, h->validation_picks, &l->training->plan, l->labels, l->first_slice, &tile,
             l->folds);
    fold_by_stroke(h->picks, l->strokes);
    fold_by_stroke(h->validation_picks, l->strokes);
    if (!h->picks->len)
        return TG_OK;
    size_t count = l->training->classifier->facts.feature_count;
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

static tg_status gather_samples(training *c)
{
    tg_classifier_facts *facts = &c->classifier->facts;
    tg__samples *s = &c->samples;
    int64_t in_fold[TG__MOST_CLASSES][TG__FOLDS] = {0};
    EACH_TILE(h, c)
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
    EACH_TILE(h, c)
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
static void keep_held_out(GArray *picks, const training *c)
{
    guint kept = 0;
    for (guint i = 0; i < picks->len; i++) {
        tg__pick pick = g_array_index(picks, tg__pick, i);
        if (c->held_out[pick.class_index] && (pick.fold == 0 || !c->validation_classifier))
            g_array_index(picks, tg__pick, kept++) = pick;
    }
    g_array_set_size(picks, kept);
}

/* The smoothed votes on the validation voxels of one fold, or with TG__NO_FOLD on all. */
static tg_status vote_on_picks(tile_samples *h, const example_state *l, int fold)
{
    const training *c = l->training;
    g_autoptr(GArray) picks = g_array_new(false, false, sizeof(tg__pick));
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < h->validation_picks->len; i++) {
        tg__pick pick = g_array_index(h->validation_picks, tg__pick, i);
        if (fold == TG__NO_FOLD || pick.fold == fold) {
            g_array_append_val(picks, pick);
            g_array_append_val(places, i);
        }
    }
    if (!picks->len)
        return TG_OK;
    const tg_grid *grid = &l->context->scan->grid;
    size_t classes = c->counts.class_count, each = c->validation.widths * classes;
    double widest_mm = 0;
    for (size_t width = 0; width < c->validation.widths; width++)
        widest_mm = fmax(widest_mm, c->validation.smoothing_mm[width]);
    tg__box box = bounds_of(picks), reach = tg__smoothing_reach(box, widest_mm, grid);
    /* Then no block of voxels straddles two folds. */
    reach.low[0] -= reach.low[0] % TG__LANES;
    reach.low[1] -= reach.low[1] % TG__BLOCK_ROWS;
    g_autofree uint8_t *shares = NULL;
    g_autofree float *smooth = NULL;
    TG_ALLOCATE(shares, classes * tg__box_voxels(&reach));
    TG_ALLOCATE(smooth, tg__box_voxels(&box));
    tg__votes votes = {reach, shares};
    TG_TRY(tg__vote(&votes, c->validation_classifier ? c->validation_classifier : c->classifier,
                    l->context, fold == TG__NO_FOLD ? l->folds : (tg__fold_map){0, fold}));
    for (size_t j = 0; j < each; j++) {
        TG_TRY(tg__smooth_votes(smooth, &votes, j % classes, &box,
                                c->validation.smoothing_mm[j / classes], grid));
        for (guint i = 0; i < picks->len; i++) {
            const int32_t *at = g_array_index(picks, tg__pick, i).at;
            h->values[g_array_index(places, guint, i) * each + j] =
                smooth[tg__box_index(&box, at[0], at[1], at[2])];
        }
    }
    return TG_OK;
}

static tg_status validate_tile(size_t index, void *payload)
{
    const example_state *l = payload;
    const training *c = l->training;
    tile_samples *h = &l->tiles[index];
    keep_held_out(h->validation_picks, c);
    TG_ALLOCATE(h->values, h->validation_picks->len * c->validation.widths * c->counts.class_count);
    if (!l->strokes)
        return vote_on_picks(h, l, TG__NO_FOLD);
    for (int fold = 0; fold < TG__FOLDS; fold++)
        TG_TRY(vote_on_picks(h, l, fold));
    return TG_OK;
}

/* Over a slab through the tile's middle. */
static tg_status expect_in_tile(size_t index, void *payload)
{
    const example_state *l = payload;
    tg__box slab = tg__tile(&l->tiling, index);
    int64_t depth = tg__box_width(&slab, 2);
    int64_t taken = CLAMP(depth * EXPECTED_VOXELS / l->training->voxels, 1, depth);
    slab.low[2] += (depth - taken) / 2;
    slab.high[2] = slab.low[2] + taken;
    return tg__expect(&l->tiles[index].expectation, l->training->classifier, l->context, &slab);
}

/* Scribbles keep to what is easy to tell, and their sizes say nothing of the classes'. So even
 * whole strokes score better than the scan will. */
static tg_status cap_scribbled_accuracy(training *c)
{
    TG_TRY(visit_examples(c, expect_in_tile));
    tg__expectation all = {0};
    EACH_TILE(h, c)
    {
        for (size_t k = 0; k < c->counts.class_count; k++) {
            all.called[k] += h->expectation.called[k];
            all.right[k] += h->expectation.right[k];
            all.present[k] += h->expectation.present[k];
        }
    }
    tg__cap_at_expectation(&c->classifier->facts, &all);
    return TG_OK;
}

static tg_status validate(training *c)
{
    tg_classifier *classifier = c->classifier;
    bool is_forest = c->options->learner == TG_LEARNER_FOREST;
    if (!is_forest) {
        c->validation_classifier = tg__classifier_new(c->options->learner, &classifier->set);
        c->validation_classifier->facts.class_count = c->counts.class_count;
        TG_TRY(tg__learn(c->validation_classifier, &c->samples, 0, c->options));
    }
    TG_TRY(visit_examples(c, validate_tile));
    size_t each = c->validation.widths * c->counts.class_count;
    g_autoptr(GArray) votes = g_array_new(false, false, sizeof(float));
    g_autoptr(GByteArray) classes = g_byte_array_new();
    EACH_TILE(h, c)
    {
        g_array_append_vals(votes, h->values, h->validation_picks->len * each);
        for (size_t i = 0; i < h->validation_picks->len; i++)
            g_byte_array_append(classes,
                                &g_array_index(h->validation_picks, tg__pick, i).class_index, 1);
    }
    tg__validation_votes validation = c->validation;
    validation.count = classes->len;
    validation.classes = classes->data;
    validation.votes = (const float *)votes->data;
    for (size_t k = 0; k < c->counts.class_count; k++)
        validation.stands_for[k] = 1 / c->plan.validation_chances[k];
    tg__score_validation(classifier, &validation, is_forest && c->counts.borders >= DENSE_BORDERS);
    return is_scribbled(c) ? cap_scribbled_accuracy(c) : TG_OK;
}

/* Scribbles keep away from borders, so they cannot tell what smoothing or weights would cost there.
 * The first width is the one that is then used. */
static void offer_smoothing(training *c)
{
    static const double widths[] = {1, 0, 0.6, 1.7, 2.8}; /* in units of the scale */
    bool is_free = c->options->learner == TG_LEARNER_FOREST && isnan(c->options->smoothing_mm);
    c->validation.widths = is_free && c->counts.borders >= DENSE_BORDERS ? G_N_ELEMENTS(widths) : 1;
    for (size_t i = 0; i < c->validation.widths; i++)
        c->validation.smoothing_mm[i] =
            is_free ? widths[i] * c->classifier->set.scale_mm : fmax(c->options->smoothing_mm, 0);
    c->classifier->facts.smoothing_mm = c->validation.smoothing_mm[0];
}

tg_status tg__train(tg_classifier **out, double *learning_seconds, const tg__examples *examples,
                    const tg_train_options *options)
{
    *out = NULL;
    if (examples->count == 0)
        return tg__fail(TG_ERROR_ARGUMENT, "there is no labelled scan to learn from");
    g_auto(training)
        c = {examples, options, .counts.slices = g_array_new(false, false, sizeof(int64_t))};
    TG_TRY(count_labels(&c));
    if (is_scribbled(&c))
        TG_TRY(find_strokes(&c));
    TG_TRY(visit_examples(&c, sample_tile));
    TG_TRY(gather_samples(&c));
    double start = tg__seconds();
    TG_TRY(tg__learn(c.classifier, &c.samples, -1, options));
    if (learning_seconds)
        *learning_seconds = tg__seconds() - start;
    offer_smoothing(&c);
    if (options->hold_out)
        TG_TRY(validate(&c));
    *out = g_steal_pointer(&c.classifier);
    return TG_OK;
}
