/* What the parts of a 3MF archive say: objects, their places, and what a slicer's project makes of
 * them. libzip and Expat do the reading. lib3mf 1.8 does not hand over the slicers' settings. */
#ifndef TG_IO_ARCHIVE_3MF_H
#define TG_IO_ARCHIVE_3MF_H

#include "IO/Meshes/mesh_formats.h"

typedef enum tg__3mf_role {
    TG__3MF_SOLID,
    TG__3MF_NEGATIVE,   /* taken away from the solids of its object */
    TG__3MF_NO_GEOMETRY /* modifiers, supports, and their blockers and enforcers */
} tg__3mf_role;

/* A build item, or a component of an object. */
typedef struct tg__3mf_use {
    char *key; /* of the object */
    double id;
    tg_transform place;
    tg__3mf_role role;
} tg__3mf_use;

/* PrusaSlicer keeps an object's volumes in one mesh, as runs of triangles. */
typedef struct tg__3mf_run {
    double first, last;
    tg__3mf_role role;
} tg__3mf_run;

typedef struct tg__3mf_object {
    tg__mesh_builder builder;
    tg__vec origin; /* taken from its vertices */
    GArray *components, *runs;
    bool is_support;
} tg__3mf_object;

typedef struct tg__3mf {
    GHashTable *objects; /* by key: the name of the part that holds it, and its id */
    GArray *items;
    double unit_mm;
} tg__3mf;

tg_status tg__3mf_read(tg__3mf *out, const char *path);
void tg__3mf_clear(tg__3mf *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__3mf, tg__3mf_clear)

#endif
