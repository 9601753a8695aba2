#include "Morphometry/pore_search.h"

#include "Core/order.h"
#include "Geometry/search.h"
#include "Morphometry/distance.h"

/* An edge's blur is under 1% of the contrast this many sigmas from it. */
static const double BAND_SIGMAS = 2.5;
/* Candidates are tested after smoothing by at least this sigma in voxels, and by more until the
 * noise is so small a share of the contrast that a full void stands 16 SD clear of it. */
static const double LEAST_SMOOTHING = 0.6, MOST_SMOOTHING = 3, SMOOTHED_NOISE = 1.0 / 16;
/* A voxel's own width blurs by 0.29; no scan is sharper than about this. */
static const double LEAST_BLUR_VOXELS = 0.4;
/* An insert denser by this many contrasts, as steel in resin or aluminium, draws streaks across the
 * whole part. Where they cross they look like pores of up to 0.35 of the contrast. */
static const double STREAKING_EXCESS = 3, STREAK_CONTRAST = 0.5;
/* What the removal of rings leaves reaches this many SD, as it has long tails. After smoothing it
 * grows no more within this radius, in voxels. */
static const double RING_SDS = 8.5, LEAST_RING_RADIUS = 0.7;
/* For each unit of their strength it adds up to so many voxels: usually, and at most. */
static const double USUAL_RING_VOXELS = 130, MOST_RING_VOXELS = 400;
/* Even rings too faint to measure leave spots of this share of the contrast, this near the axis. */
static const double SPOT_CONTRAST = 0.25, SPOT_VOXELS = 3;
enum {
    MARGIN_VOXELS = 8, /* kept around the part, for shells and smoothing */
    /* A pore with more voxels on its boundary is not taken to be convex. */
    MOST_CONVEX_BOUNDARY = 1000
};

typedef struct finding {
    tg__pore_search search;
    tg__row_run *runs;
    size_t *first_run; /* of each candidate */
    tg__candidate *candidates;
    size_t count;
    double pore_plateau;
    tg_mesh *outer_mesh;
    tg__search *outer;
    tg__pore *described; /* one for each candidate */
    tg__porosity *result;
} finding;

