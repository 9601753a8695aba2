#include "Reconstruction/prior.h"

#include "Eigen/dense.h"
#include "Reconstruction/digitised.h"

enum {
    LANES = 32,
    ROW_ROOM = TG__MOST_OBSERVATIONS + LANES,
    AFFINE_ROWS = 9
};

static const double SHIFT_SD = 0.3;

static float *loads_of(const tg__prior *prior, size_t point, int axis)
{
    return prior->loads + (3 * point + axis) * prior->rows;
}

/* The site that each of `count` points from `first` mirrors, on parts `from` up to `to`. */
static tg_status find_mirror_sites(tg__site *sites, const tg__cohort *cohort, size_t first,
                                   size_t count, size_t from, size_t to)
{
    const tg__anatomy *mean = cohort->average.shape;
    g_autofree float(*mirrored)[3] = NULL, *nearest = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(mirrored, count);
    TG_ALLOCATE(nearest, count);
    TG_ALLOCATE(hits, count);
    memcpy(mirrored, mean->points + first, count * sizeof *mirrored);
    for (size_t i = 0; i < count; i++)
        mirrored[i][0] = (float)(2 * cohort->centre.x) - mirrored[i][0];
    for (size_t p = from; p < to; p++) {
        g_autoptr(tg__search) search = NULL;
        TG_TRY(tg__search_new(&search, &mean->parts[p]));
        TG_TRY(tg__search_closest(hits, search, mirrored, NULL, count, INFINITY));
        for (size_t i = 0; i < count; i++) {
            if (p > from && fabsf(hits[i].distance) >= nearest[i])
                continue;
            nearest[i] = fabsf(hits[i].distance);
            sites[first + i] = tg__site_nearest(&mean->parts[p], hits[i].triangle, mirrored[i]);
            for (int corner = 0; corner < 3; corner++)
                sites[first + i].vertices[corner] += tg__part_start(mean, p);
        }
    }
    return TG_OK;
}

