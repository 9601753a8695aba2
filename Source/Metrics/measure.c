/* Two objects as they lie: masks or meshes, in any mix and on any grids. */
#include "Geometry/field.h"
#include "Metrics/deviation.h"

enum {
    LEAST_SAMPLES = 30000,
    MESH_GRID_VOXELS = 1 << 26
};
static const double MOST_SHARED_VOXELS = 0x1p35;

void tg_metrics_options_init(tg_metrics_options *options)
{
    *options =
        (tg_metrics_options){TG_METRICS_OPTIONS_VERSION, .tolerance_mm = NAN, .percentile = 99};
}

typedef struct side {
    const tg_object *object;
    int64_t label;
    tg__mask *mask; /* of a label volume, on its own grid */
    tg__surface *surface;
    bool closed;
} side;

static tg_status prepare_side(size_t index, void *payload)
{
    side *s = (side *)payload + index;
    tg_mesh *mesh;
    s->closed = true;
    if (s->object->labels) {
        TG_TRY(tg__mask_from_labels(&s->mask, s->object->labels, s->label));
        TG_TRY(tg__isosurface(&mesh, s->mask, NULL));
    } else {
        g_autoptr(tg__edges) edges = NULL;
        TG_TRY(tg__edges_find(&edges, s->object->mesh));
        TG_TRY(tg__mesh_is_closed(&s->closed, s->object->mesh, edges));
        TG_TRY(tg_mesh_copy(&mesh, s->object->mesh));
    }
    return tg__surface_new(&s->surface, mesh, LEAST_SAMPLES);
}

/* The reference's grid, else the test's, else a fine one; grown until it holds both objects. */
static bool choose_grid(tg_grid *grid, const side sides[2])
{
    const tg__mask *mask = sides[0].mask ? sides[0].mask : sides[1].mask;
    tg__vec low = {{INFINITY, INFINITY, INFINITY}}, high = tg__scale(low, -1);
    *grid = mask ? mask->grid : tg_grid_make(0, 0, 0, 1);
    tg_transform to_index = tg__mm_to_index(grid);
    for (int i = 0; i < 2; i++)
        tg__points_enclose(&low, &high, sides[i].surface->mesh->vertices,
                           sides[i].surface->mesh->vertex_count, &to_index);
    tg__vec extent = tg__sub(high, low);
    double fine =
        MAX(cbrt(extent.x * extent.y * extent.z / MESH_GRID_VOXELS), tg__length(extent) / 4096);
    tg__box box;
    double voxels = 1;
    for (int axis = 0; axis < 3; axis++) {
        double from = mask ? MIN(ceil(low.at[axis]), 0) : 0;
        double to = mask ? MAX(floor(high.at[axis]) + 1, (double)grid->size[axis])
                         : ceil(extent.at[axis] / fine) + 1;
        if (!((voxels *= to - from) < MOST_SHARED_VOXELS))
            return false;
        box.low[axis] = (int64_t)from;
        box.high[axis] = (int64_t)to;
        if (!mask) {
            grid->spacing_mm[axis] = fine;
            grid->origin_mm[axis] = low.at[axis] + fine / 2;
        }
    }
    *grid = tg__grid_cropped(grid, &box);
    return true;
}

static tg_status measure_voxels(tg_voxel_metrics *out, side sides[2])
{
    tg_grid grid;
    bool closed = sides[0].closed && sides[1].closed,
         has_scan_grid = sides[0].mask || sides[1].mask;
    if (!closed || !choose_grid(&grid, sides)) {
        *out = tg__no_voxel_metrics(closed ? "the two lie too far apart to share a grid"
                                           : "an open mesh has no inside");
        return TG_OK;
    }
    for (side *s = sides; s < sides + 2; s++) {
        if (s->mask && tg__grids_match(&s->mask->grid, &grid))
            continue;
        g_autoptr(tg__mask) own = g_steal_pointer(&s->mask);
        TG_TRY(own ? tg__mask_resample(&s->mask, own, &grid)
                   : tg__voxelise(&s->mask, s->surface->mesh, &grid));
    }
    *out = tg__voxel_metrics(sides[0].mask, sides[1].mask, tg__grid_voxels(&grid));
    if (!has_scan_grid) {
        out->true_negatives = -1;
        out->specificity = out->foreground_share = NAN;
        out->undefined = "two meshes have no background to count";
    }
    return TG_OK;
}

static tg_status measure_sides(tg_metrics *out, side sides[2], const tg_metrics_options *options)
{
    g_auto(tg__deviation) of_test = {0}, of_reference = {0};
    TG_TRY(tg__parallel(NULL, 2, prepare_side, sides));
    TG_TRY(tg__deviation_of_test(&of_test, sides[1].surface, sides[0].surface));
    TG_TRY(tg__deviation_of_reference(&of_reference, sides[0].surface, sides[1].surface));
    TG_TRY(tg__surface_metrics(&out->surface, &of_test, &of_reference, options->tolerance_mm,
                               options->percentile));
    return measure_voxels(&out->voxel, sides);
}

tg_status tg__check_tolerance(double tolerance_mm, double percentile)
{
    if (tolerance_mm <= 0 || isinf(tolerance_mm))
        return tg__fail(TG_ERROR_ARGUMENT, "--tolerance is a distance in mm above 0, not %g",
                        tolerance_mm);
    if (!(percentile > 0 && percentile <= 100))
        return tg__fail(TG_ERROR_ARGUMENT, "--percentile is above 0 and at most 100, not %g",
                        percentile);
    return TG_OK;
}

tg_status tg_measure(tg_metrics *out, const tg_object *reference, const tg_object *test,
                     const tg_metrics_options *options)
{
    tg_metrics_options defaults;
    tg_metrics_options_init(&defaults);
    options = options ? options : &defaults;
    TG_TRY(tg__check_version(options->version, TG_METRICS_OPTIONS_VERSION, "tg_metrics_options"));
    TG_TRY(tg__check_tolerance(options->tolerance_mm, options->percentile));
    if (!reference->labels == !reference->mesh || !test->labels == !test->mesh)
        return tg__fail(TG_ERROR_ARGUMENT, "an object is either a label volume or a mesh");
    side sides[] = {{.object = reference, .label = options->label},
                    {.object = test, .label = options->label}};
    tg_status status = measure_sides(out, sides, options);
    for (int i = 0; i < 2; i++) {
        tg__mask_free(sides[i].mask);
        tg__surface_free(sides[i].surface);
    }
    return status;
}

tg_status tg_labels_list(int64_t **out, size_t *count, const tg_object *reference,
                         const tg_object *test)
{
    *out = NULL;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(int64_t));
    const tg_volume *volumes[] = {reference->labels, test->labels};
    for (int i = 0; i < 2; i++) {
        g_autoptr(GArray) found = NULL;
        if (volumes[i])
            TG_TRY(tg__volume_labels(&found, volumes[i]));
        for (guint next = 0, at = 0; found && next < found->len; next++) {
            int64_t label = g_array_index(found, int64_t, next);
            while (at < all->len && g_array_index(all, int64_t, at) < label)
                at++;
            if (at == all->len || g_array_index(all, int64_t, at) != label)
                g_array_insert_val(all, at, label);
        }
    }
    *out = g_array_steal(all, count);
    return TG_OK;
}

void tg_labels_free(int64_t *labels)
{
    g_free(labels);
}
