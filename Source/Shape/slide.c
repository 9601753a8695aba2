/* Descent on the description length plus the strain of the slides. Each step is the slope, smoothed
 * over the template and turned along the surface; the landmarks are then laid on it again. */
#include "Shape/template.h"

#include "Eigen/sparse.h"
#include "Registration/anatomy.h"
#include "Shape/description_length.h"

/* What a mean squared strain of 1 must save, in parts of the variance: so 10% must save 30%. The
 * deformation has found most of the correspondence, and with few subjects the description length
 * alone would go on falling as they are made to look alike. */
static const double STIFFNESS = 30;
/* Steps are smooth over this share of the root of the area. */
static const double SMOOTHING = 0.06;
/* The farthest that a landmark goes in the first step, and in one that ends the descent, likewise.
 */
static const double FIRST_STEP = 0.005, LEAST_STEP = 2e-4;
/* It also ends when five steps gain under this share of the variance. */
static const double LEAST_GAIN = 2e-3;

typedef struct sliding {
    const tg__correspondence_options *options;
    tg__search *const *surfaces;
    size_t count, n;
    float (*start)[3], (*points)[3], (*trial)[3], (*aligned)[3];
    tg__edges *edges;
    double *edge_weights; /* 1 over the squared length and the number of edges */
    bool *on_border;
    tgw_sparse *smoother;
    tg_transform *moves;
    tg__vec *rows, *slopes, *steps; /* all in the aligned frame */
    double *mixing, *variances, *strains;
    double cut, stiffness, step_mm;
} sliding;

static void sliding_clear(sliding *s)
{
    tg__edges_free(s->edges);
    tgw_sparse_free(s->smoother);
    void *arrays[] = {s->trial,  s->aligned, s->edge_weights, s->on_border, s->moves,  s->rows,
                      s->slopes, s->steps,   s->mixing,       s->variances, s->strains};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sliding, sliding_clear)

/* One plus a multiple of the graph's Laplacian. */
static tg_status make_smoother(sliding *s)
{
    size_t edges = s->edges->count, count = edges + s->n;
    g_autofree uint32_t(*places)[2] = NULL;
    g_autofree double *values = NULL;
    TG_ALLOCATE(places, count);
    TG_ALLOCATE(values, count);
    double weight = SMOOTHING * SMOOTHING * (double)s->n / 2;
    for (size_t v = 0; v < s->n; v++) {
        places[edges + v][0] = places[edges + v][1] = v;
        values[edges + v] = 1;
    }
    for (size_t e = 0; e < edges; e++) {
        memcpy(places[e], s->edges->ends[e], sizeof *places);
        values[e] = -weight;
        values[edges + places[e][0]] += weight;
        values[edges + places[e][1]] += weight;
    }
    TG_TRY(tgw_sparse_new(&s->smoother, s->n, places, count));
    return tgw_sparse_factorise(s->smoother, values);
}

static tg_status sliding_init(sliding *s)
{
    size_t all = s->count * s->n;
    TG_ALLOCATE(s->trial, all);
    TG_ALLOCATE(s->aligned, all);
    TG_ALLOCATE(s->rows, all);
    TG_ALLOCATE(s->slopes, all);
    TG_ALLOCATE(s->steps, all);
    TG_ALLOCATE(s->moves, s->count);
    TG_ALLOCATE(s->mixing, s->count * s->count);
    TG_ALLOCATE(s->variances, s->count);
    TG_ALLOCATE(s->strains, s->count);
    const tg_mesh *template = s->options->landmarks;
    TG_TRY(tg__edges_find(&s->edges, template));
    TG_TRY(tg__mesh_border(&s->on_border, template));
    TG_ALLOCATE(s->edge_weights, s->edges->count);
    /* A sliver's short edge is not to stiffen all around it. */
    double least_square = tg__mesh_area(template) / (double)s->n / 4;
    for (size_t e = 0; e < s->edges->count; e++) {
        const uint32_t *ends = s->edges->ends[e];
        double length = tg__distance(tg__load(template->vertices[ends[0]]),
                                     tg__load(template->vertices[ends[1]]));
        s->edge_weights[e] = 1 / (fmax(length * length, least_square) * (double)s->edges->count);
    }
    s->cut = (double)s->n * pow(TG__NOISE_VOXELS * s->options->voxel_mm, 2);
    return make_smoother(s);
}

/* Of the trial landmarks: sets the subject's strain, and its slopes. */
static tg_status weigh_subject(size_t index, void *payload)
{
    const sliding *s = payload;
    size_t first = index * s->n;
    tg__vec *slopes = s->slopes + first;
    if (!s->options->model)
        tg__mix_rows(slopes->at, s->mixing + index * s->count, s->rows->at, s->count, 3 * s->n);
    g_autofree tg__vec *slides = NULL;
    TG_ALLOCATE(slides, s->n);
    for (size_t v = 0; v < s->n; v++)
        slides[v] =
            tg__apply_to_direction(&s->moves[index], tg__sub(tg__load(s->trial[first + v]),
                                                             tg__load(s->start[first + v])));
    double strain = 0, weight = 2 * s->stiffness / (double)s->count;
    for (size_t e = 0; e < s->edges->count; e++) {
        const uint32_t *ends = s->edges->ends[e];
        tg__vec stretch = tg__sub(slides[ends[0]], slides[ends[1]]);
        strain += s->edge_weights[e] * tg__dot(stretch, stretch);
        slopes[ends[0]] = tg__step(slopes[ends[0]], stretch, weight * s->edge_weights[e]);
        slopes[ends[1]] = tg__step(slopes[ends[1]], stretch, -weight * s->edge_weights[e]);
    }
    s->strains[index] = strain;
    return TG_OK;
}

