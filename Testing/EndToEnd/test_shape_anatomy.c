/* Shape models of what is no sphere, of both sides, with groups and with carried points. */
#include "populations.h"

#include "Geometry/search.h"
#include "IO/files.h"
#include "Report/json.h"

enum {
    SUBJECTS = 4,
    AROUND = 48,
    ACROSS = 14
};

/* A ring that is thick on one side and thin on the other, as a vertebra is, with a knob on top. It
 * grows longer with `subject`. Equal angles correspond. */
static tg__vec ring_point(int subject, double around, double across)
{
    double knob = exp(4 * (cos(around - 1.2) + sin(across) - 2));
    double tube = 4.5 + 3 * cos(around) + 4 * knob, radius = 16 + tube * cos(across);
    tg_transform pose = pose_of(subject);
    return tg__apply(&pose, tg__vec_of((1 + 0.12 * subject) * radius * cos(around),
                                       radius * sin(around), tube * sin(across)));
}

/* With fewer `rows` than ACROSS it is an open band. */
static void write_ring(const char *folder, int subject, int rows)
{
    g_autoptr(tg_mesh) mesh = NULL;
    assert_ok(tg_mesh_new(&mesh, AROUND * ACROSS, 2 * AROUND * rows));
    for (uint32_t v = 0; v < AROUND * ACROSS; v++) {
        uint32_t i = v % AROUND, j = v / AROUND, next = (i + 1) % AROUND + j * AROUND,
                 up = (j + 1) % ACROSS * AROUND;
        tg__store(mesh->vertices[v],
                  ring_point(subject, 2 * G_PI * i / AROUND, 2 * G_PI * j / ACROSS));
        if ((int)j < rows)
            memcpy(mesh->triangles[2 * v],
                   (uint32_t[]){v, next, up + next % AROUND, v, up + next % AROUND, up + i},
                   2 * sizeof *mesh->triangles);
    }
    g_mkdir_with_parents(folder, 0777);
    assert_ok(tg_mesh_write(mesh, text_of("%s/%d.ply", folder, subject)));
}

static void assert_points_are_carried(const char *folder, double margin_mm)
{
    for (int s = 1; s < SUBJECTS; s++) {
        g_autoptr(tg_points) carried = NULL;
        assert_ok(tg_points_read(&carried, text_of("%s/points/%d.mrk.json", folder, s)));
        assert_string_equal(carried->names[1], "thin side");
        tg__vec truth[] = {ring_point(s, 1.2, G_PI / 2), ring_point(s, G_PI, 1)};
        for (int i = 0; i < 2; i++)
            assert_near(tg__distance(tg__load_doubles(carried->positions_mm[i]), truth[i]), 0,
                        margin_mm);
    }
}

static void write_points(void)
{
    tg__vec knob = ring_point(0, 1.2, G_PI / 2), thin = ring_point(0, G_PI, 1);
    write_text("0.csv", text_of("name,x,y,z\nknob,%g,%g,%g\nthin side,%g,%g,%g\n", knob.x, knob.y,
                                knob.z, thin.x, thin.y, thin.z));
}

TEST(a_shared_ring_is_kept_and_points_follow)
{
    for (int s = 0; s < SUBJECTS; s++)
        write_ring("rings", s, ACROSS);
    write_points();
    run ran =
        assert_exits(0, "tomogauge shape build rings --landmarks 500 --points 0.csv --out model");
    assert_string_equal(ran.err, "");
    json_t *results = read_json("model/results.json");
    assert_int_equal(number_at(results, "topology.genus"), 1);
    assert_near(number_at(results, "landmarks"), 500, 25);
    assert_between(number_at(results, "quality.after.compactness.1"), 0.9, 1);
    assert_between(number_at(results, "quality.after.total_variance_mm2"), 0,
                   number_at(results, "quality.before.total_variance_mm2"));
    assert_points_are_carried("model", 3);

    g_auto(GStrv) cells = g_strsplit(strstr(read_text("model/scores.csv"), "\n3,"), ",", 3);
    assert_exits(0, "tomogauge shape project model rings/3.ply --modes 1 --out scored");
    assert_near(number_at(read_json("scored/results.json"), "scores_sd.0"),
                g_ascii_strtod(cells[1], NULL), 0.2);
    assert_exits(0, "tomogauge shape sample model --scores 2 --out sampled.ply");
    assert_contains(
        assert_exits(2, "tomogauge shape build rings --points 0.csv --points-on x --out no").err,
        "no subject is called 'x'");
}

