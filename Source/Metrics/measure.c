/* Two objects as they lie: masks or meshes, in any mix and on any grids. */
#include "Metrics/measure.h"

#include "Geometry/field.h"
#include "Geometry/labels.h"

enum {
    LEAST_SAMPLES = 30000,
    FEW_TRIANGLES = 500,
    MANY_TRIANGLES = 200000,
    MESH_GRID_VOXELS = 1 << 26
};
static const double MOST_SHARED_VOXELS = 0x1p35;

void tg_metrics_options_init(tg_metrics_options *options)
{
    *options =
        (tg_metrics_options){TG_METRICS_OPTIONS_VERSION, .tolerance_mm = NAN, .percentile = 99};
}

tg_status tg__operand_of_mask(tg__operand *out, tg__mask *mask)
{
    *out = (tg__operand){mask, .closed = true};
    tg_mesh *mesh;
    TG_TRY(tg__isosurface(&mesh, mask, NULL));
    bool middling = mesh->triangle_count >= FEW_TRIANGLES && mesh->triangle_count < MANY_TRIANGLES;
    return middling ? tg__surface_with_centres(&out->surface, mesh)
                    : tg__surface_new(&out->surface, mesh, LEAST_SAMPLES);
}

tg_status tg__operand_init(tg__operand *out, const tg_object *object, const int64_t *labels,
                           size_t label_count)
{
    *out = (tg__operand){0};
    if (object->labels) {
        TG_TRY(tg__mask_from_labels(&out->mask, object->labels, label_count ? labels[0] : 0));
        for (size_t i = 1; i < label_count; i++) {
            g_autoptr(tg__mask) more = NULL;
            TG_TRY(tg__mask_from_labels(&more, object->labels, labels[i]));
            tg__mask_combine(out->mask, TG__OR, more);
        }
        return tg__operand_of_mask(out, out->mask);
    }
    g_autoptr(tg__edges) edges = NULL;
    tg_mesh *mesh;
    TG_TRY(tg__edges_find(&edges, object->mesh));
    out->closed = edges->is_closed;
    TG_TRY(tg_mesh_copy(&mesh, object->mesh));
    return tg__surface_new(&out->surface, mesh, LEAST_SAMPLES);
}

void tg__operand_clear(tg__operand *operand)
{
    g_clear_pointer(&operand->mask, tg__mask_free);
    g_clear_pointer(&operand->surface, tg__surface_free);
}

bool tg__shared_grid(tg_grid *grid, const tg__operand *const *operands, size_t count,
                     double mesh_voxels)
{
    const tg__mask *mask = NULL;
    for (size_t i = 0; i < count && !mask; i++)
        mask = operands[i]->mask;
    tg__vec low = {{INFINITY, INFINITY, INFINITY}}, high = tg__scale(low, -1);
    *grid = mask ? mask->grid : tg_grid_make(0, 0, 0, 1);
    tg_transform to_index = tg__mm_to_index(grid);
    for (size_t i = 0; i < count; i++)
        tg__points_enclose(&low, &high, operands[i]->surface->mesh->vertices,
                           operands[i]->surface->mesh->vertex_count, &to_index);
    tg__vec extent = tg__sub(high, low);
    double fine =
        MAX(cbrt(extent.x * extent.y * extent.z / mesh_voxels), tg__length(extent) / 4096);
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

static bool lies_on(const tg__operand *operand, const tg_grid *grid)
{
    return operand->mask && tg__grids_match(&operand->mask->grid, grid);
}

tg_status tg__operand_voxels(tg__mask **out, const tg__operand *operand, const tg_grid *grid)
{
    if (!operand->mask)
        return tg__voxelise(out, operand->surface->mesh, grid);
    return lies_on(operand, grid) ? tg__mask_copy(out, operand->mask)
                                  : tg__mask_resample(out, operand->mask, grid);
}

static tg_status measure_voxels(tg_voxel_metrics *out, const tg__operand *const sides[2])
{
    tg_grid grid;
    bool closed = sides[0]->closed && sides[1]->closed,
         has_scan_grid = sides[0]->mask || sides[1]->mask;
    if (!closed || !tg__shared_grid(&grid, sides, 2, MESH_GRID_VOXELS)) {
        *out = tg__no_voxel_metrics(closed ? "the two lie too far apart to share a grid"
                                           : "an open mesh has no inside");
        return TG_OK;
    }
    g_autoptr(tg__mask) reference = NULL, test = NULL;
    if (!lies_on(sides[0], &grid))
        TG_TRY(tg__operand_voxels(&reference, sides[0], &grid));
    if (!lies_on(sides[1], &grid))
        TG_TRY(tg__operand_voxels(&test, sides[1], &grid));
    *out = tg__voxel_metrics(reference ? reference : sides[0]->mask, test ? test : sides[1]->mask,
                             tg__grid_voxels(&grid));
    if (!has_scan_grid) {
        out->true_negatives = -1;
        out->specificity = out->foreground_share = NAN;
        out->undefined = "two meshes have no background to count";
    }
    return TG_OK;
}

tg_status tg__measure(tg_metrics *out, tg__deviation *of_reference, tg__deviation *of_test,
                      const tg__operand *reference, const tg__operand *test,
                      const tg_metrics_options *options)
{
    TG_TRY(tg__deviation_of_test(of_test, test->surface, reference->surface));
    TG_TRY(tg__deviation_of_reference(of_reference, reference->surface, test->surface));
    TG_TRY(tg__surface_metrics(&out->surface, of_test, of_reference, options->tolerance_mm,
                               options->percentile));
    return measure_voxels(&out->voxel, (const tg__operand *[]){reference, test});
}

typedef struct side {
    const tg_object *object;
    int64_t label;
    tg__operand *operand;
} side;

static tg_status prepare_side(size_t index, void *payload)
{
    const side *s = (side *)payload + index;
    return tg__operand_init(s->operand, s->object, &s->label, 1);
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
    g_auto(tg__operand) first = {0}, second = {0};
    g_auto(tg__deviation) of_reference = {0}, of_test = {0};
    side sides[] = {{reference, options->label, &first}, {test, options->label, &second}};
    TG_TRY(tg__parallel(NULL, 2, prepare_side, sides));
    return tg__measure(out, &of_reference, &of_test, &first, &second, options);
}

tg_status tg_labels_list(int64_t **out, size_t *count, const tg_object *reference,
                         const tg_object *test)
{
    *out = NULL;
    g_autoptr(GArray) all = tg__labels_new();
    if (reference->labels)
        TG_TRY(tg__labels_add_volume(all, reference->labels));
    if (test->labels)
        TG_TRY(tg__labels_add_volume(all, test->labels));
    *out = g_array_steal(all, count);
    return TG_OK;
}

void tg_labels_free(int64_t *labels)
{
    g_free(labels);
}
