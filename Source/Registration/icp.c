/* Point-to-plane ICP (Chen and Medioni, 1992) with Tukey's weights, annealed. An even offset of the
 * surface is fitted beside the pose, so that a part which is too large all over is centred. */
#include "Registration/rigid.h"

#include "Core/order.h"
#include "Registration/plane_fit.h"

enum {
    REFITS = 3, /* for each search, with the planes held */
    STRETCH_ROUNDS = 7,
    THREADED_POINTS = 4096,
    CHUNKS = 8
};
/* Tukey's weight ends at this many SD. */
static const double CUTOFF = 4.7;
/* The spread is read at this share of the area, so a quarter of it may be wrong by any amount. */
static const double SPREAD_SHARE = 0.75, SPREAD_SHARE_SD = 1.15;

/* The spread shrinks by this factor at most in a step, down to this many voxels. */
static const double ANNEALING = 0.6, LEAST_SPREAD_VOXELS = 0.01;
/* Relative to a direction that the planes hold fully: keeps one that they leave free still. */
static const double POSE_DAMPING = 1e-5, STRETCH_DAMPING = 1e-7;
/* The noisy normals of a scanned surface, off by 4 degrees, hold any direction this much. */
static const double LEAST_HOLD = 0.005;
/* A plane stands for its triangle over a slide of this many voxels. */
static const double PLANE_VOXELS = 0.25;
/* A match further off than this share of the diagonal is with some other face. */
static const double MOST_REACH_SHARE = 1.0 / 12;
/* Blur rounds an edge over this many voxels. A surface that falls away from its tangent plane by
 * more than this share of that distance has an edge there. */
static const double ROUNDED_VOXELS = 2.5, EDGE_FALL = 0.25;
/* Points are matched this many times as far as they get weight, as the pose moves between
 * matchings. */
static const double REACH_MARGIN = 1.3;
/* The fit has settled once a round keeps this share of the spread. */
static const double SETTLED_RATIO = 0.7;
/* Of the diagonal: how far a usual shrinkage moves a face. */
static const double WIDE_SHARE = 0.01;

/* The cloud at a pose, and the reference's plane under each point. */
typedef struct matches {
    tg__cloud *moved; /* with the planes' normals; the area is 0 where there is no plane */
    float *distances, *sizes;
} matches;

static void matches_clear(matches *m)
{
    tg__cloud_free(m->moved);
    g_free(m->distances);
    g_free(m->sizes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matches, matches_clear)

static tg_status match(matches *m, const tg__pose *pose, const tg__target *target,
                       const tg__cloud *cloud, double reach_mm)
{
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, cloud->count);
    TG_ALLOCATE(m->distances, cloud->count);
    TG_ALLOCATE(m->sizes, cloud->count);
    TG_TRY(tg__cloud_sample(&m->moved, cloud, NULL, cloud->count));
    tg__cloud_transform(m->moved, &pose->to_reference);
    TG_TRY(tg__search_closest(hits, target->search, m->moved->points, m->moved->normals,
                              cloud->count, reach_mm + fabs(pose->offset_mm)));
#pragma omp parallel for if (cloud->count > THREADED_POINTS)
    for (size_t i = 0; i < cloud->count; i++) {
        m->distances[i] = hits[i].distance;
        if (hits[i].triangle == TG__NO_TRIANGLE)
            m->moved->areas[i] = 0;
        else
            tg__store(m->moved->normals[i],
                      tg__unit(tg__area_normal(tg__search_mesh(target->search), hits[i].triangle)));
    }
    return TG_OK;
}

TG_INLINE void add_matches(tg__plane_fit *fit, int unknowns, const matches *m, const tg__pose *pose,
                           size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        double distance = m->distances[i] - pose->offset_mm,
               share = distance / (CUTOFF * pose->spread_mm);
        if (m->moved->areas[i] > 0 && fabs(share) < 1)
            tg__plane_fit_add(fit, unknowns, tg__load(m->moved->points[i]),
                              tg__load(m->moved->normals[i]), distance,
                              m->moved->areas[i] * (1 - share * share) * (1 - share * share));
    }
}

