/* What headers say beyond a volume's size: scanners' own formats, units, scaling and placement. */
#include "Geometry/annotations.h"
#include "IO/files.h"
#include "dicom_fixtures.h"

#include <tiffio.h>

enum {
    X = 12,
    Y = 10,
    Z = 4,
    VOXELS = X * Y * Z
};

/* A header, and then the numbers from 0 up as 16-bit voxels. */
static void write_ramp(const char *path, const void *header, size_t size)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, header, size);
    for (int i = 0; i < VOXELS; i++)
        g_byte_array_append(bytes, (const uint8_t *)&(uint16_t){i}, sizeof(uint16_t));
    write_text(path, "");
    assert_ok(tg__write_bytes(path, bytes->data, bytes->len));
}

static void assert_ramp(const char *path, const tg_read_options *options, double slice_mm)
{
    g_autoptr(tg_volume) volume = read_volume(path, options);
    assert_memory_equal(volume->grid.size, ((int64_t[]){X, Y, Z}), sizeof volume->grid.size);
    assert_near(volume->grid.spacing_mm[2], slice_mm, 1e-8);
    for (int i = 0; i < VOXELS; i++)
        assert_near(voxel_at(volume, i, 0, 0), i, 0);
}

static const char *vgi(const char *size, const char *more)
{
    return text_of(
        "{volume1}\r\n[representation]\r\n%s\r\n[file1]\r\nSkipHeader = 6\r\nFileFormat = raw\r\n"
        "Size = %s\r\nName = D:\\Scans\\64\xb5m.vol\r\nDatatype = unsigned integer\r\n"
        "BitsPerElement = 16\r\n{volumeprimitive12}\r\n[geometry]\r\n"
        "resolution = 10 10 12,5\r\nunit = \xb5m\r\n",
        more, size);
}

