#include "Rendering/renderer.h"

#include "Core/options.h"
#include "Geometry/labels.h"
#include "Segmentation/histogram.h"

enum {
    MOST_CLEARANCE = 8,
    HISTOGRAM_SAMPLES = 200000
};
/* Both are densities for one voxel. */
static const double SOLID = 4, FAINT = 0.02;

void tg_render_options_init(tg_render_options *options)
{
    *options = (tg_render_options){.version = TG_RENDER_OPTIONS_VERSION,
                                   .size = 1024,
                                   .shading = true,
                                   .background = 0xffffff,
                                   .azimuth_degrees = 30,
                                   .elevation_degrees = 20};
}

void tg_renderer_free(tg_renderer *renderer)
{
    if (!renderer)
        return;
    g_free(renderer->codes);
    g_free(renderer->clearance);
    g_free(renderer->faint);
    g_free(renderer);
}

static tg_status take_options(tg_renderer *r, const tg_render_options *given)
{
    tg_render_options *o = &r->options;
    TG__TAKE_OPTIONS(tg_render_options, given);
    *o = *given;
    if (o->size < 16 || o->size > 8192)
        return tg__fail(TG_ERROR_ARGUMENT, "--size takes 16 to 8192 pixels, not %d", o->size);
    if (!isfinite(o->azimuth_degrees + o->elevation_degrees))
        return tg__fail(TG_ERROR_ARGUMENT, "--azimuth and --elevation take degrees");
    if (o->plane_count > TG_MOST_CLIP_PLANES)
        return tg__fail(TG_ERROR_ARGUMENT, "there can be %d clipping planes at most",
                        TG_MOST_CLIP_PLANES);
    for (size_t i = 0; i < o->plane_count; i++) {
        r->planes[i] = o->planes[i];
        if (!(tg__length(tg__load_doubles(o->planes[i].normal)) > 0))
            return tg__fail(TG_ERROR_ARGUMENT, "a clipping plane needs a normal that is not zero");
    }
    for (size_t i = 0; i < o->material_count; i++)
        if (!(fabs(o->materials[i].value) < 1e30 && o->materials[i].opacity >= 0 &&
              o->materials[i].opacity <= 1))
            return tg__fail(TG_ERROR_ARGUMENT, "opacity runs from 0 to 1, and %g has %g",
                            o->materials[i].value, o->materials[i].opacity);
    return TG_OK;
}

static tg_status add_solid_above_otsu(GArray *materials, const tg_volume *volume)
{
    g_autofree float *values = NULL;
    g_autofree tg__histogram *histogram = g_new(tg__histogram, 1);
    TG_ALLOCATE(values, HISTOGRAM_SAMPLES);
    tg__random random = tg__random_stream(0, 0);
    size_t count = 0;
    for (int i = 0; i < HISTOGRAM_SAMPLES; i++) {
        tg__volume_load(&values[count], volume,
                        (int64_t)tg__random_below(&random, tg__grid_voxels(&volume->grid)), 1);
        count += values[count] != volume->padding_value;
    }
    tg__classes classes = {0};
    if (count)
        tg__histogram_of(histogram, values, count, volume->type != TG_FLOAT32);
    if (!count || tg__otsu(&classes, histogram, 2) != TG_OK ||
        !(classes.means[1] > classes.means[0]))
        return tg__fail(TG_ERROR_INPUT, "no material stands out; say what to draw with --material");
    double contrast = classes.means[1] - classes.means[0],
           level = (classes.means[0] + classes.means[1]) / 2;
    tg_material points[] = {{level - contrast / 2, 0xc9b79c, 0},
                            {level - contrast / 50, 0xc9b79c, 0},
                            {level + contrast / 50, 0xe3d5bd, 1},
                            {level + contrast, 0xfff8ec, 1}};
    g_array_append_vals(materials, points, G_N_ELEMENTS(points));
    return TG_OK;
}

static tg_status add_every_label(GArray *materials, const tg_volume *volume)
{
    g_autoptr(GArray) labels = tg__labels_new();
    size_t count;
    const uint32_t *colours = tg__palette_colours(&count, TG__CATEGORIES);
    TG_TRY(tg__labels_add_volume(labels, volume));
    for (size_t i = 0; i < labels->len; i++) {
        tg_material material = {(double)g_array_index(labels, int64_t, i), colours[i % count], 1};
        g_array_append_val(materials, material);
    }
    return TG_OK;
}

static int by_value(const void *a, const void *b)
{
    double difference = ((const tg_material *)a)->value - ((const tg_material *)b)->value;
    return (difference > 0) - (difference < 0);
}

static void set_look(tg_renderer *r, int code, const tg_material *a, const tg_material *b,
                     double share)
{
    const tg_grid *grid = &r->grid;
    tg__vec diagonal;
    for (int axis = 0; axis < 3; axis++) {
        int shift = 16 - 8 * axis;
        r->colours[code][axis] = (float)(((a->colour >> shift & 255) * (1 - share) +
                                          (b->colour >> shift & 255) * share) /
                                         255);
        diagonal.at[axis] = (double)(grid->size[axis] - 2 * TG__RIM) * grid->spacing_mm[axis];
    }
    double opacity = a->opacity * (1 - share) + b->opacity * share;
    r->densities[code] = (float)fmin(-log(1 - fmin(opacity, 1)) * 200 / tg__length(diagonal),
                                     SOLID / tg__voxel_size_mm(grid));
}

