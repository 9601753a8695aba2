/* Rough poses from principal axes, and from FPFH matches (Rusu and others, 2009) by RANSAC. They
 * are judged by how much of the reference they put on the scan, so that whatever else is in the
 * scan counts for nothing. */
#include "Registration/rigid.h"

#include "Registration/keypoints.h"
#include "Registration/plane_fit.h"

enum {
    REFERENCE_CELLS = 700,
    MOST_KEYPOINTS = 20000,
    MOST_LOOKUP_CELLS = 1 << 20,
    MATCHED_KEYPOINTS = 400,
    MATCHES_EACH = 3,
    TRIALS = 400000,
    MOST_GUESSES = 4000,
    GUESS_POINTS = 48,
    KEPT_GUESSES = 128,
    FIT_POINTS = 250,
    FIT_ROUNDS = 12,
    PAIRS = 64
};
/* Lengths are in cells: the spacing of the keypoints. There are so many across the reference at
 * least, and across the scan at most. */
static const double LEAST_CELLS_ACROSS = 24, MOST_CELLS_ACROSS = 500;
/* A guess puts a point within this reach of its match, and is judged with this slack. A fit narrows
 * the slack by this factor a round, down to the keypoints' own scatter. */
static const double REACH_CELLS = 2, GUESS_SLACK = 0.6, ANNEALING = 0.75, FINE_SLACK = 0.15;
/* Poses that move no point by this much end up the same. */
static const double DISTINCT_GUESSES = 1.5, DISTINCT_POSES = 0.5;
/* An even offset is fitted too, or an oversize part would fit best at one corner. More than this
 * would let other shapes fit. */
static const double MOST_OFFSET = 0.75;
/* Normals of keypoints scatter by about 20 degrees: its sine, a little less, and its cosine. */
static const double LEAST_SINE = 0.35, MOST_TILT = 0.25, LEAST_AGREEMENT = 0.93;
static const double DAMPING = 1e-4; /* holds still what the keypoints leave free */
/* In cells: the step of the lookup, finer so that few keypoints share one; and the usual miss of a
 * rough pose. */
static const double LOOKUP_STEP_CELLS = 0.7, SPREAD_CELLS = 0.125;
/* While there are too many keypoints; each step drops a third of them. */
static const double CELL_GROWTH = 1.25;

/* For each small box of space and each facing, the nearest keypoint of the scan, from 1. */
typedef struct lookup {
    tg__vec low;
    double step;
    int size[3];
    uint16_t (*nearest)[6];
} lookup;

typedef struct rough {
    const tg__target *target;
    double cell_mm;
    tg__cloud *reference, *scan; /* keypoints */
    tg__cloud *few, *more;       /* of the reference's, to judge guesses and to fit them */
    lookup lookup;
    GArray *poses; /* here from the reference to the scan */
} rough;

static void rough_clear(rough *r)
{
    tg__cloud_free(r->reference);
    tg__cloud_free(r->scan);
    tg__cloud_free(r->few);
    tg__cloud_free(r->more);
    g_free(r->lookup.nearest);
    g_array_unref(r->poses);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rough, rough_clear)

