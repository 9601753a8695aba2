/* A comparison as results.json, CSV tables and regions.vtp. */
#include "Report/comparison.h"

#include "IO/files.h"

static const char *algorithm_name(const tg__compared *c, size_t algorithm)
{
    return c->algorithms->pdata[algorithm];
}

/* The rows of a table, as objects by heading. */
static json_t *objects_of(tg__table *table)
{
    json_t *list = json_array(), *headings = json_array_get(table, 0);
    for (size_t r = 1; r < json_array_size(table); r++) {
        json_t *row = json_array_get(table, r), *entry = json_object();
        for (size_t i = 0; i < json_array_size(row); i++)
            json_object_set(entry, json_string_value(json_array_get(headings, i)),
                            json_array_get(row, i));
        json_array_append_new(list, entry);
    }
    json_decref(table);
    return list;
}

static json_t *json_of_ranking(const tg__compared *c, const tg__ranking *ranking)
{
    json_t *names = json_array(), *each = json_object();
    for (size_t place = 0; place < c->algorithms->len; place++) {
        const char *name = algorithm_name(c, ranking->order[place]);
        __auto_type own = &ranking->of[ranking->order[place]];
        const tg__stability *s = &own->stability;
        json_array_append_new(names, json_string(name));
        json_object_set_new(
            each, name,
            json_pack("{sf sf sf s[ff] so sI sI so}", "place", s->place, "mean_rank", s->mean_rank,
                      "first_share", s->first_share, "place_interval", s->low_place, s->high_place,
                      "median", tg__json_number(own->median), "failures", (json_int_t)own->failures,
                      "far_off", (json_int_t)own->far_off, "best_share",
                      tg__json_number(own->best_share)));
    }
    return json_pack("{so so so}", "ranking", names, "algorithms", each, "kendall_tau",
                     tg__json_number(ranking->tau));
}

static void add_ranking_rows(tg__table *table, const tg__compared *c, const tg__ranking *ranking,
                             const char *label)
{
    for (size_t place = 0; place < c->algorithms->len; place++) {
        __auto_type own = &ranking->of[ranking->order[place]];
        const tg__stability *s = &own->stability;
        tg__table_row(table, "ssffffffzz", label, algorithm_name(c, ranking->order[place]),
                      s->place, s->mean_rank, s->first_share, s->low_place, s->high_place,
                      own->median, own->failures, own->far_off);
    }
}

static tg__table *ranking_table(const tg__compared *c)
{
    tg__table *table =
        tg__table_new("label", "algorithm", "place", "mean_rank", "first_share", "place_low",
                      "place_high", "median", "failures", "far_off", NULL);
    add_ranking_rows(table, c, &c->ranking, c->organ_count > 1 ? "all" : c->organs->name);
    for (size_t n = 0; n < c->organ_count && c->organ_count > 1; n++)
        add_ranking_rows(table, c, &c->organs[n].ranking, c->organs[n].name);
    return table;
}

static tg__table *tests_table(const tg__compared *c)
{
    tg__table *table = tg__table_new("label", "better", "worse", "pairs", "statistic", "p",
                                     "p_holm", "significant", NULL);
    for (guint i = 0; i < c->tests->len; i++) {
        const tg__pair_test *t = &g_array_index(c->tests, tg__pair_test, i);
        tg__table_row(table, "ssszfffs", c->organs[t->organ].name, algorithm_name(c, t->better),
                      algorithm_name(c, t->worse), t->test.pairs, t->test.statistic, t->test.p,
                      t->p_holm, t->significant ? "yes" : "no");
    }
    return table;
}

