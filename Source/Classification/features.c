#include "Classification/features.h"

#include "Geometry/transform.h"

enum {
    GREY_FEATURES = 6,
    MOST_IN_LAYER = 9,
    CONTRASTS = 4 /* a smoothing less a wider one, which shading does not move */
};

/* A voxel's place between two cells. */
typedef struct span {
    int64_t low, high;
    float weight;
} span;

/* A coarse layer's features on rows of cells, already interpolated along x. */
typedef struct coarse_rows {
    float *values;
    tg__box cells;
    span *spans[3];
    int64_t count, row;
} coarse_rows;

struct tg__window {
    const tg__context *context;
    tg__box tile;
    int64_t stride;
    tg_transform to_mm;
    tg__patch voxels, patches[TG__GREY_LAYERS];
    coarse_rows coarse[TG__LAYERS];
};

static int features_in(const tg__feature_set *set, int layer)
{
    return layer < TG__GREY_LAYERS ? GREY_FEATURES : set->direction ? MOST_IN_LAYER : 3;
}

char **tg__feature_names(const tg__feature_set *set)
{
    static const char *const kinds[][MOST_IN_LAYER] = {
        {"smoothed", "gradient", "Laplacian", "Hessian high", "Hessian middle", "Hessian low"},
        {"tensor high", "tensor middle", "tensor low", "direction xx", "direction yy",
         "direction zz", "direction xy", "direction xz", "direction yz"}};
    GPtrArray *names = g_ptr_array_new();
    g_ptr_array_add(names, g_strdup("intensity"));
    if (!set->multiscale)
        g_ptr_array_add(names, g_strdup("gradient"));
    for (int layer = 0; set->multiscale && layer < TG__LAYERS; layer++)
        for (int f = 0; f < features_in(set, layer); f++) {
            const tg__layer_plan *plan = &tg__layer_plans[layer];
            g_autofree char *inner = g_strdup_printf(" of %.2g", plan->inner_sigma * set->scale_mm);
            g_ptr_array_add(names,
                            g_strdup_printf("%s%s at %.2g mm", kinds[layer >= TG__GREY_LAYERS][f],
                                            plan->inner_sigma ? inner : "",
                                            plan->sigma * set->scale_mm));
        }
    for (int layer = 0; set->multiscale && layer < CONTRASTS; layer++)
        g_ptr_array_add(names, g_strdup_printf("contrast at %.2g mm",
                                               tg__layer_plans[layer].sigma * set->scale_mm));
    for (int axis = 0; set->position && axis < 3; axis++)
        g_ptr_array_add(names, g_strdup_printf("position %c", 'x' + axis));
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

/* Of a symmetric matrix, descending, into out[0], out[TG__BLOCK] and out[2 * TG__BLOCK]. The closed
 * form's cos(acos(r) / 3) is a polynomial in sqrt((1 + r) / 2), good to 1e-5. */
TG_INLINE void eigenvalues(float *out, float xx, float yy, float zz, float xy, float xz, float yz)
{
    float mean = (xx + yy + zz) * (1.0F / 3), a = xx - mean, b = yy - mean, c = zz - mean;
    float size = sqrtf((a * a + b * b + c * c + 2 * (xy * xy + xz * xz + yz * yz)) * (1.0F / 6));
    float determinant = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz);
    float half = 0.5F + determinant / (4 * size * size * size + 1e-30F);
    float s = sqrtf(CLAMP(half, 0, 1));
    float drop =
        (1 - s) *
        (0.4999925F + s * (-0.0771055F + s * (0.0318472F + s * (-0.0135581F + s * 0.0032739F))));
    float cosine = 1 - drop, sine = sqrtf(3 * drop * (2 - drop));
    out[0] = mean + 2 * size * cosine;
    out[TG__BLOCK] = mean + size * (sine - cosine);
    out[2 * TG__BLOCK] = mean - size * (sine + cosine);
}

TG_INLINE float gradient_at(const tg__patch *p, const float *at)
{
    float gx = (at[1] - at[-1]) * p->per_cell[0], gy = (at[p->row] - at[-p->row]) * p->per_cell[1];
    float gz = (at[p->slice] - at[-p->slice]) * p->per_cell[2];
    return 0.5F * sqrtf(gx * gx + gy * gy + gz * gz);
}

TG_INLINE float twist(const float *at, int64_t a, int64_t b)
{
    return 0.25F * ((at[a + b] + at[-a - b]) - (at[a - b] + at[b - a]));
}

TG_INLINE void grey_features(float *restrict out, tg__patch p, int64_t x, int64_t y, int64_t z)
{
    const float *first = tg__patch_at(&p, x, y, z), *k = p.per_cell;
#pragma omp simd
    for (int i = 0; i < TG__LANES; i++) {
        const float *at = first + i;
        float xx = (at[1] + at[-1] - 2 * at[0]) * (k[0] * k[0]);
        float yy = (at[p.row] + at[-p.row] - 2 * at[0]) * (k[1] * k[1]);
        float zz = (at[p.slice] + at[-p.slice] - 2 * at[0]) * (k[2] * k[2]);
        out[i] = at[0];
        out[TG__BLOCK + i] = gradient_at(&p, at);
        out[2 * TG__BLOCK + i] = xx + yy + zz;
        eigenvalues(out + 3 * TG__BLOCK + i, xx, yy, zz, twist(at, 1, p.row) * (k[0] * k[1]),
                    twist(at, 1, p.slice) * (k[0] * k[2]),
                    twist(at, p.row, p.slice) * (k[1] * k[2]));
    }
}

