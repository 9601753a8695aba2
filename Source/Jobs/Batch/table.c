/* The table of jobs. Its columns are `evaluate`'s options, or `analyse`'s. */
#include "Core/options.h"
#include "IO/Tables/csv.h"
#include "Jobs/Batch/batch.h"
#include "tomogauge/analyse.h"
#include "tomogauge/evaluate.h"

enum {
    MOST_JOBS = 100000,
    MOST_NAME_BYTES = 200
};

/* The columns by name, each a tg_option that `settings` holds. */
static GHashTable *list_columns(tg_settings *settings, bool analyses)
{
    static const tg_option INPUTS[][2] = {
        {{"scan", .kind = TG_OPTION_PATH}, {"reference", .kind = TG_OPTION_PATH}},
        {{"scan", .kind = TG_OPTION_PATH}, {TG__ANALYSES, .kind = TG_OPTION_FLAG}}};
    GHashTable *columns = g_hash_table_new(g_str_hash, g_str_equal);
    for (const tg_option *input = INPUTS[analyses]; input < INPUTS[analyses] + 2; input++)
        g_hash_table_insert(columns, (void *)input->name, (void *)input);
    tg_settings_add(settings, analyses ? tg_analyse_option_table() : tg_evaluate_option_table());
    const tg_option *option;
    for (size_t i = 0; (option = tg_settings_option(settings, i)); i++)
        g_hash_table_insert(columns, (void *)option->name, (void *)option);
    return columns;
}

static bool within_edits(const char *a, const char *b, int edits)
{
    while (*a && *a == *b)
        a++, b++;
    if (*a == *b || edits == 0)
        return *a == *b;
    return (*a && within_edits(a + 1, b, edits - 1)) || (*b && within_edits(a, b + 1, edits - 1)) ||
           (*a && *b && within_edits(a + 1, b + 1, edits - 1));
}

/* The option that a column names, or NULL for one of the user's own. A near miss is an error. */
static tg_status match_column(const char **out, GHashTable *columns, const char *title)
{
    const char *near = NULL;
    GHashTableIter options;
    g_hash_table_iter_init(&options, columns);
    for (char *option; g_hash_table_iter_next(&options, (void **)&option, NULL);) {
        *out = option;
        if (tg__csv_title_is(title, option))
            return TG_OK;
        if (strlen(option) >= 6 && within_edits(title, option, strlen(option) < 9 ? 1 : 2))
            near = option;
    }
    *out = NULL;
    if (near)
        return tg__fail(TG_ERROR_INPUT,
                        "there is no option '%s'; name it '%s', or something unlike that", title,
                        near);
    return TG_OK;
}

static char *resolve_path(const char *cell, const char *base)
{
    g_autofree char *path =
        g_path_is_absolute(cell) ? g_strdup(cell) : g_build_filename(base, cell, NULL);
    g_autofree char *forward = g_strdelimit(g_strdup(path), "\\", '/');
    return g_strdup(g_file_test(path, G_FILE_TEST_EXISTS) ? path : forward);
}

/* No option takes two numbers, so a lone comma is a decimal one. Lists that have decimal commas
 * are parted by spaces or semicolons. */
static tg_status plain_numbers(char **out, const char *cell, char separator)
{
    g_auto(GStrv) parts = g_strsplit_set(cell, " ;", -1);
    if (strchr(cell, ',') != strrchr(cell, ',') && (!parts[1] || strstr(cell, ", "))) {
        *out = g_strdup(cell);
        return TG_OK;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        double value;
        if (!**part)
            continue;
        TG_TRY(tg__csv_parse_number(&value, *part, separator));
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(list, "%s%s", list->len ? "," : "",
                               g_ascii_formatd(number, sizeof number, "%.15g", value));
    }
    *out = g_strdup(list->str);
    return TG_OK;
}

typedef struct reading {
    const tg__csv *table;
    GHashTable *columns;
    const char **options; /* of each column */
    const char *const *defaults;
    char *base, *working_folder;
} reading;

static const tg_option *column_named(const reading *in, const char *name)
{
    return g_hash_table_lookup(in->columns, name);
}

static tg_status add_cell(tg__job *job, const reading *in, const char *option, const char *cell,
                          const char *base)
{
    tg_option_kind kind = column_named(in, option)->kind;
    g_autofree char *value = NULL, *word = g_ascii_strdown(cell, -1);
    if (kind == TG_OPTION_FLAG &&
        g_strv_contains((const char *[]){"no", "n", "false", "0", NULL}, word))
        return TG_OK;
    if (kind == TG_OPTION_FLAG &&
        !g_strv_contains((const char *[]){"yes", "y", "true", "1", "x", NULL}, word))
        return tg__fail(TG_ERROR_INPUT, "%s: '%s' is neither yes nor no; correct it", option, cell);
    if (kind == TG_OPTION_NUMBERS)
        TG_TRY(tg__blame(plain_numbers(&value, cell, in->table->separator), option));
    else if (kind != TG_OPTION_FLAG)
        value = kind == TG_OPTION_PATH ? resolve_path(cell, base)
                                       : g_strdup(kind == TG_OPTION_WORDS ? word : cell);
    tg__job_add_setting(job, option, value, kind == TG_OPTION_PATH);
    return TG_OK;
}

