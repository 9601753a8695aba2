#include "testing.h"

#include "Geometry/field.h"
#include "Geometry/intersections.h"
#include "Geometry/repair.h"

static size_t crossing_triangles(const tg_mesh *mesh)
{
    g_autoptr(tg__search) search = NULL;
    g_autofree bool *crosses = g_new(bool, mesh->triangle_count);
    size_t count;
    assert_ok(tg__search_new(&search, mesh));
    assert_ok(tg__find_self_intersections(crosses, &count, search));
    return count;
}

static tg_mesh *joined(const tg_mesh *a, const tg_mesh *b)
{
    tg_mesh *both;
    assert_ok(tg_mesh_new(&both, a->vertex_count + b->vertex_count,
                          a->triangle_count + b->triangle_count));
    memcpy(both->vertices, a->vertices, a->vertex_count * sizeof *a->vertices);
    memcpy(both->vertices + a->vertex_count, b->vertices, b->vertex_count * sizeof *b->vertices);
    memcpy(both->triangles, a->triangles, a->triangle_count * sizeof *a->triangles);
    for (size_t t = 0; t < b->triangle_count; t++)
        for (int corner = 0; corner < 3; corner++)
            both->triangles[a->triangle_count + t][corner] =
                b->triangles[t][corner] + a->vertex_count;
    return both;
}

TEST(the_triangles_that_cross_are_those_along_the_cut)
{
    g_autoptr(tg_mesh) ball = sphere_mesh(tg__vec_of(0, 0, 0), 5, 4),
                       slab = box_mesh(tg__vec_of(-30, -9, 1.234), tg__vec_of(9, 40, 20)),
                       both = joined(ball, slab);
    assert_int_equal(crossing_triangles(ball) + crossing_triangles(slab), 0);
    size_t cut = 0;
    for (size_t t = 0; t < ball->triangle_count; t++) {
        int above = 0;
        for (int corner = 0; corner < 3; corner++)
            above += tg__corner(ball, t, corner).z > 1.234F;
        cut += above % 3 != 0;
    }
    assert_between(crossing_triangles(both), cut + 1, cut + 2);
}

/* Smoothed noise: many handles, specks, cavities and walls that all but touch. */
static tg_mesh *sponge(uint64_t seed)
{
    tg_grid grid = tg_grid_make(16, 16, 16, 0.5);
    g_autoptr(tg_volume) noise = NULL, smooth = NULL;
    g_autoptr(tg__mask) mask = NULL;
    assert_ok(tg_volume_new(&noise, &grid, TG_FLOAT32));
    tg__random random = tg__random_stream(seed, 0);
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++)
        ((float *)noise->voxels)[i] = (float)tg__random_normal(&random);
    tg__field field = tg__volume_field(noise);
    assert_ok(tg__smooth_volume(&smooth, &field, &grid, (double[]){0.8, 0.8, 0.8}, TG_FLOAT32));
    field = tg__volume_field(smooth);
    tg_mesh *mesh;
    assert_ok(tg__field_mask(&mask, &field, &grid));
    assert_ok(tg__isosurface(&mesh, mask, &field));
    return mesh;
}

static void assert_same_topology(const tg_mesh *mesh, const tg_mesh_facts *before)
{
    g_autoptr(tg_mesh) read = NULL;
    tg_mesh_facts after;
    assert_ok(tg_mesh_write(mesh, "round-trip.stl"));
    assert_ok(tg_mesh_read(&read, "round-trip.stl", NULL));
    assert_ok(tg_mesh_describe(&after, read));
    assert_int_equal(read->vertex_count, mesh->vertex_count);
    assert_int_equal(read->triangle_count, mesh->triangle_count);
    assert_true(after.closed && !after.non_manifold_edges);
    assert_int_equal(after.genus, before->genus);
    assert_int_equal(after.pieces, before->pieces);
    assert_int_equal(crossing_triangles(read), 0);
}

