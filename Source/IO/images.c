/* Files whose pixels ITK decodes, in child processes. */
#include "IO/catalogue.h"
#include "IO/input.h"
#include "IO/isolate.h"

#include <stdatomic.h>

typedef struct loading {
    const char *const *paths;
    size_t count;
    tgw_image first;
    tg_volume *volume;
    atomic_bool misfit;
} loading;

static tg_status ask_itk(tgw_image *image, void *pixels, const char *path)
{
    tgw_image_format format;
    tg__image_format(&format, path);
    if (tgw_image_read(image, pixels, path, format) == TG_OK)
        return TG_OK;
    g_autofree char *text = g_strchomp(g_strdup(tg_last_error()));
    const char *cause = strstr(text, "): ");
    return tg__fail(TG_ERROR_INPUT,
                    "the file is damaged, cut short or of an unusual kind (%.200s); save it again",
                    cause ? cause + 3 : text);
}

static tg_status send_header(size_t index, void *payload)
{
    tgw_image image;
    TG_TRY(ask_itk(&image, NULL, ((loading *)payload)->paths[index]));
    tg__reply(&image, sizeof image);
    return TG_OK;
}

static tg_status receive_header(size_t index G_GNUC_UNUSED, size_t part G_GNUC_UNUSED, void *bytes,
                                size_t size, void *payload)
{
    memcpy(&((loading *)payload)->first, bytes, size);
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

static tg_status send_slices(size_t index, void *payload)
{
    const loading *job = payload;
    const char *path = job->paths[index];
    tgw_image image;
    tgw_image_format format;
    TG_TRY(ask_itk(&image, NULL, path));
    const int64_t *size = image.grid.size, *usual = job->first.grid.size;
    if (memcmp(size, usual, sizeof image.grid.size) != 0 || image.scalar != job->first.scalar)
        return tg__fail(TG_ERROR_INPUT,
                        "its size or depth differs from the first slice's (%d x %d against %d x "
                        "%d); move it out of the folder",
                        (int)size[0], (int)size[1], (int)usual[0], (int)usual[1]);
    tg__image_format(&format, path);
    if (image.channels > 4 || (format < TGW_TIFF && image.channels < 3 && image.channels != 1))
        return tg__fail(TG_ERROR_INPUT, "it has %d layers; save the one to measure by itself",
                        image.channels);
    size_t bytes = tgw_scalar_bytes(image.scalar), slice_bytes = size[0] * size[1] * bytes;
    g_autofree char *pixels = NULL;
    TG_TRY(tg__check_grid(&image.grid, bytes * image.channels));
    TG_ALLOCATE(pixels, slice_bytes * size[2] * image.channels);
    TG_TRY(ask_itk(&image, pixels, path));
    TG_TRY(keep_grey(pixels, tg__grid_voxels(&image.grid), image.channels, bytes));
    for (int64_t k = 0; k < size[2]; k++)
        tg__reply(pixels + k * slice_bytes, slice_bytes);
    return TG_OK;
}

static tg_status receive_slice(size_t index, size_t part, void *bytes, size_t size G_GNUC_UNUSED,
                               void *payload)
{
    loading *job = payload;
    const int64_t *sizes = job->first.grid.size;
    tg__encoding encoding = tg__plain_encoding(job->first.scalar);
    int64_t count = sizes[0] * sizes[1];
    if (!tg__voxels_decode(job->volume, (index * sizes[2] + part) * count, count, bytes, &encoding))
        job->misfit = true;
    return TG_OK;
}

/* A lone file is named by the caller. */
static tg_status name_the_file(size_t index, tg_status status, void *payload)
{
    const loading *job = payload;
    g_autofree char *name = g_path_get_basename(job->paths[index]);
    return job->count > 1 ? tg__blame(status, name) : status;
}

tg_status tg__images_read(tg_volume **out, const char *const *paths, size_t count,
                          const tg_grid *grid)
{
    loading job = {.paths = paths, .count = count};
    TG_TRY(
        tg__isolate(&(tg__isolation){NULL, 1, send_header, receive_header, name_the_file, &job}));
    tg_grid whole = *grid;
    memcpy(whole.size, job.first.grid.size, sizeof whole.size);
    whole.size[2] *= (int64_t)count;
    tg__encoding encoding = tg__plain_encoding(job.first.scalar);
    for (tg_voxel_type type = tg__likely_type(&encoding); !*out; type = tg__wider_type(type)) {
        g_autoptr(tg_volume) volume = NULL;
        TG_TRY(tg__voxels_new(&volume, &whole, type));
        job.volume = volume;
        job.misfit = false;
        TG_TRY(tg__isolate(
            &(tg__isolation){"reading", count, send_slices, receive_slice, name_the_file, &job}));
        if (!job.misfit)
            *out = g_steal_pointer(&volume);
    }
    return TG_OK;
}
