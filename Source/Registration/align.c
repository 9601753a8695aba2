#include "Registration/align.h"

#include "Core/libraries.h"
#include "Core/options.h"
#include "Registration/landmarks.h"
#include "VTK/transforms.h"

enum {
    JUDGED_POINTS = 8000,
    VTK_POINTS = 2000,
    VTK_ITERATIONS = 50
};

/* The width of a streak or a patch of shading. */
static const double SHARED_ERROR_VOXELS = 10;
/* Prints shrink and warp by up to this share of their diagonal, and are still the same part. */
static const double LIKENESS_SHARE = 0.015;
/* Of the diagonal: with more slack, a small part would fit anything. */
static const double MOST_SLACK_SHARE = 0.02;
/* A perfect fit must still match points that lie this far off. */
static const double LEAST_SPREAD_VOXELS = 0.1;

static bool is_rigid(const tg_transform *t)
{
    tg_transform inverse = tg__inverse(*t);
    for (int i = 0; i < 9; i++)
        if (!(fabs(inverse.m[i / 3][i % 3] - t->m[i % 3][i / 3]) < 1e-4 &&
              isfinite(t->m[i / 3][3])))
            return false;
    return tg__determinant(t) > 0;
}

tg_status tg__check_align_options(const tg_align_options *options)
{
    if (options->kind == TG_ALIGN_LANDMARKS && !(options->reference_points && options->scan_points))
        return tg__fail(TG_ERROR_ARGUMENT,
                        "landmarks need both --reference-points and --scan-points");
    if (options->kind == TG_ALIGN_GIVEN && !is_rigid(&options->reference_to_scan))
        return tg__fail(TG_ERROR_INPUT, "the given transform scales, shears or mirrors, which "
                                        "would hide errors; give a rigid one");
    return TG_OK;
}

/* VTK's ICP rejects nothing, so it is given only points near the reference. */
static tg_status align_by_vtk(tg__pose *pose, const tg__target *target, tg__source source)
{
    g_autoptr(tg__cloud) near = NULL;
    g_autofree float *misfits = NULL;
    g_autofree bool *chosen = NULL;
    TG_ALLOCATE(misfits, source.cloud->count);
    TG_ALLOCATE(chosen, source.cloud->count);
    TG_TRY(
        tg__misfits(misfits, pose, target, source.cloud, tg__likeness_mm(target, source.voxel_mm)));
    for (size_t i = 0; i < source.cloud->count; i++)
        chosen[i] = isfinite(misfits[i]);
    TG_TRY(tg__cloud_sample(&near, source.cloud, chosen, VTK_POINTS));
    tg__cloud_transform(near, &pose->to_reference);
    tg_transform move = tg_transform_identity();
    if (near->count)
        TG_TRY(TG_CALL(TG__VTK, tgw_icp_transform, &move, near->points[0], near->count,
                       tg__search_mesh(target->search), VTK_ITERATIONS));
    pose->to_reference = tg__then(pose->to_reference, move);
    return TG_OK;
}

double tg__likeness_mm(const tg__target *target, double voxel_mm)
{
    return MAX(LIKENESS_SHARE * target->diagonal_mm, 2 * voxel_mm);
}

tg_status tg__judge_fit(tg__placement *placement, const tg__target *target, tg__source source)
{
    g_autoptr(tg__cloud) some = NULL;
    tg__pose as_it_lies = {placement->pose.to_reference, .offset_mm = 0};
    TG_TRY(tg__cloud_sample(&some, source.cloud, NULL, JUDGED_POINTS));
    double slack =
        MIN(tg__likeness_mm(target, source.voxel_mm) / 2, MOST_SLACK_SHARE * target->diagonal_mm);
    TG_TRY(tg__explained_area(&placement->fit, &as_it_lies, target, some, slack));
    placement->fit = MIN(placement->fit / target->area_mm2, 1);
    return TG_OK;
}

tg_status tg__place(tg__placement *out, const tg__target *target, tg__source source,
                    const tg_align_options *options)
{
    *out = (tg__placement){.pose = {tg_transform_identity(), .spread_mm = NAN}};
    if (options->kind == TG_ALIGN_GIVEN)
        out->pose.to_reference = tg__inverse(options->reference_to_scan);
    else if (options->kind == TG_ALIGN_LANDMARKS)
        TG_TRY(tg__fit_landmarks(&out->pose, options->reference_points, options->scan_points));
    else if (options->kind != TG_ALIGN_NONE)
        TG_TRY(tg__first_pose(out, target, source, 0));
    return tg__judge_fit(out, target, source);
}

