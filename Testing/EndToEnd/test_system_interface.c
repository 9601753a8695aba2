#include "testing.h"

#define HEADERS TEST_SOURCE_DIR "/Source/include"

TEST(each_public_header_stands_alone_as_strict_c_and_cpp)
{
    g_autoptr(GDir) folder = g_dir_open(HEADERS "/tomogauge", 0, NULL);
    const char *umbrella = read_text(HEADERS "/tomogauge/tomogauge.h");
    for (const char *name; (name = g_dir_read_name(folder));) {
        write_text("use.c", text_of("#include <tomogauge/%s>\n", name));
        assert_exits(0, "cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -I '" HEADERS
                        "' use.c");
        assert_exits(0, "c++ -x c++ -pedantic -Wall -Wextra -Werror -fsyntax-only -I '" HEADERS
                        "' use.c");
        if (strcmp(name, "tomogauge.h") != 0)
            assert_contains(umbrella, text_of("/%s\"", name));
    }
}

TEST(the_library_exports_what_the_headers_declare_and_no_more)
{
    const char *declared =
        assert_exits(0, "cc -E -P -I '" HEADERS "' '" HEADERS "/tomogauge/tomogauge.h'").out;
    const char *exported =
        assert_exits(0, "nm -D --defined-only -j '" TEST_BUILD_DIR "/lib/libtomogauge.so'").out;
    g_auto(GStrv) symbols = g_strsplit(exported, "\n", -1);
    for (char **symbol = symbols; *symbol && **symbol; symbol++)
        require(g_str_has_prefix(*symbol, "tg_") && strstr(declared, text_of("%s(", *symbol)),
                "%s is not in a public header", *symbol);
    g_autoptr(GRegex) function = g_regex_new("\\b(tg_\\w+)\\(", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(function, declared, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        require(g_strv_contains((const char *const *)symbols, name),
                "%s is declared but not defined", name);
    }
}

RUN_TESTS(cmocka_unit_test(each_public_header_stands_alone_as_strict_c_and_cpp),
          cmocka_unit_test(the_library_exports_what_the_headers_declare_and_no_more))
