#include "Classification/features.h"

const tg__layer_plan tg__layer_plans[TG__LAYERS] = {{0.75, 1, 0}, {1.5, 1, 0},  {3, 2, 0},
                                                    {6, 4, 0},    {12, 8, 0},   {2.5, 4, 0.7},
                                                    {5, 4, 0.7},  {10, 8, 0.7}, {10, 8, 2}};

enum {
    MOST_BINS = 256
};

static tg__layer plan_layer(const tg_grid *grid, double scale_mm, double sigma, double cell)
{
    tg__layer layer = {.grid = *grid};
    for (int axis = 0; axis < 3; axis++) {
        double voxels = scale_mm / grid->spacing_mm[axis];
        int bins = 1;
        while (2 * bins <= 1.3 * cell * voxels && bins < MOST_BINS)
            bins *= 2;
        /* Averaging over a cell and interpolating between cells both blur. */
        double done = bins > 1 ? (3.0 * bins * bins - 1) / 12 : 0;
        layer.bins[axis] = bins;
        layer.grid.size[axis] = (grid->size[axis] + bins - 1) / bins;
        layer.grid.spacing_mm[axis] *= bins;
        layer.sigma_cells[axis] = sqrt(fmax(pow(sigma * voxels, 2) - done, 0)) / bins;
    }
    return layer;
}

static bool is_coarse(const tg__layer *layer)
{
    return layer->bins[0] * layer->bins[1] * layer->bins[2] > 1;
}

static void layer_clear(tg__layer *layer)
{
    for (int c = 0; c < 6; c++)
        g_clear_pointer(&layer->channels[c], tg_volume_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__layer, layer_clear)

double tg__context_bytes(const tg_grid *grid, const tg__feature_set *set)
{
    double cells = 0;
    for (int i = 0; set->multiscale && i < TG__LAYERS; i++) {
        tg__layer layer = plan_layer(grid, set->scale_mm, 0, tg__layer_plans[i].cell);
        int channels = i < TG__GREY_LAYERS ? is_coarse(&layer) : i == TG__GREY_LAYERS ? 13 : 6;
        cells += channels * (double)tg__grid_voxels(&layer.grid);
    }
    return cells * sizeof(float);
}

TG_VECTORISED static tg_status fill_normalised(float *values, const tg__box *box,
                                               const void *payload)
{
    const tg__context *context = payload;
    tg__field own = tg__volume_field(context->scan);
    TG_TRY(own.fill(values, box, own.payload));
    /* The limits keep padding and stray extremes from swamping their neighbours. */
    float low = (float)context->grey.low, gain = (float)context->grey.gain, most = 1000;
    float padding = (float)context->scan->padding_value;
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++) {
        float value = values[i] == padding ? 0 : (values[i] - low) * gain;
        values[i] = CLAMP(value, -most, most);
    }
    return TG_OK;
}

tg_status tg__patch_of(tg__patch *out, const tg__context *context, const tg__layer *layer,
                       int channel, const tg__box *cells)
{
    tg__field source = layer->channels[0] ? tg__volume_field(layer->channels[channel])
                                          : (tg__field){fill_normalised, context};
    tg__box known = tg__box_grown(*cells, 1, &layer->grid);
    g_autofree float *smooth = NULL;
    TG_ALLOCATE(smooth, tg__box_voxels(&known));
    TG_TRY(tg__smooth_box(smooth, &source, &layer->grid, &known, layer->sigma_cells));

    int64_t width = tg__box_width(&known, 0), before = known.low[0] - cells->low[0] + 1;
    out->row = tg__box_width(cells, 0) + 2;
    out->slice = out->row * (tg__box_width(cells, 1) + 2);
    out->origin =
        1 - cells->low[0] + (1 - cells->low[1]) * out->row + (1 - cells->low[2]) * out->slice;
    for (int axis = 0; axis < 3; axis++)
        out->per_cell[axis] = (float)(context->set.scale_mm / layer->grid.spacing_mm[axis]);
    TG_ALLOCATE(out->values, out->slice * (tg__box_width(cells, 2) + 2) + TG__LANES);
    float *row = out->values;
    for (int64_t z = cells->low[2] - 1; z <= cells->high[2]; z++)
        for (int64_t y = cells->low[1] - 1; y <= cells->high[1]; y++, row += out->row) {
            const float *in = smooth + tg__box_index(&known, known.low[0],
                                                     CLAMP(y, known.low[1], known.high[1] - 1),
                                                     CLAMP(z, known.low[2], known.high[2] - 1));
            row[0] = in[0];
            row[out->row - 1] = in[width - 1];
            memcpy(row + before, in, width * sizeof *row);
        }
    memset(row, 0, TG__LANES * sizeof *row);
    return TG_OK;
}

