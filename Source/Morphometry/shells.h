/* The connected pieces of a surface: its bodies, and the cavities within them. */
#ifndef TG_MORPHOMETRY_SHELLS_H
#define TG_MORPHOMETRY_SHELLS_H

#include "Geometry/mesh.h"

typedef struct tg__shell {
    double volume_mm3; /* negative for a cavity; NaN if the piece is open */
    double area_mm2;
    tg__vec centre; /* of its volume; of an open piece, one of its vertices */
} tg__shell;

typedef struct tg__shells {
    tg__shell *items;
    size_t count;
    uint32_t *of_vertex;
} tg__shells;

/* `on_border` marks the vertices of open edges; NULL for a closed mesh. */
tg_status tg__shells_measure(tg__shells *out, const tg_mesh *mesh, const bool *on_border);
void tg__shells_clear(tg__shells *shells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__shells, tg__shells_clear)

static inline const tg__shell *tg__shell_of(const tg__shells *shells, const tg_mesh *mesh,
                                            size_t triangle)
{
    return &shells->items[shells->of_vertex[mesh->triangles[triangle][0]]];
}

static inline bool tg__is_cavity(const tg__shell *shell)
{
    return shell->volume_mm3 < 0;
}

/* The pieces that are no cavities, the largest first, as a GArray of tg__shell. */
GArray *tg__list_bodies(const tg__shells *shells);

#endif
