#include "Jobs/Compare/compare.h"

#include "IO/cases.h"
#include "Metrics/deviation.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_comparison, tg_comparison_free)

void tg_compare_options_init(tg_compare_options *options)
{
    *options = (tg_compare_options){TG_COMPARE_OPTIONS_VERSION, .surface_tolerance_mm = NAN,
                                    .regional = true, .tolerance_mm = NAN};
}

void tg_comparison_free(tg_comparison *comparison)
{
    if (!comparison)
        return;
    for (size_t a = 0; a < comparison->algorithm_count; a++)
        g_free(comparison->standings[a].name);
    g_free(comparison->standings);
    g_free(comparison);
}

tg_status tg__contest_add_organ(tg__contest *contest, char *name, int64_t label)
{
    contest->organs = g_renew(tg__organ, contest->organs, contest->organ_count + 1);
    tg__organ *organ = &contest->organs[contest->organ_count++];
    *organ = (tg__organ){name, .label = label};
    size_t count = (size_t)contest->cases->len * contest->algorithms->len;
    TG_ALLOCATE(organ->outcomes, count);
    TG_ALLOCATE_ZEROS(organ->present, contest->cases->len);
    for (size_t i = 0; i < count; i++)
        tg__outcome_set(&organ->outcomes[i], TG__MISSING, NULL);
    return TG_OK;
}

static void contest_clear(tg__contest *contest)
{
    for (size_t n = 0; n < contest->organ_count; n++) {
        tg__organ *o = &contest->organs[n];
        void *owned[] = {o->name,    o->outcomes,    o->present,     o->shapes,
                         o->centres, o->errors_mm,   o->areas,       o->region_of_vertex,
                         o->biases,  o->case_biases, o->region_areas};
        for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
            g_free(owned[i]);
        tg__anatomy_free(o->template);
    }
    g_free(contest->organs);
    g_free(contest->excluded);
    g_ptr_array_unref(contest->cases);
    g_ptr_array_unref(contest->algorithms);
    g_ptr_array_unref(contest->paths);
    g_ptr_array_unref(contest->unmatched);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__contest, contest_clear)

static tg_status find_metric(size_t *out, const char *name)
{
    g_autoptr(GString) choices = g_string_new(NULL);
    for (*out = 0; *out < TG__METRIC_COUNT; ++*out) {
        const tg__metric *metric = tg__metric_at(*out);
        if (metric->worse && (!name || strcmp(name, metric->name) == 0))
            return TG_OK;
        if (metric->worse)
            g_string_append_printf(choices, *out ? ", %s" : "%s", metric->name);
    }
    return tg__fail(TG_ERROR_ARGUMENT, "--rank-by takes one of %s, not '%s'", choices->str, name);
}

static tg_status check_options(const tg_compare_options *o, bool consensus)
{
    TG_TRY(tg__check_version(o->version, TG_COMPARE_OPTIONS_VERSION, "tg_compare_options"));
    if (o->source ? o->algorithm_count || (o->reference && !consensus)
                  : !o->reference || !o->algorithm_count)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "give either --reference with one or more --algorithm, or "
                        "a manifest, or the output folder of a batch");
    if (o->tolerance_mm < 0 || isinf(o->tolerance_mm))
        return tg__fail(TG_ERROR_ARGUMENT, "--tolerance is a distance of 0 mm or more, not %g",
                        o->tolerance_mm);
    if (o->surface_tolerance_mm <= 0 || isinf(o->surface_tolerance_mm))
        return tg__fail(TG_ERROR_ARGUMENT, "--surface-tolerance is a distance above 0 mm, not %g",
                        o->surface_tolerance_mm);
    if (o->regions < 0 || o->regions > 200)
        return tg__fail(TG_ERROR_ARGUMENT, "--regions takes 1 to 200, not %d", o->regions);
    if (o->every_label && o->label_count)
        return tg__fail(TG_ERROR_ARGUMENT, "name the labels or take every label, not both");
    return TG_OK;
}

static tg_status mark_excluded(tg__contest *contest)
{
    contest->excluded = g_new0(bool, contest->cases->len);
    for (const char *const *name = contest->options->excluded; name && *name; name++) {
        guint place;
        if (!g_ptr_array_find_with_equal_func(contest->cases, *name, g_str_equal, &place))
            return tg__fail(TG_ERROR_ARGUMENT,
                            "--exclude: there is no case '%s'; the first is '%s'", *name,
                            (char *)contest->cases->pdata[0]);
        contest->excluded[place] = true;
    }
    return TG_OK;
}

static tg_status find_regions(size_t organ, void *payload)
{
    tg__contest *contest = payload;
    return tg__organ_find_regions(&contest->organs[organ], contest);
}

static tg_status gather(tg__contest *contest)
{
    const char *source = contest->options->source;
    bool is_batch = source && g_file_test(source, G_FILE_TEST_IS_DIR);
    TG_TRY(is_batch ? tg__contest_from_batch(contest, source)
           : source ? tg__contest_from_manifest(contest, source)
                    : tg__contest_from_folders(contest));
    TG_TRY(mark_excluded(contest));
    if (is_batch)
        return TG_OK;
    if (contest->consensus && contest->algorithms->len < 2)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "a consensus needs two algorithms, and is better with more");
    TG_TRY(tg__contest_measure(contest));
    return tg__parallel("regions", contest->organ_count, find_regions, contest);
}

static tg_status write_report(tg_comparison *summary, tg__output *output, tg__contest *contest,
                              double start)
{
    g_autoptr(json_t) results = tg__results_new("compare");
    g_autofree char *subtitle = g_strdup_printf(
        "%u algorithms on %u cases, against %s", contest->algorithms->len, contest->cases->len,
        contest->consensus ? "their consensus (STAPLE), which is not the truth" : "the reference");
    g_autoptr(tg__page) page = tg__page_new("Comparison of segmentations", subtitle);
    tg__dossier to = {output, page, results};
    TG_TRY(tg__contest_rank(summary, &to, contest));
    TG_TRY(tg__contest_add_explorer(page, contest));
    TG_TRY(tg__contest_write_regions(&to, contest));
    TG_TRY(tg__contest_write_tests(&to, contest));
    TG_TRY(tg__contest_write_outcomes(&to, contest));
    json_object_set_new(results, "seconds", json_pack("{sf}", "total", tg__seconds() - start));
    TG_TRY(tg__results_write(output, results));
    return tg__page_write(output, page, results);
}

tg_status tg_compare(tg_comparison **out, const char *folder, const tg_compare_options *options)
{
    *out = NULL;
    double start = tg__seconds();
    tg_compare_options defaults;
    tg_compare_options_init(&defaults);
    options = options ? options : &defaults;
    g_auto(tg__contest)
        contest = {options,
                   g_strcmp0(options->reference, "consensus") == 0,
                   .cases = g_ptr_array_new_with_free_func(g_free),
                   .algorithms = g_ptr_array_new_with_free_func(g_free),
                   .paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                   .unmatched = g_ptr_array_new_with_free_func(g_free)};
    TG_TRY(check_options(options, contest.consensus));
    TG_TRY(find_metric(&contest.metric, options->rank_by));
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg_comparison) summary = g_new0(tg_comparison, 1);
    TG_TRY(tg__output_folder(&output, folder, "compare"));
    TG_TRY(gather(&contest));
    TG_TRY(write_report(summary, output, &contest, start));
    TG_TRY(tg__output_commit(output));
    *out = g_steal_pointer(&summary);
    return TG_OK;
}
