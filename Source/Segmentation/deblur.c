#include "Segmentation/deblur.h"

#include "Core/order.h"
#include "Core/pool.h"
#include "Segmentation/cube.h"
#include "Segmentation/rings.h"

enum {
    SIDE = TG__CUBE_SIDE,
    SLICE = TG__CUBE_SLICE,
    VOXELS = TG__CUBE_VOXELS,
    MOST_ROUNDS = 3,
    SURVEYED_BLOCKS = 8, /* at a time: they fit the cache */
    FIELD_STEPS = 8192,  /* to a unit of the field, as it is stored */
    FINE_STEPS = 256     /* and of doubts and ridges */
};
/* Sizes are in the field's units, in which the contrast is 1. */

/* In voxels: with less blur than this, the scan is a mask and has no rounding to undo. */
static const double LEAST_BLUR = 0.45;
/* Further from the level lies a third material, which must not outweigh the two. */
static const float MOST_GREY = 0.9F;
/* A residual is a sharp feature's from this many SD of the noise, and from this size, which
 * the voxel grid itself leaves on a flat face. */
static const float SHARP_SDS = 2, LEAST_SHARP = 0.025F;
/* Blur leaves a sharp feature this much larger than its residual, or more. */
static const float OVERRELAXATION = 1.6F;
/* Takes the surface to a corner of three faces; more would be no rounding. */
static const float MOST_CORRECTION = 0.4F;
/* A ridge stands out from this many SD, and from this size, which half a voxel of air passes. */
static const double RIDGE_SDS = 5, LEAST_RIDGE = 0.09;
/* A ridge from this size, and this many times what stands out, is a wall, a strut or a gap that
 * smoothing took away. It becomes surface. */
static const float RESTORED_RIDGE = 0.2F, RESTORED_MARGIN = 1.6F;
/* The streaks of this share of the cubes are taken to be anywhere. */
static const double STREAK_SHARE = 0.9;
/* The doubt: of a sharp feature's correction, and the least, which the level's own error brings. */
static const float CORRECTION_DOUBT = 0.7F, LEAST_DOUBT = 0.042F;
/* A voxel is clear of the edge from this value on. A local contrast below the second is noise. */
static const float CLEAR_OF_EDGE = 0.4F, LEAST_CONTRAST = 0.25F;

typedef enum content {
    BACKGROUND, /* as far as is known */
    TO_SURVEY,
    FLAT,
    UNEVEN /* holds more than noise */
} content;

/* The core of a cube. */
typedef struct block {
    content content;
    float streak; /* the highest ridge that nothing real can make */
    int16_t *field;
    uint8_t *doubts;
    int8_t *ridges; /* NULL if none stands out */
} block;

struct tg__deblurred {
    tg_grid grid;
    int halo, core;
    int64_t counts[3];
    block *blocks;
    tg__pool pool; /* of their arrays */
    float least_ridge;
};

typedef struct work {
    const tg__blurred *in;
    tg__deblurred *out;
    tg__mask *mask;
    tg__cube_kernel kernel;
    int rounds;
    float valid[SLICE]; /* 1 where smoothing along the row is right, otherwise 0 */
} work;

typedef struct cubes {
    float grey[VOXELS], field[VOXELS], predicted[VOXELS], band[VOXELS], residual[VOXELS];
    float contrast[VOXELS], first[VOXELS], second[VOXELS];
    float rings[SLICE], sharp[SLICE]; /* the SD that they leave, and the least sharp residual */
} cubes;

/* Smoothing is right only from `rim` inwards, so rows nearer to a cube's faces are passed over. */
#define EACH_SLICE for (int slice = rim * SLICE; slice < VOXELS - rim * SLICE; slice += SLICE)
#define EACH_VOXEL for (int i = slice + rim * SIDE; i < slice + SLICE - rim * SIDE; i++)

static block *block_at(const tg__deblurred *d, int64_t x, int64_t y, int64_t z)
{
    return &d->blocks[x + d->counts[0] * (y + d->counts[1] * z)];
}

