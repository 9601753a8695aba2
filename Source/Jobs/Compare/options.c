/* The options of `compare`. */
#include "Jobs/Compare/compare.h"

static tg_status parse_algorithm(void *options, const char *text, tg_settings *settings)
{
    tg_compare_options *o = options;
    const char *equals = strchr(text, '=');
    if (!equals || !equals[1])
        return tg__fail(TG_ERROR_ARGUMENT, "--algorithm takes NAME=DIR, not '%s'", text);
    tg_algorithm *all = tg__settings_grow(settings, o->algorithms, o->algorithm_count, sizeof *all);
    all[o->algorithm_count++] = (tg_algorithm){
        tg__settings_own(settings, g_strndup(text, equals - text), g_free), equals + 1};
    o->algorithms = all;
    return TG_OK;
}

static tg_status parse_label(void *options, const char *text, tg_settings *settings)
{
    tg__settings_append_text(settings, &((tg_compare_options *)options)->label_sets, text);
    return TG_OK;
}

static tg_status parse_exclude(void *options, const char *text, tg_settings *settings)
{
    tg__settings_append_text(settings, &((tg_compare_options *)options)->excluded, text);
    return TG_OK;
}

#define FIELD(field) TG__FIELD(tg_compare_options, field)

static const tg__option_row ROWS[] = {
    {"reference", "DIR", "The ground truth, or 'consensus' for STAPLE", FIELD(reference),
     .kind = TG_OPTION_PATH},
    {"algorithm", "NAME=DIR", "One algorithm's results; repeat it", .kind = TG_OPTION_TEXT,
     .repeats = true, .parse = parse_algorithm},
    {"source", "PATH", "In place of those two, a manifest or the folder of a batch", FIELD(source),
     .kind = TG_OPTION_PATH},
    {"label", "LABEL", "A label or segment, or several to merge, such as 1,2; may be repeated",
     .kind = TG_OPTION_TEXT, .repeats = true, .parse = parse_label},
    {"every-label", NULL, "Compare each label by itself", FIELD(every_label)},
    {"convention", "NAME", "Distances between surfaces (surface, the default) or as MONAI (monai)",
     FIELD(convention), .choices = TG__CONVENTION_NAMES},
    {"lesions", NULL, "Also score connected lesions: found, missed and false", FIELD(lesions)},
    {"groups", "FILE", "Also summarise by subgroup: a table with the columns case and group",
     FIELD(groups), .kind = TG_OPTION_PATH},
    {"group-by", "COLUMN", "Another column of that table", FIELD(group_by)},
    {"save-consensus", NULL, "Write each case's consensus mask", FIELD(save_consensus)},
    {"rank-by", "METRIC", "Such as dice (default: mean_distance_mm)", FIELD(rank_by)},
    {"tolerance", "MM", "Algorithms this near a region's best are best too", FIELD(tolerance_mm),
     .most = INFINITY},
    {"surface-tolerance", "MM", "For surface Dice", FIELD(surface_tolerance_mm),
     .above_least = true, .most = INFINITY},
    {"regions", "N", "How many regions (default: chosen from the data)", FIELD(regions), .least = 1,
     .most = 200},
    {"no-regions", NULL, "Only the global comparison", FIELD(regional), .negated = true},
    {"exclude", "CASE", "Leave a case out of the regions; repeat it", .kind = TG_OPTION_TEXT,
     .repeats = true, .parse = parse_exclude},
    {"seed", "N", "For the bootstrap", FIELD(seed)},
    {FIELD(read), .nested = tg_read_option_table},
    {0}};

const tg_option_table *tg_compare_option_table(void)
{
    static const tg_compare_options DEFAULTS = {TG_COMPARE_OPTIONS_VERSION,
                                                .surface_tolerance_mm = NAN, .regional = true,
                                                .tolerance_mm = NAN};
    static const tg_option_table TABLE = {
        "tg_compare_options",
        &DEFAULTS,
        {offsetof(tg_compare_options, label_sets), sizeof DEFAULTS},
        .rows = ROWS};
    return &TABLE;
}

void(tg_compare_options_init)(tg_compare_options *options)
{
    tg_options_init(options, 1, tg_compare_option_table());
}

static tg_status find_metric(tg__compared *found, const char *name)
{
    g_autoptr(GString) choices = g_string_new(NULL);
    for (found->metric = 0; found->metric < found->metric_count; found->metric++) {
        const tg__metric *metric = tg__metric_at(found->metric);
        if (metric->worse && (!name || strcmp(name, metric->name) == 0))
            return TG_OK;
        if (metric->worse)
            g_string_append_printf(choices, found->metric ? ", %s" : "%s", metric->name);
    }
    return tg__fail(TG_ERROR_ARGUMENT, "--rank-by takes one of %s, not '%s'", choices->str, name);
}

static tg_status add_label_sets(GPtrArray *sets, const tg_compare_options *o)
{
    g_autoptr(GString) merged = g_string_new(NULL);
    for (size_t i = 0; i < o->label_count; i++)
        g_string_append_printf(merged, "%s%" G_GINT64_FORMAT, i ? "," : "", o->labels[i]);
    if (merged->len)
        TG_TRY(tg__label_sets_add(sets, merged->str));
    for (const char *const *text = o->label_sets; text && *text; text++)
        TG_TRY(tg__label_sets_add(sets, *text));
    if (o->every_label && sets->len)
        return tg__fail(TG_ERROR_ARGUMENT, "name the labels or take every label, not both");
    return sets->len || o->every_label ? TG_OK : tg__label_sets_add(sets, NULL);
}

tg_status tg__compare_take_options(tg__compare_job *cohort, const tg_compare_options *given)
{
    const tg_compare_options *o = &cohort->options;
    tg__compared *found = &cohort->found;
    TG_TRY(tg__options_copy(&cohort->options, given, tg_compare_option_table()));
    found->consensus = g_strcmp0(o->reference, "consensus") == 0;
    found->convention = o->convention;
    found->metric_count = o->lesions ? TG__METRIC_COUNT : TG__FIRST_LESION_METRIC;
    if (o->source ? o->algorithm_count || (o->reference && !found->consensus)
                  : !o->reference || !o->algorithm_count)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "give either --reference with one or more --algorithm, or "
                        "a manifest, or the output folder of a batch");
    if (o->save_consensus && !found->consensus)
        return tg__fail(TG_ERROR_ARGUMENT, "--save-consensus needs --reference consensus");
    if (o->group_by && !o->groups)
        return tg__fail(TG_ERROR_ARGUMENT, "--group-by needs a table of cases in --groups");
    TG_TRY(add_label_sets(cohort->label_sets, o));
    return find_metric(found, o->rank_by);
}
