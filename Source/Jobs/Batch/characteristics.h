/* A plan's characteristics across the jobs of a batch. */
#ifndef TG_JOBS_BATCH_CHARACTERISTICS_H
#define TG_JOBS_BATCH_CHARACTERISTICS_H

#include "Report/json.h"

/* `of_jobs` has each job's `characteristics`, or null. Returns an entry for each that differs in
 * name, kind or limits, with its statistics, and gives every one of `rows` a value under its
 * `column`. */
json_t *tg__batch_characteristics(json_t *rows, const json_t *of_jobs);

#endif