TEST(open_surfaces_stay_open)
{
    for (int s = 0; s < SUBJECTS; s++)
        write_ring("bands", s, ACROSS / 2);
    write_points();
    assert_exits(0, "tomogauge shape build bands --landmarks 300 --points 0.csv --out open");
    assert_true(json_is_false(json_at(read_json("open/results.json"), "topology.closed")));
    assert_points_are_carried("open", 3);
}

TEST(a_shared_piece_is_kept_and_a_stray_one_is_not)
{
    g_mkdir_with_parents("pairs", 0777);
    for (int s = 0; s < 3; s++) {
        g_autoptr(GString) text = g_string_new(NULL);
        const double balls[][4] = {{0, 0, 0, 10}, {19 + s, 0, 0, 5}, {0, 16, 0, 3}};
        for (int b = 0; b < (s == 1 ? 3 : 2); b++) {
            g_autoptr(tg_mesh) ball = sphere_mesh(tg__load_doubles(balls[b]), balls[b][3], 2);
            for (size_t v = 0; v < ball->vertex_count; v++)
                g_string_append_printf(text, "v %g %g %g\n", ball->vertices[v][0],
                                       ball->vertices[v][1], ball->vertices[v][2]);
            for (size_t t = 0; t < ball->triangle_count; t++)
                g_string_append_printf(text, "f %u %u %u\n", 162 * b + 1 + ball->triangles[t][0],
                                       162 * b + 1 + ball->triangles[t][1],
                                       162 * b + 1 + ball->triangles[t][2]);
        }
        write_text(text_of("pairs/%d.obj", s), text->str);
    }
    run ran = assert_exits(0, "tomogauge shape build pairs --landmarks 200 --out pair");
    assert_contains(ran.err, "1.obj: repaired 1 stray piece");
    assert_contains(ran.out, "2 pieces, genus 0");
}

static void write_chiral_pears(void)
{
    write_pears("pears", 6, 3);
    for (int s = 1; s < 6; s += 3) {
        g_autoptr(tg_mesh) mesh = mesh_at(text_of("pears/%d.ply", s));
        tg_transform mirror = tg__scaling(tg__vec_of(1, -1, 1));
        tg_mesh_transform(mesh, &mirror);
        assert_ok(tg_mesh_write(mesh, text_of("pears/%d.ply", s)));
    }
}

TEST(mirror_images_are_named_and_keep_their_own_frames)
{
    write_chiral_pears();
    const char *line = "tomogauge shape build pears --landmarks 162 --iterations 12 --out sided";
    assert_contains(assert_exits(0, "%s", line).err, "mirrored to match: 1, 4 ");
    g_autoptr(tg_mesh) given = mesh_at("pears/4.ply"), found = mesh_at("sided/surfaces/4.ply");
    g_autoptr(tg__search) search = NULL;
    tg__hit hits[162];
    assert_ok(tg__search_new(&search, given));
    assert_ok(tg__search_closest(hits, search, found->vertices, NULL, 162, INFINITY));
    for (int v = 0; v < 162; v++)
        assert_near(hits[v].distance, 0, 0.01);
    assert_true(tg__mesh_volume(found) > 0);
    double matched = number_at(read_json("sided/results.json"), "quality.after.total_variance_mm2");
    assert_contains(assert_exits(0, "tomogauge shape project sided pears/1.ply --out scored").err,
                    "mirrored");
    assert_string_equal(assert_exits(0, "%s --keep-sides", line).err, "");
    assert_between(
        matched, 0,
        0.8 * number_at(read_json("sided/results.json"), "quality.after.total_variance_mm2"));
}

