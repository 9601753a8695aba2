#include "Jobs/Compare/compare.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_comparison, tg_comparison_free)

static void found_clear(tg__compared *found)
{
    TG__EACH_ORGAN (o, found) {
        for (size_t i = 0; o->outcomes && i < (size_t)found->cases->len * found->algorithms->len;
             i++)
            g_free(o->outcomes[i].lesions);
        void *owned[] = {o->name,         o->outcomes,      o->present,
                         o->shapes,       o->errors_mm,     o->region_of_vertex,
                         o->region_areas, o->region_errors, o->judgements};
        for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
            g_free(owned[i]);
    }
    g_free(found->organs);
    g_free(found->excluded);
    g_ptr_array_unref(found->cases);
    g_ptr_array_unref(found->algorithms);
    g_ptr_array_unref(found->unmatched);
    g_array_unref(found->tests);
    g_array_unref(found->summaries);
}

/* A finished comparison: what callers see, then all that it was made from. */
typedef struct finished {
    tg_comparison summary;
    tg__compare_job cohort;
    json_t *results;
} finished;

static tg_comparison *comparison_new(void)
{
    finished *all = g_new0(finished, 1);
    all->cohort = (tg__compare_job){
        .paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .groups = g_ptr_array_new_with_free_func(g_free),
        .label_sets = tg__label_sets_new(),
        .found = {.cases = g_ptr_array_new_with_free_func(g_free),
                  .algorithms = g_ptr_array_new_with_free_func(g_free),
                  .unmatched = g_ptr_array_new_with_free_func(g_free),
                  .tests = g_array_new(false, true, sizeof(tg__pair_test)),
                  .summaries = g_array_new(false, true, sizeof(tg__summary))}};
    return &all->summary;
}

void tg_comparison_free(tg_comparison *comparison)
{
    if (!comparison)
        return;
    finished *all = (finished *)comparison;
    tg__compare_job *cohort = &all->cohort;
    for (size_t n = 0; n < cohort->found.organ_count; n++) {
        tg__anatomy_free(cohort->templates[n].template);
        g_free(cohort->templates[n].centres);
    }
    g_free(cohort->templates);
    found_clear(&cohort->found);
    g_ptr_array_unref(cohort->paths);
    g_ptr_array_unref(cohort->groups);
    g_ptr_array_unref(cohort->label_sets);
    json_decref(all->results);
    g_free(comparison->standings);
    g_free(all);
}

char *tg_comparison_json(const tg_comparison *comparison)
{
    const finished *all = (const finished *)comparison;
    g_autoptr(json_t) results = json_copy(all->results);
    json_object_set_new(results, "metrics", tg__comparison_rows(&all->cohort.found));
    return tg__json_dump(results);
}

void tg__outcome_set(tg__outcome *out, tg__result_state state, const json_t *score)
{
    *out = (tg__outcome){.state = state};
    double *values = out->values;
    for (size_t m = 0; m < TG__METRIC_COUNT; m++) {
        const tg__metric *metric = tg__metric_at(m);
        json_t *value = json_object_get(json_object_get(score, metric->section),
                                        metric->key ? metric->key : metric->name);
        values[m] = json_is_number(value) ? json_number_value(value) : NAN;
    }
    values[TG__VOLUME_BIAS] = values[TG__TEST_VOLUME] - values[TG__REFERENCE_VOLUME];
    values[TG__VOLUME_BIAS_PERCENT] = 100 * values[TG__VOLUME_BIAS] / values[TG__REFERENCE_VOLUME];
}

tg_status tg__compare_add_organs(tg__compare_job *cohort)
{
    tg__compared *found = &cohort->found;
    if (cohort->label_sets->len > TG__MOST_LABELS)
        return tg__fail(TG_ERROR_INPUT, "there are over %d labels; are these grey images?",
                        TG__MOST_LABELS);
    found->organ_count = cohort->label_sets->len;
    found->organs = g_new0(tg__organ, found->organ_count);
    cohort->templates = g_new0(tg__organ_template, found->organ_count);
    size_t count = (size_t)found->cases->len * found->algorithms->len;
    for (size_t n = 0; n < found->organ_count; n++) {
        tg__organ *organ = &found->organs[n];
        organ->name = g_strdup(((tg__label_set *)cohort->label_sets->pdata[n])->name);
        gint64 label = 0;
        g_ascii_string_to_signed(organ->name, 10, G_MININT32, G_MAXINT32, &label, NULL);
        organ->label = label;
        TG_ALLOCATE(organ->outcomes, count);
        for (size_t i = 0; i < count; i++)
            tg__outcome_set(&organ->outcomes[i], TG__MISSING, NULL);
        TG_ALLOCATE_ZEROS(organ->present, found->cases->len);
    }
    return TG_OK;
}

