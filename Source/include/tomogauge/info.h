/* What a file or folder holds. */
#ifndef TOMOGAUGE_INFO_H
#define TOMOGAUGE_INFO_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

typedef enum tg_info_style {
    TG_INFO_TEXT,
    TG_INFO_JSON /* `volumes` and `left_out`, `mesh`, `point_cloud` or `points` */
} tg_info_style;

/* Describes each volume at `path` (or the one that the options choose), a mesh, or points. Fails
 * only if nothing there can be read; a volume that cannot is listed with the cause. Free the text
 * with tg_text_free. */
tg_status tg_info(char **out, const char *path, tg_info_style style,
                  const tg_read_options *options);

TG_END_DECLS
#endif
