/* Simulated digitising: the point sets of the study, laid on any outer surface in patient axes. */
#ifndef TG_RECONSTRUCTION_LAYOUT_H
#define TG_RECONSTRUCTION_LAYOUT_H

#include "Reconstruction/digitised.h"

enum {
    TG__LAYOUTS = 5
};

/* Flags. */
enum tg__extra_points {
    TG__ON_BACK = 1,
    TG__ON_SHOULDERS = 2,
    TG__EXTRA_CHOICES = 4
};

/* As in the paper: "M16", "M16bs". */
char *tg__layout_name(int layout, int extras);
const char *tg__layout_summary(int layout);

/* The points, and all of the subject's landmarks, each with Gaussian noise. `outer` searches the
 * subject's first part. */
tg_status tg__layout_digitise(tg__digitised *out, const tg__anatomy *subject,
                              const tg__search *outer, int layout, int extras, double noise_mm,
                              tg__random *random);

#endif
