/* A random forest over features squeezed into a byte each.
 *
 * A block of 64 voxels goes down a tree together, as a bit mask that each node splits in two.
 * Neighbours mostly take the same way, so a block visits few more nodes than one voxel would. */
#include "Classification/tree.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    LEVELS = 256,                /* of a feature, so that its code is a byte */
    LEAST_LEAF = 3,              /* samples, so that one wrong label makes no leaf */
    MOST_SAMPLES_A_TREE = 60000, /* bounds the time to grow one */
    /* Voxels on which the first trees all but agree are not shown to the others. */
    FIRST_TREES = 8,
    SETTLED_SHARE = 250 /* of 255 */
};
/* Each tree learns from this share of the samples in its folds. */
static const double TREE_SHARE = 0.5;

/* Keeps order, and spends most codes near the centre. */
TG_INLINE int code_of(float value, float centre, float gain)
{
    float t = (value - centre) * gain;
    return (int)(128 + 127.5F * t / (1.5F + fabsf(t))) - 128;
}

typedef struct planting {
    const tg__samples *samples;
    const tg_classifier *like;
    tg__coded data;
    uint64_t seed;
    tg_classifier *trees[TG__MOST_TREES];
} planting;

static void choose_among_few(tg__branch *branch, tg__grower *grower, const tg__crowd *crowd)
{
    size_t features = grower->data->features, tries = (size_t)ceil(2 * sqrt((double)features));
    uint8_t order[TG__MOST_FEATURES];
    for (size_t f = 0; f < features; f++)
        order[f] = (uint8_t)f;
    for (size_t i = 0; crowd->count >= 2 * LEAST_LEAF && i < features &&
                       (i < tries || branch->feature == TG__LEAF);
         i++) {
        size_t pick = i + tg__random_below(grower->payload, features - i);
        tg__split split = tg__best_split(grower, crowd, order[pick], LEAST_LEAF);
        order[pick] = order[i];
        uint32_t code = (split.low + split.high) / 2;
        if (split.gain > branch->gain)
            *branch = (tg__branch){split.feature, code, (float)code - 128, .gain = split.gain};
    }
}

static tg_status plant_tree(size_t index, void *payload)
{
    planting *p = payload;
    tg__random random = tg__random_stream(p->seed, index);
    g_auto(tg__grower) grower = {&p->data, choose_among_few, .payload = &random};
    g_autofree uint32_t *members = NULL;
    TG_TRY(tg__grower_init(&grower));
    TG_ALLOCATE(members, p->data.count);
    double share = fmin(TREE_SHARE, MOST_SAMPLES_A_TREE / (double)p->data.count);
    uint32_t count = 0;
    members[0] = 0;
    for (uint32_t i = 0; i < p->data.count; i++)
        if (p->samples->folds[i] != index % TG__FOLDS && tg__random_uniform(&random) < share)
            members[count++] = i;
    tg__crowd crowd = tg__crowd_of(&p->data, members, MAX(count, 1));
    tg__grow(&grower, &crowd);
    p->trees[index] = tg__classifier_new(TG_LEARNER_FOREST, &p->like->set);
    tg__tree_add(p->trees[index], grower.branches, &p->data, &crowd);
    return TG_OK;
}

static void append_tree(tg_classifier *forest, const tg_classifier *tree)
{
    uint32_t root = forest->nodes->len, leaves = forest->leaves->len / forest->facts.class_count;
    g_array_append_val(forest->roots, root);
    g_array_append_vals(forest->nodes, tree->nodes->data, tree->nodes->len);
    g_array_append_vals(forest->leaves, tree->leaves->data, tree->leaves->len);
    for (uint32_t i = root; i < forest->nodes->len; i++) {
        uint32_t *link = &g_array_index(forest->nodes, tg__tree_node, i).link;
        *link += ((uint8_t)*link == TG__LEAF ? leaves : root) << 8;
    }
    for (size_t f = 0; f < forest->facts.feature_count; f++)
        forest->facts.importance[f] += tree->facts.importance[f];
}

