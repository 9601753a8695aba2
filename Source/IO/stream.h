/* A large file written in blocks, which threads make side by side while earlier ones go out. */
#ifndef TG_IO_STREAM_H
#define TG_IO_STREAM_H

#include "Core/core.h"

#include <stdio.h>

/* After a failure it ignores what is added, and closing returns that failure. */
typedef struct tg__stream {
    FILE *file;
    tg_status status;
} tg__stream;

tg__stream tg__stream_open(const char *staged);
tg_status tg__stream_close(tg__stream *stream);

void tg__stream_add(tg__stream *stream, const void *bytes, size_t size);
void tg__stream_add_text(tg__stream *stream, const char *text);

/* Puts `items` at `room`, and returns the end of what it put there. */
typedef char *(*tg__encoder)(char *room, tg__stretch items, const void *payload);

/* Adds `count` items, `per_block` at a time. A block takes at most `room_bytes`. */
void tg__stream_add_blocks(tg__stream *stream, size_t count, size_t per_block, size_t room_bytes,
                           tg__encoder encode, const void *payload);

#endif
