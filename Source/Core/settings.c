/* Structs of options, filled from text by their tables. */
#include "Core/options.h"

enum {
    MOST_LABELS = 256 /* in one list */
};

typedef struct filled {
    const tg_option_table *table;
    void *options;
} filled;

typedef struct entry {
    tg_option option; /* with its kind worked out */
    const tg__option_row *row;
    void *options;
    GPtrArray *texts;
} entry;

typedef struct owned {
    void *object;
    GDestroyNotify release;
} owned;

struct tg_settings {
    GArray *filled; /* a nested table comes before the one that points to it */
    GPtrArray *entries;
    GArray *owned;
};

static void release_owned(void *item)
{
    owned *it = item;
    it->release(it->object);
}

static void free_entry(void *item)
{
    g_ptr_array_unref(((entry *)item)->texts);
    g_free(item);
}

tg_settings *tg_settings_new(void)
{
    tg_settings *settings = g_new(tg_settings, 1);
    *settings = (tg_settings){g_array_new(false, false, sizeof(filled)),
                              g_ptr_array_new_with_free_func(free_entry),
                              g_array_new(false, false, sizeof(owned))};
    g_array_set_clear_func(settings->owned, release_owned);
    return settings;
}

void tg_settings_free(tg_settings *settings)
{
    if (!settings)
        return;
    g_array_unref(settings->filled);
    g_ptr_array_unref(settings->entries);
    g_array_unref(settings->owned);
    g_free(settings);
}

void *tg__settings_own(tg_settings *settings, void *object, GDestroyNotify release)
{
    g_array_append_vals(settings->owned, &(owned){object, release}, 1);
    return object;
}

void *tg__settings_grow(tg_settings *settings, const void *array, size_t count, size_t item_size)
{
    void *larger = g_malloc0_n(count + 2, item_size); /* one spare, for a list that ends in NULL */
    if (count)
        memcpy(larger, array, count * item_size);
    return tg__settings_own(settings, larger, g_free);
}

void tg__settings_append_text(tg_settings *settings, const char *const **list, const char *text)
{
    size_t count = *list ? g_strv_length((char **)*list) : 0;
    const char **longer = tg__settings_grow(settings, *list, count, sizeof *longer);
    longer[count] = text;
    *list = longer;
}

static entry *find_entry(const tg_settings *settings, const char *name)
{
    for (guint i = 0; i < settings->entries->len; i++) {
        entry *each = settings->entries->pdata[i];
        if (strcmp(each->option.name, name) == 0)
            return each;
    }
    return NULL;
}

static void add_entry(tg_settings *settings, const tg__option_row *row, void *options)
{
    if (find_entry(settings, row->name))
        return;
    entry *added = g_new(entry, 1);
    *added = (entry){{row->name, row->value, row->help, row->kind, row->repeats},
                     row,
                     options,
                     g_ptr_array_new_with_free_func(g_free)};
    if (row->kind == TG_OPTION_NUMBERS)
        added->option.kind = !row->value                         ? TG_OPTION_FLAG
                             : row->choices                      ? TG_OPTION_WORDS
                             : row->field_type == TG__FIELD_TEXT ? TG_OPTION_TEXT
                                                                 : TG_OPTION_NUMBERS;
    g_ptr_array_add(settings->entries, added);
}

void *tg_settings_add(tg_settings *settings, const tg_option_table *table)
{
    for (guint i = 0; i < settings->filled->len; i++)
        if (g_array_index(settings->filled, filled, i).table == table)
            return g_array_index(settings->filled, filled, i).options;
    size_t size = 0;
    for (size_t version = 0; version < TG__MOST_OPTION_VERSIONS; version++)
        size = MAX(size, table->sizes[version]);
    char *options = tg__settings_own(settings, g_memdup2(table->defaults, size), g_free);
    for (const tg__option_row *row = table->rows; row && (row->name || row->nested); row++)
        if (row->nested)
            *(void **)(options + row->offset) = tg_settings_add(settings, row->nested());
        else
            add_entry(settings, row, options);
    g_array_append_vals(settings->filled, &(filled){table, options}, 1);
    return options;
}

const tg_option *tg_settings_option(const tg_settings *settings, size_t index)
{
    return index < settings->entries->len ? &((entry *)settings->entries->pdata[index])->option
                                          : NULL;
}

tg_status tg_settings_set(tg_settings *settings, const char *name, const char *text)
{
    g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');
    entry *found = find_entry(settings, dashed);
    if (!found)
        return tg__fail(TG_ERROR_ARGUMENT, "there is no option '%s'", name);
    if (!found->option.repeats)
        g_ptr_array_set_size(found->texts, 0);
    g_ptr_array_add(found->texts, g_strdup(text ? text : ""));
    return TG_OK;
}

