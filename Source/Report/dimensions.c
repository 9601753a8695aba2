#include "Report/dimensions.h"

#include "Report/fit_json.h"

const char *tg__feature_word(const tg__feature *f)
{
    const double least_hole_degrees = 170;
    switch (f->shape.kind) {
    case TG_FIT_CYLINDER:
        return f->arc_degrees < least_hole_degrees ? f->is_hollow ? "fillet" : "round"
               : f->is_hollow                      ? "hole"
                                                   : "boss";
    case TG_FIT_SPHERE:
        return f->is_hollow ? "socket" : "ball";
    case TG_FIT_CONE:
        return f->is_hollow ? "inner cone" : "outer cone";
    default:
        return "face";
    }
}

const char *tg__unmeasured_reason(const tg__fitted *fitted)
{
    return fitted->is_measured    ? NULL
           : fitted->is_too_small ? "too small for the scan"
                                  : "not seen";
}

/* All NaN if it was not measured. */
static tg_fit_result measured_shape(const tg__fitted *fitted)
{
    if (!fitted->is_measured)
        return (tg_fit_result){0, {NAN, NAN, NAN}, {NAN, NAN, NAN}, NAN, NAN, NAN, NAN};
    tg_fit_result out = tg__primitive_describe(&fitted->shape);
    out.form_mm = fitted->form_mm;
    return out;
}

static json_t *json_of_feature(const tg__feature *f, const tg__fitted *fitted)
{
    tg_fit_result nominal = tg__primitive_describe(&f->shape), measured = measured_shape(fitted);
    json_t *object =
        json_pack("{ss ss sb so so so so}", "id", f->id, "kind", tg_fit_kind_name(f->shape.kind),
                  "internal", f->is_hollow, "reference_place_mm", tg__json_numbers(f->place.at, 3),
                  "nominal", tg__json_fit(&nominal), "measured",
                  fitted->is_measured ? tg__json_fit(&measured) : json_null(), "undefined",
                  tg__json_text(tg__unmeasured_reason(fitted)));
    TG_SET_FIELD(object, f, area_mm2);
    if (tg__has_axis(&f->shape)) {
        TG_SET_FIELD(object, f, length_mm);
        TG_SET_FIELD(object, f, arc_degrees);
    }
    TG_SET_FIELD(object, fitted, seen_share);
    tg__json_set_number(object, "uncertainty_mm",
                        fitted->is_measured ? fitted->size_uncertainty_mm : NAN);
    if (!fitted->is_measured)
        return object;
    TG_SET_FIELD(object, fitted, place_uncertainty_mm);
    if (f->shape.kind != TG_FIT_SPHERE)
        TG_SET_FIELD(object, fitted, direction_uncertainty_degrees);
    if (f->shape.kind == TG_FIT_CONE)
        TG_SET_FIELD(object, fitted, angle_uncertainty_degrees);
    TG_SET_FIELD(object, fitted, form_uncertainty_mm);
    TG_SET_FIELD(object, fitted, cell_mm);
    return object;
}

json_t *tg__json_features(const tg__dimensions *d)
{
    json_t *list = json_array();
    for (size_t f = 0; d && f < d->features->count; f++)
        json_array_append_new(list, json_of_feature(&d->features->each[f], &d->fitted[f]));
    return list;
}

static const char *id_of(const tg__dimensions *d, uint32_t feature)
{
    return feature == TG__NO_FEATURE ? NULL : d->features->each[feature].id;
}

static json_t *json_of_characteristic(const tg__characteristic *c, const tg__dimensions *d)
{
    const tg__requirement *r = c->requirement;
    json_t *datums = json_array();
    for (int k = 0; k < r->datums.count; k++)
        json_array_append_new(datums, json_string(id_of(d, r->datums.features[k])));
    json_t *object = json_pack("{ss ss ss? ss? so}", "name", r->row->name, "characteristic",
                               tg__characteristic_name(r->row->kind), "feature",
                               id_of(d, r->feature), "other", id_of(d, r->other), "datums", datums);
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"nominal", r->nominal},
                   {"lower", r->lower},
                   {"upper", r->upper},
                   {"value", c->value},
                   {"uncertainty", c->uncertainty}};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_autofree char *key =
            g_strconcat(numbers[i].name, r->row->kind == TG__ANGLE ? "_degrees" : "_mm", NULL);
        tg__json_set_number(object, key, numbers[i].value);
    }
    TG_SET_FIELD(object, c, seen_share);
    json_object_update_new(object, json_pack("{so ss so}", "reference_place_mm",
                                             tg__json_numbers(c->place.at, 3), "verdict",
                                             tg_verdict_name(c->verdict), "reason",
                                             tg__json_text(c->reason)));
    return object;
}

json_t *tg__json_characteristics(const tg__dimensions *d)
{
    json_t *list = json_array();
    for (size_t i = 0; d && i < d->count; i++)
        json_array_append_new(list, json_of_characteristic(&d->characteristics[i], d));
    return list;
}

