#include "populations.h"

#include "Shape/subject.h"

static tg__distortion mapped(const tg_mesh *mesh, bool even)
{
    g_autofree tg__vec *sphere = g_new(tg__vec, mesh->vertex_count);
    tg__distortion distortion;
    assert_ok(tg__sphere_map(sphere, mesh, even));
    assert_true(tg__map_is_one_to_one(sphere, mesh));
    assert_ok(tg__map_distortion(&distortion, sphere, mesh));
    return distortion;
}

static tg_mesh *rod(double length)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(length, 1, 1));
    tg_mesh *mesh;
    assert_ok(tg__mesh_refine(&mesh, box, 0.15));
    return mesh;
}

TEST(a_sphere_maps_to_itself)
{
    g_autoptr(tg_mesh) mesh = sphere_mesh(tg__vec_of(3, 4, 5), 7, 3);
    for (int even = 0; even < 2; even++) {
        tg__distortion distortion = mapped(mesh, even);
        assert_between(distortion.angle, 1, 1.13);
        assert_between(distortion.area, 1, 1.05);
    }
}

TEST(the_conformal_map_keeps_angles_and_the_even_one_areas)
{
    g_autoptr(tg_mesh) mesh = pear_mesh(1, 4);
    tg__distortion conformal = mapped(mesh, false), even = mapped(mesh, true);
    assert_between(conformal.angle, 1, 1.2);
    assert_between(conformal.area, 2, 100);
    assert_between(even.area, 1, 1.06);
}

TEST(a_long_rod_is_covered_evenly)
{
    g_autoptr(tg_mesh) mesh = rod(40);
    assert_between(mapped(mesh, true).area, 1, 1.5);
}

TEST(crumpled_and_tiny_meshes_never_fold)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        tg__random random = tg__random_stream(seed, 0);
        g_autoptr(tg_mesh) mesh = sphere_mesh(tg__vec_of(0, 0, 0), 1, (int)(seed % 3));
        for (size_t v = 0; v < mesh->vertex_count; v++)
            for (int axis = 0; axis < 3; axis++)
                mesh->vertices[v][axis] =
                    (float)round(2 * mesh->vertices[v][axis] + tg__random_normal(&random));
        mapped(mesh, seed % 4 != 0);
    }
}

TEST(every_direction_is_found_in_its_triangle)
{
    g_autoptr(tg_mesh) mesh = rod(8);
    g_autofree tg__vec *sphere = g_new(tg__vec, mesh->vertex_count);
    g_autofree uint32_t(*neighbours)[3] = NULL;
    assert_ok(tg__sphere_map(sphere, mesh, true));
    assert_ok(tg__neighbours_find(&neighbours, mesh));
    tg__random random = tg__random_stream(1, 0);
    for (uint32_t i = 0, triangle = 0; i < 500; i++) {
        tg_transform turn = tg__random_rotation(&random);
        tg__vec direction = i % 2 ? sphere[i % mesh->vertex_count] : tg__load_doubles(turn.m[0]),
                sum = {0};
        double weights[3];
        triangle =
            tg__chart_weights(weights, &(tg__chart){mesh, sphere, neighbours}, direction, triangle);
        for (int k = 0; k < 3; k++) {
            assert_between(weights[k], -1e-9, 1 + 1e-9);
            sum = tg__step(sum, sphere[mesh->triangles[triangle][k]], weights[k]);
        }
        assert_near(tg__distance(tg__unit(sum), direction), 0, 1e-9);
    }
}

TEST(curvature_is_that_of_an_ellipsoid)
{
    g_autoptr(tg_mesh) mesh = sphere_mesh(tg__vec_of(0, 0, 0), 1, 4);
    tg_transform stretch = tg__scaling(tg__vec_of(20, 10, 10));
    tg_mesh_transform(mesh, &stretch);
    g_autofree float(*values)[2] = g_malloc_n(mesh->vertex_count, sizeof *values);
    assert_ok(tg__curvature(values, mesh, 1));
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        double q = sqrt(400 - 0.75 * pow(mesh->vertices[v][0], 2));
        double around = 2 / q, along = 200 / (q * q * q);
        assert_near(values[v][0], 2 / G_PI * atan2(around + along, around - along), 0.03);
        assert_near(values[v][1] / sqrt((around * around + along * along) / 2), 1, 0.05);
    }
}

RUN_TESTS(cmocka_unit_test(a_sphere_maps_to_itself),
          cmocka_unit_test(the_conformal_map_keeps_angles_and_the_even_one_areas),
          cmocka_unit_test(a_long_rod_is_covered_evenly),
          cmocka_unit_test(crumpled_and_tiny_meshes_never_fold),
          cmocka_unit_test(every_direction_is_found_in_its_triangle),
          cmocka_unit_test(curvature_is_that_of_an_ellipsoid))