/* The direction is the tensor over its trace, in patient axes, however the scan was stored. */
TG_INLINE void tensor_features(float *restrict out, const tg__patch *patches,
                               float (*to_patient)[6], int64_t x, int64_t y, int64_t z)
{
    float t[6][TG__LANES] = {0};
    for (int from = 0; from < 6; from++)
        for (int to = 0; to < 6; to++)
#pragma omp simd
            for (int i = 0; i < TG__LANES; i++)
                t[to][i] += to_patient[to][from] * tg__patch_at(&patches[from], x, y, z)[i];
#pragma omp simd
    for (int i = 0; i < TG__LANES; i++)
        eigenvalues(out + i, t[0][i], t[1][i], t[2][i], t[3][i], t[4][i], t[5][i]);
    for (int f = 0; f < 3; f++)
#pragma omp simd
        for (int i = 0; i < TG__LANES; i++)
            out[f * TG__BLOCK + i] = sqrtf(fabsf(out[f * TG__BLOCK + i]));
    for (int f = 0; f < 6; f++)
#pragma omp simd
        for (int i = 0; i < TG__LANES; i++)
            out[(3 + f) * TG__BLOCK + i] = t[f][i] / (t[0][i] + t[1][i] + t[2][i] + 1e-12F);
}

static void tensor_rotation(float (*out)[6], const tg_grid *grid)
{
    static const int pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    for (int to = 0; to < 6; to++)
        for (int from = 0; from < 6; from++) {
            const double *a = grid->direction[pairs[to][0]], *b = grid->direction[pairs[to][1]];
            int i = pairs[from][0], j = pairs[from][1];
            out[to][from] = (float)(a[i] * b[j] + (i != j) * a[j] * b[i]);
        }
}

static tg_status find_spans(coarse_rows *c, const tg__layer *layer, const tg__box *tile, int axis)
{
    int64_t width = tg__box_width(tile, axis), last = layer->grid.size[axis] - 1;
    TG_ALLOCATE_ZEROS(c->spans[axis], width);
    for (int64_t i = 0; i < width; i++) {
        double at = ((double)(tile->low[axis] + i) + 0.5) / layer->bins[axis] - 0.5;
        int64_t low = (int64_t)CLAMP(at, 0, (double)last);
        c->cells.low[axis] = i ? c->cells.low[axis] : low;
        c->cells.high[axis] = MIN(low + 1, last) + 1;
        c->spans[axis][i] =
            (span){low - c->cells.low[axis], c->cells.high[axis] - 1 - c->cells.low[axis],
                   (float)fmax(at - (double)low, 0)};
    }
    return TG_OK;
}

/* Rows are stored a run of lanes at a time, with that run's features together. */
TG_VECTORISED static void expand_rows(const tg__window *w, int layer, const tg__patch *patches,
                                      float *line)
{
    const coarse_rows *c = &w->coarse[layer];
    int64_t width = tg__box_width(&w->tile, 0), cells = tg__box_width(&c->cells, 0);
    float block[MOST_IN_LAYER * TG__BLOCK], to_patient[6][6], *out = c->values;
    tensor_rotation(to_patient, &w->context->scan->grid);
    for (int64_t z = c->cells.low[2]; z < c->cells.high[2]; z++)
        for (int64_t y = c->cells.low[1]; y < c->cells.high[1]; y++) {
            for (int64_t x = 0; x < cells; x += TG__LANES) {
                if (layer < TG__GREY_LAYERS)
                    grey_features(block, patches[0], c->cells.low[0] + x, y, z);
                else
                    tensor_features(block, patches, to_patient, c->cells.low[0] + x, y, z);
                for (int64_t f = 0; f < c->count; f++)
                    for (int i = 0; i < TG__LANES; i++)
                        line[(x + i) * TG__LANES + f] = block[f * TG__BLOCK + i];
            }
            for (int64_t x = 0; x < w->stride; x++) {
                span s = c->spans[0][MIN(x, width - 1)];
                float blend[TG__LANES],
                    *run = out + x / TG__LANES * TG__LANES * c->count + x % TG__LANES;
#pragma omp simd
                for (int i = 0; i < TG__LANES; i++)
                    blend[i] = line[s.low * TG__LANES + i] * (1 - s.weight) +
                               line[s.high * TG__LANES + i] * s.weight;
                for (int64_t f = 0; f < c->count; f++)
                    run[f * TG__LANES] = blend[f];
            }
            out += c->row;
        }
}

