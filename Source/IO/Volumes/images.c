/* Files whose pixels ITK or libtiff decodes, in the reader program. */
#include "Core/libraries.h"
#include "IO/Volumes/catalogue.h"
#include "IO/input.h"
#include "IO/isolate.h"

#include <stdatomic.h>

typedef struct loading {
    const char *const *paths;
    size_t count;
    size_t shares;         /* tasks that divide up each file's slices */
    tg__image_facts facts; /* of the first file */
    tgw_palette *palettes; /* of each slice */
    tg_volume *volume;
    atomic_bool misfit;
} loading;

static tg_status receive_header(size_t index G_GNUC_UNUSED, size_t part G_GNUC_UNUSED, void *bytes,
                                size_t size, void *payload)
{
    memcpy(&((loading *)payload)->facts, bytes, size);
    return TG_OK;
}

/* Counted over all the files. */
static int64_t first_slice(const loading *job, size_t task)
{
    return job->facts.image.grid.size[2] * (int64_t)task / (int64_t)job->shares;
}

static const char *describe_slices(void *settings, size_t task, void *payload)
{
    const loading *job = payload;
    size_t share = task % job->shares;
    *(tg__slice_range *)settings =
        (tg__slice_range){job->facts.image, first_slice(job, share), first_slice(job, share + 1)};
    return job->paths[task / job->shares];
}

static tg__encoding encoding_of(const tg__image_facts *facts)
{
    return (tg__encoding){facts->image.scalar, .slope = facts->slope,
                          .intercept = facts->intercept};
}

static tg_status receive_slice(size_t task, size_t part, void *bytes, size_t size, void *payload)
{
    loading *job = payload;
    tg__encoding encoding = encoding_of(&job->facts);
    int64_t count = job->facts.image.grid.size[0] * job->facts.image.grid.size[1];
    int64_t slice = first_slice(job, task) + (int64_t)part / 2;
    if (part % 2 == 0)
        memcpy(&job->palettes[slice], bytes, size);
    else if (!tg__voxels_decode(job->volume, slice * count, count, bytes, &encoding))
        job->misfit = true;
    return TG_OK;
}

/* A lone file is named by the caller. */
static tg_status name_the_file(size_t index, tg_status status, void *payload)
{
    const loading *job = payload;
    g_autofree char *name = g_path_get_basename(job->paths[index / job->shares]);
    return job->count > 1 ? tg__blame(status, name) : status;
}

bool tg__is_tiff(const char *path)
{
    tgw_image_format format;
    return tg__image_format(&format, path) && format == TGW_TIFF;
}

static unsigned libraries_for(const char *path)
{
    return tg__is_tiff(path) ? 0 : 1 << TG__ITK;
}

tg_status tg__image_header(tg__image_facts *out, const char *path)
{
    loading job = {.paths = &path, .shares = 1};
    TG_TRY(tg__isolate(&(tg__isolation){NULL, 1, TG__READ_IMAGE_HEADER, libraries_for(path),
                                        sizeof(tg__slice_range), describe_slices, receive_header,
                                        NULL, &job}));
    *out = job.facts;
    return TG_OK;
}

tg_status tg__images_read(tg_volume **out, const char *const *paths, size_t count,
                          const tg__image_facts *first, const tg__request *request)
{
    loading job = {.paths = paths, .count = count, .shares = 1, .facts = *first};
    tg_grid whole = first->image.grid;
    whole.size[2] *= (int64_t)count;
    TG_TRY(tg__check_grid(&whole, 1));
    if (count == 1 && tg__is_tiff(*paths))
        job.shares = MIN(whole.size[2], 4 * tg__threads());
    g_autofree tgw_palette *palettes = NULL;
    TG_ALLOCATE(palettes, whole.size[2]);
    job.palettes = palettes;
    tg__encoding encoding = encoding_of(first);
    for (tg_voxel_type type = tg__likely_type(&encoding); !*out; type = tg__wider_type(type)) {
        g_autoptr(tg_volume) volume = NULL;
        TG_TRY(tg__voxels_new(&volume, &whole, type));
        job.volume = volume;
        job.misfit = false;
        TG_TRY(tg__isolate(&(tg__isolation){"reading", count * job.shares, TG__READ_IMAGE_SLICES,
                                            libraries_for(*paths), sizeof(tg__slice_range),
                                            describe_slices, receive_slice, name_the_file, &job}));
        if (!job.misfit)
            *out = g_steal_pointer(&volume);
    }
    tg__voxels_make_finite(*out);
    return tg__greys_as_shown(*out, palettes, first->white_is_zero, request->wants_labels);
}
