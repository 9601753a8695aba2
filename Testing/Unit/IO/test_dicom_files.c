#include "dicom_fixtures.h"

#include <glib/gstdio.h>
#include <unistd.h>

static void rescale_each_slice(tg__elements *set, int slice)
{
    tg__put_decimals(set, 0x00281052, (double[]){-10.0 * slice}, 1);
    tg__put_decimals(set, 0x00281053, (double[]){1 + slice / 4.0}, 1);
}

TEST(each_slice_has_its_own_rescale)
{
    write_dicom_fixture("rescale", (dicom_fixture){.edit = rescale_each_slice});
    g_autoptr(tg_volume) volume = read_volume("rescale", NULL);
    for (int k = 0; k < 6; k++)
        assert_near(voxel_at(volume, 0, 0, k), (1000 + 82 * k) * (1 + k / 4.0) - 10 * k, 0);
}

typedef struct pixel_case {
    int allocated, stored, high_bit, is_signed;
    double slope, intercept;
    uint32_t word;
    double value;
    tg_voxel_type type;
} pixel_case;
static const pixel_case *current;

/* The last slice starts with the word; all else is zero. */
static void put_pixel_case(tg__elements *set, int slice)
{
    static uint32_t pixels[FIXTURE_ROWS * FIXTURE_COLUMNS];
    pixels[0] = slice == 5 ? current->word : 0;
    tg__put_integer(set, 0x00280100, "US", current->allocated);
    tg__put_integer(set, 0x00280101, "US", current->stored);
    tg__put_integer(set, 0x00280102, "US", current->high_bit);
    tg__put_integer(set, 0x00280103, "US", current->is_signed);
    tg__put_decimals(set, 0x00281052, &current->intercept, 1);
    tg__put_decimals(set, 0x00281053, &current->slope, 1);
    tg__put_bytes(set, 0x7fe00010, "OW", pixels, sizeof pixels / 32 * current->allocated);
}

TEST(the_type_is_the_narrowest_that_holds_the_values)
{
    static const pixel_case CASES[] = {{16, 16, 15, 0, 1, -1024, 4000, 2976, TG_INT16},
                                       {16, 16, 15, 0, 1, -1024, 65535, 64511, TG_INT32},
                                       {16, 16, 15, 1, 1, 32768, 0x7fff, 65535, TG_UINT16},
                                       {16, 16, 15, 1, 1, -1024, 0x8000, -33792, TG_INT32},
                                       {16, 12, 11, 1, 1, 0, 0x0fff, -1, TG_INT16},
                                       {16, 12, 11, 0, 1, 0, 0xf123, 0x123, TG_UINT16},
                                       {16, 12, 15, 0, 1, 0, 0x123f, 0x123, TG_UINT16},
                                       {16, 8, 7, 0, 1, 0, 0x12fe, 254, TG_UINT16},
                                       {16, 16, 15, 1, 3, 5, 0x7fff, 98306, TG_INT32},
                                       {8, 8, 7, 0, 1, 0, 255, 255, TG_UINT8},
                                       {8, 8, 7, 1, 1, 0, 255, -1, TG_INT16},
                                       {32, 32, 31, 1, 1, 0, 0xfff00000, -0x1p20, TG_INT32},
                                       {32, 32, 31, 0, 1, 0, 0xf0000000, 0xf0000000, TG_FLOAT32}};
    for (current = CASES; current < CASES + G_N_ELEMENTS(CASES); current++) {
        write_dicom_fixture("types", (dicom_fixture){.edit = put_pixel_case});
        g_autoptr(tg_volume) volume = read_volume("types", NULL);
        assert_near(voxel_at(volume, 0, 0, 5), current->value, 0);
        assert_near(voxel_at(volume, 1, 0, 5), current->intercept, 0);
        assert_int_equal(volume->type, current->type);
    }
    current = &(pixel_case){12, 16, 15, .slope = 1};
    write_dicom_fixture("types", (dicom_fixture){.edit = put_pixel_case});
    assert_volume_refused("types", "12 bits, with 16 stored");
    current = NULL;
}

static const char *const ENCODERS[] = {"dcmcjpeg +e1",   "dcmcjpls",      "gdcmconv --j2k",
                                       "dcmcrle",        "dcmconv +tb",   "dcmconv +td",
                                       "dcmconv -F +ti", "dcmconv -F +te"};

static void encode(const char *folder, const char *encoder)
{
    write_dicom_fixture("plain", (dicom_fixture){2, .origin.z = -30});
    g_mkdir(folder, 0777);
    for (int k = 0; k < 2; k++)
        assert_exits(0, "%s plain/%d.dcm %s/I%d", encoder, k, folder, k);
}

