/* The headers of micro-CT scanners: Volume Graphics' .vgi, which Nikon and Zeiss write, Waygate's
 * .pcr and Scanco's .isq. None states a handedness. Only what real files or other readers confirm
 * is accepted. */
#include "IO/Volumes/ini.h"
#include "IO/Volumes/layout.h"
#include "IO/input.h"

enum {
    MOST_HEADER_BYTES = 1 << 20
};

static tg_status not_confirmed(const char *what)
{
    return tg__fail(TG_ERROR_INPUT,
                    "it has %s, which is not read; export the volume as TIFF or DICOM, or name its "
                    "data file with --raw-size and --raw-type",
                    what);
}

static void take_grid(tg__layout *layout, const double size[3], const double spacing_mm[3])
{
    layout->image.grid = tg_grid_make((int64_t)size[0], (int64_t)size[1], (int64_t)size[2], 0);
    for (int axis = 0; axis < 3; axis++)
        layout->image.grid.spacing_mm[axis] = fmax(spacing_mm[axis], 0);
    layout->lacks_handedness = true;
}

static tg_status take_vgi_type(tg__encoding *encoding, GBytes *ini)
{
    g_autofree char *type = tg__ini_text(ini, "[file1]", "Datatype");
    double bits = tg__ini_number(ini, "[file1]", "BitsPerElement");
    bool is_signed = g_ascii_strcasecmp(type, "signed integer") == 0;
    if (g_ascii_strcasecmp(type, "float") == 0 && bits == 32)
        encoding->scalar = TGW_FLOAT32;
    else if ((is_signed || g_ascii_strcasecmp(type, "unsigned integer") == 0) &&
             (bits == 8 || bits == 16 || bits == 32))
        encoding->scalar = (bits == 8    ? TGW_UINT8
                            : bits == 16 ? TGW_UINT16
                                         : TGW_UINT32) +
                           is_signed;
    else
        return not_confirmed("an unknown Datatype or BitsPerElement");
    return TG_OK;
}

tg_status tg__vgi_header(tg__layout *layout, const char *path)
{
    g_autoptr(GBytes) ini = NULL;
    TG_TRY(tg__file_map_start(&ini, path, MOST_HEADER_BYTES));
    g_autofree char *name = tg__ini_text(ini, "[file1]", "Name");
    g_autofree char *second = tg__ini_text(ini, "[file2]", "Name");
    g_autofree char *format = tg__ini_text(ini, "[file1]", "FileFormat");
    g_autofree char *endian = tg__ini_text(ini, "[file1]", "Endian");
    g_autofree char *unit = tg__ini_text(ini, "[geometry]", "unit");
    double size[3], spacing[3], scale[3], mirror[3];
    tg__ini_numbers(size, 3, ini, "[file1]", "Size");
    tg__ini_numbers(spacing, 3, ini, "[geometry]", "resolution");
    tg__ini_numbers(scale, 3, ini, "[geometry]", "scale");
    tg__ini_numbers(mirror, 3, ini, "[representation]", "mirror");
    if (!*name || !(size[2] > 0))
        return tg__damaged_header("it needs Name and Size under [file1]");
    if (*second || memmem(g_bytes_get_data(ini, NULL), g_bytes_get_size(ini), "{volume2}", 9))
        return not_confirmed("several files or volumes");
    if (g_ascii_strcasecmp(format, "raw") != 0 || (*endian && !strcasestr(endian, "little")))
        return not_confirmed("a FileFormat other than little-endian raw");
    if (mirror[0] || mirror[1] || mirror[2])
        return not_confirmed("a mirror setting");
    TG_TRY(take_vgi_type(&layout->encoding, ini));
    for (int axis = 0; axis < 3; axis++)
        spacing[axis] *= scale[axis] == 0 || scale[axis] == 1 ? tg__unit_mm(unit) : 0;
    take_grid(layout, size, spacing);
    layout->offset = (int64_t)fmax(tg__ini_number(ini, "[file1]", "SkipHeader"), 0);
    layout->fills_file = true;
    tg__layout_find_data(layout, path, name);
    return TG_OK;
}

tg_status tg__pcr_header(tg__layout *layout, const char *path)
{
    static const char SECTION[] = "[VolumeData]";
    const double uint16_format = 5, float_format = 10;
    g_autoptr(GBytes) ini = NULL;
    TG_TRY(tg__file_map_start(&ini, path, MOST_HEADER_BYTES));
    g_autofree char *name = tg__ini_text(ini, SECTION, "VOL_File");
    double size[] = {tg__ini_number(ini, SECTION, "Volume_SizeX"),
                     tg__ini_number(ini, SECTION, "Volume_SizeY"),
                     tg__ini_number(ini, SECTION, "Volume_SizeZ")};
    double mm = tg__ini_number(ini, SECTION, "VoxelSizeRec");
    double format = tg__ini_number(ini, SECTION, "Format");
    if (!(size[2] > 0))
        return tg__damaged_header("it needs Volume_SizeX, Y and Z under [VolumeData]");
    if (format != uint16_format && format != float_format)
        return not_confirmed("a Format other than 5 or 10");
    layout->encoding.scalar = format == uint16_format ? TGW_UINT16 : TGW_FLOAT32;
    take_grid(layout, size, (double[]){mm, mm, mm});
    layout->fills_file = true;
    tg__layout_find_data(layout, path, *name ? name : "*.vol");
    return TG_OK;
}

/* The voxel size is the extent over the count, as the header's own field is cut to micrometres. */
tg_status tg__isq_header(tg__layout *layout, const char *path)
{
    enum {
        BLOCK_BYTES = 512,
        TYPE_WORD = 4,
        SIZE_WORD = 11,
        EXTENT_WORD = 14,
        EXTRA_BLOCKS_WORD = 127,
        SLICES_TYPE = 3
    };
    int32_t words[BLOCK_BYTES / sizeof(int32_t)];
    TG_TRY(tg__file_read(words, path, 0, sizeof words));
    if (memcmp(words, "CTDATA-HEADER_V1", 16) != 0 || words[EXTRA_BLOCKS_WORD] < 0)
        return tg__damaged_header("it is not Scanco's");
    if (words[TYPE_WORD] != SLICES_TYPE)
        return not_confirmed("data other than reconstructed slices");
    double size[3], spacing_mm[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = words[SIZE_WORD + axis];
        spacing_mm[axis] = words[EXTENT_WORD + axis] / 1000.0 / fmax(size[axis], 1);
    }
    take_grid(layout, size, spacing_mm);
    layout->encoding.scalar = TGW_INT16;
    layout->offset = BLOCK_BYTES * (1 + (int64_t)words[EXTRA_BLOCKS_WORD]);
    return TG_OK;
}
