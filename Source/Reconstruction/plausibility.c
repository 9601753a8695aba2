/* Measurements that cannot come from a body like the cohort's. */
#include "Reconstruction/digitised.h"

enum {
    LEAST_POINTS = 6
};

/* Points whose second variance is under this share of the first lie within 2 degrees of a line. */
static const double LEAST_BREADTH = 1e-3;
/* The rest are in the cohort's radius. A patch of skin spreads over at least the first, and
 * centimetres or inches fall short of it; no patient is twice the average. */
static const double LEAST_SPREAD = 0.2, MOST_SPREAD = 2;
/* The mean miss to the average body: an ordinary one, after which the axes are not in doubt; the
 * most at the average's own size, before scale is in doubt; and the most at any scale. */
static const double ORDINARY_MISS = 0.03, MOST_RIGID_MISS = 0.04, MOST_SCALED_MISS = 0.08;
/* One point's miss. Landmarks and the bed differ more between people than the skin does. */
static const double MOST_POINT_MISS = 0.5, MOST_LANDMARK_MISS = 0.8;
/* Ratios: a miss that is clearly smaller, and a size that is clearly another. */
static const double CLEARLY_SMALLER = 0.6, OTHER_SCALE = 1.5;

tg_status tg__digitised_check_spread(const tg__digitised *digitised, const tg__cohort *cohort)
{
    if (digitised->count < LEAST_POINTS)
        return tg__fail(
            TG_ERROR_INPUT,
            "%zu distinct points are too few; digitise at least %d, spread over the skin",
            digitised->count, LEAST_POINTS);
    tg_transform frame;
    double variances[3];
    TG_TRY(tg__principal_frame(&frame, variances, (float(*)[3])digitised->points, NULL,
                               digitised->count));
    if (!(variances[1] > LEAST_BREADTH * variances[0]))
        return tg__fail(TG_ERROR_INPUT,
                        "the points are collinear; spread them over the front and both sides");
    double radius_mm = sqrt(variances[0] + variances[1] + variances[2]);
    if (!(radius_mm > LEAST_SPREAD * cohort->radius_mm &&
          radius_mm < MOST_SPREAD * cohort->radius_mm))
        return tg__fail(
            TG_ERROR_INPUT,
            "the points lie %.3g mm from their centre, and the database's skin %.3g mm; "
            "check their scale (they must be millimetres), and spread them over the body",
            radius_mm, cohort->radius_mm);
    return TG_OK;
}

/* RAS points taken for LPS show the body from behind. */
static tg_status check_axes(tg__digitised points, const tg__cohort *cohort, double miss_mm)
{
    if (points.landmark_count >= 2 || miss_mm < ORDINARY_MISS * cohort->radius_mm)
        return TG_OK;
    tg_transform turn = tg__scaling(tg__vec_of(-1, -1, 1)), back, pose = tg_transform_identity();
    double turned_mm;
    tg__digitised_move(&points, &turn);
    TG_TRY(tg__digitised_place(&back, &points, cohort));
    TG_TRY(tg__affine_fit(&pose, &turned_mm, &cohort->average, &points, 7, 0));
    if (turned_mm < CLEARLY_SMALLER * miss_mm)
        return tg__fail(TG_ERROR_INPUT,
                        "the points miss the average body by %.2g mm, but by %.2g mm if they are "
                        "RAS; negate x and y to make them LPS, or name landmarks",
                        miss_mm, turned_mm);
    return TG_OK;
}

tg_status tg__digitised_check_fit(const tg__digitised *digitised, const tg__cohort *cohort)
{
    tg_transform pose = tg_transform_identity();
    double rigid_mm, scaled_mm, radius_mm = cohort->radius_mm;
    tg__digitised points_alone = *digitised;
    points_alone.bed_normal = tg__vec_of(0, 0, 0);
    TG_TRY(tg__affine_fit(&pose, &rigid_mm, &cohort->average, &points_alone, 6, 0));
    TG_TRY(tg__affine_fit(&pose, &scaled_mm, &cohort->average, &points_alone, 7, 0));
    TG_TRY(check_axes(points_alone, cohort, scaled_mm));
    /* A patch of points says little about the scale, but then it fits without one. */
    double scale = cbrt(tg__determinant(&pose));
    if (scaled_mm > MOST_SCALED_MISS * radius_mm ||
        (rigid_mm > MOST_RIGID_MISS * radius_mm && fabs(log(scale)) > log(OTHER_SCALE)))
        return tg__fail(
            TG_ERROR_INPUT,
            "the points do not lie on a body like the database's: they miss its average "
            "by %.3g mm at a scale of %.2f; check that they are millimetres in patient "
            "axes (LPS), or name landmarks",
            scaled_mm, scale);
    tg__contacts contacts;
    const tg__anatomy *mean = cohort->average.shape;
    TG_TRY(
        tg__contacts_find(&contacts, digitised, mean, mean->points, cohort->average.outer, &pose));
    for (const tg__contact *c = contacts.list; c < contacts.list + contacts.count; c++) {
        bool is_point = c < contacts.list + digitised->count;
        double miss_mm = tg__distance(c->at, c->target);
        if (miss_mm > (is_point ? MOST_POINT_MISS : MOST_LANDMARK_MISS) * radius_mm)
            return tg__fail(TG_ERROR_INPUT,
                            "%s lies %.0f mm from where the rest put it; measure it again or leave "
                            "it out",
                            is_point         ? "a point"
                            : c->is_landmark ? "a landmark"
                                             : "the bed",
                            miss_mm);
    }
    return TG_OK;
}
