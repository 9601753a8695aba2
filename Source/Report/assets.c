#include "Report/assets.h"

#include <string.h>

#define ASSET(symbol, name, path)                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection");      \
    extern const char(symbol)[] __attribute__((visibility("hidden")));
#include "asset_list.inc"
#undef ASSET

const char *tg__asset(const char *wanted)
{
#define ASSET(symbol, name, path)                                                                  \
    if (strcmp(wanted, name) == 0)                                                                 \
        return symbol;
#include "asset_list.inc"
    return NULL;
}
