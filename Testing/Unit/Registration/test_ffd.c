#include "testing.h"

#include "Registration/ffd_template.h"

static tg__vec bend(tg__vec p)
{
    return tg__vec_of(1.2 * p.x + 3 * sin(p.z / 12), p.y + p.x * p.x / 150 + 2, 0.9 * p.z);
}

static tg_mesh *bent(const tg_mesh *mesh)
{
    tg_mesh *out;
    assert_ok(tg_mesh_copy(&out, mesh));
    for (size_t v = 0; v < out->vertex_count; v++)
        tg__store(out->vertices[v], bend(tg__load(out->vertices[v])));
    return out;
}

static double farthest_mm(const tg_mesh *from, const tg_mesh *to)
{
    g_autoptr(tg__search) search = NULL;
    g_autofree tg__hit *hits = g_new(tg__hit, from->vertex_count);
    assert_ok(tg__search_new(&search, to));
    assert_ok(tg__search_closest(hits, search, from->vertices, NULL, from->vertex_count, INFINITY));
    double most = 0;
    for (size_t v = 0; v < from->vertex_count; v++)
        most = MAX(most, fabsf(hits[v].distance));
    return most;
}

TEST(pulls_recover_a_known_deformation_and_regridding_keeps_it)
{
    enum {
        COUNT = 3000
    };
    static float points[COUNT][3], moved[COUNT][3];
    static tg__pull pulls[COUNT];
    tg__random random = tg__random_stream(1, 0);
    for (int i = 0; i < COUNT; i++) {
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = (float)(40 * tg__random_uniform(&random) - 20);
        pulls[i] = (tg__pull){.weight = 1, .grip = 1};
        tg__store(pulls[i].rest, tg__load(points[i]));
        tg__store(pulls[i].target, bend(tg__load(points[i])));
    }
    g_autoptr(tg_ffd) ffd = NULL;
    assert_ok(tg__ffd_new(&ffd, points, COUNT, (int[]){4, 3, 6}));
    assert_ok(tg__ffd_solve(ffd, pulls, COUNT, 1e-8, 300));
    for (int pass = 0; pass < 2; pass++) {
        tg__ffd_move(moved, ffd, points, COUNT);
        for (int i = 0; i < COUNT; i++)
            assert_between(tg__distance(tg__load(moved[i]), tg__load(pulls[i].target)), 0, 0.03);
        assert_ok(tg__ffd_regrid(ffd, (int[]){7, 12, 9}));
    }
}

TEST(a_sphere_takes_a_bent_shape_without_folding)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 20, 5), goal = bent(sphere);
    g_autoptr(tg_ffd) ffd = NULL;
    assert_between(farthest_mm(sphere, goal), 4, INFINITY);
    assert_ok(tg_ffd_register(&ffd, sphere, goal, NULL));
    tg_ffd_apply(sphere, ffd);
    assert_between(farthest_mm(sphere, goal), 0, 0.1);
    assert_between(farthest_mm(goal, sphere), 0, 0.1);
    for (size_t t = 0; t < sphere->triangle_count; t++)
        assert_true(tg__dot(tg__area_normal(sphere, t), tg__area_normal(goal, t)) > 0);
}

TEST(a_surface_that_fits_already_stays)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(30, 20, 10)), moved = NULL;
    g_autoptr(tg_ffd) ffd = NULL;
    assert_ok(tg_mesh_copy(&moved, box));
    assert_ok(tg_ffd_register(&ffd, box, box, NULL));
    tg_ffd_apply(moved, ffd);
    for (size_t v = 0; v < box->vertex_count; v++)
        assert_near(tg__distance(tg__load(moved->vertices[v]), tg__load(box->vertices[v])), 0,
                    0.01);
}

TEST(wrong_options_are_refused)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(1, 1, 1));
    g_autoptr(tg_mesh) speck = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(0, 0, 0));
    tg_ffd *ffd;
    tg_ffd_options options = {TG_FFD_OPTIONS_VERSION, 1, 1};
    assert_fails(tg_ffd_register(&ffd, box, box, &options), TG_ERROR_ARGUMENT, "grid");
    options = (tg_ffd_options){TG_FFD_OPTIONS_VERSION, 8, NAN};
    assert_fails(tg_ffd_register(&ffd, box, box, &options), TG_ERROR_ARGUMENT, "stiffness");
    assert_fails(tg_ffd_register(&ffd, speck, box, NULL), TG_ERROR_INPUT, "no area");
}

TEST(a_template_finds_the_same_places_in_any_pose)
{
    g_autoptr(tg_mesh) shape = sphere_mesh(tg__vec_of(0, 0, 0), 1, 4);
    for (size_t v = 0; v < shape->vertex_count; v++) {
        tg__vec p = tg__load(shape->vertices[v]);
        tg__store(shape->vertices[v], tg__vec_of(30 * p.x, (16 + 9 * p.x) * p.y + 14 * p.x * p.x,
                                                 9 * p.z + 7 * p.y * p.y));
    }
    g_autoptr(tg__anatomy) template = NULL;
    assert_ok(tg__anatomy_new(&template, shape, 1, NULL, 0));
    g_autofree float(*found)[3] = g_malloc(shape->vertex_count * sizeof *found);
    tg__random random = tg__random_stream(2, 0);
    for (int trial = 0; trial < 5; trial++) {
        tg_transform pose =
            tg__then(tg__scaling(tg__vec_of(1.2, 1.15, 1.1)), tg__random_rotation(&random));
        g_autoptr(tg__anatomy) subject = NULL;
        assert_ok(tg__anatomy_copy(&subject, template, NULL));
        tg__move_points(subject->points, &pose, subject->points, subject->point_count);
        assert_ok(tg__template_fit(found, NULL, template, subject, TG__ROUGH));
        for (size_t v = 0; v < shape->vertex_count; v++)
            assert_between(tg__distance(tg__load(found[v]), tg__load(subject->points[v])), 0, 2.5);
    }
}

RUN_TESTS(cmocka_unit_test(pulls_recover_a_known_deformation_and_regridding_keeps_it),
          cmocka_unit_test(a_sphere_takes_a_bent_shape_without_folding),
          cmocka_unit_test(a_surface_that_fits_already_stays),
          cmocka_unit_test(wrong_options_are_refused),
          cmocka_unit_test(a_template_finds_the_same_places_in_any_pose))
