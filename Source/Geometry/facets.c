/* Facets, and the screening of regions. */
#include "Geometry/facets.h"

#include "Core/order.h"

#define COPLANAR_COSINE 0.999
/* Two faces are tangent if their normals differ by less than 0.3 degrees where they meet. */
#define TANGENT_COSINE 0.999986
/* Regions whose widths differ by less than this factor may be steps of one tessellation. */
#define LIKE_WIDTH 3
/* A designed face ends where the mesh leaves its surface by many times its own residual. */
#define CLEAR_DEPARTURE 30
/* A mean residual below this share of the tolerance is rounding alone. */
#define EXACT_RESIDUAL 0.05
/* A plane this wide, as a share of the part's diagonal, is no facet of a curve worth the name. */
#define WIDE_PLANE 0.05
/* Narrower regions, in tolerances, fit anything. */
#define LEAST_WIDTH 20

enum {
    MOST_SCREENINGS = 12
};

static void facets_clear(tg__facets *facets)
{
    g_free(facets->each);
    g_free(facets->of_triangle);
    g_free(facets->members);
    g_free(facets->beyond);
    g_array_unref(facets->curved);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__facets, facets_clear)

static tg__vec corner_facing(const tg_mesh *mesh, size_t side)
{
    return tg__side_start(mesh, tg__next_side(tg__next_side(side)));
}

/* Returns the end of its members. */
static size_t grow_facet(tg__facets *facets, uint32_t seed, size_t first)
{
    const tg__adjacency *a = facets->adjacency;
    uint32_t number = (uint32_t)facets->count++;
    size_t end = first;
    facets->members[end++] = seed;
    facets->of_triangle[seed] = number;
    tg__vec normals = {0}, centres = {0}, normal = {0}, centre = {0};
    double area = 0;
    for (size_t i = first; i < end; i++) {
        size_t t = facets->members[i];
        double weight = MAX(a->areas[t], 1e-30);
        normals = tg__step(normals, tg__load(a->normals[t]), weight);
        centres = tg__step(centres, tg__triangle_centre(a->mesh, t), weight);
        area += weight;
        normal = tg__unit(normals);
        centre = tg__scale(centres, 1 / area);
        for (size_t side = 3 * t; side < 3 * t + 3; side++) {
            uint32_t other = a->across[side], next = other / 3;
            if (other == TG__NO_FACE || facets->of_triangle[next] != TG__NO_FACE ||
                fabs(tg__dot(normal, tg__sub(corner_facing(a->mesh, other), centre))) >
                    a->tolerance_mm)
                continue;
            bool has_no_normal =
                a->areas[next] < tg__side_length(a->mesh, side) * a->tolerance_mm / 20;
            if (has_no_normal || tg__dot(normal, tg__load(a->normals[next])) > COPLANAR_COSINE) {
                facets->of_triangle[next] = number;
                facets->members[end++] = next;
            }
        }
    }
    tg__facet *facet = &facets->each[number];
    *facet = (tg__facet){.area_mm2 = area, .first = first, .count = end - first, .region = number};
    tg__store(facet->normal, normal);
    tg__store(facet->centre, centre);
    return end;
}

static uint32_t facet_across(const tg__facets *facets, size_t side)
{
    if (tg__side_is_sharp(facets->adjacency, side))
        return TG__NO_FACE;
    uint32_t other = facets->of_triangle[facets->adjacency->across[side] / 3];
    return other == facets->of_triangle[side / 3] ? TG__NO_FACE : other;
}

