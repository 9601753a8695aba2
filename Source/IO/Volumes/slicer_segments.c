/* 3D Slicer's .seg.nrrd. Its header names each segment, and says in which layer it lies and by
 * which value. Segments that overlap are in different layers. */
#include "Geometry/annotations.h"
#include "IO/Volumes/layout.h"

typedef struct stated {
    int64_t layer, value; /* a value of 0 takes the whole layer, as early releases wrote it */
    const char *name;
    int number;
} stated;

static const char *segment_field(const tg__layout *layout, guint segment, const char *key)
{
    g_autofree char *whole = g_strdup_printf("segment%u_%s", segment, key);
    return tg__header_field(layout, whole);
}

static GArray *stated_segments(const tg__layout *layout)
{
    GArray *list = g_array_new(false, false, sizeof(stated));
    for (guint i = 0; *segment_field(layout, i, "name") || *segment_field(layout, i, "id"); i++) {
        const char *layer = segment_field(layout, i, "layer");
        bool has_own_layer = !*layer && layout->layer_axis >= 0;
        stated own = {has_own_layer ? i : atoll(layer),
                      atoll(segment_field(layout, i, "labelvalue")),
                      .name = segment_field(layout, i, "name")};
        g_array_append_val(list, own);
    }
    return list;
}

static stated *find(GArray *list, int64_t layer, int64_t value)
{
    for (stated *own = (stated *)list->data; own && own < (stated *)list->data + list->len; own++)
        if (own->layer == layer && (own->value == value || own->value == 0))
            return own;
    return NULL;
}

typedef struct layers {
    const tg_volume *stored;
    const tg__layout *layout;
    GArray *segments;
    tg_volume *merged; /* NULL while the segments are being listed */
} layers;

static tg_status visit_row(const layers *job, const float *values, int64_t stride, int64_t layer,
                           int64_t row)
{
    const guint most_segments = 4096;
    int32_t width = (int32_t)job->layout->image.grid.size[0];
    for (int32_t from = 0, to; from < width; from = to) {
        float value = values[from * stride];
        for (to = from + 1; to < width && values[to * stride] == value;)
            to++;
        if (value == 0)
            continue;
        if (!(value > 0 && value <= UINT16_MAX) || value != rintf(value) ||
            job->segments->len > most_segments)
            return tg__fail(TG_ERROR_INPUT,
                            "it has %d layers that are not labels; save the one to "
                            "measure by itself",
                            job->layout->image.channels);
        const stated *own = find(job->segments, layer, (int64_t)value);
        if (job->merged)
            tg__segment_paint(job->merged, tg__annotate(job->merged),
                              (tg__voxel_run){row, from, to}, own->number);
        else if (!own)
            g_array_append_vals(job->segments, (&(stated){layer, (int64_t)value, NULL, 0}), 1);
    }
    return TG_OK;
}

static tg_status visit(const layers *job)
{
    const tgw_image *image = &job->layout->image;
    int64_t rows = image->grid.size[1] * image->grid.size[2], width = job->stored->grid.size[0];
    int64_t stride = job->layout->layer_axis == 0 ? image->channels : 1;
    size_t row_bytes = width * tg__voxel_bytes(job->stored->type);
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, width);
    for (int64_t row = 0; row < rows * image->channels / stride; row++) {
        if (tg__all_zero((char *)job->stored->voxels + row * row_bytes, row_bytes))
            continue;
        tg__volume_load(values, job->stored, row * width, width);
        for (int64_t i = 0; i < stride; i++)
            TG_TRY(visit_row(job, values + i, stride, i + row / rows, row % rows));
    }
    return TG_OK;
}

static int compare_places(const void *left, const void *right)
{
    const stated *a = left, *b = right;
    int64_t order = a->layer != b->layer ? a->layer - b->layer : a->value - b->value;
    return (order > 0) - (order < 0);
}

/* Their own values, unless two layers use the same one; then their places in the list. */
static int number_segments(GArray *list)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    bool are_distinct = true;
    for (guint i = 0; i < list->len; i++) {
        stated *own = &g_array_index(list, stated, i);
        are_distinct &=
            own->value > 0 && own->value <= UINT16_MAX && g_hash_table_add(seen, &own->value);
    }
    int highest = 0;
    for (guint i = 0; i < list->len; i++) {
        stated *own = &g_array_index(list, stated, i);
        own->number = are_distinct ? (int)own->value : (int)i + 1;
        highest = MAX(highest, own->number);
    }
    return highest;
}

tg_status tg__slicer_segments(tg_volume **volume, const tg__layout *layout)
{
    g_autoptr(GArray) list = stated_segments(layout);
    if (layout->layer_axis < 0) {
        for (guint i = 0; i < list->len; i++) {
            const stated *own = &g_array_index(list, stated, i);
            tg__segment_add(tg__annotate(*volume), own->value ? own->value : i + 1, own->name);
        }
        return TG_OK;
    }
    bool has_names = list->len > 0;
    layers job = {*volume, layout, list, NULL};
    TG_TRY(visit(&job));
    if (!has_names)
        g_array_sort(list, compare_places);
    g_autoptr(tg_volume) merged = NULL;
    TG_TRY(tg_volume_new(&merged, &layout->image.grid,
                         number_segments(list) > UINT8_MAX ? TG_UINT16 : TG_UINT8));
    for (guint i = 0; i < list->len; i++)
        tg__segment_add(tg__annotate(merged), g_array_index(list, stated, i).number,
                        g_array_index(list, stated, i).name);
    job.merged = merged;
    TG_TRY(visit(&job));
    tg__segments_note_overlap(merged);
    tg_volume_free(*volume);
    *volume = g_steal_pointer(&merged);
    return TG_OK;
}
