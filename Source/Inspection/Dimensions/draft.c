#include "Inspection/Dimensions/dimensions.h"

#define CONE_TOLERANCE_DEGREES 1.0
#define SQUARE_COSINE 1e-3
/* A cylinder that goes less far round is a fillet, whose axis no drawing places. */
#define LEAST_HOLE_DEGREES 180

/* The largest measured plane that is square to the datums so far. */
static uint32_t next_datum(const tg__dimensions *d, const tg__datum_system *chosen)
{
    const tg__feature *each = d->features->each;
    uint32_t best = TG__NO_FEATURE;
    for (size_t f = 0; f < d->features->count; f++) {
        bool serves = each[f].shape.kind == TG_FIT_PLANE && d->fitted[f].is_measured &&
                      (best == TG__NO_FEATURE || each[f].area_mm2 > each[best].area_mm2 * 1.001);
        for (int k = 0; serves && k < chosen->count; k++)
            serves = fabs(tg__dot(each[f].shape.direction,
                                  each[chosen->features[k]].shape.direction)) < SQUARE_COSINE;
        best = serves ? f : best;
    }
    return best;
}

static tg__plan_row *add_row(tg__plan *plan, tg__characteristic_kind kind,
                             const tg__feature *feature, double nominal, double lower, double upper)
{
    tg__plan_row *row = &plan->rows[plan->count++];
    *row =
        (tg__plan_row){.name = g_strdup_printf("%s %s", feature->id, tg__characteristic_name(kind)),
                       .kind = kind,
                       .feature.text = g_strdup(feature->id),
                       .nominal = round(nominal * 1e3) / 1e3,
                       .lower = lower,
                       .upper = upper};
    return row;
}

tg_status tg__plan_draft(tg__plan **out, const tg__dimensions *d, double tolerance_mm)
{
    tg__plan *plan = *out = g_new0(tg__plan, 1);
    TG_ALLOCATE(plan->rows, TG__MOST_DATUMS + 2 * d->features->count);
    tg__datum_system datums = {0};
    for (uint32_t f;
         datums.count < TG__MOST_DATUMS && (f = next_datum(d, &datums)) != TG__NO_FEATURE;) {
        tg__plan_row *row = add_row(plan, TG__DATUM, &d->features->each[f], NAN, NAN, NAN);
        g_snprintf(row->name, 2, "%c", 'A' + datums.count);
        datums.features[datums.count++] = f;
    }
    /* Holes first, as they are what most plans keep. */
    for (size_t i = 0; i < 2 * d->features->count; i++) {
        const tg__feature *feature = &d->features->each[i % d->features->count];
        tg_fit_kind kind = feature->shape.kind;
        if ((kind == TG_FIT_PLANE) == (i < d->features->count))
            continue;
        if (kind == TG_FIT_PLANE)
            add_row(plan, TG__FLATNESS, feature, NAN, NAN, tolerance_mm);
        else if (kind == TG_FIT_CONE)
            add_row(plan, TG__ANGLE, feature, tg__cone_degrees(&feature->shape),
                    -CONE_TOLERANCE_DEGREES, CONE_TOLERANCE_DEGREES);
        else
            add_row(plan, TG__DIAMETER, feature, 2 * feature->shape.radius_mm, -tolerance_mm,
                    tolerance_mm);
        if (kind == TG_FIT_CYLINDER && feature->arc_degrees >= LEAST_HOLE_DEGREES && datums.count)
            add_row(plan, TG__POSITION, feature, NAN, NAN, 2 * tolerance_mm)->datums =
                g_strndup("A B C", 2 * datums.count - 1);
    }
    return TG_OK;
}
