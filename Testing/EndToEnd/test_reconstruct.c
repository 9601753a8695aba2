#include "testing.h"

#include <glib/gstdio.h>

static const char *const SAMPLE = TEST_SOURCE_DIR "/Data/database-format-1";

TEST(a_format_1_database_still_opens)
{
    run ran =
        assert_exits(0, "tomogauge reconstruct fit '%s' '%s/points.csv' --out fit", SAMPLE, SAMPLE);
    assert_contains(ran.out, "digitise next");
    json_t *results = read_json("fit/results.json");
    assert_near(number_at(results, "landmarks"), 2, 0);
    assert_between(number_at(results, "mean_miss_mm"), 0, 6);
    assert_between(number_at(results, "surfaces.organ-2.volume_mm3"), 0.5e6, 4e6);
    assert_true(exists("fit/outer.ply") && exists("fit/organ-2.ply") &&
                exists("fit/uncertainty/outer.vtp"));
    assert_exits(0, "tomogauge reconstruct fit '%s' '%s/points.csv' --method sdm --out fit", SAMPLE,
                 SAMPLE);
    assert_false(exists("fit/uncertainty/outer.vtp"));
}

/* Six subjects, of whom the third has the labels of its lungs swapped if `swapped`. */
static json_t *build_thoraxes(bool swapped)
{
    assert_exits(0, "tomogauge phantom thorax --subjects 7 --voxel 12 --out %d", swapped);
    const char *third = text_of("%d/labels/simulated-03.nrrd", swapped);
    g_autoptr(tg_volume) labels = NULL;
    assert_ok(tg_volume_read(&labels, third, NULL));
    uint8_t *voxels = labels->voxels;
    for (int64_t i = 0; swapped && i < tg__grid_voxels(&labels->grid); i++)
        voxels[i] = voxels[i] == 2 ? 3 : voxels[i] == 3 ? 2 : voxels[i];
    assert_ok(tg_volume_write(labels, third));
    assert_exits(0,
                 "sh -c \"'%s' reconstruct build %d/labels/*0[1-6]* --organs 2,3,4 --vertices 300 "
                 "--out db\"",
                 TEST_PROGRAM, swapped);
    return json_at(read_json("db/results.json"), "findings");
}

TEST(swapped_lungs_and_a_wrong_point_stand_out)
{
    json_t *findings = build_thoraxes(true);
    assert_int_equal(json_object_size(findings), 1);
    assert_contains(json_string_value(json_at(findings, "simulated-03")), "swapped");
    assert_int_equal(json_object_size(build_thoraxes(false)), 0);

    tg_points *points;
    assert_ok(tg_points_read(&points, "0/points/simulated-07.csv"));
    size_t front = 2;
    tg__vec breastbone = tg__vec_of(0, -130, 230);
    for (size_t i = 2; i < points->count; i++)
        if (tg__distance(tg__load_doubles(points->positions_mm[i]), breastbone) <
            tg__distance(tg__load_doubles(points->positions_mm[front]), breastbone))
            front = i;
    for (int wrong_mm = 0; wrong_mm <= 25; wrong_mm += 25) {
        g_autoptr(GString) text = g_string_new("name,x,y,z\n");
        for (size_t i = 0; i < points->count; i++)
            g_string_append_printf(text, "p%zu,%f,%f,%f\n", i, points->positions_mm[i][0],
                                   points->positions_mm[i][1] - (i == front ? wrong_mm : 0),
                                   points->positions_mm[i][2]);
        write_text("named.csv", text->str);
        assert_exits(0, "tomogauge reconstruct fit db named.csv --out named");
        const char *doubtful =
            json_string_value(json_at(read_json("named/results.json"), "doubtful_point"));
        assert_string_equal(doubtful ? doubtful : "none",
                            wrong_mm ? text_of("p%zu", front) : "none");
    }
    g_auto(GStrv) rows = g_strsplit(read_text("named/misses.csv"), "\n", -1);
    for (size_t i = 0; i < points->count; i++)
        assert_contains(rows[i + 1], text_of(",p%zu,", i));
    tg_points_free(points);
}

