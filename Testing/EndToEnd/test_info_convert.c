#include "dicom_fixtures.h"

TEST(info_lists_volumes_and_convert_takes_one)
{
    write_dicom_fixture("study/a", (dicom_fixture){4, .series = 2});
    write_dicom_fixture("study/b", (dicom_fixture){3, 7, .steps = (double[]){0, 0, 1}});
    write_dicom_fixture("study/c", (dicom_fixture){1, .series = 9});
    run ran = assert_exits(0, "tomogauge info study --json");
    json_t *info = parse_json(ran.out);
    assert_near(number_at(info, "volumes.0.spacing_mm.2"), 2, 1e-9);
    assert_near(number_at(info, "volumes.0.minimum"), 1000, 0);
    assert_near(number_at(info, "volumes.0.maximum"), fixture_value(tg__vec_of(11.5, 9.5, 6)), 0.5);
    assert_contains(json_string_value(json_at(info, "volumes.1.error")), "same position");
    assert_contains(json_string_value(json_at(info, "left_out.0.title")), "number 9");
    assert_null(strstr(ran.out, "Quixote"));

    assert_contains(assert_exits(1, "tomogauge convert study out.nii.gz").err, "--series 1");
    assert_contains(assert_exits(2, "tomogauge convert study out.stl").err, "tomogauge mesh");
    assert_false(exists("out.nii.gz"));
    assert_contains(assert_exits(0, "tomogauge convert study out.nii.gz --series 1").err,
                    "left out");
    g_autoptr(tg_volume) volume = read_volume("out.nii.gz", NULL);
    assert_between(fixture_error(volume), 0, 0.5);
}

TEST(info_says_when_the_voxel_size_is_unknown)
{
    write_dicom_fixture("bare", (dicom_fixture){.without_positions = true});
    assert_true(json_is_null(json_at(parse_json(assert_exits(0, "tomogauge info bare --json").out),
                                     "volumes.0.spacing_mm")));
    assert_contains(assert_exits(0, "tomogauge info bare --spacing 0.1,0.2,0.3").out,
                    "0.1 x 0.2 x 0.3 mm");
}

TEST(info_measures_a_mesh_in_its_units)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(1, 2, 3));
    assert_ok(tg_mesh_write(box, "box.obj"));
    assert_exits(0, "tomogauge convert box.obj box.ply --reference-units cm");
    json_t *info = parse_json(assert_exits(0, "tomogauge info box.ply --json").out);
    assert_near(number_at(info, "mesh.volume_mm3"), 6000, 1e-6);
    assert_near(number_at(info, "mesh.area_mm2"), 2200, 1e-6);
    assert_near(number_at(info, "mesh.genus"), 0, 0);
    assert_near(number_at(info, "mesh.pieces"), 1, 0);
    assert_true(json_is_true(json_at(info, "mesh.closed")));
}

TEST(a_bad_file_gives_one_line_and_no_library_noise)
{
    const char *files[][2] = {
        {"a.mha",
         "DimSize = 1 1 1\nNDims = 3\nElementType = MET_UCHAR\nElementDataFile = LOCAL\nA"},
        {"a.nrrd", "NRRD0004\ntype: what\n\n"},
        {"a.nii", "short"},
        {"a.tif", "II*"},
        {"a.png", "\x89PNG"},
        {"a.ply", "ply\nformat ascii 1.0\nelement vertex 2000000000\nend_header\n"},
        {"a.vtp", "<VTKFile"},
        {"a.vtk", "# vtk"},
        {"a.xyz", "1 2"},
        {"a.gii", "<GIFTI"},
        {"a.3mf", "PK"},
        {"a.nhdr", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        write_text(files[i][0], files[i][1]);
        run ran = assert_exits(1, "tomogauge info %s", files[i][0]);
        require(g_str_has_prefix(ran.err, text_of("tomogauge: %s: ", files[i][0])) &&
                    !strchr(ran.err, '\n')[1] && !*ran.out,
                "%s", ran.err);
    }
}

TEST(a_full_disk_leaves_no_output)
{
    write_dicom_fixture("scan", (dicom_fixture){0});
    g_autoptr(tg_mesh) ball = sphere_mesh(tg__vec_of(0, 0, 0), 1, 3);
    assert_ok(tg_mesh_write(ball, "ball.stl"));
    assert_exits(0, "tomogauge phantom sphere --width 32 --out noisy"); /* too much to pack small */
    const char *jobs[] = {
        "scan full/o.nrrd",    "noisy/dicom full/o.nii.gz", "scan full/o.mhd",
        "ball.stl full/o.vtp", "ball.stl full/o.vtk",       "ball.stl full/o.3mf",
        "ball.stl full/o.stl", "ball.stl full/o.ply",       "ball.stl full/o.obj"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        assert_int_not_equal(
            run_line("prlimit --fsize=3000 '%s' convert %s", TEST_PROGRAM, jobs[i]).status, 0);
        require(!exists("full"), "%s", jobs[i]);
    }
}

RUN_TESTS(cmocka_unit_test(info_lists_volumes_and_convert_takes_one),
          cmocka_unit_test(info_says_when_the_voxel_size_is_unknown),
          cmocka_unit_test(info_measures_a_mesh_in_its_units),
          cmocka_unit_test(a_bad_file_gives_one_line_and_no_library_noise),
          cmocka_unit_test(a_full_disk_leaves_no_output))
