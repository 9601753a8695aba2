#include "Segmentation/rings.h"

enum {
    BINS_A_VOXEL = 2,
    MEDIAN_REACH = 8,   /* bins to either side: wider than a ring */
    CLEAR_VOXELS = 3,   /* from an edge */
    AXIS_VOXELS = 5,    /* within this radius rings may pass for the other material */
    INNER_VOXELS = 12,  /* and within this their strength is measured */
    LASTING_SLICES = 2, /* to either side */
    PILOT_SLICES = 6,
    LEAST_COUNT = 4
};
/* A ring stands out from this many SD of its mean's noise. Neighbours share their noise, which
 * makes that mean less sure by this factor. */
static const double RING_SDS = 2.5, SHARED_NOISE = 1.2;
/* Rings are worth removing if what stands out has an RMS of this share of the contrast, and of this
 * share of the noise's SD, which chance does not reach. */
static const double LEAST_RINGS = 0.003, CHANCE_RINGS = 0.06;
/* A voxel further than this share of the contrast from both materials belongs to neither. */
static const float MOST_RESIDUAL = 0.3F;

/* A hundred voxels hold an edge if they span this share of the contrast, and this many SD of the
 * noise more. */
static const float EDGE_SPAN = 0.4F, NOISE_SPAN_SDS = 6;
/* In voxels: a voxel on the axis holds as much as a ring of this radius. */
static const float LEAST_RADIUS = 0.25F;
/* Of the sum of its sizes: a ring's own sum is less. Over several slices it is less again, as each
 * has rings of its own. */
static const float MOST_NET = 0.5F, MOST_LASTING_NET = 0.25F;

typedef struct slice {
    float squares, bins; /* of the inner rings: their squared heights times radius, and count */
    float net, all;      /* near the axis: the sum of the residuals, and of their sizes */
} slice;

typedef struct search {
    const tg__scan *scan;
    const tg__edge_survey *edges;
    const tg_volume *volume;
    tg__rings *rings; /* has no heights in the pilot */
    double squares[PILOT_SLICES];
    slice *slices;
} search;

/* Each bin's sum of residuals, and their count. */
static void sum_by_radius(float (*sums)[2], const float *values, int64_t z, const search *r)
{
    const int64_t *size = r->scan->grid->size, row = CLEAR_VOXELS * size[0];
    float low = (float)r->edges->low, high = (float)r->edges->high, level = (low + high) / 2,
          most = MOST_RESIDUAL * (high - low);
    for (int64_t y = CLEAR_VOXELS; y < size[1] - CLEAR_VOXELS; y++) {
        tg__run span = tg__scan_span(r->scan, y, z);
        for (int64_t i = y * size[0] + span.from + CLEAR_VOXELS;
             i < y * size[0] + span.to - CLEAR_VOXELS; i++) {
            float usual = values[i] > level ? high : low;
            if ((fabsf(values[i] - usual) < most) & (fabsf(values[i - row] - usual) < most) &
                (fabsf(values[i + row] - usual) < most) &
                (fabsf(values[i - CLEAR_VOXELS] - usual) < most) &
                (fabsf(values[i + CLEAR_VOXELS] - usual) < most)) {
                sums[(int)(r->rings->radii[i] + 0.5F)][0] += values[i] - usual;
                sums[(int)(r->rings->radii[i] + 0.5F)][1]++;
            }
        }
    }
}

/* Near the axis all voxels count, if those around them are of one material. Reconstruction gives a
 * ring as much light as dark, so what has a net sum there is real, and is left alone. */
