#include "testing.h"

#include "Core/random.h"
#include "Shape/groups.h"

enum {
    SUBJECTS = 16,
    POPULATIONS = 10
};

/* The mean over noisy spheres, of which every other is longer by `stretch`. Age tells nothing of
 * shape, and is 15 years greater in the second group. */
static double left_out_accuracy(double stretch, size_t factor_count)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 1, 1);
    size_t n = sphere->vertex_count;
    g_autofree float(*shapes)[3] = g_malloc_n(SUBJECTS * n, sizeof *shapes);
    double groups[SUBJECTS], ages[SUBJECTS], scales[SUBJECTS], accuracy = 0;
    tg__factor factors[] = {{"group", (char *[]){"a", "b", NULL}, groups}, {"age", NULL, ages}};
    for (int population = 0; population < POPULATIONS; population++) {
        tg__random random = tg__random_stream(1, population);
        for (size_t i = 0; i < SUBJECTS; i++) {
            groups[i] = (double)(i % 2);
            ages[i] = 50 + 15 * groups[i] + 10 * tg__random_normal(&random);
            scales[i] = 1;
            for (size_t v = 0; v < n; v++)
                for (int axis = 0; axis < 3; axis++)
                    shapes[i * n + v][axis] =
                        (float)(sphere->vertices[v][axis] * (axis ? 1 : 1 + stretch * groups[i]) +
                                0.01 * tg__random_normal(&random));
        }
        tg__group_study study = {0};
        assert_ok(
            tg__study_groups(&study, factors, factor_count, shapes, scales, SUBJECTS, sphere));
        accuracy += study.accuracy / POPULATIONS;
        tg__group_study_clear(&study);
    }
    return accuracy;
}

TEST(a_covariate_neither_hides_groups_nor_invents_them)
{
    assert_between(left_out_accuracy(0.05, 1), 0.95, 1.001);
    assert_between(left_out_accuracy(0.05, 2), 0.9, 1.001);
    assert_between(left_out_accuracy(0, 2), 0.3, 0.65);
}

RUN_TESTS(cmocka_unit_test(a_covariate_neither_hides_groups_nor_invents_them))
