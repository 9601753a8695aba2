/* Scanners' and other programs' own files, against the values recorded beside them. */
#include "dicom_fixtures.h"

static void check_volume(const char *path, json_t *expected)
{
    json_t *spacing = json_at(expected, "spacing_mm");
    tg_read_options options = options_with(json_is_null(spacing) ? 0.02 : 0, 0);
    g_autoptr(tg_volume) volume = read_volume(path, &options);
    double sum = 0;
    for (int64_t i = 0; i < tg__grid_voxels(&volume->grid); i++)
        sum += voxel_at(volume, i, 0, 0);
    assert_near(sum / (double)tg__grid_voxels(&volume->grid), number_at(expected, "mean"), 1e-3);
    tg_grid grid = volume->grid;
    for (int i = 0; i < 9 && !json_is_null(spacing); i++) {
        grid.size[i % 3] = (int64_t)number_at(expected, text_of("size.%d", i % 3));
        grid.spacing_mm[i % 3] = number_at(expected, text_of("spacing_mm.%d", i % 3));
        grid.origin_mm[i % 3] = number_at(expected, text_of("origin_lps.%d", i % 3));
        grid.direction[i / 3][i % 3] = number_at(expected, text_of("direction_lps.%d", i));
    }
    require(tg__grids_match(&grid, &volume->grid), "%s lies elsewhere", path);
}

TEST(regular_volumes_have_their_recorded_values_and_geometry)
{
    g_autoptr(GDir) sets = g_dir_open(real_data("volumes"), 0, NULL);
    int checked = 0;
    for (const char *set; (set = g_dir_read_name(sets));) {
        const char *folder = real_data(text_of("volumes/%s", set)), *name;
        if (!exists(text_of("%s/expected.json", folder)))
            continue;
        json_t *expected, *all = json_at(read_json(text_of("%s/expected.json", folder)), "volumes");
        json_object_foreach(all, name, expected)
        {
            const char *path = text_of("%s/%s", folder, name);
            if (strstr(path, "tilt") || !exists(path) ||
                json_is_null(json_array_get(json_at(expected, "spacing_mm"), 2)))
                continue;
            check_volume(path, expected);
            checked++;
        }
    }
    assert_between(checked, 20, 100);
}

TEST(segmentations_equal_their_label_volumes)
{
    const char *pairs[][2] = {{"liver.dcm", "liver_seg.nrrd"},
                              {"23x38x3/seg/label.seg", "23x38x3/nrrd/label.nrrd"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const char *folder = real_data("volumes/ct-ge-liver-seg");
        g_autoptr(tg_volume) seg = read_volume(text_of("%s/%s", folder, pairs[i][0]), NULL);
        g_autoptr(tg_volume) labels = read_volume(text_of("%s/%s", folder, pairs[i][1]), NULL);
        assert_same_volume(seg, labels);
    }
}

TEST(irregular_studies_are_described)
{
    g_autoptr(tg_volume) head = read_volume(real_data("volumes/ct-ge-tilt-uneven"), NULL);
    assert_near(head->tilt_degrees, 18.5, 0.01);
    assert_contains(notes_of(head), "from 1.081 to 6.999 mm");
    assert_volume_refused(real_data("volumes/ct-irregular-series/same-position"), "same position");
    json_t *study = parse_json(
        assert_exits(0, "tomogauge info '%s' --json", real_data("volumes/dicomdir-mixed/DICOMDIR"))
            .out);
    assert_int_equal(json_array_size(json_at(study, "volumes")), 2);
    assert_int_equal(json_array_size(json_at(study, "left_out")), 11);
}

TEST(meshes_have_their_recorded_area_and_close)
{
    const char *folders[] = {"mesh-formats", "cad-parts", "face-scan"}, *name;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        const char *folder = real_data(text_of("shapes/%s", folders[i]));
        json_t *expected, *all = read_json(text_of("%s/expected.json", folder));
        json_object_foreach(all, name, expected)
        {
#ifndef TGW_HAS_LIB3MF
            if (strcasestr(name, ".3mf"))
                continue;
#endif
            g_autoptr(tg_mesh) mesh = NULL;
            tg_mesh_facts facts;
            assert_ok(tg_mesh_read(&mesh, text_of("%s/%s", folder, name), NULL));
            assert_ok(tg_mesh_describe(&facts, mesh));
            double unit = strcmp(name, "featuretype.3MF") == 0 ? 25.4 : 1;
            assert_near(facts.area_mm2 / unit / unit / number_at(expected, "area"), 1, 0.01);
            json_t *welded = json_object_get(expected, "after_welding_at_1e-6_of_diagonal");
            if (json_is_true(json_at(welded ? welded : expected, "closed")))
                require(facts.volume_mm3 > 0, "%s is open or inside out", name);
        }
    }
}

TEST(slicer_markups_come_in_lps)
{
    const struct {
        const char *name;
        double x;
    } files[] = {{"valid.fcsv", 0.07598},
                 {"valid_flip.fcsv", -0.07077},
                 {"valid.mrk.json", 0.20486},
                 {"valid_flip.mrk.json", 0.07077}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        tg_points *points;
        assert_ok(
            tg_points_read(&points, real_data(text_of("shapes/slicer-markups/%s", files[i].name))));
        assert_int_equal(points->count, 32);
        assert_near(points->positions_mm[0][0], files[i].x, 1e-4);
        tg_points_free(points);
    }
}

RUN_TESTS(cmocka_unit_test(regular_volumes_have_their_recorded_values_and_geometry),
          cmocka_unit_test(segmentations_equal_their_label_volumes),
          cmocka_unit_test(irregular_studies_are_described),
          cmocka_unit_test(meshes_have_their_recorded_area_and_close),
          cmocka_unit_test(slicer_markups_come_in_lps))
