/* ITK, VTK, GDCM, lib3mf and Open CASCADE are loaded on first use, each with its shims, as modules.
 * Loading them all at the start would take longer than many a command's own work. */
#ifndef TG_CORE_LIBRARIES_H
#define TG_CORE_LIBRARIES_H

#include "Core/core.h"

typedef enum tg__library {
    TG__GDCM,
    TG__GDCM_CODECS,
    TG__ITK,
    TG__VTK,
    TG__3MF,
    TG__ITK_MESHES,
    TG__OCCT,
    TG__LIBRARIES
} tg__library;

tg_status tg__library_load(tg__library library);
void *tg__library_symbol(tg__library library, const char *name);

/* A shim of a library that is already loaded. */
#define TG_SHIM(library, shim)                                                                     \
    __extension__({                                                                                \
        static void *_Atomic address;                                                              \
        if (!address)                                                                              \
            address = tg__library_symbol(library, #shim);                                          \
        (__typeof__(&(shim)))address;                                                              \
    })

/* Loads the library if need be, and calls a shim that returns a status. */
#define TG_CALL(library, shim, ...)                                                                \
    (__extension__(tg__library_load(library) ?: TG_SHIM(library, shim)(__VA_ARGS__)))

/* The path of a file that is installed among the modules. */
char *tg__module_path(const char *name);

#endif
