/* GDCM's parser. It asserts on damaged files: call it in a child process. */
#ifndef TGW_GDCM_READING_H
#define TGW_GDCM_READING_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

typedef struct tgw_dicom tgw_dicom;
typedef struct tgw_dataset tgw_dataset; /* borrowed from a tgw_dicom */

/* `out` is set even on failure, and holds what was read until then. `stopped_at` gets the offset
 * of the pixel data's value, or of the end. A tag is 0xGGGGEEEE. */
tg_status tgw_dicom_open(tgw_dicom **out, int64_t *stopped_at, const char *path, bool with_pixels);
void tgw_dicom_close(tgw_dicom *dicom);
const tgw_dataset *tgw_dicom_meta(const tgw_dicom *dicom);
const tgw_dataset *tgw_dicom_data(const tgw_dicom *dicom);

/* Each returns NULL if `set` is NULL or has no such thing. Binary values are in native order. */
const char *tgw_dicom_value(size_t *size, const tgw_dataset *set, uint32_t tag);
const tgw_dataset *tgw_dicom_item(const tgw_dataset *set, uint32_t tag, size_t index);

TG_END_DECLS
#endif
