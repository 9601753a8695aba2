/* The verdict, by guard bands (ISO 14253-1): a pass must hold with every doubt counted against the
 * part, and a fail with every doubt counted for it. Each finding gives its reasons; the gravest
 * kind among them is the verdict. */
#ifndef TG_INSPECTION_VERDICT_H
#define TG_INSPECTION_VERDICT_H

#include "Inspection/comparison.h"
#include "tomogauge/evaluate.h"

/* Sentences, by the verdict that they speak for. Those for TG_VERDICT_NONE go with any verdict. */
typedef struct tg__reasons {
    GPtrArray *of_kind[TG_VERDICT_INCONCLUSIVE + 1];
} tg__reasons;

void tg__reason(tg__reasons *reasons, tg_verdict_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
tg_verdict_kind tg__gravest(const tg__reasons *reasons);
void tg__reasons_clear(tg__reasons *reasons);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__reasons, tg__reasons_clear)

/* Sets the kind, and the reasons: `cause` unless NULL, those of that kind, and the general ones. */
void tg__conclude(tg_verdict *verdict, const tg__reasons *reasons, const char *cause);

typedef struct tg__form_rule {
    double tolerance_mm, pass_share;
    bool partial; /* what was not measured is not held against the part */
} tg__form_rule;

/* The form passes if `pass_share` of each surface lies within the tolerance of the other, and no
 * patch that the specimen resolves lies beyond twice the tolerance. `scale` is the alignment's. */
tg_status tg__judge_form(tg__reasons *reasons, const tg__comparison *comparison,
                         const tg__specimen *specimen, const tg__placed *nominal,
                         const double scale[3], tg__form_rule rule);

#endif
