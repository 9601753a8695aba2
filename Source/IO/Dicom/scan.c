/* GDCM reads each header in the reader program, which sends back plain numbers and text. */
#include "IO/Dicom/dicom.h"
#include "IO/input.h"
#include "IO/isolate.h"
#include "IO/scalars.h"
#include "IO/text.h"

enum {
    PREAMBLE_BYTES = 128,
    MOST_FIELD_BYTES = 1024,
    MOST_FRAMES = 1000000,
    ITEM_BYTES = 8
};

static const char DEFLATED[] = "1.2.840.10008.1.2.1.99";

const tg__dicom_tag tg__dicom_tags[] = {
    [TG__SOP_CLASS] = {0x00080016, "UI"},
    [TG__SOP_INSTANCE] = {0x00080018, "UI"},
    [TG__STUDY_UID] = {0x0020000d, "UI"},
    [TG__SERIES_UID] = {0x0020000e, "UI"},
    [TG__FRAME_OF_REFERENCE] = {0x00200052, "UI"},
    [TG__CONCATENATION] = {0x00209161, "UI"},
    [TG__MODALITY] = {0x00080060, "CS"},
    [TG__IMAGE_TYPE] = {0x00080008, "CS"},
    [TG__SERIES_NUMBER] = {0x00200011, "IS"},
    [TG__SERIES_DESCRIPTION] = {0x0008103e, "LO"},
    [TG__PHOTOMETRIC] = {0x00280004, "CS"},
    [TG__SEGMENTATION_TYPE] = {0x00620001, "CS"},
    [TG__LOSSY] = {0x00282110, "CS"},
    [TG__LOSSY_RATIO] = {0x00282112, "DS"},
    [TG__LOSSY_METHOD] = {0x00282114, "CS"},
    [TG__CHARACTER_SET] = {0x00080005, "CS"},
    [TG__STUDY_DATE] = {0x00080020, "DA"},
    [TG__STUDY_TIME] = {0x00080030, "TM"},
    [TG__STUDY_ID] = {0x00200010, "SH"},
    [TG__STUDY_DESCRIPTION] = {0x00081030, "LO"},
    [TG__POSITION_REFERENCE] = {0x00201040, "LO"},
    [TG__PATIENT_SEX] = {0x00100040, "CS"},
    [TG__ID_ISSUER] = {0x00100021, "LO"},
    [TG__REFERRING_PHYSICIAN] = {0x00080090, "PN"},
    [TG__PATIENT_NAME] = {0x00100010, "PN"},
    [TG__PATIENT_ID] = {0x00100020, "LO"},
    [TG__BIRTH_DATE] = {0x00100030, "DA"},
    [TG__ACCESSION_NUMBER] = {0x00080050, "SH"},
    [TG__OTHER_IDS] = {0x00101000, "LO"},
    [TG__OTHER_NAMES] = {0x00101001, "PN"},
};

bool tg__has_dicom_preamble(const char *path)
{
    char mark[4];
    return tg__file_read(mark, path, PREAMBLE_BYTES, sizeof mark) == TG_OK &&
           memcmp(mark, "DICM", sizeof mark) == 0;
}

/* A bare data set starts with a low element of group 2 or 8, then a VR or a short length. */
bool tg__looks_like_dicom(const char *path)
{
    unsigned char start[PREAMBLE_BYTES + 4];
    if (tg__file_read(start, path, 0, sizeof start) != TG_OK)
        return false;
    bool has_vr = g_ascii_isupper(start[4]) && g_ascii_isupper(start[5]);
    bool is_bare = (start[0] == 2 || start[0] == 8) && start[1] == 0 && start[2] <= 0x60 &&
                   start[3] == 0 && (has_vr || (start[6] == 0 && start[7] == 0));
    return is_bare || memcmp(start + PREAMBLE_BYTES, "DICM", 4) == 0;
}

/* Copies a value less its padding. Returns the end of the copy, past its terminator. */
static char *copy_text(char *out, size_t room, const tgw_dataset *set, uint32_t tag)
{
    size_t size;
    const char *value = GDCM(value)(&size, set, tag);
    size = value ? strnlen(value, MIN(size, room - 1)) : 0;
    *(char *)mempcpy(out, value ? value : "", size) = '\0';
    return out + strlen(g_strstrip(out)) + 1;
}

char *tg__dicom_text(const tgw_dataset *set, uint32_t tag)
{
    char text[MOST_FIELD_BYTES];
    copy_text(text, sizeof text, set, tag);
    return g_strdup(text);
}

