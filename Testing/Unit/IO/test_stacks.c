#include "dicom_fixtures.h"

#include <glib/gstdio.h>
#include <png.h>
#include <unistd.h>

enum {
    WIDTH = 4,
    HEIGHT = 3,
    PIXELS = WIDTH * HEIGHT
};

static int grey(int pixel, int slice)
{
    return 16 * slice + pixel;
}

static void append(GByteArray *bytes, uint32_t value, int size)
{
    g_byte_array_append(bytes, (const uint8_t *)&value, size);
}

static void save(const char *path, GByteArray *bytes)
{
    write_text(path, "");
    assert_ok(tg__write_bytes(path, bytes->data, bytes->len));
    g_byte_array_unref(bytes);
}

/* Rows run upwards. With 8 bits there is a palette, which here runs from white to black. */
static void write_bmp(const char *path, int slice, int bits, int tint)
{
    GByteArray *bytes = g_byte_array_new();
    uint32_t start = bits == 8 ? 54 + 1024 : 54;
    const uint32_t header[] = {start + PIXELS * bits / 8,
                               0,
                               start,
                               40,
                               WIDTH,
                               HEIGHT,
                               1 | bits << 16,
                               0,
                               0,
                               2835,
                               2835,
                               0,
                               0};
    append(bytes, 'B' | 'M' << 8, 2);
    g_byte_array_append(bytes, (const uint8_t *)header, sizeof header);
    for (int entry = 0; bits == 8 && entry < 256; entry++)
        append(bytes, (255 - entry) * 0x010101, 4);
    for (int i = 0; i < PIXELS; i++) {
        int value = grey((HEIGHT - 1 - i / WIDTH) * WIDTH + i % WIDTH, slice);
        append(bytes, bits == 8 ? 255 - value : value * 0x010101 + tint, bits / 8);
    }
    save(path, bytes);
}

/* `kind` is TIFF's sample format: 1 unsigned, 2 signed, 3 float. */
static void write_tiff(const char *path, int first, int pages, int bits, int kind)
{
    GByteArray *bytes = g_byte_array_new();
    append(bytes, 0x002a4949, 4);
    for (int page = 0; page < pages; page++) {
        uint32_t data = bytes->len + 4, size = PIXELS * bits / 8;
        append(bytes, data + size, 4);
        for (int i = 0; i < PIXELS; i++) {
            union {
                float real;
                uint32_t word;
            } value = {(float)grey(i, first + page)};
            append(bytes, kind == 3 ? value.word : (uint32_t)value.real, bits / 8);
        }
        const uint32_t tags[][2] = {{256, WIDTH},  {257, HEIGHT}, {258, bits},
                                    {262, 1},      {273, data},   {277, 1},
                                    {278, HEIGHT}, {279, size},   {339, kind}};
        append(bytes, G_N_ELEMENTS(tags), 2);
        for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
            g_byte_array_append(
                bytes, (const uint8_t *)(uint32_t[]){tags[i][0] | 3 << 16, 1, tags[i][1]}, 12);
    }
    append(bytes, 0, 4);
    save(path, bytes);
}

static void write_png(const char *path, int slice, bool is_rgb)
{
    uint8_t pixels[3 * PIXELS];
    for (int i = 0; i < 3 * PIXELS; i++)
        pixels[i] = grey(is_rgb ? i / 3 : i, slice);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = WIDTH,
                       .height = HEIGHT,
                       .format = is_rgb ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
    write_text(path, "");
    assert_true(png_image_write_to_file(&image, path, 0, pixels, 0, NULL));
}

static void assert_greys(const char *path, int slices, double given_mm, double expected_mm)
{
    tg_read_options options = options_with(given_mm, 0);
    g_autoptr(tg_volume) volume = read_volume(path, &options);
    assert_int_equal(volume->grid.size[2], slices);
    assert_near(volume->grid.spacing_mm[2], expected_mm, 1e-12);
    for (int i = 0; i < PIXELS * slices; i++)
        assert_near(voxel_at(volume, i, 0, 0), grey(i % PIXELS, i / PIXELS), 0);
}

