/* Regions of common quality, and who is best in each. */
#include "Jobs/Compare/compare.h"

#include "Core/order.h"
#include "IO/files.h"
#include "Statistics/regions.h"

static const double CLIPPING_SHARE = 0.995, LEANING = 0.25, ROUNDING_MM = 1e-4;

static void average_shapes(tg__organ *organ, size_t cases)
{
    size_t vertices = organ->template->point_count;
    for (size_t v = 0; v < vertices; v++) {
        tg__vec sum = {0};
        double count = 0;
        for (size_t c = 0; c < cases; c++) {
            sum = tg__step(sum, tg__load(organ->shapes[c * vertices + v]), organ->present[c]);
            count += organ->present[c];
        }
        tg__store(organ->template->points[v], tg__scale(sum, 1 / count));
    }
}

/* The rarest errors are clipped, so that one wild result does not draw the borders for all. */
static tg_status cluster(tg__organ *organ, const tg__contest *contest)
{
    size_t vertices = organ->template->point_count, algorithms = contest->algorithms->len;
    size_t outcomes = contest->cases->len * algorithms, columns = 0;
    g_autofree size_t *used = NULL;
    g_autofree float *features = NULL;
    TG_ALLOCATE(used, outcomes);
    for (size_t i = 0; i < outcomes; i++)
        if (organ->outcomes[i].state == TG__MEASURED && !contest->excluded[i / algorithms])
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
    return tg__cluster_regions(organ->region_of_vertex, &organ->region_count,
                               organ->template->parts, organ->areas, features, columns,
                               contest->options->regions);
}

/* A missing or empty result is as far off as if the organ had shrunk to its centre. */
static void find_case_biases(tg__organ *organ, const tg__contest *contest, double radius_mm)
{
    size_t vertices = organ->template->point_count, algorithms = contest->algorithms->len;
    for (size_t i = 0; i < contest->cases->len * algorithms; i++) {
        tg__bias *biases = organ->case_biases + i * organ->region_count;
        bool measured = organ->outcomes[i].state == TG__MEASURED;
        float penalty = organ->present[i / algorithms] ? (float)radius_mm : NAN;
        for (size_t r = 0; r < organ->region_count; r++)
            biases[r] = measured ? (tg__bias){0} : (tg__bias){penalty, NAN};
        for (size_t v = 0; measured && v < vertices; v++) {
            uint32_t r = organ->region_of_vertex[v];
            float part = (float)(organ->errors_mm[i * vertices + v] * organ->areas[v] /
                                 (organ->region_areas[r] + 1e-30));
            biases[r] = (tg__bias){biases[r].size_mm + fabsf(part), biases[r].signed_mm + part};
        }
    }
}

static tg__bias mean_bias(const tg__organ *organ, const tg__contest *contest, size_t region,
                          size_t algorithm)
{
    double sums[2] = {0}, counts[2] = {0};
    for (size_t c = 0; c < contest->cases->len; c++) {
        tg__bias own =
            organ->case_biases[(c * contest->algorithms->len + algorithm) * organ->region_count +
                               region];
        float values[2] = {own.size_mm, own.signed_mm};
        for (int i = 0; i < 2 && !contest->excluded[c]; i++) {
            sums[i] += isnan(values[i]) ? 0 : values[i];
            counts[i] += !isnan(values[i]);
        }
    }
    return (tg__bias){(float)(sums[0] / counts[0]), (float)(sums[1] / counts[1])};
}

static double default_tolerance(const tg__organ *organ, size_t outcomes)
{
    g_autofree double *distances = g_new(double, outcomes);
    for (size_t i = 0; i < outcomes; i++)
        distances[i] = organ->outcomes[i].values[TG__MEAN_DISTANCE];
    return fmax(tg__percentile(distances, outcomes, 50) / 10, ROUNDING_MM);
}