static tg__box core_of(const tg__deblurred *d, size_t index)
{
    tg__box box;
    for (int axis = 0; axis < 3; index /= d->counts[axis++]) {
        box.low[axis] = (int64_t)index % d->counts[axis] * d->core;
        box.high[axis] = MIN(box.low[axis] + d->core, d->grid.size[axis]);
    }
    return box;
}

/* The share of each voxel that lies inside, from its distance to the field's zero. */
TG_VECTORISED static void fill_surface(float *restrict out, const float *restrict field)
{
    for (int i = 0; i < SLICE; i++) {
        out[i] = field[i] > 0 ? 0.5F : -0.5F;
        out[VOXELS - 1 - i] = field[VOXELS - 1 - i] > 0 ? 0.5F : -0.5F;
    }
    for (int i = SLICE; i < VOXELS - SLICE; i++) {
        float x = field[i + 1] - field[i - 1], y = field[i + SIDE] - field[i - SIDE],
              z = field[i + SLICE] - field[i - SLICE];
        float depth = 2 * field[i] / sqrtf(x * x + y * y + z * z + 1e-12F);
        out[i] = MAX(MIN(depth, 0.5F), -0.5F);
    }
}

TG_VECTORISED static void predict(cubes *restrict c, const work *w)
{
    fill_surface(c->first, c->field);
    tg__cube_smooth(c->predicted, c->first, &w->kernel);
    const float *restrict valid = w->valid;
    int rim = w->kernel.radius;
    EACH_SLICE EACH_VOXEL
    {
        c->predicted[i] *= valid[i - slice];
        c->band[i] = valid[i - slice] * (1 - 4 * c->predicted[i] * c->predicted[i]);
    }
}

/* The ridges, in `residual`, after the local grey values of both sides are taken out. Gives the
 * highest real one, and the highest that is not. */
TG_VECTORISED static void find_ridges(float highest[2], cubes *restrict c, const work *w)
{
    const float *restrict valid = w->valid;
    int rim = w->kernel.radius;
    EACH_SLICE EACH_VOXEL
    {
        float outer = 0.5F - c->predicted[i], inner = 0.5F + c->predicted[i];
        c->first[i] = valid[i - slice] * outer * outer * outer * outer;
        c->second[i] = valid[i - slice] * inner * inner * inner * inner;
        c->residual[i] = c->grey[i] - c->predicted[i];
    }
    tg__cube_pool(c->contrast, c->first, c->residual, NULL, 0, rim);
    tg__cube_pool(c->first, c->second, c->residual, NULL, 0, rim);
    float real = 0, unreal = 0;
    EACH_SLICE
#pragma omp simd reduction(max : real, unreal)
    EACH_VOXEL
    {
        float height = c->residual[i] - (0.5F - c->predicted[i]) * c->contrast[i] -
                       (0.5F + c->predicted[i]) * c->first[i];
        /* At the surface a residual is a rounded edge. */
        bool is_ridge = (fabsf(c->predicted[i]) > CLEAR_OF_EDGE) &
                        (fabsf(height) > (float)RIDGE_SDS * c->rings[i - slice]);
        float inwards = c->predicted[i] > 0 ? 1 : -1;
        height = is_ridge ? height : 0;
        real = MAX(real, -inwards * height);
        unreal = MAX(unreal, inwards * height);
        c->residual[i] = inwards * height < 0 ? height : 0;
    }
    highest[0] = real;
    highest[1] = unreal;
}

/* Moves the surface by the residual. False if it was all within the noise. */
TG_VECTORISED static bool correct(cubes *restrict c, int rim)
{
    float most = 0;
    EACH_SLICE EACH_VOXEL
    {
        float sharp = c->sharp[i - slice];
        c->residual[i] = c->grey[i] - c->contrast[i] * c->predicted[i];
        c->first[i] = MAX(MIN(c->residual[i], sharp), -sharp);
    }
    tg__cube_pool(c->second, c->band, c->first, NULL, 0, rim);
    EACH_SLICE
#pragma omp simd reduction(max : most)
    EACH_VOXEL
    {
        float change = (c->residual[i] - c->first[i]) * MIN(2 * c->band[i], 1);
        float total = c->field[i] - c->grey[i] + OVERRELAXATION * change + c->second[i];
        c->field[i] = c->grey[i] + MAX(MIN(total, MOST_CORRECTION), -MOST_CORRECTION);
        most = MAX(most, fabsf(change) * c->band[i] - c->sharp[i - slice] / 2);
    }
    return most > 0;
}

