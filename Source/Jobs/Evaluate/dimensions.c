#include "Jobs/Evaluate/dimensions.h"

#include "Core/options.h"
#include "Report/dimensions.h"

/* For a starting plan, when the evaluation has none. */
#define DRAFT_TOLERANCE_MM 0.1

enum {
    MOST_REASONS = 10
};

static bool is_current(const tg__features *features, const tg_mesh *mesh)
{
    size_t t = 0;
    while (t + 1 < mesh->triangle_count && !(features->adjacency.areas[t] > 0))
        t++;
    return tg__dot(tg__load(features->adjacency.normals[t]), tg__area_normal(mesh, t)) >= 0;
}

tg_status tg__prepare_dimensions(tg__nominal *nominal, const tg_evaluate_options *options)
{
    if (!options->plan && options->save & TG_SAVE_FIRST_ARTICLE)
        return tg__fail(TG_ERROR_ARGUMENT, "a first-article table needs --plan");
    /* Voxels have terraces, and no features. */
    if ((nominal->is_of_voxels && !options->plan && !options->datums) || nominal->is_free_form ||
        (nominal->features && is_current(nominal->features, nominal->mesh)))
        return TG_OK;
    g_clear_pointer(&nominal->requirements, tg__requirements_free);
    g_clear_pointer(&nominal->features, tg__features_free);
    tg__plan *plan = NULL;
    TG_TRY(tg__features_find(&nominal->features, nominal->mesh, nominal->faces));
    if (options->plan) {
        TG_TRY(tg__plan_read(&plan, options->plan));
        TG_TRY(tg__requirements_bind(&nominal->requirements, plan, nominal->features,
                                     nominal->search));
    }
    nominal->is_free_form = !nominal->features->count && !options->plan && !options->datums;
    if (nominal->is_free_form)
        g_clear_pointer(&nominal->features, tg__features_free);
    if (!options->datums)
        return TG_OK;
    tg__requirements none = {.features = nominal->features};
    return tg__blame(tg__datums_find(&nominal->datums,
                                     nominal->requirements ? nominal->requirements : &none,
                                     options->datums),
                     tg__worded("--datums"));
}

/* A cavity or a crumb lies beside a face and is no part of it: half of it faces the other way. Such
 * pieces of the surface lose their trust. */
static tg_status distrust_loose_pieces(float *uncertainties, const tg__side *side,
                                       float (*normals)[3], const tg__placed *placed)
{
    const double least_agreeing = 0.7;
    g_autofree uint32_t *piece_of = NULL;
    g_autofree double(*areas)[2] = NULL; /* all of each piece's, and what agrees */
    TG_ALLOCATE(piece_of, side->mesh->vertex_count);
    size_t pieces = tg__mesh_pieces(piece_of, side->mesh), largest = 0;
    TG_ALLOCATE_ZEROS(areas, pieces);
    for (size_t v = 0; pieces > 1 && v < side->deviation.count; v++) {
        double area = side->deviation.areas_mm2[v];
        if (!(area > 0))
            continue;
        tg__vec under = tg__area_normal(placed->surface->mesh, side->deviation.triangles[v]);
        areas[piece_of[v]][0] += area;
        areas[piece_of[v]][1] += tg__dot(under, tg__load(normals[v])) > 0 ? area : 0;
        largest = areas[piece_of[v]][1] > areas[largest][1] ? piece_of[v] : largest;
    }
    for (size_t v = 0; v < side->deviation.count; v++)
        if (piece_of[v] != largest &&
            areas[piece_of[v]][1] < least_agreeing * areas[piece_of[v]][0])
            uncertainties[v] = NAN;
    return TG_OK;
}

/* The pose's error is left out: it moves all features alike. Whatever a place is less certain by
 * than the usual noise explains, such as a streak, is taken as systematic. */
