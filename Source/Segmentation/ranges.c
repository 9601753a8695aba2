/* The range of the grey values in each brick of a scan. Most bricks lie wholly on one side of a
 * level, so a threshold reads only the others. */
#include "Segmentation/scan.h"

enum {
    WIDTH = 64, /* one word of a mask */
    SIDE = 8
};

static int64_t bricks_along(const tg_grid *grid, int axis)
{
    int64_t size = axis ? SIDE : WIDTH;
    return (grid->size[axis] + size - 1) / size;
}

/* A strip is a line of bricks along x. */
static tg__box strip_box(const tg_grid *grid, size_t strip)
{
    int64_t y = (int64_t)strip % bricks_along(grid, 1) * SIDE,
            z = (int64_t)strip / bricks_along(grid, 1) * SIDE;
    return tg__box_grown((tg__box){{0, y, z}, {grid->size[0], y + SIDE, z + SIDE}}, 0, grid);
}

TG_VECTORISED void tg__widen_ranges(float *restrict least, float *restrict most,
                                    const float *restrict rows, int64_t width, int64_t count)
{
    for (int64_t row = 0; row < count; row++, rows += width)
        for (int64_t x = 0; x < width; x++) {
            least[x] = MIN(least[x], rows[x]);
            most[x] = MAX(most[x], rows[x]);
        }
}

tg__range tg__range_of(const float *least, const float *most, int64_t from, int64_t to)
{
    float low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (int64_t x = from; x < to; x++) {
        low = MIN(low, least[x]);
        high = MAX(high, most[x]);
    }
    return (tg__range){low, high};
}

static tg_status range_strip(size_t strip, void *payload)
{
    const tg__scan *scan = payload;
    tg__field grey = tg__scan_values(scan);
    tg__box box = strip_box(scan->grid, strip), slice = box;
    int64_t width = scan->grid->size[0], count = bricks_along(scan->grid, 0);
    g_autofree float *least = NULL;
    TG_ALLOCATE(least, (2 + SIDE) * width);
    float *most = least + width, *rows = most + width;
    for (; slice.low[2] < box.high[2]; slice.low[2]++) {
        slice.high[2] = slice.low[2] + 1;
        TG_TRY(grey.fill(rows, &slice, grey.payload));
        for (int n = 0; n < 2 && slice.low[2] == box.low[2]; n++)
            memcpy(n ? most : least, rows, width * sizeof *rows);
        tg__widen_ranges(least, most, rows, width, tg__box_width(&box, 1));
    }
    for (int64_t brick = 0; brick < count; brick++)
        scan->ranges[strip * count + brick] =
            tg__range_of(least, most, brick * WIDTH, MIN((brick + 1) * WIDTH, width));
    return TG_OK;
}

tg_status tg__scan_find_ranges(tg__scan *scan)
{
    size_t strips = bricks_along(scan->grid, 1) * bricks_along(scan->grid, 2);
    if (!scan->ranges)
        TG_ALLOCATE(scan->ranges, strips * bricks_along(scan->grid, 0));
    return tg__parallel(NULL, strips, range_strip, scan);
}

bool tg__slice_lies_within(const tg__scan *scan, int64_t z, tg__range range)
{
    int64_t count = bricks_along(scan->grid, 0) * bricks_along(scan->grid, 1);
    const tg__range *layer = scan->ranges + z / SIDE * count;
    for (int64_t i = 0; i < count; i++)
        if (layer[i].least < range.least || layer[i].most > range.most)
            return false;
    return true;
}

bool tg__box_is_quiet(const tg__scan *scan, const tg__box *box, tg__range middles, float span)
{
    int64_t columns = bricks_along(scan->grid, 0), rows = bricks_along(scan->grid, 1);
    for (int64_t z = box->low[2] / SIDE; z * SIDE < box->high[2]; z++)
        for (int64_t y = box->low[1] / SIDE; y * SIDE < box->high[1]; y++)
            for (int64_t x = box->low[0] / WIDTH; x * WIDTH < box->high[0]; x++) {
                tg__range own = scan->ranges[x + columns * (y + rows * z)];
                float middle = own.least / 2 + own.most / 2;
                if (!(own.most - own.least < span && middle >= middles.least &&
                      middle <= middles.most))
                    return false;
            }
    return true;
}

typedef struct thresholding {
    const tg__scan *scan;
    tg__mask *mask;
    float level, sign;
} thresholding;

TG_VECTORISED static tg_status threshold_strip(size_t strip, void *payload)
{
    const thresholding job = *(thresholding *)payload;
    tg__field grey = tg__scan_values(job.scan);
    tg__box box = strip_box(job.scan->grid, strip);
    for (int64_t word = 0; word < job.mask->row_words; word++) {
        tg__range range = job.scan->ranges[strip * job.mask->row_words + word];
        float ends[] = {job.sign * (range.least - job.level), job.sign * (range.most - job.level)};
        if (MAX(ends[0], ends[1]) <= 0)
            continue;
        box.low[0] = word * WIDTH;
        box.high[0] = MIN(box.low[0] + WIDTH, job.scan->grid->size[0]);
        int64_t width = tg__box_width(&box, 0);
        float values[WIDTH * SIDE * SIDE], *row = values;
        bool is_full = MIN(ends[0], ends[1]) > 0;
        if (!is_full) {
            TG_TRY(grey.fill(values, &box, grey.payload));
            for (int64_t i = 0, count = tg__box_voxels(&box); i < count; i++)
                values[i] = job.sign * (values[i] - job.level);
        }
        for (int64_t z = box.low[2]; z < box.high[2]; z++)
            for (int64_t y = box.low[1]; y < box.high[1]; y++, row += width)
                if (is_full)
                    tg__row_fill(tg__mask_row(job.mask, y, z), box.low[0], box.high[0]);
                else
                    tg__row_from_positive(tg__mask_row(job.mask, y, z) + word, row, width);
    }
    return TG_OK;
}

tg_status tg__scan_threshold(tg__mask **out, const tg__scan *scan, double level, bool dark)
{
    TG_TRY(tg__mask_new(out, scan->grid));
    return tg__parallel("segmenting", bricks_along(scan->grid, 1) * bricks_along(scan->grid, 2),
                        threshold_strip, &(thresholding){scan, *out, (float)level, dark ? -1 : 1});
}
