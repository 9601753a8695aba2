/* Where the error comes from: the method's floor, its sensitivities, and what is left to the part.
 */
#include "Jobs/Evaluate/evaluation.h"

#include "Simulation/scanner.h"

enum {
    SMOOTHING_ITERATIONS = 20
};
/* As a share of the contrast: what a level set by eye is off by. */
static const double LEVEL_SHIFT = 0.05;

static tg__error_term error_of(const tg_method_result *result)
{
    const tg_surface_metrics *surface = &result->metrics.surface;
    return (tg__error_term){surface->signed_mean_mm,
                            hypot(surface->signed_mean_mm, surface->signed_sd_mm)};
}

static tg_status scan_perfect_part(tg_volume **out, const tg__setup *setup, const tg__findings *f)
{
    const tg__ct *ct = setup->located.ct;
    tg__scanner scanner = {f->background, f->material, .noise_sd = f->noise_sd,
                           .noise_correlation = ct->edges->noise.correlation,
                           .type = ct->scan->volume->type};
    for (int axis = 0; axis < 3; axis++)
        scanner.blur_voxels[axis] = sqrt(MAX(pow(ct->edges->blur_voxels[axis], 2) - 1.0 / 12, 0));
    g_autoptr(tg_volume) occupancy = NULL;
    TG_TRY(tg__occupancy(&occupancy, setup->placed->solid, ct->scan->grid, 0));
    return tg__simulate_scan(out, occupancy, &scanner);
}

/* The simulated part lies where the placed nominal does, so its true pose is no move at all. */
static tg_status find_floor(tg__budget *budget, const tg__setup *setup, const tg__findings *f)
{
    tg_evaluate_options options = f->options;
    tg_segment_options segment = *options.segment;
    tg_align_options align = *options.align;
    options.segment = &segment;
    options.align = &align;
    options.ignore = NULL;
    /* The simulation has two materials, and the blur and noise that denoising left. */
    segment.classes = segment.material = 0;
    segment.denoise_mm = 0;
    segment.dark = f->dark;
    align.kind = align.kind <= TG_ALIGN_VTK_ICP ? align.kind : TG_ALIGN_NONE;
    g_auto(tg__input) scan = {0};
    g_autoptr(tg__nominal) nominal = NULL;
    g_auto(tg__setup) perfect = {0};
    g_auto(tg__measurement) m = {0};
    tg_mesh *solid;
    TG_TRY(scan_perfect_part(&scan.owned_volume, setup, f));
    scan.volume = scan.owned_volume;
    TG_TRY(tg_mesh_copy(&solid, setup->placed->solid));
    TG_TRY(tg__nominal_new(&nominal, solid, NULL));
    TG_TRY(tg__setup_make(&perfect, &scan, nominal, &options));
    TG_TRY(tg__measurement_segment(&m, &perfect, &options, options.methods[0], 0));
    TG_TRY(tg__measurement_finish(&m, &perfect, &options));
    budget->floor = error_of(&m.result);
    budget->floor_dice = m.result.metrics.voxel.dice;

    /* Measured to the surface, so that a pose which differs by a symmetry is no error. */
    g_auto(tg__deviation) off = {0};
    tg_surface_metrics metrics;
    tg__surface found = {.samples = perfect.placed->surface->samples,
                         .areas = perfect.placed->samples->areas};
    TG_TRY(tg__deviation_of_test(&off, &found, setup->placed->surface));
    TG_TRY(tg__surface_metrics(&metrics, &off, &off, NAN, 100));
    budget->alignment.rms_mm = metrics.rmse_mm;
    return TG_OK;
}

