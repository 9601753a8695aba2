/* What a shim may call of the library that loaded it. */
#ifndef TGW_CALLER_H
#define TGW_CALLER_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

typedef struct tgw_calls {
    void (*set_error)(const char *format, ...);
    tg_status (*mesh_new)(tg_mesh **out, size_t vertex_count, size_t triangle_count);
    void (*mesh_free)(tg_mesh *mesh);
} tgw_calls;

/* Each module has its own, which is filled in as it is loaded. */
extern tgw_calls tgw_caller;

/* Called once after that, in each module that has it. */
tg_status tgw_set_up(void);

TG_END_DECLS
#endif
