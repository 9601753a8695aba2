#include "Report/table.h"

#include <csv.h>

tg__table *tg__table_new(const char *first_heading, ...)
{
    tg__table *table = json_pack("[[]]");
    va_list headings;
    va_start(headings, first_heading);
    for (const char *heading = first_heading; heading; heading = va_arg(headings, const char *))
        tg__table_cells(table, "s", heading);
    va_end(headings);
    return table;
}

static void add_cells(tg__table *table, const char *kinds, va_list values)
{
    json_t *row = json_array_get(table, json_array_size(table) - 1);
    for (; *kinds; kinds++)
        json_array_append_new(row, *kinds == 's'   ? tg__json_text(va_arg(values, const char *))
                                   : *kinds == 'f' ? tg__json_number(va_arg(values, double))
                                   : *kinds == 'i' ? json_integer(va_arg(values, int))
                                   : *kinds == 'z'
                                       ? json_integer((json_int_t)va_arg(values, size_t))
                                       : va_arg(values, json_t *));
}

void tg__table_row(tg__table *table, const char *kinds, ...)
{
    json_array_append_new(table, json_array());
    va_list values;
    va_start(values, kinds);
    add_cells(table, kinds, values);
    va_end(values);
}

void tg__table_cells(tg__table *table, const char *kinds, ...)
{
    va_list values;
    va_start(values, kinds);
    add_cells(table, kinds, values);
    va_end(values);
}

json_t *tg__p_value_cell(double p)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.4f", p);
    return json_pack("{ss so}", "text", p < 1e-4 ? "< 0.0001" : digits, "value",
                     tg__json_number(p));
}

static void append_text(GString *csv, const char *text)
{
    bool formula = *text && strchr("=+-@\t\r", *text);
    g_autofree char *safe = g_strconcat(formula ? "'" : "", text, NULL);
    if (!strpbrk(safe, ",;\"\r\n\t")) {
        g_string_append(csv, safe);
        return;
    }
    size_t start = csv->len, size = csv_write(NULL, 0, safe, strlen(safe));
    g_string_set_size(csv, start + size);
    csv_write(csv->str + start, size, safe, strlen(safe));
}

static void append_cell(GString *csv, const json_t *cell)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (json_is_object(cell))
        cell = json_object_get(cell, json_object_get(cell, "value") ? "value" : "text");
    if (json_is_string(cell))
        append_text(csv, json_string_value(cell));
    else if (json_is_number(cell))
        g_string_append(csv,
                        g_ascii_formatd(number, sizeof number, json_is_real(cell) ? "%.9g" : "%.0f",
                                        json_number_value(cell)));
}

tg_status tg__table_write(tg__output *output, const char *name, const tg__table *table)
{
    g_autoptr(GString) csv = g_string_new(NULL);
    for (size_t r = 0; r < json_array_size(table); r++) {
        const json_t *row = json_array_get(table, r);
        for (size_t column = 0; column < json_array_size(row); column++) {
            g_string_append(csv, column ? "," : "");
            append_cell(csv, json_array_get(row, column));
        }
        g_string_append_c(csv, '\n');
    }
    return tg__write_bytes(tg__output_path(output, name), csv->str, csv->len);
}
