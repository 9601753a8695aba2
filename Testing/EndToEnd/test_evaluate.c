#include "solids.h"

#include "IO/files.h"

static void make_phantom(void)
{
    if (exists("p"))
        return;
    g_autoptr(tg_mesh) part = solid_mesh(lobes);
    assert_ok(tg_mesh_write(part, "part.ply"));
    assert_exits(0,
                 "tomogauge phantom part.ply --width 80 --voxel 0.3 --offset 0.1 --seed 3 --out p");
}

#define EVALUATE "tomogauge evaluate p/dicom --reference p/reference.stl "

TEST(the_main_job_writes_what_the_contract_names)
{
    make_phantom();
    run ran = assert_exits(0, EVALUATE "--save all --out r");
    assert_string_equal(ran.err, "");
    assert_contains(ran.out, "region-growing");
    json_t *results = read_json("r/results.json");
    assert_int_equal(number_at(results, "format"), 1);
    assert_true(json_is_null(json_at(results, "verdict")));
    assert_int_equal(json_object_size(json_at(results, "methods")), 4);
    assert_near(number_at(results, "methods.refined.surface.signed_mean_mm"), 0.1, 0.006);
    assert_contains(read_text("r/metrics.csv"), "\nrefined,0.09");

    g_autoptr(tg_mesh) part = NULL;
    g_autoptr(tg__vtp) surface = NULL;
    tg_transform saved, truth = transform_at(read_json("p/truth.json"), "reference_to_scan");
    assert_ok(tg_mesh_read(&part, "part.ply", NULL));
    assert_ok(tg_transform_read(&saved, "r/reference_to_scan.tfm"));
    assert_between(pose_error(&saved, &truth, part), 0, 0.01);
    assert_ok(tg__vtp_read(&surface, "r/surface.vtp"));
    assert_near(((const float *)tg__vtp_array(surface, "deviation_mm")->values)[0], 0.1, 0.06);

    /* The saved files give the same figures through another command. */
    json_t *again = parse_json(
        assert_exits(0, "tomogauge metrics r/masks/reference.nrrd r/masks/otsu.nrrd --json").out);
    assert_true(json_equal(json_at(again, "voxel"), json_at(results, "methods.otsu.voxel")));
    again = parse_json(
        assert_exits(0, "tomogauge metrics r/surfaces/reference.vtp r/surface.vtp --json").out);
    /* The two sample the triangles at other places, which sag by up to 2 µm. */
    assert_near(number_at(again, "surface.mean_distance_mm"),
                number_at(results, "methods.refined.surface.mean_distance_mm"), 0.002);

    assert_exits(0, EVALUATE "--methods gmm --out r");
    assert_false(exists("r/masks/otsu.nrrd"));
    assert_true(json_equal(json_at(read_json("r/results.json"), "alignment"),
                           json_at(results, "alignment")));
}

TEST(the_exit_status_is_the_verdict)
{
    make_phantom();
    assert_contains(assert_exits(0, EVALUATE "--methods refined --tolerance 0.3 --out v").out,
                    "Verdict: pass");
    assert_exits(4, EVALUATE "--methods refined --tolerance 0.1 --out v");
    assert_exits(3, EVALUATE
                 "--methods refined --tolerance 0.03 --transform p/reference_to_scan.tfm --out v");
    assert_contains(
        assert_exits(3,
                     EVALUATE "--methods otsu --tolerance 9 --reference-units cm --quiet --out v")
            .err,
        "10 times too large");
}

