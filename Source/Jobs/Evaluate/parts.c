/* The verdict on one part, from all its findings. */
#include "Geometry/annotations.h"
#include "Jobs/Evaluate/dimensions.h"

#include "Core/options.h"
#include "Inspection/interior.h"
#include "Inspection/uncertainty.h"

/* Another part has less than this share of each surface near the other. */
static const double SAME_PART_SHARE = 0.7;
/* In voxels: a reference that moved by less than the first lies in the scan's frame, and one that
 * deviates by less than the second on average shares the scan's very noise. */
static const double SAME_FRAME = 0.5, SAME_SURFACE = 0.005;

/* Only a pose that was searched for can show that no pose fits. */
static bool is_another_part(const tg__part *part, const tg__measurement *m,
                            const tg__placed *placed)
{
    double resolution_mm = m->specimen->resolution_mm;
    if (!(part->alignment.residual_mm > resolution_mm / 2))
        return false;
    double near_mm = tg__likeness_mm(placed->nominal->target, resolution_mm);
    return MAX(tg__share_within(&m->comparison.nominal.deviation, near_mm),
               tg__share_within(&m->comparison.part.deviation, near_mm)) < SAME_PART_SHARE;
}

/* Whether the reference shows the scanned object itself, whose cracks and pores are no faults. */
static bool is_own_likeness(const tg__part *part, const tg__measurement *m, const tg__setup *setup)
{
    const tg__ct *ct = setup->located.ct;
    double voxel_mm = m->specimen->resolution_mm;
    bool lies_as_scanned =
        tg__distance(part->centre, setup->placed->nominal->target->centre) < SAME_FRAME * voxel_mm;
    return setup->placed->nominal->is_scanned ||
           (ct && lies_as_scanned &&
            ((ct->correction && ct->correction->is_embedded) ||
             part->surface.mean_distance_mm < SAME_SURFACE * voxel_mm));
}

static tg_status judge_interior(tg__reasons *reasons, tg__part *part, const tg__measurement *m,
                                const tg__setup *setup, const tg_evaluate_options *o)
{
    const tg__placed *placed = setup->placed;
    tg__interior_rule rule = {o->tolerance_mm,
                              o->max_pore_mm,
                              o->max_porosity_percent,
                              o->min_wall_mm,
                              o->excerpt || is_own_likeness(part, m, setup),
                              m->streaked_share > 0,
                              o->outer};
    /* With only a plan, a crack must still fail the part. */
    rule.tolerance_mm = isnan(o->tolerance_mm) && o->plan ? INFINITY : o->tolerance_mm;
    part->interior_rule = rule;
    if (part->defects)
        tg__judge_defects(reasons, part->defects, placed, rule);
    tg__judge_pores(reasons, part->porosity, m->specimen, placed, rule);
    if (m->streaked_share > 1 - o->pass_share && !isnan(rule.tolerance_mm))
        tg__reason(
            reasons, o->partial || rule.has_own_flaws ? TG_VERDICT_NONE : TG_VERDICT_INCONCLUSIVE,
            "Streaks from a dense insert hide %.1f%% of the part's volume. A harder beam, or "
            "another pose, would show it.",
            100 * m->streaked_share);
    if (m->comparison.inside_mm2 > 0 && !o->outer && !isnan(o->tolerance_mm))
        tg__reason(
            reasons, placed->solid ? TG_VERDICT_FAIL : TG_VERDICT_INCONCLUSIVE,
            tg__worded("The part is hollow or has infill, with %.4g mm² of surface where the "
                       "reference has none. To judge the outside only, give --outer."),
            m->comparison.inside_mm2);
    return isnan(o->min_wall_mm)
               ? TG_OK
               : tg__judge_walls(&part->thinnest_wall, reasons, &m->comparison.part, m->specimen,
                                 placed, o->min_wall_mm);
}

