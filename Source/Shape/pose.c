/* Shapes of different people and sizes are matched as small clouds of points with normals, both
 * ways, from many starting poses. The matches then give the rotation between their spheres. */
#include "Shape/pose.h"

enum {
    POINTS = 512,           /* a power of two */
    MOST_CANDIDATES = 4096, /* likewise */
    FEW_POINTS = 96,
    AXIS_STARTS = 24,
    STARTS = 64,
    FINALISTS = 5,
    ROUGH_STEPS = 6,
    FINE_STEPS = 12
};

/* The length given to normals, in a shape's radii. */
static const double NORMAL_WEIGHT = 0.15;
static const double ALIKE_RADIANS = 0.5;
/* A nearly symmetric shape stays as it lies, unless another pose has a misfit this much lower. */
static const double AS_GOOD = 1.1;
/* In radii squared: about what two samplings of one shape differ by. It keeps a shape that is
 * matched with its own copy from seeming infinitely sure of its side. */
static const double SAMPLING_MISFIT = 1;

typedef struct cloud {
    float points[POINTS][3], normals[POINTS][3], on_sphere[POINTS][3];
    tg_transform axes;         /* the rotation from the cloud's frame to the subject's */
    tg_transform from_subject; /* the whole way back, with the shift and the scale */
} cloud;

typedef struct pose {
    tg_transform move;
    double misfit;
} pose;

static tg_status find_frame(tg_transform *frame, double variances[3], const tg_mesh *mesh)
{
    g_autofree float *areas = NULL;
    TG_ALLOCATE(areas, mesh->vertex_count);
    tg__vertex_measures(areas, NULL, mesh);
    return tg__principal_frame(frame, variances, mesh->vertices, areas, mesh->vertex_count);
}

static tg_transform turn_of(tg_transform t)
{
    t.m[0][3] = t.m[1][3] = t.m[2][3] = 0;
    return t;
}

/* Brings each candidate's squared gap to the chosen points up to date, and returns the widest. The
 * lowest bits of a gap carry its candidate through the maximum. */
TG_VECTORISED static size_t narrow_gaps(int32_t *gaps, float (*places)[MOST_CANDIDATES], int count,
                                        size_t chosen)
{
    float own[] = {places[0][chosen], places[1][chosen], places[2][chosen]};
    int32_t widest = 0;
    for (int i = 0; i < count; i++) {
        float square = 0;
        for (int axis = 0; axis < 3; axis++)
            square += (places[axis][i] - own[axis]) * (places[axis][i] - own[axis]);
        int32_t key;
        memcpy(&key, &square, sizeof key);
        gaps[i] = MIN(gaps[i], (key & -MOST_CANDIDATES) | i);
        widest = MAX(widest, gaps[i]);
    }
    return widest % MOST_CANDIDATES;
}

/* Each point is the farthest from those before it, so any first few cover the shape too. */
static tg_status make_cloud(cloud *c, const tg__shape *subject)
{
    const tg_mesh *mesh = subject->guide;
    g_autofree float(*normals)[3] = NULL;
    TG_ALLOCATE(normals, mesh->vertex_count);
    tg__vertex_measures(NULL, normals, mesh);
    tg_transform frame;
    double variances[3];
    TG_TRY(find_frame(&frame, variances, mesh));
    c->axes = turn_of(frame);
    tg_transform inwards = tg__inverse(frame);
    double scale = 1 / sqrt(variances[0] + variances[1] + variances[2]);

    c->from_subject = tg__then(inwards, tg__scaling(tg__vec_of(scale, scale, scale)));

    size_t count = MIN(mesh->vertex_count, MOST_CANDIDATES), next = 0;
    uint32_t vertices[MOST_CANDIDATES] = {0};
    int32_t gaps[MOST_CANDIDATES];
    float places[3][MOST_CANDIDATES];
    for (size_t i = 0; i < count; i++) {
        vertices[i] = i * mesh->vertex_count / count;
        gaps[i] = INT32_MAX;
        for (int axis = 0; axis < 3; axis++)
            places[axis][i] = mesh->vertices[vertices[i]][axis];
    }
    for (int p = 0; p < POINTS; p++) {
        uint32_t v = vertices[next];
        tg__vec chosen = tg__load(mesh->vertices[v]);
        tg__store(c->points[p], tg__scale(tg__apply(&inwards, chosen), scale));
        tg__store(c->normals[p],
                  tg__scale(tg__apply_to_direction(&inwards, tg__load(normals[v])), NORMAL_WEIGHT));
        tg__store(c->on_sphere[p], subject->sphere ? subject->sphere[v] : (tg__vec){0});
        next = narrow_gaps(gaps, places, (int)count, next);
    }
    return TG_OK;
}

