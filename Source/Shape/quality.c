#include "Shape/model.h"

#include "Shape/repair.h"

enum {
    MOST_FOLDS = 64, /* with more subjects than this, a sixteenth is left out at a time */
    RANDOM_SHAPES = 500,
    STEPS = TG__QUALITY_MODES + 1
};

typedef struct trial {
    float (*aligned)[3];
    size_t count, folds, modes;
    const tg__pca *pca;
    const tg_mesh *landmarks;
    double (*errors_mm)[STEPS]; /* of each subject, or of each random shape */
    double *surface_mm;
    double (*scores)[TG__QUALITY_MODES], *squares; /* of each subject; its whole offset, squared */
} trial;

static float *shape_of(const trial *t, size_t subject)
{
    return t->aligned[subject * t->landmarks->vertex_count];
}

TG_VECTORISED static double mean_gap(const float *a, const float *b, size_t points)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < points; j++) {
        float x = a[3 * j] - b[3 * j], y = a[3 * j + 1] - b[3 * j + 1],
              z = a[3 * j + 2] - b[3 * j + 2];
        sum += sqrtf(x * x + y * y + z * z);
    }
    return sum / (double)points;
}

TG_VECTORISED static void add_mode(float *shape, const tg__pca *pca, size_t mode, double score)
{
    for (size_t d = 0; d < pca->dimensions; d++)
        shape[d] += (float)(score * pca->modes[mode * pca->dimensions + d]);
}

static tg_status try_left_out(const trial *t, const tg__pca *others, size_t subject)
{
    g_autoptr(tg_mesh) own = NULL, rebuilt = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__landmark_mesh(&own, t->landmarks, (float(*)[3])shape_of(t, subject)));
    TG_TRY(tg_mesh_copy(&rebuilt, own));
    float *shape = (float *)rebuilt->vertices;
    double scores[TG__QUALITY_MODES], largest_mm;
    size_t modes = MIN(t->modes, others->mode_count);
    tg__pca_project(scores, others, shape_of(t, subject), modes);
    tg__pca_rebuild(shape, others, NULL, 0);
    for (size_t m = 0; m <= t->modes; m++) {
        t->errors_mm[subject][m] = mean_gap(shape, shape_of(t, subject), own->vertex_count);
        if (m < modes)
            add_mode(shape, others, m, scores[m]);
    }
    TG_TRY(tg__search_new(&search, rebuilt));
    return tg__vertex_distances(&t->surface_mm[subject], &largest_mm, own, search);
}

static tg_status try_fold(size_t fold, void *payload)
{
    const trial *t = payload;
    size_t length = t->pca->dimensions, kept = 0;
    g_autofree float *rows = NULL;
    g_autoptr(tg__pca) others = NULL;
    TG_ALLOCATE(rows, t->count * length);
    for (size_t i = 0; i < t->count; i++)
        if (i % t->folds != fold)
            memcpy(rows + length * kept++, shape_of(t, i), length * sizeof *rows);
    TG_TRY(tg__pca_new(&others, rows, kept, length));
    for (size_t i = fold; i < t->count; i += t->folds)
        TG_TRY(try_left_out(t, others, i));
    return TG_OK;
}

/* The nearest subject is found among the scores, where squared distances are the same. */
static tg_status try_random_shape(size_t index, void *payload)
{
    const trial *t = payload;
    g_autofree float *shape = NULL;
    g_autofree double *squares = NULL;
    TG_ALLOCATE(shape, t->pca->dimensions);
    TG_ALLOCATE(squares, t->count);
    memcpy(squares, t->squares, t->count * sizeof *squares);
    tg__pca_rebuild(shape, t->pca, NULL, 0);
    double draws[TG__QUALITY_MODES];
    tg_shape_random_scores(draws, t->modes, index);
    for (size_t m = 0; m <= t->modes; m++) {
        size_t nearest = 0;
        for (size_t i = 0; i < t->count; i++)
            nearest = squares[i] < squares[nearest] ? i : nearest;
        t->errors_mm[index][m] = mean_gap(shape, shape_of(t, nearest), t->landmarks->vertex_count);
        if (m == t->modes)
            break;
        double score = draws[m] * sqrt(t->pca->variances[m]);
        add_mode(shape, t->pca, m, score);
        for (size_t i = 0; i < t->count; i++)
            squares[i] += score * (score - 2 * t->scores[i][m]);
    }
    return TG_OK;
}

static void average(double *out, const trial *t, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t m = 0; m <= t->modes; m++)
            out[m] += t->errors_mm[i][m] / (double)rows;
}

static tg_status find_specificity(tg__shape_quality *out, trial *t)
{
    g_autofree double(*scores)[TG__QUALITY_MODES] = NULL;
    g_autofree double *squares = NULL;
    TG_ALLOCATE(scores, t->count);
    TG_ALLOCATE_ZEROS(squares, t->count);
    for (size_t i = 0; i < t->count; i++) {
        tg__pca_project(scores[i], t->pca, shape_of(t, i), t->modes);
        for (size_t d = 0; d < t->pca->dimensions; d++)
            squares[i] += pow(shape_of(t, i)[d] - t->pca->mean[d], 2);
    }
    trial with_scores = *t;
    with_scores.scores = scores;
    with_scores.squares = squares;
    TG_TRY(tg__parallel("model quality", RANDOM_SHAPES, try_random_shape, &with_scores));
    average(out->specificity_mm, t, RANDOM_SHAPES);
    return TG_OK;
}

tg_status tg__shape_quality_of(tg__shape_quality *out, double *left_out_mm, float (*aligned)[3],
                               size_t count, const tg__pca *pca, const tg_mesh *landmarks)
{
    *out = (tg__shape_quality){.modes = MIN(pca->mode_count, TG__QUALITY_MODES)};
    double total = 0;
    for (size_t m = 0; m < pca->mode_count; m++)
        total += pca->variances[m];
    for (size_t m = 0; m < out->modes; m++)
        out->compactness[m + 1] = out->compactness[m] + pca->variances[m] / total;
    out->total_variance_mm2 = total / (double)landmarks->vertex_count;

    g_autofree double(*errors_mm)[STEPS] = NULL;
    g_autofree double *surface_mm = NULL;
    TG_ALLOCATE(errors_mm, MAX(count, RANDOM_SHAPES));
    TG_ALLOCATE(surface_mm, count);
    size_t folds = count <= MOST_FOLDS ? count : MOST_FOLDS / 4;
    trial t = {aligned,   count,     folds,      out->modes, pca,
               landmarks, errors_mm, surface_mm, NULL,       NULL};
    TG_TRY(tg__parallel("model quality", t.folds, try_fold, &t));
    average(out->generalisation_mm, &t, count);
    for (size_t i = 0; i < count; i++) {
        out->surface_generalisation_mm += surface_mm[i] / (double)count;
        if (left_out_mm)
            left_out_mm[i] = errors_mm[i][t.modes];
    }
    return find_specificity(out, &t);
}
