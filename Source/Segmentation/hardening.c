#include "Segmentation/hardening_model.h"

#include "Segmentation/levels.h"

enum {
    PILOT_WIDTH = 48, /* pixels of the quick trial that spares a flat scan the rest */
    MOST_WIDTH = 400, /* pixels; the work grows as their fourth power */
    LEAST_PIXELS = 4, /* along each axis */
    MARGIN = 12,      /* voxels around the material, where streaks are fitted and removed */
    GUARD_STACKS = 3, /* that a gradient and a blur reach past the ends */
};
/* As shares of the longest ray: where each concave function is half way to its limit. */
static const float HALF_LENGTHS[CURVES - 1] = {0.05F, 0.25F, 1.2F};
/* In that share a pixel: where each function of the gradient turns from square to linear. The true
 * one turns where the attenuation changes by 1 within the blur: early beside a dense insert, and
 * hardly ever in one material. Too early a turn moves the surface outwards. */
static const float KNEES[2] = {0.1F, 2};
/* Where a ray grazes a flat face its length jumps within a pixel, and the gradient on this grid is
 * far too low. A jump shows as a peak in the gradient, which counts this many times over. */
static const float STEP_GAIN = 6;
/* A slanted ray runs no further along a level face than one over its slope. This share of that, as
 * a step on this grid, gives the edge terms their true size. */
static const double GRAZING_SHARE = 0.3;
/* The blur, in pixels, that projecting and reconstructing bring. */
static const double OWN_BLUR = 0.75;

static void model_clear(model *m)
{
    for (size_t i = 0; i < G_N_ELEMENTS(m->memory); i++)
        g_free(m->memory[i]);
    tg_volume_free(m->corrected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(model, model_clear)

static tg_status fill_pilot_slice(size_t z, void *payload)
{
    const model *m = payload;
    for (int y = 0; y < m->radon.height; y++)
        for (int x = 0; x < m->radon.width; x++) {
            int64_t voxel[3];
            voxel_of(voxel, m, x, y, (int)z);
            for (int n = 0, found = class_at(m, voxel); n < found; n++)
                *filled_at(m, n, x, y, (int)z) = 1;
        }
    return TG_OK;
}

/* One lane's slices, which follow each other. */
static tg_status fill_lane(size_t lane, void *payload)
{
    const model *m = payload;
    int first = (int)lane * m->stacks, last = MIN(first + m->stacks, m->depth), bin = m->binning;
    int batch = MAX(LANES / bin, 1);
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, m->pixels * bin * bin * bin * batch);
    for (int from = first; from < last; from += batch)
        for (int n = 0; n < m->materials; n++) {
            tg__box box = m->box;
            box.low[2] += from * bin;
            box.high[2] = m->box.low[2] + MIN(from + batch, last) * bin;
            TG_TRY(tg__fill_above_level(values, m->shapes, m->edges[n], &box));
            float gain = (float)tg__edge_run_voxels(m->edges[n]),
                  share = 1.0F / (float)(bin * bin * bin);
            const float *row = values;
            for (int z = 0; z < tg__box_width(&box, 2); z++)
                for (int y = 0; y < tg__box_width(&box, 1); y++) {
                    float *out = filled_at(m, n, 0, y / bin, from + z / bin);
                    for (int x = 0; x < m->radon.width; x++, out += LANES)
                        for (int i = 0; i < bin; i++, row++)
                            if (*row * gain > -0.5F)
                                *out += share * MIN(0.5F + *row * gain, 1);
                }
        }
    return TG_OK;
}

static tg_status project_stack(size_t stack, void *payload)
{
    const model *m = payload;
    for (int n = 0; n < m->materials; n++)
        tg__project(m->lengths[n] + stack * m->rays, m->filled[n] + stack * m->pixels, &m->radon);
    for (size_t ray = stack * m->rays; m->materials == 2 && ray < (stack + 1) * m->rays; ray++)
        m->lengths[0][ray] += m->lengths[1][ray] * (m->insert_ratio - 1);
    return TG_OK;
}

/* The slices before the first stack's and after the last's lie in the neighbouring lanes. */
static void fill_guards(tg__lanes *lengths, const model *m)
{
    tg__lanes *before = lengths - GUARD_STACKS * m->rays, *after = lengths + m->stacks * m->rays;
    const tg__lanes *last = after - GUARD_STACKS * m->rays;
    size_t most = (LANES - 1) * sizeof(float);
#pragma omp parallel for if (!m->is_pilot)
    for (size_t ray = 0; ray < GUARD_STACKS * m->rays; ray++) {
        memcpy((float *)&before[ray] + 1, &last[ray], most);
        memcpy(&after[ray], (const float *)&lengths[ray] + 1, most);
        before[ray][0] = lengths[ray % m->rays][0];
        after[ray][LANES - 1] = last[(GUARD_STACKS - 1) * m->rays + ray % m->rays][LANES - 1];
    }
}

static tg_status project(model *m)
{
    int size[3], binning = m->binning;
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = (int)(tg__box_width(&m->box, axis) / binning);
        m->box.high[axis] = m->box.low[axis] + size[axis] * binning;
    }
    m->radon = tg__radon_for(size[0], size[1]);
    m->depth = size[2];
    m->stacks = MAX((m->depth + LANES - 1) / LANES, GUARD_STACKS);
    m->pixels = (size_t)size[0] * size[1];
    m->rays = (size_t)m->radon.views * m->radon.bins;
    TG_TRY(tg__lanes_new(m->filled, m->memory, m->materials * m->stacks * m->pixels));
    size_t of_material = (m->stacks + 2 * GUARD_STACKS) * m->rays;
    TG_TRY(tg__lanes_new(m->lengths, m->memory + 1, m->materials * of_material));
    m->filled[1] = m->filled[0] + (m->materials - 1) * m->stacks * m->pixels;
    m->lengths[0] += GUARD_STACKS * m->rays;
    m->lengths[1] = m->lengths[0] + (m->materials - 1) * of_material;
    /* Lanes share cache lines, so each task takes slices of its own in turn. */
    TG_TRY(m->is_pilot ? tg__parallel(NULL, m->depth, fill_pilot_slice, m)
                       : tg__parallel("correcting", LANES, fill_lane, m));
    TG_TRY(tg__parallel(m->is_pilot ? NULL : "correcting", m->stacks, project_stack, m));
    for (int n = 0; n < m->materials; n++) {
        fill_guards(m->lengths[n], m);
        const float *lengths = (const float *)(m->lengths[n] + m->stacks / 2 * m->rays);
        float longest = 1;
        for (size_t i = 0; i < m->rays * LANES; i++)
            longest = MAX(longest, lengths[i]);
        m->per_longest[n] = 1 / longest;
    }
    return TG_OK;
}

