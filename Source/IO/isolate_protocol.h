/* What passes between the library and the reader program. */
#ifndef TG_IO_ISOLATE_PROTOCOL_H
#define TG_IO_ISOLATE_PROTOCOL_H

#include "IO/isolate.h"

#include <sys/socket.h>

/* Asks for a worker. It goes to the program's standard input, a socket, with these files. */
typedef struct tg__order {
    uint64_t reader, libraries, count, settings_size;
} tg__order;

enum {
    TG__ORDER_TASKS,    /* for each task: its settings, then its path and a zero */
    TG__ORDER_REPLIES,  /* a pipe's writing end */
    TG__ORDER_LIFELINE, /* a pipe's reading end; the worker ends when the other is closed */
    TG__ORDER_FOLDER,   /* the caller's working folder */
    TG__ORDER_FILES
};

typedef union tg__order_files {
    struct cmsghdr head;
    char room[CMSG_SPACE(TG__ORDER_FILES * sizeof(int))];
} tg__order_files;

/* Precedes each reply, and each task's end, where the bytes are its message. */
typedef struct tg__reply_head {
    int64_t status, size;
} tg__reply_head;

enum {
    TG__MORE_TO_COME = -1
};

#endif