tg_status tg__organ_find_regions(tg__organ *organ, const tg__contest *contest)
{
    if (!organ->template)
        return TG_OK;
    size_t vertices = organ->template->point_count, algorithms = contest->algorithms->len;
    size_t outcomes = contest->cases->len * algorithms;
    average_shapes(organ, contest->cases->len);
    TG_ALLOCATE(organ->areas, vertices);
    tg__vertex_measures(organ->areas, NULL, organ->template->parts);
    TG_TRY(cluster(organ, contest));
    TG_ALLOCATE_ZEROS(organ->region_areas, organ->region_count);
    TG_ALLOCATE(organ->case_biases, outcomes * organ->region_count);
    TG_ALLOCATE(organ->biases, organ->region_count * algorithms);
    for (size_t v = 0; v < vertices; v++)
        organ->region_areas[organ->region_of_vertex[v]] += organ->areas[v];
    tg_transform frame;
    double radius_mm, given = contest->options->tolerance_mm;
    TG_TRY(tg__surface_frame(&frame, &radius_mm, organ->template->parts));
    find_case_biases(organ, contest, radius_mm);
    for (size_t i = 0; i < organ->region_count * algorithms; i++)
        organ->biases[i] = mean_bias(organ, contest, i / algorithms, i % algorithms);
    organ->tolerance_mm = isnan(given) ? default_tolerance(organ, outcomes) : given;
    return TG_OK;
}

bool tg__is_best_in_region(const tg__organ *organ, size_t algorithms, size_t region,
                           size_t algorithm)
{
    const tg__bias *biases = organ->biases + region * algorithms;
    double least = INFINITY;
    for (size_t a = 0; a < algorithms; a++)
        least = fmin(least, biases[a].size_mm);
    return biases[algorithm].size_mm <= least + organ->tolerance_mm;
}

double tg__best_share(const tg__contest *contest, size_t algorithm)
{
    double sum = 0, count = 0;
    for (const tg__organ *o = contest->organs; o < contest->organs + contest->organ_count; o++) {
        double won = 0, all = 0;
        for (size_t r = 0; r < o->region_count; r++) {
            won += tg__is_best_in_region(o, contest->algorithms->len, r, algorithm) *
                   o->region_areas[r];
            all += o->region_areas[r];
        }
        sum += all > 0 ? won / all : 0;
        count += all > 0;
    }
    return sum / count;
}

/* assets/compare-regions.js has the same rule, for the cases that the reader leaves in. */
static const char *tendency(tg__bias bias)
{
    double least = MAX(LEANING * bias.size_mm, ROUNDING_MM);
    return bias.signed_mm > least ? "over" : bias.signed_mm < -least ? "under" : "neither";
}

static json_t *describe_region(tg__table *table, const tg__contest *contest, const tg__organ *organ,
                               size_t region, size_t number)
{
    size_t algorithms = contest->algorithms->len;
    json_t *best = json_array(), *each = json_object();
    for (size_t a = 0; a < algorithms; a++) {
        const char *name = contest->algorithms->pdata[a];
        tg__bias bias = organ->biases[region * algorithms + a];
        bool is_best = tg__is_best_in_region(organ, algorithms, region, a);
        if (is_best)
            json_array_append_new(best, json_string(name));
        json_object_set_new(each, name,
                            json_pack("{so so ss}", "mean_distance_mm",
                                      tg__json_number(bias.size_mm), "signed_mean_mm",
                                      tg__json_number(bias.signed_mm), "tendency", tendency(bias)));
        tg__table_row(table, "zsfsffss", number, organ->name, organ->region_areas[region], name,
                      bias.size_mm, bias.signed_mm, tendency(bias), is_best ? "yes" : "no");
    }
    return json_pack("{sI ss sf sf so so}", "region", (json_int_t)number, "label", organ->name,
                     "area_mm2", organ->region_areas[region], "tolerance_mm", organ->tolerance_mm,
                     "best", best, "algorithms", each);
}

/* The first of the cases with the most organs. The mean organs are put where its organs lie. */
static size_t fullest_case(const tg__contest *contest)
{
    size_t fullest = 0, most = 0;
    for (size_t c = 0; c < contest->cases->len; c++) {
        size_t count = 0;
        for (size_t n = 0; n < contest->organ_count; n++)
            count += contest->organs[n].present[c];
        fullest = count > most ? c : fullest;
        most = MAX(most, count);
    }
    return fullest;
}

