#include "IO/files.h"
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

TEST(a_file_that_is_the_users_own_is_kept)
{
    write_text("mine/reference.stl", "my design");
    assert_contains(assert_exits(1, "tomogauge phantom sphere --width 24 --out mine").err,
                    "reference.stl: it is not from an earlier run");
    assert_string_equal(read_text("mine/reference.stl"), "my design");
    assert_string_equal(run_line("ls -A mine").out, "reference.stl\n");
}

static void assert_input_kept(const char *input, const char *command)
{
    tg__hash before, after;
    assert_ok(tg__hash_file(&before, input));
    assert_contains(assert_exits(1, "tomogauge %s", command).err, "it is an input");
    assert_ok(tg__hash_file(&after, input));
    assert_string_equal(before.text, after.text);
}

TEST(no_command_replaces_its_input)
{
    assert_exits(0, "tomogauge phantom sphere --width 24 --out p");
    assert_exits(0, "tomogauge convert p/dicom k.mhd");
    assert_exits(0, "tomogauge convert p/dicom scans/a.nrrd");
    assert_exits(0, "tomogauge segment k.mhd --method otsu --out labels.nrrd");
    assert_exits(0, "tomogauge classify train k.mhd labels.nrrd --learner bayes --out m.model");
    assert_int_equal(symlink("scans", "linked") | link("scans/a.nrrd", "hard.nrrd"), 0);
    assert_input_kept("k.raw", "segment k.mhd --out k.nhdr");
    assert_input_kept("scans/a.nrrd", "segment linked/a.nrrd --out scans/../scans/a.nrrd");
    assert_input_kept("hard.nrrd", "convert scans/a.nrrd hard.nrrd");
    assert_input_kept("scans/a.nrrd", "classify apply m.model scans/a.nrrd --out scans");
    assert_input_kept("labels.nrrd", "classify train k.mhd labels.nrrd --out labels.nrrd");
    assert_input_kept("m.model", "render k.mhd --transfer m.model --out m.model");
    assert_input_kept("p/dicom/slice_0003.dcm", "render p/dicom --out p/dicom/slice_0003.dcm");
    assert_input_kept("p/reference.stl", "phantom p/reference.stl --out p");
    assert_input_kept(
        "p/reference.stl",
        "align k.mhd --reference p/reference.stl --out a.tfm --moved p/reference.stl");
    assert_contains(assert_exits(1, "tomogauge convert labels.nrrd k.nhdr").err, "k.raw");
}

TEST(a_call_guards_its_own_inputs_and_a_program_may_save_what_it_opened)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(1, 1, 1)), again = NULL;
    g_autoptr(tg__output) output = NULL;
    assert_ok(tg_mesh_write(box, "edited/box.stl"));
    assert_ok(tg__output_folder(&output, "edited", NULL));
    assert_ok(tg_mesh_read(&again, "edited/box.stl", NULL));
    assert_ok(tg__mesh_write(box, tg__output_path(output, "box.stl")));
    assert_fails(tg__output_commit(output), TG_ERROR_OUTPUT, "it is an input");
    assert_ok(tg_mesh_write(again, "edited/box.stl"));
}

TEST(what_a_killed_run_left_is_cleared_and_a_running_one_is_not)
{
    g_autoptr(tg__output) running = NULL;
    write_text("shared/" TG__STAGE_PREFIX "dead00/half.nrrd", "half");
    assert_ok(tg__output_folder(&running, "shared", "first"));
    assert_false(exists("shared/" TG__STAGE_PREFIX "dead00"));
    assert_ok(tg__write_bytes(tg__output_path(running, "slow.csv"), "slow", 4));
    write_folder("shared", "quick.csv", true);
    assert_ok(tg__output_commit(running));
    assert_string_equal(read_text("shared/slow.csv"), "slow");
}

TEST(a_full_disk_is_one_line_of_ours)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 7, 4);
    g_autoptr(tg_volume) volume = NULL;
    tg_grid grid = tg_grid_make(40, 40, 40, 1);
    assert_ok(tg_volume_new(&volume, &grid, TG_INT16));
    assert_ok(tg_volume_write(volume, "whole.nrrd"));
    assert_ok(tg_mesh_write(sphere, "whole.stl"));
    static const char *const NAMES[] = {"nrrd", "nhdr", "nii", "mha", "mhd", "vtk", "vtp", "ply",
#ifdef TGW_HAS_LIB3MF
                                        "3mf"
#endif
    };
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        run ran = assert_exits(1, "prlimit --fsize=20000 " TEST_PROGRAM " convert whole.%s full.%s",
                               i < 5 ? "nrrd" : "stl", NAMES[i]);
        assert_contains(ran.err, "with room");
        require(g_str_has_prefix(ran.err, "tomogauge: ") && !strchr(ran.err, '\n')[1] && !*ran.out,
                "%s%s", ran.out, ran.err);
        assert_false(exists(text_of("full.%s", NAMES[i])));
    }
}

RUN_TESTS(cmocka_unit_test(an_abandoned_output_leaves_nothing),
          cmocka_unit_test(a_rerun_replaces_its_own_files_and_no_others),
          cmocka_unit_test(another_kind_of_output_loses_nothing),
          cmocka_unit_test(a_doctored_list_cannot_delete_outside_its_folder),
          cmocka_unit_test(a_file_in_the_way_is_named),
          cmocka_unit_test(a_file_that_is_the_users_own_is_kept),
          cmocka_unit_test(no_command_replaces_its_input),
          cmocka_unit_test(a_call_guards_its_own_inputs_and_a_program_may_save_what_it_opened),
          cmocka_unit_test(what_a_killed_run_left_is_cleared_and_a_running_one_is_not),
          cmocka_unit_test(a_full_disk_is_one_line_of_ours))
