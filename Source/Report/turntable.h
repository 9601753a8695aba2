/* Frames of one turn of a rendering, each a PNG in a GBytes. */
#ifndef TG_REPORT_TURNTABLE_H
#define TG_REPORT_TURNTABLE_H

#include "Report/page.h"

/* Shows one frame in `every`. */
void tg__page_turntable(tg__page *page, const GPtrArray *frames, guint every, const char *caption);

/* Each frame as a file, results.json and the page. `side` is a frame's, in pixels. */
tg_status tg__write_turntable(tg__output *output, const GPtrArray *frames, int side);

#endif
