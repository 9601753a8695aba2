/* A data set in the making. */
#ifndef TG_IO_DICOM_ELEMENTS_H
#define TG_IO_DICOM_ELEMENTS_H

#include "GDCM/writing.h"
#include "Geometry/volume.h"

typedef struct tg__elements {
    GArray *list; /* of tgw_element */
    GStringChunk *values;
} tg__elements;

tg__elements tg__elements_new(void);
void tg__elements_clear(tg__elements *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__elements, tg__elements_clear)

void tg__put_text(tg__elements *set, uint32_t tag, const char *vr, const char *text);
void tg__put_integer(tg__elements *set, uint32_t tag, const char *vr, int64_t value);
void tg__put_decimals(tg__elements *set, uint32_t tag, const double *values, int count);

typedef struct tg__fixed_text {
    uint32_t tag; /* 0 ends a list */
    const char *vr, *text;
} tg__fixed_text;

void tg__put_fixed(tg__elements *set, const tg__fixed_text *list);

/* `bytes` is borrowed until the set is written. */
void tg__put_bytes(tg__elements *set, uint32_t tag, const char *vr, const void *bytes, size_t size);

/* A UID that depends on `seed`, on the tag and on `number`. */
void tg__put_uid(tg__elements *set, uint32_t tag, const char *seed, int64_t number);

/* Adds an item to a sequence; what is put until tg__end_item goes into it. */
void tg__begin_item(tg__elements *set, uint32_t tag);
void tg__end_item(tg__elements *set);

/* Rows, columns and bits of a grey image. */
void tg__put_pixel_format(tg__elements *set, const tg_grid *grid, int bits, bool is_signed);
void tg__put_pixel_measures(tg__elements *set, const tg_grid *grid);
void tg__put_orientation(tg__elements *set, const tg_grid *grid);
void tg__put_position(tg__elements *set, const tg_grid *grid, int64_t slice);

tg_status tg__elements_write(const tg__elements *set, const char *staged);

#endif
