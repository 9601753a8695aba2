/* Model selection and organ correction. The cohort's members are digitised at the same places as
 * the patient and fitted to each other; ridge regressions then learn the errors of such fits from
 * what the points show of them. */
#include "Reconstruction/methods.h"

#include "Eigen/dense.h"

enum {
    MODELS_A_TARGET = 12,
    FEATURE_POINTS = 48,
    FEATURES_A_POINT = 5,
    ERROR_SAMPLES = 300
};

enum outcome {
    OUTER_ERROR,
    INNER_ERROR,
    GROWTH,
    SHIFT,
    OUTCOMES = SHIFT + 3
};

static const double RIDGE = 1; /* for each row, on features of unit variance */

/* A member as it lies on the patient's points. */
typedef struct stand_in {
    const tg__member *member;
    tg_transform pose;
    tg__digitised digitised; /* its own surface's points nearest the patient's */
    tg__vec organ_centre;
    double organ_volume;
} stand_in;

typedef struct training {
    const tg__cohort *cohort;
    const tg__digitised *patient;
    double alpha;
    size_t models, features;
    stand_in *stand_ins;
    float (*normals)[3];   /* of the average */
    double *rows, *errors; /* for each member as a target, then for the patient */
} training;

static double measure_organs(tg__vec *centre, const tg__anatomy *anatomy, float (*points)[3])
{
    double volume = 1e-30;
    tg__vec moment = {0};
    for (size_t p = 1; p < anatomy->part_count; p++) {
        tg_mesh organ = tg__part_at(anatomy, p, points);
        tg__vec apex = tg__load(organ.vertices[0]);
        for (size_t t = 0; t < organ.triangle_count; t++) {
            tg__vec to_base = tg__sub(tg__triangle_centre(&organ, t), apex);
            double piece = tg__dot(tg__area_normal(&organ, t), to_base) / 3;
            moment = tg__step(moment, tg__step(apex, to_base, 0.75), piece);
            volume += piece;
        }
    }
    *centre = tg__scale(moment, 1 / volume);
    return fabs(volume);
}

static tg_status make_stand_in(size_t index, void *payload)
{
    const training *job = payload;
    stand_in *s = &job->stand_ins[index];
    *s = (stand_in){job->cohort->members[index], tg_transform_identity(),
                    .digitised = *job->patient};
    const tg__anatomy *shape = s->member->shape;
    TG_TRY(tg__affine_fit(&s->pose, NULL, s->member, job->patient, 7, job->alpha));
    tg__contacts contacts;
    TG_TRY(tg__contacts_find(&contacts, job->patient, shape, shape->points, s->member->outer,
                             &s->pose));
    size_t landmarks = 0;
    for (size_t i = 0; i < contacts.count; i++) {
        if (i < s->digitised.count)
            tg__store(s->digitised.points[i], contacts.list[i].at);
        else if (contacts.list[i].is_landmark)
            tg__store(s->digitised.landmarks[landmarks++], contacts.list[i].at);
        else
            s->digitised.bed_point = contacts.list[i].at;
    }
    s->organ_volume = measure_organs(&s->organ_centre, shape, shape->points);
    return TG_OK;
}

static tg_status describe_fit(double *row, const training *job, const stand_in *model,
                              const tg_transform *pose, const tg__digitised *target)
{
    tg__contacts contacts;
    const tg__anatomy *shape = model->member->shape;
    TG_TRY(tg__contacts_find(&contacts, target, shape, shape->points, model->member->outer, pose));
    tg_transform onward = tg__then(tg__inverse(model->pose), *pose);
    size_t count = job->features / FEATURES_A_POINT;
    for (size_t n = 0; n < count; n++, row += FEATURES_A_POINT) {
        const tg__contact *c = &contacts.list[n * target->count / count];
        tg__vec own = tg__apply(&onward, tg__load(model->digitised.points[c - contacts.list]));
        tg__vec difference = tg__sub(c->target, own);
        memcpy(row, difference.at, sizeof difference.at);
        row[3] = tg__length(difference);
        row[4] = tg__distance(c->target, c->at);
    }
    return TG_OK;
}

static void judge_fit(double *errors, const training *job, const stand_in *model,
                      const tg_transform *pose, const stand_in *target)
{
    const tg__anatomy *own = model->member->shape, *other = target->member->shape;
    size_t ends[3] = {0, own->parts[0].vertex_count, own->point_count - own->landmark_count};
    for (int inner = 0; inner < 2; inner++)
        for (size_t n = 0; n < ERROR_SAMPLES && ends[inner + 1] > ends[inner]; n++) {
            size_t v = ends[inner] + n * (ends[inner + 1] - ends[inner]) / ERROR_SAMPLES;
            tg__vec miss = tg__sub(tg__apply(pose, tg__load(own->points[v])),
                                   tg__apply(&target->pose, tg__load(other->points[v])));
            errors[inner] += fabs(tg__dot(miss, tg__load(job->normals[v]))) / ERROR_SAMPLES;
        }
    errors[GROWTH] = log(target->organ_volume * tg__determinant(&target->pose) /
                         (model->organ_volume * tg__determinant(pose))) /
                     3;
    tg__vec shift = tg__sub(tg__apply(&target->pose, target->organ_centre),
                            tg__apply(pose, model->organ_centre));
    memcpy(errors + SHIFT, shift.at, sizeof shift.at);
}

