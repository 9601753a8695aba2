/* Outputs that appear whole or not at all.
 *
 * Everything is written in a hidden folder beside its destination and moved there on commit.
 * Freeing an output that was not committed leaves nothing behind, and what a killed process left
 * is cleared by the next output to the same place. No output replaces an input (IO/guard.h). */
#ifndef TG_IO_OUTPUT_H
#define TG_IO_OUTPUT_H

#include "Core/core.h"

#define TG__STAGE_PREFIX ".tomogauge-partial-"

typedef struct tg__output tg__output;

/* For a folder of results. What an earlier output of the same `kind` put there is removed, and
 * other files are kept: one that is in the way is replaced only among earlier results. A folder
 * that holds another kind's results.json is refused. A NULL kind replaces files of the same name.
 */
tg_status tg__output_folder(tg__output **out, const char *folder, const char *kind);

/* For one file, and any companions of it: write to *staged, which the output owns. */
tg_status tg__output_file(tg__output **out, const char **staged, const char *path);

/* Where to write the file `name`, which may have folders in it. The output owns the text. */
const char *tg__output_path(tg__output *output, const char *name);

/* Says that `name` will be written, so that an input of that name is refused before any work. */
tg_status tg__output_expect(tg__output *output, const char *name);

tg_status tg__output_commit(tg__output *output);
void tg__output_free(tg__output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__output, tg__output_free)

/* For a folder of results: whether all the files that were committed are still there; removing
 * them; and removing what a killed process left half written, when none is at work there. */
bool tg__output_is_whole(const char *folder, const char *kind);
void tg__output_discard(const char *folder, const char *kind);
void tg__output_sweep(const char *folder);

/* Writes a staged file in one call. */
tg_status tg__write_bytes(const char *path, const void *bytes, size_t count);

/* Deletes a folder with all that is in it. Links are not followed. */
void tg__remove_tree(const char *path);

#endif
