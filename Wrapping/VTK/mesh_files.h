/* VTK's mesh readers and writers. */
#ifndef TGW_VTK_MESH_FILES_H
#define TGW_VTK_MESH_FILES_H

#include "tomogauge/mesh.h"

TG_BEGIN_DECLS

typedef enum tgw_mesh_format {
    TGW_LEGACY,
    TGW_VTP
} tgw_mesh_format;

typedef enum tgw_block_kind {
    TGW_ORIGIN, /* three doubles that were taken from every vertex */
    TGW_VERTICES,
    TGW_TRIANGLES,
    TGW_VERTEX_DATA,
    TGW_FIELD,
    TGW_SPACE /* the text in which 3D Slicer names the coordinate system */
} tgw_block_kind;

typedef struct tgw_block {
    tgw_block_kind kind;
    size_t tuples;
    int components;
    bool is_double;
    char name[256];
} tgw_block;

/* Hands the file's contents to `take`, with polygons and strips as triangles. An axis on which
 * doubles start beyond `far` gets an origin. It takes over VTK's messages for good, so it is only
 * for the reader program. */
tg_status tgw_mesh_read(const char *path, tgw_mesh_format format, bool with_arrays, double far,
                        void (*take)(const tgw_block *block, const void *values, size_t size));

/* Legacy VTK or VTP, marked as LPS. `room` holds a number for each triangle and one more. */
tg_status tgw_mesh_write(const char *path, tgw_mesh_format format, const tg_mesh *mesh,
                         const tgw_block *blocks, const void *const *values, size_t block_count,
                         int32_t *room);

/* Cuts a polygon into at most count - 2 triangles. If it cannot, both outputs are left alone. */
tg_status tgw_triangulate(uint32_t *triangles, size_t *made, const float *vertices,
                          const uint32_t *corners, size_t count);

TG_END_DECLS
#endif
