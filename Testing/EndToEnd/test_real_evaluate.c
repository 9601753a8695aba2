#include "solids.h"

TEST(a_head_ct_finds_another_programs_skull_with_no_options)
{
    const char *folder = real_data("volumes/ct-cranium-with-mesh");
    tg__random random = tg__random_stream(11, 0);
    tg_transform truth = tg__then(tg__random_rotation(&random),
                                  tg__translation(tg__vec_of(-200, 40, 900))),
                 away = tg__inverse(truth);
    g_autoptr(tg_mesh) skull = NULL;
    assert_ok(tg_mesh_read(&skull, text_of("%s/bone_surface.vtp", folder), NULL));
    tg_mesh_transform(skull, &away);
    assert_ok(tg_mesh_write(skull, "skull.ply"));
    assert_string_equal(
        assert_exits(0, "tomogauge evaluate '%s/cranium.nrrd' --reference skull.ply --out r",
                     folder)
            .err,
        "");
    tg_transform found = transform_at(read_json("r/results.json"), "alignment.reference_to_scan");
    assert_between(pose_error(&found, &truth, skull), 0, 0.3);
    /* That mesh was made at 226 HU. */
    assert_exits(
        0, "tomogauge evaluate '%s/cranium.nrrd' --reference skull.ply --threshold 226 --out r",
        folder);
    assert_between(
        number_at(read_json("r/results.json"), "methods.threshold.surface.mean_distance_mm"), 0,
        0.1);
}

TEST(a_model_made_from_a_head_ct_passes_against_it_whole_or_cut)
{
    const char *scan =
        text_of("'%s/cranium.nrrd' --threshold 226", real_data("volumes/ct-cranium-with-mesh"));
    assert_exits(0, "tomogauge mesh %s --out whole.ply", scan);
    assert_exits(
        0, "tomogauge evaluate %s --reference whole.ply --methods threshold --tolerance 2 --out r",
        scan);
    json_t *results = read_json("r/results.json");
    assert_true(json_is_false(json_at(results, "scan.corrected.beam_hardening")));
    assert_true(json_is_false(json_at(results, "scan.corrected.rings")));
    assert_exits(0, "tomogauge mesh %s --region 70,-215,56,190,-102,126 --smooth 10 --out cut.ply",
                 scan);
    assert_exits(0,
                 "tomogauge evaluate %s --reference cut.ply --methods threshold --excerpt "
                 "--tolerance 2 --out r",
                 scan);
}

TEST(two_scans_of_one_phantom_agree)
{
    const char *folder = real_data("volumes/cbct-catphan-twice");
    for (int n = 0; n < 2; n++) {
        const char *name = n ? "pelvis" : "thorax";
        assert_exits(0, "mkdir %s", name);
        assert_exits(0, "cmake -E chdir %s cmake -E tar xf '%s/%s.zip'", name, folder, name);
    }
    assert_exits(0, "tomogauge evaluate thorax --reference pelvis --methods refined --tolerance "
                    "0.5 --partial --out r");
    json_t *results = read_json("r/results.json");
    assert_between(number_at(results, "methods.refined.surface.mean_distance_mm"), 0, 0.07);
    assert_between(number_at(results, "coverage"), 0.95, 1);
}

TEST(slabs_at_opposite_tilts_agree_where_they_cross)
{
    const char *folder = real_data("volumes/ct-philips-tilt-pair");
    assert_exits(0, "tomogauge mesh '%s/S3010' --method otsu --out other.ply", folder);
    assert_exits(
        0,
        "tomogauge evaluate '%s/S2010' --reference other.ply --methods otsu --align none --out r",
        folder);
    json_t *results = read_json("r/results.json");
    assert_near(number_at(results, "scan.tilt_degrees"), 18.5, 0.1);
    assert_between(number_at(results, "methods.otsu.surface.reference_area_mm2"), 1000, INFINITY);
    assert_between(number_at(results, "methods.otsu.surface.mean_distance_mm"), 0, 1);
}

TEST(a_folder_named_after_the_patient_stays_out_of_the_results)
{
    g_autoptr(tg_volume) scan = NULL;
    const char *series = real_data("volumes/ct-siemens-multiframe/slices");
    assert_ok(tg_volume_read(&scan, series, NULL));
    require(scan->identifiers && scan->identifiers[0], "the series names no patient");
    g_autofree char *name = g_strdelimit(g_strconcat("ct-", scan->identifiers[0], NULL), "/'", '_');
    assert_exits(0, "ln -s '%s' '%s'", series, name);
    assert_exits(0, "tomogauge mesh '%s' --method otsu --out '%s.stl'", name, name);
    assert_exits(0,
                 "tomogauge evaluate '%s' --reference '%s.stl' --methods otsu --align none --out r",
                 name, name);
    assert_null(strstr(read_text("r/results.json"), name));
    assert_null(strstr(read_text("r/report.html"), name));
}

RUN_TESTS(cmocka_unit_test(a_head_ct_finds_another_programs_skull_with_no_options),
          cmocka_unit_test(a_model_made_from_a_head_ct_passes_against_it_whole_or_cut),
          cmocka_unit_test(two_scans_of_one_phantom_agree),
          cmocka_unit_test(slabs_at_opposite_tilts_agree_where_they_cross),
          cmocka_unit_test(a_folder_named_after_the_patient_stays_out_of_the_results))
