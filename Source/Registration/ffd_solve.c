/* The shifts that best meet the pulls while bending little, by conjugate gradients. */
#include "Core/order.h"
#include "Registration/ffd_support.h"

/* Curvature alone leaves every affine map free, so stretch is charged for too. */
static const double STRETCH_SHARE = 8;

/* A pull, ready for the solver. */
typedef struct spring {
    support support;
    tg__shift normal, gap; /* the gap is from the target to where the point rests */
    float weight, grip;
} spring;

typedef struct problem {
    const tg_ffd *ffd;
    spring *springs; /* cell by cell, as those of one cell share their control points */
    size_t count;
    float bending[3][3], stretch[3]; /* of squared second and first differences */
    tg__shift *scratch;              /* with two slices of zeros before it */
    tg__shift (*forces)[4];
} problem;

TG_INLINE tg__shift force_of(const spring *s, tg__shift miss)
{
    tg__shift along = s->normal * miss;
    return s->weight * ((along[0] + along[1] + along[2]) * s->normal + s->grip * miss);
}

TG_INLINE size_t end_of_cell(const problem *p, size_t from)
{
    size_t to = from + 1;
    while (to < p->count && p->springs[to].support.first == p->springs[from].support.first)
        to++;
    return to;
}

TG_INLINE const support *square(support *out, const support *s)
{
    for (int j = 0; j < 16; j++)
        out->x[j] = s->x[j] * s->x[j];
    for (int j = 0; j < 4; j++) {
        out->y[j] = s->y[j] * s->y[j];
        out->z[j] = s->z[j] * s->z[j];
    }
    return out;
}

TG_INLINE void set_force(const problem *p, size_t i, tg__shift force)
{
    for (int copy = 0; copy < 4; copy++)
        p->forces[i][copy] = force;
}

/* A pass of its own, as a wide load must wait for narrow stores that were made just before. */
TG_INLINE void spread_forces(tg__shift *out, const problem *p, bool by_squared_weights)
{
    for (size_t from = 0, to; from < p->count; from = to) {
        to = end_of_cell(p, from);
        patch sums = {0};
        for (size_t i = from; i < to; i++) {
            const support *s = &p->springs[i].support;
            scatter(&sums, by_squared_weights ? square(&(support){0}, s) : s, p->forces[i]);
        }
        add_patch(out, p->ffd->size, p->springs[from].support.first, &sums);
    }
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
    float *difference = (float *)p->scratch, *restrict sum = (float *)out;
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
    memset(difference + count, 0, (along_a + along_b) * sizeof *difference);
    const float *before_a = difference - along_a, *before_b = difference - along_b,
                *before_both = before_a - along_b;
    for (size_t i = 0; i < 4 * p->ffd->count; i++)
        sum[i] += difference[i] - before_a[i] - second * (before_b[i] - before_both[i]);
}

/* The energy's gradient at `shifts`; without `to_targets`, its part that is linear in them. */
TG_VECTORISED static void gradient(tg__shift *out, const problem *p, const tg__shift *shifts,
                                   bool to_targets)
{
    memset(out, 0, p->ffd->count * sizeof *out);
    const spring *springs = p->springs;
    for (size_t from = 0, to; from < p->count; from = to) {
        to = end_of_cell(p, from);
        patch around;
        load_patch(&around, shifts, p->ffd->size, springs[from].support.first);
        for (size_t i = from; i < to; i++) {
            tg__shift miss = gather(&around, &springs[i].support);
            if (to_targets)
                miss += springs[i].gap;
            set_force(p, i, force_of(&springs[i], miss));
        }
    }
    spread_forces(out, p, false);
    for (int a = 0; a < 3; a++) {
        add_differences(out, p, shifts, a, -1, p->stretch[a]);
        for (int b = a; b < 3; b++)
            add_differences(out, p, shifts, a, b, p->bending[a][b]);
    }
}

TG_VECTORISED static tg_status make_springs(problem *p, const tg__pull *pulls)
{
    g_autofree uint64_t *order = NULL;
    g_autofree support *supports = NULL;
    TG_ALLOCATE(order, p->count);
    TG_ALLOCATE(supports, p->count);
    for (size_t i = 0; i < p->count; i++) {
        find_support(&supports[i], p->ffd, pulls[i].rest);
        order[i] = tg__keyed(supports[i].first, i);
    }
    TG_TRY(tg__sort_keyed(order, p->count));
    for (size_t i = 0; i < p->count; i++) {
        const tg__pull *pull = &pulls[(uint32_t)order[i]];
        p->springs[i] =
            (spring){supports[(uint32_t)order[i]], .weight = pull->weight, .grip = pull->grip};
        for (int axis = 0; axis < 3; axis++) {
            p->springs[i].normal[axis] = pull->normal[axis];
            p->springs[i].gap[axis] = pull->rest[axis] - pull->target[axis];
        }
    }
    return TG_OK;
}

/* Also writes the reciprocal of the system's diagonal. */
TG_VECTORISED static void prepare(problem *p, tg__shift *preconditioner, double stiffness)
{
    const tg_ffd *ffd = p->ffd;
    double total = 0, per_cell[3], diagonal = 0;
    for (size_t i = 0; i < p->count; i++) {
        const spring *s = &p->springs[i];
        set_force(p, i, s->weight * (s->normal * s->normal + s->grip));
        total += s->weight;
    }
    spread_forces(preconditioner, p, true);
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
    g_autofree spring *springs = NULL;
    g_autofree tg__shift *memory = NULL;
    TG_ALLOCATE(springs, count);
    TG_ALLOCATE_ZEROS(memory, 6 * n + 4 * count);
    tg__shift *preconditioner = memory, *slope = memory + n, *direction = memory + 2 * n;
    tg__shift *change = memory + 3 * n;
    problem p = {ffd, springs, count, .scratch = memory + 5 * n,
                 .forces = (tg__shift(*)[4])(memory + 6 * n)};
    TG_TRY(make_springs(&p, pulls));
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
