#include "Metrics/options.h"

const char *const TG__CONVENTION_NAMES[] = {"surface", "monai", NULL};

const char *tg_convention_name(tg_convention convention)
{
    return (size_t)convention < G_N_ELEMENTS(TG__CONVENTION_NAMES)
               ? TG__CONVENTION_NAMES[convention]
               : NULL;
}

const char *tg_convention_text(tg_convention convention)
{
    return convention == TG_CONVENTION_MONAI ? "monai (distances between border voxels)"
                                             : "surface (distances between surfaces, by area)";
}

static tg_status parse_label(void *options, const char *text, tg_settings *settings)
{
    tg__settings_append_text(settings, &((tg_metrics_options *)options)->label_sets, text);
    return TG_OK;
}

#define FIELD(field) TG__FIELD(tg_metrics_options, field)

static const tg__option_row ROWS[] = {
    {"label", "LABEL",
     "A label or segment, or several to merge, such as 1,2; may be repeated (default: all as one)",
     .kind = TG_OPTION_TEXT, .repeats = true, .parse = parse_label},
    {"every-label", NULL, "Also measure each label by itself", FIELD(every_label)},
    {"tolerance", "MM", "For surface Dice and the area within it", FIELD(tolerance_mm)},
    {"percentile", "P", "A further Hausdorff percentile (default: 99)", FIELD(percentile)},
    {"convention", "NAME", "Distances between surfaces (surface, the default) or as MONAI (monai)",
     FIELD(convention), .choices = TG__CONVENTION_NAMES},
    {"lesions", NULL, "Also score connected lesions: found, missed and false", FIELD(lesions)},
    {0}};

const tg_option_table *tg_metrics_option_table(void)
{
    static const tg_metrics_options DEFAULTS = {TG_METRICS_OPTIONS_VERSION, .tolerance_mm = NAN,
                                                .percentile = 99};
    static const tg_option_table TABLE = {
        "tg_metrics_options",
        &DEFAULTS,
        {offsetof(tg_metrics_options, convention), sizeof DEFAULTS},
        .rows = ROWS};
    return &TABLE;
}

void(tg_metrics_options_init)(tg_metrics_options *options)
{
    tg_options_init(options, 1, tg_metrics_option_table());
}

static void free_set(void *item)
{
    tg__label_set *set = item;
    g_free(set->name);
    g_strfreev(set->words);
    g_free(set);
}

GPtrArray *tg__label_sets_new(void)
{
    return g_ptr_array_new_with_free_func(free_set);
}

tg_status tg__label_sets_add(GPtrArray *sets, const char *text)
{
    bool is_all = !text || strcmp(text, "0") == 0;
    g_auto(GStrv) words = g_strsplit(is_all ? "" : text, ",", -1);
    bool valid = is_all || (*words && g_utf8_validate(text, -1, NULL));
    for (char **word = words; *word; word++)
        valid = valid && *g_strstrip(*word);
    if (!valid)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "--label takes labels or segments' names between commas, not '%s'", text);
    g_autofree char *name = is_all ? g_strdup("all") : g_strjoinv("+", words);
    for (guint i = 0; i < sets->len; i++)
        if (strcmp(((tg__label_set *)sets->pdata[i])->name, name) == 0)
            return TG_OK;
    tg__label_set set = {g_steal_pointer(&name), g_steal_pointer(&words)};
    g_ptr_array_add(sets, g_memdup2(&set, sizeof set));
    return TG_OK;
}

void tg__label_sets_add_each(GPtrArray *sets, const GArray *labels)
{
    for (guint i = 0; i < labels->len; i++) {
        g_autofree char *text =
            g_strdup_printf("%" G_GINT64_FORMAT, g_array_index(labels, int64_t, i));
        tg__label_sets_add(sets, text);
    }
}
