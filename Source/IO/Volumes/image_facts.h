/* What the header of a TIFF, PNG or BMP file says, or of a file that only ITK decodes. */
#ifndef TG_IO_IMAGE_FACTS_H
#define TG_IO_IMAGE_FACTS_H

#include "ITK/image_files.h"

typedef struct tg__image_facts {
    tgw_image image; /* a TIFF file's spacing is 0 unless ImageJ or OME states it */
    double slope, intercept;
    bool white_is_zero;
} tg__image_facts;

#endif
