/* What is known of DICOM files once their headers have been read. */
#ifndef TG_IO_DICOM_H
#define TG_IO_DICOM_H

#include "Core/libraries.h"
#include "GDCM/decoding.h"
#include "GDCM/reading.h"
#include "IO/Volumes/catalogue.h"

/* One of the tgw_dicom_ shims, once GDCM is loaded. */
#define GDCM(name) TG_SHIM(TG__GDCM, tgw_dicom_##name)

/* Text that is kept from each file. Those from TG__PATIENT_NAME on may identify the patient. */
typedef enum tg__dicom_field {
    TG__SOP_CLASS,
    TG__SOP_INSTANCE,
    TG__STUDY_UID,
    TG__SERIES_UID,
    TG__FRAME_OF_REFERENCE,
    TG__CONCATENATION,
    TG__MODALITY,
    TG__IMAGE_TYPE,
    TG__SERIES_NUMBER,
    TG__SERIES_DESCRIPTION,
    TG__PHOTOMETRIC,
    TG__SEGMENTATION_TYPE,
    TG__LOSSY,
    TG__LOSSY_RATIO,
    TG__LOSSY_METHOD,
    TG__CHARACTER_SET,
    TG__STUDY_DATE,
    TG__STUDY_TIME,
    TG__STUDY_ID,
    TG__STUDY_DESCRIPTION,
    TG__POSITION_REFERENCE,
    TG__PATIENT_SEX,
    TG__ID_ISSUER,
    TG__REFERRING_PHYSICIAN,
    TG__PATIENT_NAME,
    TG__PATIENT_ID,
    TG__BIRTH_DATE,
    TG__ACCESSION_NUMBER,
    TG__OTHER_IDS,
    TG__OTHER_NAMES,
    TG__DICOM_FIELDS
} tg__dicom_field;

typedef struct tg__dicom_tag {
    uint32_t tag;
    const char *vr;
} tg__dicom_tag;
extern const tg__dicom_tag tg__dicom_tags[TG__DICOM_FIELDS];

typedef enum tg__pixel_storage {
    TG__NO_PIXELS,
    TG__NATIVE,
    TG__FRAGMENTS,
    TG__IN_DEFLATED_FILE
} tg__pixel_storage;

/* Numbers that a file does not give are NaN. */
typedef struct tg__dicom_image {
    tgw_frame_format format;
    tg__pixel_storage storage;
    bool is_big_endian;
    int samples;
    bool has_padded_frames; /* of single bits, each from a whole byte, against the standard */
    double instance, most_fraction;
    double padding[2];     /* the stored value, and the other end of its range */
    double first_in_table; /* the stored value that a Modality LUT starts at */
} tg__dicom_image;

/* Tags that tell apart volumes that cover the same place. */
enum {
    TG__PHASE_TAGS = 5
};

typedef struct tg__dicom_frame {
    struct tg__dicom_file *file;
    size_t index;
    int64_t offset, size; /* of its pixels or fragments */
    double position[3], orientation[6], pixel_spacing[2];
    double location, slice_step, thickness, slope, intercept, segment;
    double phases[TG__PHASE_TAGS];
} tg__dicom_frame;

typedef struct tg__dicom_file {
    const char *path;
    char *text; /* the fields, end to end */
    const char *fields[TG__DICOM_FIELDS];
    tg__dicom_image image;
    tg__dicom_frame *frames;
    size_t frame_count;
    GBytes *table; /* a Modality LUT's 16-bit entries; may be empty */
    /* Texts, each ended by a zero: the frame of reference; the UID of the series that it was drawn
     * on, which `source_series` points to; and the number and the name of each segment. */
    GBytes *segments;
    const char *source_series;
    char *fault; /* why it cannot be used, or NULL */
} tg__dicom_file;

bool tg__has_dicom_preamble(const char *path);
bool tg__looks_like_dicom(const char *path);

/* For the reader program. Sets `dicom` even on failure. */
tg_status tg__dicom_open(tgw_dicom **dicom, int64_t *stopped_at, const char *path,
                         int64_t file_bytes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tgw_dicom, GDCM(close))

/* A value less its padding; empty if there is none. */
char *tg__dicom_text(const tgw_dataset *set, uint32_t tag);

/* A tg__dicom_file for each of `paths`. One that is not DICOM has empty fields and no frames. */
tg_status tg__dicom_scan(GPtrArray **out, const GPtrArray *paths);

/* Fails if a damaged file may belong to the series; with NULL, if there is any damaged file. */
tg_status tg__dicom_check_whole(const tg__catalogue *catalogue, const tg__entry *series);

static inline bool tg__frame_is_placed(const tg__dicom_frame *frame)
{
    return !isnan(frame->position[2]);
}

static inline bool tg__is_segmentation(const tg__dicom_file *file)
{
    return *file->fields[TG__SEGMENTATION_TYPE] != '\0';
}

/* Along a row, down a column, and their normal. Axial where the file does not say. */
void tg__frame_axes(tg__vec axes[3], const tg__dicom_frame *frame);

/* The first frame, in a list sorted by height, that lies where the one before it does; or 0. */
guint tg__first_repeat(const GPtrArray *frames);

tg_status tg__dicom_load(tg_volume **out, const tg__entry *entry, tg__request *request);

/* The grid that tg__dicom_load would give, and the height of each slice above its first. */
tg_status tg__dicom_grid(tg_grid *grid, GArray **heights_mm, const tg__entry *entry);

char **tg__dicom_identifiers(const tg__dicom_file *file);

/* What a stored number means: after the rescale or the Modality LUT. `inverted` first mirrors it
 * within its bits. */
double tg__frame_value(const tg__dicom_frame *frame, double stored, bool inverted);

/* The frames' values, frame n in slice n. */
tg_status tg__dicom_pixels(tg_volume **out, const GPtrArray *frames, const tg_grid *grid,
                           bool inverted);

/* The same with dense material bright, and with the padding that is really there. */
tg_status tg__dicom_greys(tg_volume **out, const GPtrArray *frames, const tg_grid *grid);

/* Hands each frame's stored pixels to `take`, side by side. Single bits come as bytes. */
typedef void (*tg__frame_taker)(const tg__dicom_frame *frame, size_t index, void *stored,
                                void *payload);
tg_status tg__dicom_frames(const GPtrArray *frames, tg__frame_taker take, void *payload);

/* The grid on which a Segmentation or an RT Structure Set is drawn. */
typedef struct tg__canvas {
    tg_grid grid;
    GArray *heights_mm; /* of the source's own slices; NULL if they are the grid's */
} tg__canvas;

/* That of the images that it refers to, if they lie in its folder or in one beside that. */
bool tg__canvas_of_source(tg__canvas *out, const tg__dicom_file *file);
void tg__canvas_clear(tg__canvas *canvas);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__canvas, tg__canvas_clear)

/* The grid's slices that show the source's slice at a height, given in the grid's slices. False if
 * the source has none within `reach` slices of it. */
bool tg__canvas_slices(int64_t range[2], const tg__canvas *canvas, double height, double reach);

tg_status tg__segmentation_load(tg_volume **out, const tg__entry *entry, tg__request *request);

/* The entry's one member is the file's path. */
tg_status tg__structures_load(tg_volume **out, const tg__entry *entry, tg__request *request);

static inline bool tg__is_structure_set(const tg__dicom_file *file)
{
    return strcmp(file->fields[TG__SOP_CLASS], "1.2.840.10008.5.1.4.1.1.481.3") == 0;
}

/* Adds the file's segments to the volume, by number and name. */
void tg__name_segments(tg_volume *volume, const tg__dicom_file *file);

#endif
