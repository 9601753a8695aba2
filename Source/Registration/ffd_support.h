/* The control points that move one point: reading their shifts, and adding to them. */
#ifndef TG_REGISTRATION_FFD_SUPPORT_H
#define TG_REGISTRATION_FFD_SUPPORT_H

#include "Registration/ffd.h"

/* Four shifts that follow each other along x. */
typedef float shift_row __attribute__((vector_size(64), aligned(4), may_alias));

/* The 4 x 4 x 4 control points that move a point, and their weights. */
typedef struct support {
    float x[16], y[4], z[4]; /* x repeats each weight for the four floats of a shift */
    size_t first;
} support;

TG_INLINE int spline_weights(float weights[4], double share, int size)
{
    double at = CLAMP(share, 0, 1) * (size - 3);
    int cell = MIN((int)at, size - 4);
    float t = (float)(at - cell), u = 1 - t;
    weights[0] = u * u * u / 6;
    weights[1] = (4 + t * t * (3 * t - 6)) / 6;
    weights[2] = (4 + u * u * (3 * u - 6)) / 6;
    weights[3] = t * t * t / 6;
    return cell;
}

TG_INLINE void find_support(support *s, const tg_ffd *ffd, const float point[3])
{
    float x[4], *weights[3] = {x, s->y, s->z};
    s->first = 0;
    for (int axis = 2; axis >= 0; axis--) {
        double share = (point[axis] - ffd->low.at[axis]) / ffd->extent_mm.at[axis];
        s->first =
            s->first * ffd->size[axis] + spline_weights(weights[axis], share, ffd->size[axis]);
    }
    for (int i = 0; i < 16; i++)
        s->x[i] = x[i / 4];
}

/* A support's sixteen rows, which fit in registers. */
typedef struct patch {
    shift_row rows[16];
} patch;

#define EACH_ROW _Pragma("GCC unroll 16") for (int row = 0; row < 16; row++)

TG_INLINE size_t row_start(const int size[3], size_t first, int row)
{
    return first + (size_t)(row % 4 + row / 4 * size[1]) * size[0];
}

TG_INLINE void load_patch(patch *out, const tg__shift *shifts, const int size[3], size_t first)
{
    EACH_ROW out->rows[row] = *(const shift_row *)(shifts + row_start(size, first, row));
}

TG_INLINE void add_patch(tg__shift *shifts, const int size[3], size_t first, const patch *sums)
{
    EACH_ROW *(shift_row *)(shifts + row_start(size, first, row)) += sums->rows[row];
}

TG_INLINE tg__shift gather(const patch *shifts, const support *s)
{
    shift_row planes[4] = {0};
    EACH_ROW planes[row / 4] += s->y[row % 4] * shifts->rows[row];
    shift_row sum =
        s->z[0] * planes[0] + s->z[1] * planes[1] + (s->z[2] * planes[2] + s->z[3] * planes[3]);
    sum *= *(const shift_row *)s->x;
    const tg__shift *four = (const tg__shift *)&sum;
    return four[0] + four[1] + (four[2] + four[3]);
}

/* `four` holds one value four times over. */
TG_INLINE void scatter(patch *sums, const support *s, const tg__shift four[4])
{
    shift_row along = *(const shift_row *)four * *(const shift_row *)s->x;
    EACH_ROW sums->rows[row] += s->y[row % 4] * (s->z[row / 4] * along);
}

#endif
