/* The source's path and the materials that together explain the cone-beam artefact. */
#include "Segmentation/cone.h"

#include "Core/order.h"
#include "Geometry/transform.h"
#include "Segmentation/levels.h"

enum {
    PILOT_WIDTH = 112, /* steps across the first model, which tries every cone */
    MOST_WIDTH = 400,  /* and across the second; the work grows as their fourth power */
    LEAST_STEPS = 16,  /* along each axis */
    TRIED_CONES = 7,   /* each with two thirds of the slope of the one before */
    MOST_MOVES = 12,   /* of a search for the path */
    ROUNDS = 5,        /* of segmenting; more move a face by under 0.05 voxel */
    LAG = 2,           /* steps between the two values of a difference */
    MOST_PROBES = 2000 /* of level faces, and of the others */
};
/* Of the steepest ray: a cone of 30 degrees. The second model has this much to spare. */
static const double MOST_SLOPE = 0.27, SPARE_SLOPE = 1.3;
/* That ray rises by this many steps across a column, which then averages little away. */
static const double RISE_A_COLUMN = 0.7;
/* A column is clear if it holds less than this share of another material, this many sigma up and
 * down. */
static const float PURE_MARGIN = 0.03F;
static const double CLEAR_SIGMAS = 2;
/* Level faces are faint if, this many sigma to either side, they show this share of the contrast
 * less than the others do. Less moves no face by 0.05 voxel. */
static const double PROBE_SIGMAS = 3, LEAST_FADING = 0.02;
/* Of the squared differences, noise included. A model that explains less is left out: chance
 * explains none, and so faint an artefact is harmless. */
static const double LEAST_EXPLAINED = 0.04;
/* An insert's streaks swell those squares, while its own sheets can pass for material. */
static const double LEAST_EXPLAINED_WITH_INSERT = 0.005;
/* The first and the last stride of a search for the path, in each model, as shares of the distance
 * and of half the depth. The first spans half the step between the cones that were tried. */
static const double PILOT_STRIDES[] = {0.2, 0.1}, FINE_STRIDES[] = {0.04, 0.02};
/* Flat faces within the cone's angle of level give more than this, and all else less. */
static const double SMEARING_EXPLAINED = 0.35;
/* Shading is read over this share of the scan's width: further than a face is smeared. It tends to
 * none where that holds less than this many clear steps. */
static const float SHADING_REACH = 0.07F, SHADING_PRIOR = 0.1F;

typedef struct model {
    const tg__scan *scan;
    const tg__edge_survey *edges, *insert;
    double low, high; /* the grey values of the background and the first material */
    tg__cone *cone;
    tg__shadow_zone *zone;
    /* By columns, in units of the contrast: */
    float *grey, *filled; /* the scan, and its materials above the background */
    float *excess;        /* what the artefact and the shading add to the level of an edge */
    float *fading;        /* what the shading takes from the contrast */
    bool *is_clear;       /* from each step to LAG further on */
} model;

static void model_clear(model *m)
{
    tg__cone_free(m->cone);
    tg__shadow_zone_free(m->zone);
    g_free(m->grey);
    g_free(m->filled);
    g_free(m->excess);
    g_free(m->fading);
    g_free(m->is_clear);
    *m = (model){m->scan, m->edges, m->insert, m->low, .high = m->high};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(model, model_clear)

static bool level_faces_are_faint(const tg__scan *scan, const tg__edge_survey *edges)
{
    tg_transform to_index = tg__mm_to_index(scan->grid);
    const tg__cloud *cloud = edges->cloud;
    double sums[2] = {0}, counts[2] = {0};
    /* A large prime visits the points in no order of place. */
    for (size_t n = 0; n < cloud->count && MIN(counts[0], counts[1]) < MOST_PROBES; n++) {
        size_t i = n * 1000003 % cloud->count;
        tg__vec normal = tg__unit(tg__apply_to_direction(&to_index, tg__load(cloud->normals[i])));
        int is_level = fabs(normal.z) > 1 - MOST_SLOPE * MOST_SLOPE / 2;
        if (counts[is_level] == MOST_PROBES)
            continue;
        float places[2][3], values[2];
        for (int side = 0; side < 2; side++)
            tg__store(places[side],
                      tg__step(tg__apply(&to_index, tg__load(cloud->points[i])), normal,
                               (side ? PROBE_SIGMAS : -PROBE_SIGMAS) * edges->blur_voxels[0]));
        tg__volume_sample(values, scan->volume, places, 2);
        sums[is_level] += values[0] - values[1];
        counts[is_level]++;
    }
    return counts[0] > 0 && counts[1] > 0 &&
           sums[0] / counts[0] - sums[1] / counts[1] > LEAST_FADING * (edges->high - edges->low);
}

static tg_status fill_corrected(float *values, const tg__box *box, const void *payload)
{
    const model *m = payload;
    tg__field grey = tg__scan_values(m->scan);
    TG_TRY(grey.fill(values, box, grey.payload));
    tg__subtract_columns(values, box, &m->cone->columns, m->excess, m->cone->contrast);
    return TG_OK;
}

/* Each voxel's share of the materials, from its distance to their edges. */
TG_VECTORISED static tg_status fill_materials(float *values, const tg__box *box,
                                              const void *payload)
{
    const model *m = payload;
    TG_TRY(tg__smooth_box(values, &(tg__field){fill_corrected, m}, m->scan->grid, box,
                          m->edges->denoise_voxels));
    float contrast = m->cone->contrast, high = (float)m->high,
          step = m->insert ? (float)m->insert->high - high : contrast;
    float run = (float)tg__edge_run_voxels(m->edges), ratio = m->insert ? step / contrast : 0;
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++) {
        float first = 0.5F + (values[i] - high + contrast / 2) * (run / contrast),
              second = 0.5F + (values[i] - high - step / 2) * (run / step);
        values[i] = MAX(MIN(first, 1), 0) + ratio * MAX(MIN(second, 1), 0);
    }
    return TG_OK;
}