/* Leaves `out` alone unless there are `count` finite numbers. */
static void take_numbers(double *out, int count, const tgw_dataset *set, uint32_t tag)
{
    char value[256];
    double numbers[6];
    char *end = copy_text(value, sizeof value, set, tag) - 1;
    g_strdelimit(g_strdelimit(value, "\\", ' '), ",", '.');
    tg__text text = {value, value, end};
    for (int i = 0; i < count; i++)
        if (!tg__text_number(&numbers[i], &text) || !(fabs(numbers[i]) < 1e12))
            return;
    memcpy(out, numbers, count * sizeof *out);
}

static int short_value(const tgw_dataset *set, uint32_t tag, int fallback)
{
    size_t size;
    uint16_t number;
    const char *value = GDCM(value)(&size, set, tag);
    return size >= sizeof number ? *(uint16_t *)memcpy(&number, value, sizeof number) : fallback;
}

/* A classic image has these at its top level; a multi-frame one, in functional groups. */
static void take_geometry(tg__dicom_frame *frame, const tgw_dataset *set, bool is_group)
{
    const tgw_dataset *measures = is_group ? GDCM(item)(set, 0x00289110, 0) : set;
    const tgw_dataset *rescale = is_group ? GDCM(item)(set, 0x00289145, 0) : set;
    take_numbers(frame->position, 3, is_group ? GDCM(item)(set, 0x00209113, 0) : set, 0x00200032);
    take_numbers(frame->orientation, 6, is_group ? GDCM(item)(set, 0x00209116, 0) : set,
                 0x00200037);
    take_numbers(frame->pixel_spacing, 2, measures, 0x00280030);
    take_numbers(&frame->thickness, 1, measures, 0x00180050);
    take_numbers(&frame->slice_step, 1, measures, 0x00180088);
    take_numbers(&frame->intercept, 1, rescale, 0x00281052);
    take_numbers(&frame->slope, 1, rescale, 0x00281053);
    frame->slope = frame->slope == 0 ? 1 : frame->slope;
    if (!is_group)
        return;
    frame->segment = short_value(GDCM(item)(set, 0x0062000a, 0), 0x0062000b, frame->segment);
    const tgw_dataset *content = GDCM(item)(set, 0x00209111, 0);
    g_autofree char *stack = tg__dicom_text(content, 0x00209056);
    frame->phases[0] = short_value(content, 0x00209128, 0);
    frame->phases[2] = short_value(content, 0x00209156, 0);
    frame->phases[4] = g_str_hash(stack);
}

static tg__dicom_frame common_frame(const tgw_dataset *set)
{
    /* Temporal position, echo, acquisition, trigger time and stack. */
    static const uint32_t PHASES[TG__PHASE_TAGS] = {0x00200100, 0x00180086, 0x00200012, 0x00181060,
                                                    0x00209056};
    tg__dicom_frame frame = {
        .position = {NAN, NAN, NAN}, .location = NAN, .slope = 1, .segment = 1};
    take_geometry(&frame, set, false);
    take_numbers(&frame.location, 1, set, 0x00201041);
    for (int i = 0; i < TG__PHASE_TAGS; i++)
        take_numbers(&frame.phases[i], 1, set, PHASES[i]);
    const tgw_dataset *shared = GDCM(item)(set, 0x52009229, 0);
    if (shared)
        take_geometry(&frame, shared, true);
    return frame;
}

static double stored_value(const tgw_frame_format *format, const tgw_dataset *set, uint32_t tag)
{
    int value = short_value(set, tag, -1);
    return value < 0 ? NAN : (double)(format->is_signed ? (int16_t)value : value);
}

static void take_image(tg__dicom_image *image, const tgw_dicom *dicom)
{
    const tgw_dataset *set = GDCM(data)(dicom);
    tgw_frame_format *format = &image->format;
    copy_text(format->syntax, sizeof format->syntax, GDCM(meta)(dicom), 0x00020010);
    image->is_big_endian = strcmp(format->syntax, "1.2.840.10008.1.2.2") == 0;
    image->samples = short_value(set, 0x00280002, 1);
    format->rows = short_value(set, 0x00280010, 0);
    format->columns = short_value(set, 0x00280011, 0);
    format->bits_allocated = short_value(set, 0x00280100, 0);
    format->bits_stored = short_value(set, 0x00280101, format->bits_allocated);
    format->high_bit = short_value(set, 0x00280102, format->bits_stored - 1);
    format->is_signed = short_value(set, 0x00280103, 0);
    image->padding[0] = stored_value(format, set, 0x00280120);
    image->padding[1] = stored_value(format, set, 0x00280121);
    image->most_fraction = short_value(set, 0x0062000e, 1);
    image->instance = NAN;
    take_numbers(&image->instance, 1, set, 0x00200013);
}

