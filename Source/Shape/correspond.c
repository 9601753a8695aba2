#include "Shape/correspond.h"

#include "Core/minimise.h"
#include "Shape/cost.h"
#include "Shape/pose.h"

/* Rotations, then ever finer warps on the smoothed surfaces, then all on the true ones. */
enum {
    STAGES = TG__WARP_LEVELS + 2,
    STAGES_BY_POSITION = 2 /* features alone have too many local minima to start with */
};
/* In parts of the variance: what a unit of distortion must save, what doubling the squared gaps
 * must save, and the gain at which to stop. */
static const double STIFFNESS = 0.7, GAP_WEIGHT = 1.5, LEAST_GAIN = 2e-3;

/* A fifth of the finest warp's width, so that the first trial folds nothing. */
static const double FIRST_STEP_RADIANS = 0.02;

typedef struct run {
    tg__mdl *mdl;
    const tg__correspondence_options *options;
    tg__correspondence *result;
    double *warps, noise_gaps;
    int stage;
} run;

void tg__correspondence_clear(tg__correspondence *correspondence)
{
    g_clear_pointer(&correspondence->before, g_free);
    g_clear_pointer(&correspondence->after, g_free);
    g_clear_pointer(&correspondence->directions, g_free);
    g_clear_pointer(&correspondence->costs, g_array_unref);
}

static tg_status note_cost(void *payload)
{
    const run *r = payload;
    double cost = tg__description_length(r->mdl->variances, r->mdl->count, r->mdl->cut);
    g_array_append_val(r->result->costs, cost);
    return tg__progress("correspondence", (double)r->stage / STAGES);
}

static tg_status evaluate(double *value, double *gradient, const double *warps, void *payload)
{
    return tg__mdl_evaluate(value, gradient, warps, ((run *)payload)->mdl);
}

static tg_status update_reference(const run *r)
{
    tg__mdl *m = r->mdl;
    size_t n = r->options->landmarks->vertex_count;
    if (m->model) {
        tg__pca_rebuild((float *)m->reference, m->model, NULL, 0);
        return TG_OK;
    }
    TG_TRY(tg__mdl_place(m, r->warps));
    TG_TRY(tg__procrustes(NULL, m->points, m->count, n, m->scaled));
    for (size_t j = 0; j < n; j++) {
        tg__vec sum = {0};
        for (size_t i = 0; i < m->count; i++)
            sum = tg__add(sum, tg__load(m->points[i * n + j]));
        tg__store(m->reference[j], tg__scale(sum, 1 / (double)m->count));
    }
    return TG_OK;
}

static void add_levels(run *r, int levels)
{
    tg__mdl *m = r->mdl;
    size_t old = 3 * m->basis.sizes[m->levels], length = 3 * m->basis.sizes[levels];
    for (size_t i = m->count; i-- > 0;) {
        memmove(r->warps + i * length, r->warps + i * old, old * sizeof *r->warps);
        memset(r->warps + i * length + old, 0, (length - old) * sizeof *r->warps);
    }
    m->levels = levels;
}

static tg_status evaluate_shared(double *value, double *gradient, const double *shared,
                                 void *payload)
{
    const run *r = payload;
    memcpy(r->mdl->shared, shared, 3 * r->mdl->basis.sizes[r->mdl->levels] * sizeof *shared);
    TG_TRY(tg__progress("correspondence", (double)r->stage / STAGES));
    return tg__mdl_evaluate_shared(value, gradient, r->warps, r->mdl);
}

static tg_status spread_landmarks(const run *r, tg__problem problem)
{
    g_autofree double *shared = NULL;
    problem.size = 3 * r->mdl->basis.sizes[r->mdl->levels];
    problem.evaluate = evaluate_shared;
    problem.stepped = NULL;
    TG_ALLOCATE(shared, problem.size);
    memcpy(shared, r->mdl->shared, problem.size * sizeof *shared);
    return tg__minimise(shared, &problem);
}

static tg_status run_stage(run *r)
{
    tg__mdl *m = r->mdl;
    const tg__correspondence_options *options = r->options;
    bool is_start = r->stage < STAGES_BY_POSITION;
    m->on_guides = r->stage + 1 < STAGES;
    m->with_position = options->with_position || is_start;
    m->with_features = options->with_features && !is_start;
    add_levels(r, MIN(r->stage, TG__WARP_LEVELS));
    TG_TRY(update_reference(r));

    size_t size = 3 * m->count * m->basis.sizes[m->levels];
    g_autofree double *gradient = NULL;
    double value;
    TG_ALLOCATE(gradient, size);
    TG_TRY(tg__mdl_evaluate(&value, gradient, r->warps, m));
    if (r->stage == 0)
        TG_TRY(note_cost(r));
    double gain = tg__length_gain(m->model ? m->model->variances : m->variances,
                                  m->model ? m->model->mode_count : m->count, m->cut);
    m->stiffness = STIFFNESS * gain;
    m->gap_weight = GAP_WEIGHT * gain / (m->gaps + r->noise_gaps);
    int done = (int)r->result->costs->len - 1, stages_left = STAGES - r->stage;
    int left = options->most_iterations - done;
    tg__problem problem = {.size = size,
                           .evaluate = evaluate,
                           .stepped = note_cost,
                           .payload = r,
                           .most_steps = left / stages_left + (left % stages_left > 0),
                           .first_step = FIRST_STEP_RADIANS,
                           .least_gain = LEAST_GAIN * gain};
    if (m->levels == TG__WARP_LEVELS && !m->model)
        TG_TRY(spread_landmarks(r, problem));
    TG_TRY(tg__minimise(r->warps, &problem));
    r->result->converged = (int)r->result->costs->len - 1 - done < problem.most_steps;
    return TG_OK;
}

