/* Rigid alignment from any starting pose. */
#ifndef TOMOGAUGE_ALIGN_H
#define TOMOGAUGE_ALIGN_H

#include "tomogauge/io.h"
#include "tomogauge/segment.h"

TG_BEGIN_DECLS

typedef enum tg_alignment_kind {
    TG_ALIGN_AUTO,      /* a global search, then robust point-to-plane ICP */
    TG_ALIGN_PCA,       /* that search, then principal-axis landmarks with Kabsch-Umeyama */
    TG_ALIGN_VTK_ICP,   /* that search, then VTK's point-to-point ICP */
    TG_ALIGN_LANDMARKS, /* pairs of points, matched by name or else by order */
    TG_ALIGN_GIVEN,
    TG_ALIGN_NONE
} tg_alignment_kind;

/* "auto", "pca", "icp", "landmarks", "given", "none"; NULL past the last. */
const char *tg_alignment_name(tg_alignment_kind kind);

#define TG_ALIGN_OPTIONS_VERSION 1
typedef struct tg_align_options {
    unsigned version;
    tg_alignment_kind kind;
    tg_transform reference_to_scan;                  /* for TG_ALIGN_GIVEN; must be rigid */
    const tg_points *reference_points, *scan_points; /* for TG_ALIGN_LANDMARKS */
} tg_align_options;

const tg_option_table *tg_align_option_table(void);
void tg_align_options_init(tg_align_options *options);
#define tg_align_options_init(options)                                                             \
    tg_options_init(options, TG_ALIGN_OPTIONS_VERSION, tg_align_option_table())

typedef enum tg_mismatch {
    TG_MISMATCH_NONE,
    TG_MISMATCH_MIRRORED,
    TG_MISMATCH_UNITS,
    TG_MISMATCH_OTHER_PART
} tg_mismatch;

typedef struct tg_alignment {
    tg_transform reference_to_scan;
    int free_rotations;   /* 0, 1 or 3: turns that leave the reference as it is */
    double residual_mm;   /* the robust spread of the distances that decided the pose */
    double pose_error_mm; /* 2 SD, across the surface */
    double scale[3];      /* of the scanned part along the reference's axes; never applied */
    tg_mismatch mismatch;
    double
        reference_unit_mm; /* for TG_MISMATCH_UNITS: what one unit of the reference seems to be */
} tg_alignment;

/* The pose that takes `reference` onto the surface `scanned`. */
tg_status tg_align(tg_alignment *out, const tg_mesh *reference, const tg_mesh *scanned,
                   const tg_align_options *options);

/* One side of a pair: exactly one is set. */
typedef struct tg_input {
    const tg_volume *volume; /* a scan, or a mask: all its non-zero labels */
    const tg_mesh *mesh; /* closed or open; on the measured side also points, with no triangles */
} tg_input;

/* The pose that tg_evaluate_pair finds. `segment` is for volumes. Unless `surfaces` is NULL, it
 * gets the measured surface and the reference's, each in its own frame. */
tg_status tg_align_pair(tg_alignment *out, tg_mesh *surfaces[2], const tg_input *measured,
                        const tg_input *reference, const tg_align_options *options,
                        const tg_segment_options *segment);

/* The same from files. The mesh unit in `read` applies to the reference alone. */
tg_status tg_align_files(tg_alignment *out, tg_mesh *surfaces[2], const char *measured_path,
                         const char *reference_path, const tg_align_options *options,
                         const tg_segment_options *segment, const tg_read_options *read);

/* What is wrong with the reference and the remedy, or NULL. Free it with tg_text_free. */
char *tg_alignment_diagnosis(const tg_alignment *alignment);

TG_END_DECLS
#endif
