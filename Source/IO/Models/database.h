/* The files of a reconstruction database: database.json says what database.bin holds.
 * Documentation/reconstruct.md gives the format. */
#ifndef TG_IO_MODELS_DATABASE_H
#define TG_IO_MODELS_DATABASE_H

#include "Geometry/mesh.h"
#include "IO/output.h"

enum {
    TG__MOST_ORGANS = 64,
    TG__STORED_CONTROL_POINTS = 17 * 17 * 12
};

/* The outer surface and then each organ, and the landmarks. */
typedef struct tg__stored_anatomy {
    tg_mesh parts[TG__MOST_ORGANS + 1];
    float (*landmarks)[3];
} tg__stored_anatomy;

typedef struct tg__stored_subject {
    const char *name;
    int group; /* -1 for none */
    double residual_mm;
    tg__stored_anatomy own;
    float (*fitted)[3];  /* the template's vertices and landmarks */
    const float *shifts; /* of the control points, `shift_stride` floats apart */
    size_t shift_stride;
} tg__stored_subject;

/* All is borrowed; once read, from `memory`. */
typedef struct tg__stored_database {
    size_t count, organ_count, group_count, landmark_count;
    int64_t organs[TG__MOST_ORGANS];
    int vertices;
    const char **group_names, **landmark_names;
    tg__stored_anatomy template;
    tg__stored_subject *subjects;
    struct tg__database_memory *memory;
} tg__stored_database;

tg_status tg__database_files_write(tg__output *output, const tg__stored_database *database);

/* `out` starts as zeros, and is to be cleared also on failure. Every number is finite, and every
 * index in range. */
tg_status tg__database_files_read(tg__stored_database *out, const char *folder);
void tg__stored_database_clear(tg__stored_database *database);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__stored_database, tg__stored_database_clear)

#define tg__database_is_damaged()                                                                  \
    tg__fail(TG_ERROR_INPUT, "the database is damaged; copy or build it again")

#endif
