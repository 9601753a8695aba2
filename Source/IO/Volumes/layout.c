#include "IO/Volumes/layout.h"

#include "IO/input.h"

GMutex tg__itk_lock;

static const struct {
    const char *extension, *kind;
    tg__header_reader *read; /* NULL for raw voxels */
} FORMATS[] = {{".nrrd", "NRRD", tg__nrrd_header},
               {".nii", "NIfTI", tg__nifti_header},
               {".nii.gz", "NIfTI", tg__nifti_header},
               {".mha", "MetaImage", tg__meta_header},
               {".isq", "Scanco ISQ", tg__isq_header},
               {".isq;1", "Scanco ISQ", tg__isq_header},
               {".vgi", "raw with a .vgi", tg__vgi_header},
               {".pcr", "Waygate", tg__pcr_header},
               {".nhdr", "NRRD", tg__nrrd_header},
               {".mhd", "MetaImage", tg__meta_header},
               {".hdr", "NIfTI or Analyze", tg__nifti_header},
               {".hdr.gz", "NIfTI or Analyze", tg__nifti_header},
               {".raw", "raw", NULL},
               {".vol", "raw", NULL},
               {".img", "raw", NULL},
               {".img.gz", "raw", NULL},
               {".bin", "raw", NULL},
               {".uint16_scv", "raw", NULL},
               {".uint16", "raw", NULL}};

enum {
    FIRST_DETACHED = 6 /* among the formats */
};

static int format_of(const char *path)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(FORMATS); i++)
        if (tg__has_extension(path, FORMATS[i].extension))
            return i;
    return -1;
}

const char *tg__volume_file_kind(const char *path, bool *is_data)
{
    int format = format_of(path);
    *is_data = format >= 0 && !FORMATS[format].read;
    return format < 0 ? NULL : FORMATS[format].kind;
}

void tg__layout_clear(tg__layout *layout)
{
    g_clear_pointer(&layout->data_path, g_free);
    g_clear_pointer(&layout->note, g_free);
    g_clear_pointer(&layout->fields, g_hash_table_unref);
}

static char *stem_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_strndup(name, strlen(name) - strlen(FORMATS[format_of(path)].extension));
}

/* Windows does not tell cases apart, so neither do the names in its headers. */
static char *find_beside(const char *path, const char *stem, const char *extension)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_strconcat(stem, extension, NULL);
    g_autofree char *found = g_build_filename(folder, name, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *other; !g_file_test(found, G_FILE_TEST_IS_REGULAR);) {
        if (!entries || !(other = g_dir_read_name(entries)))
            return NULL;
        if (g_ascii_strcasecmp(other, name) == 0) {
            g_free(found);
            found = g_build_filename(folder, other, NULL);
        }
    }
    return g_steal_pointer(&found);
}

void tg__layout_find_data(tg__layout *layout, const char *header_path, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(header_path), *stem = stem_of(header_path);
    g_autofree char *forward = g_strdelimit(g_strdup(name), "\\", '/');
    g_autofree char *base = g_path_get_basename(forward);
    g_autofree char *in_utf8 = g_convert(base, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    g_free(layout->data_path);
    layout->data_path =
        g_path_is_absolute(forward) ? g_strdup(forward) : g_build_filename(folder, forward, NULL);
    if (g_file_test(layout->data_path, G_FILE_TEST_IS_REGULAR))
        return;
    const char *dot = strrchr(base, '.');
    g_autofree char *zipped = g_strconcat(dot ? dot : "", ".gz", NULL);
    const char *tries[][2] = {{base, ""},
                              {in_utf8 ? in_utf8 : base, ""},
                              {stem, dot ? dot : ""},
                              {stem, zipped},
                              {stem, g_str_has_suffix(base, ".gz") ? ".raw.gz" : ".raw"},
                              {stem, ".vol"}};
    for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
        char *found = find_beside(header_path, tries[i][0], tries[i][1]);
        if (found) {
            g_free(layout->data_path);
            layout->data_path = found;
            return;
        }
    }
}