static tg__table *summary_table(const tg__compared *c)
{
    tg__table *table =
        tg__table_new("label", "group", "algorithm", "metric", "cases", "failures", "n", "mean",
                      "sd", "median", "q1", "q3", "ci_low", "ci_high", NULL);
    for (guint i = 0; i < c->summaries->len; i++) {
        const tg__summary *s = &g_array_index(c->summaries, tg__summary, i);
        for (size_t m = 0; m < c->metric_count; m++) {
            const tg__description *d = &s->of[m];
            tg__table_row(table, "sssszzzfffffff", c->organs[s->organ].name,
                          s->group ? s->group : "all", algorithm_name(c, s->algorithm),
                          tg__metric_at(m)->name, s->cases, s->failures, d->count, d->mean, d->sd,
                          d->median, d->quartiles[0], d->quartiles[1], d->mean_interval[0],
                          d->mean_interval[1]);
        }
    }
    return table;
}

/* Adds the rows for one outcome, each of which begins as `start`: case, algorithm and label. */
typedef void (*outcome_rows)(tg__table *table, json_t *start, const tg__outcome *outcome,
                             const tg__compared *c);

/* Rows share their text: a large cohort has a million of them. */
static tg__table *for_each_outcome(tg__table *table, const tg__compared *c, outcome_rows add)
{
    size_t algorithms = c->algorithms->len;
    for (size_t i = 0; i < c->cases->len * algorithms; i++)
        TG__EACH_ORGAN (o, c) {
            g_autoptr(json_t) start =
                json_pack("[ooo]", tg__json_text(c->cases->pdata[i / algorithms]),
                          tg__json_text(algorithm_name(c, i % algorithms)), tg__json_text(o->name));
            add(table, start, &o->outcomes[i], c);
        }
    return table;
}

static void add_long_rows(tg__table *table, json_t *start, const tg__outcome *outcome,
                          const tg__compared *c)
{
    json_array_append_new(start, json_string(tg__state_name(outcome)));
    for (size_t m = 0; m < c->metric_count; m++) {
        json_array_append_new(table, json_copy(start));
        tg__table_cells(table, "sf", tg__metric_at(m)->name, outcome->values[m]);
    }
}

static void add_wide_row(tg__table *table, json_t *start, const tg__outcome *outcome,
                         const tg__compared *c)
{
    json_array_append(table, start);
    tg__table_cells(table, "so", tg__state_name(outcome), json_boolean(outcome->far_off));
    for (size_t m = 0; m < c->metric_count; m++)
        tg__table_cells(table, "f", outcome->values[m]);
}

static void add_failure(tg__table *table, json_t *start, const tg__outcome *outcome,
                        const tg__compared *c G_GNUC_UNUSED)
{
    if (!tg__is_failure(outcome))
        return;
    json_array_append(table, start);
    tg__table_cells(table, "s", tg__state_name(outcome));
}

static void add_outlier(tg__table *table, json_t *start, const tg__outcome *outcome,
                        const tg__compared *c G_GNUC_UNUSED)
{
    if (!outcome->outlying && !outcome->far_off)
        return;
    json_array_append(table, start);
    tg__table_cells(table, "ffs", outcome->values[TG__MEAN_DISTANCE],
                    outcome->values[TG__HAUSDORFF], outcome->far_off ? "yes" : "no");
}

static void add_lesions(tg__table *table, json_t *start, const tg__outcome *outcome,
                        const tg__compared *c G_GNUC_UNUSED)
{
    for (size_t i = 0; outcome->lesions && i < outcome->lesions->count; i++) {
        const tg_lesion *l = &outcome->lesions->each[i];
        json_array_append_new(table, json_copy(start));
        tg__table_cells(table, "sfffff", tg__lesion_kind_name(l->kind), l->centre_mm[0],
                        l->centre_mm[1], l->centre_mm[2], l->volume_ml, l->dice);
    }
}

#define OUTCOME_TABLE(c, add, ...)                                                                 \
    for_each_outcome(tg__table_new("case", "algorithm", "label", __VA_ARGS__, NULL), c, add)

static tg__table *failures_table(const tg__compared *c)
{
    return OUTCOME_TABLE(c, add_failure, "status");
}

static tg__table *outliers_table(const tg__compared *c)
{
    return OUTCOME_TABLE(c, add_outlier, "mean_distance_mm", "hausdorff_mm", "far_off");
}

