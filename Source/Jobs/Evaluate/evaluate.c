#include "Jobs/Evaluate/dimensions.h"

#include "Core/order.h"
#include "Jobs/Evaluate/room.h"

tg_status tg__evaluation_new(tg_evaluation **out, const tg_evaluate_options *options)
{
    *out = NULL;
    g_autoptr(tg_evaluation) e = g_new0(tg_evaluation, 1);
    TG_TRY(tg__evaluate_options_resolve(&e->options, options));
    e->findings.parts = g_array_new(false, true, sizeof(tg__part));
    g_array_set_clear_func(e->findings.parts, tg__part_clear);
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

static bool are_same(const tg__measurement *a, const tg__measurement *b)
{
    return a->result.method != TG_METHOD_REFINED && b->result.method != TG_METHOD_REFINED &&
           a->result.level == b->result.level &&
           strcmp(a->mask_hash.text, b->mask_hash.text) == 0 &&
           !a->part.touched == !b->part.touched &&
           (!a->part.touched || tg__masks_equal(a->part.touched, b->part.touched));
}

static tg_status segment(tg_evaluation *e, size_t index)
{
    const tg_evaluate_options *options = e->options;
    tg__measurement *m = &e->measurements[index];
    TG_TRY(tg__measurement_segment(m, &e->setup, options, options->methods[index], 0));
    tg__evaluation_lap(e, "segment");
    if (index == 0 && m->part.segmented && m->result.foreign_volume_mm3 == 0 &&
        !tg__mask_count(m->part.segmented->mask))
        return tg__fail(
            TG_ERROR_INPUT,
            "the %s segmentation is empty at the level %g; try another method, or less --open",
            tg_method_name(options->methods[0]), m->result.level);
    if (index == 0) {
        TG_TRY(tg__measurement_look_inside(m, &e->setup, options));
        tg__evaluation_lap(e, "interior");
    } else {
        g_clear_pointer(&m->part.foreign, tg__mask_free);
        TG_TRY(tg__fill_pores_of(m->part.segmented->mask, e->measurements));
    }
    if (m->part.segmented && m->result.method != TG_METHOD_REFINED)
        m->mask_hash = tg__hash_mask(m->part.segmented->mask);
    for (const tg__measurement *earlier = e->measurements; earlier < m; earlier++)
        if (are_same(earlier, m))
            m->source = earlier->source;
    return TG_OK;
}

static tg_status measure(tg_evaluation *e, size_t index)
{
    tg__measurement *m = &e->measurements[index];
    if (m->source != m)
        return TG_OK;
    TG_TRY(tg__measurement_finish(m, &e->setup, e->options));
    if (index > 0)
        TG_TRY(tg__describe_later(m, e->options));
    tg__evaluation_lap(e, "distance");
    return TG_OK;
}

/* The first method's surface stays, and so is made last: no two are held at once. */
static tg_status measure_all(tg_evaluation *e)
{
    size_t count = e->options->method_count;
    TG_TRY(segment(e, 0));
    for (size_t i = 1; i < count; i++) {
        TG_TRY(segment(e, i));
        TG_TRY(measure(e, i));
        if (!(e->options->save & TG_SAVE_MASKS))
            g_clear_pointer(&e->measurements[i].part.segmented->mask, tg__mask_free);
    }
    /* Only a budget segments again. */
    if (!e->options->budget) {
        g_clear_pointer(&e->setup.footprint.body, tg__mask_free);
        g_clear_pointer(&e->setup.footprint.near, tg__mask_free);
    }
    TG_TRY(measure(e, 0));
    for (size_t i = 0; i < count; i++) {
        const tg__measurement *m = &e->measurements[i];
        tg_method_result *result = &e->findings.methods[i];
        *result = m->source->result;
        result->method = m->result.method;
        result->foreign_volume_mm3 = m->result.foreign_volume_mm3;
    }
    return TG_OK;
}

static void describe_inputs(tg__findings *f, const tg_evaluation *e)
{
    const tg__ct *ct = e->setup.located.ct;
    const tg__nominal *nominal = e->nominal;
    f->options = *e->options;
    f->scan = e->measured.volume;
    f->measured_kind = ct                                  ? ct->binary ? "mask" : "scan"
                       : e->setup.located.border_of_points ? "points"
                                                           : "mesh";
    f->reference =
        (tg_mesh_facts){nominal->area_mm2, nominal->volume_mm3, .closed = !nominal->on_border};
    f->reference_triangles = nominal->mesh->triangle_count;
    f->reference_is_scanned = nominal->is_scanned;
    if (!ct)
        return;
    f->dark = ct->dark;
    f->was_hardened = ct->correction && ct->correction->was_hardened;
    f->had_cone = ct->correction && ct->correction->cone;
    f->had_rings = ct->correction && ct->correction->rings;
    f->has_inserts = ct->correction && ct->correction->leaves_out_inserts;
    f->background = ct->dark ? ct->edges->high : ct->edges->low;
    f->material = ct->dark ? ct->edges->low : ct->edges->high;
    f->noise_sd = ct->edges->noise.sd;
    f->edge_width_mm = tg__edge_width_mm(tg__ct_subject(ct));
    f->has_padding = ct->scan->scanned_voxels < tg__grid_voxels(ct->scan->grid);
}

/* The median grey value on the counted part of the reference. */
static tg_status find_best_threshold(double *threshold, const tg__side *side, const tg_volume *scan)
{
    g_autofree float(*indices)[3] = NULL, *values = NULL;
    TG_ALLOCATE(indices, side->deviation.count);
    TG_ALLOCATE(values, side->deviation.count);
    tg_transform to_index = tg__mm_to_index(&scan->grid);
    for (size_t i = 0; i < side->deviation.count; i++)
        tg__store(indices[i], tg__apply(&to_index, tg__load(side->points[i])));
    tg__volume_sample(values, scan, indices, side->deviation.count);
    *threshold = tg__quantile(values, side->deviation.areas_mm2, side->deviation.count, 0.5);
    return TG_OK;
}

/* The scan has the gravest of its parts' verdicts, and the first reason of each such part. */
static void join_verdicts(tg_verdict *verdict, const GArray *parts)
{
    g_auto(tg__reasons) reasons = {0};
    const tg__part *first = &g_array_index(parts, tg__part, 0);
    *verdict = first->verdict;
    verdict->reasons = g_strdupv(first->verdict.reasons);
    if (parts->len == 1 || !verdict->kind)
        return;
    int counts[TG_VERDICT_INCONCLUSIVE + 1] = {0};
    for (const tg__part *part = first; part < first + parts->len; part++) {
        counts[part->verdict.kind]++;
        tg__reason(&reasons, part->verdict.kind, "Part %d, at %.1f, %.1f, %.1f in the scan: %s",
                   (int)(part - first) + 1, part->centre.x, part->centre.y, part->centre.z,
                   part->verdict.kind ? part->verdict.reasons[0] : "not judged.");
    }
    g_autofree char *summary = g_strdup_printf(
        "The scan holds %u parts: %d pass, %d fail, %d inconclusive.", parts->len,
        counts[TG_VERDICT_PASS], counts[TG_VERDICT_FAIL], counts[TG_VERDICT_INCONCLUSIVE]);
    tg__conclude(verdict, &reasons, summary);
}

static tg_status judge(tg_evaluation *e)
{
    tg__findings *f = &e->findings;
    tg__measurement *first = &e->measurements[0];
    const tg__ct *ct = e->setup.located.ct;
    TG_TRY(tg__add_part(f->parts, first, &e->setup, e->options));
    const tg__part *part = (tg__part *)f->parts->data;
    f->porosity = part->porosity;
    f->defects = part->defects;
    f->alignment = part->alignment;
    f->coverage = part->coverage;
    f->cuts = first->comparison.cuts;
    f->foreign_area_mm2 = first->comparison.foreign_mm2;
    f->best_threshold = NAN;
    if (ct && f->cuts)
        TG_TRY(find_best_threshold(&f->best_threshold, &first->comparison.nominal, f->scan));
    TG_TRY(tg__add_copies(f->parts, first, &e->setup, e->options));
    join_verdicts(&f->verdict, f->parts);
    return TG_OK;
}

static void drop_what_only_judging_needs(tg__measurement *m)
{
    if (!m->specimen)
        return;
    g_clear_pointer(&m->specimen->uncertainty_mm, g_free);
    g_clear_pointer(&m->specimen->surface->areas, g_free);
    g_clear_pointer(&m->comparison.part.deviation.triangles, g_free);
}

/* The reference may be in other units or far larger than the scan, so only so much of its area
 * counts as has been found there. */
static tg_status check_room(const tg_evaluation *e)
{
    if (!e->measured.volume)
        return TG_OK;
    const tg_grid *grid = &e->measured.volume->grid;
    tg__job_size size = {(double)tg__grid_voxels(grid),
                         .reference_triangles = (double)e->nominal->mesh->triangle_count,
                         .copies_scan = e->options->budget || e->options->segment->denoise_mm > 0};
    return tg__check_room(size, e->setup.located.fit * e->nominal->area_mm2 /
                                    pow(tg__voxel_size_mm(grid), 2));
}

tg_status tg__evaluation_run(tg_evaluation *e)
{
    tg__findings *f = &e->findings;
    if (e->measured.mesh) {
        if (e->options->save & TG_SAVE_MASKS)
            return tg__fail(TG_ERROR_ARGUMENT, "a surface has no masks; give --save surfaces");
        e->options->methods[0] = TG_METHOD_SURFACE;
        e->options->method_count = 1;
    }
    TG_TRY(check_room(e));
    TG_TRY(tg__setup_make(&e->setup, &e->measured, e->nominal, e->options));
    TG_TRY(check_room(e));
    tg__evaluation_lap(e, "align");
    TG_TRY(tg__prepare_dimensions(e->nominal, e->options));
    if (e->options->datums) {
        TG_TRY(segment(e, 0));
        TG_TRY(measure(e, 0));
        TG_TRY(tg__move_to_datums(&e->setup, e->measurements, e->options));
    }
    describe_inputs(f, e);
    TG_TRY(measure_all(e));
    TG_TRY(judge(e));
    drop_what_only_judging_needs(e->measurements);
    TG_TRY(tg__describe_first(e));
    tg__evaluation_lap(e, "inspect");
    if (e->options->budget) {
        TG_TRY(tg__find_budget(&f->budget, &e->measurements[0], &e->setup, f));
        tg__evaluation_lap(e, "budget");
    }
    if (e->measurements[0].specimen)
        g_clear_pointer(&e->measurements[0].specimen->surface->search, tg__search_free);
    return TG_OK;
}

tg_status tg_evaluate_pair(tg_evaluation **out, const tg_input *measured, const tg_input *reference,
                           const tg_evaluate_options *options)
{
    *out = NULL;
    g_autoptr(tg_evaluation) e = NULL;
    g_auto(tg__input) of_reference = {0};
    TG_TRY(tg__evaluation_new(&e, options));
    TG_TRY(tg__input_copy(&of_reference, reference));
    TG_TRY(tg__nominal_of_input(&e->nominal, &of_reference, e->options));
    TG_TRY(tg__prepare_dimensions(e->nominal, e->options));
    tg__evaluation_lap(e, "reference");
    TG_TRY(tg__input_copy(&e->measured, measured));
    TG_TRY(tg__evaluation_run(e));
    *out = g_steal_pointer(&e);
    return TG_OK;
}

tg_status tg_evaluate(tg_evaluation **out, const tg_volume *scan, const tg_mesh *reference,
                      const tg_evaluate_options *options)
{
    return tg_evaluate_pair(out, &(tg_input){.volume = scan}, &(tg_input){.mesh = reference},
                            options);
}

void tg_evaluation_free(tg_evaluation *e)
{
    if (!e)
        return;
    tg__findings *f = &e->findings;
    g_strfreev(f->verdict.reasons);
    g_clear_pointer(&f->parts, g_array_unref);
    g_clear_pointer(&f->patches, g_array_unref);
    g_clear_pointer(&f->voids, g_array_unref);
    g_clear_pointer(&f->reference_voids, g_array_unref);
    for (size_t i = 0; i < TG_MOST_METHODS; i++)
        tg__measurement_clear(&e->measurements[i]);
    tg__map_clear(&e->reference_map);
    tg__setup_clear(&e->setup);
    tg__nominal_free(e->nominal);
    tg__input_clear(&e->measured);
    tg__evaluate_options_free(e->options);
    g_free(e->reference_path);
    g_strfreev(e->reference_identifiers);
    json_decref(e->inputs);
    json_decref(e->seconds);
    g_free(e);
}

const tg_method_result *tg_evaluation_method(const tg_evaluation *evaluation, size_t index)
{
    return index < evaluation->options->method_count ? &evaluation->findings.methods[index] : NULL;
}

const tg_alignment *tg_evaluation_alignment(const tg_evaluation *evaluation)
{
    return &evaluation->findings.alignment;
}

const tg_verdict *tg_evaluation_verdict(const tg_evaluation *evaluation)
{
    return &evaluation->findings.verdict;
}

double tg_evaluation_coverage(const tg_evaluation *evaluation)
{
    return evaluation->findings.coverage;
}