/* The square of the gradient on the detector. */
TG_INLINE float steepness(const float *at, int64_t slice, float most_up)
{
    float across = at[LANES] - at[-LANES], up = at[slice] - at[-slice];
    return (across * across + MIN(up * up, most_up)) / 4;
}

/* Of the lengths, from the slice below to the one above. This model's rays are level, and would run
 * along the whole of a level face. */
static float most_square_rise(const model *m, int z)
{
    int64_t voxel[3];
    voxel_of(voxel, m, 0, 0, z);
    return m->cone && m->cone->smears_faces
               ? (float)pow(2 * GRAZING_SHARE / tg__cone_slope(m->cone, voxel[2]), 2)
               : INFINITY;
}

/* Adds the weighted functions of one length. */
TG_VECTORISED static void add_bases(float *restrict out, const model *m, int material, int stack,
                                    const float weights[OF_LENGTH], float linear, float share)
{
    const float *own = (const float *)(m->lengths[material] + stack * (int64_t)m->rays);
    float scale = m->per_longest[material];
    int64_t slice = (int64_t)m->rays * LANES;
    float most_ups[LANES];
    for (int lane = 0; lane < LANES; lane++)
        most_ups[lane] = most_square_rise(m, stack + lane * m->stacks);
    for (int64_t ray = 2 * LANES; ray < slice - 2 * LANES; ray += LANES)
#pragma GCC unroll 1
        for (int64_t i = ray; i < ray + LANES; i++) {
            const float *at = own + i, most_up = most_ups[i - ray];
            float length = *at * scale, sum = linear * length,
                  steep = steepness(at, slice, most_up);
            float peak = 4 * steep - steepness(at - LANES, slice, most_up) -
                         steepness(at + LANES, slice, most_up) -
                         steepness(at - slice, slice, most_up) -
                         steepness(at + slice, slice, most_up);
            float square = (steep + STEP_GAIN * MAX(peak, 0)) * scale * scale;
            sum -= weights[CURVES - 1] * length * length * length;
            for (int n = 0; n < CURVES - 1; n++)
                sum += weights[n] * length / (length + HALF_LENGTHS[n]);
            /* A hardened beam feels the edge less. */
            float hardened = HALF_LENGTHS[1] / (length + HALF_LENGTHS[1]);
            for (int n = 0; n < 2; n++) {
                float edge = sqrtf(square + KNEES[n] * KNEES[n]) - KNEES[n];
                sum -= edge * (weights[CURVES + 2 * n] + weights[CURVES + 2 * n + 1] * hardened);
            }
            out[i] += share * sum;
        }
}

