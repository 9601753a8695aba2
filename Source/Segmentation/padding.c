/* Which voxels were scanned, and lie in the region of interest. */
#include "Segmentation/scan.h"

#include "Geometry/mesh.h"

enum {
    RIM_VOXELS = 2,  /* that padding disturbs, through the blur */
    RAMP_VOXELS = 6, /* over which an edge has risen */
    CHUNK = 64
};

/* A row without the padding at its two ends. */
static tg__run unpadded(const tg_volume *volume, int64_t row, float padding)
{
    int64_t width = volume->grid.size[0];
    tg__run span = {0, (int32_t)width};
    float values[CHUNK];
    for (int count = 0, i = 0; i == count && span.from < span.to; span.from += i) {
        count = MIN(CHUNK, span.to - span.from);
        tg__volume_load(values, volume, row * width + span.from, count);
        for (i = 0; i < count && values[i] == padding;)
            i++;
    }
    for (int count = 0, i = 0; i == count && span.from < span.to; span.to -= i) {
        count = MIN(CHUNK, span.to - span.from);
        tg__volume_load(values, volume, row * width + span.to - count, count);
        for (i = 0; i < count && values[count - 1 - i] == padding;)
            i++;
    }
    return span;
}

/* Padding leaves from the least to the most of this share of a slice free: about a circle. That
 * area is centred, and the same in every slice, to these shares of the slice. */
static const double LEAST_FIELD = 0.6, MOST_FIELD = 0.95, MOST_LOPSIDED = 0.05, MOST_CHANGE = 0.02;
/* Padding ends at a stroke. Where clipped air meets a part, the first value is on average less than
 * this share of the way to the one RAMP_VOXELS further in. */
static const double LEAST_FIRST_STEP = 0.6;

/* Many scanners pad their round field without saying so. Padding is one value that fills the
 * corners and leaves the same large, centred area free in the first, middle and last slice. */
static double find_padding_value(const tg_volume *volume)
{
    const int64_t *size = volume->grid.size;
    float corner, ramp[RAMP_VOXELS + 1];
    tg__volume_load(&corner, volume, 0, 1);
    double area = (double)(size[0] * size[1]), first_share = 0, first_steps = 0, whole_steps = 0;
    for (int slice = 0; slice < 3; slice++) {
        double share = 0, lopsided = 0;
        for (int64_t y = 0; y < size[1]; y++) {
            int64_t row = y + size[1] * ((size[2] - 1) * slice / 2);
            tg__run span = unpadded(volume, row, corner);
            if (span.to - span.from <= RAMP_VOXELS)
                continue;
            share += (span.to - span.from) / area;
            lopsided += (double)llabs(span.from + span.to - size[0]) / area;
            tg__volume_load(ramp, volume, row * size[0] + span.from, RAMP_VOXELS + 1);
            first_steps += fabsf(ramp[0] - corner);
            whole_steps += fabsf(ramp[RAMP_VOXELS] - corner);
        }
        first_share = slice ? first_share : share;
        if (share < LEAST_FIELD || share > MOST_FIELD || lopsided > MOST_LOPSIDED ||
            fabs(share - first_share) > MOST_CHANGE)
            return NAN;
    }
    return first_steps < LEAST_FIRST_STEP * whole_steps || tg__holds_labels(volume) ? NAN : corner;
}

static tg_status region_box(tg__box *box, const tg_grid *grid, const tg_segment_options *options)
{
    *box = tg__grid_box(grid);
    if (!options->has_region)
        return TG_OK;
    float corners[8][3];
    for (int corner = 0; corner < 8; corner++)
        for (int axis = 0; axis < 3; axis++)
            corners[corner][axis] = (float)options->region_mm[corner >> axis & 1][axis];
    tg__vec low = {{INFINITY, INFINITY, INFINITY}}, high = tg__scale(low, -1);
    tg_transform to_index = tg__mm_to_index(grid);
    tg__points_enclose(&low, &high, corners, 8, &to_index);
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = (int64_t)fmin(fmax(ceil(low.at[axis]), 0), grid->size[axis]);
        box->high[axis] = (int64_t)fmin(fmax(floor(high.at[axis]) + 1, 0), grid->size[axis]);
    }
    if (!tg__box_voxels(box))
        return tg__fail(TG_ERROR_INPUT,
                        "the region of interest holds no voxel; give its corners in "
                        "the scan's LPS millimetres, which 'tomogauge info' shows");
    return TG_OK;
}

tg_status tg__scan_find_field(tg__scan *scan, const tg_segment_options *options)
{
    const tg_volume *volume = scan->volume;
    const int64_t *size = volume->grid.size;
    double padding =
        isnan(volume->padding_value) ? find_padding_value(volume) : volume->padding_value;
    scan->scanned_voxels = tg__grid_voxels(scan->grid);
    if (isnan(padding) && !options->has_region)
        return TG_OK;
    tg__box box;
    TG_TRY(region_box(&box, scan->grid, options));
    TG_ALLOCATE(scan->spans, size[1] * size[2]);
    TG_TRY(tg__mask_new(&scan->outside, scan->grid));
    int64_t scanned = 0;
#pragma omp parallel for reduction(+ : scanned)
    for (int64_t row = 0; row < size[1] * size[2]; row++) {
        tg__run span = unpadded(volume, row, (float)padding);
        scanned += span.to - span.from;
        int64_t y = row % size[1], z = row / size[1];
        bool wanted = y >= box.low[1] && y < box.high[1] && z >= box.low[2] && z < box.high[2];
        span.from = MAX(span.from, box.low[0]);
        span.to = wanted ? MAX(MIN(span.to, box.high[0]), span.from) : span.from;
        scan->spans[row] = span;
        tg__row_fill(tg__mask_row(scan->outside, row, 0), 0, span.from);
        tg__row_fill(tg__mask_row(scan->outside, row, 0), span.to, size[0]);
    }
    scan->scanned_voxels = scanned;
    TG_TRY(tg__mask_copy(&scan->rim, scan->outside));
    return tg__mask_dilate(scan->rim, RIM_VOXELS, true);
}
