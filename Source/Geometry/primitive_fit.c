#include "Geometry/primitive.h"

#include "Eigen/dense.h"

enum {
    N = TG__MOST_PARAMETERS,
    BLOCK = 64,
    DIRECTIONS = 600, /* over a hemisphere: 6 degrees apart */
    STARTS = 24,      /* the best of them, which are refined */
    SEARCH_POINTS = 300,
    MOST_STEPS = 500,
    MOST_HALVINGS = 12
};

/* A step that moves the surface by less than this share of the points' extent ends a fit. */
#define SETTLED 1e-14
/* Past this many times the points' extent, a radius stands for a straight line. */
#define MOST_RADIUS 1e5
/* The least eigenvalue of the normal matrix, scaled to a unit diagonal, that fixes a shape. An arc
 * of one degree has about 1e-10. */
#define LEAST_EIGENVALUE 1e-14

static double weight_of(tg__fit_points points, size_t i)
{
    return points.weights ? points.weights[i] : 1;
}

tg__vec tg__fit_centroid(tg__fit_points points)
{
    tg__vec sum = {0};
    double total = 0;
    for (size_t i = 0; i < points.count; i++) {
        sum = tg__step(sum, tg__sub(points.at[i], points.at[0]), weight_of(points, i));
        total += weight_of(points, i);
    }
    return tg__step(points.at[0], sum, 1 / total);
}

static double extent_of(tg__fit_points points, tg__vec centre)
{
    double most = 0;
    for (size_t i = 0; i < points.count; i++) {
        tg__vec arm = tg__sub(points.at[i], centre);
        most = MAX(most, tg__dot(arm, arm));
    }
    return sqrt(most);
}

typedef struct equations {
    double matrix[N][N], right[N], squares, weight;
} equations;

TG_INLINE void add_row(equations *e, const double row[N], double value, double weight)
{
    for (int j = 0; j < N; j++) {
        for (int k = 0; k < N; k++)
            e->matrix[j][k] += weight * row[j] * row[k];
        e->right[j] += weight * row[j] * value;
    }
    e->squares += weight * value * value;
    e->weight += weight;
}

static void pack(double *out, const equations *e, int size)
{
    for (int j = 0; j < size; j++)
        memcpy(out + j * size, e->matrix[j], size * sizeof *out);
}

static bool solve(double x[N], const equations *e, int size)
{
    double matrix[N * N];
    pack(matrix, e, size);
    return tgw_symmetric_solve(x, matrix, e->right, size, 1) == TG_OK && isfinite(x[0]);
}

/* The squared distance from the centre is linear in x, y and 1; for a sphere also in z, and for a
 * cone in z and z squared. */
bool tg__fit_guess(tg__primitive *out, tg_fit_kind kind, tg__vec direction, tg__fit_points points)
{
    tg__vec centre = tg__fit_centroid(points), u = tg__perpendicular(direction),
            v = tg__cross(direction, u);
    *out = (tg__primitive){.kind = kind, .point = centre, .direction = direction};
    if (kind == TG_FIT_PLANE)
        return true;
    bool is_sphere = kind == TG_FIT_SPHERE;
    equations e = {0};
    for (size_t i = 0; i < points.count; i++) {
        tg__vec arm = tg__sub(points.at[i], centre);
        double x = tg__dot(arm, u), y = tg__dot(arm, v), z = tg__dot(arm, direction);
        add_row(&e, (double[N]){2 * x, 2 * y, 1, 2 * z, z * z}, x * x + y * y + is_sphere * z * z,
                weight_of(points, i));
    }
    double c[N] = {0};
    if (!solve(c, &e, is_sphere ? 4 : kind == TG_FIT_CONE ? 5 : 3))
        return false;
    out->point =
        tg__step(tg__step(tg__step(centre, u, c[0]), v, c[1]), direction, is_sphere * c[3]);
    /* The size is the line through the distances, which also serves where z takes two values. */
    tg__primitive bare = {is_sphere ? kind : TG_FIT_CYLINDER, out->point, direction, 0, 0};
    double reaches = 0, moment = 0;
    for (size_t i = 0; i < points.count; i++) {
        tg__vec normal;
        double reach = weight_of(points, i) * tg__primitive_distance(&normal, &bare, points.at[i]);
        reaches += reach;
        moment += reach * tg__dot(tg__sub(points.at[i], centre), direction);
    }
    out->radius_mm = reaches / e.weight;
    out->slope = kind == TG_FIT_CONE ? moment / (e.matrix[3][3] / 4) : 0;
    return isfinite(out->radius_mm + out->slope);
}

