/* The surface that, once blurred as the scanner blurs, gives the scan.
 *
 * A level on the grey values rounds edges, shrinks rods and loses thin walls. So the surface is
 * filled, blurred and subtracted from the scan, and what is left moves the surface (Van Cittert's
 * iteration, on a level set). The part of that residual which is within the noise is pooled first,
 * so flat faces stay smooth. No reference takes part.
 *
 * The residual that remains gives the local uncertainty. Ridges in it are cracks, whiskers and
 * films too thin to cross the level. Nothing real is darker than the background, or, but for
 * inclusions, brighter than the material; so ridges of those kinds show what noise and streaks
 * alone can do.
 *
 * Assumes two materials and a Gaussian blur. Works on cubes, and only on those that are not flat.
 * Background is searched only next to such cubes.
 */
#ifndef TG_SEGMENTATION_DEBLUR_H
#define TG_SEGMENTATION_DEBLUR_H

#include "Geometry/field.h"
#include "Segmentation/axis.h"

typedef struct tg__blurred {
    const tg_grid *grid;
    tg__field grey; /* from -1/2 in the background to 1/2 in the material */
    /* A quick test that a box of it holds only the background's noise; given `grey`'s payload. */
    bool (*is_background)(const tg__box *box, const void *payload);
    const tg__field *inserts; /* NULL, or the same for a second body, which is added as it is */
    bool leaves_out_inserts;  /* or taken away */
    double blur_voxels[3];    /* sigma, the voxel's own width included */
    double noise;             /* SD, in the field's units */
    double rings;             /* their strength, likewise; near the axis they add to the noise */
    tg__axis axis;
    double shift; /* is taken from the result */
} tg__blurred;

typedef struct tg__deblurred tg__deblurred;

/* `mask` gets where the result is positive. */
tg_status tg__deblur(tg__deblurred **out, tg__mask **mask, const tg__blurred *blurred);
void tg__deblurred_free(tg__deblurred *deblurred);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__deblurred, tg__deblurred_free)

/* Right in size near the surface; its sign is the mask's to give. */
tg__field tg__deblurred_field(const tg__deblurred *deblurred);

/* Two SD of the surface's place at a voxel beside it, as a change of the grey field. */
float tg__deblurred_doubt(const tg__deblurred *deblurred, const int64_t voxel[3]);

/* The voxels of ridges that stand `factor` times as high as noise and streaks do: dark ones in the
 * material, or bright ones outside it. NULL if there are none. */
tg_status tg__deblurred_ridges(tg__mask **out, const tg__deblurred *deblurred, bool dark,
                               double factor);

#endif
