/* Blur rounds every sharp edge and erases what is very thin, so a deviation there need not be the
 * part's. */
#include "Inspection/inspection.h"

#include "Geometry/cloud.h"

enum {
    DIRECTIONS = 6
};
/* The reference is probed this many sigma along its tangent plane. Where it falls away from that
 * plane, blur moves the surface by less than half as much. */
static const double REACH = 2, ROUNDING_SHARE = 0.5;
/* A wall or a gap of fewer sigma than this never crosses the level. */
static const double VANISHING_WIDTH = 1.6;
/* A part that is this far off all over is not merely blurred. */
static const double MOST_EXCUSED_SHARE = 0.3;

/* The samples beyond the limit, as their nearest points on the reference. */
typedef struct suspects {
    tg__deviation *deviation;
    const tg__search *reference;
    double blur_mm, limit_mm;
    uint32_t *samples;
    tg__cloud *feet;
} suspects;

static tg_status find_feet(suspects *s, const tg_mesh *samples)
{
    const tg_mesh *mesh = tg__search_mesh(s->reference);
    size_t count = 0;
    for (size_t v = 0; v < s->deviation->count; v++)
        if (s->deviation->areas_mm2[v] > 0 && fabsf(s->deviation->distances_mm[v]) > s->limit_mm)
            s->samples[count++] = v;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, count);
    TG_TRY(tg__cloud_new(&s->feet, count));
    for (size_t i = 0; i < count; i++)
        memcpy(s->feet->points[i], samples->vertices[s->samples[i]], sizeof *s->feet->points);
    TG_TRY(tg__search_closest(hits, s->reference, s->feet->points, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++)
        tg__cloud_add(
            s->feet,
            tg__closest_on_triangle(NULL, mesh, hits[i].triangle, tg__load(s->feet->points[i])),
            tg__unit(tg__area_normal(mesh, hits[i].triangle)), 0);
    return TG_OK;
}

/* A ridge loses material and a groove gains it. */
static tg_status excuse_sharp(const suspects *s)
{
    size_t count = DIRECTIONS * s->feet->count;
    g_autofree float(*around)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(around, count);
    TG_ALLOCATE(hits, count);
    for (size_t i = 0; i < count; i++) {
        tg__vec normal = tg__load(s->feet->normals[i / DIRECTIONS]),
                across = tg__perpendicular(normal);
        double angle = 2 * G_PI * (double)(i % DIRECTIONS) / DIRECTIONS;
        tg__vec way =
            tg__step(tg__scale(across, cos(angle)), tg__cross(normal, across), sin(angle));
        tg__store(around[i],
                  tg__step(tg__load(s->feet->points[i / DIRECTIONS]), way, REACH * s->blur_mm));
    }
    TG_TRY(tg__search_closest(hits, s->reference, around, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++) {
        uint32_t v = s->samples[i / DIRECTIONS];
        double distance = s->deviation->distances_mm[v],
               rounding = -ROUNDING_SHARE * hits[i].distance;
        if (distance * rounding > 0 && fabs(distance) - fabs(rounding) <= s->limit_mm)
            s->deviation->areas_mm2[v] = 0;
    }
    return TG_OK;
}

/* Looks through the wall where material is missing, and across the gap where there is too much. */
static tg_status excuse_thin(const suspects *s)
{
    tg__cloud *rays = s->feet;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, rays->count);
    for (size_t i = 0; i < rays->count; i++) {
        tg__vec way = tg__scale(tg__load(rays->normals[i]),
                                s->deviation->distances_mm[s->samples[i]] > 0 ? 1 : -1);
        tg__store(rays->normals[i], way);
        tg__store(rays->points[i], tg__step(tg__load(rays->points[i]), way, s->blur_mm / 100));
    }
    TG_TRY(tg__search_rays(hits, s->reference, rays->points, rays->normals, rays->count));
    for (size_t i = 0; i < rays->count; i++)
        if (fabsf(hits[i].distance) < VANISHING_WIDTH * s->blur_mm)
            s->deviation->areas_mm2[s->samples[i]] = 0;
    return TG_OK;
}

tg_status tg__excuse_blur(tg__deviation *deviation, const tg_mesh *samples,
                          const tg__surface *reference, double blur_mm, double limit_mm)
{
    if (1 - tg__share_within(deviation, limit_mm) > MOST_EXCUSED_SHARE)
        return TG_OK;
    g_autofree uint32_t *listed = NULL;
    TG_ALLOCATE(listed, deviation->count);
    suspects s = {deviation, reference->search, blur_mm, limit_mm, listed, NULL};
    tg_status status = find_feet(&s, samples);
    g_autoptr(tg__cloud) feet = s.feet;
    TG_TRY(status);
    TG_TRY(excuse_sharp(&s));
    return samples == reference->samples ? excuse_thin(&s) : TG_OK;
}
