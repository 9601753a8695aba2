/* One method: its part, the surface of that, and the distances that may be trusted. */
#include "Core/options.h"
#include "Jobs/Evaluate/evaluation.h"

/* A mask with this many times the faces that the scan's edges account for is noise. */
static const double NOISE_FACES = 12, ALWAYS_MESHED_FACES = 2e6;

tg_status tg__trial_segment(tg__trial *trial, const tg_evaluation *e, tg_method method,
                            double level_shift)
{
    const tg__footprint *reference = &e->footprint;
    TG_TRY(tg__segment(&trial->segmented, tg__evaluation_subject(e), method, level_shift,
                       reference->body));
    TG_TRY(tg__remove_foreign(&trial->foreign, &trial->touched, trial->segmented->mask, reference,
                              e->scan));
    trial->measured = trial;
    trial->result =
        (tg_method_result){method,
                           trial->segmented->level,
                           .volume_mm3 = NAN,
                           .area_mm2 = NAN,
                           .unmeasured_area_mm2 = NAN,
                           .foreign_volume_mm3 = (double)tg__mask_count(trial->foreign) *
                                                 tg__voxel_volume_mm3(e->scan->grid)};
    return TG_OK;
}

/* Past the outermost voxel centres lie only the faces that cap the surface. */
static void leave_out_hidden(tg__deviation *deviation, const tg_mesh *samples, const tg__scan *scan,
                             const tg__mask *touched)
{
    tg_transform to_index = tg__mm_to_index(scan->grid);
#pragma omp parallel for
    for (size_t v = 0; v < deviation->count; v++) {
        tg__vec at = tg__apply(&to_index, tg__load(samples->vertices[v]));
        int64_t voxel[3];
        bool seen = tg__nearest_voxel(voxel, scan->grid, at.at);
        for (int axis = 0; axis < 3; axis++)
            seen =
                seen && at.at[axis] > -0.25 && at.at[axis] < (double)scan->grid->size[axis] - 0.75;
        if (!seen || (scan->rim && tg__mask_get(scan->rim, voxel[0], voxel[1], voxel[2])) ||
            (touched && tg__mask_get(touched, voxel[0], voxel[1], voxel[2])))
            deviation->areas_mm2[v] = 0;
    }
}

/* A distance to a hidden face of the part says nothing of the part. */
static void leave_out_unmatched(tg__deviation *of_reference, const tg_mesh *part,
                                const tg__deviation *of_part)
{
#pragma omp parallel for
    for (size_t v = 0; v < of_reference->count; v++)
        for (int corner = 0; corner < 3 && of_reference->triangles[v] != TG__NO_TRIANGLE; corner++)
            if (of_part->areas_mm2[part->triangles[of_reference->triangles[v]][corner]] == 0)
                of_reference->areas_mm2[v] = 0;
}

/* Where an open reference ends, the part goes on with nothing to be compared to. */
static void leave_out_uncovered(tg__deviation *of_part, const tg_mesh *part,
                                const tg_mesh *reference, const bool *on_border)
{
#pragma omp parallel for
    for (size_t v = 0; v < of_part->count; v++) {
        const uint32_t *corners = reference->triangles[of_part->triangles[v]];
        if (!on_border[corners[0]] && !on_border[corners[1]] && !on_border[corners[2]])
            continue;
        double weights[3], inner = 0;
        tg__closest_on_triangle(weights, reference, of_part->triangles[v],
                                tg__load(part->vertices[v]));
        for (int corner = 0; corner < 3; corner++)
            inner += on_border[corners[corner]] ? 0 : weights[corner];
        if (inner == 0 && weights[0] * weights[1] * weights[2] == 0)
            of_part->areas_mm2[v] = 0;
    }
}

static double sum_of(const float *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static tg_status measure_distances(tg__trial *trial, const tg_evaluation *e)
{
    const tg_mesh *part = trial->surface->mesh;
    tg_method_result *result = &trial->result;
    TG_TRY(tg__deviation_of_test(&trial->of_part, trial->surface, e->reference));
    TG_TRY(tg__deviation_of_reference(&trial->of_reference, e->reference, trial->surface));
    leave_out_hidden(&trial->of_part, part, e->scan, trial->touched);
    leave_out_hidden(&trial->of_reference, e->reference->samples, e->scan, trial->touched);
    leave_out_unmatched(&trial->of_reference, part, &trial->of_part);
    if (e->on_open_border)
        leave_out_uncovered(&trial->of_part, part, e->reference->mesh, e->on_open_border);
    tg_surface_metrics *surface = &result->metrics.surface;
    TG_TRY(tg__surface_metrics(surface, &trial->of_part, &trial->of_reference,
                               e->findings.options.tolerance_mm, e->findings.options.percentile));
    result->unmeasured_area_mm2 =
        sum_of(e->reference->areas, trial->of_reference.count) - surface->reference_area_mm2;
    result->area_mm2 = sum_of(trial->surface->areas, part->vertex_count);
    result->volume_mm3 = tg__mesh_volume(part);
    if (!(surface->test_area_mm2 > 0 && surface->reference_area_mm2 > 0))
        *surface = tg__no_surface_metrics(
            "no surface of the part could be measured against the reference");
    return TG_OK;
}

tg_status tg__trial_measure(tg__trial *trial, tg_evaluation *e, tg_smoothing smoothing,
                            int iterations)
{
    const tg__mask *part = trial->segmented->mask;
    tg_metrics *metrics = &trial->result.metrics;
    metrics->voxel = e->footprint.inside
                         ? tg__voxel_metrics(e->footprint.inside, part, e->scan->scanned_voxels)
                         : tg__no_voxel_metrics("the reference is open, so it has no inside");
    double face_mm2 = pow(tg__finest_spacing_mm(&part->grid), 2);
    if ((double)tg__mask_count_faces(part) >
        MAX(NOISE_FACES * tg__cloud_area(e->edges->cloud) / face_mm2, ALWAYS_MESHED_FACES)) {
        metrics->surface =
            tg__no_surface_metrics(tg__worded("this method's mask is mostly noise; try --denoise"));
        return TG_OK;
    }
    tg__evaluation_lap(e, "overlap");
    g_autoptr(tg_mesh) mesh = NULL;
    TG_TRY(tg__segmented_surface(&mesh, trial->segmented));
    TG_TRY(tg_mesh_smooth(mesh, smoothing, iterations));
    tg__evaluation_lap(e, "surface");
    TG_TRY(tg__progress("measuring", 0));
    TG_TRY(tg__surface_new(&trial->surface, g_steal_pointer(&mesh), 0));
    TG_TRY(measure_distances(trial, e));
    tg__evaluation_lap(e, "distance");
    return TG_OK;
}

void tg__trial_clear(tg__trial *trial)
{
    tg__segmented_free(trial->segmented);
    tg__mask_free(trial->foreign);
    tg__mask_free(trial->touched);
    tg__surface_free(trial->surface);
    tg__deviation_clear(&trial->of_part);
    tg__deviation_clear(&trial->of_reference);
    tg__map_clear(&trial->map);
    *trial = (tg__trial){0};
}
