#include "testing.h"

#include "Core/minimise.h"

/* Rosenbrock's valley, with a wall at x = *payload. */
static tg_status valley(double *value, double *gradient, const double *x, void *payload)
{
    double off = x[1] - x[0] * x[0];
    *value = x[0] > *(double *)payload ? INFINITY : pow(1 - x[0], 2) + 100 * off * off;
    gradient[0] = 2 * (x[0] - 1) - 400 * off * x[0];
    gradient[1] = 200 * off;
    return TG_OK;
}

TEST(a_curved_valley_is_followed_to_its_end_or_to_a_wall)
{
    for (int walled = 0; walled < 2; walled++) {
        double x[2] = {-1.2, 1}, wall = walled ? 0.5 : 10;
        tg__problem problem = {2, valley, NULL, &wall, 200, 0.1, 1e-14};
        assert_ok(tg__minimise(x, &problem));
        assert_between(x[0], walled ? 0.45 : 1 - 1e-5, walled ? 0.5 : 1 + 1e-5);
    }
}

RUN_TESTS(cmocka_unit_test(a_curved_valley_is_followed_to_its_end_or_to_a_wall))
