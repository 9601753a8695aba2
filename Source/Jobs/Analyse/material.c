/* The material of a scan, a mask or a mesh: as voxels, as a surface, and its pores. */
#include "Jobs/Analyse/analysis.h"

#include "Geometry/repair.h"
#include "Morphometry/scan_pores.h"
#include "Segmentation/methods.h"

/* A mesh gets about this many voxels in its box: 250 along each side of a cube. */
static const double MESH_VOXELS = 1.6e7;
/* A mask's surface is placed by its voxels after smoothing by this sigma. Without that, its steps
 * would add 8% to an oblique area. */
static const double MASK_SMOOTHING_VOXELS[] = {0.8, 0.8, 0.8};

static tg_status fill_from_mask(float *values, const tg__box *box, const void *mask)
{
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++) {
            const uint64_t *row = tg__mask_row(mask, y, z);
            for (uint64_t x = box->low[0]; x < (uint64_t)box->high[0]; x++)
                *values++ = (float)(int)(row[x / 64] >> (x % 64) & 1) - 0.5F;
        }
    return TG_OK;
}

/* What smoothing would all but erase keeps this much, so a thin sheet keeps its thickness. */
static const float LEAST_MAGNITUDE = 0.1F;

static tg_status fill_smoothed(float *values, const tg__box *box, const void *payload)
{
    const tg__mask *mask = payload;
    TG_TRY(tg__smooth_box(values, &(tg__field){fill_from_mask, mask}, &mask->grid, box,
                          MASK_SMOOTHING_VOXELS));
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++) {
            const uint64_t *row = tg__mask_row(mask, y, z);
            for (uint64_t x = box->low[0]; x < (uint64_t)box->high[0]; x++, values++)
                if ((*values > 0) != (row[x / 64] >> (x % 64) & 1))
                    *values = LEAST_MAGNITUDE;
        }
    return TG_OK;
}

static tg_status find_pores(tg_analysis *a, const tg__grey_part *part)
{
    g_autoptr(tg__mask) filled = NULL;
    TG_TRY(tg__mask_copy(&filled, a->mask));
    return tg__find_pores(&a->found.porosity, filled, part);
}

/* Sets the mask; for a scan also all that needs its grey values. */
static tg_status segment(tg_analysis *a, const tg_volume *volume, const tg_segment_options *options)
{
    tg__analysed *f = &a->found;
    g_autoptr(tg__scan) scan = NULL;
    g_autoptr(tg__edge_survey) edges = NULL;
    g_autoptr(tg__correction) correction = NULL;
    g_autoptr(tg__segmented) segmented = NULL;
    TG_TRY(tg__check_segment_options(options, f->method));
    TG_TRY(f->kind == TG__INPUT_MASK ? tg__scan_new(&scan, volume, options)
                                     : tg__upright_scan_new(&scan, volume, options));
    if (f->method != TG_METHOD_CLASSIFIER)
        TG_TRY(tg__survey_first_edges(&edges, scan, options, true));
    if (f->method == TG_METHOD_REFINED && !options->dark)
        TG_TRY(tg__correct(&correction, scan, edges, options));
    tg__subject subject = {scan, edges, options->dark, options, correction};
    TG_TRY(tg__segment(&segmented, subject, f->method, 0, NULL));
    if (!tg__mask_count(segmented->mask))
        return tg__fail_for_no_material(scan, options);
    TG_TRY(tg__mask_copy(&a->mask, segmented->mask));
    if (scan->outside) {
        TG_TRY(tg__mask_copy(&a->scanned, scan->outside));
        tg__mask_invert(a->scanned);
    }
    if (f->kind == TG__INPUT_MASK)
        return TG_OK;
    /* Slices show a little beyond the two typical values, so that noise and inclusions are seen. */
    double low = edges ? edges->low : tg__histogram_quantile(&scan->histogram, 0.01),
           high = edges ? edges->high : tg__histogram_quantile(&scan->histogram, 0.99);
    a->black = low - 0.15 * (high - low);
    a->white = high + 0.4 * (high - low);
    f->level = segmented->level;
    TG_TRY(tg__segmented_surface(&a->surface, segmented));
    f->volume_mm3 = tg__mesh_volume(a->surface);
    tg__grey_part part =
        edges ? tg__grey_part_of(scan, edges, correction, options->dark) : (tg__grey_part){0};
    TG_TRY(find_pores(a, &part));
    TG_TRY(tg__mask_move_onto(&a->mask, &volume->grid));
    TG_TRY(tg__mask_move_onto(&a->scanned, &volume->grid));
    if (!f->porosity)
        return TG_OK;
    TG_TRY(tg__mask_move_onto(&f->porosity->pore_voxels, &volume->grid));
    return tg__mask_move_onto(&f->porosity->inclusion_voxels, &volume->grid);
}

