/* Beam hardening, scatter and the streaks of edges, taken out of a reconstructed scan without its
 * raw data (after Kyriakou, Meyer, Prell and Kachelrieß, 2010).
 *
 * A scanner's reading is not proportional to a ray's length in the material. It is a concave
 * function of that, less a term in its gradient, as the detector blurs intensities and not their
 * logarithms. So the segmented materials are projected, a few such functions of their lengths are
 * reconstructed, and their weights are fitted, away from all edges, so that each material comes out
 * flat. The weighted sum is subtracted.
 *
 * Assumes that the scan turned about its third axis, with a narrow cone, and that it holds little
 * but the segmented materials. Where that is not so the fit is poor, and nothing is changed. */
#ifndef TG_SEGMENTATION_HARDENING_H
#define TG_SEGMENTATION_HARDENING_H

#include "Segmentation/cone.h"

/* The artefact's RMS, as a share of the contrast, in two parts: the bowl that a quadratic
 * describes, and the rest. Both are 0 if the scan is flat, or the model does not explain it. */
typedef struct tg__hardening {
    double bowl, strength;
} tg__hardening;

/* A quick estimate. `insert` is the edge of a denser material within the first, or NULL.
 * `cone` is what has been taken out of the scan, or NULL. */
tg_status tg__estimate_hardening(tg__hardening *out, const tg__scan *scan,
                                 const tg__edge_survey *edges, const tg__edge_survey *insert,
                                 const tg__cone *cone);

/* The materials are found in `shapes`: the scan itself, or an earlier correction of it, and the
 * edges are of that. `roughly` halves the resolution. `out` stays NULL if a closer look finds
 * nothing. */
tg_status tg__correct_hardening(tg_volume **out, const tg__scan *scan, const tg__scan *shapes,
                                const tg__edge_survey *edges, const tg__edge_survey *insert,
                                const tg__cone *cone, bool roughly);

#endif