static tg_status measure(tg__dimensions **out, const tg__measurement *m, const tg__placed *placed,
                         double noise_mm, const tg__requirements *requirements, bool is_partial)
{
    const tg__specimen *specimen = m->specimen;
    const tg__side *side = &m->comparison.part;
    size_t count = specimen ? side->deviation.count : 0;
    g_autofree float(*normals)[3] = NULL, *uncertainties = NULL, *systematic = NULL;
    TG_ALLOCATE(normals, count);
    TG_ALLOCATE(uncertainties, count);
    TG_ALLOCATE(systematic, count);
    if (specimen)
        tg__vertex_measures(NULL, normals, side->mesh);
    for (size_t v = 0; v < count; v++) {
        float level = (float)specimen->level_mm, noise = (float)noise_mm;
        float own = specimen->uncertainty_mm ? specimen->uncertainty_mm[v] : hypotf(noise, level);
        uncertainties[v] = own;
        systematic[v] = sqrtf(fmaxf(level * level, own * own - noise * noise));
    }
    if (specimen)
        TG_TRY(distrust_loose_pieces(uncertainties, side, normals, placed));
    tg__measured_points points = {count,
                                  side->points,
                                  normals,
                                  side->deviation.areas_mm2,
                                  uncertainties,
                                  systematic,
                                  side->deviation.triangles,
                                  placed->to_nominal,
                                  specimen ? specimen->resolution_mm : 1,
                                  specimen ? specimen->level_mm : 0};
    return tg__dimensions_measure(out, placed->nominal->features, placed->nominal->search,
                                  requirements, &points, is_partial);
}

/* With a plan alone, nothing else would notice a second body, or a part that has little to do with
 * the reference. */
static void judge_far_surface(tg__reasons *reasons, const tg__deviation *deviation,
                              const tg__nominal *nominal)
{
    const double far_share_of_diagonal = 0.1, most_share_of_area = 0.1;
    double far_mm = far_share_of_diagonal * nominal->features->adjacency.diagonal_mm, area_mm2 = 0;
    for (size_t v = 0; v < deviation->count; v++)
        area_mm2 += deviation->distances_mm[v] > far_mm ? deviation->areas_mm2[v] : 0;
    if (area_mm2 > most_share_of_area * nominal->area_mm2)
        tg__reason(reasons, TG_VERDICT_INCONCLUSIVE,
                   "%.4g mm² of the measured surface lie far outside the reference, where the plan "
                   "judges nothing. If that is another part, give it a file of its own.",
                   area_mm2);
}

tg_status tg__judge_dimensions(tg__part *part, tg__reasons *reasons, const tg__measurement *m,
                               const tg__placed *placed, const tg_evaluate_options *options)
{
    const tg__nominal *nominal = placed->nominal;
    if (!nominal->features || (!nominal->features->count && !nominal->requirements))
        return TG_OK;
    TG_TRY(measure(&part->dimensions, m, placed, part->verdict.noise_mm, nominal->requirements,
                   options->partial));
    const tg__dimensions *d = part->dimensions;
    if (d->count && isnan(options->tolerance_mm))
        judge_far_surface(reasons, &m->comparison.part.deviation, nominal);
    size_t of_verdict[TG_VERDICT_INCONCLUSIVE + 1] = {0};
    for (const tg__characteristic *c = d->characteristics;
         d->count && c < d->characteristics + d->count; c++)
        if (of_verdict[c->verdict]++ < MOST_REASONS && c->reason)
            tg__reason(reasons, c->verdict, "%s", c->reason);
    if (d->verdict == TG_VERDICT_PASS)
        tg__reason(
            reasons, TG_VERDICT_PASS,
            d->count == 1
                ? "The plan's %zu characteristic lies within its limits, uncertainty included."
                : "The plan's %zu characteristics lie within their limits, uncertainty included.",
            d->count);
    else if (of_verdict[d->verdict] > MOST_REASONS)
        tg__reason(reasons, d->verdict, "So it is with %zu more of the plan's %zu characteristics.",
                   of_verdict[d->verdict] - MOST_REASONS, d->count);
    return TG_OK;
}

static bool has_profile(const tg__requirements *all)
{
    for (size_t i = 0; all && i < all->count; i++)
        if (all->each[i].triangles)
            return true;
    return false;
}

/* Gives `side` areas of its own, less those under a profile. */
static tg_status exempt_profiles(tg__side *side, float **areas, const uint32_t *triangles,
                                 const tg__placed *placed)
{
    const tg__requirements *all = placed->nominal->requirements;
    TG_ALLOCATE(*areas, side->deviation.count);
    side->deviation.areas_mm2 =
        memcpy(*areas, side->deviation.areas_mm2, side->deviation.count * sizeof **areas);
    for (const tg__requirement *r = all->each; r < all->each + all->count; r++)
        for (size_t i = 0; r->triangles && i < side->deviation.count; i++)
            if ((*areas)[i] > 0 && r->triangles[triangles[i]] &&
                tg__profile_covers(r, triangles[i],
                                   tg__closest_on_triangle(
                                       NULL, placed->nominal->mesh, triangles[i],
                                       tg__apply(&placed->to_nominal, tg__load(side->points[i])))))
                tg__side_exempt(side, i);
    return TG_OK;
}

