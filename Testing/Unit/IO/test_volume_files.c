#include "IO/files.h"
#include "dicom_fixtures.h"

#include <glib/gstdio.h>
#include <unistd.h>

static tg_volume *sample_volume(tg_voxel_type type)
{
    tg__random random = {type};
    tg_transform turn = tg__random_rotation(&random);
    tg_grid grid = {{13, 7, 5}, {0.3, 0.5, 1.25}, {-10, 20, 30.5}, {{0}}};
    for (int i = 0; i < 9; i++)
        grid.direction[i / 3][i % 3] = turn.m[i / 3][i % 3] * (i % 3 == 2 ? -1 : 1);
    tg_volume *volume;
    assert_ok(tg_volume_new(&volume, &grid, type));
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++)
        tg__volume_store(volume, i, 1, &(float){(float)(tg__random_uniform(&random) * 300 - 20)});
    return volume;
}

static const char *const NAMES[] = {"v.nrrd", "v.nhdr", "v.nii", "v.nii.gz", "v.mha", "v.mhd"};

TEST(every_type_and_format_reads_back)
{
    for (tg_voxel_type type = TG_UINT8; type <= TG_FLOAT32; type++)
        for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
            g_autoptr(tg_volume) volume = sample_volume(type);
            volume->padding_value = 7;
            assert_ok(tg_volume_write(volume, NAMES[i]));
            g_autoptr(tg_volume) again = read_volume(NAMES[i], NULL);
            assert_int_equal(again->type, type);
            assert_same_volume(volume, again);
            assert_true(strstr(NAMES[i], "nii") || again->padding_value == 7);
        }
    g_autoptr(tg_volume) volume = sample_volume(TG_UINT8);
    assert_fails(tg_volume_write(volume, "v.jpg"), TG_ERROR_ARGUMENT, ".nrrd");
    assert_false(exists("v.jpg"));
}

TEST(gzip_unpacks_what_was_packed_in_pieces)
{
    tg_grid grid = tg_grid_make(257, 129, 101, 0.5);
    g_autoptr(tg_volume) volume = NULL;
    assert_ok(tg_volume_new(&volume, &grid, TG_INT16));
    /* Pieces that will not shrink, pieces that will, and one of each kind by halves. */
    tg__random random = {4};
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++)
        ((uint16_t *)volume->voxels)[i] =
            i < 1300000 ? tg__random_bits(&random) : (uint64_t)i / 999;
    assert_ok(tg_volume_write(volume, "packed.nii.gz"));
    assert_ok(tg_volume_write(volume, "plain.nii"));
    assert_exits(0, "gzip --decompress packed.nii.gz");
    assert_exits(0, "cmp packed.nii plain.nii");
}

TEST(a_file_cut_short_is_refused)
{
    const char *names[] = {"c.nrrd", "c.nii", "c.nii.gz", "c.mha"};
    for (int i = 0; i < 8; i++) {
        g_autoptr(tg_volume) volume = sample_volume(i < 4 ? TG_UINT8 : TG_INT16);
        GStatBuf status;
        assert_ok(tg_volume_write(volume, names[i % 4]));
        g_stat(names[i % 4], &status);
        assert_int_equal(truncate(names[i % 4], status.st_size - 20), 0);
        assert_volume_refused(names[i % 4], "cut short");
    }
}

static const char *nrrd(const char *fields, const char *data)
{
    write_text("t.nrrd", text_of("NRRD0004\ndimension: 3\n%s\n\n%s", fields, data));
    return "t.nrrd";
}
#define TWO_BYTES "type: uchar\nsizes: 1 1 2\nencoding: raw\n"

TEST(nrrd_spaces_and_units_become_lps_and_mm)
{
    g_autoptr(tg_volume) volume = read_volume(
        nrrd(TWO_BYTES
             "space: RAS\nspace directions: (10,0,0) (0,20,0) (0,0,30)\n"
             "space origin: (1000,2000,3000)\nspace units: \"microns\" \"microns\" \"microns\"",
             "AB"),
        NULL);
    tg_transform to_mm = tg__index_to_mm(&volume->grid);
    assert_near(
        tg__distance(tg__apply(&to_mm, tg__vec_of(1, 1, 1)), tg__vec_of(-1.01, -2.02, 3.03)), 0,
        1e-12);
    assert_near(voxel_at(volume, 0, 0, 1), 'B', 0);
}

