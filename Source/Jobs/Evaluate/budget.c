/* Where the error comes from: the method's floor, its sensitivities, and what is left to the part.
 */
#include "Jobs/Evaluate/evaluation.h"

#include "Simulation/scanner.h"

enum {
    SMOOTHING_ITERATIONS = 20
};
static const double LEVEL_SHIFT = 0.05;

static tg__error_term error_of(const tg_method_result *result)
{
    const tg_surface_metrics *surface = &result->metrics.surface;
    return (tg__error_term){surface->signed_mean_mm,
                            hypot(surface->signed_mean_mm, surface->signed_sd_mm)};
}

static tg_status scan_perfect_part(tg_volume **out, const tg_evaluation *e)
{
    const tg__findings *f = &e->findings;
    tg__scanner scanner = {f->background, f->material, .noise_sd = f->noise_sd,
                           .noise_correlation = e->edges->noise.correlation,
                           .type = e->scan->volume->type};
    for (int axis = 0; axis < 3; axis++)
        scanner.blur_voxels[axis] = sqrt(MAX(pow(e->edges->blur_voxels[axis], 2) - 1.0 / 12, 0));
    g_autoptr(tg_volume) occupancy = NULL;
    TG_TRY(tg__occupancy(&occupancy, e->reference->mesh, e->scan->grid, 0));
    return tg__simulate_scan(out, occupancy, &scanner);
}

/* The simulated part lies where the posed reference does, so its true pose is no move at all. */
static tg_status find_floor(tg__budget *budget, const tg_evaluation *e)
{
    tg_evaluate_options options = e->findings.options;
    tg_segment_options segment = e->findings.segment;
    tg_align_options align = e->findings.align;
    options.method_count = 1;
    options.segment = &segment;
    options.align = &align;
    /* The simulation has two materials, and the blur and noise that denoising left. */
    segment.classes = segment.material = 0;
    segment.denoise_mm = 0;
    segment.dark = e->findings.dark;
    align.kind = align.kind <= TG_ALIGN_VTK_ICP ? align.kind : TG_ALIGN_NONE;
    g_autoptr(tg_evaluation) perfect = NULL;
    tg_mesh *reference;
    TG_TRY(tg__evaluation_new(&perfect, &options));
    TG_TRY(scan_perfect_part(&perfect->owned_scan, e));
    TG_TRY(tg_mesh_copy(&reference, e->reference->mesh));
    TG_TRY(tg__evaluation_measure(perfect, perfect->owned_scan, reference));
    budget->floor = error_of(&perfect->findings.methods[0]);
    budget->floor_dice = perfect->findings.methods[0].metrics.voxel.dice;

    /* Measured to the surface, so that a pose which differs by a symmetry is no error. */
    g_auto(tg__deviation) off = {0};
    tg_surface_metrics metrics;
    TG_TRY(tg__deviation_of_test(&off, perfect->reference, e->reference));
    TG_TRY(tg__surface_metrics(&metrics, &off, &off, NAN, 100));
    budget->alignment.rms_mm = metrics.rmse_mm;
    return TG_OK;
}

/* How far the first method's surface moves when it is made another way. */
static tg_status vary(tg__error_term *out, tg_evaluation *e, double level_shift, int iterations)
{
    g_auto(tg__trial) trial = {0};
    g_auto(tg__deviation) moved = {0};
    const tg_evaluate_options *options = &e->findings.options;
    *out = (tg__error_term){NAN, NAN};
    TG_TRY(tg__trial_segment(&trial, e, options->methods[0], level_shift));
    TG_TRY(tg__trial_measure(&trial, e, options->smoothing, iterations));
    if (!trial.surface || !e->trials[0].surface)
        return TG_OK;
    TG_TRY(tg__deviation_of_test(&moved, trial.surface, e->trials[0].surface));
    memcpy(moved.areas_mm2, trial.of_part.areas_mm2, moved.count * sizeof *moved.areas_mm2);
    TG_TRY(tg__surface_metrics(&trial.result.metrics.surface, &moved, &moved, NAN, 100));
    *out = error_of(&trial.result);
    return TG_OK;
}