static tg__plane_fit fit_matches(int unknowns, const matches *m, const tg__pose *pose,
                                 const tg__target *target)
{
    tg__plane_fit parts[CHUNKS];
    size_t count = m->moved->count;
#pragma omp parallel for if (count > THREADED_POINTS)
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        tg__plane_fit part = {
            .unknowns = unknowns, .centre = target->centre, .radius = target->diagonal_mm / 2};
        tg__stretch own = tg__share_of(count, chunk, CHUNKS);
        if (unknowns == TG__WITH_STRETCH)
            add_matches(&part, TG__WITH_STRETCH, m, pose, own.from, own.to);
        else
            add_matches(&part, TG__WITH_OFFSET, m, pose, own.from, own.to);
        parts[chunk] = part;
    }
    for (int chunk = 1; chunk < CHUNKS; chunk++) {
        parts[0].weight += parts[chunk].weight;
        for (int i = 0; i < unknowns; i++)
            for (int j = 0; j <= TG__WITH_STRETCH; j++)
                parts[0].sums[i][j] += parts[chunk].sums[i][j];
    }
    return parts[0];
}

/* By steps, lest the fit close on the first few points that happen to agree. */
static void narrow_spread(tg__pose *pose, const matches *m, double voxel_mm)
{
    double spread =
        tg__quantile(m->sizes, m->moved->areas, m->moved->count, SPREAD_SHARE) / SPREAD_SHARE_SD;
    pose->spread_mm =
        fmax(fmax(spread, ANNEALING * pose->spread_mm), LEAST_SPREAD_VOXELS * voxel_mm);
}

/* One weighted fit. Returns in `travel_mm` about how far it moved the points. */
static tg_status refit(tg__pose *pose, double *travel_mm, matches *m, const tg__target *target,
                       double voxel_mm)
{
    double solution[TG__WITH_STRETCH];
    tg__plane_fit fit = fit_matches(TG__WITH_OFFSET, m, pose, target);
    TG_TRY(pose->keeps_free ? tg__plane_fit_solve_held(solution, &fit, LEAST_HOLD)
                            : tg__plane_fit_solve(solution, &fit, POSE_DAMPING));
    tg_transform move = tg__plane_fit_move(&fit, solution);
    pose->to_reference = tg__then(pose->to_reference, move);
    pose->offset_mm += solution[TG__RIGID];
    size_t matched = 0;
#pragma omp parallel for reduction(+ : matched) if (m->moved->count > THREADED_POINTS)
    for (size_t i = 0; i < m->moved->count; i++) {
        tg__vec before = tg__load(m->moved->points[i]), after = tg__apply(&move, before);
        tg__store(m->moved->points[i], after);
        m->distances[i] += (float)tg__dot(tg__sub(after, before), tg__load(m->moved->normals[i]));
        m->sizes[i] = fabsf(m->distances[i] - (float)pose->offset_mm);
        matched += m->sizes[i] < CUTOFF * pose->spread_mm;
    }
    pose->matched = matched;
    narrow_spread(pose, m, voxel_mm);
    *travel_mm +=
        tg__length(tg__load_doubles(solution)) + tg__length(tg__load_doubles(solution + 3));
    return TG_OK;
}

static double reach_of(const tg__pose *pose, const tg__target *target, double voxel_mm)
{
    return MAX(MIN(REACH_MARGIN * CUTOFF * pose->spread_mm, MOST_REACH_SHARE * target->diagonal_mm),
               2 * voxel_mm);
}

tg_status tg__refine_pose(tg__pose *pose, const tg__target *target, tg__source source, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        g_auto(matches) m = {0};
        double travel_mm = 0, spread_before = pose->spread_mm;
        TG_TRY(match(&m, pose, target, source.cloud, reach_of(pose, target, source.voxel_mm)));
        for (int n = 0; n < REFITS; n++)
            TG_TRY(refit(pose, &travel_mm, &m, target, source.voxel_mm));
        if (travel_mm < PLANE_VOXELS * source.voxel_mm &&
            pose->spread_mm > SETTLED_RATIO * spread_before)
            break;
    }
    return TG_OK;
}

tg_status tg__misfits(float *out, const tg__pose *pose, const tg__target *target,
                      const tg__cloud *cloud, double reach_mm)
{
    g_auto(matches) m = {0};
    TG_TRY(match(&m, pose, target, cloud, reach_mm));
    for (size_t i = 0; i < cloud->count; i++)
        out[i] = fabsf(m.distances[i] - (float)pose->offset_mm);
    return TG_OK;
}

