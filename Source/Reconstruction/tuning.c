#include "Reconstruction/tuning.h"

#include "Core/order.h"

enum {
    MOST_TRIALS = 40, /* members that are left out in turn */
    CHOICES = 3
};

/* The first choice of each setting is where the search starts. */
static const double SETTING_CHOICES[TG__SETTINGS][CHOICES] = {
    [TG__MIRRORED] = {0.25, 0, 0.5},      [TG__FADING] = {0.7, 0.3, 1},
    [TG__FADING_REACH] = {1.5, 0.7, 3},   [TG__SMOOTH_SD] = {0.02, 0.05, 0.007},
    [TG__SMOOTH_REACH] = {0.8, 0.4, 1.6}, [TG__STRETCH_SD] = {0.03, 0.008, 0.07},
    [TG__SLACK_SD] = {0.012, 0.04, 0.005}};

tg_status tg__probes_init(tg__probes *probes, const tg__prior *prior, size_t most)
{
    *probes = (tg__probes){0};
    TG_ALLOCATE(probes->list, most);
    TG_ALLOCATE(probes->loads, most * prior->rows);
    TG_ALLOCATE(probes->values, most);
    TG_ALLOCATE(probes->noise_mm, most);
    return TG_OK;
}

void tg__probes_add(tg__probes *probes, const tg__prior *prior, const tg__site *site,
                    tg__vec direction)
{
    size_t i = probes->count++;
    probes->list[i] = tg__probe_make(probes->loads + i * prior->rows, prior, site, direction);
}

void tg__probes_clear(tg__probes *probes)
{
    g_free(probes->list);
    g_free(probes->loads);
    g_free(probes->values);
    g_free(probes->noise_mm);
}

tg__kernel tg__kernel_default(void)
{
    /* Patients lie in the scanner's axes, and their posture is in the cohort's own covariance. */
    const double turn_sd_radians = 0.003;
    tg__kernel kernel = {.turn_sd = turn_sd_radians, .left_out = SIZE_MAX};
    for (int setting = 0; setting < TG__SETTINGS; setting++)
        kernel.settings[setting] = SETTING_CHOICES[setting][0];
    return kernel;
}

typedef struct trials {
    const tg__prior *prior;
    const tg__probes *observed, *asked;
    size_t count;
    tg__kernel kernel;
    bool in_deviations;
    float *misses; /* [trial][asked] */
} trials;

static tg_status predict_member(size_t trial, void *payload)
{
    const trials *job = payload;
    const tg__probes *observed = job->observed, *asked = job->asked;
    size_t members = job->prior->cohort->count, member = trial * members / job->count;
    /* A member lies this much further from the others' mean than from everyone's. */
    double further = (double)members / (double)(members - 1);
    g_autofree double *values = g_new(double, observed->count);
    tg__random random = tg__random_stream(0, trial);
    for (size_t i = 0; i < observed->count; i++)
        values[i] = further * observed->list[i].loads[member] +
                    observed->noise_mm[i] * tg__random_normal(&random);
    tg__kernel kernel = job->kernel;
    kernel.left_out = member;
    g_autoptr(tg__process) process = NULL;
    TG_TRY(tg__process_new(&process, job->prior, &kernel, observed->list, values,
                           observed->noise_mm, observed->count));
    for (size_t i = 0; i < asked->count; i++) {
        const tg__probe *probe = &asked->list[i];
        double miss = fabs(further * probe->loads[member] - tg__process_mean(process, probe));
        job->misses[trial * asked->count + i] =
            (float)(job->in_deviations ? miss / sqrt(tg__process_variance(process, probe)) : miss);
    }
    return TG_OK;
}

static tg_status total_misses(double *totals, trials *job)
{
    TG_TRY(tg__parallel(NULL, job->count, predict_member, job));
    for (size_t trial = 0; trial < job->count; trial++) {
        totals[trial] = 0;
        for (size_t i = 0; i < job->asked->count; i++)
            totals[trial] += job->misses[trial * job->asked->count + i];
    }
    return TG_OK;
}

/* By more than two standard errors: among few members, some setting always wins by chance. */
static bool is_clearly_less(const double *misses, const double *others, size_t count)
{
    double sum = 0, squares = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) {
        double gain = others[i] - misses[i];
        sum += gain;
        squares += gain * gain;
    }
    return sum > 0 && sum * sum * (n - 1) > 4 * (n * squares - sum * sum);
}

tg_status tg__kernel_tune(tg__kernel *kernel, double *inflation, const tg__prior *prior,
                          const tg__probes *observed, const tg__probes *asked)
{
    size_t count = MIN(prior->cohort->count, MOST_TRIALS);
    g_autofree float *misses = NULL;
    TG_ALLOCATE(misses, count * asked->count);
    trials job = {prior, observed, asked, count, *kernel, false, misses};
    double least[MOST_TRIALS] = {0}, miss[MOST_TRIALS] = {0};
    TG_TRY(total_misses(least, &job));
    for (int setting = 0; setting < TG__SETTINGS; setting++)
        for (int choice = 1; choice < CHOICES; choice++) {
            job.kernel = *kernel;
            job.kernel.settings[setting] = SETTING_CHOICES[setting][choice];
            TG_TRY(total_misses(miss, &job));
            if (is_clearly_less(miss, least, count)) {
                memcpy(least, miss, sizeof least);
                *kernel = job.kernel;
                break;
            }
        }
    job.kernel = *kernel;
    job.in_deviations = true;
    TG_TRY(total_misses(miss, &job));
    *inflation = tg__quantile(misses, NULL, count * asked->count, 0.95) / 1.96;
    return TG_OK;
}
