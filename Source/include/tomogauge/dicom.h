/* Results as DICOM objects that a PACS files with the scan they came from.
 *
 * Unlike every other output, these carry the patient's identity, copied from the scan. */
#ifndef TOMOGAUGE_DICOM_H
#define TOMOGAUGE_DICOM_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

/* The headers of the series that tg_volume_read would load from the same path and options. */
typedef struct tg_dicom_source tg_dicom_source;

tg_status tg_dicom_source_open(tg_dicom_source **out, const char *scan_path,
                               const tg_read_options *options);
void tg_dicom_source_free(tg_dicom_source *source);

/* A binary Segmentation with one segment: the voxels of `mask` that are not zero. */
tg_status tg_dicom_write_segmentation(const tg_volume *mask, const tg_dicom_source *source,
                                      const char *path);

/* An Encapsulated STL. */
tg_status tg_dicom_write_surface(const tg_mesh *mesh, const tg_dicom_source *source,
                                 const char *path);

TG_END_DECLS
#endif
