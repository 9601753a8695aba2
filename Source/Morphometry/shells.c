#include "Morphometry/shells.h"

/* Each from the cones between one of its vertices and its triangles. */
tg_status tg__shells_measure(tg__shells *out, const tg_mesh *mesh, const bool *on_border)
{
    g_autofree tg__vec *moments = NULL;
    TG_ALLOCATE(out->of_vertex, mesh->vertex_count);
    out->count = tg__mesh_pieces(out->of_vertex, mesh);
    TG_ALLOCATE_ZEROS(out->items, out->count);
    TG_ALLOCATE_ZEROS(moments, out->count);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        tg__shell *shell = &out->items[out->of_vertex[v]];
        shell->centre = tg__load(mesh->vertices[v]);
        if (on_border && on_border[v])
            shell->volume_mm3 = NAN;
    }
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        uint32_t n = out->of_vertex[mesh->triangles[t][0]];
        tg__shell *shell = &out->items[n];
        tg__vec normal = tg__area_normal(mesh, t),
                arm = tg__sub(tg__triangle_centre(mesh, t), shell->centre);
        double volume = tg__dot(normal, arm) / 3;
        shell->volume_mm3 += volume;
        shell->area_mm2 += tg__length(normal);
        moments[n] = tg__step(moments[n], arm, 0.75 * volume);
    }
    for (size_t n = 0; n < out->count; n++) {
        tg__shell *shell = &out->items[n];
        if (fabs(shell->volume_mm3) > 0)
            shell->centre = tg__step(shell->centre, moments[n], 1 / shell->volume_mm3);
    }
    return TG_OK;
}

void tg__shells_clear(tg__shells *shells)
{
    g_free(shells->items);
    g_free(shells->of_vertex);
    *shells = (tg__shells){0};
}

/* An open piece ranks as the ball of its area would. */
static double size_of(const tg__shell *shell)
{
    return isnan(shell->volume_mm3) ? pow(shell->area_mm2, 1.5) / (6 * sqrt(G_PI))
                                    : shell->volume_mm3;
}

static int largest_first(const void *a, const void *b)
{
    return (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));
}

GArray *tg__list_bodies(const tg__shells *shells)
{
    GArray *bodies = g_array_new(false, false, sizeof(tg__shell));
    for (const tg__shell *shell = shells->items; shell < shells->items + shells->count; shell++)
        if (!tg__is_cavity(shell) && shell->area_mm2 > 0)
            g_array_append_vals(bodies, shell, 1);
    g_array_sort(bodies, largest_first);
    return bodies;
}
