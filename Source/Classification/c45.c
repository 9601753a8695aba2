/* Quinlan's C4.5 for numeric features, with the defaults of Weka's J48. */
#include "Classification/tree.h"

#include "Core/order.h"

enum {
    MOST_LEVELS = 65536
};
/* The normal quantile of 1 - CONFIDENCE, and by how many errors a simpler tree may be worse. */
static const double CONFIDENCE = 0.25, Z = 0.6744897501960817, ALLOWANCE = 0.1;
/* As in Quinlan's C4.5: each side of a split keeps this share of an average class, within these
 * counts of samples, and its gain may be this many bits a sample below the average. */
static const double SIDE_SHARE = 0.1, LEAST_SIDE = 2, MOST_SIDE = 25, GAIN_SLACK_BITS = 1e-3;

typedef struct coding {
    const tg__samples *samples;
    size_t levels;
    uint16_t *codes;
    float *values; /* for each feature, the highest value that has each code */
} coding;

/* Each distinct value gets a code, or where there are too many, each run of them. */
static tg_status code_feature(size_t feature, void *payload)
{
    const coding *c = payload;
    size_t count = c->samples->count, step = (count + c->levels - 1) / c->levels, code = 0;
    const float *values = c->samples->values + feature * count;
    float *highest = c->values + feature * c->levels;
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE(order, count);
    for (size_t i = 0; i < count; i++)
        order[i] = tg__keyed(tg__float_key(values[i]), i);
    TG_TRY(tg__sort_keyed(order, count));
    for (size_t i = 0, start = 0; i < count; i++) {
        float value = values[(uint32_t)order[i]];
        if (i >= start + step && value != highest[code]) {
            code++;
            start = i;
        }
        highest[code] = value;
        c->codes[feature * count + (uint32_t)order[i]] = (uint16_t)code;
    }
    return TG_OK;
}

/* The highest training value that is not above the midpoint. */
static void place_threshold(tg__branch *branch, const coding *c, const tg__split *split)
{
    const float *values = c->values + split->feature * c->levels;
    double middle = ((double)values[split->low] + values[split->high]) / 2;
    uint32_t code = split->low;
    while (values[code + 1] <= middle)
        code++;
    *branch = (tg__branch){split->feature, code, values[code], .gain = split->gain};
}

static void choose_by_gain_ratio(tg__branch *branch, tg__grower *grower, const tg__crowd *crowd)
{
    double least =
        CLAMP(SIDE_SHARE * crowd->count / (double)grower->data->classes, LEAST_SIDE, MOST_SIDE);
    double total = 0;
    tg__split splits[TG__MOST_FEATURES];
    int count = 0;
    for (size_t f = 0; crowd->count >= 2 * least && f < grower->data->features; f++) {
        tg__split split = tg__best_split(grower, crowd, (int)f, (uint32_t)ceil(least));
        if (split.feature == TG__LEAF || (split.gain -= log2(split.cuts)) <= 0)
            continue;
        splits[count++] = split;
        total += split.gain;
    }
    const double *x_log_x = grower->x_log_x;
    double best = 0;
    for (const tg__split *s = splits; s < splits + count; s++) {
        double ratio =
            s->gain / (x_log_x[crowd->count] - x_log_x[s->left] - x_log_x[crowd->count - s->left]);
        if (s->gain >= total / count - GAIN_SLACK_BITS * crowd->count && ratio > best) {
            best = ratio;
            place_threshold(branch, grower->payload, s);
        }
    }
}

/* The upper confidence bound on the errors among `count` cases of which `wrong` were wrong. */
static double error_bound(double count, double wrong)
{
    if (wrong == 0)
        return count > 0 ? count * (1 - pow(CONFIDENCE, 1 / count)) : 0;
    if (wrong + 0.5 >= count)
        return count;
    double share = (wrong + 0.5) / count, z2 = Z * Z / count;
    return count * (share + z2 / 2 + sqrt(z2 * share * (1 - share) + z2 * z2 / 4)) / (1 + z2);
}

static double leaf_errors(const tg__crowd *crowd, bool expected)
{
    uint32_t most = 0;
    for (int k = 0; k < TG__MOST_CLASSES; k++)
        most = MAX(most, crowd->totals[k]);
    return expected ? error_bound(crowd->count, crowd->count - most) : crowd->count - most;
}

static tg__branch *branch_at(const tg__grower *grower, uint32_t index)
{
    return &g_array_index(grower->branches, tg__branch, index);
}