json_t *tg__comparison_rows(const tg__compared *c)
{
    tg__table *table = tg__table_new("case", "algorithm", "label", "status", "far_off", NULL);
    for (size_t m = 0; m < c->metric_count; m++)
        tg__table_cells(table, "s", tg__metric_at(m)->name);
    return objects_of(for_each_outcome(table, c, add_wide_row));
}

static const char *tendency_name(const tg__judgement *j)
{
    return (const char *[]){"under", "neither", "over"}[j->tendency + 1];
}

static json_t *json_of_region(const tg__compared *c, const tg__organ *organ, size_t region,
                              size_t number)
{
    json_t *best = json_array(), *each = json_object();
    for (size_t a = 0; a < c->algorithms->len; a++) {
        const tg__judgement *j = &organ->judgements[region * c->algorithms->len + a];
        if (j->best)
            json_array_append_new(best, json_string(algorithm_name(c, a)));
        json_object_set_new(
            each, algorithm_name(c, a),
            json_pack("{so so so so ss sI sI}", "median_distance_mm", tg__json_number(j->median_mm),
                      "median_signed_mm", tg__json_number(j->median_signed_mm), "mean_distance_mm",
                      tg__json_number(j->mean_mm), "signed_mean_mm",
                      tg__json_number(j->signed_mean_mm), "tendency", tendency_name(j), "cases",
                      (json_int_t)j->cases, "failures", (json_int_t)j->failures));
    }
    return json_pack("{sI ss sf sf so so}", "region", (json_int_t)number, "label", organ->name,
                     "area_mm2", organ->region_areas[region], "tolerance_mm", organ->tolerance_mm,
                     "best", best, "algorithms", each);
}

static tg__table *regions_table(const tg__compared *c)
{
    tg__table *table = tg__table_new("region", "label", "area_mm2", "algorithm", "mean_distance_mm",
                                     "signed_mean_mm", "tendency", "best", "median_distance_mm",
                                     "median_signed_mm", "cases", "failures", NULL);
    size_t number = 1, algorithms = c->algorithms->len;
    TG__EACH_ORGAN (o, c)
        for (size_t r = 0; r < o->region_count; r++, number++)
            for (size_t a = 0; a < algorithms; a++) {
                const tg__judgement *j = &o->judgements[r * algorithms + a];
                tg__table_row(table, "zsfsffssffzz", number, o->name, o->region_areas[r],
                              algorithm_name(c, a), j->mean_mm, j->signed_mean_mm, tendency_name(j),
                              j->best ? "yes" : "no", j->median_mm, j->median_signed_mm, j->cases,
                              j->failures);
            }
    return table;
}

json_t *tg__comparison_json(const tg__compared *c)
{
    json_t *results = tg__results_new("compare"), *labels = json_object(), *regions = json_array();
    json_object_update_new(results, json_of_ranking(c, &c->ranking));
    TG__EACH_ORGAN (o, c) {
        if (c->organ_count > 1)
            json_object_set_new(labels, o->name, json_of_ranking(c, &o->ranking));
        for (size_t r = 0; r < o->region_count; r++)
            json_array_append_new(regions, json_of_region(c, o, r, json_array_size(regions) + 1));
    }
    json_object_update_new(
        results,
        json_pack("{ss ss si so so so so so so so s{sf}}", "ranked_by",
                  tg__metric_at(c->metric)->name, "convention", tg_convention_name(c->convention),
                  "cases", (int)c->cases->len, "labels", labels, "regions", regions, "tests",
                  objects_of(tests_table(c)), "failures", objects_of(failures_table(c)),
                  "unmatched", tg__json_names(c->unmatched), "outliers",
                  objects_of(outliers_table(c)), "summary", objects_of(summary_table(c)), "seconds",
                  "total", c->seconds));
    if (c->region_count)
        json_object_set_new(results, "correspondence",
                            json_string(c->corresponding ? "given" : "ffd"));
    return results;
}

