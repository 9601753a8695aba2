#include "Geometry/transform.h"

#include "Eigen/dense.h"

static tg__vec column(const tg_transform *t, int index)
{
    return tg__vec_of(t->m[0][index], t->m[1][index], t->m[2][index]);
}

tg_transform tg_transform_identity(void)
{
    return tg__scaling(tg__vec_of(1, 1, 1));
}

tg_transform tg__frame(const tg__vec axes[3], tg__vec origin)
{
    tg_transform t = {.m[3][3] = 1};
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            t.m[row][axis] = axes[axis].at[row];
        t.m[row][3] = origin.at[row];
    }
    return t;
}

tg_transform tg__translation(tg__vec shift)
{
    return (tg_transform){
        {{1, 0, 0, shift.x}, {0, 1, 0, shift.y}, {0, 0, 1, shift.z}, {0, 0, 0, 1}}};
}

tg_transform tg__scaling(tg__vec factors)
{
    return (tg_transform){
        .m[0][0] = factors.x, .m[1][1] = factors.y, .m[2][2] = factors.z, .m[3][3] = 1};
}

tg_transform tg__rotation(tg__vec turn, tg__vec centre)
{
    double angle = tg__length(turn), cosine = cos(angle), sine = sin(angle);
    tg__vec about = tg__unit(turn), axes[3];
    for (int axis = 0; axis < 3; axis++) {
        tg__vec v = tg__vec_of(axis == 0, axis == 1, axis == 2);
        axes[axis] = tg__step(tg__step(tg__scale(v, cosine), tg__cross(about, v), sine), about,
                              about.at[axis] * (1 - cosine));
    }
    return tg__then(tg__translation(tg__scale(centre, -1)), tg__frame(axes, centre));
}

tg_transform tg__random_rotation(tg__random *random)
{
    tg__vec imaginary;
    for (int axis = 0; axis < 3; axis++)
        imaginary.at[axis] = tg__random_normal(random);
    double angle = 2 * atan2(tg__length(imaginary), tg__random_normal(random));
    return tg__rotation(tg__scale(tg__unit(imaginary), angle), tg__vec_of(0, 0, 0));
}

tg_transform tg__then(tg_transform first, tg_transform second)
{
    tg__vec axes[3];
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = tg__apply_to_direction(&second, column(&first, axis));
    return tg__frame(axes, tg__apply(&second, column(&first, 3)));
}

double tg__determinant(const tg_transform *t)
{
    return tg__dot(column(t, 0), tg__cross(column(t, 1), column(t, 2)));
}

tg_transform tg__inverse(tg_transform t)
{
    tg_transform inverse = {.m[3][3] = 1};
    double determinant = tg__determinant(&t);
    for (int row = 0; row < 3; row++) {
        tg__vec normal = tg__cross(column(&t, (row + 1) % 3), column(&t, (row + 2) % 3));
        normal = tg__scale(normal, 1 / determinant);
        memcpy(inverse.m[row], normal.at, sizeof normal.at);
        inverse.m[row][3] = -tg__dot(normal, column(&t, 3));
    }
    return inverse;
}

/* Sums over the pairs, with each side taken from its first point. */
typedef struct moments {
    tg__vec from, to, products[3]; /* of each coordinate of `to` with `from` */
    double from_squares, to_squares;
} moments;

TG_VECTORISED static void sum_pairs(moments *out, float (*from)[3], float (*to)[3], size_t count)
{
    moments m = {0};
    for (size_t i = 0; i < count; i++) {
        tg__vec a = tg__sub(tg__load(from[i]), tg__load(from[0]));
        tg__vec b = tg__sub(tg__load(to[i]), tg__load(to[0]));
        m.from = tg__add(m.from, a);
        m.to = tg__add(m.to, b);
        for (int row = 0; row < 3; row++)
            m.products[row] = tg__step(m.products[row], a, b.at[row]);
        m.from_squares += tg__dot(a, a);
        m.to_squares += tg__dot(b, b);
    }
    *out = m;
}

tg_status tg__rigid_fit(tg_transform *out, float (*from)[3], float (*to)[3], size_t count,
                        bool scaled)
{
    *out = tg_transform_identity();
    if (!count)
        return TG_OK;
    moments m;
    sum_pairs(&m, from, to, count);
    double share = 1 / (double)count, covariance[9], rotation[9];
    for (int i = 0; i < 9; i++)
        covariance[i] = m.products[i / 3].at[i % 3] - share * m.to.at[i / 3] * m.from.at[i % 3];
    double from_spread = m.from_squares - share * tg__dot(m.from, m.from);
    double to_spread = m.to_squares - share * tg__dot(m.to, m.to);
    /* Points on a line leave a turn about it free; this picks the least rotation. */
    for (int axis = 0; axis < 3; axis++)
        covariance[4 * axis] += 1e-12 * sqrt(fabs(from_spread * to_spread));
    TG_TRY(tgw_nearest_rotation(rotation, covariance));
    double scale = scaled && from_spread > 0 && to_spread > 0 ? sqrt(to_spread / from_spread) : 1;
    for (int i = 0; i < 9; i++)
        out->m[i / 3][i % 3] = scale * rotation[i];
    tg__vec centre = tg__apply(out, tg__step(tg__load(from[0]), m.from, share));
    *out = tg__then(*out, tg__translation(tg__sub(tg__step(tg__load(to[0]), m.to, share), centre)));
    return TG_OK;
}

tg_status tg__principal_frame(tg_transform *frame, double variances[3], float (*points)[3],
                              const float *weights, size_t count)
{
    tg__vec centre = {0}, axes[3];
    double total = 0, covariance[3][3] = {0};
    for (size_t i = 0; i < count; i++) {
        double weight = weights ? weights[i] : 1;
        centre = tg__step(centre, tg__load(points[i]), weight);
        total += weight;
    }
    if (!(total > 0))
        return tg__fail(TG_ERROR_INPUT, "there are no points to take principal axes of");
    centre = tg__scale(centre, 1 / total);
    for (size_t i = 0; i < count; i++) {
        tg__vec offset = tg__sub(tg__load(points[i]), centre);
        double weight = (weights ? weights[i] : 1) / total;
        for (int row = 0; row < 3; row++)
            for (int col = 0; col < 3; col++)
                covariance[row][col] += weight * offset.at[row] * offset.at[col];
    }
    double vectors[9];
    TG_TRY(tgw_symmetric_eigen(variances, vectors, (double *)covariance, 3));
    axes[0] = tg__load_doubles(vectors);
    axes[1] = tg__load_doubles(vectors + 3);
    axes[2] = tg__cross(axes[0], axes[1]);
    *frame = tg__frame(axes, centre);
    return TG_OK;
}