tg_status tg__learn_forest(tg_classifier *classifier, const tg__samples *samples, int trees,
                           uint64_t seed)
{
    size_t count = samples->count, features = classifier->facts.feature_count;
    g_autofree uint16_t *codes = NULL;
    TG_ALLOCATE(codes, features * count);
#pragma omp parallel for
    for (size_t f = 0; f < features; f++)
        for (size_t i = f * count; i < (f + 1) * count; i++)
            codes[i] = (uint16_t)(128 + code_of(samples->values[i], classifier->centres[f],
                                                classifier->gains[f]));
    planting p = {samples,
                  classifier,
                  {count, features, classifier->facts.class_count, LEVELS, codes, samples->classes},
                  .seed = seed};
    trees = (trees + TG__FOLDS - 1) / TG__FOLDS * TG__FOLDS;
    tg_status status = tg__parallel("learning", trees, plant_tree, &p);
    for (int t = 0; t < trees; t++) {
        if (status == TG_OK)
            append_tree(classifier, p.trees[t]);
        tg_classifier_free(p.trees[t]);
    }
    return status;
}

typedef struct visit {
    uint64_t voxels;
    uint32_t node;
} visit;

/* The two steps that wide vectors do in one instruction each. */
typedef uint64_t (*comparer)(const int8_t *codes, int threshold);
typedef void (*adder)(uint16_t *sums, uint64_t voxels, uint8_t share);

TG_INLINE uint64_t above_portably(const int8_t *codes, int threshold)
{
    uint64_t above = 0;
#ifdef __x86_64__
    for (int i = 0; i < TG__BLOCK; i += 16)
        above |= (uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(
                     _mm_loadu_si128((const void *)(codes + i)), _mm_set1_epi8((char)threshold)))
                 << i;
#else
    for (int i = 0; i < TG__BLOCK; i++)
        above |= (uint64_t)(codes[i] > threshold) << i;
#endif
    return above;
}

