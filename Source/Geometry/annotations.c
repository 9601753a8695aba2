#include "Geometry/annotations.h"

static GMutex lock;
static GHashTable *of_volume;

static void segment_free(void *pointer)
{
    tg__named_label *segment = pointer;
    g_free(segment->name);
    g_array_unref(segment->covered);
    g_free(segment);
}

static void annotations_free(void *pointer)
{
    g_ptr_array_unref(((tg__annotations *)pointer)->segments);
    g_free(pointer);
}

const tg__annotations *tg__annotations_of(const tg_volume *volume)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    return of_volume ? g_hash_table_lookup(of_volume, volume) : NULL;
}

tg__annotations *tg__annotate(const tg_volume *volume)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!of_volume)
        of_volume = g_hash_table_new_full(NULL, NULL, NULL, annotations_free);
    tg__annotations *annotations = g_hash_table_lookup(of_volume, volume);
    if (!annotations) {
        annotations = g_new0(tg__annotations, 1);
        annotations->segments = g_ptr_array_new_with_free_func(segment_free);
        g_hash_table_insert(of_volume, (void *)volume, annotations);
    }
    return annotations;
}

void tg__annotations_drop(const tg_volume *volume)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (of_volume)
        g_hash_table_remove(of_volume, volume);
}

bool tg__volume_lacks_handedness(const tg_volume *volume)
{
    const tg__annotations *annotations = tg__annotations_of(volume);
    return annotations && annotations->lacks_handedness;
}

tg__named_label *tg__segment_add(tg__annotations *annotations, int64_t value, const char *name)
{
    GPtrArray *segments = annotations->segments;
    guint low = 0;
    for (guint high = segments->len; low < high;) {
        guint middle = (low + high) / 2;
        if (((tg__named_label *)segments->pdata[middle])->value < value)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == segments->len || ((tg__named_label *)segments->pdata[low])->value != value) {
        tg__named_label added = {value, value, NULL,
                                 g_array_new(false, false, sizeof(tg__voxel_run))};
        g_ptr_array_insert(segments, (gint)low, g_memdup2(&added, sizeof added));
    }
    tg__named_label *segment = segments->pdata[low];
    if (name && *name && !segment->name)
        segment->name = g_utf8_validate(name, -1, NULL)
                            ? g_strdup(name)
                            : g_convert(name, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    return segment;
}

void tg__segment_paint(tg_volume *volume, tg__annotations *annotations, tg__voxel_run run,
                       int value)
{
    int64_t first = run.row * volume->grid.size[0];
    bool is_narrow = volume->type == TG_UINT8;
    uint8_t *narrow = (uint8_t *)volume->voxels + first;
    uint16_t *wide = (uint16_t *)volume->voxels + (is_narrow ? 0 : first);
    int32_t end = (int32_t)MIN(run.to, volume->grid.size[0]);
    for (int32_t from = MAX(run.from, 0), to; from < end; from = to) {
        int before = is_narrow ? narrow[from] : wide[from], after = MAX(before, value);
        for (to = from; to < end && (is_narrow ? narrow[to] : wide[to]) == before; to++)
            if (is_narrow)
                narrow[to] = after;
            else
                wide[to] = after;
        if (before && before != value)
            g_array_append_vals(tg__segment_add(annotations, MIN(before, value), NULL)->covered,
                                (&(tg__voxel_run){run.row, from, to}), 1);
    }
}

void tg__segments_note_overlap(tg_volume *volume)
{
    const GPtrArray *segments = tg__annotate(volume)->segments;
    for (guint i = 0; i < segments->len; i++)
        if (((const tg__named_label *)segments->pdata[i])->covered->len) {
            tg__volume_note(volume, "segments overlap; each is measured whole, but as one volume "
                                    "the highest number shows");
            return;
        }
}

static bool takes_grid(tg_volume *volume, const tg_grid *grid)
{
    tg_grid reversed = volume->grid;
    reversed.origin_mm[1] += (double)(reversed.size[1] - 1) * reversed.spacing_mm[1];
    reversed.direction[1][1] = -1;
    if (!tg__volume_lacks_handedness(volume) || volume->grid.direction[1][1] != 1 ||
        !tg__grids_match(&reversed, grid))
        return false;
    volume->grid = *grid;
    return true;
}

void tg__share_handedness(tg_volume *one, tg_volume *other)
{
    if (!takes_grid(one, &other->grid))
        takes_grid(other, &one->grid);
}

static void swap(char *restrict a, char *restrict b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

static void flip_runs(GArray *runs, const int64_t size[3], int axis)
{
    for (guint i = 0; i < runs->len; i++) {
        tg__voxel_run *run = &g_array_index(runs, tg__voxel_run, i);
        int64_t at[] = {0, run->row % size[1], run->row / size[1]};
        at[axis] = size[axis] - 1 - at[axis];
        *run = (tg__voxel_run){at[1] + size[1] * at[2], axis ? run->from : size[0] - run->to,
                               axis ? run->to : size[0] - run->from};
    }
}

void tg__volume_flip(tg_volume *volume, int axis)
{
    const int64_t *size = volume->grid.size;
    int64_t item = (int64_t)tg__voxel_bytes(volume->type), count = size[axis], groups = 1;
    for (int other = 0; other < 3; other++)
        *(other < axis ? &item : &groups) *= other == axis ? 1 : size[other];
#pragma omp parallel for collapse(2)
    for (int64_t group = 0; group < groups; group++)
        for (int64_t i = 0; i < count / 2; i++) {
            char *first = (char *)volume->voxels + group * count * item;
            swap(first + i * item, first + (count - 1 - i) * item, item);
        }
    char *flags = (char *)volume->slice_is_interpolated;
    for (int64_t k = 0; flags && axis == 2 && k < count / 2; k++)
        swap(flags + k, flags + count - 1 - k, 1);
    const tg__annotations *annotations = tg__annotations_of(volume);
    for (guint i = 0; annotations && i < annotations->segments->len; i++)
        flip_runs(((tg__named_label *)annotations->segments->pdata[i])->covered, size, axis);
}
