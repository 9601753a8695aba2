#include "Geometry/facets_curved.h"

/* Cuts leave slivers whose normals are mostly rounding: those under this many tolerances square,
 * and up to this share of a face. */
#define SLIVER_SIZE 30
#define ASTRAY_SHARE 0.003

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
static bool fit_envelope(tg__primitive *shape, const tg__grower *g, tg_fit_kind kind,
                         const tg__vec *normals, size_t normal_count)
{
    const int most_rounds = 20;
    const double deepest_chord = 1 - TG__FACET_COSINE;
    tg__vec all[TG__MOST_FIT_POINTS], outer[TG__MOST_FIT_POINTS], normal;
    size_t count = MIN(g->points->len, TG__MOST_FIT_POINTS);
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
        if (kept < MAX(TG__LEAST_FIT_POINTS, count / 4))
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
static bool follows(const tg__grower *g, const tg__region *r)
{
    float cosines[TG__MOST_FIT_POINTS];
    double widest_quad = 1, area = 0, astray = 0;
    size_t count = 0;
    for (guint i = 0; i < r->facets->len; i++) {
        const tg__facet *facet = &g->facets->each[g_array_index(r->facets, uint32_t, i)];
        bool is_at_rim = false;
        double cosine = tg__chord_cosine(g, &r->shape, facet, TG__FACET_COSINE, &is_at_rim);
        area += facet->area_mm2;
        if (cosine < TG__FACET_COSINE || facet->area_mm2 < pow(SLIVER_SIZE * g->tolerance_mm, 2)) {
            astray += cosine < TG__FACET_COSINE ? facet->area_mm2 : 0;
            continue;
        }
        widest_quad = facet->count > 1 ? MIN(widest_quad, cosine) : widest_quad;
        if (i % (r->facets->len / TG__MOST_FIT_POINTS + 1) == 0)
            cosines[count++] = (float)cosine;
    }
    return count && astray < ASTRAY_SHARE * area && widest_quad > tg__flat_cosine(cosines, count);
}

void tg__try_smooth_pieces(tg__grower *g, uint32_t most_triangles_in_facet)
{
    g_autoptr(GArray) piece = g_array_new(false, false, sizeof(uint32_t));
    const tg__facet *each = g->facets->each;
    int64_t barren_left = TG__MOST_BARREN_TRIALS / 2;
    g->mark++;
    for (uint32_t first = 0; first < g->facets->count && barren_left > 0; first++) {
        if (!tg__facet_is_free(g, first) || each[first].count > most_triangles_in_facet)
            continue;
        g_array_append_val(g_array_set_size(piece, 0), first);
        g->facet_marks[first] = g->mark;
        for (guint i = 0; i < piece->len; i++) {
            const tg__facet *facet = &each[g_array_index(piece, uint32_t, i)];
            for (size_t k = 0; k < 3 * (size_t)facet->count; k++) {
                uint32_t next = tg__facet_beyond(g->facets, facet, k);
                if (tg__facet_is_free(g, next) && each[next].count <= most_triangles_in_facet &&
                    tg__dot(tg__load(facet->normal), tg__load(each[next].normal)) >
                        TG__FACET_COSINE) {
                    g->facet_marks[next] = g->mark;
                    g_array_append_val(piece, next);
                }
            }
        }
        tg__vec normals[TG__MOST_FIT_POINTS];
        size_t count = MIN(piece->len, TG__MOST_FIT_POINTS);
        if (count < TG__LEAST_FIT_POINTS)
            continue;
        tg__grower_forget_points(g);
        for (size_t i = 0; i < count; i++) {
            const tg__facet *facet = &each[g_array_index(piece, uint32_t, i * piece->len / count)];
            normals[i] = tg__load(facet->normal);
            for (size_t k = 0; k < 3 * (size_t)facet->count; k++)
                tg__grower_add_vertex(g, tg__facet_side(g->facets, facet, k));
        }
        tg__region r = {.facets = piece};
        for (size_t k = 0; k < G_N_ELEMENTS(TG__CURVED_KINDS) && each[first].region == first; k++)
            if (fit_envelope(&r.shape, g, TG__CURVED_KINDS[k], normals, count) && follows(g, &r))
                tg__region_keep(g, &r);
        barren_left += each[first].region == first ? -1 : TG__TRIALS_PER_REGION;
    }
}
