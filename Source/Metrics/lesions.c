#include "Metrics/lesions.h"

#include "Core/sets.h"
#include "Geometry/bodies.h"
#include "Geometry/transform.h"

enum {
    MOST_LESIONS = 1000000 /* in both masks: more is noise, and the list would fill memory */
};

/* Steps through the pairs of runs, one from each of two rows, that come within `reach` voxels of
 * sharing one. */
typedef struct run_pairs {
    const tg__bodies *bodies[2];
    size_t at[2], end[2];
    int reach;
} run_pairs;

static run_pairs pairs_of(const tg__bodies *a, int64_t a_row, const tg__bodies *b, int64_t b_row,
                          int reach)
{
    return (run_pairs){{a, b},
                       {a->first_run[a_row], b->first_run[b_row]},
                       {a->first_run[a_row + 1], b->first_run[b_row + 1]},
                       reach};
}

static bool next_pair(uint32_t body[2], int *shared_voxels, run_pairs *p)
{
    while (p->at[0] < p->end[0] && p->at[1] < p->end[1]) {
        tg__run a = p->bodies[0]->runs[p->at[0]], b = p->bodies[1]->runs[p->at[1]];
        for (int side = 0; side < 2; side++)
            body[side] = p->bodies[side]->body_of_run[p->at[side]];
        *shared_voxels = MIN(a.to, b.to) - MAX(a.from, b.from);
        p->at[a.to >= b.to]++;
        if (*shared_voxels + p->reach > 0)
            return true;
    }
    return false;
}

/* Face-connected bodies, merged where they meet at an edge or a corner. Leaves `voxels` stale. */
static tg_status find_lesions(tg__bodies **out, const tg__mask *mask)
{
    static const int EARLIER_ROWS[4][2] = {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    TG_TRY(tg__bodies_find(out, mask));
    tg__bodies *b = *out;
    const int64_t *size = b->grid.size, rows = size[1] * size[2];
    g_autofree uint32_t *lesion_of_body = NULL;
    TG_ALLOCATE(lesion_of_body, b->count);
    tg__sets_reset(lesion_of_body, b->count);
    for (int64_t row = 0; row < rows; row++)
        for (int i = 0; i < 4 && b->first_run[row] < b->first_run[row + 1]; i++) {
            int64_t y = row % size[1] + EARLIER_ROWS[i][0], z = row / size[1] + EARLIER_ROWS[i][1];
            if (y < 0 || y >= size[1] || z < 0)
                continue;
            run_pairs pairs = pairs_of(b, row, b, y + z * size[1], 1);
            uint32_t body[2];
            for (int shared; next_pair(body, &shared, &pairs);)
                tg__sets_join(lesion_of_body, body[0], body[1]);
        }
    b->count = tg__sets_number(lesion_of_body, b->count);
    for (size_t run = 0; run < b->first_run[rows]; run++)
        b->body_of_run[run] = lesion_of_body[b->body_of_run[run]];
    return TG_OK;
}

typedef struct tally {
    double voxels, index_sum[3];
    double shared_voxels, partner_voxels; /* with, and of, the other mask's lesions that meet it */
} tally;

static void add_runs(tally *tallies, const tg__bodies *lesions)
{
    const int64_t *size = lesions->grid.size;
    for (int64_t z = 0, row = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++, row++)
            for (size_t i = lesions->first_run[row]; i < lesions->first_run[row + 1]; i++) {
                tg__run run = lesions->runs[i];
                tally *own = &tallies[lesions->body_of_run[i]];
                double length = run.to - run.from;
                double middle[] = {(run.from + run.to - 1) / 2.0, (double)y, (double)z};
                own->voxels += length;
                for (int axis = 0; axis < 3; axis++)
                    own->index_sum[axis] += length * middle[axis];
            }
}

/* `tallies` has the reference's lesions, then the test mask's. */
static void add_overlaps(tally *tallies, const tg__bodies *reference, const tg__bodies *test)
{
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    for (int64_t row = 0; row < test->grid.size[1] * test->grid.size[2]; row++) {
        run_pairs pairs = pairs_of(reference, row, test, row, 0);
        uint32_t body[2];
        for (int shared; next_pair(body, &shared, &pairs);) {
            tally *truth = &tallies[body[0]], *guess = &tallies[reference->count + body[1]];
            truth->shared_voxels += shared;
            guess->shared_voxels += shared;
            if (g_hash_table_add(met, GSIZE_TO_POINTER(body[0] * test->count + body[1])))
                truth->partner_voxels += guess->voxels;
        }
    }
}

static tg_lesion describe(const tally *own, bool in_reference, const tg_grid *grid)
{
    tg_transform to_mm = tg__index_to_mm(grid);
    tg__vec centre =
        tg__apply(&to_mm, tg__scale(tg__load_doubles(own->index_sum), 1 / own->voxels));
    return (tg_lesion){!in_reference            ? TG_LESION_FALSE
                       : own->shared_voxels > 0 ? TG_LESION_FOUND
                                                : TG_LESION_MISSED,
                       {centre.x, centre.y, centre.z},
                       own->voxels * tg__voxel_volume_mm3(grid) / 1000,
                       2 * own->shared_voxels / (own->voxels + own->partner_voxels)};
}

tg_status tg__score_lesions(tg_lesion_scores **out, const tg__mask *reference, const tg__mask *test)
{
    g_autoptr(tg__bodies) truths = NULL, guesses = NULL;
    TG_TRY(find_lesions(&truths, reference));
    TG_TRY(find_lesions(&guesses, test));
    size_t all = truths->count + guesses->count;
    if (all > MOST_LESIONS)
        return tg__fail(TG_ERROR_INPUT,
                        "the masks have %zu separate pieces, too many for --lesions; remove the "
                        "noise first",
                        all);
    g_autofree tally *tallies = NULL;
    TG_ALLOCATE_ZEROS(tallies, all);
    add_runs(tallies, truths);
    add_runs(tallies + truths->count, guesses);
    add_overlaps(tallies, truths, guesses);
    char *block;
    TG_ALLOCATE_ZEROS(block, sizeof **out + all * sizeof(tg_lesion));
    tg_lesion_scores *scores = *out = (tg_lesion_scores *)block;
    scores->each = (tg_lesion *)(scores + 1);
    double dice_sum = 0;
    for (size_t i = 0; i < all; i++) {
        if (i >= truths->count && tallies[i].shared_voxels > 0)
            continue;
        tg_lesion lesion = describe(&tallies[i], i < truths->count, &test->grid);
        scores->each[scores->count++] = lesion;
        scores->counts[lesion.kind]++;
        dice_sum += lesion.dice;
    }
    double found = (double)scores->counts[TG_LESION_FOUND], count = (double)scores->count;
    scores->f1 = count > 0 ? 2 * found / (found + count) : 1;
    scores->dice = count > 0 ? dice_sum / count : 1;
    return TG_OK;
}
