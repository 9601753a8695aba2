/* The rigid pose that best takes one list of landmarks onto another, by vtkLandmarkTransform
 * (Horn's quaternion method). Landmarks pair up by name, or else by their places in the lists; a
 * pair with a skipped landmark is left out. Each is assumed to be picked with an independent error.
 */
#ifndef TG_REGISTRATION_LANDMARKS_H
#define TG_REGISTRATION_LANDMARKS_H

#include "Registration/rigid.h"
#include "tomogauge/io.h"

/* The pose's spread is that of one coordinate, and `matched` counts the pairs. Gives notice of the
 * residual, and fails if it shows that the pairs are not the same points. */
tg_status tg__fit_landmarks(tg__pose *out, const tg_points *reference, const tg_points *scan);

#endif