static void sum_near_axis(float (*sums)[2], slice *s, const float *values, const search *r)
{
    enum {
        BINS = AXIS_VOXELS * BINS_A_VOXEL,
        AROUND = BINS + 3 * BINS_A_VOXEL
    };
    const int64_t *size = r->scan->grid->size;
    tg__box box = tg__around_axis(r->rings->axis, AROUND / BINS_A_VOXEL + 1, r->scan->grid);
    float own[AROUND][2] = {0}, around = 0, count = 0;
    float least = INFINITY, most = -INFINITY, contrast = (float)(r->edges->high - r->edges->low);
    for (int64_t y = box.low[1]; y < box.high[1]; y++)
        for (int64_t x = box.low[0]; x < box.high[0]; x++) {
            int64_t i = x + y * size[0];
            int bin = (int)(r->rings->radii[i] + 0.5F);
            if (bin < BINS) {
                own[bin][0] += values[i];
                own[bin][1]++;
            } else if (bin < AROUND) {
                around += values[i];
                count++;
                least = MIN(least, values[i]);
                most = MAX(most, values[i]);
            }
        }
    if (count == 0 || most - least > EDGE_SPAN * contrast + NOISE_SPAN_SDS * r->edges->noise.sd)
        return;
    around /= count;
    for (int bin = 0; bin < BINS; bin++) {
        s->net += own[bin][0] - own[bin][1] * around;
        s->all += fabsf(own[bin][0] - own[bin][1] * around);
    }
    float usual = (float)(around > r->edges->low + contrast / 2 ? r->edges->high : r->edges->low);
    for (int bin = 0; fabsf(s->net) < MOST_NET * s->all && bin < BINS; bin++) {
        sums[bin][0] = own[bin][0] - own[bin][1] * usual;
        sums[bin][1] = own[bin][1];
    }
}