static tg_status read_given(tg__layout *layout, const tg_read_options *options)
{
    const int64_t *size = options->raw_size;
    layout->image.grid = tg_grid_make(size[0], size[1], size[2], 0);
    layout->encoding.scalar = options->raw_type < TG_RAW_FLOAT32
                                  ? TGW_UINT8 + (options->raw_type - TG_RAW_UINT8)
                                  : TGW_FLOAT32 + (options->raw_type - TG_RAW_FLOAT32);
    layout->encoding.is_swapped = options->raw_is_big_endian;
    layout->offset = options->raw_offset_bytes;
    layout->fills_file = layout->lacks_handedness = true;
    return TG_OK;
}

/* A data file stands for the header of the same name, if that leads back to it. */
static tg_status read_header_beside(tg__layout *layout, const char *path)
{
    g_autofree char *stem = stem_of(path), *name = g_path_get_basename(path);
    for (int format = FIRST_DETACHED; FORMATS[format].read; format++) {
        g_autofree char *header = find_beside(path, stem, FORMATS[format].extension);
        if (!header)
            continue;
        TG_TRY(tg__blame(FORMATS[format].read(layout, header), header));
        g_autofree char *data_name = g_path_get_basename(layout->data_path);
        if (strcmp(data_name, name) == 0 && layout->packing != TG__LEFT_TO_ITK)
            return TG_OK;
        return tg__fail(TG_ERROR_INPUT, "%s describes other data; name the header itself", header);
    }
    return tg__fail(TG_ERROR_INPUT, "there is no header beside it; give --raw-size, --raw-type and "
                                    "--spacing, or name its header");
}

static tg_status check_claim(tg__layout *layout, const char *path)
{
    const tgw_image *image = &layout->image;
    double claimed = (double)tgw_scalar_bytes(layout->encoding.scalar) * image->channels;
    for (int axis = 0; axis < 3; axis++)
        claimed *= (double)image->grid.size[axis];
    int64_t size;
    tg_status found = tg__file_size(&size, layout->data_path);
    TG_TRY(strcmp(path, layout->data_path) ? tg__blame(found, layout->data_path) : found);
    double held = (double)(size - MAX(layout->offset, 0));
    if (layout->fills_file && claimed != held)
        return tg__fail(
            TG_ERROR_INPUT,
            "the size and type that are stated make %.0f bytes of voxels, and there are "
            "%.0f; check them, or copy a file that is cut short again",
            claimed, fmax(held, 0));
    if (claimed > (layout->packing == TG__RAW ? held : held * TG__BEST_DEFLATION))
        return tg__fail(TG_ERROR_INPUT,
                        "the file is cut short: its header claims %.0f bytes of voxels, and there "
                        "are %.0f; copy it again",
                        claimed, fmax(held, 0));
    if (layout->offset < 0)
        layout->offset = size - (int64_t)fmax(claimed, 0);
    return TG_OK;
}

tg_status tg__layout_read(tg__layout *out, const char *path, const tg_read_options *options)
{
    *out = (tg__layout){.image = {.dimensions = 3, .frames = 1, .channels = 1},
                        .encoding.slope = 1,
                        .data_path = g_strdup(path),
                        .padding_value = NAN,
                        .layer_axis = -1};
    tg__header_reader *read = FORMATS[format_of(path)].read;
    TG_TRY(read                           ? read(out, path)
           : options && options->raw_type ? read_given(out, options)
                                          : read_header_beside(out, path));
    if (out->image.dimensions < 3)
        return tg__fail(TG_ERROR_INPUT, "this is a single image; give a volume");
    if (out->image.frames != 1)
        return tg__fail(TG_ERROR_INPUT, "it holds %.0f volumes; save the one to measure by itself",
                        out->image.frames);
    return out->packing == TG__LEFT_TO_ITK ? TG_OK : check_claim(out, path);
}
