#include "Reconstruction/digitised.h"

#include "Eigen/dense.h"

enum {
    AFFINE_ROUNDS = 25,
    TURNS = 12,
    SHIFTS = 27
};

/* A point nearer to the surface has no direction from it but rounding's. */
static const double ON_SURFACE_MM = 0.01;
/* Weighting by 1 / miss fits the mean miss; under this share of the radius, by least squares. */
static const double LEAST_MISS = 0.01;
/* The logarithm of the most that one step scales by, while the contacts may still be wrong. */
static const double MOST_LOG_SCALING = 0.05;
/* A round that keeps more of the energy has stalled. */
static const double STALLED_SHARE = 0.995;
/* Between starting shifts, in the cohort's radius: a fit finds its way over half of that. */
static const double SHIFT_SPACING = 0.4;
/* Landmarks that ask for less of a turn may just lie otherwise on this patient. */
static const double LEAST_TURN_DEGREES = 15;

void tg__digitised_move(tg__digitised *digitised, const tg_transform *rigid)
{
    tg__move_points(digitised->points, rigid, digitised->points, digitised->count);
    tg__move_points(digitised->landmarks, rigid, digitised->landmarks, digitised->landmark_count);
    digitised->bed_point = tg__apply(rigid, digitised->bed_point);
    digitised->bed_normal = tg__apply_to_direction(rigid, digitised->bed_normal);
}

static tg__contact bed_contact(const tg__digitised *digitised, const tg_mesh *outer,
                               const tg_transform *pose)
{
    tg__contact lowest = {.normal = digitised->bed_normal};
    double deepest = -INFINITY;
    for (size_t v = 0; v < outer->vertex_count; v++) {
        tg__vec at = tg__apply(pose, tg__load(outer->vertices[v]));
        double depth = tg__dot(tg__sub(at, digitised->bed_point), lowest.normal);
        if (depth > deepest) {
            deepest = depth;
            lowest.site = tg__site_of_vertex(v);
            lowest.at = at;
        }
    }
    lowest.target = tg__step(lowest.at, lowest.normal, -deepest);
    return lowest;
}

tg_status tg__contacts_find(tg__contacts *out, const tg__digitised *digitised,
                            const tg__anatomy *anatomy, float (*points)[3], const tg__search *outer,
                            const tg_transform *pose)
{
    tg_mesh mesh = tg__part_at(anatomy, 0, points);
    g_autoptr(tg__search) own = NULL;
    if (!outer)
        TG_TRY(tg__search_new(&own, &mesh));
    tg_transform there = pose ? *pose : tg_transform_identity(), back = tg__inverse(there);
    float queries[TG__MOST_POINTS][3];
    tg__hit hits[TG__MOST_POINTS];
    tg__move_points(queries, &back, (float(*)[3])digitised->points, digitised->count);
    TG_TRY(
        tg__search_closest(hits, outer ? outer : own, queries, NULL, digitised->count, INFINITY));
    out->count = 0;
    for (size_t i = 0; i < digitised->count; i++) {
        if (hits[i].triangle == TG__NO_TRIANGLE)
            return tg__fail(TG_ERROR_INPUT, "the model cannot be fitted to these points");
        tg__contact *c = &out->list[out->count++];
        *c = (tg__contact){tg__site_nearest(&mesh, hits[i].triangle, queries[i]),
                           .target = tg__load(digitised->points[i])};
        c->at = tg__apply(&there, tg__site_value(&c->site, points));
        /* Beyond an edge, the way to the point is the normal. */
        bool beyond = MIN(c->site.weights[0], MIN(c->site.weights[1], c->site.weights[2])) == 0 &&
                      fabsf(hits[i].distance) > ON_SURFACE_MM;
        c->normal = tg__unit(
            beyond ? tg__scale(tg__sub(c->target, c->at), hits[i].distance)
                   : tg__apply_to_direction(&there, tg__area_normal(&mesh, hits[i].triangle)));
    }
    if (tg__length(digitised->bed_normal) > 0)
        out->list[out->count++] = bed_contact(digitised, &mesh, &there);
    for (size_t i = 0; i < digitised->landmark_count; i++) {
        size_t v = anatomy->point_count - anatomy->landmark_count + digitised->landmark_numbers[i];
        out->list[out->count++] =
            (tg__contact){tg__site_of_vertex(v), tg__apply(&there, tg__load(points[v])),
                          tg__load(digitised->landmarks[i]), .is_landmark = true};
    }
    return TG_OK;
}

