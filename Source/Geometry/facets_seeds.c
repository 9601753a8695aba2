#include "Geometry/facets_curved.h"

enum {
    SEED_FACETS = 24,
    SEED_POINTS = 96,
    LEAST_FRUITFUL_FACETS = 8,
    FACETS_PER_TRIAL = 8 /* growing over so many costs as much as a seed that fails */
};

/* Of the area. */
#define CONGRUENT_SHARE 0.01

/* Where a faceted hole was cut by another surface, the rim's vertices lie on its chords. So a
 * facet may have vertices inside the surface, if its own plane is fixed by those that are on it.
 * Returns the cosine of its widest angle to the surface, or -1 if it does not lie on it. */
static double agreement(const tg__grower *g, const tg__region *r, uint32_t number)
{
    const tg__facet *facet = &g->facets->each[number];
    tg__vec on[2], normal;
    int found = 0;
    double cosine = 1;
    for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
        tg__vec at = tg__side_start(g->mesh, tg__facet_side(g->facets, facet, k));
        double distance = tg__primitive_distance(&normal, &r->shape, at);
        if (!tg__is_apex(g, &r->shape, at))
            cosine = MIN(cosine, r->sense * tg__dot(normal, tg__load(facet->normal)));
        if (distance > g->tolerance_mm || cosine < TG__FACET_COSINE)
            return -1;
        if (distance < -g->tolerance_mm || found == 3)
            continue;
        double apart =
            found == 0 ? INFINITY
            : found == 1
                ? tg__distance(at, on[0])
                : tg__length(tg__cross(tg__unit(tg__sub(on[1], on[0])), tg__sub(at, on[0])));
        if (apart > g->tolerance_mm / 4 && found++ < 2)
            on[found - 1] = at;
    }
    return found == 3 ? cosine : -1;
}

static void take(tg__grower *g, tg__region *r, uint32_t number)
{
    const tg__facet *facet = &g->facets->each[number];
    g->facet_marks[number] = g->mark;
    g_array_append_val(r->facets, number);
    r->area_mm2 += facet->area_mm2;
    for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
        size_t side = tg__facet_side(g->facets, facet, k);
        tg__vec normal, at = tg__side_start(g->mesh, side);
        if (fabs(tg__primitive_distance(&normal, &r->shape, at)) <= g->tolerance_mm)
            tg__grower_add_vertex(g, side);
    }
}

/* With `closely`, to the vertices nearest the shape: the tolerance lets in a few of a tangent
 * neighbour's, and of those on chords. */
static void refit(tg__grower *g, tg__region *r, bool closely)
{
    tg__vec some[TG__MOST_FIT_POINTS], normal;
    float distances[TG__MOST_FIT_POINTS] = {0};
    size_t count = MIN(g->points->len, TG__MOST_FIT_POINTS), kept = 0;
    for (size_t i = 0; i < count; i++) {
        some[i] = g_array_index(g->points, tg__vec, i * g->points->len / count);
        distances[i] = (float)fabs(tg__primitive_distance(&normal, &r->shape, some[i]));
    }
    double limit = closely ? 3 * tg__rough_quantile(distances, count, 0.75) : INFINITY;
    for (size_t i = 0; i < count; i++)
        if (distances[i] <= limit)
            some[kept++] = some[i];
    tg__fit_refine(&r->shape, (tg__fit_points){kept, some, NULL}, 3);
}

static void grow(tg__grower *g, tg__region *r, const uint32_t *seed, int seed_count)
{
    g->mark++;
    tg__grower_forget_points(g);
    for (int i = 0; i < seed_count; i++)
        take(g, r, seed[i]);
    for (guint before = 0; before < r->facets->len; refit(g, r, false)) {
        before = r->facets->len;
        for (guint i = 0; i < r->facets->len; i++) {
            const tg__facet *facet = &g->facets->each[g_array_index(r->facets, uint32_t, i)];
            for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
                uint32_t next = tg__facet_beyond(g->facets, facet, k);
                if (tg__facet_is_free(g, next) &&
                    agreement(g, r, next) > (g->facets->each[next].count > 1 ? r->least_cosine : 0))
                    take(g, r, next);
            }
        }
    }
    refit(g, r, true);
}