static tg_status find_reasons(tg__reasons *reasons, tg__part *part, tg__measurement *m,
                              const tg__setup *setup, const tg_evaluate_options *options)
{
    const tg__placed *placed = setup->placed;
    const tg__ct *ct = setup->located.ct;
    if (m->specimen) {
        /* Such a reference was made at the threshold that the user gives. */
        if (ct)
            TG_TRY(tg__ct_add_uncertainty(m->specimen, ct, &m->part,
                                          (options->excerpt || placed->nominal->is_scanned) &&
                                              !isnan(ct->options->threshold)));
        TG_TRY(tg__find_uncertainty(&part->verdict, &m->comparison, m->specimen, placed,
                                    part->alignment.pose_error_mm, options->tolerance_mm));
        if (options->partial)
            tg__leave_out_unseen(&m->comparison, part->verdict.uncertainty_mm,
                                 options->tolerance_mm);
        part->coverage = tg__coverage(&m->comparison);
        if (!part->alignment.mismatch && is_another_part(part, m, placed))
            part->alignment.mismatch = TG_MISMATCH_OTHER_PART;
        TG_TRY(judge_interior(reasons, part, m, setup, options));
    }
    TG_TRY(tg__judge_dimensions(part, reasons, m, placed, options));
    if (isnan(options->tolerance_mm))
        return TG_OK;
    if (m->comparison.part.due_mm2 > 0)
        return tg__judge_form_beside_profiles(reasons, part, m, placed, options);
    tg__reason(reasons, TG_VERDICT_INCONCLUSIVE, "There are no distances: %s.",
               part->surface.undefined);
    return TG_OK;
}

/* A diagnosis explains a verdict, and goes if that is a pass. */
static void conclude(tg__part *part, tg__reasons *reasons, const tg__ct *ct)
{
    if (tg__gravest(reasons) == TG_VERDICT_PASS) {
        if (part->alignment.mismatch == TG_MISMATCH_MIRRORED)
            tg__reason(
                reasons, TG_VERDICT_NONE,
                "The reference's mirror image fits better, by less than the tolerance. Check "
                "left against right.");
        part->alignment.mismatch = TG_MISMATCH_NONE;
    }
    if (tg__gravest(reasons) == TG_VERDICT_INCONCLUSIVE && ct && ct->correction &&
        ct->correction->cone && ct->correction->cone->smears_faces)
        tg__reason(reasons, TG_VERDICT_NONE,
                   "Faces lie nearly level in the scan, where a cone beam smears them. Tilt the "
                   "part by 20 degrees or more.");
    if (part->alignment.mismatch == TG_MISMATCH_MIRRORED && ct &&
        tg__volume_lacks_handedness(ct->volume))
        tg__reason(
            reasons, TG_VERDICT_NONE, "%s",
            tg__worded(
                "The scan's files state no handedness: if the part is right, give --flip z."));
    g_autofree char *diagnosis = tg_alignment_diagnosis(&part->alignment);
    tg__conclude(&part->verdict, reasons, diagnosis);
}

tg_status tg__add_part(GArray *parts, tg__measurement *m, const tg__setup *setup,
                       const tg_evaluate_options *options)
{
    const tg__placed *placed = setup->placed;
    g_auto(tg__reasons) reasons = {0};
    g_array_set_size(parts, parts->len + 1);
    tg__part *part = &g_array_index(parts, tg__part, parts->len - 1);
    *part = (tg__part){setup->located.alignment,
                       tg__apply(&placed->to_specimen, placed->nominal->target->centre),
                       m->result.metrics.surface,
                       .verdict = {TG_VERDICT_NONE, NULL, NAN, NAN, NAN, NAN},
                       .porosity = g_steal_pointer(&m->porosity),
                       .defects = g_steal_pointer(&m->defects)};
    /* Only the first part's voxels are shown. */
    if (part->porosity && parts->len > 1) {
        g_clear_pointer(&part->porosity->pore_voxels, tg__mask_free);
        g_clear_pointer(&part->porosity->inclusion_voxels, tg__mask_free);
    }
    TG_TRY(find_reasons(&reasons, part, m, setup, options));
    conclude(part, &reasons, setup->located.ct);
    return TG_OK;
}

void tg__part_clear(void *element)
{
    tg__part *part = element;
    g_strfreev(part->verdict.reasons);
    tg__dimensions_free(part->dimensions);
    tg__porosity_free(part->porosity);
    g_clear_pointer(&part->defects, g_array_unref);
}

tg_status tg__move_to_datums(tg__setup *setup, tg__measurement *m,
                             const tg_evaluate_options *options)
{
    tg__located *located = &setup->located;
    TG_TRY(tg__align_to_datums(&located->alignment, m, setup->placed, options));
    located->pose.to_reference = tg__inverse(located->alignment.reference_to_scan);
    tg__measurement_clear(m);
    return tg__setup_place(setup, setup->placed->nominal);
}
