/* How often the verdict is wrong or withheld, and how true the surface and its uncertainty are, on
 * simulated cone-beam scans. */
#include "verdicts.h"

#include "Simulation/materials.h"

enum {
    SCANS = 240,
    WIDTH = 112
};

static void print_surfaces(const judged *all, tg_substance material)
{
    double count = 0, error = 0, worst = 0, uncertainty = 0, covered = 0, least = 1;
    for (const judged *j = all; j < all + SCANS; j++)
        if (j->material == material && j->fault == NO_FAULT) {
            count++;
            error += j->mean_error;
            worst = fmax(worst, j->mean_error);
            uncertainty += j->uncertainty;
            covered += j->covered_share;
            least = fmin(least, j->covered_share);
        }
    if (count > 0)
        print_message("| %s | %.0f | %.3f | %.3f | %.2f | %.1f%% | %.1f%% |\n",
                      TG__MATERIAL_NAMES[material], count, error / count, worst,
                      uncertainty / count, 100 * covered / count, 100 * least);
}

TEST(no_faulty_part_passes_and_no_sound_one_fails)
{
    judged all[SCANS];
    int counts[FAULTS][TG_VERDICT_INCONCLUSIVE + 1] = {0};
    for (int n = 0; n < SCANS; n++) {
        const judged *j = &all[n];
        all[n] = judge_scan(n, WIDTH);
        counts[j->fault][j->verdict]++;
        if (j->verdict != (j->fault ? TG_VERDICT_FAIL : TG_VERDICT_PASS))
            print_message("%d, %s %s, fault %s: %s. %s\n", n, TG__MATERIAL_NAMES[j->material],
                          j->part, FAULT_NAMES[j->fault], tg_verdict_name(j->verdict), j->reason);
    }
    print_message("| fault | pass | fail | inconclusive |\n");
    for (fault f = 0; f < FAULTS; f++)
        print_message("| %s | %d | %d | %d |\n", FAULT_NAMES[f], counts[f][TG_VERDICT_PASS],
                      counts[f][TG_VERDICT_FAIL], counts[f][TG_VERDICT_INCONCLUSIVE]);
    print_message(
        "| material | sound parts | mean error | worst | median U | within U | least |\n");
    for (tg_substance material = 0; material < TG_SUBSTANCE_COUNT; material++)
        print_surfaces(all, material);
    for (fault f = 0; f < FAULTS; f++)
        assert_int_equal(counts[f][f ? TG_VERDICT_PASS : TG_VERDICT_FAIL], 0);
}

RUN_TESTS(cmocka_unit_test(no_faulty_part_passes_and_no_sound_one_fails))
