/* The table of `groups`: a name, the column that is tested, and covariates. */
#include "Jobs/Shape/study.h"

#include "IO/Tables/csv.h"

enum {
    MOST_CODED_GROUPS = 6 /* a column `group` of more different numbers is a quantity */
};

static void factor_clear(void *item)
{
    tg__factor *factor = item;
    g_free(factor->name);
    g_strfreev(factor->levels);
    g_free(factor->values);
}

static bool is_blank(const char *cell)
{
    static const char *const BLANKS[] = {"", "na", "n/a", "nan", "#n/a", NULL};
    g_autofree char *lower = g_ascii_strdown(cell, -1);
    return g_strv_contains(BLANKS, lower);
}

static gboolean is_same_level(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

/* `members` has each row's member, or -1. */
static tg_status read_factor(tg__factor *out, const tg__csv *table, int column,
                             const ptrdiff_t *members, size_t count)
{
    out->name = g_utf8_make_valid(table->header[column], -1);
    g_autofree double *numbers = NULL;
    TG_ALLOCATE(out->values, count);
    TG_ALLOCATE(numbers, count);
    for (size_t i = 0; i < count; i++)
        out->values[i] = numbers[i] = NAN;
    g_autoptr(GPtrArray) levels = g_ptr_array_new_null_terminated(0, g_free, true);
    size_t numeric = 0, filled = 0, word_row = 0;
    bool are_whole = true;
    for (size_t row = 0; row < table->rows->len; row++) {
        const char *cell = tg__csv_cell(table, row, column);
        if (members[row] < 0 || is_blank(cell))
            continue;
        guint level = levels->len;
        if (!g_ptr_array_find_with_equal_func(levels, cell, is_same_level, &level))
            g_ptr_array_add(levels, g_strdup(cell));
        out->values[members[row]] = level;
        double *number = &numbers[members[row]];
        filled++;
        if (tg__csv_parse_number(number, cell, table->separator) == TG_OK)
            numeric++;
        else
            word_row = row;
        are_whole &= *number == rint(*number);
    }
    bool is_coded = !strcmp(out->name, "group") && are_whole && levels->len <= MOST_CODED_GROUPS;
    /* One slip among numbers must not turn a quantity into as many groups. */
    if (numeric < filled && 2 * numeric > filled && levels->len > MOST_CODED_GROUPS)
        return tg__csv_number(numbers, table, word_row, column);
    if (numeric == filled && !is_coded)
        memcpy(out->values, numbers, count * sizeof *numbers);
    else
        out->levels = (char **)g_ptr_array_free(g_steal_pointer(&levels), false);
    return TG_OK;
}

static tg_status match_rows(ptrdiff_t *members, const tg__csv *table, const tg__shape_study *study,
                            bool is_final)
{
    g_autofree bool *has_row = NULL;
    TG_ALLOCATE_ZEROS(has_row, study->count);
    size_t strangers = 0;
    for (size_t row = 0; row < table->rows->len; row++) {
        members[row] =
            tg__find_member(study, tg__csv_cell(table, row, tg__csv_column(table, "name")));
        strangers += members[row] < 0;
        if (members[row] >= 0 && has_row[members[row]])
            return tg__fail(TG_ERROR_INPUT,
                            "%s: row %zu names a shape a second time; keep one row for each",
                            table->path, tg__csv_line(table, row));
        if (members[row] >= 0)
            has_row[members[row]] = true;
    }
    const bool *missing = memchr(has_row, false, study->count);
    if (missing)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: it has no row for %s; add one, with a blank group if that shape is to "
                        "be left out of the tests",
                        table->path, study->members[missing - has_row].name);
    if (strangers && is_final)
        tg__notice("%s: rows that name no shape of the model are left out: %zu", table->path,
                   strangers);
    return TG_OK;
}

tg_status tg__read_factors(GArray **out, const tg__shape_study *study, bool is_final)
{
    const char *path = study->options.groups_path;
    g_autoptr(tg__csv) table = NULL;
    TG_TRY(tg__csv_read(&table, path, (const char *[]){"name", NULL}));
    int names = tg__csv_column(table, "name"), tested = tg__csv_column(table, "group");
    if (names < 0 || g_strv_length(table->header) < 2)
        return tg__fail(TG_ERROR_INPUT, "%s: it needs the columns name and group", path);
    g_autofree ptrdiff_t *members = NULL;
    TG_ALLOCATE(members, table->rows->len);
    TG_TRY(match_rows(members, table, study, is_final));
    *out = g_array_new(false, true, sizeof(tg__factor));
    g_array_set_clear_func(*out, factor_clear);
    for (int column = 0; table->header[column]; column++) {
        if (column == names || !*table->header[column])
            continue;
        guint place = column == tested ? 0 : (*out)->len;
        g_array_insert_vals(*out, place, &(tg__factor){0}, 1);
        TG_TRY(read_factor(&g_array_index(*out, tg__factor, place), table, column, members,
                           study->count));
    }
    if (!(*out)->len)
        return tg__fail(TG_ERROR_INPUT, "%s: it needs the columns name and group", path);
    return tg__blame(tg__check_factors((tg__factor *)(*out)->data, (*out)->len, study->count),
                     path);
}
