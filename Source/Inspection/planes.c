#include "Inspection/planes.h"

enum {
    SAMPLES = 3000,
    TRIALS = 60,
    REFITS = 4
};
/* The cosine of 45 degrees: the triangles of a voxel surface stray that far from their plane. */
static const double LEAST_AGREEMENT = 0.7;

bool tg__lies_on_plane(const tg__plane *plane, const tg__cloud *samples, size_t i, double slack_mm)
{
    return fabs(tg__height_above(plane, tg__load(samples->points[i]))) <= slack_mm &&
           tg__dot(tg__load(samples->normals[i]), plane->normal) > LEAST_AGREEMENT;
}

static tg_status refit(tg__plane *plane, float *weights, const tg__cloud *samples, double slack_mm)
{
    tg__vec facing = {0};
    plane->area_mm2 = 0;
    for (size_t i = 0; i < samples->count; i++) {
        weights[i] = tg__lies_on_plane(plane, samples, i, slack_mm) ? samples->areas[i] : 0;
        plane->area_mm2 += weights[i];
        facing = tg__step(facing, tg__load(samples->normals[i]), weights[i]);
    }
    if (plane->area_mm2 == 0)
        return TG_OK;
    tg_transform frame;
    double variances[3];
    TG_TRY(tg__principal_frame(&frame, variances, samples->points, weights, samples->count));
    tg__vec flattest = tg__apply_to_direction(&frame, tg__vec_of(0, 0, 1));
    plane->centre = tg__apply(&frame, (tg__vec){0});
    /* Samples along a line have no flattest direction, but they have normals. */
    plane->normal = variances[1] < 4 * slack_mm * slack_mm
                        ? tg__unit(facing)
                        : tg__scale(flattest, tg__dot(flattest, facing) < 0 ? -1 : 1);
    return TG_OK;
}

tg_status tg__largest_plane(tg__plane *out, const tg__cloud *samples, const bool *chosen,
                            double slack_mm)
{
    *out = (tg__plane){0};
    g_autoptr(tg__cloud) some = NULL;
    g_autofree float *weights = NULL;
    TG_TRY(tg__cloud_sample(&some, samples, chosen, SAMPLES));
    TG_ALLOCATE(weights, some->count);
    for (size_t trial = 0; trial < MIN(TRIALS, some->count); trial++) {
        size_t i = trial * some->count / MIN(TRIALS, some->count);
        tg__plane plane = {tg__load(some->points[i]), tg__load(some->normals[i]), 0};
        for (int round = 0; round < REFITS; round++)
            TG_TRY(refit(&plane, weights, some, slack_mm));
        *out = plane.area_mm2 > out->area_mm2 ? plane : *out;
    }
    return TG_OK;
}