TEST(bad_input_is_named_and_leaves_nothing)
{
    make_phantom();
    write_text("flat.stl", "solid nothing\nendsolid nothing\n");
    const struct {
        int status;
        const char *line, *says;
    } cases[] = {{1, "tomogauge evaluate absent --reference part.ply", "absent"},
                 {1, "tomogauge evaluate p/dicom --reference flat.stl", "flat.stl"},
                 {1, EVALUATE "--threshold 5000", "p/dicom: the segmentation is empty"},
                 {1, EVALUATE "--region 900,900,900,999,999,999", "holds no voxel"},
                 {2, "tomogauge evaluate p/dicom", "--reference"},
                 {2, EVALUATE "--methods otsu,magic", "not 'magic'"},
                 {2, EVALUATE "--methods otsu,otsu", "twice"},
                 {2, EVALUATE "--methods threshold", "--threshold"},
                 {2, EVALUATE "--tolerance -1", "--tolerance"},
                 {2, EVALUATE "--tolerance nan", "--tolerance"},
                 {2, EVALUATE "--align given", "--transform"},
                 {2, "tomogauge phantom cube", "not 'cube'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run ran = assert_exits(cases[i].status, "%s --out none/out", cases[i].line);
        assert_contains(ran.err, cases[i].says);
        assert_string_equal(ran.out, "");
        assert_false(exists("none"));
    }
    assert_contains(assert_exits(1,
                                 "sh -c 'ulimit -f 64; exec \"$0\" evaluate p/dicom --reference "
                                 "part.ply --out full' '%s'",
                                 TEST_PROGRAM)
                        .err,
                    "full: ");
    assert_false(exists("full"));
    assert_null(strstr(run_line("ls -A").out, "partial"));
}

TEST(an_interrupt_leaves_nothing)
{
    assert_exits(
        128 + SIGINT,
        "timeout --preserve-status -s INT 0.4 '%s' phantom face --width 1024 --out stopped",
        TEST_PROGRAM);
    assert_false(exists("stopped"));
    assert_null(strstr(run_line("ls -A").out, "partial"));
}

TEST(landmark_files_align)
{
    make_phantom();
    tg_transform pose = transform_at(read_json("p/truth.json"), "reference_to_scan");
    g_autoptr(GString) table = g_string_new("x,y,z\n");
    for (int axis = 0; axis < 3; axis++) {
        tg__vec at =
            tg__apply(&pose, tg__vec_of(9 * (axis == 0), 9 * (axis == 1), 9 * (axis == 2)));
        g_string_append_printf(table, "%f,%f,%f\n", at.x, at.y, at.z);
    }
    write_text("in-scan.csv", table->str);
    write_text("on-part.csv", "x;y;z\r\n9,0;0;0\r\n0;9;0\r\n0;0;9\r\n");
    assert_exits(
        0, EVALUATE
        "--methods refined --reference-points on-part.csv --scan-points in-scan.csv --out l");
    assert_near(number_at(read_json("l/results.json"), "methods.refined.surface.hausdorff95_mm"),
                0.12, 0.02);
}

TEST(the_stages_chain_into_the_same_measurement)
{
    make_phantom();
    assert_exits(0, "tomogauge segment p/dicom --out mask.nii.gz");
    assert_contains(
        assert_exits(0, "tomogauge mesh p/dicom --smooth 20 --triangles 8000 --out surface.stl")
            .out,
        "1 piece, closed");
    assert_exits(
        0, "tomogauge align surface.stl --reference part.ply --out pose.tfm --moved placed.ply");
    json_t *metrics =
        parse_json(assert_exits(0, "tomogauge metrics placed.ply surface.stl --json").out);
    assert_near(number_at(metrics, "surface.signed_mean_mm"), 0.1, 0.012);
    assert_between(number_at(metrics, "surface.signed_sd_mm"), 0, 0.025);
    metrics = parse_json(assert_exits(0, "tomogauge metrics mask.nii.gz surface.stl --json").out);
    assert_between(number_at(metrics, "voxel.dice"), 0.995, 1);

    assert_exits(0, "tomogauge mesh mask.nii.gz --out of-mask.ply");
    metrics = parse_json(assert_exits(0, "tomogauge metrics mask.nii.gz of-mask.ply --json").out);
    assert_near(number_at(metrics, "surface.hausdorff_mm"), 0, 0.002);

    assert_contains(
        assert_exits(0, "tomogauge segment p/dicom --method gmm --classes 3 --out classes.nrrd")
            .out,
        "class 2 above");
    metrics = parse_json(
        assert_exits(0, "tomogauge metrics classes.nrrd mask.nii.gz --every-label --json").out);
    assert_near(number_at(metrics, "labels.2.voxel.dice"), 0, 0);
    assert_true(json_is_null(json_at(metrics, "labels.2.surface.hausdorff_mm")));
    assert_contains(assert_exits(1, "tomogauge metrics p/dicom mask.nii.gz").err,
                    "segment it first");
}

TEST(every_command_has_help_with_an_example)
{
    g_auto(GStrv) lines = g_strsplit(assert_exits(0, "tomogauge --help").out, "\n", -1);
    int commands = 0;
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "  ")) {
            g_autofree char *name = g_strchomp(g_strndup(*line + 2, 20));
            run ran = assert_exits(0, "tomogauge %s --help", name);
            assert_contains(ran.out, text_of("Example:\n  tomogauge %s ", name));
            assert_contains(ran.out, "--threads");
            commands++;
        }
    assert_true(commands >= 8);
    assert_exits(2, "tomogauge frobnicate");
}

RUN_TESTS(cmocka_unit_test(the_main_job_writes_what_the_contract_names),
          cmocka_unit_test(the_exit_status_is_the_verdict),
          cmocka_unit_test(bad_input_is_named_and_leaves_nothing),
          cmocka_unit_test(an_interrupt_leaves_nothing), cmocka_unit_test(landmark_files_align),
          cmocka_unit_test(the_stages_chain_into_the_same_measurement),
          cmocka_unit_test(every_command_has_help_with_an_example))
