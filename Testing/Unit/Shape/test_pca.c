#include "testing.h"

#include "Eigen/sparse.h"
#include "Shape/pca.h"

TEST(planted_modes_are_found_and_rows_rebuilt)
{
    float rows[4][3] = {{8, 1, 7}, {2, 1, 7}, {5, 2, 7}, {5, 0, 7}}, rebuilt[3];
    g_autoptr(tg__pca) pca = NULL;
    assert_ok(tg__pca_new(&pca, (float *)rows, 4, 3));
    assert_int_equal(pca->mode_count, 2);
    assert_near(pca->variances[0], 6, 1e-9);
    assert_near(pca->variances[1], 2.0 / 3, 1e-9);
    assert_near(pca->modes[0], 1, 1e-9);
    assert_int_equal(tg__pca_modes_for(pca, 0.85), 1);
    double scores[2];
    tg__pca_project(scores, pca, rows[3], 2);
    assert_near(scores[1], -1, 1e-9);
    tg__pca_rebuild(rebuilt, pca, scores, 2);
    assert_near(tg__distance(tg__load(rebuilt), tg__load(rows[3])), 0, 1e-6);
}

TEST(equal_rows_have_no_modes)
{
    float rows[3][2] = {{0.1F, 3}, {0.1F, 3}, {0.1F, 3}};
    g_autoptr(tg__pca) pca = NULL;
    assert_ok(tg__pca_new(&pca, (float *)rows, 3, 2));
    assert_int_equal(pca->mode_count, 0);
}

TEST(similar_sets_coincide_after_procrustes)
{
    enum {
        SETS = 5,
        POINTS = 20
    };
    float sets[SETS * POINTS][3];
    for (int s = 0; s < SETS; s++) {
        tg__random same = tg__random_stream(1, 0), own = tg__random_stream(2, s);
        tg_transform turn = tg__random_rotation(&own);
        for (int i = 0; i < POINTS; i++) {
            tg__vec p;
            for (int axis = 0; axis < 3; axis++)
                p.at[axis] = (tg__random_normal(&same) + 4 * s) * (1 + s);
            tg__store(sets[s * POINTS + i], tg__apply(&turn, p));
        }
    }
    tg_transform moves[SETS];
    assert_ok(tg__procrustes(moves, sets, SETS, POINTS, true));
    assert_near(cbrt(tg__determinant(&moves[0])), 3, 1e-4);
    for (int i = POINTS; i < SETS * POINTS; i++)
        assert_near(tg__distance(tg__load(sets[i]), tg__load(sets[i % POINTS])), 0, 1e-4);
}

TEST(a_sparse_pattern_takes_new_values)
{
    uint32_t places[][2] = {{0, 0}, {1, 1}, {0, 1}, {1, 1}};
    tgw_sparse *matrix;
    assert_ok(tgw_sparse_new(&matrix, 2, places, 4));
    for (int scale = 1; scale <= 2; scale++) {
        double x[2][2] = {{4, 2}, {7, 1}};
        assert_ok(tgw_sparse_factorise(matrix, (double[]){2 * scale, scale, scale, 2 * scale}));
        assert_ok(tgw_sparse_solve((double *)x, matrix, (double *)x, 2));
        assert_near(x[1][0], 2.0 / scale, 1e-12);
        assert_near(x[0][1], 1.0 / scale, 1e-12);
    }
    assert_fails(tgw_sparse_factorise(matrix, (double[4]){0}), TG_ERROR_INPUT, "singular");
    tgw_sparse_free(matrix);
}

RUN_TESTS(cmocka_unit_test(planted_modes_are_found_and_rows_rebuilt),
          cmocka_unit_test(equal_rows_have_no_modes),
          cmocka_unit_test(similar_sets_coincide_after_procrustes),
          cmocka_unit_test(a_sparse_pattern_takes_new_values))
