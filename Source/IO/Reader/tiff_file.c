#include "IO/Reader/tiff_file.h"

#include "IO/input.h"

#include <tiffio.h>

struct tg__tiff {
    TIFF *file;
    tgw_image image;
    GArray *pages; /* toff_t */
    int bits;
    bool is_contiguous; /* ImageJ writes only the first page's tags in a file past 4 GB */
};

static bool has_failed;

static void note_failure(const char *module G_GNUC_UNUSED, const char *format G_GNUC_UNUSED,
                         va_list arguments G_GNUC_UNUSED)
{
    has_failed = true;
}

static tg_status damaged(void)
{
    return tg__fail(TG_ERROR_INPUT, "the file is damaged or cut short; copy it again");
}

static int short_tag(TIFF *file, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

static uint32_t long_tag(TIFF *file, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

static tg_status describe_page(tgw_image *image, int *bits, TIFF *file)
{
    int kind = short_tag(file, TIFFTAG_SAMPLEFORMAT), turn = short_tag(file, TIFFTAG_ORIENTATION);
    *bits = short_tag(file, TIFFTAG_BITSPERSAMPLE);
    *image = (tgw_image){.grid = tg_grid_make(long_tag(file, TIFFTAG_IMAGEWIDTH),
                                              long_tag(file, TIFFTAG_IMAGELENGTH), 1, 0),
                         .channels = short_tag(file, TIFFTAG_SAMPLESPERPIXEL)};
    bool is_real = kind == SAMPLEFORMAT_IEEEFP, is_plain = image->channels == 1;
    bool is_known = *bits == 32 || *bits == 64 ||
                    (!is_real && (*bits == 8 || *bits == 16 || (*bits == 1 && is_plain)));
    if (!is_known || kind > SAMPLEFORMAT_VOID ||
        (turn != ORIENTATION_TOPLEFT && turn != ORIENTATION_BOTLEFT) ||
        (!is_plain && short_tag(file, TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG))
        return tg__fail(TG_ERROR_INPUT, "this kind of TIFF is not supported; save it as plain grey "
                                        "of 8, 16 or 32 bits");
    image->scalar = is_real ? (*bits == 32 ? TGW_FLOAT32 : TGW_FLOAT64)
                            : 2 * (g_bit_storage(MAX(*bits, 8)) - 4) + (kind == SAMPLEFORMAT_INT);
    return TG_OK;
}

static tg_status list_pages(tg__tiff *tiff, tg__image_facts *facts)
{
    TIFF *file = tiff->file;
    const char *text = "";
    float across = 0, down = 0;
    TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &text);
    TIFFGetField(file, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(file, TIFFTAG_YRESOLUTION, &down);
    g_autofree char *description = g_strdup(text);
    uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(file, TIFFTAG_PHOTOMETRIC, &photometric);
    TG_TRY(describe_page(&tiff->image, &tiff->bits, file));
    bool is_raw = short_tag(file, TIFFTAG_COMPRESSION) == COMPRESSION_NONE && tiff->bits >= 8;
    for (bool more = true; more; more = !TIFFLastDirectory(file) && TIFFReadDirectory(file)) {
        toff_t offset = TIFFCurrentDirOffset(file);
        if (!(long_tag(file, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) || tiff->pages->len == 0)
            g_array_append_val(tiff->pages, offset);
    }
    if (has_failed)
        return damaged();
    *facts = (tg__image_facts){tiff->image, 1, 0, photometric == PHOTOMETRIC_MINISWHITE};
    facts->image.grid.size[2] = tiff->pages->len;
    int64_t stated;
    TG_TRY(tg__tiff_describe(facts, &stated, description, (double[]){across, down}));
    tiff->is_contiguous = tiff->pages->len == 1 && stated > 1 && is_raw;
    facts->image.grid.size[2] = tiff->is_contiguous ? stated : tiff->pages->len;
    /* libtiff takes a link to the next page that is cut off for the end. */
    return facts->image.grid.size[2] < stated ? damaged() : TG_OK;
}

tg_status tg__tiff_open(tg__tiff **out, tg__image_facts *facts, const char *path)
{
    TIFFSetErrorHandler(note_failure);
    tg__tiff *tiff = *out = g_new0(tg__tiff, 1);
    tiff->pages = g_array_new(false, false, sizeof(toff_t));
    tiff->file = TIFFOpen(path, "r");
    has_failed = false;
    TG_TRY(tiff->file ? list_pages(tiff, facts) : damaged());
    const tgw_image *image = &facts->image;
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    double claimed = (double)TIFFScanlineSize64(tiff->file) * (double)image->grid.size[1] *
                     (double)image->grid.size[2];
    bool is_raw = short_tag(tiff->file, TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    return is_raw && tiff->pages->len <= 2 && claimed > (double)size ? damaged() : TG_OK;
}

void tg__tiff_close(tg__tiff *tiff)
{
    if (!tiff)
        return;
    if (tiff->file)
        TIFFClose(tiff->file);
    g_array_unref(tiff->pages);
    g_free(tiff);
}

/* Strips are tiles as wide as the image. */
static tg_status read_blocks(uint8_t *pixels, const tg__tiff *tiff, size_t pixel_bytes)
{
    TIFF *file = tiff->file;
    bool tiled = TIFFIsTiled(file),
         flipped = short_tag(file, TIFFTAG_ORIENTATION) == ORIENTATION_BOTLEFT;
    int64_t width = tiff->image.grid.size[0], height = tiff->image.grid.size[1];
    int64_t across = tiled ? long_tag(file, TIFFTAG_TILEWIDTH) : width;
    int64_t down = long_tag(file, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    int64_t stride = tiled ? TIFFTileRowSize(file) : TIFFScanlineSize(file);
    g_autofree uint8_t *block = NULL;
    TG_ALLOCATE(block, tiled ? TIFFTileSize(file) : TIFFStripSize(file));
    for (int64_t top = 0, index = 0; top < height; top += down)
        for (int64_t left = 0; left < width; left += across, index++) {
            int64_t rows = MIN(down, height - top), columns = MIN(across, width - left);
            if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, index, block, -1) <
                rows * stride)
                return damaged();
            for (int64_t y = top; y < top + rows; y++) {
                const uint8_t *from = block + (y - top) * stride;
                uint8_t *to =
                    pixels + ((flipped ? height - 1 - y : y) * width + left) * pixel_bytes;
                for (int64_t x = 0; tiff->bits == 1 && x < columns; x++)
                    to[x] = from[x / 8] >> (7 - x % 8) & 1;
                if (tiff->bits > 1)
                    memcpy(to, from, columns * pixel_bytes);
            }
        }
    return TG_OK;
}

/* Some writers fill only the low byte of each colour. */
static void take_palette(tgw_palette *palette, TIFF *file)
{
    uint16_t *channels[3], brightest = 0;
    palette->is_present =
        short_tag(file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE &&
        TIFFGetField(file, TIFFTAG_COLORMAP, &channels[0], &channels[1], &channels[2]);
    for (int i = 0; palette->is_present && i < 3 * 256; i++)
        brightest = MAX(brightest, channels[i % 3][i / 3]);
    for (int i = 0; palette->is_present && i < 3 * 256; i++)
        palette->colours[i / 3][i % 3] = channels[i % 3][i / 3] >> (brightest > UINT8_MAX ? 8 : 0);
}

tg_status tg__tiff_page(void *pixels, tgw_palette *palette, tg__tiff *tiff, int64_t page)
{
    TIFF *file = tiff->file;
    tgw_image own;
    int bits;
    if (!TIFFSetSubDirectory(file,
                             g_array_index(tiff->pages, toff_t, tiff->is_contiguous ? 0 : page)))
        return damaged();
    TG_TRY(describe_page(&own, &bits, file));
    if (own.grid.size[0] != tiff->image.grid.size[0] ||
        own.grid.size[1] != tiff->image.grid.size[1] || own.scalar != tiff->image.scalar ||
        own.channels != tiff->image.channels || bits != tiff->bits)
        return tg__fail(TG_ERROR_INPUT,
                        "page %d differs from the first in size or depth; save the "
                        "slices by themselves",
                        (int)page + 1);
    size_t count = own.grid.size[0] * own.grid.size[1];
    size_t pixel_bytes = tgw_scalar_bytes(own.scalar) * own.channels, size = count * pixel_bytes;
    if (tiff->is_contiguous) {
        TG_TRY(tg__file_read(pixels, TIFFFileName(file), TIFFGetStrileOffset(file, 0) + page * size,
                             size));
        if (TIFFIsByteSwapped(file) && bits == 16)
            TIFFSwabArrayOfShort(pixels, (tmsize_t)size / 2);
        if (TIFFIsByteSwapped(file) && bits == 32)
            TIFFSwabArrayOfLong(pixels, (tmsize_t)size / 4);
    } else {
        TG_TRY(read_blocks(pixels, tiff, pixel_bytes));
    }
    if (bits == 8 && own.channels == 1)
        take_palette(palette, file);
    return TG_OK;
}
