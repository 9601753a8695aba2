/* The C++ library's number conversions: exact, fast and the same in every locale. */
#ifndef TGW_NUMBERS_H
#define TGW_NUMBERS_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* Each returns the end of what it read or wrote; reading returns NULL if there is no number. */
const char *tgw_parse_number(double *out, const char *first, const char *end);
char *tgw_print_float(char *out, float value);    /* at most 16 bytes */
char *tgw_print_whole(char *out, uint32_t value); /* at most 10 bytes */

TG_END_DECLS
#endif
