/* The weights that leave each material flat, by robust least squares on pixels clear of all edges.
 */
#include "Segmentation/hardening_model.h"

#include "Eigen/dense.h"

enum {
    FIT_STEP = 2,     /* pixels between the samples of the fit */
    FIT_ROUNDS = 3,   /* of reweighting */
    PLAIN_TERMS = 12, /* background, two materials, and a quadratic shading of the first */
    QUADRATIC_TERMS = 6,
    MOST_TERMS = PLAIN_TERMS + MOST_BASES,
};
/* In sigma of the blur: a voxel this far from any edge shows its material's own value. */
static const double CLEAR_SIGMAS = 3.3;
/* Artefacts with an RMS under this share of the contrast move no surface by 0.01 voxel. */
static const double LEAST_ARTEFACT = 0.004;
/* The model must explain this much variance for each unit that it leaves beyond the noise. */
static const double LEAST_EXPLAINED = 0.7;
/* A sample this many SD off the fit counts half: a pore, or a third material. */
static const double CAUCHY_SDS = 4;
/* The pilot misses thin streaks, and sees at least this share of the variance. */
static const double PILOT_SHARE = 0.25;
/* A pixel with less than this share of another material is pure. */
static const float PURE_MARGIN = 0.05F;
/* With fewer, the fit follows the noise. */
static const size_t LEAST_SAMPLES_A_TERM = 100;

static tg_status reconstruct_base(size_t base, void *payload)
{
    const model *m = payload;
    float weights[MOST_BASES] = {0};
    weights[base] = 1;
    return tg__reconstruct_hardening(m->bases + base * m->pixels, m, m->stacks / 2, weights,
                                     (float[2]){0}, m->is_pilot ? 1 : FIT_STEP);
}

typedef struct sample {
    float terms[MOST_TERMS], grey, weight;
} sample;

/* The class of a pixel that is clear of all edges; otherwise -1. */
static int clear_class(const model *m, int x, int y, int z)
{
    int64_t voxel[3];
    voxel_of(voxel, m, x, y, z);
    if (m->scan->rim && tg__mask_get(m->scan->rim, voxel[0], voxel[1], voxel[2]))
        return -1;
    /* Only some views see the corners of a slice, and their grey values fit no model. */
    const int64_t *whole = m->scan->grid->size;
    if (pow(2.0 * voxel[0] - whole[0], 2) + pow(2.0 * voxel[1] - whole[1], 2) >
        pow(MAX(whole[0], whole[1]), 2))
        return -1;
    int found = -1, size[] = {m->radon.width, m->radon.height, m->depth};
    for (int probe = 0; probe < 15; probe++) {
        /* The pixel, six along the axes and eight between them. */
        int at[] = {x, y, z}, own = 0;
        int64_t near[3];
        for (int axis = 0; axis < 3; axis++) {
            double way = probe > 6 ? ((probe - 7) >> axis & 1 ? 1 : -1) / sqrt(3)
                                   : (probe == 2 * axis + 1) - (probe == 2 * axis + 2);
            double reach = way * CLEAR_SIGMAS * m->edges[0]->blur_voxels[axis];
            near[axis] = CLAMP(voxel[axis] + lround(reach), 0, m->scan->grid->size[axis] - 1);
            at[axis] = CLAMP(at[axis] + (int)copysign(ceil(fabs(reach) / m->binning - 0.5), way), 0,
                             size[axis] - 1);
        }
        for (int n = 0; !m->is_pilot && n < m->materials; n++) {
            float share = *filled_at(m, n, at[0], at[1], at[2]);
            if (share > PURE_MARGIN && share < 1 - PURE_MARGIN)
                return -1;
            own += share > 0.5F;
        }
        own = m->is_pilot ? class_at(m, near) : own;
        if (probe && own != found)
            return -1;
        found = own;
    }
    return found;
}

/* Of one row of pixels. */
static size_t list_row(sample *samples, const model *m, int y)
{
    size_t count = 0;
    int step = m->is_pilot ? 1 : FIT_STEP;
    double low = m->edges[0]->low, contrast = m->edges[0]->high - low;
    for (int x = 0; x < m->radon.width; x += step)
        for (int lane = 0, z = m->stacks / 2; z < m->depth; lane++, z += m->stacks) {
            int found = clear_class(m, x, y, z);
            if (found < 0)
                continue;
            int64_t voxel[3];
            voxel_of(voxel, m, x, y, z);
            float in = found == 1, u = 2.0F * x / m->radon.width - 1,
                  v = 2.0F * y / m->radon.height - 1, w = 2.0F * z / m->depth - 1;
            /* An insert's errors are larger by its contrast. */
            samples[count] = (sample){{1, in, found == 2, in * u, in * v, in * w, in * u * u,
                                       in * v * v, in * w * w, in * u * v, in * v * w, in * w * u},
                                      (float)((grey_at(m, voxel) - low) / contrast),
                                      found == 2 ? 1 / (m->insert_ratio * m->insert_ratio) : 1};
            for (int base = 0; base < base_count(m); base++)
                samples[count].terms[PLAIN_TERMS + base] =
                    m->bases[base * m->pixels + (size_t)y * m->radon.width + x][lane];
            count++;
        }
    return count;
}

static tg_status list_samples(sample **out, size_t *count, const model *m)
{
    int step = m->is_pilot ? 1 : FIT_STEP, rows = (m->radon.height + step - 1) / step;
    size_t room = LANES * (size_t)((m->radon.width + step - 1) / step);
    g_autofree size_t *counts = g_new(size_t, rows);
    TG_ALLOCATE(*out, rows * room);
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < rows; row++)
        counts[row] = list_row(*out + row * room, m, row * step);
    *count = 0;
    for (int row = 0; row < rows; *count += counts[row++])
        memmove(*out + *count, *out + row * room, counts[row] * sizeof **out);
    return TG_OK;
}

