#include "Segmentation/correction.h"

#include "Segmentation/inserts.h"

/* Hardening is strong from this RMS, as a share of the contrast. It then spoils the shapes that its
 * correction starts from, so a rough correction comes first. What is left of its streaks is thin,
 * and is evened out by a Gaussian of this sigma in voxels, like noise. */
static const double STRONG = 0.015, STREAK_SMOOTHING = 0.7;

/* In units of the contrast. Less, with no hardening to show for it, may be a gradual change, as in
 * bone. */
static const double DISTINCT_INSERT = 2.8;

/* The material is embedded if this share of the scan is darker than what surrounds it, by this
 * share of the contrast and two SD of the noise. Streaks and foam are less. */
static const double DARKER_SHARE = 0.1, DARKER_BY = 0.25;

static bool is_embedded(const tg__scan *scan, const tg__edge_survey *edges)
{
    return tg__histogram_quantile(&scan->histogram, DARKER_SHARE) <
           edges->low - DARKER_BY * (edges->high - edges->low) - 2 * edges->noise.sd;
}

static void smooth_streaks(tg__edge_survey *edges, const tg_grid *grid)
{
    for (int axis = 0; axis < 3; axis++)
        edges->denoise_voxels[axis] =
            fmax(edges->denoise_voxels[axis],
                 STREAK_SMOOTHING * tg__finest_spacing_mm(grid) / grid->spacing_mm[axis]);
}

static tg_status prepare(tg__scan **out, const tg_volume *volume, const tg_segment_options *given)
{
    tg_segment_options options = *given;
    options.denoise_mm = 0;
    return tg__scan_new(out, volume, &options);
}

static void corrected_clear(tg__corrected *stage)
{
    tg__edge_survey_free(stage->edges);
    tg__scan_free(stage->scan);
    tg_volume_free(stage->volume);
}

/* Takes over `corrected` as the corrected scan, unless it has lost its edges. */
static tg_status adopt(tg__correction *c, tg__corrected *slot, tg_volume *corrected,
                       const tg_segment_options *options, bool has_streaks)
{
    g_autoptr(tg_volume) volume = corrected;
    g_autoptr(tg__scan) scan = NULL;
    g_autoptr(tg__edge_survey) edges = NULL;
    tg__boundary boundary = {(c->edges->low + c->edges->high) / 2, c->edges->low, c->edges->high};
    TG_TRY(prepare(&scan, volume, options));
    TG_TRY(tg__survey_edges(&edges, scan, boundary, true));
    if (!edges->cloud->count)
        return TG_OK;
    if (has_streaks)
        smooth_streaks(edges, scan->grid);
    corrected_clear(slot);
    slot->volume = g_steal_pointer(&volume);
    c->scan = slot->scan = g_steal_pointer(&scan);
    c->edges = slot->edges = g_steal_pointer(&edges);
    if (c->inserts) {
        g_clear_pointer(&c->inserts, tg__edge_survey_free);
        TG_TRY(tg__survey_inserts(&c->inserts, c->scan, c->edges));
    }
    tg__scan_drop_overview(slot->scan);
    return TG_OK;
}

/* Takes over `mask`. */
static tg_status paint_over(tg__correction *c, tg__mask *mask, const tg_segment_options *options)
{
    c->insert_mask = mask;
    TG_TRY(tg__scan_copy_voxels(&c->painted.volume, c->scan));
    TG_TRY(tg__paint_over_inserts(c->painted.volume, mask, c->edges, c->inserts));
    TG_TRY(prepare(&c->painted.scan, c->painted.volume, options));
    tg__scan_drop_overview(c->painted.scan);
    c->with_inserts = c->scan;
    c->scan = c->painted.scan;
    return TG_OK;
}

static tg_status correct_cone(tg__correction *c, const tg_segment_options *options)
{
    g_autoptr(tg_volume) corrected = NULL;
    TG_TRY(tg__fit_cone(&c->cone, c->scan, c->edges, c->inserts, c->hardening.strength > 0));
    if (!c->cone)
        return TG_OK;
    TG_TRY(tg__remove_cone(&corrected, c->scan, c->cone));
    TG_TRY(adopt(c, &c->without_cone, g_steal_pointer(&corrected), options, false));
    return tg__estimate_hardening(&c->hardening, c->scan, c->edges, c->inserts, c->cone);
}