static tg_status build_lookup(rough *r)
{
    lookup *l = &r->lookup;
    tg__vec high, margin = tg__scale(tg__vec_of(1, 1, 1), REACH_CELLS * r->cell_mm);
    tg__points_bounds(&l->low, &high, r->scan->points, r->scan->count);
    l->low = tg__sub(l->low, margin);
    tg__vec extent = tg__sub(tg__add(high, margin), l->low);
    l->step = MAX(LOOKUP_STEP_CELLS * r->cell_mm,
                  cbrt(extent.x * extent.y * extent.z / MOST_LOOKUP_CELLS));
    for (int axis = 0; axis < 3; axis++)
        l->size[axis] = (int)(extent.at[axis] / l->step) + 1;
    g_autofree float(*squares)[6] = NULL;
    TG_ALLOCATE_ZEROS(l->nearest, (size_t)l->size[0] * l->size[1] * l->size[2]);
    TG_ALLOCATE(squares, (size_t)l->size[0] * l->size[1] * l->size[2]);
    double reach = MAX(REACH_CELLS * r->cell_mm / l->step, 1);
#pragma omp parallel for
    for (int facing = 0; facing < 6; facing++)
        for (size_t i = 0; i < r->scan->count; i++) {
            if (r->scan->normals[i][facing / 2] * (facing % 2 ? -1 : 1) < LEAST_SINE)
                continue;
            tg__vec at = tg__scale(tg__sub(tg__load(r->scan->points[i]), l->low), 1 / l->step);
            for (int z = MAX((int)(at.z - reach), 0); z < MIN(at.z + reach, l->size[2]); z++)
                for (int y = MAX((int)(at.y - reach), 0); y < MIN(at.y + reach, l->size[1]); y++)
                    for (int x = MAX((int)(at.x - reach), 0); x < MIN(at.x + reach, l->size[0]);
                         x++) {
                        size_t box = x + (size_t)l->size[0] * (y + (size_t)l->size[1] * z);
                        tg__vec away = tg__sub(tg__vec_of(x + 0.5, y + 0.5, z + 0.5), at);
                        float square = (float)tg__dot(away, away);
                        if (!l->nearest[box][facing] || square < squares[box][facing]) {
                            l->nearest[box][facing] = (uint16_t)(i + 1);
                            squares[box][facing] = square;
                        }
                    }
        }
    return TG_OK;
}

/* The place in the lookup, counted through its facings; negative outside it. */
TG_INLINE int place_of(const lookup *l, tg__vec point, tg__vec normal)
{
    tg__vec at = tg__scale(tg__sub(point, l->low), 1 / l->step);
    bool is_inside = (at.x >= 0) & (at.y >= 0) & (at.z >= 0) & (at.x < l->size[0]) &
                     (at.y < l->size[1]) & (at.z < l->size[2]);
    at = tg__vec_of(is_inside ? at.x : -1, is_inside ? at.y : 0, is_inside ? at.z : 0);
    return 6 * ((int)at.x + l->size[0] * ((int)at.y + l->size[1] * (int)at.z)) +
           tg__nearest_axis(normal);
}

/* Some points at a pose, each with the scan's nearest keypoint. They go through each step side by
 * side. */
typedef struct pairs {
    float points[PAIRS][3], normals[PAIRS][3], others[PAIRS][3], other_normals[PAIRS][3];
    double areas[PAIRS]; /* 0 where there is no keypoint */
} pairs;

TG_INLINE void find_pairs(pairs *restrict p, const rough *r, tg_transform pose,
                          const tg__cloud *points, size_t first, size_t count)
{
    const lookup l = r->lookup;
    float(*from)[3] = points->points + first, (*facing)[3] = points->normals + first;
    int places[PAIRS];
    for (size_t i = 0; i < count; i++) {
        tg__vec point = tg__apply(&pose, tg__load(from[i])),
                normal = tg__apply_to_direction(&pose, tg__load(facing[i]));
        tg__store(p->points[i], point);
        tg__store(p->normals[i], normal);
        places[i] = place_of(&l, point, normal);
    }
    for (size_t i = 0; i < count; i++) {
        int found = ((const uint16_t *)l.nearest)[MAX(places[i], 0)] * (places[i] >= 0);
        p->areas[i] = points->areas[first + i] * (float)(found > 0);
        memcpy(p->others[i], r->scan->points[MAX(found, 1) - 1], sizeof *p->others);
        memcpy(p->other_normals[i], r->scan->normals[MAX(found, 1) - 1], sizeof *p->others);
    }
}

