/* Meshes of designed parts, tessellated as CAD programs do it. */
#ifndef TG_TESTING_DESIGNS_H
#define TG_TESTING_DESIGNS_H

#include "testing.h"

/* The solid that a closed outline of (radius, height) sweeps about the line through `at` along z.
 */
tg_mesh *turned_mesh(const double (*outline)[2], size_t count, int sections, tg__vec at);
tg_mesh *rod_mesh(double diameter, double length, int sections, tg__vec foot);

/* Frees `hole`. */
void cut_away(tg_mesh **solid, tg_mesh *hole);

/* How a gauge block differs from its drawing. All zeros is as drawn. */
typedef struct gauge_faults {
    double bore_mm;          /* added to the diameter of 4 */
    double bore_x_mm;        /* moves it */
    double bore_lean;        /* radians about y, at half height */
    double counterbore_y_mm; /* moves it off its hole */
    double top_mm;           /* raises the top */
    double top_slope;        /* along y, about the middle */
    double cone_mm;          /* added to the cone's radius at the top */
    double socket_mm;        /* added to its diameter of 6 */
    bool lacks_bore;
} gauge_faults;

/* A block from 0, 0, 0 to 30, 20, 8. It has a bore at 6, 7; a hole of 5 at 23, 10, with a
 * counterbore of 9 from z = 4; a cone at 13, 5 that widens from 2 to 6; and a socket at 12,
 * 14, 8.01. */
tg_mesh *gauge_block(gauge_faults faults, int sections);

#endif
