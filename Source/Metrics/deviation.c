#include "Metrics/deviation.h"

#include "Core/order.h"

#include <float.h>

/* A search takes 24 bytes a point, so many points are searched in a few stretches. */
enum {
    STRETCHES = 4,
    LEAST_SEARCHED = 200000
};
/* Positions and distances are floats. A distance that equals a tolerance may come out above it by
 * this share of the largest coordinate, or of itself: half a step for each end, and the search's.
 */
static const double ROUNDING = 4 * FLT_EPSILON;

static tg_status split(tg__surface *surface, size_t least_samples)
{
    const tg_mesh *mesh = surface->mesh;
    double spacing = least_samples ? sqrt(tg__mesh_area(mesh) / (double)least_samples) : 0;
    return spacing > 0 && tg__mesh_longest_edge(mesh) > 2 * spacing
               ? tg__mesh_refine(&surface->samples, mesh, spacing)
               : TG_OK;
}

tg_status tg__surface_new(tg__surface **out, tg_mesh *mesh, size_t least_samples)
{
    *out = NULL;
    g_autoptr(tg__surface) surface = g_new0(tg__surface, 1);
    surface->mesh = surface->samples = mesh;
    TG_TRY(tg__search_new(&surface->search, mesh));
    TG_TRY(split(surface, least_samples));
    TG_ALLOCATE(surface->areas, surface->samples->vertex_count);
    tg__vertex_measures(surface->areas, NULL, surface->samples);
    surface->area_mm2 = tg__sum(surface->areas, surface->samples->vertex_count);
    *out = g_steal_pointer(&surface);
    return TG_OK;
}

tg_status tg__surface_moved(tg__surface **out, const tg__search *search, const tg_transform *move,
                            size_t least_samples)
{
    *out = NULL;
    const tg_mesh *before = tg__search_mesh(search);
    g_autoptr(tg__surface) surface = g_new0(tg__surface, 1);
    tg_mesh *mesh = surface->mesh = surface->samples = g_memdup2(before, sizeof *before);
    surface->is_moved = true;
    surface->search = tg__search_moved(search, mesh, move);
    TG_ALLOCATE(mesh->vertices, mesh->vertex_count);
    memcpy(mesh->vertices, before->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    tg_mesh_transform(mesh, move);
    TG_TRY(split(surface, least_samples));
    *out = g_steal_pointer(&surface);
    return TG_OK;
}

tg_status tg__surface_with_centres(tg__surface **out, tg_mesh *mesh)
{
    *out = NULL;
    g_autoptr(tg__surface) surface = g_new0(tg__surface, 1);
    surface->mesh = mesh;
    size_t vertices = mesh->vertex_count, count = vertices + mesh->triangle_count;
    TG_TRY(tg_mesh_new(&surface->samples, count, 0));
    TG_ALLOCATE_ZEROS(surface->areas, count);
    memcpy(surface->samples->vertices, mesh->vertices, vertices * sizeof *mesh->vertices);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        float area = (float)tg__length(tg__area_normal(mesh, t));
        tg__store(surface->samples->vertices[vertices + t], tg__triangle_centre(mesh, t));
        surface->areas[vertices + t] = 0.75F * area;
        for (int corner = 0; corner < 3; corner++)
            surface->areas[mesh->triangles[t][corner]] += area / 12;
    }
    surface->area_mm2 = tg__sum(surface->areas, count);
    TG_TRY(tg__search_new(&surface->search, mesh));
    *out = g_steal_pointer(&surface);
    return TG_OK;
}

void tg__surface_free(tg__surface *surface)
{
    if (!surface)
        return;
    tg__search_free(surface->search);
    if (surface->samples != surface->mesh)
        tg_mesh_free(surface->samples);
    if (surface->is_moved)
        surface->mesh->triangles = NULL;
    tg_mesh_free(surface->mesh);
    g_free(surface->areas);
    g_free(surface);
}