static tg_status check_format(const tgw_frame_format *format)
{
    int bits = format->bits_allocated;
    if (format->rows > 0 && format->columns > 0 &&
        (bits == 1 || bits == 8 || bits == 16 || bits == 32) && format->bits_stored > 0 &&
        format->high_bit >= format->bits_stored - 1 && format->high_bit < bits)
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT,
                    "%d x %d pixels of %d bits, with %d stored up to bit %d, cannot be read; "
                    "export the scan with 8, 16 or 32 bits",
                    format->columns, format->rows, bits, format->bits_stored, format->high_bit);
}

/* Each frame gets the run of items that holds it. Where there are more items than frames, a
 * frame starts at a JPEG or JPEG 2000 marker. */
static tg_status find_fragments(tg__dicom_frame *frames, size_t count, const char *path, int64_t at)
{
    g_autoptr(GBytes) file = NULL;
    TG_TRY(tg__file_map(&file, path));
    size_t size, found = 0;
    const char *bytes = g_bytes_get_data(file, &size);
    for (bool is_table = true;; is_table = false) {
        uint32_t item[2];
        if ((size_t)at + ITEM_BYTES > size)
            return tg__cut_short();
        memcpy(item, bytes + at, ITEM_BYTES);
        if (item[0] != 0xe000fffe)
            return item[0] == 0xe0ddfffe && found == count ? TG_OK : tg__cut_short();
        if (item[1] > size - at - ITEM_BYTES)
            return tg__cut_short();
        const char *data = bytes + at + ITEM_BYTES;
        bool starts =
            item[1] >= 8 &&
            (!memcmp(data, "\xff\xd8\xff", 3) || !memcmp(data, "\xff\x4f\xff\x51", 4) ||
             !memcmp(data + 4, "jP  ", 4) || !memcmp(data + 4, "\x40\0\0\0", 4)); /* RLE */
        if (!is_table && (found == 0 || (starts && found < count)))
            frames[found++].offset = at;
        at += ITEM_BYTES + (int64_t)item[1];
        if (found)
            frames[found - 1].size = at - frames[found - 1].offset;
    }
}

/* `at` is where GDCM stopped: just past the pixel data's tag and length, if there is any. */
static tg_status find_pixels(tg__dicom_image *image, tg__dicom_frame *frames, size_t count,
                             const char *path, int64_t at)
{
    unsigned char head[12];
    const char *tag = image->is_big_endian ? "\x7f\xe0\x00\x10" : "\xe0\x7f\x10\x00";
    uint32_t length = 0;
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    if (strcmp(image->format.syntax, DEFLATED) == 0) {
        image->storage = TG__IN_DEFLATED_FILE;
        at = 0;
    } else if (at >= 12 && tg__file_read(head, path, at - 12, 12) == TG_OK &&
               (!memcmp(head, tag, 4) || !memcmp(head + 4, tag, 4))) {
        memcpy(&length, head + 8, sizeof length);
        length = image->is_big_endian ? GUINT32_SWAP_LE_BE(length) : length;
        image->storage = length == UINT32_MAX ? TG__FRAGMENTS : TG__NATIVE;
    } else {
        return tg__fail(TG_ERROR_INPUT, "the file is cut short before its pixels, or they are "
                                        "floating point; copy it again, or export whole numbers");
    }
    TG_TRY(check_format(&image->format));
    if (image->storage == TG__FRAGMENTS)
        return find_fragments(frames, count, path, at);
    int64_t bits =
        (int64_t)image->format.rows * image->format.columns * image->format.bits_allocated;
    int64_t total = (bits * (int64_t)count + 7) / 8;
    if (image->storage == TG__NATIVE && (total > length || total > size - at))
        return tg__fail(TG_ERROR_INPUT,
                        "the file is cut short: it has %.0f of its %.0f bytes of pixels; copy it "
                        "again",
                        fmin(length, (double)(size - at)), (double)total);
    int64_t padded = (bits + 7) / 8 * (int64_t)count;
    image->has_padded_frames = image->storage == TG__NATIVE && padded > total + total % 2 &&
                               length >= padded && length <= padded + 1;
    bits = image->has_padded_frames ? (bits + 7) / 8 * 8 : bits;
    for (size_t i = 0; i < count; i++) {
        frames[i].offset = at + bits * (int64_t)i / 8;
        frames[i].size = (bits * (int64_t)i % 8 + bits + 7) / 8;
    }
    return TG_OK;
}

