#include "Geometry/bodies.h"

#include "Core/sets.h"

static int64_t row_count(const tg__bodies *bodies)
{
    return bodies->grid.size[1] * bodies->grid.size[2];
}

static bool has_runs(const tg__bodies *bodies, int64_t row)
{
    return bodies->first_run[row] < bodies->first_run[row + 1];
}

/* Of each row in a slice. */
TG_VECTORISED static void count_runs(size_t *counts, const tg__mask *mask, int64_t z)
{
    for (int64_t y = 0; y < mask->grid.size[1]; y++) {
        const uint64_t *row = tg__mask_row(mask, y, z);
        uint64_t carry = 0, count = 0;
        for (int64_t word = 0; word < mask->row_words; carry = row[word++] >> 63)
            count += __builtin_popcountll(row[word] & ~(row[word] << 1 | carry));
        counts[y] = count;
    }
}

static void list_runs(tg__run *runs, const tg__mask *mask, int64_t row_index)
{
    const uint64_t *row = tg__mask_row(mask, row_index, 0);
    size_t changes = 0;
    uint64_t carry = 0;
    for (int64_t word = 0; word <= mask->row_words; word++) {
        uint64_t bits = word < mask->row_words ? row[word] : 0;
        for (uint64_t change = bits ^ (bits << 1 | carry); change; change &= change - 1, changes++)
            *(changes % 2 ? &runs[changes / 2].to : &runs[changes / 2].from) =
                (int32_t)(word * 64 + __builtin_ctzll(change));
        carry = bits >> 63;
    }
}

/* A `reach` of 1 also joins runs that meet only at an edge or a corner. */
static void join_rows(tg__bodies *bodies, int64_t row, int64_t other, int reach)
{
    size_t a = bodies->first_run[row], b = bodies->first_run[other];
    const tg__run *runs = bodies->runs;
    while (a < bodies->first_run[row + 1] && b < bodies->first_run[other + 1]) {
        if (runs[a].from < runs[b].to + reach && runs[b].from < runs[a].to + reach)
            tg__sets_join(bodies->body_of_run, a, b);
        if (runs[a].to < runs[b].to)
            a++;
        else
            b++;
    }
}

static tg_status find_bodies(tg__bodies **out, const tg__mask *mask, int reach)
{
    *out = NULL;
    g_autoptr(tg__bodies) bodies = g_new0(tg__bodies, 1);
    bodies->grid = mask->grid;
    int64_t rows = row_count(bodies), height = mask->grid.size[1];
    TG_ALLOCATE_ZEROS(bodies->first_run, rows + 1);
#pragma omp parallel for
    for (int64_t z = 0; z < mask->grid.size[2]; z++)
        count_runs(bodies->first_run + z * height + 1, mask, z);
    for (int64_t row = 0; row < rows; row++)
        bodies->first_run[row + 1] += bodies->first_run[row];
    size_t run_count = bodies->first_run[rows];
    if (run_count > UINT32_MAX)
        return tg__fail(TG_ERROR_INPUT, "the mask is mostly noise; denoise the scan first");
    TG_ALLOCATE(bodies->runs, run_count);
    TG_ALLOCATE(bodies->body_of_run, run_count);
    tg__sets_reset(bodies->body_of_run, run_count);
#pragma omp parallel for schedule(dynamic, 16)
    for (int64_t z = 0; z < mask->grid.size[2]; z++)
        for (int64_t row = z * height; row < (z + 1) * height; row++)
            if (has_runs(bodies, row))
                list_runs(bodies->runs + bodies->first_run[row], mask, row);
#pragma omp parallel for schedule(dynamic, 16)
    for (int64_t z = 0; z < mask->grid.size[2]; z++)
        for (int64_t y = 0, row = z * height; y < height; y++, row++) {
            if (!has_runs(bodies, row))
                continue;
            if (y > 0)
                join_rows(bodies, row, row - 1, reach);
            for (int64_t near = MAX(y - reach, 0); z > 0 && near <= MIN(y + reach, height - 1);
                 near++)
                join_rows(bodies, row, (z - 1) * height + near, reach);
        }

    bodies->count = tg__sets_number(bodies->body_of_run, run_count);
    TG_ALLOCATE_ZEROS(bodies->voxels, bodies->count);
    TG_ALLOCATE_ZEROS(bodies->chosen, bodies->count);
    for (size_t run = 0; run < run_count; run++)
        bodies->voxels[bodies->body_of_run[run]] += bodies->runs[run].to - bodies->runs[run].from;
    *out = g_steal_pointer(&bodies);
    return TG_OK;
}