/* A seed runs through congruent facets, which make a ring, or across the longest edges, which join
 * strips. The two fail in different places: at uneven steps, and on short faces with round rims. */
typedef enum seeding {
    BY_CONGRUENCE,
    BY_LONGEST_EDGE
} seeding;

typedef struct seed {
    uint32_t facets[SEED_FACETS];
    tg__vec normals[SEED_FACETS], points[SEED_POINTS];
    int count;
    size_t point_count;
} seed;

static uint32_t next_for_seed(const tg__grower *g, const seed *s, seeding by)
{
    uint32_t best = TG__NO_FACE;
    double longest = 0, area = g->facets->each[s->facets[0]].area_mm2;
    for (int i = 0; i < s->count; i++) {
        const tg__facet *facet = &g->facets->each[s->facets[i]];
        for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
            size_t side = tg__facet_side(g->facets, facet, k);
            uint32_t next = tg__facet_beyond(g->facets, facet, k);
            if (!tg__facet_is_free(g, next) ||
                g->facets->each[next].count > TG__MOST_TRIANGLES_IN_STRIP ||
                (by == BY_CONGRUENCE &&
                 fabs(g->facets->each[next].area_mm2 - area) > CONGRUENT_SHARE * area) ||
                tg__side_length(g->mesh, side) <= longest)
                continue;
            longest = tg__side_length(g->mesh, side);
            best = next;
        }
    }
    return best;
}

/* The vertices of a seed are the ends of its facets' smooth edges; of a ring, all of them. */
static bool find_seed(seed *s, tg__grower *g, uint32_t first, seeding by)
{
    const int enough_facets = 6, least_in_ring = 3;
    g->mark++;
    tg__grower_forget_points(g);
    s->count = 0;
    for (uint32_t next = first; next != TG__NO_FACE; next = next_for_seed(g, s, by)) {
        const tg__facet *facet = &g->facets->each[next];
        g->facet_marks[next] = g->mark;
        s->normals[s->count] = tg__load(facet->normal);
        s->facets[s->count++] = next;
        for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
            size_t side = tg__facet_side(g->facets, facet, k);
            if (by == BY_LONGEST_EDGE && tg__facet_beyond(g->facets, facet, k) == TG__NO_FACE)
                continue;
            tg__grower_add_vertex(g, side);
            tg__grower_add_vertex(g, tg__next_side(side));
        }
        if (s->count == SEED_FACETS ||
            (s->count >= enough_facets && g->points->len >= TG__LEAST_FIT_POINTS))
            break;
    }
    s->point_count = MIN(g->points->len, SEED_POINTS);
    for (size_t i = 0; i < s->point_count; i++)
        s->points[i] = g_array_index(g->points, tg__vec, i * g->points->len / s->point_count);
    return by == BY_CONGRUENCE
               ? s->count >= least_in_ring && s->point_count >= 8
               : s->count >= enough_facets && s->point_count >= TG__LEAST_FIT_POINTS;
}

static bool start_region(tg__region *r, const tg__grower *g, const seed *s, tg_fit_kind kind)
{
    tg__fit_points points = {s->point_count, s->points, NULL};
    if (!(tg__shape_through(&r->shape, kind, points, s->normals, s->count) <= g->tolerance_mm))
        return false;
    tg__vec normal;
    tg__primitive_distance(&normal, &r->shape, tg__load(g->facets->each[s->facets[0]].centre));
    r->sense = copysign(1, tg__dot(normal, s->normals[0]));
    float cosines[SEED_FACETS];
    for (int i = 0; i < s->count; i++)
        if ((cosines[i] = (float)agreement(g, r, s->facets[i])) < 0)
            return false;
    r->least_cosine = tg__flat_cosine(cosines, s->count);
    return true;
}

