#include "Segmentation/scan.h"

#include "Core/libraries.h"
#include "Core/order.h"
#include "Geometry/transform.h"

enum {
    HISTOGRAM_SAMPLES = 1 << 22,
    NOISE_SAMPLES = 1 << 16,
    NOISE_LAG = 5, /* past the reach of a reconstruction kernel */
    FULL_OVERVIEW_VOXELS = 1 << 24,
    MOST_BINNING = 4
};
static const double CLEAR_CONTRAST_TO_NOISE = 12;
/* Differences of over this many times their 60% quantile, or 2.95 SD, are edges. A normal
 * distribution that is cut there keeps the last share of its SD. */
static const double NOISE_CUT = 3.5, NOISE_QUANTILE = 0.6, CUT_SD = 0.985;
/* Of the voxels, at each end of the histogram: a part is more, and stray values are fewer. */
static const double TAIL_SHARE = 1e-4;
/* Even a well-filled field has this share of background. */
static const double BACKGROUND_QUANTILE = 0.1;

static tg_status fill_values(float *values, const tg__box *box, const void *payload)
{
    const tg__scan *scan = payload;
    tg__field whole = tg__volume_field(scan->volume);
    TG_TRY(whole.fill(values, box, whole.payload));
    for (int64_t z = box->low[2]; scan->spans && z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++, values += tg__box_width(box, 0)) {
            tg__run span = scan->spans[y + z * scan->grid->size[1]];
            for (int64_t x = box->low[0]; x < MIN(span.from, box->high[0]); x++)
                values[x - box->low[0]] = scan->filler;
            for (int64_t x = MAX(span.to, box->low[0]); x < box->high[0]; x++)
                values[x - box->low[0]] = scan->filler;
        }
    return TG_OK;
}

tg__field tg__scan_values(const tg__scan *scan)
{
    return (tg__field){fill_values, scan};
}

typedef struct differences {
    const float *values;
    size_t count;
    double sds[2]; /* between neighbours, and NOISE_LAG apart */
} differences;

/* The SD of one value, from differences. Those across an edge are trimmed off. */
static tg_status difference_sd(size_t is_far, void *payload)
{
    differences *d = payload;
    const float *values = d->values;
    size_t count = d->count, lag = is_far ? NOISE_LAG : 1;
    size_t stride = count / NOISE_SAMPLES + 1, used = 0, kept = 0;
    g_autofree float *sizes = NULL;
    TG_ALLOCATE(sizes, NOISE_SAMPLES);
    for (size_t i = lag; i < count; i += stride)
        sizes[used++] = fabsf(values[i] - values[i - lag]);
    double limit = NOISE_CUT * tg__quantile(sizes, NULL, used, NOISE_QUANTILE), sum = 0;
    for (size_t i = 0; i < used; i++)
        if (sizes[i] <= limit) {
            sum += (double)sizes[i] * sizes[i];
            kept++;
        }
    d->sds[is_far] = kept ? sqrt(sum / (double)kept / 2) / CUT_SD : 0;
    return TG_OK;
}

typedef struct sampled_row {
    int64_t first, count;
    size_t place; /* among the samples */
} sampled_row;

/* From randomly chosen rows of `volume`, which is the scan averaged over `binning`. */
static tg_status survey(tg__histogram *histogram, tg__noise *noise, const tg__scan *scan,
                        const tg_volume *volume, const int binning[3])
{
    const int64_t *size = volume->grid.size;
    int64_t in_field =
        tg__grid_voxels(scan->grid) - (scan->outside ? tg__mask_count(scan->outside) : 0);
    double share =
        (double)HISTOGRAM_SAMPLES * binning[0] * binning[1] * binning[2] / (double)in_field;
    size_t room = HISTOGRAM_SAMPLES + 64 * size[0], count = 0;
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, MIN(room, (size_t)tg__grid_voxels(&volume->grid)));
    tg__random random = tg__random_stream(0, 0);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(sampled_row));
    double owed = 0;
    for (int64_t row = 0; row < size[1] * size[2] && count + size[0] <= room; row++) {
        if ((owed += MIN(share, 1)) < tg__random_uniform(&random))
            continue;
        owed -= 1;
        tg__run span = {0, (int32_t)size[0]};
        if (scan->spans) {
            span = scan->spans[row % size[1] * binning[1] +
                               row / size[1] * binning[2] * scan->grid->size[1]];
            span = (tg__run){(span.from + binning[0] - 1) / binning[0], span.to / binning[0]};
        }
        sampled_row chosen = {row * size[0] + span.from, MAX(span.to - span.from, 0), count};
        g_array_append_val(rows, chosen);
        count += chosen.count;
    }
