/* Curved regions: whole smooth pieces of the mesh, or else what grows from seeds of a few facets.
 */
#include "Geometry/facets.h"

#include "Core/order.h"

enum {
    SEED_FACETS = 24,
    SEED_POINTS = 96,
    LEAST_SEED_POINTS = 12, /* twice a cone's parameters */
    MOST_FIT_POINTS = 200,
    MOST_TRIANGLES_IN_SEED_FACET = 64,
    /* Seeds that come to nothing are what an organic part costs. */
    MOST_BARREN_SEEDS = 100,
    BARREN_SEEDS_PER_REGION = 20,
    SPREAD_SEEDS = 100
};

/* A facet's normal is within half a sharp edge's angle of the surface's at its vertices. */
#define FACET_COSINE 0.927
/* A facet that spans more than this many times the seed's angle is a flat, cut on purpose. */
#define WIDEST_SPAN 4
#define LEAST_SLOPE 5e-4 /* a twentieth of the slimmest standard taper, 1 in 50 */
#define CONGRUENT_SHARE 0.01
/* Cuts leave slivers whose normals are mostly rounding: those under this many tolerances square,
 * and up to this share of a face. */
#define SLIVER_SIZE 30
#define ASTRAY_SHARE 0.003

static const tg_fit_kind KINDS[] = {TG_FIT_CYLINDER, TG_FIT_CONE, TG_FIT_SPHERE};

typedef struct region {
    tg__primitive shape;
    double sense; /* 1 if the shape's normals point out of the material, else -1 */
    double least_cosine, area_mm2;
    GArray *facets;
} region;

typedef struct grower {
    tg__facets *facets;
    const tg_mesh *mesh;
    double tolerance_mm;
    uint32_t *facet_marks, *vertex_marks, mark;
    bool *is_tried;
    GArray *points;
    uint32_t vertex_mark;
} grower;

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* From a sample: these lists are short and many, which tg__quantile is not made for. */
static double rough_quantile(const float *values, size_t count, double share)
{
    float some[31];
    size_t taken = MIN(count, G_N_ELEMENTS(some));
    for (size_t i = 0; i < taken; i++)
        some[i] = values[i * count / taken];
    qsort(some, taken, sizeof *some, by_value);
    return taken ? some[(size_t)(share * (double)taken)] : NAN;
}

static bool is_free(const grower *g, uint32_t facet)
{
    return facet != TG__NO_FACE && g->facets->each[facet].region == facet &&
           g->facet_marks[facet] != g->mark;
}

static uint32_t vertex_of(const grower *g, size_t side)
{
    return g->mesh->triangles[side / 3][side % 3];
}

static void forget_points(grower *g)
{
    g->vertex_mark++;
    g_array_set_size(g->points, 0);
}

static void add_vertex(grower *g, uint32_t vertex)
{
    if (g->vertex_marks[vertex] == g->vertex_mark)
        return;
    g->vertex_marks[vertex] = g->vertex_mark;
    tg__vec at = tg__load(g->mesh->vertices[vertex]);
    g_array_append_val(g->points, at);
}

static bool is_apex(const grower *g, const tg__primitive *shape, tg__vec at)
{
    return shape->kind == TG_FIT_CONE &&
           tg__length(tg__cross(tg__sub(at, shape->point), shape->direction)) <
               10 * g->tolerance_mm;
}

/* Where a faceted hole was cut by another surface, the rim's vertices lie on its chords. So a
 * facet may have vertices inside the surface, if its own plane is fixed by those that are on it.
 * Returns the cosine of its widest angle to the surface, or -1 if it does not lie on it. */
static double agreement(const grower *g, const region *r, uint32_t number)
{
    const tg__facet *facet = &g->facets->each[number];
    tg__vec on[2], normal;
    int found = 0;
    double cosine = 1;
    for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
        tg__vec at = tg__side_start(g->mesh, tg__facet_side(g->facets, facet, k));
        double distance = tg__primitive_distance(&normal, &r->shape, at);
        if (!is_apex(g, &r->shape, at))
            cosine = MIN(cosine, r->sense * tg__dot(normal, tg__load(facet->normal)));
        if (distance > g->tolerance_mm || cosine < FACET_COSINE)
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

static void take(grower *g, region *r, uint32_t number)
{
    const tg__facet *facet = &g->facets->each[number];
    g->facet_marks[number] = g->mark;
    g_array_append_val(r->facets, number);
    r->area_mm2 += facet->area_mm2;
    for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
        size_t side = tg__facet_side(g->facets, facet, k);
        tg__vec normal, at = tg__side_start(g->mesh, side);
        if (fabs(tg__primitive_distance(&normal, &r->shape, at)) <= g->tolerance_mm)
            add_vertex(g, vertex_of(g, side));
    }
}

