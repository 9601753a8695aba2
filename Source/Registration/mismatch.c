/* Why a reference does not fit. The scan is changed instead of the reference, which is ready. */
#include "Core/options.h"
#include "Registration/align.h"

/* The share of the reference on the scan that makes a change of it believable. */
static const double GOOD_FIT = 0.6;
/* Units are tried that give the reference from this share of the scan's area up to this multiple.
 */
static const double LEAST_AREA_SHARE = 0.05, MOST_AREA_SHARE = 4;
/* In square voxels: the smallest feature that tells left from right. */
static const double LEAST_FEATURE = 20;
/* The mirror image must explain these shares of what strays, and of what it leaves unexplained. */
static const double OF_STRAYS = 0.4, OF_UNEXPLAINED = 0.25;

static const struct {
    double mm;
    const char *name, *option;
} units[] = {{25.4, "inches", "inches"},  {1000, "metres", "m"},  {10, "centimetres", "cm"},
             {1e-3, "micrometres", "um"}, {1 / 25.4, NULL, NULL}, {0.1, NULL, NULL}};
/* Another unit must explain this many times the area. */
static const double CLEARLY_BETTER = 1.5;
/* Shares of the reference: a fit that leaves nothing to explain, and how far sampling moves one. */
static const double CLOSE_FIT = 0.9, FIT_SCATTER = 0.05;

static tg_status place_changed(tg__placement *out, tg__cloud **changed, const tg__target *target,
                               tg__source source, tg__vec factors, double score_to_match)
{
    tg_transform change = tg__scaling(factors);
    TG_TRY(tg__cloud_sample(changed, source.cloud, NULL, source.cloud->count));
    tg__cloud_transform(*changed, &change);
    source = (tg__source){*changed, source.voxel_mm * factors.y};
    TG_TRY(tg__first_pose(out, target, source, score_to_match));
    return tg__judge_fit(out, target, source);
}

static tg_status try_units(tg_alignment *alignment, double fit, const tg__target *target,
                           tg__source source)
{
    double area = tg__cloud_area(source.cloud);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        double share = target->area_mm2 * units[i].mm * units[i].mm / area;
        if (share < LEAST_AREA_SHARE || share > MOST_AREA_SHARE)
            continue;
        tg__placement scaled;
        g_autoptr(tg__cloud) cloud = NULL;
        TG_TRY(place_changed(&scaled, &cloud, target, source,
                             tg__scale(tg__vec_of(1, 1, 1), 1 / units[i].mm), 0));
        if (scaled.fit > GOOD_FIT &&
            scaled.fit * share > CLEARLY_BETTER * fit * target->area_mm2 / area) {
            alignment->mismatch = TG_MISMATCH_UNITS;
            alignment->reference_unit_mm = units[i].mm;
            break;
        }
    }
    return TG_OK;
}

/* A mirror image must explain most of what the reference leaves stray, however little that is. */
static tg_status try_mirror(tg_alignment *alignment, const tg__placement *placement,
                            const tg__target *target, tg__source source)
{
    tg__placement mirrored;
    g_autoptr(tg__cloud) cloud = NULL;
    TG_TRY(place_changed(&mirrored, &cloud, target, source, tg__vec_of(-1, 1, 1),
                         placement->rough[0].score));
    if (mirrored.fit < GOOD_FIT || mirrored.fit < placement->fit - FIT_SCATTER)
        return TG_OK;
    TG_TRY(tg__final_pose(&mirrored, target, (tg__source){cloud, source.voxel_mm}));
    double slack = MAX(0.6 * source.voxel_mm, 2 * mirrored.pose.spread_mm), as_given, as_mirrored;
    TG_TRY(tg__explained_area(&as_given, &placement->pose, target, source.cloud, slack));
    TG_TRY(tg__explained_area(&as_mirrored, &mirrored.pose, target, cloud, slack));
    if (as_mirrored - as_given > MAX(OF_STRAYS * placement->stray_mm2,
                                     LEAST_FEATURE * source.voxel_mm * source.voxel_mm) &&
        as_mirrored - as_given > OF_UNEXPLAINED * (target->area_mm2 - as_mirrored))
        alignment->mismatch = TG_MISMATCH_MIRRORED;
    return TG_OK;
}

tg_status tg__find_mismatch(tg_alignment *alignment, const tg__placement *placement,
                            const tg__target *target, tg__source source)
{
    bool is_close = tg__is_tight(&placement->pose, source) && placement->fit > CLOSE_FIT;
    if (!is_close ||
        placement->fit * target->area_mm2 < LEAST_AREA_SHARE * tg__cloud_area(source.cloud))
        TG_TRY(try_units(alignment, placement->fit, target, source));
    bool is_clean =
        is_close && placement->stray_mm2 < LEAST_FEATURE * source.voxel_mm * source.voxel_mm;
    if (alignment->mismatch || is_clean || !placement->rough_count)
        return TG_OK;
    return try_mirror(alignment, placement, target, source);
}

char *tg_alignment_diagnosis(const tg_alignment *alignment)
{
    if (alignment->mismatch == TG_MISMATCH_MIRRORED)
        return g_strdup("The reference is a mirror image of the scanned part. Check left against "
                        "right, in the model and in the print.");
    if (alignment->mismatch == TG_MISMATCH_OTHER_PART)
        return g_strdup("The reference seems to be another part: most of it does not lie on the "
                        "scanned surface. Check that the two files belong together.");
    for (size_t i = 0; alignment->mismatch == TG_MISMATCH_UNITS && i < G_N_ELEMENTS(units); i++)
        if (units[i].mm == alignment->reference_unit_mm)
            return units[i].name ? g_strdup_printf(
                                       tg__worded("The reference seems to be in %s: it fits at %g "
                                                  "times its size. Give --reference-units %s."),
                                       units[i].name, units[i].mm, units[i].option)
                                 : g_strdup_printf("The reference is %g times too large. Check its "
                                                   "units and the scan's voxel size.",
                                                   1 / units[i].mm);
    return NULL;
}
