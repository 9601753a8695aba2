/* Which place on the model a point belongs to is unknown, so the posterior has several peaks. Fits
 * start from several members of the cohort, and are averaged. */
#include "Reconstruction/methods.h"

#include "Reconstruction/tuning.h"

enum {
    STARTS = 12,
    ROUNDS = 8,
    SAMPLES = 200, /* of the outer surface, and of the organs */
    CONTAINING_ROUNDS = 8
};

/* In radians, for the starts that may turn the body to meet the points. */
static const double LOOSE_TURN_SD = 0.1;
/* Divides the starts' log evidence: it takes the contacts as known, and so is too sure. */
static const double TEMPERATURE = 3;
/* In radii: organs stay about a millimetre under the skin, and the cuts of a scan lie this near the
 * ends of the trunk. */
static const double LEAST_ORGAN_DEPTH = 0.005, END_ZONE = 0.1;
/* A cut's normal leans at least so far along the trunk, and the back's so far backwards. */
static const double CUT_COSINE = 0.3, BACK_COSINE = 0.5;
/* How far, in radii, a surface may stray from the plane that stands for it at a contact. */
static const double FIRST_DOUBT = 0.03, LAST_DOUBT = 0.01;
static const double LANDMARK_SD = 0.02; /* of the radius: finding one is harder than touching it */

typedef struct start {
    float (*points)[3];
    tg__probes observed;
    double evidence, weight;
} start;

typedef struct ensemble {
    const tg__prior *prior;
    const tg__digitised *digitised;
    tg__kernel kernels[2]; /* for the outer surface, and for the organs */
    double inflation[2];
    size_t ends[3]; /* where the outer vertices begin and end, and where the organs' end */
    start starts[STARTS];
} ensemble;

