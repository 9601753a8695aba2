/* A CT scanner, as far as measuring is concerned: partial volume, blur, shading and noise. */
#ifndef TG_SIMULATION_SCANNER_H
#define TG_SIMULATION_SCANNER_H

#include "Geometry/field.h"
#include "Geometry/mesh.h"

typedef struct tg__scanner {
    double background, material; /* grey values */
    double blur_voxels[3];       /* sigma, beyond the voxel's own width */
    double shading;
    double noise_sd, noise_correlation;
    uint64_t seed;
    tg_voxel_type type;
} tg__scanner;

#define TG__FULL INT16_MAX

/* How much of each voxel a closed mesh fills, grown by `offset_mm`: TG_INT16, up to TG__FULL. */
tg_status tg__occupancy(tg_volume **out, const tg_mesh *mesh, const tg_grid *grid,
                        double offset_mm);

tg_status tg__simulate_scan(tg_volume **out, const tg_volume *occupancy,
                            const tg__scanner *scanner);

#endif
