/* The verdict on what lies within a part or is too thin for its surface: pores, cracks, whiskers
 * and walls. Each is a finding of its own, with its own limit. */
#ifndef TG_INSPECTION_INTERIOR_H
#define TG_INSPECTION_INTERIOR_H

#include "Inspection/verdict.h"
#include "Morphometry/pores.h"
#include "Segmentation/defect.h"

/* Limits are NaN where the user gave none. */
typedef struct tg__interior_rule {
    double tolerance_mm, max_pore_mm, max_porosity_percent, min_wall_mm;
    bool has_own_flaws; /* anatomy, or a scanned nominal: only the user's limits apply */
    bool has_streaks;   /* from a dense insert */
    bool outer;         /* only the user's limits apply to pores */
} tg__interior_rule;

/* None for one that no limit counts. */
tg_verdict_kind tg__defect_verdict(const tg__defect *defect, tg__interior_rule rule);
tg_verdict_kind tg__pore_verdict(const tg__pore *pore, const tg__specimen *specimen,
                                 tg__interior_rule rule);

/* A crack fails the part, and so does a whisker or film that stands off by twice the tolerance. */
void tg__judge_defects(tg__reasons *reasons, const GArray *defects, const tg__placed *nominal,
                       tg__interior_rule rule);

/* With no limit of their own, pores may be twice the tolerance wide. */
void tg__judge_pores(tg__reasons *reasons, const tg__porosity *porosity,
                     const tg__specimen *specimen, const tg__placed *nominal,
                     tg__interior_rule rule);

typedef struct tg__thinnest_wall {
    tg_verdict_kind verdict;
    tg__vec place; /* in the nominal's frame */
    double thickness_mm;
} tg__thinnest_wall;

tg_status tg__judge_walls(tg__thinnest_wall *out, tg__reasons *reasons, const tg__side *part,
                          const tg__specimen *specimen, const tg__placed *nominal,
                          double min_wall_mm);

#endif
