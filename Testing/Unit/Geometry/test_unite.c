#include "Geometry/repair.h"
#include "IO/Meshes/mesh_formats.h"
#include "testing.h"

enum {
    CELLS = 5
};

static void add(tg__mesh_builder *all, tg_mesh *mesh, bool inwards)
{
    if (inwards)
        tg__mesh_flip(mesh);
    assert_ok(tg__builder_append(all, mesh));
    tg_mesh_free(mesh);
}

static tg_mesh *box(double x, double y, double z, double to_x, double to_y, double to_z)
{
    return box_mesh(tg__vec_of(x, y, z), tg__vec_of(to_x, to_y, to_z));
}

static tg__mesh_builder nothing(void)
{
    return (tg__mesh_builder){.mesh = g_new0(tg_mesh, 1)};
}

/* Through an STL file, which joins the vertices that solids share. */
static tg_mesh_facts facts_of(const tg_mesh *mesh)
{
    g_autoptr(tg_mesh) read = NULL;
    tg_mesh_facts facts;
    assert_ok(tg_mesh_write(mesh, "all.stl"));
    assert_ok(tg_mesh_read(&read, "all.stl", NULL));
    assert_ok(tg_mesh_describe(&facts, read));
    assert_true(facts.closed);
    return facts;
}

typedef bool cells[CELLS + 2][CELLS + 2][CELLS + 2];

static tg_mesh *random_box(cells filled, bool value, tg__random *random)
{
    tg__vec low, high;
    for (int axis = 0; axis < 3; axis++) {
        low.at[axis] = 1 + floor(CELLS * tg__random_uniform(random));
        high.at[axis] =
            low.at[axis] + 1 + floor((CELLS + 1 - low.at[axis]) * tg__random_uniform(random));
    }
    for (int x = (int)low.x; x < high.x; x++)
        for (int y = (int)low.y; y < high.y; y++)
            for (int z = (int)low.z; z < high.z; z++)
                filled[x][y][z] = value;
    return box_mesh(low, high);
}

static void assert_like_cells(tg_mesh_facts facts, cells filled, int seed)
{
    double volume = 0, area = 0;
    for (int x = 0; x <= CELLS; x++)
        for (int y = 0; y <= CELLS; y++)
            for (int z = 0; z <= CELLS; z++) {
                bool own = filled[x][y][z];
                volume += own;
                area += (own != filled[x + 1][y][z]) + (own != filled[x][y + 1][z]) +
                        (own != filled[x][y][z + 1]);
            }
    require(facts.closed && fabs(facts.volume_mm3 - volume) < 0.01 &&
                fabs(facts.area_mm2 - area) < 0.02,
            "seed %d: %g mm3 and %g mm2, not %g and %g", seed, facts.volume_mm3, facts.area_mm2,
            volume, area);
}

static void turn_at_random(tg_mesh *mesh, tg__random *random)
{
    tg_transform move =
        tg__then(tg__random_rotation(random), tg__translation(tg__vec_of(20, -9, 3)));
    tg_mesh_transform(mesh, &move);
}

/* Boxes on a lattice share faces, edges and corners in every way; once turned, only nearly. */
TEST(boxes_unite_as_their_cells_do)
{
    for (int seed = 0; seed < 120; seed++) {
        tg__random random = {seed};
        g_auto(tg__mesh_builder) all = nothing();
        cells filled = {0};
        for (int i = 0; i < 2 + seed % 7; i++)
            add(&all, random_box(filled, true, &random), false);
        if (seed % 2)
            turn_at_random(all.mesh, &random);
        if (seed % 5 == 0)
            tg__mesh_flip(all.mesh);
        assert_like_cells(facts_of(all.mesh), filled, seed);
    }
}

TEST(negative_volumes_are_taken_away)
{
    for (int seed = 0; seed < 60; seed++) {
        tg__random random = {seed};
        g_auto(tg__mesh_builder) all = nothing();
        cells filled = {0};
        for (int i = 0; i < 6; i++)
            add(&all, random_box(filled, i < 4, &random), false);
        if (seed % 2)
            turn_at_random(all.mesh, &random);
        tg_mesh_facts facts;
        assert_ok(tg__mesh_subtract(&all.mesh, 4 * 12));
        assert_ok(tg_mesh_describe(&facts, all.mesh));
        assert_like_cells(facts, filled, seed);
    }
}

