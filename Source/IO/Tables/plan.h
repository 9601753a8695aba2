/* An inspection plan as it is written: a table with one requirement a row. */
#ifndef TG_IO_PLAN_H
#define TG_IO_PLAN_H

#include "Geometry/vector.h"

typedef enum tg__characteristic_kind {
    TG__DATUM,
    /* Sizes have a nominal value, and deviations from it as limits. */
    TG__DIAMETER,
    TG__DISTANCE,
    TG__ANGLE,
    /* Zones have a width. */
    TG__FLATNESS,
    TG__CYLINDRICITY,
    TG__PARALLELISM,
    TG__PERPENDICULARITY,
    TG__COAXIALITY,
    TG__POSITION,
    TG__PROFILE,
    TG__CHARACTERISTIC_KINDS
} tg__characteristic_kind;

const char *tg__characteristic_name(tg__characteristic_kind kind);

static inline bool tg__is_size(tg__characteristic_kind kind)
{
    return kind >= TG__DIAMETER && kind <= TG__ANGLE;
}

/* A feature's id, a datum's name, or a point. */
typedef struct tg__mention {
    char *text; /* empty if the cell is */
    bool is_point;
    tg__vec point;
} tg__mention;

typedef struct tg__plan_row {
    size_t line; /* as a spreadsheet numbers it */
    char *name;
    tg__characteristic_kind kind;
    tg__mention feature, other;
    double radius_mm; /* a profile's `other` */
    char *datums;
    double nominal, lower, upper; /* NaN where blank */
} tg__plan_row;

typedef struct tg__plan {
    char *path;
    size_t count;
    tg__plan_row *rows;
} tg__plan;

/* Checks all that can be checked without the part. */
tg_status tg__plan_read(tg__plan **out, const char *path);
void tg__plan_free(tg__plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__plan, tg__plan_free)

/* If `status` is a failure, puts the file and the row before its message. */
tg_status tg__blame_row(tg_status status, const tg__plan *plan, const tg__plan_row *row);

#endif