static tg_status take_labels(tg_analysis *a, const tg_analyse_options *options)
{
    const tg_segment_options *s = options->segment;
    TG_TRY(tg__mask_from_labels(&a->mask, a->volume, MAX(options->label, 0)));
    if (!tg__mask_count(a->mask))
        return tg__fail(TG_ERROR_INPUT,
                        "no voxel has that label; 'tomogauge info' shows the values");
    if (s->has_region || s->opening_voxels || s->closing_voxels || s->fill_holes ||
        s->largest_only || s->seed_count || s->denoise_mm > 0) {
        g_autoptr(tg_volume) binary = NULL;
        TG_TRY(tg__mask_to_volume(&binary, a->mask));
        g_clear_pointer(&a->mask, tg__mask_free);
        a->found.method = TG_METHOD_OTSU;
        TG_TRY(segment(a, binary, s));
    }
    a->found.volume_mm3 = (double)tg__mask_count(a->mask) * tg__voxel_volume_mm3(&a->mask->grid);
    TG_TRY(tg__isosurface(&a->surface, a->mask, &(tg__field){fill_smoothed, a->mask}));
    return find_pores(a, &(tg__grey_part){0});
}

static tg_status take_mesh(tg_analysis *a)
{
    tg__analysed *f = &a->found;
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg_mesh_copy(&a->surface, a->drawn));
    TG_TRY(tg__mesh_repair(&a->surface));
    TG_TRY(tg__mesh_weld(&a->drawn, &edges));
    tg_mesh_facts facts;
    TG_TRY(tg_mesh_describe(&facts, a->surface));
    f->volume_mm3 = facts.volume_mm3;
    if (!facts.closed || !(facts.volume_mm3 > 0))
        return TG_OK;
    tg__vec extent = tg__sub(tg__load_doubles(facts.high_mm), tg__load_doubles(facts.low_mm));
    /* A plate's or a wire's box has little volume, and the margins must not come to outweigh it. */
    const int margin_voxels = 2, most_along_side = 2000;
    double voxel_mm = fmax(cbrt(extent.x * extent.y * extent.z / MESH_VOXELS),
                           tg__length(extent) / most_along_side);
    f->grid = tg_grid_make(0, 0, 0, voxel_mm);
    for (int axis = 0; axis < 3; axis++) {
        f->grid.size[axis] = (int64_t)(extent.at[axis] / voxel_mm) + 1 + 2 * margin_voxels;
        f->grid.origin_mm[axis] = facts.low_mm[axis] - (margin_voxels - 0.5) * voxel_mm;
    }
    TG_TRY(tg__voxelise(&a->mask, a->surface, &f->grid));
    return tg__pores_of_mesh(&f->porosity, a->surface);
}

tg_status tg__find_material(tg_analysis *a, const tg_analyse_options *options)
{
    tg__analysed *f = &a->found;
    if (!a->volume) {
        f->kind = TG__INPUT_MESH;
        return take_mesh(a);
    }
    f->grid = a->volume->grid;
    f->notes = a->volume->notes;
    if (options->label >= 0 || (!options->method && !tg__options_name_a_level(options->segment) &&
                                tg__holds_labels(a->volume))) {
        f->kind = TG__INPUT_MASK;
        return take_labels(a, options);
    }
    f->kind = TG__INPUT_SCAN;
    TG_TRY(tg_method_choose(&f->method, options->method, options->segment));
    return segment(a, a->volume, options->segment);
}
