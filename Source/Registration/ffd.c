#include "Registration/ffd.h"

#include "Eigen/dense.h"

/* Four shifts that follow each other along x. */
typedef float shift_row __attribute__((vector_size(64), aligned(4), may_alias));

/* Curvature alone leaves every affine map free, so stretch is charged for too. */
static const double STRETCH_SHARE = 8;

/* The 4 x 4 x 4 control points that move a point, and their weights. */
typedef struct support {
    float x[16], y[4], z[4]; /* x repeats each weight for the four floats of a shift */
    size_t first;
} support;

TG_INLINE int spline_weights(float weights[4], double share, int size)
{
    double at = CLAMP(share, 0, 1) * (size - 3);
    int cell = MIN((int)at, size - 4);
    float t = (float)(at - cell), u = 1 - t;
    weights[0] = u * u * u / 6;
    weights[1] = (4 + t * t * (3 * t - 6)) / 6;
    weights[2] = (4 + u * u * (3 * u - 6)) / 6;
    weights[3] = t * t * t / 6;
    return cell;
}

TG_INLINE void find_support(support *s, const tg_ffd *ffd, const float point[3])
{
    float x[4], *weights[3] = {x, s->y, s->z};
    s->first = 0;
    for (int axis = 2; axis >= 0; axis--) {
        double share = (point[axis] - ffd->low.at[axis]) / ffd->extent_mm.at[axis];
        s->first =
            s->first * ffd->size[axis] + spline_weights(weights[axis], share, ffd->size[axis]);
    }
    for (int i = 0; i < 16; i++)
        s->x[i] = x[i / 4];
}

TG_INLINE tg__shift gather(const tg__shift *shifts, const int size[3], const support *s)
{
    shift_row sum = {0};
    for (int k = 0; k < 4; k++) {
        const tg__shift *at = shifts + s->first + (size_t)k * size[0] * size[1];
        shift_row plane = {0};
        for (int j = 0; j < 4; j++)
            plane += s->y[j] * *(const shift_row *)(at + j * size[0]);
        sum += s->z[k] * plane;
    }
    sum *= *(const shift_row *)s->x;
    const tg__shift *four = (const tg__shift *)&sum;
    return four[0] + four[1] + (four[2] + four[3]);
}

TG_INLINE void scatter(tg__shift *shifts, const int size[3], const support *s, tg__shift v)
{
    shift_row row = {v[0], v[1], v[2], 0, v[0], v[1], v[2], 0,
                     v[0], v[1], v[2], 0, v[0], v[1], v[2], 0};
    row *= *(const shift_row *)s->x;
    for (int k = 0; k < 4; k++)
        for (int j = 0; j < 4; j++)
            *(shift_row *)(shifts + s->first + (size_t)(j + k * size[1]) * size[0]) +=
                s->y[j] * s->z[k] * row;
}

tg_status tg__ffd_new(tg_ffd **out, float (*points)[3], size_t count, const int grid[3])
{
    *out = NULL;
    g_autoptr(tg_ffd) ffd = g_new0(tg_ffd, 1);
    tg__vec low, high;
    tg__points_bounds(&low, &high, points, count);
    double margin = MAX(0.02 * tg__distance(low, high), 1e-6);
    ffd->count = 1;
    for (int axis = 0; axis < 3; axis++) {
        ffd->low.at[axis] = low.at[axis] - margin;
        ffd->extent_mm.at[axis] = high.at[axis] - low.at[axis] + 2 * margin;
        ffd->count *= ffd->size[axis] = grid[axis] + 2;
    }
    TG_ALLOCATE_ZEROS(ffd->shifts, ffd->count);
    *out = g_steal_pointer(&ffd);
    return TG_OK;
}

void tg_ffd_free(tg_ffd *ffd)
{
    if (ffd)
        g_free(ffd->shifts);
    g_free(ffd);
}

TG_VECTORISED void tg__ffd_move(float (*out)[3], const tg_ffd *ffd, float (*points)[3],
                                size_t count)
{
    for (size_t i = 0; i < count; i++) {
        support s;
        find_support(&s, ffd, points[i]);
        tg__shift shift = gather(ffd->shifts, ffd->size, &s);
        for (int axis = 0; axis < 3; axis++)
            out[i][axis] = points[i][axis] + shift[axis];
    }
}

