/* Each feature's shape fitted to the specimen, in the nominal's frame.
 *
 * Size and place are by least squares, and form by minimum zone, on the cells of extraction.h. The
 * nominal says only which points to take: nothing holds the fit to it.
 *
 * Errors have three parts. Scatter is taken from the cells' residuals. The scan's systematic error
 * moves all of a face into or out of the material. And some of that is uneven over the face, which
 * the fit's own sensitivity turns into errors of place, direction and, on a short arc, size. */
#ifndef TG_INSPECTION_ASSOCIATION_H
#define TG_INSPECTION_ASSOCIATION_H

#include "Inspection/Dimensions/extraction.h"

/* Uncertainties are at 95%. */
typedef struct tg__fitted {
    bool is_measured;  /* if not, only the next two fields hold */
    bool is_too_small; /* little of it is clear of edges at this resolution */
    double seen_share; /* of the area that is clear of edges */
    tg__primitive shape;
    double form_mm, form_uncertainty_mm, cell_mm;
    double size_uncertainty_mm; /* of the diameter; of a plane, its place along the normal */
    double place_uncertainty_mm, direction_uncertainty_degrees, angle_uncertainty_degrees;

    /* For characteristics. */
    size_t cell_count;
    tg__vec *cells;
    tg__vec worst_cell;   /* the farthest from the shape */
    tg__primitive datum;  /* the shape; for a plane, the one that a flat plate would touch it in */
    double systematic_mm; /* the error that all features share, towards excess material */
    double errors[TG__MOST_PARAMETERS][TG__MOST_PARAMETERS]; /* independent changes of parameters */
} tg__fitted;

/* One for each feature. `out` must start as zeros. */
tg_status tg__features_fit(tg__fitted *out, const tg__extraction *extraction);

/* The shape with `excess_mm` more material. */
tg__primitive tg__primitive_thickened(tg__primitive shape, bool is_hollow, double excess_mm);

#endif