/* Each key is a squared distance with the partner's number in its lowest bits. */
TG_VECTORISED static void find_partners(int32_t *restrict of_pattern, int32_t *restrict of_moved,
                                        const cloud *pattern, float (*moved)[POINTS], int count)
{
    for (int j = 0; j < count; j++)
        of_moved[j] = INT32_MAX;
    for (int i = 0; i < count; i++) {
        const float *p = pattern->points[i], *n = pattern->normals[i];
        float own[] = {p[0], p[1], p[2], n[0], n[1], n[2]};
        int32_t least = INT32_MAX;
        for (int j = 0; j < count; j++) {
            float square = 0;
            for (int k = 0; k < 6; k++)
                square += (moved[k][j] - own[k]) * (moved[k][j] - own[k]);
            int32_t key;
            memcpy(&key, &square, sizeof key);
            key &= -POINTS;
            least = MIN(least, key | j);
            of_moved[j] = MIN(of_moved[j], key | i);
        }
        of_pattern[i] = least;
    }
}

/* Sets 2 * count pairs of a point of `own` and a point of `pattern`, and the pose's misfit. */
static void match(int (*pairs)[2], pose *p, const cloud *own, const cloud *pattern, int count)
{
    float moved[6][POINTS];
    int32_t keys[2 * POINTS];
    for (int j = 0; j < count; j++) {
        tg__vec point = tg__apply(&p->move, tg__load(own->points[j]));
        tg__vec normal = tg__apply_to_direction(&p->move, tg__load(own->normals[j]));
        for (int axis = 0; axis < 3; axis++) {
            moved[axis][j] = (float)point.at[axis];
            moved[3 + axis][j] = (float)normal.at[axis];
        }
    }
    find_partners(keys + count, keys, pattern, moved, count);
    p->misfit = 0;
    for (int i = 0; i < 2 * count; i++) {
        float square;
        memcpy(&square, &keys[i], sizeof square);
        p->misfit += square;
        pairs[i][i >= count] = i % count;
        pairs[i][i < count] = keys[i] % POINTS;
    }
}

static tg_status fit_pairs(tg_transform *out, int (*pairs)[2], int count, const float (*own)[3],
                           const float (*pattern)[3])
{
    float from[2 * POINTS][3], to[2 * POINTS][3];
    for (int i = 0; i < count; i++) {
        memcpy(from[i], own[pairs[i][0]], sizeof *from);
        memcpy(to[i], pattern[pairs[i][1]], sizeof *to);
    }
    return tg__rigid_fit(out, from, to, count, false);
}

static tg_status improve(pose *p, const cloud *own, const cloud *pattern, int count, int steps)
{
    int pairs[2 * POINTS][2];
    for (int step = 0; step < steps; step++) {
        match(pairs, p, own, pattern, count);
        TG_TRY(fit_pairs(&p->move, pairs, 2 * count, own->points, pattern->points));
    }
    return TG_OK;
}

static tg_status sphere_rotation(tg_transform *out, pose *p, const cloud *own, const cloud *pattern)
{
    int pairs[2 * POINTS][2];
    match(pairs, p, own, pattern, POINTS);
    TG_TRY(fit_pairs(out, pairs, 2 * POINTS, own->on_sphere, pattern->on_sphere));
    *out = tg__inverse(turn_of(*out));
    return TG_OK;
}

/* Every way to lay the principal axes on each other; then others, for shapes with no clear axes. */
static tg_transform starting_turn(int index)
{
    tg__random random = tg__random_stream(0, index);
    if (index >= AXIS_STARTS)
        return tg__random_rotation(&random);
    tg__vec axes[3] = {0};
    int first = index / 8, second = (first + 1 + index / 4 % 2) % 3;
    axes[0].at[first] = index & 1 ? -1 : 1;
    axes[1].at[second] = index & 2 ? -1 : 1;
    axes[2] = tg__cross(axes[0], axes[1]);
    return tg__frame(axes, tg__vec_of(0, 0, 0));
}

static bool alike(const tg_transform *a, const tg_transform *b)
{
    double trace = 0;
    for (int i = 0; i < 9; i++)
        trace += a->m[i / 3][i % 3] * b->m[i / 3][i % 3];
    return trace > 1 + 2 * cos(ALIKE_RADIANS);
}

static tg_status search_poses(pose *best, const cloud *own, const cloud *pattern)
{
    pose poses[STARTS];
    for (int i = 0; i < STARTS; i++) {
        poses[i].move = starting_turn(i);
        TG_TRY(improve(&poses[i], own, pattern, FEW_POINTS, ROUGH_STEPS));
    }
    *best = (pose){poses[0].move, INFINITY};
    for (int round = 0; round < FINALISTS; round++) {
        pose finalist = poses[0];
        for (int i = 1; i < STARTS; i++)
            if (poses[i].misfit < finalist.misfit)
                finalist = poses[i];
        for (int i = 0; i < STARTS; i++)
            if (alike(&poses[i].move, &finalist.move))
                poses[i].misfit = INFINITY;
        TG_TRY(improve(&finalist, own, pattern, POINTS, FINE_STEPS));
        if (finalist.misfit < best->misfit)
            *best = finalist;
    }
    return TG_OK;
}

