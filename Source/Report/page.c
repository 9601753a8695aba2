#include "Report/page.h"

#include "Report/assets.h"

enum {
    SHOWN_DIGITS = 4,
    MOST_DECIMALS = 6,
    LONG_WORD_BYTES = 28, /* in a cell: a longer word may be broken, as it is no number */
    OWN_DECIMALS = -1
};

struct tg__page {
    char *title;
    GString *body;
    GPtrArray *kinds; /* of the widgets in use */
};

/* Escapes what the format's %s bring in. */
G_GNUC_PRINTF(2, 3) static void add(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(markup, -1);
    g_string_append(html, valid);
}

tg__page *tg__page_new(const char *title, const char *subtitle)
{
    tg__page *page = g_new(tg__page, 1);
    *page = (tg__page){g_strdup(title), g_string_new(NULL), g_ptr_array_new_with_free_func(g_free)};
    add(page->body, "<header><h1>%s</h1><p>%s</p></header>\n<section>\n", title,
        subtitle ? subtitle : "");
    return page;
}

void tg__page_free(tg__page *page)
{
    if (!page)
        return;
    g_free(page->title);
    g_string_free(page->body, true);
    g_ptr_array_unref(page->kinds);
    g_free(page);
}

void tg__page_section(tg__page *page, const char *title)
{
    add(page->body, "</section>\n<section><h2>%s</h2>\n", title);
}

void tg__page_section_as(tg__page *page, const char *class_name, const char *title)
{
    add(page->body, "</section>\n<section class=\"%s\">", class_name);
    if (title)
        add(page->body, "<h2>%s</h2>\n", title);
}

void tg__page_text(tg__page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add(page->body, "<p>%s</p>\n", text);
}

void tg__page_banner(tg__page *page, const char *tone, const char *headline, const json_t *lines)
{
    add(page->body, "<div class=\"banner %s\"><strong>%s</strong>", tone, headline);
    for (size_t i = 0; i < json_array_size(lines); i++)
        add(page->body, "<p>%s</p>", json_string_value(json_array_get(lines, i)));
    g_string_append(page->body, "</div>\n");
}

void tg__page_figure(tg__page *page, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add(page->body, "<div class=\"tile\"><span>%s</span><b>%s</b></div>\n", label, value);
}

static void add_value(GString *html, const json_t *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (json_is_number(value)) {
        double size = fabs(json_number_value(value));
        const char *format = json_is_integer(value) || size >= 1e4 ? "%.0f"
                             : size > 0.99 && size < 1             ? "%.5f"
                                                                   : "%.4g";
        g_string_append(html,
                        g_ascii_formatd(number, sizeof number, format, json_number_value(value)));
    } else if (json_is_string(value)) {
        add(html, "%s", json_string_value(value));
    } else if (json_is_boolean(value)) {
        g_string_append(html, json_is_true(value) ? "yes" : "no");
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(html, !i                                        ? ""
                                  : json_is_array(json_array_get(value, i)) ? "<br>"
                                                                            : ", ");
            add_value(html, json_array_get(value, i));
        }
    } else if (json_object_get(value, "link")) {
        g_autofree char *link =
            g_uri_escape_string(json_string_value(json_object_get(value, "link")), "/", false);
        add(html, "<a href=\"./%s\">", link);
        add_value(html, json_object_get(value, "text"));
        g_string_append(html, "</a>");
    } else if (json_object_get(value, "text")) {
        add_value(html, json_object_get(value, "text"));
    } else if (json_is_object(value)) {
        const char *key;
        json_t *member;
        json_object_foreach((json_t *)value, key, member)
        {
            add(html, "<span class=\"pair\">%s: ", key);
            add_value(html, member);
            g_string_append(html, "</span> ");
        }
    } else {
        g_string_append(html, "–");
    }
}

/* The number in a cell that holds one, by itself or beside its text. */
static const json_t *number_of(const json_t *cell)
{
    cell = json_is_object(cell) ? json_object_get(cell, "value") : cell;
    return json_is_number(cell) ? cell : NULL;
}

static bool column_is_numeric(const tg__table *table, size_t column)
{
    size_t numbers = 0, texts = 0;
    for (size_t r = 1; r < json_array_size(table); r++) {
        const json_t *cell = json_array_get(json_array_get(table, r), column);
        bool is_number =
            number_of(cell) ||
            (json_is_string(cell) &&
             g_regex_match_simple("^\\S+ ± ", json_string_value(cell), G_REGEX_RAW, 0));
        numbers += is_number || json_is_null(cell);
        texts += !is_number && (json_is_string(cell) || json_is_object(cell));
    }
    return numbers > texts;
}

