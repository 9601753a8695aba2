/* The first method's verdict, worst patches, voids and walls. */
#include "Jobs/Evaluate/evaluation.h"

#include "Core/order.h"

enum {
    LISTED_PATCHES = 10,
    PART_MAP_VERTICES = 48000,
    REFERENCE_MAP_VERTICES = 24000
};
static const double LEVEL_DOUBT = 0.05, SAME_PART_SHARE = 0.7, EXACT_SHARE = 0.4;

static void find_uncertainty(tg_verdict *verdict, const tg_evaluation *e)
{
    double noise_mm, per_contrast_mm;
    tg__surface_sensitivity(&noise_mm, &per_contrast_mm, e->trials[0].segmented);
    verdict->noise_mm = 2 * noise_mm;
    verdict->level_mm = LEVEL_DOUBT * per_contrast_mm;
    verdict->pose_mm = fmax(e->findings.alignment.pose_error_mm, 0);
    verdict->uncertainty_mm =
        tg__length(tg__vec_of(verdict->noise_mm, verdict->level_mm, verdict->pose_mm));
}

/* Only a pose that was searched for can show that no pose fits. */
static bool is_another_part(const tg_evaluation *e)
{
    const tg__trial *trial = &e->trials[0];
    if (!trial->surface || isnan(e->findings.alignment.residual_mm))
        return false;
    /* Half of a broken part, or one buried in supports, still fits to the voxel. */
    double voxel_mm = tg__voxel_size_mm(e->scan->grid);
    if (tg__share_within(&trial->of_reference, voxel_mm) > EXACT_SHARE &&
        e->findings.alignment.residual_mm < voxel_mm / 2)
        return false;
    double of_reference = tg__share_within(&trial->of_reference, e->likeness_mm);
    double of_part = tg__share_within(&trial->of_part, e->likeness_mm);
    /* A wrong reference can hide in a corner of the part, with the rest taken for a holder. */
    bool is_hidden = trial->result.unmeasured_area_mm2 > e->findings.reference.area_mm2 / 2 &&
                     e->findings.alignment.residual_mm > voxel_mm;
    return !(of_reference >= SAME_PART_SHARE) || of_reference + of_part < 2 * SAME_PART_SHARE ||
           is_hidden;
}

/* `measured` with `areas` of its own, which are zero where the scan does not show the part as it
 * is. */
static tg_status keep_trusted(tg__deviation *trusted, float **areas, const tg__evidence *evidence,
                              const tg_evaluation *e)
{
    const tg_volume *scan = e->findings.scan;
    *trusted = *evidence->measured;
    TG_ALLOCATE(*areas, trusted->count);
    trusted->areas_mm2 = memcpy(*areas, trusted->areas_mm2, trusted->count * sizeof **areas);
    tg_transform to_index = tg__mm_to_index(&scan->grid);
    for (size_t v = 0; scan->slice_is_interpolated && v < trusted->count; v++) {
        int64_t voxel[3];
        if (tg__nearest_voxel(voxel, &scan->grid,
                              tg__apply(&to_index, tg__load(evidence->samples->vertices[v])).at) &&
            scan->slice_is_interpolated[voxel[2]])
            trusted->areas_mm2[v] = 0;
    }
    return tg__excuse_blur(trusted, evidence->samples, e->reference,
                           tg__surface_blur_mm(e->trials[0].segmented),
                           e->findings.options.tolerance_mm + e->findings.verdict.uncertainty_mm);
}

static double resolvable_mm2(const tg__findings *f)
{
    return f->edge_width_mm * f->edge_width_mm;
}

static tg_status give_verdict(tg_evaluation *e)
{
    tg__findings *f = &e->findings;
    const tg__trial *trial = &e->trials[0];
    const tg_surface_metrics *surface = &trial->result.metrics.surface;
    if (!f->alignment.mismatch && is_another_part(e))
        f->alignment.mismatch = TG_MISMATCH_OTHER_PART;
    if (isnan(f->options.tolerance_mm) || f->alignment.mismatch || surface->undefined) {
        f->verdict.reasons = g_new0(char *, 2);
        if (isnan(f->options.tolerance_mm))
            return TG_OK;
        f->verdict.kind = f->alignment.mismatch ? TG_VERDICT_FAIL : TG_VERDICT_INCONCLUSIVE;
        f->verdict.reasons[0] =
            f->alignment.mismatch
                ? tg_alignment_diagnosis(&f->alignment)
                : g_strdup_printf("There are no distances: %s.", surface->undefined);
        return TG_OK;
    }
    tg__deviation trusted[2];
    g_autofree float *part_areas = NULL, *reference_areas = NULL;
    const tg__evidence evidence[] = {
        {"part", trial->surface->samples, &trial->of_part, &trusted[0], surface->test_area_mm2},
        {"reference", e->reference->samples, &trial->of_reference, &trusted[1],
         surface->reference_area_mm2 + trial->result.unmeasured_area_mm2}};
    TG_TRY(keep_trusted(&trusted[0], &part_areas, &evidence[0], e));
    TG_TRY(keep_trusted(&trusted[1], &reference_areas, &evidence[1], e));
    return tg__judge(&f->verdict, evidence,
                     (tg__rule){f->options.tolerance_mm, f->options.pass_share, resolvable_mm2(f)});
}