static tg_status add_coarse_layer(tg__window *w, int index)
{
    const tg__layer *layer = &w->context->layers[index];
    coarse_rows *c = &w->coarse[index];
    g_autofree float *line = NULL;
    for (int axis = 0; axis < 3; axis++)
        TG_TRY(find_spans(c, layer, &w->tile, axis));
    c->count = features_in(&w->context->set, index);
    c->row = c->count * w->stride;
    TG_ALLOCATE(c->values, c->row * tg__box_width(&c->cells, 1) * tg__box_width(&c->cells, 2));
    TG_ALLOCATE_ZEROS(line, (tg__box_width(&c->cells, 0) + TG__LANES) * TG__LANES);
    tg__patch patches[6] = {0};
    tg_status status = TG_OK;
    for (int channel = 0; channel < 6 && layer->channels[channel] && status == TG_OK; channel++)
        status = tg__patch_of(&patches[channel], w->context, layer, channel, &c->cells);
    if (status == TG_OK)
        expand_rows(w, index, patches, line);
    for (int channel = 0; channel < 6; channel++)
        g_free(patches[channel].values);
    return status;
}

tg_status tg__window_new(tg__window **out, const tg__context *context, const tg__box *tile)
{
    *out = NULL;
    g_autoptr(tg__window) w = g_new0(tg__window, 1);
    w->context = context;
    w->tile = *tile;
    w->stride = (tg__box_width(tile, 0) + TG__LANES - 1) / TG__LANES * TG__LANES;
    w->to_mm = tg__index_to_mm(&context->scan->grid);
    TG_TRY(tg__patch_of(&w->voxels, context, &context->voxels, 0, tile));
    for (int i = 0; context->set.multiscale && i < TG__LAYERS; i++)
        TG_TRY(i >= TG__GREY_LAYERS || context->layers[i].channels[0]
                   ? add_coarse_layer(w, i)
                   : tg__patch_of(&w->patches[i], context, &context->layers[i], 0, tile));
    *out = g_steal_pointer(&w);
    return TG_OK;
}

void tg__window_free(tg__window *window)
{
    if (!window)
        return;
    g_free(window->voxels.values);
    for (int i = 0; i < TG__GREY_LAYERS; i++)
        g_free(window->patches[i].values);
    for (int i = 0; i < TG__LAYERS; i++) {
        g_free(window->coarse[i].values);
        for (int axis = 0; axis < 3; axis++)
            g_free(window->coarse[i].spans[axis]);
    }
    g_free(window);
}

TG_INLINE void interpolate(float *restrict out, const coarse_rows *c, int64_t x, span y, span z)
{
    int64_t slice = c->row * tg__box_width(&c->cells, 1);
    const float *near = c->values + z.low * slice + x * c->count,
                *far = near + (z.high - z.low) * slice;
    const float *a = near + y.low * c->row, *b = near + y.high * c->row;
    const float *d = far + y.low * c->row, *e = far + y.high * c->row;
    for (int64_t f = 0; f < c->count * TG__LANES; f += TG__LANES, out += TG__BLOCK)
#pragma omp simd
        for (int i = 0; i < TG__LANES; i++) {
            float first = a[f + i] + (b[f + i] - a[f + i]) * y.weight;
            float second = d[f + i] + (e[f + i] - d[f + i]) * y.weight;
            out[i] = first + (second - first) * z.weight;
        }
}

TG_VECTORISED void tg__window_features(float *out, const tg__window *w, int64_t x, int64_t y,
                                       int64_t z)
{
    const tg__feature_set *set = &w->context->set;
    const float *own = tg__patch_at(&w->voxels, x, y, z);
    memcpy(out, own, TG__LANES * sizeof *out);
    out += TG__BLOCK;
    const float *smoothed = out;
    if (!set->multiscale) {
#pragma omp simd
        for (int i = 0; i < TG__LANES; i++)
            out[i] = gradient_at(&w->voxels, own + i);
        out += TG__BLOCK;
    }
    for (int layer = 0; set->multiscale && layer < TG__LAYERS; layer++) {
        const coarse_rows *c = &w->coarse[layer];
        if (c->values)
            interpolate(out, c, x - w->tile.low[0], c->spans[1][y - w->tile.low[1]],
                        c->spans[2][z - w->tile.low[2]]);
        else
            grey_features(out, w->patches[layer], x, y, z);
        out += features_in(set, layer) * TG__BLOCK;
    }
    for (int layer = 0; set->multiscale && layer < CONTRASTS; layer++, out += TG__BLOCK) {
        const float *fine = smoothed + layer * GREY_FEATURES * TG__BLOCK;
        const float *wide =
            smoothed + MIN(layer + 2, TG__GREY_LAYERS - 1) * GREY_FEATURES * TG__BLOCK;
#pragma omp simd
        for (int i = 0; i < TG__LANES; i++)
            out[i] = fine[i] - wide[i];
    }
    for (int axis = 0; set->position && axis < 3; axis++, out += TG__BLOCK) {
        const double *m = w->to_mm.m[axis];
        double start = m[1] * (double)y + m[2] * (double)z + m[3];
#pragma omp simd
        for (int i = 0; i < TG__LANES; i++)
            out[i] = (float)(start + m[0] * ((double)x + i));
    }
}
