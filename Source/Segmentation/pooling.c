#include "Segmentation/pooling.h"

#include "Eigen/dense.h"
#include "Geometry/mesh.h"

enum {
    TERMS = 10,
    TREND_POINTS = 4000
};

tg_status tg__pool_locally(tg_volume **out, tg__scattered data, const tg_grid *grid, double usual)
{
    g_autoptr(tg_volume) sums = NULL, weights = NULL, spread_weights = NULL;
    TG_TRY(tg_volume_new(&sums, grid, TG_FLOAT32));
    TG_TRY(tg_volume_new(&weights, grid, TG_FLOAT32));
    double total = 0;
    for (size_t i = 0; i < data.count; i++) {
        int64_t node[3];
        if (data.weights[i] == 0 || !tg__nearest_voxel(node, grid, tg__load(data.places[i]).at))
            continue;
        int64_t index = tg__voxel_index(grid, node[0], node[1], node[2]);
        ((float *)sums->voxels)[index] += data.weights[i] * (data.values[i] - (float)usual);
        ((float *)weights->voxels)[index] += data.weights[i];
        total += data.weights[i];
    }
    const double sigma[] = {1, 1, 1};
    tg__field of_sums = tg__volume_field(sums), of_weights = tg__volume_field(weights);
    TG_TRY(tg__smooth_volume(&spread_weights, &of_weights, grid, sigma, TG_FLOAT32));
    TG_TRY(tg__smooth_volume(out, &of_sums, grid, sigma, TG_FLOAT32));
    float *means = (*out)->voxels, *spread = spread_weights->voxels;
    float prior = (float)(1e-3 * total / (double)data.count + 1e-30);
    for (int64_t node = 0; node < tg__grid_voxels(grid); node++)
        means[node] = (float)usual + means[node] / (spread[node] + prior);
    return TG_OK;
}

typedef struct trend {
    tg__vec centre;
    double per_size, factors[TERMS];
} trend;

TG_INLINE void list_terms(double terms[TERMS], const trend *t, const float place[3])
{
    tg__vec p = tg__scale(tg__sub(tg__load(place), t->centre), t->per_size);
    memcpy(terms,
           (double[]){1, p.x, p.y, p.z, p.x * p.x, p.y * p.y, p.z * p.z, p.x * p.y, p.y * p.z,
                      p.z * p.x},
           TERMS * sizeof *terms);
}

TG_INLINE float trend_at(const trend *t, const float place[3])
{
    double terms[TERMS], sum = 0;
    list_terms(terms, t, place);
    for (int term = 0; term < TERMS; term++)
        sum += terms[term] * t->factors[term];
    return (float)sum;
}

static tg_status fit_trend(trend *t, tg__scattered data, double usual)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, data.places, data.count);
    *t = (trend){tg__scale(tg__add(low, high), 0.5), .per_size = 2 / (tg__distance(low, high) + 8)};
    double sums[TERMS][TERMS] = {0}, terms[TERMS];
    for (size_t i = 0; i < data.count; i += data.count / TREND_POINTS + 1) {
        list_terms(terms, t, data.places[i]);
        for (int row = 0; row < TERMS; row++) {
            for (int column = 0; column < TERMS; column++)
                sums[row][column] += data.weights[i] * terms[row] * terms[column];
            t->factors[row] += data.weights[i] * terms[row] * (data.values[i] - usual);
        }
    }
    /* What the places do not show, such as the slope across a plate, stays zero. */
    for (int term = TERMS - 1; term >= 0; term--)
        sums[term][term] += 1e-4 * sums[0][0] + 1e-30;
    TG_TRY(tgw_symmetric_solve(t->factors, (double *)sums, t->factors, TERMS, 1));
    t->factors[0] += usual;
    return TG_OK;
}

tg_status tg__pool_with_trend(tg__scattered data, float (*wanted)[3], const tg_grid *grid,
                              double usual)
{
    enum {
        CHUNK = 1024
    };
    trend t;
    g_autoptr(tg_volume) rest = NULL;
    TG_TRY(fit_trend(&t, data, usual));
#pragma omp parallel for
    for (size_t i = 0; i < data.count; i++)
        data.values[i] -= trend_at(&t, data.places[i]);
    TG_TRY(tg__pool_locally(&rest, data, grid, 0));
#pragma omp parallel for
    for (size_t first = 0; first < data.count; first += CHUNK) {
        size_t count = MIN(CHUNK, data.count - first);
        tg__volume_sample(data.values + first, rest, wanted + first, count);
        for (size_t i = first; i < first + count; i++)
            data.values[i] += trend_at(&t, wanted[i]);
    }
    return TG_OK;
}