typedef struct pose_search {
    const tg__shape *subjects;
    cloud pattern;
    tg_transform *searched, *as_given;
    bool *lies_alike, *was_turned;
} pose_search;

static tg_status search_subject(size_t index, void *payload)
{
    pose_search *s = payload;
    cloud own;
    TG_TRY(make_cloud(&own, &s->subjects[index]));
    tg_transform unturned = tg__then(own.axes, tg__inverse(s->pattern.axes));
    pose best, given = {.move = unturned};
    TG_TRY(search_poses(&best, &own, &s->pattern));
    TG_TRY(improve(&given, &own, &s->pattern, POINTS, FINE_STEPS));
    s->lies_alike[index] = alike(&given.move, &unturned);
    s->was_turned[index] = !alike(&given.move, &best.move);
    TG_TRY(sphere_rotation(&s->searched[index], &best, &own, &s->pattern));
    return sphere_rotation(&s->as_given[index], &given, &own, &s->pattern);
}

tg_status tg__starting_rotations(tg_transform *searched, tg_transform *as_given, bool *differ,
                                 const tg__shape *subjects, size_t count, const tg__shape *pattern)
{
    g_autofree bool *flags = NULL;
    TG_ALLOCATE(flags, 2 * count);
    pose_search s = {.subjects = subjects,
                     .searched = searched,
                     .as_given = as_given,
                     .lies_alike = flags,
                     .was_turned = flags + count};
    TG_TRY(make_cloud(&s.pattern, pattern));
    TG_TRY(tg__parallel("poses", count, search_subject, &s));
    *differ = !memchr(s.lies_alike, false, count) && memchr(s.was_turned, true, count);
    return TG_OK;
}

static void mirror_cloud(cloud *c)
{
    for (int p = 0; p < POINTS; p++) {
        c->points[p][0] *= -1;
        c->normals[p][0] *= -1;
    }
}

typedef struct matching {
    const tg__shape *subjects;
    cloud pattern;
    tg_transform *poses;
    double *preferences;
} matching;

static tg_status pose_subject(size_t index, void *payload)
{
    const matching *m = payload;
    cloud own;
    TG_TRY(make_cloud(&own, &m->subjects[index]));
    pose best, given = {.move = tg__then(own.axes, tg__inverse(m->pattern.axes))};
    TG_TRY(search_poses(&best, &own, &m->pattern));
    TG_TRY(improve(&given, &own, &m->pattern, POINTS, FINE_STEPS));
    m->poses[index] = tg__then(
        tg__then(own.from_subject, given.misfit < AS_GOOD * best.misfit ? given.move : best.move),
        tg__inverse(m->pattern.from_subject));
    return TG_OK;
}

tg_status tg__find_poses(tg_transform *poses, const tg__shape *subjects, size_t count,
                         const tg__shape *pattern)
{
    matching m = {subjects, .poses = poses};
    TG_TRY(make_cloud(&m.pattern, pattern));
    return tg__parallel("poses", count, pose_subject, &m);
}

static tg_status compare_sides(size_t index, void *payload)
{
    const matching *m = payload;
    cloud own;
    pose as_it_is, mirrored;
    TG_TRY(make_cloud(&own, &m->subjects[index]));
    TG_TRY(search_poses(&as_it_is, &own, &m->pattern));
    mirror_cloud(&own);
    TG_TRY(search_poses(&mirrored, &own, &m->pattern));
    m->preferences[index] =
        log((mirrored.misfit + SAMPLING_MISFIT) / (as_it_is.misfit + SAMPLING_MISFIT));
    return TG_OK;
}

tg_status tg__side_preferences(double *out, const tg__shape *subjects, size_t count,
                               const tg__shape *pattern)
{
    matching m = {subjects, .preferences = out};
    TG_TRY(make_cloud(&m.pattern, pattern));
    return tg__parallel("sides", count, compare_sides, &m);
}

tg_status tg__typical_subject(size_t *index, const tg__shape *subjects, size_t count)
{
    g_autofree tg__vec *proportions = NULL;
    TG_ALLOCATE(proportions, count);
    for (size_t i = 0; i < count; i++) {
        tg_transform frame;
        TG_TRY(find_frame(&frame, proportions[i].at, subjects[i].guide));
        for (int axis = 0; axis < 3; axis++)
            proportions[i].at[axis] = sqrt(fabs(proportions[i].at[axis]));
        proportions[i] = tg__unit(proportions[i]);
    }
    double least = INFINITY;
    *index = 0;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t j = 0; j < count; j++)
            sum += tg__distance(proportions[i], proportions[j]);
        if (sum < least) {
            least = sum;
            *index = i;
        }
    }
    return TG_OK;
}