/* How far the first method's surface moves when it is made another way. */
static tg_status vary(tg__error_term *out, const tg__measurement *first, const tg__setup *setup,
                      tg_evaluate_options options, double level_shift, int iterations)
{
    g_auto(tg__measurement) m = {0};
    g_auto(tg__deviation) moved = {0};
    *out = (tg__error_term){NAN, NAN};
    options.smoothing_iterations = iterations;
    TG_TRY(tg__measurement_segment(&m, setup, &options, options.methods[0], level_shift));
    TG_TRY(tg__measurement_finish(&m, setup, &options));
    if (!m.specimen || !first->specimen)
        return TG_OK;
    TG_TRY(tg__deviation_of_test(&moved, m.specimen->surface, first->specimen->surface));
    memcpy(moved.areas_mm2, m.comparison.part.deviation.areas_mm2,
           moved.count * sizeof *moved.areas_mm2);
    TG_TRY(tg__surface_metrics(&m.result.metrics.surface, &moved, &moved, NAN, 100));
    *out = error_of(&m.result);
    return TG_OK;
}

/* The mean overlap of the part with the reference, moved along or about each axis. */
static tg_status nudge(tg__nudges *nudges, const tg__mask *part, const tg__setup *setup,
                       bool turning)
{
    const tg__scan *scan = setup->located.ct->scan;
    const tg_mesh *solid = setup->placed->solid;
    tg__vec centre = tg__apply(&setup->placed->to_specimen, setup->placed->nominal->target->centre);
    for (int n = 0; n < TG__NUDGES; n++) {
        double size = n ? ldexp(turning ? 0.125 : tg__voxel_size_mm(scan->grid) / 8, n - 1) : 0;
        nudges->sizes[n] = size;
        nudges->dice[n] = nudges->jaccard[n] = solid ? 0 : NAN;
        for (int axis = 0; axis < 3 && solid; axis++) {
            g_autoptr(tg_mesh) moved = NULL;
            g_autoptr(tg__mask) mask = NULL;
            tg__vec by = {0};
            by.at[axis] = turning ? size * G_PI / 180 : size;
            tg_transform move = turning ? tg__rotation(by, centre) : tg__translation(by);
            TG_TRY(tg__progress("nudging", (n + axis / 3.0) / TG__NUDGES));
            TG_TRY(tg_mesh_copy(&moved, solid));
            tg_mesh_transform(moved, &move);
            TG_TRY(tg__voxelise(&mask, moved, scan->grid));
            if (scan->outside)
                tg__mask_combine(mask, TG__AND_NOT, scan->outside);
            tg_voxel_metrics overlap = tg__voxel_metrics(mask, part, scan->scanned_voxels);
            nudges->dice[n] += overlap.dice / 3;
            nudges->jaccard[n] += overlap.jaccard / 3;
        }
    }
    return TG_OK;
}

tg_status tg__find_budget(tg__budget *b, const tg__measurement *first, const tg__setup *setup,
                          const tg__findings *f)
{
    if (!setup->located.ct)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "--budget simulates a CT scan; leave it out for a surface");
    const tg__error_term unknown = {NAN, NAN};
    *b = (tg__budget){.measured = error_of(&f->methods[0]),
                      .floor = unknown,
                      .floor_dice = NAN,
                      .alignment = {0, f->verdict.pose_mm / 2}};
    b->undefined = !f->reference.closed    ? "an open reference has no inside to simulate"
                   : f->alignment.mismatch ? "the reference does not match the part"
                                           : NULL;
    if (!b->undefined) {
        tg_status status = find_floor(b, setup, f);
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
    TG_TRY(vary(&lower, first, setup, f->options, -LEVEL_SHIFT, iterations));
    TG_TRY(vary(&higher, first, setup, f->options, LEVEL_SHIFT, iterations));
    TG_TRY(vary(&b->smoothing, first, setup, f->options, 0, iterations ? 0 : SMOOTHING_ITERATIONS));
    b->threshold = (tg__error_term){(lower.signed_mm - higher.signed_mm) / 2,
                                    (lower.rms_mm + higher.rms_mm) / 2};
    b->sensitivity_mm =
        tg__length(tg__vec_of(b->threshold.rms_mm, b->alignment.rms_mm, b->smoothing.rms_mm));
    TG_TRY(nudge(&b->shifts_mm, first->part.segmented->mask, setup, false));
    return nudge(&b->turns_degrees, first->part.segmented->mask, setup, true);
}
