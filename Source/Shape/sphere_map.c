/* Coarse to fine. Each vertex in turn takes a Newton step on the energy of its triangles,
 *
 *     rest area * (Dirichlet energy + area weight * rest area) / area on the sphere,
 *
 * which is least for a conformal, even map and infinite at a fold, so that none can arise. */
#include "Shape/sphere_map.h"

#include "Shape/levels.h"

enum {
    EVEN_START_VERTICES = 120,
    VISITS_PER_LEVEL = 6000,
    LEAST_SWEEPS = 3,
    FIRST_SWEEPS = 300
};
static const double AREA_WEIGHT = 25, OVERSHOOT = 1.5;

/* A triangle as one of its corners sees it. */
typedef struct spoke {
    uint32_t a, b;
    float to_a, to_b, across, area;
} spoke;

typedef struct relaxer {
    tg__vec *sphere;
    const uint32_t *first;
    const spoke *spokes;
    double area_weight;
} relaxer;

TG_INLINE double stretch(const relaxer *r, const spoke *s, tg__vec to_a, tg__vec to_b)
{
    tg__vec across = tg__sub(to_a, to_b);
    return s->to_a * tg__dot(to_a, to_a) + s->to_b * tg__dot(to_b, to_b) +
           s->across * tg__dot(across, across) + r->area_weight * s->area;
}

TG_INLINE double energy_at(const relaxer *r, uint32_t v, tg__vec p)
{
    double energy = 0;
    for (const spoke *s = r->spokes + r->first[v]; s < r->spokes + r->first[v + 1]; s++) {
        tg__vec to_a = tg__sub(r->sphere[s->a], p), to_b = tg__sub(r->sphere[s->b], p);
        double span = tg__dot(p, tg__cross(to_a, to_b));
        if (!(span > 0))
            return INFINITY;
        energy += s->area * stretch(r, s, to_a, to_b) / span;
    }
    return energy;
}

TG_INLINE void relax_vertex(const relaxer *r, uint32_t v, double overshoot)
{
    tg__vec p = r->sphere[v], east = tg__perpendicular(p), north = tg__cross(p, east);
    double energy = 0, gx = 0, gy = 0, hxx = 0, hxy = 0, hyy = 0;
    for (const spoke *s = r->spokes + r->first[v]; s < r->spokes + r->first[v + 1]; s++) {
        tg__vec to_a = tg__sub(r->sphere[s->a], p), to_b = tg__sub(r->sphere[s->b], p);
        double ax = tg__dot(to_a, east), ay = tg__dot(to_a, north), az = 1 + tg__dot(to_a, p);
        double bx = tg__dot(to_b, east), by = tg__dot(to_b, north), bz = 1 + tg__dot(to_b, p);
        double over_span = 1 / (ax * by - ay * bx), share = s->area * over_span;
        double top = stretch(r, s, to_a, to_b);
        double sx = (ay * bz - az * by) * over_span, sy = (az * bx - ax * bz) * over_span;
        double dx = -2 * (s->to_a * ax + s->to_b * bx) - top * sx;
        double dy = -2 * (s->to_a * ay + s->to_b * by) - top * sy;
        double bend = 2 * (s->to_a + s->to_b) + top;
        energy += share * top;
        gx += share * dx;
        gy += share * dy;
        hxx += share * (bend - 2 * dx * sx);
        hxy -= share * (dx * sy + dy * sx);
        hyy += share * (bend - 2 * dy * sy);
    }
    tg__vec step = tg__step(tg__scale(east, hxy * gy - hyy * gx), north, hxy * gx - hxx * gy);
    double length = overshoot / (hxx * hyy - hxy * hxy);
    for (int trial = 0; trial < 4; trial++, length /= 2) {
        tg__vec moved = tg__unit(tg__step(p, step, length));
        if (energy_at(r, v, moved) < energy) {
            r->sphere[v] = moved;
            return;
        }
    }
}

/* Puts a merged vertex back: among its neighbours if it can, or else just beside its partner. */
static bool insert_vertex(const relaxer *r, uint32_t v, uint32_t partner)
{
    tg__vec home = r->sphere[partner], sum = {0}, inwards = {0};
    double reach = INFINITY;
    for (const spoke *s = r->spokes + r->first[v]; s < r->spokes + r->first[v + 1]; s++) {
        tg__vec a = r->sphere[s->a];
        sum = tg__add(sum, a);
        if (s->a != partner)
            reach = fmin(reach, tg__distance(a, home));
        if (s->a == partner || s->b == partner)
            inwards = tg__add(inwards, tg__unit(tg__cross(a, tg__sub(r->sphere[s->b], a))));
    }
    r->sphere[v] = tg__unit(sum);
    for (int trial = 0; isinf(energy_at(r, v, r->sphere[v])); trial++) {
        const int most_halvings = 50; /* to the last bit of a double */
        if (trial == most_halvings)
            return false;
        r->sphere[v] = tg__unit(tg__step(home, tg__unit(inwards), reach /= 2));
    }
    for (int step = 0; step < 2; step++)
        relax_vertex(r, v, 1);
    return true;
}

