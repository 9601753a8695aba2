#include "Jobs/Evaluate/spots.h"

/* So that the page stays small, and one kind does not crowd out another. */
enum {
    MOST_DEFECTS = 6,
    MOST_PORES = 6,
    MOST_NOTED_PORES = 3,
    MOST_CHARACTERISTICS = 12,
    MOST_UNJUDGED_PATCHES = 5
};

static const tg_verdict_kind BY_GRAVITY[] = {TG_VERDICT_FAIL, TG_VERDICT_INCONCLUSIVE,
                                             TG_VERDICT_NONE};

typedef struct listing {
    GArray *spots;
    const tg__findings *findings;
    const tg__placed *placed;
    const tg__part *part;
} listing;

/* `place` is in the reference's frame. Nothing fails on a part that does not. */
static tg__spot *add_spot(const listing *l, const char *kind, tg_verdict_kind verdict,
                          tg__vec place, double size_mm, char *text)
{
    tg_verdict_kind of_part = l->part->verdict.kind;
    if (verdict == TG_VERDICT_FAIL && of_part != TG_VERDICT_FAIL)
        verdict = TG_VERDICT_NONE;
    tg__spot spot = {kind,
                     text,
                     verdict,
                     place,
                     .size_mm = size_mm,
                     .characteristic = -1,
                     .slice_centre = place};
    g_array_append_val(l->spots, spot);
    return &g_array_index(l->spots, tg__spot, l->spots->len - 1);
}

static void add_defects(const listing *l)
{
    static const char *const KINDS[] = {"Crack", "Whisker or support", "Film"};
    const GArray *defects = l->part->defects;
    int room = MOST_DEFECTS;
    for (size_t k = 0; defects && k < G_N_ELEMENTS(BY_GRAVITY) * defects->len && room; k++) {
        const tg__defect *d = &g_array_index(defects, tg__defect, k % defects->len);
        tg_verdict_kind verdict = tg__defect_verdict(d, l->part->interior_rule);
        if (verdict != BY_GRAVITY[k / defects->len])
            continue;
        bool is_crack = d->kind == TG__CRACK;
        add_spot(l, KINDS[d->kind], d->is_certain ? verdict : TG_VERDICT_INCONCLUSIVE,
                 tg__apply(&l->placed->to_nominal, d->place), d->size_mm * (is_crack ? 1 : 2),
                 g_strdup_printf(is_crack ? "%.2g mm long" : "stands off by %.2g mm", d->size_mm))
            ->is_within = is_crack;
        room--;
    }
}

static void add_pores(const listing *l, const tg__specimen *specimen)
{
    const tg__porosity *porosity = l->part->porosity;
    size_t count = porosity && specimen ? porosity->pore_count : 0, listed = 0;
    for (size_t k = 0; k < G_N_ELEMENTS(BY_GRAVITY) * count; k++) {
        const tg__pore *p = &porosity->pores[k % count];
        tg_verdict_kind verdict = tg__pore_verdict(p, specimen, l->part->interior_rule);
        if (verdict != BY_GRAVITY[k / count] || listed >= (verdict ? MOST_PORES : MOST_NOTED_PORES))
            continue;
        add_spot(l, "Pore", verdict, tg__apply(&l->placed->to_nominal, p->centre),
                 p->greatest_diameter_mm,
                 g_strdup_printf("%.2f mm wide, %.2g mm³, %.2g mm below the surface",
                                 p->greatest_diameter_mm, p->volume_mm3, p->depth_mm))
            ->is_within = true;
        listed++;
    }
}

static void add_wall(const listing *l)
{
    const tg__thinnest_wall *wall = &l->part->thinnest_wall;
    if (wall->verdict > TG_VERDICT_PASS)
        add_spot(l, "Thin wall", wall->verdict, wall->place, 4 * wall->thickness_mm,
                 g_strdup_printf("%.3g mm thick", wall->thickness_mm));
}

static void add_characteristics(const listing *l, tg_verdict_kind verdict, int *room)
{
    const tg__dimensions *d = l->part->dimensions;
    for (size_t i = 0; d && i < d->count && *room; i++) {
        const tg__characteristic *c = &d->characteristics[i];
        uint32_t feature = c->requirement->feature;
        if (c->verdict != verdict)
            continue;
        double size_mm =
            feature == TG__NO_FEATURE ? 0 : 4 * d->features->each[feature].shape.radius_mm;
        tg__spot *spot = add_spot(l, "Dimension", verdict, c->place, size_mm, g_strdup(c->reason));
        spot->characteristic = (int)i;
        if (size_mm > 0 && c->requirement->row->kind != TG__PROFILE)
            spot->slice_centre = d->features->each[feature].shape.point;
        --*room;
    }
}