double tg__area_on_reference(const float *misfits, const float *areas, size_t count,
                             double slack_mm)
{
    double area = 0;
    for (size_t i = 0; i < count; i++) {
        double square = (double)misfits[i] * misfits[i] / (slack_mm * slack_mm);
        area += areas[i] / (1 + square * square);
    }
    return area;
}

tg_status tg__explained_area(double *area, const tg__pose *pose, const tg__target *target,
                             const tg__cloud *cloud, double slack_mm)
{
    g_autofree float *misfits = NULL;
    TG_ALLOCATE(misfits, cloud->count);
    TG_TRY(tg__misfits(misfits, pose, target, cloud, 3 * slack_mm));
    *area = tg__area_on_reference(misfits, cloud->areas, cloud->count, slack_mm);
    return TG_OK;
}

/* Rounded edges would pass for an offset and a stretch that cancel, and so would noise, unless the
 * points are put on the reference. */
static tg_status drop_edges(matches *m, const tg__target *target, double reach_mm)
{
    size_t count = m->moved->count;
    g_autofree float(*around)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(around, 4 * count);
    TG_ALLOCATE(hits, 4 * count);
    for (size_t i = 0; i < count; i++) {
        tg__vec normal = tg__load(m->moved->normals[i]), across = tg__perpendicular(normal);
        tg__vec tangents[] = {across, tg__cross(normal, across)};
        tg__vec on_it = tg__step(tg__load(m->moved->points[i]), normal,
                                 m->moved->areas[i] > 0 ? -m->distances[i] : 0);
        tg__store(m->moved->points[i], on_it);
        for (int n = 0; n < 4; n++)
            tg__store(around[4 * i + n],
                      tg__step(on_it, tangents[n / 2], n % 2 ? reach_mm : -reach_mm));
    }
    TG_TRY(tg__search_closest(hits, target->search, around, NULL, 4 * count, EDGE_FALL * reach_mm));
    size_t clear = 0;
    for (size_t i = 0; i < count; i++) {
        for (int n = 1; n < 4; n++)
            hits[4 * i].distance += hits[4 * i + n].distance;
        clear += isfinite(hits[4 * i].distance);
    }
    /* A lattice is all edges. */
    for (size_t i = 0; clear > count / 10 && i < count; i++)
        m->moved->areas[i] *= isfinite(hits[4 * i].distance) != 0;
    return TG_OK;
}

tg_status tg__estimate_scale(double scale[3], const tg__pose *pose, const tg__target *target,
                             tg__source source)
{
    /* Faces that a stretch has moved are the point here, so the weights start wide. */
    tg__pose wide = {pose->to_reference,
                     .spread_mm = MAX(pose->spread_mm + fabs(pose->offset_mm),
                                      WIDE_SHARE * target->diagonal_mm / CUTOFF)};
    g_auto(matches) m = {0};
    TG_TRY(match(&m, &wide, target, source.cloud, reach_of(&wide, target, source.voxel_mm)));
    TG_TRY(drop_edges(&m, target, ROUNDED_VOXELS * source.voxel_mm + fabs(pose->offset_mm)));
    scale[0] = scale[1] = scale[2] = 1;
    for (int round = 0; round < STRETCH_ROUNDS; round++) {
        double solution[TG__WITH_STRETCH], row[TG__WITH_STRETCH];
        tg__plane_fit fit = fit_matches(TG__WITH_STRETCH, &m, &wide, target);
        TG_TRY(tg__plane_fit_solve(solution, &fit, STRETCH_DAMPING));
        for (size_t i = 0; i < m.moved->count; i++) {
            tg__plane_fit_row(row, &fit, tg__load(m.moved->points[i]),
                              tg__load(m.moved->normals[i]));
            for (int unknown = 0; unknown < TG__WITH_STRETCH; unknown++)
                m.distances[i] += (float)(row[unknown] * solution[unknown]);
            m.sizes[i] = fabsf(m.distances[i]);
        }
        narrow_spread(&wide, &m, source.voxel_mm);
        for (int axis = 0; axis < 3; axis++) {
            /* A stretch shows only where faces look both ways along its axis. */
            int stretch = TG__WITH_OFFSET + axis, shift = 3 + axis;
            double seen = fit.sums[stretch][stretch] -
                          pow(fit.sums[stretch][shift], 2) / fit.sums[shift][shift];
            scale[axis] += seen > 1e-3 * fit.weight ? solution[stretch] / fit.radius : NAN;
        }
    }
    return TG_OK;
}
