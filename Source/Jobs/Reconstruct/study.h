/* The leave-one-out study, from its folds to its files. */
#ifndef TG_JOBS_RECONSTRUCT_STUDY_H
#define TG_JOBS_RECONSTRUCT_STUDY_H

#include "Jobs/Reconstruct/database.h"
#include "Report/reconstruction_study.h"

tg_status tg__study_write(tg_reconstruct_scores *out, tg__output *output, const tg__fold *folds,
                          const tg_database *database, double seconds);

#endif