/* The share of `points` on the scan, give or take `slack` cells. Also sets up `fit` unless NULL. */
TG_VECTORISED static double judge(tg__plane_fit *fit, const rough *r, const tg__pose *posed,
                                  const tg__cloud *points, double slack)
{
    double score = 0, per_cell = 1 / r->cell_mm, per_slack = per_cell / slack,
           offset_mm = posed->offset_mm;
    for (size_t first = 0; first < points->count; first += PAIRS) {
        size_t count = MIN(PAIRS, points->count - first);
        pairs p;
        double distances[PAIRS], weights[PAIRS];
        find_pairs(&p, r, posed->to_reference, points, first, count);
        for (size_t i = 0; i < count; i++) {
            tg__vec away = tg__sub(tg__load(p.points[i]), tg__load(p.others[i]));
            tg__vec normal = tg__load(p.normals[i]), other = tg__load(p.other_normals[i]);
            double agreement = MAX(tg__dot(normal, other), 0);
            /* Along the mean of the two normals, points on one smooth surface are no distance
             * apart. */
            tg__vec across = tg__unit(tg__add(normal, other));
            tg__store(p.normals[i], across);
            distances[i] = tg__dot(away, across) + offset_mm;
            double off = distances[i] * per_slack,
                   aside = MAX(tg__dot(away, away) * per_cell * per_cell - 1, 0);
            weights[i] = p.areas[i] * agreement * agreement / (1 + off * off + aside);
        }
        for (size_t i = 0; i < count; i++) {
            score += weights[i];
            if (fit && weights[i] > 0)
                tg__plane_fit_add(fit, TG__WITH_OFFSET, tg__load(p.points[i]),
                                  tg__load(p.normals[i]), distances[i], weights[i]);
        }
    }
    return score / tg__cloud_area(points);
}

static tg_status fit_pose(size_t index, void *payload)
{
    const rough *r = payload;
    tg__pose *pose = &g_array_index(r->poses, tg__pose, index);
    for (int round = 0; round < FIT_ROUNDS; round++) {
        double solution[TG__WITH_STRETCH];
        tg__plane_fit fit = {.centre = tg__apply(&pose->to_reference, r->target->centre),
                             .radius = r->target->diagonal_mm / 2};
        judge(&fit, r, pose, r->more, MAX(pow(ANNEALING, round), FINE_SLACK));
        TG_TRY(tg__plane_fit_solve(solution, &fit, DAMPING));
        pose->to_reference = tg__then(pose->to_reference, tg__plane_fit_move(&fit, solution));
        pose->offset_mm = CLAMP(pose->offset_mm - solution[TG__RIGID], -MOST_OFFSET * r->cell_mm,
                                MOST_OFFSET * r->cell_mm);
    }
    pose->score = judge(NULL, r, pose, r->reference, FINE_SLACK);
    return TG_OK;
}

int tg__compare_poses(const void *a, const void *b)
{
    double difference = ((const tg__pose *)b)->score - ((const tg__pose *)a)->score;
    return (difference > 0) - (difference < 0);
}

static bool poses_differ(const rough *r, const tg__pose *a, const tg__pose *b, double cells)
{
    for (size_t i = 0; i < r->few->count; i += 4) {
        tg__vec point = tg__load(r->few->points[i]);
        if (tg__distance(tg__apply(&a->to_reference, point), tg__apply(&b->to_reference, point)) >
            cells * r->cell_mm)
            return true;
    }
    return false;
}

static void keep_best_distinct(rough *r, guint most, double cells)
{
    g_array_sort(r->poses, tg__compare_poses);
    tg__pose *poses = (tg__pose *)r->poses->data;
    guint kept = 0;
    for (guint i = 0; i < r->poses->len && kept < most; i++) {
        guint other = 0;
        while (other < kept && poses_differ(r, &poses[i], &poses[other], cells))
            other++;
        if (other == kept)
            poses[kept++] = poses[i];
    }
    g_array_set_size(r->poses, kept);
}

typedef struct match {
    tg__vec points[2], normals[2]; /* on the reference and on the scan */
} match;