/* Averages a finer layer's channel, or the products of its gradient, over a coarser one's cells. */
typedef struct pooling {
    const tg__context *context;
    const tg__layer *from;
    tg__layer *to;
    int channel; /* -1 for the products */
    tg__tiling tiling;
} pooling;

TG_VECTORISED static void add_row(float *restrict sums, const tg__patch *patch, const float *at,
                                  int64_t width, bool products)
{
    for (int64_t x = 0; !products && x < width; x++)
        sums[x] += at[x];
    float along[] = {patch->per_cell[0] / 2, patch->per_cell[1] / 2, patch->per_cell[2] / 2};
    int64_t row = patch->row, slice = patch->slice;
#pragma omp simd
    for (int64_t x = 0; x < (products ? width : 0); x++) {
        float gx = (at[x + 1] - at[x - 1]) * along[0], gy = (at[x + row] - at[x - row]) * along[1];
        float gz = (at[x + slice] - at[x - slice]) * along[2];
        sums[x] += gx * gx;
        sums[x + width] += gy * gy;
        sums[x + 2 * width] += gz * gz;
        sums[x + 3 * width] += gx * gy;
        sums[x + 4 * width] += gx * gz;
        sums[x + 5 * width] += gy * gz;
    }
}

static void store_means(float *out, const float *sums, int64_t width, int64_t factor, int64_t rows)
{
    for (int64_t first = 0; first < width; first += factor) {
        int64_t count = MIN(factor, width - first);
        float sum = 0;
        for (int64_t x = first; x < first + count; x++)
            sum += sums[x];
        *out++ = sum / (float)(count * rows);
    }
}

static tg_status pool_tile(size_t index, void *payload)
{
    const pooling *p = payload;
    tg__box cells = tg__tile(&p->tiling, index), fine;
    int64_t factors[3];
    for (int axis = 0; axis < 3; axis++) {
        factors[axis] = p->to->bins[axis] / p->from->bins[axis];
        fine.low[axis] = cells.low[axis] * factors[axis];
        fine.high[axis] = MIN(cells.high[axis] * factors[axis], p->from->grid.size[axis]);
    }
    int64_t width = tg__box_width(&fine, 0), channels = p->channel < 0 ? 6 : 1;
    g_autofree float *sums = NULL;
    tg__patch patch;
    TG_ALLOCATE(sums, channels * width);
    TG_TRY(tg__patch_of(&patch, p->context, p->from, MAX(p->channel, 0), &fine));
    for (int64_t z = cells.low[2]; z < cells.high[2]; z++)
        for (int64_t y = cells.low[1]; y < cells.high[1]; y++) {
            int64_t rows = 0, first = tg__voxel_index(&p->to->grid, cells.low[0], y, z);
            memset(sums, 0, channels * width * sizeof *sums);
            for (int64_t k = z * factors[2]; k < MIN((z + 1) * factors[2], fine.high[2]); k++)
                for (int64_t j = y * factors[1]; j < MIN((y + 1) * factors[1], fine.high[1]);
                     j++, rows++)
                    add_row(sums, &patch, tg__patch_at(&patch, fine.low[0], j, k), width,
                            p->channel < 0);
            for (int64_t c = 0; c < channels; c++)
                store_means((float *)p->to->channels[MAX(p->channel, 0) + c]->voxels + first,
                            sums + c * width, width, factors[0], rows);
        }
    g_free(patch.values);
    return TG_OK;
}