/* Large triangles, whose planes are best known, come first. */
static tg_status find_facets(tg__facets *facets)
{
    size_t count = facets->adjacency->mesh->triangle_count, end = 0;
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE(order, count);
    TG_ALLOCATE(facets->each, count);
    TG_ALLOCATE(facets->of_triangle, count);
    TG_ALLOCATE(facets->members, count);
    for (size_t t = 0; t < count; t++) {
        order[t] = tg__keyed(tg__float_key(-facets->adjacency->areas[t]) >> 24, t);
        facets->of_triangle[t] = TG__NO_FACE;
    }
    TG_TRY(tg__sort_keyed(order, count));
    for (size_t i = 0; i < count; i++)
        if (facets->of_triangle[(uint32_t)order[i]] == TG__NO_FACE)
            end = grow_facet(facets, (uint32_t)order[i], end);
    TG_ALLOCATE(facets->beyond, 3 * count);
#pragma omp parallel for if (count > TG__THREADED)
    for (size_t i = 0; i < 3 * count; i++)
        facets->beyond[i] = facet_across(facets, 3 * (size_t)facets->members[i / 3] + i % 3);
    return TG_OK;
}

typedef struct region {
    float area_mm2, perimeter_mm, residuals_mm3;
    float doubtful_mm;       /* of the perimeter */
    uint32_t kinked_towards; /* a neighbour, plus 1 */
    bool is_kinked_twice, is_out;
    uint32_t face;
} region;

static uint32_t region_of(const tg__facets *facets, size_t triangle)
{
    return facets->each[facets->of_triangle[triangle]].region;
}

static tg__primitive shape_of(const tg__facets *facets, size_t number)
{
    if (number >= facets->count)
        return g_array_index(facets->curved, tg__primitive, number - facets->count);
    const tg__facet *facet = &facets->each[number];
    return (tg__primitive){TG_FIT_PLANE, tg__load(facet->centre), tg__load(facet->normal), 0, 0};
}

static double width_of(const region *r)
{
    return 2.0 * r->area_mm2 / r->perimeter_mm;
}

static void measure_regions(region *regions, const tg__facets *facets)
{
    const tg__adjacency *a = facets->adjacency;
    for (size_t t = 0; t < a->mesh->triangle_count; t++) {
        uint32_t own = region_of(facets, t);
        regions[own].area_mm2 += a->areas[t];
        if (own < facets->count && facets->each[own].count == 1) {
            for (size_t side = 3 * t; side < 3 * t + 3; side++)
                regions[own].perimeter_mm += tg__side_length(a->mesh, side);
            continue;
        }
        tg__primitive shape = shape_of(facets, own);
        for (size_t side = 3 * t; side < 3 * t + 3; side++) {
            tg__vec normal;
            double off =
                fabs(tg__primitive_distance(&normal, &shape, tg__side_start(a->mesh, side)));
            regions[own].residuals_mm3 += off <= a->tolerance_mm ? off * a->areas[t] / 3 : 0;
            if (a->across[side] == TG__NO_FACE || region_of(facets, a->across[side] / 3) != own)
                regions[own].perimeter_mm += tg__side_length(a->mesh, side);
        }
    }
}

/* A smooth border is doubtful if the mesh only fades out of the tolerance there, as around a patch
 * of a fine organic mesh, or if it kinks into a region of like width, as between the bands of a
 * torus. */
static void judge_border(region *regions, const tg__facets *facets, size_t side)
{
    const tg__adjacency *a = facets->adjacency;
    if (tg__side_is_sharp(a, side))
        return;
    uint32_t own = region_of(facets, side / 3), other = region_of(facets, a->across[side] / 3);
    region *r = &regions[own];
    if (own == other || (own < facets->count && r->is_kinked_twice))
        return;
    tg__primitive shape = shape_of(facets, own), beyond = shape_of(facets, other);
    tg__vec normal, next_normal, at = tg__side_start(a->mesh, side);
    double departure =
        fabs(tg__primitive_distance(&normal, &shape, corner_facing(a->mesh, a->across[side])));
    double residual = r->residuals_mm3 / r->area_mm2;
    bool fades =
        residual > EXACT_RESIDUAL * a->tolerance_mm && departure < CLEAR_DEPARTURE * residual;
    tg__primitive_distance(&normal, &shape, at);
    tg__primitive_distance(&next_normal, &beyond, at);
    double ratio = width_of(r) / width_of(&regions[other]);
    bool kinks =
        ratio < LIKE_WIDTH && ratio * LIKE_WIDTH > 1 &&
        (MAX(own, other) < facets->count || fabs(tg__dot(normal, next_normal)) < TANGENT_COSINE);
    /* A strip of an extruded spline has sharp ends, and so less smooth border. */
    double weight = fades && own >= facets->count ? 3 : fades || kinks;
    r->doubtful_mm += weight * tg__side_length(a->mesh, side);
    if (kinks) {
        r->is_kinked_twice |= r->kinked_towards && r->kinked_towards != other + 1;
        r->kinked_towards = other + 1;
    }
}

