/* Two objects as they lie: masks or meshes, in any mix and on any grids. */
#include "Metrics/measure.h"

#include "Geometry/annotations.h"
#include "Geometry/field.h"
#include "Geometry/labels.h"
#include "Metrics/borders.h"
#include "Metrics/lesions.h"

enum {
    LEAST_SAMPLES = 30000, /* on a surface: its 95th percentile then steadies to about 1% */
    /* Between these, a mask's vertices and triangle centres sample it well enough. Fewer need
     * splitting, and for more the vertices alone will do. */
    FEW_TRIANGLES = 500,
    MANY_TRIANGLES = 200000,
    MESH_GRID_VOXELS = 1 << 26 /* for two meshes' overlap: Dice to about four decimals */
};
static const double MOST_SHARED_VOXELS = 0x1p35; /* 4 GB for a mask */

tg_status tg__operand_add_surface(tg__operand *operand)
{
    if (operand->surface)
        return TG_OK;
    tg_mesh *mesh;
    TG_TRY(tg__isosurface(&mesh, operand->mask, NULL));
    bool middling = mesh->triangle_count >= FEW_TRIANGLES && mesh->triangle_count < MANY_TRIANGLES;
    return middling ? tg__surface_with_centres(&operand->surface, mesh)
                    : tg__surface_new(&operand->surface, mesh, LEAST_SAMPLES);
}

bool tg__operand_is_empty(const tg__operand *operand)
{
    if (operand->surface)
        return !(tg__mesh_area(operand->surface->mesh) > 0);
    return !operand->mask || !tg__mask_count(operand->mask);
}

static tg_status merge_labels(tg__mask **out, bool *known, const tg_volume *labels,
                              char *const *words)
{
    bool unused;
    TG_TRY(tg__mask_of_label(out, known ? known : &unused, labels, *words));
    for (size_t i = 1; *words && words[i]; i++) {
        g_autoptr(tg__mask) more = NULL;
        TG_TRY(tg__mask_of_label(&more, known ? known + i : &unused, labels, words[i]));
        tg__mask_combine(*out, TG__OR, more);
    }
    return TG_OK;
}

