/* Status, threads, progress and files in the making.
 *
 * Rules for the whole library:
 * - Lengths are millimetres and positions are LPS.
 * - Outputs come first. An object handed back through a pointer-to-pointer is the caller's to
 *   free, and is NULL on failure. Every free function accepts NULL.
 * - Options start as a call to their init function; NULL options mean the defaults.
 * - The error message, thread count and progress callback belong to the calling thread.
 * - The library never prints and never exits. An undefined number is NaN. */
#ifndef TOMOGAUGE_CORE_H
#define TOMOGAUGE_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TG_BEGIN_DECLS extern "C" {
#define TG_END_DECLS }
#else
#define TG_BEGIN_DECLS
#define TG_END_DECLS
#endif

TG_BEGIN_DECLS

typedef enum tg_status {
    TG_OK = 0,
    TG_ERROR_ARGUMENT, /* an option or argument that can never be right */
    TG_ERROR_INPUT,    /* a file or data set that cannot be used */
    TG_ERROR_OUTPUT,   /* a result could not be written */
    TG_ERROR_MEMORY,
    TG_CANCELLED,
    TG_ERROR_INSTALLATION /* a part of Tomogauge, or a library that it needs, is missing */
} tg_status;

/* What this thread's last failure was, and its remedy. Valid until the next failure. */
const char *tg_last_error(void);

const char *tg_version(void);

/* Caps the threads that calls from this thread use, ITK's and VTK's too. 0 means every core.
 * Results do not depend on it. */
void tg_set_threads(int count);

/* Bounds the whole process's resident memory. Arrays that do not fit are kept in scratch files, in
 * TMPDIR or /var/tmp; a thread watches over them while there are any. 0, the default, means what
 * the machine, the control group or the Slurm job has free. Results do not depend on it. */
tg_status tg_set_memory(double megabytes);

/* `fraction` runs from 0 to 1 within `stage`. Return false to cancel the running call. */
typedef bool (*tg_progress_callback)(const char *stage, double fraction, void *payload);
void tg_set_progress(tg_progress_callback callback, void *payload);

/* A callback that cancels once its payload, a `bool`, is true. Any thread may set it. */
bool tg_progress_until_set(const char *stage, double fraction, void *payload);

/* Things a user should know that are not failures, such as a file that was left out. */
typedef void (*tg_notice_callback)(const char *message, void *payload);
void tg_set_notices(tg_notice_callback callback, void *payload);

/* The command line that reports quote as their origin. Copied. */
void tg_set_command_line(const char *command_line);

/* Deletes every output that any thread has begun, and blocks all further ones. For a program
 * that is about to exit on a signal; call it from a thread, not from a signal handler. */
void tg_abandon_outputs(void);

/* Frees text that the library handed over. */
void tg_text_free(char *text);

TG_END_DECLS
#endif