/* A ring of a torus, or of any turned surface, fits a cone exactly, and a patch of a fine mesh
 * nearly. Most of their border leads smoothly to facets like their own. */
static bool is_band(const tg__grower *g, const tg__region *r)
{
    const tg__facet *each = g->facets->each;
    double border = 0, alike = 0;
    for (guint i = 0; i < r->facets->len; i++) {
        const tg__facet *facet = &each[g_array_index(r->facets, uint32_t, i)];
        for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
            size_t side = tg__facet_side(g->facets, facet, k);
            uint32_t next = tg__facet_beyond(g->facets, facet, k);
            bool is_smooth = next != TG__NO_FACE && each[next].region != facet->region;
            if (!is_smooth && !tg__side_is_sharp(g->facets->adjacency, side))
                continue;
            border += tg__side_length(g->mesh, side);
            tg__vec along = tg__unit(tg__sub(tg__side_start(g->mesh, tg__next_side(side)),
                                             tg__side_start(g->mesh, side)));
            /* Fillets that meet along their length are alike too. */
            is_smooth &=
                r->shape.kind != TG_FIT_CYLINDER || fabs(tg__dot(along, r->shape.direction)) < 0.9;
            if (is_smooth && fabsf(log2f(each[next].area_mm2 / facet->area_mm2)) < 1.5)
                alike += tg__side_length(g->mesh, side);
        }
    }
    return alike > 0.4 * border;
}

/* Two rings lie on a sphere as well as on a cone, so each kind is grown, and the largest wins. At a
 * tie the simpler does. Returns the trials that this earns, or as a negative number costs. */
static int try_seed(tg__grower *g, uint32_t first)
{
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(uint32_t)),
                      scratch = g_array_new(false, false, sizeof(uint32_t));
    tg__region best = {.facets = kept};
    seed s;
    for (seeding by = BY_CONGRUENCE; by <= BY_LONGEST_EDGE && best.facets->len < SEED_FACETS;
         by++) {
        if (!find_seed(&s, g, first, by))
            continue;
        for (size_t k = 0; k < G_N_ELEMENTS(TG__CURVED_KINDS); k++) {
            tg__region r = {.facets = g_array_set_size(best.facets == kept ? scratch : kept, 0)};
            if (!start_region(&r, g, &s, TG__CURVED_KINDS[k]))
                continue;
            grow(g, &r, s.facets, s.count);
            if (r.area_mm2 > best.area_mm2 * (1 + CONGRUENT_SHARE))
                best = r;
        }
    }
    g->is_tried[first] = true;
    if (!best.facets->len)
        return -1;
    tg__region_keep(g, &best);
    bool is_false = is_band(g, &best);
    bool is_fruitful = best.facets->len >= LEAST_FRUITFUL_FACETS && !is_false;
    /* Strips across a torus would vouch for each other in the screening. */
    for (guint i = 0; is_false && best.shape.kind == TG_FIT_CYLINDER && i < best.facets->len; i++) {
        uint32_t facet = g_array_index(best.facets, uint32_t, i);
        g->facets->each[facet].region = facet;
        g->is_tried[facet] = true;
    }
    return is_fruitful ? TG__TRIALS_PER_REGION : -1 - (int)best.facets->len / FACETS_PER_TRIAL;
}

void tg__try_seeds(tg__grower *g, const uint64_t *order, size_t count)
{
    int64_t barren_left = TG__MOST_BARREN_TRIALS;
    for (size_t i = 0; i < count && barren_left > 0; i++) {
        uint32_t facet = (uint32_t)order[i];
        if (g->is_tried[facet] || g->facets->each[facet].region != facet)
            continue;
        barren_left += try_seed(g, facet);
    }
}
