/* The memory that `evaluate` and `analyse` take, from the sizes of their inputs. A job is refused
 * by it, a batch admits jobs by it, and Slurm is asked for it. */
#ifndef TG_JOBS_EVALUATE_ROOM_H
#define TG_JOBS_EVALUATE_ROOM_H

#include "Geometry/volume.h"

typedef struct tg__job_size {
    double voxels, scan_bytes;
    double reference_triangles;
    bool copies_scan, analyses;
} tg__job_size;

/* With room for what only the scan will show: corrections, and much surface. */
double tg__usual_need_bytes(tg__job_size size);

/* Fails if the least that the job can take fits neither the memory nor the scratch disk. The scan
 * is already held, and shows at least `surface_voxels` times a voxel's area of surface. */
tg_status tg__check_room(tg__job_size size, double surface_voxels);

#endif
