#include "Inspection/uncertainty.h"

#include "Core/order.h"

enum {
    DIRECTIONS = 6
};
/* The nominal is probed this many sigma along its tangent plane. Where it falls away from that
 * plane, blur moves the surface by less than half as much; deblurring leaves half of that. */
static const double REACH = 2, ROUNDING_SHARE = 0.5, DEBLURRED_SHARE = 0.25;
/* A wall or a gap of fewer sigma than this never crosses the level. */
static const double VANISHING_WIDTH = 1.6;
/* A part with a greater share beyond the tolerance is not merely blurred. */
static const double MOST_BLURRED_SHARE = 0.3;
/* From this many times the typical U, a place was not really seen. */
static const double UNSEEN_RATIO = 2;
/* The median size of a normal deviate, in SD. */
static const double MEDIAN_SIZE = 0.6745;

/* The nominal has taken the shape out of the deviations, so neighbours differ by noise. */
static tg_status find_noise(double *noise_mm, const tg__side *part)
{
    g_autofree float *steps = NULL, *weights = NULL;
    size_t count = part->mesh->triangle_count;
    TG_ALLOCATE(steps, count);
    TG_ALLOCATE(weights, count);
    for (size_t t = 0; t < count; t++) {
        const uint32_t *v = part->mesh->triangles[t];
        const tg__deviation *d = &part->deviation;
        steps[t] = fabsf(d->distances_mm[v[0]] - d->distances_mm[v[1]]);
        weights[t] = d->areas_mm2[v[0]] > 0 && d->areas_mm2[v[1]] > 0;
    }
    *noise_mm = 2 * fmax(tg__quantile(steps, weights, count, 0.5), 0) / MEDIAN_SIZE / G_SQRT2;
    return TG_OK;
}

/* The samples that lie beyond the tolerance, and the nominal's nearest point to each. */
typedef struct outliers {
    tg__side *side;
    const tg__search *nominal;
    uint32_t *samples;
    tg__cloud *nearest;
} outliers;

static void outliers_clear(outliers *o)
{
    g_free(o->samples);
    tg__cloud_free(o->nearest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outliers, outliers_clear)

static tg_status list_outliers(outliers *o, double tolerance_mm)
{
    const tg__deviation *d = &o->side->deviation;
    const tg_mesh *mesh = tg__search_mesh(o->nominal);
    size_t count = 0;
    double area_mm2 = 0;
    TG_ALLOCATE(o->samples, d->count);
    for (size_t v = 0; v < d->count; v++)
        if (d->areas_mm2[v] > 0 &&
            fabsf(d->distances_mm[v]) - o->side->uncertainty_mm[v] > tolerance_mm) {
            o->samples[count++] = v;
            area_mm2 += d->areas_mm2[v];
        }
    count = area_mm2 > MOST_BLURRED_SHARE * o->side->due_mm2 ? 0 : count;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, count);
    TG_TRY(tg__cloud_new(&o->nearest, count));
    for (size_t i = 0; i < count; i++)
        memcpy(o->nearest->points[i], o->side->points[o->samples[i]], sizeof *o->nearest->points);
    TG_TRY(tg__search_closest(hits, o->nominal, o->nearest->points, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++)
        tg__cloud_add(
            o->nearest,
            tg__closest_on_triangle(NULL, mesh, hits[i].triangle, tg__load(o->nearest->points[i])),
            tg__unit(tg__area_normal(mesh, hits[i].triangle)), 0);
    return TG_OK;
}

/* A ridge loses material and a groove gains it. */
static tg_status add_rounding(const outliers *o, double blur_mm, double share)
{
    size_t count = DIRECTIONS * o->nearest->count;
    g_autofree float(*around)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(around, count);
    TG_ALLOCATE(hits, count);
    for (size_t i = 0; i < count; i++) {
        tg__vec normal = tg__load(o->nearest->normals[i / DIRECTIONS]),
                across = tg__perpendicular(normal);
        double angle = 2 * G_PI * (double)(i % DIRECTIONS) / DIRECTIONS;
        tg__vec way =
            tg__step(tg__scale(across, cos(angle)), tg__cross(normal, across), sin(angle));
        tg__store(around[i],
                  tg__step(tg__load(o->nearest->points[i / DIRECTIONS]), way, REACH * blur_mm));
    }
    TG_TRY(tg__search_closest(hits, o->nominal, around, NULL, count, INFINITY));
    for (size_t i = 0; i < o->nearest->count; i++) {
        uint32_t v = o->samples[i];
        float sign = o->side->deviation.distances_mm[v] > 0 ? -1 : 1, fall = 0;
        for (int direction = 0; direction < DIRECTIONS; direction++)
            fall = MAX(fall, sign * hits[DIRECTIONS * i + direction].distance);
        o->side->uncertainty_mm[v] += (float)share * fall;
    }
    return TG_OK;
}

/* Looks through the wall where material is missing, and across the gap where there is too much. */
static tg_status add_vanishing(const outliers *o, double blur_mm)
{
    tg__cloud *rays = o->nearest;
    const float *distances = o->side->deviation.distances_mm;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, rays->count);
    for (size_t i = 0; i < rays->count; i++) {
        tg__vec way = tg__scale(tg__load(rays->normals[i]), distances[o->samples[i]] > 0 ? 1 : -1);
        tg__store(rays->normals[i], way);
        tg__store(rays->points[i], tg__step(tg__load(rays->points[i]), way, blur_mm / 100));
    }
    TG_TRY(tg__search_rays(hits, o->nominal, rays->points, rays->normals, rays->count));
    for (size_t i = 0; i < rays->count; i++)
        if (fabsf(hits[i].distance) < VANISHING_WIDTH * blur_mm)
            o->side->uncertainty_mm[o->samples[i]] = fabsf(distances[o->samples[i]]);
    return TG_OK;
}