static tg_status mark_excluded(tg__compared *found, const char *const *names)
{
    found->excluded = g_new0(bool, found->cases->len);
    for (const char *const *name = names; name && *name; name++) {
        guint place;
        if (!g_ptr_array_find_with_equal_func(found->cases, *name, g_str_equal, &place))
            return tg__fail(TG_ERROR_ARGUMENT,
                            "--exclude: there is no case '%s'; the first is '%s'", *name,
                            (char *)found->cases->pdata[0]);
        found->excluded[place] = true;
    }
    return TG_OK;
}

static tg_status run_stages(tg__compare_job *cohort)
{
    const tg_compare_options *options = &cohort->options;
    const char *source = options->source;
    bool is_batch = source && g_file_test(source, G_FILE_TEST_IS_DIR);
    TG_TRY(is_batch ? tg__compare_from_batch(cohort, source)
           : source ? tg__compare_from_manifest(cohort, source)
                    : tg__compare_from_folders(cohort));
    TG_TRY(mark_excluded(&cohort->found, options->excluded));
    if (options->groups)
        TG_TRY(tg__compare_read_groups(cohort, options->groups));
    if (cohort->found.consensus && cohort->found.algorithms->len < 2)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "a consensus needs two algorithms, and is better with more");
    if (!is_batch)
        TG_TRY(tg__compare_measure(cohort));
    TG_TRY(tg__compare_rank(&cohort->found, options->seed));
    TG_TRY(tg__compare_summarise(cohort));
    return tg__compare_find_regions(cohort);
}

static tg_comparison summary_of(const tg__compared *found)
{
    size_t algorithms = found->algorithms->len;
    tg_standing *standings = g_new(tg_standing, algorithms);
    for (size_t place = 0; place < algorithms; place++) {
        size_t a = found->ranking.order[place];
        __auto_type own = &found->ranking.of[a];
        standings[place] = (tg_standing){found->algorithms->pdata[a],
                                         own->stability.mean_rank,
                                         own->stability.first_share,
                                         own->median,
                                         own->failures,
                                         own->best_share};
    }
    return (tg_comparison){found->cases->len,
                           found->organ_count,
                           found->region_count,
                           algorithms,
                           tg__metric_at(found->metric)->name,
                           standings};
}

size_t tg_comparison_far_off(const tg_comparison *comparison, size_t place)
{
    const tg__ranking *ranking = &((const finished *)comparison)->cohort.found.ranking;
    return ranking->of[ranking->order[place]].far_off;
}

static tg_status write_all(tg__output *output, const tg__compared *found, const json_t *results)
{
    TG_TRY(tg__write_comparison_tables(output, found));
    TG_TRY(tg__write_typeset_summary(output, found));
    TG_TRY(tg__write_comparison_page(output, found, results));
    TG_TRY(tg__results_write(output, results));
    return tg__output_commit(output);
}

tg_status tg_compare(tg_comparison **out, const char *folder, const tg_compare_options *options)
{
    *out = NULL;
    double start = tg__seconds();
    g_autoptr(tg_comparison) summary = comparison_new();
    g_autoptr(tg__output) output = NULL;
    finished *all = (finished *)summary;
    tg__compared *found = &all->cohort.found;
    TG_TRY(tg__compare_take_options(&all->cohort, options));
    if (folder)
        TG_TRY(tg__output_folder(&output, folder, "compare"));
    else if (all->cohort.options.save_consensus)
        return tg__fail(TG_ERROR_ARGUMENT, "--save-consensus needs a folder to write to");
    all->cohort.output = output;
    TG_TRY(run_stages(&all->cohort));
    found->seconds = tg__seconds() - start;
    *summary = summary_of(found);
    all->results = tg__comparison_json(found);
    if (output)
        TG_TRY(write_all(output, found, all->results));
    *out = g_steal_pointer(&summary);
    return TG_OK;
}
