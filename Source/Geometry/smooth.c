#include "Geometry/field.h"

enum {
    MOST_RADIUS = 64,
    LANES = 16,
    SLAB_SLICES = 16
};

typedef struct kernel {
    int radius;
    float weights[MOST_RADIUS + 1];
} kernel;

static kernel gaussian(double sigma)
{
    kernel k = {.radius = (int)MIN(3 * sigma + 0.3, MOST_RADIUS), .weights = {1}};
    double total = 1;
    for (int i = 1; i <= k.radius; i++)
        total += 2 * (k.weights[i] = (float)exp(-i * i / (2 * sigma * sigma)));
    for (int i = 0; i <= k.radius; i++)
        k.weights[i] /= (float)total;
    return k;
}

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

/* The sum at `first`, as a float or as lanes. */
#define BLEND_AS(type)                                                                             \
    do {                                                                                           \
        type sum = weights[0] * *(const type *)(rows[0] + first);                                  \
        for (int tap = 1; tap <= radius; tap++)                                                    \
            sum += weights[tap] *                                                                  \
                   (*(const type *)(rows[-tap] + first) + *(const type *)(rows[tap] + first));     \
        *(type *)(out + first) = sum;                                                              \
    } while (0)

/* The last lanes overlap those before. */
TG_INLINE void blend_by(float *restrict out, const float *const *rows,
                        const float *restrict weights, int radius, int64_t count)
{
    for (int64_t first = 0; count < LANES && first < count; first++)
        BLEND_AS(float);
    for (int64_t next = 0; count >= LANES && next < count; next += LANES) {
        int64_t first = MIN(next, count - LANES);
        BLEND_AS(lanes);
    }
}

/* The kernel's sum of rows[-radius .. radius]. The usual radii get loops of their own. */
TG_VECTORISED static void blend(float *restrict out, const float *const *rows, const kernel *k,
                                int64_t count)
{
    if (k->radius == 1)
        blend_by(out, rows, k->weights, 1, count);
    else if (k->radius == 2)
        blend_by(out, rows, k->weights, 2, count);
    else if (k->radius == 3)
        blend_by(out, rows, k->weights, 3, count);
    else
        blend_by(out, rows, k->weights, k->radius, count);
}

typedef struct smoother {
    kernel kernels[3];
    tg__box box, source_box;
    float *source, *line;
} smoother;

/* Smooths the slice in `source` along y, then x. */
static void smooth_slice(float *out, const smoother *s)
{
    const float *taps[2 * MOST_RADIUS + 1], **rows = taps + MOST_RADIUS;
    int64_t width = tg__box_width(&s->box, 0), source_width = tg__box_width(&s->source_box, 0);
    int radius = s->kernels[0].radius;
    float *line = s->line + radius;
    for (int64_t y = s->box.low[1]; y < s->box.high[1]; y++, out += width) {
        for (int tap = -s->kernels[1].radius; tap <= s->kernels[1].radius; tap++) {
            int64_t row = CLAMP(y + tap, s->source_box.low[1], s->source_box.high[1] - 1);
            rows[tap] = s->source + (row - s->source_box.low[1]) * source_width;
        }
        blend(line, rows, &s->kernels[1], source_width);
        for (int tap = 1; tap <= radius; tap++) {
            line[-tap] = line[0];
            line[source_width - 1 + tap] = line[source_width - 1];
        }
        for (int tap = -radius; tap <= radius; tap++)
            rows[tap] = line + (s->box.low[0] - s->source_box.low[0]) + tap;
        blend(out, rows, &s->kernels[0], width);
    }
}

tg_status tg__smooth_box(float *out, const tg__field *source, const tg_grid *grid,
                         const tg__box *box, const double sigma_voxels[3])
{
    smoother s = {.box = *box};
    for (int axis = 0; axis < 3; axis++) {
        s.kernels[axis] = gaussian(sigma_voxels[axis]);
        s.source_box.low[axis] = MAX(box->low[axis] - s.kernels[axis].radius, 0);
        s.source_box.high[axis] = MIN(box->high[axis] + s.kernels[axis].radius, grid->size[axis]);
    }
    if (s.kernels[0].radius + s.kernels[1].radius + s.kernels[2].radius == 0)
        return source->fill(out, box, source->payload);

    int radius = s.kernels[2].radius, ring_slices = 2 * radius + 1;
    int64_t area = tg__box_width(box, 0) * tg__box_width(box, 1);
    int64_t source_area = tg__box_width(&s.source_box, 0) * tg__box_width(&s.source_box, 1);
    g_autofree float *ring = NULL;
    TG_ALLOCATE(ring, ring_slices * area + source_area + tg__box_width(&s.source_box, 0) +
                          2 * MOST_RADIUS);
    s.source = ring + ring_slices * area;
    s.line = s.source + source_area;

    tg__box slice = s.source_box;
    for (int64_t z = box->low[2]; z < box->high[2]; z++, out += area) {
        for (; slice.low[2] <= MIN(z + radius, grid->size[2] - 1); slice.low[2]++) {
            slice.high[2] = slice.low[2] + 1;
            TG_TRY(source->fill(s.source, &slice, source->payload));
            smooth_slice(ring + slice.low[2] % ring_slices * area, &s);
        }
        const float *taps[2 * MOST_RADIUS + 1], **slices = taps + MOST_RADIUS;
        for (int tap = -radius; tap <= radius; tap++)
            slices[tap] = ring + CLAMP(z + tap, 0, grid->size[2] - 1) % ring_slices * area;
        blend(out, slices, &s.kernels[2], area);
    }
    return TG_OK;
}

typedef struct smoothing {
    const tg__field *source;
    const double *sigma_voxels;
    tg_volume *volume;
} smoothing;

static tg_status smooth_slab(size_t index, void *payload)
{
    const smoothing *job = payload;
    const tg_grid *grid = &job->volume->grid;
    tg__box box = tg__grid_box(grid);
    box.low[2] = (int64_t)index * SLAB_SLICES;
    box.high[2] = MIN(box.low[2] + SLAB_SLICES, grid->size[2]);
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, tg__box_voxels(&box));
    TG_TRY(tg__smooth_box(values, job->source, grid, &box, job->sigma_voxels));
    tg__volume_store(job->volume, tg__voxel_index(grid, 0, 0, box.low[2]), tg__box_voxels(&box),
                     values);
    return TG_OK;
}

tg_status tg__smooth_volume(tg_volume **out, const tg__field *source, const tg_grid *grid,
                            const double sigma_voxels[3], tg_voxel_type type)
{
    *out = NULL;
    g_autoptr(tg_volume) volume = NULL;
    TG_TRY(tg__volume_new_unset(&volume, grid, type));
    smoothing job = {source, sigma_voxels, volume};
    TG_TRY(tg__parallel(NULL, (grid->size[2] + SLAB_SLICES - 1) / SLAB_SLICES, smooth_slab, &job));
    *out = g_steal_pointer(&volume);
    return TG_OK;
}

double tg__smoothed_noise(tg__noise noise, const double sigma_voxels[3])
{
    double variance = noise.sd * noise.sd;
    for (int axis = 0; axis < 3; axis++) {
        kernel k = gaussian(sigma_voxels[axis]);
        double kept = 0;
        for (int i = -k.radius; i <= k.radius; i++)
            for (int j = -k.radius; j <= k.radius; j++)
                kept += k.weights[abs(i)] * k.weights[abs(j)] *
                        pow(noise.correlation, (i - j) * (i - j));
        variance *= kept;
    }
    return sqrt(variance);
}
