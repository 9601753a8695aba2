/* Slices onto an even, upright grid that keeps their own axes. */
#include "IO/Volumes/catalogue.h"

/* In voxels: slices placed this well are left alone. */
static const double CLOSE_ENOUGH = 0.02;
/* Gaps within this factor of one another are one spacing, rounded. */
static const double SAME_GAP_FACTOR = 1.05;
/* A gap nearer to two slices than to one has a slice missing. */
static const double MISSING_SLICE_GAPS = 1.5;
/* In gaps: positions that are rounded to about the gap itself stray by half of it. */
static const double MOST_ROUNDING_GAPS = 0.55;
/* Direction cosines are often written to four places. */
static const double LEAST_TILT = 1e-4;

enum {
    MOST_GROWTH = 256 /* in slices, by filling gaps */
};

typedef struct resampling {
    const tg_volume *from;
    tg_volume *to;
    const tg__slice_places *places;
    double corner_mm[2]; /* of the new grid, from the first slice's */
    bool is_tilted, is_even;
    float fill;
} resampling;

static double height(const tg__slice_places *places, int64_t slice)
{
    return places->offsets_mm[slice][2];
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The mean of the narrowest gaps that are more than a one-off, so that no run of slices is
 * thinned out. */
static tg_status usual_gap(double *out, const tg__slice_places *places, int64_t count)
{
    g_autofree double *gaps = NULL;
    TG_ALLOCATE(gaps, --count);
    for (int64_t k = 0; k < count; k++)
        gaps[k] = height(places, k + 1) - height(places, k);
    qsort(gaps, count, sizeof *gaps, compare_doubles);
    *out = gaps[0];
    for (int64_t first = 0, end = 0; first < count; first = end) {
        double sum = 0,
               widest = gaps[first] * SAME_GAP_FACTOR + fmin(places->rounding_mm, gaps[first] / 2);
        while (end < count && gaps[end] <= widest)
            sum += gaps[end++];
        if (end - first > 1) {
            *out = sum / (double)(end - first);
            break;
        }
    }
    return TG_OK;
}

/* Adds one row of a slice, moved in its plane, to `sums`. What it does not reach becomes NaN. */
TG_VECTORISED static void add_row(float *restrict sums, float *restrict spare,
                                  const resampling *job, int64_t slice, int64_t row, float weight)
{
    const tg_grid *grid = &job->from->grid;
    int64_t whole[2], width = job->to->grid.size[0];
    float part[2];
    for (int axis = 0; axis < 2; axis++) {
        double offset = job->is_tilted ? job->places->offsets_mm[slice][axis] : 0;
        double shift = (job->corner_mm[axis] - offset) / grid->spacing_mm[axis];
        if (job->places->is_mask || fabs(shift - rint(shift)) < CLOSE_ENOUGH)
            shift = rint(shift);
        whole[axis] = (int64_t)floor(shift);
        part[axis] = (float)(shift - floor(shift));
    }
    int64_t next = part[0] > 0, first = CLAMP(-whole[0], 0, width);
    int64_t end = CLAMP(grid->size[0] - next - whole[0], first, width);
    float padding = (float)job->from->padding_value;
    for (int down = 0; down <= (part[1] > 0); down++) {
        int64_t y = row + whole[1] + down;
        float share = weight * (down ? part[1] : 1 - part[1]);
        if (y < 0 || y >= grid->size[1]) {
            end = first;
            break;
        }
        tg__volume_load(spare, job->from, tg__voxel_index(grid, 0, y, slice), grid->size[0]);
        for (int64_t x = 0; x < grid->size[0] && spare[x] == padding; x++)
            spare[x] = NAN;
        for (int64_t x = grid->size[0] - 1; x >= 0 && spare[x] == padding; x--)
            spare[x] = NAN;
        for (int64_t x = first; x < end; x++)
            sums[x] += share *
                       (spare[x + whole[0]] * (1 - part[0]) + spare[x + whole[0] + next] * part[0]);
    }
    for (int64_t x = 0; x < first; x++)
        sums[x] = NAN;
    for (int64_t x = end; x < width; x++)
        sums[x] = NAN;
}

/* The slice at or below new slice `k`, and how far `k` is towards the next. */
static int64_t locate(double *part, const resampling *job, int64_t k)
{
    double step = job->to->grid.spacing_mm[2], wanted = (double)k * step;
    double near = fmax(CLOSE_ENOUGH * step, fmin(job->places->rounding_mm, step / 4));
    int64_t low = 0, last = job->from->grid.size[2] - 1;
    *part = 0;
    if (job->is_even)
        return k;
    for (int64_t high = last; low < high;) {
        int64_t middle = (low + high + 1) / 2;
        if (height(job->places, middle) <= wanted + near)
            low = middle;
        else
            high = middle - 1;
    }
    if (low < last && wanted - height(job->places, low) > near)
        *part = (wanted - height(job->places, low)) /
                (height(job->places, low + 1) - height(job->places, low));
    return low;
}

static tg_status resample_slice(size_t k, void *payload)
{
    const resampling *job = payload;
    const tg_grid *grid = &job->to->grid;
    g_autofree float *sums = NULL;
    TG_ALLOCATE(sums, 2 * grid->size[0]);
    double part;
    int64_t below = locate(&part, job, (int64_t)k);
    if (part > 0) {
        double gap = height(job->places, below + 1) - height(job->places, below);
        job->to->slice_is_interpolated[k] =
            gap > MISSING_SLICE_GAPS * fmax(grid->spacing_mm[2], job->places->thickness_mm);
    }
    for (int64_t row = 0; row < grid->size[1]; row++) {
        memset(sums, 0, grid->size[0] * sizeof *sums);
        for (int up = 0; up <= (part > 0); up++)
            add_row(sums, sums + grid->size[0], job, below + up, row, up ? part : 1 - part);
        for (int64_t x = 0; x < grid->size[0]; x++)
            sums[x] = isnan(sums[x]) ? job->fill : sums[x];
        tg__volume_store(job->to, tg__voxel_index(grid, 0, row, (int64_t)k), grid->size[0], sums);
    }
    return TG_OK;
}

/* Widens the grid to hold every slice where it lies. */
static void cover_slices(tg_grid *grid, resampling *job)
{
    for (int axis = 0; axis < 2; axis++) {
        double low = 0, high = 0, step = grid->spacing_mm[axis];
        for (int64_t k = 0; k < job->from->grid.size[2]; k++) {
            low = fmin(low, floor(job->places->offsets_mm[k][axis] / step + CLOSE_ENOUGH));
            high = fmax(high, ceil(job->places->offsets_mm[k][axis] / step - CLOSE_ENOUGH));
        }
        grid->size[axis] += (int64_t)fmin(high - low, INT32_MAX);
        job->corner_mm[axis] = low * step;
        for (int row = 0; row < 3; row++)
            grid->origin_mm[row] += grid->direction[row][axis] * low * step;
    }
}

/* Voxels that no slice reaches get the padding value, or one just below all others. */
static tg_voxel_type choose_fill(resampling *job)
{
    tg_voxel_type type = job->from->type;
    double low, high;
    tg__voxels_range(&low, &high, job->from);
    if (job->places->is_mask || !job->is_tilted || job->from->padding_value == low) {
        job->fill = job->places->is_mask ? 0 : (float)job->from->padding_value;
        return type;
    }
    job->fill = type == TG_FLOAT32 ? nextafterf(low, -INFINITY) : (float)fmax(low - 1, -0x1p31);
    bool is_unsigned = type == TG_UINT8 || type == TG_UINT16;
    if (type < TG_INT32 && job->fill < (is_unsigned ? 0 : INT16_MIN))
        return is_unsigned && high <= INT16_MAX ? TG_INT16 : TG_INT32;
    return type;
}

static void describe(tg_volume *volume, const resampling *job)
{
    int64_t last = job->from->grid.size[2] - 1, missing = 0;
    const double *end = job->places->offsets_mm[last];
    if (job->is_tilted) {
        volume->tilt_degrees = atan2(hypot(end[0], end[1]), end[2]) * 180 / G_PI;
        tg__volume_note(volume,
                        "the slices are sheared, as by a gantry tilt of %.1f degrees, and "
                        "were resampled to where they lie",
                        volume->tilt_degrees);
    }
    double least = INFINITY, most = 0;
    for (int64_t k = 0; k < last; k++) {
        least = fmin(least, height(job->places, k + 1) - height(job->places, k));
        most = fmax(most, height(job->places, k + 1) - height(job->places, k));
    }
    for (int64_t k = 0; k < volume->grid.size[2]; k++)
        missing += volume->slice_is_interpolated[k];
    if (!job->is_even)
        tg__volume_note(volume,
                        "the gaps between slices are uneven, from %.4g to %.4g mm, and were "
                        "resampled to %.4g mm",
                        least, most, volume->grid.spacing_mm[2]);
    if (missing)
        tg__volume_note(volume, "slices are missing: %d of the %d were interpolated across a gap",
                        (int)missing, (int)volume->grid.size[2]);
    else
        g_clear_pointer(&volume->slice_is_interpolated, g_free);
}

static void judge(resampling *job, double mean_gap)
{
    const tg__slice_places *places = job->places;
    const tg_grid *grid = &job->from->grid;
    double allowed =
        fmax(CLOSE_ENOUGH * mean_gap, fmin(places->rounding_mm, MOST_ROUNDING_GAPS * mean_gap));
    job->is_even = true;
    for (int64_t k = 0; k < grid->size[2]; k++) {
        job->is_even = job->is_even && fabs(height(places, k) - (double)k * mean_gap) <= allowed;
        for (int axis = 0; axis < 2; axis++)
            job->is_tilted =
                job->is_tilted || fabs(places->offsets_mm[k][axis]) >
                                      CLOSE_ENOUGH * grid->spacing_mm[axis] +
                                          LEAST_TILT * height(places, k) +
                                          fmin(places->rounding_mm, grid->spacing_mm[axis] / 2);
    }
}

static tg_status plan(tg_grid *grid, resampling *job)
{
    int64_t count = grid->size[2];
    job->is_even = true;
    if (count < 2)
        return TG_OK;
    double extent = height(job->places, count - 1);
    judge(job, grid->spacing_mm[2] = extent / (double)(count - 1));
    if (!job->is_even) {
        double gap;
        TG_TRY(usual_gap(&gap, job->places, count));
        if (extent / gap > MOST_GROWTH * (double)count)
            return tg__fail(TG_ERROR_INPUT,
                            "%d slices, some %g mm apart, span %g mm; remove those "
                            "whose positions are astray",
                            (int)count, gap, extent);
        grid->size[2] = (int64_t)rint(extent / gap) + 1;
        grid->spacing_mm[2] = extent / (double)(grid->size[2] - 1);
    }
    if (job->is_tilted)
        cover_slices(grid, job);
    return TG_OK;
}

tg_status tg__slices_grid(tg_grid *grid, const tg__slice_places *places)
{
    return plan(grid, &(resampling){.from = &(tg_volume){.grid = *grid}, .places = places});
}

tg_status tg__slices_place(tg_volume **volume, const tg__slice_places *places)
{
    tg_volume *from = *volume;
    tg_grid grid = from->grid;
    resampling job = {.from = from, .places = places};
    TG_TRY(plan(&grid, &job));
    if (job.is_even && !job.is_tilted) {
        from->grid = grid;
        return TG_OK;
    }
    g_autoptr(tg_volume) to = NULL;
    TG_TRY(tg__voxels_new(&to, &grid, choose_fill(&job)));
    TG_ALLOCATE_ZEROS(to->slice_is_interpolated, grid.size[2]);
    job.to = to;
    TG_TRY(tg__parallel("resampling", grid.size[2], resample_slice, &job));
    to->padding_value = places->is_mask ? NAN : job.fill;
    to->notes = g_steal_pointer(&from->notes);
    to->identifiers = g_steal_pointer(&from->identifiers);
    describe(to, &job);
    tg_volume_free(from);
    *volume = g_steal_pointer(&to);
    return TG_OK;
}
