/* Files that belong together because they have the same name in different folders. */
#ifndef TG_IO_CASES_H
#define TG_IO_CASES_H

#include "Core/core.h"

/* The base name less its format's extension: "a/case.7.nii.gz" gives "case.7". */
char *tg__case_name(const char *path);

typedef enum tg__case_kind {
    TG__OBJECT_FILES, /* volumes and meshes */
    TG__POINT_FILES
} tg__case_kind;

/* The files of one kind in `folder`, as a table from case name to path. `names` (may be NULL) gets
 * the table's keys in natural order. Two files for one case are an error. */
tg_status tg__cases_list(GHashTable **out, GPtrArray **names, const char *folder,
                         tg__case_kind kind);

#endif
