#include "IO/Dicom/write.h"
#include "dicom_fixtures.h"

#include <glib/gstdio.h>

static void misleading_spacing_tags(tg__elements *set, int slice)
{
    tg__put_text(set, 0x00180050, "DS", "3");
    tg__put_text(set, 0x00180088, "DS", "-4");
    tg__put_integer(set, 0x00200013, "IS", 100 - slice);
}

TEST(positions_alone_give_spacing_and_order)
{
    write_dicom_fixture("tags", (dicom_fixture){.step.z = -2, .edit = misleading_spacing_tags});
    g_autoptr(tg_volume) volume = read_volume("tags", NULL);
    assert_near(volume->grid.spacing_mm[2], 2, 1e-9);
    assert_near(volume->grid.origin_mm[2], -10, 1e-9);
    assert_between(fixture_error(volume), 0, 0.5);
    assert_int_equal(volume->type, TG_INT16);
    assert_null(volume->notes);
    assert_true(g_strv_contains((const char *const *)volume->identifiers, "Quixote"));
    assert_true(g_strv_contains((const char *const *)volume->identifiers, "ID-1605"));
}

TEST(any_orientation_with_oblong_pixels_lies_where_it_should)
{
    tg__random random = {7};
    for (int trial = 0; trial < 8; trial++) {
        tg_transform turn = tg__random_rotation(&random);
        dicom_fixture fixture = {
            .origin = {{-3, 4, 9}},
            .across = tg__apply_to_direction(&turn, tg__vec_of(0.3, 0, 0)),
            .down = tg__apply_to_direction(&turn, tg__vec_of(0, 0.8, 0)),
            .step = tg__apply_to_direction(&turn, tg__vec_of(0, 0, trial % 2 ? 1.1 : -1.1))};
        write_dicom_fixture("oblique", fixture);
        g_autoptr(tg_volume) volume = read_volume("oblique", NULL);
        assert_near(volume->grid.spacing_mm[0], 0.3, 1e-9);
        assert_near(volume->grid.spacing_mm[1], 0.8, 1e-9);
        assert_between(fixture_error(volume), 0, 0.501);
        assert_null(volume->notes);
    }
}

TEST(a_tilt_is_resampled_and_what_it_adds_is_padding)
{
    for (int degrees = -20; degrees <= 20; degrees += 40) {
        double angle = degrees * G_PI / 180;
        write_dicom_fixture("tilt", (dicom_fixture){.down = {{0, cos(angle) / 2, sin(angle) / 2}}});
        g_autoptr(tg_volume) volume = read_volume("tilt", NULL);
        assert_near(volume->tilt_degrees, 20, 1e-6);
        assert_near(volume->grid.spacing_mm[2], 2 * cos(angle), 1e-9);
        assert_near(volume->grid.direction[2][1], sin(angle), 1e-9);
        assert_between(fixture_error(volume), 0, 1.3);
        int64_t scanned = 0;
        for (int64_t i = 0; i < tg__grid_voxels(&volume->grid); i++)
            scanned += voxel_at(volume, i, 0, 0) != volume->padding_value;
        assert_between(scanned, 6 * FIXTURE_COLUMNS * (FIXTURE_ROWS - 1),
                       6 * FIXTURE_COLUMNS * FIXTURE_ROWS);
        assert_contains(notes_of(volume), "tilt of 20.0 degrees");
    }
}

TEST(a_missing_slice_is_interpolated_and_flagged)
{
    write_dicom_fixture("gap", (dicom_fixture){.steps = (double[]){0, 1, 2, 4, 5, 6}});
    g_autoptr(tg_volume) volume = read_volume("gap", NULL);
    assert_int_equal(volume->grid.size[2], 7);
    assert_between(fixture_error(volume), 0, 1);
    assert_memory_equal(volume->slice_is_interpolated, "\0\0\0\1\0\0\0", 7);
    assert_contains(notes_of(volume), "1 of the 7");
}

static void thick_slices(tg__elements *set, int slice)
{
    tg__put_text(set, 0x00180050, "DS", slice < 3 ? "2" : "3.5");
}

TEST(two_slice_spacings_take_the_finer)
{
    const double steps[] = {0, 1, 2, 3.75, 5.5, 7.25};
    write_dicom_fixture("uneven", (dicom_fixture){.steps = steps, .edit = thick_slices});
    g_autoptr(tg_volume) volume = read_volume("uneven", NULL);
    assert_near(volume->grid.spacing_mm[2], 14.5 / 7, 1e-9);
    assert_between(fixture_error(volume), 0, 1.5);
    assert_null(volume->slice_is_interpolated);
    assert_contains(notes_of(volume), "uneven, from 2 to 3.5 mm");
}

static void round_position(tg__elements *set, int slice)
{
    tg__put_text(set, 0x00200032, "DS", text_of("0\\0\\%.2f", slice * 0.0375));
}

TEST(rounded_positions_are_not_uneven_gaps)
{
    write_dicom_fixture("rounded", (dicom_fixture){.count = 41, .edit = round_position});
    g_autoptr(tg_volume) volume = read_volume("rounded", NULL);
    assert_near(volume->grid.spacing_mm[2], 0.0375, 1e-9);
    assert_null(volume->notes);
}

static void with_locations(tg__elements *set, int slice)
{
    tg__put_text(set, 0x00180050, "DS", "2.5");
    tg__put_decimals(set, 0x00201041, (double[]){2.0 * slice}, 1);
}

static void with_placeholder_position(tg__elements *set, int slice)
{
    with_locations(set, slice);
    tg__put_text(set, 0x00200032, "DS", "0\\0\\0");
}

