/* Runs other libraries' parsers and codecs in processes of their own. On a damaged file they may
 * abort, exit, print or loop; here that becomes a failure of one task.
 *
 * The calling process is never forked, as it may have threads that hold locks. It spawns the reader
 * program once (Reader/). That has one thread, loads each library once, and forks a worker
 * for each share of the tasks (isolate_server.c). */
#ifndef TG_IO_ISOLATE_H
#define TG_IO_ISOLATE_H

#include "Core/libraries.h"

/* Runs in a worker, which must not start OpenMP's threads. Only what it passes to tg__reply comes
 * back. Pointers in its settings mean nothing there. */
typedef tg_status tg__isolated_task(const char *path, const void *settings);

typedef enum tg__reader {
    TG__READ_DICOM_HEADER,
    TG__READ_DICOM_FRAME,
    TG__READ_IMAGE_HEADER,
    TG__READ_IMAGE_SLICES,
    TG__READ_VTK_MESH,
    TG__READ_ITK_MESH,
    TG__READ_STEP,
    TG__READ_CONTOURS
} tg__reader;

tg__isolated_task tg__send_dicom_header, tg__send_dicom_frame, tg__send_image_header,
    tg__send_image_slices, tg__send_vtk_mesh, tg__send_itk_mesh, tg__send_step, tg__send_contours;

typedef struct tg__isolation {
    const char *stage; /* for progress; may be NULL */
    size_t count;
    tg__reader reader;
    unsigned libraries; /* to be loaded first: 1 << tg__library for each */
    size_t settings_size;
    /* Fills in a task's settings, which start as zeros, and returns its path. */
    const char *(*describe)(void *settings, size_t index, void *payload);
    /* These run side by side for different tasks. `part` counts a task's replies from 0; `bytes`
     * may be changed but not kept. */
    tg_status (*receive)(size_t index, size_t part, void *bytes, size_t size, void *payload);
    /* Gets each failure, with its message set, and returns TG_OK to carry on. NULL stops. */
    tg_status (*failed)(size_t index, tg_status status, void *payload);
    void *payload;
} tg__isolation;

tg_status tg__isolate(const tg__isolation *work);

/* The reader program's path. NULL means the one beside the modules. */
extern const char *tg__reader_program;

/* The reader program's main loop. `tasks` is indexed by tg__reader. */
_Noreturn void tg__serve(tg__isolated_task *const *tasks);

void tg__reply(const void *bytes, size_t size);

/* No parser needs more bytes of memory for a byte of a file that is not compressed. */
#define TG__MOST_GROWTH 32.0

/* For a task: caps the worker's memory at a margin plus `bytes`, and its time in proportion, so
 * that a parser which believes a false length fails soon. */
void tg__allow_memory(double bytes);

#endif
