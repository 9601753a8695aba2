#include "testing.h"

#include "Geometry/search.h"

enum {
    POINTS = 700
};

static void scatter(float (*points)[3], size_t count, double spread, tg__random *random)
{
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = (float)(spread * tg__random_normal(random));
}

TEST(closest_points_match_trying_every_triangle)
{
    tg__random random = tg__random_stream(3, 0);
    g_autoptr(tg_mesh) soup = NULL;
    assert_ok(tg_mesh_new(&soup, 200, 300));
    scatter(soup->vertices, 200, 5, &random);
    for (size_t corner = 0; corner < 900; corner++) /* a few come out degenerate */
        soup->triangles[corner / 3][corner % 3] = tg__random_below(&random, corner < 60 ? 3 : 200);
    float points[POINTS][3];
    scatter(points, POINTS, 12, &random);
    g_autoptr(tg__search) search = NULL;
    tg__hit hits[POINTS];
    assert_ok(tg__search_new(&search, soup));
    assert_ok(tg__search_closest(hits, search, points, NULL, POINTS, INFINITY));
    for (size_t i = 0; i < POINTS; i++) {
        double least = INFINITY;
        tg__vec point = tg__load(points[i]);
        for (size_t t = 0; t < soup->triangle_count; t++)
            if (tg__length(tg__area_normal(soup, t)) > 0)
                least =
                    fmin(least, tg__distance(point, tg__closest_on_triangle(NULL, soup, t, point)));
        assert_near(fabsf(hits[i].distance), least, 1e-4 * least + 1e-5);
    }
}

TEST(signed_distances_to_a_box_are_analytic)
{
    tg__random random = tg__random_stream(4, 0);
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(-1, -2, -3), tg__vec_of(1, 2, 3)), fine = NULL;
    assert_ok(tg__mesh_refine(&fine, box, 0.05));
    float points[POINTS][3];
    scatter(points, POINTS, 2, &random);
    g_autoptr(tg__search) search = NULL;
    tg__hit hits[POINTS];
    assert_ok(tg__search_new(&search, fine));
    assert_ok(tg__search_closest(hits, search, points, NULL, POINTS, 2));
    for (size_t i = 0; i < POINTS; i++) {
        double outside = 0, inside = -INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            double past = fabsf(points[i][axis]) - (axis + 1.0);
            outside += pow(fmax(past, 0), 2);
            inside = fmax(inside, past);
        }
        if (outside > 4.01)
            assert_int_equal(hits[i].triangle, TG__NO_TRIANGLE);
        if (outside < 3.99)
            assert_near(hits[i].distance, inside < 0 ? inside : sqrt(outside), 2e-4);
    }
}

TEST(all_around_a_thin_tip_is_outside)
{
    tg__random random = tg__random_stream(5, 0);
    tg_transform move =
        tg__then(tg__random_rotation(&random), tg__translation(tg__vec_of(90, -40, 7)));
    for (int n = 0; n < 60; n++) {
        /* A needle of four corners; every other one is searched after a move. */
        float corners[4][3] = {{0, 0, 1}}, points[POINTS][3];
        uint32_t triangles[][3] = {{0, 1, 2}, {0, 2, 3}, {0, 3, 1}, {1, 3, 2}};
        for (int corner = 1; corner < 4; corner++) {
            double angle = 2 * G_PI / 3 * (corner + 0.4 * tg__random_uniform(&random));
            tg__store(corners[corner], tg__vec_of(0.3 * cos(angle), 0.1 * sin(angle),
                                                  -corner * tg__random_uniform(&random)));
        }
        tg_mesh needle = {4, 4, corners, triangles};
        g_autoptr(tg_mesh) moved = NULL;
        g_autoptr(tg__search) search = NULL;
        assert_ok(tg__search_new(&search, &needle));
        assert_ok(tg_mesh_copy(&moved, &needle));
        tg_mesh_transform(moved, &move);
        g_autoptr(tg__search) after = tg__search_moved(search, moved, &move);
        scatter(points, POINTS, 1, &random);
        for (size_t i = 0; i < POINTS; i++) {
            tg__vec far = tg__scale(tg__unit(tg__load(points[i])), 25);
            tg__store(points[i], n % 2 ? tg__apply(&move, far) : far);
        }
        tg__hit hits[POINTS];
        assert_ok(tg__search_closest(hits, n % 2 ? after : search, points, NULL, POINTS, INFINITY));
        for (size_t i = 0; i < POINTS; i++)
            assert_between(hits[i].distance, 21, 26);
    }
}

