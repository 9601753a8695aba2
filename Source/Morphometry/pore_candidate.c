/* Tests and measures one candidate. Its zone reaches as far as its blur, or half way to another
 * candidate or the outside, where what each spills into the other's zone cancels. The shell beyond
 * the zone gives the level of the material there. */
#include "Morphometry/pore_search.h"

#include "Core/order.h"
#include "Eigen/dense.h"
#include "Morphometry/distance.h"

enum {
    SHELL_VOXELS = 2,
    LEAST_SHELL_VOXELS = 30,
    LEAST_PLATEAU_VOXELS = 8,
    /* In a larger box the cavity is so large that counting its voxels is as good. */
    MOST_BOX_VOXELS = 1 << 22
};

/* A void's edge is as steep as the scan allows. Streaks
 * and cupping have under half that slope. */
static const double LEAST_SHARPNESS = 0.6;
/* A path this deep, as a share of the peak, joins a candidate to the outside. */
static const float OPEN_DEPTH = 0.6F;
/* Rings and streaks swing both ways. A sharp kernel overshoots a true edge by under a fifth. */
static const double MOST_OVERSHOOT = 0.5;
/* A cavity as large as a ball this many sigmas of blur across is beyond doubt, however uneven the
 * material around it is: 11 voxels in a sharp scan. */
static const double PLAIN_BLURS = 14;
static const double ONE_SIDED_95 = 1.645;

tg_status tg__mask_grow(tg__mask *mask, int from_step, int to_step)
{
    for (int step = from_step; step < to_step; step++)
        TG_TRY(tg__mask_dilate(mask, 1, step % 3 == 1));
    return TG_OK;
}

double tg__ball_peak(double diameter, double sigma)
{
    double r = diameter / 2 / sigma;
    return erf(r / G_SQRT2) - sqrt(2 / G_PI) * r * exp(-r * r / 2);
}

static double smoothed_blur(const tg__pore_search *search)
{
    const double *more = search->smoothing_voxels;
    return hypot(search->blur_voxels, (more[0] + more[1] + more[2]) / 3);
}

double tg__pore_detection_limit(const tg__pore_search *search, double least_peak)
{
    /* The nearest voxel's centre lies off the pore's, which acts like more blur (SD 1 / sqrt 12).
     */
    const double off_centre = 0.29, step = 0.05, widest = 100;
    double diameter = 1, margin = ONE_SIDED_95 * search->smoothed_noise_sd;
    while (diameter < widest) {
        double raw =
            search->level * tg__ball_peak(diameter, hypot(search->blur_voxels, off_centre));
        double smooth =
            search->level * tg__ball_peak(diameter, hypot(smoothed_blur(search), off_centre));
        bool is_candidate = raw >= search->dark_screen + ONE_SIDED_95 * search->noise_sd ||
                            smooth >= search->level - 0.5 + margin;
        if (is_candidate && smooth >= fmax(TG__SIGNIFICANT_SDS * search->smoothed_noise_sd,
                                           least_peak * search->level) +
                                          margin)
            break;
        diameter += step;
    }
    return diameter;
}

typedef struct surroundings {
    tg__mask *own, *outside, *zone, *shell, *spare;
    float *raw, *smooth, *picked;
    size_t voxels;
} surroundings;

static void surroundings_clear(surroundings *s)
{
    tg__mask *masks[] = {s->own, s->outside, s->zone, s->shell, s->spare};
    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++)
        tg__mask_free(masks[i]);
    g_free(s->raw);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(surroundings, surroundings_clear)

/* Copies the values under `mask` to `out`. Returns how many. */
static size_t pick(float *out, const float *values, const tg__mask *mask)
{
    const int64_t *size = mask->grid.size;
    size_t count = 0;
    for (int64_t row = 0; row < size[1] * size[2]; row++)
        for (int64_t word = 0; word < mask->row_words; word++)
            for (uint64_t bits = tg__mask_row(mask, row, 0)[word]; bits; bits &= bits - 1)
                out[count++] = values[row * size[0] + 64 * word + __builtin_ctzll(bits)];
    return count;
}