static void fill_loads(tg__prior *prior, size_t v, const tg__site *mirror)
{
    const tg__cohort *cohort = prior->cohort;
    float(*mean)[3] = cohort->average.shape->points;
    tg__vec arm = tg__sub(tg__load(mean[v]), cohort->centre);
    tg__vec mirror_mean = tg__site_value(mirror, mean);
    for (size_t s = 0; s < cohort->count; s++) {
        float(*points)[3] = cohort->members[s]->shape->points;
        tg__vec other = tg__sub(tg__site_value(mirror, points), mirror_mean);
        for (int axis = 0; axis < 3; axis++) {
            loads_of(prior, v, axis)[s] = points[v][axis] - mean[v][axis];
            loads_of(prior, v, axis)[cohort->count + s] = (float)(axis ? other.at[axis] : -other.x);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        float *affine = loads_of(prior, v, axis) + 2 * cohort->count;
        affine[axis] = (float)cohort->radius_mm;
        tg__store(affine + 3, tg__cross(arm, tg__vec_of(axis == 0, axis == 1, axis == 2)));
        affine[6 + axis] = (float)arm.at[axis];
    }
}

tg_status tg__prior_new(tg__prior **out, const tg__cohort *cohort)
{
    *out = NULL;
    const tg__anatomy *mean = cohort->average.shape;
    size_t outer = mean->parts[0].vertex_count, vertices = mean->point_count - mean->landmark_count;
    g_autoptr(tg__prior) prior = g_new(tg__prior, 1);
    *prior = (tg__prior){cohort, 2 * cohort->count + AFFINE_ROWS, NULL};
    g_autofree tg__site *mirrors = NULL;
    TG_ALLOCATE_ZEROS(prior->loads, 3 * mean->point_count * prior->rows);
    TG_ALLOCATE(mirrors, mean->point_count);
    TG_TRY(find_mirror_sites(mirrors, cohort, 0, outer, 0, 1));
    TG_TRY(find_mirror_sites(mirrors, cohort, outer, vertices - outer, 1, mean->part_count));
    TG_TRY(find_mirror_sites(mirrors, cohort, vertices, mean->landmark_count, 0, 1));
#pragma omp parallel for
    for (size_t v = 0; v < mean->point_count; v++)
        fill_loads(prior, v, &mirrors[v]);
    *out = g_steal_pointer(&prior);
    return TG_OK;
}

void tg__prior_free(tg__prior *prior)
{
    if (prior)
        g_free(prior->loads);
    g_free(prior);
}

tg__probe tg__probe_make(float *loads, const tg__prior *prior, const tg__site *site,
                         tg__vec direction)
{
    tg__probe probe = {.loads = loads};
    tg__store(probe.at, tg__site_value(site, prior->cohort->average.shape->points));
    tg__store(probe.direction, direction);
    memset(loads, 0, prior->rows * sizeof *loads);
    for (int corner = 0; corner < 3; corner++)
        for (int axis = 0; axis < 3; axis++) {
            float weight = (float)(site->weights[corner] * direction.at[axis]);
            const float *own = loads_of(prior, site->vertices[corner], axis);
            for (size_t r = 0; r < prior->rows; r++)
                loads[r] += weight * own[r];
        }
    return probe;
}

/* Probes side by side in vector lanes, with their loads weighted by the rows' variances. */
typedef struct block {
    float at[3][LANES], direction[3][LANES], loads[][LANES];
} block;

struct tg__process {
    const tg__prior *prior;
    float *row_variances;
    float fading, per_fading_reach, smooth_variance, per_smooth_reach, slack_variance;
    size_t count;
    float *blocks;
    double *factor;  /* the inverse of the observations' Cholesky factor */
    double *weights; /* the observed values over their covariance */
    double evidence;
};

static size_t block_floats(const tg__process *process)
{
    return (6 + process->prior->rows) * LANES;
}

static tg_status pack(float **out, const tg__process *process, const tg__probe *probes,
                      size_t count)
{
    TG_ALLOCATE_ZEROS(*out, (count + LANES - 1) / LANES * block_floats(process));
    for (size_t i = 0; i < count; i++) {
        block *b = (block *)(*out + i / LANES * block_floats(process));
        for (int axis = 0; axis < 3; axis++) {
            b->at[axis][i % LANES] = probes[i].at[axis];
            b->direction[axis][i % LANES] = probes[i].direction[axis];
        }
        for (size_t r = 0; r < process->prior->rows; r++)
            b->loads[r][i % LANES] = probes[i].loads[r] * process->row_variances[r];
    }
    return TG_OK;
}

/* The prior covariance of `probe` with `count` packed ones. Writes whole blocks. */
TG_VECTORISED static void covariances(float *restrict out, const tg__process *p,
                                      const tg__probe *probe, const float *blocks, size_t count)
{
    size_t rows = p->prior->rows;
    for (size_t first = 0; first < count; first += LANES, blocks += block_floats(p)) {
        const block *b = (const block *)blocks;
        float learnt[LANES] = {0}, affine[LANES] = {0};
        for (size_t r = 0; r < rows - AFFINE_ROWS; r++)
            for (int lane = 0; lane < LANES; lane++)
                learnt[lane] += probe->loads[r] * b->loads[r][lane];
        for (size_t r = rows - AFFINE_ROWS; r < rows; r++)
            for (int lane = 0; lane < LANES; lane++)
                affine[lane] += probe->loads[r] * b->loads[r][lane];
        for (int lane = 0; lane < LANES; lane++) {
            float squared = 0, alike = 0;
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                float apart = probe->at[axis] - b->at[axis][lane];
                squared += apart * apart;
                alike += probe->direction[axis] * b->direction[axis][lane];
            }
            float near = 1 / (1 + squared * p->per_fading_reach);
            float smooth = 1 / (1 + squared * p->per_smooth_reach);
            out[first + lane] = learnt[lane] * (1 + p->fading * (near * near - 1)) +
                                p->smooth_variance * alike * smooth * smooth + affine[lane];
        }
    }
}

static void apply_kernel(tg__process *p, const tg__kernel *kernel)
{
    const double *set = kernel->settings;
    size_t members = p->prior->cohort->count;
    double radius_mm = p->prior->cohort->radius_mm;
    double degrees_of_freedom = (double)(members - 1 - (kernel->left_out < members));
    for (size_t s = 0; s < members; s++) {
        /* Deviations sum to zero, so the others still span the one left out. Its negative share
         * moves them to their own mean. */
        double share =
            (s == kernel->left_out ? -1 / (double)(members - 1) : 1) / degrees_of_freedom;
        p->row_variances[s] = (float)(share * (1 - set[TG__MIRRORED]));
        p->row_variances[members + s] = (float)(share * set[TG__MIRRORED]);
    }
    const double affine_sd[3] = {SHIFT_SD, kernel->turn_sd, set[TG__STRETCH_SD]};
    for (int r = 0; r < AFFINE_ROWS; r++)
        p->row_variances[2 * members + r] = (float)pow(affine_sd[r / 3], 2);
    p->fading = (float)set[TG__FADING];
    p->per_fading_reach = (float)pow(set[TG__FADING_REACH] * radius_mm, -2);
    p->smooth_variance = (float)pow(set[TG__SMOOTH_SD] * radius_mm, 2);
    p->per_smooth_reach = (float)pow(set[TG__SMOOTH_REACH] * radius_mm, -2);
    p->slack_variance = (float)pow(set[TG__SLACK_SD] * radius_mm, 2);
}