#pragma omp parallel for
    for (guint i = 0; i < rows->len; i++) {
        const sampled_row *row = &g_array_index(rows, sampled_row, i);
        tg__volume_load(values + row->place, volume, row->first, row->count);
    }
    tg__histogram_of(histogram, values, count, volume->type != TG_FLOAT32);
    differences found = {values, count, {0}};
    TG_TRY(tg__parallel(NULL, 2, difference_sd, &found));
    double near_sd = found.sds[0];
    /* In a scan full of fine structure the far differences measure that, not the noise. */
    noise->sd = MIN(found.sds[1], 2 * near_sd);
    noise->correlation = noise->sd > near_sd ? 1 - pow(near_sd / noise->sd, 2) : 0;
    return TG_OK;
}

TG_VECTORISED static void average_rows(float *restrict out, float *restrict rows, int64_t row_count,
                                       int64_t width, int binning)
{
    for (int64_t row = 1; row < row_count; row++)
        for (int64_t x = 0; x < width * binning; x++)
            rows[x] += rows[row * width * binning + x];
    float scale = 1.0F / (float)(row_count * binning);
    for (int64_t x = 0; binning == 2 && x < width; x++)
        out[x] = (rows[2 * x] + rows[2 * x + 1]) * scale;
    for (int64_t x = 0; binning != 2 && x < width; x++) {
        out[x] = 0;
        for (int i = 0; i < binning; i++)
            out[x] += rows[x * binning + i] * scale;
    }
}

static tg_status average_slice(size_t z, void *payload)
{
    const tg__scan *scan = payload;
    /* Otsu's levels come next, and no thread need wait for ITK then. */
    if (z == 0)
        TG_TRY(tg__library_load(TG__ITK));
    const int *bin = scan->binning;
    const tg_grid *grid = &scan->owned_overview->grid;
    int64_t width = grid->size[0];
    g_autofree float *line = NULL;
    TG_ALLOCATE(line, width * (1 + bin[0] * bin[1] * bin[2]));
    for (int64_t y = 0; y < grid->size[1]; y++) {
        tg__box box = {{0, y * bin[1], z * bin[2]},
                       {width * bin[0], (y + 1) * bin[1], (z + 1) * bin[2]}};
        TG_TRY(fill_values(line + width, &box, scan));
        average_rows(line, line + width, bin[1] * bin[2], width, bin[0]);
        tg__volume_store(scan->owned_overview, tg__voxel_index(grid, 0, y, z), width, line);
    }
    return TG_OK;
}

/* Axes whose voxels are already long are averaged less. */
static tg_status make_overview(tg__scan *scan, int binning)
{
    tg_grid grid = *scan->grid;
    double finest = tg__finest_spacing_mm(&grid);
    tg__vec first_centre;
    for (int axis = 0; axis < 3; axis++) {
        int64_t wanted = lround(binning * finest / grid.spacing_mm[axis]);
        scan->binning[axis] = (int)MAX(MIN(wanted, grid.size[axis] / 8), 1);
        grid.size[axis] /= scan->binning[axis];
        grid.spacing_mm[axis] *= scan->binning[axis];
        first_centre.at[axis] = (scan->binning[axis] - 1) / 2.0;
    }
    tg_transform to_mm = tg__index_to_mm(scan->grid);
    first_centre = tg__apply(&to_mm, first_centre);
    memcpy(grid.origin_mm, first_centre.at, sizeof grid.origin_mm);
    scan->overview = scan->volume;
    if (binning > 1 || scan->spans) {
        g_clear_pointer(&scan->owned_overview, tg_volume_free);
        TG_TRY(tg__volume_new_unset(&scan->owned_overview, &grid, scan->volume->type));
        TG_TRY(tg__parallel("surveying", grid.size[2], average_slice, scan));
        scan->overview = scan->owned_overview;
    }
    tg__noise noise = scan->noise;
    scan->overview_histogram = scan->histogram;
    if (binning > 1)
        TG_TRY(survey(&scan->overview_histogram, &noise, scan, scan->overview, scan->binning));
    scan->overview_noise_sd = noise.sd * sqrt(1 - noise.correlation);
    return TG_OK;
}

static bool overview_is_clear(const tg__scan *scan)
{
    const tg__histogram *histogram = &scan->overview_histogram;
    double span = tg__histogram_quantile(histogram, 1 - TAIL_SHARE) -
                  tg__histogram_quantile(histogram, TAIL_SHARE);
    double noise_tails = 6;
    return span >= (CLEAR_CONTRAST_TO_NOISE + noise_tails) * scan->overview_noise_sd;
}

