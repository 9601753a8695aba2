/* A slice of a scan with the outlines of surfaces drawn on it. */
#ifndef TG_RENDERING_SECTION_H
#define TG_RENDERING_SECTION_H

#include "Geometry/mask.h"
#include "Rendering/picture.h"

typedef struct tg__section {
    const tg_volume *scan;
    tg__box box;   /* what is shown */
    int axis;      /* the slice lies across this index axis, */
    int64_t index; /* here */
    double black, white;
    const tg_mesh *wide_outline, *fine_outline; /* magenta and yellow; either may be NULL */
    const tg__mask *tinted;                     /* green; may be NULL */
} tg__section;

/* True to scale, with the longer side `side` pixels long. */
tg_status tg__picture_of_section(tg__picture **out, const tg__section *section, int side);

#endif
