/* The nearest neighbours of every point of a cloud, by a tree of boxes over its Morton order. */
#ifndef TG_GEOMETRY_NEIGHBOURS_H
#define TG_GEOMETRY_NEIGHBOURS_H

#include "Geometry/mesh.h"

#define TG__NEIGHBOURS 20

/* Puts `points` in Morton order, then lists each one's neighbours, nearest first. There must be
 * more points than TG__NEIGHBOURS. */
tg_status tg__find_neighbours(uint32_t (**out)[TG__NEIGHBOURS], float (*points)[3], size_t count);

#endif
