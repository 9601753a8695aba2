/* The closed cavities of a part, whether its drawing has them or not. */
#ifndef TG_INSPECTION_VOIDS_H
#define TG_INSPECTION_VOIDS_H

#include "Morphometry/pores.h"

typedef struct tg__void {
    double volume_mm3;
    tg__vec centre;
} tg__void;

/* The closed cavities of a surface, largest first, as a GArray of tg__void. */
tg_status tg__find_voids(GArray **out, const tg_mesh *surface);

void tg__add_pores_to_voids(GArray *voids, const tg__porosity *porosity);

#endif
