#include "testing.h"

#include "Geometry/primitive.h"

enum {
    COUNT = 60
};

/* Points on `arc` radians of a shape about z, each moved along its normal by `off`. */
static tg_fit_result fit_posed(tg_fit_kind kind, double arc, const tg_transform *pose,
                               double (*off)(int i, double turn))
{
    double at[COUNT][3];
    for (int i = 0; i < COUNT; i++) {
        int step = i / 3;
        double turn = arc * step / (COUNT / 3.0), level = i % 3 - 1, away = off ? off(i, turn) : 0;
        tg__vec out = tg__vec_of(cos(turn), sin(turn), 0), up = tg__vec_of(0, 0, 1);
        tg__vec ways[] = {
            [TG_FIT_PLANE] = tg__step(tg__scale(out, 10 + 3 * level), up, away),
            [TG_FIT_CIRCLE] = tg__scale(out, 10 + away),
            [TG_FIT_SPHERE] = tg__scale(tg__unit(tg__step(out, up, level * arc / 8)), 10 + away),
            [TG_FIT_CYLINDER] = tg__step(tg__scale(out, 10 + away), up, 7 * level),
            [TG_FIT_CONE] =
                tg__step(tg__scale(out, 10 + 7 * level * tan(G_PI / 9) + away / cos(G_PI / 9)), up,
                         7 * level)};
        memcpy(at[i], tg__apply(pose, ways[kind]).at, sizeof *at);
    }
    tg_fit_result fit;
    assert_ok(tg_fit(&fit, kind, &(tg_points){COUNT, at, NULL}));
    return fit;
}

TEST(exact_points_give_their_shape_at_any_pose_and_on_short_arcs)
{
    tg__random random = tg__random_stream(4, 0);
    for (int trial = 0; trial < 20; trial++) {
        tg_fit_kind kind = trial % 5;
        tg__vec centre = tg__vec_of(400, -250, 90);
        tg_transform pose = tg__then(tg__random_rotation(&random), tg__translation(centre));
        tg_fit_result fit =
            fit_posed(kind, (double[]){2 * G_PI, G_PI, 1, 0.2}[trial / 5], &pose, NULL);
        tg__vec axis = tg__apply_to_direction(&pose, tg__vec_of(0, 0, 1));
        assert_near(fit.form_mm, 0, 1e-9);
        if (kind != TG_FIT_SPHERE)
            assert_near(tg__length(tg__cross(axis, tg__load_doubles(fit.direction))), 0, 1e-7);
        if (kind != TG_FIT_PLANE) {
            assert_near(tg__distance(centre, tg__load_doubles(fit.point_mm)), 0, 1e-6);
            assert_near(fit.diameter_mm, 20, 1e-6);
        }
        if (kind == TG_FIT_CONE) {
            assert_near(fit.angle_degrees, 40, 1e-6);
            assert_true(tg__dot(axis, tg__load_doubles(fit.direction)) > 0);
        }
    }
}

/* Peaks and valleys alternate all round, so no other zone is narrower. A lopsided ripple within
 * them draws the least squares away. */
static double lobes(int i, double turn)
{
    int step = i / 3;
    return step % 5 ? 0.009 * sin(turn + 0.3) : step % 2 ? 0.01 : -0.01;
}

TEST(form_is_by_minimum_zone)
{
    tg__random random = tg__random_stream(5, 0);
    for (tg_fit_kind kind = 0; kind <= TG_FIT_CONE; kind++) {
        tg_transform pose = tg__random_rotation(&random);
        assert_near(fit_posed(kind, 2 * G_PI, &pose, lobes).form_mm, 0.02, 1e-7);
    }
}

TEST(the_linear_minimax_matches_chebyshev)
{
    double values[201], rows[201][TG__MOST_PARAMETERS] = {0}, change[4];
    for (int i = 0; i <= 200; i++) {
        double x = cos(G_PI * i / 200);
        values[i] = pow(x, 4);
        for (int k = 0; k < 4; k++)
            rows[i][k] = pow(x, k);
    }
    assert_near(tg__minimax(change, values, rows, 201, 4, (double[]){9, 9, 9, 9}), 0.125, 1e-9);
    assert_near(change[2], -1, 1e-8);
}

TEST(points_that_leave_a_shape_open_are_refused)
{
    double line[8][3] = {0}, ring[8][3] = {0};
    for (int i = 0; i < 8; i++) {
        line[i][0] = line[i][2] = i;
        ring[i][0] = cos(i);
        ring[i][1] = sin(i);
    }
    tg_fit_result fit;
    assert_fails(tg_fit(&fit, TG_FIT_PLANE, &(tg_points){8, line, NULL}), TG_ERROR_INPUT,
                 "one line");
    assert_fails(tg_fit(&fit, TG_FIT_SPHERE, &(tg_points){8, ring, NULL}), TG_ERROR_INPUT,
                 "one plane");
    assert_fails(tg_fit(&fit, TG_FIT_CONE, &(tg_points){5, ring, NULL}), TG_ERROR_INPUT,
                 "at least 6");
    write_text("ring.csv", "x,y,z\n1,0,5\n0,1,5\n-1,0,5\n0,-1,5\n");
    json_t *circle = parse_json(assert_exits(0, "tomogauge fit circle ring.csv --json").out);
    assert_near(number_at(circle, "diameter_mm"), 2, 1e-12);
    assert_contains(assert_exits(1, "tomogauge fit sphere ring.csv").err, "ring.csv");
    assert_exits(2, "tomogauge fit torus ring.csv");
}

RUN_TESTS(cmocka_unit_test(exact_points_give_their_shape_at_any_pose_and_on_short_arcs),
          cmocka_unit_test(form_is_by_minimum_zone),
          cmocka_unit_test(the_linear_minimax_matches_chebyshev),
          cmocka_unit_test(points_that_leave_a_shape_open_are_refused))
