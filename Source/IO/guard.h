/* Keeps outputs from replacing inputs.
 *
 * Readers note each file that they use, and outputs name what they would replace. Files are told
 * by device and inode, so links and other spellings of a path change nothing. Every output guards
 * what is read while it is in the making; a caller's tg_input_guard covers a whole run. */
#ifndef TG_IO_GUARD_H
#define TG_IO_GUARD_H

#include "Core/core.h"
#include "tomogauge/io.h"

/* A guard that binds only the output that holds it. */
tg_input_guard *tg__output_guard_new(void);

/* Fails if a guard expects the file to be replaced. The message does not name the file. */
tg_status tg__input_note(const char *path);

/* Fails if `path` is an input, to `own` (may be NULL) or to a caller's guard. */
tg_status tg__check_not_input(const tg_input_guard *own, const char *path);

/* Where the voxels go when a detached header is written to `path`; NULL for other files. */
char *tg__companion_path(const char *path);

#endif