tg_status tg__process_new(tg__process **out, const tg__prior *prior, const tg__kernel *kernel,
                          const tg__probe *observed, const double *values, const double *noise_mm,
                          size_t count)
{
    *out = NULL;
    g_autoptr(tg__process) p = g_new(tg__process, 1);
    *p = (tg__process){prior, .count = count};
    TG_ALLOCATE(p->row_variances, prior->rows);
    float row[ROW_ROOM];
    TG_ALLOCATE(p->factor, count * count);
    TG_ALLOCATE_ZEROS(p->weights, count);
    apply_kernel(p, kernel);
    TG_TRY(pack(&p->blocks, p, observed, count));
    for (size_t i = 0; i < count; i++) {
        covariances(row, p, &observed[i], p->blocks, count);
        for (size_t j = 0; j < count; j++)
            p->factor[i * count + j] = row[j];
        p->factor[i * count + i] += noise_mm[i] * noise_mm[i] + p->slack_variance;
    }
    TG_TRY(tgw_whitening(p->factor, count));
    for (size_t i = 0; i < count; i++) {
        double white = 0;
        for (size_t j = 0; j <= i; j++)
            white += p->factor[i * count + j] * values[j];
        for (size_t j = 0; j <= i; j++)
            p->weights[j] += p->factor[i * count + j] * white;
        p->evidence += log(p->factor[i * count + i]) - white * white / 2;
    }
    *out = g_steal_pointer(&p);
    return TG_OK;
}

void tg__process_free(tg__process *process)
{
    if (!process)
        return;
    g_free(process->row_variances);
    g_free(process->blocks);
    g_free(process->factor);
    g_free(process->weights);
    g_free(process);
}

double tg__process_evidence(const tg__process *process)
{
    return process->evidence;
}

double tg__process_left_out(double *sd, const tg__process *process, size_t observation)
{
    double precision = 0;
    for (size_t i = observation; i < process->count; i++)
        precision += pow(process->factor[i * process->count + observation], 2);
    *sd = 1 / sqrt(precision);
    return process->weights[observation] / precision;
}

double tg__process_mean(const tg__process *process, const tg__probe *probe)
{
    float row[ROW_ROOM];
    covariances(row, process, probe, process->blocks, process->count);
    double sum = 0;
    for (size_t i = 0; i < process->count; i++)
        sum += process->weights[i] * row[i];
    return sum;
}

/* Returns the variance that the observations explain; `out` (may be NULL) gets its factors. */
static double explain(double *out, const tg__process *p, const tg__probe *probe)
{
    float row[ROW_ROOM];
    covariances(row, p, probe, p->blocks, p->count);
    double explained = 0;
    for (size_t i = 0; i < p->count; i++) {
        double white = 0;
        for (size_t j = 0; j <= i; j++)
            white += p->factor[i * p->count + j] * row[j];
        explained += white * white;
        if (out)
            out[i] = white;
    }
    return explained;
}

double tg__process_variance(const tg__process *process, const tg__probe *probe)
{
    double variance = process->smooth_variance;
    for (size_t r = 0; r < process->prior->rows; r++)
        variance += (double)probe->loads[r] * probe->loads[r] * process->row_variances[r];
    return fmax(variance - explain(NULL, process, probe), 0) + process->slack_variance;
}

void tg__process_displace(float (*points)[3], const tg__process *process, size_t from, size_t to)
{
    const tg__prior *prior = process->prior;
#pragma omp parallel for
    for (size_t v = from; v < to; v++)
        for (int axis = 0; axis < 3; axis++) {
            tg__probe probe = {.loads = loads_of(prior, v, axis)};
            memcpy(probe.at, prior->cohort->average.shape->points[v], sizeof probe.at);
            probe.direction[axis] = 1;
            points[v][axis] += (float)tg__process_mean(process, &probe);
        }
}

tg_status tg__process_covariance(double *out, const tg__process *process, const tg__probe *probes,
                                 size_t count)
{
    g_autofree float *blocks = NULL, *row = NULL;
    g_autofree double *factors = NULL;
    TG_TRY(pack(&blocks, process, probes, count));
    TG_ALLOCATE(row, count + LANES);
    TG_ALLOCATE(factors, count * process->count);
    for (size_t i = 0; i < count; i++)
        explain(factors + i * process->count, process, &probes[i]);
    TG_TRY(tgw_multiply(out, factors, false, factors, true, count, process->count, count));
    for (size_t i = 0; i < count; i++) {
        covariances(row, process, &probes[i], blocks, count);
        row[i] += process->slack_variance;
        for (size_t j = 0; j < count; j++)
            out[i * count + j] = row[j] - out[i * count + j];
    }
    return TG_OK;
}