/* Stores the core of a cube in whole steps. Whole rows are the fastest to round. */
#define STORE_CORE(target, d, value)                                                               \
    for (size_t z = 0, core = (d)->core, halo = (d)->halo; z < core; z++)                          \
        for (size_t y = 0; y < core; y++) {                                                        \
            __typeof__(*(target)) row[SIDE];                                                       \
            _Pragma("GCC unroll 1") for (size_t x = 0, i = (z + halo) * SLICE + (y + halo) * SIDE; \
                                         x < SIDE; x++, i++) row[x] = (value);                     \
            memcpy((target) + (y + z * core) * core, row + halo, core * sizeof *row);              \
        }

TG_VECTORISED static tg_status note_ridges(block *b, cubes *restrict c, const work *w)
{
    const tg__deblurred *d = w->out;
    float highest[2];
    find_ridges(highest, c, w);
    b->streak = highest[1];
    if (highest[0] < MAX(d->least_ridge, b->streak))
        return TG_OK;
    TG_TAKE(b->ridges, &w->out->pool, (size_t)d->core * d->core * d->core);
    STORE_CORE(b->ridges, d, (int8_t)MAX(MIN(c->residual[i] * FINE_STEPS, INT8_MAX), -INT8_MAX));
    float least = MAX(RESTORED_RIDGE, RESTORED_MARGIN * MAX(d->least_ridge, b->streak));
    if (highest[0] < least || w->in->inserts)
        return TG_OK;
    int rim = w->kernel.radius;
    EACH_SLICE EACH_VOXEL c->field[i] =
        fabsf(c->residual[i]) > least ? c->residual[i] / 2 : c->field[i];
    predict(c, w);
    return TG_OK;
}

TG_VECTORISED static tg_status note_doubts(block *b, cubes *restrict c, const work *w)
{
    const tg__deblurred *d = w->out;
    int rim = w->kernel.radius;
    EACH_SLICE EACH_VOXEL c->first[i] = c->residual[i] * c->residual[i];
    tg__cube_pool(c->second, c->band, c->first, NULL, 0, rim);
    float noise = (float)(w->in->noise * w->in->noise);
    rim = d->halo;
    EACH_SLICE EACH_VOXEL
    {
        float moved = CORRECTION_DOUBT * (c->field[i] - c->grey[i]), rings = c->rings[i - slice];
        c->first[i] = sqrtf(4 * MAX(c->second[i], noise + rings * rings) + moved * moved +
                            LEAST_DOUBT * LEAST_DOUBT) /
                      MAX(c->contrast[i], LEAST_CONTRAST);
    }
    TG_TAKE(b->doubts, &w->out->pool, (size_t)d->core * d->core * d->core);
    STORE_CORE(b->doubts, d, (uint8_t)MIN(c->first[i] * FINE_STEPS + 0.5F, UINT8_MAX));
    return TG_OK;
}

TG_VECTORISED static tg_status store_field(block *b, cubes *restrict c, const work *w,
                                           const tg__box *core)
{
    const tg__deblurred *d = w->out;
    float shift = (float)w->in->shift;
    int rim = d->halo;
    EACH_SLICE EACH_VOXEL c->field[i] = MAX(MIN(c->field[i] - shift, 2), -2);
    TG_TAKE(b->field, &w->out->pool, (size_t)d->core * d->core * d->core);
    STORE_CORE(b->field, d, (int16_t)(c->field[i] * FIELD_STEPS));
    int64_t from = core->low[0], width = tg__box_width(core, 0);
    for (int64_t z = core->low[2]; z < core->high[2]; z++)
        for (int64_t y = core->low[1]; y < core->high[1]; y++) {
            const float *values = c->field + (z - core->low[2] + d->halo) * SLICE +
                                  (y - core->low[1] + d->halo) * SIDE;
            uint32_t signs = 0;
            for (int x = 0; x < SIDE; x++)
                signs |= (uint32_t)(values[x] > 0) << x;
            uint64_t own = (UINT64_C(1) << width) - 1, bits = signs >> d->halo & own,
                     *words = tg__mask_row(w->mask, y, z) + from / 64;
            words[0] = (words[0] & ~(own << from % 64)) | bits << from % 64;
            if (from % 64 + width > 64)
                words[1] = (words[1] & ~(own >> (64 - from % 64))) | bits >> (64 - from % 64);
        }
    return TG_OK;
}

