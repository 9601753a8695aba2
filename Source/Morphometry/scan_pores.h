/* Which of a scan's grey values its pores are measured in. */
#ifndef TG_MORPHOMETRY_SCAN_PORES_H
#define TG_MORPHOMETRY_SCAN_PORES_H

#include "Morphometry/pores.h"
#include "Segmentation/correction.h"

/* `scan` and `edges` are as they were before `correction`, which may be NULL. Borrows them all. */
tg__grey_part tg__grey_part_of(const tg__scan *scan, const tg__edge_survey *edges,
                               const tg__correction *correction, bool dark);

#endif
