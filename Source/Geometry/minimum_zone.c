/* Chebyshev fits. The linear problem has at most seven unknowns and many constraints, so it is
 * solved by the dual simplex method: the most violated constraint enters a basis of seven. */
#include "Geometry/primitive.h"

enum {
    N = TG__MOST_PARAMETERS,
    MOST_EXCHANGES = 500,
    MOST_LINEARISATIONS = 40
};

/* The unknowns are the changes, each as a share of its bound, and last the half width. A constraint
 * is normal . unknowns >= limit. */
typedef struct basis {
    int size;
    double unknowns[N + 1];
    double edges[N + 1][N + 1]; /* edge k leaves constraint k and keeps the others */
    double prices[N + 1];       /* of going along each edge */
} basis;

static void exchange(basis *b, const double normal[N + 1], double violation)
{
    double along[N + 1], largest = 0;
    for (int k = 0; k <= b->size; k++) {
        along[k] = 0;
        for (int j = 0; j <= b->size; j++)
            along[k] += normal[j] * b->edges[k][j];
        largest = MAX(largest, along[k]);
    }
    int leaving = -1;
    for (int k = 0; k <= b->size; k++)
        if (along[k] > 1e-11 * largest &&
            (leaving < 0 || b->prices[k] * along[leaving] < b->prices[leaving] * along[k]))
            leaving = k;
    if (leaving < 0)
        return;
    b->prices[leaving] /= along[leaving];
    for (int j = 0; j <= b->size; j++) {
        b->edges[leaving][j] /= along[leaving];
        b->unknowns[j] += violation * b->edges[leaving][j];
    }
    for (int k = 0; k <= b->size; k++) {
        if (k == leaving)
            continue;
        b->prices[k] = MAX(0, b->prices[k] - along[k] * b->prices[leaving]);
        for (int j = 0; j <= b->size; j++)
            b->edges[k][j] -= along[k] * b->edges[leaving][j];
    }
}

double tg__minimax(double *change, const double *values, double (*rows)[N], size_t count, int size,
                   const double *bounds)
{
    double scale = 0, least;
    for (size_t i = 0; i < count; i++)
        scale = MAX(scale, fabs(values[i]));
    memset(change, 0, size * sizeof *change);
    least = scale;
    /* Tiny, unequal prices on the changes break the ties on which the method could cycle. */
    basis b = {.size = size};
    for (int k = 0; k <= size; k++) {
        b.edges[k][k] = 1;
        b.unknowns[k] = k < size ? -1 : 0;
        b.prices[k] = k < size ? 1e-11 * sqrt(k + 2) : 1;
    }
    for (int round = 0; round < MOST_EXCHANGES && scale > 0; round++) {
        double normal[N + 1] = {0}, trial[N] = {0}, worst = 0;
        int outside = -1;
        for (int k = 0; k < size; k++) {
            trial[k] = b.unknowns[k] * bounds[k];
            outside = fabs(b.unknowns[k]) > 1 + 1e-9 ? k : outside;
        }
        if (outside >= 0) {
            normal[outside] = -copysign(1, b.unknowns[outside]);
            exchange(&b, normal, fabs(b.unknowns[outside]) - 1);
            continue;
        }
        size_t at = 0;
        for (size_t i = 0; i < count; i++) {
            double value = values[i];
            for (int k = 0; k < N; k++)
                value += rows[i][k] * trial[k];
            if (fabs(value) > fabs(worst)) {
                worst = value;
                at = i;
            }
        }
        if (fabs(worst) < least) {
            least = fabs(worst);
            memcpy(change, trial, size * sizeof *change);
        }
        double violation = fabs(worst) / scale - b.unknowns[size];
        if (violation < 1e-10)
            break;
        for (int k = 0; k < size; k++)
            normal[k] = -copysign(1, worst) * rows[at][k] * bounds[k] / scale;
        normal[size] = 1;
        exchange(&b, normal, violation);
    }
    return least;
}

static double width_about(const tg__primitive *shape, const tg__vec *at, size_t count)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        tg__vec normal;
        double distance = tg__primitive_distance(&normal, shape, at[i]);
        low = MIN(low, distance);
        high = MAX(high, distance);
    }
    return high - low;
}

tg_status tg__minimum_zone(double *width_mm, const tg__primitive *start, const tg__vec *at,
                           size_t count)
{
    g_autofree double *distances = NULL;
    g_autofree double(*rows)[N] = NULL;
    TG_ALLOCATE(distances, count);
    TG_ALLOCATE(rows, count);
    tg__primitive shape = *start;
    int size = tg__parameter_count(shape.kind);
    *width_mm = width_about(&shape, at, count);
    /* How far one parameter may move the surface. On a short arc, centre and radius move together
     * by many widths. */
    double trusted_mm = 100 * *width_mm;
    for (int round = 0; round<MOST_LINEARISATIONS && * width_mm> 0; round++) {
        tg__primitive_linearise(distances, rows, &shape, at, count);
        double bounds[N] = {0}, change[N];
        for (size_t i = 0; i < count; i++)
            for (int k = 0; k < N; k++)
                bounds[k] = MAX(bounds[k], fabs(rows[i][k]));
        for (int k = 0; k < size; k++)
            bounds[k] = bounds[k] > 0 ? trusted_mm / bounds[k] : 0;
        double promised = 2 * tg__minimax(change, distances, rows, count, size, bounds);
        if (promised > *width_mm * (1 - 1e-8))
            break;
        tg__primitive trial = tg__primitive_changed(shape, change);
        double width = width_about(&trial, at, count);
        if (width < *width_mm) {
            shape = trial;
            *width_mm = width;
        } else {
            trusted_mm /= 8;
        }
    }
    return TG_OK;
}