TG_INLINE void join_inserts(float *restrict field, const float *restrict inserts, int64_t count,
                            bool leaves_out)
{
    for (int64_t i = 0; i < count; i++)
        field[i] = leaves_out ? MIN(field[i], -inserts[i]) : MAX(field[i], inserts[i]);
}

TG_INLINE void expect_noise(cubes *c, const tg__blurred *in, const int64_t low[3])
{
    for (int y = 0; in->rings > 0 && y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            c->rings[x + y * SIDE] = tg__ring_remnant(
                in->rings, tg__from_axis(in->axis, (float)(low[0] + x), (float)(low[1] + y)));
    float noise = (float)(in->noise * in->noise);
    for (int i = 0; i < SLICE; i++)
        c->sharp[i] = MAX(SHARP_SDS * sqrtf(noise + c->rings[i] * c->rings[i]), LEAST_SHARP);
}

TG_VECTORISED static tg_status deblur_block(size_t index, cubes *restrict c, const work *w)
{
    const tg__deblurred *d = w->out;
    block *b = &d->blocks[index];
    tg__box core = core_of(d, index);
    int64_t low[] = {core.low[0] - d->halo, core.low[1] - d->halo, core.low[2] - d->halo};
    TG_TRY(tg__cube_fill(c->grey, c->first, &w->in->grey, &d->grid, low));
    for (int i = 0; i < VOXELS; i++)
        c->field[i] = c->grey[i] = MAX(MIN(c->grey[i], MOST_GREY), -MOST_GREY);
    if (w->rounds) {
        expect_noise(c, w->in, low);
        predict(c, w);
        TG_TRY(note_ridges(b, c, w));
        int rim = w->kernel.radius;
        EACH_SLICE EACH_VOXEL c->first[i] = c->band[i] * c->predicted[i];
        tg__cube_pool(c->contrast, c->first, c->grey, c->predicted, 1, rim);
        for (int round = 1; correct(c, rim) && round < w->rounds; round++)
            predict(c, w);
        TG_TRY(note_doubts(b, c, w));
    }
    if (w->in->inserts) {
        TG_TRY(tg__cube_fill(c->second, c->first, w->in->inserts, &d->grid, low));
        join_inserts(c->field, c->second, VOXELS, w->in->leaves_out_inserts);
    }
    return store_field(b, c, w, &core);
}

/* Of `count` blocks along x. A flat one lies wholly on one side of the level. */
static tg_status survey_blocks(size_t first, int64_t count, float *values, const work *w)
{
    const tg__deblurred *d = w->out;
    tg__box box = core_of(d, first);
    box.high[0] = core_of(d, first + count - 1).high[0];
    int64_t width = tg__box_width(&box, 0), voxels = tg__box_voxels(&box);
    TG_TRY(w->in->grey.fill(values, &box, w->in->grey.payload));
    if (w->in->inserts) {
        TG_TRY(w->in->inserts->fill(values + voxels, &box, w->in->inserts->payload));
        join_inserts(values, values + voxels, voxels, w->in->leaves_out_inserts);
    }
    float least[SURVEYED_BLOCKS * SIDE], most[SURVEYED_BLOCKS * SIDE];
    memcpy(least, values, width * sizeof *values);
    memcpy(most, values, width * sizeof *values);
    tg__widen_ranges(least, most, values, width, tg__box_width(&box, 1) * tg__box_width(&box, 2));
    /* Noise alone spans 8 SD in a block, and a ridge rises from about its middle. */
    double flat_range = d->least_ridge + 4.5 * w->in->noise, near_level = 0.25;
    for (int64_t n = 0; n < count; n++) {
        int64_t from = n * d->core, to = MIN(from + d->core, width);
        tg__range range = tg__range_of(least, most, from, to);
        bool is_flat = range.most - range.least < flat_range &&
                       (range.least > near_level || range.most < -near_level);
        d->blocks[first + n].content = is_flat ? FLAT : UNEVEN;
        for (int64_t z = box.low[2]; is_flat && range.least > 0 && z < box.high[2]; z++)
            for (int64_t y = box.low[1]; y < box.high[1]; y++)
                tg__row_fill(tg__mask_row(w->mask, y, z), box.low[0] + from, box.low[0] + to);
    }
    return TG_OK;
}

static tg_status survey_row(size_t row, void *payload)
{
    const work *w = payload;
    const tg__deblurred *d = w->out;
    g_autofree float *values = NULL;
    for (size_t first = row * d->counts[0], end = first + d->counts[0]; first < end; first++) {
        int64_t count = 0;
        while (count < SURVEYED_BLOCKS && first + count < end &&
               d->blocks[first + count].content == TO_SURVEY)
            count++;
        if (count && !values)
            TG_ALLOCATE(values, (w->in->inserts ? 2 : 1) * SURVEYED_BLOCKS * VOXELS);
        if (count)
            TG_TRY(survey_blocks(first, count, values, w));
    }
    return TG_OK;
}

static size_t block_count(const tg__deblurred *d)
{
    return (size_t)(d->counts[0] * d->counts[1] * d->counts[2]);
}

/* A whisker may be too faint to show before smoothing. False if there is nothing more to follow. */
static bool follow_into_background(tg__deblurred *d)
{
    bool any = false;
    for (size_t index = 0; index < block_count(d); index++)
        for (int64_t axis = 0, step = 1; d->blocks[index].content == UNEVEN && axis < 3;
             step *= d->counts[axis++])
            for (int way = -1; way <= 1; way += 2) {
                int64_t next = (int64_t)index / step % d->counts[axis] + way;
                if (next < 0 || next == d->counts[axis] ||
                    d->blocks[index + way * step].content != BACKGROUND)
                    continue;
                d->blocks[index + way * step].content = TO_SURVEY;
                any = true;
            }
    return any;
}

static tg_status survey(work *w)
{
    tg__deblurred *d = w->out;
#pragma omp parallel for
    for (size_t index = 0; index < block_count(d); index++) {
        tg__box core = core_of(d, index);
        if (w->in->inserts || !w->in->is_background(&core, w->in->grey.payload))
            d->blocks[index].content = TO_SURVEY;
    }
    do
        TG_TRY(tg__parallel("segmenting", d->counts[1] * d->counts[2], survey_row, w));
    while (follow_into_background(d));
    return TG_OK;
}

/* The blocks of a row share the mask's words. */
static tg_status deblur_row(size_t row, void *payload)
{
    const work *w = payload;
    size_t count = w->out->counts[0];
    g_autofree char *memory = NULL;
    for (size_t index = row * count; index < (row + 1) * count; index++) {
        if (w->out->blocks[index].content != UNEVEN)
            continue;
        if (!memory)
            TG_ALLOCATE_ZEROS(memory, sizeof(cubes) + 64);
        TG_TRY(deblur_block(index, (cubes *)(memory + (-(uintptr_t)memory & 63)), w));
    }
    return TG_OK;
}

static tg_status allow_for_streaks(tg__deblurred *d)
{
    g_autofree float *streaks = NULL;
    size_t count = 0;
    TG_ALLOCATE(streaks, block_count(d));
    for (const block *b = d->blocks; b < d->blocks + block_count(d); b++)
        if (b->content == UNEVEN)
            streaks[count++] = b->streak;
    d->least_ridge = (float)fmax(d->least_ridge, tg__quantile(streaks, NULL, count, STREAK_SHARE));
    return TG_OK;
}

tg_status tg__deblur(tg__deblurred **out, tg__mask **mask, const tg__blurred *in)
{
    *out = NULL;
    g_autoptr(tg__deblurred) d = g_new0(tg__deblurred, 1);
    double sigmas[3];
    for (int axis = 0; axis < 3; axis++)
        sigmas[axis] = sqrt(fmax(pow(in->blur_voxels[axis], 2) - 1.0 / 12, 0));
    work w = {in, d, .kernel = tg__cube_gaussian(sigmas),
              .rounds = in->blur_voxels[0] < LEAST_BLUR ? 0 : MOST_ROUNDS};
    d->grid = *in->grid;
    d->halo = w.kernel.radius + 1;
    d->core = SIDE - 2 * d->halo;
    d->least_ridge = (float)fmax(RIDGE_SDS * in->noise, LEAST_RIDGE);
    for (int axis = 0; axis < 3; axis++)
        d->counts[axis] = (d->grid.size[axis] + d->core - 1) / d->core;
    for (int i = 0; i < SLICE; i++)
        w.valid[i] = i % SIDE >= w.kernel.radius && i % SIDE < SIDE - w.kernel.radius;
    TG_ALLOCATE_ZEROS(d->blocks, block_count(d));
    TG_TRY(tg__mask_new(mask, in->grid));
    w.mask = *mask;
    TG_TRY(survey(&w));
    TG_TRY(tg__parallel("deblurring", d->counts[1] * d->counts[2], deblur_row, &w));
    TG_TRY(allow_for_streaks(d));
    *out = g_steal_pointer(&d);
    return TG_OK;
}

void tg__deblurred_free(tg__deblurred *d)
{
    if (!d)
        return;
    tg__pool_clear(&d->pool);
    g_free(d->blocks);
    g_free(d);
}

static size_t place_in_block(const tg__deblurred *d, int64_t x, int64_t y, int64_t z)
{
    return (size_t)(x % d->core + d->core * (y % d->core + d->core * (z % d->core)));
}

TG_VECTORISED static tg_status fill_deblurred(float *restrict values, const tg__box *box,
                                              const void *payload)
{
    const tg__deblurred *d = payload;
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++) {
            const block *b = block_at(d, box->low[0] / d->core, y / d->core, z / d->core);
            size_t row = place_in_block(d, 0, y, z);
            for (int64_t x = box->low[0], first = x % d->core; x < box->high[0]; b++, first = 0) {
                int64_t count = MIN(d->core - first, box->high[0] - x);
                const int16_t *restrict stored = b->field ? b->field + row + first : NULL;
                for (int64_t i = 0; i < count; i++)
                    values[i] = stored ? (float)stored[i] / FIELD_STEPS : 0.5F;
                values += count;
                x += count;
            }
        }
    return TG_OK;
}

