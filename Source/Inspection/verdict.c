/* A pass must hold with every doubt counted against the part; a fail, with every doubt for it. */
#include "Inspection/inspection.h"

const char *tg_verdict_name(tg_verdict_kind kind)
{
    return (const char *[]){NULL, "pass", "fail", "inconclusive"}[kind];
}

typedef struct reading {
    double within, beyond; /* shares of the whole area; the rest is in doubt */
    tg__patch worst;       /* beyond twice the limit; its area is 0 if there is none */
} reading;

static tg_status read_at(reading *out, const tg__evidence *e, const tg__deviation *for_patches,
                         double limit_mm, tg__rule rule)
{
    *out = (reading){0};
    for (size_t i = 0; i < e->trusted->count; i++) {
        bool is_within = fabsf(e->trusted->distances_mm[i]) <= limit_mm;
        out->within += is_within ? e->trusted->areas_mm2[i] : 0;
        out->beyond += is_within ? 0 : e->trusted->areas_mm2[i];
    }
    out->within /= MAX(e->area_mm2, 1e-300);
    out->beyond /= MAX(e->area_mm2, 1e-300);
    g_autoptr(GArray) patches = g_array_new(false, false, sizeof(tg__patch));
    TG_TRY(tg__find_patches(patches, e->samples, for_patches, 2 * MAX(limit_mm, 0),
                            rule.resolvable_mm2));
    tg__keep_worst_patches(patches, 1);
    if (patches->len)
        out->worst = g_array_index(patches, tg__patch, 0);
    return TG_OK;
}

G_GNUC_PRINTF(2, 3) static void say(GPtrArray *reasons, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(reasons, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void say_patch(GPtrArray *reasons, const tg__patch *patch, const char *how_far)
{
    say(reasons,
        "A patch of %.3g mm² at %.1f, %.1f, %.1f deviates by up to %+.3g mm, %s twice the "
        "tolerance.",
        patch->area_mm2, patch->place.x, patch->place.y, patch->place.z, patch->peak_mm, how_far);
}

static const tg__patch *worse_patch(const reading readings[2])
{
    return &readings[fabs(readings[1].worst.peak_mm) > fabs(readings[0].worst.peak_mm)].worst;
}

static void find_failures(GPtrArray *reasons, const reading lenient[2],
                          const tg__evidence evidence[2], tg__rule rule)
{
    for (int side = 0; side < 2; side++)
        if (lenient[side].beyond > 1 - rule.pass_share + 1e-9)
            say(reasons,
                "%.2f%% of the %s lies beyond the tolerance plus the uncertainty; %g%% may.",
                100 * lenient[side].beyond, evidence[side].name, 100 - 100 * rule.pass_share);
    if (worse_patch(lenient)->area_mm2 > 0)
        say_patch(reasons, worse_patch(lenient), "beyond");
}

static void find_doubts(GPtrArray *reasons, const reading strict[2], const tg__evidence evidence[2],
                        tg__rule rule)
{
    for (int side = 0; side < 2; side++) {
        double unknown = 1 - strict[side].within - strict[side].beyond;
        if (strict[side].within >= rule.pass_share - 1e-6)
            continue;
        if (unknown > 1e-3)
            say(reasons,
                "%.2f%% of the %s is in doubt: unmeasured, in interpolated slices, or too sharp or "
                "thin for the scan.",
                100 * unknown, evidence[side].name);
        if (unknown <= 1 - rule.pass_share || unknown <= 1e-3)
            say(reasons,
                "%.2f%% of the %s is known to lie within the tolerance less the uncertainty; %g%% "
                "must.",
                100 * strict[side].within, evidence[side].name, 100 * rule.pass_share);
    }
    if (worse_patch(strict)->area_mm2 > 0)
        say_patch(reasons, worse_patch(strict), "which may be beyond");
}

typedef struct hearing {
    const tg__evidence *evidence;
    tg__rule rule;
    double uncertainty_mm;
    reading readings[4]; /* strict for each side, then lenient */
} hearing;

static tg_status take_reading(size_t index, void *payload)
{
    hearing *h = payload;
    const tg__evidence *e = &h->evidence[index % 2];
    bool strict = index < 2;
    return read_at(&h->readings[index], e, strict ? e->measured : e->trusted,
                   h->rule.tolerance_mm + (strict ? -1 : 1) * h->uncertainty_mm, h->rule);
}

tg_status tg__judge(tg_verdict *verdict, const tg__evidence evidence[2], tg__rule rule)
{
    hearing h = {evidence, rule, .uncertainty_mm = verdict->uncertainty_mm};
    TG_TRY(tg__parallel(NULL, G_N_ELEMENTS(h.readings), take_reading, &h));
    GPtrArray *reasons = g_ptr_array_new();
    find_failures(reasons, h.readings + 2, evidence, rule);
    verdict->kind = TG_VERDICT_FAIL;
    if (!reasons->len) {
        if (rule.tolerance_mm > verdict->uncertainty_mm)
            find_doubts(reasons, h.readings, evidence, rule);
        else
            say(reasons,
                "The uncertainty of %.3g mm is no smaller than the tolerance; scan with finer "
                "voxels or less noise.",
                verdict->uncertainty_mm);
        verdict->kind = reasons->len ? TG_VERDICT_INCONCLUSIVE : TG_VERDICT_PASS;
    }
    if (!reasons->len)
        say(reasons,
            "%.2f%% of the part and %.2f%% of the reference lie within the tolerance less the "
            "uncertainty, "
            "and no patch is beyond twice that.",
            100 * h.readings[0].within, 100 * h.readings[1].within);
    g_ptr_array_add(reasons, NULL);
    verdict->reasons = (char **)g_ptr_array_free(reasons, false);
    return TG_OK;
}
