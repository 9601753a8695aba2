/* Scanners' headers and logs, which look like INI files. GKeyFile refuses real ones: they have
 * lines such as {volume1}, keys with brackets, Latin-1, and any case. */
#ifndef TG_IO_INI_H
#define TG_IO_INI_H

#include "Core/core.h"

/* The first value of `key` in a section such as "[Reconstruction]", or empty text. */
char *tg__ini_text(GBytes *ini, const char *section, const char *key);

/* Up to `count` numbers, with decimal points or commas. What is missing is 0. */
void tg__ini_numbers(double *out, int count, GBytes *ini, const char *section, const char *key);
double tg__ini_number(GBytes *ini, const char *section, const char *key);

#endif
