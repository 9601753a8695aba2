/* Planes, circles, spheres, cylinders and cones fitted to points. */
#ifndef TOMOGAUGE_FIT_H
#define TOMOGAUGE_FIT_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

typedef enum tg_fit_kind {
    TG_FIT_PLANE,
    TG_FIT_CIRCLE,
    TG_FIT_SPHERE,
    TG_FIT_CYLINDER,
    TG_FIT_CONE
} tg_fit_kind;

/* "plane", "circle", "sphere", "cylinder" or "cone"; NULL for any other value. */
const char *tg_fit_kind_name(tg_fit_kind kind);

/* What a kind does not have is NaN. */
typedef struct tg_fit_result {
    tg_fit_kind kind;
    double point_mm[3];   /* the centre, or the points' centroid projected on the plane or axis */
    double direction[3];  /* the normal, or the axis; a cone widens along it */
    double diameter_mm;   /* a cone's is taken at `point_mm` */
    double angle_degrees; /* a cone's full angle */
    double form_mm;       /* the width of the narrowest zone of this kind that holds the points */
    double rms_mm;        /* of the points' distances from the fit */
} tg_fit_result;

/* Size and place are by orthogonal least squares, and form by minimum zone. No point is filtered
 * or left out. Fails if the points do not determine the shape. */
tg_status tg_fit(tg_fit_result *out, tg_fit_kind kind, const tg_points *points);

/* Free the text with tg_text_free. */
char *tg_fit_json(const tg_fit_result *fit);

TG_END_DECLS
#endif
