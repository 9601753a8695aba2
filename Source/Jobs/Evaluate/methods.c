/* One method: its part, the specimen of that, and the metrics against the nominal. */
#include "Jobs/Evaluate/evaluation.h"

#include "Core/options.h"

tg_status tg__setup_make(tg__setup *out, tg__input *measured, tg__nominal *nominal,
                         const tg_evaluate_options *options)
{
    *out = (tg__setup){0};
    TG_TRY(tg__locate(&out->located, measured, nominal, options));
    TG_TRY(tg__setup_place(out, nominal));
    const tg__ct *ct = out->located.ct;
    /* The anatomy around an excerpt lies outside it, whatever its density. */
    if (!ct || !ct->correction || !out->footprint.inside || options->excerpt)
        return TG_OK;
    return tg__leave_out_inserts(ct->correction, out->footprint.inside, options->segment);
}

tg_status tg__setup_place(tg__setup *out, const tg__nominal *nominal)
{
    const tg__located *located = &out->located;
    tg__footprint_clear(&out->footprint);
    g_clear_pointer(&out->placed, tg__placed_free);
    if (located->ct)
        return tg__place_in_scan(&out->placed, &out->footprint, located->ct, nominal,
                                 &located->pose);
    return tg__nominal_place(&out->placed, nominal, &located->alignment.reference_to_scan,
                             located->area_mm2,
                             sqrt(located->area_mm2 / (double)located->mesh->vertex_count));
}

void tg__setup_clear(tg__setup *setup)
{
    tg__footprint_clear(&setup->footprint);
    g_clear_pointer(&setup->placed, tg__placed_free);
    tg__located_clear(&setup->located);
}

tg_status tg__measurement_segment(tg__measurement *m, const tg__setup *setup,
                                  const tg_evaluate_options *options, tg_method method,
                                  double level_shift)
{
    const tg__ct *ct = setup->located.ct;
    *m = (tg__measurement){
        {method, .level = NAN, .volume_mm3 = NAN, .area_mm2 = NAN, .unmeasured_area_mm2 = NAN},
        .source = m};
    if (!ct)
        return TG_OK;
    /* The anatomy that an excerpt was cut from runs out of the field, and is no holder. */
    TG_TRY(tg__ct_segment(&m->part, ct, options->excerpt ? NULL : &setup->footprint, method,
                          level_shift));
    m->result.level = m->part.segmented->level;
    m->result.foreign_volume_mm3 = m->part.foreign ? (double)tg__mask_count(m->part.foreign) *
                                                         tg__voxel_volume_mm3(ct->scan->grid)
                                                   : 0;
    return TG_OK;
}

tg_status tg__measurement_compare(tg__measurement *m, const tg__placed *placed,
                                  const tg_evaluate_options *options, bool has_clutter)
{
    tg__comparison *c = &m->comparison;
    tg_surface_metrics *surface = &m->result.metrics.surface;
    TG_TRY(
        tg__compare(c, m->specimen, placed,
                    (tg__scope){has_clutter, options->excerpt, options->outer, options->ignore}));
    TG_TRY(tg__surface_metrics(surface, &c->part.deviation, &c->nominal.deviation,
                               options->tolerance_mm, options->percentile));
    m->result.unmeasured_area_mm2 = c->nominal.due_mm2 * (1 - tg__coverage(c));
    m->result.area_mm2 = c->part.area_mm2 - c->foreign_mm2;
    m->result.volume_mm3 =
        m->specimen->on_border || c->foreign_mm2 > 0 ? NAN : tg__mesh_volume(c->part.mesh);
    if (!(surface->test_area_mm2 > 0 && surface->reference_area_mm2 > 0))
        *surface = tg__no_surface_metrics(
            "no surface of the part could be measured against the reference");
    return TG_OK;
}

tg_status tg__measurement_finish(tg__measurement *m, const tg__setup *setup,
                                 const tg_evaluate_options *options)
{
    const tg__located *located = &setup->located;
    tg_metrics *metrics = &m->result.metrics;
    const char *no_overlap = !located->ct ? "a surface has no voxels"
                             : !setup->footprint.inside
                                 ? "the reference is open, so it has no inside"
                             : options->excerpt ? "an excerpt is only a part of the scan's material"
                                                : NULL;
    metrics->voxel = no_overlap
                         ? tg__no_voxel_metrics(no_overlap)
                         : tg__voxel_metrics(setup->footprint.inside, m->part.segmented->mask,
                                             located->ct->scan->scanned_voxels);
    if (located->ct)
        TG_TRY(tg__ct_specimen(&m->specimen, located->ct, &m->part, options->smoothing,
                               options->smoothing_iterations));
    else
        TG_TRY(tg__specimen_of_scan(&m->specimen, located->mesh, located->border_of_points,
                                    options->accuracy_mm));
    if (m->specimen)
        return tg__measurement_compare(m, setup->placed, options, m->specimen->on_border);
    metrics->surface =
        tg__no_surface_metrics(tg__mask_count(m->part.segmented->mask)
                                   ? tg__worded("this method's mask is mostly noise; try --denoise")
                                   : "this method's mask is empty");
    return TG_OK;
}

void tg__measurement_clear(tg__measurement *m)
{
    tg__comparison_clear(&m->comparison);
    tg__map_clear(&m->map);
    tg__porosity_free(m->porosity);
    g_clear_pointer(&m->defects, g_array_unref);
    tg__specimen_free(m->specimen);
    tg__ct_part_clear(&m->part);
    *m = (tg__measurement){0};
}