/* The decimals that suit all of a column's numbers, or OWN_DECIMALS if they are too unlike. */
static int column_decimals(const tg__table *table, size_t column)
{
    double least = INFINITY, most = 0;
    bool is_near_one = false;
    for (size_t r = 1; r < json_array_size(table); r++) {
        const json_t *cell = json_array_get(json_array_get(table, r), column);
        double size = json_is_real(cell) ? fabs(json_real_value(cell)) : 0;
        least = size > 0 ? MIN(least, size) : least;
        most = MAX(most, size);
        is_near_one = is_near_one || (size > 0.999 && size < 1);
    }
    if (most == 0)
        return 0;
    int decimals = CLAMP(SHOWN_DIGITS - 1 - (int)floor(log10(most)), 0, MOST_DECIMALS);
    if (most <= 1 && is_near_one)
        return SHOWN_DIGITS + 1;
    /* Beside hundreds and more, a fraction is of another kind, and must keep its digits. */
    return decimals < 2 && least < 1 && most >= 1e3 ? OWN_DECIMALS : decimals;
}

static bool has_long_word(const char *text)
{
    for (size_t length; *text; text += length + (text[length] != 0))
        if ((length = strcspn(text, " ")) > LONG_WORD_BYTES)
            return true;
    return false;
}

static void add_cell(GString *html, const json_t *cell, bool is_numeric, int decimals)
{
    const char *text =
        json_string_value(json_is_object(cell) ? json_object_get(cell, "text") : cell);
    bool is_figures = text && g_ascii_isdigit(*text) && strlen(text) <= LONG_WORD_BYTES;
    g_string_append(html, is_numeric                    ? "<td class=\"number\""
                          : is_figures                  ? "<td class=\"figures\""
                          : text && has_long_word(text) ? "<td class=\"long\""
                                                        : "<td");
    char digits[G_ASCII_DTOSTR_BUF_SIZE], format[sizeof "%.-2147483648f"];
    double value = json_number_value(number_of(cell));
    if (json_is_real(number_of(cell)))
        g_string_append_printf(html, " data-value=\"%s\"",
                               g_ascii_formatd(digits, sizeof digits, "%.9g", value));
    g_string_append_c(html, '>');
    if (json_is_real(cell) && decimals != OWN_DECIMALS) {
        g_snprintf(format, sizeof format, "%%.%df", decimals);
        g_ascii_formatd(digits, sizeof digits, format, value);
        g_string_append(html, digits + (*digits == '-' && !digits[strspn(digits, "-0.")]));
    } else {
        add_value(html, cell);
    }
    g_string_append(html, "</td>");
}

void tg__page_table(tg__page *page, const tg__table *table)
{
    const json_t *headings = json_array_get(table, 0);
    size_t columns = json_array_size(headings);
    g_autofree bool *numeric = g_new(bool, columns);
    g_autofree int *decimals = g_new(int, columns);
    g_string_append(page->body, "<div class=\"table\"><table><thead><tr>");
    for (size_t column = 0; column < columns; column++) {
        numeric[column] = column_is_numeric(table, column);
        decimals[column] = numeric[column] ? column_decimals(table, column) : OWN_DECIMALS;
        g_string_append(page->body, numeric[column] ? "<th class=\"number\">" : "<th>");
        add_value(page->body, json_array_get(headings, column));
        g_string_append(page->body, "</th>");
    }
    g_string_append(page->body, "</tr></thead><tbody>\n");
    for (size_t r = 1; r < json_array_size(table); r++) {
        g_string_append(page->body, "<tr>");
        for (size_t column = 0; column < columns; column++)
            add_cell(page->body, json_array_get(json_array_get(table, r), column), numeric[column],
                     decimals[column]);
        g_string_append(page->body, "</tr>\n");
    }
    g_string_append(page->body, "</tbody></table></div>\n");
}

void tg__page_table_as(tg__page *page, const tg__table *table, const char *first_heading, ...)
{
    g_autoptr(tg__table) shown = json_copy((json_t *)table);
    json_t *headings = json_array();
    va_list list;
    va_start(list, first_heading);
    for (const char *heading = first_heading; heading; heading = va_arg(list, const char *))
        json_array_append_new(headings, tg__json_text(heading));
    va_end(list);
    json_array_set_new(shown, 0, headings);
    tg__page_table(page, shown);
}

void tg__page_parent(tg__page *page, const char *text, const char *path)
{
    g_autoptr(GString) html = g_string_new("<nav>");
    g_autoptr(json_t) link =
        json_pack("{so so}", "text", tg__json_text(text), "link", tg__json_text(path));
    add_value(html, link);
    g_string_prepend(page->body, g_string_append(html, "</nav>\n")->str);
}

