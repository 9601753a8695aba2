/* A cursor over the words and numbers of a text file. */
#ifndef TG_IO_TEXT_H
#define TG_IO_TEXT_H

#include "Core/core.h"

typedef struct tg__text {
    const char *start, *at, *end;
} tg__text;

/* Skips a byte-order mark. */
tg__text tg__text_of(GBytes *bytes);

/* Splits off the next line, less its ending. False at the end of the text. */
bool tg__text_line(tg__text *line, tg__text *text);

/* Each skips white space, line ends too, and moves on only if it returns true. */
bool tg__text_word(tg__text *word, tg__text *text);
bool tg__text_take(tg__text *text, const char *word); /* in any case */
bool tg__text_number(double *out, tg__text *text);
bool tg__text_count(size_t *out, tg__text *text);
bool tg__text_decimal(double *out, tg__text *text); /* with a decimal point or comma */
bool tg__text_point(double out[3], tg__text *text); /* three of those */

/* Moves to just past `part`, if that is still to come. */
bool tg__text_find(tg__text *text, const char *part);

/* Fails, saying what should have been at the cursor's line. */
#define tg__text_expected(text, what)                                                              \
    tg__fail(TG_ERROR_INPUT,                                                                       \
             "line %zu: expected %s; the file is damaged or cut short, so export "                 \
             "it again",                                                                           \
             tg__text_line_number(text), what)
size_t tg__text_line_number(const tg__text *text);

#endif