static void send_fields(const tgw_dicom *dicom)
{
    char text[TG__DICOM_FIELDS * MOST_FIELD_BYTES], *end = text;
    for (int field = 0; field < TG__DICOM_FIELDS; field++) {
        end = copy_text(end, MOST_FIELD_BYTES, GDCM(data)(dicom), tg__dicom_tags[field].tag);
        if (field == TG__SOP_CLASS && !*text)
            end = copy_text(text, MOST_FIELD_BYTES, GDCM(meta)(dicom), 0x00020002);
    }
    tg__reply(text, end - text);
}

static void append_text(GString *list, const tgw_dataset *set, uint32_t tag)
{
    g_autofree char *text = tg__dicom_text(set, tag);
    g_string_append_len(list, text, (gssize)strlen(text) + 1);
}

/* Of a Segmentation or an RT Structure Set: the frame of reference, the series that it was drawn
 * on, and its segments. */
static void send_segments(const tgw_dataset *set)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const tgw_dataset *space = GDCM(item)(set, 0x30060010, 0), *item;
    const tgw_dataset *first_structure = GDCM(item)(set, 0x30060020, 0);
    append_text(list, first_structure ? first_structure : set,
                first_structure ? 0x30060024 : 0x00200052);
    append_text(list,
                space ? GDCM(item)(GDCM(item)(space, 0x30060012, 0), 0x30060014, 0)
                      : GDCM(item)(set, 0x00081115, 0),
                0x0020000e);
    for (size_t i = 0; (item = GDCM(item)(set, 0x00620002, i)); i++) {
        g_string_append_printf(list, "%d%c", short_value(item, 0x00620004, 0), 0);
        append_text(list, item, 0x00620005);
    }
    for (size_t i = 0; (item = GDCM(item)(set, 0x30060020, i)); i++) {
        append_text(list, item, 0x30060022);
        append_text(list, item, 0x30060026);
    }
    tg__reply(list->str, list->len);
}

/* The descriptor has the number of entries, the first stored value, and the bits of an entry.
 * Entries of 8 bits may be packed or not. */
