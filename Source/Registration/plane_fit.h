/* Point-to-plane least squares: the small move that best puts points on their planes. */
#ifndef TG_REGISTRATION_PLANE_FIT_H
#define TG_REGISTRATION_PLANE_FIT_H

#include "Geometry/transform.h"

/* The unknowns, in order: a turn (3), a shift (3), an even offset of the surface, and a stretch
 * along each axis (3). A fit takes the first so many. All are in millimetres at `radius`. */
enum {
    TG__RIGID = 6,
    TG__WITH_OFFSET = 7,
    TG__WITH_STRETCH = 10
};

typedef struct tg__plane_fit {
    int unknowns;
    tg__vec centre;
    double radius;
    double sums[TG__WITH_STRETCH][TG__WITH_STRETCH + 1], weight;
} tg__plane_fit;

/* How much each unknown adds to a point's distance from its plane. */
TG_INLINE void tg__plane_fit_row(double row[TG__WITH_STRETCH], const tg__plane_fit *fit,
                                 tg__vec point, tg__vec normal)
{
    tg__vec arm = tg__scale(tg__sub(point, fit->centre), 1 / fit->radius),
            turn = tg__cross(arm, normal);
    for (int axis = 0; axis < 3; axis++) {
        row[axis] = turn.at[axis];
        row[3 + axis] = normal.at[axis];
        row[TG__WITH_OFFSET + axis] = -arm.at[axis] * normal.at[axis];
    }
    row[TG__RIGID] = -1;
}

/* `distance` is from the plane to the point, along `normal`. */
TG_INLINE void tg__plane_fit_add(tg__plane_fit *fit, int unknowns, tg__vec point, tg__vec normal,
                                 double distance, double weight)
{
    double row[TG__WITH_STRETCH];
    tg__plane_fit_row(row, fit, point, normal);
#pragma GCC unroll 10
    for (int i = 0; i < unknowns; i++) {
        for (int j = 0; j <= i; j++)
            fit->sums[i][j] += weight * row[i] * row[j];
        fit->sums[i][TG__WITH_STRETCH] -= weight * row[i] * distance;
    }
    fit->unknowns = unknowns;
    fit->weight += weight;
}

/* `damping` holds still what the planes leave free. Unknowns that were not fitted come out 0. */
tg_status tg__plane_fit_solve(double solution[TG__WITH_STRETCH], const tg__plane_fit *fit,
                              double damping);
/* The same, but with no move at all along what the planes hold by less than `least_hold`, where a
 * direction that all of them face has 1. */
tg_status tg__plane_fit_solve_held(double solution[TG__WITH_STRETCH], const tg__plane_fit *fit,
                                   double least_hold);
tg_transform tg__plane_fit_move(const tg__plane_fit *fit, const double solution[TG__WITH_STRETCH]);

/* The three principal ways to turn, each with the shift that disturbs the planes least: lines
 * through `points` along `directions`. `resistance` is the mean square distance that a unit turn
 * causes. */
tg_status tg__plane_fit_turns(tg__vec directions[3], tg__vec points[3], double resistance[3],
                              const tg__plane_fit *fit);

#endif
