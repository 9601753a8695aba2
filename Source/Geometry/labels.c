#include "Geometry/labels.h"

#include "Geometry/annotations.h"

enum {
    MOST_LABELS = 4096,
    CHUNK = 1024
};

static void add_label(GArray *labels, int64_t label)
{
    guint low = 0;
    for (guint high = labels->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(labels, int64_t, middle) < label)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == labels->len || g_array_index(labels, int64_t, low) != label)
        g_array_insert_val(labels, low, label);
}

void tg__labels_merge(GArray *labels, const GArray *more)
{
    for (guint i = 0; i < more->len; i++)
        add_label(labels, g_array_index(more, int64_t, i));
}

static tg_status not_labels(void)
{
    return tg__fail(TG_ERROR_INPUT,
                    "this is not a label volume: labels are up to %d whole numbers "
                    "below 2^24; segment it first",
                    MOST_LABELS);
}

/* By their bits, as only whole numbers have a vector maximum. */
typedef union chunk {
    float values[CHUNK];
    uint32_t bits[CHUNK];
} chunk;

/* The value whose bits come next below `*bits`, which become its own. At the end that is 0. */
TG_VECTORISED static float next_value(uint32_t *bits, const chunk *c, size_t count)
{
    uint32_t above = *bits, next = 0;
    for (size_t i = 0; i < count; i++)
        next = MAX(next, c->bits[i] & -(uint32_t)(c->bits[i] < above));
    float value;
    memcpy(&value, &next, sizeof value);
    *bits = next;
    return value;
}

typedef struct listing {
    const tg_volume *volume;
    int shares;
    GArray *found[TG__MOST_SHARES];
} listing;

static tg_status list_share(size_t share, void *payload)
{
    const listing *job = payload;
    const tg_volume *volume = job->volume;
    tg__stretch own = tg__share_of(tg__grid_voxels(&volume->grid), share, job->shares);
    size_t size = tg__voxel_bytes(volume->type);
    chunk c;
    for (size_t first = own.from; first < own.to; first += CHUNK) {
        size_t count = MIN(CHUNK, own.to - first);
        if (tg__all_zero((char *)volume->voxels + first * size, count * size))
            continue;
        tg__volume_load(c.values, volume, first, count);
        for (uint32_t bits = UINT32_MAX; bits;) {
            float next = next_value(&bits, &c, count);
            if (next != rintf(next) || fabsf(next) >= 0x1p24F ||
                job->found[share]->len > MOST_LABELS)
                return not_labels();
            if (next != 0)
                add_label(job->found[share], (int64_t)next);
        }
    }
    return TG_OK;
}

static tg_status add_values(GArray *labels, const tg_volume *volume)
{
    listing job = {volume, tg__shares_for(tg__grid_voxels(&volume->grid) / 64), {0}};
    for (int i = 0; i < job.shares; i++)
        job.found[i] = tg__labels_new();
    tg_status status = tg__parallel(NULL, job.shares, list_share, &job);
    g_autoptr(GArray) own = tg__labels_new();
    for (int i = 0; i < job.shares; i++) {
        tg__labels_merge(own, job.found[i]);
        g_array_unref(job.found[i]);
    }
    TG_TRY(status);
    tg__labels_merge(labels, own);
    return own->len > MOST_LABELS ? not_labels() : TG_OK;
}

static guint segment_count(const tg__annotations *annotations)
{
    return annotations ? annotations->segments->len : 0;
}

tg_status tg__labels_add_volume(GArray *labels, const tg_volume *volume)
{
    const tg__annotations *annotations = tg__annotations_of(volume);
    g_autoptr(GArray) values = tg__labels_new();
    TG_TRY(add_values(values, volume));
    for (guint i = 0; i < segment_count(annotations); i++) {
        const tg__named_label *segment = annotations->segments->pdata[i];
        guint at = 0;
        while (at < values->len && g_array_index(values, int64_t, at) != segment->value)
            at++;
        if (at < values->len || segment->covered->len)
            add_label(labels, segment->number);
        if (at < values->len)
            g_array_remove_index(values, at);
    }
    tg__labels_merge(labels, values);
    return TG_OK;
}

static tg_status add_segment(tg__mask *mask, const tg_volume *labels,
                             const tg__named_label *segment)
{
    g_autoptr(tg__mask) shown = NULL;
    TG_TRY(tg__mask_from_labels(&shown, labels, segment->value));
    tg__mask_combine(mask, TG__OR, shown);
    for (guint i = 0; i < segment->covered->len; i++) {
        tg__voxel_run run = g_array_index(segment->covered, tg__voxel_run, i);
        tg__row_fill(tg__mask_row(mask, run.row, 0), run.from, run.to);
    }
    return TG_OK;
}

static tg_status mask_of_all(tg__mask **out, const tg_volume *labels)
{
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(GArray) values = tg__labels_new();
    TG_TRY(tg__mask_from_labels(&mask, labels, 0));
    if (tg__mask_count(mask) == tg__grid_voxels(&labels->grid))
        TG_TRY(add_values(values, labels));
    if (values->len > 1)
        return tg__fail(TG_ERROR_INPUT,
                        "no voxel is 0, so the background has a label too (the lowest is "
                        "%" G_GINT64_FORMAT "); choose the object with --label",
                        g_array_index(values, int64_t, 0));
    *out = g_steal_pointer(&mask);
    return TG_OK;
}