TEST(a_vgi_finds_its_data_when_moved_or_renamed)
{
    write_text("moved/a.vgi", vgi("12 10 4", ""));
    write_ramp("moved/64µm.VOL", "header", 6);
    write_text("renamed/b.vgi", vgi("12 10 4", "mirror = 0 0 0 0"));
    write_ramp("renamed/b.vol", "header", 6);
    const char *paths[] = {"moved/a.vgi", "renamed/b.vgi", "renamed/b.vol", "renamed"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_ramp(paths[i], NULL, 0.0125);
    write_text("renamed/b.vgi", vgi("12 10 3", ""));
    assert_volume_refused("renamed/b.vgi", "make 720 bytes of voxels, and there are 960");
    write_text("renamed/b.vgi", vgi("12 10 4", "mirror = 0 1 0 0"));
    assert_volume_refused("renamed/b.vgi", "mirror");
}

TEST(waygate_scanco_and_bare_voxels_open)
{
    static const char PCR[] = "[VolumeData]\nVOL_File=S:\\gone\\old.vol\nVolume_SizeX=12\n"
                              "Volume_SizeY=10\nVolume_SizeZ=4\nVoxelSizeRec=0.031\nFormat=%d\n";
    write_text("w.pcr", text_of(PCR, 5));
    write_ramp("w.vol", "", 0);
    assert_ramp("w.pcr", NULL, 0.031);
    write_text("w.pcr", text_of(PCR, 7));
    assert_volume_refused("w.pcr", "Format");

    int32_t isq[256] = {[4] = 3, [11] = X, Y, Z, 728, 607, 243, 60, 60, [127] = 1};
    memcpy(isq, (char[]){"CTDATA-HEADER_V1"}, 16);
    write_ramp("C001.ISQ;1", isq, sizeof isq);
    assert_ramp("C001.ISQ;1", NULL, 0.06075);

    write_ramp("bare.raw", "abc", 3);
    assert_volume_refused("bare.raw", "`raw_size`");
    assert_exits(0, "tomogauge convert bare.raw bare.nrrd --raw-size 12x10x4 --raw-type uint16 "
                    "--raw-offset 3 --spacing 0.2");
    assert_ramp("bare.nrrd", NULL, 0.2);
    assert_contains(
        assert_exits(1, "tomogauge info bare.raw --raw-size 12,10,4 --raw-type uint8").err,
        "480 bytes");
}

TEST(detached_headers_follow_their_data_and_state_their_units)
{
    write_ramp("new.raw", "", 0);
    write_text("new.nhdr", "NRRD0004\ntype: ushort\ndimension: 3\nsizes: 12 10 4\nendian: little\n"
                           "encoding: raw\nspacings: 20 20 0.5\nunits: \"um\" \"um\" \"cm\"\n"
                           "data file: /gone/old.raw\n");
    assert_ramp("new.nhdr", NULL, 5);
    g_autoptr(tg_volume) per_axis = read_volume("new.nhdr", NULL);
    assert_near(per_axis->grid.spacing_mm[1], 0.02, 1e-12);
    write_text("new.mhd",
               "NDims = 3\nDimSize = 12 10 4\nElementSpacing = 20 20 30\nOffset = 0 0 500\n"
               "DistanceUnits = um\nElementToIntensityFunctionSlope = 2\n"
               "ElementToIntensityFunctionOffset = -1000\nElementType = MET_USHORT\n"
               "ElementDataFile = old.raw\n");
    g_autoptr(tg_volume) scaled = read_volume("new.mhd", NULL);
    assert_near(scaled->grid.spacing_mm[2], 0.03, 1e-12);
    assert_near(scaled->grid.origin_mm[2], 0.5, 1e-12);
    assert_near(voxel_at(scaled, 7, 0, 0), -986, 0);
}

#define PUT(bytes, at, type, ...)                                                                  \
    memcpy((bytes) + (at), (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

TEST(the_sform_places_a_nifti_file_in_any_unit_and_version)
{
    char two[544] = "\x1c\2\0\0n+2\0\r\n\032\n\0\2"; /* its size, its mark, and 16-bit voxels */
    PUT(two, 16, int64_t, 3, X, Y, Z);
    PUT(two, 104, double, -1, 1, 1, 2);
    PUT(two, 168, int64_t, sizeof two);
    PUT(two, 352, double, 0, 0, 1, 0, 0, 7, -1, 0, 0, 0, 0, -1, 0, 0, 0, 0, -2, 11);
    for (int variant = 0; variant < 4; variant++) {
        bool has_sform = variant % 2;
        double mm = variant < 2 ? 1 : 1e-3;
        PUT(two, 344, int32_t, 1, 2 * has_sform);
        PUT(two, 500, int32_t, variant < 2 ? 2 : 3);
        write_ramp("two.nii", two, sizeof two);
        assert_ramp("two.nii", NULL, 2 * mm);
        g_autoptr(tg_volume) volume = read_volume("two.nii", NULL);
        assert_near(volume->grid.origin_mm[2], (has_sform ? 11 : 7) * mm, 1e-9);
        assert_near(volume->grid.direction[0][0] - volume->grid.direction[2][2], 2, 1e-9);
        assert_int_equal(strstr(notes_of(volume), "qform and sform differ") != NULL, has_sform);
    }
    char analyze[348] = "\x5c\1";
    PUT(analyze, 40, int16_t, 4, X, Y, Z, 1);
    PUT(analyze, 70, int16_t, 4);
    PUT(analyze, 80, float, -1, 1, 3);
    assert_ok(tg__write_bytes("old.hdr", analyze, sizeof analyze));
    write_ramp("old.img", "", 0);
    assert_ramp("old.img", NULL, 3);
    assert_exits(0, "gzip old.img old.hdr");
    assert_ramp("old.hdr.gz", NULL, 3);
}

TEST(labels_stored_with_a_slope_are_whole_again)
{
    char file[360] = "\x5c\1";
    PUT(file, 40, int16_t, 3, 1, 2, 2);
    PUT(file, 70, int16_t, 4);
    PUT(file, 80, float, 1, 1, 1);
    PUT(file, 108, float, 352, 7.0F / 65535, 7.0F * 32768 / 65535);
    PUT(file, 344, char, 'n', '+', '1');
    PUT(file, 352, int16_t, -32768, -23406, 32767, 32767);
    assert_ok(tg__write_bytes("labels.nii", file, sizeof file));
    g_autoptr(tg_volume) labels = read_volume("labels.nii", NULL);
    assert_memory_equal(labels->voxels, ((uint8_t[]){0, 1, 7, 7}), 4);
    PUT(file, 354, int16_t, -23404);
    assert_ok(tg__write_bytes("grey.nii", file, sizeof file));
    g_autoptr(tg_volume) grey = read_volume("grey.nii", NULL);
    assert_int_equal(grey->type, TG_FLOAT32);
}

typedef struct tiff_fixture {
    const char *description;
    int pages, photometric;
    bool is_mask; /* 8 bits, with 255 in the second half of each page; else the 16-bit ramp */
} tiff_fixture;

static const char *write_tiff(const char *path, tiff_fixture fixture)
{
    write_text(path, "");
    TIFF *file = TIFFOpen(path, "w");
    uint16_t inverting[256], ramp[X * Y];
    uint8_t mask[X * Y];
    for (int i = 0; i < 256; i++)
        inverting[i] = 257 * (255 - i);
    for (int page = 0; page < fixture.pages; page++) {
        for (int i = 0; i < X * Y; i++) {
            ramp[i] = page * X * Y + i;
            mask[i] = 2 * i < X * Y ? 0 : 255;
        }
        TIFFSetField(file, TIFFTAG_IMAGEWIDTH, X);
        TIFFSetField(file, TIFFTAG_IMAGELENGTH, Y);
        TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, fixture.is_mask ? 8 : 16);
        TIFFSetField(file, TIFFTAG_PHOTOMETRIC, fixture.photometric);
        TIFFSetField(file, TIFFTAG_XRESOLUTION, 0.05);
        TIFFSetField(file, TIFFTAG_YRESOLUTION, 0.05);
        TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, fixture.description);
        if (fixture.photometric == PHOTOMETRIC_PALETTE)
            TIFFSetField(file, TIFFTAG_COLORMAP, inverting, inverting, inverting);
        TIFFWriteEncodedStrip(file, 0, fixture.is_mask ? (void *)mask : ramp,
                              fixture.is_mask ? sizeof mask : sizeof ramp);
        TIFFWriteDirectory(file);
    }
    TIFFClose(file);
    return path;
}

static const char *described(const char *description)
{
    return write_tiff("d.tif", (tiff_fixture){description, Z, PHOTOMETRIC_MINISBLACK, false});
}

TEST(imagej_and_ome_state_a_voxel_size_and_their_axes)
{
    assert_ramp(described("ImageJ=1.54f\nimages=4\nunit=\\u00B5m\nspacing=30\n"), NULL, 0.03);
    assert_volume_refused(described("ImageJ=1.54f\nimages=4\nunit=micron\n"), "between slices");
    assert_volume_refused(described("ImageJ=1.54f\nimages=4\nspacing=30\n"), "`spacing`");
    g_autoptr(tg_volume) volume = read_volume(
        described("ImageJ=1.54f\ncf=0\nc0=-32768.0\nc1=1.0\nunit=mm\nspacing=2\n"), NULL);
    assert_near(voxel_at(volume, 5, 0, 0), -32763, 0);
    assert_near(volume->grid.spacing_mm[0], 20, 1e-5);
    static const char OME[] =
        "<OME><Image><Pixels PhysicalSizeX='5' PhysicalSizeY=\"5\" %s/></Image></OME>";
    assert_ramp(described(text_of(OME, "SizeZ='4' PhysicalSizeZ='7'")), NULL, 0.007);
    assert_ramp(described(text_of(OME, "PhysicalSizeZUnit='mm' PhysicalSizeZ='7'")), NULL, 7);
    assert_volume_refused(described(text_of(OME, "SizeZ='2' SizeC='2'")), "channels");
    assert_volume_refused(described(text_of(OME, "SizeZ='1' SizeT='4'")), "time points");
    assert_volume_refused(described("{\"shape\": [2, 2, 10, 12]}"), "channels or times");
}

TEST(a_negative_scan_is_inverted_and_a_mask_is_not)
{
    tg_read_options options = options_with(1, 0);
    g_autoptr(tg_volume) scan = read_volume(
        write_tiff("scan.tif", (tiff_fixture){"", Z, PHOTOMETRIC_MINISWHITE, false}), &options);
    assert_near(voxel_at(scan, 5, 0, 0), 65530, 0);
    const int shown[] = {PHOTOMETRIC_MINISWHITE, PHOTOMETRIC_PALETTE};
    for (int i = 0; i < 2; i++) {
        g_autoptr(tg_volume) mask =
            read_volume(write_tiff("mask.tif", (tiff_fixture){"", Z, shown[i], true}), &options);
        assert_near(voxel_at(mask, 0, 0, 0), 0, 0);
        assert_near(voxel_at(mask, 0, Y - 1, 0), 255, 0);
    }
}

static void write_stack(const char *prefix, int count)
{
    for (int k = 0; k < count; k++)
        write_tiff(text_of("%s%04d.tif", prefix, k),
                   (tiff_fixture){"", 1, PHOTOMETRIC_MINISBLACK, true});
}

TEST(a_nikon_project_tells_its_slices_from_its_projections)
{
    write_text("nikon/part.xtekct",
               "[XTekCT]\r\nVoxelsX=12\r\nVoxelsY=10\r\nVoxelsZ=4\r\nVoxelSizeX=0.04\r\n"
               "VoxelSizeY=0.04\r\nVoxelSizeZ=0.05\r\nProjections=6\r\nUnits=mm\r\n");
    write_stack("nikon/part_", 6);
    write_stack("nikon/part_01/slice", Z);
    const char *paths[] = {"nikon", "nikon/part.xtekct", "nikon/part_01"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(tg_volume) volume = read_volume(paths[i], NULL);
        assert_int_equal(volume->grid.size[2], Z);
        assert_near(volume->grid.spacing_mm[2], 0.05, 0);
        assert_true(tg__volume_lacks_handedness(volume));
    }
}

TEST(a_skyscan_stack_is_left_handed_and_counted)
{
    write_stack("sky/a_rec", Z);
    write_stack("drawn/mask", Z);
    write_text("sky/a_rec.log", "[Reconstruction]\nPixel Size (um)=100\nSections Count=9\n");
    g_autoptr(tg_volume) volume = read_volume("sky", NULL);
    tg_transform to_mm = tg__index_to_mm(&volume->grid);
    assert_near(tg__determinant(&to_mm), -1e-3, 1e-12);
    assert_contains(notes_of(volume), "counts 9, and there are 4");
    json_t *metrics =
        parse_json(assert_exits(0, "tomogauge metrics sky drawn --spacing 0.1 --json").out);
    assert_near(number_at(metrics, "voxel.dice"), 1, 0);
}

TEST(flip_reverses_the_axes_that_it_names)
{
    const char *path = described("ImageJ=1.54f\nunit=mm\nspacing=1\n");
    assert_exits(0, "tomogauge convert %s flipped.nrrd --flip z,x", path);
    g_autoptr(tg_volume) volume = read_volume("flipped.nrrd", NULL);
    assert_near(voxel_at(volume, 2, 3, 1), X - 3 + X * (3 + Y * (Z - 2)), 0);
    assert_exits(2, "tomogauge convert %s flipped.nrrd --flip up", path);
}

RUN_TESTS(cmocka_unit_test(a_vgi_finds_its_data_when_moved_or_renamed),
          cmocka_unit_test(waygate_scanco_and_bare_voxels_open),
          cmocka_unit_test(detached_headers_follow_their_data_and_state_their_units),
          cmocka_unit_test(the_sform_places_a_nifti_file_in_any_unit_and_version),
          cmocka_unit_test(labels_stored_with_a_slope_are_whole_again),
          cmocka_unit_test(imagej_and_ome_state_a_voxel_size_and_their_axes),
          cmocka_unit_test(a_negative_scan_is_inverted_and_a_mask_is_not),
          cmocka_unit_test(a_nikon_project_tells_its_slices_from_its_projections),
          cmocka_unit_test(a_skyscan_stack_is_left_handed_and_counted),
          cmocka_unit_test(flip_reverses_the_axes_that_it_names))
