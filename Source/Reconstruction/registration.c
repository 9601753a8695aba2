/* The methods that register one model: affine, free-form and statistical. */
#include "Reconstruction/methods.h"

#include "Shape/pca.h"

enum {
    FFD_ROUNDS = 2,
    FFD_STEPS = 25,
    RESTARTS = 50,
    RELINEARISATIONS = 3
};

/* Soft, as in the paper: some twenty points are all but met. */
static const double FFD_STIFFNESS = 1e-4;
/* A point on the skin says almost nothing of where along the skin it belongs. */
static const float POINT_GRIP = 0.01F;

static tg_status deform(float (*points)[3], const tg__anatomy *anatomy,
                        const tg__digitised *digitised, int grid, double alpha)
{
    size_t outer_count = anatomy->parts[0].vertex_count;
    size_t first_landmark = anatomy->point_count - anatomy->landmark_count;
    g_autoptr(tg_ffd) ffd = NULL;
    g_autofree float(*now)[3] = NULL;
    TG_ALLOCATE(now, anatomy->point_count);
    TG_TRY(tg__ffd_new(&ffd, points, anatomy->point_count, (int[]){3, 3, 3}));
    tg__contacts contacts;
    tg__pull pulls[TG__MOST_CONTACTS];
    for (int level = 3; level <= grid; level += level == 3 ? 4 : 5) {
        TG_TRY(tg__ffd_regrid(ffd, (int[]){level, level, level}));
        for (int round = 0; round < FFD_ROUNDS; round++) {
            tg__ffd_move(now, ffd, points, outer_count);
            tg__ffd_move(now + first_landmark, ffd, points + first_landmark,
                         anatomy->landmark_count);
            TG_TRY(tg__contacts_find(&contacts, digitised, anatomy, now, NULL, NULL));
            for (size_t i = 0; i < contacts.count; i++) {
                const tg__contact *c = &contacts.list[i];
                pulls[i].weight = (float)tg__contact_share(c, digitised, alpha);
                pulls[i].grip = c->is_landmark ? 1 : POINT_GRIP;
                tg__store(pulls[i].rest, tg__site_value(&c->site, points));
                tg__store(pulls[i].target, c->target);
                tg__store(pulls[i].normal, c->normal);
            }
            TG_TRY(tg__ffd_solve(ffd, pulls, contacts.count, FFD_STIFFNESS, FFD_STEPS));
        }
    }
    tg__ffd_move(points, ffd, points, anatomy->point_count);
    return TG_OK;
}

tg_status tg__fit_model(float (*out)[3], const tg__member *model, const tg__digitised *digitised,
                        int parameters, int grid, double alpha)
{
    tg_transform pose = tg_transform_identity();
    TG_TRY(tg__affine_fit(&pose, NULL, model, digitised, MIN(parameters, 7), alpha));
    if (parameters == 9)
        TG_TRY(tg__affine_fit(&pose, NULL, model, digitised, 9, alpha));
    tg__move_points(out, &pose, model->shape->points, model->shape->point_count);
    return grid ? deform(out, model->shape, digitised, grid, alpha) : TG_OK;
}

/* The template under the mean deformation, and what one standard deviation of each mode adds. */
typedef struct deformation_model {
    const tg__anatomy *template;
    size_t mode_count;
    float (*mean)[3], (*modes)[3];
} deformation_model;