tg_status tg__map_make(tg__map *map, const tg_mesh *samples, const tg__deviation *deviation,
                       size_t most_vertices, double limit_mm)
{
    g_autofree uint32_t *merged_into = NULL;
    g_autofree struct {
        float area, sum, peak;
    } *cells = NULL;
    TG_ALLOCATE(merged_into, samples->vertex_count);
    TG_TRY(tg__mesh_coarsen(&map->mesh, merged_into, samples, most_vertices));
    TG_ALLOCATE_ZEROS(cells, map->mesh->vertex_count);
    TG_ALLOCATE(map->deviations_mm, map->mesh->vertex_count);
    for (size_t v = 0; v < deviation->count; v++) {
        float distance = deviation->distances_mm[v], area = deviation->areas_mm2[v];
        if (merged_into[v] == TG__NO_VERTEX || area == 0)
            continue;
        __typeof__(cells) cell = &cells[merged_into[v]];
        cell->area += area;
        cell->sum += area * distance;
        cell->peak = fabsf(distance) > fabsf(cell->peak) ? distance : cell->peak;
    }
    for (size_t v = 0; v < map->mesh->vertex_count; v++)
        map->deviations_mm[v] = cells[v].area == 0                ? NAN
                                : fabsf(cells[v].peak) > limit_mm ? cells[v].peak
                                                                  : cells[v].sum / cells[v].area;
    return TG_OK;
}

void tg__map_clear(tg__map *map)
{
    tg_mesh_free(map->mesh);
    g_free(map->deviations_mm);
    g_free(map->thicknesses_mm);
    *map = (tg__map){0};
}

/* The spread is filled in up to `high`, or with 0 over a range of its own. Unmeasured places count
 * only on the reference, whose walls are known regardless. */
static tg_status measure_walls(tg__walls *walls, tg__map *map, const tg__search *surface,
                               bool everywhere, double high)
{
    size_t count = map->mesh->vertex_count;
    g_autofree float *areas = NULL;
    TG_ALLOCATE(areas, count);
    TG_ALLOCATE(map->thicknesses_mm, count);
    TG_TRY(tg__wall_thickness(map->thicknesses_mm, map->mesh, surface));
    tg__vertex_measures(areas, NULL, map->mesh);
    for (size_t v = 0; v < count; v++) {
        map->thicknesses_mm[v] =
            everywhere || !isnan(map->deviations_mm[v]) ? map->thicknesses_mm[v] : NAN;
        areas[v] = isnan(map->thicknesses_mm[v]) ? 0 : areas[v];
    }
    double found[4];
    tg__quantiles(found, map->thicknesses_mm, areas, count, (double[]){0.01, 0.05, 0.5, 0.95}, 4);
    *walls = (tg__walls){found[0], found[1], found[2], found[3],
                         .spread.high = high > 0 ? high : 1.5 * found[3]};
    tg__area_histogram(walls->spread.shares, TG__PLOT_BINS, 0, walls->spread.high,
                       map->thicknesses_mm, areas, count);
    return TG_OK;
}

static tg_status find_flaws(tg_evaluation *e)
{
    tg__findings *f = &e->findings;
    const tg__trial *trial = &e->trials[0];
    f->patches = g_array_new(false, false, sizeof(tg__patch));
    if (f->reference.closed)
        TG_TRY(tg__find_voids(&f->reference_voids, e->reference->mesh));
    if (!trial->surface)
        return TG_OK;
    TG_TRY(tg__find_patches(f->patches, trial->surface->samples, &trial->of_part, f->patch_limit_mm,
                            resolvable_mm2(f)));
    TG_TRY(tg__find_patches(f->patches, e->reference->samples, &trial->of_reference,
                            f->patch_limit_mm, resolvable_mm2(f)));
    tg__keep_worst_patches(f->patches, LISTED_PATCHES);
    return tg__find_voids(&f->voids, trial->surface->mesh);
}

static tg_status inspect_aspect(size_t aspect, void *payload)
{
    tg_evaluation *e = payload;
    tg__trial *trial = &e->trials[0];
    double limit_mm = e->findings.patch_limit_mm;
    if (aspect == 1)
        return find_flaws(e);
    if (aspect == 2)
        return tg__map_make(&e->reference_map, e->reference->samples, &trial->of_reference,
                            REFERENCE_MAP_VERTICES, limit_mm);
    return trial->surface ? tg__map_make(&trial->map, trial->surface->samples, &trial->of_part,
                                         PART_MAP_VERTICES, limit_mm)
                          : TG_OK;
}

tg_status tg__evaluation_inspect(tg_evaluation *e)
{
    tg__findings *f = &e->findings;
    find_uncertainty(&f->verdict, e);
    TG_TRY(give_verdict(e));
    f->patch_limit_mm =
        isnan(f->options.tolerance_mm)
            ? fmax(f->methods[0].metrics.surface.hausdorff95_mm, 0) + f->verdict.uncertainty_mm
            : f->options.tolerance_mm;
    TG_TRY(tg__parallel("inspecting", 3, inspect_aspect, e));
    TG_TRY(measure_walls(&f->reference_walls, &e->reference_map, e->reference->search, true, 0));
    f->walls = (tg__walls){NAN, NAN, NAN, NAN, .spread.high = NAN};
    if (e->trials[0].surface)
        TG_TRY(measure_walls(&f->walls, &e->trials[0].map, e->trials[0].surface->search, false,
                             f->reference_walls.spread.high));
    tg__evaluation_lap(e, "inspect");
    return f->options.budget ? tg__evaluation_budget(e) : TG_OK;
}
