#include "solids.h"

#include "Geometry/denoise_faces.h"

static double ball_on_block(tg__vec at)
{
    return fmax(ball_depth(at, tg__vec_of(0, 0, 6), 3), box_depth(at, tg__vec_of(6, 5, 2)));
}

/* The mean and the RMS of the error, on the ball's top and anywhere. */
static void measure(double *bias, double *rms, const tg_mesh *mesh)
{
    double sum = 0, squares = 0, on_ball = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        double depth = ball_on_block(tg__load(mesh->vertices[v]));
        squares += depth * depth;
        sum += mesh->vertices[v][2] > 4 ? depth : 0;
        on_ball += mesh->vertices[v][2] > 4;
    }
    *bias = sum / on_ball;
    *rms = sqrt(squares / (double)mesh->vertex_count);
}

TEST(noise_goes_and_a_ball_keeps_its_size)
{
    g_autoptr(tg_mesh) mesh = solid_mesh(ball_on_block);
    g_autofree float(*normals)[3] = g_malloc_n(mesh->vertex_count, sizeof *normals);
    tg__vertex_measures(NULL, normals, mesh);
    tg__random random = tg__random_stream(3, 0);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        tg__store(mesh->vertices[v], tg__step(tg__load(mesh->vertices[v]), tg__load(normals[v]),
                                              0.03 * (tg__random_uniform(&random) - 0.5)));
    double bias[2], rms[2];
    measure(&bias[0], &rms[0], mesh);
    g_autoptr(tg_mesh) noisy = NULL;
    assert_ok(tg_mesh_copy(&noisy, mesh));
    assert_ok(tg__denoise_faces(mesh));
    for (size_t t = 0; t < mesh->triangle_count; t++)
        assert_true(tg__dot(tg__area_normal(mesh, t), tg__area_normal(noisy, t)) > -1e-12);
    measure(&bias[1], &rms[1], mesh);
    assert_between(rms[1], 0, 0.8 * rms[0]);
    assert_near(bias[1], 0, 0.001);
}

RUN_TESTS(cmocka_unit_test(noise_goes_and_a_ball_keeps_its_size))
