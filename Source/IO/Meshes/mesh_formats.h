/* The parts of the mesh reader. */
#ifndef TG_IO_MESH_FORMATS_H
#define TG_IO_MESH_FORMATS_H

#include "Geometry/repair.h"
#include "IO/files.h"
#include "IO/text.h"

/* A file, and what its parser found in it besides triangles. */
typedef struct tg__mesh_file {
    const char *path;
    GBytes *bytes;
    double unit_mm;
    bool is_ras;
} tg__mesh_file;

/* Parsers leave indices and coordinates to be checked by their caller. */
tg_status tg__parse_stl(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_obj(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_off(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_gmsh(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_with_vtk(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_3mf(tg_mesh **out, tg__mesh_file *file);

tg_status tg__stl_bytes(GBytes **out, const tg_mesh *mesh);
tg_status tg__write_stl(const tg_mesh *mesh, const char *staged);
tg_status tg__write_ply(const tg_mesh *mesh, const char *staged);
tg_status tg__write_obj(const tg_mesh *mesh, const char *staged);
tg_status tg__write_off(const tg_mesh *mesh, const char *staged);
tg_status tg__write_gmsh(const tg_mesh *mesh, const char *staged);
tg_status tg__write_with_vtk(const tg_mesh *mesh, const char *staged);
tg_status tg__write_3mf(const tg_mesh *mesh, const char *staged);

/* A mesh that grows as a text file is read. */
typedef struct tg__mesh_builder {
    tg_mesh *mesh;
    size_t vertex_room, triangle_room;
} tg__mesh_builder;

tg__mesh_builder tg__builder_new(void);
void tg__builder_clear(tg__mesh_builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__mesh_builder, tg__builder_clear)
tg_status tg__builder_vertex(tg__mesh_builder *builder, const float position[3]);

/* A polygon, convex or not, over vertices that have been added. */
tg_status tg__builder_face(tg__mesh_builder *builder, const uint32_t *corners, size_t count);

#endif
