#include "testing.h"

#include <unistd.h>

static void write_folder(const char *folder, const char *name, bool commit)
{
    g_autoptr(tg__output) output = NULL;
    assert_ok(tg__output_folder(&output, folder, "test"));
    assert_ok(tg__write_bytes(tg__output_path(output, name), "new", 3));
    assert_false(exists(text_of("%s/%s", folder, name)));
    if (commit)
        assert_ok(tg__output_commit(output));
}

TEST(an_abandoned_output_leaves_nothing)
{
    write_folder("a/b/c", "results.json", false);
    assert_string_equal(run_line("ls -A").out, "");
}

TEST(a_rerun_replaces_its_own_files_and_no_others)
{
    write_folder("deep/out", "masks/first.nrrd", true);
    write_text("deep/out/notes.txt", "mine");
    write_folder("deep/out", "second.csv", true);
    assert_string_equal(read_text("deep/out/second.csv"), "new");
    assert_string_equal(read_text("deep/out/notes.txt"), "mine");
    assert_false(exists("deep/out/masks/first.nrrd"));
}

TEST(another_kind_of_output_loses_nothing)
{
    write_folder("both", "scan.nrrd", true);
    g_autoptr(tg__output) other = NULL, refused = NULL;
    assert_ok(tg__output_folder(&other, "both", "other"));
    assert_ok(tg__write_bytes(tg__output_path(other, "results.json"), "kept", 4));
    assert_ok(tg__output_commit(other));
    assert_string_equal(read_text("both/scan.nrrd"), "new");
    assert_fails(tg__output_folder(&refused, "both", "test"), TG_ERROR_OUTPUT,
                 "holds the results of other");
    assert_string_equal(read_text("both/results.json"), "kept");
}

TEST(a_doctored_list_cannot_delete_outside_its_folder)
{
    write_text("precious/file", "mine");
    write_text("out/.tomogauge-files-test", "../precious/file\nlink/file\n");
    assert_int_equal(symlink("../precious", "out/link"), 0);
    write_folder("out", "results.json", true);
    assert_string_equal(read_text("precious/file"), "mine");
}

TEST(a_file_in_the_way_is_named)
{
    tg__output *output;
    write_text("taken", "mine");
    assert_fails(tg__output_folder(&output, "taken", "test"), TG_ERROR_OUTPUT,
                 "taken: cannot be written");
}

RUN_TESTS(cmocka_unit_test(an_abandoned_output_leaves_nothing),
          cmocka_unit_test(a_rerun_replaces_its_own_files_and_no_others),
          cmocka_unit_test(another_kind_of_output_loses_nothing),
          cmocka_unit_test(a_doctored_list_cannot_delete_outside_its_folder),
          cmocka_unit_test(a_file_in_the_way_is_named))
