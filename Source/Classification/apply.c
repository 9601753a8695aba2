/* A slab of slices at a time: votes first, tile by tile, then their smoothing and the decision. */
#include "Classification/apply.h"

#include "Core/options.h"
#include "Geometry/bodies.h"

enum {
    TILE_X = 128,
    TILE_Y = 64,
    TILE_Z = 48,
    LEAST_SLAB = 8
};
/* What the program and each thread hold at most, and the votes that are held at once. */
static const double MB = 1 << 20, PROGRAM_MB = 70, THREAD_MB = 32, USUAL_SLAB_MB = 192;
/* Beyond this ratio of voxel sizes, either way, a unit is more likely wrong than a scan so unlike.
 */
static const double MOST_VOXEL_RATIO = 4.5;

void tg_classification_clear(tg_classification *classification)
{
    tg_volume_free(classification->labels);
    tg_volume_free(classification->uncertainty);
    for (int k = 0; k < TG__MOST_CLASSES; k++)
        tg_volume_free(classification->probabilities[k]);
    *classification = (tg_classification){0};
}

tg_status tg__context_for(tg__context **out, const tg_classifier *classifier, const tg_volume *scan)
{
    double voxel_mm = tg__voxel_size_mm(&scan->grid);
    if (fabs(log(voxel_mm / classifier->voxel_mm)) > log(MOST_VOXEL_RATIO))
        return tg__fail(TG_ERROR_INPUT,
                        "its voxels are %.3g mm, and the model learned from voxels of %.3g mm; "
                        "check --spacing, or train at this resolution",
                        voxel_mm, classifier->voxel_mm);
    tg__grey_map grey;
    TG_TRY(tg__grey_map_for(&grey, &classifier->profile, scan, classifier->normalise));
    return tg__context_new(out, scan, &classifier->set, grey);
}

tg_status tg__class_of_label(size_t *out, const tg_classifier *classifier, int64_t label)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (*out = 0; *out < classifier->facts.class_count; ++*out) {
        if (classifier->facts.labels[*out] == label)
            return TG_OK;
        g_string_append_printf(known, " %" G_GINT64_FORMAT, classifier->facts.labels[*out]);
    }
    return tg__fail(TG_ERROR_ARGUMENT, "there is no label %" G_GINT64_FORMAT "; the labels are%s",
                    label, known->str);
}

typedef struct voting {
    const tg__votes *votes;
    const tg_classifier *classifier;
    const tg__context *context;
    tg__fold_map folds;
    tg__tiling tiling;
} voting;

static void vote_block(const voting *v, const tg__window *window, const tg__box *tile, int64_t x,
                       int64_t y, int64_t z)
{
    _Alignas(64) float features[TG__MOST_FEATURES * TG__BLOCK];
    tg__shares shares;
    int64_t rows = MIN(TG__BLOCK_ROWS, tile->high[1] - y),
            lanes = MIN(TG__LANES, tile->high[0] - x);
    for (int64_t row = 0; row < TG__BLOCK_ROWS; row++)
        tg__window_features(features + row * TG__LANES, window, x, y + MIN(row, rows - 1), z);
    tg__predict(shares, v->classifier, features, tg__fold_at(v->folds, x, y, z));
    const tg__box *box = &v->votes->box;
    uint8_t *first = v->votes->shares + tg__box_index(box, x, y, z);
    for (size_t k = 0; k < v->classifier->facts.class_count; k++, first += tg__box_voxels(box))
        for (int64_t row = 0; row < rows; row++)
            memcpy(first + row * tg__box_width(box, 0), shares[k] + row * TG__LANES, lanes);
}

static tg_status vote_tile(size_t index, void *payload)
{
    const voting *v = payload;
    tg__box tile = tg__tile(&v->tiling, index);
    g_autoptr(tg__window) window = NULL;
    TG_TRY(tg__window_new(&window, v->context, &tile));
    for (int64_t y = tile.low[1]; y < tile.high[1]; y += TG__BLOCK_ROWS)
        for (int64_t z = tile.low[2]; z < tile.high[2]; z++)
            for (int64_t x = tile.low[0]; x < tile.high[0]; x += TG__LANES)
                vote_block(v, window, &tile, x, y, z);
    return TG_OK;
}

tg_status tg__vote(const tg__votes *votes, const tg_classifier *classifier,
                   const tg__context *context, tg__fold_map folds)
{
    voting v = {votes, classifier, context, folds,
                tg__tiling_of(votes->box, TILE_X, TILE_Y, TILE_Z)};
    return tg__parallel("classifying", v.tiling.count, vote_tile, &v);
}

static int64_t reach_along(double smoothing_mm, const tg_grid *grid, int axis)
{
    return (int64_t)fmin(ceil(3 * smoothing_mm / grid->spacing_mm[axis]), (double)grid->size[axis]);
}

