#include "browser.h"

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

RUN_TESTS(cmocka_unit_test(the_report_works_with_and_without_webgl))
