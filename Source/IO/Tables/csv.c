#include "IO/Tables/csv.h"

#include "IO/input.h"
#include "IO/text.h"

#include <csv.h>

enum {
    MOST_MEGABYTES = 256,
    SAMPLE_LINES = 20
};

typedef struct parse {
    tg__csv *table;
    const char *const *known;
    GPtrArray *cells;
    size_t line;
    bool has_text;
    int ended_by;
} parse;

/* Decimal commas can outnumber the separators, so semicolons and tabs outside quotes win wherever
 * most lines have one. */
static char usual_separator(tg__text text)
{
    int lines = 0, with_comma = 0, with_semicolon = 0, with_tab = 0;
    for (tg__text line; lines < SAMPLE_LINES && tg__text_line(&line, &text);) {
        bool quoted = false, seen[256] = {0};
        for (const char *at = line.at; at < line.end && *line.at != '#'; at++) {
            quoted ^= *at == '"';
            seen[(unsigned char)*at] |= !quoted;
        }
        lines += seen[','] || seen[';'] || seen['\t'];
        with_comma += seen[','];
        with_semicolon += seen[';'];
        with_tab += seen['\t'];
    }
    if (MAX(with_semicolon, with_tab) < MAX(with_comma, 1) &&
        2 * MAX(with_semicolon, with_tab) <= lines)
        return ',';
    return with_tab > with_semicolon ? '\t' : ';';
}

bool tg__csv_title_is(const char *title, const char *name)
{
    static const char *const UNITS[] = {"", "-mm", "-(mm)", "(mm)", "-[mm]", "[mm]", NULL};
    return g_str_has_prefix(title, name) && g_strv_contains(UNITS, title + strlen(name));
}

/* The cells as a header, or NULL if none of them is known. */
static GStrv titles_of(char **cells, const char *const *known)
{
    g_auto(GStrv) titles = g_new0(char *, g_strv_length(cells) + 1);
    bool is_known = false;
    for (size_t i = 0; cells[i]; i++) {
        titles[i] = g_strdelimit(g_strstrip(g_ascii_strdown(cells[i], -1)), " _", '-');
        for (const char *const *name = known; name && *name; name++)
            is_known = is_known || tg__csv_title_is(titles[i], *name);
    }
    return is_known ? g_steal_pointer(&titles) : NULL;
}

/* The separator that makes a header of one of the first lines, or 0. */
static char header_separator(tg__text text, const char *const *known)
{
    tg__text line;
    for (int lines = 0; lines < SAMPLE_LINES && tg__text_line(&line, &text); lines++)
        for (const char *separator = ",;\t"; *separator; separator++) {
            g_autofree char *copy = g_strndup(line.at, MIN(line.end - line.at, 4096));
            g_auto(GStrv) cells =
                g_strsplit(g_strdelimit(copy, "\"", ' '), (char[]){*separator, 0}, -1);
            g_auto(GStrv) titles = titles_of(cells, known);
            if (titles && titles[1])
                return *separator;
        }
    return 0;
}

static void end_cell(void *bytes, size_t size, void *payload)
{
    parse *state = payload;
    char *cell = g_strstrip(g_strndup(size ? bytes : "", size));
    state->has_text = state->has_text || *cell;
    g_ptr_array_add(state->cells, cell);
}

static void end_row(int ended_by, void *payload)
{
    parse *state = payload;
    tg__csv *table = state->table;
    state->line += !(ended_by == '\n' && state->ended_by == '\r' && state->cells->len == 0);
    state->ended_by = ended_by;
    g_ptr_array_add(state->cells, NULL);
    g_auto(GStrv) cells = (char **)g_ptr_array_steal(state->cells, NULL);
    if (!state->has_text)
        return;
    state->has_text = false;
    g_ptr_array_add(table->rows, g_strdupv(cells));
    g_array_append_val(table->lines, state->line);
    if (table->header || table->rows->len > SAMPLE_LINES)
        return;
    table->header = titles_of(cells, state->known);
    if (table->header) {
        g_ptr_array_set_size(table->rows, 0);
        g_array_set_size(table->lines, 0);
    }
}

static int is_blank(unsigned char character)
{
    return character == ' ';
}

