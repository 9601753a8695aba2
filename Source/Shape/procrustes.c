#include "Shape/pca.h"

enum {
    MOST_ROUNDS = 30
};
static const double settled_share_of_size = 1e-4;

typedef struct alignment {
    tg_transform *moves;
    float (*sets)[3], (*mean)[3];
    size_t count, point_count;
    bool scaled;
} alignment;

static tg__vec centre_of(float (*points)[3], size_t count)
{
    tg__vec sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = tg__add(sum, tg__load(points[i]));
    return tg__scale(sum, 1 / (double)count);
}

static double size_of(float (*points)[3], size_t count)
{
    tg__vec centre = centre_of(points, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        tg__vec offset = tg__sub(tg__load(points[i]), centre);
        squares += tg__dot(offset, offset);
    }
    return sqrt(squares);
}

tg_status tg__procrustes_fit(tg_transform *out, float (*points)[3], float (*mean)[3],
                             size_t point_count, bool scaled)
{
    TG_TRY(tg__rigid_fit(out, points, mean, point_count, false));
    if (!scaled)
        return TG_OK;
    double along = 0, squares = 0;
    for (size_t i = 0; i < point_count; i++) {
        along += tg__dot(tg__apply(out, tg__load(points[i])), tg__load(mean[i]));
        squares += tg__dot(tg__load(mean[i]), tg__load(mean[i]));
    }
    if (!(along > 0))
        return tg__fail(TG_ERROR_INPUT, "a shape has no extent, so it cannot be scaled");
    *out = tg__then(*out, tg__scaling(tg__scale(tg__vec_of(1, 1, 1), squares / along)));
    return TG_OK;
}

static tg_status fit_one(size_t index, void *payload)
{
    const alignment *a = payload;
    return tg__procrustes_fit(&a->moves[index], a->sets + index * a->point_count, a->mean,
                              a->point_count, a->scaled);
}

/* Returns how far the mean moved. */
static double update_mean(const alignment *a)
{
    double squares = 0;
    for (size_t i = 0; i < a->point_count; i++) {
        tg__vec sum = {0};
        for (size_t s = 0; s < a->count; s++)
            sum = tg__add(sum, tg__apply(&a->moves[s], tg__load(a->sets[s * a->point_count + i])));
        sum = tg__scale(sum, 1 / (double)a->count);
        tg__vec shift = tg__sub(sum, tg__load(a->mean[i]));
        squares += tg__dot(shift, shift);
        tg__store(a->mean[i], sum);
    }
    return sqrt(squares);
}

static void set_mean(const alignment *a, float (*points)[3], double size)
{
    tg__vec centre = centre_of(points, a->point_count);
    double factor = a->scaled ? size / size_of(points, a->point_count) : 1;
    for (size_t i = 0; i < a->point_count; i++)
        tg__store(a->mean[i], tg__scale(tg__sub(tg__load(points[i]), centre), factor));
}

tg_status tg__procrustes(tg_transform *moves, float (*sets)[3], size_t count, size_t point_count,
                         bool scaled)
{
    g_autofree tg_transform *own_moves = NULL;
    g_autofree float(*mean)[3] = NULL;
    TG_ALLOCATE(own_moves, count);
    TG_ALLOCATE(mean, point_count);
    alignment a = {moves ? moves : own_moves, sets, mean, count, point_count, scaled};
    double size = 0;
    for (size_t s = 0; s < count; s++)
        size += size_of(sets + s * point_count, point_count) / (double)count;

    for (int round = 0; round < MOST_ROUNDS; round++) {
        set_mean(&a, round ? mean : sets, size);
        TG_TRY(tg__parallel(NULL, count, fit_one, &a));
        if (update_mean(&a) <= settled_share_of_size * size)
            break;
    }
    for (size_t s = 0; s < count; s++)
        for (size_t i = s * point_count; i < (s + 1) * point_count; i++)
            tg__store(sets[i], tg__apply(&a.moves[s], tg__load(sets[i])));
    return TG_OK;
}