TG_INLINE void add_portably(uint16_t *sums, uint64_t voxels, uint8_t share)
{
    for (int first = 0; share && first < TG__BLOCK; first += 16) {
        static const uint16_t bits[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                        256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
        uint16_t part = (uint16_t)(voxels >> first);
#pragma omp simd
        for (int i = 0; i < 16; i++)
            sums[first + i] += part & bits[i] ? share : 0;
    }
}

/* Asks every `step`th tree from `first` up to `end`, a level of all of them at a time, so that
 * there is no branch to mispredict and no load to wait for. */
TG_INLINE void ask_trees(uint16_t (*sums)[TG__BLOCK], const tg_classifier *c,
                         int8_t (*codes)[TG__BLOCK], uint64_t voxels, uint32_t first, uint32_t end,
                         uint32_t step, comparer above, adder add)
{
    enum {
        TOGETHER = 8,
        ROOM = TOGETHER * TG__BLOCK + 2
    };
    const tg__tree_node *nodes = (const tg__tree_node *)c->nodes->data;
    size_t classes = c->facts.class_count;
    visit levels[2][ROOM], arrived[ROOM];
    for (uint32_t tree = first; tree < end;) {
        size_t count = 0, leaves = 0;
        for (; tree < end && count < TOGETHER; tree += step)
            levels[0][count++] = (visit){voxels, g_array_index(c->roots, uint32_t, tree)};
        for (int side = 0; count; side = !side) {
            visit *next = levels[!side];
            for (const visit *v = levels[side]; v < levels[side] + count; v++) {
                tg__tree_node node = nodes[v->node];
                bool is_leaf = (uint8_t)node.link == TG__LEAF;
                uint64_t going = is_leaf ? 0 : v->voxels;
                uint64_t right =
                    going & above(codes[is_leaf ? 0 : (uint8_t)node.link], (int)node.threshold);
                arrived[leaves] = (visit){v->voxels, node.link >> 8};
                leaves += is_leaf;
                *next = (visit){going ^ right, node.link >> 8};
                next += going != right;
                *next = (visit){right, (node.link >> 8) + 1};
                next += right != 0;
            }
            count = next - levels[!side];
        }
        for (size_t k = 0; k < classes; k++) {
            uint16_t sum[TG__BLOCK];
            memcpy(sum, sums[k], sizeof sum);
            for (const visit *v = arrived; v < arrived + leaves; v++)
                add(sum, v->voxels, g_array_index(c->leaves, uint8_t, v->node * classes + k));
            memcpy(sums[k], sum, sizeof sum);
        }
    }
}

TG_INLINE void predict(tg__shares out, const tg_classifier *c, const float *features, int fold,
                       comparer above, adder add)
{
    _Alignas(64) int8_t codes[TG__MOST_FEATURES][TG__BLOCK];
    uint16_t sums[TG__MOST_CLASSES][TG__BLOCK];
    size_t classes = c->facts.class_count;
    for (size_t f = 0; f < c->facts.feature_count; f++)
        for (int i = 0; i < TG__BLOCK; i++)
            codes[f][i] = (int8_t)code_of(features[f * TG__BLOCK + i], c->centres[f], c->gains[f]);
    memset(sums, 0, classes * sizeof *sums);
    uint32_t step = fold == TG__NO_FOLD ? 1 : TG__FOLDS, first = fold % TG__FOLDS;
    uint32_t all = c->roots->len / step, early = MIN(all, FIRST_TREES);
    ask_trees(sums, c, codes, UINT64_MAX, first, first + early * step, step, above, add);

    int8_t open[TG__BLOCK];
    memset(open, 1, sizeof open);
    for (size_t k = 0; k < classes; k++)
        for (int i = 0; i < TG__BLOCK; i++)
            open[i] = (int8_t)(open[i] & (sums[k][i] < SETTLED_SHARE * early));
    uint64_t unsettled = above(open, 0);
    if (unsettled)
        ask_trees(sums, c, codes, unsettled, first + early * step, c->roots->len, step, above, add);
    float of_all = 1 / (float)all, of_early = 1 / (float)early;
    for (size_t k = 0; k < classes; k++)
        for (int i = 0; i < TG__BLOCK; i++)
            out[k][i] = (uint8_t)(int)(0.5F + (float)sums[k][i] * (open[i] ? of_all : of_early));
}

TG_VECTORISED void tg__predict_forest_portably(tg__shares out, const tg_classifier *classifier,
                                               const float *features, int fold)
{
    predict(out, classifier, features, fold, above_portably, add_portably);
}

#ifdef __x86_64__
#define WIDE __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2")))

WIDE TG_INLINE uint64_t above_widely(const int8_t *codes, int threshold)
{
    return _mm512_cmpgt_epi8_mask(_mm512_loadu_si512(codes), _mm512_set1_epi8((char)threshold));
}

WIDE TG_INLINE void add_widely(uint16_t *sums, uint64_t voxels, uint8_t share)
{
    for (int i = 0; i < TG__BLOCK; i += 32) {
        __m512i old = _mm512_loadu_si512(sums + i);
        _mm512_storeu_si512(sums + i, _mm512_mask_add_epi16(old, (__mmask32)(voxels >> i), old,
                                                            _mm512_set1_epi16(share)));
    }
}

WIDE static void predict_widely(tg__shares out, const tg_classifier *classifier,
                                const float *features, int fold)
{
    predict(out, classifier, features, fold, above_widely, add_widely);
}
#endif

void tg__predict_forest(tg__shares out, const tg_classifier *classifier, const float *features,
                        int fold)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        predict_widely(out, classifier, features, fold);
        return;
    }
#endif
    tg__predict_forest_portably(out, classifier, features, fold);
}
