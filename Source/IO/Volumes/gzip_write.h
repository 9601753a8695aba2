#ifndef TG_IO_GZIP_WRITE_H
#define TG_IO_GZIP_WRITE_H

#include "IO/stream.h"

/* Adds `head` and then `body` as one gzip member, which is all that some readers take. */
void tg__stream_add_gzip(tg__stream *stream, const void *head, size_t head_size, const void *body,
                         size_t body_size);

#endif