static void add_image(GString *html, GBytes *png, const char *description)
{
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    add(html, "<img alt=\"%s\" src=\"data:image/png;base64,", description);
    g_string_append(g_string_append(html, encoded), "\">");
}

/* With no "<" left in it, the data cannot end its script element. */
static int add_json_piece(const char *piece, size_t size, void *html)
{
    for (const char *bracket; (bracket = memchr(piece, '<', size)); piece = bracket + 1) {
        g_string_append(g_string_append_len(html, piece, bracket - piece), "\\u003c");
        size -= bracket + 1 - piece;
    }
    g_string_append_len(html, piece, (gssize)size);
    return 0;
}

void tg__page_uses(tg__page *page, const char *kind)
{
    if (!g_ptr_array_find_with_equal_func(page->kinds, kind, g_str_equal, NULL))
        g_ptr_array_add(page->kinds, g_strdup(kind));
}

void tg__page_widget(tg__page *page, const char *kind, json_t *data, GBytes *still)
{
    tg__page_uses(page, kind);
    add(page->body, "<div class=\"widget %s\" data-kind=\"%s\"><script type=\"application/json\">",
        kind, kind);
    json_dump_callback(data, add_json_piece, page->body, JSON_COMPACT | JSON_REAL_PRECISION(7));
    json_decref(data);
    g_string_append(page->body, "</script>");
    if (still)
        add_image(page->body, still, "A still picture of this view");
    g_string_append(page->body, "</div>\n");
}

static void add_asset(GString *html, const char *element, const char *name, const char *extension)
{
    g_autofree char *file = g_strconcat(name, extension, NULL);
    const char *text = tg__asset(file);
    if (!text)
        return;
    g_string_append_printf(html, "<%s>\n", element);
    g_string_append(html, text);
    g_string_append_printf(html, "\n</%s>\n", element);
}

static void add_scripts(GString *html, const GPtrArray *kinds)
{
    static const char *const kit[] = {"kit", "tables", "chart", "plot", "view", NULL};
    bool needs_3d = false;
    for (guint i = 0; i < kinds->len; i++) {
        g_autofree char *file = g_strconcat(kinds->pdata[i], ".js", NULL);
        needs_3d = needs_3d || (tg__asset(file) && strstr(tg__asset(file), "TG.View"));
    }
    if (needs_3d) {
        g_string_append(html, "<!-- three.js: copyright the three.js authors, MIT licence -->\n");
        add_asset(html, "script", "three.min", ".js");
        add_asset(html, "script", "TrackballControls", ".js");
    }
    for (size_t i = 0; kit[i]; i++)
        add_asset(html, "script", kit[i], ".js");
    for (guint i = 0; i < kinds->len; i++)
        if (!g_strv_contains(kit, kinds->pdata[i]))
            add_asset(html, "script", kinds->pdata[i], ".js");

    g_autoptr(json_t) palettes = json_object();
    for (tg__palette palette = 0; palette <= TG__CATEGORIES; palette++)
        json_object_set_new(palettes, tg__palette_name(palette), tg__json_palette(palette));
    g_string_append(html, "<script>TG.start(");
    json_dump_callback(palettes, add_json_piece, html, JSON_COMPACT);
    g_string_append(html, ");</script>\n");
}

static void add_provenance(tg__page *page, const json_t *results)
{
    g_autoptr(tg__table) table = tg__table_new("Item", "Value", NULL);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(results, "provenance"), key, value)
    {
        g_autofree char *label = g_strdelimit(g_strdup(key), "_", ' ');
        if (!json_is_null(value))
            tg__table_row(table, "so", label, json_incref(value));
    }
    tg__page_section(page, "Provenance");
    tg__page_table(page, table);
}

tg_status tg__page_write(tg__output *output, tg__page *page, const json_t *results)
{
    add_provenance(page, results);
    g_autoptr(GString) head = g_string_new(NULL);
    add(head,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<link rel=\"icon\" href=\"data:,\"><title>%s</title>\n",
        page->title);
    add_asset(head, "style", "kit", ".css");
    for (guint i = 0; i < page->kinds->len; i++)
        add_asset(head, "style", page->kinds->pdata[i], ".css");
    g_string_append(head, "</head><body>\n");
    GString *html = g_string_prepend(page->body, head->str);
    add(html,
        "</section>\n<footer>Made by Tomogauge %s, which is not a certified medical "
        "device.</footer>\n",
        tg_version());
    add_scripts(html, page->kinds);
    g_string_append(html, "</body></html>\n");
    return tg__write_bytes(tg__output_path(output, "report.html"), html->str, html->len);
}
