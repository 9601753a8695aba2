#include "Inspection/Dimensions/association.h"

#include "Core/order.h"
#include "Eigen/dense.h"
#include "Geometry/cloud.h"

enum {
    N = TG__MOST_PARAMETERS,
    SPARE_CELLS = 3, /* beyond the parameters, to tell the scatter by */
    LEAST_SAMPLES = 48,
    MOST_SAMPLES = 500
};

/* Where the part's edge is not where it was drawn, its rounding reaches past the margin. So within
 * this many margins, a cell is left out if a normal in it is 35 degrees off. */
#define BORDER_MARGINS 3
#define STEEP_COSINE 0.82
/* Narrow faces get cells down to this many resolutions, so that several span them. */
#define LEAST_CELL_WIDTH 1.5
/* Cells that the grid has cut to less than this share of the usual one are too noisy for form. */
#define WHOLE_CELL 0.5
/* Beyond its level, the systematic error changes from place to place. Of its local size, this share
 * is left in the mean over a face, and this share in each of the face's tilts and shifts. On
 * simulated scans of resin, titanium and steel the true errors are about half of that. */
#define MEAN_SHARE 0.4
#define UNEVEN_SHARE 0.25
/* Noise is correlated, so that about this many cells count as one. */
#define CELLS_PER_DEGREE_OF_FREEDOM 2
/* A fit that is tilted by more than 25 degrees has found something else. */
#define SAME_DIRECTION_COSINE 0.9

tg__primitive tg__primitive_thickened(tg__primitive shape, bool is_hollow, double excess_mm)
{
    if (shape.kind == TG_FIT_PLANE)
        shape.point = tg__step(shape.point, shape.direction, excess_mm);
    else
        shape.radius_mm += (is_hollow ? -excess_mm : excess_mm) * hypot(1, shape.slope);
    return shape;
}

/* The specimen's points by feature: those of feature f are from starts[f] up to starts[f + 1]. */
typedef struct sorting {
    const tg__extraction *extraction;
    tg__fitted *fitted;
    size_t *starts;
    uint32_t *members;
    float (*nearest)[3], *clearances_mm; /* each member's nearest point on the nominal shape */
} sorting;

static void sorting_clear(sorting *s)
{
    g_free(s->starts);
    g_free(s->members);
    g_free(s->nearest);
    g_free(s->clearances_mm);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sorting, sorting_clear)

static uint32_t feature_under(const tg__extraction *e, size_t i)
{
    uint32_t triangle = tg__extracted_triangle(e, i);
    return triangle == TG__NO_TRIANGLE ? TG__NO_FEATURE : e->features->of_triangle[triangle];
}

static tg_status sort_points(sorting *s)
{
    const tg__extraction *e = s->extraction;
    size_t features = e->features->count;
    TG_ALLOCATE_ZEROS(s->starts, features + 2);
    for (size_t i = 0; i < e->specimen->count; i++)
        if (feature_under(e, i) != TG__NO_FEATURE)
            s->starts[feature_under(e, i) + 2]++;
    for (size_t f = 2; f < features + 2; f++)
        s->starts[f] += s->starts[f - 1];
    size_t count = s->starts[features + 1];
    TG_ALLOCATE(s->members, count);
    TG_ALLOCATE(s->nearest, count);
    TG_ALLOCATE(s->clearances_mm, count);
    for (size_t i = 0; i < e->specimen->count; i++)
        if (feature_under(e, i) != TG__NO_FEATURE)
            s->members[s->starts[feature_under(e, i) + 1]++] = (uint32_t)i;
#pragma omp parallel for if (count > TG__THREADED)
    for (size_t k = 0; k < count; k++)
        tg__store(s->nearest[k],
                  tg__primitive_project(&e->features->each[feature_under(e, s->members[k])].shape,
                                        tg__extracted_point(e, s->members[k])));
    return tg__edge_distances(s->clearances_mm, e, s->nearest, count,
                              BORDER_MARGINS * e->margin_mm);
}

/* One feature's points in order of cell, and the cells' averages. */
typedef struct cells {
    size_t point_count, count;
    uint64_t *keyed;  /* a cell's key, and a place in the sorting */
    uint64_t *firsts; /* a cell's key, and its first place in `keyed` */
    tg__vec *at;
    double *areas_mm2;
    double uncertainty_mm, systematic_mm; /* means over the area */
} cells;

static void cells_clear(cells *c)
{
    g_free(c->keyed);
    g_free(c->firsts);
    g_free(c->at);
    g_free(c->areas_mm2);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cells, cells_clear)