/* The mean overlap of the part with the reference, moved along or about each axis. */
static tg_status nudge(tg__nudges *nudges, const tg_evaluation *e, bool turning)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, e->reference->mesh->vertices, e->reference->mesh->vertex_count);
    for (int n = 0; n < TG__NUDGES; n++) {
        double size = n ? ldexp(turning ? 0.125 : tg__voxel_size_mm(e->scan->grid) / 8, n - 1) : 0;
        nudges->sizes[n] = size;
        nudges->dice[n] = nudges->jaccard[n] = e->footprint.inside ? 0 : NAN;
        for (int axis = 0; axis < 3 && e->footprint.inside; axis++) {
            g_autoptr(tg_mesh) moved = NULL;
            g_autoptr(tg__mask) mask = NULL;
            tg__vec by = {0};
            by.at[axis] = turning ? size * G_PI / 180 : size;
            tg_transform move = turning ? tg__rotation(by, tg__scale(tg__add(low, high), 0.5))
                                        : tg__translation(by);
            TG_TRY(tg__progress("nudging", (n + axis / 3.0) / TG__NUDGES));
            TG_TRY(tg_mesh_copy(&moved, e->reference->mesh));
            tg_mesh_transform(moved, &move);
            TG_TRY(tg__voxelise(&mask, moved, e->scan->grid));
            if (e->scan->outside)
                tg__mask_combine(mask, TG__AND_NOT, e->scan->outside);
            tg_voxel_metrics overlap =
                tg__voxel_metrics(mask, e->trials[0].segmented->mask, e->scan->scanned_voxels);
            nudges->dice[n] += overlap.dice / 3;
            nudges->jaccard[n] += overlap.jaccard / 3;
        }
    }
    return TG_OK;
}

static tg_status find_budget(tg__budget *b, tg_evaluation *e)
{
    const tg__findings *f = &e->findings;
    const tg__error_term unknown = {NAN, NAN};
    *b = (tg__budget){.measured = error_of(&f->methods[0]),
                      .floor = unknown,
                      .floor_dice = NAN,
                      .alignment = {0, f->verdict.pose_mm / 2}};
    b->undefined = !f->reference.closed    ? "an open reference has no inside to simulate"
                   : f->alignment.mismatch ? "the reference does not match the part"
                                           : NULL;
    if (!b->undefined) {
        tg_status status = find_floor(b, e);
        if (status == TG_ERROR_INPUT)
            b->undefined = "a perfect part could not be segmented at this contrast, blur and noise";
        else
            TG_TRY(status);
    }
    /* Biases add; what scatters about them adds in quadrature. */
    double scatter = pow(b->measured.rms_mm, 2) - pow(b->measured.signed_mm, 2) -
                     (pow(b->floor.rms_mm, 2) - pow(b->floor.signed_mm, 2));
    b->part.signed_mm = b->measured.signed_mm - b->floor.signed_mm;
    b->part.rms_mm = hypot(b->part.signed_mm, sqrt(MAX(scatter, 0)));

    int iterations = f->options.smoothing_iterations;
    tg__error_term lower, higher;
    TG_TRY(vary(&lower, e, -LEVEL_SHIFT, iterations));
    TG_TRY(vary(&higher, e, LEVEL_SHIFT, iterations));
    TG_TRY(vary(&b->smoothing, e, 0, iterations ? 0 : SMOOTHING_ITERATIONS));
    b->threshold = (tg__error_term){(lower.signed_mm - higher.signed_mm) / 2,
                                    (lower.rms_mm + higher.rms_mm) / 2};
    b->sensitivity_mm =
        tg__length(tg__vec_of(b->threshold.rms_mm, b->alignment.rms_mm, b->smoothing.rms_mm));
    TG_TRY(nudge(&b->shifts_mm, e, false));
    return nudge(&b->turns_degrees, e, true);
}

tg_status tg__evaluation_budget(tg_evaluation *e)
{
    /* Its trials are timed as one stage. */
    json_t *seconds = json_copy(e->seconds);
    double clock = e->clock;
    tg_status status = find_budget(&e->findings.budget, e);
    json_decref(e->seconds);
    e->seconds = seconds;
    e->clock = clock;
    tg__evaluation_lap(e, "budget");
    return status;
}
