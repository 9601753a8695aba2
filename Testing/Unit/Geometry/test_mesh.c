#include "testing.h"

static tg_mesh_facts facts_of(const tg_mesh *mesh)
{
    tg_mesh_facts facts;
    assert_ok(tg_mesh_describe(&facts, mesh));
    return facts;
}

TEST(refining_and_mirroring_keep_the_solid)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(1, 2, 30)), fine = NULL;
    assert_ok(tg__mesh_refine(&fine, box, 0.2));
    tg_transform mirror = tg__scaling(tg__vec_of(-1, 1, 1));
    tg_mesh_transform(fine, &mirror);
    tg_mesh_facts facts = facts_of(fine);
    assert_near(facts.volume_mm3, 60, 1e-4);
    assert_near(facts.area_mm2, 184, 1e-4);
    assert_int_equal(facts.genus, 0);
    assert_between(fine->vertex_count, 0.5 * 184 / 0.04, 8 * 184 / 0.04);
}

TEST(a_missing_triangle_opens_a_mesh)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 1, 3);
    assert_int_equal(sphere->vertex_count, 642);
    sphere->triangle_count--;
    tg_mesh_facts facts = facts_of(sphere);
    assert_true(!facts.closed && isnan(facts.volume_mm3));
    assert_int_equal(facts.border_edges, 3);
    assert_int_equal(facts.pieces, 1);
}

TEST(only_laplacian_smoothing_shrinks)
{
    for (int kind = 0; kind < 2; kind++) {
        g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(100, 0, 0), 5, 4);
        double before = facts_of(sphere).volume_mm3;
        assert_ok(tg_mesh_smooth(sphere, kind, 20));
        double kept = facts_of(sphere).volume_mm3 / before;
        if (kind == TG_SMOOTHING_LAPLACIAN)
            assert_between(kept, 0.8, 0.97);
        else
            assert_near(kept, 1, 0.003);
    }
}

TEST(coarser_meshes_keep_the_shape)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 5, 5), coarse = NULL, fewer = NULL;
    g_autofree uint32_t *merged_into = g_new(uint32_t, sphere->vertex_count);
    assert_ok(tg__mesh_coarsen(&coarse, merged_into, sphere, tg__mesh_area(sphere), 1500));
    assert_between(coarse->vertex_count, 700, 1500);
    assert_near(facts_of(coarse).volume_mm3, 523.6, 8);
    assert_ok(tg_mesh_decimate(&fewer, sphere, 1000));
    assert_between(fewer->triangle_count, 900, 1000);
    assert_near(facts_of(fewer).volume_mm3, 523.6, 5);
}

TEST(a_rigid_fit_recovers_a_pose)
{
    tg__random random = tg__random_stream(6, 0);
    tg_transform pose =
        tg__then(tg__random_rotation(&random), tg__translation(tg__vec_of(5, -7, 90)));
    g_autoptr(tg_mesh) from = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(2, 4, 8)), to = NULL;
    assert_ok(tg_mesh_copy(&to, from));
    tg_mesh_transform(to, &pose);
    tg_transform found, frame;
    double variances[3];
    assert_ok(tg__rigid_fit(&found, from->vertices, to->vertices, 8, false));
    tg_transform nothing = tg__then(found, tg__inverse(pose));
    for (int i = 0; i < 16; i++)
        assert_near(nothing.m[i / 4][i % 4], i / 4 == i % 4, 1e-4);
    assert_ok(tg__principal_frame(&frame, variances, to->vertices, NULL, 8));
    assert_near(variances[0], 16, 1e-3);
    assert_near(variances[2], 1, 1e-3);
    assert_near(tg__determinant(&frame), 1, 1e-9);
}

TEST(a_rigid_fit_scales_but_never_mirrors)
{
    g_autoptr(tg_mesh) from = box_mesh(tg__vec_of(900, 0, 0), tg__vec_of(902, 4, 8)), to = NULL;
    tg_transform found, mirror = tg__scaling(tg__vec_of(-3, 3, 3));
    assert_ok(tg_mesh_copy(&to, from));
    tg_mesh_transform(to, &mirror);
    assert_ok(tg__rigid_fit(&found, from->vertices, to->vertices, 8, true));
    /* The thinnest axis is the one left the wrong way round. */
    for (int axis = 0; axis < 3; axis++)
        assert_near(found.m[axis][axis], 3, 1e-9);
    assert_near(tg__apply(&found, tg__vec_of(901, 2, 4)).x, -2703, 1e-6);
}

TEST(a_rigid_fit_of_a_line_turns_least)
{
    float from[2][3] = {{0, 0, 0}, {1, 2, 2}}, to[2][3] = {{5, 5, 5}, {7, 4, 5}};
    tg_transform found;
    assert_ok(tg__rigid_fit(&found, from, to, 2, false));
    tg__vec axis = tg__cross(tg__vec_of(1, 2, 2), tg__vec_of(2, -1, 0));
    assert_near(tg__distance(tg__apply_to_direction(&found, axis), axis), 0, 1e-2);
    assert_near(found.m[0][0] + found.m[1][1] + found.m[2][2], 1, 1e-3); /* a right angle */
}

RUN_TESTS(cmocka_unit_test(a_rigid_fit_scales_but_never_mirrors),
          cmocka_unit_test(a_rigid_fit_of_a_line_turns_least),
          cmocka_unit_test(refining_and_mirroring_keep_the_solid),
          cmocka_unit_test(a_missing_triangle_opens_a_mesh),
          cmocka_unit_test(only_laplacian_smoothing_shrinks),
          cmocka_unit_test(coarser_meshes_keep_the_shape),
          cmocka_unit_test(a_rigid_fit_recovers_a_pose))
