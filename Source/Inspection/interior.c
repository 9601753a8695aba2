#include "Inspection/interior.h"

#include "Core/options.h"
#include "Morphometry/thickness.h"

enum {
    WALL_PLACES = 60000
};
/* Two SD of a pore's width, in units of the resolution, and of the porosity, as a share of it. */
static const double PORE_DOUBT = 0.5, POROSITY_DOUBT = 0.05;
/* A fainter pore is smaller than the blur: it shows its volume but not its shape, and may be a
 * streak. It fails no part. */
static const double RESOLVED_CONTRAST = 0.4;
/* Nor does one that is fainter than this, among the streaks of a dense insert. */
static const double STREAK_CONTRAST = 0.8;
/* A single pore with this share of the part's volume, or all with twice that, was meant. */
static const double HOLLOW_SHARE = 0.1;

tg_verdict_kind tg__defect_verdict(const tg__defect *defect, tg__interior_rule rule)
{
    double limit_mm = defect->kind != TG__CRACK  ? rule.has_own_flaws ? NAN : 2 * rule.tolerance_mm
                      : rule.has_own_flaws       ? rule.max_pore_mm
                      : isnan(rule.tolerance_mm) ? rule.max_pore_mm
                                                 : fmax(rule.max_pore_mm, 0);
    return !(defect->size_mm > limit_mm) ? TG_VERDICT_NONE
           : defect->is_certain          ? TG_VERDICT_FAIL
                                         : TG_VERDICT_INCONCLUSIVE;
}

void tg__judge_defects(tg__reasons *reasons, const GArray *defects, const tg__placed *nominal,
                       tg__interior_rule rule)
{
    static const char *const NAMES[] = {"crack", "whisker or support", "film"};
    int counts[G_N_ELEMENTS(NAMES)][TG_VERDICT_INCONCLUSIVE + 1] = {0};
    for (guint i = 0; i < defects->len; i++) {
        const tg__defect *d = &g_array_index(defects, tg__defect, i);
        counts[d->kind][tg__defect_verdict(d, rule)]++;
    }
    for (guint i = 0; i < defects->len; i++) {
        const tg__defect *d = &g_array_index(defects, tg__defect, i);
        tg_verdict_kind kind = tg__defect_verdict(d, rule);
        int others = counts[d->kind][kind] - 1;
        counts[d->kind][kind] = 0;
        if (!kind || others < 0)
            continue;
        tg__vec at = tg__apply(&nominal->to_nominal, d->place);
        g_autofree char *more = others ? g_strdup_printf(", and %d more", others) : g_strdup("");
        tg__reason(reasons, kind, "There %s a %s at %.1f, %.1f, %.1f, %.2g mm %s%s.%s",
                   d->is_certain ? "is" : "may be", NAMES[d->kind], at.x, at.y, at.z, d->size_mm,
                   d->kind == TG__CRACK ? "long" : "off the surface", more,
                   d->is_certain ? ""
                                 : " It barely stands out from the noise and streaks; a scan in "
                                   "another pose would decide.");
    }
}

static tg_verdict_kind against_limit(double value, double doubt, double most)
{
    return value - doubt > most   ? TG_VERDICT_FAIL
           : value + doubt > most ? TG_VERDICT_INCONCLUSIVE
                                  : TG_VERDICT_PASS;
}

static double width_of(const tg__pore *pore)
{
    return pore->contrast < RESOLVED_CONTRAST ? pore->diameter_mm : pore->greatest_diameter_mm;
}

static bool limits_pores(tg__interior_rule rule)
{
    return !isnan(rule.max_pore_mm) || !isnan(rule.max_porosity_percent);
}

static double pore_limit(tg__interior_rule rule)
{
    return limits_pores(rule) || rule.has_own_flaws || rule.outer ? rule.max_pore_mm
                                                                  : 2 * rule.tolerance_mm;
}

static double pore_doubt(const tg__specimen *specimen)
{
    return specimen->view.grid ? PORE_DOUBT * specimen->resolution_mm : 0;
}

