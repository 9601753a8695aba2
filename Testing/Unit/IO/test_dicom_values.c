/* Tags that change what a series' pixels mean, or which of them belong together. */
#include "dicom_fixtures.h"

static struct {
    int16_t corner, air, part;
    const tg__fixed_text *tags;
} picture;

/* A block in noisy air, with two other values in the corners. */
static void paint(tg__elements *set, int slice G_GNUC_UNUSED)
{
    static int16_t pixels[FIXTURE_ROWS][FIXTURE_COLUMNS];
    for (int y = 0; y < FIXTURE_ROWS; y++)
        for (int x = 0; x < FIXTURE_COLUMNS; x++) {
            int from_side = MIN(x, FIXTURE_COLUMNS - 1 - x),
                from_top = MIN(y, FIXTURE_ROWS - 1 - y);
            pixels[y][x] = (int16_t)(from_side + from_top < 2       ? picture.corner + from_side
                                     : MIN(from_side, from_top) > 6 ? picture.part
                                                                    : picture.air + x % 3);
        }
    tg__put_bytes(set, 0x7fe00010, "OW", pixels, sizeof pixels);
    tg__put_fixed(set, picture.tags);
}

static tg_volume *painted(int corner, int air, int part, const tg__fixed_text *tags)
{
    picture = (__typeof__(picture)){(int16_t)corner, (int16_t)air, (int16_t)part, tags};
    write_dicom_fixture("painted", (dicom_fixture){.edit = paint});
    return read_volume("painted", NULL);
}

#define MINUS_2000 "\x30\xf8"
#define MINUS_1000 "\x18\xfc"

TEST(padding_is_what_the_pixels_bear_out)
{
    const tg__fixed_text range[] = {
        {0x00280120, "SS", "\x01\x80"}, {0x00280121, "SS", MINUS_2000}, {0}};
    g_autoptr(tg_volume) ranged = painted(-3024, -1000, 200, range);
    assert_near(ranged->padding_value, -3024, 0);
    assert_near(voxel_at(ranged, 1, 0, 0), -3024, 0);
    g_autoptr(tg_volume) stale =
        painted(-3024, -1000, 200, (tg__fixed_text[]){{0x00280120, "SS", MINUS_2000}, {0}});
    assert_true(isnan(stale->padding_value));
    g_autoptr(tg_volume) air =
        painted(-1000, -1000, 200, (tg__fixed_text[]){{0x00280120, "SS", MINUS_1000}, {0}});
    assert_true(isnan(air->padding_value));
}

TEST(a_negative_has_its_dense_material_made_bright)
{
    const tg__fixed_text negative[] = {{0x00280004, "CS", "MONOCHROME1"}, {0}};
    g_autoptr(tg_volume) inverted = painted(1000, 1000, -200, negative);
    g_autoptr(tg_volume) hounsfield = painted(-1000, -1000, 200, negative);
    assert_near(voxel_at(inverted, 12, 10, 0), 199, 0);
    assert_near(voxel_at(hounsfield, 12, 10, 0), 200, 0);
}

static void with_table(tg__elements *set, int slice G_GNUC_UNUSED)
{
    static const uint16_t DESCRIPTOR[] = {3, 1003, 16}, ENTRIES[] = {7, 40000, 9};
    tg__begin_item(set, 0x00283000);
    tg__put_bytes(set, 0x00283002, "US", DESCRIPTOR, sizeof DESCRIPTOR);
    tg__put_bytes(set, 0x00283006, "OW", ENTRIES, sizeof ENTRIES);
    tg__end_item(set);
}

TEST(a_modality_table_is_looked_up_and_clamped)
{
    write_dicom_fixture("table", (dicom_fixture){.edit = with_table});
    g_autoptr(tg_volume) volume = read_volume("table", NULL);
    const double expected[] = {7, 40000, 9}; /* of 1000, 1004 and 1007 */
    for (int x = 0; x < 3; x++)
        assert_near(voxel_at(volume, x, 0, 0), expected[x], 0);
}

static const char *thickness;

static void in_two_acquisitions(tg__elements *set, int slice)
{
    tg__put_integer(set, 0x00200012, "IS", 1 + slice % 2);
    tg__put_text(set, 0x00180050, "DS", thickness);
}

TEST(interleaved_slices_are_two_volumes_unless_they_fill_each_others_gaps)
{
    thickness = "2";
    write_dicom_fixture("passes", (dicom_fixture){8, .edit = in_two_acquisitions});
    g_autoptr(tg_volume) one = read_volume("passes", NULL);
    assert_int_equal(one->grid.size[2], 8);
    write_dicom_fixture("shifted",
                        (dicom_fixture){8, .steps = (double[]){0, 0.3, 2, 2.3, 4, 4.3, 6, 6.3},
                                        .edit = in_two_acquisitions});
    assert_volume_refused("shifted", "there are 2 volumes");
    thickness = "4";
    write_dicom_fixture("twice", (dicom_fixture){8, .edit = in_two_acquisitions});
    assert_volume_refused("twice", "there are 2 volumes");
}

static void lossy_in_one_slice(tg__elements *set, int slice)
{
    tg__put_text(set, 0x0020000d, "UI", "1.2.3");
    tg__put_text(set, 0x00282110, "CS", slice == 3 ? "01" : "00");
    tg__put_text(set, 0x00282112, "DS", "12.5");
}

TEST(a_segmentation_says_that_its_source_was_lossy)
{
    write_dicom_fixture("lossy", (dicom_fixture){.edit = lossy_in_one_slice});
    g_autoptr(tg_volume) scan = read_volume("lossy", NULL);
    tg_dicom_source *source;
    assert_ok(tg_dicom_source_open(&source, "lossy", NULL));
    assert_ok(tg_dicom_write_segmentation(scan, source, "seg.dcm"));
    tg_dicom_source_free(source);
    const char *dump = assert_exits(0, "dcmdump seg.dcm").out;
    assert_contains(dump, "(0028,2110) CS [01]");
    assert_contains(dump, "(0028,2112) DS [12.5]");
}

RUN_TESTS(cmocka_unit_test(padding_is_what_the_pixels_bear_out),
          cmocka_unit_test(a_negative_has_its_dense_material_made_bright),
          cmocka_unit_test(a_modality_table_is_looked_up_and_clamped),
          cmocka_unit_test(interleaved_slices_are_two_volumes_unless_they_fill_each_others_gaps),
          cmocka_unit_test(a_segmentation_says_that_its_source_was_lossy))
