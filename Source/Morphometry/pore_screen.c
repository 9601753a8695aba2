/* One pass over the part's interior, a strip of blocks at a time. */
#include "Morphometry/pore_search.h"

#include "Core/order.h"

enum {
    BLOCK = 8, /* voxels a side: wider than a pore that the mask misses, narrower than cupping */
    BLOCK_ROWS = BLOCK * BLOCK,
    SAMPLED_STRIPS = 200,
    LEAST_VOXELS_FOR_NOISE = 64,
    /* A block's mean leans to the typical level as if it had this many more voxels of it. */
    TYPICAL_LEVEL_VOXELS = 8
};

/* A pore two voxels across shows about a third of the contrast. Cupping and the streaks of a
 * single material stay under a quarter within a block. */
static const double LEAST_DEFICIT = 0.25;
/* Sharp kernels and beam hardening brighten edges and corners by up to a third. */
static const double LEAST_EXCESS = 0.5;
/* Noise then makes a candidate of 3 voxels in 100,000, which is few enough to test. */
static const double SCREEN_SDS = 4;
/* Voxels farther than this from the typical level are of another material. */
static const float MATERIAL_RANGE = 0.6F;

static tg_status fill_scaled(float *values, const tg__box *box, const void *payload)
{
    const tg__pore_search *search = payload;
    const tg__grey_part *part = search->part;
    tg__box whole = *box;
    for (int axis = 0; axis < 3; axis++) {
        whole.low[axis] += search->box.low[axis];
        whole.high[axis] += search->box.low[axis];
    }
    TG_TRY(part->grey.fill(values, &whole, part->grey.payload));
    float zero = (float)part->background, scale = (float)(1 / (part->material - part->background));
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++)
        values[i] = (values[i] - zero) * scale;
    return TG_OK;
}

tg__field tg__scaled_grey(const tg__pore_search *search)
{
    return (tg__field){fill_scaled, search};
}

typedef struct screening {
    tg__pore_search *search;
    const tg__mask *core;
    int64_t strips_across, blocks_along;
    float dark_screen, bright_screen;
    size_t stride;      /* between the sampled strips */
    float *means, *sds; /* of their blocks; NULL when screening */
} screening;

/* One word's width of a strip. Values are less the typical level. */
typedef struct tile {
    float values[BLOCK_ROWS][64];
    uint64_t core[BLOCK_ROWS];
    int rows;
} tile;

typedef struct block_sums {
    float count[64], sum[64], squares[64], least[64], most[64];
} block_sums;

TG_VECTORISED static void sum_columns(block_sums *restrict out, const tile *restrict t, float level)
{
    memset(out, 0, sizeof *out);
    for (int row = 0; row < t->rows; row++)
        for (int half = 0; half < 64; half += 32) {
            uint32_t bits = (uint32_t)(t->core[row] >> half);
#pragma omp simd
            for (int i = 0; i < 32; i++) {
                int x = half + i;
                float in_core = (float)(int32_t)(bits >> i & 1),
                      value = (t->values[row][x] - level) * in_core;
                float weight = fabsf(value) < MATERIAL_RANGE ? in_core : 0;
                out->count[x] += weight;
                out->sum[x] += weight * value;
                out->squares[x] += weight * value * value;
                out->least[x] = MIN(out->least[x], value);
                out->most[x] = MAX(out->most[x], value);
            }
        }
}

