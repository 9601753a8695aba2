/* Native pixels are read straight into the volume. GDCM decodes the others in child processes. */
#include "IO/Dicom/dicom.h"
#include "IO/input.h"
#include "IO/isolate.h"

#include <stdatomic.h>

typedef struct loading loading;
struct loading {
    const GPtrArray *frames;
    tg_volume *volume;
    int64_t pixel_count; /* in a frame */
    /* Takes one frame's stored pixels. */
    void (*take)(loading *job, size_t index, void *stored);
    const int64_t *slices; /* NULL where frame n is slice n */
    atomic_bool misfit, overlap;
    GMutex lock;
};

static tg__encoding encoding_of(const tg__dicom_frame *frame)
{
    const tg__dicom_image *image = &frame->file->image;
    const tgw_frame_format *format = &image->format;
    int bits = MAX(format->bits_allocated, 8);
    return (tg__encoding){.scalar = (tgw_scalar)(2 * (g_bit_storage(bits) - 4) + format->is_signed),
                          .is_swapped = image->is_big_endian,
                          .spare_high_bits = bits - 1 - format->high_bit,
                          .spare_low_bits = format->high_bit + 1 - format->bits_stored,
                          .slope = frame->slope,
                          .intercept = frame->intercept};
}

/* Frames of single bits follow one another with no regard for bytes. */
static tg_status deliver(loading *job, size_t index, void *stored)
{
    const tg__dicom_frame *frame = job->frames->pdata[index];
    g_autofree uint8_t *unpacked = NULL;
    if (frame->file->image.format.bits_allocated == 1) {
        const uint8_t *bytes = stored;
        int64_t first = job->pixel_count * (int64_t)frame->index % 8;
        TG_ALLOCATE(unpacked, job->pixel_count);
        for (int64_t i = 0; i < job->pixel_count; i++)
            unpacked[i] = bytes[(first + i) / 8] >> (first + i) % 8 & 1;
    }
    job->take(job, index, unpacked ? unpacked : stored);
    return TG_OK;
}

static tg_status name_the_file(size_t index, tg_status status, void *payload)
{
    const tg__dicom_frame *frame = ((loading *)payload)->frames->pdata[index];
    return tg__blame(status, frame->file->path);
}

static tg_status read_native(size_t index, void *payload)
{
    loading *job = payload;
    const tg__dicom_frame *frame = job->frames->pdata[index];
    if (frame->file->image.storage != TG__NATIVE || job->misfit)
        return TG_OK;
    g_autofree char *own = NULL;
    size_t voxel_bytes = tg__voxel_bytes(job->volume->type);
    if (job->slices || (size_t)frame->file->image.format.bits_allocated != 8 * voxel_bytes)
        TG_ALLOCATE(own, frame->size);
    char *stored = own ? own : (char *)job->volume->voxels + index * frame->size;
    TG_TRY(name_the_file(
        index, tg__file_read(stored, frame->file->path, frame->offset, frame->size), job));
    return deliver(job, index, stored);
}

/* Where a frame that is not native lies in its file. */
typedef struct packed_frame {
    tgw_frame_format format;
    tg__pixel_storage storage;
    int64_t offset, size;
} packed_frame;

static tg_status send_inflated(const char *path, const packed_frame *frame)
{
    /* The worker keeps the latest file open for its other frames. */
    static const char *latest;
    static tgw_dicom *dicom;
    int64_t end;
    if (g_strcmp0(latest, path) != 0) {
        GDCM(close)(dicom);
        latest = path;
        GDCM(open)(&dicom, &end, path, true);
    }
    size_t size;
    const char *pixels = GDCM(value)(&size, GDCM(data)(dicom), 0x7fe00010);
    if ((size_t)(frame->offset + frame->size) > size)
        return tg__cut_short();
    tg__reply(pixels + frame->offset, frame->size);
    return TG_OK;
}

static tg_status send_decoded(const char *path, const packed_frame *frame)
{
    const tgw_frame_format *format = &frame->format;
    size_t size = (size_t)format->rows * format->columns * format->bits_allocated / 8, length = 0;
    g_autofree char *stream = NULL, *pixels = NULL;
    tg__allow_memory(TG__MOST_GROWTH * (double)(size + frame->size));
    TG_ALLOCATE(stream, frame->size);
    TG_ALLOCATE(pixels, size);
    TG_TRY(tg__file_read(stream, path, frame->offset, frame->size));
    uint32_t item[2];
    for (int64_t at = 0; at < frame->size; at += (int64_t)sizeof item + item[1]) {
        memcpy(item, stream + at, sizeof item);
        memmove(stream + length, stream + at + sizeof item, item[1]);
        length += item[1];
    }
    if (format->bits_allocated == 1 ||
        TG_CALL(TG__GDCM_CODECS, tgw_dicom_decode, pixels, format, stream, length) != TG_OK)
        return tg__fail(TG_ERROR_INPUT,
                        "its pixels are damaged, or their compression (%s) is not supported; copy "
                        "it again or export it uncompressed",
                        format->syntax);
    tg__reply(pixels, size);
    return TG_OK;
}

