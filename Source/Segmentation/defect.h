/* A flaw that is too thin for a surface to show well. */
#ifndef TG_SEGMENTATION_DEFECT_H
#define TG_SEGMENTATION_DEFECT_H

#include "Geometry/vector.h"

typedef enum tg__defect_kind {
    TG__CRACK,
    TG__WHISKER, /* or a support */
    TG__FILM
} tg__defect_kind;

typedef struct tg__defect {
    tg__defect_kind kind;
    bool is_certain; /* it stands well clear of the scan's noise and streaks */
    tg__vec place;   /* in the scan: the middle of a crack, or the far end of the others */
    double size_mm;  /* a crack's length; how far the others stand off the reference */
} tg__defect;

#endif
