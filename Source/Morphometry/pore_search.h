/* What the steps of the pore search share. Grey values are scaled so that the background is 0 and
 * the typical material 1. */
#ifndef TG_MORPHOMETRY_PORE_SEARCH_H
#define TG_MORPHOMETRY_PORE_SEARCH_H

#include "Geometry/bodies.h"
#include "Morphometry/pores.h"

typedef struct tg__pore_search {
    const tg__grey_part *part;
    tg__box box; /* around the part; the masks below are cropped to it */
    tg__mask *cavities;
    tg__mask *outside;       /* all that is neither material nor one of those cavities */
    tg__mask *dark, *bright; /* the candidates' voxels; the cavities are among the dark */
    double blur_voxels;      /* the mean over the axes */
    int band_voxels;         /* how far an edge's blur reaches */
    double level, noise_sd;  /* within the material */
    double dark_screen;      /* how far below its surroundings a voxel must lie to be a candidate */
    double smoothing_voxels[3], smoothed_noise_sd; /* of the filter that tests candidates */
} tg__pore_search;

/* Scaled grey values, in the indices of the cropped masks. */
tg__field tg__scaled_grey(const tg__pore_search *search);

/* By a roughly round ball. */
tg_status tg__mask_grow(tg__mask *mask, int from_step, int to_step);

/* Measures the level and the noise in `core`, and adds its outlying voxels to the candidates. */
tg_status tg__screen_for_pores(tg__pore_search *search, const tg__mask *core);

/* Normal noise exceeds this at one place in 10^9, and a large scan has 10^8. */
#define TG__SIGNIFICANT_SDS 6

/* Beam hardening and scatter leave an empty pore at least this share of the contrast. */
#define TG__VOID_CONTRAST 0.7

/* Volumes are in voxels. */
typedef struct tg__candidate {
    bool is_bright, is_kept;
    bool is_doubtful; /* a cavity that is no noise, and was not kept */
    bool is_counted;  /* `integral` is a count of voxels, not a sum of grey values */
    tg__box box;
    double integral, peak;
    double zone_width_mm, zone_mm3; /* of its voxels and all that their blur could hide */
    double plateau; /* the contrast beyond the reach of its edges; NaN if it is too small */
    /* The voxels above half the peak, on a grid that starts at box.low. */
    tg__mask *shape;
} tg__candidate;

typedef struct tg__row_run {
    int32_t y, z;
    tg__run run;
} tg__row_run;

/* `runs` are the candidate's own voxels. */
tg_status tg__measure_candidate(tg__candidate *candidate, const tg__pore_search *search,
                                const tg__row_run *runs, size_t run_count);

/* The share of its full contrast that a ball shows at its centre after Gaussian blur. */
double tg__ball_peak(double diameter, double sigma);

/* The diameter in voxels of the smallest round pore that is found 19 times in 20, if its smoothed
 * peak must be at least `least_peak`. */
double tg__pore_detection_limit(const tg__pore_search *search, double least_peak);

/* Sets all that follows from the two lists, and sorts them. */
void tg__porosity_sum_up(tg__porosity *porosity);

/* Sets the diameter and the sphericity from the volume and the area. */
void tg__pore_set_size(tg__pore *pore, double volume_mm3, double area_mm2);

/* The greatest distance between two of the points; at most a few percent short. */
double tg__greatest_diameter(float (*points)[3], size_t count);

#endif
