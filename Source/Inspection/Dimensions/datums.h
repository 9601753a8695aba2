/* Datum frames, after ISO 5459.
 *
 * A frame is a rigid motion that takes measured features onto their nominal ones, and the motions
 * that are still free. Each datum in turn is fitted by least squares, with only the motions that
 * those before it left free; it then takes away the motions that would move it. A plane counts with
 * its area, a cylinder or cone with the ends of its axis, and a sphere with its centre. */
#ifndef TG_INSPECTION_DATUMS_H
#define TG_INSPECTION_DATUMS_H

#include "Geometry/features.h"

enum {
    TG__MOST_DATUMS = 3,
    TG__MOST_PROBES = 4
};

/* The points that stand for a measured feature. */
typedef struct tg__probes {
    const tg__primitive *nominal;
    int count;
    tg__vec at[TG__MOST_PROBES];
} tg__probes;

/* For a plane, `cells` (at least one) give the spread of its area. */
tg__probes tg__probes_of(const tg__feature *feature, const tg__primitive *measured,
                         const tg__vec *cells, size_t cell_count);

/* The same probes on another shape. */
tg__probes tg__probes_moved(tg__probes probes, const tg__primitive *measured);

/* A motion is a turn about `centre`, as the way that it moves a point `reach_mm` from there, and
 * then a shift. */
typedef struct tg__datum_frame {
    tg_transform motion;
    int free_count;
    double free[6][6]; /* orthonormal */
    tg__vec centre;
    double reach_mm;
} tg__datum_frame;

/* With nothing moved, and everything free. */
tg__datum_frame tg__frame_new(tg__vec centre, double reach_mm);

/* Fits one more datum. Returns how many freedoms it took. */
int tg__frame_settle(tg__datum_frame *frame, const tg__probes *datum);

/* For orientation, to which place does not matter. */
void tg__frame_free_shifts(tg__datum_frame *frame);

/* The width of the narrowest zone, parallel to `plane`, that holds the points after the frame's
 * motion and any free one. Its middle is the plane. */
tg_status tg__frame_zone(double *width_mm, const tg__datum_frame *frame, const tg__primitive *plane,
                         const tg__vec *points, size_t count);

#endif
