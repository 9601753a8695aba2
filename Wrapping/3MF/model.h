/* lib3mf's writer. It fails if the build has no lib3mf. */
#ifndef TGW_3MF_MODEL_H
#define TGW_3MF_MODEL_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

tg_status tgw_3mf_write(const char *path, const tg_mesh *mesh);

TG_END_DECLS
#endif
