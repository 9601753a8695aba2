/* How much of an X-ray tube's beam gets through given lengths of materials.
 *
 * Attenuation is a photoelectric term, falling with the cube of the energy, and a Compton term by
 * Klein and Nishina (Alvarez and Macovski, 1976), fitted to each material's mass attenuation at 30
 * and 100 keV. The tube follows Kramers' law, and the detector sums energy. Absorption edges and
 * characteristic lines are left out. */
#ifndef TG_SIMULATION_MATERIALS_H
#define TG_SIMULATION_MATERIALS_H

#include "Core/core.h"
#include "tomogauge/phantom.h"

#define TG__ENERGIES 16

extern const char *const TG__MATERIAL_NAMES[];

/* The filter is copper. */
typedef struct tg__tube {
    double kilovolts, filter_mm;
} tg__tube;

/* What an operator would choose for a part of this material, a few centimetres across. */
tg__tube tg__tube_for(tg_substance material);

typedef struct tg__spectrum {
    float shares[TG__ENERGIES]; /* of the signal in air */
    float per_mm[TG_SUBSTANCE_COUNT][TG__ENERGIES];
} tg__spectrum;

tg__spectrum tg__spectrum_of(tg__tube tube);

/* The share of the signal that passes `lengths_mm` of each material. */
float tg__transmission(const tg__spectrum *spectrum, const float lengths_mm[TG_SUBSTANCE_COUNT]);

#endif
