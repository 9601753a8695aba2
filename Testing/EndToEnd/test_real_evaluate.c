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
          cmocka_unit_test(slabs_at_opposite_tilts_agree_where_they_cross),
          cmocka_unit_test(a_folder_named_after_the_patient_stays_out_of_the_results))
