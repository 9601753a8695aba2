#include "IO/text.h"

#include "numbers.h"

tg__text tg__text_of(GBytes *bytes)
{
    size_t size;
    const char *start = g_bytes_get_data(bytes, &size);
    bool marked = size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0;
    return (tg__text){start, start + (marked ? 3 : 0), start + size};
}

bool tg__text_line(tg__text *line, tg__text *text)
{
    const char *end = text->at;
    while (end < text->end && *end != '\n' && *end != '\r')
        end++;
    *line = (tg__text){text->start, text->at, end};
    text->at = end + (end < text->end && *end == '\r');
    text->at += text->at < text->end && *text->at == '\n';
    return line->at < text->end;
}

static bool is_space(char character)
{
    return (unsigned char)character <= ' ';
}

static void skip_space(tg__text *text)
{
    while (text->at < text->end && is_space(*text->at))
        text->at++;
}

bool tg__text_word(tg__text *word, tg__text *text)
{
    skip_space(text);
    const char *first = text->at;
    while (text->at < text->end && !is_space(*text->at))
        text->at++;
    *word = (tg__text){text->start, first, text->at};
    return first < text->at;
}

bool tg__text_take(tg__text *text, const char *word)
{
    skip_space(text);
    const char *at = text->at;
    for (; *word; word++, at++)
        if (at == text->end || (*at != *word && g_ascii_tolower(*at) != g_ascii_tolower(*word)))
            return false;
    if (at < text->end && !is_space(*at))
        return false;
    text->at = at;
    return true;
}

bool tg__text_number(double *out, tg__text *text)
{
    skip_space(text);
    const char *after = tgw_parse_number(out, text->at, text->end);
    if (after)
        text->at = after;
    return after != NULL;
}

bool tg__text_count(size_t *out, tg__text *text)
{
    double value;
    if (!tg__text_number(&value, text) || !(value >= 0 && value < 0x1p53) || value != floor(value))
        return false;
    *out = (size_t)value;
    return true;
}

bool tg__text_decimal(double *out, tg__text *text)
{
    skip_space(text);
    const char *first = text->at;
    if (!tg__text_number(out, text))
        return false;
    if (text->end - text->at < 2 || *text->at != ',' || !g_ascii_isdigit(text->at[1]))
        return true;
    char copy[G_ASCII_DTOSTR_BUF_SIZE + 1];
    size_t length = MIN((size_t)(text->end - first), sizeof copy), comma = text->at - first;
    memcpy(copy, first, length);
    if (comma < length)
        copy[comma] = '.';
    const char *after = tgw_parse_number(out, copy, copy + length);
    text->at = after ? first + (after - copy) : first;
    return after && (size_t)(after - copy) > comma + 1 && after < copy + sizeof copy;
}

bool tg__text_point(double out[3], tg__text *text)
{
    for (int axis = 0; axis < 3; axis++)
        if (!tg__text_decimal(&out[axis], text))
            return false;
    return true;
}

bool tg__text_find(tg__text *text, const char *part)
{
    const char *found = memmem(text->at, text->end - text->at, part, strlen(part));
    if (found)
        text->at = found + strlen(part);
    return found != NULL;
}

size_t tg__text_line_number(const tg__text *text)
{
    size_t number = 1;
    for (const char *at = text->start; at < text->at; at++)
        number += *at == '\n';
    return number;
}
