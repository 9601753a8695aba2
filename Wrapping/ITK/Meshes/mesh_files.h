/* ITK's mesh readers. They believe a damaged file's counts: call them in the reader program. */
#ifndef TGW_ITK_MESH_FILES_H
#define TGW_ITK_MESH_FILES_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

typedef enum tgw_itk_mesh_format {
    TGW_BYU,
    TGW_GIFTI,
    TGW_FREESURFER_BINARY,
    TGW_FREESURFER_TEXT
} tgw_itk_mesh_format;

/* Hands `take` the vertices, as three doubles each, and then the cells, as doubles too: for each
 * its kind, the number of its corners, and those. What the file lacks is NaN. */
tg_status tgw_itk_mesh_read(const char *path, tgw_itk_mesh_format format,
                            void (*take)(const void *bytes, size_t size));

TG_END_DECLS
#endif