TEST(every_encoding_gives_the_same_voxels)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ENCODERS); i++) {
        encode("encoded", ENCODERS[i]);
        g_autoptr(tg_volume) plain = read_volume("plain", NULL),
                             encoded = read_volume("encoded", NULL);
        assert_same_volume(plain, encoded);
    }
}

TEST(a_slice_cut_short_anywhere_is_named)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ENCODERS); i += 3) {
        encode("cut", ENCODERS[i]);
        GStatBuf status;
        g_stat("cut/I1", &status);
        write_dicom_fixture("more", (dicom_fixture){2, .origin.z = -26});
        g_rename("more/0.dcm", "cut/I2");
        for (long size = status.st_size - 1; size > -37; size -= 37) {
            assert_int_equal(truncate("cut/I1", MAX(size, 0)), 0);
            assert_volume_refused("cut", "cut/I1: ");
        }
    }
}

TEST(damaged_files_never_stop_the_process)
{
    tg__random random = {3};
    int refused = 0;
    for (size_t i = 0; i < 4; i++) {
        encode("damaged", ENCODERS[i]);
        g_autofree char *bytes = NULL;
        size_t size;
        g_file_get_contents("damaged/I1", &bytes, &size, NULL);
        for (int trial = 0; trial < 12; trial++) {
            g_autofree char *copy = g_memdup2(bytes, size);
            for (int change = 0; change < 4; change++)
                copy[132 + (size_t)(tg__random_uniform(&random) * (double)(size - 132))] ^= 0x11;
            assert_ok(tg__write_bytes("damaged/I1", copy, size));
            g_autoptr(tg_volume) volume = NULL;
            if (tg_volume_read(&volume, "damaged", NULL) == TG_OK)
                continue;
            assert_contains(tg_last_error(), "damaged");
            refused++;
        }
    }
    assert_between(refused, 10, 48);
}

static void as_localizer(tg__elements *set, int slice G_GNUC_UNUSED)
{
    tg__put_text(set, 0x00080008, "CS", "ORIGINAL\\PRIMARY\\LOCALIZER");
}

TEST(the_one_volume_in_a_study_is_taken_and_the_rest_named)
{
    write_dicom_fixture("study/a/b", (dicom_fixture){0});
    write_dicom_fixture("study/scout", (dicom_fixture){2, .origin.z = 50, .edit = as_localizer});
    write_dicom_fixture("study/side", (dicom_fixture){1, .across.y = 1, .down.z = 1});
    write_dicom_fixture("study/dose", (dicom_fixture){3, 999, .without_positions = true});
    write_text("study/a/b/notes.txt", "not an image");
    write_text("study/a/b/._0.dcm", "left by a Mac");
    assert_int_equal(g_rename("study/a/b/3.dcm", "study/a/\xff odd name"), 0);
    assert_int_equal(symlink("..", "study/a/loop"), 0);
    g_autoptr(tg_volume) volume = read_volume("study", NULL);
    assert_int_equal(volume->grid.size[2], 6);
    assert_between(fixture_error(volume), 0, 0.5);
    assert_contains(notes_of(volume), "a localizer");
    assert_contains(notes_of(volume), "no stack of parallel slices");
    assert_contains(notes_of(volume), "number 999, 24 x 20 x 3: captures with no volume geometry");
    assert_volume_refused("study/scout", "a localizer");
}

TEST(several_volumes_are_listed_and_can_be_chosen)
{
    write_dicom_fixture("two/a", (dicom_fixture){4, .series = 2});
    write_dicom_fixture("two/b", (dicom_fixture){5, .series = 7});
    assert_volume_refused("two", "`series` 2: CT series number 7, 24 x 20 x 5");
    tg_read_options options = options_with(0, 2);
    g_autoptr(tg_volume) chosen = read_volume("two", &options),
                         by_slice = read_volume("two/b/3.dcm", NULL);
    assert_int_equal(chosen->grid.size[2], 5);
    assert_same_volume(chosen, by_slice);
    tg_volume *none;
    options.series = 3;
    assert_fails(tg_volume_read(&none, "two", &options), TG_ERROR_INPUT, "there is no volume 3");
}

static void in_two_phases(tg__elements *set, int slice)
{
    tg__put_integer(set, 0x00200012, "IS", slice / 3);
}

TEST(repeated_positions_are_phases_or_an_error)
{
    const double steps[] = {0, 1, 2, 0, 1, 2};
    write_dicom_fixture("phases", (dicom_fixture){.steps = steps, .edit = in_two_phases});
    assert_volume_refused("phases", "there are 2 volumes");
    write_dicom_fixture("copy", (dicom_fixture){4, .steps = steps});
    assert_volume_refused("copy", "copy/3.dcm: it has the same position as 0.dcm");
}