/* Of the scan less the excess so far. */
static tg_status segment(model *m)
{
    const tg__columns *columns = &m->cone->columns;
    TG_TRY(tg__average_columns(m->filled, columns, &(tg__field){fill_materials, m}));
    int depth = columns->size[2], reach = m->cone->reach;
#pragma omp parallel for
    for (size_t first = 0; first < tg__column_means(columns); first += depth)
        for (int z = 0, run = 0; z < depth; z++) {
            const float *at = m->filled + first + z;
            bool is_pure = fabsf(*at - (float)(*at > 0.5F)) < PURE_MARGIN;
            run = !is_pure ? 0 : run && fabsf(*at - at[-1]) < 0.5F ? run + 1 : 1;
            m->is_clear[first + z] = false;
            if (run > LAG + 2 * reach)
                m->is_clear[first + z - reach - LAG] = true;
        }
    float *object = m->excess; /* which has served its round */
    for (size_t i = 0, count = tg__column_means(columns); i < count; i++)
        object[i] = m->filled[i] * (1 - m->fading[i]);
    /* The shares already hold the blur of a voxel's own width. */
    double variance = pow(m->edges->blur_voxels[0], 2) - 1.0 / 12;
    tg__shadow_zone_transform(m->zone, object, variance / pow((double)columns->step, 2));
    return TG_OK;
}

/* Cupping moves the level between the materials, and a smeared face follows that far. So each is
 * read along a column, where it is clear, with weights that fall off exponentially. */
static tg_status find_excess(size_t row, void *payload)
{
    const model *m = payload;
    const tg__columns *c = &m->cone->columns;
    const float *artefact = m->cone->artefact;
    int depth = c->size[2];
    float kept = expf(-(float)c->step / (SHADING_REACH * (float)c->grid.size[0]));
    g_autofree float(*sums)[2][2] = NULL; /* of each material's values, and of their weights */
    TG_ALLOCATE(sums, depth);
    for (int x = 0; x < c->size[0]; x++) {
        size_t first = tg__column_place(c, x, (int64_t)row, 0);
        memset(sums, 0, depth * sizeof *sums);
        for (int way = 0; way < 2; way++) {
            float running[2][2] = {{0}};
            for (int n = 0; n < depth; n++) {
                size_t z = way ? depth - 1 - n : n, i = first + z;
                int material = m->filled[i] > 0.5F;
                if (m->is_clear[i]) {
                    running[material][0] += m->grey[i] - artefact[i] - (float)material;
                    running[material][1]++;
                }
                for (int k = 0; k < 4; k++)
                    sums[z][k / 2][k % 2] += running[k / 2][k % 2] *= kept;
            }
        }
        for (int z = 0; z < depth; z++) {
            float low = sums[z][0][0] / (sums[z][0][1] + SHADING_PRIOR),
                  high = sums[z][1][0] / (sums[z][1][1] + SHADING_PRIOR);
            m->excess[first + z] = artefact[first + z] + (low + high) / 2;
            m->fading[first + z] = low - high;
        }
    }
    return TG_OK;
}

/* Beside a smeared face the edge survey misreads both grey values. */
static tg_status read_grey_values(model *m)
{
    size_t count = tg__column_means(&m->cone->columns);
    g_autofree float *values = NULL, *weights = NULL;
    TG_ALLOCATE(values, count);
    TG_ALLOCATE(weights, count);
    float found[2];
    for (int material = 0; material < 2; material++) {
        for (size_t i = 0; i < count; i++) {
            values[i] = m->grey[i] - (float)material;
            weights[i] = m->is_clear[i] && (m->filled[i] > 0.5F) == material;
        }
        found[material] = (float)tg__quantile(values, weights, count, 0.5) * m->cone->contrast;
    }
    m->low += isnan(found[0]) ? 0 : found[0];
    m->high += isnan(found[1]) ? 0 : found[1];
    return TG_OK;
}

/* The squares that the artefact leaves in the differences along z, which shading hardly touches. */
static double misfit(const model *m)
{
    double sum = 0;
    const float *artefact = m->cone->artefact;
    for (size_t i = 0, count = tg__column_means(&m->cone->columns) - LAG; i < count; i++) {
        float left = m->grey[i + LAG] - m->grey[i] - artefact[i + LAG] + artefact[i];
        sum += m->is_clear[i] ? left * left : 0;
    }
    return sum;
}