/* With `closely`, to the vertices nearest the shape: the tolerance lets in a few of a tangent
 * neighbour's, and of those on chords. */
static void refit(grower *g, region *r, bool closely)
{
    tg__vec some[MOST_FIT_POINTS], normal;
    float distances[MOST_FIT_POINTS] = {0};
    size_t count = MIN(g->points->len, MOST_FIT_POINTS), kept = 0;
    for (size_t i = 0; i < count; i++) {
        some[i] = g_array_index(g->points, tg__vec, i * g->points->len / count);
        distances[i] = (float)fabs(tg__primitive_distance(&normal, &r->shape, some[i]));
    }
    double limit = closely ? 3 * rough_quantile(distances, count, 0.75) : INFINITY;
    for (size_t i = 0; i < count; i++)
        if (distances[i] <= limit)
            some[kept++] = some[i];
    tg__fit_refine(&r->shape, (tg__fit_points){kept, some, NULL}, 3);
}

static void grow(grower *g, region *r, const uint32_t *seed, int seed_count)
{
    g->mark++;
    forget_points(g);
    for (int i = 0; i < seed_count; i++)
        take(g, r, seed[i]);
    for (guint before = 0; before < r->facets->len; refit(g, r, false)) {
        before = r->facets->len;
        for (guint i = 0; i < r->facets->len; i++) {
            const tg__facet *facet = &g->facets->each[g_array_index(r->facets, uint32_t, i)];
            for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
                uint32_t next = tg__facet_beyond(g->facets, tg__facet_side(g->facets, facet, k));
                if (is_free(g, next) &&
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

static uint32_t next_for_seed(const grower *g, const seed *s, seeding by)
{
    uint32_t best = TG__NO_FACE;
    double longest = 0, area = g->facets->each[s->facets[0]].area_mm2;
    for (int i = 0; i < s->count; i++) {
        const tg__facet *facet = &g->facets->each[s->facets[i]];
        for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
            size_t side = tg__facet_side(g->facets, facet, k);
            uint32_t next = tg__facet_beyond(g->facets, side);
            if (!is_free(g, next) || g->facets->each[next].count > MOST_TRIANGLES_IN_SEED_FACET ||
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
static bool find_seed(seed *s, grower *g, uint32_t first, seeding by)
{
    const int enough_facets = 6, least_in_ring = 3;
    g->mark++;
    forget_points(g);
    s->count = 0;
    for (uint32_t next = first; next != TG__NO_FACE; next = next_for_seed(g, s, by)) {
        const tg__facet *facet = &g->facets->each[next];
        g->facet_marks[next] = g->mark;
        s->normals[s->count] = tg__load(facet->normal);
        s->facets[s->count++] = next;
        for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
            size_t side = tg__facet_side(g->facets, facet, k);
            if (by == BY_LONGEST_EDGE && tg__facet_beyond(g->facets, side) == TG__NO_FACE)
                continue;
            add_vertex(g, vertex_of(g, side));
            add_vertex(g, vertex_of(g, tg__next_side(side)));
        }
        if (s->count == SEED_FACETS ||
            (s->count >= enough_facets && g->points->len >= LEAST_SEED_POINTS))
            break;
    }
    s->point_count = MIN(g->points->len, SEED_POINTS);
    for (size_t i = 0; i < s->point_count; i++)
        s->points[i] = g_array_index(g->points, tg__vec, i * g->points->len / s->point_count);
    return by == BY_CONGRUENCE ? s->count >= least_in_ring && s->point_count >= 8
                               : s->count >= enough_facets && s->point_count >= LEAST_SEED_POINTS;
}

/* From facets' cosines to the shape, the cosine below which one is a flat. */
static double flat_cosine(const float *cosines, size_t count)
{
    return cos(WIDEST_SPAN * acos(MIN(1, rough_quantile(cosines, count, 0.5))) + G_PI / 90);
}

static bool start_region(region *r, const grower *g, const seed *s, tg_fit_kind kind)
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
    r->least_cosine = flat_cosine(cosines, s->count);
    return true;
}

/* The cosine of a facet's widest angle to the shape; -1 if a vertex is outside it, or deeper within
 * than a chord at that angle reaches. */
static double chord_cosine(const grower *g, const tg__primitive *shape, const tg__facet *facet,
                           double least_cosine, bool *is_at_rim)
{
    double cosine = 1;
    for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
        size_t side = tg__facet_side(g->facets, facet, k);
        tg__vec normal, at = tg__side_start(g->mesh, side);
        double distance = tg__primitive_distance(&normal, shape, at);
        double sag = (1 - least_cosine) * tg__primitive_centred(*shape, at).radius_mm;
        if (distance > 2 * g->tolerance_mm || distance < -sag - g->tolerance_mm)
            return -1;
        if (!is_apex(g, shape, at))
            cosine = MIN(cosine, fabs(tg__dot(normal, tg__load(facet->normal))));
        *is_at_rim |= tg__side_is_sharp(g->facets->adjacency, side);
    }
    return cosine;
}

/* Where another surface has cut through facets, too few vertices of the stumps are on the shape. */
static void add_stumps(const grower *g, const region *r, uint32_t number)
{
    const double slack = 1.5;
    tg__facet *each = g->facets->each;
    double least = 1;
    bool is_at_rim = false;
    for (guint i = 0; i < r->facets->len; i++) {
        const tg__facet *facet = &each[g_array_index(r->facets, uint32_t, i)];
        least = MIN(least,
                    MAX(chord_cosine(g, &r->shape, facet, FACET_COSINE, &is_at_rim), FACET_COSINE));
    }
    least = 1 - slack * (1 - least);
    for (guint i = 0; i < r->facets->len; i++) {
        const tg__facet *facet = &each[g_array_index(r->facets, uint32_t, i)];
        for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
            uint32_t next = tg__facet_beyond(g->facets, tg__facet_side(g->facets, facet, k));
            is_at_rim = false;
            if (next == TG__NO_FACE || each[next].region != next ||
                chord_cosine(g, &r->shape, &each[next], least, &is_at_rim) < least || !is_at_rim)
                continue;
            each[next].region = number;
            g_array_append_val(r->facets, next);
        }
    }
}

static void keep_region(grower *g, const region *r)
{
    uint32_t number = (uint32_t)g->facets->count + g->facets->curved->len;
    for (guint i = 0; i < r->facets->len; i++)
        g->facets->each[g_array_index(r->facets, uint32_t, i)].region = number;
    add_stumps(g, r, number);
    /* Where rounding has upset the cylinder's fit, a cone may have taken its place. */
    tg__primitive shape = r->shape;
    if (shape.kind == TG_FIT_CONE && fabs(shape.slope) < LEAST_SLOPE)
        shape = (tg__primitive){TG_FIT_CYLINDER, shape.point, shape.direction, shape.radius_mm, 0};
    g_array_append_val(g->facets->curved, shape);
}

/* Two rings lie on a sphere as well as on a cone, so each kind is grown, and the largest wins. At a
 * tie the simpler does. Returns whether a region was made. */
static bool try_seed(grower *g, uint32_t first, size_t *facets_joined)
{
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(uint32_t)),
                      scratch = g_array_new(false, false, sizeof(uint32_t));
    region best = {.facets = kept};
    seed s;
    for (seeding by = BY_CONGRUENCE; by <= BY_LONGEST_EDGE && best.facets->len < SEED_FACETS;
         by++) {
        if (!find_seed(&s, g, first, by))
            continue;
        for (size_t k = 0; k < G_N_ELEMENTS(KINDS); k++) {
            region r = {.facets = g_array_set_size(best.facets == kept ? scratch : kept, 0)};
            if (!start_region(&r, g, &s, KINDS[k]))
                continue;
            grow(g, &r, s.facets, s.count);
            if (r.area_mm2 > best.area_mm2 * (1 + CONGRUENT_SHARE))
                best = r;
        }
    }
    g->is_tried[first] = true;
    *facets_joined = best.facets->len;
    if (!best.facets->len)
        return false;
    keep_region(g, &best);
    return true;
}

/* Seeds are tried in order, for as long as enough of them give regions that outgrow a seed. */
static void try_seeds(grower *g, const uint64_t *order, size_t count)
{
    int64_t barren_left = MOST_BARREN_SEEDS;
    for (size_t i = 0; i < count && barren_left > 0; i++) {
        uint32_t facet = (uint32_t)order[i];
        if (g->is_tried[facet] || g->facets->each[facet].region != facet)
            continue;
        size_t joined;
        bool is_fruitful = try_seed(g, facet, &joined) && joined >= 8;
        barren_left += is_fruitful ? BARREN_SEEDS_PER_REGION : -1;
    }
}

/* A cone or a sphere that is flat enough fits a plane. */
static bool is_curved(const tg__primitive *shape, tg__fit_points points)
{
    const double cosine_of_5_degrees = 0.996;
    tg__vec first, normal;
    tg__primitive_distance(&first, shape, points.at[0]);
    for (size_t i = 1; i < points.count; i++) {
        tg__primitive_distance(&normal, shape, points.at[i]);
        if (fabs(tg__dot(first, normal)) < cosine_of_5_degrees)
            return true;
    }
    return false;
}

/* Some programs put half of a face's vertices on chords. The shape through the outermost is found
 * by fitting again and again to those that are not inside the last fit. */
static bool fit_envelope(tg__primitive *shape, const grower *g, tg_fit_kind kind,
                         const tg__vec *normals, size_t normal_count)
{
    const int most_rounds = 20;
    const double deepest_chord = 1 - FACET_COSINE;
    tg__vec all[MOST_FIT_POINTS], outer[MOST_FIT_POINTS], normal;
    size_t count = MIN(g->points->len, MOST_FIT_POINTS);
    for (size_t i = 0; i < count; i++)
        all[i] = g_array_index(g->points, tg__vec, i * g->points->len / count);
    double worst =
        tg__shape_through(shape, kind, (tg__fit_points){count, all, NULL}, normals, normal_count);
    double before = INFINITY;
    for (int round = 0; round < most_rounds && worst < deepest_chord * shape->radius_mm; round++) {
        size_t kept = 0;
        double highest = 0;
        for (size_t i = 0; i < count; i++)
            highest = MAX(highest, tg__primitive_distance(&normal, shape, all[i]));
        for (size_t i = 0; i < count; i++)
            if (tg__primitive_distance(&normal, shape, all[i]) > -MAX(highest, g->tolerance_mm) / 4)
                outer[kept++] = all[i];
        if (kept < MAX(LEAST_SEED_POINTS, count / 4))
            return false;
        tg__fit_points points = {kept, outer, NULL};
        if (highest > 0.95 * before || highest < g->tolerance_mm / 8)
            return highest < 2 * g->tolerance_mm && is_curved(shape, points);
        tg__fit_refine(shape, points, 2);
        before = highest;
    }
    return false;
}

/* Whether every facet lies along the shape, and none is a flat. */
static bool follows(const grower *g, const region *r)
{
    float cosines[MOST_FIT_POINTS];
    double widest_quad = 1, area = 0, astray = 0;
    size_t count = 0;
    for (guint i = 0; i < r->facets->len; i++) {
        const tg__facet *facet = &g->facets->each[g_array_index(r->facets, uint32_t, i)];
        bool is_at_rim = false;
        double cosine = chord_cosine(g, &r->shape, facet, FACET_COSINE, &is_at_rim);
        area += facet->area_mm2;
        if (cosine < FACET_COSINE || facet->area_mm2 < pow(SLIVER_SIZE * g->tolerance_mm, 2)) {
            astray += cosine < FACET_COSINE ? facet->area_mm2 : 0;
            continue;
        }
        widest_quad = facet->count > 1 ? MIN(widest_quad, cosine) : widest_quad;
        if (i % (r->facets->len / MOST_FIT_POINTS + 1) == 0)
            cosines[count++] = (float)cosine;
    }
    return count && astray < ASTRAY_SHARE * area && widest_quad > flat_cosine(cosines, count);
}

/* Tries each smooth piece of the free facets as one face, from edge to edge. */
static void try_smooth_pieces(grower *g, uint32_t most_triangles_in_facet)
{
    g_autoptr(GArray) piece = g_array_new(false, false, sizeof(uint32_t));
    const tg__facet *each = g->facets->each;
    int64_t barren_left = MOST_BARREN_SEEDS / 2;
    g->mark++;
    for (uint32_t first = 0; first < g->facets->count && barren_left > 0; first++) {
        if (!is_free(g, first) || each[first].count > most_triangles_in_facet)
            continue;
        g_array_append_val(g_array_set_size(piece, 0), first);
        g->facet_marks[first] = g->mark;
        for (guint i = 0; i < piece->len; i++) {
            const tg__facet *facet = &each[g_array_index(piece, uint32_t, i)];
            for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
                uint32_t next = tg__facet_beyond(g->facets, tg__facet_side(g->facets, facet, k));
                if (is_free(g, next) && each[next].count <= most_triangles_in_facet &&
                    tg__dot(tg__load(facet->normal), tg__load(each[next].normal)) > FACET_COSINE) {
                    g->facet_marks[next] = g->mark;
                    g_array_append_val(piece, next);
                }
            }
        }
        tg__vec normals[MOST_FIT_POINTS];
        size_t count = MIN(piece->len, MOST_FIT_POINTS);
        if (count < LEAST_SEED_POINTS)
            continue;
        forget_points(g);
        for (size_t i = 0; i < count; i++) {
            const tg__facet *facet = &each[g_array_index(piece, uint32_t, i * piece->len / count)];
            normals[i] = tg__load(facet->normal);
            for (size_t k = 0; k < 3 * (size_t)facet->count; k++)
                add_vertex(g, vertex_of(g, tg__facet_side(g->facets, facet, k)));
        }
        region r = {.facets = piece};
        for (size_t k = 0; k < G_N_ELEMENTS(KINDS) && each[first].region == first; k++)
            if (fit_envelope(&r.shape, g, KINDS[k], normals, count) && follows(g, &r))
                keep_region(g, &r);
        barren_left += each[first].region == first ? -1 : BARREN_SEEDS_PER_REGION;
    }
}

/* How much a facet looks like a strip of a designed face: the length of its longest smooth edge, if
 * that leads to a facet of about its own size, and whether it has a sharp one too. */
static float strip_length(const tg__facets *facets, const tg__facet *facet, bool *is_at_rim)
{
    double longest = 0;
    *is_at_rim = false;
    for (size_t k = 0; facet->count <= MOST_TRIANGLES_IN_SEED_FACET && k < 3 * (size_t)facet->count;
         k++) {
        size_t side = tg__facet_side(facets, facet, k);
        uint32_t next = tg__facet_beyond(facets, side);
        *is_at_rim |= tg__side_is_sharp(facets->adjacency, side);
        if (next != TG__NO_FACE && fabs(log2f(facets->each[next].area_mm2 / facet->area_mm2)) < 1)
            longest = MAX(longest, tg__side_length(facets->adjacency->mesh, side));
    }
    return (float)longest;
}

tg_status tg__facets_join_curved(tg__facets *facets)
{
    const tg_mesh *mesh = facets->adjacency->mesh;
    g_autofree uint32_t *facet_marks = NULL, *vertex_marks = NULL;
    g_autofree bool *is_tried = NULL;
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE_ZEROS(facet_marks, facets->count);
    TG_ALLOCATE_ZEROS(vertex_marks, mesh->vertex_count);
    TG_ALLOCATE_ZEROS(is_tried, facets->count);
    TG_ALLOCATE(order, facets->count);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(tg__vec));
    grower g = {facets,      mesh,         facets->adjacency->tolerance_mm,
                facet_marks, vertex_marks, 0,
                is_tried,    points,       0};

    /* Most holes are whole smooth pieces. */
    try_smooth_pieces(&g, UINT32_MAX);

    /* Then the strips that end at a sharp rim, then the others. */
    for (int pass = 0; pass < 2; pass++) {
        size_t count = 0;
        for (size_t f = 0; f < facets->count; f++) {
            bool is_at_rim;
            if (facets->each[f].count < 2 || facets->each[f].region != f)
                continue;
            float length = strip_length(facets, &facets->each[f], &is_at_rim);
            if (length > 0 && is_at_rim == (pass == 0))
                order[count++] = tg__keyed(tg__float_key(-length), f);
        }
        TG_TRY(tg__sort_keyed(order, count));
        try_seeds(&g, order, count);
    }

    /* Then facets spread over what is left, for faces that are not made of strips. */
    size_t left = 0, count = 0;
    for (size_t f = 0; f < facets->count; f++)
        if (facets->each[f].region == f && facets->each[f].count <= MOST_TRIANGLES_IN_SEED_FACET)
            order[left++] = f;
    tg__random random = tg__random_stream(0, 0);
    for (; count < MIN(left, (size_t)SPREAD_SEEDS * BARREN_SEEDS_PER_REGION); count++) {
        size_t other = count + tg__random_below(&random, left - count);
        uint64_t chosen = order[other];
        order[other] = order[count];
        order[count] = chosen;
    }
    try_seeds(&g, order, count);
    /* What is left between them and the large planes, unless that is a whole organic part. */
    if (facets->count < TG__THREADED || facets->curved->len > MOST_BARREN_SEEDS / 10)
        try_smooth_pieces(&g, 8);
    return TG_OK;
}