typedef struct coding {
    tg_renderer *renderer;
    const tg_volume *volume;
    const tg_material *materials;
    size_t count;
    float low, per_value;
} coding;

/* Codes reach a little past the ends of the function, so that an edge there keeps its slope. */
static void set_looks(coding *c)
{
    const tg_material *m = c->materials, *last = m + c->count - 1;
    if (c->renderer->options.classes) {
        for (size_t i = 0; i < c->count; i++)
            set_look(c->renderer, (int)i + 1, &m[i], &m[i], 0);
        return;
    }
    double margin = (last->value - m->value) / 2;
    c->low = (float)(m->value - margin);
    c->per_value = (float)((TG__CODES - 1) / (4 * margin));
    for (int code = 0; code < TG__CODES; code++) {
        double value = c->low + code / c->per_value;
        while (m + 1 < last && m[1].value < value)
            m++;
        double width = m[1].value - m->value;
        set_look(c->renderer, code, m, m + 1,
                 width > 0 ? CLAMP((value - m->value) / width, 0, 1) : value > m->value);
    }
}

TG_VECTORISED static void code_row(uint8_t *restrict out, const float *values, int64_t width,
                                   const coding *c)
{
    float low = c->low, per_value = c->per_value;
    if (!c->renderer->options.classes) {
        for (int64_t x = 0; x < width; x++)
            out[x] = (uint8_t)(int)CLAMP((values[x] - low) * per_value + 0.5F, 0, TG__CODES - 1);
        return;
    }
    memset(out, 0, width);
    for (size_t i = 0; i < c->count; i++) {
        float label = (float)c->materials[i].value;
        uint8_t code = c->materials[i].opacity > 0 ? (uint8_t)(i + 1) : 0;
        for (int64_t x = 0; x < width; x++)
            out[x] = values[x] == label ? code : out[x];
    }
}

static tg_status code_slice(size_t z, void *payload)
{
    const coding *c = payload;
    const int64_t *size = c->volume->grid.size;
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, size[0]);
    for (int64_t y = 0; y < c->renderer->grid.size[1]; y++) {
        uint8_t *row =
            c->renderer->codes + tg__voxel_index(&c->renderer->grid, TG__RIM, y, (int64_t)z);
        tg__volume_load(values, c->volume,
                        tg__voxel_index(&c->volume->grid, 0, CLAMP(y - TG__RIM, 0, size[1] - 1),
                                        CLAMP((int64_t)z - TG__RIM, 0, size[2] - 1)),
                        size[0]);
        code_row(row, values, size[0], c);
        memset(row - TG__RIM, row[0], TG__RIM);
        memset(row + size[0], row[size[0] - 1], TG__RIM);
    }
    return TG_OK;
}

static tg_status code_volume(tg_renderer *r, const tg_volume *volume)
{
    const tg_render_options *o = &r->options;
    g_autoptr(GArray) materials = g_array_new(false, false, sizeof(tg_material));
    g_array_append_vals(materials, o->materials, o->material_count);
    if (!o->material_count)
        TG_TRY(o->classes ? add_every_label(materials, volume)
                          : add_solid_above_otsu(materials, volume));
    g_array_sort(materials, by_value);
    coding c = {r, volume, (const tg_material *)materials->data, materials->len, 0, 0};
    if (o->classes && c.count >= TG__CODES)
        return tg__fail(
            TG_ERROR_INPUT,
            "%zu labels are more than the %d that can be drawn; choose some with --material",
            c.count, TG__CODES - 1);
    if (!o->classes && !(c.materials[c.count - 1].value > c.materials[0].value))
        return tg__fail(
            TG_ERROR_ARGUMENT,
            "a transfer function needs two different values; for labels, add --classes");
    tg__box padded = tg__grid_box(&volume->grid);
    for (int axis = 0; axis < 3; axis++) {
        padded.low[axis] -= TG__RIM;
        padded.high[axis] += TG__RIM;
    }
    r->grid = tg__grid_cropped(&volume->grid, &padded);
    set_looks(&c);
    TG_ALLOCATE(r->codes, tg__grid_voxels(&r->grid));
    return tg__parallel("preparing", r->grid.size[2], code_slice, &c);
}

TG_VECTORISED static void widen_ranges(uint8_t *restrict lows, uint8_t *restrict highs,
                                       const uint8_t *row, int64_t width)
{
    for (int64_t x = 0; x < width; x++) {
        lows[x] = MIN(lows[x], row[x]);
        highs[x] = MAX(highs[x], row[x]);
    }
}