static tg_status add_blur(tg__side *side, bool is_nominal, const tg__specimen *specimen,
                          const tg__placed *nominal, double tolerance_mm)
{
    g_auto(outliers) o = {.side = side, .nominal = nominal->surface->search};
    TG_TRY(list_outliers(&o, tolerance_mm));
    TG_TRY(add_rounding(&o, specimen->blur_mm,
                        specimen->is_deblurred ? DEBLURRED_SHARE : ROUNDING_SHARE));
    return is_nominal ? add_vanishing(&o, specimen->blur_mm) : TG_OK;
}

tg_status tg__find_uncertainty(tg_verdict *verdict, tg__comparison *c, const tg__specimen *specimen,
                               const tg__placed *nominal, double pose_mm, double tolerance_mm)
{
    verdict->noise_mm = specimen->noise_mm;
    if (isnan(specimen->noise_mm))
        TG_TRY(find_noise(&verdict->noise_mm, &c->part));
    verdict->pose_mm = fmax(pose_mm, 0);
    float usual = (float)hypot(verdict->noise_mm, specimen->level_mm);
    float shared = (float)(pow(verdict->pose_mm, 2) + pow(nominal->nominal->uncertainty_mm, 2));
    size_t count = c->part.deviation.count;
    TG_ALLOCATE(c->part.uncertainty_mm, count);
    TG_ALLOCATE(c->nominal.uncertainty_mm, c->nominal.deviation.count);
    float *of_part = c->part.uncertainty_mm;
#pragma omp parallel for
    for (size_t v = 0; v < count; v++) {
        float own = specimen->uncertainty_mm ? specimen->uncertainty_mm[v] : usual;
        of_part[v] = sqrtf(own * own + shared);
    }
#pragma omp parallel for
    for (size_t i = 0; i < c->nominal.deviation.count; i++) {
        const uint32_t *v = c->part.mesh->triangles[c->nominal.deviation.triangles[i]];
        c->nominal.uncertainty_mm[i] = (of_part[v[0]] + of_part[v[1]] + of_part[v[2]]) / 3;
    }
    double total = tg__quantile(of_part, c->part.deviation.areas_mm2, count, 0.5);
    verdict->uncertainty_mm = isnan(total) ? sqrtf(usual * usual + shared) : total;
    verdict->noise_mm = MIN(verdict->noise_mm, verdict->uncertainty_mm);
    verdict->level_mm = sqrt(fmax(
        pow(verdict->uncertainty_mm, 2) - pow(verdict->noise_mm, 2) - pow(verdict->pose_mm, 2), 0));
    if (isnan(tolerance_mm) || specimen->blur_mm == 0)
        return TG_OK;
    TG_TRY(add_blur(&c->part, false, specimen, nominal, tolerance_mm));
    return add_blur(&c->nominal, true, specimen, nominal, tolerance_mm);
}

void tg__leave_out_unseen(tg__comparison *c, double typical_mm, double tolerance_mm)
{
    for (int n = 0; n < 2; n++) {
        tg__side *side = n ? &c->nominal : &c->part;
        for (size_t i = 0; i < side->deviation.count; i++) {
            double size = fabsf(side->deviation.distances_mm[i]), u = side->uncertainty_mm[i];
            if (u > UNSEEN_RATIO * typical_mm && size <= fmax(tolerance_mm, u) &&
                size + u > tolerance_mm)
                side->deviation.areas_mm2[i] = 0;
        }
    }
}
