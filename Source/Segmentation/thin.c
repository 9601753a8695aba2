#include "Segmentation/thin.h"

enum {
    THIN_VOXELS = 2,   /* what an erosion by this leaves is not thin */
    INSERT_VOXELS = 6, /* around an insert, where the grey values are its own */
    AXIS_VOXELS = 3,   /* around the axis, where rings are strongest and may be left */
    SHAPE_VOXELS = 5,  /* around a place, to tell a sheet from a line or a ball */
    SHAPE_PLACES = 12,
    LEAST_VOXELS = 8,
    LEAST_SHEET_VOXELS = 25,
    MOST_DEFECTS = 200 /* the largest; a foam has no end of them */
};
/* Times the noise and streaks. Beside an insert these are stronger than the scan can show. */
static const double CERTAIN = 1.4, CERTAIN_WITH_INSERTS = 2.5;
/* A sheet is over four voxels wide, as a variance, and has this many times that of its thickness.
 */
static const double LEAST_SHEET_VARIANCE = 1.5, SHEET_FLATNESS = 2.5;
/* What stands off by fewer voxels is a bump. */
static const double LEAST_SPUR_VOXELS = 4;
/* A defect is certain if this share of its voxels is, as its rim always fades. */
static const double CERTAIN_SHARE = 0.2;

typedef struct finder {
    const tg__segmented *refined;
    const tg__search *reference;
    bool is_crack;
    tg__mask *found, *certain;
    tg__mask *whole; /* also outside the zone, as a sliver of a hole is no sheet */
} finder;

