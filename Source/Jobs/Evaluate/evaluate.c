#include "Jobs/Evaluate/evaluation.h"

tg_status tg__evaluation_new(tg_evaluation **out, const tg_evaluate_options *options)
{
    *out = NULL;
    g_autoptr(tg_evaluation) e = g_new0(tg_evaluation, 1);
    tg__findings *f = &e->findings;
    TG_TRY(tg__evaluate_options_resolve(&e->options, options));
    f->options = *e->options;
    f->segment = *e->options->segment;
    f->align = *e->options->align;
    e->inputs = json_object();
    e->seconds = json_object();
    e->clock = tg__seconds();
    *out = g_steal_pointer(&e);
    return TG_OK;
}

void tg__evaluation_lap(tg_evaluation *e, const char *stage)
{
    double now = tg__seconds();
    tg__json_set_number(e->seconds, stage,
                        json_number_value(json_object_get(e->seconds, stage)) + now - e->clock);
    e->clock = now;
}

static bool have_same_part(const tg__trial *a, const tg__trial *b)
{
    const tg__segmented *first = a->segmented, *second = b->segmented;
    return !first->offsets && !second->offsets && first->level == second->level &&
           !a->touched == !b->touched && tg__masks_equal(first->mask, second->mask) &&
           (!a->touched || tg__masks_equal(a->touched, b->touched));
}

static tg_status run_trial(tg_evaluation *e, size_t index)
{
    const tg_evaluate_options *options = &e->findings.options;
    tg__trial *trial = &e->trials[index];
    TG_TRY(tg__trial_segment(trial, e, options->methods[index], 0));
    tg__evaluation_lap(e, "segment");
    if (index == 0 && !tg__mask_count(trial->segmented->mask) && !tg__mask_count(trial->foreign))
        return tg__fail(
            TG_ERROR_INPUT,
            "the %s segmentation is empty at the level %g; try another method, or less --open",
            tg_method_name(options->methods[0]), trial->result.level);
    if (index > 0)
        g_clear_pointer(&trial->foreign, tg__mask_free);
    for (const tg__trial *earlier = e->trials; earlier < trial; earlier++)
        if (have_same_part(earlier, trial)) {
            tg_method_result own = trial->result;
            trial->measured = earlier->measured;
            trial->result = earlier->result;
            trial->result.method = own.method;
            trial->result.foreign_volume_mm3 = own.foreign_volume_mm3;
            return TG_OK;
        }
    return tg__trial_measure(trial, e, options->smoothing, options->smoothing_iterations);
}

tg_status tg__evaluation_measure(tg_evaluation *e, const tg_volume *scan, tg_mesh *reference)
{
    tg__findings *f = &e->findings;
    f->scan = scan;
    TG_TRY(tg__evaluation_locate(e, reference));
    f->background = f->dark ? e->edges->high : e->edges->low;
    f->material = f->dark ? e->edges->low : e->edges->high;
    f->noise_sd = e->edges->noise.sd;
    f->edge_width_mm = 2.563 * tg__blur_mm(tg__evaluation_subject(e)); /* from 10% to 90% */
    f->has_padding = e->scan->scanned_voxels < tg__grid_voxels(&scan->grid);
    for (size_t i = 0; i < f->options.method_count; i++) {
        TG_TRY(run_trial(e, i));
        f->methods[i] = e->trials[i].result;
        if (i > 0 && e->trials[i].surface)
            g_clear_pointer(&e->trials[i].surface->search, tg__search_free);
    }
    return TG_OK;
}

tg_status tg_evaluate(tg_evaluation **out, const tg_volume *scan, const tg_mesh *reference,
                      const tg_evaluate_options *options)
{
    *out = NULL;
    g_autoptr(tg_evaluation) e = NULL;
    tg_mesh *copy;
    TG_TRY(tg__evaluation_new(&e, options));
    TG_TRY(tg_mesh_copy(&copy, reference));
    TG_TRY(tg__evaluation_measure(e, scan, copy));
    TG_TRY(tg__evaluation_inspect(e));
    *out = g_steal_pointer(&e);
    return TG_OK;
}

void tg_evaluation_free(tg_evaluation *e)
{
    if (!e)
        return;
    tg__findings *f = &e->findings;
    tg__evaluate_options_free(e->options);
    g_strfreev(f->verdict.reasons);
    g_clear_pointer(&f->patches, g_array_unref);
    g_clear_pointer(&f->voids, g_array_unref);
    g_clear_pointer(&f->reference_voids, g_array_unref);
    for (size_t i = 0; i < TG_MOST_METHODS; i++)
        tg__trial_clear(&e->trials[i]);
    tg__map_clear(&e->reference_map);
    tg__footprint_clear(&e->footprint);
    g_free(e->on_open_border);
    tg__surface_free(e->reference);
    tg__edge_survey_free(e->edges);
    tg__scan_free(e->scan);
    tg_volume_free(e->owned_scan);
    json_decref(e->inputs);
    json_decref(e->seconds);
    g_free(e);
}

const tg_method_result *tg_evaluation_method(const tg_evaluation *evaluation, size_t index)
{
    return index < evaluation->findings.options.method_count ? &evaluation->findings.methods[index]
                                                             : NULL;
}

const tg_alignment *tg_evaluation_alignment(const tg_evaluation *evaluation)
{
    return &evaluation->findings.alignment;
}

const tg_verdict *tg_evaluation_verdict(const tg_evaluation *evaluation)
{
    return &evaluation->findings.verdict;
}
