#include "IO/catalogue.h"
#include "IO/input.h"
#include "IO/layout.h"
#include "IO/text.h"

#include <glib/gstdio.h>
#include <libdeflate.h>

enum {
    MEMBER_BYTES = 8 << 20,
    MOST_NIFTI_VOXELS = 32767
};

typedef struct packing {
    const char *bytes;
    size_t size, member_bytes;
    GBytes **members;
} packing;

static tg_status pack_member(size_t member, void *payload)
{
    const packing *job = payload;
    size_t first = member * job->member_bytes, size = MIN(job->member_bytes, job->size - first);
    size_t room = libdeflate_gzip_compress_bound(NULL, size);
    g_autofree char *packed = NULL;
    TG_ALLOCATE(packed, room);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    if (!deflater)
        return tg__fail(TG_ERROR_MEMORY, "not enough memory to compress the volume; free some");
    size = libdeflate_gzip_compress(deflater, job->bytes + first, size, packed, room);
    libdeflate_free_compressor(deflater);
    job->members[member] = g_bytes_new_take(g_realloc(g_steal_pointer(&packed), size), size);
    return TG_OK;
}

static void bytes_free(void *bytes)
{
    g_clear_pointer(&bytes, g_bytes_unref);
}

/* Writes `header`, then the bytes as gzip members that are packed side by side. */
static tg_status write_packed(const char *path, const char *header, const char *bytes, size_t size,
                              size_t member_bytes)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(bytes_free);
    g_ptr_array_set_size(members, (int)((size + member_bytes - 1) / member_bytes));
    packing job = {bytes, size, member_bytes, (GBytes **)members->pdata};
    TG_TRY(tg__parallel("writing", members->len, pack_member, &job));
    FILE *file = fopen(path, "wbe");
    bool written = file && fputs(header, file) >= 0;
    for (guint i = 0; written && i < members->len; i++)
        written = fwrite(g_bytes_get_data(job.members[i], NULL), g_bytes_get_size(job.members[i]),
                         1, file) == 1;
    if (file && fclose(file) == 0 && written)
        return TG_OK;
    return tg__fail(TG_ERROR_OUTPUT, "it could not be written; choose a writable place with room");
}

/* ITK does not notice every full disk, so what it wrote is checked. */
static tg_status write_plain(const tg_volume *volume, const char *path, tgw_image_format format)
{
    char padding[G_ASCII_DTOSTR_BUF_SIZE];
    const char *fields[] = {isnan(volume->padding_value) ? NULL : TG__PADDING_FIELD,
                            g_ascii_dtostr(padding, sizeof padding, volume->padding_value), NULL};
    g_mutex_lock(&tg__itk_lock);
    tg_status status = tgw_image_write(path, format, &volume->grid, tg__scalar_of(volume->type),
                                       volume->voxels, fields);
    g_mutex_unlock(&tg__itk_lock);
    g_auto(tg__layout) layout = {0};
    if (status == TG_OK && tg__layout_read(&layout, path, format) == TG_OK)
        return TG_OK;
    return tg__fail(TG_ERROR_OUTPUT, "it could not be written; choose a writable place with room");
}

/* ITK writes the header, for one voxel; the voxels follow as one member, which is all that some
 * readers take. */
static tg_status write_packed_nrrd(const tg_volume *volume, const char *path)
{
    tg_volume corner = *volume;
    corner.grid.size[0] = corner.grid.size[1] = corner.grid.size[2] = 1;
    TG_TRY(write_plain(&corner, path, TGW_NRRD));
    g_autoptr(GBytes) plain = NULL;
    TG_TRY(tg__file_map(&plain, path));
    g_autoptr(GString) header = g_string_new_len(
        g_bytes_get_data(plain, NULL), g_bytes_get_size(plain) - tg__voxel_bytes(volume->type));
    const int64_t *size = volume->grid.size;
    g_autofree char *sizes =
        g_strdup_printf("sizes: %d %d %d", (int)size[0], (int)size[1], (int)size[2]);
    g_string_replace(header, "sizes: 1 1 1", sizes, 1);
    g_string_replace(header, "encoding: raw", "encoding: gzip", 1);
    size_t bytes = tg__grid_voxels(&volume->grid) * tg__voxel_bytes(volume->type);
    return write_packed(path, header->str, volume->voxels, bytes, bytes);
}

static tg_status write_packed_nifti(const tg_volume *volume, const char *path)
{
    g_autofree char *plain_path = g_strconcat(path, ".plain.nii", NULL);
    g_autoptr(GBytes) plain = NULL;
    TG_TRY(write_plain(volume, plain_path, TGW_NIFTI));
    TG_TRY(tg__file_map(&plain, plain_path));
    g_unlink(plain_path);
    return write_packed(path, "", g_bytes_get_data(plain, NULL), g_bytes_get_size(plain),
                        MEMBER_BYTES);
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
    if (tg__has_extension(staged, ".gz"))
        return write_packed_nifti(volume, staged);
    /* Masks shrink a hundredfold; scans by too little to be worth the time. */
    if (tg__has_extension(staged, ".nrrd") && volume->type == TG_UINT8)
        return write_packed_nrrd(volume, staged);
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