tg_status tg__judge_form_beside_profiles(tg__reasons *reasons, const tg__part *part,
                                         const tg__measurement *m, const tg__placed *placed,
                                         const tg_evaluate_options *options)
{
    tg__comparison c = m->comparison;
    g_autofree float *of_part = NULL, *of_nominal = NULL;
    if (has_profile(placed->nominal->requirements)) {
        size_t count = c.nominal.deviation.count;
        g_autofree tg__hit *hits = NULL;
        g_autofree uint32_t *under = NULL;
        TG_ALLOCATE(hits, count);
        TG_ALLOCATE(under, count);
        TG_TRY(tg__search_closest(hits, placed->surface->search, c.nominal.points, NULL, count,
                                  INFINITY));
        for (size_t i = 0; i < count; i++)
            under[i] = hits[i].triangle;
        TG_TRY(exempt_profiles(&c.part, &of_part, c.part.deviation.triangles, placed));
        TG_TRY(exempt_profiles(&c.nominal, &of_nominal, under, placed));
        const double rounding = 1e-4;
        if (c.nominal.due_mm2 < rounding * m->comparison.nominal.due_mm2)
            return TG_OK;
    }
    return tg__judge_form(
        reasons, &c, m->specimen, placed, part->alignment.scale,
        (tg__form_rule){options->tolerance_mm, options->pass_share, options->partial});
}

tg_status tg__align_to_datums(tg_alignment *alignment, tg__measurement *m, const tg__placed *placed,
                              const tg_evaluate_options *options)
{
    g_autoptr(tg__dimensions) d = NULL;
    tg_transform motion;
    TG_TRY(measure(&d, m, placed, 0, NULL, false));
    if (!tg__datum_motion(&motion, d, &placed->nominal->datums))
        return tg__fail(
            TG_ERROR_INPUT,
            "a datum of '%s' was not seen, or is too small for the scan; choose others, "
            "or leave out --datums",
            options->datums);
    alignment->reference_to_scan = tg__inverse(tg__then(placed->to_nominal, motion));
    return TG_OK;
}

static tg_status write_first_article(tg__output *output, const tg__findings *f)
{
    g_autoptr(tg__table) table = tg__first_article_new();
    const char *name = f->options.part ? f->options.part : f->options.title;
    for (guint i = 0; i < f->parts->len; i++) {
        g_autofree char *part = !name                ? g_strdup_printf("%u", i + 1)
                                : f->parts->len == 1 ? g_strdup(name)
                                                     : g_strdup_printf("%s, copy %u", name, i + 1);
        tg__first_article_add(table, part, g_array_index(f->parts, tg__part, i).dimensions);
    }
    return tg__table_write(output, "first-article.csv", table);
}

tg_status tg__write_dimensions(tg__output *output, const tg__findings *f)
{
    const tg__dimensions *d = g_array_index(f->parts, tg__part, 0).dimensions;
    g_autoptr(tg__table) features = tg__features_table(d);
    TG_TRY(tg__table_write(output, "features.csv", features));
    if (f->options.save & TG_SAVE_FIRST_ARTICLE)
        TG_TRY(write_first_article(output, f));
    if (!(f->options.save & TG_SAVE_PLAN))
        return TG_OK;
    g_autoptr(tg__plan) plan = NULL;
    if (d)
        TG_TRY(tg__plan_draft(&plan, d,
                              isnan(f->options.tolerance_mm) ? DRAFT_TOLERANCE_MM
                                                             : f->options.tolerance_mm));
    g_autoptr(tg__table) draft = tg__plan_table(plan ? plan : &(tg__plan){0});
    return tg__table_write(output, "starting-plan.csv", draft);
}

bool tg_evaluation_characteristic(tg_characteristic *out, const tg_evaluation *evaluation,
                                  size_t index)
{
    const tg__dimensions *d = g_array_index(evaluation->findings.parts, tg__part, 0).dimensions;
    if (!d || index >= d->count)
        return false;
    const tg__characteristic *c = &d->characteristics[index];
    const tg__requirement *r = c->requirement;
    *out = (tg_characteristic){r->row->name,
                               tg__characteristic_name(r->row->kind),
                               r->row->kind == TG__ANGLE ? "degrees" : "mm",
                               c->value,
                               c->uncertainty,
                               r->lower,
                               r->upper,
                               c->verdict};
    return true;
}
