/* The verdict on a part's form, and its cause in words. */
#include "Inspection/verdict.h"

#include "Core/options.h"
#include "Core/order.h"
#include "Inspection/patches.h"

/* A patch may deviate by this many times the tolerance. */
static const double PATCH_FACTOR = 2;
/* Sums of many small areas in single precision are this inexact. */
static const double SHARE_SLACK = 1e-6;
/* A size is named as the cause if it moves the part's ends by the tolerance, and its three axes
 * agree to this share of it. */
static const double SCALE_AGREEMENT = 0.3;

/* Shares of the area that is due. They add up to 1. */
typedef struct shares {
    double within, close, beyond, untrusted, unmeasured;
} shares;

typedef struct judgement {
    const tg__comparison *comparison;
    const tg__specimen *specimen;
    const tg__placed *nominal;
    tg__form_rule rule;
    shares sides[2];            /* the part, and the nominal */
    GArray *certain, *possible; /* the worst patch beyond its limit, if any */
} judgement;

static void judgement_clear(judgement *j)
{
    g_clear_pointer(&j->certain, g_array_unref);
    g_clear_pointer(&j->possible, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(judgement, judgement_clear)

static const tg__side *side_of(const judgement *j, size_t n)
{
    return n ? &j->comparison->nominal : &j->comparison->part;
}

static shares share_out(const tg__side *side, tg__form_rule rule)
{
    shares s = {0};
    for (size_t i = 0; i < side->deviation.count; i++) {
        double size = fabsf(side->deviation.distances_mm[i]), u = side->uncertainty_mm[i];
        *(isnan(u)                        ? &s.untrusted
          : size + u <= rule.tolerance_mm ? &s.within
          : size - u > rule.tolerance_mm  ? &s.beyond
                                          : &s.close) += side->deviation.areas_mm2[i];
    }
    double trusted = s.within + s.close + s.beyond;
    double due = MAX(rule.partial ? trusted : side->due_mm2, 1e-300);
    s.untrusted = rule.partial ? 0 : s.untrusted;
    return (shares){s.within / due, s.close / due, s.beyond / due, s.untrusted / due,
                    fmax(1 - (trusted + s.untrusted) / due, 0)};
}

static tg_status survey(size_t task, void *payload)
{
    judgement *j = payload;
    j->sides[task] = share_out(side_of(j, task), j->rule);
    return tg__find_patches(task ? &j->possible : &j->certain, j->comparison,
                            PATCH_FACTOR * j->rule.tolerance_mm, task ? 1 : -1,
                            j->specimen->least_patch_mm2, 1);
}

static void say_shares(tg__reasons *reasons, tg_verdict_kind kind, const judgement *j, int n)
{
    const shares *s = &j->sides[n];
    const struct {
        double share;
        const char *words;
    } rest[] = {{s->beyond, "beyond the tolerance"},
                {s->close, "too close to it to tell"},
                {s->untrusted, "in interpolated slices"},
                {s->unmeasured, "unmeasured"}};
    g_autoptr(GString) text = g_string_new(NULL);
    long left = 10000; /* hundredths of a percent */
    for (size_t i = 0; i < G_N_ELEMENTS(rest); i++) {
        long own = MIN(lround(1e4 * rest[i].share), left);
        left -= own;
        if (own)
            g_string_append_printf(text, ", %.2f%% %s", (double)own / 100, rest[i].words);
    }
    tg__reason(reasons, kind, "Of the %s, %.2f%% is within the tolerance%s; %g%% must be within.",
               n ? "reference" : "part", (double)left / 100, text->str, 100 * j->rule.pass_share);
}

static void say_patch(tg__reasons *reasons, tg_verdict_kind kind, const judgement *j,
                      const tg__patch *patch)
{
    tg__vec at = tg__apply(&j->nominal->to_nominal, patch->place);
    if (kind == TG_VERDICT_FAIL)
        tg__reason(reasons, kind,
                   "Material is %s at %.1f, %.1f, %.1f: up to %.3g mm, over %.3g mm².",
                   patch->peak_mm > 0 ? "in excess" : "missing", at.x, at.y, at.z,
                   fabs(patch->peak_mm), patch->area_mm2);
    else if (patch->uncertainty_mm >= fabs(patch->peak_mm))
        tg__reason(
            reasons, kind,
            "The scan cannot tell where the surface lies over %.3g mm² at %.1f, %.1f, %.1f: it "
            "is too thin there, or disturbed.",
            patch->area_mm2, at.x, at.y, at.z);
    else
        tg__reason(reasons, kind,
                   "A patch of %.3g mm² at %.1f, %.1f, %.1f reads %+.3g ± %.2g mm, which may be "
                   "beyond twice the tolerance.",
                   patch->area_mm2, at.x, at.y, at.z, patch->peak_mm, patch->uncertainty_mm);
}

/* Names a fault of the whole part, if it has one. */
static bool say_overall(tg__reasons *reasons, tg_verdict_kind kind, const judgement *j,
                        const double scale[3])
{
    const tg__deviation *d = &j->comparison->part.deviation;
    double found[3], mean = (scale[0] + scale[1] + scale[2]) / 3 - 1;
    tg__quantiles(found, d->distances_mm, d->areas_mm2, d->count, (double[]){0.1, 0.5, 0.9}, 3);
    if (fabs(found[1]) > j->rule.tolerance_mm / 2 && found[2] - found[0] < fabs(found[1])) {
        tg__reason(reasons, kind, "The part is about %.2g mm too %s all over.", fabs(found[1]),
                   found[1] > 0 ? "large" : "small");
        return true;
    }
    /* On a box, a scale and an offset can cancel each other, and then explain no deviation. */
    bool is_scaled =
        fabs(mean) * j->nominal->nominal->target->diagonal_mm / 2 > j->rule.tolerance_mm &&
        fmax(-found[0], found[2]) > j->rule.tolerance_mm / 2;
    for (int axis = 0; axis < 3; axis++)
        is_scaled = is_scaled && fabs(scale[axis] - 1 - mean) < SCALE_AGREEMENT * fabs(mean);
    if (is_scaled)
        tg__reason(reasons, kind, "The part is about %.1f%% too %s.", 100 * fabs(mean),
                   mean > 0 ? "large" : "small");
    return is_scaled;
}

static tg_status explain_fail(tg__reasons *reasons, const judgement *j, const bool fails[2],
                              const double scale[3])
{
    g_autoptr(GArray) beyond = NULL;
    bool is_overall = (fails[0] || fails[1]) && say_overall(reasons, TG_VERDICT_FAIL, j, scale);
    if (!j->certain->len && !is_overall)
        TG_TRY(tg__find_patches(&beyond, j->comparison, j->rule.tolerance_mm, -1, 0, 1));
    const GArray *worst = beyond ? beyond : j->certain;
    if (worst->len)
        say_patch(reasons, TG_VERDICT_FAIL, j, (const tg__patch *)worst->data);
    for (int n = 0; n < 2; n++)
        if (fails[n])
            say_shares(reasons, TG_VERDICT_FAIL, j, n);
    if (!fails[0] && !fails[1])
        tg__reason(reasons, TG_VERDICT_FAIL, "No patch may deviate by twice the tolerance.");
    return TG_OK;
}

/* The size that the required share of the trusted samples stays within, given `margin` times U. */
static tg_status size_at_share(double *size_mm, const judgement *j, float margin)
{
    *size_mm = 0;
    for (size_t n = 0; n < 2; n++) {
        const tg__side *side = side_of(j, n);
        g_autofree float *sizes = NULL, *areas = NULL;
        TG_ALLOCATE(sizes, side->deviation.count);
        TG_ALLOCATE(areas, side->deviation.count);
        for (size_t i = 0; i < side->deviation.count; i++) {
            sizes[i] = fabsf(side->deviation.distances_mm[i]) + margin * side->uncertainty_mm[i];
            areas[i] = isnan(sizes[i]) ? 0 : side->deviation.areas_mm2[i];
        }
        double share = j->rule.pass_share / (1 - j->sides[n].unmeasured - j->sides[n].untrusted);
        *size_mm = fmax(*size_mm, tg__quantile(sizes, areas, side->deviation.count, MIN(share, 1)));
    }
    return TG_OK;
}

static tg_status say_what_decides(tg__reasons *reasons, const judgement *j)
{
    double tolerance_mm = j->rule.tolerance_mm, sure_mm, read_mm;
    TG_TRY(size_at_share(&sure_mm, j, 1));
    TG_TRY(size_at_share(&read_mm, j, 0));
    if (j->possible->len) {
        const tg__patch *p = (const tg__patch *)j->possible->data;
        sure_mm = fmax(sure_mm, (fabs(p->peak_mm) + p->uncertainty_mm) / PATCH_FACTOR);
        read_mm = fmax(read_mm, fabs(p->peak_mm) / PATCH_FACTOR);
    }
    double digit = pow(10, floor(log10(sure_mm)) - 1);
    /* The uncertainty shrinks with the voxels. Past a quarter, the part is simply at its limit. */
    double finer = CLAMP(fabs(tolerance_mm - read_mm) / (sure_mm - read_mm), 0.25, 0.9);
    g_autofree char *remedy =
        j->specimen->view.grid
            ? g_strdup_printf("voxels of about %.2g mm", finer * j->specimen->resolution_mm)
            : g_strdup_printf("about %.0f%% of this uncertainty", 100 * finer);
    tg__reason(reasons, TG_VERDICT_INCONCLUSIVE,
               "The form would pass at a tolerance of %.2g mm. To decide at %g mm, scan with %s.",
               ceil(sure_mm / digit) * digit, tolerance_mm, remedy);
    return TG_OK;
}

static tg_status explain_doubt(tg__reasons *reasons, const judgement *j, const bool is_short[2],
                               const double scale[3])
{
    const tg_verdict_kind kind = TG_VERDICT_INCONCLUSIVE;
    double unknown = 0;
    for (int n = 0; n < 2; n++)
        unknown = MAX(unknown, j->sides[n].unmeasured + j->sides[n].untrusted);
    bool is_unseen = unknown > 1 - j->rule.pass_share;
    if (is_unseen)
        tg__reason(
            reasons, kind,
            tg__worded("%.1f%% of the surface is unmeasured. Scan the rest, or give --partial "
                       "to judge what was seen."),
            100 * unknown);
    else if (!say_overall(reasons, kind, j, scale) && !j->possible->len)
        tg__reason(reasons, kind, "The deviations lie within their uncertainty of the tolerance.");
    if (j->possible->len)
        say_patch(reasons, kind, j, (const tg__patch *)j->possible->data);
    for (int n = 0; n < 2; n++)
        if (is_short[n])
            say_shares(reasons, kind, j, n);
    return is_unseen ? TG_OK : say_what_decides(reasons, j);
}

tg_status tg__judge_form(tg__reasons *reasons, const tg__comparison *comparison,
                         const tg__specimen *specimen, const tg__placed *nominal,
                         const double scale[3], tg__form_rule rule)
{
    g_auto(judgement) j = {comparison, specimen, nominal, .rule = rule};
    TG_TRY(tg__parallel(NULL, 2, survey, &j));
    bool fails[2], is_short[2];
    for (int n = 0; n < 2; n++) {
        fails[n] = j.sides[n].beyond > 1 - rule.pass_share + SHARE_SLACK;
        is_short[n] = j.sides[n].within < rule.pass_share - SHARE_SLACK;
    }
    if (rule.partial)
        tg__reason(
            reasons, TG_VERDICT_NONE,
            "This verdict is partial: it covers the %.1f%% of the reference that was measured.",
            100 * tg__coverage(comparison));
    if (fails[0] || fails[1] || j.certain->len)
        return explain_fail(reasons, &j, fails, scale);
    if (is_short[0] || is_short[1] || j.possible->len)
        return explain_doubt(reasons, &j, is_short, scale);
    tg__reason(
        reasons, TG_VERDICT_PASS,
        "%.2f%% of the part and %.2f%% of the reference lie within the tolerance, uncertainty "
        "included, and no patch is beyond twice the tolerance.",
        100 * j.sides[0].within, 100 * j.sides[1].within);
    return TG_OK;
}