static void model_clear(deformation_model *model)
{
    g_free(model->mean);
    g_free(model->modes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(deformation_model, model_clear)

static tg_status learn_deformations(deformation_model *model, const tg__cohort *cohort)
{
    tg_ffd ffd = *cohort->members[0]->deformation;
    size_t numbers = 4 * ffd.count, points = cohort->template->point_count;
    g_autofree float *rows = NULL;
    g_autoptr(tg__pca) pca = NULL;
    TG_ALLOCATE(rows, cohort->count * numbers);
    for (size_t s = 0; s < cohort->count; s++)
        memcpy(rows + s * numbers, cohort->members[s]->deformation->shifts, numbers * sizeof *rows);
    TG_TRY(tg__pca_new(&pca, rows, cohort->count, numbers));
    *model = (deformation_model){cohort->template, .mode_count = tg__pca_modes_for(pca, 0.95)};
    TG_ALLOCATE(model->mean, points);
    TG_ALLOCATE(model->modes, model->mode_count * points);
    g_autofree double *scores = g_new0(double, model->mode_count + 1);
    ffd.shifts = (tg__shift *)rows;
    tg__pca_rebuild(rows, pca, scores, 0);
    tg__ffd_move(model->mean, &ffd, cohort->template->points, points);
    for (size_t m = 0; m < model->mode_count; m++) {
        float(*mode)[3] = model->modes + m * points;
        scores[m] = sqrt(pca->variances[m]);
        tg__pca_rebuild(rows, pca, scores, m + 1);
        scores[m] = 0;
        tg__ffd_move(mode, &ffd, cohort->template->points, points);
        for (size_t v = 0; v < points; v++)
            tg__store(mode[v], tg__sub(tg__load(mode[v]), tg__load(model->mean[v])));
    }
    return TG_OK;
}

TG_VECTORISED static void add_mode(float (*out)[3], const deformation_model *model, size_t mode,
                                   double weight)
{
    size_t count = model->template->point_count;
    const float *change = (const float *)(model->modes + mode * count);
    for (size_t i = 0; i < 3 * count; i++)
        ((float *)out)[i] += (float)weight * change[i];
}

/* Changes the weights in random order while that brings the contacts' planes to their targets. */
static void descend(float (*shape)[3], double *weights, tg__contacts *contacts,
                    const deformation_model *model, const tg_transform *pose,
                    const tg__digitised *digitised, double alpha, tg__random *random)
{
    const double most_weight = 3, usual_step = 0.5; /* in each mode's SD */
    tg__vec moves[TG__MOST_CONTACTS];
    for (size_t trial = 0; trial < 4 * model->mode_count; trial++) {
        size_t m = tg__random_below(random, model->mode_count);
        double step = usual_step * tg__random_normal(random), energy[3] = {0};
        for (size_t i = 0; i < contacts->count; i++) {
            const tg__contact *c = &contacts->list[i];
            moves[i] = tg__apply_to_direction(
                pose, tg__site_value(&c->site, model->modes + m * model->template->point_count));
            for (int way = 0; way < 3; way++) {
                tg__vec miss = tg__sub(tg__step(c->at, moves[i], (way - 1) * step), c->target);
                energy[way] += tg__contact_share(c, digitised, alpha) *
                               (c->is_landmark ? tg__length(miss) : fabs(tg__dot(miss, c->normal)));
            }
        }
        step = energy[0] < energy[2] ? -step : step;
        if (MIN(energy[0], energy[2]) >= energy[1] || fabs(weights[m] + step) > most_weight)
            continue;
        weights[m] += step;
        add_mode(shape, model, m, step);
        for (size_t i = 0; i < contacts->count; i++)
            contacts->list[i].at = tg__step(contacts->list[i].at, moves[i], step);
    }
}

tg_status tg__fit_deformation_model(float (*out)[3], const tg__cohort *cohort,
                                    const tg__digitised *digitised, double alpha)
{
    g_auto(deformation_model) model = {0};
    g_autoptr(tg__anatomy) shape = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_TRY(learn_deformations(&model, cohort));
    TG_TRY(tg__anatomy_copy(&shape, cohort->template, model.mean));
    TG_TRY(tg__search_new(&search, shape->parts));
    tg_transform pose = tg_transform_identity();
    TG_TRY(tg__affine_fit(&pose, NULL, &(tg__member){shape, .outer = search}, digitised, 7, alpha));
    double least = INFINITY;
    tg__contacts contacts;
    for (int restart = 0; restart < RESTARTS; restart++) {
        tg__random random = tg__random_stream(0, restart);
        g_autofree double *weights = g_new0(double, model.mode_count + 1);
        memcpy(shape->points, model.mean, shape->point_count * sizeof *model.mean);
        for (int round = 0; round <= RELINEARISATIONS; round++) {
            if (round)
                descend(shape->points, weights, &contacts, &model, &pose, digitised, alpha,
                        &random);
            TG_TRY(tg__contacts_find(&contacts, digitised, shape, shape->points,
                                     round ? NULL : search, &pose));
        }
        double energy = tg__contacts_energy(&contacts, digitised, alpha);
        if (energy < least) {
            least = energy;
            tg__move_points(out, &pose, shape->points, shape->point_count);
        }
    }
    return TG_OK;
}
