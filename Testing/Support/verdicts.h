/* Seeded cone-beam scans of sound and faulty parts, judged by `evaluate`. */
#ifndef TG_TESTING_VERDICTS_H
#define TG_TESTING_VERDICTS_H

#include "solids.h"

typedef enum fault {
    NO_FAULT,
    OVERSIZE, /* by 1.7 times the tolerance, all over */
    SHRUNK,   /* by 8% */
    CRACK,    /* 0.5 to 1.5 voxels wide */
    PORE,     /* 4 voxels across */
    WHISKER,  /* 2 voxels thick and 8 long */
    CHIP,     /* 5 voxels deep */
    FAULTS
} fault;

extern const char *const FAULT_NAMES[FAULTS];

typedef struct judged {
    const char *part;
    tg_substance material;
    fault fault;
    tg_verdict_kind verdict;
    const char *reason; /* the first */
    bool had_cone;
    /* Of a sound part, against the surface that was scanned; lengths are in voxels. */
    double mean_error, uncertainty, covered_share;
    double axis_error; /* the worst within four voxels of the axis */
} judged;

/* The number draws the part, its material, pose and fault, and the scanner. Odd numbers are faulty.
 * The tolerance is one voxel. */
judged judge_scan(int number, int width);

/* The same for a part and a scanner that are given. */
judged judge_phantom(const tg_mesh *part, const tg_phantom_options *options);

#endif