static double cell_width_for(const tg__feature *feature, const tg__extraction *e)
{
    double resolution = e->specimen->resolution_mm, narrowest = sqrt(feature->area_mm2);
    double extent = e->features->adjacency.diagonal_mm;
    if (tg__has_axis(&feature->shape)) {
        narrowest = MIN(feature->length_mm * hypot(1, feature->shape.slope),
                        feature->area_mm2 / feature->length_mm);
        extent = MIN(extent, feature->length_mm + 4 * feature->shape.radius_mm);
    }
    double width = (narrowest - 2 * e->margin_mm) / 3;
    if (feature->shape.kind != TG_FIT_PLANE)
        width = MIN(width, feature->shape.radius_mm / 2);
    return tg__cell_width(CLAMP(width, LEAST_CELL_WIDTH * resolution, TG__CELL_WIDTH * resolution),
                          extent);
}

/* A cone's tip is rounded too. */
static bool is_clear(const tg__feature *feature, tg__vec nearest, double clearance_mm,
                     double margin_mm)
{
    return clearance_mm > margin_mm &&
           (feature->shape.kind != TG_FIT_CONE ||
            tg__primitive_centred(feature->shape, nearest).radius_mm > margin_mm);
}

static double facing(const sorting *s, const tg__feature *feature, size_t place)
{
    tg__vec normal;
    tg__primitive_distance(&normal, &feature->shape, tg__load(s->nearest[place]));
    return tg__dot(normal, tg__extracted_normal(s->extraction, s->members[place])) *
           (feature->is_hollow ? -1 : 1);
}

static tg_status gather_cells(cells *c, const sorting *s, size_t number, double width_mm)
{
    const tg__feature *feature = &s->extraction->features->each[number];
    TG_ALLOCATE(c->keyed, s->starts[number + 1] - s->starts[number]);
    size_t count = 0;
    for (size_t k = s->starts[number]; k < s->starts[number + 1]; k++)
        if (is_clear(feature, tg__load(s->nearest[k]), s->clearances_mm[k],
                     s->extraction->margin_mm))
            c->keyed[count++] = tg__keyed(tg__cell_key(tg__load(s->nearest[k]), width_mm), k);
    TG_TRY(tg__sort_keyed(c->keyed, count));
    TG_ALLOCATE(c->firsts, count + 1);
    for (size_t i = 0; i < count;) {
        uint32_t key = c->keyed[i] >> 32;
        size_t first = c->point_count;
        bool is_rounded = false;
        for (; i < count && c->keyed[i] >> 32 == key; i++) {
            size_t place = (uint32_t)c->keyed[i];
            double cosine = facing(s, feature, place);
            is_rounded |= cosine < STEEP_COSINE && isfinite(s->clearances_mm[place]);
            if (cosine > 0)
                c->keyed[c->point_count++] = c->keyed[i];
        }
        if (is_rounded)
            c->point_count = first;
        else if (c->point_count > first)
            c->firsts[c->count++] = tg__keyed(key, first);
    }
    c->firsts[c->count] = c->point_count;
    TG_ALLOCATE(c->at, c->count);
    TG_ALLOCATE(c->areas_mm2, c->count);
    return TG_OK;
}

static void average_cells(cells *c, const sorting *s, const tg__primitive *about)
{
    const tg__measured_points *specimen = s->extraction->specimen;
    double total = 0;
    c->uncertainty_mm = c->systematic_mm = 0;
    for (size_t cell = 0; cell < c->count; cell++) {
        tg__vec sum = {0}, normal;
        double area = 0, distance = 0;
        for (size_t k = (uint32_t)c->firsts[cell]; k < (uint32_t)c->firsts[cell + 1]; k++) {
            size_t i = s->members[(uint32_t)c->keyed[k]];
            tg__vec at = tg__extracted_point(s->extraction, i);
            double height = tg__primitive_distance(&normal, about, at);
            /* By the area that it covers, or a rough face's flanks would outweigh its floor. */
            double weight =
                specimen->areas_mm2[i] *
                MAX(fabs(tg__dot(normal, tg__extracted_normal(s->extraction, i))), 1e-3);
            sum = tg__step(sum, at, weight);
            distance += weight * height;
            area += weight;
            c->uncertainty_mm += weight * specimen->uncertainties_mm[i];
            c->systematic_mm += weight * specimen->systematic_mm[i];
        }
        tg__vec mean = tg__scale(sum, 1 / area);
        double off = distance / area - tg__primitive_distance(&normal, about, mean);
        c->at[cell] = tg__step(mean, normal, off);
        total += c->areas_mm2[cell] = area;
    }
    c->uncertainty_mm /= total;
    c->systematic_mm /= total;
}