/* A circle in space has two distances a point: from its cylinder and from its plane. Its parameters
 * are the cylinder's, then the shift along the axis. */
static equations equations_at(const tg__primitive *shape, tg__fit_points points)
{
    equations e = {0};
    tg__primitive side = *shape, plane = *shape;
    bool is_circle = shape->kind == TG_FIT_CIRCLE;
    side.kind = is_circle ? TG_FIT_CYLINDER : shape->kind;
    plane.kind = TG_FIT_PLANE;
    double distances[BLOCK], rows[BLOCK][N];
    for (size_t first = 0; first < points.count; first += BLOCK) {
        size_t count = MIN(BLOCK, points.count - first);
        tg__primitive_linearise(distances, rows, &side, points.at + first, count);
        for (size_t i = 0; i < count; i++)
            add_row(&e, rows[i], -distances[i], weight_of(points, first + i));
        if (!is_circle)
            continue;
        tg__primitive_linearise(distances, rows, &plane, points.at + first, count);
        for (size_t i = 0; i < count; i++)
            add_row(&e, (double[N]){0, 0, rows[i][1], rows[i][2], 0, rows[i][0]}, -distances[i],
                    weight_of(points, first + i));
    }
    e.weight /= is_circle ? 2 : 1;
    return e;
}

static int unknowns_of(tg_fit_kind kind)
{
    return kind == TG_FIT_CIRCLE ? N : tg__parameter_count(kind);
}

static tg__primitive stepped(tg__primitive shape, const double step[N], tg__vec centre)
{
    if (shape.kind != TG_FIT_CIRCLE)
        return tg__primitive_centred(tg__primitive_changed(shape, step), centre);
    shape.kind = TG_FIT_CYLINDER;
    shape = tg__primitive_changed(shape, step);
    shape.point = tg__step(shape.point, shape.direction, step[N - 1]);
    shape.kind = TG_FIT_CIRCLE;
    return shape;
}

double tg__fit_assess(double *information, const tg__primitive *shape, tg__fit_points points)
{
    equations e = equations_at(shape, points);
    pack(information, &e, unknowns_of(shape->kind));
    return sqrt(e.squares / e.weight);
}

double tg__fit_refine(tg__primitive *shape, tg__fit_points points, int most_steps)
{
    tg__vec centre = tg__fit_centroid(points);
    *shape = tg__primitive_centred(*shape, centre);
    int size = unknowns_of(shape->kind);
    double resolved = SETTLED * (extent_of(points, centre) + tg__length(centre)), step[N] = {0};
    equations now = equations_at(shape, points);
    for (int taken = 0; taken < most_steps && solve(step, &now, size); taken++) {
        double gain = 0;
        for (int k = 0; k < size; k++)
            gain += step[k] * now.right[k];
        /* Near the optimum the sum of squares is lost in rounding before the gradient is. */
        double rounding = 2 * resolved * sqrt(now.squares * now.weight);
        int halvings = 0;
        for (; halvings < MOST_HALVINGS; halvings++) {
            tg__primitive trial = stepped(*shape, step, centre);
            equations then = equations_at(&trial, points);
            if (then.squares <= now.squares + rounding) {
                *shape = trial;
                now = then;
                break;
            }
            for (int k = 0; k < size; k++)
                step[k] /= 2;
        }
        if (halvings == MOST_HALVINGS || gain <= resolved * resolved * now.weight)
            break;
    }
    return sqrt(now.squares / now.weight);
}

/* Widest first. */
static tg_status principal_axes(tg__vec axes[3], double spreads[3], tg__fit_points points)
{
    tg__vec centre = tg__fit_centroid(points);
    equations e = {0};
    for (size_t i = 0; i < points.count; i++) {
        tg__vec arm = tg__sub(points.at[i], centre);
        add_row(&e, (double[N]){arm.x, arm.y, arm.z}, 0, weight_of(points, i));
    }
    double matrix[9], vectors[9];
    pack(matrix, &e, 3);
    TG_TRY(tgw_symmetric_eigen(spreads, vectors, matrix, 3));
    for (int k = 0; k < 3; k++)
        axes[k] = tg__load_doubles(vectors + 3 * k);
    return TG_OK;
}

