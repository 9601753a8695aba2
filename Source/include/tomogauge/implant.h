/* A simulated implant in bone, which no threshold separates from it, at two times. */
#ifndef TOMOGAUGE_IMPLANT_H
#define TOMOGAUGE_IMPLANT_H

#include "tomogauge/volume.h"

TG_BEGIN_DECLS

#define TG_IMPLANT_OPTIONS_VERSION 1
typedef struct tg_implant_options {
    unsigned version;
    uint64_t seed;   /* draws the bone, the pores and the noise; default 1 */
    int width;       /* voxels across the first scan, 48 to 1024; default 256 */
    double voxel_mm; /* default 0.03 */
    double noise_sd; /* against a contrast of 1150; default 60 */
} tg_implant_options;

void tg_implant_options_init(tg_implant_options *options);

/* The labels are 0 for air and marrow, 1 for bone and 2 for the implant with its pores. The `later`
 * scan has another grid, pose, gain and offset, and the implant has begun to give way to bone. */
tg_status tg_implant_scan(tg_volume **scan, tg_volume **labels, bool later,
                          const tg_implant_options *options);

/* week1.nrrd, week1-labels.nrrd, week4.nrrd and week4-labels.nrrd. */
tg_status tg_implant_pair_write(const char *folder, const tg_implant_options *options);

TG_END_DECLS
#endif