tg_status tg__mask_of_number(tg__mask **out, const tg_volume *labels, int64_t number)
{
    if (number == 0)
        return mask_of_all(out, labels);
    const tg__annotations *annotations = tg__annotations_of(labels);
    bool is_renumbered = false;
    for (guint i = 0; i < segment_count(annotations); i++) {
        const tg__named_label *segment = annotations->segments->pdata[i];
        is_renumbered |= segment->value == number;
        if (segment->number == number) {
            TG_TRY(tg__mask_new(out, &labels->grid));
            return add_segment(*out, labels, segment);
        }
    }
    return is_renumbered ? tg__mask_new(out, &labels->grid)
                         : tg__mask_from_labels(out, labels, number);
}

static char *folded(const char *name)
{
    g_autofree char *normal = name ? g_utf8_normalize(name, -1, G_NORMALIZE_ALL) : NULL;
    return normal ? g_utf8_casefold(g_strstrip(normal), -1) : NULL;
}

tg_status tg__mask_of_label(tg__mask **out, bool *known, const tg_volume *labels, const char *word)
{
    const tg__annotations *annotations = tg__annotations_of(labels);
    gint64 number = 0;
    bool is_number =
        !word || g_ascii_string_to_signed(word, 10, G_MININT32, G_MAXINT32, &number, NULL);
    TG_TRY(is_number ? tg__mask_of_number(out, labels, number) : tg__mask_new(out, &labels->grid));
    *known = is_number && (!number || tg__mask_count(*out));
    /* A name that is spelt just so hides those that differ from it in case. */
    g_autofree char *wanted = folded(word);
    for (int in_any_case = 0; in_any_case < 2 && !*known; in_any_case++)
        for (guint i = 0; i < segment_count(annotations); i++) {
            const tg__named_label *segment = annotations->segments->pdata[i];
            g_autofree char *name = in_any_case ? folded(segment->name) : g_strdup(segment->name);
            bool is_named = !is_number && name && g_strcmp0(name, in_any_case ? wanted : word) == 0;
            if (is_named)
                TG_TRY(add_segment(*out, labels, segment));
            *known |= is_named || (is_number && segment->number == number);
        }
    return TG_OK;
}

/* A name that two segments share stands for neither: its number is 0. */
GHashTable *tg__segment_numbers(const tg_volume *labels)
{
    const tg__annotations *annotations = tg__annotations_of(labels);
    GHashTable *numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < segment_count(annotations); i++) {
        const tg__named_label *segment = annotations->segments->pdata[i];
        char *name = folded(segment->name);
        if (name)
            g_hash_table_insert(
                numbers, name,
                GINT_TO_POINTER(g_hash_table_contains(numbers, name) ? 0 : segment->number));
    }
    return numbers;
}

static int namesake(const tg__named_label *segment, GHashTable *own, GHashTable *numbers)
{
    g_autofree char *name = folded(segment->name);
    return name && g_hash_table_lookup(own, name)
               ? GPOINTER_TO_INT(g_hash_table_lookup(numbers, name))
               : 0;
}

tg_status tg__segments_match(const tg_volume *labels, GHashTable *numbers)
{
    const tg__annotations *annotations = tg__annotations_of(labels);
    g_autoptr(GHashTable) own = tg__segment_numbers(labels);
    bool differ = false;
    for (guint i = 0; i < segment_count(annotations); i++) {
        const tg__named_label *segment = annotations->segments->pdata[i];
        int number = namesake(segment, own, numbers);
        differ |= number && number != segment->number;
    }
    if (!differ)
        return TG_OK;
    g_autoptr(GArray) values = tg__labels_new();
    TG_TRY(add_values(values, labels));
    for (guint i = 0; i < values->len; i++)
        tg__segment_add(tg__annotate(labels), g_array_index(values, int64_t, i), NULL);
    int64_t spare = 0;
    g_autoptr(GList) taken = g_hash_table_get_values(numbers);
    for (GList *item = taken; item; item = item->next)
        spare = MAX(spare, GPOINTER_TO_INT(item->data));
    for (guint i = 0; i < segment_count(annotations); i++) {
        tg__named_label *segment = annotations->segments->pdata[i];
        int number = namesake(segment, own, numbers);
        segment->number = number ? number : ++spare;
    }
    return TG_OK;
}

tg_status tg_label_mask(tg_volume **out, const tg_volume *labels, const char *label)
{
    *out = NULL;
    g_autoptr(tg__mask) mask = NULL;
    bool known;
    TG_TRY(tg__mask_of_label(&mask, &known, labels, label));
    if (!known)
        return tg__fail(TG_ERROR_INPUT, "it has no label '%s'; 'tomogauge info' lists its segments",
                        label);
    return tg__mask_to_volume(out, mask);
}