tg_status tg__operand_init(tg__operand *out, bool *known, const tg_object *object,
                           const tg__label_set *set)
{
    const tg__annotations *annotations = tg__annotations_of(object->labels);
    *out = (tg__operand){.closed = true, .is_cropped = annotations && annotations->is_cropped};
    if (object->labels)
        return merge_labels(&out->mask, *set->words ? known : NULL, object->labels, set->words);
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

/* Its surface's vertices, or without one the corners of the box that its voxels fill. */
static void enclose(tg__vec *low, tg__vec *high, const tg__operand *operand,
                    const tg_transform *to_index)
{
    if (operand->surface) {
        const tg_mesh *mesh = operand->surface->mesh;
        tg__points_enclose(low, high, mesh->vertices, mesh->vertex_count, to_index);
        return;
    }
    tg__box box = tg__mask_bounds(operand->mask, 0, operand->mask->grid.size[2]);
    tg_transform across = tg__then(tg__index_to_mm(&operand->mask->grid), *to_index);
    float corners[8][3];
    for (int i = 0; i < 8 * 3; i++)
        corners[i / 3][i % 3] = (float)(i / 3 >> i % 3 & 1 ? box.high : box.low)[i % 3] - 0.5F;
    tg__points_enclose(low, high, corners, tg__box_voxels(&box) ? 8 : 0, &across);
}

/* A Segmentation leaves out its empty frames. A mask with the same voxels stands for its source. */
static bool is_source_of(const tg__operand *whole, const tg__operand *cropped)
{
    const double rounding = 1e-3;
    return cropped->is_cropped &&
           tg__grid_voxels(&whole->mask->grid) > tg__grid_voxels(&cropped->mask->grid) &&
           fabs(tg__voxel_volume_mm3(&whole->mask->grid) /
                    tg__voxel_volume_mm3(&cropped->mask->grid) -
                1) < rounding;
}

bool tg__shared_grid(tg_grid *grid, const tg__operand *const *operands, size_t count,
                     double mesh_voxels)
{
    const tg__operand *first = NULL;
    for (size_t i = 0; i < count; i++)
        if (operands[i]->mask && (!first || is_source_of(operands[i], first)))
            first = operands[i];
    const tg__mask *mask = first ? first->mask : NULL;
    tg__vec low = {{INFINITY, INFINITY, INFINITY}}, high = tg__scale(low, -1);
    *grid = mask ? mask->grid : tg_grid_make(0, 0, 0, 1);
    tg_transform to_index = tg__mm_to_index(grid);
    for (size_t i = 0; i < count; i++)
        enclose(&low, &high, operands[i], &to_index);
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

/* Both sides' voxels on one grid; a side that lies on it already is borrowed. */
typedef struct voxel_pair {
    const tg__mask *masks[2];
    tg__mask *owned[2];
    const char *undefined; /* why there are none */
} voxel_pair;

static void voxel_pair_clear(voxel_pair *pair)
{
    tg__mask_free(pair->owned[0]);
    tg__mask_free(pair->owned[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(voxel_pair, voxel_pair_clear)

static tg_status pair_voxels(voxel_pair *out, const tg__operand *const sides[2])
{
    tg_grid grid;
    if (sides[0]->mask && lies_on(sides[1], &sides[0]->mask->grid))
        grid = sides[0]->mask->grid;
    else if (!sides[0]->closed || !sides[1]->closed)
        out->undefined = "an open mesh has no inside";
    else if (!tg__shared_grid(&grid, sides, 2, MESH_GRID_VOXELS))
        out->undefined = "the two lie too far apart to share a grid";
    for (int side = 0; side < 2 && !out->undefined; side++) {
        if (!lies_on(sides[side], &grid))
            TG_TRY(tg__operand_voxels(&out->owned[side], sides[side], &grid));
        out->masks[side] = out->owned[side] ? out->owned[side] : sides[side]->mask;
    }
    return TG_OK;
}

static tg_voxel_metrics count_overlap(const voxel_pair *pair, bool has_scan_grid)
{
    if (pair->undefined)
        return tg__no_voxel_metrics(pair->undefined);
    tg_voxel_metrics metrics =
        tg__voxel_metrics(pair->masks[0], pair->masks[1], tg__grid_voxels(&pair->masks[0]->grid));
    if (!has_scan_grid) {
        metrics.true_negatives = -1;
        metrics.specificity = metrics.foreground_share = NAN;
        metrics.undefined = "two meshes have no background to count";
    }
    return metrics;
}

static double volume_ml(const tg__operand *operand)
{
    if (operand->mask)
        return (double)tg__mask_count(operand->mask) * tg__voxel_volume_mm3(&operand->mask->grid) /
               1000;
    return operand->closed ? tg__mesh_volume(operand->surface->mesh) / 1000 : NAN;
}

static tg_status measure_as_monai(tg_score *out, const voxel_pair *pair, bool has_scan_grid,
                                  const tg_metrics_options *options)
{
    if (pair->undefined || !has_scan_grid)
        return tg__fail(TG_ERROR_INPUT,
                        "--convention monai measures between voxels, but %s; give masks, or leave "
                        "it out",
                        pair->undefined ? pair->undefined : "two meshes have none");
    tg_voxel_metrics *voxel = &out->metrics.voxel;
    if (voxel->true_positives + voxel->false_negatives == 0)
        voxel->dice = voxel->jaccard = NAN; /* MONAI's ignore_empty */
    return tg__border_metrics(&out->metrics.surface, &out->assd_mm, pair->masks[0], pair->masks[1],
                              options->tolerance_mm, options->percentile);
}

tg_status tg__measure(tg_score *out, tg__deviation *of_reference, tg__deviation *of_test,
                      const tg__operand *reference, const tg__operand *test,
                      const tg_metrics_options *options)
{
    *out = (tg_score){.convention = options->convention,
                      .reference_volume_ml = volume_ml(reference),
                      .test_volume_ml = volume_ml(test)};
    if (reference->surface && test->surface) {
        TG_TRY(tg__deviation_of_test(of_test, test->surface, reference->surface));
        TG_TRY(tg__deviation_of_reference(of_reference, reference->surface, test->surface));
    }
    g_auto(voxel_pair) pair = {0};
    bool has_scan_grid = reference->mask || test->mask;
    TG_TRY(pair_voxels(&pair, (const tg__operand *[]){reference, test}));
    out->metrics.voxel = count_overlap(&pair, has_scan_grid);
    if (options->convention == TG_CONVENTION_MONAI) {
        TG_TRY(measure_as_monai(out, &pair, has_scan_grid, options));
    } else {
        TG_TRY(tg__surface_metrics(&out->metrics.surface, of_test, of_reference,
                                   options->tolerance_mm, options->percentile));
        out->assd_mm = tg_assd_mm(&out->metrics.surface);
    }
    if (options->lesions && pair.undefined)
        return tg__fail(TG_ERROR_INPUT, "--lesions counts voxels, but %s; leave it out",
                        pair.undefined);
    return options->lesions ? tg__score_lesions(&out->lesions, pair.masks[0], pair.masks[1])
                            : TG_OK;
}
