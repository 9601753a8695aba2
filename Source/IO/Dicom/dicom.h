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
    double instance, padding, most_fraction;
} tg__dicom_image;

/* Tags that tell apart volumes that cover the same place. */
enum {
    TG__PHASE_TAGS = 4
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
    char *fault; /* why it cannot be used, or NULL */
} tg__dicom_file;

bool tg__looks_like_dicom(const char *path);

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

/* The frames' rescaled pixels, frame n in slice n. */
tg_status tg__dicom_pixels(tg_volume **out, const GPtrArray *frames, const tg_grid *grid);

/* Segment numbers, frame n in slice slices[n]. */
tg_status tg__dicom_labels(tg_volume **out, const GPtrArray *frames, const int64_t *slices,
                           const tg_grid *grid);

#endif