TG_VECTORISED static void sweep(const relaxer *r, size_t count)
{
    for (uint32_t v = 0; v < count; v++)
        relax_vertex(r, v, OVERSHOOT);
}

/* `coarse` is the map of the next level, or NULL if `sphere` already holds this one's. */
static tg_status relax_level(tg__vec *sphere, const tg__level *level, const tg__vec *coarse,
                             double area_weight, size_t sweeps)
{
    const tg_mesh *mesh = level->mesh;
    g_auto(tg__fans) fans = {0};
    g_autofree tg__rest_shape *rest = NULL;
    g_autofree spoke *spokes = NULL;
    TG_TRY(tg__fans_find(&fans, mesh));
    TG_TRY(tg__rest_shapes(&rest, mesh));
    TG_ALLOCATE(spokes, 3 * mesh->triangle_count);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        uint32_t side = fans.sides[i];
        const double *w = rest[side / 3].weights;
        spokes[i] = (spoke){tg__side_vertex(mesh, side, 1),
                            tg__side_vertex(mesh, side, 2),
                            (float)w[side % 3],
                            (float)w[(side + 2) % 3],
                            (float)w[(side + 1) % 3],
                            (float)rest[side / 3].area};
    }
    relaxer r = {sphere, fans.first, spokes, area_weight};
    for (uint32_t v = 0; coarse && v < mesh->vertex_count; v++)
        if (level->coarser[v] != TG__NO_VERTEX)
            sphere[v] = coarse[level->coarser[v]];
    for (uint32_t v = 0; coarse && v < mesh->vertex_count; v++)
        if (level->coarser[v] == TG__NO_VERTEX && !insert_vertex(&r, v, level->merged_into[v]))
            return tg__fail(TG_ERROR_INPUT, "it is too long and thin for a map that keeps angles; "
                                            "use the even map");
    for (size_t i = 0; i < sweeps; i++)
        sweep(&r, mesh->vertex_count);
    return TG_OK;
}

static void map_tetrahedron(tg__vec *sphere, const tg_mesh *mesh)
{
    static const double corners[4][3] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (int v = 0; v < 4; v++)
            sphere[v] = tg__scale(tg__load_doubles(corners[v]), sign / sqrt(3));
        if (tg__map_is_one_to_one(sphere, mesh))
            return;
    }
}

/* Maps the finest level of at most `most_vertices` that does not fold. */
static tg_status start_map(tg__vec *sphere, size_t *index, const GArray *levels,
                           size_t most_vertices)
{
    for (*index = 0; *index + 1 < levels->len; ++*index) {
        const tg_mesh *mesh = g_array_index(levels, tg__level, *index).mesh;
        if (mesh->vertex_count > most_vertices)
            continue;
        TG_TRY(tg__conformal_map(sphere, mesh));
        TG_TRY(tg__map_untangle(sphere, mesh, 0));
        if (tg__map_is_one_to_one(sphere, mesh))
            return TG_OK;
        most_vertices = mesh->vertex_count * 2 / 3;
    }
    map_tetrahedron(sphere, g_array_index(levels, tg__level, *index).mesh);
    return TG_OK;
}

tg_status tg__sphere_map(tg__vec *sphere, const tg_mesh *mesh, bool even)
{
    g_autoptr(GArray) levels = NULL;
    g_autofree tg__vec *coarse = NULL;
    size_t start;
    TG_TRY(tg__levels_new(&levels, mesh));
    TG_ALLOCATE(coarse, mesh->vertex_count);
    TG_TRY(start_map(sphere, &start, levels, even ? EVEN_START_VERTICES : SIZE_MAX));
    for (size_t index = start + 1; index-- > 0;) {
        const tg__level *level = &g_array_index(levels, tg__level, index);
        size_t count = level->mesh->vertex_count;
        size_t sweeps = CLAMP(VISITS_PER_LEVEL / count, LEAST_SWEEPS, FIRST_SWEEPS);
        TG_TRY(relax_level(sphere, level, index == start ? NULL : coarse, even ? AREA_WEIGHT : 0,
                           even && index == start ? FIRST_SWEEPS : sweeps));
        memcpy(coarse, sphere, count * sizeof *sphere);
    }
    return TG_OK;
}