void tg_ffd_apply(tg_mesh *mesh, const tg_ffd *ffd)
{
    const size_t block = 4096;
#pragma omp parallel for
    for (size_t first = 0; first < mesh->vertex_count; first += block)
        tg__ffd_move(mesh->vertices + first, ffd, mesh->vertices + first,
                     MIN(block, mesh->vertex_count - first));
}

/* The matrix that takes `old` spline coefficients to the nearest `size` ones. */
static tg_status spline_projection(double *out, int size, int old)
{
    g_autofree double *gram = g_new0(double, size *size);
    int samples = 4 * MAX(size, old);
    for (int n = 0; n <= samples; n++) {
        float weights[4], old_weights[4];
        int cell = spline_weights(weights, (double)n / samples, size);
        int old_cell = spline_weights(old_weights, (double)n / samples, old);
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++) {
                gram[(cell + i) * size + cell + j] += (double)weights[i] * weights[j];
                out[(cell + i) * old + old_cell + j] += (double)weights[i] * old_weights[j];
            }
    }
    return tgw_symmetric_solve(out, gram, out, size, old);
}

tg_status tg__ffd_regrid(tg_ffd *ffd, const int grid[3])
{
    size_t stride = 1;
    for (int axis = 0; axis < 3; stride *= ffd->size[axis++]) {
        int old = ffd->size[axis], size = grid[axis] + 2;
        if (size == old)
            continue;
        g_autofree double *projection = g_new0(double, size *old);
        TG_TRY(spline_projection(projection, size, old));
        size_t layers = ffd->count / stride / old;
        tg__shift *shifts;
        TG_ALLOCATE_ZEROS(shifts, layers * size * stride);
        for (size_t row = 0; row < layers * size; row++)
            for (int j = 0; j < old; j++) {
                float weight = (float)projection[row % size * old + j];
                const tg__shift *from = ffd->shifts + (row / size * old + j) * stride;
                for (size_t i = 0; i < stride; i++)
                    shifts[row * stride + i] += weight * from[i];
            }
        g_free(ffd->shifts);
        ffd->shifts = shifts;
        ffd->size[axis] = size;
        ffd->count = layers * size * stride;
    }
    return TG_OK;
}

typedef struct problem {
    const tg_ffd *ffd;
    const tg__pull *pulls;
    size_t count;
    support *supports;
    float bending[3][3], stretch[3]; /* of squared second and first differences */
    tg__shift *scratch;
} problem;

TG_INLINE tg__shift force_of(const tg__pull *pull, tg__shift miss)
{
    tg__shift normal = {pull->normal[0], pull->normal[1], pull->normal[2], 0};
    tg__shift along = normal * miss;
    return pull->weight * ((along[0] + along[1] + along[2]) * normal + pull->grip * miss);
}

/* Adds the gradient of `weight` times the squared differences along axes a and then b; with b
 * negative, along a alone. */
TG_INLINE void add_differences(tg__shift *out, const problem *p, const tg__shift *shifts, int a,
                               int b, float weight)
{
    const int *size = p->ffd->size;
    size_t strides[3] = {1, size[0], (size_t)size[0] * size[1]};
    size_t along_a = 4 * strides[a], along_b = b < 0 ? 0 : 4 * strides[b];
    size_t count = 4 * p->ffd->count - along_a - along_b;
    const float *in = (const float *)shifts;
    float *restrict difference = (float *)p->scratch, *restrict sum = (float *)out;
    float second = b < 0 ? 0 : 1;
    for (size_t i = 0; i < count; i++)
        difference[i] = weight * (in[i] - in[i + along_a] -
                                  second * (in[i + along_b] - in[i + along_a + along_b]));
    /* Differences that wrap round the end of a row or a slice do not count. */
    for (int axis = 0; axis < 2; axis++) {
        size_t past = ((a == axis) + (b == axis)) * strides[axis];
        for (size_t end = strides[axis + 1]; past && end <= p->ffd->count; end += strides[axis + 1])
            for (size_t i = end - past; i < end; i++)
                p->scratch[i] = (tg__shift){0};
    }
    size_t offsets[4] = {0, along_a, along_b, along_a + along_b};
    for (int corner = 0; corner < (b < 0 ? 2 : 4); corner++) {
        float sign = corner % 3 ? -1 : 1;
        for (size_t i = 0; i < count; i++)
            sum[i + offsets[corner]] += sign * difference[i];
    }
}

