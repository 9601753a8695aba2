/* Plain solids, for the parts and the faults of simulated scans. Each is added to `*mesh`, which
 * may start as NULL, as a shell of its own. */
#ifndef TG_SIMULATION_SOLIDS_H
#define TG_SIMULATION_SOLIDS_H

#include "Geometry/mesh.h"

tg_status tg__add_box(tg_mesh **mesh, tg__vec low, tg__vec high);
tg_status tg__add_rod(tg_mesh **mesh, tg__vec from, tg__vec to, double diameter_mm);
tg_status tg__add_ball(tg_mesh **mesh, tg__vec centre, double diameter_mm);

/* One solid of `*mesh`'s shells, less those of `holes`. */
tg_status tg__cut_away(tg_mesh **mesh, const tg_mesh *holes);

/* Moves every face outwards by `offset_mm`, keeping its edges sharp. */
tg_status tg__offset_faces(tg_mesh *mesh, double offset_mm);

#endif
