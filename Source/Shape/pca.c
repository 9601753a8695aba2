#include "Shape/pca.h"

#include "Eigen/dense.h"

#include <float.h>

tg_status tg__pca_new_unset(tg__pca **out, size_t mode_count, size_t dimensions)
{
    *out = NULL;
    g_autoptr(tg__pca) pca = g_new0(tg__pca, 1);
    pca->dimensions = dimensions;
    pca->mode_count = mode_count;
    TG_ALLOCATE_ZEROS(pca->mean, dimensions);
    TG_ALLOCATE_ZEROS(pca->modes, mode_count * dimensions);
    TG_ALLOCATE_ZEROS(pca->variances, mode_count);
    *out = g_steal_pointer(&pca);
    return TG_OK;
}

void tg__pca_free(tg__pca *pca)
{
    if (!pca)
        return;
    g_free(pca->mean);
    g_free(pca->modes);
    g_free(pca->variances);
    g_free(pca);
}

/* Returns the sum of squares that rounding the rows to floats could account for. */
static double centre_rows(double *centred, double *mean, const float *rows, size_t count,
                          size_t dimensions)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t d = 0; d < dimensions; d++)
            mean[d] += rows[i * dimensions + d];
    for (size_t d = 0; d < dimensions; d++) {
        mean[d] /= (double)count;
        squares += mean[d] * mean[d];
    }
    for (size_t i = 0; i < count; i++)
        for (size_t d = 0; d < dimensions; d++)
            centred[i * dimensions + d] = rows[i * dimensions + d] - mean[d];
    return squares * FLT_EPSILON * FLT_EPSILON * (double)count;
}

static void normalise_mode(double *mode, size_t dimensions, double length)
{
    size_t largest = 0;
    for (size_t d = 1; d < dimensions; d++)
        if (fabs(mode[d]) > fabs(mode[largest]))
            largest = d;
    double factor = copysign(1 / length, mode[largest]);
    for (size_t d = 0; d < dimensions; d++)
        mode[d] *= factor;
}

/* The products of row `i` with itself and the rows before it. */
TG_VECTORISED static void multiply_rows(double *gram, const double *rows, size_t i, size_t count,
                                        size_t dimensions)
{
    const double *own = rows + i * dimensions;
    for (size_t j = 0; j <= i; j += 4) {
        const double *a = rows + j * dimensions, *b = rows + MIN(j + 1, i) * dimensions;
        const double *c = rows + MIN(j + 2, i) * dimensions, *d = rows + MIN(j + 3, i) * dimensions;
        double with_a = 0, with_b = 0, with_c = 0, with_d = 0;
#pragma omp simd reduction(+ : with_a, with_b, with_c, with_d)
        for (size_t k = 0; k < dimensions; k++) {
            with_a += own[k] * a[k];
            with_b += own[k] * b[k];
            with_c += own[k] * c[k];
            with_d += own[k] * d[k];
        }
        double sums[] = {with_a, with_b, with_c, with_d};
        for (size_t k = j; k < MIN(j + 4, i + 1); k++)
            gram[i * count + k] = gram[k * count + i] = sums[k - j];
    }
}

tg_status tg__row_spectrum(double *values, double *vectors, const double *centred, size_t count,
                           size_t dimensions)
{
    g_autofree double *gram = NULL;
    TG_ALLOCATE(gram, count * count);
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < count; i++)
        multiply_rows(gram, centred, count - 1 - i, count, dimensions);
    return tgw_symmetric_eigen(values, vectors, gram, count);
}

TG_VECTORISED void tg__mix_rows(double *restrict out, const double *shares,
                                const double *restrict rows, size_t count, size_t dimensions)
{
    enum {
        BLOCK = 64
    };
    size_t first = 0;
    for (; first + BLOCK <= dimensions; first += BLOCK) {
        double sums[BLOCK] = {0};
        for (size_t i = 0; i < count; i++)
#pragma omp simd
            for (size_t d = 0; d < BLOCK; d++)
                sums[d] += shares[i] * rows[i * dimensions + first + d];
        memcpy(out + first, sums, sizeof sums);
    }
    for (size_t d = first; d < dimensions; d++) {
        out[d] = 0;
        for (size_t i = 0; i < count; i++)
            out[d] += shares[i] * rows[i * dimensions + d];
    }
}

tg_status tg__pca_new(tg__pca **out, const float *rows, size_t count, size_t dimensions)
{
    *out = NULL;
    if (count == 0 || dimensions == 0)
        return tg__fail(TG_ERROR_ARGUMENT, "there is nothing to take principal components of");
    g_autoptr(tg__pca) pca = NULL;
    g_autofree double *centred = NULL, *values = NULL, *vectors = NULL;
    TG_TRY(tg__pca_new_unset(&pca, count - 1, dimensions));
    TG_ALLOCATE(centred, count * dimensions);
    TG_ALLOCATE(vectors, count * count);
    TG_ALLOCATE(values, count);
    double rounding = centre_rows(centred, pca->mean, rows, count, dimensions);
    TG_TRY(tg__row_spectrum(values, vectors, centred, count, dimensions));

    size_t kept = 0;
    while (kept < count - 1 && values[kept] > fmax(rounding, 1e-12 * values[0]))
        kept++;
    pca->mode_count = kept;
#pragma omp parallel for
    for (size_t m = 0; m < kept; m++) {
        tg__mix_rows(pca->modes + m * dimensions, vectors + m * count, centred, count, dimensions);
        normalise_mode(pca->modes + m * dimensions, dimensions, sqrt(values[m]));
        pca->variances[m] = values[m] / (double)(count - 1);
    }
    *out = g_steal_pointer(&pca);
    return TG_OK;
}

void tg__pca_project(double *scores, const tg__pca *pca, const float *row, size_t modes)
{
    for (size_t m = 0; m < modes; m++) {
        const double *mode = pca->modes + m * pca->dimensions;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t d = 0; d < pca->dimensions; d++)
            sum += mode[d] * (row[d] - pca->mean[d]);
        scores[m] = sum;
    }
}

void tg__pca_rebuild(float *row, const tg__pca *pca, const double *scores, size_t modes)
{
    enum {
        BLOCK = 256
    };
    for (size_t first = 0; first < pca->dimensions; first += BLOCK) {
        size_t width = MIN(BLOCK, pca->dimensions - first);
        double sums[BLOCK];
        memcpy(sums, pca->mean + first, width * sizeof *sums);
        for (size_t m = 0; m < modes; m++)
            for (size_t d = 0; d < width; d++)
                sums[d] += scores[m] * pca->modes[m * pca->dimensions + first + d];
        for (size_t d = 0; d < width; d++)
            row[first + d] = (float)sums[d];
    }
}

size_t tg__pca_modes_for(const tg__pca *pca, double share)
{
    double total = 0, held = 0;
    for (size_t m = 0; m < pca->mode_count; m++)
        total += pca->variances[m];
    size_t modes = 0;
    while (modes < pca->mode_count && held < share * total)
        held += pca->variances[modes++];
    return modes;
}