tg_status tg__bodies_find(tg__bodies **out, const tg__mask *mask)
{
    return find_bodies(out, mask, 0);
}

tg_status tg__bodies_find_diagonally(tg__bodies **out, const tg__mask *mask)
{
    return find_bodies(out, mask, 1);
}

void tg__bodies_free(tg__bodies *bodies)
{
    if (!bodies)
        return;
    g_free(bodies->voxels);
    g_free(bodies->chosen);
    g_free(bodies->first_run);
    g_free(bodies->runs);
    g_free(bodies->body_of_run);
    g_free(bodies);
}

void tg__bodies_choose_largest(tg__bodies *bodies)
{
    size_t largest = 0;
    for (size_t body = 1; body < bodies->count; body++)
        if (bodies->voxels[body] > bodies->voxels[largest])
            largest = body;
    if (bodies->count)
        bodies->chosen[largest] = true;
}

static bool run_meets(tg__run run, const uint64_t *row)
{
    for (int64_t from = run.from; from < run.to;) {
        int64_t bits = MIN(64 - from % 64, run.to - from);
        if (row[from / 64] >> (from % 64) << (64 - bits))
            return true;
        from += bits;
    }
    return false;
}

void tg__bodies_choose_meeting(tg__bodies *bodies, const tg__mask *other)
{
    for (int64_t row = 0; row < row_count(bodies); row++)
        for (size_t run = bodies->first_run[row]; run < bodies->first_run[row + 1]; run++) {
            bool *chosen = &bodies->chosen[bodies->body_of_run[run]];
            *chosen = *chosen || run_meets(bodies->runs[run], tg__mask_row(other, row, 0));
        }
}

void tg__bodies_choose_at_border(tg__bodies *bodies)
{
    const int64_t *size = bodies->grid.size;
    for (int64_t z = 0, row = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++, row++) {
            bool outer_row = y == 0 || z == 0 || y == size[1] - 1 || z == size[2] - 1;
            for (size_t run = bodies->first_run[row]; run < bodies->first_run[row + 1]; run++)
                if (outer_row || bodies->runs[run].from == 0 || bodies->runs[run].to == size[0])
                    bodies->chosen[bodies->body_of_run[run]] = true;
        }
}

void tg__bodies_paint(tg__mask *mask, const tg__bodies *bodies)
{
#pragma omp parallel for
    for (int64_t row = 0; row < row_count(bodies); row++) {
        uint64_t *words = tg__mask_row(mask, row, 0);
        memset(words, 0, mask->row_words * sizeof *words);
        for (size_t run = bodies->first_run[row]; run < bodies->first_run[row + 1]; run++)
            if (bodies->chosen[bodies->body_of_run[run]])
                tg__row_fill(words, bodies->runs[run].from, bodies->runs[run].to);
    }
}

bool tg__bodies_choose_wanted(tg__bodies *bodies, const tg__mask *wanted)
{
    if (wanted && bodies->count > 1)
        tg__bodies_choose_meeting(bodies, wanted);
    if (!memchr(bodies->chosen, true, bodies->count))
        tg__bodies_choose_largest(bodies);
    return memchr(bodies->chosen, false, bodies->count);
}

tg_status tg__keep_bodies(tg__mask *mask, const tg__mask *wanted)
{
    g_autoptr(tg__bodies) bodies = NULL;
    TG_TRY(tg__bodies_find(&bodies, mask));
    if (tg__bodies_choose_wanted(bodies, wanted))
        tg__bodies_paint(mask, bodies);
    return TG_OK;
}

tg_status tg__mask_fill_holes(tg__mask *mask)
{
    g_autoptr(tg__bodies) gaps = NULL;
    tg__mask_invert(mask);
    TG_TRY(tg__bodies_find(&gaps, mask));
    tg__bodies_choose_at_border(gaps);
    tg__bodies_paint(mask, gaps);
    tg__mask_invert(mask);
    return TG_OK;
}