TEST(a_sponge_stays_sound_however_far_it_is_smoothed_and_decimated)
{
    for (uint64_t seed = 0; seed < 2; seed++) {
        g_autoptr(tg_mesh) mesh = sponge(seed), fewer = NULL, fewest = NULL;
        tg_mesh_facts before;
        assert_ok(tg_mesh_describe(&before, mesh));
        assert_true(before.genus > 10);
        assert_ok(tg_mesh_smooth(mesh, seed ? TG_SMOOTHING_LAPLACIAN : 0, 40));
        assert_same_topology(mesh, &before);
        assert_ok(tg_mesh_decimate(&fewer, mesh, mesh->triangle_count / 4));
        assert_near(fewer->triangle_count, mesh->triangle_count / 4.0, 20);
        assert_same_topology(fewer, &before);
        assert_ok(tg_mesh_decimate(&fewest, fewer, 4));
        assert_between(fewest->triangle_count, 4 * before.genus, mesh->triangle_count / 8.0);
        assert_same_topology(fewest, &before);
    }
}

TEST(a_thin_shell_s_sides_do_not_pass_through_each_other)
{
    g_autoptr(tg_mesh) outer = sphere_mesh(tg__vec_of(0, 0, 0), 10, 4),
                       inner = sphere_mesh(tg__vec_of(0, 0, 0), 9.9, 3), fewer = NULL;
    tg__mesh_flip(inner);
    g_autoptr(tg_mesh) shell = joined(outer, inner);
    assert_ok(tg_mesh_decimate(&fewer, shell, 600));
    assert_int_equal(crossing_triangles(fewer), 0);
    assert_between(fewer->triangle_count, 590, 1500);
}

TEST(flat_faces_sharp_edges_and_borders_keep_their_places)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(100, 0, 0), tg__vec_of(108, 6, 4)), fine = NULL,
                       open = NULL, fewer = NULL;
    assert_ok(tg__mesh_refine(&fine, box, 0.5));
    g_autofree bool *keep = g_new(bool, fine->triangle_count);
    for (size_t t = 0; t < fine->triangle_count; t++)
        keep[t] = tg__triangle_centre(fine, t).z < 3.9999;
    assert_ok(tg__mesh_subset(&open, NULL, fine, keep));
    assert_ok(tg_mesh_decimate(&fewer, open, 60));
    tg_mesh_facts facts;
    assert_ok(tg_mesh_describe(&facts, fewer));
    assert_between(fewer->triangle_count, 58, 60);
    assert_near(facts.area_mm2, 48 + 28 * 4, 0.1);
    assert_int_equal(facts.non_manifold_edges, 0);
    assert_int_equal(2 * fewer->vertex_count - fewer->triangle_count - facts.border_edges, 2);
}

TEST(the_command_says_how_far_it_moved_and_where_it_stopped)
{
    g_autoptr(tg_mesh) ball = sphere_mesh(tg__vec_of(0, 0, 0), 10, 4), fewer = NULL,
                       porous = sponge(3);
    tg_surface_options options;
    tg_surface_change change;
    tg_surface_options_init(&options);
    options.triangles = 500;
    assert_ok(tg_surface_make(&fewer, &change, &(tg_input){.mesh = ball}, &options));
    /* Edges of 2.4 mm on this ball leave about 0.1 mm between a face's middle and its corners. */
    assert_between(change.greatest_mm, 0.04, 0.2);
    assert_between(change.mean_mm, 0.01, change.greatest_mm);
    assert_near(tg__mesh_volume(fewer) / tg__mesh_volume(ball), 1, 0.01);
    assert_ok(tg_mesh_write(porous, "sponge.ply"));
    run ran = assert_exits(0, "tomogauge mesh sponge.ply --triangles 20 --out fewer.stl");
    assert_contains(ran.err, "triangles, not 20");
    assert_contains(ran.out, "The surface moved by");
}

RUN_TESTS(cmocka_unit_test(the_triangles_that_cross_are_those_along_the_cut),
          cmocka_unit_test(a_sponge_stays_sound_however_far_it_is_smoothed_and_decimated),
          cmocka_unit_test(a_thin_shell_s_sides_do_not_pass_through_each_other),
          cmocka_unit_test(flat_faces_sharp_edges_and_borders_keep_their_places),
          cmocka_unit_test(the_command_says_how_far_it_moved_and_where_it_stopped))
