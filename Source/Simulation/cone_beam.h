/* A cone-beam CT scanner: closed meshes in, a reconstructed volume out.
 *
 * Four rays a pixel are cut exactly by the meshes and attenuated over the tube's spectrum. The
 * detector blurs intensities, and adds scatter, photon noise and an error in each pixel's gain. The
 * volume is reconstructed by Feldkamp, Davis and Kress (1984) with Shepp and Logan's filter. So it
 * shows beam hardening, streaks, rings, cone artefacts and correlated noise.
 *
 * Assumes cubic voxels along the frame's axes. The scan turns about the middle of the slices. */
#ifndef TG_SIMULATION_CONE_BEAM_H
#define TG_SIMULATION_CONE_BEAM_H

#include "Geometry/mesh.h"
#include "Geometry/volume.h"
#include "Simulation/materials.h"

#define TG__MOST_BODIES 8

/* Where bodies overlap, the later one is there. */
typedef struct tg__body {
    const tg_mesh *mesh;
    tg_substance material;
} tg__body;

typedef struct tg__cone_beam {
    tg__tube tube;
    double photons;     /* for each pixel and view, in air */
    double gain_sd;     /* left after flat-fielding */
    double blur_pixels; /* sigma, of focal spot and scintillator */
    double half_cone_degrees;
    uint64_t seed;
} tg__cone_beam;

/* TG_FLOAT32: the attenuation for each millimetre. */
tg_status tg__cone_beam_scan(tg_volume **out, const tg__body *bodies, int count,
                             const tg_grid *grid, const tg__cone_beam *scanner);

#endif
