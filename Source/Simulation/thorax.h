/* One simulated thorax, from the waist to the neck, in patient axes. */
#ifndef TG_SIMULATION_THORAX_H
#define TG_SIMULATION_THORAX_H

#include "Geometry/transform.h"
#include "Geometry/volume.h"

enum tg__thorax_label {
    TG__TORSO = 1,
    TG__RIGHT_LUNG,
    TG__LEFT_LUNG,
    TG__HEART
};

/* `clavicles` gets the skin over the head of the right one, then the left. */
tg_status tg__thorax_new(tg_volume **out, float clavicles[2][3], bool female, double spacing_mm,
                         tg__random *random);

#endif
