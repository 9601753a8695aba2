#include "Registration/plane_fit.h"

#include "Eigen/dense.h"

/* An offset and a stretch look alike on a sphere or a box; this much leaning decides for the
 * stretch.
 */
static const double OFFSET_DAMPING = 2e-3;

static double mean_product(const tg__plane_fit *fit, int i, int j)
{
    return fit->sums[MAX(i, j)][MIN(i, j)] / fit->weight;
}

tg_status tg__plane_fit_solve(double solution[TG__WITH_STRETCH], const tg__plane_fit *fit,
                              double damping)
{
    memset(solution, 0, TG__WITH_STRETCH * sizeof *solution);
    if (!(fit->weight > 0))
        return TG_OK;
    double matrix[TG__WITH_STRETCH * TG__WITH_STRETCH];
    for (int i = 0; i < fit->unknowns; i++) {
        for (int j = 0; j < fit->unknowns; j++)
            matrix[i * fit->unknowns + j] = mean_product(fit, i, j);
        matrix[i * fit->unknowns + i] += i == TG__RIGID ? OFFSET_DAMPING : damping;
        solution[i] = fit->sums[i][TG__WITH_STRETCH] / fit->weight;
    }
    return tgw_symmetric_solve(solution, matrix, solution, fit->unknowns, 1);
}

tg_status tg__plane_fit_solve_held(double solution[TG__WITH_STRETCH], const tg__plane_fit *fit,
                                   double least_hold)
{
    memset(solution, 0, TG__WITH_STRETCH * sizeof *solution);
    if (!(fit->weight > 0))
        return TG_OK;
    int size = fit->unknowns;
    double matrix[TG__WITH_STRETCH * TG__WITH_STRETCH],
        vectors[TG__WITH_STRETCH * TG__WITH_STRETCH], holds[TG__WITH_STRETCH];
    for (int i = 0; i < size * size; i++)
        matrix[i] = mean_product(fit, i / size, i % size);
    TG_TRY(tgw_symmetric_eigen(holds, vectors, matrix, size));
    for (int n = 0; n < size && holds[n] >= least_hold; n++) {
        double pull = 0;
        for (int i = 0; i < size; i++)
            pull += vectors[n * size + i] * fit->sums[i][TG__WITH_STRETCH] / fit->weight;
        for (int i = 0; i < size; i++)
            solution[i] += vectors[n * size + i] * pull / holds[n];
    }
    return TG_OK;
}

tg_transform tg__plane_fit_move(const tg__plane_fit *fit, const double solution[TG__WITH_STRETCH])
{
    return tg__then(
        tg__rotation(tg__scale(tg__load_doubles(solution), 1 / fit->radius), fit->centre),
        tg__translation(tg__load_doubles(solution + 3)));
}

tg_status tg__plane_fit_turns(tg__vec directions[3], tg__vec points[3], double resistance[3],
                              const tg__plane_fit *fit)
{
    double shifting[9], coupling[9], undoing[9], turning[9], vectors[9];
    for (int i = 0; i < 9; i++) {
        shifting[i] = mean_product(fit, 3 + i / 3, 3 + i % 3) + (i % 4 ? 0 : 1e-6);
        coupling[i] = mean_product(fit, 3 + i / 3, i % 3);
    }
    TG_TRY(tgw_symmetric_solve(undoing, shifting, coupling, 3, 3));
    TG_TRY(tgw_multiply(turning, coupling, true, undoing, false, 3, 3, 3));
    for (int i = 0; i < 9; i++)
        turning[i] = mean_product(fit, i / 3, i % 3) - turning[i];
    TG_TRY(tgw_symmetric_eigen(resistance, vectors, turning, 3));
    for (int n = 0; n < 3; n++) {
        tg__vec shift;
        directions[n] = tg__load_doubles(vectors + 3 * n);
        for (int axis = 0; axis < 3; axis++)
            shift.at[axis] = -tg__dot(tg__load_doubles(undoing + 3 * axis), directions[n]);
        points[n] = tg__step(fit->centre, tg__cross(directions[n], shift), fit->radius);
    }
    return TG_OK;
}