static tg_status settle(tg__placement *placement, const tg__target *target, tg__source source,
                        const tg_align_options *options)
{
    if (!placement->rough_count)
        return TG_OK;
    TG_TRY(tg__final_pose(placement, target, source));
    if (options->kind == TG_ALIGN_VTK_ICP)
        TG_TRY(align_by_vtk(&placement->pose, target, source));
    return tg__judge_fit(placement, target, source);
}

/* The centre, then the two extreme points along each axis; `like` decides the axes' signs. */
static tg_status axis_landmarks(float landmarks[7][3], tg_transform *frame, float (*points)[3],
                                size_t count, const tg_transform *like)
{
    double variances[3];
    TG_TRY(tg__principal_frame(frame, variances, points, NULL, count));
    tg__store(landmarks[0], tg__apply(frame, (tg__vec){0}));
    for (int n = 0; n < 6; n++) {
        tg__vec unit = {0};
        unit.at[n / 2] = n % 2 ? -1 : 1;
        tg__vec direction = tg__apply_to_direction(frame, unit);
        if (like && tg__dot(direction, tg__apply_to_direction(like, unit)) < 0)
            direction = tg__scale(direction, -1);
        size_t extreme = 0;
        for (size_t i = 1; i < count; i++)
            if (tg__dot(tg__sub(tg__load(points[i]), tg__load(points[extreme])), direction) > 0)
                extreme = i;
        memcpy(landmarks[n + 1], points[extreme], sizeof *points);
    }
    return TG_OK;
}

tg_status tg__align_by_axes(tg__placement *placement, float (*reference)[3], size_t reference_count,
                            float (*scanned)[3], size_t scanned_count)
{
    float from[7][3], to[7][3];
    tg_transform reference_frame, scanned_frame, move;
    TG_TRY(axis_landmarks(to, &reference_frame, reference, reference_count, NULL));
    TG_TRY(axis_landmarks(from, &scanned_frame, scanned, scanned_count, &reference_frame));
    TG_TRY(TG_CALL(TG__VTK, tgw_landmark_transform, &move, from[0], to[0], 7));
    /* The landmarks give the turn; the centres give the shift. */
    move = tg__then(move,
                    tg__translation(tg__sub(tg__load(to[0]), tg__apply(&move, tg__load(from[0])))));
    placement->pose.to_reference = tg__then(move, placement->pose.to_reference);
    return TG_OK;
}

static tg_status describe(tg_alignment *out, const tg__placement *placement,
                          const tg__target *target, tg__source source)
{
    tg__pose pose = placement->pose;
    *out = (tg_alignment){tg__inverse(pose.to_reference),
                          .residual_mm = placement->rough_count ? pose.spread_mm : NAN,
                          .reference_unit_mm = NAN};
    /* Six unknowns from so many independent errors: neighbouring points share theirs. */
    double matched_mm2 =
        tg__cloud_area(source.cloud) * (double)pose.matched / (double)source.cloud->count;
    double independent =
        fmin((double)pose.matched, matched_mm2 / pow(SHARED_ERROR_VOXELS * source.voxel_mm, 2));
    /* Each landmark is picked by itself, and has three coordinates. */
    independent = placement->rough_count ? independent : 3 * (double)pose.matched;
    out->pose_error_mm = 2 * pose.spread_mm * sqrt(6 / fmax(independent, 6));
    pose.spread_mm = fmax(pose.spread_mm, LEAST_SPREAD_VOXELS * source.voxel_mm);
    g_autoptr(tg__cloud) some = NULL;
    TG_TRY(tg__cloud_sample(&some, source.cloud, NULL, 2 * JUDGED_POINTS));
    TG_TRY(tg__estimate_scale(out->scale, &pose, target, (tg__source){some, source.voxel_mm}));
    return tg__count_free_rotations(&out->free_rotations, target, source.voxel_mm);
}

static tg_status align_by_surface_axes(tg__placement *placement, const tg__target *target,
                                       tg__source source)
{
    g_autoptr(tg__cloud) posed = NULL;
    tg_transform to_scan = tg__inverse(placement->pose.to_reference);
    TG_TRY(tg__cloud_sample(&posed, target->cloud, NULL, target->cloud->count));
    tg__cloud_transform(posed, &to_scan);
    return tg__align_by_axes(placement, posed->points, posed->count, source.cloud->points,
                             source.cloud->count);
}

tg_status tg__finish_alignment(tg_alignment *out, tg__placement *placement,
                               const tg__target *target, tg__source source,
                               const tg_align_options *options, tg__axis_fit by_axes)
{
    TG_TRY(settle(placement, target, source, options));
    if (options->kind == TG_ALIGN_PCA)
        TG_TRY(by_axes.run ? by_axes.run(placement, by_axes.payload)
                           : align_by_surface_axes(placement, target, source));
    TG_TRY(describe(out, placement, target, source));
    return tg__find_mismatch(out, placement, target, source);
}