static tg_status evaluate(double *cost, double *length, sliding *s)
{
    const tg__pca *model = s->options->model;
    size_t all = s->count * s->n;
    if (model) {
        tg__pca_rebuild((float *)s->aligned, model, NULL, 0);
        TG_TRY(tg__procrustes_fit(s->moves, s->trial, s->aligned, s->n, s->options->scaled));
        tg__move_points(s->aligned, s->moves, s->trial, s->n);
    } else {
        memcpy(s->aligned, s->trial, all * sizeof *s->aligned);
        TG_TRY(tg__procrustes(s->moves, s->aligned, s->count, s->n, s->options->scaled));
    }
    for (size_t i = 0; i < all; i++)
        s->rows[i] = tg__load(s->aligned[i]);
    if (model)
        *length = tg__newcomer_length(s->slopes->at, s->variances, s->rows->at, model, s->cut);
    else
        TG_TRY(tg__population_length(length, s->variances, s->mixing, s->rows->at, s->count,
                                     3 * s->n, s->cut));
    TG_TRY(tg__parallel(NULL, s->count, weigh_subject, s));
    *cost = *length;
    for (size_t i = 0; i < s->count; i++)
        *cost += s->stiffness * s->strains[i] / (double)s->count;
    return TG_OK;
}

/* Landmarks on a border stay there, or the surface would shrink. */
static void turn_along_surface(tg__vec *vectors, const sliding *s, float (*normals)[3])
{
    for (size_t v = 0; v < s->n; v++) {
        tg__vec normal = tg__load(normals[v]);
        vectors[v] = s->on_border && s->on_border[v]
                         ? (tg__vec){0}
                         : tg__step(vectors[v], normal, -tg__dot(vectors[v], normal));
    }
}

static tg_status smooth_slope(size_t index, void *payload)
{
    const sliding *s = payload;
    tg__vec *slopes = s->slopes + index * s->n, *steps = s->steps + index * s->n;
    tg_mesh own = *s->options->landmarks;
    own.vertices = s->aligned + index * s->n;
    g_autofree float(*normals)[3] = NULL;
    TG_ALLOCATE(normals, s->n);
    tg__vertex_measures(NULL, normals, &own);
    turn_along_surface(slopes, s, normals);
    TG_TRY(tgw_sparse_solve(steps->at, s->smoother, slopes->at, 3));
    turn_along_surface(steps, s, normals);
    return TG_OK;
}

/* From the last evaluation: downhill, in each subject's own frame, the longest of length 1. */
static tg_status find_steps(sliding *s)
{
    TG_TRY(tg__parallel(NULL, s->count, smooth_slope, s));
    if (!s->options->model)
        tg__remove_mean(s->steps->at, s->count, 0, 3 * s->n);
    double longest = 0;
    for (size_t i = 0; i < s->count * s->n; i++)
        longest = fmax(longest, tg__length(s->steps[i]));
    for (size_t i = 0; i < s->count; i++) {
        tg_transform back = tg__inverse(s->moves[i]);
        for (tg__vec *step = s->steps + i * s->n; step < s->steps + (i + 1) * s->n; step++)
            *step = tg__scale(tg__apply_to_direction(&back, *step), longest > 0 ? -1 / longest : 0);
    }
    return TG_OK;
}

static tg_status try_step(size_t index, void *payload)
{
    const sliding *s = payload;
    for (size_t i = index * s->n; i < (index + 1) * s->n; i++)
        tg__store(s->trial[i], tg__step(tg__load(s->points[i]), s->steps[i], s->step_mm));
    tg_mesh own = *s->options->landmarks;
    own.vertices = s->trial + index * s->n;
    return tg__lay_on_surface(&own, s->surfaces[index]);
}

tg_status tg__slide_landmarks(tg__correspondence *out, tg__search *const *surfaces, size_t count,
                              const tg__correspondence_options *options)
{
    const double growth = 1.3, shrinkage = 0.4;
    const guint gain_steps = 5;
    size_t n = options->landmarks->vertex_count, bytes = count * n * sizeof *out->after;
    TG_ALLOCATE(out->after, count * n);
    out->costs = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) totals = g_array_new(false, false, sizeof(double));
    g_auto(sliding) s = {options, surfaces, count, n, out->before, .points = out->after};
    TG_TRY(sliding_init(&s));
    memcpy(s.trial, s.start, bytes);
    double size_mm = sqrt(tg__mesh_area(options->landmarks)), least = INFINITY, gain = 0;
    s.step_mm = FIRST_STEP * size_mm / growth;
    while (s.step_mm > LEAST_STEP * size_mm) {
        double cost, length;
        TG_TRY(evaluate(&cost, &length, &s));
        if (!totals->len) {
            gain = options->model ? tg__length_gain(options->model->variances,
                                                    options->model->mode_count, s.cut)
                                  : tg__length_gain(s.variances, count, s.cut);
            s.stiffness = STIFFNESS * gain;
        }
        bool is_better = cost < least || !totals->len;
        s.step_mm *= is_better ? growth : shrinkage;
        if (is_better) {
            least = cost;
            memcpy(s.points, s.trial, bytes);
            g_array_append_val(out->costs, length);
            g_array_append_val(totals, cost);
            if ((int)totals->len > options->most_iterations)
                return TG_OK;
            if (totals->len > gain_steps &&
                g_array_index(totals, double, totals->len - 1 - gain_steps) - cost <
                    LEAST_GAIN * gain)
                break;
            TG_TRY(find_steps(&s));
        }
        TG_TRY(tg__progress("correspondence", 1 - 1 / (1 + totals->len / 10.0)));
        TG_TRY(tg__parallel(NULL, count, try_step, &s));
    }
    out->converged = true;
    return TG_OK;
}