static double largest_coordinate_mm(const tg_mesh *mesh)
{
    tg__vec low, high;
    double largest = 0;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    for (int axis = 0; axis < 3; axis++)
        largest = fmax(largest, fmax(-low.at[axis], high.at[axis]));
    return largest;
}

static tg_status deviate(tg__deviation *out, const tg__surface *from, const tg__surface *to,
                         float sign)
{
    size_t count = from->samples->vertex_count;
    *out = (tg__deviation){.count = count, .extent_mm = largest_coordinate_mm(from->samples)};
    size_t stretch = MAX(LEAST_SEARCHED, count / STRETCHES + 1);
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, MIN(stretch, count));
    TG_ALLOCATE(out->distances_mm, count);
    TG_ALLOCATE(out->areas_mm2, count);
    TG_ALLOCATE(out->triangles, count);
    for (size_t first = 0; first < count; first += stretch) {
        size_t some = MIN(stretch, count - first);
        TG_TRY(tg__search_closest(hits, to->search, from->samples->vertices + first, NULL, some,
                                  INFINITY));
#pragma omp parallel for if (some > TG__THREADED)
        for (size_t i = 0; i < some; i++) {
            out->distances_mm[first + i] = sign * hits[i].distance;
            out->triangles[first + i] = hits[i].triangle;
            out->areas_mm2[first + i] = from->areas[first + i];
        }
    }
    return TG_OK;
}

tg_status tg__deviation_of_test(tg__deviation *out, const tg__surface *test,
                                const tg__surface *reference)
{
    return deviate(out, test, reference, 1);
}

tg_status tg__deviation_of_reference(tg__deviation *out, const tg__surface *reference,
                                     const tg__surface *test)
{
    return deviate(out, reference, test, -1);
}

void tg__deviation_clear(tg__deviation *deviation)
{
    g_free(deviation->distances_mm);
    g_free(deviation->areas_mm2);
    g_free(deviation->triangles);
    *deviation = (tg__deviation){0};
}

double tg__share_within(const tg__deviation *deviation, double tolerance_mm)
{
    double within = 0, all = 0;
    double limit_mm = tolerance_mm + ROUNDING * (tolerance_mm + deviation->extent_mm);
    for (size_t i = 0; i < deviation->count; i++) {
        all += deviation->areas_mm2[i];
        within += fabsf(deviation->distances_mm[i]) <= limit_mm ? deviation->areas_mm2[i] : 0;
    }
    return all > 0 && !isnan(tolerance_mm) ? within / all : NAN;
}

tg_status tg__check_tolerance(double tolerance_mm, double percentile)
{
    if (tolerance_mm <= 0 || isinf(tolerance_mm))
        return tg__fail(TG_ERROR_ARGUMENT, "--tolerance is a distance in mm above 0, not %g",
                        tolerance_mm);
    if (!(percentile > 0 && percentile <= 100))
        return tg__fail(TG_ERROR_ARGUMENT, "--percentile is above 0 and at most 100, not %g",
                        percentile);
    return TG_OK;
}

double tg_assd_mm(const tg_surface_metrics *m)
{
    double area = m->test_area_mm2 + m->reference_area_mm2;
    if (area == 0)
        return m->mean_distance_mm;
    return (m->test_to_reference_mm * m->test_area_mm2 +
            m->reference_to_test_mm * m->reference_area_mm2) /
           area;
}

/* One direction's figures. */
typedef struct directed {
    const tg__deviation *deviation;
    double tolerance_mm, percentile;
    double area, mean, signed_mean, mean_square, within;
    double sizes[3]; /* the 95th percentile, the chosen one, the greatest */
    double signed_percentiles[7];
} directed;

