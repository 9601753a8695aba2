#include "dicom_fixtures.h"

static void in_a_study(tg__elements *set, int slice G_GNUC_UNUSED)
{
    tg__put_text(set, 0x00080005, "CS", "ISO_IR 100");
    tg__put_text(set, 0x00100010, "PN", "Qui\xf1ones^Ana");
    tg__put_text(set, 0x0020000d, "UI", "2.25.1");
    tg__put_text(set, 0x00200052, "UI", "2.25.2");
}

/* Writes a mask on the scan's grid, checks that it reads back, and returns DCMTK's dump of it. */
static const char *round_trip(const char *scan, const tg_read_options *options)
{
    g_autoptr(tg_volume) mask = read_volume(scan, options);
    tg__random random = {5};
    for (int64_t i = 0; i < tg__grid_voxels(&mask->grid); i++)
        tg__volume_store(mask, i, 1, &(float){(float)tg__random_below(&random, 2)});
    tg_dicom_source *source;
    assert_ok(tg_dicom_source_open(&source, scan, options));
    assert_ok(tg_dicom_write_segmentation(mask, source, "seg.dcm"));
    tg_dicom_source_free(source);
    g_autoptr(tg_volume) again = read_volume("seg.dcm", NULL);
    assert_same_volume(mask, again);
    return assert_exits(0, "dcmdump +U8 seg.dcm").out;
}

TEST(a_segmentation_lies_on_its_scan)
{
    write_dicom_fixture(
        "upright",
        (dicom_fixture){.across.y = 0.4, .down.z = -0.7, .step.x = 1, .edit = in_a_study});
    const char *dump = round_trip("upright", NULL);
    assert_contains(dump, "Quiñones^Ana");
    assert_contains(dump, "(0020,0052) UI [2.25.2]");
    assert_null(strstr(dump, "(0028,135a) CS [NO]"));
}

TEST(a_resampled_scan_keeps_its_frame_of_reference)
{
    write_dicom_fixture("tilted", (dicom_fixture){.step = {{0.3, 0.4, 2}}, .edit = in_a_study});
    const char *dump = round_trip("tilted", NULL);
    assert_contains(dump, "(0020,0052) UI [2.25.2]");
    assert_null(strstr(dump, "(0028,135a) CS [YES]"));
}

TEST(another_voxel_size_is_another_frame_of_reference)
{
    write_dicom_fixture("scaled", (dicom_fixture){.edit = in_a_study});
    tg_read_options options = options_with(0.1, 0);
    assert_null(strstr(round_trip("scaled", &options), "(0020,0052) UI [2.25.2]"));
}

TEST(results_need_a_study_to_belong_to)
{
    tg_dicom_source *source;
    write_dicom_fixture("orphan", (dicom_fixture){0});
    assert_fails(tg_dicom_source_open(&source, "orphan", NULL), TG_ERROR_INPUT, "UIDs are empty");
    assert_exits(0, "tomogauge convert orphan scan.nrrd");
    assert_fails(tg_dicom_source_open(&source, "scan.nrrd", NULL), TG_ERROR_INPUT,
                 "need a DICOM scan");
}

RUN_TESTS(cmocka_unit_test(a_segmentation_lies_on_its_scan),
          cmocka_unit_test(a_resampled_scan_keeps_its_frame_of_reference),
          cmocka_unit_test(another_voxel_size_is_another_frame_of_reference),
          cmocka_unit_test(results_need_a_study_to_belong_to))
