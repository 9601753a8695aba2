/* The reader program's side of Volumes/images.c. */
#include "IO/Reader/tiff_file.h"
#include "IO/Volumes/catalogue.h"
#include "IO/input.h"
#include "IO/isolate.h"

/* ITK makes up the pixels that a BMP file lacks. */
static tg_status check_bmp(const char *path)
{
    int32_t header[8];
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    TG_TRY(tg__file_read(header, path, 2, sizeof header));
    bool is_plain = header[3] >= 40 && header[7] == 0;
    double row_bytes = 4 * ceil((double)header[4] * (header[6] >> 16) / 32);
    double needed = is_plain ? header[2] + row_bytes * fabs((double)header[5]) : header[0];
    return needed > (double)size ? tg__cut_short() : TG_OK;
}

static tg_status ask_itk(tgw_image *image, void *pixels, tgw_palette *palette, const char *path)
{
    tgw_image_format format;
    tg__image_format(&format, path);
    if (format == TGW_BMP)
        TG_TRY(check_bmp(path));
    if (TG_CALL(TG__ITK, tgw_image_read, image, pixels, palette, path, format) == TG_OK)
        return TG_OK;
    g_autofree char *text = g_strndup(tg_last_error(), strcspn(tg_last_error(), "\n"));
    const char *cause = strstr(text, "): ");
    return tg__fail(TG_ERROR_INPUT,
                    "the file is damaged, cut short or of an unusual kind (%.200s); save it again",
                    cause ? cause + 3 : text);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__tiff, tg__tiff_close)

static tg_status open_image(tg__tiff **tiff, tg__image_facts *facts, const char *path)
{
    *facts = (tg__image_facts){.slope = 1};
    if (tg__is_tiff(path))
        return tg__tiff_open(tiff, facts, path);
    TG_TRY(ask_itk(&facts->image, NULL, NULL, path));
    if (facts->image.dimensions < 3)
        memset(facts->image.grid.spacing_mm, 0, sizeof facts->image.grid.spacing_mm);
    return TG_OK;
}

tg_status tg__send_image_header(const char *path, const void *settings G_GNUC_UNUSED)
{
    g_autoptr(tg__tiff) tiff = NULL;
    tg__image_facts facts;
    TG_TRY(open_image(&tiff, &facts, path));
    tg__reply(&facts, sizeof facts);
    return TG_OK;
}

/* Keeps the first channel, if the colour channels all agree. A second or fourth is opacity. */
static tg_status keep_grey(char *pixels, size_t count, int channels, size_t size)
{
    for (size_t i = 0; channels > 1 && i < count; i++) {
        const char *pixel = pixels + i * channels * size;
        bool is_grey = size == 1 ? channels < 3 || (pixel[0] == pixel[1] && pixel[0] == pixel[2])
                                 : channels < 3 || memcmp(pixel, pixel + size, 2 * size) == 0;
        if (!is_grey)
            return tg__fail(TG_ERROR_INPUT, "it is in colour; save it with one value a voxel");
        for (size_t byte = 0; byte < size; byte++)
            pixels[i * size + byte] = pixel[byte];
    }
    return TG_OK;
}

static tg_status check_like_first(const tgw_image *image, const tgw_image *first, const char *path)
{
    const int64_t *size = image->grid.size, *usual = first->grid.size;
    if (memcmp(size, usual, sizeof image->grid.size) != 0 || image->scalar != first->scalar)
        return tg__fail(TG_ERROR_INPUT,
                        "its size or depth differs from the first slice's (%d x %d against %d x "
                        "%d); move it out of the folder",
                        (int)size[0], (int)size[1], (int)usual[0], (int)usual[1]);
    tgw_image_format format;
    tg__image_format(&format, path);
    if (image->channels > 4 || (format < TGW_TIFF && image->channels == 2))
        return tg__fail(TG_ERROR_INPUT, "it has %d layers; save the one to measure by itself",
                        image->channels);
    return tg__check_grid(&image->grid, tgw_scalar_bytes(image->scalar) * image->channels);
}

tg_status tg__send_image_slices(const char *path, const void *settings)
{
    const tg__slice_range *range = settings;
    g_autoptr(tg__tiff) tiff = NULL;
    tg__image_facts facts;
    tgw_palette palette = {0};
    TG_TRY(open_image(&tiff, &facts, path));
    tgw_image image = facts.image;
    TG_TRY(check_like_first(&image, &range->first, path));
    size_t bytes = tgw_scalar_bytes(image.scalar), count = image.grid.size[0] * image.grid.size[1];
    g_autofree char *pixels = NULL;
    TG_ALLOCATE(pixels, count * bytes * image.channels * (tiff ? 1 : image.grid.size[2]));
    if (!tiff)
        TG_TRY(ask_itk(&image, pixels, &palette, path));
    for (int64_t k = range->from; k < range->to; k++) {
        char *slice = tiff ? pixels : pixels + k * count * bytes * image.channels;
        if (tiff)
            TG_TRY(tg__tiff_page(slice, &palette, tiff, k));
        TG_TRY(keep_grey(slice, count, image.channels, bytes));
        tg__reply(&palette, sizeof palette);
        tg__reply(slice, count * bytes);
    }
    return TG_OK;
}