static tg_status fit_to_member(size_t target, void *payload)
{
    const training *job = payload;
    size_t count = job->cohort->count;
    const stand_in *goal = &job->stand_ins[target];
    for (size_t n = 0; n < job->models; n++) {
        const stand_in *model =
            &job->stand_ins[(target + 1 + n * (count - 1) / job->models) % count];
        size_t row = target * job->models + n;
        tg_transform pose = model->pose;
        TG_TRY(tg__affine_fit(&pose, NULL, model->member, &goal->digitised, 7, job->alpha));
        TG_TRY(describe_fit(job->rows + row * job->features, job, model, &pose, &goal->digitised));
        judge_fit(job->errors + row * OUTCOMES, job, model, &pose, goal);
    }
    return describe_fit(job->rows + (count * job->models + target) * job->features, job, goal,
                        &goal->pose, job->patient);
}

/* Learns from the first `known` rows and writes the outcomes of the `asked` rows after them. */
static tg_status regress(double *outcomes, double *rows, size_t known, size_t asked,
                         size_t features)
{
    for (size_t f = 0; f < features; f++) {
        double mean = 0, variance = 1e-12;
        for (size_t r = 0; r < known; r++)
            mean += rows[r * features + f] / (double)known;
        for (size_t r = 0; r < known; r++)
            variance += pow(rows[r * features + f] - mean, 2) / (double)known;
        for (size_t r = 0; r < known + asked; r++)
            rows[r * features + f] = (rows[r * features + f] - mean) / sqrt(variance);
    }
    g_autofree double *gram = g_new(double, features *features);
    g_autofree double *weights = g_new(double, features *OUTCOMES);
    TG_TRY(tgw_multiply(gram, rows, true, rows, false, features, known, features));
    TG_TRY(tgw_multiply(weights, rows, true, outcomes, false, features, known, OUTCOMES));
    for (size_t f = 0; f < features; f++)
        gram[f * features + f] += RIDGE * (double)known;
    TG_TRY(tgw_symmetric_solve(weights, gram, weights, features, OUTCOMES));
    /* No intercept: it would not change a choice, and growth and shift average zero over pairs. */
    return tgw_multiply(outcomes + known * OUTCOMES, rows + known * features, false, weights, false,
                        asked, features, OUTCOMES);
}

tg_status tg__select_models(tg__selection *out, const tg__cohort *cohort,
                            const tg__digitised *digitised, double alpha)
{
    size_t count = cohort->count, models = MIN(count - 1, MODELS_A_TARGET), known = count * models;
    size_t features = FEATURES_A_POINT * MIN(digitised->count, FEATURE_POINTS);
    g_autofree stand_in *stand_ins = NULL;
    g_autofree float(*normals)[3] = NULL;
    g_autofree double *rows = NULL, *errors = NULL;
    TG_ALLOCATE(stand_ins, count);
    TG_ALLOCATE(normals, cohort->template->point_count);
    TG_ALLOCATE(rows, (known + count) * features);
    TG_ALLOCATE_ZEROS(errors, (known + count) * OUTCOMES);
    tg__anatomy_normals(normals, cohort->template, cohort->average.shape->points);
    training job = {cohort, digitised, alpha, models, features, stand_ins, normals, rows, errors};
    TG_TRY(tg__parallel(NULL, count, make_stand_in, &job));
    TG_TRY(tg__parallel("regression", count, fit_to_member, &job));
    TG_TRY(regress(errors, rows, known, count, features));
    double(*expected)[OUTCOMES] = (double(*)[OUTCOMES])errors + known;
    size_t best[2] = {0, 0};
    for (size_t s = 0; s < count; s++)
        for (int inner = 0; inner < 2; inner++)
            best[inner] = expected[s][inner] < expected[best[inner]][inner] ? s : best[inner];
    *out = (tg__selection){cohort->members[best[0]], cohort->members[best[1]],
                           expected[best[1]][GROWTH], tg__load_doubles(expected[best[1]] + SHIFT)};
    return TG_OK;
}

tg_status tg__fit_selected(float (*out)[3], const tg__selection *selection,
                           const tg__digitised *digitised, tg__organ_source organs, double alpha)
{
    const tg__member *inner = organs == TG__WITH_OUTER ? selection->outer : selection->inner;
    const tg__anatomy *shape = inner->shape;
    size_t first = shape->parts[0].vertex_count;
    size_t count = shape->point_count - shape->landmark_count - first;
    g_autofree float(*posed)[3] = NULL;
    TG_ALLOCATE(posed, shape->point_count);
    TG_TRY(tg__fit_model(out, selection->outer, digitised, 7, 12, alpha));
    TG_TRY(tg__fit_model(posed, inner, digitised, 7, 0, alpha));
    tg_transform correction = tg_transform_identity();
    if (organs == TG__CORRECTED) {
        tg__vec centre;
        measure_organs(&centre, shape, posed);
        double s = exp(selection->growth);
        correction = tg__then(tg__scaling(tg__vec_of(s, s, s)),
                              tg__translation(tg__step(selection->shift_mm, centre, 1 - s)));
    }
    tg__move_points(out + first, &correction, posed + first, count);
    return TG_OK;
}
