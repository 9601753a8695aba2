/* Parallel-beam projection (Joseph, 1982) and filtered back-projection (Ramachandran and
 * Lakshminarayanan, 1971) over half a turn, of sixteen slices at once: one to a vector lane.
 * Lengths are in pixels, and the axis is the middle of the slice. */
#ifndef TG_SEGMENTATION_RADON_H
#define TG_SEGMENTATION_RADON_H

#include "Geometry/bodies.h"

#define TG__SLICE_LANES 16
typedef float tg__lanes __attribute__((vector_size(4 * TG__SLICE_LANES), aligned(4)));

typedef struct tg__radon {
    int width, height; /* of a slice, x fastest */
    int views, bins;   /* of a sinogram, bins fastest */
} tg__radon;

tg__radon tg__radon_for(int width, int height);

/* Zeroed, and starting on a cache line. Free `*memory`. */
tg_status tg__lanes_new(tg__lanes **out, void **memory, size_t count);

/* Adds to `sinogram`. */
void tg__project(tg__lanes *sinogram, const tg__lanes *slices, const tg__radon *radon);

/* Sets every `step`th pixel of every `step`th row. Overwrites `sinogram`. */
tg_status tg__reconstruct(tg__lanes *slices, tg__lanes *sinogram, const tg__radon *radon, int step);

#endif
