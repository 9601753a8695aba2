/* What is committed is enough to build and install. */
#include "lab.h"

TEST(a_clone_installs_and_then_needs_no_checkout)
{
    if (!exists(TEST_SOURCE_DIR "/.git") || !g_str_has_prefix(TEST_BUILD_DIR, TEST_SOURCE_DIR) ||
        g_getenv("CONDA_PREFIX"))
        skip();
    assert_exits(0, "git clone --depth 1 'file://%s' clone", TEST_SOURCE_DIR);
    /* Unoptimised, to be quick. */
    assert_exits(
        0, "cmake -S clone -B clone/build -G Ninja -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF");
    assert_exits(0, "cmake --build clone/build");
    assert_exits(0, "cmake --install clone/build --prefix installed");
    assert_exits(0, "rm -rf clone");
    check_installation("installed");
}

RUN_TESTS(cmocka_unit_test(a_clone_installs_and_then_needs_no_checkout))