static bool is_wide_plane(const tg__facets *facets, const region *regions, size_t number)
{
    return number < facets->count &&
           width_of(&regions[number]) > WIDE_PLANE * facets->adjacency->diagonal_mm;
}

/* The last band of a torus, or a stray facet of an organic part, lies against others that are out.
 * Returns whether any region went. */
static bool screen_by_neighbours(region *regions, size_t count, const tg__facets *facets)
{
    const double most_doubtful = 0.3;
    const tg__adjacency *a = facets->adjacency;
    for (size_t f = 0; f < facets->count; f++) {
        const tg__facet *facet = &facets->each[f];
        region *r = &regions[facet->region];
        for (size_t k = 0; !r->is_out && k < 3 * (size_t)facet->count; k++) {
            size_t side = tg__facet_side(facets, facet, k);
            if (a->across[side] == TG__NO_FACE ||
                (facet->region != f && tg__side_is_sharp(a, side)))
                continue;
            const region *other = &regions[region_of(facets, a->across[side] / 3)];
            if (other->is_out && LIKE_WIDTH * width_of(other) > width_of(r))
                r->doubtful_mm += tg__side_length(a->mesh, side);
        }
    }
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        region *r = &regions[i];
        if (r->doubtful_mm > most_doubtful * r->perimeter_mm && !is_wide_plane(facets, regions, i))
            has_changed = r->is_out = true;
        r->doubtful_mm = 0;
    }
    return has_changed;
}

/* What lies smoothly within free-form surface is a face only if it is large, and the part is mostly
 * designed. An organic part's plateaus and stray facets are not; its drilled holes and cuts are. */
static void screen_islands(region *regions, size_t count, const tg__facets *facets)
{
    const double widest_terrace = 8; /* in sides of the free-form triangles around it */
    const double designed_share = 0.2, least_island = 0.01, least_organic_area = 5e-4;
    const tg__adjacency *a = facets->adjacency;
    double area = facets->free_form_mm2, kept = 0;
    for (size_t i = 0; i < count; i++) {
        area += regions[i].area_mm2;
        kept += regions[i].is_out ? 0 : regions[i].area_mm2;
    }
    bool is_organic = kept < designed_share * area;
    /* The terraces of a segmentation end at 45 or 55 degrees. */
    double smooth_cosine = is_organic ? 0.5 : TG__SHARP_COSINE;
    for (size_t t = 0; t < a->mesh->triangle_count; t++) {
        uint32_t own = region_of(facets, t);
        region *r = &regions[own];
        bool is_plane = own < facets->count, is_lone = is_plane && facets->each[own].count == 1;
        bool is_terrace = is_plane && width_of(r) < widest_terrace * facets->free_form_side_mm;
        for (size_t side = 3 * t; !r->is_out && side < 3 * t + 3; side++) {
            size_t next = a->across[side] / 3;
            if (a->across[side] == TG__NO_FACE
                    ? is_terrace
                    : (is_lone || regions[region_of(facets, next)].is_out) &&
                          tg__dot(tg__load(a->normals[t]), tg__load(a->normals[next])) >
                              smooth_cosine)
                r->doubtful_mm += tg__side_length(a->mesh, side);
        }
    }
    for (size_t i = 0; i < count; i++) {
        region *r = &regions[i];
        double share = r->doubtful_mm / r->perimeter_mm;
        r->is_out |= share > 0.4 && width_of(r) < least_island * a->diagonal_mm;
        r->is_out |= is_organic && share > (i < facets->count ? 0.4 : 0.7);
        r->is_out |= is_organic && i < facets->count && r->area_mm2 < least_organic_area * area;
    }
}