/* Of `scan`, by the shapes of its latest correction. */
static tg_status correct_hardening(tg_volume **out, const tg__correction *c, const tg__scan *scan,
                                   bool roughly)
{
    TG_TRY(tg__correct_hardening(out, scan, c->scan, c->edges, c->inserts, c->cone, roughly));
    return *out && c->cone ? tg__allow_for_cone(*out, scan, c->cone) : TG_OK;
}

static tg_status correct_slices(tg__correction *c, const tg_segment_options *options)
{
    const tg__scan *scan = c->with_hardening = c->scan;
    g_autoptr(tg_volume) corrected = NULL;
    double strength = c->hardening.strength;
    if (strength > STRONG)
        TG_TRY(correct_hardening(&corrected, c, scan, !c->inserts));
    if (corrected)
        TG_TRY(adopt(c, &c->flattened, g_steal_pointer(&corrected), options, true));
    if (strength > 0)
        TG_TRY(correct_hardening(&corrected, c, scan, false));
    c->was_hardened = corrected || c->scan != scan;
    TG_TRY(tg__find_rings(&c->rings, corrected ? corrected : c->scan->volume, c->scan, c->edges));
    if (c->rings && !corrected)
        TG_TRY(tg__scan_copy_voxels(&corrected, c->scan));
    if (c->rings)
        TG_TRY(tg__remove_rings(corrected, c->rings, c->scan));
    return corrected
               ? adopt(c, &c->flattened, g_steal_pointer(&corrected), options, strength > STRONG)
               : TG_OK;
}

tg_status tg__correct(tg__correction **out, const tg__scan *scan, const tg__edge_survey *edges,
                      const tg_segment_options *options)
{
    *out = NULL;
    g_autoptr(tg__correction) c = g_new(tg__correction, 1);
    *c = (tg__correction){scan, .edges = edges, .is_embedded = is_embedded(scan, edges)};
    TG_TRY(tg__survey_inserts(&c->inserts, scan, edges));
    if (!c->is_embedded) {
        TG_TRY(tg__estimate_hardening(&c->hardening, scan, edges, c->inserts, NULL));
        TG_TRY(correct_cone(c, options));
        TG_TRY(correct_slices(c, options));
    }
    if (c->inserts && c->scan != scan)
        TG_TRY(tg__find_streaks(&c->streaked, scan, c->scan, c->edges, c->inserts));
    if (c->inserts && (c->was_hardened || c->inserts->high - c->edges->low >
                                              DISTINCT_INSERT * (c->edges->high - c->edges->low))) {
        g_autoptr(tg__mask) mask = NULL;
        TG_TRY(tg__insert_mask(&mask, c->scan, c->inserts));
        TG_TRY(paint_over(c, g_steal_pointer(&mask), options));
    }
    *out = g_steal_pointer(&c);
    return TG_OK;
}

tg_status tg__leave_out_inserts(tg__correction *c, const tg__mask *wanted,
                                const tg_segment_options *options)
{
    g_autoptr(tg__mask) found = NULL;
    if (!c->inserts)
        return TG_OK;
    if (!c->insert_mask)
        TG_TRY(tg__insert_mask(&found, c->scan, c->inserts));
    const tg__mask *mask = found ? found : c->insert_mask;
    c->leaves_out_inserts = 2 * tg__mask_count_both(mask, wanted) < tg__mask_count(mask);
    return c->leaves_out_inserts && found ? paint_over(c, g_steal_pointer(&found), options) : TG_OK;
}

void tg__correction_free(tg__correction *c)
{
    if (!c)
        return;
    tg__cone_free(c->cone);
    tg__rings_free(c->rings);
    tg__mask_free(c->streaked);
    tg__mask_free(c->insert_mask);
    tg__edge_survey_free(c->inserts);
    corrected_clear(&c->painted);
    corrected_clear(&c->flattened);
    corrected_clear(&c->without_cone);
    g_free(c);
}
