/* Trabecular bone morphometry, under the names of Bouxsein and others (2010) and with the
 * definitions of BoneJ. Neither the edge of the grid nor that of the region is a surface. */
#ifndef TG_MORPHOMETRY_BONE_H
#define TG_MORPHOMETRY_BONE_H

#include "Morphometry/thickness.h"

typedef struct tg__bone {
    double total_volume_mm3, bone_volume_mm3, bone_surface_mm2; /* TV, BV, BS */
    double volume_fraction;                                     /* BV/TV */
    double surface_density_per_mm;                              /* BS/BV */
    tg__thickness_summary thickness, separation;                /* Tb.Th, Tb.Sp */
    double number_per_mm;                                       /* Tb.N = 1 / (Tb.Th + Tb.Sp) */
    /* 1 less the Euler characteristic of the largest body with its cavities filled, counted so that
     * cut ends add nothing (Odgaard and Gundersen, 1993); and Conn.D, that over TV. */
    double connectivity, connectivity_density_per_mm3;
    /* DA = 1 - (shortest / longest)^2 of the axes of the ellipsoid of mean intercept lengths
     * (Harrigan and Mann, 1984); and its longest axis. */
    double anisotropy;
    tg__vec main_direction;
} tg__bone;

/* `bone`, `region` (NULL for all) and the map of the bone's `thickness` share a grid; `surface` is
 * that of the bone. Unless it is NULL, `separation` gets the map of the spaces' thickness. */
tg_status tg__measure_bone(tg__bone *out, tg_volume **separation, const tg__mask *bone,
                           const tg__mask *region, const tg_volume *thickness,
                           const tg__search *surface);

/* Whether the triangle only closes the surface off at the edge of the grid. */
bool tg__is_cap(const tg_mesh *surface, size_t triangle, const tg_grid *grid,
                const tg_transform *to_index);

#endif