const char *tg__settings_text(const tg_settings *settings, const char *name)
{
    const entry *found = find_entry(settings, name);
    return found && found->texts->len ? found->texts->pdata[found->texts->len - 1] : NULL;
}

tg_status tg__parse_choice(int *out, const char *name, const char *text, const char *const *choices)
{
    for (*out = 0; choices[*out]; ++*out)
        if (strcmp(text, choices[*out]) == 0)
            return TG_OK;
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return tg__fail(TG_ERROR_ARGUMENT, "%s takes one of %s, not '%s'", tg__option_name(name), all,
                    text);
}

tg_status tg__parse_numbers(double *out, size_t *count, size_t least, size_t most, const char *name,
                            const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    size_t found = g_strv_length(parts);
    bool valid = found >= least && found <= most;
    for (size_t i = 0; valid && i < found; i++) {
        char *end;
        out[i] = g_ascii_strtod(g_strstrip(parts[i]), &end);
        valid = end != parts[i] && !*end && isfinite(out[i]);
    }
    if (count)
        *count = valid ? found : 0;
    if (valid)
        return TG_OK;
    name = tg__option_name(name);
    if (most == 1)
        return tg__fail(TG_ERROR_ARGUMENT, "%s takes a number, not '%s'", name, text);
    if (least == most)
        return tg__fail(TG_ERROR_ARGUMENT, "%s takes %zu numbers between commas, not '%s'", name,
                        least, text);
    return tg__fail(TG_ERROR_ARGUMENT, "%s takes %zu to %zu numbers between commas, not '%s'", name,
                    least, most, text);
}

tg_status tg__parse_labels(const int64_t **out, size_t *count, const char *name, const char *text,
                           tg_settings *settings)
{
    double numbers[MOST_LABELS];
    TG_TRY(tg__parse_numbers(numbers, count, 1, MOST_LABELS, name, text));
    int64_t *labels = tg__settings_own(settings, g_new(int64_t, *count), g_free);
    for (size_t i = 0; i < *count; i++) {
        if (numbers[i] != rint(numbers[i]) || fabs(numbers[i]) > G_MAXINT32)
            return tg__fail(TG_ERROR_ARGUMENT, "%s takes whole numbers, not '%s'",
                            tg__option_name(name), text);
        labels[i] = (int64_t)numbers[i];
    }
    *out = labels;
    return TG_OK;
}

static tg_status parse_whole_number(void *field, const tg__option_row *row, const char *text)
{
    bool is_wide = row->field_type == TG__FIELD_INT64;
    gint64 value;
    if (!g_ascii_string_to_signed(text, 10, is_wide ? G_MININT64 : G_MININT,
                                  is_wide ? G_MAXINT64 : G_MAXINT, &value, NULL))
        return tg__fail(TG_ERROR_ARGUMENT, "%s takes a whole number, not '%s'",
                        tg__option_name(row->name), text);
    if (is_wide)
        *(int64_t *)field = value;
    else
        *(int *)field = (int)value;
    return TG_OK;
}

static tg_status parse_entry(const entry *it, const char *text, tg_settings *settings)
{
    const tg__option_row *row = it->row;
    void *field = (char *)it->options + row->offset;
    if (row->parse)
        return row->parse(it->options, text, settings);
    if (row->choices)
        return tg__parse_choice(field, row->name, text, row->choices);
    switch (row->field_type) {
    case TG__FIELD_BOOL:
        *(bool *)field = !row->negated;
        return TG_OK;
    case TG__FIELD_TEXT:
        *(const char **)field = text;
        return TG_OK;
    case TG__FIELD_DOUBLE:
        return tg__parse_numbers(field, NULL, 1, 1, row->name, text);
    default:
        return parse_whole_number(field, row, text);
    }
}

tg_status tg_settings_apply(tg_settings *settings)
{
    for (guint f = 0; f < settings->filled->len; f++) {
        filled each = g_array_index(settings->filled, filled, f);
        for (guint e = 0; e < settings->entries->len; e++) {
            const entry *it = settings->entries->pdata[e];
            for (guint t = 0; it->options == each.options && t < it->texts->len; t++)
                TG_TRY(parse_entry(it, it->texts->pdata[t], settings));
        }
        if (each.table->finish)
            TG_TRY(each.table->finish(each.options, settings));
    }
    return TG_OK;
}
