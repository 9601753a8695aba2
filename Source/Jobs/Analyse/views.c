/* The coarse surfaces and the slices of an analysis's page. */
#include "Jobs/Analyse/analysis.h"

#include "Rendering/section.h"

enum {
    SURFACE_VERTICES = 60000,
    HIGHLIGHT_VERTICES = 20000,
    MOST_PLACES = 100,
    STILL_PIXELS = 380,
    SLICE_PIXELS = 512,     /* along a side, at most */
    STACK_PIXELS = 1500000, /* in all the slices across one axis: about 1 MB of a page */
    LEAST_SLICES = 9,
    GREY_STEP = 8 /* finer greys than the eye tells apart would only swell the file */
};

static tg_status coarsen(tg_mesh **out, const tg_mesh *mesh, size_t most_vertices)
{
    g_autofree uint32_t *merged_into = NULL;
    TG_ALLOCATE(merged_into, mesh->vertex_count);
    return tg__mesh_coarsen(out, merged_into, mesh, tg__mesh_area(mesh), most_vertices);
}

static tg_status make_surface(tg__analysis_views *views, const tg_analysis *a)
{
    const tg_mesh *surface = a->surface;
    g_autoptr(tg_mesh) fine = NULL;
    /* A drawn mesh has too few vertices to carry a map. */
    if (a->thickness && surface->vertex_count < SURFACE_VERTICES / 4) {
        TG_TRY(
            tg__mesh_refine(&fine, surface, sqrt(4 * tg__mesh_area(surface) / SURFACE_VERTICES)));
        surface = fine;
    }
    g_autofree uint32_t *merged_into = NULL, *counts = NULL;
    g_autofree float *values = NULL;
    TG_ALLOCATE(merged_into, surface->vertex_count);
    TG_TRY(tg__mesh_coarsen(&views->surface, merged_into, surface, tg__mesh_area(surface),
                            SURFACE_VERTICES));
    if (!isnan(a->found.thickness.mean_mm)) {
        size_t count = views->surface->vertex_count;
        TG_ALLOCATE(values, surface->vertex_count);
        TG_ALLOCATE_ZEROS(counts, count);
        TG_ALLOCATE_ZEROS(views->thickness_mm, count);
        tg__thickness_on_surface(values, a->thickness, surface);
        for (size_t v = 0; v < surface->vertex_count; v++)
            if (merged_into[v] != TG__NO_VERTEX && values[v] > 0) {
                views->thickness_mm[merged_into[v]] += values[v];
                counts[merged_into[v]]++;
            }
        for (size_t v = 0; v < count; v++)
            views->thickness_mm[v] = counts[v] ? views->thickness_mm[v] / (float)counts[v] : NAN;
    }
    g_autoptr(tg__picture) still = NULL;
    TG_TRY(tg__viewpoint(&views->eye, &views->up, views->surface));
    TG_TRY(tg__picture_of_mesh(&still, views->surface, views->thickness_mm, &views->scale,
                               STILL_PIXELS));
    return tg__picture_png(&views->still, still);
}

/* With `is_marked`, each piece too small to be seen gets a marker. */
static tg_status add_highlight(tg__analysis_views *views, const tg__analysed *f, const char *name,
                               const tg_mesh *mesh, bool is_marked)
{
    if (!mesh)
        return TG_OK;
    tg__highlight *shown = &views->highlights[views->highlight_count++];
    *shown = (tg__highlight){name, NULL, g_array_new(false, false, sizeof(tg__vec))};
    TG_TRY(coarsen(&shown->mesh, mesh, HIGHLIGHT_VERTICES));
    if (!is_marked)
        return TG_OK;
    g_autofree bool *is_open = NULL;
    g_auto(tg__shells) pieces = {0};
    TG_ALLOCATE(is_open, mesh->vertex_count);
    memset(is_open, true, mesh->vertex_count);
    TG_TRY(tg__shells_measure(&pieces, mesh, is_open));
    const double visible_share = 0.03; /* of the whole part's diagonal */
    double visible_mm2 = pow(visible_share * tg__distance(f->low, f->high), 2);
    for (size_t n = 0; n < pieces.count; n += pieces.count / MOST_PLACES + 1)
        if (pieces.items[n].area_mm2 < visible_mm2)
            g_array_append_val(shown->places, pieces.items[n].centre);
    return TG_OK;
}

