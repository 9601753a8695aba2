/* Blur rounds every sharp edge, so a deviation there need not be the part's. */
#include "Metrics/inspection.h"

enum {
    DIRECTIONS = 6
};
/* The reference is probed this many sigma along its tangent plane. Where it falls away from that
 * plane, blur moves the surface by less than half as much. */
static const double REACH = 2, ROUNDING_SHARE = 0.5;
/* A part that is this far off all over is not merely rounded. */
static const double MOST_EXCUSED_SHARE = 0.3;

tg_status tg__excuse_rounding(tg__deviation *deviation, const tg_mesh *samples,
                              const tg__search *reference, double blur_mm, double limit_mm)
{
    const tg_mesh *mesh = tg__search_mesh(reference);
    g_autofree uint32_t *suspects = NULL;
    g_autofree float(*places)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(suspects, deviation->count);
    size_t count = 0;
    for (size_t v = 0; v < deviation->count; v++) {
        double beyond = fabsf(deviation->distances_mm[v]) - limit_mm;
        if (deviation->areas_mm2[v] > 0 && beyond > 0 && beyond < ROUNDING_SHARE * REACH * blur_mm)
            suspects[count++] = v;
    }
    if (1 - tg__share_within(deviation, limit_mm) > MOST_EXCUSED_SHARE)
        return TG_OK;
    TG_ALLOCATE(places, (DIRECTIONS + 1) * count);
    TG_ALLOCATE(hits, DIRECTIONS * count);
    float(*around)[3] = places + count;
    for (size_t i = 0; i < count; i++)
        memcpy(places[i], samples->vertices[suspects[i]], sizeof *places);
    TG_TRY(tg__search_closest(hits, reference, places, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++) {
        tg__vec normal = tg__unit(tg__area_normal(mesh, hits[i].triangle)),
                u = tg__perpendicular(normal), w = tg__cross(normal, u);
        tg__vec foot = tg__closest_on_triangle(NULL, mesh, hits[i].triangle, tg__load(places[i]));
        for (int n = 0; n < DIRECTIONS; n++) {
            double angle = 2 * G_PI * n / DIRECTIONS;
            tg__store(
                around[DIRECTIONS * i + n],
                tg__step(foot, tg__step(tg__scale(u, cos(angle)), w, sin(angle)), REACH * blur_mm));
        }
    }
    TG_TRY(tg__search_closest(hits, reference, around, NULL, DIRECTIONS * count, INFINITY));
    /* A ridge loses material and a groove gains it. */
    for (size_t i = 0; i < DIRECTIONS * count; i++) {
        uint32_t v = suspects[i / DIRECTIONS];
        double distance = deviation->distances_mm[v], rounding = -ROUNDING_SHARE * hits[i].distance;
        if (distance * rounding > 0 && fabs(distance) - fabs(rounding) <= limit_mm)
            deviation->areas_mm2[v] = 0;
    }
    return TG_OK;
}