/* A brick takes in the first voxels of the next, which its samples blend with. */
static tg_status survey_brick_row(size_t index, void *payload)
{
    tg_renderer *r = payload;
    const int64_t *size = r->grid.size;
    int64_t y0 = (int64_t)index % r->bricks[1] * TG__BRICK,
            z0 = (int64_t)index / r->bricks[1] * TG__BRICK;
    g_autofree uint8_t *highs = NULL;
    TG_ALLOCATE_ZEROS(highs, 2 * size[0]);
    uint8_t *lows = memset(highs + size[0], UINT8_MAX, size[0]);
    for (int64_t z = z0; z <= MIN(z0 + TG__BRICK, size[2] - 1); z++)
        for (int64_t y = y0; y <= MIN(y0 + TG__BRICK, size[1] - 1); y++)
            widen_ranges(lows, highs, r->codes + tg__voxel_index(&r->grid, 0, y, z), size[0]);
    for (int64_t brick = 0; brick < r->bricks[0]; brick++) {
        int low = UINT8_MAX, high = 0;
        float densest = 0;
        for (int64_t x = brick * TG__BRICK; x <= MIN((brick + 1) * TG__BRICK, size[0] - 1); x++) {
            low = MIN(low, lows[x]);
            high = MAX(high, highs[x]);
        }
        for (int code = low; code <= high; code++)
            densest = MAX(densest, r->densities[code]);
        r->clearance[index * r->bricks[0] + brick] = densest > 0 ? 0 : MOST_CLEARANCE;
        r->faint[index * r->bricks[0] + brick] = densest * tg__voxel_size_mm(&r->grid) < FAINT;
    }
    return TG_OK;
}

/* The largest of the distances along the three axes, found one axis at a time. */
static tg_status spread_clearance(tg_renderer *r)
{
    int64_t count = r->bricks[0] * r->bricks[1] * r->bricks[2], stride = 1;
    g_autofree uint8_t *before = NULL;
    TG_ALLOCATE(before, count);
    for (int axis = 0; axis < 3; stride *= r->bricks[axis++]) {
        memcpy(before, r->clearance, count);
#pragma omp parallel for
        for (int64_t i = 0; i < count; i++) {
            int64_t at = i / stride % r->bricks[axis], least = before[i];
            for (int64_t away = MAX(1 - least, -at); away < least && at + away < r->bricks[axis];
                 away++)
                least = MIN(least, MAX(ABS(away), before[i + away * stride]));
            r->clearance[i] = (uint8_t)least;
        }
    }
    return TG_OK;
}

static tg_status frame_what_shows(tg_renderer *r)
{
    g_autoptr(GArray) centres = g_array_new(false, false, sizeof(float[3]));
    tg_transform to_mm = tg__index_to_mm(&r->grid);
    for (int64_t i = 0; i < r->bricks[0] * r->bricks[1] * r->bricks[2]; i++) {
        if (r->clearance[i])
            continue;
        int64_t brick[] = {i % r->bricks[0], i / r->bricks[0] % r->bricks[1],
                           i / r->bricks[0] / r->bricks[1]};
        tg__vec at;
        for (int axis = 0; axis < 3; axis++)
            at.at[axis] = CLAMP(((double)brick[axis] + 0.5) * TG__BRICK, TG__RIM,
                                (double)(r->grid.size[axis] - 1 - TG__RIM));
        float centre[3];
        tg__store(centre, tg__apply(&to_mm, at));
        g_array_append_vals(centres, centre, 1);
    }
    if (!centres->len)
        return tg__fail(
            TG_ERROR_INPUT,
            "nothing in it shows; give --material values that it holds, with some opacity");
    float(*points)[3] = (float(*)[3])centres->data;
    tg__vec low, high;
    tg__points_bounds(&low, &high, points, centres->len);
    r->centre_mm = tg__scale(tg__add(low, high), 0.5);
    for (size_t i = 0; i < centres->len; i++)
        r->radius_mm = fmax(r->radius_mm, tg__distance(tg__load(points[i]), r->centre_mm));
    r->radius_mm += tg__length(tg__load_doubles(r->grid.spacing_mm)) * TG__BRICK / 2;
    return TG_OK;
}

tg_status tg_renderer_new(tg_renderer **out, const tg_volume *volume,
                          const tg_render_options *options)
{
    *out = NULL;
    g_autoptr(tg_renderer) r = g_new0(tg_renderer, 1);
    TG_TRY(take_options(r, options));
    TG_TRY(code_volume(r, volume));
    r->options.materials = NULL;
    r->options.planes = r->planes;
    for (int axis = 0; axis < 3; axis++)
        r->bricks[axis] = (r->grid.size[axis] + TG__BRICK - 1) / TG__BRICK;
    TG_ALLOCATE(r->clearance, r->bricks[0] * r->bricks[1] * r->bricks[2]);
    TG_ALLOCATE(r->faint, r->bricks[0] * r->bricks[1] * r->bricks[2]);
    TG_TRY(tg__parallel("preparing", r->bricks[1] * r->bricks[2], survey_brick_row, r));
    TG_TRY(spread_clearance(r));
    TG_TRY(frame_what_shows(r));
    *out = g_steal_pointer(&r);
    return TG_OK;
}
