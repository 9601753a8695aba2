#include "Inspection/Dimensions/dimensions.h"

/* A characteristic passes only if this much of each of its features was seen. */
#define LEAST_SEEN 0.75

enum {
    OWN,
    OTHER,
    FIRST_DATUM,
    PARTS = FIRST_DATUM + TG__MOST_DATUMS
};

/* The features that take part in a characteristic, and one version of their measured shapes. */
typedef struct setup {
    const tg__dimensions *dimensions;
    const tg__requirement *requirement; /* NULL for a frame alone */
    tg__datum_system datums;
    uint32_t features[PARTS];
    tg__probes probes[PARTS];
    tg__primitive shapes[PARTS];
} setup;

/* Returns a feature that was not measured, or TG__NO_FEATURE. */
static uint32_t set_up(setup *s, const tg__dimensions *d, const tg__requirement *r,
                       const tg__datum_system *datums)
{
    *s = (setup){.dimensions = d, .requirement = r, .datums = *datums};
    s->features[OWN] = r && r->row->kind != TG__PROFILE ? r->feature : TG__NO_FEATURE;
    s->features[OTHER] = r ? r->other : TG__NO_FEATURE;
    for (int k = 0; k < TG__MOST_DATUMS; k++)
        s->features[FIRST_DATUM + k] = k < datums->count ? datums->features[k] : TG__NO_FEATURE;
    for (int part = 0; part < PARTS; part++) {
        if (s->features[part] == TG__NO_FEATURE)
            continue;
        const tg__fitted *fitted = &d->fitted[s->features[part]];
        if (!fitted->is_measured)
            return s->features[part];
        s->shapes[part] = part >= FIRST_DATUM ? fitted->datum : fitted->shape;
        s->probes[part] = tg__probes_of(&d->features->each[s->features[part]], &s->shapes[part],
                                        fitted->cells, fitted->cell_count);
    }
    return TG__NO_FEATURE;
}

static void settle(tg__datum_frame *frame, const setup *s, int part)
{
    tg__probes probes = tg__probes_moved(s->probes[part], &s->shapes[part]);
    tg__frame_settle(frame, &probes);
}

static tg__datum_frame frame_of(const setup *s)
{
    tg__datum_frame frame = tg__frame_around(s->dimensions->features, &s->datums);
    for (int k = 0; k < s->datums.count; k++)
        settle(&frame, s, FIRST_DATUM + k);
    return frame;
}

bool tg__datum_motion(tg_transform *out, const tg__dimensions *dimensions,
                      const tg__datum_system *datums)
{
    setup s;
    if (set_up(&s, dimensions, NULL, datums) != TG__NO_FEATURE)
        return false;
    *out = frame_of(&s).motion;
    return true;
}

static tg__datum_frame zone_frame(const setup *s)
{
    tg__datum_frame frame = frame_of(s);
    tg__characteristic_kind kind = s->requirement->row->kind;
    if (kind == TG__PARALLELISM || kind == TG__PERPENDICULARITY)
        tg__frame_free_shifts(&frame);
    return frame;
}

/* A zone's width for the fitted shape: twice the farthest that it lies from the nominal one, once
 * the freedoms that the datums leave are used up. For a profile, how far the frame moves its place.
 */
static double value_of(const setup *s)
{
    const tg__requirement *r = s->requirement;
    if (tg__is_size(r->row->kind))
        return tg__size_of(r, s->dimensions->features, &s->shapes[OWN],
                           r->other == TG__NO_FEATURE ? NULL : &s->shapes[OTHER]);
    tg__datum_frame frame = zone_frame(s);
    if (r->row->kind == TG__PROFILE)
        return tg__distance(tg__apply(&frame.motion, r->place), r->place);
    settle(&frame, s, OWN);
    tg__probes probes = tg__probes_moved(s->probes[OWN], &s->shapes[OWN]);
    tg__vec middle = tg__fit_centroid((tg__fit_points){probes.count, probes.at, NULL});
    /* A rectangle's corners are that much farther out than its probes. */
    double spread = probes.nominal->kind == TG_FIT_PLANE ? sqrt(3) : 1, farthest = 0;
    for (int k = 0; k < probes.count; k++) {
        tg__vec at =
            tg__apply(&frame.motion, tg__step(middle, tg__sub(probes.at[k], middle), spread));
        farthest =
            MAX(farthest, tg__distance(at, tg__primitive_centred(*probes.nominal, at).point));
    }
    return 2 * farthest;
}

