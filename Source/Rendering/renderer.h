/* A volume made ready for casting rays. */
#ifndef TG_RENDERING_RENDERER_H
#define TG_RENDERING_RENDERER_H

#include "Geometry/volume.h"
#include "Rendering/picture.h"
#include "tomogauge/render.h"

enum {
    TG__CODES = 256,
    TG__RIM = 5,  /* repeated voxels on every side, so that no read needs a bounds check */
    TG__BRICK = 8 /* voxels along a brick's side */
};

struct tg_renderer {
    tg_render_options options;
    tg_clip_plane planes[TG_MOST_CLIP_PLANES];
    tg_grid grid;   /* with the rim */
    uint8_t *codes; /* the transfer function's range in 256 steps, or a drawn class from 1 */
    float colours[TG__CODES][3], densities[TG__CODES]; /* the latter a millimetre */
    int64_t bricks[3];
    /* For each brick, 0 if anything in it shows; or else how many bricks away such a one may be. */
    uint8_t *clearance;
    bool *faint; /* so little shows in the brick that rays may take long steps */
    tg__vec centre_mm;
    double radius_mm; /* of what shows */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_renderer, tg_renderer_free)

#endif
