/* Which of the scan's materials the reference means. */
#include "Jobs/Evaluate/ct.h"

/* Fits are shares of the reference that lie on the edges. One that is certain ends the search, and
 * a later one must be clearly better. A cavity, such as an airway, is looked for only if nothing
 * bright fits passably, and must then fit well. */
static const double CERTAIN_FIT = 0.85, CLEARLY_BETTER = 1.1, PASSABLE_FIT = 0.55, GOOD_FIT = 0.7;
/* Edges whose grey values differ by less than this share of the contrast are the same. */
static const double SAME_EDGE = 0.15;

/* Of the material's own area. */
static const double MOST_INSERT_AREA = 0.3;

tg_status tg__ct_new(tg__ct **out, const tg_volume *volume, const tg_segment_options *options)
{
    *out = NULL;
    g_autoptr(tg__ct) ct = g_new0(tg__ct, 1);
    ct->options = options;
    ct->volume = volume;
    if (!tg__options_name_a_level(options) && tg__holds_labels(volume)) {
        g_autoptr(tg__mask) mask = NULL;
        TG_TRY(tg__mask_from_labels(&mask, volume, 0));
        TG_TRY(tg__mask_to_volume(&ct->binary, mask));
    }
    TG_TRY(ct->binary ? tg__scan_new(&ct->scan, ct->binary, options)
                      : tg__upright_scan_new(&ct->scan, volume, options));
    *out = g_steal_pointer(&ct);
    return TG_OK;
}

void tg__ct_free(tg__ct *ct)
{
    if (!ct)
        return;
    tg__cloud_free(ct->cloud);
    tg__correction_free(ct->correction);
    tg__edge_survey_free(ct->edges);
    tg__scan_free(ct->scan);
    tg_volume_free(ct->binary);
    g_free(ct);
}

tg__source tg__ct_source(const tg__ct *ct)
{
    return (tg__source){ct->cloud, tg__voxel_size_mm(ct->scan->grid)};
}

tg_status tg__ct_correct(tg__ct *ct)
{
    const tg__edge_survey *edges = ct->edges, *inserts = NULL;
    if (!ct->binary && !ct->dark) {
        TG_TRY(tg__correct(&ct->correction, ct->scan, ct->edges, ct->options));
        edges = ct->correction->edges;
        inserts = ct->correction->inserts;
    }
    tg__scan_drop_overview(ct->scan);
    if (edges != ct->edges && ct->options->seed_count)
        TG_TRY(tg__keep_seeded_edges(
            (tg__subject){ct->correction->scan, edges, false, ct->options, NULL}));
    /* The holes that inserts fill may be all that decides the pose. Bone in a body is no insert. */
    const tg__cloud *clouds[] = {edges->cloud, inserts ? inserts->cloud : NULL};
    if (inserts && tg__cloud_area(clouds[1]) > MOST_INSERT_AREA * tg__cloud_area(clouds[0]))
        clouds[1] = NULL;
    TG_TRY(tg__cloud_new(&ct->cloud, clouds[0]->count + (clouds[1] ? clouds[1]->count : 0)));
    for (int n = 0; n < 2 && clouds[n]; n++)
        for (size_t i = 0; i < clouds[n]->count; i++)
            tg__cloud_add(ct->cloud, tg__load(clouds[n]->points[i]),
                          tg__scale(tg__load(clouds[n]->normals[i]), n ? -1 : 1),
                          clouds[n]->areas[i]);
    return TG_OK;
}

/* Levels that differ may still lead to one edge. Choosing among those by their fit would let the
 * reference move the surface. */
static bool was_tried(GArray *tried, const tg__edge_survey *edges)
{
    double margin = SAME_EDGE * (edges->high - edges->low);
    for (guint i = 0; i < tried->len; i++) {
        const tg__boundary *other = &g_array_index(tried, tg__boundary, i);
        if (fabs(other->low - edges->low) < margin && fabs(other->high - edges->high) < margin)
            return true;
    }
    g_array_append_vals(tried, &(tg__boundary){NAN, edges->low, edges->high}, 1);
    return false;
}

static tg_status try_boundaries(tg__ct *ct, tg__placement *best, const GArray *boundaries,
                                bool dark, const tg__target *target,
                                const tg_align_options *options)
{
    g_autoptr(GArray) tried = g_array_new(false, false, sizeof(tg__boundary));
    for (guint i = 0; i < boundaries->len && best->fit < CERTAIN_FIT; i++) {
        g_autoptr(tg__edge_survey) edges = NULL;
        TG_TRY(
            tg__survey_edges(&edges, ct->scan, g_array_index(boundaries, tg__boundary, i), true));
        if (!edges->cloud->count || was_tried(tried, edges))
            continue;
        if (ct->options->seed_count)
            TG_TRY(tg__keep_seeded_edges((tg__subject){ct->scan, edges, dark, ct->options, NULL}));
        if (!edges->cloud->count)
            continue;
        if (dark)
            tg__cloud_turn_inside_out(edges->cloud);
        tg__placement placement;
        TG_TRY(tg__place(&placement, target,
                         (tg__source){edges->cloud, tg__voxel_size_mm(ct->scan->grid)}, options));
        if (ct->edges &&
            placement.fit <= (dark == ct->dark ? CLEARLY_BETTER * best->fit : GOOD_FIT))
            continue;
        tg__edge_survey_free(ct->edges);
        ct->edges = g_steal_pointer(&edges);
        ct->dark = dark;
        *best = placement;
    }
    return TG_OK;
}

tg_status tg__ct_find_material(tg__ct *ct, tg__placement *placement, tg__nominal *nominal,
                               const tg_align_options *options)
{
    g_autoptr(GArray) boundaries = NULL;
    *placement = (tg__placement){0};
    TG_TRY(tg__list_boundaries(&boundaries, ct->scan, ct->options));
    for (int dark = ct->options->dark; dark < 2 && placement->fit < PASSABLE_FIT; dark++)
        TG_TRY(try_boundaries(ct, placement, boundaries, dark, nominal->target, options));
    if (!ct->edges)
        return tg__fail_for_no_material(ct->scan, ct->options);
    if (!ct->dark || nominal->solid || ct->options->dark)
        return tg__ct_correct(ct);
    ct->dark = false;
    tg__cloud_turn_inside_out(ct->edges->cloud);
    placement->pose.offset_mm *= -1;
    TG_TRY(tg__nominal_flip(nominal));
    return tg__ct_correct(ct);
}
