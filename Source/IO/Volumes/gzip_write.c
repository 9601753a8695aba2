/* ISA-L deflates pieces side by side. Each ends on a byte and leaves the stream open. */
#include "IO/Volumes/gzip_write.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

enum {
    PIECE_BYTES = 1 << 20,
    ROOM_BYTES = PIECE_BYTES + 4096 /* what will not shrink is stored, with a few headers */
};

typedef struct packing {
    const uint8_t *bytes;
    uint32_t *crcs; /* of each piece */
} packing;

static char *pack_piece(char *room, tg__stretch piece, const void *payload)
{
    const packing *job = payload;
    g_autofree struct isal_zstream *packer = g_new(struct isal_zstream, 1);
    g_autofree uint8_t *tables = g_malloc(ISAL_DEF_LVL1_DEFAULT);
    isal_deflate_stateless_init(packer);
    packer->level = 1;
    packer->level_buf = tables;
    packer->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    packer->flush = FULL_FLUSH;
    packer->next_in = (uint8_t *)job->bytes + piece.from;
    packer->avail_in = piece.to - piece.from;
    packer->next_out = (uint8_t *)room;
    packer->avail_out = ROOM_BYTES;
    job->crcs[piece.from / PIECE_BYTES] = crc32_gzip_refl(0, packer->next_in, packer->avail_in);
    int outcome = isal_deflate_stateless(packer);
    g_assert(outcome == COMP_OK); /* it fails only for lack of room, or on wrong settings */
    return (char *)packer->next_out;
}

static void add_pieces(tg__stream *stream, uint32_t *crc, const void *bytes, size_t size)
{
    g_autofree uint32_t *crcs = g_new0(uint32_t, size / PIECE_BYTES + 1);
    tg__stream_add_blocks(stream, size, PIECE_BYTES, ROOM_BYTES, pack_piece,
                          &(packing){bytes, crcs});
    for (size_t first = 0; first < size; first += PIECE_BYTES)
        *crc = crc32_combine(*crc, crcs[first / PIECE_BYTES], MIN(PIECE_BYTES, size - first));
}

void tg__stream_add_gzip(tg__stream *stream, const void *head, size_t head_size, const void *body,
                         size_t body_size)
{
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
    static const uint8_t empty_last_block[] = {3, 0};
    uint32_t trailer[] = {0, (uint32_t)(head_size + body_size)};
    tg__stream_add(stream, header, sizeof header);
    add_pieces(stream, &trailer[0], head, head_size);
    add_pieces(stream, &trailer[0], body, body_size);
    tg__stream_add(stream, empty_last_block, sizeof empty_last_block);
    tg__stream_add(stream, trailer, sizeof trailer);
}