/* The energy's gradient at `shifts`; without `to_targets`, its part that is linear in them. */
TG_VECTORISED static void gradient(tg__shift *out, const problem *p, const tg__shift *shifts,
                                   bool to_targets)
{
    memset(out, 0, p->ffd->count * sizeof *out);
    for (size_t i = 0; i < p->count; i++) {
        const tg__pull *pull = &p->pulls[i];
        tg__shift miss = gather(shifts, p->ffd->size, &p->supports[i]);
        for (int axis = 0; to_targets && axis < 3; axis++)
            miss[axis] += pull->rest[axis] - pull->target[axis];
        scatter(out, p->ffd->size, &p->supports[i], force_of(pull, miss));
    }
    for (int a = 0; a < 3; a++) {
        add_differences(out, p, shifts, a, -1, p->stretch[a]);
        for (int b = a; b < 3; b++)
            add_differences(out, p, shifts, a, b, p->bending[a][b]);
    }
}

/* Also writes the reciprocal of the system's diagonal. */
TG_VECTORISED static void prepare(problem *p, tg__shift *preconditioner, double stiffness)
{
    const tg_ffd *ffd = p->ffd;
    double total = 0, per_cell[3], diagonal = 0;
    for (size_t i = 0; i < p->count; i++) {
        const tg__pull *pull = &p->pulls[i];
        find_support(&p->supports[i], ffd, pull->rest);
        support squared = p->supports[i];
        for (int j = 0; j < 16; j++)
            squared.x[j] *= squared.x[j];
        for (int j = 0; j < 4; j++) {
            squared.y[j] *= squared.y[j];
            squared.z[j] *= squared.z[j];
        }
        tg__shift normal = {pull->normal[0], pull->normal[1], pull->normal[2], 0};
        scatter(preconditioner, ffd->size, &squared, pull->weight * (normal * normal + pull->grip));
        total += pull->weight;
    }
    for (int axis = 0; axis < 3; axis++)
        per_cell[axis] =
            pow(tg__length(ffd->extent_mm) * (ffd->size[axis] - 3) / ffd->extent_mm.at[axis], 2);
    double scale = stiffness * total / (double)ffd->count;
    for (int a = 0; a < 3; a++) {
        p->stretch[a] = (float)(scale * STRETCH_SHARE * per_cell[a]);
        diagonal += 2 * p->stretch[a];
        for (int b = a; b < 3; b++) {
            p->bending[a][b] = (float)(scale * per_cell[a] * per_cell[b] * (a == b ? 1 : 2));
            diagonal += (a == b ? 6 : 4) * p->bending[a][b];
        }
    }
    for (size_t i = 0; i < ffd->count; i++)
        preconditioner[i] = 1 / (preconditioner[i] + (float)(diagonal + 1e-30));
}

TG_INLINE double inner_product(const tg__shift *a, const tg__shift *b, size_t count)
{
    tg__shift sum = {0};
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return (double)sum[0] + sum[1] + sum[2];
}

tg_status tg__ffd_solve(tg_ffd *ffd, const tg__pull *pulls, size_t count, double stiffness,
                        int steps)
{
    size_t n = ffd->count;
    g_autofree support *supports = NULL;
    g_autofree tg__shift *memory = NULL;
    TG_ALLOCATE(supports, count);
    TG_ALLOCATE_ZEROS(memory, 5 * n);
    tg__shift *preconditioner = memory, *slope = memory + n, *direction = memory + 2 * n;
    tg__shift *change = memory + 3 * n;
    problem p = {ffd, pulls, count, supports, .scratch = memory + 4 * n};
    prepare(&p, preconditioner, stiffness);
    gradient(slope, &p, ffd->shifts, true);
    double last = INFINITY, first = 0;
    for (int step = 0; step < steps; step++) {
        for (size_t i = 0; i < n; i++)
            change[i] = slope[i] * preconditioner[i];
        double size = inner_product(slope, change, n);
        first = MAX(first, size);
        if (!(size > 1e-8 * first))
            break;
        for (size_t i = 0; i < n; i++)
            direction[i] = (float)(size / last) * direction[i] - change[i];
        last = size;
        gradient(change, &p, direction, false);
        float length = (float)(size / inner_product(direction, change, n));
        if (!(length > 0 && length < INFINITY))
            break;
        for (size_t i = 0; i < n; i++) {
            ffd->shifts[i] += length * direction[i];
            slope[i] += length * change[i];
        }
    }
    return TG_OK;
}