tg_status tg__reconstruct_hardening(tg__lanes *slices, const model *m, int stack,
                                    const float *weights, const float linear[2], int step)
{
    g_autofree void *memory = NULL;
    tg__lanes *sinogram;
    TG_TRY(tg__lanes_new(&sinogram, &memory, m->rays));
    /* The scanner's blur comes after its concave functions. */
    const double *blur = m->edges[0]->blur_voxels;
    float along = (float)MIN(pow(blur[0] / m->binning, 2) / 2, 1.0 / 3),
          up = (float)MIN(pow(blur[2] / m->binning, 2) / 2, 1.0 / 3);
    for (int n = 0; n < m->materials; n++)
        for (int side = -1; side <= 1; side++)
            if (linear[n] != 0 ||
                !tg__all_zero(weights + n * OF_LENGTH, OF_LENGTH * sizeof *weights))
                add_bases((float *)sinogram, m, n, stack + side, weights + n * OF_LENGTH, linear[n],
                          side ? up : 1 - 2 * up);
    /* The insert hardens the beam for the first material. */
    for (size_t ray = 0; m->materials == 2 && ray < m->rays; ray++) {
        tg__lanes insert = m->lengths[1][stack * m->rays + ray],
                  first = m->lengths[0][stack * m->rays + ray] - insert * m->insert_ratio;
        insert *= m->per_longest[1];
        sinogram[ray] -= first * (m->per_longest[0] * weights[MOST_BASES - 1]) * insert /
                         (insert + HALF_LENGTHS[1]);
    }
    tg__lanes before = {0};
    for (size_t ray = 0; ray + 1 < m->rays; ray++) {
        tg__lanes own = sinogram[ray];
        sinogram[ray] = own * (1 - 2 * along) + (before + sinogram[ray + 1]) * along;
        before = own;
    }
    return tg__reconstruct(slices, sinogram, &m->radon, step);
}

/* The artefact takes the place of the first material's shares. */
static tg_status reconstruct_artefact(size_t stack, void *payload)
{
    const model *m = payload;
    return tg__reconstruct_hardening(m->filled[0] + stack * m->pixels, m, (int)stack, m->weights,
                                     m->linear, 1);
}

