/* The inside of a print that is hollow or has infill. Surface is inside if it lies under the
 * nominal's and most rays from it meet the specimen again; from a dent or a break they escape. */
#include "Inspection/comparison.h"

enum {
    RAYS = 5 /* along the normal, and four tilted by 45 degrees */
};
/* A part is hollow if it has this share of the nominal's area inside. Less is a pit or a gap. */
static const double HOLLOW_SHARE = 0.08;
/* In units of the resolution: how deep the inside lies at least, and where a ray starts. */
static const double LEAST_DEPTH = 2, HEAD_START = 0.3;

static tg_status mark_inside(bool *is_inside, double *area_mm2, const tg__side *part,
                             const tg__specimen *specimen, double least_mm2)
{
    const tg__deviation *own = &part->deviation;
    size_t count = 0;
    *area_mm2 = 0;
    for (size_t v = 0; v < own->count; v++) {
        is_inside[v] =
            own->areas_mm2[v] > 0 && own->distances_mm[v] < -LEAST_DEPTH * specimen->resolution_mm;
        count += is_inside[v];
        *area_mm2 += is_inside[v] ? own->areas_mm2[v] : 0;
    }
    if (*area_mm2 < least_mm2)
        return TG_OK;
    g_autofree float(*normals)[3] = NULL, (*origins)[3] = NULL, (*ways)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(normals, own->count);
    TG_ALLOCATE(origins, RAYS * count);
    TG_ALLOCATE(ways, RAYS * count);
    TG_ALLOCATE(hits, RAYS * count);
    tg__vertex_measures(NULL, normals, part->mesh);
    for (size_t v = 0, ray = 0; v < own->count; v++) {
        tg__vec normal = tg__load(normals[v]), across = tg__perpendicular(normal);
        tg__vec tangents[] = {across, tg__cross(normal, across), {{0, 0, 0}}};
        for (int n = 0; is_inside[v] && n < RAYS; n++, ray++) {
            tg__store(origins[ray], tg__step(tg__load(part->points[v]), normal,
                                             HEAD_START * specimen->resolution_mm));
            tg__store(ways[ray], tg__unit(tg__step(normal, tangents[n / 2], n % 2 ? 1 : -1)));
        }
    }
    TG_TRY(tg__search_rays(hits, specimen->surface->search, origins, ways, RAYS * count));
    for (size_t v = 0, ray = 0; v < own->count; v++) {
        int met = 0;
        for (int n = 0; is_inside[v] && n < RAYS; n++)
            met += hits[ray++].triangle != TG__NO_TRIANGLE;
        if (is_inside[v] && 2 * met < RAYS) {
            is_inside[v] = false;
            *area_mm2 -= own->areas_mm2[v];
        }
    }
    return TG_OK;
}

/* Over a drain hole, a ray into the part runs on well past the hole's rim, and meets the inside. */
static tg_status exempt_drain_holes(tg__comparison *c, const bool *is_inside,
                                    const tg__specimen *specimen, const tg__placed *nominal)
{
    const tg__deviation *own = &c->nominal.deviation;
    g_autofree float(*inwards)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(inwards, own->count);
    TG_ALLOCATE(hits, own->count);
    for (size_t i = 0; i < own->count; i++)
        tg__store(inwards[i], tg__scale(tg__load(nominal->samples->normals[i]), -1));
    TG_TRY(
        tg__search_rays(hits, specimen->surface->search, c->nominal.points, inwards, own->count));
    for (size_t i = 0; i < own->count; i++)
        if (own->distances_mm[i] < 0 && hits[i].triangle != TG__NO_TRIANGLE &&
            hits[i].distance > -2 * own->distances_mm[i] &&
            is_inside[c->part.mesh->triangles[hits[i].triangle][0]])
            tg__side_exempt(&c->nominal, i);
    return TG_OK;
}

tg_status tg__leave_out_inside(tg__comparison *c, const tg__specimen *specimen,
                               const tg__placed *nominal, bool outer)
{
    g_autofree bool *is_inside = NULL;
    double area_mm2, least_mm2 = HOLLOW_SHARE * nominal->nominal->area_mm2;
    TG_ALLOCATE(is_inside, c->part.deviation.count);
    TG_TRY(mark_inside(is_inside, &area_mm2, &c->part, specimen, least_mm2));
    if (area_mm2 < least_mm2)
        return TG_OK;
    c->inside_mm2 = area_mm2;
    for (size_t v = 0; v < c->part.deviation.count; v++)
        if (is_inside[v])
            c->part.deviation.areas_mm2[v] = 0;
    return outer ? exempt_drain_holes(c, is_inside, specimen, nominal) : TG_OK;
}
