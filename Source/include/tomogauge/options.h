/* Options by name. Each struct of options has a table, which gives its fields a name, a line of
 * help and a form as text. The command line, `batch` and the Python package all read these. */
#ifndef TOMOGAUGE_OPTIONS_H
#define TOMOGAUGE_OPTIONS_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

typedef struct tg_option_table tg_option_table;

/* Gives the fields that `version` has their defaults. Each init macro calls this, with the
 * version that the caller was compiled for; the function under the macro gives version 1. */
void tg_options_init(void *options, unsigned version, const tg_option_table *table);

typedef enum tg_option_kind {
    TG_OPTION_NUMBERS, /* one, or several between commas */
    TG_OPTION_FLAG,    /* takes no value */
    TG_OPTION_WORDS,   /* one of a list, or several between commas; lower case */
    TG_OPTION_TEXT,
    TG_OPTION_PATH
} tg_option_kind;

typedef struct tg_option {
    const char *name;  /* "pass-area" */
    const char *value; /* what stands for the value in help: "PERCENT"; NULL for a flag */
    const char *help;
    tg_option_kind kind;
    bool repeats; /* each value counts; otherwise the last does */
} tg_option;

/* Structs of options, filled from text. It owns them, and all that they point to. */
typedef struct tg_settings tg_settings;

tg_settings *tg_settings_new(void);
void tg_settings_free(tg_settings *settings);

/* The table's struct, at its defaults until tg_settings_apply. The tables that it points to are
 * added with it, and adding a table again gives the same struct. */
void *tg_settings_add(tg_settings *settings, const tg_option_table *table);

/* The options of all the tables; NULL past the last. Of two with one name, the first hides the
 * other. */
const tg_option *tg_settings_option(const tg_settings *settings, size_t index);

/* In `name`, '_' may stand for '-'. A flag's `text` is ignored. Fails if there is no such name. */
tg_status tg_settings_set(tg_settings *settings, const char *name, const char *text);

/* Parses what was set, and reads the files that it names. Call it once. */
tg_status tg_settings_apply(tg_settings *settings);

/* How messages name an option, in the whole process. Set it before any other call. */
typedef enum tg_option_style {
    TG_OPTIONS_BY_NAME, /* `pass_area`; the default */
    TG_OPTIONS_AS_FLAGS /* --pass-area */
} tg_option_style;

void tg_set_option_style(tg_option_style style);

TG_END_DECLS
#endif
