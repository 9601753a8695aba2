/* What the commands share. commands/shape_build.c defines `const command shape_build_command`. */
#ifndef TOMOGAUGE_COMMAND_H
#define TOMOGAUGE_COMMAND_H

#include "tomogauge/tomogauge.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_ERROR = 1,
    EXIT_USAGE = 2,
    EXIT_VERDICT_FAIL = 3,
    EXIT_INCONCLUSIVE = 4
};

/* Shared options that a command takes, beyond --threads, --quiet and --help. */
enum command_traits {
    READS_VOLUMES = 1, /* those of tg_read_options, but for the next */
    READS_MESHES = 2,  /* --reference-units */
    NEEDS_OUT = 4      /* --out, required */
};

enum {
    MOST_TABLES = 3
};

typedef struct invocation {
    char **arguments; /* NULL-ended */
    int argument_count;
    const char *out;
    tg_read_options read;
    void *options[MOST_TABLES]; /* the filled struct of each of the command's tables */
    GPtrArray *given; /* the library's options as they were typed: "name=value", or "name" */
    bool quiet;
    tg_input_guard *guard; /* told of --out already */
} invocation;

typedef struct command {
    const char *name;    /* as typed: "shape build" */
    const char *usage;   /* what follows the name */
    const char *summary; /* one line */
    const char *example; /* a whole command line */
    int least_arguments, most_arguments;
    unsigned traits;
    const tg_option_table *(*tables[MOST_TABLES])(void); /* the library's options that it takes */
    const GOptionEntry *options;                         /* its own; may be NULL */
    void (*set_defaults)(void);         /* called before the options are parsed; may be NULL */
    int (*run)(const invocation *call); /* returns an exit_status */
} command;

/* Rows of an options table. Text is taken as bytes, whatever the locale. */
#define OPTION(name, kind, target, value, help)                                                    \
    {                                                                                              \
        name, 0, 0, kind, target, help, value                                                      \
    }
#define OPTION_FLAG(name, target, help) OPTION(name, G_OPTION_ARG_NONE, target, NULL, help)
#define OPTION_INT(name, target, value, help) OPTION(name, G_OPTION_ARG_INT, target, value, help)
#define OPTION_REAL(name, target, value, help)                                                     \
    OPTION(name, G_OPTION_ARG_DOUBLE, target, value, help)
#define OPTION_TEXT(name, target, value, help)                                                     \
    OPTION(name, G_OPTION_ARG_FILENAME, target, value, help)
#define OPTION_TEXTS(name, target, value, help)                                                    \
    OPTION(name, G_OPTION_ARG_FILENAME_ARRAY, target, value, help)
#define OPTIONS_END                                                                                \
    {                                                                                              \
        0                                                                                          \
    }

/* Prints the library's message if `status` is a failure. Returns the exit status. */
int exit_for(tg_status status);

/* The same for a call on data read from `path`, which its message about that data then names. */
int exit_for_input(const char *path, tg_status status);

/* Return from a command if a library call fails. */
#define CHECK(call) CHECK_FOR(NULL, call)
#define CHECK_FOR(path, call)                                                                      \
    do {                                                                                           \
        tg_status checked = (call);                                                                \
        if (checked != TG_OK)                                                                      \
            return exit_for_input(path, checked);                                                  \
    } while (0)

/* Prints the message and a pointer to --help. Returns EXIT_USAGE. */
int usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Each prints a usage error naming `option` and returns -1 if `text` is wrong. */
/* The place of `text` in the NULL-ended `names`; NULL text chooses the first. */
int parse_choice(const char *option, const char *text, const char *const *names);
/* Finite numbers between commas; returns how many. */
int parse_numbers(double *out, int least, int most, const char *option, const char *text);
/* The same for whole numbers; NULL text has none. */
int parse_labels(int64_t *out, int most, const char *option, const char *text);

/* The arguments as pairs of a scan and its labels; NULL after a usage error. */
tg_labelled_scan *labelled_scans(const invocation *call);

void prepare_heap(void);

/* For --memory. Each returns an exit status. */
int parse_memory(double *megabytes, const char *size);
int limit_memory(double megabytes);

/* Sends the library's progress (on a terminal only) and notices to standard error. */
void console_begin(bool quiet);
/* Wipes the progress line; printing results with g_print does so too. */
void console_clear(void);
/* Says on standard error what is wrong with the reference, if anything is. */
void print_diagnosis(const tg_alignment *alignment);

/* The short table of metrics, on standard output. */
void print_metrics_heading(const char *first_column);
void print_cell(int width, int decimals, double value);
void print_metrics_row(const char *name, const tg_metrics *metrics);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_settings, tg_settings_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_classifier, tg_classifier_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_volume, tg_volume_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_mesh, tg_mesh_free)

#endif