TEST(slices_are_stacked_in_natural_order_as_grey)
{
    for (int k = 0; k < 12; k++) {
        write_bmp(text_of("rgb/s%d.bmp", k), k, 24, 0);
        write_bmp(text_of("palette/2024 s%d.BMP", k + 95), k, 8, 0);
        write_png(text_of("png/s_%d_x.png", k), k, k % 2);
        write_tiff(text_of("tiff/%d.tif", k), k, 1, 16, 1);
    }
    write_png("png/overview.png", 0, true);
    const char *folders[] = {"rgb", "palette", "png", "tiff"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        assert_greys(folders[i], 12, 0.02, 0.02);
        assert_volume_refused(folders[i], "`spacing`");
    }
}

TEST(every_page_and_depth_of_a_tiff_is_read)
{
    const int kinds[][2] = {{8, 1}, {16, 1}, {16, 2}, {32, 1}, {32, 2}, {32, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        write_tiff("pages.tiff", 0, 5, kinds[i][0], kinds[i][1]);
        assert_greys("pages.tiff", 5, 0.1, 0.1);
    }
}

static void assert_stack_refused(const char *path, const char *part)
{
    tg_read_options options = options_with(1, 0);
    tg_volume *volume;
    assert_fails(tg_volume_read(&volume, path, &options), TG_ERROR_INPUT, part);
}

TEST(a_faulty_slice_is_named)
{
    for (int k = 0; k < 5; k++) {
        write_bmp(text_of("bmp/s%d.bmp", k), k, 24, k == 3);
        write_tiff(text_of("mixed/s%d.tif", k), k, 1, k == 2 ? 16 : 8, 1);
        write_png(text_of("short/s%d.png", k), k, false);
    }
    assert_stack_refused("bmp", "s3.bmp: it is in colour");
    assert_stack_refused("mixed", "s2.tif: its size or depth differs");
    assert_stack_refused("mixed/s1.tif", "single image");
    assert_int_equal(truncate("short/s4.png", 60) + truncate("bmp/s1.bmp", 70), 0);
    assert_stack_refused("short", "s4.png: the file is");
    assert_stack_refused("bmp", "s1.bmp: the file is");
    g_unlink("short/s2.png");
    assert_stack_refused("short", "missing between s1.png and s3.png");
    write_tiff("cut.tif", 0, 5, 8, 1);
    assert_int_equal(truncate("cut.tif", 400), 0);
    assert_stack_refused("cut.tif", "cut short");
}

#define ACQUISITION "[Acquisition]\r\nFilename Prefix=bone_\r\nImage Pixel Size (um)=9.5\r\n"

TEST(a_skyscan_log_gives_the_size_and_tells_slices_from_projections)
{
    write_text("scan/bone_.log", ACQUISITION);
    for (int k = 0; k < 4; k++)
        write_tiff(text_of("scan/bone_%04d.tif", k), 0, 1, 16, 1);
    assert_volume_refused("scan", "X-ray projections");

    write_text("scan/bone__rec.log", ACQUISITION "[Reconstruction]\r\nPixel Size (um)=19,00\r\n"
                                                 "Result Image Width (pixels)=4\r\n");
    write_bmp("scan/bone__rec_spr.bmp", 0, 8, 0);
    for (int k = 0; k < 4; k++) {
        write_bmp(text_of("scan/bone__rec%08d.bmp", 40 + k), k, 8, 0);
        write_bmp(text_of("sparse/bone__rec%08d.bmp", 3 * k), k, 8, 0);
    }
    assert_greys("scan", 4, 0, 0.019);
    assert_greys("scan", 4, 0.5, 0.5);
    write_text("sparse/x.log", "[Reconstruction]\nPixel Size (um)=10\n");
    assert_greys("sparse", 4, 0, 0.03);
    write_text("sparse/x.log",
               "[Reconstruction]\nPixel Size (um)=10\nResult Image Width (pixels)=8");
    assert_volume_refused("sparse", "cropped or resized");
}

RUN_TESTS(cmocka_unit_test(slices_are_stacked_in_natural_order_as_grey),
          cmocka_unit_test(every_page_and_depth_of_a_tiff_is_read),
          cmocka_unit_test(a_faulty_slice_is_named),
          cmocka_unit_test(a_skyscan_log_gives_the_size_and_tells_slices_from_projections))
