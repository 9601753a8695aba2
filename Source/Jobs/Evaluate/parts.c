/* The verdict on one part, and the further copies of it that a scan holds. */
#include "Jobs/Evaluate/dimensions.h"

#include "Inspection/uncertainty.h"

enum {
    MOST_PARTS = 200
};
/* Another part has less than this share of each surface near the other. */
static const double SAME_PART_SHARE = 0.7;
/* A body is a copy if it has this share of the nominal's area, and this share of itself lies on the
 * nominal: half of a broken one will do. */
static const double LEAST_COPY_AREA = 0.25, LEAST_COPY_OVERLAP = 0.6;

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

tg_status tg__judge_part(tg__part *part, tg__reasons *reasons, tg__measurement *m,
                         const tg__placed *placed, const tg_evaluate_options *options)
{
    part->surface = m->result.metrics.surface;
    part->centre = tg__apply(&placed->to_specimen, placed->nominal->target->centre);
    part->verdict = (tg_verdict){TG_VERDICT_NONE, NULL, NAN, NAN, NAN, NAN};
    if (m->specimen) {
        part->coverage = tg__coverage(&m->comparison);
        TG_TRY(tg__find_uncertainty(&part->verdict, &m->comparison, m->specimen, placed,
                                    part->alignment.pose_error_mm, options->tolerance_mm));
        if (!part->alignment.mismatch && is_another_part(part, m, placed))
            part->alignment.mismatch = TG_MISMATCH_OTHER_PART;
    }
    TG_TRY(tg__judge_dimensions(part, reasons, m, placed, options));
    if (isnan(options->tolerance_mm))
        return TG_OK;
    if (!(m->comparison.part.due_mm2 > 0)) {
        tg__reason(reasons, TG_VERDICT_INCONCLUSIVE, "There are no distances: %s.",
                   part->surface.undefined);
        return TG_OK;
    }
    return tg__judge_form_beside_profiles(reasons, part, m, placed, options);
}

void tg__conclude_part(tg__part *part, tg__reasons *reasons)
{
    if (tg__gravest(reasons) == TG_VERDICT_PASS) {
        if (part->alignment.mismatch == TG_MISMATCH_MIRRORED)
            tg__reason(
                reasons, TG_VERDICT_NONE,
                "The reference's mirror image fits better, by less than the tolerance. Check "
                "left against right.");
        part->alignment.mismatch = TG_MISMATCH_NONE;
    }
    g_autofree char *diagnosis = tg_alignment_diagnosis(&part->alignment);
    tg__conclude(&part->verdict, reasons, diagnosis);
}

/* The foreign bodies of a scan that end within the field, as a holder does not. */
static tg_status loose_bodies(tg__specimen **out, const tg__measurement *first, const tg__ct *ct,
                              const tg__nominal *nominal, const tg_evaluate_options *options)
{
    g_autoptr(tg__bodies) bodies = NULL;
    g_autoptr(tg__mask) mask = NULL;
    double face_mm2 = pow(tg__voxel_size_mm(ct->scan->grid), 2);
    if (first->result.foreign_volume_mm3 == 0)
        return TG_OK;
    TG_TRY(tg__bodies_find(&bodies, first->part.foreign));
    tg__bodies_choose_at_border(bodies);
    if (ct->scan->rim)
        tg__bodies_choose_meeting(bodies, ct->scan->rim);
    /* No body has more area than six faces a voxel. */
    for (size_t b = 0; b < bodies->count; b++)
        bodies->chosen[b] = !bodies->chosen[b] && 6 * face_mm2 * (double)bodies->voxels[b] >
                                                      LEAST_COPY_AREA * nominal->area_mm2;
    if (!memchr(bodies->chosen, true, bodies->count))
        return TG_OK;
    TG_TRY(tg__mask_new(&mask, ct->scan->grid));
    tg__bodies_paint(mask, bodies);
    tg__segmented loose = *first->part.segmented;
    loose.mask = mask;
    tg__ct_part part = {&loose, NULL, first->part.touched};
    TG_TRY(tg__ct_specimen(out, ct, &part, options->smoothing, options->smoothing_iterations));
    return *out ? tg__ct_add_uncertainty(*out, ct, &part, false) : TG_OK;
}

