/* Work that is larger than the memory. A block that would not fit is a mapped scratch file, so
 * each stage runs unchanged, on whatever part of it is resident. */
#ifndef TG_CORE_SPILL_H
#define TG_CORE_SPILL_H

#include "Core/core.h"

enum {
    TG__LEAST_LIMIT_MB = 300 /* the program, its libraries and the small blocks */
};

/* Whether a new block of this size belongs in a scratch file. */
bool tg__should_spill(size_t bytes);

/* A block of zeros there, or NULL with a message. */
void *tg__spill(size_t bytes);

/* Makes a read-only mapping of a file such a block. */
void tg__spill_adopt(void *memory, size_t bytes);

/* Each is false, and does nothing, for memory from the heap. */
bool tg__is_spilled(const void *memory);
bool tg__spill_free(void *memory);

/* Lets the files' pages go if too many are resident. Cheap enough for each row of voxels. */
void tg__spill_tend(void);

/* The limit of tg_set_memory; without one, what this process holds and can still get. */
double tg__memory_limit_bytes(void);

/* The room for scratch files. */
double tg__scratch_bytes(void);

#endif