static void finding_clear(finding *f)
{
    tg__mask_free(f->search.cavities);
    tg__mask_free(f->search.outside);
    tg__mask_free(f->search.dark);
    tg__mask_free(f->search.bright);
    for (size_t i = 0; f->candidates && i < f->count; i++)
        tg__mask_free(f->candidates[i].shape);
    g_free(f->candidates);
    g_free(f->runs);
    g_free(f->first_run);
    g_free(f->described);
    tg__search_free(f->outer);
    tg_mesh_free(f->outer_mesh);
    tg__porosity_free(f->result);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(finding, finding_clear)

static tg_status choose_designed(tg__bodies *gaps, const tg__pore_search *search)
{
    g_autofree int64_t *within = NULL;
    TG_ALLOCATE_ZEROS(within, gaps->count);
    const int64_t *size = gaps->grid.size, *low = search->box.low;
    for (int64_t row = 0; row < size[1] * size[2]; row++)
        for (size_t run = gaps->first_run[row]; run < gaps->first_run[row + 1]; run++) {
            uint32_t body = gaps->body_of_run[run];
            for (int64_t x = gaps->runs[run].from; !gaps->chosen[body] && x < gaps->runs[run].to;
                 x++)
                within[body] += !tg__mask_get(search->part->designed, low[0] + x,
                                              low[1] + row % size[1], low[2] + row / size[1]);
        }
    for (size_t body = 0; body < gaps->count; body++)
        gaps->chosen[body] |= 2 * within[body] > gaps->voxels[body];
    return TG_OK;
}

/* `air` is all that is not material. */
static tg_status find_cavities(tg__pore_search *search, const tg__mask *air)
{
    g_autoptr(tg__bodies) gaps = NULL;
    TG_TRY(tg__bodies_find(&gaps, air));
    tg__bodies_choose_at_border(gaps);
    if (search->part->designed)
        TG_TRY(choose_designed(gaps, search));
    TG_TRY(tg__mask_copy(&search->outside, air));
    TG_TRY(tg__mask_new(&search->cavities, &air->grid));
    TG_TRY(tg__mask_new(&search->dark, &air->grid));
    if (memchr(gaps->chosen, false, gaps->count)) {
        tg__bodies_paint(search->outside, gaps);
        tg__mask_combine(search->cavities, TG__OR, air);
        tg__mask_combine(search->cavities, TG__AND_NOT, search->outside);
        tg__mask_combine(search->dark, TG__OR, search->cavities);
    }
    return tg__mask_new(&search->bright, &air->grid);
}

/* Uses up `air`. */
static tg_status screen(tg__pore_search *search, tg__mask *air)
{
    const tg__grey_part *part = search->part;
    const double *blur = part->blur_voxels;
    search->blur_voxels = fmax((blur[0] + blur[1] + blur[2]) / 3, LEAST_BLUR_VOXELS);
    search->band_voxels = (int)fmax(round(BAND_SIGMAS * search->blur_voxels), 2);
    search->level = 1;
    search->noise_sd = part->noise.sd / fabs(part->material - part->background);
    TG_TRY(tg__mask_grow(air, 0, search->band_voxels));
    tg__mask_invert(air);
    TG_TRY(tg__screen_for_pores(search, air));
    tg__noise noise = {search->noise_sd, part->noise.correlation};
    double sigma = LEAST_SMOOTHING;
    do {
        for (int axis = 0; axis < 3; axis++)
            search->smoothing_voxels[axis] = sigma;
        search->smoothed_noise_sd = tg__smoothed_noise(noise, search->smoothing_voxels);
    } while (search->smoothed_noise_sd > SMOOTHED_NOISE && (sigma += 0.1) < MOST_SMOOTHING);
    return TG_OK;
}

/* Gives each body of the dark and of the bright voxels its runs, in order of their rows. */
static tg_status list_candidates(finding *f)
{
    g_autoptr(tg__bodies) dark = NULL, bright = NULL;
    /* A mask's cavities are parted by a wall that meets only at its edges; grey values by none. */
    TG_TRY(f->search.part->grey.fill ? tg__bodies_find_diagonally(&dark, f->search.dark)
                                     : tg__bodies_find(&dark, f->search.dark));
    TG_TRY(tg__bodies_find_diagonally(&bright, f->search.bright));
    const tg__bodies *kinds[] = {dark, bright};
    int64_t height = dark->grid.size[1], rows = height * dark->grid.size[2];
    f->count = dark->count + bright->count;
    TG_ALLOCATE_ZEROS(f->candidates, f->count);
    TG_ALLOCATE_ZEROS(f->first_run, f->count + 2);
    TG_ALLOCATE(f->runs, dark->first_run[rows] + bright->first_run[rows]);
    for (int kind = 0; kind < 2; kind++)
        for (size_t run = 0; run < kinds[kind]->first_run[rows]; run++)
            f->first_run[kind * dark->count + kinds[kind]->body_of_run[run] + 2]++;
    for (size_t i = 0; i < f->count; i++) {
        f->first_run[i + 2] += f->first_run[i + 1];
        f->candidates[i].is_bright = i >= dark->count;
    }
    for (int kind = 0; kind < 2; kind++) {
        const tg__bodies *b = kinds[kind];
        for (int64_t row = 0; row < rows; row++)
            for (size_t run = b->first_run[row]; run < b->first_run[row + 1]; run++)
                f->runs[f->first_run[kind * dark->count + b->body_of_run[run] + 1]++] =
                    (tg__row_run){(int32_t)(row % height), (int32_t)(row / height), b->runs[run]};
    }
    return TG_OK;
}

static tg_status measure(size_t i, void *payload)
{
    finding *f = payload;
    return tg__measure_candidate(&f->candidates[i], &f->search, f->runs + f->first_run[i],
                                 f->first_run[i + 1] - f->first_run[i]);
}

/* Returns the peak that a candidate needs among streaks, or 0 if there are none. */
static double drop_streaks(finding *f)
{
    bool has_streaks = f->search.part->has_streaks;
    for (const tg__candidate *c = f->candidates; c < f->candidates + f->count; c++)
        has_streaks |= c->is_kept && c->is_bright && c->plateau > STREAKING_EXCESS;
    for (tg__candidate *c = f->candidates; has_streaks && c < f->candidates + f->count; c++)
        c->is_kept &= c->peak >= STREAK_CONTRAST;
    return has_streaks ? STREAK_CONTRAST : 0;
}

/* Rings are noise that grows towards the axis. They swing both ways, and so add up to little. */
static void drop_rings(finding *f, const tg_grid *grid)
{
    const tg__pore_search *search = &f->search;
    const tg__rings *rings = search->part->rings;
    tg__axis axis = rings ? rings->axis : tg__middle_axis(grid);
    double strength = rings ? rings->strength : 0,
           smoothed = tg__smoothed_noise((tg__noise){strength, 0}, search->smoothing_voxels);
    for (tg__candidate *c = f->candidates; c < f->candidates + f->count; c++) {
        float middle[2];
        for (int n = 0; n < 2; n++)
            middle[n] = (float)(2 * search->box.low[n] + c->box.low[n] + c->box.high[n] - 1) / 2;
        double radius = tg__from_axis(axis, middle[0], middle[1]),
               least = hypot(TG__SIGNIFICANT_SDS * search->smoothed_noise_sd,
                             RING_SDS * smoothed / sqrt(fmax(radius, LEAST_RING_RADIUS)));
        c->is_kept &= c->peak >= SPOT_CONTRAST || radius > SPOT_VOXELS;
        if (c->is_kept && c->peak < least && c->integral < MOST_RING_VOXELS * strength) {
            c->is_kept = false;
            c->is_doubtful = !c->is_bright && c->integral >= USUAL_RING_VOXELS * strength;
        }
    }
}

/* Beam hardening and scatter lift a pore's floor above the background, alike for all pores. */
static tg_status find_pore_plateau(finding *f)
{
    g_autofree float *plateaus = NULL;
    TG_ALLOCATE(plateaus, f->count);
    size_t count = 0;
    for (const tg__candidate *c = f->candidates; c < f->candidates + f->count; c++)
        if (c->is_kept && !c->is_bright && c->plateau > TG__VOID_CONTRAST)
            plateaus[count++] = (float)c->plateau;
    f->pore_plateau = count ? tg__quantile(plateaus, NULL, count, 0.5) : 1;
    return TG_OK;
}

static double voxels_of(const tg__candidate *c, const finding *f)
{
    if (c->is_counted)
        return c->integral;
    if (c->plateau > 0 || !c->is_bright)
        return c->integral / (c->plateau > 0 ? c->plateau : f->pore_plateau);
    /* A small inclusion's material is unknown. It is taken for the largest ball that has this
     * integral and this peak; under two sigmas across, size and density cannot be told apart. */
    const int enough_steps = 20;
    double sigma = hypot(f->search.blur_voxels, f->search.smoothing_voxels[0]);
    double voxels = c->integral / c->peak;
    for (int step = 0; step < enough_steps; step++)
        voxels =
            c->integral / c->peak * tg__ball_peak(fmax(cbrt(6 * voxels / G_PI), 2 * sigma), sigma);
    return voxels;
}

/* The area that one voxel face stands for: its own, foreshortened to the surface, whose normal
 * comes from the 36 voxels around the face. */
static double face_area_mm2(const tg__mask *shape, const int64_t voxel[3], int axis, int side)
{
    const double *spacing = shape->grid.spacing_mm;
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    tg__vec slope = {0};
    for (int layer = -1; layer < 3; layer++)
        for (int i = -1; i <= 1; i++)
            for (int j = -1; j <= 1; j++) {
                int64_t at[3];
                at[axis] = voxel[axis] + layer * side;
                at[u] = voxel[u] + i;
                at[v] = voxel[v] + j;
                if (!tg__mask_get(shape, at[0], at[1], at[2]))
                    continue;
                /* Binomial weights, with a difference along each axis in turn. */
                int depth_weight = layer == 0 || layer == 1 ? 3 : 1;
                slope.at[axis] +=
                    (layer < 1 ? 1 : -1) * (2 - abs(i)) * (2 - abs(j)) / spacing[axis];
                slope.at[u] += depth_weight * i * (2 - abs(j)) / spacing[u];
                slope.at[v] += depth_weight * j * (2 - abs(i)) / spacing[v];
            }
    double length = tg__length(slope);
    return spacing[u] * spacing[v] * (length > 0 ? fabs(slope.at[axis]) / length : 1);
}

/* The centres of the shape's outer faces, its area and its centre. */
static void trace_boundary(GArray *points, double *area_mm2, tg__vec *centre, const tg__mask *shape)
{
    tg_transform to_mm = tg__index_to_mm(&shape->grid);
    tg__vec sum = {0};
    *area_mm2 = 0;
    for (int64_t z = 0; z < shape->grid.size[2]; z++)
        for (int64_t y = 0; y < shape->grid.size[1]; y++)
            for (int64_t word = 0; word < shape->row_words; word++)
                for (uint64_t bits = tg__mask_row(shape, y, z)[word]; bits; bits &= bits - 1) {
                    int64_t voxel[] = {64 * word + __builtin_ctzll(bits), y, z};
                    sum = tg__add(sum, tg__vec_of(voxel[0], y, z));
                    for (int face = 0; face < 6; face++) {
                        int axis = face / 2, side = face % 2 * 2 - 1;
                        int64_t next[] = {voxel[0], y, z};
                        next[axis] += side;
                        if (tg__mask_get(shape, next[0], next[1], next[2]))
                            continue;
                        *area_mm2 += face_area_mm2(shape, voxel, axis, side);
                        tg__vec middle = tg__vec_of(voxel[0], y, z);
                        middle.at[axis] += side / 2.0;
                        float point[3];
                        tg__store(point, tg__apply(&to_mm, middle));
                        g_array_append_vals(points, point, 1);
                    }
                }
    *centre = tg__apply(&to_mm, tg__scale(sum, 1 / (double)tg__mask_count(shape)));
}

/* From the boundary `points` around `centre` to the surface. */
static tg_status least_distance(double *out, const tg__search *surface, tg__vec centre,
                                float (*points)[3], size_t count)
{
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, count);
    if (count > MOST_CONVEX_BOUNDARY) {
        TG_TRY(tg__search_closest(hits, surface, points, NULL, count, INFINITY));
        *out = INFINITY;
        for (size_t i = 0; i < count; i++)
            *out = fmin(*out, fabsf(hits[i].distance));
        return TG_OK;
    }
    /* A small pore's outermost voxel is a matter of chance, and its spread is not: a sphere or a
     * rod reaches the root of three times its variance. */
    float middle[1][3];
    tg__store(middle[0], centre);
    TG_TRY(tg__search_closest(hits, surface, middle, NULL, 1, INFINITY));
    tg__vec way = tg__sub(
        tg__closest_on_triangle(NULL, tg__search_mesh(surface), hits[0].triangle, centre), centre);
    tg__vec outward = tg__unit(way);
    double variance = 0;
    for (size_t i = 0; i < count; i++)
        variance += pow(tg__dot(tg__sub(tg__load(points[i]), centre), outward), 2) / (double)count;
    *out = tg__length(way) - sqrt(3 * variance);
    return TG_OK;
}