tg__field tg__deblurred_field(const tg__deblurred *deblurred)
{
    return (tg__field){fill_deblurred, deblurred};
}

float tg__deblurred_doubt(const tg__deblurred *d, const int64_t voxel[3])
{
    const block *b = block_at(d, voxel[0] / d->core, voxel[1] / d->core, voxel[2] / d->core);
    return b->doubts
               ? (float)b->doubts[place_in_block(d, voxel[0], voxel[1], voxel[2])] / FINE_STEPS
               : 0;
}

tg_status tg__deblurred_ridges(tg__mask **out, const tg__deblurred *d, bool dark, double factor)
{
    *out = NULL;
    for (size_t index = 0; index < block_count(d); index++) {
        const block *b = &d->blocks[index];
        tg__box core = core_of(d, index);
        double least = factor * FINE_STEPS * MAX(d->least_ridge, b->streak);
        for (int64_t z = core.low[2]; b->ridges && z < core.high[2]; z++)
            for (int64_t y = core.low[1]; y < core.high[1]; y++) {
                const int8_t *row = b->ridges + place_in_block(d, 0, y, z);
                for (int64_t x = core.low[0]; x < core.high[0]; x++) {
                    if ((dark ? -1 : 1) * row[x - core.low[0]] <= least)
                        continue;
                    if (!*out)
                        TG_TRY(tg__mask_new(out, &d->grid));
                    tg__row_fill(tg__mask_row(*out, y, z), x, x + 1);
                }
            }
    }
    return TG_OK;
}