tg_verdict_kind tg__pore_verdict(const tg__pore *pore, const tg__specimen *specimen,
                                 tg__interior_rule rule)
{
    tg_verdict_kind kind = against_limit(width_of(pore), pore_doubt(specimen), pore_limit(rule));
    if (pore->contrast < (rule.has_streaks ? STREAK_CONTRAST : RESOLVED_CONTRAST))
        kind = kind == TG_VERDICT_FAIL ? TG_VERDICT_INCONCLUSIVE : TG_VERDICT_PASS;
    return kind == TG_VERDICT_PASS ? TG_VERDICT_NONE : kind;
}

static void judge_widest(tg__reasons *reasons, const tg__porosity *porosity,
                         const tg__specimen *specimen, tg__interior_rule rule,
                         const tg__placed *nominal)
{
    double limit_mm = pore_limit(rule), doubt_mm = pore_doubt(specimen);
    const tg__pore *widest = porosity->pores;
    size_t too_wide = 0;
    for (const tg__pore *pore = widest; pore < porosity->pores + porosity->pore_count; pore++) {
        widest = width_of(pore) > width_of(widest) ? pore : widest;
        too_wide += width_of(pore) > limit_mm;
    }
    tg_verdict_kind kind = tg__pore_verdict(widest, specimen, rule);
    tg__vec at = tg__apply(&nominal->to_nominal, widest->centre);
    if (!kind)
        return;
    if (widest->volume_mm3 > HOLLOW_SHARE * porosity->part_volume_mm3 ||
        porosity->percent > 200 * HOLLOW_SHARE)
        tg__reason(reasons, kind,
                   tg__worded("The part is hollow where the reference is solid: %.0f%% of it is "
                              "pores. If it was printed so on purpose, give --outer."),
                   porosity->percent);
    else
        tg__reason(reasons, kind,
                   "A pore at %.1f, %.1f, %.1f is %.2f ± %.2f mm wide; the limit is %.3g mm. Pores "
                   "over it: %zu of %zu.",
                   at.x, at.y, at.z, width_of(widest), doubt_mm, limit_mm, too_wide,
                   porosity->pore_count);
}

/* Whether, as pores, they could break a limit. */
static bool doubtful_cavities_matter(const tg__porosity *p, tg__interior_rule rule)
{
    double most_percent =
        (1 + POROSITY_DOUBT) * p->percent + 100 * p->doubtful_volume_mm3 / p->part_volume_mm3;
    return p->doubtful_count &&
           (p->doubtful_width_mm > pore_limit(rule) || most_percent > rule.max_porosity_percent);
}

void tg__judge_pores(tg__reasons *reasons, const tg__porosity *porosity,
                     const tg__specimen *specimen, const tg__placed *nominal,
                     tg__interior_rule rule)
{
    if (!porosity) {
        if (limits_pores(rule))
            tg__reason(reasons, TG_VERDICT_INCONCLUSIVE,
                       "A surface scan does not show pores; a CT scan would decide.");
        return;
    }
    double limit_mm = pore_limit(rule);
    if (porosity->pore_count && !isnan(limit_mm))
        judge_widest(reasons, porosity, specimen, rule, nominal);
    if (doubtful_cavities_matter(porosity, rule))
        tg__reason(
            reasons, TG_VERDICT_INCONCLUSIVE,
            "%zu %s cannot be told from streaks or rings; a scan in another pose would decide.",
            porosity->doubtful_count, porosity->doubtful_count == 1 ? "cavity" : "cavities");
    if (porosity->detection_limit_mm > rule.max_pore_mm)
        tg__reason(
            reasons, TG_VERDICT_INCONCLUSIVE,
            "This scan shows pores from %.2g mm. To decide at %g mm, scan with voxels of about "
            "%.2g mm.",
            porosity->detection_limit_mm, rule.max_pore_mm,
            specimen->resolution_mm * rule.max_pore_mm / porosity->detection_limit_mm);
    double doubt = POROSITY_DOUBT * porosity->percent;
    if (!isnan(rule.max_porosity_percent))
        tg__reason(reasons, against_limit(porosity->percent, doubt, rule.max_porosity_percent),
                   "Pores take %.3g ± %.1g%% of the volume; the limit is %g%%.", porosity->percent,
                   doubt, rule.max_porosity_percent);
    if (!isnan(rule.max_pore_mm))
        tg__reason(reasons, TG_VERDICT_PASS, "No pore is wider than %g mm.", rule.max_pore_mm);
    if (isnan(limit_mm) && !limits_pores(rule) && porosity->pore_count)
        tg__reason(reasons, TG_VERDICT_NONE, "Pores are listed, and were not judged.");
}

