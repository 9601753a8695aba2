#include "designs.h"

#include "Geometry/features.h"
#include "IO/Meshes/mesh_step.h"

#define WASHERS TEST_SOURCE_DIR "/Data/washers-in-inches.step"

/* As "planes spheres cylinders cones". */
static const char *census(const tg__features *features)
{
    int counts[TG_FIT_CONE + 1] = {0};
    for (size_t f = 0; f < features->count; f++)
        counts[features->each[f].shape.kind]++;
    return text_of("%d %d %d %d", counts[TG_FIT_PLANE], counts[TG_FIT_SPHERE],
                   counts[TG_FIT_CYLINDER], counts[TG_FIT_CONE]);
}

static const char *census_of(tg_mesh *taken)
{
    g_autoptr(tg_mesh) mesh = taken;
    g_autoptr(tg__features) features = NULL;
    assert_ok(tg__features_find(&features, mesh, NULL));
    return census(features);
}

static const tg__feature *named(const tg__features *features, const char *id)
{
    for (size_t f = 0; f < features->count; f++)
        if (strcmp(features->each[f].id, id) == 0)
            return &features->each[f];
    require(false, "there is no %s", id);
}

TEST(a_faceted_hole_has_the_diameter_through_its_vertices_and_keeps_its_id)
{
    for (int sections = 12; sections <= 192; sections *= 4) {
        g_autoptr(tg_mesh) block = gauge_block((gauge_faults){0}, sections);
        g_autoptr(tg__features) features = NULL;
        assert_ok(tg__features_find(&features, block, NULL));
        assert_string_equal(census(features), "7 1 3 1");
        const tg__feature *bore = named(features, "cylinder2");
        assert_near(2 * bore->shape.radius_mm, 4, 5e-4);
        assert_near(tg__distance(bore->shape.point, tg__vec_of(6, 7, 4)), 0, 1e-4);
        assert_true(bore->is_hollow && bore->arc_degrees == 360);
        assert_near(tg__cone_degrees(&named(features, "cone1")->shape), 2 * atan(0.25) * 180 / G_PI,
                    1e-3);
        assert_near(named(features, "sphere1")->shape.radius_mm, 3, 1e-4);
        assert_near(named(features, "plane1")->shape.direction.z, -1, 1e-9);
    }
}

TEST(features_are_found_at_any_pose)
{
    tg__random random = tg__random_stream(2, 0);
    for (int trial = 0; trial < 6; trial++) {
        tg_mesh *block = gauge_block((gauge_faults){0}, 20 + 15 * trial);
        tg_transform pose =
            tg__then(tg__random_rotation(&random), tg__translation(tg__vec_of(150, -80, 40)));
        tg_mesh_transform(block, &pose);
        assert_string_equal(census_of(block), "7 1 3 1");
    }
}

TEST(a_slotted_hole_is_one_feature_and_two_ears_have_two)
{
    for (int across = 0; across < 2; across++) {
        tg_mesh *block = box_mesh(tg__vec_of(-9, -9, 0), tg__vec_of(9, 9, 12));
        cut_away(&block, rod_mesh(6, 14, 36, tg__vec_of(0, 0, -1)));
        cut_away(&block, across ? box_mesh(tg__vec_of(-6, -10, 4), tg__vec_of(10, 10, 8))
                                : box_mesh(tg__vec_of(-6, -0.4, -1), tg__vec_of(10, 0.4, 13)));
        assert_string_equal(census_of(block), across ? "10 0 2 0" : "12 0 1 0");
    }
}

TEST(a_nut_trap_is_six_planes)
{
    assert_string_equal(census_of(rod_mesh(8, 5, 6, (tg__vec){0})), "8 0 0 0");
}

TEST(a_torus_and_an_organic_part_have_only_the_holes_drilled_in_them)
{
    double outline[24][2];
    for (int i = 0; i < 24; i++) {
        outline[i][0] = 10 + 3 * cos(G_PI * i / 12);
        outline[i][1] = 3 * sin(G_PI * i / 12);
    }
    assert_string_equal(census_of(turned_mesh((const double(*)[2])outline, 24, 60, (tg__vec){0})),
                        "0 0 0 0");
    g_autoptr(tg_mesh) guide = sphere_mesh((tg__vec){0}, 1, 5);
    for (size_t v = 0; v < guide->vertex_count; v++) {
        tg__vec p = tg__load(guide->vertices[v]);
        tg__store(guide->vertices[v], tg__scale(p, 12 + sin(3 * p.x + p.y) + cos(4 * p.z - p.y)));
    }
    g_autoptr(tg__features) before = NULL, after = NULL;
    assert_ok(tg__features_find(&before, guide, NULL));
    assert_string_equal(census(before), "0 0 0 0");
    cut_away(&guide, rod_mesh(2.2, 40, 24, tg__vec_of(7, 3, -20)));
    assert_ok(tg__features_find(&after, guide, NULL));
    assert_string_equal(census(after), "0 0 1 0");
    assert_near(2 * after->each[0].shape.radius_mm, 2.2, 1e-4);
}

/* Two placed copies of a washer of 1 inch, with a hole of 0.4 and a countersink of 0.1 at 90
 * degrees. */
TEST(step_gives_exact_faces_in_millimetres)
{
    g_autoptr(tg_mesh) mesh = NULL;
    g_autoptr(tg__faces) faces = NULL;
    g_autoptr(tg__features) features = NULL;
    assert_ok(tg__step_read(&mesh, &faces, WASHERS));
    assert_ok(tg__features_find(&features, mesh, faces));
    assert_string_equal(census(features), "4 0 4 2");
    assert_near(tg__cone_degrees(&named(features, "cone2")->shape), 90, 1e-9);
    assert_near(named(features, "cone2")->shape.point.x, 50.8, 1e-9);
    assert_near(named(features, "cone2")->shape.direction.z, 1, 1e-9);
    double volume = 2 * pow(25.4, 3) * G_PI * (0.2 * (0.25 - 0.04) - 0.01 * (0.2 + 0.1 / 3));
    json_t *info = parse_json(
        assert_exits(0, "tomogauge info '" WASHERS "' --json --reference-units inch").out);
    assert_near(number_at(info, "mesh.volume_mm3") / volume, 1, 5e-4);
    assert_exits(0, "tomogauge convert '" WASHERS "' washers.stl");
    assert_contains(assert_exits(2, "tomogauge convert washers.stl again.step").err, ".stl");
}

TEST(damaged_step_is_refused)
{
    const char *whole = read_text(WASHERS);
    write_text("short.step", text_of("%.*s", (int)strlen(whole) / 2, whole));
    write_text("other.stp", "solid part\n");
    assert_contains(assert_exits(1, "tomogauge info short.step").err,
                    "short.step: the model cannot be used");
    assert_contains(assert_exits(1, "tomogauge info other.stp").err, "export it again");
}

RUN_TESTS(cmocka_unit_test(a_faceted_hole_has_the_diameter_through_its_vertices_and_keeps_its_id),
          cmocka_unit_test(features_are_found_at_any_pose),
          cmocka_unit_test(a_slotted_hole_is_one_feature_and_two_ears_have_two),
          cmocka_unit_test(a_nut_trap_is_six_planes),
          cmocka_unit_test(a_torus_and_an_organic_part_have_only_the_holes_drilled_in_them),
          cmocka_unit_test(step_gives_exact_faces_in_millimetres),
          cmocka_unit_test(damaged_step_is_refused))