/* Of even samples of the nominal face that are clear of edges, the share whose cells hold points.
 */
static tg_status find_seen_share(tg__fitted *out, const tg__feature *feature, const cells *c,
                                 const tg__extraction *e)
{
    size_t count = CLAMP(feature->area_mm2 / pow(out->cell_mm, 2), LEAST_SAMPLES, MOST_SAMPLES);
    g_autoptr(tg__cloud) samples = NULL;
    float clearances[MOST_SAMPLES];
    TG_TRY(tg__cloud_of_mesh(&samples, &feature->mesh, count));
    for (size_t i = 0; i < samples->count; i++)
        tg__store(samples->points[i],
                  tg__primitive_project(&feature->shape, tg__load(samples->points[i])));
    /* A cell that only just reaches past the margin may hold no point. */
    double margin = e->margin_mm + e->specimen->resolution_mm / 2;
    TG_TRY(tg__edge_distances(clearances, e, samples->points, samples->count, margin));
    size_t clear = 0, seen = 0;
    for (size_t i = 0; i < samples->count; i++) {
        tg__vec at = tg__load(samples->points[i]);
        if (!is_clear(feature, at, clearances[i], margin))
            continue;
        clear++;
        bool is_seen = tg__keys_hold(c->firsts, c->count, tg__cell_key(at, out->cell_mm));
        /* So may one that the grid has cut to a corner. */
        for (int k = 0; k < 6 && !is_seen; k++) {
            tg__vec beside = at;
            beside.at[k / 2] += (k % 2 - 0.5) * e->specimen->resolution_mm;
            is_seen = tg__keys_hold(c->firsts, c->count, tg__cell_key(beside, out->cell_mm));
        }
        seen += is_seen;
    }
    out->is_too_small = clear == 0 || 2 * seen > clear;
    out->seen_share = clear ? (double)seen / (double)clear : c->count > 0;
    return TG_OK;
}

/* A plate does not sink into chips and dents, so the plane is fitted again without them. It is then
 * moved out to its highest cell, less `doubt_mm`, by which noise alone may raise that. */
static tg_status find_contact(tg__fitted *out, double doubt_mm)
{
    const int most_rounds = 4;
    g_autofree tg__vec *kept = NULL;
    TG_ALLOCATE(kept, out->cell_count);
    tg__vec normal;
    size_t before = out->cell_count;
    for (int round = 0; round < most_rounds; round++) {
        double squares = 0, highest = 0;
        size_t count = 0;
        for (size_t i = 0; i < out->cell_count; i++)
            squares += pow(MAX(tg__primitive_distance(&normal, &out->datum, out->cells[i]), 0), 2);
        double dent_mm = MAX(doubt_mm, 3 * sqrt(2 * squares / (double)out->cell_count));
        for (size_t i = 0; i < out->cell_count; i++) {
            double height = tg__primitive_distance(&normal, &out->datum, out->cells[i]);
            highest = MAX(highest, height);
            if (height > -dent_mm)
                kept[count++] = out->cells[i];
        }
        if (count == before || count < LEAST_SAMPLES || round == most_rounds - 1) {
            out->datum = tg__primitive_thickened(out->datum, false, MAX(highest - doubt_mm, 0));
            break;
        }
        tg__fit_refine(&out->datum, (tg__fit_points){before = count, kept, NULL}, 2);
    }
    return TG_OK;
}

static tg_status find_form(tg__fitted *out, const cells *c)
{
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, c->count);
    TG_ALLOCATE(out->cells, c->count);
    for (size_t i = 0; i < c->count; i++)
        values[i] = (float)c->areas_mm2[i];
    double least_area = WHOLE_CELL * tg__quantile(values, NULL, c->count, 0.6);
    double before = 0, farthest = -1;
    for (size_t i = 0; i < c->count; i++) {
        if (c->areas_mm2[i] < least_area)
            continue;
        tg__vec normal;
        double distance = tg__primitive_distance(&normal, &out->shape, c->at[i]);
        values[out->cell_count] = (float)fabs(distance - before);
        out->cells[out->cell_count++] = c->at[i];
        out->worst_cell = fabs(distance) > farthest ? c->at[i] : out->worst_cell;
        farthest = MAX(farthest, fabs(distance));
        before = distance;
    }
    /* Cells that follow each other are mostly neighbours, so their differences are noise. The
     * median of those is 0.954 standard deviations of a cell. */
    double noise = tg__quantile(values, NULL, out->cell_count, 0.5) / 0.954;
    double noise_peak = noise * sqrt(2 * log((double)out->cell_count));
    out->form_uncertainty_mm = 2 * (noise_peak + c->systematic_mm);
    out->datum = out->shape;
    if (out->shape.kind == TG_FIT_PLANE)
        TG_TRY(find_contact(out, hypot(noise_peak, c->systematic_mm)));
    return tg__minimum_zone(&out->form_mm, &out->shape, out->cells, out->cell_count);
}

