/* Three square slices through a point, as numbers for a page to draw. They are square to the axes
 * of a chosen frame, so that a designed hole shows round. */
#ifndef TG_RENDERING_CLOSE_UP_H
#define TG_RENDERING_CLOSE_UP_H

#include "Geometry/mesh.h"
#include "Geometry/volume.h"

enum {
    TG__CLOSE_UP_PIXELS = 96,
    TG__CLOSE_UP_OUTLINES = 2
};

typedef struct tg__close_up_source {
    const tg_volume *scan; /* may be NULL */
    double black, white;
    const tg_mesh *meshes[TG__CLOSE_UP_OUTLINES]; /* in the scan's frame; may be NULL */
    tg_transform to_scan;                         /* from the frame of the slices */
} tg__close_up_source;

/* Slice n lies across axis n. To the right runs y, x, x, and upwards z, z, y. */
typedef struct tg__close_up {
    tg__vec centre;
    double reach_mm; /* from there to a side */
    bool has_greys;
    uint8_t greys[3][TG__CLOSE_UP_PIXELS * TG__CLOSE_UP_PIXELS]; /* from the top left */
    /* Of floats, four a line: right and up of each end, from -1 to 1. */
    GArray *outlines[3][TG__CLOSE_UP_OUTLINES];
} tg__close_up;

tg_status tg__close_up_make(tg__close_up **out, const tg__close_up_source *source, tg__vec centre,
                            double reach_mm);
void tg__close_up_free(tg__close_up *close_up);

#endif