/* The ripple beside a sharp edge holds a small sphere too. Through a wall a ray meets its other
 * face.
 */
static tg_status confirm_by_rays(float *thicknesses, float (*places)[3], size_t count,
                                 const tg__specimen *specimen)
{
    const double least_opposed = 0.8, head_start = 0.01; /* a cosine; of the resolution */
    const tg_mesh *mesh = specimen->surface->mesh;
    g_autofree tg__hit *hits = NULL;
    g_autofree float(*origins)[3] = NULL, (*ways)[3] = NULL;
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE(origins, count);
    TG_ALLOCATE(ways, count);
    TG_TRY(tg__search_closest(hits, specimen->surface->search, places, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++) {
        tg__vec way = tg__scale(tg__unit(tg__area_normal(mesh, hits[i].triangle)), -1);
        tg__store(ways[i], way);
        tg__store(origins[i], tg__step(tg__triangle_centre(mesh, hits[i].triangle), way,
                                       head_start * specimen->resolution_mm));
    }
    TG_TRY(tg__search_rays(hits, specimen->surface->search, origins, ways, count));
    for (size_t i = 0; i < count; i++) {
        double opposed =
            hits[i].triangle == TG__NO_TRIANGLE
                ? 0
                : tg__dot(tg__load(ways[i]), tg__unit(tg__area_normal(mesh, hits[i].triangle)));
        thicknesses[i] =
            opposed > least_opposed ? fmaxf(thicknesses[i], fabsf(hits[i].distance)) : NAN;
    }
    return TG_OK;
}

tg_status tg__judge_walls(tg__thinnest_wall *out, tg__reasons *reasons, const tg__side *part,
                          const tg__specimen *specimen, const tg__placed *nominal,
                          double min_wall_mm)
{
    g_autofree float(*places)[3] = NULL, *doubts = NULL, *thicknesses = NULL;
    size_t count = 0, step = part->deviation.count / WALL_PLACES + 1;
    TG_ALLOCATE(places, WALL_PLACES);
    TG_ALLOCATE(doubts, WALL_PLACES);
    TG_ALLOCATE(thicknesses, WALL_PLACES);
    for (size_t v = 0; v < part->deviation.count; v += step)
        if (part->deviation.areas_mm2[v] > 0) {
            memcpy(places[count], part->points[v], sizeof *places);
            doubts[count++] = 2 * part->uncertainty_mm[v]; /* both faces may err the same way */
        }
    TG_TRY(tg__thickness_of_walls(thicknesses, places, count, specimen->surface->search));
    TG_TRY(confirm_by_rays(thicknesses, places, count, specimen));
    /* The thinnest with its doubt counted for it, and against it. */
    size_t thinnest[2] = {SIZE_MAX, SIZE_MAX};
    for (int against = 0; against < 2; against++) {
        float least = INFINITY;
        for (size_t i = 0; i < count; i++)
            if (thicknesses[i] + (against ? -doubts[i] : doubts[i]) < least) {
                least = thicknesses[i] + (against ? -doubts[i] : doubts[i]);
                thinnest[against] = i;
            }
    }
    if (thinnest[0] == SIZE_MAX) {
        tg__reason(reasons, TG_VERDICT_INCONCLUSIVE,
                   "No wall was seen from both sides, so none has a thickness.");
        return TG_OK;
    }
    size_t i = thinnest[thicknesses[thinnest[0]] + doubts[thinnest[0]] >= min_wall_mm];
    tg__vec at = tg__apply(&nominal->to_nominal, tg__load(places[i]));
    *out = (tg__thinnest_wall){against_limit(-thicknesses[i], doubts[i], -min_wall_mm), at,
                               thicknesses[i]};
    tg__reason(reasons, out->verdict,
               "The thinnest wall, at %.1f, %.1f, %.1f, is %.3g ± %.2g mm; the limit is %g mm.",
               at.x, at.y, at.z, thicknesses[i], doubts[i], min_wall_mm);
    return TG_OK;
}
