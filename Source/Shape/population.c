#include "Shape/population.h"

#include "Core/order.h"
#include "Shape/pose.h"

enum {
    OUTLINE_VERTICES = 2000,
    /* With more handles they are not told apart. Where most subjects have more, such as skulls, the
     * population is no sphere. */
    MOST_LISTED_HANDLES = 30,
    MOST_COMPARED = 25, /* subjects in which a trait is looked for */
    SIDE_PATTERNS = 5   /* subjects against which each one's side is judged */
};

/* As a share of the root of the area: the radius under which a trait is a speck, however common,
 * and how far apart the same trait may lie in two subjects beyond their own radii. */
static const double LEAST_RADIUS = 0.02, PLACE_TOLERANCE = 0.05;
/* The same trait may be this many times as wide in another subject. */
static const double SIZE_TOLERANCE = 3;
/* A shape has a side if its mirror image fits others worse by this logarithm. Hippocampi reach 0.35
 * to 0.8; vertebrae and mandibles, which are symmetric but for chance, stay under 0.03. */
static const double CLEAR_SIDE = 0.15;

bool tg__is_sizeable(const tg__trait *trait, void *size_mm)
{
    return trait->kind == TG__HOLE || trait->radius_mm > 2 * LEAST_RADIUS * *(double *)size_mm;
}

static bool note_trait(const tg__trait *trait, void *traits)
{
    g_array_append_vals(traits, trait, 1);
    return false;
}

static tg_status list_traits(tg__outline *out, const tg_mesh *surface)
{
    g_autoptr(tg_mesh) closed = NULL, coarse = NULL, cut = NULL;
    tg__repairs repairs;
    tg_mesh_facts facts;
    tg__repair_policy noting = {note_trait, out->traits, .keeps_all_handles = true};
    TG_TRY(tg__repair(&closed, &repairs, surface, &noting));
    TG_TRY(tg_mesh_describe(&facts, closed));
    out->genus = facts.genus;
    if (facts.genus <= 0 || facts.genus > MOST_LISTED_HANDLES)
        return TG_OK;
    TG_TRY(tg_mesh_decimate(&coarse, closed, 2 * OUTLINE_VERTICES));
    noting.keeps_all_handles = false;
    return tg__repair(&cut, &repairs, coarse, &noting);
}

tg_status tg__outline_of(tg__outline *out, const tg__shape_source *source)
{
    const int smoothing_iterations = 20;
    const tg_mesh *surface = source->object.mesh;
    g_autoptr(tg_mesh) tidy = NULL, coarse = NULL;
    g_autofree uint32_t *merged_into = NULL;
    tg_mesh_facts facts;
    out->traits = g_array_new(false, false, sizeof(tg__trait));
    TG_TRY(tg_mesh_describe(&facts, surface));
    double size_mm = sqrt(facts.area_mm2);
    if (facts.pieces != 1 || facts.genus != 0 || !(size_mm > 0)) {
        TG_TRY(list_traits(out, surface));
        TG_TRY(tg__repair(&tidy, &(tg__repairs){0}, surface,
                          &(tg__repair_policy){tg__is_sizeable, &size_mm, true}));
        surface = tidy;
    }
    TG_ALLOCATE(merged_into, surface->vertex_count);
    TG_TRY(tg__mesh_coarsen(&coarse, merged_into, surface, tg__mesh_area(surface),
                            2 * OUTLINE_VERTICES));
    if (source->voxel_mm > 0)
        TG_TRY(tg_mesh_smooth(coarse, TG_SMOOTHING_VOLUME_PRESERVING, smoothing_iterations));
    return tg__mesh_refine(&out->mesh, coarse, size_mm / sqrt(OUTLINE_VERTICES));
}

void tg__outline_mirror(tg__outline *outline)
{
    tg_transform mirror = tg__mirror();
    tg_mesh_transform(outline->mesh, &mirror);
    for (guint i = 0; i < outline->traits->len; i++)
        g_array_index(outline->traits, tg__trait, i).centre.x *= -1;
}

void tg__outline_clear(tg__outline *outline)
{
    g_clear_pointer(&outline->mesh, tg_mesh_free);
    g_clear_pointer(&outline->traits, g_array_unref);
}

/* Borrows the meshes. */
static tg_status as_shapes(tg__shape **out, const tg__outline *outlines, size_t count)
{
    TG_ALLOCATE_ZEROS(*out, count);
    for (size_t i = 0; i < count; i++)
        (*out)[i].guide = outlines[i].mesh;
    return TG_OK;
}

tg_status tg__find_mirror_images(bool *is_mirrored, const tg__outline *outlines, size_t count)
{
    size_t patterns = MIN(count, SIDE_PATTERNS), typical;
    g_autofree tg__shape *shapes = NULL;
    g_autofree double *preferences = NULL, *sides = NULL, *votes = NULL;
    g_autofree float *strengths = NULL;
    TG_TRY(as_shapes(&shapes, outlines, count));
    TG_TRY(tg__typical_subject(&typical, shapes, count));
    TG_ALLOCATE(preferences, count);
    TG_ALLOCATE_ZEROS(sides, count);
    TG_ALLOCATE_ZEROS(votes, count);
    TG_ALLOCATE(strengths, count);
    memset(is_mirrored, false, count);
    /* Each pattern's verdicts count for the side that those before it have put it on. */
    for (size_t n = 0; n < patterns; n++) {
        size_t pattern = (typical + n * count / patterns) % count, minority = 0, sided = 0;
        TG_TRY(tg__side_preferences(preferences, shapes, count, &shapes[pattern]));
        double sign = sides[pattern] < 0 ? -1 : 1;
        for (size_t i = 0; i < count; i++)
            if (i != pattern) {
                sides[i] += sign * preferences[i];
                votes[i]++;
            }
        for (size_t i = 0; i < count; i++) {
            strengths[i] = votes[i] ? (float)(fabs(sides[i]) / votes[i]) : INFINITY;
            minority += sides[i] < CLEAR_SIDE * votes[i];
            sided += fabs(sides[i]) > CLEAR_SIDE / 2 * votes[i];
        }
        if (minority == 0 || sided == 0) /* all are plainly of one side, or of none */
            return TG_OK;
    }
    size_t others = 0;
    for (size_t i = 0; i < count; i++)
        others += sides[i] < 0;
    double usual = 2 * others > count || (2 * others == count && sides[0] < 0) ? -1 : 1,
           strength = tg__quantile(strengths, NULL, count, 0.5);
    /* One that is nearly symmetric, among others that are not, is left as it is. */
    for (size_t i = 0; strength > CLEAR_SIDE && i < count; i++)
        is_mirrored[i] = usual * sides[i] < 0 && strengths[i] > CLEAR_SIDE / 2;
    return TG_OK;
}