/* Chooses the vertices of the piece with the most area, and gives that area. */
static tg_status choose_largest(bool *chosen, double *area_mm2, const tg__surface *surface)
{
    g_autofree uint32_t *piece_of_vertex = NULL;
    g_autofree double *areas = NULL;
    size_t count = surface->mesh->vertex_count, largest = 0;
    TG_ALLOCATE(piece_of_vertex, count);
    TG_ALLOCATE_ZEROS(areas, tg__mesh_pieces(piece_of_vertex, surface->mesh));
    for (size_t v = 0; v < count; v++)
        if ((areas[piece_of_vertex[v]] += surface->areas[v]) > areas[largest])
            largest = piece_of_vertex[v];
    for (size_t v = 0; v < count; v++)
        chosen[v] = piece_of_vertex[v] == largest;
    *area_mm2 = areas[largest];
    return TG_OK;
}

static tg_status add_copy(GArray *parts, tg__measurement *m, const tg__located *located,
                          const tg__nominal *nominal, const tg_evaluate_options *options)
{
    g_autoptr(tg__placed) placed = NULL;
    g_auto(tg__reasons) reasons = {0};
    tg__part part = {.alignment = located->alignment};
    TG_TRY(tg__nominal_place(&placed, nominal, &part.alignment.reference_to_scan, located->area_mm2,
                             m->specimen->resolution_mm));
    TG_TRY(tg__measurement_compare(m, placed, options, true));
    if (options->datums) {
        TG_TRY(tg__align_to_datums(&part.alignment, m, placed, options));
        g_clear_pointer(&placed, tg__placed_free);
        tg__comparison_clear(&m->comparison);
        TG_TRY(tg__nominal_place(&placed, nominal, &part.alignment.reference_to_scan,
                                 located->area_mm2, m->specimen->resolution_mm));
        TG_TRY(tg__measurement_compare(m, placed, options, true));
    }
    g_array_append_val(parts, part);
    tg__part *added = &g_array_index(parts, tg__part, parts->len - 1);
    TG_TRY(tg__judge_part(added, &reasons, m, placed, options));
    tg__conclude_part(added, &reasons);
    return TG_OK;
}

/* Tries the largest piece of `rest` as a copy, and leaves there what is still to be tried. */
static tg_status try_largest(GArray *parts, tg__specimen **rest, const tg__nominal *nominal,
                             const tg_evaluate_options *options)
{
    g_auto(tg__measurement) m = {.specimen = g_steal_pointer(rest)};
    g_autoptr(tg__specimen) piece = NULL;
    g_auto(tg__located) located = {0};
    g_autofree bool *chosen = NULL;
    size_t count = m.specimen->surface->mesh->vertex_count;
    double area_mm2;
    TG_ALLOCATE(chosen, count);
    TG_TRY(choose_largest(chosen, &area_mm2, m.specimen->surface));
    if (area_mm2 < LEAST_COPY_AREA * nominal->area_mm2)
        return TG_OK;
    tg_align_options searching;
    tg_align_options_init(&searching);
    TG_TRY(tg__specimen_subset(&piece, m.specimen, chosen));
    TG_TRY(tg__locate_mesh(&located, piece->surface->mesh, nominal, &searching));
    bool is_copy = located.alignment.mismatch == TG_MISMATCH_MIRRORED ||
                   located.fit > LEAST_COPY_OVERLAP * MIN(area_mm2 / nominal->area_mm2, 1);
    if (is_copy)
        TG_TRY(add_copy(parts, &m, &located, nominal, options));
    for (size_t v = 0; v < count; v++)
        chosen[v] = !chosen[v] && (!is_copy || m.comparison.is_foreign[v]);
    return memchr(chosen, true, count) ? tg__specimen_subset(rest, m.specimen, chosen) : TG_OK;
}

tg_status tg__add_copies(GArray *parts, const tg__measurement *first, const tg__setup *setup,
                         const tg_evaluate_options *options)
{
    const tg__nominal *nominal = setup->placed->nominal;
    g_autoptr(tg__specimen) rest = NULL;
    /* A pose or a seed that the user gave names one part. */
    if (options->align->kind > TG_ALIGN_VTK_ICP || options->segment->seed_count ||
        options->excerpt || !first->specimen)
        return TG_OK;
    if (setup->located.ct)
        TG_TRY(loose_bodies(&rest, first, setup->located.ct, nominal, options));
    else if (first->comparison.foreign_mm2 > LEAST_COPY_AREA * nominal->area_mm2)
        TG_TRY(tg__specimen_subset(&rest, first->specimen, first->comparison.is_foreign));
    while (rest && parts->len < MOST_PARTS)
        TG_TRY(try_largest(parts, &rest, nominal, options));
    return TG_OK;
}
