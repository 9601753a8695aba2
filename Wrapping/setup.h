/* The libraries' one-time set-up. */
#ifndef TGW_SETUP_H
#define TGW_SETUP_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* Every shim does this for itself. Call it before a fork, so that no child finds it half done. */
tg_status tgw_set_up(void);

TG_END_DECLS
#endif
