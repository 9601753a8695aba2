#include "Inspection/specimen.h"

enum {
    LEAST_SAMPLES = 60000 /* that a coarse mesh is split into */
};
/* A surface that is closed at the edge of the grid has its cap half a voxel out. */
static const double CAP_VOXELS = 0.25;
/* In vertex spacings: a single wrong point of a surface scan moves the triangles this far out. */
static const double SPIKE_WIDTH = 2;

tg__view tg__view_of(const tg_grid *grid, const tg__mask *hidden, const tg__mask *also_hidden)
{
    return (tg__view){grid, {hidden, also_hidden}, tg__mm_to_index(grid)};
}

double tg__view_overhang(const tg__view *view, tg__vec place)
{
    tg__vec at = tg__apply(&view->to_index, place);
    double overhang = -INFINITY;
    for (int axis = 0; axis < 3; axis++)
        overhang = MAX(overhang, MAX(-at.at[axis], at.at[axis] + 1 - view->grid->size[axis]));
    return overhang;
}

bool tg__view_shows(const tg__view *view, tg__vec place)
{
    if (!view->grid)
        return true;
    if (!(tg__view_overhang(view, place) < CAP_VOXELS))
        return false;
    tg__vec at = tg__add(tg__apply(&view->to_index, place), tg__vec_of(0.5, 0.5, 0.5));
    for (int n = 0; n < 2; n++)
        if (view->hidden[n] &&
            tg__mask_get(view->hidden[n], (int64_t)at.x, (int64_t)at.y, (int64_t)at.z))
            return false;
    return true;
}

bool tg__view_shows_all(const tg__view *view, float (*points)[3], size_t count)
{
    if (!view->grid)
        return true;
    if (view->hidden[0] || view->hidden[1])
        return false;
    tg__vec ends[2];
    tg__points_bounds(&ends[0], &ends[1], points, count);
    for (int n = 0; n < 8; n++)
        if (!(tg__view_overhang(view,
                                tg__vec_of(ends[n & 1].x, ends[n >> 1 & 1].y, ends[n >> 2].z)) < 0))
            return false;
    return true;
}

tg_status tg__specimen_new(tg__specimen **out, tg_mesh *mesh, double resolution_mm)
{
    *out = NULL;
    g_autoptr(tg__specimen) s = g_new0(tg__specimen, 1);
    s->resolution_mm = resolution_mm;
    TG_TRY(tg__surface_new(&s->surface, mesh, 0));
    *out = g_steal_pointer(&s);
    return TG_OK;
}

tg_status tg__specimen_of_scan(tg__specimen **out, const tg_mesh *scanned,
                               const bool *border_of_points, double accuracy_mm)
{
    *out = NULL;
    g_autoptr(tg_mesh) mesh = NULL;
    g_autofree bool *on_border = NULL;
    if (!border_of_points) {
        TG_TRY(tg__mesh_refine(&mesh, scanned, sqrt(tg__mesh_area(scanned) / LEAST_SAMPLES)));
        TG_TRY(tg__mesh_border(&on_border, mesh));
    } else {
        TG_TRY(tg_mesh_copy(&mesh, scanned));
        on_border = g_memdup2(border_of_points, mesh->vertex_count);
    }
    double spacing_mm = sqrt(tg__mesh_area(mesh) / (double)mesh->vertex_count);
    TG_TRY(tg__specimen_new(out, g_steal_pointer(&mesh), spacing_mm));
    (*out)->least_patch_mm2 = on_border ? pow(SPIKE_WIDTH * spacing_mm, 2) : 0;
    (*out)->on_border = g_steal_pointer(&on_border);
    (*out)->is_points = border_of_points;
    (*out)->noise_mm = NAN;
    (*out)->level_mm = accuracy_mm;
    return TG_OK;
}

tg_status tg__specimen_subset(tg__specimen **out, const tg__specimen *whole, const bool *chosen)
{
    *out = NULL;
    const tg_mesh *all = whole->surface->mesh;
    g_autofree bool *keep = NULL;
    g_autofree uint32_t *renumbered = NULL;
    TG_ALLOCATE(keep, all->triangle_count);
    TG_ALLOCATE(renumbered, all->vertex_count);
    for (size_t t = 0; t < all->triangle_count; t++)
        keep[t] = chosen[all->triangles[t][0]];
    g_autoptr(tg__specimen) s = g_memdup2(whole, sizeof *whole);
    s->surface = NULL;
    s->on_border = NULL;
    s->uncertainty_mm = NULL;
    tg_mesh *mesh;
    TG_TRY(tg__mesh_subset(&mesh, renumbered, all, keep));
    TG_TRY(tg__surface_new(&s->surface, mesh, 0));
    if (whole->on_border)
        TG_ALLOCATE(s->on_border, mesh->vertex_count);
    if (whole->uncertainty_mm)
        TG_ALLOCATE(s->uncertainty_mm, mesh->vertex_count);
    for (size_t v = 0; v < all->vertex_count; v++) {
        if (renumbered[v] != TG__NO_VERTEX && whole->on_border)
            s->on_border[renumbered[v]] = whole->on_border[v];
        if (renumbered[v] != TG__NO_VERTEX && whole->uncertainty_mm)
            s->uncertainty_mm[renumbered[v]] = whole->uncertainty_mm[v];
    }
    *out = g_steal_pointer(&s);
    return TG_OK;
}

void tg__specimen_free(tg__specimen *s)
{
    if (!s)
        return;
    tg__surface_free(s->surface);
    g_free(s->on_border);
    g_free(s->uncertainty_mm);
    g_free(s);
}
