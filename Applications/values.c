#include "command.h"

int parse_choice(const char *option, const char *text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (!text || strcmp(text, names[i]) == 0)
            return i;
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    usage_error("%s takes one of %s, not '%s'", option, choices, text);
    return -1;
}

int parse_numbers(double *out, int least, int most, const char *option, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    int count = (int)g_strv_length(parts);
    bool valid = count >= least && count <= most;
    for (int i = 0; valid && i < count; i++) {
        char *end;
        out[i] = g_ascii_strtod(g_strstrip(parts[i]), &end);
        valid = end != parts[i] && !*end && isfinite(out[i]);
    }
    if (valid)
        return count;
    if (least == most)
        usage_error("%s takes %d numbers between commas, not '%s'", option, least, text);
    else
        usage_error("%s takes %d to %d numbers between commas, not '%s'", option, least, most,
                    text);
    return -1;
}

int parse_labels(int64_t *out, int most, const char *option, const char *text)
{
    if (!text)
        return 0;
    g_autofree double *numbers = g_new(double, most);
    int count = parse_numbers(numbers, 1, most, option, text);
    for (int i = 0; i < count; i++) {
        if (numbers[i] != rint(numbers[i]) || fabs(numbers[i]) > G_MAXINT32) {
            usage_error("%s takes whole numbers, not '%s'", option, text);
            return -1;
        }
        out[i] = (int64_t)numbers[i];
    }
    return count;
}