static double sum_of(const float *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void mark_above(tg__mask *mask, const surroundings *s, float level)
{
    const int64_t *size = mask->grid.size;
    for (size_t i = 0; i < s->voxels; i++)
        s->picked[i] = s->smooth[i] - level;
    for (int64_t row = 0; row < size[1] * size[2]; row++)
        tg__row_from_positive(tg__mask_row(mask, row, 0), s->picked + row * size[0], size[0]);
}

static tg_status find_zone_and_shell(surroundings *s, const tg__pore_search *search,
                                     const tg__box *box)
{
    g_autoptr(tg__mask) others = NULL;
    TG_TRY(tg__mask_crop(&others, search->dark, box));
    TG_TRY(tg__mask_crop(&s->spare, search->bright, box));
    TG_TRY(tg__mask_crop(&s->outside, search->outside, box));
    tg__mask_combine(others, TG__OR, s->spare);
    tg__mask_combine(others, TG__OR, s->outside);
    tg__mask_combine(others, TG__AND_NOT, s->own);
    TG_TRY(tg__mask_copy(&s->zone, s->own));
    for (int step = 0; step < search->band_voxels; step++) {
        TG_TRY(tg__mask_grow(s->zone, step, step + 1));
        tg__mask_combine(s->zone, TG__AND_NOT, others);
        TG_TRY(tg__mask_grow(others, step, step + 1));
        tg__mask_combine(others, TG__AND_NOT, s->zone);
    }
    TG_TRY(tg__mask_copy(&s->shell, s->zone));
    TG_TRY(tg__mask_grow(s->shell, search->band_voxels, search->band_voxels + SHELL_VOXELS));
    tg__mask_combine(s->shell, TG__AND_NOT, s->zone);
    tg__mask_combine(s->shell, TG__AND_NOT, others);
    return TG_OK;
}

/* 1, and the voxel's offsets from the middle of the box. */
static void plane_terms(double terms[4], const tg_grid *grid, int64_t x, int64_t y, int64_t z)
{
    const int64_t voxel[] = {x, y, z};
    terms[0] = 1;
    for (int axis = 0; axis < 3; axis++)
        terms[axis + 1] = (double)voxel[axis] - (double)(grid->size[axis] - 1) / 2;
}

/* The least-squares plane through the shell's values within `range` of `level`. */
static tg_status fit_plane(double plane[4], const surroundings *s, double level, double range)
{
    const tg_grid *grid = &s->shell->grid;
    /* One voxel's worth of weight on a level plane keeps a flat or empty shell solvable. */
    double matrix[4][4] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}, right[4] = {level}, terms[4];
    for (int64_t z = 0; z < grid->size[2]; z++)
        for (int64_t y = 0; y < grid->size[1]; y++)
            for (int64_t word = 0; word < s->shell->row_words; word++)
                for (uint64_t bits = tg__mask_row(s->shell, y, z)[word]; bits; bits &= bits - 1) {
                    int64_t x = 64 * word + __builtin_ctzll(bits);
                    int64_t voxel = tg__voxel_index(grid, x, y, z);
                    plane_terms(terms, grid, x, y, z);
                    for (int i = 0; fabs(s->smooth[voxel] - level) <= range && i < 4; i++) {
                        right[i] += terms[i] * s->raw[voxel];
                        for (int j = 0; j < 4; j++)
                            matrix[i][j] += terms[i] * terms[j];
                    }
                }
    return tgw_symmetric_solve(plane, matrix[0], right, 4, 1);
}

/* The SD that the shell's smoothed values would have about `middle` if they were normal. It is
 * taken from their tail, as streaks and rings leave most of a shell alone. */
static double shell_spread(const surroundings *s, double middle)
{
    const double share = 0.9, normal_sds = 1.645;
    size_t count = pick(s->picked, s->smooth, s->shell);
    for (size_t i = 0; i < count; i++)
        s->picked[i] = fabsf(s->picked[i] - (float)middle);
    return count < LEAST_SHELL_VOXELS ? 0
                                      : tg__quantile(s->picked, NULL, count, share) / normal_sds;
}