static tg_status highlight_voxels(tg__analysis_views *views, const tg__analysed *f,
                                  const char *name, const tg__mask *voxels)
{
    g_autoptr(tg_mesh) mesh = NULL;
    if (voxels)
        TG_TRY(tg__isosurface(&mesh, voxels, NULL));
    return add_highlight(views, f, name, mesh, false);
}

static tg_status make_highlights(tg__analysis_views *views, const tg__analysed *f)
{
    const tg__printing *p = &f->printing;
    TG_TRY(add_highlight(views, f, "Open edges", p->open_edges.mesh, true));
    TG_TRY(add_highlight(views, f, "Non-manifold edges", p->non_manifold_edges.mesh, true));
    TG_TRY(add_highlight(views, f, "Self-intersections", p->self_intersections.mesh, true));
    TG_TRY(add_highlight(views, f, "Loose pieces", p->loose_pieces.mesh, true));
    TG_TRY(add_highlight(views, f, "Thin walls", f->walls.thin.mesh, true));
    TG_TRY(add_highlight(views, f, "Cavities", p->cavities.mesh, true));
    if (!f->porosity)
        return TG_OK;
    TG_TRY(highlight_voxels(views, f, "Pores", f->porosity->pore_voxels));
    return highlight_voxels(views, f, "Inclusions", f->porosity->inclusion_voxels);
}

typedef struct slicing {
    const tg_analysis *a;
    const tg__analysis_views *views;
    tg__box box;
    int axis, across, down; /* the grid's axes: through the slices, and in a picture */
    int width, height;
} slicing;

static void paint_voxel(uint8_t pixel[3], const slicing *job, const int64_t at[3])
{
    const tg_analysis *a = job->a;
    const tg__porosity *pores = a->found.porosity;
    bool is_material = tg__mask_get(a->mask, at[0], at[1], at[2]);
    double brightness = is_material ? 0.7 : 0.1;
    if (a->found.kind == TG__INPUT_SCAN) {
        float grey;
        tg__volume_load(&grey, a->volume, tg__voxel_index(&a->found.grid, at[0], at[1], at[2]), 1);
        brightness = (grey - a->black) / (a->white - a->black);
    }
    pixel[0] = (uint8_t)((int)(255 * CLAMP(brightness, 0, 1)) / GREY_STEP * GREY_STEP);
    pixel[1] = is_material ? TG__SLICE_MATERIAL : 0;
    if (pores->pore_voxels && tg__mask_get(pores->pore_voxels, at[0], at[1], at[2]))
        pixel[1] = TG__SLICE_PORE | TG__SLICE_MATERIAL;
    if (pores->inclusion_voxels && tg__mask_get(pores->inclusion_voxels, at[0], at[1], at[2]))
        pixel[1] |= TG__SLICE_INCLUSION;
    if (a->region && !tg__mask_get(a->region, at[0], at[1], at[2]))
        pixel[1] |= TG__SLICE_BEYOND_REGION;
    pixel[2] = 0;
    if (is_material) {
        const int64_t *low = a->box.low;
        double share = ((const float *)a->thickness->voxels)[tg__voxel_index(
                           &a->thickness->grid, at[0] - low[0], at[1] - low[1], at[2] - low[2])] /
                       job->views->scale.high;
        pixel[2] = (uint8_t)(3 + 4 * (int)(63 * MIN(share, 1)));
    }
}

/* The third axis runs upwards. */
static tg_status make_slice(size_t index, void *payload)
{
    const slicing *job = payload;
    const tg__slice_stack *stack = &job->views->stacks[job->axis];
    g_autoptr(tg__picture) picture = NULL;
    TG_TRY(tg__picture_new(&picture, job->width, job->height));
    int64_t at[3];
    at[job->axis] = g_array_index(stack->indices, int64_t, index);
    for (int y = 0; y < job->height; y++)
        for (int x = 0; x < job->width; x++) {
            int row = job->down == 2 ? job->height - 1 - y : y;
            at[job->across] =
                job->box.low[job->across] + x * tg__box_width(&job->box, job->across) / job->width;
            at[job->down] =
                job->box.low[job->down] + row * tg__box_width(&job->box, job->down) / job->height;
            paint_voxel(picture->pixels[x + y * job->width], job, at);
        }
    return tg__picture_png((GBytes **)&stack->pictures->pdata[index], picture);
}