static void without_uids(tg__elements *set, int slice G_GNUC_UNUSED)
{
    tg__put_text(set, 0x0020000e, "UI", "");
    tg__put_text(set, 0x00280120, "SS", "\x30\xf8");
    tg__put_text(set, 0x00281052, "DS", "-1024");
}

TEST(empty_uids_are_one_series_and_padding_is_rescaled)
{
    write_dicom_fixture("anonymous", (dicom_fixture){.edit = without_uids});
    g_autoptr(tg_volume) volume = read_volume("anonymous", NULL);
    assert_int_equal(volume->grid.size[2], 6);
    assert_near(volume->padding_value, -3024, 0);
}

static void claim_a_huge_image(tg__elements *set, int slice G_GNUC_UNUSED)
{
    tg__put_integer(set, 0x00280010, "US", 65535);
    tg__put_integer(set, 0x00280011, "US", 65535);
}

TEST(a_claim_past_the_file_is_refused)
{
    write_dicom_fixture("huge", (dicom_fixture){.edit = claim_a_huge_image});
    assert_volume_refused("huge", "960 of its 8589672450 bytes");
}

/* Frames of 5 x 3 bits for (segment, slice): (1, 0), (2, 0), (2, 3). */
static void as_segmentation(tg__elements *set, int slice G_GNUC_UNUSED)
{
    static const uint8_t BITS[] = {0x01, 0x00, 0x01, 0x00, 0x00, 0x10};
    tg_grid grid = tg_grid_make(5, 3, 1, 1);
    tg__put_pixel_format(set, &grid, 1, false);
    tg__put_text(set, 0x00180088, "DS", "2");
    tg__put_text(set, 0x00280008, "IS", "3");
    tg__put_text(set, 0x00620001, "CS", "BINARY");
    for (int frame = 0; frame < 3; frame++) {
        tg__begin_item(set, 0x52009230);
        tg__begin_item(set, 0x00209113);
        tg__put_decimals(set, 0x00200032, (double[]){0, 0, frame == 2 ? 6 : 0}, 3);
        tg__end_item(set);
        tg__begin_item(set, 0x0062000a);
        tg__put_integer(set, 0x0062000b, "US", frame ? 2 : 1);
        tg__end_item(set);
        tg__end_item(set);
    }
    tg__put_bytes(set, 0x7fe00010, "OB", BITS, sizeof BITS);
}

TEST(a_segmentation_becomes_labels_with_its_empty_slices)
{
    write_dicom_fixture("seg", (dicom_fixture){1, .edit = as_segmentation});
    g_autoptr(tg_volume) mask = read_volume("seg/0.dcm", NULL);
    assert_int_equal(mask->grid.size[2], 4);
    assert_near(mask->grid.spacing_mm[2], 2, 1e-9);
    const uint8_t expected[60] = {[0] = 1, [1] = 2, [59] = 2};
    assert_memory_equal(mask->voxels, expected, sizeof expected);
    assert_null(mask->slice_is_interpolated);
}

static tg_status read_in_a_task(size_t index, void *payload)
{
    g_autoptr(tg_volume) volume = NULL;
    TG_TRY(tg_volume_read(&volume, "threads", NULL));
    ((double *)payload)[index] = fixture_error(volume) + 1;
    return TG_OK;
}

TEST(threads_can_read_side_by_side)
{
    encode("threads", "dcmcjpls");
    double errors[16] = {0};
    assert_ok(tg__parallel(NULL, G_N_ELEMENTS(errors), read_in_a_task, errors));
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        assert_between(errors[i], 1, 1.5);
}

RUN_TESTS(cmocka_unit_test(each_slice_has_its_own_rescale),
          cmocka_unit_test(the_type_is_the_narrowest_that_holds_the_values),
          cmocka_unit_test(every_encoding_gives_the_same_voxels),
          cmocka_unit_test(a_slice_cut_short_anywhere_is_named),
          cmocka_unit_test(damaged_files_never_stop_the_process),
          cmocka_unit_test(the_one_volume_in_a_study_is_taken_and_the_rest_named),
          cmocka_unit_test(several_volumes_are_listed_and_can_be_chosen),
          cmocka_unit_test(repeated_positions_are_phases_or_an_error),
          cmocka_unit_test(empty_uids_are_one_series_and_padding_is_rescaled),
          cmocka_unit_test(a_claim_past_the_file_is_refused),
          cmocka_unit_test(a_segmentation_becomes_labels_with_its_empty_slices),
          cmocka_unit_test(threads_can_read_side_by_side))
