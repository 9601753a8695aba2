#include "lab.h"

static const char *completions(const char *words, int place)
{
    return assert_exits(0,
                        "bash -c 'source moved/share/bash-completion/completions/tomogauge; "
                        "COMP_WORDS=(tomogauge %s); "
                        "COMP_CWORD=%d; _tomogauge moved/bin/tomogauge; echo ${COMPREPLY[*]}'",
                        words, place)
        .out;
}

TEST(an_installation_can_be_moved_and_has_its_help)
{
    assert_exits(0, "cmake --install '%s' --prefix installed", TEST_BUILD_DIR);
    assert_exits(0, "mv installed moved");
    check_installation("moved");
    run page = assert_exits(
        0, "env MANWIDTH=200 man --warnings --local-file moved/share/man/man1/tomogauge.1");
    assert_contains(page.out, "--tolerance=MM");
    assert_contains(page.out, "reconstruct fit");
    assert_string_equal(page.err, "");
    assert_string_equal(completions("ev", 1), "evaluate\n");
    assert_string_equal(completions("reconstruct f", 2), "fit\n");
    assert_string_equal(completions("evaluate scan --tol", 3), "--tolerance\n");
}

TEST(a_missing_module_fails_only_what_needs_it)
{
    assert_exits(0, "cmake --install '%s' --prefix broken", TEST_BUILD_DIR);
    assert_exits(0, "tomogauge phantom sphere --width 32 --out p");
    assert_exits(0, "sh -c 'rm broken/lib*/tomogauge-*/ITK.so'");
    assert_exits(0, "broken/bin/tomogauge info p/dicom");
    run ran = assert_exits(1, "broken/bin/tomogauge convert p/dicom scan.nrrd");
    assert_contains(ran.err, "ITK cannot be loaded");
    assert_contains(ran.err, "install Tomogauge again");
    assert_false(exists("scan.nrrd"));
}

TEST(the_tarball_runs_the_main_job)
{
    assert_exits(0, "cpack -G TGZ --config '%s/CPackConfig.cmake'", TEST_BUILD_DIR);
    assert_exits(0, "sh -c 'mkdir tarball && tar -xf *.tar.gz -C tarball --strip-components=1'");
    check_installation("tarball");
}

TEST(the_debian_package_names_its_dependencies_and_runs_the_main_job)
{
    if (!exists("/usr/bin/dpkg-shlibdeps") || g_getenv("CONDA_PREFIX"))
        skip();
    assert_exits(0, "cpack -G DEB --config '%s/CPackConfig.cmake'", TEST_BUILD_DIR);
    assert_exits(0, "sh -c 'mv *.deb package.deb'");
    assert_contains(assert_exits(0, "dpkg-deb --field package.deb Depends").out, "libglib2.0");
    assert_contains(assert_exits(0, "apt-get install --simulate --reinstall ./package.deb").out,
                    "Inst tomogauge");
    assert_exits(0, "dpkg-deb --extract package.deb root");
    check_installation("root/usr");
}

RUN_TESTS(cmocka_unit_test(an_installation_can_be_moved_and_has_its_help),
          cmocka_unit_test(a_missing_module_fails_only_what_needs_it),
          cmocka_unit_test(the_tarball_runs_the_main_job),
          cmocka_unit_test(the_debian_package_names_its_dependencies_and_runs_the_main_job))
