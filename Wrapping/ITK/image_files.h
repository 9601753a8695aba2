/* ITK's image readers and writers. */
#ifndef TGW_ITK_IMAGE_FILES_H
#define TGW_ITK_IMAGE_FILES_H

#include "scalar.h"
#include "tomogauge/volume.h"

TG_BEGIN_DECLS

typedef enum tgw_image_format {
    TGW_NRRD,
    TGW_NIFTI,
    TGW_META,
    TGW_TIFF, /* not read here */
    TGW_PNG,
    TGW_BMP
} tgw_image_format;

typedef struct tgw_image {
    tg_grid grid;
    int dimensions;
    double frames; /* the product of the sizes past the third */
    int channels;
    tgw_scalar scalar;
} tgw_image;

typedef struct tgw_palette {
    bool is_present;
    uint8_t colours[256][3];
} tgw_palette;

/* `pixels` may be NULL, or has room for all that the header describes; they are indices if the file
 * has a `palette` (may be NULL). Not for two threads at once: ITK's readers keep state of their
 * own. */
tg_status tgw_image_read(tgw_image *header, void *pixels, tgw_palette *palette, const char *path,
                         tgw_image_format format);

/* Uncompressed. `fields` is a NULL-ended list of keys and values. */
tg_status tgw_image_write(const char *path, tgw_image_format format, const tg_grid *grid,
                          tgw_scalar scalar, const void *pixels, const char *const *fields);

TG_END_DECLS
#endif