static tg_status denoise(tg__scan *scan, double sigma_mm)
{
    double sigma_voxels[3];
    for (int axis = 0; axis < 3; axis++)
        sigma_voxels[axis] = sigma_mm / scan->grid->spacing_mm[axis];
    tg__field values = tg__scan_values(scan);
    tg_volume *smoothed;
    TG_TRY(tg__smooth_volume(&smoothed, &values, scan->grid, sigma_voxels,
                             scan->volume->type == TG_UINT8 ? TG_FLOAT32 : scan->volume->type));
    tg_volume_free(scan->owned_volume);
    scan->volume = scan->owned_volume = smoothed;
    return survey(&scan->histogram, &scan->noise, scan, scan->volume, (int[]){1, 1, 1});
}

bool tg__holds_labels(const tg_volume *volume)
{
    enum {
        CHUNK = 4096,
        ENOUGH_RUNS = 20000
    };
    /* Even a scan with no noise has a lone grey voxel at each edge: half of its runs. */
    const double most_lone_share = 0.4;
    float values[CHUNK], last = 0, before = 0;
    int64_t all = tg__grid_voxels(&volume->grid), runs = 0, lone = 0, zeros = 0;
    for (int64_t first = 0; first < all && runs < ENOUGH_RUNS; first += CHUNK) {
        int64_t count = MIN(CHUNK, all - first);
        tg__volume_load(values, volume, first, count);
        for (int64_t i = 0; i < count; before = last, last = values[i++]) {
            zeros += values[i] == 0;
            if (values[i] == last)
                continue;
            if (values[i] < 0 || values[i] != floorf(values[i]))
                return false;
            runs++;
            lone += last != before;
        }
    }
    return zeros && (double)lone < most_lone_share * (double)runs;
}

tg_status tg__scan_new(tg__scan **out, const tg_volume *volume, const tg_segment_options *options)
{
    *out = NULL;
    g_autoptr(tg__scan) scan = g_new0(tg__scan, 1);
    scan->volume = volume;
    scan->grid = &volume->grid;
    TG_TRY(tg__scan_find_field(scan, options));
    TG_TRY(survey(&scan->histogram, &scan->noise, scan, volume, (int[]){1, 1, 1}));
    scan->filler = (float)tg__histogram_quantile(&scan->histogram, BACKGROUND_QUANTILE);
    TG_TRY(tg__scan_find_ranges(scan));
    TG_TRY(tg__scan_mend_voxels(scan));
    if (options->denoise_mm > 0)
        TG_TRY(denoise(scan, options->denoise_mm));
    if (scan->owned_volume)
        TG_TRY(tg__scan_find_ranges(scan));
    int binning = tg__grid_voxels(scan->grid) > FULL_OVERVIEW_VOXELS ? 2 : 1;
    do
        TG_TRY(make_overview(scan, binning));
    while (!overview_is_clear(scan) && binning++ < MOST_BINNING);
    *out = g_steal_pointer(&scan);
    return TG_OK;
}

tg_status tg__scan_copy_voxels(tg_volume **out, const tg__scan *scan)
{
    const tg_volume *volume = scan->volume;
    tg__field values = tg__volume_field(volume);
    TG_TRY(tg__smooth_volume(out, &values, scan->grid, (double[3]){0},
                             volume->type == TG_UINT8 ? TG_FLOAT32 : volume->type));
    (*out)->padding_value = volume->padding_value;
    return TG_OK;
}

void tg__scan_drop_overview(tg__scan *scan)
{
    g_clear_pointer(&scan->owned_overview, tg_volume_free);
    scan->overview = NULL;
}

void tg__scan_free(tg__scan *scan)
{
    if (!scan)
        return;
    g_free(scan->spans);
    g_free(scan->ranges);
    tg__mask_free(scan->outside);
    tg__mask_free(scan->rim);
    tg_volume_free(scan->owned_volume);
    tg_volume_free(scan->owned_overview);
    tg_volume_free(scan->owned_upright);
    g_free(scan);
}

double tg__threshold_level(const tg__scan *scan, const tg_segment_options *options)
{
    double threshold = options->threshold;
    if (scan->volume->type == TG_FLOAT32)
        return nextafterf((float)threshold, options->dark ? INFINITY : -INFINITY);
    return threshold != rint(threshold) ? threshold : threshold + (options->dark ? 0.5 : -0.5);
}
