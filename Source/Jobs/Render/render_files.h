/* Renderings as PNG. */
#ifndef TG_JOBS_RENDER_FILES_H
#define TG_JOBS_RENDER_FILES_H

#include "Rendering/renderer.h"

/* One turn: a GBytes for each frame. */
tg_status tg__draw_turn(GPtrArray **out, const tg_renderer *renderer, int frames);

#endif