static bool try_path(model *m, double *least, tg__source_path path)
{
    tg__shadow_zone_artefact(m->cone->artefact, m->zone, path);
    double left = misfit(m);
    if (!(left < *least))
        return false;
    *least = left;
    m->cone->path = path;
    return true;
}

/* A compass search. Gives the misfit. */
static double refine_path(model *m, const double strides[2])
{
    double least = INFINITY, stride = strides[0];
    try_path(m, &least, m->cone->path);
    for (int moves = 0; stride >= strides[1] && moves < MOST_MOVES; moves++) {
        bool has_moved = false;
        for (int of_middle = 0; of_middle < 2; of_middle++)
            for (int way = 1; way >= -1; way -= 2) {
                tg__source_path path = m->cone->path;
                path.distance *= of_middle ? 1 : exp(way * stride);
                path.middle += of_middle ? way * stride * m->cone->columns.size[2] / 2 : 0;
                if (try_path(m, &least, path)) {
                    has_moved = true;
                    break;
                }
            }
        stride /= has_moved ? 1 : 2;
    }
    return least;
}

static int64_t step_for(const tg_grid *grid, int64_t most_width)
{
    return (MAX(grid->size[0], grid->size[1]) - 1) / most_width + 1;
}

static tg_status start_model(model *m, int64_t step, double most_slope)
{
    const tg_grid *grid = m->scan->grid;
    model_clear(m);
    double cell = CLAMP(RISE_A_COLUMN / most_slope, 1, LEAST_STEPS / 2.0) * (double)step;
    tg__cone *cone = m->cone = g_new(tg__cone, 1);
    *cone = (tg__cone){
        .columns = tg__columns_over(grid, (int64_t)cell, step),
        .most_slope = most_slope,
        .reach = (int)ceil(CLEAR_SIGMAS * tg__smoothed_blur_voxels(m->edges, 0) / (double)step),
        .contrast = (float)(m->high - m->low)};
    size_t count = tg__column_means(&cone->columns);
    TG_ALLOCATE_ZEROS(cone->artefact, count);
    TG_ALLOCATE(m->grey, count);
    TG_ALLOCATE(m->filled, count);
    TG_ALLOCATE_ZEROS(m->excess, count);
    TG_ALLOCATE_ZEROS(m->fading, count);
    TG_ALLOCATE(m->is_clear, count);
    tg__field grey = tg__scan_values(m->scan);
    TG_TRY(tg__average_columns(m->grey, &cone->columns, &grey));
    for (size_t i = 0; i < count; i++)
        m->grey[i] = (m->grey[i] - (float)m->low) / cone->contrast;
    TG_TRY(tg__shadow_zone_new(&m->zone, &cone->columns, most_slope));
    return segment(m);
}

tg_status tg__fit_cone(tg__cone **out, const tg__scan *scan, const tg__edge_survey *edges,
                       const tg__edge_survey *insert, bool is_hardened)
{
    *out = NULL;
    const int64_t *size = scan->grid->size, rough = step_for(scan->grid, PILOT_WIDTH),
                  fine = step_for(scan->grid, MOST_WIDTH);
    if (MIN(size[0], MIN(size[1], size[2])) < LEAST_STEPS * rough ||
        !(insert || is_hardened || level_faces_are_faint(scan, edges)))
        return TG_OK;
    g_auto(model) m = {scan, edges, insert, edges->low, .high = edges->high};
    TG_TRY(start_model(&m, rough, MOST_SLOPE));
    double before = misfit(&m), least = INFINITY, half = m.cone->columns.size[2] / 2.0;
    for (int n = 0; n < TRIED_CONES; n++)
        try_path(&m, &least, (tg__source_path){half / MOST_SLOPE * pow(1.5, n), 0});
    least = refine_path(&m, PILOT_STRIDES);
    tg__source_path path = m.cone->path;
    if (!(least < (1 - (insert ? LEAST_EXPLAINED_WITH_INSERT : LEAST_EXPLAINED)) * before))
        return TG_OK;
    double slope = (half + fabs(path.middle)) / path.distance, ratio = (double)rough / (double)fine;
    TG_TRY(read_grey_values(&m));
    TG_TRY(start_model(&m, fine, MIN(SPARE_SLOPE * slope, MOST_SLOPE)));
    m.cone->path = (tg__source_path){path.distance * ratio, path.middle * ratio};
    for (int round = 1;; round++) {
        if (round == ROUNDS / 2)
            refine_path(&m, FINE_STRIDES);
        tg__shadow_zone_artefact(m.cone->artefact, m.zone, m.cone->path);
        if (round == ROUNDS)
            break;
        TG_TRY(tg__parallel(NULL, m.cone->columns.size[1], find_excess, &m));
        TG_TRY(segment(&m));
    }
    m.cone->smears_faces = least < (1 - SMEARING_EXPLAINED) * before;
    *out = g_steal_pointer(&m.cone);
    return TG_OK;
}