/* The shape with one of its own errors, or with the error that all share. */
static setup disturbed(const setup *s, uint32_t feature, int error, double sign)
{
    setup out = *s;
    for (int part = 0; part < PARTS; part++) {
        uint32_t own = s->features[part];
        if (own == TG__NO_FEATURE)
            continue;
        const tg__fitted *fitted = &s->dimensions->fitted[own];
        double change[TG__MOST_PARAMETERS];
        for (int k = 0; k < TG__MOST_PARAMETERS; k++)
            change[k] = own == feature ? sign * fitted->errors[error][k] : 0;
        out.shapes[part] = feature == TG__NO_FEATURE
                               ? tg__primitive_thickened(
                                     s->shapes[part], s->dimensions->features->each[own].is_hollow,
                                     sign * fitted->systematic_mm)
                               : tg__primitive_changed(s->shapes[part], change);
    }
    return out;
}

static double effect_of(const setup *s, double value, uint32_t feature, int error)
{
    setup up = disturbed(s, feature, error, 1), down = disturbed(s, feature, error, -1);
    return MAX(fabs(value_of(&up) - value), fabs(value_of(&down) - value));
}

static double uncertainty_of(const setup *s)
{
    double value = value_of(s), sum = effect_of(s, value, TG__NO_FEATURE, 0);
    for (int part = 0; part < PARTS; part++) {
        bool is_new = s->features[part] != TG__NO_FEATURE;
        for (int before = 0; before < part; before++)
            is_new &= s->features[before] != s->features[part];
        for (int k = 0; is_new && k < tg__parameter_count(s->shapes[part].kind); k++)
            sum = hypot(sum, effect_of(s, value, s->features[part], k));
    }
    return sum;
}

static tg_status measure(tg__characteristic *c, const setup *s, const tg__extraction *extraction)
{
    const tg__requirement *r = c->requirement;
    if (r->row->kind == TG__PROFILE) {
        tg_transform motion = r->datums.count ? frame_of(s).motion : tg_transform_identity();
        TG_TRY(tg__profile_measure(c, extraction, &motion));
        if (r->datums.count)
            c->uncertainty = hypot(c->uncertainty, (isnan(r->lower) ? 2 : 1) * uncertainty_of(s));
        return TG_OK;
    }
    const tg__fitted *own = &s->dimensions->fitted[r->feature];
    if (r->row->kind == TG__FLATNESS || r->row->kind == TG__CYLINDRICITY) {
        c->place = own->worst_cell;
        c->value = own->form_mm;
        c->uncertainty = own->form_uncertainty_mm;
        return TG_OK;
    }
    c->value = value_of(s);
    c->uncertainty = uncertainty_of(s);
    if (tg__is_size(r->row->kind) || own->shape.kind != TG_FIT_PLANE)
        return TG_OK;
    /* A face's zone holds its form too. */
    tg__datum_frame frame = zone_frame(s);
    c->uncertainty = hypot(c->uncertainty, own->form_uncertainty_mm);
    return tg__frame_zone(&c->value, &frame, s->probes[OWN].nominal, own->cells, own->cell_count);
}

static void judge(tg__characteristic *c, bool is_partial)
{
    const tg__requirement *r = c->requirement;
    const char *name = r->row->name, *kind = tg__characteristic_name(r->row->kind);
    const char *unit = r->row->kind == TG__ANGLE ? "°" : " mm";
    bool is_low = r->lower - c->value > c->value - r->upper;
    double limit = is_low ? r->lower : r->upper;
    double beyond = is_low ? limit - c->value : c->value - limit;
    c->verdict = beyond > c->uncertainty ? TG_VERDICT_FAIL : TG_VERDICT_INCONCLUSIVE;
    if (isnan(beyond + c->uncertainty))
        c->reason =
            g_strdup_printf("The %s of “%s” was not measured: none of it was seen.", kind, name);
    else if (c->verdict == TG_VERDICT_FAIL)
        c->reason = g_strdup_printf("The %s of “%s” is %.3f ± %.3f%s, %s its limit of %g%s.", kind,
                                    name, c->value, c->uncertainty, unit,
                                    is_low ? "below" : "above", limit, unit);
    else if (beyond > -c->uncertainty)
        c->reason =
            g_strdup_printf("The %s of “%s” is %.3f ± %.3f%s, too near its limit of %g%s to "
                            "tell; a finer or less noisy scan would decide.",
                            kind, name, c->value, c->uncertainty, unit, limit, unit);
    else if (c->seen_share < LEAST_SEEN && !is_partial)
        c->reason = g_strdup_printf("The %s of “%s” is within its limits, but only %.0f%% of a "
                                    "feature that it rests on was seen; scan more of it.",
                                    kind, name, 100 * c->seen_share);
    else
        c->verdict = TG_VERDICT_PASS;
}