typedef struct start {
    tg__primitive shape;
    double rms_mm;
} start;

static int by_residual(const void *a, const void *b)
{
    double first = ((const start *)a)->rms_mm, second = ((const start *)b)->rms_mm;
    return (first > second) - (first < second);
}

static start start_along(tg_fit_kind kind, tg__vec direction, tg__fit_points points)
{
    start out = {.rms_mm = INFINITY};
    if (tg__fit_guess(&out.shape, kind, direction, points))
        out.rms_mm = fmin(tg__fit_refine(&out.shape, points, 0), INFINITY);
    return out;
}

/* The principal axes find long and short parts, whose valleys are narrow; a spiral of directions
 * finds the rest. */
static tg__primitive search_axis(tg_fit_kind kind, const tg__vec axes[3], tg__fit_points all)
{
    tg__vec some[SEARCH_POINTS];
    tg__fit_points points = {MIN(all.count, SEARCH_POINTS), some, NULL};
    tg__random random = tg__random_stream(1, 0);
    for (size_t i = 0; i < points.count; i++) {
        tg__stretch share = tg__share_of(all.count, i, points.count);
        some[i] = all.at[share.from + tg__random_below(&random, share.to - share.from)];
    }
    start starts[3 + DIRECTIONS];
    for (int k = 0; k < 3; k++)
        starts[k] = start_along(kind, axes[k], points);
    for (int k = 0; k < DIRECTIONS; k++) {
        double z = (k + 0.5) / DIRECTIONS, turn = k * G_PI * (3 - sqrt(5)), r = sqrt(1 - z * z);
        starts[3 + k] = start_along(kind, tg__vec_of(r * cos(turn), r * sin(turn), z), points);
    }
    qsort(starts + 3, DIRECTIONS, sizeof *starts, by_residual);
    for (int k = 0; k < STARTS; k++)
        if (isfinite(starts[k].rms_mm))
            starts[k].rms_mm = tg__fit_refine(&starts[k].shape, points, MOST_STEPS / 5);
    qsort(starts, STARTS, sizeof *starts, by_residual);
    return starts[0].shape;
}

static bool is_determined(double *information, int size)
{
    double scales[N] = {0}, values[N], vectors[N * N];
    for (int k = 0; k < size; k++)
        scales[k] = 1 / sqrt(information[k * size + k]);
    for (int k = 0; k < size * size; k++)
        information[k] *= scales[k / size] * scales[k % size];
    return tgw_symmetric_eigen(values, vectors, information, size) == TG_OK &&
           values[size - 1] > LEAST_EIGENVALUE;
}

tg_status tg__fit_search(tg__primitive *out, double *rms_mm, tg_fit_kind kind,
                         tg__fit_points points)
{
    const char *name = tg_fit_kind_name(kind);
    if (points.count < (size_t)tg__parameter_count(kind))
        return tg__fail(TG_ERROR_INPUT, "a %s needs at least %d points, and there are %zu", name,
                        tg__parameter_count(kind), points.count);
    tg__vec axes[3];
    double spreads[3], information[N * N] = {0};
    TG_TRY(principal_axes(axes, spreads, points));
    bool is_flat_kind = kind == TG_FIT_PLANE || kind == TG_FIT_CIRCLE;
    if (!(spreads[is_flat_kind ? 1 : 2] > LEAST_EIGENVALUE * spreads[0]))
        return tg__fail(TG_ERROR_INPUT, "the points lie %s, which leaves a %s open; add others",
                        is_flat_kind ? "on one line" : "in one plane", name);
    if (kind == TG_FIT_CYLINDER || kind == TG_FIT_CONE)
        *out = search_axis(kind, axes, points);
    else
        tg__fit_guess(out, kind, axes[2], points);
    tg__fit_refine(out, points, MOST_STEPS);
    *rms_mm = tg__fit_assess(information, out, points);
    *out = tg__primitive_canonical(*out);
    if (!isfinite(*rms_mm) || !is_determined(information, unknowns_of(kind)) ||
        out->radius_mm > MOST_RADIUS * extent_of(points, tg__fit_centroid(points)))
        return tg__fail(TG_ERROR_INPUT,
                        "the points do not determine a %s; spread them over more of it, or fit "
                        "another kind",
                        name);
    return TG_OK;
}