TEST(other_encodings_and_types_keep_their_values)
{
    const struct {
        const char *fields, *data;
        double second;
    } cases[] = {
        {"type: short\nendian: big\nencoding: raw", "\1\1\xff\xfe", -2},
        {"type: signed char\nencoding: raw", "\1\xfd", -3},
        {"type: uint\nendian: little\nencoding: raw", "\1\1\1\1\1\1\1\xf0", (float)0xf0010101},
        {"type: double\nencoding: ascii", "1 2.5", 2.5},
        {"type: float\nencoding: ascii", "4 nan", 4},
        {"type: uchar\nencoding: raw\nbyte skip: -1", "junk\1\2", 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *fields = text_of("sizes: 1 1 2\nspacings: 1 1 1\n%s", cases[i].fields);
        g_autoptr(tg_volume) volume = read_volume(nrrd(fields, cases[i].data), NULL);
        assert_near(voxel_at(volume, 0, 0, 1), cases[i].second, 0);
    }
}

TEST(a_missing_voxel_size_is_asked_for)
{
    assert_volume_refused(nrrd(TWO_BYTES "# nothing more", "AB"), "`spacing`");
    write_text("t.mha",
               "NDims = 3\nDimSize = 1 1 2\nElementType = MET_UCHAR\nElementDataFile = LOCAL\nAB");
    assert_volume_refused("t.mha", "`spacing`");
    tg_read_options options = options_with(0.02, 0);
    g_autoptr(tg_volume) volume = read_volume("t.mha", &options);
    assert_near(volume->grid.spacing_mm[2], 0.02, 0);
}

TEST(impossible_claims_are_refused_at_once)
{
    const char *huge =
        "type: short\nendian: little\nsizes: 90000 90000 90000\nspacings: 1 1 1\nencoding: ";
    assert_volume_refused(nrrd(text_of("%sraw", huge), "AB"), "claims 1458000000000000 bytes");
    assert_volume_refused(nrrd(text_of("%sgzip", huge), "AB"), "claims");
    assert_volume_refused(nrrd(text_of("%sascii", huge), "1 2"), "GB of memory");
    assert_volume_refused(
        nrrd(TWO_BYTES "space: LPS\nspace directions: (1,0,0) (1,0,0) (0,0,1)", "AB"), "axes");
    write_text("lost.mhd",
               "NDims = 3\nDimSize = 1 1 2\nElementType = MET_UCHAR\nElementDataFile = lost.raw\n");
    assert_volume_refused("lost.mhd", "lost.raw");
}

/* Patches a field of a NIfTI header. */
static void patch(const char *path, long offset, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "r+b");
    require(file && fseek(file, offset, SEEK_SET) == 0 && fwrite(bytes, size, 1, file) == 1, "%s",
            path);
    fclose(file);
}

TEST(nifti_scaling_units_and_time_are_honoured)
{
    g_autoptr(tg_volume) volume = sample_volume(TG_INT16);
    assert_ok(tg_volume_write(volume, "n.nii"));
    patch("n.nii", 112, (float[]){0.5F, -3}, 8);
    patch("n.nii", 123, "\3", 1); /* micrometres */
    g_autoptr(tg_volume) scaled = read_volume("n.nii", NULL);
    assert_near(voxel_at(scaled, 3, 2, 1), voxel_at(volume, 3, 2, 1) / 2 - 3, 0);
    assert_near(scaled->grid.spacing_mm[2], 0.00125, 1e-9);
    assert_near(scaled->grid.origin_mm[1], 0.02, 1e-9);
    patch("n.nii", 40, (int16_t[]){4, 13, 7, 1, 5}, 10);
    assert_volume_refused("n.nii", "it holds 5 volumes");
    patch("n.nii", 280, (float[]){NAN}, 4);
    assert_volume_refused("n.nii", "not finite");
}

TEST(a_sheared_file_is_resampled_to_where_it_lies)
{
    tg_grid grid = tg_grid_make(8, 20, 6, 0.5);
    grid.direction[1][2] = 0.6;
    grid.direction[2][2] = 0.8;
    g_autoptr(tg_volume) volume = NULL;
    assert_ok(tg_volume_new(&volume, &grid, TG_FLOAT32));
    tg_transform to_mm = tg__index_to_mm(&grid);
    for (int i = 0; i < 8 * 20 * 6; i++) {
        div_t row = div(i / 8, 20);
        ((float *)volume->voxels)[i] =
            fixture_value(tg__apply(&to_mm, tg__vec_of(i % 8, row.rem, row.quot)));
    }
    assert_ok(tg_volume_write(volume, "s.nrrd"));
    volume->grid = tg_grid_make(8, 20, 6, 0.5);
    assert_ok(tg_volume_write(volume, "s.nii"));
    patch("s.nii", 296, (float[]){0, -0.5F, -0.3F, 0, 0, 0, 0.4F, 0}, 32);
    for (int i = 0; i < 2; i++) {
        g_autoptr(tg_volume) upright = read_volume(i ? "s.nii" : "s.nrrd", NULL);
        assert_near(upright->tilt_degrees, 36.87, 0.01);
        assert_between(fixture_error(upright), 0, 1e-3);
    }
}

TEST(the_hash_follows_voxels_and_geometry)
{
    g_autoptr(tg_volume) volume = sample_volume(TG_UINT8);
    tg__hash first = tg__hash_volume(volume), empty;
    tg_set_threads(1);
    assert_string_equal(first.text, tg__hash_volume(volume).text);
    tg_set_threads(0);
    ((uint8_t *)volume->voxels)[454] ^= 1;
    assert_string_not_equal(first.text, tg__hash_volume(volume).text);
    ((uint8_t *)volume->voxels)[454] ^= 1;
    volume->grid.origin_mm[0] += 1e-6;
    assert_string_not_equal(first.text, tg__hash_volume(volume).text);
    write_text("empty", "");
    assert_ok(tg__hash_file(&empty, "empty"));
    assert_string_equal(empty.text, "99aa06d3014798d86001c324468d497f");
}

RUN_TESTS(cmocka_unit_test(every_type_and_format_reads_back),
          cmocka_unit_test(gzip_unpacks_what_was_packed_in_pieces),
          cmocka_unit_test(a_file_cut_short_is_refused),
          cmocka_unit_test(nrrd_spaces_and_units_become_lps_and_mm),
          cmocka_unit_test(other_encodings_and_types_keep_their_values),
          cmocka_unit_test(a_missing_voxel_size_is_asked_for),
          cmocka_unit_test(impossible_claims_are_refused_at_once),
          cmocka_unit_test(nifti_scaling_units_and_time_are_honoured),
          cmocka_unit_test(a_sheared_file_is_resampled_to_where_it_lies),
          cmocka_unit_test(the_hash_follows_voxels_and_geometry))
