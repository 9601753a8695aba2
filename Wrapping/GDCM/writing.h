/* GDCM's writer. */
#ifndef TGW_GDCM_WRITING_H
#define TGW_GDCM_WRITING_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* A data set is a flat list. An element with the VR "SQ" adds an item to that sequence, and what
 * follows goes into the item until an element with the tag 0. */
typedef struct tgw_element {
    uint32_t tag; /* 0xGGGGEEEE */
    const char *vr;
    const void *value;
    size_t size;
} tgw_element;

/* Explicit VR little endian. A later element replaces an earlier one with its tag. */
tg_status tgw_dicom_write(const char *path, const tgw_element *elements, size_t count);

TG_END_DECLS
#endif