static tg_status subtract_from_slice(size_t slice, void *payload)
{
    const model *m = payload;
    const tg_grid *grid = m->scan->grid;
    int64_t z = m->box.low[2] + (int64_t)slice, width = tg__box_width(&m->box, 0);
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, width + m->radon.width);
    float *line = values + width, contrast = (float)(m->edges[0]->high - m->edges[0]->low);
    tg__between up = tg__bins_around(z - m->box.low[2], m->binning, m->depth);
    for (int64_t y = m->box.low[1]; y < m->box.high[1]; y++) {
        tg__between across = tg__bins_around(y - m->box.low[1], m->binning, m->radon.height);
        memset(line, 0, m->radon.width * sizeof *line);
        for (int corner = 0; corner < 4; corner++) {
            float weight = contrast * (corner & 1 ? across.share : 1 - across.share) *
                           (corner & 2 ? up.share : 1 - up.share);
            const float *in = filled_at(m, 0, 0, corner & 1 ? across.above : across.below,
                                        corner & 2 ? up.above : up.below);
            for (int x = 0; weight > 0 && x < m->radon.width; x++)
                line[x] += weight * in[x * LANES];
        }
        tg__run span = tg__scan_span(m->scan, y, z);
        int64_t from = MAX(span.from, m->box.low[0]), count = MIN(span.to, m->box.high[0]) - from;
        if (count <= 0)
            continue;
        tg__volume_load(values, m->corrected, tg__voxel_index(grid, from, y, z), count);
        for (int64_t x = 0; m->binning == 1 && x < count; x++)
            values[x] -= line[from - m->box.low[0] + x];
        for (int64_t x = 0; m->binning > 1 && x < count; x++) {
            tg__between along =
                tg__bins_around(from + x - m->box.low[0], m->binning, m->radon.width);
            values[x] -= line[along.below] + along.share * (line[along.above] - line[along.below]);
        }
        tg__volume_store(m->corrected, tg__voxel_index(grid, from, y, z), count, values);
    }
    return TG_OK;
}

/* Around the edges' points. Its binning is 0 if the scan does not suit the model. */
static model model_around(const tg__scan *scan, const tg__scan *shapes,
                          const tg__edge_survey *edges, const tg__edge_survey *insert,
                          const tg__cone *cone, int most_width)
{
    model m = {scan,
               shapes,
               {edges, insert},
               cone,
               .materials = insert ? 2 : 1,
               .is_pilot = most_width == PILOT_WIDTH};
    if (insert)
        m.insert_ratio = (float)((insert->high - edges->low) / (edges->high - edges->low));
    tg__vec low = {{INFINITY, INFINITY, INFINITY}}, high = tg__scale(low, -1);
    tg_transform to_index = tg__mm_to_index(scan->grid);
    tg__points_enclose(&low, &high, edges->cloud->points, edges->cloud->count, &to_index);
    for (int axis = 0; axis < 3; axis++) {
        m.box.low[axis] = (int64_t)low.at[axis];
        m.box.high[axis] = (int64_t)high.at[axis] + 1;
    }
    m.box = tg__box_grown(m.box, MARGIN, scan->grid);
    int64_t width = MAX(tg__box_width(&m.box, 0), tg__box_width(&m.box, 1));
    m.binning = (int)MAX((width + most_width - 1) / most_width,
                         (int64_t)(edges->blur_voxels[0] / OWN_BLUR + 0.1));
    for (int axis = 0; axis < 3; axis++)
        m.binning *= tg__box_width(&m.box, axis) >= LEAST_PIXELS * m.binning;
    m.binning *= fabs(scan->grid->spacing_mm[0] / scan->grid->spacing_mm[1] - 1) < 0.01;
    return m;
}

tg_status tg__estimate_hardening(tg__hardening *out, const tg__scan *scan,
                                 const tg__edge_survey *edges, const tg__edge_survey *insert,
                                 const tg__cone *cone)
{
    *out = (tg__hardening){0};
    g_auto(model) m = model_around(scan, scan, edges, insert, cone, PILOT_WIDTH);
    if (!m.binning)
        return TG_OK;
    TG_TRY(project(&m));
    return tg__fit_hardening(out, &m);
}

tg_status tg__correct_hardening(tg_volume **out, const tg__scan *scan, const tg__scan *shapes,
                                const tg__edge_survey *edges, const tg__edge_survey *insert,
                                const tg__cone *cone, bool roughly)
{
    *out = NULL;
    g_auto(model) m = model_around(scan, shapes, edges, insert, cone, MOST_WIDTH);
    if (!m.binning)
        return TG_OK;
    tg__hardening found;
    m.binning *= roughly ? 2 : 1;
    TG_TRY(project(&m));
    TG_TRY(tg__fit_hardening(&found, &m));
    if (found.strength == 0)
        return TG_OK;
    TG_TRY(tg__parallel("correcting", m.stacks, reconstruct_artefact, &m));
    TG_TRY(tg__scan_copy_voxels(&m.corrected, scan));
    TG_TRY(tg__parallel(NULL, tg__box_width(&m.box, 2), subtract_from_slice, &m));
    *out = g_steal_pointer(&m.corrected);
    return TG_OK;
}