TEST(facing_skips_the_other_side_of_a_wall)
{
    g_autoptr(tg_mesh) wall = box_mesh(tg__vec_of(0, -9, -9), tg__vec_of(1, 9, 9));
    g_autoptr(tg__search) search = NULL;
    tg__hit hit;
    assert_ok(tg__search_new(&search, wall));
    assert_ok(tg__search_closest(&hit, search, (float[][3]){{0.25F, 0, 0}}, (float[][3]){{1, 0, 0}},
                                 1, 5));
    assert_near(hit.distance, -0.75, 1e-6);
}

TEST(rays_from_inside_a_sphere_meet_it_from_behind)
{
    tg__random random = tg__random_stream(5, 0);
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 10, 5);
    float origins[POINTS][3], directions[POINTS][3];
    scatter(origins, POINTS, 1.5, &random);
    scatter(directions, POINTS, 1, &random);
    for (size_t i = 0; i < POINTS; i++)
        tg__store(directions[i], i % 9 ? tg__unit(tg__load(directions[i])) : tg__vec_of(0, -1, 0));
    g_autoptr(tg__search) search = NULL;
    tg__hit hits[POINTS];
    assert_ok(tg__search_new(&search, sphere));
    assert_ok(tg__search_rays(hits, search, origins, directions, POINTS));
    for (size_t i = 0; i < POINTS; i++) {
        tg__vec end = tg__step(tg__load(origins[i]), tg__load(directions[i]), -hits[i].distance);
        assert_true(hits[i].distance < 0);
        assert_between(tg__length(end), 9.99, 10.001);
    }
}

TEST(a_moved_search_answers_as_a_new_one)
{
    tg__random random = tg__random_stream(6, 0);
    tg_transform move =
        tg__then(tg__translation(tg__vec_of(-300, 0, 0)), tg__random_rotation(&random));
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(301, 2, 0), 10, 5), moved = NULL;
    assert_ok(tg_mesh_copy(&moved, sphere));
    tg_mesh_transform(moved, &move);
    g_autoptr(tg__search) before = NULL, anew = NULL;
    assert_ok(tg__search_new(&before, sphere));
    assert_ok(tg__search_new(&anew, moved));
    g_autoptr(tg__search) borrowed = tg__search_moved(before, moved, &move);
    float points[POINTS][3], directions[POINTS][3];
    scatter(points, POINTS, 1.5, &random);
    scatter(directions, POINTS, 1, &random);
    for (size_t i = 0; i < POINTS; i++)
        tg__store(directions[i], tg__unit(tg__load(directions[i])));
    tg__hit closest[2][POINTS], met[2][POINTS];
    for (int n = 0; n < 2; n++) {
        assert_ok(
            tg__search_closest(closest[n], n ? anew : borrowed, points, NULL, POINTS, INFINITY));
        assert_ok(tg__search_rays(met[n], n ? anew : borrowed, points, directions, POINTS));
    }
    for (size_t i = 0; i < POINTS; i++) {
        assert_near(closest[0][i].distance, closest[1][i].distance, 1e-4);
        assert_near(met[0][i].distance, met[1][i].distance, 1e-4);
    }
}

RUN_TESTS(cmocka_unit_test(all_around_a_thin_tip_is_outside),
          cmocka_unit_test(a_moved_search_answers_as_a_new_one),
          cmocka_unit_test(closest_points_match_trying_every_triangle),
          cmocka_unit_test(signed_distances_to_a_box_are_analytic),
          cmocka_unit_test(facing_skips_the_other_side_of_a_wall),
          cmocka_unit_test(rays_from_inside_a_sphere_meet_it_from_behind))
