/* All that an evaluation found, and its JSON, tables and page. */
#ifndef TG_REPORT_EVALUATION_H
#define TG_REPORT_EVALUATION_H

#include "Inspection/Dimensions/dimensions.h"
#include "Inspection/interior.h"
#include "Inspection/patches.h"
#include "Inspection/voids.h"
#include "Morphometry/pores.h"
#include "Rendering/close_up.h"
#include "Report/page.h"
#include "Segmentation/defect.h"
#include "Segmentation/histogram.h"
#include "tomogauge/evaluate.h"

#define TG__PLOT_BINS 120
#define TG__NUDGES 7

typedef struct tg__spread {
    double low, high, shares[TG__PLOT_BINS];
} tg__spread;

typedef struct tg__walls {
    double p1_mm, p5_mm, median_mm, p95_mm;
    tg__spread spread;
} tg__walls;

/* The mean and the root mean square of a surface's distance from where it should be. */
typedef struct tg__error_term {
    double signed_mm, rms_mm;
} tg__error_term;

/* Overlap as the reference is moved off its pose. */
typedef struct tg__nudges {
    double sizes[TG__NUDGES], dice[TG__NUDGES], jaccard[TG__NUDGES];
} tg__nudges;

typedef struct tg__budget {
    const char *undefined; /* why the floor and the part are NaN, or NULL */
    tg__error_term measured, floor, part;
    double floor_dice;
    tg__error_term threshold, alignment, smoothing;
    double sensitivity_mm;
    tg__nudges shifts_mm, turns_degrees;
} tg__budget;

/* A surface coarse enough for a page, with a value at each vertex; NaN where unmeasured. */
typedef struct tg__map {
    tg_mesh *mesh;
    float *deviations_mm, *thicknesses_mm;
    float *uncertainties_mm; /* of the first method; else NULL */
} tg__map;

/* One copy of the part in the scan. */
typedef struct tg__part {
    tg_alignment alignment;
    tg__vec centre; /* in the scan */
    tg_surface_metrics surface;
    double coverage;
    tg_verdict verdict;
    tg__dimensions *dimensions; /* NULL with no feature and no plan */
    tg__porosity *porosity;     /* in the scan's frame; NULL for a surface */
    GArray *defects;            /* of tg__defect; NULL if they were not looked for */
    tg__interior_rule interior_rule;
    tg__thinnest_wall thinnest_wall; /* with no verdict unless it had a limit */
} tg__part;

typedef struct tg__findings {
    tg_evaluate_options options;
    const char *measured_kind; /* "scan", "mask", "mesh" or "points" */
    const tg_volume *scan;     /* NULL for the last two, which lack the next two lines */
    double background, material, noise_sd, edge_width_mm;
    bool dark, has_padding, had_cone, was_hardened, had_rings, has_inserts;
    tg_mesh_facts reference;
    size_t reference_triangles;
    bool reference_is_scanned;

    GArray *parts;      /* of tg__part; all that follows the verdict is of the first */
    tg_verdict verdict; /* of them all */
    tg_alignment alignment;
    tg_method_result methods[TG_MOST_METHODS];

    /* Of the first method. */
    double coverage, foreign_area_mm2;
    const tg__porosity *porosity; /* as in the first part */
    const GArray *defects;
    const GArray *cuts;    /* of tg__cut, for an excerpt; else NULL */
    double best_threshold; /* for an excerpt of a scan; else NaN */
    double patch_limit_mm;
    GArray *patches, *voids, *reference_voids;
    tg__walls walls, reference_walls;
    tg__budget budget;
} tg__findings;

/* A finding as the page marks it, in the reference's frame. */
typedef struct tg__spot {
    const char *kind;
    char *text;
    tg_verdict_kind verdict; /* fail, inconclusive if it is doubtful, or none */
    tg__vec place, normal, slice_centre;
    double size_mm, peak_mm;
    bool is_within;       /* the material, so that no view of the surface shows it */
    bool is_on_reference; /* whose map then holds its value */
    int characteristic;   /* or -1 */
    tg__close_up *close_up;
} tg__spot;

/* What only the page needs. */
typedef struct tg__illustrations {
    const tg__map *maps[TG_MOST_METHODS], *reference; /* methods with one result share a map */
    const tg_mesh *foreign;
    tg__colour_scale deviation_scale, thickness_scale, uncertainty_scale;
    tg__vec eye, up;
    GArray *spots;
    tg__close_up *overview;  /* through the middle of the part */
    bool opens_on_reference; /* whose map holds the worst value */
    GBytes *deviation_still, *thickness_still;
    tg__spread deviations[TG_MOST_METHODS], greys, mixture[TG_MOST_CLASSES];
    int mixture_count;
} tg__illustrations;

/* Adds the findings to what tg__results_new made. */
void tg__json_add_findings(json_t *results, const tg__findings *findings);
tg_status tg__write_evaluation_tables(tg__output *output, json_t *results);
tg_status tg__write_evaluation_page(tg__output *output, const tg__findings *findings,
                                    const tg__illustrations *illustrations, json_t *results);

/* The metrics of `results`: one row a metric, one column a method. */
tg__table *tg__metrics_by_method(json_t *results);
tg__table *tg__metric_definitions(void);

#endif
