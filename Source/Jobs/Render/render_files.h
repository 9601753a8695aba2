/* Renderings in reports. */
#ifndef TG_STUDIES_RENDER_FILES_H
#define TG_STUDIES_RENDER_FILES_H

#include "Rendering/renderer.h"
#include "Report/page.h"

/* Adds one turn to the page. With an `output`, the frames are also written there. */
tg_status tg__add_turntable(tg__page *page, tg__output *output, const tg_renderer *renderer,
                            int frames, const char *caption);

#endif
