/* What every reader needs. Messages from here give the cause; the caller adds the file's name. */
#ifndef TG_IO_INPUT_H
#define TG_IO_INPUT_H

#include "Core/core.h"
#include "tomogauge/io.h"

#define tg__cut_short() tg__fail(TG_ERROR_INPUT, "the file is cut short; copy it again")

#define tg__out_of_memory(bytes)                                                                   \
    tg__fail(TG_ERROR_MEMORY,                                                                      \
             "not enough memory for another %.0f MB; use a smaller input or free some",            \
             (bytes) / 1e6)

/* No deflated stream grows by more. */
#define TG__BEST_DEFLATION 1032.0

/* `given`, checked, or the defaults if it is NULL. */
tg_status tg__read_options(tg_read_options *out, const tg_read_options *given);

/* `extension` includes its dot. Case does not matter. */
bool tg__has_extension(const char *path, const char *extension);

/* Fails unless `path` is an ordinary file that can be read. These note it as an input
 * (IO/guard.h); tg__file_read does not. */
tg_status tg__file_size(int64_t *size, const char *path);
tg_status tg__file_map(GBytes **out, const char *path);
tg_status tg__file_map_start(GBytes **out, const char *path, int64_t most_bytes);
tg_status tg__file_read(void *out, const char *path, int64_t offset, size_t count);

/* The paths of the ordinary files in a folder, and in those below it if `nested`, in natural
 * order (2 before 10). Hidden files and folders are skipped. */
tg_status tg__folder_list(GPtrArray **out, const char *folder, bool nested);

/* The machine's memory, or the control group's or the process's limit if that is lower. */
double tg__memory_bytes(void);

/* Millimetres in a unit of length, by its symbol or name; 0 for anything else. */
double tg__unit_mm(const char *name);

#endif
