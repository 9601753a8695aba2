/* The deviations between a specimen and its placed nominal, in both directions, and which of them
 * may be counted.
 *
 * A distance is point to triangle. It counts only if both of its ends were measured: not where the
 * other surface ends or is hidden, and, beside an open scan, not where the nearest surface is
 * another face of the part. */
#ifndef TG_INSPECTION_COMPARISON_H
#define TG_INSPECTION_COMPARISON_H

#include "Inspection/nominal.h"
#include "Inspection/specimen.h"

/* One surface's samples. */
typedef struct tg__side {
    const tg_mesh *mesh; /* says which samples are neighbours */
    double area_mm2;     /* of all of that */
    float (*points)[3];
    tg__deviation deviation; /* with no area where nothing is counted */
    double due_mm2;          /* the area that should have been measured */
    float *uncertainty_mm;   /* once tg__find_uncertainty has run; NaN where nothing is trusted */
} tg__side;

/* A flat face by which a model was cut from its anatomy. */
typedef struct tg__cut {
    tg__vec centre, normal;
    double area_mm2;
} tg__cut;

typedef struct tg__comparison {
    tg__side part, nominal;
    bool *is_foreign; /* for each vertex of the specimen, or NULL: a table, or another body */
    double foreign_mm2;
    double inside_mm2; /* of a hollow print, where the nominal has no surface; it is not counted */
    GArray *cuts;      /* of tg__cut, for an excerpt; else NULL */
} tg__comparison;

/* What is no error. */
typedef struct tg__scope {
    bool has_clutter; /* the specimen may hold other bodies, and if open a table */
    bool excerpt, outer;
    const tg_mesh *ignored; /* a solid in the nominal's frame, or NULL */
} tg__scope;

tg_status tg__compare(tg__comparison *out, const tg__specimen *specimen, const tg__placed *nominal,
                      tg__scope scope);
void tg__comparison_clear(tg__comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__comparison, tg__comparison_clear)

double tg__measured_area_mm2(const tg__side *side);

/* The measured share of the nominal. */
double tg__coverage(const tg__comparison *comparison);

/* Takes a sample out of what is counted, and of what is due. */
static inline void tg__side_exempt(tg__side *side, size_t sample)
{
    side->due_mm2 -= side->deviation.areas_mm2[sample];
    side->deviation.areas_mm2[sample] = 0;
}

/* Steps of tg__compare. */

/* Marks the pieces of the specimen that lie away from the nominal, and a plane that the nominal
 * stands on and that runs on beyond it. */
tg_status tg__find_clutter(tg__comparison *c, const tg__specimen *specimen,
                           const tg__placed *nominal);

/* Sets inside_mm2. With `outer`, also exempts the nominal over the holes that lead there. */
tg_status tg__leave_out_inside(tg__comparison *c, const tg__specimen *specimen,
                               const tg__placed *nominal, bool outer);

/* Lists the nominal's flat faces that lie within the specimen's material, and exempts them and the
 * material beyond them. */
tg_status tg__find_cuts(tg__comparison *c, const tg__specimen *specimen, const tg__placed *nominal);

#endif
