/* Carries a user's points from one shape to another by their corresponding landmarks. A point keeps
 * its place among the landmarks, and its height above the true surface in proportion to size. */
#ifndef TG_SHAPE_CARRY_H
#define TG_SHAPE_CARRY_H

#include "Registration/anatomy.h"

/* A shape's landmark mesh, and the surface on which that lies. */
typedef struct tg__landmarked {
    const tg_mesh *landmarks, *surface;
} tg__landmarked;

typedef struct tg__attachment {
    tg__site site;
    double height; /* over the root of the landmark mesh's area */
} tg__attachment;

tg_status tg__attach_points(tg__attachment *out, float (*points)[3], size_t count,
                            tg__landmarked shape);
tg_status tg__place_attached(float (*out)[3], const tg__attachment *attachments, size_t count,
                             tg__landmarked shape);

#endif
