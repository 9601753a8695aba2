/* Thickness by the largest inscribed sphere, in a mask and on a surface. */
#ifndef TG_MORPHOMETRY_THICKNESS_H
#define TG_MORPHOMETRY_THICKNESS_H

#include "Geometry/mask.h"
#include "Geometry/search.h"

/* Local thickness (Hildebrand and Rüegsegger, 1997): for each set voxel, the diameter in
 * millimetres of the largest sphere that holds it and no unset voxel; 0 elsewhere. TG_FLOAT32.
 *
 * As in BoneJ, spheres are centred on voxels and reach to the centre of the nearest unset one, and
 * the edge of the grid is no surface. Unlike there, no diameter exceeds the run of set voxels
 * through its centre, so a plate of n voxels that lies along the grid reads n also when n is odd.
 * Even so plates read up to a voxel too thick, by their tilt. With the mask's `surface` (else
 * NULL), each sphere that spans a wall takes its diameter from the chord across that wall instead.
 * Spheres are centred only within `centres`, which may be NULL. If no voxel is unset there is no
 * thickness, and all values are 0. */
tg_status tg__local_thickness(tg_volume **out, const tg__mask *mask, const tg__mask *centres,
                              const tg__search *surface);

/* That map at each vertex of the mask's surface: the largest of the eight voxels around it, or NaN
 * if none has a value. */
void tg__thickness_on_surface(float *out, const tg_volume *thickness, const tg_mesh *surface);

enum {
    TG__THICKNESS_BINS = 50
};

typedef struct tg__thickness_summary {
    double mean_mm, sd_mm, greatest_mm; /* over the volume; NaN if there is none */
    double bin_mm;                      /* bin n starts at n * bin_mm */
    double shares[TG__THICKNESS_BINS];
} tg__thickness_summary;

/* Over the voxels that have a thickness and lie in `region`, which may be NULL. Where the
 * grid cuts the structure, spheres grow into the unknown; so a guard zone as wide as the mean
 * thickness is left out there. */
tg_status tg__summarise_thickness(tg__thickness_summary *out, const tg_volume *thickness,
                                  const tg__mask *region);

/* Wall thickness, to a fraction of a voxel and for walls however thin: for each of `count` places,
 * the diameter of the largest sphere that touches `surface` at the nearest point and stays clear of
 * the wall's other side (the shrinking ball of Ma, Bae and Choi, 2012).
 *
 * Local thickness falls to zero at every sharp edge, so no limit can be set on it. Here only faces
 * that oppose each other to within 45 degrees make a wall. A wall of over 20 triangle sides is
 * measured along the normal. NaN where there is none: the surface is open behind the place, or
 * meets it there as a blunt wedge. `surface` must be wound outwards. */
tg_status tg__thickness_of_walls(float *out, float (*places)[3], size_t count,
                                 const tg__search *surface);

/* For each point, its distance to the surface, and the length of the chord that runs from the
 * nearest place there through the point to the surface again; infinite if it does not meet it. */
tg_status tg__chords_through(float *chords, float *distances, float (*points)[3], size_t count,
                             const tg__search *surface);

#endif