static tg_status check_name(const char *name)
{
    static const char *const TAKEN[] = {"summary.csv", "report.html", "results.json", NULL};
    bool plain =
        *name && *name != '.' && strlen(name) <= MOST_NAME_BYTES && !g_strv_contains(TAKEN, name);
    for (const char *at = name; *at; at++)
        plain = plain && *at != '/' && !g_ascii_iscntrl(*at);
    if (plain)
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT,
                    "the name cannot be a folder's; give one with no '/' and no leading '.'");
}

static tg_status read_row(tg__job *job, const reading *in, size_t row)
{
    TG_TRY(check_name(job->name));
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    for (int column = 0; in->table->header[column]; column++) {
        const char *cell = tg__csv_cell(in->table, row, column), *option = in->options[column];
        if (!option || !*cell)
            continue;
        if (!g_hash_table_add(given, (void *)option) && !column_named(in, option)->repeats)
            return tg__fail(TG_ERROR_INPUT, "there are two columns for %s; remove one", option);
        TG_TRY(add_cell(job, in, option, cell, in->base));
    }
    g_autoptr(GHashTable) supplied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *entry = in->defaults; entry && *entry; entry++) {
        const char *equals = strchrnul(*entry, '=');
        char *option = g_strndup(*entry, equals - *entry);
        g_hash_table_add(supplied, option);
        if (!g_hash_table_contains(given, option) && strcmp(option, TG__ANALYSES) != 0)
            TG_TRY(add_cell(job, in, option, *equals ? equals + 1 : "yes", in->working_folder));
    }
    const char *needed[] = {"scan", "reference"};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (column_named(in, needed[i]) && !g_hash_table_contains(given, needed[i]) &&
            !g_hash_table_contains(supplied, needed[i]))
            return tg__fail(TG_ERROR_INPUT, "there is no %s; fill it in", needed[i]);
    return TG_OK;
}

static tg_status read_header(reading *in)
{
    const tg__csv *table = in->table;
    if (tg__csv_column(table, "name") < 0 || tg__csv_column(table, "scan") < 0)
        return tg__fail(TG_ERROR_INPUT, "the table needs a header with the columns name%s",
                        column_named(in, "reference") ? ", scan and reference" : " and scan");
    if (table->rows->len == 0 || table->rows->len > MOST_JOBS)
        return tg__fail(TG_ERROR_INPUT, "the table has %u jobs; give it 1 to %d", table->rows->len,
                        MOST_JOBS);
    for (int column = 0; table->header[column]; column++) {
        const char *title = table->header[column];
        TG_TRY(match_column(&in->options[column], in->columns, title));
        if (!in->options[column] && *title && strcmp(title, "name") != 0)
            tg__notice("the column '%s' is no option of a job, and is ignored", title);
    }
    return TG_OK;
}

static tg_status read_rows(tg__batch *batch, reading *in)
{
    TG_TRY(read_header(in));
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < in->table->rows->len; row++) {
        const char *name = tg__csv_cell(in->table, row, tg__csv_column(in->table, "name"));
        size_t line = tg__csv_line(in->table, row);
        if (*name && !g_hash_table_add(names, g_ascii_strdown(name, -1)))
            return tg__fail(TG_ERROR_INPUT, "row %zu repeats the name '%s'; give each job its own",
                            line, name);
        tg__job *job = tg__batch_add_job(batch, name);
        if (column_named(in, TG__ANALYSES))
            tg__job_add_setting(job, TG__ANALYSES, NULL, false);
        if (read_row(job, in, row) != TG_OK)
            job->error = g_strdup_printf("row %zu: %s", line, tg_last_error());
    }
    return TG_OK;
}

tg_status tg__batch_read_table(tg__batch *batch, const char *path, const char *const *defaults)
{
    g_autoptr(tg__csv) table = NULL;
    g_autoptr(tg_settings) settings = tg_settings_new();
    bool analyses = defaults && g_strv_contains(defaults, TG__ANALYSES);
    g_autoptr(GHashTable) columns = list_columns(settings, analyses);
    TG_TRY(tg__csv_read(&table, path, (const char *[]){"scan", NULL}));
    for (const char *const *entry = defaults; entry && *entry; entry++) {
        g_autofree char *option = g_strndup(*entry, strcspn(*entry, "="));
        if (!g_hash_table_contains(columns, option))
            return tg__fail(TG_ERROR_ARGUMENT, "'%s' is no option of a job; give one of %s's",
                            option, analyses ? "analyse" : "evaluate");
    }
    g_autofree char *folder = g_path_get_dirname(path), *working = g_get_current_dir();
    g_autofree char *base = realpath(folder, NULL);
    g_autofree const char **options =
        g_new0(const char *, table->header ? g_strv_length(table->header) : 1);
    reading in = {table, columns, options, defaults, base ? base : folder, working};
    return tg__blame(read_rows(batch, &in), path);
}
