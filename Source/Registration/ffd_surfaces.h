/* Registration of one anatomy to another, part to part, by closest points in both directions. */
#ifndef TG_REGISTRATION_FFD_SURFACES_H
#define TG_REGISTRATION_FFD_SURFACES_H

#include "Registration/anatomy.h"
#include "Registration/ffd.h"

/* The rotation, shift and uniform scale that take `moving` onto `fixed`. Both are taken to be in
 * patient axes, unless another orientation fits clearly better. */
tg_status tg__anatomy_pose(tg_transform *out, const tg__anatomy *moving, const tg__anatomy *fixed);

typedef struct tg__ffd_plan {
    int first_cells; /* at most, along a side of the first grid */
    double stiffness;
    /* Coarse grids match coarser surfaces too, which is faster but merges the sides of thin walls;
     * this prevents it. */
    bool keeps_vertices;
    bool has_extra[2]; /* the moving or the fixed surface has much more, and seeks no matches */
} tg__ffd_plan;

/* Refines the grid until it has `grid` control points. */
tg_status tg__ffd_register(tg_ffd **out, const tg__anatomy *moving, const tg__anatomy *fixed,
                           const int grid[3], tg__ffd_plan plan);

/* A grid of cubic cells around `mesh`, with `longest` control points along its longest side. */
void tg__ffd_grid_for(int grid[3], const tg_mesh *mesh, int longest);

#endif
