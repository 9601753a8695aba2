/* What a comparison of algorithms found, and the files and the page that show it. */
#ifndef TG_REPORT_COMPARISON_H
#define TG_REPORT_COMPARISON_H

#include "Metrics/columns.h"
#include "Report/page.h"
#include "Statistics/paired.h"
#include "Statistics/statistics.h"

enum {
    TG__MOST_ALGORITHMS = 64
};

typedef enum tg__result_state {
    TG__MISSING,
    TG__EMPTY,
    TG__SPURIOUS, /* a result for an organ that the reference lacks */
    TG__MEASURED,
    TG__ABSENT /* from the result and the reference alike */
} tg__result_state;

/* One algorithm on one case and label. */
typedef struct tg__outcome {
    tg__result_state state;
    bool outlying; /* among this algorithm's results */
    bool far_off;  /* measured, but it has missed the organ: a gross failure */
    double values[TG__METRIC_COUNT];
    tg_lesion_scores *lesions; /* or NULL */
} tg__outcome;

static inline bool tg__is_failure(const tg__outcome *outcome)
{
    return outcome->state < TG__MEASURED;
}

static inline const char *tg__state_name(const tg__outcome *outcome)
{
    return (const char *[]){"missing", "empty", "spurious", "measured", "absent"}[outcome->state];
}

typedef struct tg__ranking {
    size_t order[TG__MOST_ALGORITHMS]; /* the algorithms, the best first */
    size_t first_count;                /* that tie for first */
    struct {
        tg__stability stability;
        double median; /* of the ranking metric, failures aside */
        size_t failures, far_off;
        double best_share; /* of the surface; NaN without regions */
    } of[TG__MOST_ALGORITHMS];
    double tau;
} tg__ranking;

typedef struct tg__pair_test {
    size_t organ, better, worse;
    tg__wilcoxon test;
    double p_holm;
    bool significant;
} tg__pair_test;

/* One algorithm on one label, over a group of cases. */
typedef struct tg__summary {
    size_t organ, algorithm;
    const char *group; /* NULL for all cases */
    size_t cases, failures;
    tg__description of[TG__METRIC_COUNT];
} tg__summary;

/* One label, or one set of merged labels. */
typedef struct tg__organ {
    char *name;
    int64_t label;         /* if it is one label, by number; else 0 */
    tg__outcome *outcomes; /* [case][algorithm] */
    bool *present;         /* in each case's reference */
    tg__ranking ranking;

    /* Without regions these stay empty. */
    const tg_mesh *mean_shape;
    tg__vec shift;      /* that puts it beside the other organs, as they lie in one case */
    float (*shapes)[3]; /* [case][vertex], centred on the mean shape */
    float *errors_mm;   /* [case][algorithm][vertex] */
    size_t region_count;
    uint32_t *region_of_vertex;
    double *region_areas;
    tg__error *region_errors;  /* [region][case][algorithm] */
    tg__judgement *judgements; /* [region][algorithm], over the cases that are not excluded */
    double tolerance_mm;
} tg__organ;

typedef struct tg__compared {
    GPtrArray *cases, *algorithms; /* their names */
    GPtrArray *unmatched;          /* base names of results that have no reference */
    bool *excluded;                /* from the regions */
    bool consensus, corresponding; /* whether the references shared their triangles */
    tg_convention convention;
    size_t metric, metric_count; /* the one that ranks; how many were measured */
    size_t organ_count, region_count;
    tg__organ *organs;
    tg__ranking ranking; /* over all organs */
    GArray *tests, *summaries;
    double seconds;
} tg__compared;

static inline tg__outcome *tg__outcome_at(const tg__compared *c, const tg__organ *organ,
                                          size_t case_number, size_t algorithm)
{
    return &organ->outcomes[case_number * c->algorithms->len + algorithm];
}

#define TG__EACH_ORGAN(organ, compared)                                                            \
    for (tg__organ *organ = (compared)->organs; /* NOLINT(bugprone-macro-parentheses) */           \
         (organ) < (compared)->organs + (compared)->organ_count; (organ)++)

/* What results.json holds, and a row for each case, algorithm and label. */
json_t *tg__comparison_json(const tg__compared *c);
json_t *tg__comparison_rows(const tg__compared *c);

tg_status tg__write_comparison_tables(tg__output *output, const tg__compared *c);
tg_status tg__write_comparison_page(tg__output *output, const tg__compared *c,
                                    const json_t *results);

/* summary.md and summary.tex. */
tg_status tg__write_typeset_summary(tg__output *output, const tg__compared *c);

/* The mean and SD of the headline metrics, a row for each label, group and algorithm. */
tg__table *tg__headline_table(const tg__compared *c);

/* The widget that links cases and regions. */
tg_status tg__page_cases_and_regions(tg__page *page, const tg__compared *c);

#endif
