/* The reference's near symmetries: turns that are free, and turns that only a small feature
 * decides. */
#include "Registration/rigid.h"

#include "Registration/plane_fit.h"

enum {
    TARGET_POINTS = 60000,
    QUICK_POINTS = 200,
    SWEPT_STRAYS = 64,
    SWEPT_SETTLED = 24,
    MOST_STEPS = 360,
    POSES_A_SWEEP = 3,
    SPHERE_FEATURES = 4,
    SPHERE_STRAYS = 3
};
/* No whole number of these makes a turn, so no polygon is mistaken for a circle. */
static const double GOLDEN_ANGLE = 2.399963;
static const double ROUND_RESISTANCE = 0.02;
/* A turn is a near symmetry if it keeps this share of the settled points within this many slacks.
 */
static const double SETTLED_SLACKS = 1.5, SETTLED_SHARE = 0.7;
/* The cosine of 11 degrees: nearer bumps on a ball are one. */
static const double SAME_DIRECTION = 0.98;

tg_status tg__target_new(tg__target **out, const tg__search *search)
{
    *out = NULL;
    g_autoptr(tg__target) target = g_new0(tg__target, 1);
    const tg_mesh *mesh = tg__search_mesh(search);
    target->search = search;
    TG_TRY(tg__cloud_of_mesh(&target->cloud, mesh, TARGET_POINTS));
    const tg__cloud *cloud = target->cloud;
    if (!cloud->count)
        return tg__fail(TG_ERROR_INPUT,
                        "the reference has no area; export it again as a surface of triangles");
    tg__vec low, high;
    tg__points_bounds(&low, &high, cloud->points, cloud->count);
    target->area_mm2 = tg__cloud_area(cloud);
    target->diagonal_mm = tg__distance(low, high);
    target->centre = tg__scale(tg__add(low, high), 0.5);
    tg__plane_fit fit = {.centre = target->centre, .radius = target->diagonal_mm / 2};
    for (size_t i = 0; i < cloud->count; i++)
        tg__plane_fit_add(&fit, TG__RIGID, tg__load(cloud->points[i]), tg__load(cloud->normals[i]),
                          0, 1);
    TG_TRY(tg__plane_fit_turns(target->axes, target->axis_points, target->resistance, &fit));
    *out = g_steal_pointer(&target);
    return TG_OK;
}

void tg__target_free(tg__target *target)
{
    if (target)
        tg__cloud_free(target->cloud);
    g_free(target);
}

static tg_transform turn_about(const tg__target *target, int axis, double angle)
{
    return tg__rotation(tg__scale(target->axes[axis], angle), target->axis_points[axis]);
}

static tg_status turn_is_free(bool *free, const tg__target *target, int axis, double voxel_mm)
{
    tg_transform turn = turn_about(target, axis, GOLDEN_ANGLE);
    *free = true;
    for (size_t count = QUICK_POINTS; *free && count <= TARGET_POINTS;
         count *= TARGET_POINTS / QUICK_POINTS) {
        g_autoptr(tg__cloud) turned = NULL;
        g_autofree tg__hit *hits = NULL;
        TG_TRY(tg__cloud_sample(&turned, target->cloud, NULL, count));
        TG_ALLOCATE(hits, turned->count);
        tg__cloud_transform(turned, &turn);
        TG_TRY(tg__search_closest(hits, target->search, turned->points, NULL, turned->count,
                                  voxel_mm / 2));
        for (size_t i = 0; i < turned->count; i++)
            *free = *free && hits[i].triangle != TG__NO_TRIANGLE;
    }
    return TG_OK;
}

tg_status tg__count_free_rotations(int *count, const tg__target *target, double voxel_mm)
{
    bool first, second = false;
    TG_TRY(turn_is_free(&first, target, 2, voxel_mm));
    if (first)
        TG_TRY(turn_is_free(&second, target, 1, voxel_mm));
    *count = second ? 3 : first;
    return TG_OK;
}

typedef struct sweep {
    const tg__target *target;
    tg__cloud *strays, *settled;
    int steps;
    double slack_mm;
    GArray *poses;
} sweep;

/* Scores the poses that are still in by the share of `points` on the reference, in one search. */
static tg_status score_turns(tg__pose *turned, const sweep *s, const tg__cloud *points,
                             double slack_mm, double least)
{
    g_autoptr(tg__cloud) all = NULL;
    g_autofree float *misfits = NULL;
    TG_TRY(tg__cloud_new(&all, points->count * s->steps));
    TG_ALLOCATE(misfits, points->count * s->steps);
    for (const tg__pose *pose = turned; pose < turned + s->steps; pose++)
        for (size_t i = 0; pose->score > 0 && i < points->count; i++)
            tg__cloud_add(all, tg__apply(&pose->to_reference, tg__load(points->points[i])),
                          tg__apply_to_direction(&pose->to_reference, tg__load(points->normals[i])),
                          1.0 / (double)points->count);
    TG_TRY(tg__misfits(misfits,
                       &(tg__pose){tg_transform_identity(), .offset_mm = turned->offset_mm},
                       s->target, all, 2 * slack_mm));
    const float *own = misfits;
    for (tg__pose *pose = turned; pose < turned + s->steps; pose++)
        if (pose->score > 0) {
            double share = tg__area_on_reference(own, all->areas, points->count, slack_mm);
            pose->score = share < least ? 0 : share;
            own += points->count;
        }
    return TG_OK;
}