static bool is_under_profile(const tg__nominal *nominal, uint32_t triangle, tg__vec at)
{
    tg__vec foot = tg__closest_on_triangle(NULL, nominal->mesh, triangle, at);
    for (size_t i = 0; nominal->requirements && i < nominal->requirements->count; i++)
        if (tg__profile_covers(&nominal->requirements->each[i], triangle, foot))
            return true;
    return false;
}

static tg_status closest_on_nominal(tg__hit *hit, const tg__nominal *nominal, tg__vec at)
{
    float point[1][3];
    tg__store(point[0], at);
    return tg__search_closest(hit, nominal->search, point, NULL, 1, INFINITY);
}

/* The first `defects` spots are those; a whisker's tip is not listed again as a patch. */
static tg_status add_patches(const listing *l, guint defects)
{
    const tg__findings *f = l->findings;
    bool is_judged = !isnan(f->options.tolerance_mm);
    for (guint i = 0; i < f->patches->len && (is_judged || i < MOST_UNJUDGED_PATCHES); i++) {
        const tg__patch *p = &g_array_index(f->patches, tg__patch, i);
        tg__vec place = tg__apply(&l->placed->to_nominal, p->place);
        tg__hit hit;
        TG_TRY(closest_on_nominal(&hit, l->placed->nominal, place));
        bool is_defect = false;
        for (guint k = 0; k < defects; k++) {
            const tg__spot *defect = &g_array_index(l->spots, tg__spot, k);
            is_defect |= defect->verdict == TG_VERDICT_FAIL && !defect->is_within &&
                         tg__distance(defect->place, place) < fabs(p->peak_mm) / 4;
        }
        if (is_defect || is_under_profile(l->placed->nominal, hit.triangle, place))
            continue;
        bool is_certain = fabs(p->peak_mm) - p->uncertainty_mm > f->patch_limit_mm;
        tg_verdict_kind verdict = !is_judged   ? TG_VERDICT_NONE
                                  : is_certain ? TG_VERDICT_FAIL
                                               : TG_VERDICT_INCONCLUSIVE;
        g_autofree char *doubt =
            isnan(p->uncertainty_mm) ? g_strdup("") : g_strdup_printf(" ± %.3f", p->uncertainty_mm);
        tg__spot *spot = add_spot(l, p->peak_mm > 0 ? "Excess material" : "Missing material",
                                  verdict, place, MAX(2.5 * fabs(p->peak_mm), sqrt(p->area_mm2)),
                                  g_strdup_printf("up to %.3f%s mm, over %.3g mm²",
                                                  fabs(p->peak_mm), doubt, p->area_mm2));
        spot->is_on_reference = fabsf(hit.distance) < fabs(p->peak_mm) / 2;
        spot->peak_mm = p->peak_mm;
    }
    return TG_OK;
}

/* The gradient of the distance from the nominal, which at an edge lies between its faces. */
static tg_status find_normal(tg__spot *spot, const tg__nominal *nominal)
{
    tg__hit hit;
    TG_TRY(closest_on_nominal(&hit, nominal, spot->place));
    tg__vec foot = tg__closest_on_triangle(NULL, nominal->mesh, hit.triangle, spot->place);
    tg__vec own = tg__unit(tg__area_normal(nominal->mesh, hit.triangle)),
            sum = tg__scale(own, 1e-3);
    double reach_mm = sqrt(nominal->area_mm2) / 200;
    for (int k = 0; k < 6; k++) {
        tg__vec beside = foot;
        beside.at[k / 2] += k % 2 ? reach_mm : -reach_mm;
        TG_TRY(closest_on_nominal(&hit, nominal, beside));
        sum.at[k / 2] += k % 2 ? hit.distance : -hit.distance;
    }
    spot->normal = tg__unit(sum);
    return TG_OK;
}

static int by_gravity(const void *a, const void *b)
{
    static const int RANKS[] = {
        [TG_VERDICT_FAIL] = 0, [TG_VERDICT_INCONCLUSIVE] = 1, [TG_VERDICT_NONE] = 2};
    return RANKS[((const tg__spot *)a)->verdict] - RANKS[((const tg__spot *)b)->verdict];
}

tg_status tg__find_spots(GArray *spots, const tg_evaluation *e)
{
    listing l = {spots, &e->findings, e->setup.placed, (const tg__part *)e->findings.parts->data};
    int room = MOST_CHARACTERISTICS;
    add_defects(&l);
    guint defects = spots->len;
    add_pores(&l, e->measurements[0].specimen);
    add_wall(&l);
    add_characteristics(&l, TG_VERDICT_FAIL, &room);
    add_characteristics(&l, TG_VERDICT_INCONCLUSIVE, &room);
    TG_TRY(add_patches(&l, defects));
    g_array_sort(spots, by_gravity);
    for (guint i = 0; i < spots->len; i++) {
        tg__spot *spot = &g_array_index(spots, tg__spot, i);
        TG_TRY(find_normal(spot, e->nominal));
    }
    return TG_OK;
}