tg__box tg__smoothing_reach(tg__box box, double smoothing_mm, const tg_grid *grid)
{
    for (int axis = 0; axis < 3; axis++) {
        int64_t reach = reach_along(smoothing_mm, grid, axis);
        box.low[axis] = MAX(box.low[axis] - reach, 0);
        box.high[axis] = MIN(box.high[axis] + reach, grid->size[axis]);
    }
    return box;
}

TG_VECTORISED static tg_status fill_votes(float *values, const tg__box *box, const void *payload)
{
    const tg__votes *votes = payload;
    int64_t width = tg__box_width(box, 0);
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++, values += width) {
            const uint8_t *row = votes->shares + tg__box_index(&votes->box, box->low[0], y, z);
#pragma omp simd
            for (int64_t x = 0; x < width; x++)
                values[x] = row[x];
        }
    return TG_OK;
}

tg_status tg__smooth_votes(float *out, const tg__votes *votes, size_t class_index,
                           const tg__box *box, double smoothing_mm, const tg_grid *grid)
{
    tg__votes one = {votes->box, votes->shares + class_index * tg__box_voxels(&votes->box)};
    const double *mm = grid->spacing_mm,
                 sigma[] = {smoothing_mm / mm[0], smoothing_mm / mm[1], smoothing_mm / mm[2]};
    return tg__smooth_box(out, &(tg__field){fill_votes, &one}, grid, box, sigma);
}

typedef struct deciding {
    const tg_classifier *classifier;
    const tg_grid *grid;
    tg_classification *result; /* its labels are class numbers until the end */
    uint8_t *runners_up;       /* may be NULL */
    tg_volume *lead;           /* may be NULL: of the classes marked in `in_object` over the rest */
    bool connected[TG__MOST_CLASSES], in_object[TG__MOST_CLASSES];
    tg__votes votes;
    tg__tiling tiling;
} deciding;

/* `scores` is a row for each class, `stride` apart. */
TG_VECTORISED static void decide_row(const deciding *d, const float *scores, int64_t stride,
                                     int64_t first, int64_t width)
{
    const tg_classifier *c = d->classifier;
    float best[TILE_X] = {0}, next[TILE_X] = {0}, total[TILE_X] = {0}, sides[2][TILE_X] = {0};
    int winner[TILE_X] = {0}, second[TILE_X] = {0};
    for (int k = 0; k < (int)c->facts.class_count; k++) {
        float weight = (float)c->weights[k], *side = sides[d->in_object[k]];
#pragma omp simd
        for (int64_t x = 0; x < width; x++) {
            float score = weight * scores[k * stride + x] + 1e-6F;
            bool leads = score > best[x];
            second[x] = leads ? winner[x] : score > next[x] ? k : second[x];
            next[x] = leads ? best[x] : MAX(score, next[x]);
            winner[x] = leads ? k : winner[x];
            best[x] = MAX(score, best[x]);
            side[x] = MAX(score, side[x]);
            total[x] += score;
        }
    }
    uint8_t *classes = (uint8_t *)d->result->labels->voxels + first;
    for (int64_t x = 0; x < width; x++)
        classes[x] = (uint8_t)winner[x];
    for (int64_t x = 0; d->runners_up && x < width; x++)
        d->runners_up[first + x] = (uint8_t)second[x];
    for (int64_t x = 0; d->result->uncertainty && x < width; x++)
        ((float *)d->result->uncertainty->voxels)[first + x] = 1 - (best[x] - next[x]) / total[x];
    for (int64_t x = 0; d->lead && x < width; x++)
        ((int16_t *)d->lead->voxels)[first + x] =
            (int16_t)ceilf(TG__FULL_LEAD * (sides[1][x] - sides[0][x]) / total[x]);
    for (size_t k = 0; k < c->facts.class_count && d->result->probabilities[k]; k++)
        for (int64_t x = 0; x < width; x++)
            ((float *)d->result->probabilities[k]->voxels)[first + x] =
                ((float)c->weights[k] * scores[k * stride + x] + 1e-6F) / total[x];
}

static tg_status decide_tile(size_t index, void *payload)
{
    const deciding *d = payload;
    tg__box tile = tg__tile(&d->tiling, index);
    int64_t voxels = tg__box_voxels(&tile);
    g_autofree float *scores = NULL;
    TG_ALLOCATE(scores, d->classifier->facts.class_count * voxels);
    for (size_t k = 0; k < d->classifier->facts.class_count; k++)
        TG_TRY(tg__smooth_votes(scores + k * voxels, &d->votes, k, &tile,
                                d->classifier->facts.smoothing_mm, d->grid));
    for (int64_t z = tile.low[2]; z < tile.high[2]; z++)
        for (int64_t y = tile.low[1]; y < tile.high[1]; y++)
            decide_row(d, scores + tg__box_index(&tile, tile.low[0], y, z), voxels,
                       tg__voxel_index(d->grid, tile.low[0], y, z), tg__box_width(&tile, 0));
    return TG_OK;
}