TEST(damaged_and_newer_databases_are_refused)
{
    static const char *const faults[][2] = {
        {"truncate -s -4 copy/database.bin", "damaged"},
        {"rm copy/database.bin", "database.bin"},
        {"truncate -s 100 copy/database.json", "damaged"},
        {"sed -i 's/\"group\": 1/\"group\": 5/' copy/database.json", "damaged"},
        {"sed -i 's/\"organs\": ./&3,/' copy/database.json", "damaged"},
        {"sed -i 's/\"format\": 1/\"format\": 2/' copy/database.json", "newer"},
        {"rm copy/database.json", "reconstruct build"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        assert_exits(0, "cp -rT '%s' copy", SAMPLE);
        assert_exits(0, "%s", faults[i][0]);
        run ran = assert_exits(1, "tomogauge reconstruct fit copy copy/points.csv --out none");
        assert_contains(ran.err, faults[i][1]);
        assert_false(exists("none"));
    }
}

/* A box of coarse triangles around a ring: neither is a sphere's kind of mesh. */
static void write_subject(const char *folder, double size)
{
    g_mkdir(folder, 0777);
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(-size, -0.7 * size, -0.5 * size),
                                      tg__vec_of(size, 0.7 * size, 0.5 * size));
    g_autoptr(tg_mesh) ring = NULL;
    assert_ok(tg_mesh_new(&ring, 24 * 8, 2 * 24 * 8));
    for (uint32_t v = 0; v < ring->vertex_count; v++) {
        uint32_t i = v / 8, j = v % 8, next = (i + 1) % 24 * 8;
        double out = size * (0.4 + 0.15 * cos(j * G_PI / 4)), angle = i * G_PI / 12;
        tg__store(ring->vertices[v],
                  tg__vec_of(out * cos(angle), out * sin(angle), 0.15 * size * sin(j * G_PI / 4)));
        uint32_t quad[] = {v, next + j,           next + (j + 1) % 8,
                           v, next + (j + 1) % 8, 8 * i + (j + 1) % 8};
        memcpy(ring->triangles[2 * v], quad, sizeof quad);
    }
    assert_ok(tg_mesh_write(box, text_of("%s/outer.stl", folder)));
    assert_ok(tg_mesh_write(ring, text_of("%s/organ-7.ply", folder)));
}

TEST(meshes_of_any_topology_make_a_database)
{
    for (int s = 0; s < 3; s++)
        write_subject(text_of("s%d", s), 40 + 3 * s);
    assert_exits(0, "tomogauge reconstruct build s0 s1 s2/ --organs 7 --vertices 300 --out db");
    assert_between(number_at(read_json("db/results.json"), "residual_mm"), 0, 0.6);
    run study = assert_exits(1, "tomogauge reconstruct study db --out none");
    assert_contains(study.err, "4 subjects");

    write_text("groups.csv", "name,group\ns0,a\ns1,b\n");
    g_mkdir("marks", 0777);
    write_text("marks/s0.csv", "name,x,y,z\ntip,0,0,900\n");
    static const char *const faults[][2] = {
        {"s0 s1 s2 --organs 8", "organ-8"},
        {"s0 s1 s1 --organs 7", "same name"},
        {"s0/outer.stl s1 s2 --organs 7", "folder"},
        {"s0 s1 s2 --organs 7 --groups groups.csv", "'s2' has no group"},
        {"s0 s1 s2 --organs 7 --landmarks marks", "off the subject"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        run ran = assert_exits(1, "tomogauge reconstruct build %s --out none", faults[i][0]);
        assert_contains(ran.err, faults[i][1]);
    }
    assert_exits(2, "tomogauge reconstruct build s0 s1 --organs 7 --out none");
    assert_exits(2, "tomogauge reconstruct build s0 s1 s2 --organs 7.5 --out none");
}

TEST(align_deforms_one_mesh_onto_another)
{
    g_autoptr(tg_mesh) moving = sphere_mesh(tg__vec_of(0, 0, 0), 10, 4), fixed = NULL;
    tg_transform stretch = tg__scaling(tg__vec_of(1.6, 1, 0.7));
    tg_mesh_transform(moving, &stretch);
    assert_ok(tg_mesh_copy(&fixed, moving));
    for (size_t v = 0; v < fixed->vertex_count; v++)
        fixed->vertices[v][1] += 30 + fixed->vertices[v][0] * fixed->vertices[v][0] / 80;
    assert_ok(tg_mesh_write(moving, "moving.ply"));
    assert_ok(tg_mesh_write(fixed, "fixed.ply"));
    assert_exits(0, "tomogauge align fixed.ply --reference moving.ply --ffd 8 --out bent.ply");
    json_t *metrics =
        parse_json(assert_exits(0, "tomogauge metrics fixed.ply bent.ply --json").out);
    assert_between(number_at(metrics, "surface.hausdorff_mm"), 0, 0.2);
}

RUN_TESTS(cmocka_unit_test(a_format_1_database_still_opens),
          cmocka_unit_test(swapped_lungs_and_a_wrong_point_stand_out),
          cmocka_unit_test(damaged_and_newer_databases_are_refused),
          cmocka_unit_test(meshes_of_any_topology_make_a_database),
          cmocka_unit_test(align_deforms_one_mesh_onto_another))
