/* The options of training a classifier and of applying one. */
#include "Core/options.h"
#include "Classification/training.h"

static const char *const LEARNERS[] = {"forest", "bayes", "c45", "logistic", NULL};
static const char *const SAMPLINGS[] = {"default",    "random",   "systematic", "slice",
                                        "stratified", "balanced", NULL};
static const char *const FEATURES[] = {"default", "basic", "multiscale", NULL};

const char *tg_learner_name(tg_learner learner)
{
    return (size_t)learner < G_N_ELEMENTS(LEARNERS) ? LEARNERS[learner] : NULL;
}

const char *tg_sampling_name(tg_sampling sampling)
{
    return (size_t)sampling < G_N_ELEMENTS(SAMPLINGS) ? SAMPLINGS[sampling] : NULL;
}

static tg_status parse_unlabelled(void *options, const char *text, tg_settings *settings)
{
    tg_train_options *o = options;
    const int64_t *labels;
    size_t count;
    TG_TRY(tg__parse_labels(&labels, &count, "unlabelled", text, settings));
    o->has_unlabelled = true;
    o->unlabelled = labels[0];
    return count == 1 ? TG_OK : tg__fail(TG_ERROR_ARGUMENT, "--unlabelled takes one value");
}

static tg_status parse_trained_connected(void *options, const char *text, tg_settings *settings)
{
    tg_train_options *o = options;
    return tg__parse_labels(&o->connected, &o->connected_count, "connected", text, settings);
}

#define FIELD(field) TG__FIELD(tg_train_options, field)

static const tg__option_row TRAIN_ROWS[] = {
    {"learner", "NAME", "forest (default), bayes, c45 or logistic", FIELD(learner),
     .choices = LEARNERS},
    {"sampling", "NAME",
     "balanced (the forest's), random (the others'), systematic, slice or stratified",
     FIELD(sampling), .choices = SAMPLINGS},
    {"features", "SET", "multiscale (the forest's) or basic (the others')", FIELD(features),
     .choices = FEATURES},
    {"position", NULL, "Add position to the multiscale features", FIELD(position)},
    {"smoothing", "MM", "Sigma for the probabilities (default: tuned)", FIELD(smoothing_mm),
     .most = INFINITY},
    /* A study tries the above by itself, and takes the rest. */
    {"sample", "SHARE", "The share of the labelled voxels to learn from", FIELD(sample_share),
     .most = 1},
    {"unlabelled", "N", "The value of voxels that have no label", .parse = parse_unlabelled},
    {"connected", "LABEL,...", "Labels that are one body each", .parse = parse_trained_connected},
    {"scale", "MM", "The finest feature's sigma (default: a voxel)", FIELD(scale_mm),
     .most = INFINITY},
    {"trees", "N", "Trees in the forest (default 48)", FIELD(trees), .least = TG__FOLDS,
     .most = TG__MOST_TREES},
    {"no-direction", NULL, "Ignore which way a texture runs", FIELD(direction), .negated = true},
    {"no-normalise", NULL, "Take grey values as they are, as on one calibrated scanner",
     FIELD(normalise), .negated = true},
    {"seed", "N", "Draws the sample and the trees (default 1)", FIELD(seed)},
    {FIELD(read), .nested = tg_read_option_table},
    {0}};

enum {
    FIRST_STUDY_ROW = 5
};

static const tg_train_options TRAIN_DEFAULTS = {.version = TG_TRAIN_OPTIONS_VERSION,
                                                .direction = true,
                                                .normalise = true,
                                                .hold_out = true,
                                                .trees = 48,
                                                .smoothing_mm = NAN,
                                                .seed = 1};

const tg_option_table *tg_train_option_table(void)
{
    static const tg_option_table TABLE = {
        "tg_train_options", &TRAIN_DEFAULTS, {sizeof TRAIN_DEFAULTS}, .rows = TRAIN_ROWS};
    return &TABLE;
}

const tg_option_table *tg_classify_study_option_table(void)
{
    static const tg_option_table TABLE = {"tg_train_options",
                                          &TRAIN_DEFAULTS,
                                          {sizeof TRAIN_DEFAULTS},
                                          .rows = TRAIN_ROWS + FIRST_STUDY_ROW};
    return &TABLE;
}

void(tg_train_options_init)(tg_train_options *options)
{
    tg_options_init(options, 1, tg_train_option_table());
}

tg_status tg__train_options(tg_train_options *o, const tg_train_options *given)
{
    TG_TRY(tg__options_copy(o, given, tg_train_option_table()));
    bool is_forest = o->learner == TG_LEARNER_FOREST;
    if (!o->sampling)
        o->sampling = is_forest ? TG_SAMPLING_BALANCED : TG_SAMPLING_RANDOM;
    if (!o->features)
        o->features = is_forest ? TG_FEATURES_MULTISCALE : TG_FEATURES_BASIC;
    return TG_OK;
}

static tg_status parse_applied_connected(void *options, const char *text, tg_settings *settings)
{
    tg_classify_options *o = options;
    return tg__parse_labels(&o->connected, &o->connected_count, "connected", text, settings);
}

#undef FIELD
#define FIELD(field) TG__FIELD(tg_classify_options, field)

static const tg__option_row APPLY_ROWS[] = {
    {"probabilities", NULL, "Also write each label's probability", FIELD(probabilities)},
    {"uncertainty", NULL, "Also write the uncertainty, from 0 to 1", FIELD(uncertainty)},
    {"connected", "LABEL,...", "Labels that are one body each", .parse = parse_applied_connected},
    {"memory", "MB", "Stay within so much memory; the result is the same", FIELD(memory_mb),
     .most = INFINITY},
    {FIELD(read), .nested = tg_read_option_table},
    {0}};

const tg_option_table *tg_classify_option_table(void)
{
    static const tg_classify_options DEFAULTS = {.version = TG_CLASSIFY_OPTIONS_VERSION};
    static const tg_option_table TABLE = {
        "tg_classify_options", &DEFAULTS, {sizeof DEFAULTS}, .rows = APPLY_ROWS};
    return &TABLE;
}

void(tg_classify_options_init)(tg_classify_options *options)
{
    tg_options_init(options, 1, tg_classify_option_table());
}
