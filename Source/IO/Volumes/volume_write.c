#include "Core/libraries.h"
#include "IO/Volumes/catalogue.h"
#include "IO/Volumes/gzip_write.h"
#include "IO/Volumes/layout.h"
#include "IO/input.h"
#include "IO/text.h"

#include <nifti1.h>

enum {
    MOST_NIFTI_VOXELS = 32767
};

/* ITK does not notice every full disk, so what it wrote is checked. */
static tg_status write_plain(const tg_volume *volume, const char *path, tgw_image_format format)
{
    char padding[G_ASCII_DTOSTR_BUF_SIZE];
    const char *fields[] = {isnan(volume->padding_value) ? NULL : TG__PADDING_FIELD,
                            g_ascii_dtostr(padding, sizeof padding, volume->padding_value), NULL};
    TG_TRY(tg__library_load(TG__ITK));
    g_mutex_lock(&tg__itk_lock);
    tg_status status = TG_CALL(TG__ITK, tgw_image_write, path, format, &volume->grid,
                               tg__scalar_of(volume->type), volume->voxels, fields);
    g_mutex_unlock(&tg__itk_lock);
    g_auto(tg__layout) layout = {0};
    if (status == TG_OK && tg__layout_read(&layout, path, format) == TG_OK)
        return TG_OK;
    return tg__fail(TG_ERROR_OUTPUT, "it could not be written; choose a writable place with room");
}

/* ITK packs on one thread, so it only writes the header, for two voxels in a column. */
static tg_status write_packed(const tg_volume *volume, const char *path, tgw_image_format format)
{
    tg_volume corner = *volume;
    memcpy(corner.grid.size, (int64_t[]){1, 1, 2}, sizeof corner.grid.size);
    corner.voxels = (int32_t[2]){0};
    g_autofree char *plain_path =
        g_strconcat(path, format == TGW_NRRD ? ".plain.nrrd" : ".plain.nii", NULL);
    g_autoptr(GBytes) plain = NULL;
    TG_TRY(write_plain(&corner, plain_path, format));
    TG_TRY(tg__file_map(&plain, plain_path));
    remove(plain_path);
    size_t voxel_bytes = tg__voxel_bytes(volume->type);
    g_autoptr(GString) header =
        g_string_new_len(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain) - 2 * voxel_bytes);
    const int64_t *size = volume->grid.size;
    tg__stream stream = tg__stream_open(path);
    if (format == TGW_NRRD) {
        g_autofree char *sizes =
            g_strdup_printf("sizes: %d %d %d", (int)size[0], (int)size[1], (int)size[2]);
        g_string_replace(header, "sizes: 1 1 2", sizes, 1);
        g_string_replace(header, "encoding: raw", "encoding: gzip", 1);
        tg__stream_add_text(&stream, header->str);
        g_string_truncate(header, 0);
    } else {
        const int16_t dimensions[] = {3, (int16_t)size[0], (int16_t)size[1], (int16_t)size[2]};
        memcpy(header->str + offsetof(struct nifti_1_header, dim), dimensions, sizeof dimensions);
    }
    tg__stream_add_gzip(&stream, header->str, header->len, volume->voxels,
                        tg__grid_voxels(&volume->grid) * voxel_bytes);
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
    if (tg__has_extension(staged, ".gz") ||
        (tg__has_extension(staged, ".nrrd") && volume->type == TG_UINT8))
        return write_packed(volume, staged, format);
    return write_plain(volume, staged, format);
}

tg_status tg_volume_write(const tg_volume *volume, const char *path)
{
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(tg__blame(tg__volume_write(volume, staged), path));
    return tg__output_commit(output);
}
