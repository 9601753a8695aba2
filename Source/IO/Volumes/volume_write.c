#include "Core/libraries.h"
#include "Geometry/annotations.h"
#include "IO/Volumes/catalogue.h"
#include "IO/Volumes/gzip_write.h"
#include "IO/Volumes/layout.h"
#include "IO/guard.h"
#include "IO/input.h"
#include "IO/text.h"

#include <nifti1.h>

enum {
    MOST_NIFTI_VOXELS = 32767,
    HEADER_ROOM_BYTES = 4096
};

/* Keys and values. Segments are named as 3D Slicer names them. */
static GStrv fields_of(const tg_volume *volume, tgw_image_format format)
{
    g_autoptr(GStrvBuilder) fields = g_strv_builder_new();
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isnan(volume->padding_value))
        g_strv_builder_add_many(fields, TG__PADDING_FIELD,
                                g_ascii_dtostr(number, sizeof number, volume->padding_value), NULL);
    const tg__annotations *annotations = format == TGW_NRRD ? tg__annotations_of(volume) : NULL;
    for (guint i = 0; annotations && i < annotations->segments->len; i++) {
        const tg__named_label *segment = annotations->segments->pdata[i];
        g_ascii_dtostr(number, sizeof number, (double)segment->value);
        const char *pairs[][2] = {{"ID", number},
                                  {"Name", segment->name ? segment->name : number},
                                  {"LabelValue", number},
                                  {"Layer", "0"}};
        for (size_t k = 0; k < G_N_ELEMENTS(pairs); k++) {
            g_autofree char *key = g_strdup_printf("Segment%u_%s", i, pairs[k][0]);
            g_strv_builder_add_many(fields, key, pairs[k][1], NULL);
        }
    }
    return g_strv_builder_end(fields);
}

/* ITK packs on one thread, misses some full disks and prints about others. So it writes only the
 * header, for two voxels in a column, where there has just been room for it. */
static tg_status make_header(GString **out, const tg_volume *volume, const char *path,
                             tgw_image_format format)
{
    tg_grid corner = volume->grid;
    memcpy(corner.size, (int64_t[]){1, 1, 2}, sizeof corner.size);
    g_auto(GStrv) fields = fields_of(volume, format);
    g_autofree char *plain = g_strconcat(path, format == TGW_NIFTI ? ".plain.nii" : "", NULL);
    g_autofree char *companion = tg__companion_path(path);
    tg__stream probe = tg__stream_open(plain);
    tg__stream_add(&probe, (char[HEADER_ROOM_BYTES]){0}, HEADER_ROOM_BYTES);
    TG_TRY(tg__stream_close(&probe));
    TG_TRY(tg__library_load(TG__ITK));
    g_mutex_lock(&tg__itk_lock);
    tg_status status =
        TG_CALL(TG__ITK, tgw_image_write, plain, format, &corner, tg__scalar_of(volume->type),
                (int32_t[2]){0}, (const char *const *)fields);
    g_mutex_unlock(&tg__itk_lock);
    g_autofree char *bytes = NULL;
    size_t size, voxel_bytes = companion ? 0 : 2 * tg__voxel_bytes(volume->type);
    if (status != TG_OK || !g_file_get_contents(plain, &bytes, &size, NULL) || size <= voxel_bytes)
        return tg__fail(TG_ERROR_OUTPUT, "cannot be written; choose a writable place with room");
    remove(plain);
    *out = g_string_new_len(bytes, (gssize)(size - voxel_bytes));
    return TG_OK;
}

static void put_size(GString *header, const int64_t size[3], tgw_image_format format)
{
    if (format == TGW_NIFTI) {
        const int16_t dimensions[] = {3, (int16_t)size[0], (int16_t)size[1], (int16_t)size[2]};
        memcpy(header->str + offsetof(struct nifti_1_header, dim), dimensions, sizeof dimensions);
        return;
    }
    const char *key = format == TGW_NRRD ? "sizes:" : "DimSize =";
    g_autofree char *small = g_strconcat(key, " 1 1 2", NULL);
    g_autofree char *whole =
        g_strdup_printf("%s %d %d %d", key, (int)size[0], (int)size[1], (int)size[2]);
    g_string_replace(header, small, whole, 1);
}

static tg_status write_volume(const tg_volume *volume, const char *path, tgw_image_format format,
                              bool is_packed)
{
    g_autoptr(GString) header = NULL;
    TG_TRY(make_header(&header, volume, path, format));
    put_size(header, volume->grid.size, format);
    if (is_packed && format == TGW_NRRD)
        g_string_replace(header, "encoding: raw", "encoding: gzip", 1);
    size_t packed_header = is_packed && format == TGW_NIFTI ? header->len : 0;
    size_t size = tg__grid_voxels(&volume->grid) * tg__voxel_bytes(volume->type);
    tg__stream stream = tg__stream_open(path);
    tg__stream_add(&stream, header->str, header->len - packed_header);
    g_autofree char *companion = tg__companion_path(path);
    if (companion) {
        TG_TRY(tg__stream_close(&stream));
        stream = tg__stream_open(companion);
    }
    if (is_packed)
        tg__stream_add_gzip(&stream, header->str, packed_header, volume->voxels, size);
    else
        tg__stream_add(&stream, volume->voxels, size);
    return tg__stream_close(&stream);
}

tg_status tg__volume_write(const tg_volume *volume, const char *staged)
{
    tgw_image_format format;
    if (!tg__image_format(&format, staged) || format >= TGW_TIFF)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "a volume's name must end in .nrrd, .nhdr, .nii, .nii.gz, .mha or .mhd");
    const int64_t *size = volume->grid.size;
    if (format == TGW_NIFTI && MAX(size[0], MAX(size[1], size[2])) > MOST_NIFTI_VOXELS)
        return tg__fail(TG_ERROR_ARGUMENT, "NIfTI holds %d voxels along an axis; use .nrrd",
                        MOST_NIFTI_VOXELS);
    /* Masks shrink a hundredfold; scans by too little to be worth the time. */
    return write_volume(volume, staged, format,
                        tg__has_extension(staged, ".gz") ||
                            (tg__has_extension(staged, ".nrrd") && volume->type == TG_UINT8));
}

tg_status tg_volume_write(const tg_volume *volume, const char *path)
{
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(tg__blame(tg__volume_write(volume, staged), path));
    return tg__output_commit(output);
}
