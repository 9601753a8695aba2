#include "Segmentation/cube.h"

enum {
    SIDE = TG__CUBE_SIDE,
    SLICE = TG__CUBE_SLICE,
    VOXELS = TG__CUBE_VOXELS,
    CELL = 4,
    CELLS = SIDE / CELL
};
/* In sigma. */
static const double KERNEL_REACH = 2.5;
/* The weight of the usual value in a pool, in voxels. */
static const float PRIOR = 0.02F;

tg_status tg__cube_fill(float *out, float *scratch, const tg__field *field, const tg_grid *grid,
                        const int64_t low[3])
{
    tg__box whole = {{low[0], low[1], low[2]}, {low[0] + SIDE, low[1] + SIDE, low[2] + SIDE}};
    tg__box box = tg__box_grown(whole, 0, grid);
    if (tg__box_voxels(&box) == VOXELS)
        return field->fill(out, &box, field->payload);
    TG_TRY(field->fill(scratch, &box, field->payload));
    for (int i = 0; i < VOXELS; i++) {
        int64_t index = 0;
        for (int axis = 2, rest = i, step = SLICE; axis >= 0; axis--, rest %= step, step /= SIDE)
            index = index * tg__box_width(&box, axis) - box.low[axis] +
                    CLAMP(low[axis] + rest / step, box.low[axis], box.high[axis] - 1);
        out[i] = scratch[index];
    }
    return TG_OK;
}

tg__cube_kernel tg__cube_gaussian(const double sigma_voxels[3])
{
    tg__cube_kernel kernel = {.radius = 2};
    for (int axis = 0; axis < 3; axis++)
        kernel.radius = MAX(kernel.radius, (int)fmin(KERNEL_REACH * sigma_voxels[axis] + 0.7,
                                                     TG__CUBE_MOST_RADIUS));
    for (int axis = 0; axis < 3; axis++) {
        float *weights = kernel.weights[axis];
        double wanted = CLAMP(sigma_voxels[axis], 0.05, kernel.radius / 2.0), sigma = wanted;
        for (int round = 0; round < 12; round++) {
            double total = 0, variance = 0;
            for (int i = -kernel.radius; i <= kernel.radius; i++) {
                double weight = exp(-i * i / (2 * sigma * sigma));
                total += weight;
                variance += weight * i * i;
            }
            for (int i = 0; i <= kernel.radius; i++)
                weights[i] = (float)(exp(-i * i / (2 * sigma * sigma)) / total);
            sigma *= pow(CLAMP(wanted * wanted * total / fmax(variance, 1e-30), 0.25, 4), 0.2);
        }
    }
    return kernel;
}

TG_INLINE void smooth_along(float *restrict out, const float *restrict in, const float *weights,
                            int radius, int step, int from)
{
    for (int i = from; i < VOXELS - from; i++) {
        float sum = weights[0] * in[i];
#pragma GCC unroll 7
        for (int tap = 1; tap <= radius; tap++)
            sum += weights[tap] * (in[i - tap * step] + in[i + tap * step]);
        out[i] = sum;
    }
}

TG_INLINE void smooth_by(float *out, float *in, const tg__cube_kernel *kernel, int radius)
{
    smooth_along(out, in, kernel->weights[2], radius, SLICE, radius * SLICE);
    smooth_along(in, out, kernel->weights[1], radius, SIDE, radius * SLICE);
    smooth_along(out, in, kernel->weights[0], radius, 1, radius * SLICE);
}

TG_VECTORISED void tg__cube_smooth(float *out, float *in, const tg__cube_kernel *given)
{
    const tg__cube_kernel kernel = *given;
    /* The loops are fast only with a constant radius. Taps past the kernel's own weigh nothing. */
    if (kernel.radius == 2)
        smooth_by(out, in, &kernel, 2);
    else if (kernel.radius == 3)
        smooth_by(out, in, &kernel, 3);
    else if (kernel.radius == 4)
        smooth_by(out, in, &kernel, 4);
    else
        smooth_by(out, in, &kernel, kernel.radius);
}

typedef float cells[CELLS][CELLS][CELLS];

TG_INLINE void sum_cells(cells out, const float *restrict a, const float *restrict b, int rim)
{
    for (int z = 0; z < CELLS; z++)
        for (int y = 0; y < CELLS; y++) {
            float line[SIDE] = {0};
            for (int k = MAX(z * CELL, rim); k < MIN((z + 1) * CELL, SIDE - rim); k++)
                for (int j = MAX(y * CELL, rim); j < MIN((y + 1) * CELL, SIDE - rim); j++) {
                    size_t first = k * SLICE + j * SIDE;
                    for (int x = 0; x < SIDE; x++)
                        line[x] += b ? a[first + x] * b[first + x] : a[first + x];
                }
            for (int x = 0; x < CELLS; x++)
                out[z][y][x] =
                    line[CELL * x] + line[CELL * x + 1] + line[CELL * x + 2] + line[CELL * x + 3];
        }
    /* The outermost cells hold little that is valid, so what wraps around from them is slight. */
    float *all = (float *)out, padded[(CELLS + 2) * CELLS * CELLS] = {0},
          *before = padded + CELLS * CELLS;
    for (int step = 1; step <= CELLS * CELLS; step *= CELLS) {
        memcpy(before, all, sizeof(cells));
        for (int i = 0; i < CELLS * CELLS * CELLS; i++)
            all[i] = before[i] + (before[i - step] + before[i + step]) / 2;
    }
}

/* The cells on either side of a voxel, and the share of the second. */
TG_INLINE float cells_around(int found[2], int voxel)
{
    int first = (voxel + CELL / 2) / CELL - 1;
    found[0] = MAX(first, 0);
    found[1] = MIN(first + 1, CELLS - 1);
    return ((float)((voxel + CELL / 2) % CELL) + 0.5F) / CELL;
}

TG_VECTORISED void tg__cube_pool(float *restrict out, const float *a, const float *b,
                                 const float *c, float usual, int rim)
{
    cells means, weights;
    float lines[CELLS][CELLS][SIDE];
    int xs[2], ys[2], zs[2];
    sum_cells(means, a, b, rim);
    if (c)
        sum_cells(weights, a, c, rim);
    else
        sum_cells(weights, a, NULL, rim);
    for (int i = 0; i < CELLS * CELLS * CELLS; i++)
        ((float *)means)[i] =
            (((float *)means)[i] + PRIOR * usual) / (((float *)weights)[i] + PRIOR);
    for (int z = 0; z < CELLS; z++)
        for (int y = 0; y < CELLS; y++)
#pragma GCC unroll 32
            for (int x = 0; x < SIDE; x++) {
                float u = cells_around(xs, x);
                lines[z][y][x] = means[z][y][xs[0]] + u * (means[z][y][xs[1]] - means[z][y][xs[0]]);
            }
    for (int z = rim; z < SIDE - rim; z++) {
        float plane[CELLS][SIDE], w = cells_around(zs, z);
        for (int y = 0; y < CELLS; y++)
            for (int x = 0; x < SIDE; x++)
                plane[y][x] = lines[zs[0]][y][x] * (1 - w) + lines[zs[1]][y][x] * w;
        for (int y = rim; y < SIDE - rim; y++) {
            float v = cells_around(ys, y), *row = out + z * SLICE + y * SIDE;
            for (int x = 0; x < SIDE; x++)
                row[x] = plane[ys[0]][x] * (1 - v) + plane[ys[1]][x] * v;
        }
    }
}
