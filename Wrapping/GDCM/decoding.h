/* GDCM's codecs. They assert on damaged files: call them in a child process. */
#ifndef TGW_GDCM_DECODING_H
#define TGW_GDCM_DECODING_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

typedef struct tgw_frame_format {
    char syntax[68];
    int columns, rows, bits_allocated, bits_stored, high_bit;
    bool is_signed;
} tgw_frame_format;

/* Decodes one frame of grey pixels into columns * rows values of bits_allocated. */
tg_status tgw_dicom_decode(void *pixels, const tgw_frame_format *format, const char *stream,
                           size_t size);

TG_END_DECLS
#endif