static double expected_errors(const tg__grower *grower, uint32_t index, const tg__crowd *crowd)
{
    const tg__branch *branch = branch_at(grower, index);
    if (branch->feature == TG__LEAF)
        return leaf_errors(crowd, true);
    tg__crowd sides[2];
    tg__crowd_part(sides, crowd, grower->data, branch);
    return expected_errors(grower, branch->children[0], &sides[0]) +
           expected_errors(grower, branch->children[1], &sides[1]);
}

/* Makes a leaf of each subtree that gets no more training cases right. Returns its errors. */
static double collapse(const tg__grower *grower, uint32_t index, const tg__crowd *crowd)
{
    tg__branch *branch = branch_at(grower, index);
    double as_leaf = leaf_errors(crowd, false);
    if (branch->feature == TG__LEAF)
        return as_leaf;
    tg__crowd sides[2];
    tg__crowd_part(sides, crowd, grower->data, branch);
    double as_tree = collapse(grower, branch->children[0], &sides[0]) +
                     collapse(grower, branch->children[1], &sides[1]);
    if (as_tree >= as_leaf)
        branch->feature = TG__LEAF;
    return as_tree;
}

/* Bottom up, a subtree may give way to a leaf or to its larger branch. Returns expected errors. */
static double prune(const tg__grower *grower, uint32_t index, const tg__crowd *crowd)
{
    tg__branch *branch = branch_at(grower, index);
    double as_leaf = leaf_errors(crowd, true);
    if (branch->feature == TG__LEAF)
        return as_leaf;
    tg__crowd sides[2];
    tg__crowd_part(sides, crowd, grower->data, branch);
    double as_tree = prune(grower, branch->children[0], &sides[0]) +
                     prune(grower, branch->children[1], &sides[1]);
    uint32_t larger = branch->children[sides[1].count > sides[0].count];
    double as_branch = expected_errors(grower, larger, crowd);
    if (as_leaf <= fmin(as_tree, as_branch) + ALLOWANCE) {
        branch->feature = TG__LEAF;
        return as_leaf;
    }
    if (as_branch > as_tree + ALLOWANCE)
        return as_tree;
    *branch = *branch_at(grower, larger);
    return prune(grower, index, crowd);
}

tg_status tg__learn_c45(tg_classifier *classifier, const tg__samples *samples)
{
    size_t count = samples->count, features = classifier->facts.feature_count;
    size_t levels = MIN(count, MOST_LEVELS);
    g_autofree uint16_t *codes = NULL;
    g_autofree float *values = NULL;
    g_autofree double *x_log_x = NULL;
    g_autofree uint32_t *members = NULL;
    TG_ALLOCATE(codes, features * count);
    TG_ALLOCATE(values, features * levels);
    TG_ALLOCATE_ZEROS(x_log_x, count + 1);
    TG_ALLOCATE(members, count);
    for (size_t i = 1; i <= count; i++) {
        x_log_x[i] = (double)i * log2((double)i);
        members[i - 1] = i - 1;
    }
    coding c = {samples, levels, codes, values};
    TG_TRY(tg__parallel("learning", features, code_feature, &c));
    tg__coded data = {count,  features, classifier->facts.class_count,
                      levels, codes,    samples->classes};
    g_auto(tg__grower) grower = {&data, choose_by_gain_ratio, &c, .x_log_x = x_log_x};
    TG_TRY(tg__grower_init(&grower));
    tg__crowd all = tg__crowd_of(&data, members, count);
    tg__grow(&grower, &all);
    collapse(&grower, 0, &all);
    prune(&grower, 0, &all);
    tg__tree_add(classifier, grower.branches, &data, &all);
    return TG_OK;
}

void tg__predict_c45(tg__shares out, const tg_classifier *classifier, const float *features)
{
    const tg__tree_node *nodes = (const tg__tree_node *)classifier->nodes->data;
    size_t classes = classifier->facts.class_count;
    for (int i = 0; i < TG__BLOCK; i++) {
        tg__tree_node node = nodes[0];
        while ((uint8_t)node.link != TG__LEAF)
            node = nodes[(node.link >> 8) +
                         (features[(uint8_t)node.link * TG__BLOCK + i] > node.threshold)];
        for (size_t k = 0; k < classes; k++)
            out[k][i] = g_array_index(classifier->leaves, uint8_t, (node.link >> 8) * classes + k);
    }
}
