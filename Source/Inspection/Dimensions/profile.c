/* The profile of a face or region: its worst deviation from the nominal, averaged in cells. */
#include "Inspection/Dimensions/dimensions.h"

#include "Core/order.h"
#include "Geometry/cloud.h"

enum {
    SAMPLES = 2000,
    /* Of a cell's points, about this many have independent noise. */
    INDEPENDENT_POINTS = 4
};

typedef struct region {
    size_t count;
    uint32_t *members;
    float (*points)[3], *deviations_mm, *clearances_mm;
    uint64_t *keyed;
    double cell_mm;
} region;

static void region_clear(region *r)
{
    g_free(r->members);
    g_free(r->points);
    g_free(r->deviations_mm);
    g_free(r->clearances_mm);
    g_free(r->keyed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(region, region_clear)

static bool is_covered(const tg__requirement *r, const tg__extraction *e, size_t i)
{
    uint32_t triangle = tg__extracted_triangle(e, i);
    return triangle != TG__NO_TRIANGLE && r->triangles[triangle] &&
           tg__profile_covers(r, triangle,
                              tg__closest_on_triangle(NULL, e->features->adjacency.mesh, triangle,
                                                      tg__extracted_point(e, i)));
}

static tg_status gather(region *out, const tg__requirement *r, const tg__extraction *e,
                        const tg_transform *motion)
{
    TG_ALLOCATE(out->members, e->specimen->count);
    for (size_t i = 0; i < e->specimen->count; i++)
        if (is_covered(r, e, i))
            out->members[out->count++] = (uint32_t)i;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, out->count);
    TG_ALLOCATE(out->points, out->count);
    TG_ALLOCATE(out->deviations_mm, out->count);
    TG_ALLOCATE(out->clearances_mm, out->count);
    TG_ALLOCATE(out->keyed, out->count);
    for (size_t k = 0; k < out->count; k++)
        tg__store(out->points[k], tg__apply(motion, tg__extracted_point(e, out->members[k])));
    TG_TRY(tg__search_closest(hits, e->search, out->points, NULL, out->count, INFINITY));
    for (size_t k = 0; k < out->count; k++) {
        uint32_t triangle = hits[k].triangle;
        uint32_t number = e->features->of_triangle[triangle];
        tg__vec at = tg__load(out->points[k]), normal;
        out->deviations_mm[k] = hits[k].distance;
        /* The drawing is the curved surface, not its facets. */
        if (number != TG__NO_FEATURE && e->features->each[number].shape.kind != TG_FIT_PLANE)
            out->deviations_mm[k] =
                (e->features->each[number].is_hollow ? -1 : 1) *
                tg__primitive_distance(&normal, &e->features->each[number].shape, at);
        at = tg__closest_on_triangle(NULL, e->features->adjacency.mesh, triangle, at);
        tg__store(out->points[k], at);
        out->keyed[k] = tg__keyed(tg__cell_key(at, out->cell_mm), k);
    }
    TG_TRY(tg__edge_distances(out->clearances_mm, e, out->points, out->count, e->margin_mm));
    return tg__sort_keyed(out->keyed, out->count);
}

static tg_status find_seen_share(double *out, const region *found, const tg__requirement *r,
                                 const tg__extraction *e)
{
    g_autoptr(tg_mesh) face = NULL;
    g_autoptr(tg__cloud) samples = NULL;
    TG_TRY(tg__mesh_subset(&face, NULL, e->features->adjacency.mesh, r->triangles));
    double disc = G_PI * pow(r->row->radius_mm, 2);
    TG_TRY(tg__cloud_of_mesh(&samples, face, SAMPLES * CLAMP(tg__mesh_area(face) / disc, 1, 100)));
    size_t inside = 0, seen = 0;
    for (size_t i = 0; i < samples->count; i++) {
        tg__vec at = tg__load(samples->points[i]);
        if (tg__distance(at, r->place) > r->row->radius_mm)
            continue;
        inside++;
        seen += tg__keys_hold(found->keyed, found->count, tg__cell_key(at, found->cell_mm));
    }
    *out = inside ? (double)seen / (double)inside : found->count > 0;
    return TG_OK;
}

typedef struct cell {
    double area_mm2, deviation_mm, uncertainty_mm;
    bool is_at_edge;
    tg__vec place;
} cell;

/* Moves `first` past the cell. */
static cell next_cell(size_t *first, const region *found, const tg__measured_points *specimen)
{
    cell c = {.place = tg__load(found->points[(uint32_t)found->keyed[*first]])};
    double systematic = 0;
    size_t end = *first;
    for (; end < found->count && found->keyed[end] >> 32 == found->keyed[*first] >> 32; end++) {
        size_t k = (uint32_t)found->keyed[end], i = found->members[k];
        double weight = specimen->areas_mm2[i];
        c.area_mm2 += weight;
        c.deviation_mm += weight * found->deviations_mm[k];
        c.uncertainty_mm += weight * specimen->uncertainties_mm[i];
        c.is_at_edge |= isfinite(found->clearances_mm[k]);
        systematic += weight * specimen->systematic_mm[i];
    }
    double random = MAX(c.uncertainty_mm * c.uncertainty_mm - systematic * systematic, 0);
    double independent = CLAMP((double)(end - *first) / INDEPENDENT_POINTS, 1, INDEPENDENT_POINTS);
    c.deviation_mm /= c.area_mm2;
    c.uncertainty_mm = sqrt(systematic * systematic + random / independent) / c.area_mm2;
    *first = end;
    return c;
}

tg_status tg__profile_measure(tg__characteristic *out, const tg__extraction *extraction,
                              const tg_transform *motion)
{
    const tg__requirement *r = out->requirement;
    g_auto(region)
        found = {.cell_mm = tg__cell_width(TG__CELL_WIDTH * extraction->specimen->resolution_mm,
                                           extraction->features->adjacency.diagonal_mm)};
    TG_TRY(gather(&found, r, extraction, motion));
    TG_TRY(find_seen_share(&out->seen_share, &found, r, extraction));
    bool is_width = isnan(r->lower), has_clear_cell = false;
    double middle = is_width ? 0 : (r->lower + r->upper) / 2;
    /* The worst distance from the zone's middle: as measured, at least, and at most. */
    double worst = 0, least = 0, most = 0;
    for (size_t first = 0; first < found.count;) {
        cell c = next_cell(&first, &found, extraction->specimen);
        double off = c.deviation_mm - middle;
        /* Blur rounds an edge, so a cell there counts only with what is beyond that doubt. */
        if (c.is_at_edge) {
            double doubt = MAX(c.uncertainty_mm, extraction->specimen->resolution_mm / 4);
            off = copysign(MAX(fabs(off) - doubt, 0), off);
            c.uncertainty_mm = 0;
        }
        has_clear_cell |= !c.is_at_edge;
        least = MAX(least, fabs(off) - c.uncertainty_mm);
        most = MAX(most, fabs(off) + c.uncertainty_mm);
        if (fabs(off) > fabs(worst)) {
            worst = off;
            out->place = c.place;
        }
    }
    if (!found.count)
        return TG_OK;
    double uncertainty = MAX(most - fabs(worst), fabs(worst) - least);
    uncertainty += has_clear_cell ? 0 : extraction->specimen->resolution_mm / 2;
    out->value = is_width ? 2 * fabs(worst) : middle + worst;
    out->uncertainty = is_width ? 2 * uncertainty : uncertainty;
    return TG_OK;
}
