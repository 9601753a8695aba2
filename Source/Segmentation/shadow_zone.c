#include "Segmentation/shadow_zone.h"

/* From one slope to the next, a plane rises by this many steps over the columns' whole width. Twice
 * as many would fold the finest detail back into the field. */
static const double RISE_A_SLOPE = 2;
/* In squared steps: the blur that two differences bring, and the most of a pass of three taps. */
static const double OWN_VARIANCE = 1.0 / 6, MOST_PASS_VARIANCE = 0.5;

/* All arrays hold lines of `length`: a column's steps, with `margin` more at each end. */
struct tg__shadow_zone {
    int size[3], slopes, margin, length;
    double width, slope_step; /* the first of a column, in steps */
    float *planes;            /* by u and v: how much their sums grow from the step before */
    float *work[2];
};

tg_status tg__shadow_zone_new(tg__shadow_zone **out, const tg__columns *columns, double most_slope)
{
    *out = NULL;
    g_autoptr(tg__shadow_zone) zone = g_new0(tg__shadow_zone, 1);
    int widest = MAX(columns->size[0], columns->size[1]);
    memcpy(zone->size, columns->size, sizeof zone->size);
    zone->width = (double)columns->cell / (double)columns->step;
    zone->slope_step = RISE_A_SLOPE / (widest * zone->width);
    zone->slopes = 2 * (int)ceil(most_slope / zone->slope_step) + 1;
    zone->margin = (int)(RISE_A_SLOPE * zone->slopes / 2) + 2;
    zone->length = columns->size[2] + 2 * zone->margin;
    size_t side = MAX(widest, zone->slopes);
    TG_ALLOCATE(zone->planes, (size_t)zone->slopes * zone->slopes * zone->length);
    for (int n = 0; n < 2; n++)
        TG_ALLOCATE(zone->work[n], side * side * zone->length);
    *out = g_steal_pointer(&zone);
    return TG_OK;
}

void tg__shadow_zone_free(tg__shadow_zone *zone)
{
    if (!zone)
        return;
    g_free(zone->planes);
    g_free(zone->work[0]);
    g_free(zone->work[1]);
    g_free(zone);
}

/* The sum of `count` lines, each read `rise` further on than the one before. A parabola
 * interpolates them, as a straight line would blur some and not others. */
TG_VECTORISED static void sum_sheared(float *restrict out, const float *restrict lines, int count,
                                      int length, double rise)
{
    memset(out, 0, length * sizeof *out);
    for (int n = 0; n < count; n++, lines += length) {
        double shift = rise * (n - (count - 1) / 2.0);
        int whole = (int)lround(shift), end = MIN(length, length - 1 - whole);
        float part = (float)(shift - whole), before = part * (part - 1) / 2, after = before + part,
              own = 1 - part * part;
        for (int i = MAX(1 - whole, 0); i < end; i++)
            out[i] += before * lines[i + whole - 1] + own * lines[i + whole] +
                      after * lines[i + whole + 1];
    }
}

/* Turns `rows` by `from` lines into `to` by `rows`: places into slopes, or with `way` 1 back. */
static void shear(float *out, const float *in, const tg__shadow_zone *zone, int rows, int from,
                  int to, int way)
{
    size_t length = zone->length;
#pragma omp parallel for
    for (int row = 0; row < rows; row++)
        for (int n = 0; n < to; n++)
            sum_sheared(out + ((size_t)n * rows + row) * length, in + (size_t)row * from * length,
                        from, zone->length,
                        way * (n - (to - 1) / 2.0) * zone->slope_step * zone->width);
}

void tg__shadow_zone_transform(tg__shadow_zone *zone, const float *object, double variance)
{
    const int *size = zone->size;
    int passes = (int)ceil(fabs(variance - OWN_VARIANCE) / MOST_PASS_VARIANCE);
    float scale = (float)pow(zone->slope_step * zone->width / (2 * G_PI), 2),
          side = (float)((variance - OWN_VARIANCE) / (2 * MAX(passes, 1)));
#pragma omp parallel for
    for (int column = 0; column < size[0] * size[1]; column++) {
        const float *in = object + (size_t)column * size[2];
        float *line = zone->work[0] + (size_t)column * zone->length;
        memset(line, 0, zone->length * sizeof *line);
        for (int z = 1; z < size[2]; z++)
            line[zone->margin + z] = scale * (in[z] - in[z - 1]);
        for (int pass = 0; pass < passes; pass++) {
            float before = 0;
            for (int s = 0; s + 1 < zone->length; s++) {
                float own = line[s];
                line[s] += side * (before - 2 * own + line[s + 1]);
                before = own;
            }
        }
    }
    shear(zone->work[1], zone->work[0], zone, size[1], size[0], zone->slopes, -1);
    shear(zone->planes, zone->work[1], zone, zone->slopes, size[1], zone->slopes, -1);
}

void tg__shadow_zone_artefact(float *out, tg__shadow_zone *zone, tg__source_path path)
{
    const int *size = zone->size, slopes = zone->slopes, length = zone->length;
    float middle = (float)(length / 2.0 + path.middle),
          slopes_a_step = (float)(1 / (path.distance * zone->slope_step));
#pragma omp parallel for
    for (int plane = 0; plane < slopes * slopes; plane++) {
        int u = plane % slopes - slopes / 2, v = plane / slopes - slopes / 2;
        float slope = sqrtf((float)(u * u + v * v)), *line = zone->work[0] + (size_t)plane * length;
        for (int s = 0; s < length; s++) {
            float share = fabsf((float)s - middle) * slopes_a_step - slope + 0.5F;
            line[s] = MAX(MIN(share, 1), 0) * zone->planes[(size_t)plane * length + s];
        }
    }
    shear(zone->work[1], zone->work[0], zone, slopes, slopes, size[0], 1);
    shear(zone->work[0], zone->work[1], zone, size[0], slopes, size[1], 1);
    for (size_t column = 0; column < (size_t)size[0] * size[1]; column++) {
        const float *line = zone->work[0] + column * length + zone->margin;
        for (int z = 0; z < size[2]; z++)
            *out++ = line[z + 1] - line[z];
    }
}
