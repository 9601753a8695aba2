#include "Shape/groups.h"

#include "Eigen/dense.h"
#include "Shape/model.h"

enum {
    DISCRIMINANT_MODES = 30, /* later ones are mostly noise, in a population of any size */
    LEAST_SPARE_SUBJECTS = 2 /* beyond the model's terms, to estimate the scatter */
};
/* The scatter within groups is drawn this far towards a sphere, so that it can be inverted with
 * fewer subjects than modes. */
static const double SHRINKAGE = 0.1;
/* A leverage this near to 1 is 1. */
static const double LEVERAGE_ROUNDING = 1e-9;

static size_t level_count(const tg__factor *factor)
{
    return factor->levels ? g_strv_length(factor->levels) : 0;
}

/* The subjects that have every value. */
static GArray *list_complete(const tg__factor *factors, size_t factor_count, size_t count)
{
    GArray *subjects = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        bool is_complete = true;
        for (size_t f = 0; f < factor_count; f++)
            is_complete &= !isnan(factors[f].values[i]);
        if (is_complete)
            g_array_append_val(subjects, i);
    }
    return subjects;
}

/* A number's column, or one for each level but the first. */
static size_t add_terms(GArray *columns, const tg__factor *factor, const GArray *subjects)
{
    size_t terms = factor->levels ? MAX(level_count(factor), 1) - 1 : 1;
    for (size_t term = 0; term < terms; term++)
        for (guint i = 0; i < subjects->len; i++) {
            double value = factor->values[g_array_index(subjects, size_t, i)];
            g_array_append_vals(columns,
                                &(double){factor->levels ? value == (double)term + 1 : value}, 1);
        }
    return terms;
}

/* `tested` (may be NULL) gets the tested terms, one column after another. */
static tg_status make_design(tg__design *out, GArray *tested, const tg__factor *factors,
                             size_t factor_count, const GArray *subjects)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(double));
    size_t covariates = 0;
    for (size_t f = 1; f < factor_count; f++)
        covariates += add_terms(columns, &factors[f], subjects);
    size_t terms = add_terms(columns, factors, subjects);
    if (tested)
        add_terms(tested, factors, subjects);
    if (subjects->len < 1 + covariates + terms + LEAST_SPARE_SUBJECTS)
        return tg__fail(TG_ERROR_INPUT,
                        "%u subjects with all their values are too few for a model of %zu terms; "
                        "every further column is a covariate, so remove those that are not meant",
                        subjects->len, 1 + covariates + terms);
    TG_TRY(tg__design_new(out, (double *)columns->data, subjects->len, covariates, terms));
    if (terms == 0 || out->tested < terms)
        return tg__fail(TG_ERROR_INPUT,
                        "the column '%s' cannot be tested: it does not vary, a group has no "
                        "complete row, or the other columns already tell it; remove those",
                        factors->name);
    return TG_OK;
}

tg_status tg__check_factors(const tg__factor *factors, size_t factor_count, size_t count)
{
    g_autoptr(GArray) subjects = list_complete(factors, factor_count, count);
    g_auto(tg__design) design = {0};
    return make_design(&design, NULL, factors, factor_count, subjects);
}

typedef struct work {
    tg__group_study *study;
    tg__design design;
    GArray *subjects, *terms;
    size_t n; /* landmarks */
    float (*shapes)[3], (*normals)[3], *areas;
    tg__pca *pca;
    double *log_sizes, *scores, *outwards;
    double *weights; /* [group][subject]: what each adds to the group's offset from the mean */
} work;

