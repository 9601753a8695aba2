#include "browser.h"
#include "designs.h"

#define HOSTILE "<img src=x onerror=alert(1)>&amp;"

TEST(the_report_works_with_and_without_webgl)
{
    assert_exits(0, "tomogauge phantom face --width 128 --holder --offset 0.1 --out 'Ward 7 Doe'");
    assert_exits(0, "cp 'Ward 7 Doe/reference.stl' '" HOSTILE ".stl'");
    assert_exits(3, "tomogauge evaluate 'Ward 7 Doe/dicom' --reference '" HOSTILE
                    ".stl' --title '</title>" HOSTILE "' "
                    "--tolerance 0.02 --budget --out r");
    const char *html = read_text("r/report.html");
    assert_between(strlen(html), 1e6, 10e6);
    assert_null(strstr(html, "7 Doe"));
    assert_null(strstr(read_text("r/results.json"), "7 Doe"));
    assert_in_browser("r/report.html", "evaluate.js");
    assert_in_browser_with("r/report.html", "evaluate_still.js", "--disable-3d-apis");
    assert_contains(read_text("report.pdf"), "%PDF");
}

TEST(the_report_leads_to_each_fault_and_prints_a_certificate)
{
    g_autoptr(tg_mesh) drawn = gauge_block((gauge_faults){0}, 96);
    g_autoptr(tg_mesh) made = gauge_block((gauge_faults){.bore_mm = -0.5}, 96);
    cut_away(&made, sphere_mesh(tg__vec_of(5, 15, 4), 1, 2));
    assert_ok(tg_mesh_write(drawn, "drawn.stl"));
    assert_ok(tg_mesh_write(made, "made.stl"));
    write_text("plan.csv", "name,characteristic,feature,lower,upper\n"
                           "bore,diameter,cylinder2,-0.1,0.1\nhole,diameter,cylinder1,-0.2,0.2\n");
    assert_exits(0, "tomogauge phantom made.stl --width 160 --out scan");
    assert_exits(
        3, "tomogauge evaluate scan/dicom --reference drawn.stl --tolerance 0.2 --plan plan.csv "
           "--methods refined --part 'Guide 7' --job J-2041 --printer 'Form 3B' "
           "--part-material Resin --operator 'A. Tech' --out guide");
    assert_in_browser("guide/report.html", "evaluate_findings.js");
}

RUN_TESTS(cmocka_unit_test(the_report_works_with_and_without_webgl),
          cmocka_unit_test(the_report_leads_to_each_fault_and_prints_a_certificate))
