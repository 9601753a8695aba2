#include "Classification/tree.h"

tg_status tg__grower_init(tg__grower *grower)
{
    grower->branches = g_array_new(false, false, sizeof(tg__branch));
    TG_ALLOCATE_ZEROS(grower->tallies, grower->data->levels * grower->data->classes);
    TG_ALLOCATE_ZEROS(grower->seen, grower->data->levels / 64 + 1);
    return TG_OK;
}

void tg__grower_clear(tg__grower *grower)
{
    g_clear_pointer(&grower->branches, g_array_unref);
    g_clear_pointer(&grower->tallies, g_free);
    g_clear_pointer(&grower->seen, g_free);
}

tg__crowd tg__crowd_of(const tg__coded *data, uint32_t *members, uint32_t count)
{
    tg__crowd crowd = {.members = members, .count = count};
    for (uint32_t i = 0; i < count; i++)
        crowd.totals[data->class_of[members[i]]]++;
    return crowd;
}

void tg__crowd_part(tg__crowd sides[2], const tg__crowd *crowd, const tg__coded *data,
                    const tg__branch *branch)
{
    const uint16_t *codes = data->codes + branch->feature * data->count;
    uint32_t *members = crowd->members, left = 0;
    for (uint32_t i = 0; i < crowd->count; i++) {
        uint32_t member = members[i];
        members[i] = members[left];
        members[left] = member;
        left += codes[member] <= branch->code;
    }
    sides[0] = tg__crowd_of(data, members, left);
    sides[1] = (tg__crowd){.members = members + left, .count = crowd->count - left};
    for (size_t k = 0; k < data->classes; k++)
        sides[1].totals[k] = crowd->totals[k] - sides[0].totals[k];
}

/* Higher for a purer split. Only differences mean anything. */
TG_INLINE double purity(const double *x_log_x, const uint32_t *left, const tg__crowd *crowd,
                        uint32_t left_count, size_t classes)
{
    uint32_t right_count = crowd->count - left_count;
    if (x_log_x) {
        double sum = -x_log_x[left_count] - x_log_x[right_count];
        for (size_t k = 0; k < classes; k++)
            sum += x_log_x[left[k]] + x_log_x[crowd->totals[k] - left[k]];
        return sum;
    }
    int64_t squares[2] = {0};
    for (size_t k = 0; k < classes; k++) {
        squares[0] += (int64_t)left[k] * left[k];
        squares[1] += (int64_t)(crowd->totals[k] - left[k]) * (crowd->totals[k] - left[k]);
    }
    double a = MAX(left_count, 1), b = MAX(right_count, 1);
    return ((double)squares[0] * b + (double)squares[1] * a) / (a * b);
}

TG_INLINE tg__split scan_codes(tg__grower *grower, const tg__crowd *crowd, int feature,
                               uint32_t least, size_t classes)
{
    const tg__coded *data = grower->data;
    const uint16_t *codes = data->codes + feature * data->count;
    uint32_t *tallies = grower->tallies, left[TG__MOST_CLASSES] = {0}, left_count = 0, previous = 0;
    size_t words = (data->levels + 63) / 64;
    /* Marking each code in use is slow, and worth it only where few are. */
    bool sparse = crowd->count < 2 * data->levels;
    for (uint32_t i = 0; i < crowd->count; i++) {
        uint32_t member = crowd->members[i], code = codes[member];
        tallies[code * classes + data->class_of[member]]++;
        if (sparse)
            grower->seen[code / 64] |= (uint64_t)1 << code % 64;
    }
    for (size_t i = 0; !sparse && i < data->levels; i++) {
        uint32_t any = 0;
        for (size_t k = 0; k < classes; k++)
            any |= tallies[i * classes + k];
        grower->seen[i / 64] |= (uint64_t)(any > 0) << i % 64;
    }
    double whole = purity(grower->x_log_x, left, crowd, 0, classes), purest = whole + 1e-9;
    tg__split best = {.feature = TG__LEAF};
    for (size_t word = 0; word < words; grower->seen[word++] = 0)
        for (uint64_t bits = grower->seen[word]; bits; bits &= bits - 1) {
            uint32_t code = 64 * word + __builtin_ctzll(bits);
            if (left_count >= least && crowd->count - left_count >= least) {
                double found = purity(grower->x_log_x, left, crowd, left_count, classes);
                best.cuts++;
                if (found > purest) {
                    purest = found;
                    best =
                        (tg__split){feature, previous, code, left_count, best.cuts, found - whole};
                }
            }
            for (size_t k = 0; k < classes; k++) {
                left[k] += tallies[code * classes + k];
                left_count += tallies[code * classes + k];
                tallies[code * classes + k] = 0;
            }
            previous = code;
        }
    return best;
}

tg__split tg__best_split(tg__grower *grower, const tg__crowd *crowd, int feature, uint32_t least)
{
    /* The usual numbers of classes get loops of their own. */
    size_t classes = grower->data->classes;
    return classes == 2   ? scan_codes(grower, crowd, feature, least, 2)
           : classes == 3 ? scan_codes(grower, crowd, feature, least, 3)
                          : scan_codes(grower, crowd, feature, least, classes);
}

static uint32_t grow_branch(tg__grower *grower, const tg__crowd *crowd, int depth)
{
    tg__branch branch = {.feature = TG__LEAF};
    uint32_t index = grower->branches->len;
    bool pure = crowd->totals[grower->data->class_of[crowd->members[0]]] == crowd->count;
    if (!pure && depth + 1 < TG__MOST_DEPTH)
        grower->choose(&branch, grower, crowd);
    g_array_append_val(grower->branches, branch);
    if (branch.feature == TG__LEAF)
        return index;
    tg__crowd sides[2];
    tg__crowd_part(sides, crowd, grower->data, &branch);
    for (int side = 0; side < 2; side++)
        branch.children[side] = grow_branch(grower, &sides[side], depth + 1);
    g_array_index(grower->branches, tg__branch, index) = branch;
    return index;
}

void tg__grow(tg__grower *grower, const tg__crowd *crowd)
{
    grow_branch(grower, crowd, 0);
}

static void add_node(tg_classifier *c, uint32_t slot, const tg__branch *branches, uint32_t index,
                     const tg__coded *data, const tg__crowd *crowd)
{
    const tg__branch *branch = &branches[index];
    bool is_leaf = branch->feature == TG__LEAF;
    uint32_t next = is_leaf ? c->leaves->len / data->classes : c->nodes->len;
    g_array_index(c->nodes, tg__tree_node, slot) =
        (tg__tree_node){next << 8 | branch->feature, branch->threshold};
    for (size_t k = 0; is_leaf && k < data->classes; k++) {
        uint8_t share = (uint8_t)lround(255.0 * crowd->totals[k] / MAX(crowd->count, 1));
        g_array_append_val(c->leaves, share);
    }
    if (is_leaf)
        return;
    c->facts.importance[branch->feature] += branch->gain;
    g_array_set_size(c->nodes, next + 2);
    tg__crowd sides[2];
    tg__crowd_part(sides, crowd, data, branch);
    for (uint32_t side = 0; side < 2; side++)
        add_node(c, next + side, branches, branch->children[side], data, &sides[side]);
}

void tg__tree_add(tg_classifier *classifier, const GArray *branches, const tg__coded *data,
                  const tg__crowd *crowd)
{
    uint32_t root = classifier->nodes->len;
    g_array_append_val(classifier->roots, root);
    g_array_set_size(classifier->nodes, root + 1);
    add_node(classifier, root, (const tg__branch *)branches->data, 0, data, crowd);
}
