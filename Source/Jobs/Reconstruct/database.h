/* The database behind `reconstruct`. */
#ifndef TG_STUDIES_DATABASE_H
#define TG_STUDIES_DATABASE_H

#include "IO/Models/database.h"
#include "Reconstruction/catalogue.h"
#include "Report/reconstruction.h"

enum {
    TG__MOST_SUBJECTS = 2000,
    TG__LEAST_VERTICES = 200,
    TG__MOST_VERTICES = 20000
};

struct tg_database {
    size_t count, organ_count;
    int64_t organs[TG__MOST_ORGANS];
    int vertices;
    GPtrArray *names, *group_names, *landmark_names;
    tg__anatomy **subjects; /* as they were given */
    int *groups;            /* places among the group names, or TG__NO_GROUP */
    tg__atlas *atlas;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_database, tg_database_free)

/* With room for `count` subjects, none of them in a group. */
tg_database *tg__database_new(size_t count);

/* Ignores case. -1 if `name` is not among `names`. */
int tg__name_place(const GPtrArray *names, const char *name);

#endif
