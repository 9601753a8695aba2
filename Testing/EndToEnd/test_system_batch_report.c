#include "browser.h"
#include "lab.h"

static void write_batch(void)
{
    if (exists("out"))
        return;
    simulate_block("good", 0);
    simulate_block("thick", 0.3);
    g_autoptr(GString) jobs = g_string_new("name,scan,tolerance\n"
                                           "lost,nowhere,1\n"
                                           "=50% #1 & <b>,thick/dicom,0.15\n"
                                           "too-fine,good/dicom,0.001\n");
    for (int n = 3; n <= 17; n++)
        g_string_append_printf(jobs, "a-part-with-a-rather-long-name-%d,good/dicom,%d\n", n, n);
    write_text("jobs.csv", jobs->str);
    assert_exits(1, "tomogauge batch jobs.csv --reference good/reference.stl --methods refined "
                    "--out out");
}

TEST(the_index_leads_to_each_part_and_back)
{
    write_batch();
    assert_in_browser("out/report.html", "batch.js");
}

TEST(and_so_it_does_in_firefox)
{
    write_batch();
    g_setenv("TOMOGAUGE_BROWSER", "firefox", true);
    assert_in_browser("out/report.html", "batch.js");
}

RUN_TESTS(cmocka_unit_test(the_index_leads_to_each_part_and_back),
          cmocka_unit_test(and_so_it_does_in_firefox))