static void finder_clear(finder *f)
{
    tg__mask_free(f->found);
    tg__mask_free(f->certain);
    tg__mask_free(f->whole);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(finder, finder_clear)

static tg_status grown(tg__mask **out, const tg__mask *mask, int steps)
{
    TG_TRY(tg__mask_copy(out, mask));
    return steps < 0 ? tg__mask_erode(*out, -steps, true) : tg__mask_dilate(*out, steps, true);
}

static void clear_axis(tg__mask *mask, tg__axis axis)
{
    tg__box box = tg__around_axis(axis, AXIS_VOXELS, &mask->grid);
    for (int64_t z = box.low[2]; z < box.high[2]; z++)
        for (int64_t y = box.low[1]; y < box.high[1]; y++)
            for (int64_t x = box.low[0]; x < box.high[0]; x++)
                tg__mask_row(mask, y, z)[x / 64] &= ~(UINT64_C(1) << x % 64);
}

/* Sets `found` and `certain` within `zone`, or leaves them NULL. */
static tg_status mark(finder *f, const tg__mask *zone)
{
    const tg__correction *correction = f->refined->subject.correction;
    const tg__mask *material = f->refined->mask;
    bool has_inserts = correction && correction->inserts;
    g_autoptr(tg__mask) wrong = NULL, thick = NULL, ridges = NULL;
    TG_TRY(tg__deblurred_ridges(&ridges, f->refined->deblurred, f->is_crack, 1));
    int64_t filled = tg__mask_count_both(zone, material);
    if (!(ridges && tg__mask_count_both(ridges, zone) >= LEAST_VOXELS) &&
        (f->is_crack ? tg__mask_count(zone) - filled : filled) < LEAST_VOXELS)
        return TG_OK;
    TG_TRY(tg__mask_copy(&wrong, material));
    if (f->is_crack)
        tg__mask_invert(wrong);
    TG_TRY(grown(&thick, wrong, 1 - THIN_VOXELS));
    TG_TRY(tg__mask_erode(thick, 1, false));
    /* Further than it was eroded, so as to take in its own corners and caps. */
    TG_TRY(tg__mask_dilate(thick, THIN_VOXELS + 2, true));
    tg__mask_combine(wrong, TG__AND_NOT, thick);
    TG_TRY(tg__deblurred_ridges(&f->certain, f->refined->deblurred, f->is_crack,
                                has_inserts ? CERTAIN_WITH_INSERTS : CERTAIN));
    if (!f->certain)
        TG_TRY(tg__mask_new(&f->certain, &zone->grid));
    if (!has_inserts)
        tg__mask_combine(f->certain, TG__OR, wrong);
    if (ridges)
        tg__mask_combine(wrong, TG__OR, ridges);
    TG_TRY(tg__mask_copy(&f->whole, wrong));
    tg__mask_combine(wrong, TG__AND, zone);
    if (correction && correction->insert_mask) {
        g_autoptr(tg__mask) around = NULL;
        TG_TRY(grown(&around, correction->insert_mask, INSERT_VOXELS));
        tg__mask_combine(wrong, TG__AND_NOT, around);
    }
    if (correction && correction->streaked)
        tg__mask_combine(wrong, TG__AND_NOT, correction->streaked);
    if (correction && correction->rings)
        clear_axis(wrong, correction->rings->axis);
    f->found = g_steal_pointer(&wrong);
    return TG_OK;
}

static tg_status is_sheet_at(bool *is_sheet, const tg__mask *mask, const float place[3])
{
    enum {
        SIDE = 2 * SHAPE_VOXELS + 1
    };
    float near[SIDE * SIDE * SIDE][3];
    size_t count = 0;
    for (int n = 0; n < SIDE * SIDE * SIDE; n++) {
        int x = n % SIDE - SHAPE_VOXELS, y = n / SIDE % SIDE - SHAPE_VOXELS,
            z = n / (SIDE * SIDE) - SHAPE_VOXELS;
        if (tg__mask_get(mask, (int64_t)place[0] + x, (int64_t)place[1] + y, (int64_t)place[2] + z))
            tg__store(near[count++], tg__vec_of(x, y, z));
    }
    tg_transform frame;
    double variances[3] = {0};
    if (count >= LEAST_SHEET_VOXELS)
        TG_TRY(tg__principal_frame(&frame, variances, near, NULL, count));
    *is_sheet = variances[1] > LEAST_SHEET_VARIANCE && variances[1] > SHEET_FLATNESS * variances[2];
    return TG_OK;
}

/* `voxels` are one body's, and end up in millimetres. */
static tg_status add_defect(GArray *defects, const finder *f, float (*voxels)[3], size_t count)
{
    size_t certain = 0, sheets = 0;
    for (size_t n = 0; n < SHAPE_PLACES; n++) {
        bool is_sheet;
        TG_TRY(is_sheet_at(&is_sheet, f->whole, voxels[count * (2 * n + 1) / (2 * SHAPE_PLACES)]));
        sheets += is_sheet;
    }
    bool is_sheet = 3 * sheets >= SHAPE_PLACES;
    if (f->is_crack && !is_sheet)
        return TG_OK;
    tg_transform to_mm = tg__index_to_mm(&f->found->grid);
    tg__vec centre = {0}, low, high;
    for (size_t i = 0; i < count; i++) {
        certain += tg__mask_get(f->certain, (int64_t)voxels[i][0], (int64_t)voxels[i][1],
                                (int64_t)voxels[i][2]);
        tg__store(voxels[i], tg__apply(&to_mm, tg__load(voxels[i])));
        centre = tg__step(centre, tg__load(voxels[i]), 1 / (double)count);
    }
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, count);
    for (size_t i = 0; f->is_crack && i < count; i++)
        hits[i].distance = (float)-tg__distance(tg__load(voxels[i]), centre);
    if (!f->is_crack)
        TG_TRY(tg__search_closest(hits, f->reference, voxels, NULL, count, INFINITY));
    size_t best = 0;
    for (size_t i = 0; i < count; i++)
        best = hits[i].distance > hits[best].distance ? i : best;
    tg__points_bounds(&low, &high, voxels, count);
    tg__defect defect = {f->is_crack ? TG__CRACK
                         : is_sheet  ? TG__FILM
                                     : TG__WHISKER,
                         certain >= MAX((size_t)(CERTAIN_SHARE * (double)count), LEAST_VOXELS),
                         tg__load(voxels[best]),
                         f->is_crack ? tg__distance(low, high) : hits[best].distance};
    if (defect.size_mm >= LEAST_SPUR_VOXELS * tg__voxel_size_mm(&f->found->grid))
        g_array_append_val(defects, defect);
    return TG_OK;
}

static int largest_first(const void *a, const void *b, void *voxels)
{
    int64_t difference =
        ((int64_t *)voxels)[*(const uint32_t *)b] - ((int64_t *)voxels)[*(const uint32_t *)a];
    return (difference > 0) - (difference < 0);
}

