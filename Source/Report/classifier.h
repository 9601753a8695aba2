/* The files and the page of a study of classifiers. */
#ifndef TG_REPORT_CLASSIFIER_H
#define TG_REPORT_CLASSIFIER_H

#include "Report/page.h"
#include "tomogauge/classify.h"

enum {
    TG__LEARNERS = TG_LEARNER_LOGISTIC + 1,
    TG__SAMPLINGS = TG_SAMPLING_BALANCED
};

typedef struct tg__classifier_run {
    tg_learner learner;
    tg_sampling sampling;
    double jaccard[2][TG_MOST_LEARNED_CLASSES]; /* on each scan */
    double mean_jaccard;                        /* on the last */
    double learning_seconds, slice_seconds;
    size_t model_bytes;
} tg__classifier_run;

typedef struct tg__classifier_study {
    size_t scan_count, class_count;
    const tg_volume *scans[2];
    int64_t labels[TG_MOST_LEARNED_CLASSES];
    double sample_share;
    tg__classifier_run runs[TG__LEARNERS * TG__SAMPLINGS]; /* by learner, then sampling */
    size_t best, second_best;
    /* PNG frames of the last scan's labels, then of each learner's; NULL if nothing shows. */
    GPtrArray *turns[1 + TG__LEARNERS];
} tg__classifier_study;

tg_status tg__write_classifier_study(tg__output *output, const tg__classifier_study *study);

/* The scores in columns, for a terminal. */
char *tg__classifier_study_text(const tg__classifier_study *study);

#endif
