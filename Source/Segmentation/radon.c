#include "Segmentation/radon.h"

enum {
    CACHE_LINE = 64,
    GROUP = 8,  /* outputs that share their loads */
    AT_ONCE = 4 /* views that share a store */
};
/* Views for each pixel across: a face that spans the slice then moves two pixels from view to view.
 */
static const double VIEWS_A_PIXEL = 0.75;

tg__radon tg__radon_for(int width, int height)
{
    int bins = ((int)hypot(width, height) + 4 + 2 * GROUP) / (2 * GROUP) * 2 * GROUP;
    return (tg__radon){width, height,
                       AT_ONCE * (int)ceil(VIEWS_A_PIXEL * MAX(width, height) / AT_ONCE), bins};
}

tg_status tg__lanes_new(tg__lanes **out, void **memory, size_t count)
{
    char *bytes;
    TG_ALLOCATE_ZEROS(bytes, (count + 1) * sizeof **out);
    *memory = bytes;
    *out = (tg__lanes *)(bytes + (-(uintptr_t)bytes & (CACHE_LINE - 1)));
    return TG_OK;
}

/* Pixel (x, y) falls on bin first + x * along[0] + y * along[1]. */
typedef struct view {
    double first, along[2];
} view;

static view view_at(const tg__radon *r, int index)
{
    double angle = G_PI * (index + 0.5) / r->views, c = cos(angle), s = sin(angle);
    return (view){(r->bins - 1 - c * (r->width - 1) - s * (r->height - 1)) / 2, {c, s}};
}

TG_INLINE bool is_empty(const tg__lanes *value)
{
    return tg__all_zero(value, sizeof *value);
}

/* Each ray takes one value from the line, between the two pixels that it passes. */
TG_VECTORISED static void project_line(tg__lanes *restrict bins, const tg__lanes *restrict line,
                                       int64_t stride, tg__run filled, double first, double along)
{
    double ends[] = {first + along * filled.from, first + along * (filled.to - 1)};
    int from = (int)MIN(ends[0], ends[1]) + 1, to = (int)ceil(MAX(ends[0], ends[1]));
    float length = (float)(1 / fabs(along)), step = (float)(1 / along);
    float place = (float)((from - first) / along);
    for (int bin = from; bin < to; bin++, place += step) {
        int pixel = MIN((int)place, filled.to - 2);
        float share = (place - (float)pixel) * length;
        bins[bin] += line[pixel * stride] * (length - share) + line[(pixel + 1) * stride] * share;
    }
}

void tg__project(tg__lanes *sinogram, const tg__lanes *slices, const tg__radon *r)
{
    for (int axis = 0; axis < 2; axis++) {
        int length = axis ? r->height : r->width, lines = axis ? r->width : r->height;
        int64_t stride = axis ? r->width : 1;
        /* A few lines stay in the cache through all the views. */
        for (int first = 0; first < lines; first += 2 * GROUP) {
            tg__run filled[2 * GROUP] = {0};
            const tg__lanes *starts[2 * GROUP];
            for (int n = 0; n < 2 * GROUP && first + n < lines; n++) {
                starts[n] = slices + (first + n) * (axis ? 1 : (int64_t)r->width);
                int from = 0, to = length;
                while (from < to && is_empty(starts[n] + from * stride))
                    from++;
                while (from < to && is_empty(starts[n] + (to - 1) * stride))
                    to--;
                if (from < to)
                    filled[n] = (tg__run){MAX(from - 1, 0), MIN(to + 1, length)};
            }
            for (int index = 0; index < r->views; index++) {
                view v = view_at(r, index);
                if ((fabs(v.along[1]) > fabs(v.along[0])) != axis)
                    continue;
                for (int n = 0; n < 2 * GROUP; n++)
                    if (filled[n].to - filled[n].from > 1)
                        project_line(sinogram + (size_t)index * r->bins, starts[n], stride,
                                     filled[n], v.first + v.along[!axis] * (first + n),
                                     v.along[axis]);
            }
        }
    }
}

/* The kernel is zero at even offsets but the middle, so odd bins come from even ones and even from
 * odd. `kernel` points to its middle. */
TG_VECTORISED static void filter_view(tg__lanes *restrict out, const tg__lanes *restrict in,
                                      const float *kernel, int bins)
{
    int from = 0, to = bins;
    while (from < to && is_empty(in + from))
        from++;
    while (from < to && is_empty(in + to - 1))
        to--;
    for (int group = 0; group < bins / GROUP; group++) {
        int first = group / 2 * 2 * GROUP + group % 2;
        tg__lanes sums[GROUP] = {0};
        for (int bin = from + ((from ^ first ^ 1) & 1); bin < to; bin += 2) {
#pragma GCC unroll 8
            for (int n = 0; n < GROUP; n++)
                sums[n] += in[bin] * kernel[first + 2 * n - bin];
        }
#pragma GCC unroll 8
        for (int n = 0; n < GROUP; n++)
            out[first + 2 * n] = sums[n] + in[first + 2 * n] * kernel[0];
    }
}

TG_VECTORISED static void back_project_rows(tg__lanes *restrict slices,
                                            const tg__lanes *restrict sinogram, const view *views,
                                            const tg__radon *r, int step, tg__run rows)
{
    for (int index = 0; index < r->views; index += AT_ONCE)
        for (int y = rows.from; y < rows.to; y += step) {
            /* Places are in 65536ths of a bin. */
            uint32_t places[AT_ONCE], moves[AT_ONCE];
            for (int n = 0; n < AT_ONCE; n++) {
                const view *v = &views[index + n];
                places[n] = (uint32_t)(0x1p16 * (v->first + v->along[1] * y + n * r->bins));
                moves[n] = (uint32_t)(int32_t)(0x1p16 * v->along[0] * step);
            }
            const tg__lanes *bins = sinogram + (size_t)index * r->bins;
            tg__lanes *row = slices + (size_t)y * r->width;
            for (int x = 0; x < r->width; x += step) {
                tg__lanes sum = index ? row[x] : (tg__lanes){0};
#pragma GCC unroll 4
                for (int n = 0; n < AT_ONCE; n++) {
                    const tg__lanes *at = bins + (places[n] >> 16);
                    sum += at[0] + (at[1] - at[0]) * ((float)(places[n] & 0xffff) * 0x1p-16F);
                    places[n] += moves[n];
                }
                row[x] = sum;
            }
        }
}

tg_status tg__reconstruct(tg__lanes *slices, tg__lanes *sinogram, const tg__radon *r, int step)
{
    g_autofree float *kernel = g_new0(float, 2 * r->bins + 1);
    g_autofree view *views = g_new(view, r->views);
    g_autofree void *memory = NULL;
    tg__lanes *unfiltered;
    TG_TRY(tg__lanes_new(&unfiltered, &memory, r->bins));
    double per_view = G_PI / r->views;
    for (int offset = 1; offset < r->bins; offset += 2)
        kernel[r->bins + offset] = kernel[r->bins - offset] =
            (float)(-per_view / pow(G_PI * offset, 2));
    kernel[r->bins] = (float)(per_view / 4);
    for (int index = 0; index < r->views; index++) {
        tg__lanes *bins = sinogram + (size_t)index * r->bins;
        memcpy(unfiltered, bins, r->bins * sizeof *bins);
        filter_view(bins, unfiltered, kernel + r->bins, r->bins);
        views[index] = view_at(r, index);
    }
    for (int y = 0; y < r->height; y += 2 * GROUP * step)
        back_project_rows(slices, sinogram, views, r, step,
                          (tg__run){y, MIN(y + 2 * GROUP * step, r->height)});
    return TG_OK;
}
