/* A stand-in for the truth, from several segmentations of one object. */
#ifndef TG_METRICS_CONSENSUS_H
#define TG_METRICS_CONSENSUS_H

#include "Metrics/measure.h"

/* STAPLE over the box around the segmentations that are not empty. It is empty if most are. */
tg_status tg__consensus(tg__operand *out, const tg__operand *const *raters, size_t count);

#endif
