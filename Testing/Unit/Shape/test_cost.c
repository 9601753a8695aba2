#include "populations.h"

#include "Shape/cost.h"

enum {
    SUBJECTS = 4
};

/* Differences along random directions, one width of kernel at a time. The cost has a kink wherever
 * a landmark crosses a triangle's edge, so the slope must lie between the two one-sided ones. */
static void assert_gradient(tg__mdl *mdl)
{
    size_t each = 3 * mdl->basis.sizes[mdl->levels], size = mdl->count * each;
    g_autofree double *x = g_new(double, 4 * size);
    double *gradient = x + size, *moved = x + 2 * size, *unused = x + 3 * size, value, ends[2];
    tg__random random = tg__random_stream(5, 0);
    for (size_t i = 0; i < size; i++)
        x[i] = (i % each < 3 ? 4 : 0.01) * tg__random_normal(&random);
    assert_ok(tg__mdl_evaluate(&value, gradient, x, mdl));
    assert_true(isfinite(value));
    for (int level = 0; level <= mdl->levels; level++) {
        double slope = 0, squares = 0, step = 3e-5;
        for (int end = 0; end < 2; end++) {
            tg__random same = tg__random_stream(6, level);
            for (size_t i = 0; i < size; i++) {
                size_t at = i % each / 3;
                bool chosen =
                    at < mdl->basis.sizes[level] && (!level || at >= mdl->basis.sizes[level - 1]);
                double direction = chosen * tg__random_normal(&same);
                moved[i] = x[i] + (2 * end - 1) * step * direction;
                slope += end * gradient[i] * direction;
                squares += end * chosen * gradient[i] * gradient[i];
            }
            assert_ok(tg__mdl_evaluate(&ends[end], unused, moved, mdl));
        }
        assert_true(squares > 0);
        double behind = (value - ends[0]) / step, ahead = (ends[1] - value) / step;
        double rounding = 0.02 * sqrt(squares);
        assert_between(slope, fmin(behind, ahead) - rounding, fmax(behind, ahead) + rounding);
    }
}

TEST(the_gradient_matches_finite_differences)
{
    tg__shape subjects[SUBJECTS] = {0};
    tg_transform starts[SUBJECTS];
    for (int i = 0; i < SUBJECTS; i++) {
        g_auto(tg__shape_source) source = {.object.mesh = pear_mesh(i, 3)};
        assert_ok(tg__shape_prepare(&subjects[i], &source, NULL));
        assert_ok(tg__shape_map(&subjects[i], &source, true));
        assert_ok(tg__shape_add_curvature(&subjects[i]));
        tg__random random = tg__random_stream(i, 0);
        starts[i] = tg__random_rotation(&random);
    }
    g_autoptr(tg_mesh) landmarks = sphere_mesh(tg__vec_of(0, 0, 0), 1, 2);
    g_auto(tg__mdl) mdl = {.subjects = subjects,
                           .count = SUBJECTS,
                           .starts = starts,
                           .feature_scales = (double[]){9, 14},
                           .levels = TG__WARP_LEVELS,
                           .stiffness = 3,
                           .gap_weight = 5000};
    assert_ok(tg__mdl_init(&mdl, landmarks));
    for (size_t j = 0; j < landmarks->vertex_count; j++)
        for (int axis = 0; axis < 3; axis++)
            mdl.reference[j][axis] = (float)(10 + 4 * axis) * landmarks->vertices[j][axis];
    for (int kind = 0; kind < 4; kind++) {
        mdl.scaled = kind != 1;
        mdl.with_position = kind != 3;
        mdl.with_features = kind >= 2;
        mdl.cut = 1;
        assert_gradient(&mdl);
        mdl.cut = sqrt(mdl.variances[0] * mdl.variances[1]);
        assert_gradient(&mdl);
    }

    g_autoptr(tg__pca) model = NULL;
    assert_ok(tg__procrustes(NULL, mdl.points, SUBJECTS, landmarks->vertex_count, true));
    assert_ok(tg__pca_new(&model, (float *)mdl.points, SUBJECTS, 3 * landmarks->vertex_count));
    mdl.model = model;
    mdl.count = 1;
    mdl.with_position = true;
    mdl.with_features = false;
    mdl.cut = model->variances[2];
    assert_gradient(&mdl);
    for (int i = 0; i < SUBJECTS; i++)
        tg__shape_clear(&subjects[i]);
}

TEST(modes_cost_their_logarithm_above_the_cut_and_their_share_below)
{
    assert_near(tg__description_length((double[]){2 * G_E, 2, 0.5}, 3, 2), 2 + 1 + 0.25, 1e-12);
}

RUN_TESTS(cmocka_unit_test(the_gradient_matches_finite_differences),
          cmocka_unit_test(modes_cost_their_logarithm_above_the_cut_and_their_share_below))