static tg_status run_stages(tg__correspondence *out, tg__mdl *m,
                            const tg__correspondence_options *options)
{
    size_t n = options->landmarks->vertex_count;
    g_autofree double *warps = NULL;
    TG_ALLOCATE_ZEROS(warps, 3 * m->count * m->basis.sizes[TG__WARP_LEVELS]);
    TG_ALLOCATE(out->before, m->count * n);
    TG_ALLOCATE(out->after, m->count * n);
    TG_ALLOCATE(out->directions, m->count * n);
    out->costs = g_array_new(false, false, sizeof(double));
    double noise_mm2 = pow(TG__NOISE_VOXELS * options->voxel_mm, 2), area_mm2 = 0;
    for (size_t i = 0; i < m->count; i++)
        area_mm2 += tg__mesh_area(m->subjects[i].guide) / (double)m->count;
    run r = {m, options, out, warps, noise_mm2 / area_mm2, 0};
    m->levels = 0;
    memset(m->shared, 0, 3 * m->basis.sizes[TG__WARP_LEVELS] * sizeof *m->shared);
    m->cut = (double)n * noise_mm2;
    for (; r.stage < STAGES; r.stage++) {
        TG_TRY(run_stage(&r));
        if (r.stage > 0)
            continue;
        m->on_guides = false;
        TG_TRY(tg__mdl_place(m, warps));
        memcpy(out->before, m->points, m->count * n * sizeof *m->points);
    }
    memcpy(out->after, m->points, m->count * n * sizeof *m->points);
    for (size_t i = 0; i < m->count; i++)
        tg__mdl_directions(out->directions + i * n, m, i);
    return TG_OK;
}

/* One standard deviation of a feature counts as one voxel, whatever its unit. */
static void scale_features(double *scales, const tg__shape *subjects, size_t count, double voxel_mm)
{
    size_t width = subjects[0].feature_count;
    for (size_t f = 0; f < width; f++) {
        double sum = 0, squares = 0;
        for (const tg__shape *s = subjects; s < subjects + count; s++)
            for (size_t v = 0; v < s->mesh->vertex_count; v++) {
                double value = s->features[v * width + f] - subjects[0].features[f];
                sum += value / (double)(count * s->mesh->vertex_count);
                squares += value * value / (double)(count * s->mesh->vertex_count);
            }
        scales[f] = squares > sum * sum ? voxel_mm / sqrt(squares - sum * sum) : 0;
    }
}

static double final_cost(const tg__correspondence *c)
{
    return g_array_index(c->costs, double, c->costs->len - 1);
}

tg_status tg__correspond(tg__correspondence *out, const tg__shape *subjects, size_t count,
                         const tg__shape *pattern, const tg__correspondence_options *options)
{
    g_autofree tg_transform *starts = NULL;
    g_autofree double *scales = NULL;
    bool two_answers;
    TG_ALLOCATE(starts, 2 * count);
    TG_ALLOCATE(scales, subjects[0].feature_count);
    scale_features(scales, subjects, count, options->voxel_mm);
    TG_TRY(tg__starting_rotations(starts, starts + count, &two_answers, subjects, count, pattern));
    g_auto(tg__mdl) mdl = {.subjects = subjects,
                           .count = count,
                           .starts = starts,
                           .model = options->model,
                           .scaled = options->scaled,
                           .feature_scales = scales};
    TG_TRY(tg__mdl_init(&mdl, options->landmarks));
    TG_TRY(run_stages(out, &mdl, options));
    if (!two_answers || options->model)
        return TG_OK;

    /* A box that grows from flat to long looks most like the others when turned, yet the poses as
     * given make the shorter description. */
    g_auto(tg__correspondence) other = {0};
    mdl.starts = starts + count;
    TG_TRY(run_stages(&other, &mdl, options));
    if (final_cost(&other) < final_cost(out)) {
        tg__correspondence searched = *out;
        *out = other;
        other = searched;
    }
    return TG_OK;
}

tg_status tg__adopt_correspondence(tg__shape *subject, const tg__vec *directions,
                                   const tg_mesh *landmarks)
{
    g_autofree uint32_t(*neighbours)[3] = NULL;
    TG_TRY(tg__neighbours_find(&neighbours, landmarks));
    tg__chart chart = {landmarks, directions, neighbours};
    uint32_t triangle = 0;
    for (size_t v = 0; v < subject->mesh->vertex_count; v++) {
        double weights[3];
        triangle = tg__chart_weights(weights, &chart, subject->sphere[v], triangle);
        tg__vec sum = {0};
        for (int corner = 0; corner < 3; corner++)
            sum = tg__step(sum, tg__corner(landmarks, triangle, corner), weights[corner]);
        subject->sphere[v] = tg__unit(sum);
    }
    /* The margin is for programs that read the map as floats. */
    const double least_area_share = 1e-3;
    return tg__map_untangle(subject->sphere, subject->mesh,
                            least_area_share / (double)subject->mesh->triangle_count);
}
