/* libzip's reader. */
#ifndef TGW_3MF_ARCHIVE_H
#define TGW_3MF_ARCHIVE_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* Hands the member `name`, in any case, to `take` in blocks; the last is empty. It stops early if
 * `take` returns false, and calls it never if there is no such member. */
tg_status tgw_zip_read(const char *path, const char *name,
                       bool (*take)(const char *bytes, size_t size, void *payload), void *payload);

TG_END_DECLS
#endif
