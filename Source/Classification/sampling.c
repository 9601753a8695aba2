#include "Classification/training.h"

enum {
    USUAL_SAMPLES = 100000,       /* a forest learns from them in about a second */
    LEAST_SAMPLES = 2000,         /* some 25 for each feature */
    MOST_SAMPLES = 2000000,       /* 600 MB of features */
    VALIDATION_SAMPLES = 60000,   /* Jaccard's index to about 0.005 */
    VALIDATION_VOXELS = 16 << 20, /* with more labelled, only some of the tiles are validated */
    LEAST_SLICES = 3,
    RUN = 256,
    UNLABELLED = -1,
    UNKNOWN = -2
};

static int class_of(const tg__label_counts *counts, const tg_train_options *options, float value)
{
    if (options->has_unlabelled && value == (float)options->unlabelled)
        return UNLABELLED;
    for (size_t k = 0; k < counts->class_count; k++)
        if (value == (float)counts->labels[k])
            return (int)k;
    return UNKNOWN;
}

/* Keeps the labels ascending. */
static tg_status add_class(tg__label_counts *counts, float value)
{
    if (value != floorf(value) || fabsf(value) >= 1 << 24)
        return tg__fail(TG_ERROR_INPUT,
                        "%g is not a label; give the scan first, then whole-numbered labels",
                        value);
    if (counts->class_count == TG__MOST_CLASSES)
        return tg__fail(TG_ERROR_INPUT,
                        "there are more than %d labels; give the scan first, then its labels",
                        TG__MOST_CLASSES);
    size_t k = counts->class_count++;
    for (; k > 0 && (float)counts->labels[k - 1] > value; k--) {
        counts->labels[k] = counts->labels[k - 1];
        counts->voxels[k] = counts->voxels[k - 1];
    }
    counts->labels[k] = (int64_t)value;
    counts->voxels[k] = 0;
    return TG_OK;
}

static tg_status count_row(int64_t *labelled, tg__label_counts *counts, const float *row,
                           int64_t width, const tg_train_options *options)
{
    bool after_label = false;
    for (int64_t from = 0, to; from < width; from = to) {
        for (to = from + 1; to < width && row[to] == row[from];)
            to++;
        if (class_of(counts, options, row[from]) == UNKNOWN)
            TG_TRY(add_class(counts, row[from]));
        int k = class_of(counts, options, row[from]);
        counts->borders += after_label && k >= 0;
        counts->ends += from > 0 && after_label != (k >= 0);
        after_label = k >= 0;
        if (k >= 0) {
            counts->voxels[k] += to - from;
            *labelled += to - from;
        }
    }
    return TG_OK;
}

tg_status tg__count_labels(tg__label_counts *counts, const tg_volume *labels,
                           const tg_train_options *options)
{
    const int64_t *size = labels->grid.size;
    g_autofree float *row = NULL;
    TG_ALLOCATE(row, size[0]);
    for (int64_t z = 0; z < size[2]; z++) {
        int64_t labelled = 0;
        for (int64_t y = 0; y < size[1]; y++) {
            tg__volume_load(row, labels, tg__voxel_index(&labels->grid, 0, y, z), size[0]);
            TG_TRY(count_row(&labelled, counts, row, size[0], options));
        }
        g_array_append_val(counts->slices, labelled);
    }
    return TG_OK;
}

/* Shares `wanted` out by each class's size to a power; what a small class cannot fill goes to the
 * others. */
static void share_out(double *chances, const tg__label_counts *counts, double wanted, double power)
{
    memset(chances, 0, TG__MOST_CLASSES * sizeof *chances);
    for (size_t round = 0; round < counts->class_count; round++) {
        double left = wanted, claims = 0;
        for (size_t k = 0; k < counts->class_count; k++) {
            left -= chances[k] == 1 ? (double)counts->voxels[k] : 0;
            claims += chances[k] == 1 ? 0 : pow((double)counts->voxels[k], power);
        }
        for (size_t k = 0; k < counts->class_count; k++)
            if (chances[k] < 1)
                chances[k] = fmin(left / claims * pow((double)counts->voxels[k], power - 1), 1);
    }
}

static void choose_slices(GArray *slices, double share)
{
    int64_t *voxels = (int64_t *)slices->data;
    double labelled = 0, seen = 0;
    for (size_t i = 0; i < slices->len; i++)
        labelled += voxels[i] > 0;
    double each = fmin(fmax(round(share * labelled), LEAST_SLICES), labelled) / labelled;
    for (size_t i = 0; i < slices->len; i++) {
        bool taken = round((seen + 1) * each) > round(seen * each);
        seen += voxels[i] > 0;
        voxels[i] *= taken;
    }
}

