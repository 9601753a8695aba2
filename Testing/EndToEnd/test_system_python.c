/* The Python package: from the build, from the .deb, and by pip. */
#include "cohorts.h"

#define PYTHON TEST_BUILD_DIR "/env-test/bin/python"
#define WITH_PACKAGE                                                                               \
    "env PYTHONDONTWRITEBYTECODE=1 'PYTHONPATH=" TEST_BUILD_DIR "/python' '" PYTHON "'"

static void need_python(void)
{
    if (exists(PYTHON))
        return;
    print_message("Superbuild/setup.sh packages test makes " PYTHON "\n");
    skip();
}

TEST(the_package_does_what_its_own_tests_ask)
{
    need_python();
    assert_exits(0, "tomogauge phantom sphere --width 48 --offset 0.02 --out part");
    write_eggs("truth", 6, 0, 0);
    write_eggs("upper", 6, 2, 0);
    assert_exits(0, WITH_PACKAGE " -m unittest discover -s '" TEST_SOURCE_DIR "/Testing/Python'");
}

TEST(the_example_in_the_manual_prints_what_it_says)
{
    need_python();
    g_auto(GStrv) blocks =
        g_strsplit(read_text(TEST_SOURCE_DIR "/Documentation/python.md"), "```", -1);
    char **example = blocks;
    while (!g_str_has_prefix(*example, "python\n"))
        example++;
    write_text("example.py", *example + strlen("python\n"));
    assert_string_equal(assert_exits(0, WITH_PACKAGE " example.py").out, example[2] + 1);
}

static void assert_measures(const char *environment, const char *library)
{
    write_text("use.py", "import numpy, tomogauge\n"
                         "block = numpy.ones((2, 5, 10), bool)\n"
                         "print(tomogauge.metrics(block, block, spacing=10)['volume']['test_ml'])\n"
                         "print(tomogauge.__file__, open('/proc/self/maps').read())\n");
    const char *out = assert_exits(0, "env %s '" PYTHON "' use.py", environment).out;
    assert_true(g_str_has_prefix(out, "100.0\n"));
    assert_contains(out, library);
    assert_null(strstr(out, TEST_BUILD_DIR "/lib/"));
}

TEST(pip_installs_it_from_git_beside_an_installed_library)
{
    need_python();
    g_autofree char *here = g_get_current_dir();
    assert_exits(0, "cmake --install '" TEST_BUILD_DIR "' --prefix installed");
    assert_exits(0, "sh -c \"mkdir -p clone/Wrapping && cp -r '" TEST_SOURCE_DIR
                    "/Wrapping/Python' clone/Wrapping && cd clone && git init -q && git add . && "
                    "git -c user.name=t -c user.email=t@example.org commit -qm t\"");
    assert_exits(0,
                 "'" PYTHON "' -m pip install --no-index --no-deps --no-build-isolation --target "
                 "site 'git+file://%s/clone#subdirectory=Wrapping/Python'",
                 here);
    assert_true(exists("site/tomogauge/py.typed"));
    assert_measures(text_of("PYTHONPATH=site 'PATH=%s/installed/bin'", here), "/installed/lib");
    run lost = assert_exits(1, "env PYTHONPATH=site TOMOGAUGE_LIBRARY=none '" PYTHON "' use.py");
    assert_contains(lost.err, "install Tomogauge");
}

TEST(the_debian_package_has_it_where_python_looks)
{
    need_python();
    if (!exists("/usr/bin/dpkg-deb") || !exists("/usr/bin/python3") || g_getenv("CONDA_PREFIX"))
        skip();
    assert_exits(0, "cpack -G DEB -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF --config '" TEST_BUILD_DIR
                    "/CPackConfig.cmake'");
    assert_exits(0, "sh -c 'dpkg-deb --extract *.deb root'");
    assert_contains(assert_exits(0, "/usr/bin/python3 -m site").out,
                    "/usr/lib/python3/dist-packages");
    assert_measures("PYTHONPATH=root/usr/lib/python3/dist-packages", "/root/usr/lib");
}

RUN_TESTS(cmocka_unit_test(the_package_does_what_its_own_tests_ask),
          cmocka_unit_test(the_example_in_the_manual_prints_what_it_says),
          cmocka_unit_test(pip_installs_it_from_git_beside_an_installed_library),
          cmocka_unit_test(the_debian_package_has_it_where_python_looks))