static tg_status describe(size_t i, void *payload)
{
    finding *f = payload;
    const tg__candidate *c = &f->candidates[i];
    tg__pore *pore = &f->described[i];
    if (!c->is_kept)
        return TG_OK;
    g_autoptr(GArray) boundary = g_array_new(false, false, sizeof(float[3]));
    double area_mm2, voxel_mm3 = tg__voxel_volume_mm3(&c->shape->grid);
    trace_boundary(boundary, &area_mm2, &pore->centre, c->shape);
    float(*points)[3] = (float(*)[3])boundary->data;
    /* Blur swells the shape of a small or flat pore. It is shrunk all round to the true volume. */
    double volume_mm3 = voxels_of(c, f) * voxel_mm3,
           shape_mm3 = (double)tg__mask_count(c->shape) * voxel_mm3;
    double swelling_mm = 3 * shape_mm3 / area_mm2 * (1 - cbrt(volume_mm3 / shape_mm3));
    /* The outermost faces lie up to half a voxel beyond the true boundary. */
    double overshoot_mm = 0.25 * tg__voxel_size_mm(&c->shape->grid);
    double length_mm = tg__greatest_diameter(points, boundary->len) - 2 * overshoot_mm;
    pore->greatest_diameter_mm = length_mm - 2 * swelling_mm;
    tg__pore_set_size(pore, volume_mm3, area_mm2 * pow(1 - 2 * swelling_mm / length_mm, 2));
    TG_TRY(least_distance(&pore->depth_mm, f->outer, pore->centre, points, boundary->len));
    pore->depth_mm = fmax(pore->depth_mm + swelling_mm, 0);
    pore->contrast = c->plateau > 0 ? c->plateau : c->peak;

    int64_t first[3];
    for (int axis = 0; axis < 3; axis++)
        first[axis] = f->search.box.low[axis] + c->box.low[axis];
    tg__mask_insert(c->is_bright ? f->result->inclusion_voxels : f->result->pore_voxels, c->shape,
                    first);
    return TG_OK;
}

