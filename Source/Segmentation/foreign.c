#include "Segmentation/foreign.h"

enum {
    LEAST_REACH = 3,     /* voxels: a body this near the reference is a piece of the part */
    MOST_REACH = 12,     /* voxels, however loose the fit */
    DISTURBED_VOXELS = 2 /* around a holder, by its blur */
};
/* No holder touches more of a part's skin than this share. */
static const double ENGULFED_SHARE = 0.6;

tg_status tg__footprint_find(tg__footprint *out, const tg_mesh *solid, const tg_mesh *samples,
                             const tg__scan *scan, double reach_mm)
{
    const tg_grid *grid = scan->grid;
    *out = (tg__footprint){
        .reach = (int)fmin(LEAST_REACH + fmax(reach_mm, 0) / tg__voxel_size_mm(grid), MOST_REACH)};
    out->slack = out->reach - LEAST_REACH + 1;
    if (solid)
        TG_TRY(tg__voxelise(&out->inside, solid, grid));
    TG_TRY(solid ? tg__mask_copy(&out->body, out->inside) : tg__mask_new(&out->body, grid));
    tg_transform to_index = tg__mm_to_index(grid);
    for (size_t v = 0; v < samples->vertex_count; v++) {
        int64_t voxel[3];
        if (tg__nearest_voxel(voxel, grid, tg__apply(&to_index, tg__load(samples->vertices[v])).at))
            tg__row_fill(tg__mask_row(out->body, voxel[1], voxel[2]), voxel[0], voxel[0] + 1);
    }
    if (solid && scan->outside)
        tg__mask_combine(out->inside, TG__AND_NOT, scan->outside);
    TG_TRY(tg__mask_copy(&out->near, out->body));
    return tg__mask_dilate(out->near, out->reach, true);
}

void tg__footprint_clear(tg__footprint *footprint)
{
    tg__mask_free(footprint->inside);
    tg__mask_free(footprint->body);
    tg__mask_free(footprint->near);
    *footprint = (tg__footprint){0};
}

static bool meets_edge_of_field(const tg__mask *mask, const tg__scan *scan)
{
    tg__box box = tg__mask_bounds(mask, 0, mask->grid.size[2]);
    for (int axis = 0; axis < 3; axis++)
        if (box.low[axis] == 0 || box.high[axis] == mask->grid.size[axis])
            return true;
    return scan->rim && tg__mask_count_both(mask, scan->rim) > 0;
}

/* A holder is found clear of the reference, and then followed up to it. */
static tg_status follow_up(tg__mask *holder, const tg__mask *mask, const tg__footprint *reference)
{
    g_autoptr(tg__mask) excess = NULL;
    TG_TRY(tg__mask_copy(&excess, mask));
    tg__mask_combine(excess, TG__AND_NOT, reference->inside);
    for (int step = 0; step <= reference->reach + 1; step++) {
        TG_TRY(tg__mask_dilate(holder, 1, true));
        tg__mask_combine(holder, TG__AND, excess);
    }
    return TG_OK;
}

static tg_status keep_skin(tg__mask *skin, const tg__mask *solid)
{
    g_autoptr(tg__mask) core = NULL;
    TG_TRY(tg__mask_copy(&core, solid));
    TG_TRY(tg__mask_erode(core, 1, true));
    tg__mask_combine(skin, TG__AND_NOT, core);
    return TG_OK;
}

static tg_status remove_holder(tg__mask **touched, tg__mask *mask, const tg__footprint *reference,
                               const tg__scan *scan)
{
    g_autoptr(tg__mask) holder = NULL;
    g_autoptr(tg__bodies) bodies = NULL;
    /* Excess counts from just past the part's own error, or a thin plate would hide beside it. */
    TG_TRY(tg__mask_copy(&holder, reference->body));
    TG_TRY(tg__mask_dilate(holder, reference->slack, true));
    tg__mask_invert(holder);
    tg__mask_combine(holder, TG__AND, mask);
    /* Behind an open reference all is excess, so only the surface can show a holder. */
    if (!reference->inside)
        TG_TRY(keep_skin(holder, mask));
    TG_TRY(tg__bodies_find(&bodies, holder));
    tg__bodies_choose_at_border(bodies);
    if (scan->rim)
        tg__bodies_choose_meeting(bodies, scan->rim);
    if (!memchr(bodies->chosen, true, bodies->count))
        return TG_OK;
    tg__bodies_paint(holder, bodies);

    if (reference->inside)
        TG_TRY(follow_up(holder, mask, reference));
    TG_TRY(tg__mask_copy(touched, holder));
    TG_TRY(tg__mask_dilate(*touched, DISTURBED_VOXELS, true));
    if (!reference->inside)
        return TG_OK;

    /* What engulfs the part is a failed segmentation. Cutting it back to the reference would make
     * that look perfect. */
    g_autoptr(tg__mask) skin = NULL;
    TG_TRY(tg__mask_copy(&skin, reference->inside));
    TG_TRY(keep_skin(skin, reference->inside));
    if ((double)tg__mask_count_both(skin, *touched) > ENGULFED_SHARE * (double)tg__mask_count(skin))
        g_clear_pointer(touched, tg__mask_free);
    else
        tg__mask_combine(mask, TG__AND_NOT, holder);
    return TG_OK;
}

tg_status tg__remove_foreign(tg__mask **foreign, tg__mask **touched, tg__mask *mask,
                             const tg__footprint *reference, const tg__scan *scan)
{
    *foreign = *touched = NULL;
    g_autoptr(tg__bodies) bodies = NULL;
    TG_TRY(tg__bodies_find(&bodies, mask));
    if (!tg__bodies_choose_wanted(bodies, reference->near) && !meets_edge_of_field(mask, scan))
        return TG_OK;
    TG_TRY(tg__mask_copy(foreign, mask));
    tg__bodies_paint(mask, bodies);
    if (meets_edge_of_field(mask, scan))
        TG_TRY(remove_holder(touched, mask, reference, scan));
    tg__mask_combine(*foreign, TG__AND_NOT, mask);
    return TG_OK;
}
