/* DICOM files that the library writes. */
#ifndef TG_IO_DICOM_WRITE_H
#define TG_IO_DICOM_WRITE_H

#include "IO/files.h"
#include "tomogauge/dicom.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_dicom_source, tg_dicom_source_free)

/* A CT series of 16-bit slices, marked as simulated, as folder/slice_0000.dcm and so on. Voxels of
 * other types are rounded and clamped. The same volume gives the same files. */
tg_status tg__dicom_series_write(tg__output *output, const char *folder, const tg_volume *volume);

/* As the public functions, to a path from tg__output_path. */
tg_status tg__dicom_write_segmentation(const tg_volume *mask, const tg_dicom_source *source,
                                       const char *staged);
tg_status tg__dicom_write_surface(const tg_mesh *mesh, const tg_dicom_source *source,
                                  const char *staged);

#endif
