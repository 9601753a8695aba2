/* Where a volume file's voxels lie, and what they mean: all that its header says. */
#ifndef TG_IO_LAYOUT_H
#define TG_IO_LAYOUT_H

#include "IO/Volumes/voxels.h"
#include "ITK/image_files.h"
#include "tomogauge/io.h"

#define TG__PADDING_FIELD "TomogaugePadding"

typedef enum tg__packing {
    TG__RAW,
    TG__DEFLATED, /* gzip or zlib */
    TG__LEFT_TO_ITK
} tg__packing;

typedef struct tg__layout {
    tgw_image image; /* a spacing that the file does not state is 0 */
    tg__encoding encoding;
    tg__packing packing;
    char *data_path;
    int64_t offset;          /* in the data file; -1 if the voxels are its last bytes */
    int64_t inflated_offset; /* in what that inflates to */
    double padding_value;
    bool fills_file; /* nothing may follow the voxels: the only check on a header's truth */
    bool lacks_handedness;
    char *note;
    GHashTable *fields; /* of a NRRD or MetaImage header */
    int layer_axis;     /* along which a segmentation's layers follow one another; -1 if none */
} tg__layout;

/* The name of the format that the extension gives, for a volume in one file or in a header and its
 * data; NULL for any other. `is_data` is set for raw voxels, which need a header or options. */
const char *tg__volume_file_kind(const char *path, bool *is_data);

/* Fails if the file is too small for the voxels that it claims. `options` may be NULL. */
tg_status tg__layout_read(tg__layout *out, const char *path, const tg_read_options *options);
void tg__layout_clear(tg__layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__layout, tg__layout_clear)

/* Held around every use of ITK's readers and writers in this process. */
extern GMutex tg__itk_lock;

/* ---- For the formats ---- */

typedef tg_status tg__header_reader(tg__layout *layout, const char *path);
tg__header_reader tg__nrrd_header, tg__meta_header, tg__nifti_header, tg__vgi_header,
    tg__pcr_header, tg__isq_header;

#define tg__damaged_header(cause)                                                                  \
    tg__fail(TG_ERROR_INPUT, "its header cannot be used (%.300s); save the volume again", cause)

/* Sets the data file: the one that the header names; else one of that name beside the header, or of
 * the header's own name, as when both were moved or renamed. */
void tg__layout_find_data(tg__layout *layout, const char *header_path, const char *name);

/* A field by its lower-case name less spaces; empty if there is none. */
const char *tg__header_field(const tg__layout *layout, const char *key);

/* Names the segments of a volume from 3D Slicer, and makes one volume of its layers, which `volume`
 * has one after another along the layout's layer axis. */
tg_status tg__slicer_segments(tg_volume **volume, const tg__layout *layout);

#endif