double tg__contact_share(const tg__contact *contact, const tg__digitised *digitised, double alpha)
{
    return contact->is_landmark ? alpha / (double)digitised->landmark_count
                                : 1 / (double)digitised->count;
}

double tg__contacts_energy(const tg__contacts *contacts, const tg__digitised *digitised,
                           double alpha)
{
    double energy = 0;
    for (const tg__contact *c = contacts->list; c < contacts->list + contacts->count; c++)
        energy += tg__contact_share(c, digitised, alpha) * tg__distance(c->at, c->target);
    return energy;
}

/* One reweighted Gauss-Newton step. Turns and scales count as millimetres at `radius`. */
static tg_status affine_step(tg_transform *pose, const tg__contacts *contacts,
                             const tg__digitised *digitised, int parameters, double alpha)
{
    const double damping = 0.01;
    tg__vec centre = {0}, axes[3];
    double radius = 1e-9, normal_matrix[9 * 9] = {0}, step[9] = {0}, total = 0;
    for (size_t i = 0; i < contacts->count; i++)
        centre = tg__step(centre, contacts->list[i].at, 1 / (double)contacts->count);
    for (size_t i = 0; i < contacts->count; i++)
        radius += tg__distance(contacts->list[i].at, centre) / (double)contacts->count;
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = tg__unit(tg__vec_of(pose->m[0][axis], pose->m[1][axis], pose->m[2][axis]));
    for (const tg__contact *c = contacts->list; c < contacts->list + contacts->count; c++) {
        tg__vec miss = tg__sub(c->target, c->at),
                arm = tg__scale(tg__sub(c->at, centre), 1 / radius);
        double weight =
            tg__contact_share(c, digitised, alpha) / MAX(tg__length(miss), LEAST_MISS * radius);
        total += weight;
        for (int along = 0; along < (c->is_landmark ? 3 : 1); along++) {
            tg__vec normal = c->is_landmark ? axes[along] : c->normal,
                    turn = tg__cross(arm, normal);
            double row[9] = {normal.x, normal.y, normal.z, turn.x, turn.y, turn.z};
            for (int axis = 0; axis < 3; axis++)
                row[parameters == 9 ? 6 + axis : 6] +=
                    tg__dot(arm, axes[axis]) * tg__dot(normal, axes[axis]);
            for (int i = 0; i < parameters; i++) {
                step[i] += weight * row[i] * tg__dot(miss, normal);
                for (int j = 0; j < parameters; j++)
                    normal_matrix[i * parameters + j] += weight * row[i] * row[j];
            }
        }
    }
    for (int i = 0; i < parameters; i++)
        normal_matrix[i * parameters + i] += damping * total;
    TG_TRY(tgw_symmetric_solve(step, normal_matrix, step, parameters, 1));
    tg__vec factors;
    for (int axis = 0; axis < 3; axis++)
        factors.at[axis] = exp(CLAMP(step[parameters == 9 ? 6 + axis : 6] / radius,
                                     -MOST_LOG_SCALING, MOST_LOG_SCALING));
    tg_transform frame = tg__frame(axes, centre);
    *pose = tg__then(tg__then(tg__then(*pose, tg__inverse(frame)), tg__scaling(factors)), frame);
    *pose =
        tg__then(*pose, tg__rotation(tg__scale(tg__load_doubles(step + 3), 1 / radius), centre));
    *pose = tg__then(*pose, tg__translation(tg__load_doubles(step)));
    return TG_OK;
}

