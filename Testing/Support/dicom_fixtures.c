#include "dicom_fixtures.h"

double fixture_value(tg__vec position_mm)
{
    return 1000 + tg__dot(position_mm, tg__vec_of(7, 23, 41));
}

static tg__vec or_else(tg__vec given, double x, double y, double z)
{
    return tg__length(given) > 0 ? given : tg__vec_of(x, y, z);
}

void write_dicom_fixture(const char *folder, dicom_fixture fixture)
{
    tg__vec across = or_else(fixture.across, 0.5, 0, 0), down = or_else(fixture.down, 0, 0.5, 0);
    tg__vec step = or_else(fixture.step, 0, 0, 2), axes[] = {tg__unit(across), tg__unit(down)};
    tg_grid grid = tg_grid_make(FIXTURE_COLUMNS, FIXTURE_ROWS, 1, 1);
    g_mkdir_with_parents(folder, 0777);
    for (int k = 0; k < (fixture.count ? fixture.count : 6); k++) {
        tg__vec position = tg__step(fixture.origin, step, fixture.steps ? fixture.steps[k] : k);
        int16_t pixels[FIXTURE_ROWS][FIXTURE_COLUMNS];
        for (int y = 0; y < FIXTURE_ROWS; y++)
            for (int x = 0; x < FIXTURE_COLUMNS; x++)
                pixels[y][x] =
                    (int16_t)rint(fixture_value(tg__step(tg__step(position, across, x), down, y)));
        g_auto(tg__elements) set = tg__elements_new();
        tg__put_text(&set, 0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.2");
        tg__put_uid(&set, 0x00080018, folder, k);
        tg__put_text(&set, 0x00080060, "CS", "CT");
        tg__put_text(&set, 0x00100010, "PN", "Quixote^Alonso");
        tg__put_text(&set, 0x00100020, "LO", "ID-1605");
        tg__put_uid(&set, 0x0020000e, "fixture", fixture.series);
        tg__put_integer(&set, 0x00200011, "IS", MAX(fixture.series, 1));
        tg__put_integer(&set, 0x00200013, "IS", k + 1);
        if (!fixture.without_positions) {
            tg__put_decimals(&set, 0x00200032, position.at, 3);
            tg__put_decimals(&set, 0x00200037, (const double *)axes, 6);
        }
        tg__put_pixel_format(&set, &grid, 16, true);
        tg__put_decimals(&set, 0x00280030, (double[]){tg__length(down), tg__length(across)}, 2);
        tg__put_bytes(&set, 0x7fe00010, "OW", pixels, sizeof pixels);
        if (fixture.edit)
            fixture.edit(&set, k);
        assert_ok(tg__elements_write(&set, text_of("%s/%d.dcm", folder, k)));
    }
}

double voxel_at(const tg_volume *volume, int64_t x, int64_t y, int64_t z)
{
    float value;
    tg__volume_load(&value, volume, tg__voxel_index(&volume->grid, x, y, z), 1);
    return value;
}

double fixture_error(const tg_volume *volume)
{
    tg_transform to_mm = tg__index_to_mm(&volume->grid);
    double worst = 0;
    for (int64_t z = 0; z < volume->grid.size[2]; z++)
        for (int64_t y = 0; y < volume->grid.size[1]; y++)
            for (int64_t x = 0; x < volume->grid.size[0]; x++) {
                double value = voxel_at(volume, x, y, z);
                double expected = fixture_value(tg__apply(&to_mm, tg__vec_of(x, y, z)));
                worst = fmax(worst, value == volume->padding_value ? 0 : fabs(value - expected));
            }
    return worst;
}

tg_volume *read_volume(const char *path, const tg_read_options *options)
{
    tg_volume *volume;
    assert_ok(tg_volume_read(&volume, path, options));
    return volume;
}

void assert_same_volume(const tg_volume *a, const tg_volume *b)
{
    require(tg__grids_match(&a->grid, &b->grid), "the grids differ");
    for (int64_t i = 0; i < tg__grid_voxels(&a->grid); i++)
        require(voxel_at(a, i, 0, 0) == voxel_at(b, i, 0, 0), "voxel %d is %g in one and %g",
                (int)i, voxel_at(a, i, 0, 0), voxel_at(b, i, 0, 0));
}

void assert_volume_refused(const char *path, const char *part_of_message)
{
    tg_volume *volume;
    require(tg_volume_read(&volume, path, NULL) != TG_OK && !volume, "%s was read", path);
    assert_contains(tg_last_error(), part_of_message);
}

const char *notes_of(const tg_volume *volume)
{
    g_autofree char *joined = volume->notes ? g_strjoinv("\n", volume->notes) : g_strdup("");
    return text_of("%s", joined);
}

tg_read_options options_with(double spacing_mm, int series)
{
    return (tg_read_options){
        TG_READ_OPTIONS_VERSION, {spacing_mm, spacing_mm, spacing_mm}, .series = series};
}
