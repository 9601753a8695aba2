#include "Core/libraries.h"
#include "IO/catalogue.h"
#include "IO/input.h"
#include "IO/layout.h"
#include "IO/text.h"

#include <glib/gstdio.h>
#include <libdeflate.h>
#include <zlib.h>

enum {
    PIECE_BYTES = 1 << 20,
    MOST_NIFTI_VOXELS = 32767
};

typedef struct piece {
    Bytef *packed;
    size_t size;
    uint32_t crc;
} piece;

typedef struct packing {
    const Bytef *bytes;
    size_t size;
    int strategy;
    piece *pieces;
} packing;

static size_t plain_size(const packing *job, size_t index)
{
    return MIN(PIECE_BYTES, job->size - index * PIECE_BYTES);
}

/* A piece that is not the last ends on a byte and leaves the stream open. */
static tg_status pack_piece(size_t index, void *payload)
{
    const packing *job = payload;
    z_stream stream = {.next_in = (Bytef *)job->bytes + index * PIECE_BYTES,
                       .avail_in = plain_size(job, index)};
    piece *out = &job->pieces[index];
    out->crc = libdeflate_crc32(0, stream.next_in, stream.avail_in);
    stream.avail_out = compressBound(stream.avail_in);
    TG_ALLOCATE(out->packed, stream.avail_out);
    stream.next_out = out->packed;
    if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, job->strategy) != Z_OK)
        return tg__fail(TG_ERROR_MEMORY, "not enough memory to compress the volume; free some");
    deflate(&stream, (index + 1) * PIECE_BYTES < job->size ? Z_SYNC_FLUSH : Z_FINISH);
    out->packed = g_realloc(out->packed, out->size = stream.total_out);
    deflateEnd(&stream);
    return TG_OK;
}

static tg_status write_pieces(const char *path, const char *header, const packing *job,
                              size_t count)
{
    static const uint8_t gzip_header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
    uint32_t trailer[] = {0, (uint32_t)job->size};
    FILE *file = fopen(path, "wbe");
    bool written =
        file && fputs(header, file) >= 0 && fwrite(gzip_header, sizeof gzip_header, 1, file);
    for (size_t i = 0; written && i < count; i++) {
        written = fwrite(job->pieces[i].packed, job->pieces[i].size, 1, file);
        trailer[0] = crc32_combine(trailer[0], job->pieces[i].crc, (z_off_t)plain_size(job, i));
    }
    written = written && fwrite(trailer, sizeof trailer, 1, file);
    if (file && fclose(file) == 0 && written)
        return TG_OK;
    return tg__fail(TG_ERROR_OUTPUT, "it could not be written; choose a writable place with room");
}

/* Writes `header`, then the bytes as one gzip member, which is all that some readers take. Its
 * pieces are packed side by side. */
static tg_status write_packed(const char *path, const char *header, const void *bytes, size_t size,
                              tg_voxel_type type)
{
    size_t count = (size + PIECE_BYTES - 1) / PIECE_BYTES;
    packing job = {bytes, size, type == TG_UINT8 ? Z_RLE : Z_DEFAULT_STRATEGY,
                   g_new0(piece, count)};
    tg_status status = tg__parallel("writing", count, pack_piece, &job);
    if (status == TG_OK)
        status = write_pieces(path, header, &job, count);
    for (size_t i = 0; i < count; i++)
        g_free(job.pieces[i].packed);
    g_free(job.pieces);
    return status;
}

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

/* ITK writes the header, for one voxel. */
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
    return write_packed(path, header->str, volume->voxels, bytes, volume->type);
}

static tg_status write_packed_nifti(const tg_volume *volume, const char *path)
{
    g_autofree char *plain_path = g_strconcat(path, ".plain.nii", NULL);
    g_autoptr(GBytes) plain = NULL;
    TG_TRY(write_plain(volume, plain_path, TGW_NIFTI));
    TG_TRY(tg__file_map(&plain, plain_path));
    g_unlink(plain_path);
    return write_packed(path, "", g_bytes_get_data(plain, NULL), g_bytes_get_size(plain),
                        volume->type);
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
