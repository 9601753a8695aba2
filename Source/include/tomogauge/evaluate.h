/* The main job: a scan and its reference in; segmentation, alignment, metrics and a verdict out. */
#ifndef TOMOGAUGE_EVALUATE_H
#define TOMOGAUGE_EVALUATE_H

#include "tomogauge/align.h"
#include "tomogauge/metrics.h"
#include "tomogauge/segment.h"

TG_BEGIN_DECLS

#define TG_MOST_METHODS 8

/* Further files to write. */
enum {
    TG_SAVE_MASKS = 1,    /* every method's mask, and the reference's */
    TG_SAVE_SURFACES = 2, /* every method's surface, and the posed reference */
    TG_SAVE_DICOM =
        4, /* the first method's mask and surface, as in dicom.h; for tg_evaluate_files */
    TG_SAVE_PLAN = 8,          /* starting-plan.csv, with a row for every feature */
    TG_SAVE_FIRST_ARTICLE = 16 /* first-article.csv, the plan's characteristics */
};

#define TG_EVALUATE_OPTIONS_VERSION 2
typedef struct tg_evaluate_options {
    unsigned version;
    /* The first gives the verdict. Default: refined, otsu, gmm, region growing. */
    tg_method methods[TG_MOST_METHODS];
    size_t method_count;
    double tolerance_mm; /* NaN (default): no verdict */
    double pass_share;   /* of the area that must lie within the tolerance; default 0.99 */
    double percentile;   /* for hausdorff_percentile_mm; default 99 */
    tg_smoothing smoothing;
    int smoothing_iterations; /* default 0 */
    bool budget;              /* also find where the error comes from */
    unsigned save;
    const char *title; /* of the report; NULL (default): a plain one */
    /* NULL (default) for the defaults of each. */
    const tg_read_options *read;
    const tg_segment_options *segment;
    const tg_align_options *align;
    /* Version 2. */
    bool partial;          /* judge what was scanned, however little of the reference */
    bool excerpt;          /* the reference was cut from the scanned anatomy */
    const tg_mesh *ignore; /* leave out what lies in it; in the reference's frame; borrowed */
    double accuracy_mm;    /* a surface scanner's stated accuracy; default 0 */
    double max_pore_mm, max_porosity_percent, min_wall_mm; /* limits; NaN (default): none */
    bool outer;                                            /* judge the outside only */
    const char *plan;   /* the path of an inspection plan; NULL (default): none */
    const char *datums; /* such as "A B C": they set the pose; NULL (default): the best fit does */
    const char *part, *job, *printer, *part_material, *operator_name; /* for the certificate */
    const char *back_link; /* from the report to the page that lists it; default NULL */
} tg_evaluate_options;

const tg_option_table *tg_evaluate_option_table(void);
void tg_evaluate_options_init(tg_evaluate_options *options);
#define tg_evaluate_options_init(options)                                                          \
    tg_options_init(options, TG_EVALUATE_OPTIONS_VERSION, tg_evaluate_option_table())

typedef struct tg_method_result {
    tg_method method;
    double level;
    tg_metrics metrics;
    double volume_mm3, area_mm2; /* of the part's surface */
    double foreign_volume_mm3;
    double unmeasured_area_mm2; /* of the reference */
} tg_method_result;

typedef enum tg_verdict_kind {
    TG_VERDICT_NONE,
    TG_VERDICT_PASS,
    TG_VERDICT_FAIL,
    TG_VERDICT_INCONCLUSIVE
} tg_verdict_kind;

/* "pass", "fail", "inconclusive"; NULL for none. */
const char *tg_verdict_name(tg_verdict_kind kind);

typedef struct tg_verdict {
    tg_verdict_kind kind;
    char **reasons; /* sentences, NULL-ended */
    /* The median of U over the surface, and its parts, which add in quadrature. */
    double uncertainty_mm, noise_mm, level_mm, pose_mm;
} tg_verdict;

typedef struct tg_evaluation tg_evaluation;

/* Borrows `scan`, which must outlive the result. Opens no file but the plan. */
tg_status tg_evaluate(tg_evaluation **out, const tg_volume *scan, const tg_mesh *reference,
                      const tg_evaluate_options *options);

/* The same for any pair. Borrows the measured volume, which must outlive the result. */
tg_status tg_evaluate_pair(tg_evaluation **out, const tg_input *measured, const tg_input *reference,
                           const tg_evaluate_options *options);

/* results.json, report.html, the tables, the pose and the first method's surface. */
tg_status tg_evaluation_write(const tg_evaluation *evaluation, const char *folder);

/* Reads any pair, evaluates it and writes the results; with a NULL folder, writes nothing. */
tg_status tg_evaluate_files(tg_evaluation **out, const char *scan_path, const char *reference_path,
                            const char *folder, const tg_evaluate_options *options);
void tg_evaluation_free(tg_evaluation *evaluation);

/* All borrowed. Methods come in the order asked for; NULL past the last. */
const tg_method_result *tg_evaluation_method(const tg_evaluation *evaluation, size_t index);
const tg_alignment *tg_evaluation_alignment(const tg_evaluation *evaluation);
const tg_verdict *tg_evaluation_verdict(const tg_evaluation *evaluation);

/* A row of the plan, as measured on the first part. Its text is borrowed. */
typedef struct tg_characteristic {
    const char *name, *kind;
    const char *unit;          /* "mm" or "degrees" */
    double value, uncertainty; /* NaN if it was not measured */
    double lower, upper;       /* limits of the value; a zone's lower is NaN */
    tg_verdict_kind verdict;
} tg_characteristic;

/* In the plan's order, less its datums. False past the last. */
bool tg_evaluation_characteristic(tg_characteristic *out, const tg_evaluation *evaluation,
                                  size_t index);

/* The measured share of the reference. */
double tg_evaluation_coverage(const tg_evaluation *evaluation);

/* All that was found, as in results.json. Free it with tg_text_free. */
char *tg_evaluation_json(const tg_evaluation *evaluation);

TG_END_DECLS
#endif