/* `values` has a row of `stride` for each array: region, label, then two for each algorithm. */
static void append_organ(tg_mesh *all, float *values, size_t stride, size_t algorithms,
                         const tg__organ *organ, size_t first_number)
{
    const tg_mesh *mesh = organ->mean_shape;
    size_t start = all->vertex_count;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        all->triangles[all->triangle_count + i / 3][i % 3] = start + mesh->triangles[i / 3][i % 3];
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        size_t region = organ->region_of_vertex[v];
        tg__store(all->vertices[start + v], tg__step(tg__load(mesh->vertices[v]), organ->shift, 1));
        values[start + v] = (float)(first_number + region);
        values[stride + start + v] = (float)organ->label;
        for (size_t a = 0; a < algorithms; a++) {
            const tg__judgement *j = &organ->judgements[region * algorithms + a];
            float *own = values + (2 + 2 * a) * stride + start + v;
            own[0] = j->best;
            own[stride] = (float)j->median_signed_mm;
        }
    }
    all->vertex_count += mesh->vertex_count;
    all->triangle_count += mesh->triangle_count;
}

static tg_status write_mesh(tg__output *output, const tg__compared *c)
{
    size_t vertices = 0, triangles = 0, count = 2 + 2 * c->algorithms->len, number = 1;
    TG__EACH_ORGAN (o, c) {
        vertices += o->mean_shape ? o->mean_shape->vertex_count : 0;
        triangles += o->mean_shape ? o->mean_shape->triangle_count : 0;
    }
    g_autoptr(tg_mesh) all = NULL;
    g_autofree float *values = NULL;
    TG_TRY(tg_mesh_new(&all, vertices, triangles));
    TG_ALLOCATE(values, count * vertices);
    all->vertex_count = all->triangle_count = 0;
    TG__EACH_ORGAN (o, c) {
        if (o->mean_shape)
            append_organ(all, values, vertices, c->algorithms->len, o, number);
        number += o->region_count;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree tg__array *arrays = g_new(tg__array, count);
    for (size_t i = 0; i < count; i++) {
        char *name = i < 2 ? g_strdup(i ? "label" : "region")
                           : g_strdup_printf("%s_%zu_%s", i % 2 ? "signed_mm" : "best", i / 2,
                                             algorithm_name(c, i / 2 - 1));
        g_ptr_array_add(names, g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_'));
        arrays[i] = (tg__array){name, .values = values + i * vertices};
    }
    return tg__vtp_write(all, arrays, count, tg__output_path(output, "regions.vtp"));
}

/* Takes over `table`. With a `convention`, a last column names it. */
static tg_status write_table(tg__output *output, const char *name, tg__table *table,
                             const char *convention)
{
    g_autoptr(tg__table) owned = table;
    g_autoptr(json_t) heading = json_string("convention"), cell = tg__json_text(convention);
    for (size_t r = 0; convention && r < json_array_size(owned); r++)
        json_array_append(json_array_get(owned, r), r ? cell : heading);
    return tg__table_write(output, name, owned);
}

tg_status tg__write_comparison_tables(tg__output *output, const tg__compared *c)
{
    const char *convention = tg_convention_name(c->convention);
    TG_TRY(write_table(output, "metrics.csv",
                       OUTCOME_TABLE(c, add_long_rows, "status", "metric", "value"), convention));
    TG_TRY(write_table(output, "summary.csv", summary_table(c), convention));
    TG_TRY(write_table(output, "ranking.csv", ranking_table(c), convention));
    TG_TRY(write_table(output, "tests.csv", tests_table(c), convention));
    TG_TRY(write_table(output, "outliers.csv", outliers_table(c), convention));
    TG_TRY(write_table(output, "failures.csv", failures_table(c), NULL));
    if (c->metric_count > TG__FIRST_LESION_METRIC)
        TG_TRY(write_table(
            output, "lesions.csv",
            OUTCOME_TABLE(c, add_lesions, "status", "x", "y", "z", "volume_ml", "dice"), NULL));
    if (!c->region_count)
        return TG_OK;
    TG_TRY(write_table(output, "regions.csv", regions_table(c),
                       tg_convention_name(TG_CONVENTION_SURFACE)));
    return write_mesh(output, c);
}
