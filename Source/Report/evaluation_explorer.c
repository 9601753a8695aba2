/* The data of assets/evaluate.js, and the tables that lead into it. */
#include "Report/evaluation_page.h"

#include "Report/dimensions.h"

static const char FOREIGN_COLOUR[] = "#bfe5d8";

enum {
    MOST_ROWS = 1000 /* of features or characteristics; the CSV files have them all */
};

typedef struct scenery {
    json_t *scenes;
    const tg__illustrations *shown;
    tg_transform to_reference;
} scenery;

static json_t *add_scene(const scenery *s, const char *name, const char *label,
                         const tg__colour_scale *scale)
{
    json_t *scene = tg__scene_new(name, label, "mm", scale);
    json_object_update_new(
        scene,
        json_pack("{so so sb}", "eye",
                  tg__json_numbers(tg__apply_to_direction(&s->to_reference, s->shown->eye).at, 3),
                  "up",
                  tg__json_numbers(tg__apply_to_direction(&s->to_reference, s->shown->up).at, 3),
                  "fit_solid", true));
    json_object_set_new(json_object_get(scene, "scale"), "missing", json_string("not measured"));
    json_array_append_new(s->scenes, scene);
    return scene;
}

static json_t *add_mesh(const scenery *s, json_t *scene, const tg_mesh *mesh, const float *values)
{
    tg_mesh moved = *mesh;
    g_autofree float(*vertices)[3] = moved.vertices =
        g_memdup2(mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        tg__store(vertices[v], tg__apply(&s->to_reference, tg__load(vertices[v])));
    return tg__scene_add(scene, &moved, values);
}

/* A mesh that another scene has already is not stored again. */
static void share_mesh(json_t *scene, size_t other_scene, const tg__map *map, const float *values)
{
    json_array_append_new(json_object_get(scene, "meshes"),
                          json_pack("{s[ii] so}", "mesh", (int)other_scene, 0, "values",
                                    tg__pack_floats(values, map->mesh->vertex_count)));
}

/* The part's deviation comes first, if there is a part, and then the reference's. */
static json_t *scenes_of(const tg__findings *f, const tg__illustrations *shown)
{
    scenery s = {json_array(), shown, tg__inverse(f->alignment.reference_to_scan)};
    const tg__map *reference = shown->reference, *part = shown->maps[0];
    const tg__colour_scale *deviation = &shown->deviation_scale,
                           *thickness = &shown->thickness_scale;
    json_t *first =
        part ? add_scene(&s, "deviation on the part", TG__DEVIATION_LABEL, deviation) : NULL;
    if (part)
        add_mesh(&s, first, part->mesh, part->deviations_mm);
    if (part && shown->foreign)
        json_object_update_new(add_mesh(&s, first, shown->foreign, NULL),
                               json_pack("{ss ss sb}", "name", "holder or foreign material",
                                         "colour", FOREIGN_COLOUR, "behind", true));
    add_mesh(&s, add_scene(&s, "deviation on the reference", TG__DEVIATION_LABEL, deviation),
             reference->mesh, reference->deviations_mm);
    if (part && part->uncertainties_mm)
        share_mesh(add_scene(&s, "uncertainty", "Uncertainty U, at 95%", &shown->uncertainty_scale),
                   0, part, part->uncertainties_mm);
    if (part)
        share_mesh(add_scene(&s, "wall thickness of the part", "Wall thickness", thickness), 0,
                   part, part->thicknesses_mm);
    share_mesh(add_scene(&s, "wall thickness of the reference", "Wall thickness", thickness),
               part != NULL, reference, reference->thicknesses_mm);
    size_t scene_of_method[TG_MOST_METHODS] = {0};
    for (size_t i = 1; i < f->options.method_count; i++) {
        const tg__map *map = shown->maps[i];
        if (!map)
            continue;
        size_t same = 0;
        while (shown->maps[same] != map)
            same++;
        scene_of_method[i] = json_array_size(s.scenes);
        g_autofree char *name =
            g_strconcat("deviation by ", tg_method_name(f->methods[i].method), NULL);
        json_t *scene = add_scene(&s, name, TG__DEVIATION_LABEL, deviation);
        if (same < i)
            share_mesh(scene, scene_of_method[same], map, map->deviations_mm);
        else
            add_mesh(&s, scene, map->mesh, map->deviations_mm);
    }
    return s.scenes;
}

static json_t *json_of_close_up(const tg__close_up *c)
{
    json_t *slices = json_array();
    for (int axis = 0; axis < 3; axis++) {
        g_autofree char *greys =
            c->has_greys ? g_base64_encode(c->greys[axis], sizeof *c->greys) : NULL;
        GArray *const *lines = c->outlines[axis];
        json_array_append_new(
            slices, json_pack("{ss? so so}", "greys", greys, "reference",
                              tg__pack_floats((float *)lines[0]->data, lines[0]->len), "measured",
                              tg__pack_floats((float *)lines[1]->data, lines[1]->len)));
    }
    return json_pack("{so sf so}", "centre", tg__json_numbers(c->centre.at, 3), "reach",
                     c->reach_mm, "slices", slices);
}

static const char *standing_of(const tg__spot *spot)
{
    return spot->verdict == TG_VERDICT_FAIL           ? "out of limits"
           : spot->verdict == TG_VERDICT_INCONCLUSIVE ? "doubtful"
                                                      : "noted";
}

static json_t *json_of_marker(const char *title, const char *text, tg_verdict_kind verdict,
                              tg__vec place, tg__vec normal)
{
    return json_pack("{so so ss so so}", "title", tg__json_text(title), "text", tg__json_text(text),
                     "tone", verdict ? tg_verdict_name(verdict) : "plain", "position",
                     tg__json_numbers(place.at, 3), "normal", tg__json_numbers(normal.at, 3));
}

static json_t *json_of_spots(const tg__illustrations *shown)
{
    json_t *list = json_array();
    for (guint i = 0; i < shown->spots->len; i++) {
        const tg__spot *spot = &g_array_index(shown->spots, tg__spot, i);
        json_t *marker =
            json_of_marker(spot->kind, spot->text, spot->verdict, spot->place, spot->normal);
        json_object_update_new(
            marker, json_pack("{ss sb si si sf so}", "standing", standing_of(spot), "within",
                              spot->is_within, "scene", spot->is_on_reference && shown->maps[0],
                              "characteristic", spot->characteristic, "size", spot->size_mm,
                              "close_up", json_of_close_up(spot->close_up)));
        json_array_append_new(list, marker);
    }
    return list;
}

static tg__vec normal_of(const tg__dimensions *d, uint32_t feature, tg__vec place)
{
    tg__vec normal = {0};
    if (feature == TG__NO_FEATURE)
        return normal;
    tg__primitive_distance(&normal, &d->features->each[feature].shape, place);
    return tg__scale(normal, d->features->each[feature].is_hollow ? -1 : 1);
}

static json_t *json_of_characteristics(const tg__dimensions *d)
{
    json_t *list = json_array();
    for (size_t i = 0; d && i < MIN(d->count, MOST_ROWS); i++) {
        const tg__characteristic *c = &d->characteristics[i];
        const tg__requirement *r = c->requirement;
        g_autofree char *requirement = tg__requirement_text(r);
        g_autofree char *text = g_strdup_printf(
            "The %s is %.3f ± %.3f%s; required: %s.", tg__characteristic_name(r->row->kind),
            c->value, c->uncertainty, r->row->kind == TG__ANGLE ? "°" : " mm", requirement);
        json_array_append_new(list,
                              json_of_marker(r->row->name, c->reason ? c->reason : text, c->verdict,
                                             c->place, normal_of(d, r->feature, c->place)));
    }
    return list;
}

static char *describe_feature(const tg__feature *f, const tg__fitted *fitted)
{
    const char *word = tg__feature_word(f);
    if (!fitted->is_measured)
        return g_strdup_printf("This %s was not measured: %s.", word,
                               tg__unmeasured_reason(fitted));
    if (f->shape.kind == TG_FIT_PLANE)
        return g_strdup_printf("This face has a flatness of %.3f ± %.3f mm.", fitted->form_mm,
                               fitted->form_uncertainty_mm);
    if (f->shape.kind == TG_FIT_CONE)
        return g_strdup_printf("This %s of %.4g° measures %.2f ± %.2f°.", word,
                               tg__cone_degrees(&f->shape), tg__cone_degrees(&fitted->shape),
                               fitted->angle_uncertainty_degrees);
    return g_strdup_printf("This %s of Ø%.5g measures %.3f ± %.3f mm.", word,
                           2 * f->shape.radius_mm, 2 * fitted->shape.radius_mm,
                           fitted->size_uncertainty_mm);
}

/* Row `row` of the page's features: curved ones come before the planes, which are first by id. */
static size_t feature_of_row(const tg__dimensions *d, size_t row)
{
    size_t planes = 0;
    while (planes < d->features->count && d->features->each[planes].shape.kind == TG_FIT_PLANE)
        planes++;
    return (planes + row) % d->features->count;
}

static json_t *json_of_features(const tg__dimensions *d)
{
    json_t *list = json_array();
    for (size_t row = 0; d && row < MIN(d->features->count, MOST_ROWS); row++) {
        size_t i = feature_of_row(d, row);
        const tg__feature *f = &d->features->each[i];
        g_autofree char *text = describe_feature(f, &d->fitted[i]);
        json_array_append_new(list, json_of_marker(f->id, text, TG_VERDICT_NONE, f->place,
                                                   normal_of(d, i, f->place)));
    }
    return list;
}

void tg__page_part(tg__page *page, const tg__findings *f, const tg__illustrations *shown)
{
    const tg__dimensions *d = tg__first_dimensions(f);
    tg__page_uses(page, "evaluate-slices");
    tg__page_widget(page, "evaluate",
                    json_pack("{so si so so so so sb}", "scenes", scenes_of(f, shown), "opening",
                              shown->opens_on_reference && shown->maps[0], "findings",
                              json_of_spots(shown), "characteristics", json_of_characteristics(d),
                              "features", json_of_features(d), "overview",
                              json_of_close_up(shown->overview), "anatomical", f->options.excerpt),
                    shown->deviation_still);
}

json_t *tg__fixed_cell(double value, int decimals)
{
    if (!isfinite(value))
        return json_null();
    double shown = round(value * pow(10, decimals)) / pow(10, decimals) + 0.0;
    return json_pack("{so sf}", "text", json_sprintf("%.*f", decimals, shown), "value", value);
}

static void add_place(tg__table *table, tg__vec place)
{
    for (int axis = 0; axis < 3; axis++)
        tg__table_cells(table, "o", tg__fixed_cell(place.at[axis], 2));
}

tg__table *tg__characteristics_table(const tg__dimensions *d, size_t most_rows)
{
    tg__table *table = tg__table_new("Characteristic", "Kind", "Feature", "Required", "Measured",
                                     "Uncertainty", "Unit", "Verdict", NULL);
    size_t count = d ? d->count : 0, rows = 0;
    /* A short list has those that fail first. */
    for (size_t k = 0; k < (most_rows ? 2 * count : MIN(count, MOST_ROWS)); k++) {
        const tg__characteristic *c = &d->characteristics[k % count];
        const tg__requirement *r = c->requirement;
        if (most_rows && (c->verdict != (k < count ? TG_VERDICT_FAIL : TG_VERDICT_INCONCLUSIVE) ||
                          rows++ >= most_rows))
            continue;
        g_autofree char *requirement = tg__requirement_text(r);
        tg__table_row(table, "ssssooss", r->row->name, tg__characteristic_name(r->row->kind),
                      r->feature == TG__NO_FEATURE ? "region" : d->features->each[r->feature].id,
                      requirement, tg__fixed_cell(c->value, 3), tg__fixed_cell(c->uncertainty, 3),
                      r->row->kind == TG__ANGLE ? "degrees" : "mm", tg_verdict_name(c->verdict));
    }
    return table;
}

static void add_feature_row(tg__table *table, const tg__feature *f, const tg__fitted *fitted)
{
    bool is_plane = f->shape.kind == TG_FIT_PLANE, is_cone = f->shape.kind == TG_FIT_CONE;
    double known = fitted->is_measured ? 1 : NAN, sized = is_plane ? NAN : 1;
    double nominal = is_cone ? tg__cone_degrees(&f->shape) : 2 * f->shape.radius_mm;
    double size = is_cone ? tg__cone_degrees(&fitted->shape) : 2 * fitted->shape.radius_mm;
    tg__vec shift = tg__sub(fitted->shape.point, f->shape.point);
    const double numbers[] = {
        sized * nominal, known * sized * size,
        known * (is_cone ? fitted->angle_uncertainty_degrees : fitted->size_uncertainty_mm),
        known * (is_plane ? tg__dot(shift, f->shape.direction) : tg__length(shift)),
        known * fitted->form_mm};
    tg__table_row(table, "ss", f->id, tg__feature_word(f));
    for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++)
        tg__table_cells(table, "o", tg__fixed_cell(numbers[k], 3));
    tg__table_cells(table, "os", tg__fixed_cell(100 * fitted->seen_share, 0),
                    fitted->is_measured ? "" : tg__unmeasured_reason(fitted));
}

