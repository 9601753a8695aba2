/* TIFF through libtiff, for the reader program. ITK's reader misreads 32-bit whole numbers, and
 * takes a file that is cut short for one with fewer pages. */
#ifndef TG_IO_TIFF_FILE_H
#define TG_IO_TIFF_FILE_H

#include "IO/Volumes/image_facts.h"

typedef struct tg__tiff tg__tiff;

/* Each page is a slice. */
tg_status tg__tiff_open(tg__tiff **out, tg__image_facts *facts, const char *path);
tg_status tg__tiff_page(void *pixels, tgw_palette *palette, tg__tiff *tiff, int64_t page);
void tg__tiff_close(tg__tiff *tiff);

#endif
