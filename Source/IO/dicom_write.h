/* DICOM files that the library writes. */
#ifndef TG_IO_DICOM_WRITE_H
#define TG_IO_DICOM_WRITE_H

#include "IO/files.h"

/* A CT series of 16-bit slices, marked as simulated, as folder/slice_0000.dcm and so on. Voxels of
 * other types are rounded and clamped. The same volume gives the same files. */
tg_status tg__dicom_series_write(tg__output *output, const char *folder, const tg_volume *volume);

#endif