/* Takes the material's own grey off the values. `level` is that at the middle. */
static tg_status subtract_material(double *level, surroundings *s, const tg__pore_search *search)
{
    const double outlier_sds = 3;
    double plane[4] = {search->level}, terms[4];
    size_t count = pick(s->picked, s->smooth, s->shell);
    if (count >= LEAST_SHELL_VOXELS) {
        double median = tg__quantile(s->picked, NULL, count, 0.5);
        TG_TRY(fit_plane(plane, s, median,
                         outlier_sds * fmax(shell_spread(s, median), search->smoothed_noise_sd)));
    }
    *level = plane[0];
    const tg_grid *grid = &s->shell->grid;
    for (int64_t z = 0, i = 0; z < grid->size[2]; z++)
        for (int64_t y = 0; y < grid->size[1]; y++) {
            plane_terms(terms, grid, 0, y, z);
            double own = plane[0] + plane[1] * terms[1] + plane[2] * terms[2] + plane[3] * terms[3];
            for (int64_t x = 0; x < grid->size[0]; x++, i++, own += plane[1]) {
                s->raw[i] -= (float)own;
                s->smooth[i] -= (float)own;
            }
        }
    return TG_OK;
}

/* The steepest slope of the smoothed values in the zone, for each voxel. */
static double steepest_slope(const surroundings *s)
{
    const int64_t *size = s->zone->grid.size, strides[] = {1, size[0], size[0] * size[1]};
    float steepest = 0;
    for (int64_t z = 1; z + 1 < size[2]; z++)
        for (int64_t y = 1; y + 1 < size[1]; y++)
            for (int64_t x = 1; x + 1 < size[0]; x++) {
                if (!tg__mask_get(s->zone, x, y, z))
                    continue;
                const float *at = s->smooth + tg__voxel_index(&s->zone->grid, x, y, z);
                float square = 0;
                for (int axis = 0; axis < 3; axis++) {
                    float difference = at[strides[axis]] - at[-strides[axis]];
                    square += difference * difference;
                }
                steepest = MAX(steepest, square);
            }
    return sqrtf(steepest) / 2;
}

static tg_status is_open_to_outside(bool *out, surroundings *s, const tg__candidate *c, int steps)
{
    *out = false;
    if (!tg__mask_count(s->outside))
        return TG_OK;
    g_autoptr(tg__mask) reached = NULL;
    TG_TRY(tg__mask_copy(&reached, s->own));
    mark_above(s->spare, s, OPEN_DEPTH * (float)c->peak);
    for (int step = 0; step < steps; step++) {
        tg__mask_combine(reached, TG__AND, s->spare);
        TG_TRY(tg__mask_dilate(reached, 1, true));
    }
    *out = tg__mask_count_both(reached, s->outside) > 0;
    return TG_OK;
}

static double greatest_of(const surroundings *s, const tg__mask *mask, float sign)
{
    float greatest = 0;
    for (size_t i = pick(s->picked, s->smooth, mask); i-- > 0;)
        greatest = MAX(greatest, sign * s->picked[i]);
    return greatest;
}

static bool is_artefact(const surroundings *s, const tg__candidate *c,
                        const tg__pore_search *search)
{
    double step_slope = c->peak * erf(1 / (G_SQRT2 * smoothed_blur(search))) / 2;
    return c->peak < TG__SIGNIFICANT_SDS * shell_spread(s, 0) ||
           fmax(greatest_of(s, s->zone, -1), greatest_of(s, s->shell, -1)) >
               MOST_OVERSHOOT * c->peak ||
           steepest_slope(s) < LEAST_SHARPNESS * step_slope;
}

/* Sets the shape and the plateau. */
static tg_status find_shape(tg__candidate *c, surroundings *s, int band_voxels)
{
    TG_TRY(tg__mask_copy(&c->shape, s->zone));
    mark_above(s->spare, s, (float)c->peak / 2);
    tg__mask_combine(c->shape, TG__AND, s->spare);
    tg__mask_invert(s->spare);
    TG_TRY(tg__mask_grow(s->spare, 0, band_voxels));
    tg__mask_invert(s->spare);
    tg__mask_combine(s->spare, TG__AND, s->zone);
    size_t count = pick(s->picked, s->raw, s->spare);
    if (count >= LEAST_PLATEAU_VOXELS)
        c->plateau = sum_of(s->picked, count) / (double)count;
    return TG_OK;
}

