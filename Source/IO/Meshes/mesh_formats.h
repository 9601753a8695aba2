/* The parts of the mesh reader. */
#ifndef TG_IO_MESH_FORMATS_H
#define TG_IO_MESH_FORMATS_H

#include "Geometry/faces.h"
#include "Geometry/repair.h"
#include "IO/files.h"
#include "IO/text.h"

/* A file, and what its parser found in it besides triangles. */
typedef struct tg__mesh_file {
    const char *path;
    GBytes *bytes;
    double unit_mm;
    bool is_ras;
    bool is_repaired;
    bool is_in_mm;     /* its parser has applied a unit that the file must state */
    tg__faces **faces; /* gets those of a CAD file; may be NULL */
    tg__vec origin;    /* taken from every vertex before it became a float; in the file's unit */
} tg__mesh_file;

/* Past this a float resolves no better than a thousandth of a unit. */
#define TG__FAR_UNITS 8192.0

/* Zero, except along axes on which the vertex is far. */
tg__vec tg__origin_near(const double first_vertex[3]);

/* Parsers leave indices and coordinates to be checked by their caller. */
tg_status tg__parse_stl(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_obj(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_off(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_gmsh(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_with_vtk(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_with_itk(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_ply(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_point_rows(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_step(tg_mesh **out, tg__mesh_file *file);
tg_status tg__parse_3mf(tg_mesh **out, tg__mesh_file *file);

bool tg__ply_is_point_cloud(GBytes *bytes);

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
    tg__vec *origin; /* the file's, which the first vertex sets */
} tg__mesh_builder;

tg__mesh_builder tg__builder_new(tg__mesh_file *file);
void tg__builder_clear(tg__mesh_builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__mesh_builder, tg__builder_clear)
tg_status tg__builder_vertex(tg__mesh_builder *builder, const double position[3]);

/* A whole mesh, as it lies. */
tg_status tg__builder_append(tg__mesh_builder *builder, const tg_mesh *mesh);

/* A polygon, convex or not, over vertices that have been added. */
tg_status tg__builder_face(tg__mesh_builder *builder, const uint32_t *corners, size_t count);

#endif
