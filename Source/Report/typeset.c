#include "Report/typeset.h"

static void add_markdown(GString *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~$", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(*text) ? ' ' : *text);
    }
}

static void add_latex(GString *out, const char *text)
{
    static const char *const SPELLED[][2] = {{"\\", "\\textbackslash{}"},
                                             {"~", "\\textasciitilde{}"},
                                             {"^", "\\textasciicircum{}"},
                                             {"<", "\\textless{}"},
                                             {">", "\\textgreater{}"},
                                             {"|", "\\textbar{}"},
                                             {"[", "{[}"},
                                             {"*", "{*}"},
                                             {"±", "$\\pm$"},
                                             {"−", "$-$"},
                                             {"–", "--"},
                                             {"²", "$^2$"}};
    while (*text) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(SPELLED) && !g_str_has_prefix(text, SPELLED[i][0]))
            i++;
        if (i < G_N_ELEMENTS(SPELLED)) {
            g_string_append(out, SPELLED[i][1]);
            text += strlen(SPELLED[i][0]);
            continue;
        }
        if (strchr("#$%&_{}", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(*text) ? ' ' : *text);
        text++;
    }
}

static void add_row(GString *out, tg__markup markup, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(row); i++) {
        const json_t *cell = json_array_get(row, i);
        g_string_append(out, markup == TG__MARKDOWN ? (i ? " | " : "| ") : (i ? " & " : ""));
        if (json_is_integer(cell))
            g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(cell));
        else if (json_is_string(cell))
            (markup == TG__MARKDOWN ? add_markdown : add_latex)(out, json_string_value(cell));
    }
    g_string_append(out, markup == TG__MARKDOWN ? " |\n" : " \\\\\n");
}

void tg__typeset_table(GString *out, tg__markup markup, const char *caption, const tg__table *table,
                       size_t text_columns)
{
    const json_t *headings = json_array_get(table, 0);
    g_autoptr(GString) alignment = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(headings); i++)
        g_string_append(alignment, markup == TG__MARKDOWN ? (i < text_columns ? "|---" : "|--:")
                                                          : (i < text_columns ? "l" : "r"));
    if (markup == TG__MARKDOWN) {
        add_markdown(out, caption);
        g_string_append(out, "\n\n");
        add_row(out, markup, headings);
        g_string_append_printf(out, "%s|\n", alignment->str);
    } else {
        g_string_append(out, "\\begin{table}[htbp]\n\\centering\\scriptsize\n\\caption{");
        add_latex(out, caption);
        g_string_append_printf(out, "}\n\\begin{tabular}{%s}\n\\hline\n", alignment->str);
        add_row(out, markup, headings);
        g_string_append(out, "\\hline\n");
    }
    for (size_t r = 1; r < json_array_size(table); r++)
        add_row(out, markup, json_array_get(table, r));
    g_string_append(out,
                    markup == TG__MARKDOWN ? "\n" : "\\hline\n\\end{tabular}\n\\end{table}\n\n");
}