static void with_slice_step(tg__elements *set, int slice G_GNUC_UNUSED)
{
    tg__put_text(set, 0x00180050, "DS", "2.5");
    tg__put_text(set, 0x00180088, "DS", "2");
}

static void with_thickness(tg__elements *set, int slice G_GNUC_UNUSED)
{
    tg__put_text(set, 0x00180050, "DS", "2,0");
}

TEST(without_positions_the_next_tag_is_used_and_named)
{
    const struct {
        void (*edit)(tg__elements *, int);
        const char *source;
    } cases[] = {{with_locations, "Slice Location"},
                 {with_placeholder_position, "Slice Location"},
                 {with_slice_step, "Spacing Between Slices"},
                 {with_thickness, "Slice Thickness"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_dicom_fixture("micro",
                            (dicom_fixture){12, .without_positions = true, .edit = cases[i].edit});
        g_rename("micro/2.dcm", "micro/99.dcm");
        g_autoptr(tg_volume) volume = read_volume("micro", NULL);
        assert_between(fixture_error(volume), 0, 0.5);
        assert_contains(notes_of(volume), cases[i].source);
        g_unlink("micro/99.dcm");
        g_autoptr(tg_volume) with_gap = read_volume("micro", NULL);
        assert_between(fixture_error(with_gap), 0, 1);
        assert_contains(notes_of(with_gap), "1 of the 12");
    }
}

TEST(no_spacing_is_ever_invented)
{
    write_dicom_fixture("bare", (dicom_fixture){.step.z = 0.5, .without_positions = true});
    assert_volume_refused("bare", "`spacing`");
    tg_read_options options = options_with(0.5, 0);
    g_autoptr(tg_volume) volume = read_volume("bare", &options);
    assert_between(fixture_error(volume), 0, 0.5);
}

/* Six frames, last first, each with a rescale of its own. */
static void as_multi_frame(tg__elements *set, int slice G_GNUC_UNUSED)
{
    static int16_t pixels[6][FIXTURE_ROWS][FIXTURE_COLUMNS];
    tg__put_text(set, 0x00280008, "IS", "6");
    tg__put_text(set, 0x00280030, "DS", "");
    tg__begin_item(set, 0x52009229);
    tg__begin_item(set, 0x00289110);
    tg__put_text(set, 0x00280030, "DS", "0.25\\0.5");
    tg__end_item(set);
    tg__begin_item(set, 0x00209116);
    tg__put_text(set, 0x00200037, "DS", "-1\\0\\0\\0\\1\\0");
    tg__end_item(set);
    tg__end_item(set);
    for (int k = 0; k < 6; k++) {
        for (int y = 0; y < FIXTURE_ROWS; y++)
            for (int x = 0; x < FIXTURE_COLUMNS; x++)
                pixels[k][y][x] =
                    (int16_t)rint(fixture_value(tg__vec_of(-x / 2.0, y / 4.0, k)) - 9 * k);
        tg__begin_item(set, 0x52009230);
        tg__begin_item(set, 0x00209113);
        tg__put_decimals(set, 0x00200032, (double[]){0, 0, k}, 3);
        tg__end_item(set);
        tg__begin_item(set, 0x00289145);
        tg__put_decimals(set, 0x00281052, (double[]){9 * k}, 1);
        tg__end_item(set);
        tg__end_item(set);
    }
    tg__put_bytes(set, 0x7fe00010, "OW", pixels, sizeof pixels);
}

TEST(functional_groups_place_each_frame)
{
    write_dicom_fixture("frames",
                        (dicom_fixture){1, .without_positions = true, .edit = as_multi_frame});
    const char *tools[] = {"cp", "dcmconv +ti", "dcmconv +td", "dcmcrle", "dcmcjpls +fs 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        assert_exits(0, "%s frames/0.dcm multi-frame", tools[i]);
        g_autoptr(tg_volume) volume = read_volume("multi-frame", NULL);
        assert_int_equal(volume->grid.size[2], 6);
        assert_between(fixture_error(volume), 0, 0.5);
    }
}

TEST(a_written_series_is_valid_and_reads_back)
{
    write_dicom_fixture("source", (dicom_fixture){.origin = {{1.0 / 3, -7, 100}}, .down.y = 0.7});
    g_autoptr(tg_volume) volume = read_volume("source", NULL);
    g_autoptr(tg__output) output = NULL;
    volume->padding_value = -2000;
    assert_ok(tg__output_folder(&output, "written", "test"));
    assert_ok(tg__dicom_series_write(output, "dicom", volume));
    assert_ok(tg__output_commit(output));
    g_autoptr(tg_volume) again = read_volume("written", NULL);
    assert_same_volume(volume, again);
    assert_near(again->padding_value, -2000, 0);
    assert_contains(assert_exits(0, "dcmdump written/dicom/slice_0002.dcm").out, "-7\\104]");
}

RUN_TESTS(cmocka_unit_test(positions_alone_give_spacing_and_order),
          cmocka_unit_test(any_orientation_with_oblong_pixels_lies_where_it_should),
          cmocka_unit_test(a_tilt_is_resampled_and_what_it_adds_is_padding),
          cmocka_unit_test(a_missing_slice_is_interpolated_and_flagged),
          cmocka_unit_test(two_slice_spacings_take_the_finer),
          cmocka_unit_test(rounded_positions_are_not_uneven_gaps),
          cmocka_unit_test(without_positions_the_next_tag_is_used_and_named),
          cmocka_unit_test(no_spacing_is_ever_invented),
          cmocka_unit_test(functional_groups_place_each_frame),
          cmocka_unit_test(a_written_series_is_valid_and_reads_back))