static float median_around(float (*sums)[2], int bin, int bins)
{
    float sorted[2 * MEDIAN_REACH + 1] = {0};
    int count = 0;
    for (int near = MAX(bin - MEDIAN_REACH, 0); near <= MIN(bin + MEDIAN_REACH, bins - 1); near++) {
        if (sums[near][1] < LEAST_COUNT)
            continue;
        float mean = sums[near][0] / sums[near][1];
        int place = count++;
        for (; place && sorted[place - 1] > mean; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = mean;
    }
    return sorted[count / 2];
}

static tg_status search_slice(size_t index, void *payload)
{
    search *r = payload;
    const int64_t *size = r->scan->grid->size, area = size[0] * size[1];
    bool is_pilot = !r->rings->heights;
    int64_t z = is_pilot ? size[2] * (2 * (int64_t)index + 1) / (2 * PILOT_SLICES) : (int64_t)index;
    int bins = r->rings->bins;
    g_autofree float *values = NULL, (*sums)[2] = NULL;
    TG_ALLOCATE(values, area);
    TG_ALLOCATE_ZEROS(sums, bins);
    tg__volume_load(values, r->volume, z * area, area);
    sum_by_radius(sums, values, z, r);
    slice own = {0};
    sum_near_axis(sums, &own, values, r);
    double squares = 0, counted = 1;
    for (int bin = 0; bin < bins; bin++) {
        /* In a slice of odd width one voxel lies on the axis. */
        if (sums[bin][1] < (bin ? LEAST_COUNT : 1))
            continue;
        double raw = sums[bin][0] / sums[bin][1] - median_around(sums, bin, bins);
        double noise = pow(SHARED_NOISE * r->edges->noise.sd, 2) / sums[bin][1],
               chance = RING_SDS * RING_SDS * noise;
        float height = raw * raw > chance ? (float)(raw - chance / raw) : 0;
        squares += height * height;
        counted++;
        if (is_pilot)
            continue;
        r->rings->heights[bin + z * bins] = height;
        if (bin < INNER_VOXELS * BINS_A_VOXEL) {
            own.squares += (float)((raw * raw - noise) * bin / BINS_A_VOXEL);
            own.bins++;
        }
    }
    if (is_pilot)
        r->squares[index] = squares / counted;
    else
        r->slices[z] = own;
    return TG_OK;
}

/* As that of a channel along the axis does. */
static bool net_lasts(const slice *slices, int64_t z, int64_t count)
{
    float net = 0, all = 0;
    for (int64_t near = MAX(z - LASTING_SLICES, 0); near <= MIN(z + LASTING_SLICES, count - 1);
         near++) {
        net += slices[near].net;
        all += slices[near].all;
    }
    return fabsf(net) > MOST_LASTING_NET * all;
}

float tg__ring_remnant(double strength, float radius)
{
    return radius < AXIS_VOXELS ? (float)strength / sqrtf(MAX(radius, LEAST_RADIUS)) : 0;
}

tg_status tg__find_rings(tg__rings **out, const tg_volume *volume, const tg__scan *scan,
                         const tg__edge_survey *edges)
{
    *out = NULL;
    const int64_t *size = scan->grid->size;
    g_autoptr(tg__rings) rings = g_new0(tg__rings, 1);
    TG_ALLOCATE(rings->radii, size[0] * size[1]);
    TG_TRY(tg__find_axis(&rings->axis, volume, edges->high - edges->low));
    for (int64_t y = 0, i = 0; y < size[1]; y++)
        for (int64_t x = 0; x < size[0]; x++, i++) {
            rings->radii[i] = BINS_A_VOXEL * tg__from_axis(rings->axis, (float)x, (float)y);
            rings->bins = MAX(rings->bins, (int)rings->radii[i] + 2);
        }
    search r = {scan, edges, volume, .rings = rings};
    TG_TRY(tg__parallel(NULL, PILOT_SLICES, search_slice, &r));
    double square = 0, contrast = edges->high - edges->low, sum = 0, count = 0;
    for (int n = 0; n < PILOT_SLICES; n++)
        square += r.squares[n] / PILOT_SLICES;
    if (sqrt(square) <= fmax(LEAST_RINGS * contrast, CHANCE_RINGS * edges->noise.sd))
        return TG_OK;
    g_autofree slice *slices = NULL;
    TG_ALLOCATE(slices, size[2]);
    TG_ALLOCATE_ZEROS(rings->heights, rings->bins * size[2]);
    r.slices = slices;
    TG_TRY(tg__parallel("correcting", size[2], search_slice, &r));
    for (int64_t z = 0; z < size[2]; z++) {
        sum += slices[z].squares;
        count += slices[z].bins;
        if (net_lasts(slices, z, size[2]))
            memset(rings->heights + z * rings->bins, 0,
                   MIN(AXIS_VOXELS * BINS_A_VOXEL, rings->bins) * sizeof *rings->heights);
    }
    rings->strength = sqrt(fmax(sum / fmax(count, 1), square)) / contrast;
    *out = g_steal_pointer(&rings);
    return TG_OK;
}

void tg__rings_free(tg__rings *rings)
{
    if (!rings)
        return;
    g_free(rings->radii);
    g_free(rings->heights);
    g_free(rings);
}

void tg__subtract_rings(float *values, const tg__box *box, const tg__rings *rings,
                        const tg__scan *scan)
{
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++, values += tg__box_width(box, 0)) {
            const float *heights = rings->heights + z * rings->bins,
                        *radii = rings->radii + y * scan->grid->size[0];
            tg__run span = tg__scan_span(scan, y, z);
            for (int64_t x = MAX(span.from, box->low[0]); x < MIN(span.to, box->high[0]); x++)
                values[x - box->low[0]] -= heights[(int)(radii[x] + 0.5F)];
        }
}

typedef struct removal {
    tg_volume *volume;
    const tg__rings *rings;
    const tg__scan *scan;
} removal;

static tg_status remove_from_slice(size_t slice, void *payload)
{
    const removal *r = payload;
    const int64_t *size = r->scan->grid->size, area = size[0] * size[1], z = (int64_t)slice;
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, area);
    tg__volume_load(values, r->volume, z * area, area);
    tg__subtract_rings(values, &(tg__box){{0, 0, z}, {size[0], size[1], z + 1}}, r->rings, r->scan);
    tg__volume_store(r->volume, z * area, area, values);
    return TG_OK;
}

tg_status tg__remove_rings(tg_volume *volume, const tg__rings *rings, const tg__scan *scan)
{
    return tg__parallel("correcting", scan->grid->size[2], remove_from_slice,
                        &(removal){volume, rings, scan});
}
