#include "Registration/keypoints.h"

#include "Core/order.h"

enum {
    CELL_BITS = 9,
    ANGLE_BINS = TG__FEATURE_BINS / 3,
    MOST_NEIGHBOURS = 255
};
static const double RADIUS_CELLS = 3, LEAST_CELL_SHARE = 0.12;
/* As a cosine: the far side of a wall, which a scan may lack, is no neighbour. */
static const double LEAST_FACING = -0.3;

tg_status tg__keypoints(tg__cloud **out, const tg__cloud *cloud, double cell_mm)
{
    *out = NULL;
    g_autofree uint64_t *items = NULL;
    TG_ALLOCATE(items, cloud->count);
    tg__vec low, high;
    tg__points_bounds(&low, &high, cloud->points, cloud->count);
    for (size_t i = 0; i < cloud->count; i++) {
        uint32_t key = 0;
        for (int axis = 2; axis >= 0; axis--)
            key =
                key << CELL_BITS | (uint32_t)MIN((cloud->points[i][axis] - low.at[axis]) / cell_mm,
                                                 (1 << CELL_BITS) - 1);
        items[i] = tg__keyed(key << 3 | tg__nearest_axis(tg__load(cloud->normals[i])), i);
    }
    TG_TRY(tg__sort_keyed(items, cloud->count));
    TG_TRY(tg__cloud_new(out, cloud->count));
    for (size_t first = 0, i = 0; first < cloud->count; first = i) {
        tg__vec point = {0}, normal = {0};
        double area = 0;
        for (; i < cloud->count && items[i] >> 32 == items[first] >> 32; i++) {
            uint32_t member = (uint32_t)items[i];
            point = tg__step(point, tg__load(cloud->points[member]), cloud->areas[member]);
            normal = tg__step(normal, tg__load(cloud->normals[member]), cloud->areas[member]);
            area += cloud->areas[member];
        }
        if (area > LEAST_CELL_SHARE * cell_mm * cell_mm)
            tg__cloud_add(*out, tg__scale(point, 1 / area), tg__unit(normal), area);
    }
    return TG_OK;
}

typedef struct neighbours {
    uint32_t count, members[MOST_NEIGHBOURS];
} neighbours;

/* Those that face away belong to the far side of a wall, or to something else. */
static void find_neighbours(neighbours *out, const tg__cloud *points, size_t i, double cell_mm)
{
    tg__vec centre = tg__load(points->points[i]), normal = tg__load(points->normals[i]);
    double radius = RADIUS_CELLS * cell_mm;
    out->count = 0;
    for (int direction = -1; direction <= 1; direction += 2)
        for (size_t j = i + direction; j < points->count && out->count < MOST_NEIGHBOURS;
             j += direction) {
            tg__vec offset = tg__sub(tg__load(points->points[j]), centre);
            if (fabs(offset.z) > radius + cell_mm)
                break;
            if (tg__dot(offset, offset) < radius * radius &&
                tg__dot(normal, tg__load(points->normals[j])) > LEAST_FACING)
                out->members[out->count++] = j;
        }
}

/* Shared between the two nearest bins, so that a flat patch does not flicker between them. */
static void add_to_bins(float *bins, double value, double weight)
{
    double at = (CLAMP(value, -1, 1) + 1) / 2 * (ANGLE_BINS - 1);
    int below = MIN((int)at, ANGLE_BINS - 2);
    bins[below] += (float)(weight * (below + 1 - at));
    bins[below + 1] += (float)(weight * (at - below));
}

static void describe_pairs(tg__feature histogram, const tg__cloud *points, size_t i,
                           const neighbours *around)
{
    tg__vec centre = tg__load(points->points[i]), u = tg__load(points->normals[i]);
    double area = 0;
    for (uint32_t n = 0; n < around->count; n++)
        area += points->areas[around->members[n]];
    for (uint32_t n = 0; n < around->count; n++) {
        uint32_t j = around->members[n];
        tg__vec line = tg__unit(tg__sub(tg__load(points->points[j]), centre)),
                normal = tg__load(points->normals[j]);
        tg__vec v = tg__unit(tg__cross(line, u)), w = tg__cross(u, v);
        double weight = points->areas[j] / area;
        add_to_bins(histogram, tg__dot(v, normal), weight);
        add_to_bins(histogram + ANGLE_BINS, tg__dot(u, line), weight);
        add_to_bins(histogram + 2 * ANGLE_BINS,
                    atan2f((float)tg__dot(w, normal), (float)tg__dot(u, normal)) / G_PI_2, weight);
    }
}

tg_status tg__features(tg__feature **out, const tg__cloud *keypoints, double cell_mm)
{
    *out = NULL;
    g_autofree tg__feature *simple = NULL;
    g_autofree neighbours *around = NULL;
    TG_ALLOCATE(around, keypoints->count);
    TG_ALLOCATE_ZEROS(simple, keypoints->count);
    TG_ALLOCATE_ZEROS(*out, keypoints->count);
#pragma omp parallel for schedule(dynamic, 64)
    for (size_t i = 0; i < keypoints->count; i++) {
        find_neighbours(&around[i], keypoints, i, cell_mm);
        describe_pairs(simple[i], keypoints, i, &around[i]);
    }
#pragma omp parallel for
    for (size_t i = 0; i < keypoints->count; i++) {
        float sum[TG__FEATURE_BINS] = {0}, total = 1e-30F;
        for (uint32_t n = 0; n < around[i].count; n++) {
            uint32_t j = around[i].members[n];
            double distance =
                tg__distance(tg__load(keypoints->points[i]), tg__load(keypoints->points[j]));
            float weight = (float)(keypoints->areas[j] / (distance + cell_mm / 2));
            total += weight;
            for (int bin = 0; bin < TG__FEATURE_BINS; bin++)
                sum[bin] += weight * simple[j][bin];
        }
        for (int bin = 0; bin < TG__FEATURE_BINS; bin++)
            (*out)[i][bin] = simple[i][bin] + sum[bin] / total;
    }
    return TG_OK;
}
