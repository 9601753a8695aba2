#include "Core/options.h"

#include <stdatomic.h>

static atomic_int style = TG_OPTIONS_BY_NAME;

void tg_set_option_style(tg_option_style chosen)
{
    style = chosen;
}

const char *tg__option_name(const char *name)
{
    bool as_flag = style == TG_OPTIONS_AS_FLAGS;
    g_autofree char *text = as_flag ? g_strconcat("--", name, NULL)
                                    : g_strdelimit(g_strconcat("`", name, "`", NULL), "-", '_');
    return g_intern_string(text);
}

const char *tg__worded(const char *literal)
{
    if (style == TG_OPTIONS_AS_FLAGS || !strstr(literal, "--"))
        return literal;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = literal; *at;) {
        if (!g_str_has_prefix(at, "--") || !g_ascii_islower(at[2])) {
            g_string_append_c(text, *at++);
            continue;
        }
        g_autofree char *name = g_strndup(at + 2, strspn(at + 2, G_CSET_a_2_z G_CSET_DIGITS "-"));
        g_string_append(text, tg__option_name(name));
        at += 2 + strlen(name);
    }
    return g_intern_string(text->str);
}
