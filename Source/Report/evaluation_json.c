#include "Report/evaluation.h"

#include "Report/porosity.h"

#include "Report/dimensions.h"

enum {
    LISTED_VOIDS = 10
};
static const double RARE_FOREGROUND = 0.1;

static json_t *json_of_texts(char *const *texts)
{
    json_t *list = json_array();
    for (; texts && *texts; texts++)
        json_array_append_new(list, tg__json_text(*texts));
    return list;
}

/* Only what differs from doing nothing is listed for the segmentation. */
static json_t *json_of_settings(const tg__findings *f)
{
    const tg_evaluate_options *o = &f->options;
    const tg_segment_options *s = o->segment;
    json_t *settings = json_pack("{s[] ss}", "methods", "align", tg_alignment_name(o->align->kind));
    for (size_t i = 0; i < o->method_count; i++)
        json_array_append_new(json_object_get(settings, "methods"),
                              json_string(tg_method_name(o->methods[i])));
    TG_SET_FIELD(settings, o, tolerance_mm);
    TG_SET_FIELD(settings, o, pass_share);
    TG_SET_FIELD(settings, o, percentile);
    if (!isnan(s->threshold))
        TG_SET_FIELD(settings, s, threshold);
    const struct {
        const char *key;
        double value;
    } changes[] = {
        {"partial", o->partial},
        {"excerpt", o->excerpt},
        {"ignore", o->ignore != NULL},
        {"outer", o->outer},
        {"accuracy_mm", o->accuracy_mm},
        {"classes", s->classes},
        {"material", s->material},
        {"dark", s->dark},
        {"gmm_sd", s->gmm_sd},
        {"denoise_mm", s->denoise_mm},
        {"opening_voxels", s->opening_voxels},
        {"closing_voxels", s->closing_voxels},
        {"fill_holes", s->fill_holes},
        {"largest_only", s->largest_only},
        {"binary_surface", s->binary_surface},
        {o->smoothing == TG_SMOOTHING_LAPLACIAN ? "laplacian_iterations" : "smoothing_iterations",
         o->smoothing_iterations}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        if (changes[i].value != 0)
            tg__json_set_number(settings, changes[i].key, changes[i].value);
    if (o->datums)
        json_object_set_new(settings, "datums", tg__json_text(o->datums));
    if (s->has_region)
        json_object_set_new(settings, "region_mm",
                            tg__json_numbers((const double *)s->region_mm, 6));
    if (s->seed_count)
        json_object_set_new(settings, "seeds_mm",
                            tg__json_numbers((const double *)s->seeds_mm, 3 * s->seed_count));
    return settings;
}

static json_t *json_of_scan(const tg__findings *f)
{
    if (!f->scan)
        return json_pack("{ss sf}", "kind", f->measured_kind, "foreign_area_mm2",
                         f->foreign_area_mm2);
    const tg_grid *grid = &f->scan->grid;
    int interpolated = 0;
    for (int64_t z = 0; f->scan->slice_is_interpolated && z < grid->size[2]; z++)
        interpolated += f->scan->slice_is_interpolated[z] != 0;
    json_t *scan =
        json_pack("{s[III] so sb si so}", "size", (json_int_t)grid->size[0],
                  (json_int_t)grid->size[1], (json_int_t)grid->size[2], "spacing_mm",
                  tg__json_numbers(grid->spacing_mm, 3), "has_padding", f->has_padding,
                  "interpolated_slices", interpolated, "notes", json_of_texts(f->scan->notes));
    json_object_set_new(scan, "kind", json_string(f->measured_kind));
    json_object_set_new(scan, "corrected",
                        json_pack("{sb sb sb sb}", "cone_beam", f->had_cone, "beam_hardening",
                                  f->was_hardened, "rings", f->had_rings, "inserts",
                                  f->has_inserts));
    TG_SET_FIELD(scan, f->scan, tilt_degrees);
    TG_SET_FIELD(scan, f, background);
    TG_SET_FIELD(scan, f, material);
    tg__json_set_number(scan, "contrast", fabs(f->material - f->background));
    TG_SET_FIELD(scan, f, noise_sd);
    TG_SET_FIELD(scan, f, edge_width_mm);
    return scan;
}

static json_t *json_of_alignment(const tg_alignment *a)
{
    json_t *object =
        json_pack("{so si so}", "reference_to_scan", tg__json_transform(&a->reference_to_scan),
                  "free_rotations", a->free_rotations, "scale", tg__json_numbers(a->scale, 3));
    TG_SET_FIELD(object, a, residual_mm);
    TG_SET_FIELD(object, a, pose_error_mm);
    const char *undefined = isnan(a->residual_mm) ? "the pose was given, not fitted"
                            : isnan(a->scale[0] + a->scale[1] + a->scale[2])
                                ? "no measured faces look both ways along that axis"
                                : NULL;
    json_object_set_new(object, "undefined", tg__json_text(undefined));
    return object;
}

static json_t *json_of_diagnosis(const tg_alignment *a)
{
    static const char *const kinds[] = {NULL, "mirrored", "units", "other-part"};
    g_autofree char *message = tg_alignment_diagnosis(a);
    return message ? json_pack("{ss ss so}", "kind", kinds[a->mismatch], "message", message,
                               "reference_unit_mm", tg__json_number(a->reference_unit_mm))
                   : json_null();
}

static json_t *json_of_method(const tg_method_result *m)
{
    json_t *object = json_pack("{so so}", "voxel", tg__json_voxel_metrics(&m->metrics.voxel),
                               "surface", tg__json_surface_metrics(&m->metrics.surface));
    TG_SET_FIELD(object, m, level);
    TG_SET_FIELD(object, m, volume_mm3);
    TG_SET_FIELD(object, m, area_mm2);
    TG_SET_FIELD(object, m, foreign_volume_mm3);
    TG_SET_FIELD(object, m, unmeasured_area_mm2);
    return object;
}

static json_t *json_of_place(tg__vec place, const tg_alignment *alignment)
{
    tg_transform to_reference = tg__inverse(alignment->reference_to_scan);
    return json_pack("{so so}", "place_mm", tg__json_numbers(place.at, 3), "reference_place_mm",
                     tg__json_numbers(tg__apply(&to_reference, place).at, 3));
}

static json_t *json_of_defects(const GArray *defects, const tg_alignment *alignment)
{
    static const char *const kinds[] = {"crack", "whisker", "film"};
    json_t *list = defects ? json_array() : json_null();
    for (guint i = 0; defects && i < defects->len; i++) {
        const tg__defect *d = &g_array_index(defects, tg__defect, i);
        json_t *object = json_pack("{ss sb sf}", "kind", kinds[d->kind], "certain", d->is_certain,
                                   "size_mm", d->size_mm);
        json_object_update_new(object, json_of_place(d->place, alignment));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *json_of_parts(const GArray *parts)
{
    json_t *list = json_array();
    for (guint i = 0; i < parts->len; i++) {
        const tg__part *p = &g_array_index(parts, tg__part, i);
        json_t *object = json_pack(
            "{so so so so so so}", "verdict", tg__json_text(tg_verdict_name(p->verdict.kind)),
            "verdict_reasons", json_of_texts(p->verdict.reasons), "diagnosis",
            json_of_diagnosis(&p->alignment), "centre_mm", tg__json_numbers(p->centre.at, 3),
            "alignment", json_of_alignment(&p->alignment), "surface",
            tg__json_surface_metrics(&p->surface));
        json_object_set_new(object, "characteristics", tg__json_characteristics(p->dimensions));
        if (parts->len > 1)
            json_object_set_new(object, "features", tg__json_features(p->dimensions));
        json_object_set_new(object, "defects", json_of_defects(p->defects, &p->alignment));
        tg__json_set_number(object, "porosity_percent", p->porosity ? p->porosity->percent : NAN);
        TG_SET_FIELD(object, p, coverage);
        TG_SET_FIELD(object, &p->verdict, uncertainty_mm);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *json_of_excerpt(const tg__findings *f)
{
    if (!f->cuts)
        return json_null();
    json_t *list = json_array();
    tg_transform to_reference = tg__inverse(f->alignment.reference_to_scan);
    for (guint i = 0; i < f->cuts->len; i++) {
        const tg__cut *cut = &g_array_index(f->cuts, tg__cut, i);
        json_t *object = json_of_place(cut->centre, &f->alignment);
        json_object_set_new(
            object, "direction",
            tg__json_numbers(tg__apply_to_direction(&to_reference, cut->normal).at, 3));
        TG_SET_FIELD(object, cut, area_mm2);
        json_array_append_new(list, object);
    }
    return json_pack("{so so}", "cuts", list, "best_threshold", tg__json_number(f->best_threshold));
}

static json_t *json_of_patches(const tg__findings *f)
{
    json_t *list = json_array();
    for (guint i = 0; i < f->patches->len; i++) {
        const tg__patch *patch = &g_array_index(f->patches, tg__patch, i);
        json_t *object = json_of_place(patch->place, &f->alignment);
        TG_SET_FIELD(object, patch, uncertainty_mm);
        TG_SET_FIELD(object, patch, peak_mm);
        TG_SET_FIELD(object, patch, area_mm2);
        TG_SET_FIELD(object, patch, width_mm);
        json_array_append_new(list, object);
    }
    return json_pack("{sf so}", "limit_mm", f->patch_limit_mm, "worst", list);
}

static json_t *json_of_voids(const GArray *voids)
{
    if (!voids)
        return json_pack("{sn sn s[] ss}", "count", "volume_mm3", "largest", "undefined",
                         "there is no closed surface");
    json_t *largest = json_array();
    double total = 0;
    for (guint i = 0; i < voids->len; i++) {
        const tg__void *each = &g_array_index(voids, tg__void, i);
        total += each->volume_mm3;
        if (i < LISTED_VOIDS)
            json_array_append_new(largest,
                                  json_pack("{sf so}", "volume_mm3", each->volume_mm3, "centre_mm",
                                            tg__json_numbers(each->centre.at, 3)));
    }
    return json_pack("{si sf so}", "count", (int)voids->len, "volume_mm3", total, "largest",
                     largest);
}

static json_t *json_of_walls(const tg__walls *walls)
{
    json_t *object = json_object();
    TG_SET_FIELD(object, walls, p1_mm);
    TG_SET_FIELD(object, walls, p5_mm);
    TG_SET_FIELD(object, walls, median_mm);
    TG_SET_FIELD(object, walls, p95_mm);
    if (isnan(walls->median_mm))
        json_object_set_new(object, "undefined", json_string("the surface encloses no wall"));
    return object;
}

static json_t *json_of_term(tg__error_term term)
{
    return json_pack("{so so}", "signed_mean_mm", tg__json_number(term.signed_mm), "rms_mm",
                     tg__json_number(term.rms_mm));
}

static json_t *json_of_nudges(const tg__nudges *nudges, const char *unit)
{
    return json_pack("{so so so}", unit, tg__json_numbers(nudges->sizes, TG__NUDGES), "dice",
                     tg__json_numbers(nudges->dice, TG__NUDGES), "jaccard",
                     tg__json_numbers(nudges->jaccard, TG__NUDGES));
}

static json_t *json_of_budget(const tg__budget *b)
{
    json_t *object = json_pack(
        "{so so so so so so so so so}", "measured", json_of_term(b->measured), "floor",
        json_of_term(b->floor), "part", json_of_term(b->part), "threshold",
        json_of_term(b->threshold), "alignment", json_of_term(b->alignment), "smoothing",
        json_of_term(b->smoothing), "shifts", json_of_nudges(&b->shifts_mm, "mm"), "rotations",
        json_of_nudges(&b->turns_degrees, "degrees"), "undefined", tg__json_text(b->undefined));
    TG_SET_FIELD(object, b, floor_dice);
    TG_SET_FIELD(object, b, sensitivity_mm);
    return object;
}

static json_t *json_of_notes(const tg__findings *f)
{
    json_t *notes = json_array();
    double share = f->methods[0].metrics.voxel.foreground_share;
    if (share < RARE_FOREGROUND)
        json_array_append_new(
            notes,
            json_sprintf(
                "Specificity means little here: the reference fills %.2g%% of the field, so a mask "
                "of twice its volume would still score %.3f.",
                100 * share, 1 - share / (1 - share)));
    if (!isnan(f->best_threshold))
        json_array_append_new(
            notes,
            json_sprintf("The scan fits the model best at a threshold of %.4g. The model has "
                         "%u flat cuts, which are no errors.",
                         f->best_threshold, f->cuts->len));
    if (f->has_inserts)
        json_array_append_new(notes,
                              json_string("A denser material lies outside the reference; the "
                                          "refined method leaves it out of the part."));
    if (f->dark)
        json_array_append_new(notes,
                              json_string("The reference matches something darker than its "
                                          "surroundings, such as a cavity; that was measured."));
    if (f->alignment.free_rotations)
        json_array_append_new(
            notes, json_sprintf("The reference looks the same when turned about %s, so the pose is "
                                "one of many that fit equally.",
                                f->alignment.free_rotations == 1 ? "one axis" : "any axis"));
    return notes;
}

void tg__json_add_findings(json_t *results, const tg__findings *f)
{
    const tg_verdict *v = &f->verdict;
    const tg__part *first = &g_array_index(f->parts, tg__part, 0);
    json_t *methods = json_object();
    for (size_t i = 0; i < f->options.method_count; i++)
        json_object_set_new(methods, tg_method_name(f->methods[i].method),
                            json_of_method(&f->methods[i]));
    json_object_set_new(json_object_get(results, "provenance"), "settings", json_of_settings(f));
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"verdict", tg__json_text(tg_verdict_name(v->kind))},
        {"verdict_reasons",
         v->kind ? json_of_texts(v->reasons) : json_pack("[s]", "No tolerance was given.")},
        {"diagnosis", json_of_diagnosis(&f->alignment)},
        {"uncertainty",
         json_pack("{so so so so}", "total_mm", tg__json_number(v->uncertainty_mm), "noise_mm",
                   tg__json_number(v->noise_mm), "level_mm", tg__json_number(v->level_mm),
                   "pose_mm", tg__json_number(v->pose_mm))},
        {"coverage", tg__json_number(f->coverage)},
        {"defects", json_of_defects(f->defects, &f->alignment)},
        {"porosity", f->porosity ? tg__json_porosity(f->porosity) : json_null()},
        {"parts", json_of_parts(f->parts)},
        {"features", tg__json_features(first->dimensions)},
        {"characteristics", tg__json_characteristics(first->dimensions)},
        {"certificate",
         json_pack("{so so so so so}", "part", tg__json_text(f->options.part), "job",
                   tg__json_text(f->options.job), "printer", tg__json_text(f->options.printer),
                   "material", tg__json_text(f->options.part_material), "operator",
                   tg__json_text(f->options.operator_name))},
        {"excerpt", json_of_excerpt(f)},
        {"notes", json_of_notes(f)},
        {"scan", json_of_scan(f)},
        {"reference", json_pack("{sI sb sf so}", "triangles", (json_int_t)f->reference_triangles,
                                "closed", f->reference.closed, "area_mm2", f->reference.area_mm2,
                                "volume_mm3", tg__json_number(f->reference.volume_mm3))},
        {"alignment", json_of_alignment(&f->alignment)},
        {"methods", methods},
        {"patches", json_of_patches(f)},
        {"wall_thickness", json_pack("{so so}", "part", json_of_walls(&f->walls), "reference",
                                     json_of_walls(&f->reference_walls))},
        {"voids", json_pack("{so so}", "part", json_of_voids(f->voids), "reference",
                            json_of_voids(f->reference_voids))},
        {"budget", f->options.budget ? json_of_budget(&f->budget) : json_null()}};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(results, members[i].key, members[i].value);
}
