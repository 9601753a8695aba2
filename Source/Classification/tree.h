/* Decision trees over features that have been turned into small whole numbers, or codes. */
#ifndef TG_CLASSIFICATION_TREE_H
#define TG_CLASSIFICATION_TREE_H

#include "Classification/classifier.h"

typedef struct tg__coded {
    size_t count, features, classes, levels;
    const uint16_t *codes; /* laid out as the samples' values are */
    const uint8_t *class_of;
} tg__coded;

typedef struct tg__split {
    int feature;         /* TG__LEAF for none */
    uint32_t low, high;  /* the neighbouring codes that it parts */
    uint32_t left, cuts; /* samples on the low side; how many cuts were allowed */
    double gain;         /* times the number of samples */
} tg__split;

typedef struct tg__branch {
    int feature;
    uint32_t code; /* codes up to it go left */
    float threshold;
    uint32_t children[2];
    double gain;
} tg__branch;

typedef struct tg__grower tg__grower;

/* The samples that reach a node, and how many of each class. */
typedef struct tg__crowd {
    uint32_t *members, count, totals[TG__MOST_CLASSES];
} tg__crowd;

struct tg__grower {
    const tg__coded *data;
    /* Sets feature, code, threshold and gain; or leaves a leaf. */
    void (*choose)(tg__branch *branch, tg__grower *grower, const tg__crowd *crowd);
    void *payload;
    const double *x_log_x; /* for gains in bits; with NULL they are in Gini impurity */
    GArray *branches;      /* the root first */
    uint32_t *tallies;
    uint64_t *seen;
};

tg_status tg__grower_init(tg__grower *grower);
void tg__grower_clear(tg__grower *grower);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__grower, tg__grower_clear)

tg__crowd tg__crowd_of(const tg__coded *data, uint32_t *members, uint32_t count);

/* Reorders the crowd into those that go left and those that go right. */
void tg__crowd_part(tg__crowd sides[2], const tg__crowd *crowd, const tg__coded *data,
                    const tg__branch *branch);

/* The cut of one feature that gains most and leaves `least` samples on each side. */
tg__split tg__best_split(tg__grower *grower, const tg__crowd *crowd, int feature, uint32_t least);

void tg__grow(tg__grower *grower, const tg__crowd *crowd);

/* Adds the tree to a classifier, with its leaves' shares from `crowd`, and its gains to the
 * features' importance. */
void tg__tree_add(tg_classifier *classifier, const GArray *branches, const tg__coded *data,
                  const tg__crowd *crowd);

#endif