TG_VECTORISED static void find_likest(size_t likest[MATCHES_EACH], const tg__feature wanted,
                                      tg__feature *features, size_t count)
{
    float least[MATCHES_EACH] = {INFINITY, INFINITY, INFINITY};
    for (size_t j = 0; j < count; j++) {
        float square = 0;
#pragma omp simd reduction(+ : square)
        for (int bin = 0; bin < TG__FEATURE_BINS; bin++)
            square += (wanted[bin] - features[j][bin]) * (wanted[bin] - features[j][bin]);
        /* The best of each third, so that the matches are not all neighbours. */
        if (square < least[j * MATCHES_EACH / count]) {
            least[j * MATCHES_EACH / count] = square;
            likest[j * MATCHES_EACH / count] = j;
        }
    }
}

static tg_status match_features(match *matches, size_t count, const rough *r)
{
    g_autofree tg__feature *of_reference = NULL, *of_scan = NULL;
    TG_TRY(tg__features(&of_reference, r->reference, r->cell_mm));
    TG_TRY(tg__features(&of_scan, r->scan, r->cell_mm));
#pragma omp parallel for
    for (size_t first = 0; first < count; first += MATCHES_EACH) {
        size_t i = first * r->reference->count / count, likest[MATCHES_EACH] = {0};
        find_likest(likest, of_reference[i], of_scan, r->scan->count);
        for (int n = 0; n < MATCHES_EACH; n++)
            matches[first + n] = (match){
                {tg__load(r->reference->points[i]), tg__load(r->scan->points[likest[n]])},
                {tg__load(r->reference->normals[i]), tg__load(r->scan->normals[likest[n]])}};
    }
    return TG_OK;
}

/* Two matches with their normals fix a pose, if they lie alike on both sides. */
static bool pose_from_pair(tg_transform *pose, const match *a, const match *b, double cell_mm)
{
    tg__vec lines[] = {tg__sub(b->points[0], a->points[0]), tg__sub(b->points[1], a->points[1])};
    double length = tg__length(lines[0]);
    if (length < 3 * cell_mm || fabs(length - tg__length(lines[1])) > cell_mm)
        return false;
    tg_transform frames[2];
    tg__vec seen[2];
    for (int side = 0; side < 2; side++) {
        tg__vec along = tg__unit(lines[side]), aside = tg__cross(along, a->normals[side]);
        if (tg__length(aside) < LEAST_SINE)
            return false;
        aside = tg__unit(aside);
        tg__vec up = tg__cross(along, aside);
        frames[side] =
            tg__frame((tg__vec[]){along, aside, up}, tg__step(a->points[side], lines[side], 0.5));
        seen[side] = tg__vec_of(tg__dot(along, b->normals[side]), tg__dot(aside, b->normals[side]),
                                tg__dot(up, b->normals[side]));
    }
    double tilt = (tg__dot(lines[0], a->normals[0]) - tg__dot(lines[1], a->normals[1])) / length;
    if (fabs(tilt) > MOST_TILT || tg__dot(seen[0], seen[1]) < LEAST_AGREEMENT)
        return false;
    *pose = tg__then(tg__inverse(frames[0]), frames[1]);
    return true;
}

static tg_status guess_by_ransac(rough *r)
{
    size_t count = MIN(r->reference->count, MATCHED_KEYPOINTS) * MATCHES_EACH;
    g_autofree match *matches = g_new(match, count);
    TG_TRY(match_features(matches, count, r));
    tg__random random = tg__random_stream(0, 0);
    for (int trial = 0; trial < TRIALS && r->poses->len < MOST_GUESSES; trial++) {
        tg__pose pose = {0};
        const match *a = &matches[tg__random_below(&random, count)],
                    *b = &matches[tg__random_below(&random, count)];
        if (pose_from_pair(&pose.to_reference, a, b, r->cell_mm))
            g_array_append_val(r->poses, pose);
    }
    tg__pose *poses = (tg__pose *)r->poses->data;
#pragma omp parallel for
    for (guint i = 0; i < r->poses->len; i++)
        poses[i].score = judge(NULL, r, &poses[i], r->few, GUESS_SLACK);
    keep_best_distinct(r, KEPT_GUESSES, DISTINCT_GUESSES);
    return TG_OK;
}