/* Turns `start` about a line by small steps, and adds the turns at which the strays fit best. */
static tg_status sweep_about(const sweep *s, tg__pose start, tg__vec direction, tg__vec point)
{
    tg__pose turned[MOST_STEPS];
    start.score = 1;
    for (int step = 0; step < MOST_STEPS; step++) {
        turned[step] = start;
        turned[step].to_reference =
            tg__then(start.to_reference,
                     tg__rotation(tg__scale(direction, 2 * G_PI * step / s->steps), point));
    }
    TG_TRY(score_turns(turned, s, s->settled, SETTLED_SLACKS * s->slack_mm, SETTLED_SHARE));
    TG_TRY(score_turns(turned, s, s->strays, s->slack_mm, 0));
    g_autoptr(GArray) peaks = g_array_new(false, false, sizeof(tg__pose));
    for (int step = 0; step < s->steps; step++)
        if (turned[step].score > turned[(step + 1) % s->steps].score &&
            turned[step].score >= turned[(step + s->steps - 1) % s->steps].score)
            g_array_append_val(peaks, turned[step]);
    g_array_sort(peaks, tg__compare_poses);
    g_array_append_vals(s->poses, peaks->data, MIN(peaks->len, POSES_A_SWEEP));
    return TG_OK;
}

/* The directions from `centre` to the points that lie furthest outside a sphere, or with a `side`
 * of -1 inside it, some way apart. */
static int find_features(tg__vec *directions, int most, const tg__cloud *cloud,
                         const tg_transform *move, tg__vec centre, double radius, int side,
                         double least_mm)
{
    for (int found = 0; found < most; found++) {
        double greatest = least_mm;
        for (size_t i = 0; i < cloud->count; i++) {
            tg__vec arm = tg__sub(tg__apply(move, tg__load(cloud->points[i])), centre);
            double height = side * (tg__length(arm) - radius);
            for (int other = 0; height > greatest && other < found; other++)
                height *= tg__dot(tg__unit(arm), directions[other]) < SAME_DIRECTION;
            if (height > greatest) {
                greatest = height;
                directions[found] = tg__unit(arm);
            }
        }
        if (greatest == least_mm)
            return found;
    }
    return most;
}

/* A ball has no axis to try, so its features are laid on the strays and it is turned about those.
 */
static tg_status sweep_ball(const sweep *s, const tg__pose *pose, const tg__cloud *stray, int side)
{
    const tg__target *target = s->target;
    tg__vec centre = target->centre, features[SPHERE_FEATURES], strays[SPHERE_STRAYS];
    for (int axis = 0; axis < 3; axis++)
        centre = tg__step(centre, tg__sub(target->axis_points[axis], target->centre), 0.5);
    double radius = 0;
    for (size_t i = 0; i < target->cloud->count; i++)
        radius +=
            tg__distance(tg__load(target->cloud->points[i]), centre) / (double)target->cloud->count;
    tg_transform still = tg_transform_identity();
    int feature_count = find_features(features, SPHERE_FEATURES, target->cloud, &still, centre,
                                      radius, side, s->slack_mm);
    int stray_count = find_features(strays, SPHERE_STRAYS, stray, &pose->to_reference, centre,
                                    radius, side, s->slack_mm);
    /* One feature may be in its place already. */
    for (int feature = 0; feature < feature_count; feature++)
        TG_TRY(sweep_about(s, *pose, features[feature], centre));
    for (int pair = 0; pair < feature_count * stray_count; pair++) {
        tg__vec from = strays[pair / feature_count], to = features[pair % feature_count],
                about = tg__cross(from, to);
        tg__pose laid = *pose;
        double angle = atan2(tg__length(about), tg__dot(from, to));
        laid.to_reference =
            tg__then(laid.to_reference, tg__rotation(tg__scale(tg__unit(about), angle), centre));
        g_array_append_val(s->poses, laid);
        TG_TRY(sweep_about(s, laid, to, centre));
    }
    return TG_OK;
}

tg_status tg__add_turned_poses(GArray *poses, const tg__pose *pose, const tg__target *target,
                               tg__source stray, const tg__cloud *settled, double slack_mm)
{
    g_autoptr(tg__cloud) some_strays = NULL, some_settled = NULL;
    TG_TRY(tg__cloud_sample(&some_strays, stray.cloud, NULL, SWEPT_STRAYS));
    TG_TRY(tg__cloud_sample(&some_settled, settled, NULL, SWEPT_SETTLED));
    sweep s = {target, some_strays, some_settled, .slack_mm = slack_mm, .poses = poses};
    s.steps = (int)CLAMP(target->diagonal_mm / MAX(stray.voxel_mm, slack_mm), 36, MOST_STEPS);
    for (int side = -1; side <= 1 && target->resistance[0] < ROUND_RESISTANCE; side += 2)
        TG_TRY(sweep_ball(&s, pose, stray.cloud, side));
    /* An axis of symmetry resists turning least, as in a shaft, or most, as in a gear. */
    for (int axis = 0; axis < 3; axis += 2) {
        tg__pose flipped = *pose;
        flipped.to_reference = tg__then(pose->to_reference, turn_about(target, 1, G_PI));
        TG_TRY(sweep_about(&s, *pose, target->axes[axis], target->axis_points[axis]));
        TG_TRY(sweep_about(&s, flipped, target->axes[axis], target->axis_points[axis]));
    }
    return TG_OK;
}
