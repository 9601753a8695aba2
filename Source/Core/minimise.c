#include "Core/minimise.h"

enum {
    MEMORY = 6,
    WINDOW = 5,
    MOST_TRIALS = 12,
    PARTS = 16,
    THREADED_SIZE = 16384
};

typedef struct descent {
    const tg__problem *problem;
    double *x, *gradient, *trial, *trial_gradient, *direction;
    double *moves, *changes; /* rings of MEMORY steps, and of the gradient's change over each */
    double curvatures[MEMORY], value, scale;
    int pairs;
} descent;

/* out = a + factor * b. Returns the dot product of `out` and `with`, the same on any threads. */
static double combine(double *out, const double *a, double factor, const double *b,
                      const double *with, size_t size)
{
    double parts[PARTS], total = 0;
#pragma omp parallel for if (size >= THREADED_SIZE)
    for (size_t part = 0; part < PARTS; part++) {
        double sum = 0;
        tg__stretch own = tg__share_of(size, part, PARTS);
#pragma omp simd reduction(+ : sum)
        for (size_t i = own.from; i < own.to; i++) {
            out[i] = a[i] + factor * b[i];
            sum += out[i] * with[i];
        }
        parts[part] = sum;
    }
    for (size_t part = 0; part < PARTS; part++)
        total += parts[part];
    return total;
}

/* The two-loop recursion. Sets the direction of ascent and returns the slope along it. */
static double choose_direction(const descent *d)
{
    size_t size = d->problem->size;
    int count = CLAMP(d->pairs, 0, MEMORY);
    const double *moves[MEMORY + 1] = {0}, *changes[MEMORY + 1] = {0};
    double curvatures[MEMORY], shares[MEMORY], *q = d->direction;
    for (int age = 0; age < count; age++) {
        int slot = (d->pairs - 1 - age) % MEMORY;
        moves[age] = d->moves + slot * size;
        changes[age] = d->changes + slot * size;
        curvatures[age] = d->curvatures[slot];
    }
    moves[count] = d->gradient;
    double along = combine(q, d->gradient, 0, d->gradient, moves[0], size);
    for (int age = 0; age < count; age++) {
        shares[age] = along / curvatures[age];
        along = combine(q, q, -shares[age], changes[age], moves[age + 1], size);
    }
    along = combine(q, q, d->scale - 1, q, count ? changes[count - 1] : d->gradient, size);
    for (int age = count - 1; age >= 0; age--)
        along = combine(q, q, shares[age] - along / curvatures[age], moves[age],
                        age ? changes[age - 1] : d->gradient, size);
    return along;
}

static void remember_step(descent *d)
{
    size_t size = d->problem->size;
    int slot = d->pairs % MEMORY;
    double *move = d->moves + slot * size, *change = d->changes + slot * size;
    double squares = combine(change, d->trial_gradient, -1, d->gradient, change, size);
    d->curvatures[slot] = combine(move, d->trial, -1, d->x, change, size);
    if (d->curvatures[slot] > 0) {
        d->scale = d->curvatures[slot] / squares;
        d->pairs++;
    } else {
        d->pairs = 0;
        d->scale *= 2;
    }
    memcpy(d->x, d->trial, size * sizeof *d->x);
    memcpy(d->gradient, d->trial_gradient, size * sizeof *d->x);
}

static tg_status take_step(bool *moved, descent *d)
{
    const tg__problem *p = d->problem;
    double slope = choose_direction(d), length = 1, value;
    *moved = false;
    for (int trial = 0; trial < MOST_TRIALS && slope > 0; trial++, length *= 0.35) {
        combine(d->trial, d->x, -length, d->direction, d->direction, p->size);
        TG_TRY(p->evaluate(&value, d->trial_gradient, d->trial, p->payload));
        if (value <= d->value - 1e-4 * length * slope) {
            d->value = value;
            remember_step(d);
            *moved = true;
            return p->stepped ? p->stepped(p->payload) : TG_OK;
        }
    }
    return TG_OK;
}

tg_status tg__minimise(double *x, const tg__problem *problem)
{
    size_t size = problem->size;
    g_autofree double *space = NULL;
    TG_ALLOCATE(space, (4 + 2 * MEMORY) * size);
    descent d = {.problem = problem,
                 .x = x,
                 .gradient = space,
                 .trial = space + size,
                 .trial_gradient = space + 2 * size,
                 .direction = space + 3 * size,
                 .moves = space + 4 * size,
                 .changes = space + (4 + MEMORY) * size};
    TG_TRY(problem->evaluate(&d.value, d.gradient, x, problem->payload));
    double steepest = 0, earlier[WINDOW];
    for (size_t i = 0; isfinite(d.value) && i < size; i++)
        steepest = MAX(steepest, fabs(d.gradient[i]));
    if (steepest == 0)
        return TG_OK;
    d.scale = problem->first_step / steepest;
    for (int step = 0; step < problem->most_steps; step++) {
        if (step >= WINDOW && earlier[step % WINDOW] - d.value < problem->least_gain)
            break;
        earlier[step % WINDOW] = d.value;
        bool moved;
        TG_TRY(take_step(&moved, &d));
        if (!moved)
            return problem->evaluate(&d.value, d.gradient, x, problem->payload);
    }
    return TG_OK;
}
