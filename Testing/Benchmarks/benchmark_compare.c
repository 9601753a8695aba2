#include "benchmark.h"
#include "cohorts.h"

static tg_status compare(void *options)
{
    tg_comparison *comparison;
    tg_status status = tg_compare(&comparison, "out", options);
    tg_comparison_free(comparison);
    return status;
}

static void time_eggs(int cases, int algorithms)
{
    const char *truth = text_of("%d/truth", cases);
    g_autoptr(GString) line = g_string_new(NULL);
    tg_algorithm list[10];
    write_eggs(truth, cases, 0, 0);
    for (int a = 0; a < algorithms; a++) {
        list[a] = (tg_algorithm){text_of("a%d", a), text_of("%d/a%d", cases, a)};
        write_eggs(list[a].folder, cases, 0.2 * a - 0.5, 1.2 - 0.15 * a);
        g_string_append_printf(line, " --algorithm %s=%s", list[a].name, list[a].folder);
    }
    time_line(text_of("%d cases by %d algorithms", cases, algorithms),
              "tomogauge compare --reference %s%s --out out", truth, line->str);
    print_message("report.html: %.1f MB\n", (double)strlen(read_text("out/report.html")) / 1e6);
    tg_compare_options options;
    tg_compare_options_init(&options);
    options.reference = truth;
    options.algorithms = list;
    options.algorithm_count = algorithms;
    if (cases < 100)
        time_call("tg_compare", compare, &options);
}

TEST(small)
{
    time_eggs(5, 2);
}
TEST(usual)
{
    time_eggs(50, 3);
}
TEST(large)
{
    time_eggs(500, 10);
}

TEST(real_organs_beside_simpleitk)
{
    const char *data = real_data("shapes/headneck-2-raters");
    const char *line = text_of("tomogauge compare --reference '%s/oncologist' --algorithm "
                               "'rater=%s/radiographer' --every-label --out out",
                               data, data);
    run ours = time_line("metrics of 35 cases by 8 organs", "%s --no-regions", line);
    time_peer("SimpleITK", ours, "compare_peer.py '%s/oncologist' '%s/radiographer'", data, data);
    time_peer("SimpleITK, cropped to each organ", ours,
              "compare_peer.py '%s/oncologist' '%s/radiographer' --crop", data, data);
    time_line("with regions", "%s", line);
}

RUN_TESTS(cmocka_unit_test(small), cmocka_unit_test(usual), cmocka_unit_test(large),
          cmocka_unit_test(real_organs_beside_simpleitk))
