/* Carries grey values over from one scan to the next. */
#ifndef TG_CLASSIFICATION_INTENSITY_H
#define TG_CLASSIFICATION_INTENSITY_H

#include "Geometry/volume.h"

#define TG__PROFILE_BINS 64

/* The grey values of the first training scan: `low` and `high` become 0 and 1. */
typedef struct tg__grey_profile {
    double low, high, shares[TG__PROFILE_BINS];
} tg__grey_profile;

/* normalised = (value - low) * gain */
typedef struct tg__grey_map {
    double low, gain;
} tg__grey_map;

tg_status tg__grey_profile_of(tg__grey_profile *out, const tg_volume *scan);

/* With `match`, the map under which the scan's histogram best overlaps the profile. Peaks are laid
 * on peaks, so a scan with more or less of a material is not stretched. Otherwise, and where it
 * does about as well, the training scan's own map. */
tg_status tg__grey_map_for(tg__grey_map *out, const tg__grey_profile *profile,
                           const tg_volume *scan, bool match);

#endif
