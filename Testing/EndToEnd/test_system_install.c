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

TEST(the_library_exports_what_its_headers_declare)
{
    const char *declared =
        assert_exits(0, "grep -rhoE '\\btg_[a-z0-9_]+\\(' '%s/Source/include'", TEST_SOURCE_DIR)
            .out;
    const char *exported =
        assert_exits(0, "nm -D --defined-only -j '%s/lib/libtomogauge.so'", TEST_BUILD_DIR).out;
    g_auto(GStrv) symbols = g_strsplit(exported, "\n", -1),
                  functions = g_strsplit(declared, "(\n", -1);
    assert_between(g_strv_length(symbols), 50, 1000);
    for (char **symbol = symbols; **symbol; symbol++)
        require(g_strv_contains((const char *const *)functions, *symbol), "%s is exported",
                *symbol);
    for (char **function = functions; **function; function++)
        require(g_strv_contains((const char *const *)symbols, *function), "%s is missing",
                *function);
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
          cmocka_unit_test(the_library_exports_what_its_headers_declare),
          cmocka_unit_test(the_tarball_runs_the_main_job),
          cmocka_unit_test(the_debian_package_names_its_dependencies_and_runs_the_main_job))