/* The 24 ways to lay the principal axes on each other, and the two as they lie. */
static tg_status guess_by_axes(rough *r)
{
    tg_transform frames[2];
    double variances[3];
    for (int side = 0; side < 2; side++) {
        const tg__cloud *cloud = side ? r->scan : r->reference;
        TG_TRY(tg__principal_frame(&frames[side], variances, cloud->points, cloud->areas,
                                   cloud->count));
    }
    tg__pose pose = {.to_reference = tg_transform_identity()};
    g_array_append_val(r->poses, pose);
    for (int first = 0; first < 6; first++)
        for (int second = 0; second < 6; second++) {
            tg__vec axes[3] = {0};
            axes[0].at[first / 2] = first % 2 ? -1 : 1;
            axes[1].at[second / 2] = second % 2 ? -1 : 1;
            axes[2] = tg__cross(axes[0], axes[1]);
            pose.to_reference = tg__then(
                tg__then(tg__inverse(frames[0]), tg__frame(axes, (tg__vec){0})), frames[1]);
            if (first / 2 != second / 2)
                g_array_append_val(r->poses, pose);
        }
    return TG_OK;
}

static tg_status find_keypoints(rough *r, tg__source source)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, source.cloud->points, source.cloud->count);
    r->cell_mm = MIN(sqrt(r->target->area_mm2 / REFERENCE_CELLS),
                     r->target->diagonal_mm / LEAST_CELLS_ACROSS);
    r->cell_mm = MAX(r->cell_mm, MAX(source.voxel_mm, tg__distance(low, high) / MOST_CELLS_ACROSS));
    for (;; r->cell_mm *= CELL_GROWTH) {
        g_clear_pointer(&r->scan, tg__cloud_free);
        TG_TRY(tg__keypoints(&r->scan, source.cloud, r->cell_mm));
        if (r->scan->count <= MOST_KEYPOINTS)
            return tg__keypoints(&r->reference, r->target->cloud, r->cell_mm);
    }
}

tg_status tg__rough_poses(GArray **out, const tg__target *target, tg__source source)
{
    *out = NULL;
    g_auto(rough) r = {.target = target, .poses = g_array_new(false, false, sizeof(tg__pose))};
    TG_TRY(find_keypoints(&r, source));
    if (r.scan->count && r.reference->count) {
        TG_TRY(tg__cloud_sample(&r.few, r.reference, NULL, GUESS_POINTS));
        TG_TRY(tg__cloud_sample(&r.more, r.reference, NULL, FIT_POINTS));
        TG_TRY(build_lookup(&r));
        TG_TRY(guess_by_ransac(&r));
        TG_TRY(guess_by_axes(&r));
        TG_TRY(tg__parallel("aligning", r.poses->len, fit_pose, &r));
        keep_best_distinct(&r, TG__ROUGH_POSES, DISTINCT_POSES);
    } else {
        /* The reference is too small to see: it goes to the middle. */
        tg__vec low, high;
        tg__points_bounds(&low, &high, source.cloud->points, source.cloud->count);
        tg__pose pose = {.to_reference = tg__translation(
                             tg__sub(tg__scale(tg__add(low, high), 0.5), target->centre))};
        g_array_append_val(r.poses, pose);
    }
    for (guint i = 0; i < r.poses->len; i++) {
        tg__pose *pose = &g_array_index(r.poses, tg__pose, i);
        pose->to_reference = tg__inverse(pose->to_reference);
        pose->spread_mm = SPREAD_CELLS * r.cell_mm;
    }
    *out = g_array_ref(r.poses);
    return TG_OK;
}
