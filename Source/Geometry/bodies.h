/* The face-connected bodies of a mask, found over runs of voxels. */
#ifndef TG_GEOMETRY_BODIES_H
#define TG_GEOMETRY_BODIES_H

#include "Geometry/mask.h"

typedef struct tg__run {
    int32_t from, to;
} tg__run;

typedef struct tg__bodies {
    tg_grid grid;
    size_t count;
    int64_t *voxels; /* of each body */
    bool *chosen;    /* of each body; all false at first */
    /* Row y + size[1] * z has runs first_run[row] up to first_run[row + 1]. */
    size_t *first_run;
    tg__run *runs;
    uint32_t *body_of_run;
} tg__bodies;

tg_status tg__bodies_find(tg__bodies **out, const tg__mask *mask);
/* The same where voxels that share only an edge or a corner are joined too. */
tg_status tg__bodies_find_diagonally(tg__bodies **out, const tg__mask *mask);
void tg__bodies_free(tg__bodies *bodies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__bodies, tg__bodies_free)

/* Each adds to the chosen bodies. */
void tg__bodies_choose_largest(tg__bodies *bodies);
void tg__bodies_choose_meeting(tg__bodies *bodies, const tg__mask *other);
void tg__bodies_choose_at_border(tg__bodies *bodies);

/* Those that meet `wanted`; if none does, or it is NULL, the largest. True if that is not all. */
bool tg__bodies_choose_wanted(tg__bodies *bodies, const tg__mask *wanted);

/* Overwrites `mask` with the chosen bodies. */
void tg__bodies_paint(tg__mask *mask, const tg__bodies *bodies);

/* Keeps the bodies that tg__bodies_choose_wanted chooses. */
tg_status tg__keep_bodies(tg__mask *mask, const tg__mask *wanted);

/* Sets the voxels that no path of unset ones joins to the border. */
tg_status tg__mask_fill_holes(tg__mask *mask);

#endif