static tg_status make_stack(tg__analysis_views *views, const tg_analysis *a, tg__box box, int axis)
{
    const tg_grid *grid = &a->found.grid;
    slicing job = {a, views, box, axis, .across = axis == 0, .down = axis == 2 ? 1 : 2};
    job.width = (int)MIN(tg__box_width(&box, job.across), SLICE_PIXELS);
    job.height = (int)MIN(tg__box_width(&box, job.down), SLICE_PIXELS);
    int64_t depth = tg__box_width(&box, axis),
            count = MIN(MAX(STACK_PIXELS / MAX(job.width * job.height, 1), LEAST_SLICES), depth);
    tg__slice_stack *stack = &views->stacks[axis];
    stack->pictures = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    stack->indices = g_array_new(false, false, sizeof(int64_t));
    g_ptr_array_set_size(stack->pictures, (int)count);
    for (int64_t n = 0; n < count; n++)
        g_array_append_vals(stack->indices,
                            &(int64_t){box.low[axis] + (2 * n + 1) * depth / (2 * count)}, 1);
    stack->width_mm = (double)tg__box_width(&box, job.across) * grid->spacing_mm[job.across];
    stack->height_mm = (double)tg__box_width(&box, job.down) * grid->spacing_mm[job.down];
    for (int n = 0; n < 3; n++) {
        stack->right.at[n] = grid->direction[n][job.across];
        stack->up.at[n] = (job.down == 2 ? 1 : -1) * grid->direction[n][job.down];
    }
    return tg__parallel("slices", count, make_slice, &job);
}

static tg_status make_slices(tg__analysis_views *views, const tg_analysis *a)
{
    /* All of a scan is shown, so that what the segmentation missed can be seen. */
    const int64_t margin_voxels = 6;
    tg__box box = a->found.kind == TG__INPUT_SCAN
                      ? tg__grid_box(&a->found.grid)
                      : tg__box_grown(a->box, margin_voxels, &a->found.grid);
    for (int axis = 0; axis < 3; axis++)
        TG_TRY(make_stack(views, a, box, axis));
    if (a->found.kind != TG__INPUT_SCAN)
        return TG_OK;
    tg__section section = {a->volume,
                           box,
                           .axis = 2,
                           .index = (box.low[2] + box.high[2]) / 2,
                           .black = a->black,
                           .white = a->white,
                           .fine_outline = a->surface};
    g_autoptr(tg__picture) still = NULL;
    TG_TRY(tg__picture_of_section(&still, &section, STILL_PIXELS));
    return tg__picture_png(&views->still_slice, still);
}

tg_status tg__analysis_views_make(tg__analysis_views *out, const tg_analysis *a)
{
    /* One thick lump is not to take up the whole scale. */
    const double top_sds = 3;
    const tg__thickness_summary *t = &a->found.thickness;
    double top_mm = fmin(t->greatest_mm, t->mean_mm + top_sds * t->sd_mm);
    out->scale = (tg__colour_scale){TG__SEQUENTIAL, 0, isnan(top_mm) ? 1 : top_mm};
    TG_TRY(make_surface(out, a));
    TG_TRY(make_highlights(out, &a->found));
    return a->mask ? make_slices(out, a) : TG_OK;
}

void tg__analysis_views_clear(tg__analysis_views *views)
{
    tg_mesh_free(views->surface);
    g_free(views->thickness_mm);
    g_bytes_unref(views->still);
    g_bytes_unref(views->still_slice);
    for (size_t i = 0; i < views->highlight_count; i++) {
        tg_mesh_free(views->highlights[i].mesh);
        g_array_unref(views->highlights[i].places);
    }
    for (int axis = 0; axis < 3; axis++) {
        g_clear_pointer(&views->stacks[axis].pictures, g_ptr_array_unref);
        g_clear_pointer(&views->stacks[axis].indices, g_array_unref);
    }
}