static tg_status measure_grey(tg__candidate *c, surroundings *s, const tg__pore_search *search,
                              int64_t cavity_voxels)
{
    TG_TRY(find_zone_and_shell(s, search, &c->box));
    TG_ALLOCATE(s->raw, 3 * s->voxels);
    s->smooth = s->raw + s->voxels;
    s->picked = s->smooth + s->voxels;
    tg__field grey = tg__scaled_grey(search);
    TG_TRY(grey.fill(s->raw, &c->box, grey.payload));
    TG_TRY(
        tg__smooth_box(s->smooth, &grey, &search->dark->grid, &c->box, search->smoothing_voxels));

    double level;
    TG_TRY(subtract_material(&level, s, search));
    for (size_t i = 0; !c->is_bright && i < 2 * s->voxels; i++)
        s->raw[i] = -s->raw[i];
    c->peak = greatest_of(s, s->own, 1);
    bool is_plain_cavity =
        (double)cavity_voxels >= G_PI / 6 * pow(PLAIN_BLURS * search->blur_voxels, 3);
    if (!is_plain_cavity && !(c->peak > TG__SIGNIFICANT_SDS * search->smoothed_noise_sd))
        return TG_OK;
    c->integral = sum_of(s->picked, pick(s->picked, s->raw, s->zone));
    if (!(c->integral > 0 && c->peak > 0 && level > 0))
        return TG_OK;
    if (!is_plain_cavity) {
        bool is_open = false;
        /* A thin skin over a full void is blurred too, but it is the mask that knows of it. */
        if (!c->is_bright && c->peak < TG__VOID_CONTRAST * level)
            TG_TRY(is_open_to_outside(&is_open, s, c, search->band_voxels + SHELL_VOXELS));
        if (is_open || is_artefact(s, c, search))
            return TG_OK;
    }
    TG_TRY(find_shape(c, s, search->band_voxels));
    c->integral /= level;
    c->peak /= level;
    c->plateau /= level;
    c->is_kept = true;
    return TG_OK;
}

tg_status tg__measure_candidate(tg__candidate *c, const tg__pore_search *search,
                                const tg__row_run *runs, size_t run_count)
{
    tg__box box = {{INT64_MAX, INT64_MAX, runs[0].z}, {0, 0, runs[run_count - 1].z + 1}};
    for (const tg__row_run *r = runs; r < runs + run_count; r++) {
        box.low[0] = MIN(box.low[0], r->run.from);
        box.high[0] = MAX(box.high[0], r->run.to);
        box.low[1] = MIN(box.low[1], r->y);
        box.high[1] = MAX(box.high[1], r->y + 1);
    }
    const double *spacing = search->dark->grid.spacing_mm;
    for (int axis = 0; axis < 3; axis++)
        c->zone_width_mm =
            hypot(c->zone_width_mm,
                  spacing[axis] * (double)(tg__box_width(&box, axis) + 2L * search->band_voxels));
    bool has_grey = search->part->grey.fill;
    c->box = box =
        tg__box_grown(box, has_grey ? search->band_voxels + SHELL_VOXELS : 1, &search->dark->grid);
    c->plateau = NAN;
    g_auto(surroundings) s = {.voxels = tg__box_voxels(&box)};
    tg_grid grid = tg__grid_cropped(&search->dark->grid, &box);
    TG_TRY(tg__mask_new(&s.own, &grid));
    for (const tg__row_run *r = runs; r < runs + run_count; r++)
        tg__row_fill(tg__mask_row(s.own, r->y - box.low[1], r->z - box.low[2]),
                     r->run.from - box.low[0], r->run.to - box.low[0]);
    g_autoptr(tg__mask) cavity = NULL;
    TG_TRY(tg__mask_crop(&cavity, search->cavities, &box));
    tg__mask_combine(cavity, TG__AND, s.own);
    int64_t cavity_voxels = tg__mask_count(cavity);
    if (has_grey && (s.voxels <= MOST_BOX_VOXELS || !cavity_voxels)) {
        TG_TRY(measure_grey(c, &s, search, cavity_voxels));
        c->zone_mm3 = (double)tg__mask_count(s.zone) * tg__voxel_volume_mm3(&grid);
        c->is_doubtful = !c->is_kept && cavity_voxels &&
                         c->peak > TG__SIGNIFICANT_SDS * search->smoothed_noise_sd;
        return TG_OK;
    }
    c->is_kept = c->is_counted = true;
    c->integral = (double)cavity_voxels;
    c->peak = 1;
    c->shape = g_steal_pointer(&cavity);
    return TG_OK;
}