typedef struct checking {
    tg__dimensions *dimensions;
    const tg__extraction *extraction;
    bool is_partial;
} checking;

static tg_status check(size_t index, void *payload)
{
    const checking *job = payload;
    const tg__dimensions *d = job->dimensions;
    tg__characteristic *c = &d->characteristics[index];
    const tg__requirement *r = c->requirement;
    setup s;
    uint32_t missing = set_up(&s, d, r, &r->datums);
    if (missing == TG__NO_FEATURE)
        TG_TRY(measure(c, &s, job->extraction));
    for (int part = 0; part < PARTS; part++)
        if (s.features[part] != TG__NO_FEATURE)
            c->seen_share = MIN(c->seen_share, d->fitted[s.features[part]].seen_share);
    if (missing == TG__NO_FEATURE) {
        judge(c, job->is_partial);
        return TG_OK;
    }
    c->verdict = TG_VERDICT_INCONCLUSIVE;
    c->reason = g_strdup_printf("The %s of “%s” was not measured: %s %s.",
                                tg__characteristic_name(r->row->kind), r->row->name,
                                d->features->each[missing].id,
                                d->fitted[missing].is_too_small
                                    ? "is too small for this scan; a finer one would decide"
                                    : "was not seen where it should be; look whether it was made");
    return TG_OK;
}

static tg_status check_all(tg__dimensions *d, const tg__extraction *extraction, bool is_partial)
{
    TG_ALLOCATE(d->characteristics, d->requirements->count);
    for (size_t i = 0; i < d->requirements->count; i++) {
        const tg__requirement *r = &d->requirements->each[i];
        if (r->row->kind != TG__DATUM)
            d->characteristics[d->count++] =
                (tg__characteristic){r, NAN, NAN, 1, .place = r->place};
    }
    TG_TRY(tg__parallel(NULL, d->count, check, &(checking){d, extraction, is_partial}));
    d->verdict = TG_VERDICT_PASS;
    for (size_t i = 0; i < d->count && d->verdict != TG_VERDICT_FAIL; i++)
        if (d->characteristics[i].verdict != TG_VERDICT_PASS)
            d->verdict = d->characteristics[i].verdict;
    return TG_OK;
}

tg_status tg__dimensions_measure(tg__dimensions **out, const tg__features *features,
                                 const tg__search *search, const tg__requirements *requirements,
                                 const tg__measured_points *specimen, bool is_partial)
{
    *out = NULL;
    g_autoptr(tg__dimensions) d = g_new0(tg__dimensions, 1);
    d->features = features;
    d->requirements = requirements;
    TG_ALLOCATE_ZEROS(d->fitted, features->count);
    g_auto(tg__extraction) extraction = {0};
    if (features->count || requirements)
        TG_TRY(tg__extraction_begin(&extraction, features, search, specimen));
    if (features->count)
        TG_TRY(tg__features_fit(d->fitted, &extraction));
    if (requirements)
        TG_TRY(check_all(d, &extraction, is_partial));
    *out = g_steal_pointer(&d);
    return TG_OK;
}

void tg__dimensions_free(tg__dimensions *dimensions)
{
    if (!dimensions)
        return;
    for (size_t f = 0; dimensions->fitted && f < dimensions->features->count; f++)
        g_free(dimensions->fitted[f].cells);
    for (size_t i = 0; i < dimensions->count; i++)
        g_free(dimensions->characteristics[i].reason);
    g_free(dimensions->fitted);
    g_free(dimensions->characteristics);
    g_free(dimensions);
}
