#include "Inspection/Dimensions/datums.h"

#include "Eigen/dense.h"

/* Features within a thousandth of a radian of parallel take the same freedoms. */
#define LEAST_CONSTRAINT 1e-6

enum {
    SETTLING_STEPS = 3
};

tg__probes tg__probes_of(const tg__feature *feature, const tg__primitive *measured,
                         const tg__vec *cells, size_t cell_count)
{
    const tg__primitive *nominal = &feature->shape;
    tg__probes out = {nominal, 1, {nominal->point}};
    if (tg__has_axis(nominal)) {
        out.count = 2;
        for (int end = 0; end < 2; end++)
            out.at[end] =
                tg__step(nominal->point, nominal->direction, (end - 0.5) * feature->length_mm);
    } else if (nominal->kind == TG_FIT_PLANE) {
        /* Four points with the cells' mean and covariance have their least squares. */
        tg__vec centre = tg__fit_centroid((tg__fit_points){cell_count, cells, NULL});
        tg__vec u = tg__perpendicular(nominal->direction), v = tg__cross(nominal->direction, u);
        double uu = 0, uv = 0, vv = 0;
        for (size_t i = 0; i < cell_count; i++) {
            double x = tg__dot(tg__sub(cells[i], centre), u),
                   y = tg__dot(tg__sub(cells[i], centre), v);
            uu += x * x / (double)cell_count;
            uv += x * y / (double)cell_count;
            vv += y * y / (double)cell_count;
        }
        double slope = uu > 0 ? uv / uu : 0;
        tg__vec first = tg__scale(tg__step(u, v, slope), sqrt(uu));
        tg__vec second = tg__scale(v, sqrt(MAX(vv - slope * uv, 0)));
        out.count = 4;
        for (int k = 0; k < 4; k++)
            out.at[k] = tg__step(tg__step(centre, first, k & 1 ? 1 : -1), second, k & 2 ? 1 : -1);
    }
    return tg__probes_moved(out, measured);
}

tg__probes tg__probes_moved(tg__probes probes, const tg__primitive *measured)
{
    for (int k = 0; k < probes.count; k++)
        probes.at[k] = tg__primitive_centred(*measured, probes.at[k]).point;
    return probes;
}

tg__datum_frame tg__frame_new(tg__vec centre, double reach_mm)
{
    tg__datum_frame frame = {tg_transform_identity(), 6, .centre = centre, .reach_mm = reach_mm};
    for (int k = 0; k < 6; k++)
        frame.free[k][k] = 1;
    return frame;
}

/* The directions in which a probe can be off its nominal feature. */
static int directions_of(tg__vec out[3], const tg__primitive *nominal)
{
    int count = 0;
    if (!tg__has_axis(nominal))
        out[count++] = nominal->direction;
    if (nominal->kind != TG_FIT_PLANE) {
        out[count++] = tg__perpendicular(nominal->direction);
        out[count++] = tg__cross(nominal->direction, tg__perpendicular(nominal->direction));
    }
    return count;
}

/* How far each of `count` motions takes a point along a direction. */
static void effects(double *out, const tg__datum_frame *frame, const double *motions, int count,
                    tg__vec at, tg__vec direction)
{
    tg__vec lever =
        tg__scale(tg__cross(tg__sub(at, frame->centre), direction), 1 / frame->reach_mm);
    for (int k = 0; k < count; k++)
        out[k] = tg__dot(lever, tg__load_doubles(motions + 6 * k)) +
                 tg__dot(direction, tg__load_doubles(motions + 6 * k + 3));
}

static void add_square(double *matrix, const double *row, int size)
{
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            matrix[i * size + j] += row[i] * row[j];
}

/* Recombines the free motions so that those which move the shape come first. Returns how many. */
static int sort_motions(double out[6][6], const tg__datum_frame *frame,
                        const tg__primitive *nominal)
{
    int size = frame->free_count, taken = 0;
    double matrix[36] = {0}, values[6], vectors[36], row[6];
    tg__vec directions[3], w = nominal->direction, u = tg__perpendicular(w), v = tg__cross(w, u);
    int count = directions_of(directions, nominal);
    for (int k = 0; k < 4; k++) {
        tg__vec along = nominal->kind == TG_FIT_PLANE ? (k & 2 ? u : v) : w;
        double way = nominal->kind == TG_FIT_SPHERE ? 0 : (k & 1 ? 1 : -1) * frame->reach_mm;
        for (int d = 0; d < count; d++) {
            effects(row, frame, *frame->free, size, tg__step(nominal->point, along, way),
                    directions[d]);
            add_square(matrix, row, size);
        }
    }
    if (!size || tgw_symmetric_eigen(values, vectors, matrix, size) != TG_OK)
        return 0;
    memset(out, 0, 36 * sizeof **out);
    for (int k = 0; k < size; k++) {
        taken += values[k] > 4 * LEAST_CONSTRAINT;
        for (int j = 0; j < 6 * size; j++)
            out[k][j % 6] += vectors[k * size + j / 6] * frame->free[j / 6][j % 6];
    }
    return taken;
}

