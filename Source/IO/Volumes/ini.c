#include "IO/Volumes/ini.h"

#include "IO/text.h"

char *tg__ini_text(GBytes *ini, const char *section, const char *key)
{
    bool within = false;
    for (tg__text text = tg__text_of(ini), line; tg__text_line(&line, &text);) {
        g_autofree char *entry = g_strstrip(g_strndup(line.at, line.end - line.at));
        char *equals = strchr(entry, '=');
        if (*entry == '[')
            within = g_ascii_strcasecmp(entry, section) == 0;
        if (!within || !equals)
            continue;
        *equals = '\0';
        if (g_ascii_strcasecmp(g_strchomp(entry), key) == 0)
            return g_strchug(g_strdup(equals + 1));
    }
    return g_strdup("");
}

void tg__ini_numbers(double *out, int count, GBytes *ini, const char *section, const char *key)
{
    g_autofree char *value = tg__ini_text(ini, section, key);
    tg__text text = {value, value, value + strlen(value)};
    for (int i = 0; i < count; i++)
        if (!tg__text_decimal(&out[i], &text) || !(fabs(out[i]) < 1e15))
            out[i] = 0;
}

double tg__ini_number(GBytes *ini, const char *section, const char *key)
{
    double number;
    tg__ini_numbers(&number, 1, ini, section, key);
    return number;
}