static tg_status pool(tg__layer *to, const tg__context *context, tg__layer from, int channel)
{
    int64_t sides[] = {256, 48, 32};
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = MAX(sides[axis] * from.bins[axis] / to->bins[axis], 1);
        from.sigma_cells[axis] *= channel < 0;
    }
    for (int c = MAX(channel, 0); c < (channel < 0 ? 6 : channel + 1); c++)
        TG_TRY(tg__volume_new_unset(&to->channels[c], &to->grid, TG_FLOAT32));
    pooling p = {context, &from, to, channel,
                 tg__tiling_of(tg__grid_box(&to->grid), sides[0], sides[1], sides[2])};
    return tg__parallel("features", p.tiling.count, pool_tile, &p);
}

/* Tensors are smoothed once and for all: six channels with wide rims would slow every tile. */
static tg_status smooth_tensors(tg__layer *layer, const tg__context *context,
                                const tg__layer *products)
{
    for (int c = 0; c < 6; c++) {
        TG_TRY(pool(layer, context, *products, c));
        g_autoptr(tg_volume) rough = g_steal_pointer(&layer->channels[c]);
        tg__field field = tg__volume_field(rough);
        TG_TRY(tg__smooth_volume(&layer->channels[c], &field, &layer->grid, layer->sigma_cells,
                                 TG_FLOAT32));
    }
    memset(layer->sigma_cells, 0, sizeof layer->sigma_cells);
    return TG_OK;
}

static tg_status add_tensors(tg__context *context)
{
    g_auto(tg__layer) products = {0};
    for (int i = TG__GREY_LAYERS; i < TG__LAYERS; i++) {
        const tg__layer_plan *plan = &tg__layer_plans[i];
        if (plan->inner_sigma != plan[-1].inner_sigma) {
            /* The gradient is taken on the coarsest grey layer that resolves it. */
            int source = 0;
            while (tg__layer_plans[source + 1].cell <= plan->inner_sigma)
                source++;
            tg__layer inner = plan_layer(&context->scan->grid, context->set.scale_mm,
                                         plan->inner_sigma, tg__layer_plans[source].cell);
            inner.channels[0] = context->layers[source].channels[0];
            layer_clear(&products);
            products = context->layers[i];
            TG_TRY(pool(&products, context, inner, -1));
        }
        TG_TRY(smooth_tensors(&context->layers[i], context, &products));
    }
    return TG_OK;
}

tg_status tg__context_new(tg__context **out, const tg_volume *scan, const tg__feature_set *set,
                          tg__grey_map grey)
{
    *out = NULL;
    g_autoptr(tg__context) context = g_new(tg__context, 1);
    *context =
        (tg__context){scan, *set, grey, .voxels = plan_layer(&scan->grid, set->scale_mm, 0, 0)};
    for (int i = 0; set->multiscale && i < TG__LAYERS; i++) {
        tg__layer *layer = &context->layers[i];
        *layer = plan_layer(&scan->grid, set->scale_mm, tg__layer_plans[i].sigma,
                            tg__layer_plans[i].cell);
        if (i < TG__GREY_LAYERS && is_coarse(layer))
            TG_TRY(pool(layer, context, i ? layer[-1] : context->voxels, 0));
    }
    if (set->multiscale)
        TG_TRY(add_tensors(context));
    *out = g_steal_pointer(&context);
    return TG_OK;
}

void tg__context_free(tg__context *context)
{
    for (int i = 0; context && i < TG__LAYERS; i++)
        layer_clear(&context->layers[i]);
    g_free(context);
}