/* A turn about an axis away from the centre is kept a turn about that axis. */
static tg_transform screw(const tg__datum_frame *frame, const double motion[6])
{
    tg__vec turn = tg__scale(tg__load_doubles(motion), 1 / frame->reach_mm);
    tg__vec shift = tg__load_doubles(motion + 3), across = tg__cross(turn, shift);
    shift = tg__step(tg__step(shift, across, 0.5), tg__cross(turn, across), 1.0 / 6);
    return tg__then(tg__rotation(turn, frame->centre), tg__translation(shift));
}

int tg__frame_settle(tg__datum_frame *frame, const tg__probes *datum)
{
    double motions[6][6];
    tg__vec directions[3];
    const tg__primitive *nominal = datum->nominal;
    int taken = sort_motions(motions, frame, nominal), count = directions_of(directions, nominal);
    if (!taken)
        return 0;
    /* A plane that cannot be shifted home sets an orientation only. So it gets an offset of its
     * own, which costs a little, so that a shift is preferred. */
    int size = taken + (nominal->kind == TG_FIT_PLANE);
    for (int step = 0; step < SETTLING_STEPS; step++) {
        double matrix[49] = {0}, right[7] = {0}, row[7], motion[6] = {0};
        for (int k = 0; k < datum->count * count; k++) {
            tg__vec at = tg__apply(&frame->motion, datum->at[k / count]), n = directions[k % count];
            effects(row, frame, *motions, taken, at, n);
            row[taken] = 1;
            add_square(matrix, row, size);
            for (int j = 0; j < size; j++)
                right[j] -= row[j] * tg__dot(n, tg__sub(at, nominal->point));
        }
        matrix[size * size - 1] += size > taken ? LEAST_CONSTRAINT * LEAST_CONSTRAINT * 1e3 : 0;
        if (tgw_symmetric_solve(right, matrix, right, size, 1) != TG_OK)
            break;
        for (int j = 0; j < 6 * taken; j++)
            motion[j % 6] += right[j / 6] * motions[j / 6][j % 6];
        frame->motion = tg__then(frame->motion, screw(frame, motion));
    }
    frame->free_count -= taken;
    memcpy(frame->free, (double *)motions + 6 * taken, frame->free_count * sizeof *motions);
    return taken;
}

void tg__frame_free_shifts(tg__datum_frame *frame)
{
    double turns[9] = {0}, values[3], vectors[9];
    for (int k = 0; k < frame->free_count; k++)
        add_square(turns, frame->free[k], 3);
    if (tgw_symmetric_eigen(values, vectors, turns, 3) != TG_OK)
        return;
    memset(frame->free, 0, sizeof frame->free);
    frame->free_count = 0;
    for (int k = 0; k < 3; k++) {
        frame->free[frame->free_count++][3 + k] = 1;
        if (values[k] > LEAST_CONSTRAINT)
            memcpy(frame->free[frame->free_count++], vectors + 3 * k, 3 * sizeof *vectors);
    }
}

tg_status tg__frame_zone(double *width_mm, const tg__datum_frame *frame, const tg__primitive *plane,
                         const tg__vec *points, size_t count)
{
    g_autofree double *distances = NULL;
    g_autofree double(*rows)[TG__MOST_PARAMETERS] = NULL;
    TG_ALLOCATE(distances, count);
    TG_ALLOCATE_ZEROS(rows, count);
    double motions[6][6] = {0}, bounds[6], change[6];
    int size = sort_motions(motions, frame, plane);
    for (size_t i = 0; i < count; i++) {
        tg__vec at = tg__apply(&frame->motion, points[i]);
        distances[i] = tg__dot(plane->direction, tg__sub(at, plane->point));
        effects(rows[i], frame, *motions, size, at, plane->direction);
    }
    for (int k = 0; k < size; k++)
        bounds[k] = frame->reach_mm;
    *width_mm = 2 * tg__minimax(change, distances, rows, count, size, bounds);
    return TG_OK;
}
