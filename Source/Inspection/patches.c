#include "Inspection/patches.h"

#include "Core/sets.h"

typedef struct growing_patch {
    tg__patch patch;
    tg__vec low, high;
    double solid_mm2; /* of the triangles that lie wholly beyond the limit */
} growing_patch;

static void add_sample(growing_patch *g, const tg__side *side, size_t v)
{
    tg__vec place = tg__load(side->points[v]);
    double distance = side->deviation.distances_mm[v];
    for (int axis = 0; axis < 3; axis++) {
        g->low.at[axis] =
            g->patch.area_mm2 > 0 ? MIN(g->low.at[axis], place.at[axis]) : place.at[axis];
        g->high.at[axis] =
            g->patch.area_mm2 > 0 ? MAX(g->high.at[axis], place.at[axis]) : place.at[axis];
    }
    g->patch.area_mm2 += side->deviation.areas_mm2[v];
    if (fabs(distance) >= fabs(g->patch.peak_mm)) {
        g->patch.uncertainty_mm = side->uncertainty_mm[v];
        g->patch.peak_mm = distance;
        g->patch.place = place;
    }
}

static tg_status add_patches(GArray *patches, const tg__side *of, double limit_mm, int margin,
                             double least_area_mm2)
{
    const tg_mesh *samples = of->mesh;
    const tg__deviation *deviation = &of->deviation;
    const float *distances = deviation->distances_mm;
    g_autofree uint32_t *numbers = NULL, *sets = NULL; /* of the samples beyond the limit */
    g_autofree growing_patch *growing = NULL;
    TG_ALLOCATE(numbers, deviation->count);
    size_t beyond = 0;
    for (size_t v = 0; v < deviation->count; v++) {
        float size = fabsf(distances[v]) + (margin ? (float)margin * of->uncertainty_mm[v] : 0);
        numbers[v] = deviation->areas_mm2[v] > 0 && size > limit_mm ? beyond++ : TG__NO_VERTEX;
    }
    if (!beyond)
        return TG_OK;
    TG_ALLOCATE(sets, beyond);
    tg__sets_reset(sets, beyond);
    for (size_t t = 0; t < samples->triangle_count; t++)
        for (int side = 0; side < 3; side++) {
            uint32_t a = samples->triangles[t][side], b = samples->triangles[t][(side + 1) % 3];
            if (numbers[a] != TG__NO_VERTEX && numbers[b] != TG__NO_VERTEX &&
                (margin > 0 || (distances[a] > 0) == (distances[b] > 0)))
                tg__sets_join(sets, numbers[a], numbers[b]);
        }
    size_t count = tg__sets_number(sets, beyond);
    TG_ALLOCATE_ZEROS(growing, count);
    for (size_t v = 0; v < deviation->count; v++)
        if (numbers[v] != TG__NO_VERTEX)
            add_sample(&growing[sets[numbers[v]]], of, v);
    for (size_t t = 0; t < samples->triangle_count; t++) {
        const uint32_t *v = samples->triangles[t];
        if (numbers[v[0]] != TG__NO_VERTEX && numbers[v[1]] != TG__NO_VERTEX &&
            numbers[v[2]] != TG__NO_VERTEX)
            growing[sets[numbers[v[0]]]].solid_mm2 += tg__length(tg__area_normal(samples, t));
    }
    for (growing_patch *g = growing; g < growing + count; g++) {
        g->patch.width_mm = MAX(tg__distance(g->low, g->high), sqrt(g->patch.area_mm2));
        if (g->solid_mm2 >= least_area_mm2)
            g_array_append_val(patches, g->patch);
    }
    return TG_OK;
}

static int worst_first(const void *a, const void *b)
{
    double difference =
        fabs(((const tg__patch *)b)->peak_mm) - fabs(((const tg__patch *)a)->peak_mm);
    return (difference > 0) - (difference < 0);
}

static bool is_same_flaw(const tg__patch *worse, const tg__patch *other)
{
    double reach = fabs(worse->peak_mm) + MIN(worse->width_mm, other->width_mm);
    return (worse->peak_mm > 0) == (other->peak_mm > 0) &&
           tg__distance(worse->place, other->place) < reach;
}

static void keep_worst(GArray *patches, size_t most)
{
    g_array_sort(patches, worst_first);
    tg__patch *all = (tg__patch *)patches->data;
    guint kept = 0;
    for (guint i = 0; i < patches->len && kept < most; i++) {
        guint worse = 0;
        while (worse < kept && !is_same_flaw(&all[worse], &all[i]))
            worse++;
        if (worse == kept)
            all[kept++] = all[i];
    }
    g_array_set_size(patches, kept);
}

tg_status tg__find_patches(GArray **out, const tg__comparison *comparison, double limit_mm,
                           int margin, double least_area_mm2, size_t most)
{
    *out = g_array_new(false, false, sizeof(tg__patch));
    TG_TRY(add_patches(*out, &comparison->part, limit_mm, margin, least_area_mm2));
    TG_TRY(add_patches(*out, &comparison->nominal, limit_mm, margin, least_area_mm2));
    keep_worst(*out, most);
    return TG_OK;
}

void tg__area_histogram(double *shares, size_t bins, double low, double high, const float *values,
                        const float *areas, size_t count)
{
    double total = 0, per_width = (double)bins / (high - low);
    memset(shares, 0, bins * sizeof *shares);
    for (size_t i = 0; i < count; i++) {
        double at = (values[i] - low) * per_width;
        total += areas[i];
        if (at >= 0 && at < (double)bins)
            shares[(size_t)at] += areas[i];
    }
    for (size_t bin = 0; total > 0 && bin < bins; bin++)
        shares[bin] /= total;
}