static tg_status send_table(tg__dicom_image *image, const tgw_dataset *set)
{
    const tgw_dataset *item = GDCM(item)(set, 0x00283000, 0);
    size_t size, descriptor_size;
    const char *descriptor = GDCM(value)(&descriptor_size, item, 0x00283002);
    const char *data = GDCM(value)(&size, item, 0x00283006);
    uint16_t words[3] = {0};
    if (descriptor_size == sizeof words)
        memcpy(words, descriptor, sizeof words);
    size_t count = !item ? 0 : words[0] ? words[0] : UINT16_MAX + 1;
    bool is_packed = size < 2 * count;
    if (item && (!words[2] || size < count || (is_packed && words[2] > 8)))
        return tg__fail(TG_ERROR_INPUT, "its Modality LUT is damaged; export it again");
    image->first_in_table = image->format.is_signed ? (int16_t)words[1] : words[1];
    g_autofree uint16_t *entries = g_new(uint16_t, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (uint16_t)tg__scalar_load(data + (is_packed ? i : 2 * i),
                                               is_packed ? TGW_UINT8 : TGW_UINT16, false);
    tg__reply(entries, count * sizeof *entries);
    return TG_OK;
}

static tg_status send_frames(const tgw_dicom *dicom, const char *path, int64_t stopped_at)
{
    const tgw_dataset *set = GDCM(data)(dicom);
    tg__dicom_image image = {0};
    take_image(&image, dicom);
    if (image.format.rows == 0 && image.format.bits_allocated == 0)
        return TG_OK;
    double stated = 1;
    take_numbers(&stated, 1, set, 0x00280008);
    if (stated > MOST_FRAMES)
        return tg__fail(TG_ERROR_INPUT,
                        "it claims %.0f frames, and the limit is %d; export it again", stated,
                        MOST_FRAMES);
    size_t count = (size_t)fmax(stated, 1);
    g_autofree tg__dicom_frame *frames = NULL;
    TG_ALLOCATE_ZEROS(frames, count);
    tg__dicom_frame common = common_frame(set);
    for (size_t i = 0; i < count; i++) {
        const tgw_dataset *own = GDCM(item)(set, 0x52009230, i);
        frames[i] = common;
        frames[i].index = i;
        if (own)
            take_geometry(&frames[i], own, true);
    }
    TG_TRY(find_pixels(&image, frames, count, path, stopped_at));
    TG_TRY(send_table(&image, set));
    tg__reply(&image, sizeof image);
    tg__reply(frames, count * sizeof *frames);
    return TG_OK;
}

tg_status tg__dicom_open(tgw_dicom **dicom, int64_t *stopped_at, const char *path, int64_t size)
{
    tg__allow_memory(TG__MOST_GROWTH * (double)size);
    tg_status status = GDCM(open)(dicom, stopped_at, path, false);
    g_autofree char *syntax = tg__dicom_text(GDCM(meta)(*dicom), 0x00020010);
    if (strcmp(syntax, DEFLATED) == 0) {
        /* GDCM cannot stop part of the way through such a file. */
        GDCM(close)(*dicom);
        tg__allow_memory(TG__BEST_DEFLATION * (double)size);
        status = GDCM(open)(dicom, stopped_at, path, true);
    }
    return status == TG_OK
               ? TG_OK
               : tg__fail(TG_ERROR_INPUT, "its header is damaged or cut short; copy it again");
}

/* The replies, in order. */
enum {
    FIELDS,
    SEGMENTS,
    TABLE,
    IMAGE,
    FRAMES
};

tg_status tg__send_dicom_header(const char *path, const void *settings G_GNUC_UNUSED)
{
    int64_t size, stopped_at = 0;
    TG_TRY(tg__file_size(&size, path));
    if (!tg__looks_like_dicom(path))
        return TG_OK;
    g_autoptr(tgw_dicom) dicom = NULL;
    tg_status status = tg__dicom_open(&dicom, &stopped_at, path, size);
    send_fields(dicom);
    TG_TRY(status);
    send_segments(GDCM(data)(dicom));
    return send_frames(dicom, path, stopped_at);
}

static const char *path_of(void *settings G_GNUC_UNUSED, size_t index, void *payload)
{
    return ((tg__dicom_file **)payload)[index]->path;
}

static tg_status receive_header(size_t index, size_t part, void *bytes, size_t size, void *payload)
{
    tg__dicom_file *file = ((tg__dicom_file **)payload)[index];
    if (part == FIELDS) {
        const char *text = file->text = g_memdup2(bytes, size);
        for (int field = 0; field < TG__DICOM_FIELDS; field++, text += strlen(text) + 1)
            file->fields[field] = text;
    } else if (part == SEGMENTS) {
        file->segments = g_bytes_new(bytes, size);
        const char *space = g_bytes_get_data(file->segments, NULL);
        file->fields[TG__FRAME_OF_REFERENCE] =
            *space ? space : file->fields[TG__FRAME_OF_REFERENCE];
        file->source_series = space + strlen(space) + 1;
    } else if (part == TABLE) {
        file->table = g_bytes_new(bytes, size);
    } else if (part == IMAGE) {
        memcpy(&file->image, bytes, sizeof file->image);
    } else {
        TG_ALLOCATE(file->frames, size / sizeof *file->frames);
        memcpy(file->frames, bytes, size);
        for (; file->frame_count < size / sizeof *file->frames; file->frame_count++)
            file->frames[file->frame_count].file = file;
    }
    return TG_OK;
}

static tg_status note_fault(size_t index, tg_status status G_GNUC_UNUSED, void *payload)
{
    ((tg__dicom_file **)payload)[index]->fault = g_strdup(tg_last_error());
    return TG_OK;
}

static void file_free(void *pointer)
{
    tg__dicom_file *file = pointer;
    g_free(file->text);
    g_free(file->frames);
    g_free(file->fault);
    g_clear_pointer(&file->segments, g_bytes_unref);
    g_clear_pointer(&file->table, g_bytes_unref);
    g_free(file);
}

tg_status tg__dicom_scan(GPtrArray **out, const GPtrArray *paths)
{
    *out = g_ptr_array_new_full(paths->len, file_free);
    for (guint i = 0; i < paths->len; i++) {
        tg__dicom_file *file = g_new0(tg__dicom_file, 1);
        file->path = paths->pdata[i];
        for (int field = 0; field < TG__DICOM_FIELDS; field++)
            file->fields[field] = "";
        g_ptr_array_add(*out, file);
    }
    return tg__isolate(&(tg__isolation){"reading headers", paths->len, TG__READ_DICOM_HEADER,
                                        1 << TG__GDCM, 0, path_of, receive_header, note_fault,
                                        (*out)->pdata});
}
