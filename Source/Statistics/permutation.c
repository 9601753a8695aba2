#include "Statistics/permutation.h"

#include "Core/random.h"

enum {
    BLOCK = 64 /* responses that are summed together */
};

/* A column of which less than this share is left is one that earlier ones already hold; and sums
 * of squares that differ by less are equal. */
static const double ROUNDING = 1e-9;

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

tg_status tg__design_new(tg__design *out, const double *columns, size_t count, size_t covariates,
                         size_t tested)
{
    *out = (tg__design){.count = count};
    TG_ALLOCATE(out->basis, (1 + covariates + tested) * count);
    for (size_t c = 0; c <= covariates + tested; c++) {
        double *column = out->basis + (out->nuisance + out->tested) * count;
        for (size_t i = 0; i < count; i++)
            column[i] = c ? columns[(c - 1) * count + i] - columns[(c - 1) * count] : 1;
        double square = dot(column, column, count);
        for (const double *earlier = out->basis; earlier < column; earlier += count) {
            double along = dot(column, earlier, count);
            for (size_t i = 0; i < count; i++)
                column[i] -= along * earlier[i];
        }
        double left = dot(column, column, count);
        if (!(left > ROUNDING * square))
            continue;
        for (size_t i = 0; i < count; i++)
            column[i] /= sqrt(left);
        ++*(c <= covariates ? &out->nuisance : &out->tested);
    }
    return TG_OK;
}

void tg__design_clear(tg__design *design)
{
    g_clear_pointer(&design->basis, g_free);
}

void tg__remove_nuisance(double *rows, size_t width, const tg__design *design)
{
    for (size_t c = 0; c < design->nuisance; c++) {
        const double *column = design->basis + c * design->count;
        for (size_t d = 0; d < width; d++) {
            double along = 0;
            for (size_t i = 0; i < design->count; i++)
                along += column[i] * rows[i * width + d];
            for (size_t i = 0; i < design->count; i++)
                rows[i * width + d] -= along * column[i];
        }
    }
}

/* F rises with the share that the tested terms explain of what the covariates leave, so that share
 * stands in for it. */
typedef struct testing {
    const tg__design *design;
    size_t blocks;
    double (*residuals)[BLOCK]; /* block by block, and within that subject by subject */
    double (*totals)[BLOCK];    /* each response's sum of squares */
    double (*observed)[BLOCK];  /* and its share, unpermuted */
    double *pooled, *greatest;  /* for each permutation; the first leaves all in place */
    uint64_t seed;
} testing;

TG_VECTORISED static tg_status try_permutation(size_t number, void *payload)
{
    const testing *t = payload;
    const tg__design *design = t->design;
    size_t count = design->count;
    g_autofree size_t *order = NULL;
    TG_ALLOCATE_ZEROS(order, count);
    tg__random random = tg__random_stream(t->seed, number);
    for (size_t i = 0; i < count; i++) {
        size_t j = number ? tg__random_below(&random, i + 1) : i;
        order[i] = order[j];
        order[j] = i;
    }
    double all_explained = 0, all_left = 0, greatest = 0;
    for (size_t block = 0; block < t->blocks; block++) {
        double explained[BLOCK] = {0}, by_nuisance[BLOCK] = {0};
        /* The intercept explains nothing of residuals, in any order. */
        for (size_t c = 1; c < design->nuisance + design->tested; c++) {
            double along[BLOCK] = {0}, *squares = c < design->nuisance ? by_nuisance : explained;
            for (size_t i = 0; i < count; i++) {
                double weight = design->basis[c * count + order[i]];
#pragma omp simd
                for (int d = 0; d < BLOCK; d++)
                    along[d] += weight * t->residuals[block * count + i][d];
            }
            for (int d = 0; d < BLOCK; d++)
                squares[d] += along[d] * along[d];
        }
        for (int d = 0; d < BLOCK; d++) {
            double left = t->totals[block][d] - by_nuisance[d],
                   share = left > 0 ? explained[d] / left : 0;
            all_explained += explained[d];
            all_left += left;
            greatest = MAX(greatest, share);
            if (number == 0)
                t->observed[block][d] = share;
        }
    }
    t->pooled[number] = all_left > 0 ? all_explained / all_left : 0;
    t->greatest[number] = greatest;
    return TG_OK;
}

static double share_at_least(const double *values, size_t count, double observed)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += values[i] >= observed * (1 - ROUNDING);
    return (double)found / (double)count;
}

tg_status tg__test_by_permutation(tg__permutation_test *out, double *each_p, const double *rows,
                                  size_t width, const tg__design *design, size_t permutations,
                                  uint64_t seed)
{
    size_t count = design->count, blocks = (width + BLOCK - 1) / BLOCK, tries = permutations + 1;
    g_autofree double(*memory)[BLOCK] = NULL;
    g_autofree double *shares = NULL;
    TG_ALLOCATE_ZEROS(memory, blocks * (count + 2));
    TG_ALLOCATE(shares, 2 * tries);
    testing t = {
        design, blocks,         memory, memory + blocks * count, memory + blocks * (count + 1),
        shares, shares + tries, seed};
    for (size_t block = 0; block < blocks; block++) {
        double(*own)[BLOCK] = t.residuals + block * count;
        for (size_t i = 0; i < count; i++)
            memcpy(own[i], rows + i * width + block * BLOCK,
                   MIN(BLOCK, width - block * BLOCK) * sizeof *rows);
        tg__remove_nuisance(own[0], BLOCK, design);
        for (size_t i = 0; i < count; i++)
            for (int d = 0; d < BLOCK; d++)
                t.totals[block][d] += own[i][d] * own[i][d];
    }
    TG_TRY(tg__parallel("permuting", tries, try_permutation, &t));
    *out = (tg__permutation_test){share_at_least(t.pooled, tries, t.pooled[0]), t.pooled[0]};
    for (size_t d = 0; each_p && d < width; d++)
        each_p[d] = share_at_least(t.greatest, tries, t.observed[d / BLOCK][d % BLOCK]);
    return TG_OK;
}
