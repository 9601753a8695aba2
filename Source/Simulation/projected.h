/* A phantom with its faults, put through the cone-beam scanner. */
#ifndef TG_SIMULATION_PROJECTED_H
#define TG_SIMULATION_PROJECTED_H

#include "Simulation/cone_beam.h"

/* `part` lies in the field already, where `placing` put it; its offset is still to be made. Grey
 * values are as in a blurred phantom: air is -1000, and the part about 150. */
tg_status tg__project_phantom(tg_volume **out, tg_mesh *part, const tg_transform *placing,
                              const tg_grid *grid, const tg_phantom_options *options);

#define TG__AIR_HU (-1000.0)
#define TG__PART_HU 150.0

#endif