tg__sampling_plan tg__plan_sampling(tg__label_counts *counts, const tg_train_options *options)
{
    double total = 0;
    for (size_t k = 0; k < counts->class_count; k++)
        total += (double)counts->voxels[k];
    double wanted = options->sample_share > 0 ? options->sample_share * total : USUAL_SAMPLES;
    wanted = fmin(CLAMP(wanted, LEAST_SAMPLES, MOST_SAMPLES), total);
    tg__sampling_plan plan = {counts, options, .grid_step = 1,
                              .tile_chance = VALIDATION_VOXELS / total};
    tg_sampling sampling = options->sampling;
    bool takes_all = sampling == TG_SAMPLING_SLICE || sampling == TG_SAMPLING_SYSTEMATIC;
    share_out(plan.chances, counts, takes_all ? total : wanted,
              sampling == TG_SAMPLING_STRATIFIED ? 0
              : sampling == TG_SAMPLING_BALANCED ? 0.5
                                                 : 1);
    share_out(plan.validation_chances, counts,
              fmin(VALIDATION_SAMPLES / fmin(plan.tile_chance, 1), total), 0.25);
    if (sampling == TG_SAMPLING_SYSTEMATIC)
        plan.grid_step = cbrt(total / wanted);
    if (sampling == TG_SAMPLING_SLICE)
        choose_slices(counts->slices, wanted / total);
    return plan;
}

/* Whether a plane of the coarser grid, which starts at random, passes through this voxel. */
static bool on_grid(const tg__sampling_plan *plan, int64_t index, int axis)
{
    tg__random random = tg__random_stream(plan->options->seed, axis);
    double start = tg__random_uniform(&random), step = plan->grid_step;
    return step == 1 ||
           floor((double)(index + 1) / step + start) > floor((double)index / step + start);
}

typedef struct drawing {
    GArray *picks, *validation_picks; /* either may be NULL */
    const tg__sampling_plan *plan;
    tg__fold_map folds;
    tg__random random;
} drawing;

static void draw_run(drawing *d, const float *values, int64_t count, int64_t x, int64_t y,
                     int64_t z)
{
    const tg__sampling_plan *plan = d->plan;
    for (int64_t i = 0, k = UNLABELLED; i < count; i++) {
        if (i == 0 || values[i] != values[i - 1])
            k = class_of(plan->counts, plan->options, values[i]);
        if (k < 0)
            continue;
        uint64_t bits = tg__random_bits(&d->random);
        bool to_learn = d->picks && (double)(bits >> 32) * 0x1p-32 < plan->chances[k] &&
                        on_grid(plan, x + i, 0);
        bool to_try =
            d->validation_picks && (double)(uint32_t)bits * 0x1p-32 < plan->validation_chances[k];
        if (!to_learn && !to_try)
            continue;
        tg__pick pick = {{(int32_t)(x + i), (int32_t)y, (int32_t)z},
                         (uint8_t)k,
                         (uint8_t)tg__fold_at(d->folds, x + i, y, z)};
        if (to_learn)
            g_array_append_val(d->picks, pick);
        if (to_try)
            g_array_append_val(d->validation_picks, pick);
    }
}

void tg__draw(GArray *picks, GArray *validation_picks, const tg__sampling_plan *plan,
              const tg_volume *labels, size_t first_slice, const tg__box *tile, tg__fold_map folds)
{
    uint64_t stream = (first_slice + tile->low[2]) << 40 | tile->low[1] << 20 | tile->low[0];
    drawing d = {NULL, NULL, plan, folds, tg__random_stream(plan->options->seed + 1, stream)};
    if (tg__random_uniform(&d.random) < plan->tile_chance && plan->options->hold_out)
        d.validation_picks = validation_picks;
    for (int64_t z = tile->low[2]; z < tile->high[2]; z++) {
        bool in_slice =
            g_array_index(plan->counts->slices, int64_t, first_slice + z) && on_grid(plan, z, 2);
        for (int64_t y = tile->low[1]; y < tile->high[1]; y++) {
            d.picks = in_slice && on_grid(plan, y, 1) ? picks : NULL;
            for (int64_t x = tile->low[0]; (d.picks || d.validation_picks) && x < tile->high[0];
                 x += RUN) {
                float values[RUN];
                int64_t count = MIN(RUN, tile->high[0] - x);
                tg__volume_load(values, labels, tg__voxel_index(&labels->grid, x, y, z), count);
                draw_run(&d, values, count, x, y, z);
            }
        }
    }
}