tg_status tg__is_mirror_image(bool *out, const tg__outline *outline, const tg_mesh *mean)
{
    g_autoptr(tg_mesh) pattern = NULL;
    double preference;
    TG_TRY(tg__mesh_refine(&pattern, mean, sqrt(tg__mesh_area(mean) / OUTLINE_VERTICES)));
    TG_TRY(tg__side_preferences(&preference, &(tg__shape){.guide = outline->mesh}, 1,
                                &(tg__shape){.guide = pattern}));
    *out = preference < -CLEAR_SIDE;
    return TG_OK;
}

static tg__trait posed(const tg__topology *t, size_t subject, tg__trait trait)
{
    trait.centre = tg__apply(&t->poses[subject], trait.centre);
    trait.radius_mm *= cbrt(tg__determinant(&t->poses[subject]));
    return trait;
}

/* `wanted` is posed. */
static bool has_trait(const tg__topology *t, size_t subject, tg__trait wanted)
{
    const tg__outline *outline = &t->outlines[subject];
    for (guint i = 0; i < outline->traits->len; i++) {
        tg__trait own = posed(t, subject, g_array_index(outline->traits, tg__trait, i));
        if (own.kind == wanted.kind &&
            fabs(log(own.radius_mm / wanted.radius_mm)) < log(SIZE_TOLERANCE) &&
            tg__distance(own.centre, wanted.centre) <
                own.radius_mm + wanted.radius_mm + PLACE_TOLERANCE * t->size_mm)
            return true;
    }
    return wanted.kind == TG__HANDLE && outline->genus > MOST_LISTED_HANDLES;
}

bool tg__is_shared(const tg__topology *t, size_t subject, const tg__trait *trait)
{
    tg__trait wanted = posed(t, subject, *trait);
    size_t compared = MIN(t->count, MOST_COMPARED), found = 0;
    for (size_t n = 0; wanted.radius_mm > LEAST_RADIUS * t->size_mm && n < compared; n++)
        found += has_trait(t, n * t->count / compared, wanted);
    return 2 * found > compared;
}

static bool has_any_trait(const tg__outline *outline)
{
    return outline->traits->len || outline->genus > 0;
}

/* Among those with the median number of shared traits: the fewest slips, then the typical one. */
static tg_status choose_template(tg__topology *t, size_t typical)
{
    g_autofree float *shared = NULL;
    TG_ALLOCATE_ZEROS(shared, t->count);
    for (size_t s = 0; s < t->count; s++) {
        const tg__outline *outline = &t->outlines[s];
        for (guint i = 0; i < outline->traits->len; i++)
            shared[s] += (float)tg__is_shared(t, s, &g_array_index(outline->traits, tg__trait, i));
        if (outline->genus > MOST_LISTED_HANDLES)
            shared[s] += (float)outline->genus;
    }
    double usual = tg__quantile(shared, NULL, t->count, 0.5), fewest = INFINITY;
    t->is_spherical = usual == 0;
    for (size_t n = 0; n < t->count; n++) {
        size_t s = (typical + n) % t->count;
        if (shared[s] == usual && t->outlines[s].traits->len < fewest) {
            fewest = t->outlines[s].traits->len;
            t->template_subject = s;
        }
    }
    const GArray *traits = t->outlines[t->template_subject].traits;
    for (guint i = 0; i < traits->len; i++) {
        const tg__trait *trait = &g_array_index(traits, tg__trait, i);
        for (size_t s = 0; tg__is_shared(t, t->template_subject, trait) && s < t->count; s++)
            t->missing[s] += !has_trait(t, s, posed(t, t->template_subject, *trait));
    }
    return TG_OK;
}

tg_status tg__find_topology(tg__topology *out, const tg__outline *outlines, size_t count)
{
    *out = (tg__topology){outlines, count, .is_spherical = true};
    TG_ALLOCATE_ZEROS(out->missing, count);
    size_t with_traits = 0, typical;
    for (size_t s = 0; s < count; s++)
        with_traits += has_any_trait(&outlines[s]);
    if (2 * with_traits <= count)
        return TG_OK;
    g_autofree tg__shape *shapes = NULL;
    TG_TRY(as_shapes(&shapes, outlines, count));
    TG_TRY(tg__typical_subject(&typical, shapes, count));
    TG_ALLOCATE(out->poses, count);
    TG_TRY(tg__find_poses(out->poses, shapes, count, &shapes[typical]));
    out->size_mm = sqrt(tg__mesh_area(outlines[typical].mesh));
    return choose_template(out, typical);
}

void tg__topology_clear(tg__topology *topology)
{
    g_clear_pointer(&topology->poses, g_free);
    g_clear_pointer(&topology->missing, g_free);
}