static tg_status list_findings(finding *f, const tg__mask *filled)
{
    tg__porosity *result = f->result;
    size_t counts[2] = {0};
    for (const tg__candidate *c = f->candidates; c < f->candidates + f->count; c++) {
        counts[c->is_bright] += c->is_kept;
        if (!c->is_doubtful)
            continue;
        result->doubtful_count++;
        result->doubtful_width_mm = fmax(result->doubtful_width_mm, c->zone_width_mm);
        result->doubtful_volume_mm3 += c->zone_mm3;
    }
    TG_ALLOCATE(result->pores, counts[0]);
    TG_ALLOCATE(result->inclusions, counts[1]);
    if (counts[0] + counts[1] == 0)
        return TG_OK;
    if (counts[0])
        TG_TRY(tg__mask_new(&result->pore_voxels, &filled->grid));
    if (counts[1])
        TG_TRY(tg__mask_new(&result->inclusion_voxels, &filled->grid));
    TG_TRY(find_pore_plateau(f));
    TG_TRY(tg__isosurface(&f->outer_mesh, filled, NULL));
    TG_TRY(tg__search_new(&f->outer, f->outer_mesh));
    TG_ALLOCATE(f->described, f->count);
    TG_TRY(tg__parallel("pores: shapes", f->count, describe, f));
    for (size_t i = 0; i < f->count; i++)
        if (f->candidates[i].is_kept)
            *(f->candidates[i].is_bright ? &result->inclusions[result->inclusion_count++]
                                         : &result->pores[result->pore_count++]) = f->described[i];
    return TG_OK;
}

