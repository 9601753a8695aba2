#include "testing.h"

#include "Geometry/field.h"
#include "Shape/repair.h"

typedef bool (*solid)(tg__vec p);

static tg_mesh *surface_of(solid inside)
{
    tg_grid grid = tg_grid_make(48, 48, 48, 1);
    g_autoptr(tg__mask) mask = NULL;
    assert_ok(tg__mask_new(&mask, &grid));
    for (int i = 0; i < 48 * 48 * 48; i++) {
        int x = i % 48, y = i / 48 % 48, z = i / 48 / 48;
        if (inside(tg__vec_of(x - 24, y - 24, z - 24)))
            tg__row_fill(tg__mask_row(mask, y, z), x, x + 1);
    }
    tg_mesh *mesh;
    assert_ok(tg__isosurface(&mesh, mask, NULL));
    return mesh;
}

static tg__repairs repaired(const tg_mesh *mesh)
{
    g_autoptr(tg_mesh) sound = NULL;
    tg__repairs repairs;
    tg_mesh_facts facts;
    assert_ok(tg__repair(&sound, &repairs, mesh, NULL));
    assert_ok(tg_mesh_describe(&facts, sound));
    assert_true(facts.closed && facts.genus == 0 && facts.pieces == 1 && facts.volume_mm3 > 0);
    assert_int_equal(sound->triangle_count + 4, 2 * sound->vertex_count);
    return repairs;
}

static void assert_refused(solid inside, const char *reason)
{
    g_autoptr(tg_mesh) mesh = surface_of(inside), sound = NULL;
    tg__repairs repairs;
    assert_fails(tg__repair(&sound, &repairs, mesh, NULL), TG_ERROR_INPUT, reason);
}

static bool flawed_ball(tg__vec p)
{
    bool tunnel = p.y == 0 && p.z == 11, cavity = tg__length(p) < 3;
    bool bridge = p.z == 0 && p.x < 0 && fabs(hypot(p.x + 14, p.y) - 4) < 0.8;
    bool speck = tg__distance(p, tg__vec_of(20, 0, 0)) < 1.5;
    return (tg__length(p) < 14 && !tunnel && !cavity) || bridge || speck;
}

static bool ring(tg__vec p)
{
    return hypot(hypot(p.x, p.y) - 13, p.z) < 6;
}

static bool thin_ring(tg__vec p)
{
    return hypot(hypot(p.x, p.y) - 20, p.z) < 1.5;
}

static bool two_balls(tg__vec p)
{
    return hypot(fabs(p.x) - 12, hypot(p.y, p.z)) < 8;
}

static uint64_t roughness_seed;

static bool rough_ball(tg__vec p)
{
    tg__random random =
        tg__random_stream(roughness_seed, (uint64_t)(1e6 + p.x + 48 * p.y + 2304 * p.z));
    return tg__length(p) < 8 + 1.6 * tg__random_uniform(&random);
}

TEST(slips_are_counted_and_mended)
{
    g_autoptr(tg_mesh) mesh = surface_of(flawed_ball);
    tg__repairs repairs = repaired(mesh);
    assert_true(repairs.pieces == 1 && repairs.cavities == 1 && repairs.handles == 2);
    assert_between(repairs.largest_move_mm, 7, 13);
    assert_between(repairs.mean_move_mm, 0.01, 0.4);
}

TEST(a_sound_mesh_is_left_alone_and_a_hole_is_capped)
{
    g_autoptr(tg_mesh) mesh = sphere_mesh(tg__vec_of(5, 0, 0), 10, 3);
    assert_false(repaired(mesh).changed);
    mesh->triangle_count -= 4;
    tg__repairs repairs = repaired(mesh);
    assert_int_equal(repairs.holes, 1);
    assert_between(repairs.largest_move_mm, 0, 1);
}

TEST(a_doubled_triangle_is_mended)
{
    g_autoptr(tg_mesh) mesh = sphere_mesh(tg__vec_of(0, 0, 0), 10, 3);
    memcpy(mesh->triangles[900], mesh->triangles[0], sizeof *mesh->triangles);
    assert_true(repaired(mesh).changed);
}

TEST(rough_surfaces_become_spheres)
{
    size_t handles = 0;
    for (roughness_seed = 0; roughness_seed < 8; roughness_seed++) {
        g_autoptr(tg_mesh) mesh = surface_of(rough_ball);
        tg__repairs repairs = repaired(mesh);
        handles += repairs.handles;
        assert_between(repairs.largest_move_mm, 0, 2.5);
    }
    assert_true(handles > 0);
}

TEST(real_rings_and_pairs_are_refused)
{
    assert_refused(ring, "genus 1");
    assert_refused(thin_ring, "genus 1");
    assert_refused(two_balls, "several large pieces");
}

RUN_TESTS(cmocka_unit_test(slips_are_counted_and_mended),
          cmocka_unit_test(a_sound_mesh_is_left_alone_and_a_hole_is_capped),
          cmocka_unit_test(a_doubled_triangle_is_mended),
          cmocka_unit_test(rough_surfaces_become_spheres),
          cmocka_unit_test(real_rings_and_pairs_are_refused))