static void screen(region *regions, size_t count, const tg__facets *facets)
{
    const double most_doubtful = 0.7;
    const tg__adjacency *a = facets->adjacency;
    measure_regions(regions, facets);
    for (size_t side = 0; side < 3 * a->mesh->triangle_count; side++)
        judge_border(regions, facets, side);
    for (size_t i = 0; i < count; i++) {
        region *r = &regions[i];
        r->is_out = !is_wide_plane(facets, regions, i) &&
                    (!(width_of(r) > LEAST_WIDTH * a->tolerance_mm) ||
                     r->doubtful_mm > most_doubtful * r->perimeter_mm ||
                     (i < facets->count && r->is_kinked_twice));
        r->doubtful_mm = 0;
    }
    for (int round = 0; round < MOST_SCREENINGS; round++)
        if (!screen_by_neighbours(regions, count, facets))
            break;
    screen_islands(regions, count, facets);
}

static tg_status recognise(uint32_t *of_triangle, GArray *shapes, const tg__adjacency *adjacency,
                           double free_form_mm2, size_t free_form_triangles)
{
    g_auto(tg__facets) facets = {.adjacency = adjacency,
                                 .free_form_mm2 = free_form_mm2,
                                 .free_form_side_mm =
                                     sqrt(2 * free_form_mm2 / (double)MAX(free_form_triangles, 1)),
                                 .curved = g_array_new(false, false, sizeof(tg__primitive))};
    TG_TRY(find_facets(&facets));
    TG_TRY(tg__facets_join_curved(&facets));
    size_t count = facets.count + facets.curved->len;
    g_autofree region *regions = NULL;
    TG_ALLOCATE_ZEROS(regions, count);
    screen(regions, count, &facets);
    for (size_t i = 0; i < count; i++) {
        regions[i].face = regions[i].is_out ? TG__NO_FACE : shapes->len;
        if (regions[i].is_out)
            continue;
        tg__primitive shape = shape_of(&facets, i);
        shape.direction = tg__unit(shape.direction);
        g_array_append_val(shapes, shape);
    }
    for (size_t t = 0; t < adjacency->mesh->triangle_count; t++)
        of_triangle[t] = regions[region_of(&facets, t)].face;
    return TG_OK;
}

tg_status tg__faces_recognise(uint32_t *of_triangle, GArray *shapes, const tg__adjacency *adjacency)
{
    size_t count = adjacency->mesh->triangle_count, left = 0;
    g_autofree bool *keep = NULL;
    TG_ALLOCATE(keep, count);
    TG_TRY(tg__find_free_form(keep, adjacency));
    double free_form_mm2 = 0;
    for (size_t t = 0; t < count; t++) {
        free_form_mm2 += keep[t] ? adjacency->areas[t] : 0;
        left += keep[t] = !keep[t];
    }
    if (left == count)
        return recognise(of_triangle, shapes, adjacency, 0, 0);
    g_autoptr(tg_mesh) rest = NULL;
    g_auto(tg__adjacency) of_rest = {0};
    if (left) {
        TG_TRY(tg__mesh_subset(&rest, NULL, adjacency->mesh, keep));
        TG_TRY(tg__adjacency_find(&of_rest, rest));
        of_rest.diagonal_mm = adjacency->diagonal_mm;
        of_rest.tolerance_mm = adjacency->tolerance_mm;
        TG_TRY(recognise(of_triangle, shapes, &of_rest, free_form_mm2, count - left));
    }
    for (size_t t = count; t-- > 0;)
        of_triangle[t] = keep[t] ? of_triangle[--left] : TG__NO_FACE;
    return TG_OK;
}
