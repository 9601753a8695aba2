#include "IO/stream.h"

#include <errno.h>

static void note_failure(tg__stream *stream, int error)
{
    if (stream->status == TG_OK)
        stream->status =
            tg__fail(TG_ERROR_OUTPUT, "cannot be written (%s); choose a writable place with room",
                     g_strerror(error));
}

tg__stream tg__stream_open(const char *staged)
{
    tg__stream stream = {fopen(staged, "wbe"), TG_OK};
    if (!stream.file)
        note_failure(&stream, errno);
    return stream;
}

tg_status tg__stream_close(tg__stream *stream)
{
    if (stream->file && fclose(stream->file) != 0)
        note_failure(stream, errno);
    return stream->status;
}

void tg__stream_add(tg__stream *stream, const void *bytes, size_t size)
{
    if (stream->status == TG_OK && fwrite(bytes, 1, size, stream->file) != size)
        note_failure(stream, errno);
}

void tg__stream_add_text(tg__stream *stream, const char *text)
{
    tg__stream_add(stream, text, strlen(text));
}

/* Only the calling thread reports progress, and only its message is kept. */
void tg__stream_add_blocks(tg__stream *stream, size_t count, size_t per_block, size_t room_bytes,
                           tg__encoder encode, const void *payload)
{
    _Atomic tg_status status = stream->status;
    _Atomic int error = 0;
#pragma omp parallel if (count > per_block)
    {
        g_autofree char *room = g_malloc(room_bytes);
#pragma omp for ordered schedule(static, 1)
        for (size_t first = 0; first < count; first += per_block) {
            if (status != TG_OK || error)
                continue;
            if (tg__progress("writing", (double)first / (double)count) != TG_OK)
                status = TG_CANCELLED;
            size_t size =
                encode(room, (tg__stretch){first, MIN(first + per_block, count)}, payload) - room;
#pragma omp ordered
            if (fwrite(room, 1, size, stream->file) != size)
                error = errno;
        }
    }
    stream->status = status;
    if (error)
        note_failure(stream, error);
}