static void add_features(tg__page *page, const tg__dimensions *d)
{
    g_autoptr(tg__table) table =
        tg__table_new("Feature", "Kind", "Nominal", "Measured", "Uncertainty", "Offset (mm)",
                      "Form (mm)", "Seen (%)", "Not measured", NULL);
    for (size_t row = 0; row < MIN(d->features->count, MOST_ROWS); row++)
        add_feature_row(table, &d->features->each[feature_of_row(d, row)],
                        &d->fitted[feature_of_row(d, row)]);
    tg__page_section_as(page, "features", "Features");
    tg__page_text(
        page,
        "Sizes are diameters in mm, or a cone's full angle in degrees. The offset is from "
        "the nominal place; a face's is positive outwards. features.csv has all %zu.",
        d->features->count);
    tg__page_table(page, table);
}

void tg__page_finding_tables(tg__page *page, const tg__findings *f, const tg__illustrations *shown)
{
    const tg__dimensions *d = tg__first_dimensions(f);
    g_autoptr(tg__table) spots =
        tg__table_new("No.", "Finding", "Standing", "Size", "x (mm)", "y (mm)", "z (mm)", NULL);
    for (guint i = 0; i < shown->spots->len; i++) {
        const tg__spot *spot = &g_array_index(shown->spots, tg__spot, i);
        tg__table_row(spots, "isss", (int)i + 1, spot->kind, standing_of(spot), spot->text);
        add_place(spots, spot->place);
    }
    tg__page_section_as(page, "findings", "Findings");
    tg__page_text(
        page,
        shown->spots->len
            ? "The gravest of each kind. A patch is an area that deviates by more than %.3g mm. "
              "A doubtful finding may be the scan's. Places are in the reference's frame."
            : "None: no patch that the scan resolves deviates by more than %.3g mm.",
        f->patch_limit_mm);
    if (shown->spots->len)
        tg__page_table(page, spots);
    if (d && d->count) {
        g_autoptr(tg__table) table = tg__characteristics_table(d, 0);
        tg__page_section_as(page, "characteristics", "Characteristics of the plan");
        tg__page_table(page, table);
    }
    if (d && d->features->count)
        add_features(page, d);
}
