/* Regions of common quality, and which algorithms are best in each. */
#include "Jobs/Compare/compare.h"

#include "Core/order.h"
#include "Statistics/regions.h"

/* Of the errors that draw the borders, those above this quantile are clipped, so that a spike in
 * one result makes no region. */
static const double CLIPPING_SHARE = 0.995;

/* The default tolerance, as a share of the median mean distance: less is of no practical weight. */
static const double TOLERANCE_SHARE = 0.1;

static void average_shapes(tg__anatomy *template, const tg__organ *organ, size_t cases)
{
    size_t vertices = template->point_count;
    for (size_t v = 0; v < vertices; v++) {
        tg__vec sum = {0};
        double count = 0;
        for (size_t c = 0; c < cases; c++) {
            sum = tg__step(sum, tg__load(organ->shapes[c * vertices + v]), organ->present[c]);
            count += organ->present[c];
        }
        tg__store(template->points[v], tg__scale(sum, 1 / count));
    }
}

static bool is_usable(const tg__outcome *outcome)
{
    return outcome->state == TG__MEASURED && !outcome->far_off;
}

/* Outlying results take no part: one of them would draw the borders for all. */
static tg_status cluster(tg__organ *organ, const tg__compared *found, const float *areas,
                         size_t wanted)
{
    size_t vertices = organ->mean_shape->vertex_count, algorithms = found->algorithms->len;
    size_t outcomes = found->cases->len * algorithms, columns = 0;
    g_autofree size_t *used = NULL;
    g_autofree float *features = NULL;
    TG_ALLOCATE(used, outcomes);
    for (size_t i = 0; i < outcomes; i++)
        if (is_usable(&organ->outcomes[i]) && !organ->outcomes[i].outlying &&
            !found->excluded[i / algorithms])
            used[columns++] = i;
    TG_ALLOCATE(features, vertices * columns);
    for (size_t i = 0; i < columns * vertices; i++)
        features[i] = fabsf(organ->errors_mm[used[i / vertices] * vertices + i % vertices]);
    float limit = (float)tg__quantile(features, NULL, vertices * columns, CLIPPING_SHARE);
    limit = limit > 0 ? limit : INFINITY;
    for (size_t v = 0; v < vertices; v++)
        for (size_t i = 0; i < columns; i++)
            features[v * columns + i] =
                CLAMP(organ->errors_mm[used[i] * vertices + v], -limit, limit);
    TG_ALLOCATE(organ->region_of_vertex, vertices);
    return tg__cluster_regions(organ->region_of_vertex, &organ->region_count, organ->mean_shape,
                               areas, features, columns, wanted);
}

static void find_region_errors(tg__organ *organ, const tg__compared *found, const float *areas)
{
    size_t vertices = organ->mean_shape->vertex_count, algorithms = found->algorithms->len;
    size_t outcomes = found->cases->len * algorithms;
    for (size_t i = 0; i < outcomes; i++) {
        bool usable = is_usable(&organ->outcomes[i]);
        tg__error failure = {organ->present[i / algorithms] ? INFINITY : NAN, NAN};
        for (size_t r = 0; r < organ->region_count; r++)
            organ->region_errors[r * outcomes + i] = usable ? (tg__error){0} : failure;
        for (size_t v = 0; usable && v < vertices; v++) {
            uint32_t r = organ->region_of_vertex[v];
            double weight = areas[v] > 0 ? areas[v] / organ->region_areas[r] : 0;
            float part = (float)(organ->errors_mm[i * vertices + v] * weight);
            organ->region_errors[r * outcomes + i].size_mm += fabsf(part);
            organ->region_errors[r * outcomes + i].signed_mm += part;
        }
    }
}

static double default_tolerance(const tg__organ *organ, size_t outcomes)
{
    g_autofree double *distances = g_new(double, outcomes);
    for (size_t i = 0; i < outcomes; i++)
        distances[i] =
            is_usable(&organ->outcomes[i]) ? organ->outcomes[i].values[TG__MEAN_DISTANCE] : NAN;
    return fmax(TOLERANCE_SHARE * tg__percentile(distances, outcomes, 50), TG__ROUNDING_MM);
}

static tg_status find_regions(size_t number, void *payload)
{
    const tg__compare_job *cohort = payload;
    const tg__compared *found = &cohort->found;
    tg__organ *organ = &found->organs[number];
    tg__anatomy *template = cohort->templates[number].template;
    if (!template)
        return TG_OK;
    size_t cases = found->cases->len, algorithms = found->algorithms->len;
    average_shapes(template, organ, cases);
    organ->mean_shape = template->parts;
    g_autofree float *areas = NULL;
    TG_ALLOCATE(areas, template->point_count);
    tg__vertex_measures(areas, NULL, organ->mean_shape);
    TG_TRY(cluster(organ, found, areas, cohort->options.regions));
    TG_ALLOCATE_ZEROS(organ->region_areas, organ->region_count);
    TG_ALLOCATE(organ->region_errors, organ->region_count * cases * algorithms);
    TG_ALLOCATE(organ->judgements, organ->region_count * algorithms);
    for (size_t v = 0; v < template->point_count; v++)
        organ->region_areas[organ->region_of_vertex[v]] += areas[v];
    find_region_errors(organ, found, areas);
    double given = cohort->options.tolerance_mm;
    organ->tolerance_mm = isnan(given) ? default_tolerance(organ, cases * algorithms) : given;
    for (size_t r = 0; r < organ->region_count; r++)
        tg__judge_algorithms(organ->judgements + r * algorithms,
                             organ->region_errors + r * cases * algorithms, found->excluded, cases,
                             algorithms, organ->tolerance_mm);
    return TG_OK;
}

/* Of all organs' surface, each organ alike. Also sets each organ's own. */
static double best_share(tg__compared *found, size_t algorithm)
{
    double sum = 0, count = 0;
    TG__EACH_ORGAN (o, found) {
        double won = 0, all = 0;
        for (size_t r = 0; r < o->region_count; r++) {
            won += o->judgements[r * found->algorithms->len + algorithm].best * o->region_areas[r];
            all += o->region_areas[r];
        }
        o->ranking.of[algorithm].best_share = won / all;
        sum += all > 0 ? won / all : 0;
        count += all > 0;
    }
    return sum / count;
}

/* The first of the cases with the most organs. The mean organs are put where its organs lie. */
static size_t fullest_case(const tg__compared *found)
{
    size_t fullest = 0, most = 0;
    for (size_t c = 0; c < found->cases->len; c++) {
        size_t count = 0;
        for (size_t n = 0; n < found->organ_count; n++)
            count += found->organs[n].present[c];
        fullest = count > most ? c : fullest;
        most = MAX(most, count);
    }
    return fullest;
}

tg_status tg__compare_find_regions(tg__compare_job *cohort)
{
    tg__compared *found = &cohort->found;
    TG_TRY(tg__parallel("regions", found->organ_count, find_regions, cohort));
    size_t anchor = fullest_case(found);
    for (size_t n = 0; n < found->organ_count; n++) {
        tg__organ *organ = &found->organs[n];
        const tg_mesh *mesh = organ->mean_shape;
        found->region_count += organ->region_count;
        if (mesh && organ->present[anchor])
            organ->shift = tg__sub(cohort->templates[n].centres[anchor],
                                   tg__points_centre(mesh->vertices, mesh->vertex_count));
    }
    for (size_t a = 0; a < found->algorithms->len; a++)
        found->ranking.of[a].best_share = best_share(found, a);
    return TG_OK;
}
