/* What the header of a TIFF, PNG or BMP file says, or of a file that only ITK decodes. */
#ifndef TG_IO_IMAGE_FACTS_H
#define TG_IO_IMAGE_FACTS_H

#include "ITK/image_files.h"

typedef struct tg__image_facts {
    tgw_image image; /* a TIFF file's spacing is 0 unless ImageJ or OME states it */
    double slope, intercept;
    bool white_is_zero;
} tg__image_facts;

/* The slices of one file that one task sends. */
typedef struct tg__slice_range {
    tgw_image first;
    int64_t from, to;
} tg__slice_range;

bool tg__is_tiff(const char *path);

/* Adds the voxel size and the scaling that a description states. Fails for several channels or time
 * points. `stated_pages` is 1 unless ImageJ counts them. */
tg_status tg__tiff_describe(tg__image_facts *facts, int64_t *stated_pages, const char *text,
                            const double pixels_per_unit[2]);

#endif