static tg_voxel_type label_type(const tg_classifier *c)
{
    return c->facts.labels[0] >= 0 && c->facts.labels[c->facts.class_count - 1] <= UINT8_MAX
               ? TG_UINT8
               : TG_INT32;
}

static tg_status plan_slab(int64_t *slices, const deciding *d, const tg_volume *scan,
                           const tg_classify_options *options)
{
    const tg_classifier *c = d->classifier;
    double classes = (double)c->facts.class_count, voxels = (double)tg__grid_voxels(d->grid);
    double each = (double)tg__voxel_bytes(scan->type) + 1 + (label_type(c) == TG_UINT8 ? 0 : 4) +
                  (memchr(d->connected, true, TG__MOST_CLASSES) ? 2 : 0) +
                  4 * (options->uncertainty + options->probabilities * classes);
    double fixed_mb = (voxels * each + tg__context_bytes(d->grid, &c->set)) / MB + PROGRAM_MB +
                      THREAD_MB * tg__threads();
    double slice_mb = classes * voxels / (double)d->grid->size[2] / MB;
    int64_t rim = 2 * reach_along(c->facts.smoothing_mm, d->grid, 2);
    double least_mb = slice_mb * (double)MIN(LEAST_SLAB + rim, d->grid->size[2]);
    if (options->memory_mb > 0 && options->memory_mb < fixed_mb + least_mb)
        return tg__fail(TG_ERROR_INPUT,
                        "it takes %.0f MB with its results, more than the %g MB allowed; raise "
                        "--memory, or use fewer threads or outputs",
                        ceil(fixed_mb + least_mb), options->memory_mb);
    double room_mb = fmax(USUAL_SLAB_MB, slice_mb * (double)(TILE_Z + 3 * rim));
    if (options->memory_mb > 0)
        room_mb = fmin(room_mb, options->memory_mb - fixed_mb);
    *slices = MAX((int64_t)(room_mb / slice_mb) - rim, LEAST_SLAB);
    return TG_OK;
}

static tg_status make_results(deciding *d, const tg_classify_options *options)
{
    TG_TRY(tg__volume_new_unset(&d->result->labels, d->grid, TG_UINT8));
    if (options->uncertainty)
        TG_TRY(tg__volume_new_unset(&d->result->uncertainty, d->grid, TG_FLOAT32));
    for (size_t k = 0; options->probabilities && k < d->classifier->facts.class_count; k++)
        TG_TRY(tg__volume_new_unset(&d->result->probabilities[k], d->grid, TG_FLOAT32));
    return TG_OK;
}

static tg_status decide_slabs(deciding *d, const tg_volume *scan, int64_t slices)
{
    const tg_classifier *c = d->classifier;
    const int64_t *size = d->grid->size;
    g_autoptr(tg__context) context = NULL;
    TG_TRY(tg__context_for(&context, c, scan));
    tg__tiling slabs = tg__tiling_of(tg__grid_box(d->grid), size[0], size[1], slices);
    for (size_t i = 0; i < slabs.count; i++) {
        tg__box slab = tg__tile(&slabs, i),
                reach = tg__smoothing_reach(slab, c->facts.smoothing_mm, d->grid);
        g_autofree uint8_t *shares = NULL;
        TG_ALLOCATE(shares, c->facts.class_count * tg__box_voxels(&reach));
        d->votes = (tg__votes){reach, shares};
        TG_TRY(tg__vote(&d->votes, c, context, (tg__fold_map){0, TG__NO_FOLD}));
        d->tiling =
            tg__tiling_of(slab, TILE_X, TILE_Y, c->facts.class_count > 8 ? TILE_Z / 4 : TILE_Z);
        TG_TRY(tg__parallel("deciding", d->tiling.count, decide_tile, d));
    }
    return TG_OK;
}

tg_status tg__mask_of_value(tg__mask **out, const tg_volume *labels, int64_t value)
{
    TG_TRY(tg__mask_from_labels(out, labels, value));
    if (value == 0)
        tg__mask_invert(*out);
    return TG_OK;
}

/* Voxels outside the class's largest body go to their next likeliest class that is free to be in
 * pieces. */