/* The odd ones are longer. The last four are larger, and so is their age. */
static void write_two_groups(void)
{
    g_mkdir_with_parents("two", 0777);
    for (int s = 0; s < 10; s++) {
        g_autoptr(tg_mesh) mesh = pear_mesh(1, 2);
        tg__random random = tg__random_stream(s, 1);
        tg__vec factors = tg__vec_of(s % 2 ? 1.15 : 1, 1, 1);
        for (int axis = 0; axis < 3; axis++)
            factors.at[axis] *= (s < 6 ? 1 : 1.5) * (1 + 0.01 * tg__random_normal(&random));
        tg_transform stretch = tg__scaling(factors);
        tg_mesh_transform(mesh, &stretch);
        assert_ok(tg_mesh_write(mesh, text_of("two/%d.ply", s)));
    }
}

static json_t *tested(const char *header, const char *row_format)
{
    g_autoptr(GString) table = g_string_new(header);
    for (int s = 0; s < 10; s++) {
        g_autoptr(GString) row = g_string_new(row_format);
        g_string_replace(row, "NAME", text_of("%d", s), 0);
        g_string_replace(row, "GROUP", s % 2 ? "long" : "short", 0);
        g_string_replace(row, "AGE", text_of("%d", s < 6 ? 10 + s : 30 + s), 0);
        g_string_append(table, row->str);
    }
    write_text("groups.csv", table->str);
    assert_exits(0, "tomogauge shape build two --landmarks 162 --iterations 0 --groups groups.csv "
                    "--out grouped");
    return json_at(read_json("grouped/results.json"), "groups");
}

TEST(groups_differ_in_shape_and_ages_in_size)
{
    write_two_groups();
    json_t *groups = tested("Age;Name;Group\r\n", "AGE;NAME.ply;GROUP\r\n");
    assert_between(number_at(groups, "p_value"), 0, 0.02);
    assert_between(number_at(groups, "means.1.size_mm") / number_at(groups, "means.0.size_mm"),
                   1.05, 1.15);
    assert_near(number_at(groups, "accuracy"), 1, 1e-9);
    assert_between(number_at(groups, "significant_share"), 0.1, 1);
    g_autoptr(tg_mesh) first = mesh_at("grouped/groups/mean-1.ply"),
                       second = mesh_at("grouped/groups/mean-2.ply");
    tg_mesh_facts a, b;
    assert_ok(tg_mesh_describe(&a, first));
    assert_ok(tg_mesh_describe(&b, second));
    assert_near((b.high_mm[0] - b.low_mm[0]) / (b.high_mm[1] - b.low_mm[1]) /
                    ((a.high_mm[0] - a.low_mm[0]) / (a.high_mm[1] - a.low_mm[1])),
                1.15, 0.04);

    json_t *ages = tested("name,age,length\n", "NAME,AGE,GROUP\n");
    assert_string_equal(json_string_value(json_at(ages, "kind")), "regression");
    assert_between(number_at(ages, "p_value"), 0.05, 1);
    assert_between(number_at(ages, "size.p_value"), 0, 0.01);

    write_text("groups.csv", "name,group\n0,a\n1,b\n");
    assert_contains(assert_exits(1, "tomogauge shape build two --groups groups.csv --out no").err,
                    "no row for 2");
}

RUN_TESTS(cmocka_unit_test(a_shared_ring_is_kept_and_points_follow),
          cmocka_unit_test(open_surfaces_stay_open),
          cmocka_unit_test(a_shared_piece_is_kept_and_a_stray_one_is_not),
          cmocka_unit_test(mirror_images_are_named_and_keep_their_own_frames),
          cmocka_unit_test(groups_differ_in_shape_and_ages_in_size))
