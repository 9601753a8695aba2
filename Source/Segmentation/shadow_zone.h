/* What a scan on one circle misses of an object: the planes that do not meet the source's path
 * (Tuy, 1983), known as the shadow zone of Radon space.
 *
 * The plane z = s - u x - v y lies in it if the length of (u, v) is under |s - middle| / distance.
 * Radon's inversion, taken over those planes alone, gives what the reconstruction lacks. Feldkamp's
 * method lacks their first derivative, so the second is taken after the cut (Hu, 1996). They are
 * all nearly level, so the object is needed only as the means of wide columns. Sums over them are
 * two shears, one for each slope. */
#ifndef TG_SEGMENTATION_SHADOW_ZONE_H
#define TG_SEGMENTATION_SHADOW_ZONE_H

#include "Segmentation/columns.h"

/* Lengths are in steps along z, from the middle of the columns. */
typedef struct tg__source_path {
    double distance; /* from the axis */
    double middle;   /* the height of its plane */
} tg__source_path;

typedef struct tg__shadow_zone tg__shadow_zone;

/* For planes up to `most_slope`. */
tg_status tg__shadow_zone_new(tg__shadow_zone **out, const tg__columns *columns, double most_slope);
void tg__shadow_zone_free(tg__shadow_zone *zone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__shadow_zone, tg__shadow_zone_free)

/* Takes `object`, which goes on unchanged past both ends, and blurs it along z by `variance`. */
void tg__shadow_zone_transform(tg__shadow_zone *zone, const float *object, double variance);

/* The scan of that object, less the object. */
void tg__shadow_zone_artefact(float *out, tg__shadow_zone *zone, tg__source_path path);

#endif
