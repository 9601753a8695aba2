/* Native pixels are read straight into the volume. GDCM decodes the others in the reader program.
 */
#include "IO/Dicom/dicom.h"
#include "IO/input.h"
#include "IO/isolate.h"

#include <stdatomic.h>

typedef struct loading {
    const GPtrArray *frames;
    tg__frame_taker take;
    void *payload;
    tg_volume *volume; /* NULL, or where frames of the voxels' own size may be read straight to */
} loading;

static bool has_table(const tg__dicom_frame *frame)
{
    return g_bytes_get_size(frame->file->table) > 0;
}

/* With a Modality LUT, this leads to the number that is looked up. */
static tg__encoding encoding_of(const tg__dicom_frame *frame, bool inverted)
{
    const tg__dicom_image *image = &frame->file->image;
    const tgw_frame_format *format = &image->format;
    int bits = MAX(format->bits_allocated, 8);
    double slope = has_table(frame) ? 1 : frame->slope;
    double intercept = has_table(frame) ? 0 : frame->intercept;
    double ends_sum = format->is_signed ? -1 : ldexp(1, format->bits_stored) - 1;
    inverted = inverted && !has_table(frame);
    return (tg__encoding){.scalar = (tgw_scalar)(2 * (g_bit_storage(bits) - 4) + format->is_signed),
                          .is_swapped = image->is_big_endian,
                          .spare_high_bits = bits - 1 - format->high_bit,
                          .spare_low_bits = format->high_bit + 1 - format->bits_stored,
                          .slope = inverted ? -slope : slope,
                          .intercept = inverted ? intercept + slope * ends_sum : intercept};
}

double tg__frame_value(const tg__dicom_frame *frame, double stored, bool inverted)
{
    tg__encoding encoding = encoding_of(frame, inverted);
    if (!has_table(frame) || isnan(stored))
        return stored * encoding.slope + encoding.intercept;
    size_t size;
    const uint16_t *entries = g_bytes_get_data(frame->file->table, &size);
    size_t last = size / sizeof *entries - 1;
    double entry =
        entries[(size_t)CLAMP(stored - frame->file->image.first_in_table, 0, (double)last)];
    return inverted ? UINT16_MAX - entry : entry;
}

/* Frames of single bits follow one another with no regard for bytes. */
static tg_status deliver(loading *job, size_t index, void *stored)
{
    const tg__dicom_frame *frame = job->frames->pdata[index];
    const tg__dicom_image *image = &frame->file->image;
    g_autofree uint8_t *unpacked = NULL;
    if (image->format.bits_allocated == 1) {
        const uint8_t *bytes = stored;
        int64_t count = (int64_t)image->format.rows * image->format.columns;
        int64_t first = image->has_padded_frames ? 0 : count * (int64_t)frame->index % 8;
        TG_ALLOCATE(unpacked, count);
        for (int64_t i = 0; i < count; i++)
            unpacked[i] = bytes[(first + i) / 8] >> (first + i) % 8 & 1;
    }
    job->take(frame, index, unpacked ? unpacked : stored, job->payload);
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
    if (frame->file->image.storage != TG__NATIVE)
        return TG_OK;
    g_autofree char *own = NULL;
    if (!job->volume ||
        (size_t)frame->file->image.format.bits_allocated != 8 * tg__voxel_bytes(job->volume->type))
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
    guint count = job->frames->len, native = 0;
    for (guint i = 0; i < count; i++)
        native += ((tg__dicom_frame *)job->frames->pdata[i])->file->image.storage == TG__NATIVE;
    if (native < count)
        TG_TRY(tg__isolate(&(tg__isolation){
            "decoding", count, TG__READ_DICOM_FRAME, 1 << TG__GDCM | 1 << TG__GDCM_CODECS,
            sizeof(packed_frame), describe_frame, receive_frame, name_the_file, job}));
    return native ? tg__parallel("reading", count, read_native, job) : TG_OK;
}

tg_status tg__dicom_frames(const GPtrArray *frames, tg__frame_taker take, void *payload)
{
    return read_frames(&(loading){frames, take, payload, NULL});
}

typedef struct decoding {
    tg_volume *volume;
    bool inverted;
    atomic_bool misfit;
} decoding;

static void take_values(const tg__dicom_frame *frame, size_t index, void *stored, void *payload)
{
    decoding *job = payload;
    int64_t count = job->volume->grid.size[0] * job->volume->grid.size[1];
    int64_t first = (int64_t)index * count;
    tg__encoding encoding = encoding_of(frame, job->inverted);
    if (job->misfit || !tg__voxels_decode(job->volume, first, count, stored, &encoding)) {
        job->misfit = true;
        return;
    }
    float *values = job->volume->voxels;
    for (int64_t i = first, end = has_table(frame) ? first + count : first; i < end; i++)
        values[i] = (float)tg__frame_value(frame, values[i], job->inverted);
}

tg_status tg__dicom_pixels(tg_volume **out, const GPtrArray *frames, const tg_grid *grid,
                           bool inverted)
{
    tg_voxel_type type = TG_UINT8;
    for (guint i = 0; i < frames->len; i++) {
        tg__encoding encoding = encoding_of(frames->pdata[i], inverted);
        type = has_table(frames->pdata[i]) ? TG_FLOAT32
                                           : tg__common_type(type, tg__likely_type(&encoding));
    }
    for (; !*out; type = tg__wider_type(type)) {
        g_autoptr(tg_volume) volume = NULL;
        TG_TRY(tg__voxels_new(&volume, grid, type));
        decoding job = {volume, inverted, false};
        TG_TRY(read_frames(&(loading){frames, take_values, &job, volume}));
        if (!job.misfit)
            *out = g_steal_pointer(&volume);
    }
    return TG_OK;
}
