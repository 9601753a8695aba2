/* The walls and closed cavities of a surface. */
#ifndef TG_INSPECTION_WALLS_H
#define TG_INSPECTION_WALLS_H

#include "Geometry/search.h"

typedef struct tg__void {
    double volume_mm3;
    tg__vec centre;
} tg__void;

/* The closed cavities of a surface, largest first, as a GArray of tg__void. */
tg_status tg__find_voids(GArray **out, const tg_mesh *surface);

/* For each vertex of `places`, the way through the material from the nearest point of the surface,
 * along its normal. NaN where that leads nowhere. */
tg_status tg__wall_thickness(float *out, const tg_mesh *places, const tg__search *surface);

#endif