TEST(curved_solids_unite)
{
    g_autoptr(tg_mesh) ball = sphere_mesh(tg__vec_of(0, 0, 0), 10, 4);
    double volume = tg__mesh_volume(ball), area = tg__mesh_area(ball);
    for (int step = 0; step < 4; step++) {
        double apart = 0.5 + 5 * step;
        g_auto(tg__mesh_builder) two = nothing();
        add(&two, sphere_mesh(tg__vec_of(0, 0, 0), 10, 4), false);
        add(&two, sphere_mesh(tg__scale(tg__unit(tg__vec_of(1, 2, step)), apart), 10, 4), false);
        tg_mesh_facts facts = facts_of(two.mesh);
        assert_near(facts.area_mm2 / area, 1 + apart / 20, 1e-3);
        assert_near(facts.volume_mm3 / volume, 1 + 0.075 * apart - pow(apart, 3) / 16000, 1e-3);
        assert_int_equal(facts.pieces, 1);
    }
    g_auto(tg__mesh_builder) dome = nothing();
    add(&dome, sphere_mesh(tg__vec_of(0, 0, 0), 10, 4), false);
    add(&dome, box(-20, -20, -20, 20, 20, 0), false);
    assert_near(facts_of(dome.mesh).volume_mm3, 32000 + volume / 2, 0.05);
}

TEST(a_cavity_stays_and_a_buried_solid_goes)
{
    for (int variant = 0; variant < 4; variant++) {
        bool is_cavity = variant % 2;
        g_auto(tg__mesh_builder) all = nothing();
        add(&all, box(0, 0, 0, 10, 10, 5), false);
        add(&all, box(0, 0, 5, 10, 10, 10), false);
        add(&all, box(2, 2, 2, 8, 8, 8), is_cavity);
        add(&all, box(4, 4, 3, 5, 5, 4), false);
        if (variant > 1)
            tg__mesh_flip(all.mesh);
        tg_mesh_facts facts = facts_of(all.mesh);
        assert_near(facts.volume_mm3, is_cavity ? 1000 - 216 + 1 : 1000, 1e-3);
        assert_near(facts.area_mm2, is_cavity ? 600 + 216 + 6 : 600, 1e-3);
    }
}

TEST(an_insert_that_fills_its_cavity_leaves_no_surface)
{
    g_auto(tg__mesh_builder) all = nothing();
    add(&all, box(0, 0, 0, 10, 10, 10), false);
    add(&all, box(2, 2, 2, 8, 8, 8), true);
    add(&all, box(2, 2, 2, 8, 8, 8), false);
    assert_near(facts_of(all.mesh).area_mm2, 600, 1e-3);
}

TEST(two_sided_triangles_count_once)
{
    g_auto(tg__mesh_builder) all = nothing();
    for (int side = 0; side < 2; side++) {
        add(&all, box(0, 0, 0, 10, 10, 10), !side);
        add(&all, box(2, 2, 2, 8, 8, 8), side);
    }
    assert_near(facts_of(all.mesh).volume_mm3, 1000 - 216, 1e-3);
    g_auto(tg__mesh_builder) some = nothing();
    add(&some, box(0, 0, 0, 10, 10, 10), true);
    some.mesh->triangle_count = 5;
    add(&some, box(0, 0, 0, 10, 10, 10), false);
    assert_near(facts_of(some.mesh).volume_mm3, 1000, 1e-3);
}

TEST(solids_that_are_apart_and_open_sheets_are_left_as_they_are)
{
    g_auto(tg__mesh_builder) all = nothing();
    add(&all, box(0, 0, 0, 10, 10, 10), false);
    add(&all, box(10.01, 0, 0, 20, 10, 10), false);
    add(&all, box(5, 2, 2, 15, 8, 8), false);
    all.mesh->triangle_count -= 1;
    g_autoptr(tg_mesh) repaired = NULL;
    assert_ok(tg_mesh_copy(&repaired, all.mesh));
    assert_ok(tg__mesh_repair(&repaired));
    assert_int_equal(repaired->triangle_count, 35);
    assert_memory_equal(repaired->triangles, all.mesh->triangles, 35 * sizeof(uint32_t[3]));
}

RUN_TESTS(cmocka_unit_test(boxes_unite_as_their_cells_do),
          cmocka_unit_test(negative_volumes_are_taken_away), cmocka_unit_test(curved_solids_unite),
          cmocka_unit_test(a_cavity_stays_and_a_buried_solid_goes),
          cmocka_unit_test(an_insert_that_fills_its_cavity_leaves_no_surface),
          cmocka_unit_test(two_sided_triangles_count_once),
          cmocka_unit_test(solids_that_are_apart_and_open_sheets_are_left_as_they_are))
