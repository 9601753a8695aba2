/* Learned voxel classification. Documentation/classification.md describes the methods. */
#ifndef TOMOGAUGE_CLASSIFY_H
#define TOMOGAUGE_CLASSIFY_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

#define TG_MOST_LEARNED_CLASSES 32

typedef enum tg_learner {
    TG_LEARNER_FOREST,  /* a random forest, with probabilities smoothed and weighted */
    TG_LEARNER_BAYES,   /* Gaussian naive Bayes */
    TG_LEARNER_C45,     /* one pruned decision tree */
    TG_LEARNER_LOGISTIC /* SimpleLogistic */
} tg_learner;

typedef enum tg_sampling {
    TG_SAMPLING_DEFAULT, /* balanced for the forest, random for the others */
    TG_SAMPLING_RANDOM,
    TG_SAMPLING_SYSTEMATIC, /* a coarser grid */
    TG_SAMPLING_SLICE,      /* whole slices, evenly spaced */
    TG_SAMPLING_STRATIFIED, /* as many of each class as there are */
    TG_SAMPLING_BALANCED    /* each class by the square root of its size */
} tg_sampling;

typedef enum tg_features {
    TG_FEATURES_DEFAULT,   /* multi-scale for the forest, basic for the others */
    TG_FEATURES_BASIC,     /* position, intensity and gradient magnitude */
    TG_FEATURES_MULTISCALE /* smoothing, gradient, Laplacian, Hessian and structure tensor */
} tg_features;

/* "forest", "bayes", ...; NULL past the last. */
const char *tg_learner_name(tg_learner learner);
const char *tg_sampling_name(tg_sampling sampling);

#define TG_TRAIN_OPTIONS_VERSION 1
typedef struct tg_train_options {
    unsigned version;
    const tg_read_options *read; /* NULL (default): the defaults */
    tg_learner learner;
    tg_sampling sampling;
    tg_features features;
    double sample_share; /* of the labelled voxels; 0 (default): up to 100,000 of them */
    bool has_unlabelled; /* default false: every value is a class, 0 too */
    int64_t unlabelled;
    double scale_mm;     /* the finest feature's sigma; 0 (default): the first scan's voxel size */
    bool position;       /* adds position to the multi-scale features; default false */
    bool direction;      /* the texture's direction is among them; default true */
    bool normalise;      /* each scan's grey values are matched to the first's; default true */
    bool hold_out;       /* measure accuracy, and tune the forest by it; default true */
    int trees;           /* 4 to 256, rounded up to a multiple of 4; default 48 */
    double smoothing_mm; /* of the probabilities; NaN (default): tuned, or none if not a forest */
    const int64_t *connected; /* labels that are one body each, wherever the model is applied */
    size_t connected_count;
    uint64_t seed;
} tg_train_options;

const tg_option_table *tg_train_option_table(void);
void tg_train_options_init(tg_train_options *options);
#define tg_train_options_init(options)                                                             \
    tg_options_init(options, TG_TRAIN_OPTIONS_VERSION, tg_train_option_table())

/* Either both volumes or both paths. Files are read as they are needed, so any number fits. */
typedef struct tg_labelled_scan {
    const tg_volume *scan, *labels;
    const char *scan_path, *labels_path;
} tg_labelled_scan;

typedef struct tg_classifier tg_classifier;

tg_status tg_classifier_train(tg_classifier **out, const tg_labelled_scan *examples, size_t count,
                              const tg_train_options *options);
tg_status tg_classifier_read(tg_classifier **out, const char *path);
tg_status tg_classifier_write(const tg_classifier *classifier, const char *path);
void tg_classifier_free(tg_classifier *classifier);

typedef struct tg_classifier_facts {
    tg_learner learner;
    size_t class_count, feature_count;
    int64_t labels[TG_MOST_LEARNED_CLASSES]; /* ascending */
    int64_t samples[TG_MOST_LEARNED_CLASSES];
    /* On blocks of space or whole strokes that were kept from the learner; NaN where there were
     * none. For scribbles, at most what the probabilities promise over the whole scan. */
    double held_out_jaccard[TG_MOST_LEARNED_CLASSES], held_out_accuracy;
    double smoothing_mm;
    char **feature_names;
    double *importance; /* of each feature; they add up to 1 */
} tg_classifier_facts;

const tg_classifier_facts *tg_classifier_describe(const tg_classifier *classifier);

/* The same as JSON; free it with tg_text_free. */
char *tg_classifier_json(const tg_classifier *classifier);

#define TG_CLASSIFY_OPTIONS_VERSION 1
typedef struct tg_classify_options {
    unsigned version;
    const tg_read_options *read;
    double memory_mb; /* for the scan, the results and the work; 0 (default): no limit is set */
    bool probabilities, uncertainty;
    const int64_t *connected; /* labels that are one body each, beyond the model's own */
    size_t connected_count;
} tg_classify_options;

const tg_option_table *tg_classify_option_table(void);
void tg_classify_options_init(tg_classify_options *options);
#define tg_classify_options_init(options)                                                          \
    tg_options_init(options, TG_CLASSIFY_OPTIONS_VERSION, tg_classify_option_table())

/* Volumes on the scan's grid; those not asked for are NULL. */
typedef struct tg_classification {
    tg_volume *labels;
    tg_volume *probabilities[TG_MOST_LEARNED_CLASSES]; /* in the order of the model's labels */
    tg_volume *uncertainty; /* 1 less the lead of the likeliest class over the next */
} tg_classification;

/* The result is the same whatever the memory. */
tg_status tg_classify(tg_classification *out, const tg_classifier *classifier,
                      const tg_volume *scan, const tg_classify_options *options);
void tg_classification_clear(tg_classification *classification);

/* Classifies a NULL-ended list of scans. If `out` names a volume file there is one scan; otherwise
 * it is a folder, which gets NAME.nrrd for each. Probabilities go to NAME-probability-LABEL and the
 * uncertainty to NAME-uncertainty: beside that file, or in the folder's maps/. */
tg_status tg_classify_files(const tg_classifier *classifier, const char *const *scans,
                            const char *out, const tg_classify_options *options);

/* Trains every learner by every sampling on the first of one or two labelled scans, scores each on
 * both, and writes a report to `folder`. `table` (may be NULL) gets the scores as text. */
tg_status tg_classify_study(char **table, const tg_labelled_scan *examples, size_t count,
                            const char *folder, const tg_train_options *options);

/* Those of tg_train_options that a study does not vary. */
const tg_option_table *tg_classify_study_option_table(void);

TG_END_DECLS
#endif