/* A separator that was meant as text has shifted such a row's cells. */
static tg_status check_widths(const tg__csv *table)
{
    for (size_t row = 0; table->header && row < table->rows->len; row++) {
        char **cells = table->rows->pdata[row];
        guint width = g_strv_length(table->header);
        for (guint i = 0; cells[i]; i++)
            if (i >= width && *cells[i])
                return tg__fail(TG_ERROR_INPUT,
                                "row %zu has more cells than the header; put quotes "
                                "around any cell with a '%c' in it",
                                tg__csv_line(table, row), table->separator);
    }
    return TG_OK;
}

static tg_status read_table(tg__csv *table, const char *const *known)
{
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__file_map(&bytes, table->path));
    tg__text text = tg__text_of(bytes);
    size_t size = text.end - text.at;
    if (size > (size_t)MOST_MEGABYTES << 20)
        return tg__fail(TG_ERROR_INPUT, "a table may have up to %d MB; split it", MOST_MEGABYTES);
    if (memchr(text.at, 0, size))
        return tg__fail(TG_ERROR_INPUT, "this is not UTF-8 text; save it as \"CSV UTF-8\"");

    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    parse state = {.table = table, .known = known, .cells = cells};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    table->separator = header_separator(text, known);
    if (!table->separator)
        table->separator = usual_separator(text);
    csv_set_delim(&parser, table->separator);
    csv_set_space_func(&parser, is_blank);
    csv_set_blk_size(&parser, 1 << 20);
    bool whole = csv_parse(&parser, text.at, size, end_cell, end_row, &state) == size;
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    whole = whole && csv_fini(&parser, end_cell, end_row, &state) == 0;
    csv_free(&parser);
    if (!whole)
        return tg__fail(TG_ERROR_INPUT, "a quotation mark is never closed; correct the table");
    return check_widths(table);
}

tg_status tg__csv_read(tg__csv **out, const char *path, const char *const *known)
{
    *out = NULL;
    g_autoptr(tg__csv) table = g_new0(tg__csv, 1);
    table->path = g_strdup(path);
    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    table->lines = g_array_new(false, false, sizeof(size_t));
    TG_TRY(tg__blame(read_table(table, known), path));
    *out = g_steal_pointer(&table);
    return TG_OK;
}

void tg__csv_free(tg__csv *table)
{
    if (!table)
        return;
    g_free(table->path);
    g_ptr_array_unref(table->rows);
    g_array_unref(table->lines);
    g_strfreev(table->header);
    g_free(table);
}

int tg__csv_column(const tg__csv *table, const char *name)
{
    for (int column = 0; table->header && table->header[column]; column++)
        if (tg__csv_title_is(table->header[column], name))
            return column;
    return -1;
}

const char *tg__csv_cell(const tg__csv *table, size_t row, int column)
{
    char **cells = table->rows->pdata[row];
    return column >= 0 && (guint)column < g_strv_length(cells) ? cells[column] : "";
}

size_t tg__csv_line(const tg__csv *table, size_t row)
{
    return g_array_index(table->lines, size_t, row);
}

tg_status tg__csv_parse_number(double *out, const char *cell, char separator)
{
    const char *comma = strchr(cell, ',');
    if (separator == ',' && comma &&
        g_regex_match_simple("^-?[1-9]\\d{0,2},\\d{3}$", cell, G_REGEX_RAW, 0))
        return tg__fail(TG_ERROR_INPUT,
                        "the comma in '%s' may mark decimals or thousands; use a point or nothing",
                        cell);
    bool has_minus = g_str_has_prefix(cell, "−");
    g_autofree char *pointed =
        g_strconcat(has_minus ? "-" : "", cell + (has_minus ? strlen("−") : 0), NULL);
    g_strdelimit(pointed, ",", '.');
    tg__text text = {pointed, pointed, pointed + strlen(pointed)};
    if (tg__text_number(out, &text) && text.at == text.end && isfinite(*out))
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT, "'%.40s' is not a number; correct it", cell);
}

tg_status tg__csv_number(double *out, const tg__csv *table, size_t row, int column)
{
    if (tg__csv_parse_number(out, tg__csv_cell(table, row, column), table->separator) == TG_OK)
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT, "%s: row %zu, column %d: %s", table->path,
                    tg__csv_line(table, row), column + 1, tg_last_error());
}
