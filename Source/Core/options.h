/* Tables of options: the defaults, versions, names and ranges of a public struct, in one place.
 *
 *     #define FIELD(field) TG__FIELD(tg_example_options, field)
 *     {"max-pore", "MM", "Fail a pore wider than this", FIELD(max_pore_mm), .most = 1000},
 *
 * A row's kind follows from its field: a bool is a flag, a `const char *` is text (or as the row
 * says, TG_OPTION_PATH), a field with `choices` is a word, and any other is a number. */
#ifndef TG_CORE_OPTIONS_H
#define TG_CORE_OPTIONS_H

#include "Core/core.h"
#include "tomogauge/options.h"

typedef enum tg__field_type {
    TG__NO_FIELD,
    TG__FIELD_BOOL,
    TG__FIELD_INT,   /* also an enum */
    TG__FIELD_INT64, /* also unsigned, and size_t */
    TG__FIELD_DOUBLE,
    TG__FIELD_TEXT,
    TG__FIELD_POINTER
} tg__field_type;

/* clang-format off */
#define TG__FIELD(type, field)                                                                     \
    .offset = offsetof(type, field),                                                               \
    .field_type = _Generic(((type *)0)->field,                                                     \
        bool: TG__FIELD_BOOL, int: TG__FIELD_INT, unsigned: TG__FIELD_INT,                         \
        int64_t: TG__FIELD_INT64, uint64_t: TG__FIELD_INT64, double: TG__FIELD_DOUBLE,             \
        const char *: TG__FIELD_TEXT, default: TG__FIELD_POINTER)
/* clang-format on */

typedef struct tg__option_row {
    const char *name, *value, *help; /* as in tg_option, with the next two */
    tg_option_kind kind;
    bool repeats;
    size_t offset;
    tg__field_type field_type;
    /* If `most` is set, the range of a number. The field's default is always allowed. */
    double least, most;
    bool above_least;           /* `least` itself is not */
    bool negated;               /* the flag clears its field */
    const char *const *choices; /* NULL-ended, in the order of the field's enum */
    /* In place of a plain field. The rows above it, and the nested tables, are already parsed. */
    tg_status (*parse)(void *options, const char *text, tg_settings *settings);
    /* A row with no name: its field points to the struct of this table. */
    const tg_option_table *(*nested)(void);
} tg__option_row;

enum {
    TG__MOST_OPTION_VERSIONS = 4
};

struct tg_option_table {
    const char *type_name;
    const void *defaults; /* of the newest version */
    /* The bytes of version 1, 2, ...: the offset of the next version's first field, or sizeof. */
    size_t sizes[TG__MOST_OPTION_VERSIONS];
    const tg__option_row *rows; /* ended by a row of zeros; may be NULL */
    /* May be NULL: what follows from several options together, after all are parsed. */
    tg_status (*finish)(void *options, tg_settings *settings);
};

/* `out` is of the newest version: the defaults, under as many bytes of `given` (may be NULL) as its
 * version has. Checks the rows' ranges. Pointers are copied, not what they point to. */
tg_status tg__options_copy(void *out, const void *given, const tg_option_table *table);

/* The same for a struct that has one version and no table yet. Afterwards `given` points to the
 * copy, which lasts to the end of the block. */
#define TG__TAKE_OPTIONS(type, given)                                                              \
    type options_defaults, options_copy;                                                           \
    type##_init(&options_defaults);                                                                \
    TG_TRY(                                                                                        \
        tg__options_copy(&options_copy, given,                                                     \
                         &(tg_option_table){#type, &options_defaults, .sizes = {sizeof(type)}}));  \
    (given) = &options_copy

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_settings, tg_settings_free)

/* ---- For a row's `parse` and a table's `finish` ---- */

/* The last text that was set for `name`, or NULL. */
const char *tg__settings_text(const tg_settings *settings, const char *name);

/* Keeps `object` until the settings are freed, and returns it. */
void *tg__settings_own(tg_settings *settings, void *object, GDestroyNotify release);

/* `array` with room for one more item, likewise kept. */
void *tg__settings_grow(tg_settings *settings, const void *array, size_t count, size_t item_size);

/* Adds `text` to a NULL-ended list, which may be NULL at first. */
void tg__settings_append_text(tg_settings *settings, const char *const **list, const char *text);

/* Each names the option `name` if `text` is wrong. */
tg_status tg__parse_choice(int *out, const char *name, const char *text,
                           const char *const *choices);
/* `least` to `most` finite numbers between commas. `count` may be NULL. */
tg_status tg__parse_numbers(double *out, size_t *count, size_t least, size_t most, const char *name,
                            const char *text);
/* Whole numbers between commas, kept by the settings. */
tg_status tg__parse_labels(const int64_t **out, size_t *count, const char *name, const char *text,
                           tg_settings *settings);

/* ---- Naming an option in a message ----
 * In the format of tg__fail or tg__notice, --pass-area marks an option. It reaches the caller in
 * the style that the caller set; what the format's arguments hold is never touched. Text that is
 * put together in another way takes its literals through tg__worded. */
const char *tg__worded(const char *literal) G_GNUC_FORMAT(1);

/* The same for a name held in a variable, without its dashes. Both results live for ever. */
const char *tg__option_name(const char *name);

#endif