static void ensemble_clear(ensemble *e)
{
    for (size_t s = 0; s < STARTS; s++) {
        g_free(e->starts[s].points);
        tg__probes_clear(&e->starts[s].observed);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ensemble, ensemble_clear)

/* The contacts of the shape at `points`, as displacements from the average. */
static tg_status observe(tg__probes *out, const ensemble *e, float (*points)[3], double doubt_mm)
{
    const tg__cohort *cohort = e->prior->cohort;
    tg__contacts contacts;
    TG_TRY(tg__contacts_find(&contacts, e->digitised, cohort->template, points, NULL, NULL));
    double noise_mm = hypot(hypot(e->digitised->noise_mm, cohort->average.residual_mm), doubt_mm);
    out->count = 0;
    for (const tg__contact *c = contacts.list; c < contacts.list + contacts.count; c++)
        for (int axis = 0; axis < (c->is_landmark ? 3 : 1); axis++) {
            tg__vec along =
                c->is_landmark ? tg__vec_of(axis == 0, axis == 1, axis == 2) : c->normal;
            out->values[out->count] = tg__dot(
                along, tg__sub(c->target, tg__site_value(&c->site, cohort->average.shape->points)));
            out->noise_mm[out->count] =
                hypot(noise_mm, c->is_landmark ? LANDMARK_SD * cohort->radius_mm : 0);
            tg__probes_add(out, e->prior, &c->site, along);
        }
    return TG_OK;
}

static tg_status condition(tg__process **out, const ensemble *e, const tg__probes *observed,
                           int inner, bool loose)
{
    tg__kernel kernel = e->kernels[inner];
    kernel.turn_sd = loose ? LOOSE_TURN_SD : kernel.turn_sd;
    return tg__process_new(out, e->prior, &kernel, observed->list, observed->values,
                           observed->noise_mm, observed->count);
}

/* Every second start doubts that the digitiser's axes are the patient's. */
static bool is_loose(const ensemble *e, size_t index)
{
    return e->digitised->turned || index % 2;
}

static tg_status settle(start *s, const ensemble *e, const tg__member *from, bool loose)
{
    const tg__cohort *cohort = e->prior->cohort;
    float(*mean)[3] = cohort->average.shape->points;
    size_t count = cohort->template->point_count;
    TG_TRY(tg__fit_model(s->points, from, e->digitised, loose ? 7 : 3, 0, TG__USUAL_ALPHA));
    for (int round = 1; round <= ROUNDS; round++) {
        double doubt = MAX(FIRST_DOUBT * (1 - (double)round / ROUNDS), LAST_DOUBT);
        g_autoptr(tg__process) process = NULL;
        TG_TRY(observe(&s->observed, e, s->points, doubt * cohort->radius_mm));
        TG_TRY(condition(&process, e, &s->observed, 0, loose));
        memcpy(s->points, mean, count * sizeof *mean);
        tg__process_displace(s->points, process, 0, e->ends[1]);
        tg__process_displace(s->points, process, e->ends[2], count);
        s->evidence = tg__process_evidence(process);
    }
    g_autoptr(tg__process) organs = NULL;
    TG_TRY(condition(&organs, e, &s->observed, 1, loose));
    tg__process_displace(s->points, organs, e->ends[1], e->ends[2]);
    return TG_OK;
}

static tg_status run_start(size_t index, void *payload)
{
    ensemble *e = payload;
    const tg__cohort *cohort = e->prior->cohort;
    return settle(&e->starts[index], e, cohort->members[index * cohort->count / STARTS],
                  is_loose(e, index));
}

/* Evenly spread vertices, each along its normal. */
static void sample(tg__probes *out, const ensemble *e, int inner, float (*normals)[3])
{
    size_t span = e->ends[inner + 1] - e->ends[inner], count = MIN(span, SAMPLES);
    for (size_t i = 0; i < count; i++) {
        size_t v = e->ends[inner] + i * span / count;
        tg__site site = tg__site_of_vertex(v);
        tg__probes_add(out, e->prior, &site, tg__load(normals[v]));
    }
}

static tg_status tune(ensemble *e, float (*normals)[3])
{
    const tg__cohort *cohort = e->prior->cohort;
    start *pilot = &e->starts[0];
    e->kernels[0] = e->kernels[1] = tg__kernel_default();
    TG_TRY(settle(pilot, e, &cohort->average, is_loose(e, 0)));
    tg__anatomy_normals(normals, cohort->template, cohort->average.shape->points);
    for (int inner = 0; inner < 2 && e->ends[inner + 1] > e->ends[inner]; inner++) {
        g_auto(tg__probes) asked = {0};
        TG_TRY(tg__probes_init(&asked, e->prior, SAMPLES));
        sample(&asked, e, inner, normals);
        TG_TRY(tg__kernel_tune(&e->kernels[inner], &e->inflation[inner], e->prior, &pilot->observed,
                               &asked));
    }
    return TG_OK;
}

/* Returns the likeliest start. The evidence is tempered, as it holds for one peak's summit only. */
static size_t weigh(ensemble *e)
{
    size_t best = 0;
    double total = 0;
    for (size_t s = 0; s < STARTS; s++)
        best = e->starts[s].evidence > e->starts[best].evidence ? s : best;
    for (size_t s = 0; s < STARTS; s++)
        total += e->starts[s].weight =
            exp((e->starts[s].evidence - e->starts[best].evidence) / TEMPERATURE);
    for (size_t s = 0; s < STARTS; s++)
        e->starts[s].weight /= total;
    return best;
}

/* Pushes organ vertices that are outside the skin, or barely inside it, further in. */
static tg_status keep_inside(float (*points)[3], const ensemble *e)
{
    const tg__cohort *cohort = e->prior->cohort;
    size_t count = e->ends[2] - e->ends[1];
    double margin_mm = LEAST_ORGAN_DEPTH * cohort->radius_mm;
    float(*organs)[3] = points + e->ends[1];
    tg_mesh skin = tg__part_at(cohort->template, 0, points);
    g_autoptr(tg__search) search = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_TRY(tg__search_new(&search, &skin));
    TG_ALLOCATE(hits, count);
    bool moved = true;
    for (int round = 0; moved && round < CONTAINING_ROUNDS; round++) {
        moved = false;
        TG_TRY(tg__search_closest(hits, search, organs, NULL, count, INFINITY));
        for (size_t v = 0; v < count; v++) {
            if (hits[v].triangle == TG__NO_TRIANGLE || hits[v].distance < -0.5 * margin_mm)
                continue;
            tg__vec on =
                tg__closest_on_triangle(NULL, &skin, hits[v].triangle, tg__load(organs[v]));
            tg__store(organs[v],
                      tg__step(on, tg__unit(tg__area_normal(&skin, hits[v].triangle)), -margin_mm));
            moved = true;
        }
    }
    return TG_OK;
}

/* Within the likeliest peak, between the peaks, and the detail that the template cannot hold. */
static tg_status find_deviations(float *sd_mm, const ensemble *e, size_t best, float (*points)[3],
                                 float (*normals)[3])
{
    const tg__cohort *cohort = e->prior->cohort;
    memset(sd_mm, 0, cohort->template->point_count * sizeof *sd_mm);
    for (int inner = 0; inner < 2; inner++) {
        g_autoptr(tg__process) process = NULL;
        TG_TRY(condition(&process, e, &e->starts[best].observed, inner, is_loose(e, best)));
#pragma omp parallel for
        for (size_t v = e->ends[inner]; v < e->ends[inner + 1]; v++) {
            g_autofree float *loads = g_new(float, e->prior->rows);
            tg__site site = tg__site_of_vertex(v);
            tg__vec normal = tg__load(normals[v]);
            tg__probe probe = tg__probe_make(loads, e->prior, &site, normal);
            double variance = pow(e->inflation[inner], 2) * tg__process_variance(process, &probe) +
                              G_PI / 2 * pow(cohort->average.residual_mm, 2);
            for (const start *s = e->starts; s < e->starts + STARTS; s++) {
                tg__vec apart = tg__sub(tg__load(s->points[v]), tg__load(points[v]));
                variance += s->weight * pow(tg__dot(apart, normal), 2);
            }
            sd_mm[v] = (float)sqrt(variance);
        }
    }
    return TG_OK;
}

/* A stylus gets neither at the faces where the scans were cut, nor under a lying patient: it is
 * taken to reach the back only if it has been there. */
static bool is_reachable(const tg__probe *probe, const ensemble *e, const tg__probes *observed)
{
    const tg__cohort *cohort = e->prior->cohort;
    tg__vec low, high;
    tg__points_bounds(&low, &high, cohort->average.shape->points, e->ends[1]);
    bool at_end = MIN(probe->at[2] - low.z, high.z - probe->at[2]) < END_ZONE * cohort->radius_mm;
    bool cut = at_end && fabsf(probe->direction[2]) > CUT_COSINE,
         on_back = probe->direction[1] > BACK_COSINE;
    if (cut || !on_back || tg__length(e->digitised->bed_normal) > 0)
        return !cut && !on_back;
    for (size_t i = 0; i < e->digitised->count; i++)
        if (observed->list[i].direction[1] > BACK_COSINE)
            return true;
    return false;
}

/* The sampled skin vertex whose measurement would remove most variance, skin and organs alike. */
static tg_status suggest(tg__suggestion *out, const ensemble *e, size_t best, float (*points)[3],
                         float (*normals)[3])
{
    const tg__probes *observed = &e->starts[best].observed;
    g_auto(tg__probes) probes = {0};
    g_autoptr(tg__process) process = NULL;
    g_autofree double *covariance = NULL;
    TG_TRY(tg__probes_init(&probes, e->prior, 2 * SAMPLES));
    sample(&probes, e, 0, normals);
    size_t candidates = probes.count;
    sample(&probes, e, 1, normals);
    size_t count = probes.count;
    TG_ALLOCATE(covariance, count * count);
    TG_TRY(condition(&process, e, observed, 0, is_loose(e, best)));
    TG_TRY(tg__process_covariance(covariance, process, probes.list, count));
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += covariance[i * count + i];
    *out = (tg__suggestion){tg__vec_of(NAN, NAN, NAN), .gain = NAN};
    for (size_t c = 0; c < candidates; c++) {
        double gain = 0;
        for (size_t i = 0; i < count; i++)
            gain += pow(covariance[c * count + i], 2);
        gain /= total * (covariance[c * count + c] + pow(observed->noise_mm[0], 2));
        if (!(gain <= out->gain) && is_reachable(&probes.list[c], e, observed)) {
            out->at = tg__load(points[c * e->ends[1] / candidates]);
            out->gain = gain;
        }
    }
    return TG_OK;
}

/* Over the peaks, by their weights. A landmark's three observations are left out one by one. */
static tg_status leave_each_out(tg__suggestion *out, const ensemble *e)
{
    size_t points = e->digitised->count, landmarks = e->digitised->landmark_count;
    for (size_t s = 0; s < STARTS; s++) {
        const start *peak = &e->starts[s];
        g_autoptr(tg__process) process = NULL;
        TG_TRY(condition(&process, e, &peak->observed, 0, is_loose(e, s)));
        for (size_t i = 0; i < points + landmarks; i++) {
            size_t first = i < points ? i : peak->observed.count - 3 * (points + landmarks - i);
            double sd, miss = tg__process_left_out(&sd, process, first), ratio = fabs(miss) / sd;
            for (size_t axis = 1; i >= points && axis < 3; axis++) {
                double more = tg__process_left_out(&sd, process, first + axis);
                miss = hypot(miss, more);
                ratio = fmax(ratio, fabs(more) / sd);
            }
            out->left_out_mm[i] += (float)(peak->weight * miss);
            out->left_out_sd[i] += (float)(peak->weight * ratio);
        }
    }
    return TG_OK;
}

tg_status tg__fit_posterior(float (*out)[3], float *sd_mm, tg__suggestion *next,
                            const tg__cohort *cohort, const tg__digitised *digitised)
{
    const tg__anatomy *template = cohort->template;
    size_t count = template->point_count;
    g_autoptr(tg__prior) prior = NULL;
    g_autofree float(*normals)[3] = NULL;
    TG_TRY(tg__prior_new(&prior, cohort));
    TG_ALLOCATE(normals, count);
    g_auto(ensemble)
        e = {prior, digitised,
             .ends = {0, template->parts[0].vertex_count, count - template->landmark_count}};
    for (start *s = e.starts; s < e.starts + STARTS; s++) {
        TG_ALLOCATE(s->points, count);
        TG_TRY(tg__probes_init(&s->observed, prior,
                               digitised->count + 1 + 3 * digitised->landmark_count));
    }
    TG_TRY(tune(&e, normals));
    TG_TRY(tg__parallel("posterior", STARTS, run_start, &e));
    size_t best = weigh(&e);
    for (size_t v = 0; v < count; v++) {
        tg__vec sum = {0};
        for (const start *s = e.starts; s < e.starts + STARTS; s++)
            sum = tg__step(sum, tg__load(s->points[v]), s->weight);
        tg__store(out[v], sum);
    }
    TG_TRY(keep_inside(out, &e));
    tg__anatomy_normals(normals, template, out);
    TG_TRY(find_deviations(sd_mm, &e, best, out, normals));
    if (!next)
        return TG_OK;
    TG_TRY(suggest(next, &e, best, out, normals));
    return leave_each_out(next, &e);
}
