/* Meshes large enough for threads to share, whose topology is known by construction. */
#include "testing.h"

enum {
    AROUND = 200,
    ACROSS = 60,
    RINGS = 3,
    RING_VERTICES = AROUND * ACROSS
};
static const double RING_RADIUS = 10, TUBE_RADIUS = 2;

static void put_ring(tg_mesh *mesh, int ring)
{
    for (int i = 0; i < AROUND; i++)
        for (int j = 0; j < ACROSS; j++) {
            double u = 2 * G_PI * i / AROUND, v = 2 * G_PI * j / ACROSS;
            double radius = RING_RADIUS + TUBE_RADIUS * cos(v);
            uint32_t corners[4];
            for (int n = 0; n < 4; n++)
                corners[n] =
                    ring * RING_VERTICES + (i + n % 2) % AROUND * ACROSS + (j + n / 2) % ACROSS;
            tg__store(mesh->vertices[corners[0]], tg__vec_of(radius * cos(u), radius * sin(u),
                                                             TUBE_RADIUS * sin(v) + 5 * ring));
            uint32_t both[2][3] = {{corners[0], corners[1], corners[3]},
                                   {corners[0], corners[3], corners[2]}};
            memcpy(mesh->triangles[2 * corners[0]], both, sizeof both);
        }
}

static tg_mesh *rings(bool shuffled)
{
    tg_mesh *mesh;
    assert_ok(tg_mesh_new(&mesh, RINGS * RING_VERTICES, 2 * RINGS * RING_VERTICES));
    for (int ring = 0; ring < RINGS; ring++)
        put_ring(mesh, ring);
    tg__random random = tg__random_stream(3, 0);
    for (size_t t = mesh->triangle_count - 1; shuffled && t > 0; t--) {
        uint32_t kept[3], *other = mesh->triangles[tg__random_below(&random, t)];
        memcpy(kept, other, sizeof kept);
        memcpy(other, mesh->triangles[t], sizeof kept);
        memcpy(mesh->triangles[t], kept, sizeof kept);
    }
    return mesh;
}

static void assert_rings(const tg_mesh *mesh)
{
    tg_mesh_facts facts;
    assert_ok(tg_mesh_describe(&facts, mesh));
    assert_true(facts.closed);
    assert_int_equal(facts.pieces, RINGS);
    assert_int_equal(facts.genus, RINGS);
    assert_near(facts.volume_mm3 / (RINGS * 2 * pow(G_PI * TUBE_RADIUS, 2) * RING_RADIUS), 1,
                0.003);
}

TEST(edges_are_the_same_at_any_thread_count)
{
    for (int shuffled = 0; shuffled < 2; shuffled++) {
        g_autoptr(tg_mesh) mesh = rings(shuffled);
        g_autoptr(tg__edges) alone = NULL, shared = NULL;
        tg_set_threads(1);
        assert_ok(tg__edges_find(&alone, mesh));
        tg_set_threads(3);
        assert_ok(tg__edges_find(&shared, mesh));
        assert_int_equal(shared->count, 3 * mesh->vertex_count);
        assert_int_equal(tg__edges_used(shared, 2, 2), shared->count);
        assert_memory_equal(shared->ends, alone->ends, alone->count * sizeof *alone->ends);
        assert_memory_equal(shared->of_side, alone->of_side, 12 * mesh->triangle_count);
        for (size_t side = 0; side < 3 * mesh->triangle_count; side++)
            assert_true(shared->first_side[shared->of_side[side]] <= side);
        assert_rings(mesh);
    }
}

TEST(a_badly_wound_soup_is_mended_alike_at_any_thread_count)
{
    for (int shuffled = 0; shuffled < 2; shuffled++) {
        g_autoptr(tg_mesh) mesh = rings(shuffled), alone = NULL, shared = NULL;
        for (size_t t = 0; t < mesh->triangle_count; t++)
            if ((mesh->triangles[t][0] < RING_VERTICES) != (t % 97 == 0))
                tg__flip_triangle(mesh->triangles[t]);
        tg_set_threads(3);
        assert_ok(tg_mesh_write(mesh, "rings.stl"));
        assert_ok(tg_mesh_read(&shared, "rings.stl", NULL));
        assert_int_equal(shared->vertex_count, mesh->vertex_count);
        assert_rings(shared);
        tg_set_threads(1);
        assert_ok(tg_mesh_read(&alone, "rings.stl", NULL));
        assert_memory_equal(shared->vertices, alone->vertices, 12 * mesh->vertex_count);
        assert_memory_equal(shared->triangles, alone->triangles, 12 * mesh->triangle_count);
    }
}

TEST(blocks_are_written_in_order)
{
    g_autoptr(tg_mesh) mesh = rings(true);
    tg_set_threads(3);
    for (const char *const *name = (const char *[]){"r.ply", "r.obj", "r.msh", NULL}; *name;
         name++) {
        g_autoptr(tg_mesh) again = NULL;
        assert_ok(tg_mesh_write(mesh, *name));
        assert_ok(tg_mesh_read(&again, *name, NULL));
        assert_memory_equal(again->vertices, mesh->vertices, 12 * mesh->vertex_count);
        assert_memory_equal(again->triangles, mesh->triangles, 12 * mesh->triangle_count);
    }
}

RUN_TESTS(cmocka_unit_test(edges_are_the_same_at_any_thread_count),
          cmocka_unit_test(a_badly_wound_soup_is_mended_alike_at_any_thread_count),
          cmocka_unit_test(blocks_are_written_in_order))