static tg_status add_chosen(GArray *defects, const finder *f, const tg__bodies *bodies)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    g_autofree size_t *ends = NULL; /* of each listed body's voxels so far, from 1 */
    g_autofree float(*voxels)[3] = NULL;
    for (uint32_t b = 0; b < bodies->count; b++)
        if (bodies->chosen[b] && bodies->voxels[b] >= LEAST_VOXELS)
            g_array_append_val(order, b);
    g_array_sort_with_data(order, largest_first, bodies->voxels);
    g_array_set_size(order, MIN(order->len, MOST_DEFECTS));
    TG_ALLOCATE_ZEROS(ends, bodies->count);
    size_t total = 1;
    for (guint i = 0; i < order->len; i++) {
        ends[g_array_index(order, uint32_t, i)] = total;
        total += bodies->voxels[g_array_index(order, uint32_t, i)];
    }
    TG_ALLOCATE(voxels, total);
    const int64_t *size = bodies->grid.size;
    for (int64_t row = 0; row < size[1] * size[2]; row++)
        for (size_t run = bodies->first_run[row]; run < bodies->first_run[row + 1]; run++) {
            size_t *end = &ends[bodies->body_of_run[run]];
            int64_t y = row % size[1], z = row / size[1];
            for (int32_t x = bodies->runs[run].from; *end && x < bodies->runs[run].to; x++)
                tg__store(voxels[(*end)++], tg__vec_of(x, y, z));
        }
    for (guint i = 0; i < order->len; i++) {
        uint32_t b = g_array_index(order, uint32_t, i);
        TG_TRY(add_defect(defects, f, voxels + ends[b] - bodies->voxels[b], bodies->voxels[b]));
    }
    return TG_OK;
}

static tg_status add_cracks(GArray *defects, finder *f, const tg__footprint *footprint)
{
    g_autoptr(tg__mask) zone = NULL;
    g_autoptr(tg__bodies) bodies = NULL;
    TG_TRY(grown(&zone, footprint->inside, -footprint->slack));
    if (f->refined->subject.scan->rim)
        tg__mask_combine(zone, TG__AND_NOT, f->refined->subject.scan->rim);
    TG_TRY(mark(f, zone));
    if (!f->found)
        return TG_OK;
    TG_TRY(tg__bodies_find(&bodies, f->found));
    memset(bodies->chosen, true, bodies->count);
    return add_chosen(defects, f, bodies);
}

/* Those that grow from the part, and neither leave the field nor lead to a holder. */
static tg_status add_spurs(GArray *defects, finder *f, const tg__mask *holder,
                           const tg__footprint *footprint)
{
    g_autoptr(tg__mask) zone = NULL;
    g_autoptr(tg__bodies) bodies = NULL;
    TG_TRY(grown(&zone, footprint->body, footprint->slack));
    tg__mask_invert(zone);
    TG_TRY(mark(f, zone));
    if (!f->found)
        return TG_OK;
    TG_TRY(tg__bodies_find(&bodies, f->found));
    tg__bodies_choose_at_border(bodies);
    const tg__mask *others[] = {holder, f->refined->subject.scan->rim};
    for (int n = 0; n < 2; n++)
        if (others[n])
            tg__bodies_choose_meeting(bodies, others[n]);
    g_autofree bool *is_foreign = g_memdup2(bodies->chosen, bodies->count);
    memset(bodies->chosen, false, bodies->count);
    tg__bodies_choose_meeting(bodies, footprint->near);
    for (size_t b = 0; b < bodies->count; b++)
        bodies->chosen[b] = bodies->chosen[b] && !is_foreign[b];
    return add_chosen(defects, f, bodies);
}

static int gravest_first(const void *first, const void *second)
{
    const tg__defect *a = first, *b = second;
    if (a->is_certain != b->is_certain)
        return a->is_certain ? -1 : 1;
    return (b->size_mm > a->size_mm) - (b->size_mm < a->size_mm);
}

tg_status tg__find_thin_defects(GArray **out, const tg__segmented *refined, const tg__mask *holder,
                                const tg__footprint *footprint, const tg__search *reference)
{
    *out = g_array_new(false, false, sizeof(tg__defect));
    /* An open reference does not say where the material should be. */
    if (!footprint->inside)
        return TG_OK;
    g_auto(finder) cracks = {refined, reference, .is_crack = true},
                   spurs = {refined, reference, .is_crack = false};
    TG_TRY(add_cracks(*out, &cracks, footprint));
    TG_TRY(add_spurs(*out, &spurs, holder, footprint));
    g_array_sort(*out, gravest_first);
    return TG_OK;
}