/* Student's factor for 95%, within 3% from one degree of freedom up. */
static double coverage_factor(double degrees)
{
    return 1.96 + 2.4 / degrees + 8.3 / pow(degrees, 3.6);
}

static tg_status find_errors(tg__fitted *out, const cells *c, double *information, double rms_mm,
                             double level_mm)
{
    int size = tg__parameter_count(out->shape.kind);
    double area = 0, squares = 0, values[N], vectors[N * N];
    for (size_t i = 0; i < c->count; i++) {
        area += c->areas_mm2[i];
        squares += c->areas_mm2[i] * c->areas_mm2[i];
    }
    double spare = MAX(area * area / squares - size, 1);
    double scatter = coverage_factor(spare) * rms_mm * sqrt(CELLS_PER_DEGREE_OF_FREEDOM / spare);
    double error = hypot(scatter, UNEVEN_SHARE * c->systematic_mm);
    TG_TRY(tgw_symmetric_eigen(values, vectors, information, size));
    double local = sqrt(MAX(pow(c->systematic_mm, 2) - pow(level_mm, 2), 0));
    out->systematic_mm = hypot(level_mm, MEAN_SHARE * local);
    double radius = 0, place = 0, turn = 0, angle = 0;
    for (int k = 0; k < size; k++) {
        for (int j = 0; j < size; j++)
            out->errors[k][j] = vectors[k * size + j] * error * sqrt(area / values[k]);
        tg__primitive other = tg__primitive_changed(out->shape, out->errors[k]);
        radius = hypot(radius, other.radius_mm - out->shape.radius_mm);
        place = hypot(place, tg__distance(other.point, out->shape.point));
        turn = hypot(turn, tg__distance(other.direction, out->shape.direction));
        angle = hypot(angle, tg__cone_degrees(&other) - tg__cone_degrees(&out->shape));
    }
    bool is_plane = out->shape.kind == TG_FIT_PLANE;
    out->place_uncertainty_mm = is_plane ? hypot(place, out->systematic_mm) : place;
    out->size_uncertainty_mm =
        is_plane ? out->place_uncertainty_mm
                 : 2 * hypot(radius, out->systematic_mm * hypot(1, out->shape.slope));
    out->direction_uncertainty_degrees = turn * 180 / G_PI;
    out->angle_uncertainty_degrees = angle;
    out->is_measured = turn < acos(SAME_DIRECTION_COSINE) &&
                       (is_plane || out->size_uncertainty_mm < out->shape.radius_mm);
    return TG_OK;
}

static tg_status fit_feature(size_t number, void *payload)
{
    const sorting *s = payload;
    const tg__feature *feature = &s->extraction->features->each[number];
    tg__fitted *out = &s->fitted[number];
    out->cell_mm = cell_width_for(feature, s->extraction);
    g_auto(cells) c = {0};
    TG_TRY(gather_cells(&c, s, number, out->cell_mm));
    TG_TRY(find_seen_share(out, feature, &c, s->extraction));
    if (c.count < (size_t)tg__parameter_count(feature->shape.kind) + SPARE_CELLS)
        return TG_OK;
    /* A curved face is averaged again about its own fit, as a cell smooths an offset too. */
    tg__fit_points points = {c.count, c.at, c.areas_mm2};
    double information[N * N];
    out->shape = feature->shape;
    for (int pass = 0; pass < (feature->shape.kind == TG_FIT_PLANE ? 1 : 2); pass++) {
        average_cells(&c, s, &out->shape);
        tg__fit_refine(&out->shape, points, feature->shape.kind == TG_FIT_PLANE ? 3 : 6);
    }
    out->shape = tg__primitive_centred(out->shape, feature->shape.point);
    if (!(tg__dot(out->shape.direction, feature->shape.direction) > SAME_DIRECTION_COSINE))
        return TG_OK;
    double rms_mm = tg__fit_assess(information, &out->shape, points);
    TG_TRY(find_errors(out, &c, information, rms_mm, s->extraction->specimen->level_mm));
    return out->is_measured ? find_form(out, &c) : TG_OK;
}

tg_status tg__features_fit(tg__fitted *out, const tg__extraction *extraction)
{
    g_auto(sorting) s = {.extraction = extraction, .fitted = out};
    TG_TRY(sort_points(&s));
    return tg__parallel(NULL, extraction->features->count, fit_feature, &s);
}
