/* Shapes for the tests of shape models. */
#ifndef TG_TESTING_POPULATIONS_H
#define TG_TESTING_POPULATIONS_H

#include "testing.h"

/* A bent pear with a bump, about 60 mm long and with no symmetry; `seed` varies all three. The
 * vertices of equal numbers correspond. */
tg_mesh *pear_mesh(uint64_t seed, int levels);

/* A pose far from the origin. */
tg_transform pose_of(uint64_t seed);

/* The half sides of cuboid `index` of `count`, whose length doubles from first to last. */
tg__vec cuboid_halves(int index, int count);

/* Both write FOLDER/0.ply, 1.ply ..., each in pose_of its number. */
void write_cuboids(const char *folder, int count);
void write_pears(const char *folder, int count, int levels);

/* A mesh file, with its vertices in their order. */
tg_mesh *mesh_at(const char *path);

#endif