tg_status tg__send_dicom_frame(const char *path, const void *settings)
{
    const packed_frame *frame = settings;
    if (frame->storage == TG__NATIVE)
        return TG_OK;
    return (frame->storage == TG__FRAGMENTS ? send_decoded : send_inflated)(path, frame);
}

static const char *describe_frame(void *settings, size_t index, void *payload)
{
    const tg__dicom_frame *frame = ((loading *)payload)->frames->pdata[index];
    const tg__dicom_image *image = &frame->file->image;
    *(packed_frame *)settings =
        (packed_frame){image->format, image->storage, frame->offset, frame->size};
    return frame->file->path;
}

static tg_status receive_frame(size_t index, size_t part G_GNUC_UNUSED, void *bytes,
                               size_t size G_GNUC_UNUSED, void *payload)
{
    return deliver(payload, index, bytes);
}

static tg_status read_frames(loading *job)
{
    job->pixel_count = job->volume->grid.size[0] * job->volume->grid.size[1];
    guint count = job->frames->len, native = 0;
    for (guint i = 0; i < count; i++)
        native += ((tg__dicom_frame *)job->frames->pdata[i])->file->image.storage == TG__NATIVE;
    if (native < count)
        TG_TRY(tg__isolate(&(tg__isolation){
            "decoding", count, TG__READ_DICOM_FRAME, 1 << TG__GDCM | 1 << TG__GDCM_CODECS,
            sizeof(packed_frame), describe_frame, receive_frame, name_the_file, job}));
    return native ? tg__parallel("reading", count, read_native, job) : TG_OK;
}

static void take_values(loading *job, size_t index, void *stored)
{
    tg__encoding encoding = encoding_of(job->frames->pdata[index]);
    if (!tg__voxels_decode(job->volume, (int64_t)index * job->pixel_count, job->pixel_count, stored,
                           &encoding))
        job->misfit = true;
}

tg_status tg__dicom_pixels(tg_volume **out, const GPtrArray *frames, const tg_grid *grid)
{
    tg_voxel_type type = TG_UINT8;
    for (guint i = 0; i < frames->len; i++) {
        tg__encoding encoding = encoding_of(frames->pdata[i]);
        type = tg__common_type(type, tg__likely_type(&encoding));
    }
    for (; !*out; type = tg__wider_type(type)) {
        g_autoptr(tg_volume) volume = NULL;
        TG_TRY(tg__voxels_new(&volume, grid, type));
        loading job = {.frames = frames, .volume = volume, .take = take_values};
        TG_TRY(read_frames(&job));
        if (!job.misfit)
            *out = g_steal_pointer(&volume);
    }
    return TG_OK;
}

/* Where segments overlap the highest number wins, in whatever order they arrive. */
static void take_labels(loading *job, size_t index, void *stored)
{
    const tg__dicom_frame *frame = job->frames->pdata[index];
    const tg__dicom_image *image = &frame->file->image;
    bool is_map = strcmp(frame->file->fields[TG__SEGMENTATION_TYPE], "LABELMAP") == 0;
    bool is_wide = image->format.bits_allocated == 16, overlap = false;
    bool is_narrow = job->volume->type == TG_UINT8;
    int64_t first = job->slices[index] * job->pixel_count;
    uint8_t *narrow = job->volume->voxels;
    uint16_t *wide = job->volume->voxels;
    int least = is_map ? 1 : (int)ceil(fmax(image->most_fraction, 1) / 2);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->lock);
    for (int64_t i = 0; i < job->pixel_count; i++) {
        int value = is_wide ? ((uint16_t *)stored)[i] : ((uint8_t *)stored)[i];
        if (value < least)
            continue;
        int label = is_map ? value : (int)frame->segment;
        int before = is_narrow ? narrow[first + i] : wide[first + i];
        overlap = overlap || (before && before != label);
        if (is_narrow)
            narrow[first + i] = MAX(before, label);
        else
            wide[first + i] = MAX(before, label);
    }
    job->overlap = job->overlap || overlap;
}

tg_status tg__dicom_labels(tg_volume **out, const GPtrArray *frames, const int64_t *slices,
                           const tg_grid *grid)
{
    bool is_wide = false;
    for (guint i = 0; i < frames->len; i++) {
        const tg__dicom_frame *frame = frames->pdata[i];
        is_wide |= frame->segment > UINT8_MAX || frame->file->image.format.bits_allocated > 8;
    }
    TG_TRY(tg_volume_new(out, grid, is_wide ? TG_UINT16 : TG_UINT8));
    loading job = {.frames = frames, .volume = *out, .take = take_labels, .slices = slices};
    TG_TRY(read_frames(&job));
    if (job.overlap)
        tg__volume_note(*out, "segments overlap; there, the one with the highest number is kept");
    return TG_OK;
}
