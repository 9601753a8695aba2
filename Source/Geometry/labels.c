#include "Geometry/labels.h"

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

tg_status tg__labels_add_volume(GArray *labels, const tg_volume *volume)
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

tg_status tg__mask_of_label(tg__mask **out, bool *known, const tg_volume *labels, const char *word)
{
    gint64 label = 0;
    bool is_number =
        !word || g_ascii_string_to_signed(word, 10, G_MININT32, G_MAXINT32, &label, NULL);
    TG_TRY(is_number ? tg__mask_from_labels(out, labels, label) : tg__mask_new(out, &labels->grid));
    *known = is_number && (!label || tg__mask_count(*out));
    return TG_OK;
}
