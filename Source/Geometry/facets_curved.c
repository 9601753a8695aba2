#include "Geometry/facets_curved.h"

#include "Core/order.h"

enum {
    SPREAD_SEEDS = 100
};

/* A facet that spans more than this many times the seed's angle is a flat, cut on purpose. */
#define WIDEST_SPAN 4
#define LEAST_SLOPE 5e-4 /* a twentieth of the slimmest standard taper, 1 in 50 */

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

double tg__rough_quantile(const float *values, size_t count, double share)
{
    float some[31];
    size_t taken = MIN(count, G_N_ELEMENTS(some));
    for (size_t i = 0; i < taken; i++)
        some[i] = values[i * count / taken];
    qsort(some, taken, sizeof *some, by_value);
    return taken ? some[(size_t)(share * (double)taken)] : NAN;
}

void tg__grower_forget_points(tg__grower *g)
{
    g->vertex_mark++;
    g_array_set_size(g->points, 0);
}

void tg__grower_add_vertex(tg__grower *g, size_t side)
{
    uint32_t vertex = g->mesh->triangles[side / 3][side % 3];
    if (g->vertex_marks[vertex] == g->vertex_mark)
        return;
    g->vertex_marks[vertex] = g->vertex_mark;
    tg__vec at = tg__load(g->mesh->vertices[vertex]);
    g_array_append_val(g->points, at);
}

bool tg__is_apex(const tg__grower *g, const tg__primitive *shape, tg__vec at)
{
    return shape->kind == TG_FIT_CONE &&
           tg__length(tg__cross(tg__sub(at, shape->point), shape->direction)) <
               10 * g->tolerance_mm;
}

double tg__flat_cosine(const float *cosines, size_t count)
{
    return cos(WIDEST_SPAN * acos(MIN(1, tg__rough_quantile(cosines, count, 0.5))) + G_PI / 90);
}

double tg__chord_cosine(const tg__grower *g, const tg__primitive *shape, const tg__facet *facet,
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
        if (!tg__is_apex(g, shape, at))
            cosine = MIN(cosine, fabs(tg__dot(normal, tg__load(facet->normal))));
        *is_at_rim |= tg__side_is_sharp(g->facets->adjacency, side);
    }
    return cosine;
}

/* Where another surface has cut through facets, too few vertices of the stumps are on the shape. */
static void add_stumps(const tg__grower *g, const tg__region *r, uint32_t number)
{
    const double slack = 1.5;
    tg__facet *each = g->facets->each;
    double least = 1;
    bool is_at_rim = false;
    for (guint i = 0; i < r->facets->len; i++) {
        const tg__facet *facet = &each[g_array_index(r->facets, uint32_t, i)];
        least = MIN(least, MAX(tg__chord_cosine(g, &r->shape, facet, TG__FACET_COSINE, &is_at_rim),
                               TG__FACET_COSINE));
    }
    least = 1 - slack * (1 - least);
    for (guint i = 0; i < r->facets->len; i++) {
        const tg__facet *facet = &each[g_array_index(r->facets, uint32_t, i)];
        for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
            uint32_t next = tg__facet_beyond(g->facets, facet, k);
            is_at_rim = false;
            if (next == TG__NO_FACE || each[next].region != next ||
                tg__chord_cosine(g, &r->shape, &each[next], least, &is_at_rim) < least ||
                !is_at_rim)
                continue;
            each[next].region = number;
            g_array_append_val(r->facets, next);
        }
    }
}

void tg__region_keep(tg__grower *g, const tg__region *r)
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

/* How much a facet looks like a strip of a designed face: the length of its longest smooth edge, if
 * that leads to a facet of about its own size, and whether it has a sharp one too. */
static float strip_length(const tg__facets *facets, const tg__facet *facet, bool *is_at_rim)
{
    double longest = 0;
    *is_at_rim = false;
    for (size_t k = 0; facet->count <= TG__MOST_TRIANGLES_IN_STRIP && k < 3 * (size_t)facet->count;
         k++) {
        size_t side = tg__facet_side(facets, facet, k);
        uint32_t next = tg__facet_beyond(facets, facet, k);
        *is_at_rim |= tg__side_is_sharp(facets->adjacency, side);
        if (next != TG__NO_FACE && facets->each[next].area_mm2 < 2 * facet->area_mm2 &&
            facet->area_mm2 < 2 * facets->each[next].area_mm2)
            longest = MAX(longest, tg__side_length(facets->adjacency->mesh, side));
    }
    return (float)longest;
}

tg_status tg__facets_join_curved(tg__facets *facets)
{
    const tg_mesh *mesh = facets->adjacency->mesh;
    g_autofree uint32_t *facet_marks = NULL, *vertex_marks = NULL;
    g_autofree bool *is_tried = NULL, *is_at_rim = NULL;
    g_autofree float *lengths = NULL;
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE_ZEROS(facet_marks, facets->count);
    TG_ALLOCATE_ZEROS(vertex_marks, mesh->vertex_count);
    TG_ALLOCATE_ZEROS(is_tried, facets->count);
    TG_ALLOCATE(order, facets->count);
    TG_ALLOCATE(is_at_rim, facets->count);
    TG_ALLOCATE_ZEROS(lengths, facets->count);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(tg__vec));
    tg__grower g = {facets,      mesh,         facets->adjacency->tolerance_mm,
                    facet_marks, vertex_marks, 0,
                    is_tried,    points,       0};

    /* Most holes are whole smooth pieces. */
    tg__try_smooth_pieces(&g, UINT32_MAX);

#pragma omp parallel for if (mesh->triangle_count > TG__THREADED) schedule(dynamic, 1024)
    for (size_t f = 0; f < facets->count; f++)
        if (facets->each[f].count > 1 && facets->each[f].region == f)
            lengths[f] = strip_length(facets, &facets->each[f], &is_at_rim[f]);
    /* Then the strips that end at a sharp rim, then the others. */
    for (int pass = 0; pass < 2; pass++) {
        size_t count = 0;
        for (size_t f = 0; f < facets->count; f++)
            if (facets->each[f].region == f && lengths[f] > 0 && is_at_rim[f] == (pass == 0))
                order[count++] = tg__keyed(tg__float_key(-lengths[f]), f);
        TG_TRY(tg__sort_keyed(order, count));
        tg__try_seeds(&g, order, count);
    }

    /* Then facets spread over what is left, for faces that are not made of strips. */
    size_t left = 0, count = 0;
    for (size_t f = 0; f < facets->count; f++)
        if (facets->each[f].region == f && facets->each[f].count <= TG__MOST_TRIANGLES_IN_STRIP)
            order[left++] = f;
    tg__random random = tg__random_stream(0, 0);
    for (; count < MIN(left, (size_t)SPREAD_SEEDS * TG__TRIALS_PER_REGION); count++) {
        size_t other = count + tg__random_below(&random, left - count);
        uint64_t chosen = order[other];
        order[other] = order[count];
        order[count] = chosen;
    }
    tg__try_seeds(&g, order, count);
    /* What is left between them and the large planes, unless that is a whole organic part. */
    if (facets->count < TG__THREADED || facets->curved->len > TG__MOST_BARREN_TRIALS / 10)
        tg__try_smooth_pieces(&g, 8);
    return TG_OK;
}