char *tg__requirement_text(const tg__requirement *r)
{
    const tg__plan_row *row = r->row;
    GString *text = g_string_new(row->kind == TG__DIAMETER ? "Ø" : "");
    if (tg__is_size(row->kind))
        g_string_append_printf(text, "%g%s ", r->nominal, row->kind == TG__ANGLE ? "°" : "");
    if (isnan(r->lower))
        g_string_append_printf(text, "at most %g", row->upper);
    else if (row->lower == -row->upper)
        g_string_append_printf(text, "±%g", row->upper);
    else
        g_string_append_printf(text, "%+g/%+g", row->upper, row->lower);
    if (r->datums.count)
        g_string_append_printf(text, " to %s", *row->datums ? row->datums : row->other.text);
    return g_string_free(text, false);
}

/* To a tenth of a micrometre, so that rounding noise does not show as 1e-17. */
static double tidy(double value)
{
    return round(value * 1e4) / 1e4 + 0.0;
}

static void add_shape(tg__table *table, tg_fit_result shape)
{
    tg__table_cells(table, "ff", tidy(shape.diameter_mm), tidy(shape.angle_degrees));
    for (int axis = 0; axis < 3; axis++)
        tg__table_cells(table, "f", tidy(shape.point_mm[axis]));
    for (int axis = 0; axis < 3; axis++)
        tg__table_cells(table, "f", tidy(100 * shape.direction[axis]) / 100);
}

tg__table *tg__features_table(const tg__dimensions *d)
{
    tg__table *table = tg__table_new(
        "id", "kind", "description", "nominal_diameter_mm", "nominal_angle_degrees", "nominal_x_mm",
        "nominal_y_mm", "nominal_z_mm", "nominal_i", "nominal_j", "nominal_k", "diameter_mm",
        "angle_degrees", "x_mm", "y_mm", "z_mm", "i", "j", "k", "form_mm", "uncertainty_mm",
        "place_uncertainty_mm", "form_uncertainty_mm", "seen_share", "area_mm2", "surface_x_mm",
        "surface_y_mm", "surface_z_mm", "unmeasured", NULL);
    for (size_t i = 0; d && i < d->features->count; i++) {
        const tg__feature *f = &d->features->each[i];
        const tg__fitted *fitted = &d->fitted[i];
        tg__table_row(table, "sss", f->id, tg_fit_kind_name(f->shape.kind), tg__feature_word(f));
        add_shape(table, tg__primitive_describe(&f->shape));
        add_shape(table, measured_shape(fitted));
        const double doubts[] = {fitted->form_mm, fitted->size_uncertainty_mm,
                                 fitted->place_uncertainty_mm, fitted->form_uncertainty_mm};
        for (size_t k = 0; k < G_N_ELEMENTS(doubts); k++)
            tg__table_cells(table, "f", fitted->is_measured ? tidy(doubts[k]) : NAN);
        tg__table_cells(table, "fffffo", tidy(fitted->seen_share), tidy(f->area_mm2),
                        tidy(f->place.x), tidy(f->place.y), tidy(f->place.z),
                        tg__json_text(tg__unmeasured_reason(fitted)));
    }
    return table;
}

tg__table *tg__plan_table(const tg__plan *plan)
{
    tg__table *table = tg__table_new("name", "characteristic", "feature", "other", "datums",
                                     "nominal", "lower", "upper", NULL);
    for (const tg__plan_row *row = plan->rows; plan->count && row < plan->rows + plan->count; row++)
        tg__table_row(table, "sssoofff", row->name, tg__characteristic_name(row->kind),
                      row->feature.text, tg__json_text(row->other.text), tg__json_text(row->datums),
                      row->nominal, row->lower, row->upper);
    return table;
}

tg__table *tg__first_article_new(void)
{
    return tg__table_new("part", "number", "name", "characteristic", "feature", "requirement",
                         "unit", "nominal", "lower_limit", "upper_limit", "measured", "deviation",
                         "uncertainty", "verdict", "comment", NULL);
}

void tg__first_article_add(tg__table *table, const char *part, const tg__dimensions *d)
{
    for (size_t i = 0; d && i < d->count; i++) {
        const tg__characteristic *c = &d->characteristics[i];
        const tg__requirement *r = c->requirement;
        g_autofree char *requirement = tg__requirement_text(r);
        tg__table_row(table, "szssossffffffso", part, i + 1, r->row->name,
                      tg__characteristic_name(r->row->kind), tg__json_text(id_of(d, r->feature)),
                      requirement, r->row->kind == TG__ANGLE ? "degrees" : "mm", r->nominal,
                      tidy(r->lower), tidy(r->upper), tidy(c->value), tidy(c->value - r->nominal),
                      tidy(c->uncertainty), tg_verdict_name(c->verdict), tg__json_text(c->reason));
    }
}