static tg_status keep_one_body(const deciding *d, size_t class_index)
{
    tg_volume *classes = d->result->labels;
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg__bodies) bodies = NULL;
    TG_TRY(tg__mask_of_value(&mask, classes, (int64_t)class_index));
    TG_TRY(tg__bodies_find(&bodies, mask));
    tg__bodies_choose_largest(bodies);
    uint8_t free_class =
        (uint8_t)((const bool *)memchr(d->connected, false, TG__MOST_CLASSES) - d->connected);
    for (int64_t row = 0; row < d->grid->size[1] * d->grid->size[2]; row++)
        for (size_t run = bodies->first_run[row]; run < bodies->first_run[row + 1]; run++)
            for (int64_t x = bodies->runs[run].from;
                 !bodies->chosen[bodies->body_of_run[run]] && x < bodies->runs[run].to; x++) {
                int64_t at = row * d->grid->size[0] + x;
                uint8_t other = d->connected[d->runners_up[at]] ? free_class : d->runners_up[at];
                ((uint8_t *)classes->voxels)[at] = other;
                if (d->lead && d->in_object[other] != d->in_object[class_index])
                    ((int16_t *)d->lead->voxels)[at] =
                        d->in_object[other] ? TG__FULL_LEAD : -TG__FULL_LEAD;
            }
    return TG_OK;
}

static tg_status name_classes(tg_volume **labels, const tg_classifier *c)
{
    tg_volume *classes = *labels;
    const uint8_t *numbers = classes->voxels;
    if (label_type(c) != TG_UINT8) {
        tg_volume *wide;
        TG_TRY(tg__volume_new_unset(&wide, &classes->grid, TG_INT32));
        *labels = wide;
    }
    int64_t count = tg__grid_voxels(&classes->grid);
    void *out = (*labels)->voxels;
    bool in_place = *labels == classes;
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        if (in_place)
            ((uint8_t *)out)[i] = (uint8_t)c->facts.labels[numbers[i]];
        else
            ((int32_t *)out)[i] = (int32_t)c->facts.labels[numbers[i]];
    if (!in_place)
        tg_volume_free(classes);
    return TG_OK;
}

tg_status tg__mark_connected(bool *connected, const tg_classifier *classifier,
                             const int64_t *labels, size_t count)
{
    for (size_t i = 0, k; i < count; i++) {
        TG_TRY(tg__blame(tg__class_of_label(&k, classifier, labels[i]), tg__worded("--connected")));
        connected[k] = true;
    }
    if (!memchr(connected, false, classifier->facts.class_count))
        return tg__fail(TG_ERROR_ARGUMENT,
                        "--connected must leave out one label, to take the stray pieces");
    return TG_OK;
}

static tg_status classify(deciding *d, const tg_volume *scan, const tg_classify_options *options)
{
    const tg_classifier *c = d->classifier;
    g_autofree uint8_t *runners_up = NULL;
    int64_t slices;
    memcpy(d->connected, c->connected, sizeof d->connected);
    TG_TRY(tg__mark_connected(d->connected, c, options->connected, options->connected_count));
    TG_TRY(plan_slab(&slices, d, scan, options));
    TG_TRY(make_results(d, options));
    if (memchr(d->connected, true, TG__MOST_CLASSES))
        TG_ALLOCATE(runners_up, tg__grid_voxels(d->grid));
    d->runners_up = runners_up;
    TG_TRY(decide_slabs(d, scan, slices));
    for (size_t k = 0; runners_up && k < c->facts.class_count; k++)
        if (d->connected[k])
            TG_TRY(keep_one_body(d, k));
    return name_classes(&d->result->labels, c);
}

tg_status tg_classify(tg_classification *out, const tg_classifier *classifier,
                      const tg_volume *scan, const tg_classify_options *given)
{
    *out = (tg_classification){0};
    tg_classify_options options;
    TG_TRY(tg__options_copy(&options, given, tg_classify_option_table()));
    tg_status status =
        classify(&(deciding){classifier, &scan->grid, .result = out}, scan, &options);
    if (status != TG_OK)
        tg_classification_clear(out);
    return status;
}

tg_status tg__classify_object(tg_volume **out, const tg_classifier *classifier,
                              const tg_volume *scan, int64_t label)
{
    *out = NULL;
    g_auto(tg_classification) unused = {0};
    g_autoptr(tg_volume) lead = NULL;
    deciding d = {classifier, &scan->grid, .result = &unused};
    size_t chosen;
    if (label || tg__class_of_label(&chosen, classifier, 0) != TG_OK)
        TG_TRY(tg__blame(
            tg__class_of_label(&chosen, classifier, label),
            tg__worded(label ? "--model-label" : "say which is the object with --model-label")));
    for (size_t k = 0; k < classifier->facts.class_count; k++)
        d.in_object[k] = label ? k == chosen : k != chosen;
    TG_TRY(tg__volume_new_unset(&lead, &scan->grid, TG_INT16));
    d.lead = lead;
    TG_TRY(classify(&d, scan, &(tg_classify_options){0}));
    *out = g_steal_pointer(&lead);
    return TG_OK;
}