/* Tasks 0 and 1 are the two directions; task 2 is the test surface's signed percentiles. */
static tg_status summarise(size_t task, void *payload)
{
    directed *d = (directed *)payload + task % 2;
    const float *distances = d->deviation->distances_mm, *areas = d->deviation->areas_mm2;
    size_t count = d->deviation->count;
    if (task == 2) {
        tg__quantiles(d->signed_percentiles, distances, areas, count,
                      (double[]){0, 0.01, 0.05, 0.5, 0.95, 0.99, 1}, 7);
        return TG_OK;
    }
    g_autofree float *sizes = NULL;
    TG_ALLOCATE(sizes, count);
    double area = 0, sum = 0, signed_sum = 0, square_sum = 0;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = fabsf(distances[i]);
        double distance = areas[i] > 0 ? distances[i] : 0, weighted = areas[i] * distance;
        area += areas[i];
        sum += fabs(weighted);
        signed_sum += weighted;
        square_sum += weighted * distance;
    }
    d->area = area;
    d->mean = sum / area;
    d->signed_mean = signed_sum / area;
    d->mean_square = square_sum / area;
    d->within = isnan(d->tolerance_mm) ? NAN : tg__share_within(d->deviation, d->tolerance_mm);
    tg__quantiles(d->sizes, sizes, areas, count, (double[]){0.95, d->percentile / 100, 1}, 3);
    return TG_OK;
}

tg_surface_metrics tg__no_surface_metrics(const char *reason)
{
    return (tg_surface_metrics){
        NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN,   {NAN, NAN, NAN, NAN, NAN, NAN, NAN},
        NAN, NAN, NAN, NAN, NAN, NAN, NAN, reason};
}

/* Two empty objects agree in full; one empty object has no distance to anything. */
static tg_surface_metrics metrics_of_empty(double test_area, double reference_area,
                                           double tolerance_mm)
{
    bool both = test_area <= 0 && reference_area <= 0;
    tg_surface_metrics metrics =
        both ? (tg_surface_metrics){0}
             : tg__no_surface_metrics(test_area > 0 ? "the reference has no surface to measure"
                                                    : "the test object has no surface to measure");
    metrics.test_within_tolerance = metrics.reference_within_tolerance = metrics.surface_dice =
        isnan(tolerance_mm) ? NAN : both;
    metrics.test_area_mm2 = test_area;
    metrics.reference_area_mm2 = reference_area;
    return metrics;
}

tg_status tg__surface_metrics(tg_surface_metrics *out, const tg__deviation *of_test,
                              const tg__deviation *of_reference, double tolerance_mm,
                              double percentile)
{
    directed both[] = {
        {.deviation = of_test, .tolerance_mm = tolerance_mm, .percentile = percentile},
        {.deviation = of_reference, .tolerance_mm = tolerance_mm, .percentile = percentile}};
    const directed *test = &both[0], *reference = &both[1];
    TG_TRY(tg__parallel(NULL, 3, summarise, both));
    if (!(test->area > 0 && reference->area > 0)) {
        *out = metrics_of_empty(test->area, reference->area, tolerance_mm);
        return TG_OK;
    }
    *out = (tg_surface_metrics){
        .mean_distance_mm = (test->mean + reference->mean) / 2,
        .rmse_mm = sqrt((test->mean_square + reference->mean_square) / 2),
        .chamfer_mm2 = test->mean_square + reference->mean_square,
        .hausdorff95_mm = MAX(test->sizes[0], reference->sizes[0]),
        .hausdorff_percentile_mm = MAX(test->sizes[1], reference->sizes[1]),
        .hausdorff_mm = MAX(test->sizes[2], reference->sizes[2]),
        .signed_mean_mm = test->signed_mean,
        .signed_sd_mm = sqrt(MAX(test->mean_square - test->signed_mean * test->signed_mean, 0)),
        .test_to_reference_mm = test->mean,
        .reference_to_test_mm = reference->mean,
        .test_within_tolerance = test->within,
        .reference_within_tolerance = reference->within,
        .surface_dice = (test->within * test->area + reference->within * reference->area) /
                        (test->area + reference->area),
        .test_area_mm2 = test->area,
        .reference_area_mm2 = reference->area};
    memcpy(out->signed_percentiles_mm, test->signed_percentiles, sizeof test->signed_percentiles);
    return TG_OK;
}