typedef struct regression {
    double sums[MOST_TERMS][MOST_TERMS], right[MOST_TERMS], squares, weight;
} regression;

/* With Cauchy's weights about `factors`, for residuals of `scale`. */
TG_VECTORISED static void accumulate(regression *r, const sample *samples, size_t count, int terms,
                                     const double *factors, double scale)
{
    *r = (regression){0};
    for (const sample *s = samples; s < samples + count; s++) {
        double residual = s->grey;
        for (int term = 0; term < terms; term++)
            residual -= factors[term] * s->terms[term];
        double weight = s->weight / (1 + s->weight * pow(residual / scale, 2));
        for (int row = 0; row < terms; row++) {
            double own = weight * s->terms[row];
            for (int column = 0; own != 0 && column < terms; column++)
                r->sums[row][column] += own * s->terms[column];
            r->right[row] += own * s->grey;
        }
        r->squares += weight * s->grey * s->grey;
        r->weight += weight;
    }
}

/* By the first `terms` terms; no function of the total attenuation gets a weight of the sign that
 * physics rules out. An insert's own functions are what it has more or less of. Gives the variance
 * that is left. */
static tg_status solve(double *factors, double *variance, const regression *r, int terms)
{
    const double ridge = 1e-7; /* the functions are much alike */
    double matrix[MOST_TERMS * MOST_TERMS];
    bool is_dropped[MOST_TERMS] = {0};
    /* A quadratic shading would pass for cupping. */
    for (int term = PLAIN_TERMS - QUADRATIC_TERMS; terms > PLAIN_TERMS && term < PLAIN_TERMS;
         term++)
        is_dropped[term] = true;
    for (int worst = 0; worst >= 0;) {
        for (int row = 0; row < terms; row++) {
            for (int column = 0; column < terms; column++)
                matrix[row * terms + column] =
                    is_dropped[row] || is_dropped[column] ? 0 : r->sums[row][column];
            matrix[row * terms + row] += ridge * r->sums[row][row] + 1e-12;
            factors[row] = is_dropped[row] ? 0 : r->right[row];
        }
        TG_TRY(tgw_symmetric_solve(factors, matrix, factors, terms, 1));
        double least = 0;
        worst = -1;
        for (int term = PLAIN_TERMS; term < MIN(terms, PLAIN_TERMS + OF_LENGTH); term++)
            if (factors[term] * sqrt(r->sums[term][term]) < least) {
                least = factors[term] * sqrt(r->sums[term][term]);
                worst = term;
            }
        if (worst >= 0)
            is_dropped[worst] = true;
    }
    *variance = r->squares;
    for (int term = 0; term < terms; term++)
        *variance -= factors[term] * r->right[term];
    *variance /= r->weight;
    return TG_OK;
}

/* A function's linear part only changes its material's grey value. It is taken out again, as it
 * would bring this model's blur into the scan. */
static void keep_grey_values(model *m, const regression *r)
{
    double means[2] = {0};
    for (int n = 0; n < m->materials; n++)
        for (int base = 0; base < base_count(m); base++)
            means[n] += m->weights[base] * r->sums[1 + n][PLAIN_TERMS + base] /
                        fmax(r->sums[1 + n][1 + n], 1e-30);
    m->linear[0] = (float)-means[0] / m->per_longest[0];
    if (m->materials == 2)
        m->linear[1] = (float)(means[0] * m->insert_ratio - means[1]) / m->per_longest[1];
}

tg_status tg__fit_hardening(tg__hardening *out, model *m)
{
    g_autofree sample *samples = NULL;
    g_autofree regression *r = g_new(regression, 1);
    TG_TRY(tg__lanes_new(&m->bases, m->memory + 2, base_count(m) * m->pixels));
    TG_TRY(tg__parallel(NULL, base_count(m), reconstruct_base, m));
    size_t count;
    TG_TRY(list_samples(&samples, &count, m));
    int terms = PLAIN_TERMS + base_count(m);
    *out = (tg__hardening){0};
    if (count < LEAST_SAMPLES_A_TERM * (size_t)terms)
        return TG_OK;
    double factors[MOST_TERMS] = {0}, plain[PLAIN_TERMS], left, before, with_bowl, scale = INFINITY;
    for (int round = 0; round < FIT_ROUNDS; round++) {
        accumulate(r, samples, count, terms, factors, scale);
        TG_TRY(solve(factors, &left, r, terms));
        scale = CAUCHY_SDS * sqrt(fmax(left, 1e-12));
    }
    TG_TRY(solve(plain, &before, r, PLAIN_TERMS));
    TG_TRY(solve(plain, &with_bowl, r, PLAIN_TERMS - QUADRATIC_TERMS));
    double noise = pow(m->edges[0]->noise.sd / (m->edges[0]->high - m->edges[0]->low), 2);
    /* Each term explains one sample's noise by chance. */
    double explained = before - left - 3 * base_count(m) * left / (double)count;
    bool is_worthwhile =
        explained > (m->is_pilot ? PILOT_SHARE : 1) * pow(LEAST_ARTEFACT, 2) &&
        explained > (m->is_pilot ? PILOT_SHARE : 1) * LEAST_EXPLAINED * (left - noise);
    if (is_worthwhile)
        *out = (tg__hardening){sqrt(fmax(with_bowl - before, 0)), sqrt(explained)};
    for (int base = 0; base < base_count(m); base++)
        m->weights[base] = (float)factors[PLAIN_TERMS + base];
    keep_grey_values(m, r);
    return TG_OK;
}
