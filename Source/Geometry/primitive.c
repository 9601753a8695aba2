#include "Geometry/primitive.h"

/* u and v lie across the direction w. */
enum {
    SHIFT_U,
    SHIFT_V,
    SHIFT_W,
    TILT_U,
    TILT_V,
    RADIUS,
    SLOPE,
    ALL_PARAMETERS
};

static const struct {
    const char *name;
    int count, parameters[TG__MOST_PARAMETERS];
} KINDS[] = {
    [TG_FIT_PLANE] = {"plane", 3, {SHIFT_W, TILT_U, TILT_V}},
    [TG_FIT_CIRCLE] = {"circle", 3, {SHIFT_U, SHIFT_V, RADIUS}}, /* within its plane */
    [TG_FIT_SPHERE] = {"sphere", 4, {SHIFT_U, SHIFT_V, SHIFT_W, RADIUS}},
    [TG_FIT_CYLINDER] = {"cylinder", 5, {SHIFT_U, SHIFT_V, TILT_U, TILT_V, RADIUS}},
    [TG_FIT_CONE] = {"cone", 6, {SHIFT_U, SHIFT_V, TILT_U, TILT_V, RADIUS, SLOPE}},
};

const char *tg_fit_kind_name(tg_fit_kind kind)
{
    return (size_t)kind < G_N_ELEMENTS(KINDS) ? KINDS[kind].name : NULL;
}

int tg__parameter_count(tg_fit_kind kind)
{
    return KINDS[kind].count;
}

tg__primitive tg__primitive_centred(tg__primitive shape, tg__vec near)
{
    double height = tg__dot(tg__sub(near, shape.point), shape.direction);
    if (shape.kind == TG_FIT_PLANE)
        shape.point = tg__step(near, shape.direction, -height);
    if (tg__has_axis(&shape)) {
        shape.point = tg__step(shape.point, shape.direction, height);
        shape.radius_mm += height * shape.slope;
    }
    return shape;
}

tg__primitive tg__primitive_canonical(tg__primitive shape)
{
    const double tie = 1e-4; /* so that rounding does not choose between equal components */
    int largest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (fabs(shape.direction.at[axis]) > fabs(shape.direction.at[largest]) + tie)
            largest = axis;
    if ((shape.kind == TG_FIT_CONE ? shape.slope : shape.direction.at[largest]) < 0) {
        shape.direction = tg__sub((tg__vec){0}, shape.direction);
        shape.slope = fabs(shape.slope);
    }
    return shape;
}

tg_fit_result tg__primitive_describe(const tg__primitive *shape)
{
    tg_fit_result out = {.kind = shape->kind, .form_mm = NAN, .rms_mm = NAN};
    for (int axis = 0; axis < 3; axis++) {
        out.point_mm[axis] = shape->point.at[axis];
        out.direction[axis] = shape->kind == TG_FIT_SPHERE ? NAN : shape->direction.at[axis];
    }
    out.diameter_mm = shape->kind == TG_FIT_PLANE ? NAN : 2 * shape->radius_mm;
    out.angle_degrees = shape->kind == TG_FIT_CONE ? tg__cone_degrees(shape) : NAN;
    return out;
}

tg__primitive tg__primitive_changed(tg__primitive shape, const double change[])
{
    double by[ALL_PARAMETERS] = {0};
    for (int k = 0; k < KINDS[shape.kind].count; k++)
        by[KINDS[shape.kind].parameters[k]] = change[k];
    tg__vec w = shape.direction, u = tg__perpendicular(w), v = tg__cross(w, u);
    shape.point =
        tg__step(tg__step(tg__step(shape.point, u, by[SHIFT_U]), v, by[SHIFT_V]), w, by[SHIFT_W]);
    shape.direction = tg__unit(tg__step(tg__step(w, u, by[TILT_U]), v, by[TILT_V]));
    shape.radius_mm += by[RADIUS];
    shape.slope += by[SLOPE];
    return shape;
}

void tg__primitive_linearise(double *distances, double (*rows)[TG__MOST_PARAMETERS],
                             const tg__primitive *shape, const tg__vec *at, size_t count)
{
    tg__vec w = shape->direction, u = tg__perpendicular(w), v = tg__cross(w, u), normal;
    double cosine = 1 / sqrt(1 + shape->slope * shape->slope);
    for (size_t i = 0; i < count; i++) {
        double distance = distances[i] = tg__primitive_distance(&normal, shape, at[i]);
        tg__vec arm = tg__sub(at[i], shape->point);
        tg__vec p = tg__vec_of(tg__dot(arm, u), tg__dot(arm, v), tg__dot(arm, w));
        tg__vec n = tg__vec_of(tg__dot(normal, u), tg__dot(normal, v), tg__dot(normal, w));
        double by[ALL_PARAMETERS] = {[SHIFT_U] = -n.x,
                                     [SHIFT_V] = -n.y,
                                     [SHIFT_W] = -n.z,
                                     [TILT_U] = n.z * p.x - n.x * p.z,
                                     [TILT_V] = n.z * p.y - n.y * p.z,
                                     [RADIUS] = -cosine,
                                     [SLOPE] = -cosine * (p.z + distance * shape->slope * cosine)};
        for (int k = 0; k < TG__MOST_PARAMETERS; k++)
            rows[i][k] = k < KINDS[shape->kind].count ? by[KINDS[shape->kind].parameters[k]] : 0;
    }
}