static void work_clear(work *w)
{
    tg__design_clear(&w->design);
    g_array_unref(w->subjects);
    g_array_unref(w->terms);
    tg__pca_free(w->pca);
    void *arrays[] = {w->shapes, w->normals,  w->areas,  w->log_sizes,
                      w->scores, w->outwards, w->weights};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(work, work_clear)

static double value_of(const work *w, size_t subject)
{
    return w->study->factors->values[g_array_index(w->subjects, size_t, subject)];
}

static tg_status describe_shapes(work *w, float (*shapes)[3], const double *scales,
                                 const tg_mesh *landmarks)
{
    size_t count = w->study->count, n = w->n;
    TG_ALLOCATE(w->shapes, count * n);
    TG_ALLOCATE(w->log_sizes, count);
    for (size_t i = 0; i < count; i++) {
        size_t subject = g_array_index(w->subjects, size_t, i);
        memcpy(w->shapes + i * n, shapes + subject * n, n * sizeof *shapes);
        double squares = 0;
        for (size_t v = 0; v < n; v++)
            squares += pow(tg__length(tg__load(w->shapes[i * n + v])), 2);
        w->log_sizes[i] = log(scales[subject] * sqrt(squares / (double)n));
    }
    TG_TRY(tg__procrustes(NULL, w->shapes, count, n, true));
    TG_TRY(tg__pca_new(&w->pca, (float *)w->shapes, count, 3 * n));
    TG_TRY(tg_mesh_copy(&w->study->mean, landmarks));
    tg__pca_rebuild((float *)w->study->mean->vertices, w->pca, NULL, 0);
    size_t modes = w->pca->mode_count;
    TG_ALLOCATE(w->normals, n);
    TG_ALLOCATE(w->areas, n);
    TG_ALLOCATE(w->scores, count * modes);
    TG_ALLOCATE(w->outwards, count * n);
    tg__vertex_measures(w->areas, w->normals, w->study->mean);
    for (size_t i = 0; i < count; i++) {
        tg__pca_project(w->scores + i * modes, w->pca, w->shapes[i * n], modes);
        for (size_t v = 0; v < n; v++)
            w->outwards[i * n + v] =
                tg__dot(tg__load(w->shapes[i * n + v]), tg__load(w->normals[v]));
    }
    return TG_OK;
}

/* The least-squares fit at a group's terms, less the overall mean, is a weighted sum of subjects.
 */
static tg_status weigh_groups(work *w)
{
    tg__group_study *study = w->study;
    size_t count = study->count, terms = w->design.tested;
    bool is_number = !study->factors->levels;
    study->group_count = is_number ? 2 : terms + 1;
    study->groups = g_new0(tg__group, study->group_count);
    for (size_t g = 0; g < study->group_count; g++) {
        tg__group *group = &study->groups[g];
        group->value = is_number ? value_of(w, 0) : (double)g;
        for (size_t i = 0; i < count; i++) {
            group->count += is_number || value_of(w, i) == (double)g;
            if (is_number)
                group->value = (g ? fmax : fmin)(group->value, value_of(w, i));
        }
    }
    g_autofree double *gram = NULL, *offsets = NULL;
    double *columns = (double *)w->terms->data;
    TG_ALLOCATE(gram, terms * terms);
    TG_ALLOCATE_ZEROS(offsets, terms * study->group_count);
    for (size_t term = 0; term < terms; term++) {
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += columns[term * count + i] / (double)count;
        for (size_t g = 0; g < study->group_count; g++)
            offsets[term * study->group_count + g] =
                (is_number ? study->groups[g].value : g == term + 1) - mean;
        tg__remove_nuisance(columns + term * count, 1, &w->design);
    }
    TG_TRY(tgw_multiply(gram, columns, false, columns, true, terms, count, terms));
    TG_TRY(tgw_symmetric_solve(offsets, gram, offsets, terms, study->group_count));
    TG_ALLOCATE(w->weights, study->group_count * count);
    return tgw_multiply(w->weights, offsets, true, columns, false, study->group_count, terms,
                        count);
}

static tg_status find_means(work *w)
{
    tg__group_study *study = w->study;
    size_t count = study->count, modes = w->pca->mode_count;
    g_autofree double *scores = NULL;
    TG_ALLOCATE(scores, modes);
    for (size_t g = 0; g < study->group_count; g++) {
        const double *weights = w->weights + g * count;
        tg__group *group = &study->groups[g];
        double log_size = 0;
        for (size_t i = 0; i < count; i++)
            log_size += (weights[i] + 1 / (double)count) * w->log_sizes[i];
        group->size_mm = exp(log_size);
        tg__mix_rows(scores, weights, w->scores, count, modes);
        TG_TRY(tg_mesh_copy(&group->mean, study->mean));
        tg__pca_rebuild((float *)group->mean->vertices, w->pca, scores, modes);
    }
    return TG_OK;
}

static tg_status map_differences(work *w)
{
    tg__group_study *study = w->study;
    g_autofree double *p_values = NULL;
    TG_ALLOCATE(p_values, w->n);
    TG_ALLOCATE(study->p_values, w->n);
    TG_ALLOCATE(study->differences_mm, w->n);
    TG_TRY(tg__test_by_permutation(&(tg__permutation_test){0}, p_values, w->outwards, w->n,
                                   &w->design, TG__LOCAL_PERMUTATIONS, 0));
    double area_mm2 = tg__mesh_area(study->mean);
    for (size_t v = 0; v < w->n; v++) {
        double least = 0, most = 0, outward = 0;
        for (size_t g = 1; g < study->group_count; g++) {
            outward = tg__dot(tg__sub(tg__load(study->groups[g].mean->vertices[v]),
                                      tg__load(study->groups[0].mean->vertices[v])),
                              tg__load(w->normals[v]));
            least = fmin(least, outward);
            most = fmax(most, outward);
        }
        study->differences_mm[v] = (float)(study->group_count == 2 ? outward : most - least);
        study->greatest_difference_mm = fmax(study->greatest_difference_mm, most - least);
        study->p_values[v] = (float)p_values[v];
        study->significant_share += p_values[v] <= TG__SIGNIFICANT ? w->areas[v] / area_mm2 : 0;
    }
    return TG_OK;
}

/* The linear model of the leading modes, fitted to all subjects. */
typedef struct discriminant {
    size_t modes;
    const double *effects;   /* [group][mode], of all modes */
    const double *residuals; /* [subject][mode], of all modes */
    double scatter[DISCRIMINANT_MODES * DISCRIMINANT_MODES];
} discriminant;

/* The group that is nearest by the Mahalanobis distance, at the subject's own covariates. The fit
 * to the others, with their covariates' slopes, follows from the subject's leverage. `out` is left
 * alone for a subject that alone fixes a term. */
static tg_status classify_left_out(size_t *out, const work *w, const discriminant *fit,
                                   size_t left_out)
{
    size_t width = w->pca->mode_count, modes = fit->modes, count = w->study->count,
           own = (size_t)value_of(w, left_out);
    double spare = 1; /* one less the leverage */
    for (size_t c = 0; c < w->design.nuisance + w->design.tested; c++)
        spare -= pow(w->design.basis[c * count + left_out], 2);
    if (spare < LEVERAGE_ROUNDING)
        return TG_OK;
    const double *residual = fit->residuals + left_out * width;
    double scatter[DISCRIMINANT_MODES * DISCRIMINANT_MODES] = {0}, trace = 0;
    for (size_t m = 0; m < modes * modes; m++)
        scatter[m] = fit->scatter[m] - residual[m / modes] * residual[m % modes] / spare;
    for (size_t m = 0; m < modes; m++)
        trace += scatter[m * modes + m];
    for (size_t m = 0; m < modes; m++)
        scatter[m * modes + m] +=
            trace > 0 ? SHRINKAGE / (1 - SHRINKAGE) * trace / (double)modes : 1;
    double least = INFINITY;
    for (size_t g = 0; g < w->study->group_count; g++) {
        double offset[DISCRIMINANT_MODES], solved[DISCRIMINANT_MODES], square = 0;
        double pull = w->weights[own * count + left_out] - w->weights[g * count + left_out];
        for (size_t m = 0; m < modes; m++)
            offset[m] = fit->effects[own * width + m] - fit->effects[g * width + m] +
                        (1 - pull) * residual[m] / spare;
        TG_TRY(tgw_symmetric_solve(solved, scatter, offset, modes, 1));
        for (size_t m = 0; m < modes; m++)
            square += offset[m] * solved[m];
        /* Over the offset's own variance, or the group with the nearer covariates would win. */
        double variance = pow(1 - pull, 2) / spare;
        for (size_t i = 0; i < count; i++)
            variance += pow(w->weights[own * count + i] - w->weights[g * count + i], 2);
        square /= variance;
        if (square < least) {
            least = square;
            *out = g;
        }
    }
    return TG_OK;
}

/* Turns the scores into residuals. */
static tg_status classify(work *w)
{
    tg__group_study *study = w->study;
    size_t width = w->pca->mode_count, modes = MIN(width, DISCRIMINANT_MODES);
    study->accuracy = study->balanced_accuracy = NAN;
    if (!study->factors->levels || !width)
        return TG_OK;
    g_autofree double *effects = NULL;
    TG_ALLOCATE(effects, study->group_count * width);
    TG_TRY(tgw_multiply(effects, w->weights, false, w->scores, false, study->group_count,
                        study->count, width));
    tg__design whole = w->design;
    whole.nuisance += whole.tested;
    tg__remove_nuisance(w->scores, width, &whole);
    discriminant fit = {modes, effects, w->scores, {0}};
    for (size_t i = 0; i < study->count; i++)
        for (size_t m = 0; m < modes * modes; m++)
            fit.scatter[m] += w->scores[i * width + m / modes] * w->scores[i * width + m % modes];
    study->accuracy = study->balanced_accuracy = 0;
    for (size_t i = 0; i < study->count; i++) {
        size_t guess = study->group_count;
        TG_TRY(classify_left_out(&guess, w, &fit, i));
        if ((double)guess != value_of(w, i))
            continue;
        study->accuracy += 1 / (double)study->count;
        study->balanced_accuracy += 1 / (double)(study->group_count * study->groups[guess].count);
    }
    return TG_OK;
}

tg_status tg__study_groups(tg__group_study *out, const tg__factor *factors, size_t factor_count,
                           float (*shapes)[3], const double *scales, size_t count,
                           const tg_mesh *landmarks)
{
    g_auto(work)
        w = {out, .subjects = list_complete(factors, factor_count, count),
             .terms = g_array_new(false, false, sizeof(double)), .n = landmarks->vertex_count};
    out->factors = factors;
    out->factor_count = factor_count;
    out->count = w.subjects->len;
    TG_TRY(make_design(&w.design, w.terms, factors, factor_count, w.subjects));
    TG_TRY(describe_shapes(&w, shapes, scales, landmarks));
    TG_TRY(tg__test_by_permutation(&out->shape, NULL, w.scores, w.pca->mode_count, &w.design,
                                   TG__PERMUTATIONS, 0));
    TG_TRY(
        tg__test_by_permutation(&out->size, NULL, w.log_sizes, 1, &w.design, TG__PERMUTATIONS, 0));
    TG_TRY(weigh_groups(&w));
    TG_TRY(find_means(&w));
    TG_TRY(map_differences(&w));
    return classify(&w);
}

void tg__group_study_clear(tg__group_study *study)
{
    for (size_t g = 0; g < study->group_count; g++)
        tg_mesh_free(study->groups[g].mean);
    g_free(study->groups);
    tg_mesh_free(study->mean);
    g_free(study->differences_mm);
    g_free(study->p_values);
}
