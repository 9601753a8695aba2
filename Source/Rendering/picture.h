/* RGB pictures, and the colours that every report shares. */
#ifndef TG_RENDERING_PICTURE_H
#define TG_RENDERING_PICTURE_H

#include "Geometry/mesh.h"

typedef struct tg__picture {
    int width, height;
    uint8_t (*pixels)[3]; /* from the top left */
} tg__picture;

/* White at first. */
tg_status tg__picture_new(tg__picture **out, int width, int height);
void tg__picture_free(tg__picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__picture, tg__picture_free)

tg_status tg__picture_png(GBytes **out, const tg__picture *picture);

/* All are safe for colour-blind readers. */
typedef enum tg__palette {
    TG__DIVERGING,  /* blue, pale, red */
    TG__SEQUENTIAL, /* purple to yellow */
    TG__CATEGORIES  /* the value is the category's number; low and high are unused */
} tg__palette;

typedef struct tg__colour_scale {
    tg__palette palette;
    double low, high;
} tg__colour_scale;

/* The colours of a palette as 0xRRGGBB. */
const uint32_t *tg__palette_colours(size_t *count, tg__palette palette);

/* NaN is grey. */
void tg__colour_of(uint8_t rgb[3], const tg__colour_scale *scale, double value);

/* The directions to an eye that sees much of the mesh, and of its "up". */
tg_status tg__viewpoint(tg__vec *eye, tg__vec *up, const tg_mesh *mesh);

/* A shaded mesh from two opposite sides, each `side` pixels square, coloured by one value a vertex
 * (or plain, with NULL). */
tg_status tg__picture_of_mesh(tg__picture **out, const tg_mesh *mesh, const float *values,
                              const tg__colour_scale *scale, int side);

#endif
