/* What ITK's readers do not tell: where a file's voxels lie, and which facts it never stated. */
#ifndef TG_IO_LAYOUT_H
#define TG_IO_LAYOUT_H

#include "IO/Volumes/voxels.h"
#include "ITK/image_files.h"

#define TG__PADDING_FIELD "TomogaugePadding"

typedef enum tg__packing {
    TG__RAW,
    TG__DEFLATED, /* gzip or zlib */
    TG__LEFT_TO_ITK
} tg__packing;

typedef struct tg__layout {
    tgw_image image; /* a spacing that the file does not state is 0 */
    tg__encoding encoding;
    tg__packing packing;
    char *data_path;
    int64_t offset;          /* in the data file; -1 if the voxels are its last bytes */
    int64_t inflated_offset; /* in what that inflates to */
    double padding_value;
} tg__layout;

/* Fails if the file is too small for the voxels that it claims. */
tg_status tg__layout_read(tg__layout *out, const char *path, tgw_image_format format);
void tg__layout_clear(tg__layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__layout, tg__layout_clear)

/* Held around every use of ITK's readers and writers in this process. */
extern GMutex tg__itk_lock;

#endif
