/* lib3mf's reader and writer. Both fail if the build has no lib3mf. */
#ifndef TGW_3MF_MODEL_H
#define TGW_3MF_MODEL_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

/* Hands each placed copy of each mesh to `take`, with its place, in the model's unit. */
typedef void (*tgw_3mf_taker)(tg_mesh *mesh, const tg_transform *place, double unit_mm);
tg_status tgw_3mf_read(const void *bytes, size_t size, tgw_3mf_taker take);
tg_status tgw_3mf_write(const char *path, const tg_mesh *mesh);

TG_END_DECLS
#endif