static void screen_tile(const screening *job, const tile *t, const tg__box *box, size_t sample)
{
    const tg__pore_search *search = job->search;
    block_sums sums;
    sum_columns(&sums, t, (float)search->level);
    int64_t word = box->low[0] / 64, height = tg__box_width(box, 1);
    for (int first = 0; first < 64; first += BLOCK) {
        float count = 0, sum = 0, squares = 0, least = 0, most = 0;
        for (int x = first; x < first + BLOCK; x++) {
            count += sums.count[x];
            sum += sums.sum[x];
            squares += sums.squares[x];
            least = MIN(least, sums.least[x]);
            most = MAX(most, sums.most[x]);
        }
        if (job->means) {
            size_t block = sample * job->blocks_along + (64 * word + first) / BLOCK;
            if (count >= LEAST_VOXELS_FOR_NOISE) {
                job->means[block] = sum / count;
                job->sds[block] = sqrtf(MAX(squares - sum * sum / count, 0) / (count - 1));
            }
            continue;
        }
        float mean = sum / (count + TYPICAL_LEVEL_VOXELS);
        if (least >= mean - job->dark_screen && most <= mean + job->bright_screen)
            continue;
        mean += (float)search->level;
        for (int row = 0; row < t->rows; row++) {
            uint64_t dark = 0, bright = 0;
            for (int x = first; x < first + BLOCK; x++) {
                dark |= (uint64_t)(t->values[row][x] < mean - job->dark_screen) << x;
                bright |= (uint64_t)(t->values[row][x] > mean + job->bright_screen) << x;
            }
            int64_t y = box->low[1] + row % height, z = box->low[2] + row / height;
            tg__mask_row(search->dark, y, z)[word] |= dark & t->core[row];
            tg__mask_row(search->bright, y, z)[word] |= bright & t->core[row];
        }
    }
}

static tg_status screen_strip(size_t index, void *payload)
{
    const screening *job = payload;
    int64_t strip = (int64_t)(index * job->stride), y = strip % job->strips_across * BLOCK,
            z = strip / job->strips_across * BLOCK;
    tile t;
    for (int64_t word = 0; word < job->core->row_words; word++) {
        tg__box box =
            tg__box_grown((tg__box){{64 * word, y, z}, {64 * (word + 1), y + BLOCK, z + BLOCK}}, 0,
                          &job->core->grid);
        uint64_t any = 0;
        t.rows = 0;
        for (int64_t k = z; k < box.high[2]; k++)
            for (int64_t j = y; j < box.high[1]; j++)
                any |= t.core[t.rows++] = tg__mask_row(job->core, j, k)[word];
        if (!any)
            continue;
        TG_TRY(fill_scaled(t.values[0], &box, job->search));
        int64_t width = tg__box_width(&box, 0);
        for (int row = t.rows - 1; width < 64 && row >= 0; row--) {
            memmove(t.values[row], (float *)t.values + row * width, width * sizeof(float));
            memset(t.values[row] + width, 0, (64 - width) * sizeof(float));
        }
        screen_tile(job, &t, &box, index);
    }
    return TG_OK;
}

/* Noise is higher within a dense part than in the air, and a textured material adds to it. */
static tg_status measure_material(screening job, size_t strips)
{
    tg__pore_search *search = job.search;
    job.stride = strips / SAMPLED_STRIPS | 1;
    size_t samples = (strips + job.stride - 1) / job.stride, blocks = samples * job.blocks_along;
    g_autofree float *means = NULL, *sds = NULL;
    TG_ALLOCATE(means, blocks);
    TG_ALLOCATE(sds, blocks);
    for (size_t i = 0; i < blocks; i++)
        sds[i] = NAN;
    job.means = means;
    job.sds = sds;
    TG_TRY(tg__parallel(NULL, samples, screen_strip, &job));
    size_t count = 0;
    for (size_t i = 0; i < blocks; i++)
        if (!isnan(sds[i])) {
            means[count] = means[i];
            sds[count++] = sds[i];
        }
    if (count) {
        search->level += tg__quantile(means, NULL, count, 0.5);
        search->noise_sd = tg__quantile(sds, NULL, count, 0.5);
    }
    return TG_OK;
}

tg_status tg__screen_for_pores(tg__pore_search *search, const tg__mask *core)
{
    const int64_t *size = core->grid.size;
    screening job = {search, core, (size[1] + BLOCK - 1) / BLOCK, core->row_words * 64 / BLOCK,
                     .stride = 1};
    size_t strips = job.strips_across * ((size[2] + BLOCK - 1) / BLOCK);
    TG_TRY(measure_material(job, strips));
    search->dark_screen = fmax(LEAST_DEFICIT * search->level, SCREEN_SDS * search->noise_sd);
    job.dark_screen = (float)search->dark_screen;
    job.bright_screen = (float)fmax(LEAST_EXCESS, SCREEN_SDS * search->noise_sd);
    return tg__parallel("pores", strips, screen_strip, &job);
}