tg_status tg__affine_fit(tg_transform *pose, double *energy, const tg__member *model,
                         const tg__digitised *digitised, int parameters, double alpha)
{
    tg__contacts contacts;
    tg_transform trial = *pose;
    double least = INFINITY;
    for (int round = 0, stalls = 0; round < AFFINE_ROUNDS && stalls < 2; round++) {
        TG_TRY(tg__contacts_find(&contacts, digitised, model->shape, model->shape->points,
                                 model->outer, &trial));
        double found = tg__contacts_energy(&contacts, digitised, alpha);
        stalls = found < STALLED_SHARE * least ? 0 : stalls + 1;
        if (found < least) {
            least = found;
            *pose = trial;
        }
        TG_TRY(affine_step(&trial, &contacts, digitised, parameters, alpha));
    }
    if (energy)
        *energy = least;
    return TG_OK;
}

typedef struct placing {
    const tg__member *model;
    tg__digitised *digitised;
    int parameters;
    tg_transform poses[SHIFTS];
    double energies[SHIFTS];
} placing;

static tg_status try_start(size_t start, void *payload)
{
    placing *search = payload;
    return tg__affine_fit(&search->poses[start], &search->energies[start], search->model,
                          search->digitised, search->parameters, TG__USUAL_ALPHA);
}

static tg_status take_best_start(tg_transform *best, placing *search, size_t count)
{
    TG_TRY(tg__parallel(NULL, count, try_start, search));
    double least = INFINITY;
    for (size_t start = 0; start < count; start++)
        if (search->energies[start] < least) {
            least = search->energies[start];
            *best = search->poses[start];
        }
    return TG_OK;
}

/* Two landmarks, or more in a line, leave a turn about that line for the points to settle. */
static tg_status place_by_landmarks(tg_transform *best, placing *search)
{
    tg__digitised *digitised = search->digitised;
    size_t count = digitised->landmark_count;
    float own[TG__MOST_LANDMARKS][3];
    for (size_t i = 0; i < count; i++)
        memcpy(own[i], search->model->shape->landmarks[digitised->landmark_numbers[i]],
               sizeof *own);
    tg_transform pose, frame;
    double variances[3];
    TG_TRY(tg__rigid_fit(&pose, own, digitised->landmarks, count, false));
    TG_TRY(tg__principal_frame(&frame, variances, digitised->landmarks, NULL, count));
    for (int turn = 0; turn < TURNS; turn++) {
        tg__vec about = tg__apply_to_direction(&frame, tg__vec_of(2 * G_PI * turn / TURNS, 0, 0));
        search->poses[turn] = tg__then(pose, tg__rotation(about, tg__origin_of(&frame)));
    }
    search->parameters = 6;
    return take_best_start(best, search, TURNS);
}

/* Points from one side have their centre on that side. */
static tg_status place_by_shifts(tg_transform *best, placing *search, const tg__cohort *cohort)
{
    tg__digitised *digitised = search->digitised;
    tg__vec centre = tg__points_centre(digitised->points, digitised->count);
    for (int start = 0; start < SHIFTS; start++) {
        int steps[3] = {start % 3 - 1, start / 3 % 3 - 1, start / 9 - 1};
        tg__vec aside = tg__vec_of(steps[0], steps[1], steps[2]);
        search->poses[start] = tg__translation(
            tg__step(tg__sub(centre, cohort->centre), aside, SHIFT_SPACING * cohort->radius_mm));
    }
    search->parameters = 3;
    return take_best_start(best, search, SHIFTS);
}

tg_status tg__digitised_place(tg_transform *back, tg__digitised *digitised,
                              const tg__cohort *cohort)
{
    placing search = {.model = &cohort->average, .digitised = digitised};
    *back = tg_transform_identity();
    if (digitised->landmark_count >= 2)
        TG_TRY(place_by_landmarks(back, &search));
    digitised->turned = tg__turn_degrees(back) > LEAST_TURN_DEGREES;
    if (!digitised->turned)
        TG_TRY(place_by_shifts(back, &search, cohort));
    tg_transform there = tg__inverse(*back);
    tg__digitised_move(digitised, &there);
    return TG_OK;
}