tg_status tg__find_pores(tg__porosity **out, tg__mask *mask, const tg__grey_part *part)
{
    *out = NULL;
    g_auto(finding) f = {.search.part = part, .result = g_new0(tg__porosity, 1)};
    tg__pore_search *search = &f.search;
    f.result->detection_limit_mm = f.result->skin_mm = NAN;
    tg__box bounds = tg__mask_bounds(mask, 0, mask->grid.size[2]);
    if (tg__box_voxels(&bounds)) {
        search->box = tg__box_grown(bounds, MARGIN_VOXELS, &mask->grid);
        g_autoptr(tg__mask) air = NULL;
        TG_TRY(tg__mask_crop(&air, mask, &search->box));
        tg__mask_invert(air);
        TG_TRY(find_cavities(search, air));
        if (part->grey.fill)
            TG_TRY(screen(search, air));
        TG_TRY(list_candidates(&f));
        TG_TRY(tg__parallel("pores: testing", f.count, measure, &f));
        if (part->grey.fill) {
            double voxel_mm = tg__voxel_size_mm(&mask->grid);
            drop_rings(&f, &mask->grid);
            f.result->detection_limit_mm =
                tg__pore_detection_limit(search, drop_streaks(&f)) * voxel_mm;
            f.result->skin_mm = search->band_voxels * voxel_mm;
        }
        tg__mask_insert(mask, search->cavities, search->box.low);
        TG_TRY(list_findings(&f, mask));
    }
    f.result->part_volume_mm3 = (double)tg__mask_count(mask) * tg__voxel_volume_mm3(&mask->grid);
    tg__porosity_sum_up(f.result);
    *out = g_steal_pointer(&f.result);
    return TG_OK;
}
