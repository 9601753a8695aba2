/* STEP files, with the surfaces of their faces. */
#ifndef TG_IO_MESH_STEP_H
#define TG_IO_MESH_STEP_H

#include "Geometry/faces.h"

bool tg__path_is_step(const char *path);

/* The mesh is as tg_mesh_read gives it. `faces` keep the triangles as each face was meshed. */
tg_status tg__step_read(tg_mesh **mesh, tg__faces **faces, const char *path);

#endif