/* `values` has a row of `stride` for each array: region, label, then two for each algorithm. */
static void append_organ(tg_mesh *all, float *values, size_t stride, const tg__contest *contest,
                         const tg__organ *organ, size_t first_number)
{
    const tg_mesh *mesh = organ->template->parts;
    size_t start = all->vertex_count, algorithms = contest->algorithms->len,
           anchor = fullest_case(contest);
    tg__vec shift =
        tg__sub(organ->centres[anchor], tg__points_centre(mesh->vertices, mesh->vertex_count));
    tg_transform move = tg__translation(tg__scale(shift, organ->present[anchor]));
    tg__move_points(all->vertices + start, &move, mesh->vertices, mesh->vertex_count);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        all->triangles[all->triangle_count + i / 3][i % 3] = start + mesh->triangles[i / 3][i % 3];
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        size_t region = organ->region_of_vertex[v];
        values[start + v] = (float)(first_number + region);
        values[stride + start + v] = (float)organ->label;
        for (size_t a = 0; a < algorithms; a++) {
            float *own = values + (2 + 2 * a) * stride + start + v;
            own[0] = tg__is_best_in_region(organ, algorithms, region, a);
            own[stride] = organ->biases[region * algorithms + a].signed_mm;
        }
    }
    all->vertex_count += mesh->vertex_count;
    all->triangle_count += mesh->triangle_count;
}

static tg_status write_mesh(tg__output *output, const tg__contest *contest)
{
    const tg__organ *end = contest->organs + contest->organ_count;
    size_t vertices = 0, triangles = 0, count = 2 + 2 * contest->algorithms->len, number = 1;
    for (const tg__organ *o = contest->organs; o < end; o++) {
        vertices += o->template ? o->template->point_count : 0;
        triangles += o->template ? o->template->parts->triangle_count : 0;
    }
    g_autoptr(tg_mesh) all = NULL;
    g_autofree float *values = NULL;
    TG_TRY(tg_mesh_new(&all, vertices, triangles));
    TG_ALLOCATE(values, count * vertices);
    all->vertex_count = all->triangle_count = 0;
    for (const tg__organ *o = contest->organs; o < end; number += o++->region_count)
        if (o->template)
            append_organ(all, values, vertices, contest, o, number);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree tg__array *arrays = g_new(tg__array, count);
    for (size_t i = 0; i < count; i++) {
        char *name = i < 2 ? g_strdup(i ? "label" : "region")
                           : g_strdup_printf("%s_%zu_%s", i % 2 ? "signed_mm" : "best", i / 2,
                                             (char *)contest->algorithms->pdata[i / 2 - 1]);
        g_ptr_array_add(names, g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_'));
        arrays[i] = (tg__array){name, .values = values + i * vertices};
    }
    return tg__vtp_write(all, arrays, count, tg__output_path(output, "regions.vtp"));
}

tg_status tg__contest_write_regions(const tg__dossier *to, const tg__contest *contest)
{
    g_autoptr(tg__table) table =
        tg__table_new("region", "label", "area_mm2", "algorithm", "mean_distance_mm",
                      "signed_mean_mm", "tendency", "best", NULL);
    json_t *regions = json_array();
    json_object_set_new(to->results, "regions", regions);
    for (const tg__organ *o = contest->organs; o < contest->organs + contest->organ_count; o++)
        for (size_t r = 0; r < o->region_count; r++)
            json_array_append_new(
                regions, describe_region(table, contest, o, r, json_array_size(regions) + 1));
    if (!json_array_size(regions))
        return TG_OK;
    json_object_set_new(to->results, "correspondence",
                        json_string(contest->organs->corresponding ? "given" : "ffd"));
    TG_TRY(tg__table_write(to->output, "regions.csv", table));
    return write_mesh(to->output, contest);
}
