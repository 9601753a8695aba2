/* The uncertainty U of every deviation: a bound that holds 95% of its errors.
 *
 * The specimen's own, the pose's and a scanned nominal's add in quadrature. Where the nominal is
 * sharper or thinner than the scan's blur lets it show, what blur would explain is added to that.
 */
#ifndef TG_INSPECTION_UNCERTAINTY_H
#define TG_INSPECTION_UNCERTAINTY_H

#include "Inspection/comparison.h"
#include "tomogauge/evaluate.h"

/* Fills in both sides' uncertainty_mm, and the typical values in `verdict`. The blur's part is
 * worked out only where it can matter: beyond `tolerance_mm`, which may be NaN. */
tg_status tg__find_uncertainty(tg_verdict *verdict, tg__comparison *comparison,
                               const tg__specimen *specimen, const tg__placed *nominal,
                               double pose_mm, double tolerance_mm);

/* For a partial verdict: what reads as within the tolerance or its own U, but is far less certain
 * than the rest, becomes unmeasured. */
void tg__leave_out_unseen(tg__comparison *c, double typical_mm, double tolerance_mm);

#endif
