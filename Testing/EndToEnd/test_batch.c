/* Where only the scheduling is tested, a script stands in for the program. It copies one real
 * job's results, and so takes no time. */
#include "IO/Tables/csv.h"
#include "lab.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <unistd.h>

static const char *summary_cell(const char *folder, size_t row, const char *column)
{
    g_autoptr(tg__csv) table = NULL;
    assert_ok(
        tg__csv_read(&table, text_of("%s/summary.csv", folder), (const char *[]){"name", NULL}));
    return text_of("%s", tg__csv_cell(table, row, tg__csv_column(table, column)));
}

TEST(jobs_are_evaluated_and_a_bad_one_is_recorded)
{
    simulate_block("Doe Jane/part", 0.1);
    write_text("Doe Jane/jobs.csv",
               "\xef\xbb\xbfWeek 7;;;\r\nName;Scan;Reference;Tolerance (mm);Largest;Shift\r\n"
               "loose;part\\dicom;part/reference.stl;0,9;yes;A\r\n;;;\r\n"
               "=1+1 <b>;part/dicom;part/reference.stl;0,02;no;B\r\n"
               "lost;part/Doe Jane;part/reference.stl\r\n"
               "wrong;part/dicom;part/reference.stl;-1\r\n"
               "../out;part/dicom;part/reference.stl\r\n");
    run ran =
        assert_exits(1, "tomogauge batch 'Doe Jane/jobs.csv' --methods refined,otsu --out real");
    assert_contains(ran.out, "2 of 5 jobs done");
    assert_contains(ran.err, "'shift' is no option");
    assert_string_equal(summary_cell("real", 0, "verdict"), "pass");
    assert_string_equal(summary_cell("real", 1, "verdict"), "fail");
    assert_string_equal(summary_cell("real", 1, "name"), "'=1+1 <b>");
    assert_contains(summary_cell("real", 2, "message"), "scan: cannot be read");
    assert_contains(summary_cell("real", 3, "message"), "tolerance");
    assert_contains(summary_cell("real", 4, "message"), "row 8: the name cannot be");
    json_t *own = read_json("real/loose/results.json");
    assert_near(number_at(own, "provenance.settings.largest_only"), 1, 0);
    assert_near(g_ascii_strtod(summary_cell("real", 0, "dice"), NULL),
                number_at(own, "methods.refined.voxel.dice"), 1e-6);
    assert_contains(read_text("real/report.html"), "href=\"./loose/report.html\"");
    assert_null(strstr(read_text("real/report.html"), "1+1 <b>"));
    assert_exits(1, "grep -rl 'Doe Jane' real");
    assert_contains(
        assert_exits(1, "tomogauge batch 'Doe Jane/jobs.csv' --methods refined,otsu --out real")
            .out,
        "2 by an earlier run");
}

/* A job's title is a shell command for the stand-in to run first. */
static tg_batch_options stand_in(void)
{
    if (!exists("real"))
        jobs_are_evaluated_and_a_bad_one_is_recorded(NULL);
    if (!exists("help")) {
        write_text("help", assert_exits(0, "tomogauge evaluate --help").out);
        assert_exits(0, "cp -r 'Doe Jane/part' part");
    }
    write_text("stand-in", "#!/bin/sh\n[ \"$2\" = --help ] && exec cat help\n"
                           "for word; do case $word in --out=*) out=${word#*=};; --title=*) "
                           "first=${word#*=};; esac; done\n"
                           "echo \"start ${out##*/} $*\" >> log\neval \"$first\"\n"
                           "mkdir -p \"$out\" && cp -r real/loose/. \"$out\"\necho end >> log\n");
    g_chmod("stand-in", 0755);
    write_text("log", "");
    tg_set_threads(2);
    static const char *const DEFAULTS[] = {"reference=part/reference.stl", NULL};
    return (tg_batch_options){TG_BATCH_OPTIONS_VERSION, "./stand-in", .defaults = DEFAULTS};
}

static tg_batch_counts run_rows(const char *rows, const char *folder,
                                const tg_batch_options *options)
{
    tg_batch_counts counts;
    write_text("jobs.csv", text_of("name,scan,title,tolerance\n%s", rows));
    assert_ok(tg_batch_run(&counts, "jobs.csv", folder, options));
    return counts;
}

TEST(a_crash_is_recorded_and_tried_again)
{
    tg_batch_options options = stand_in();
    const char *rows = "a,part/dicom\nb,part/dicom,[ -e mended ] || kill -SEGV $$\nc,part/dicom\n";
    assert_int_equal(run_rows(rows, "crash", &options).errors, 1);
    assert_contains(summary_cell("crash", 1, "message"), "crashed");
    assert_string_equal(summary_cell("crash", 2, "status"), "done");
    write_text("mended", "");
    tg_batch_counts again = run_rows(rows, "crash", &options);
    assert_int_equal(again.errors, 0);
    assert_int_equal(again.kept, 2);
}

TEST(only_what_changed_is_run_again)
{
    tg_batch_options options = stand_in();
    assert_exits(0, "cp -r part/dicom copy");
    const char *rows = "a,part/dicom,,1\nb,copy,,1\n";
    assert_int_equal(run_rows(rows, "again", &options).kept, 0);
    assert_exits(0, "touch copy/slice_0003.dcm copy/Thumbs.db");
    assert_int_equal(run_rows(rows, "again", &options).kept, 2);
    /* One pixel changes, and neither the size nor the time of its file. */
    assert_exits(0, "sh -c 'cp -p copy/slice_0003.dcm then; printf ab | dd of=copy/slice_0003.dcm "
                    "bs=1 seek=3000 conv=notrunc; "
                    "touch -r then copy/slice_0003.dcm'");
    assert_int_equal(run_rows(rows, "again", &options).kept, 1);
    rows = "b,copy,,1.0\na,part/dicom,,2\n";
    assert_int_equal(run_rows(rows, "again", &options).kept, 1);
    g_unlink("again/a/report.html");
    write_text("again/b/results.json", "{\"methods\": {");
    assert_int_equal(run_rows(rows, "again", &options).kept, 0);

    g_rename("copy", "archived");
    assert_int_equal(run_rows(rows, "again", &options).errors, 1);
    g_rename("archived", "copy");
    assert_int_equal(run_rows(rows, "again", &options).kept, 2);
    assert_int_equal(run_rows("a,part/dicom,exit 1\n", "again", &options).errors, 1);
    assert_false(exists("again/a/results.json"));
}

TEST(jobs_run_side_by_side_within_the_memory)
{
    tg_batch_options options = stand_in();
    const char *both =
        "timeout 20 sh -c 'until [ $(grep -c start log) = 2 ]; do sleep 0.01; done' || exit";
    assert_int_equal(
        run_rows(text_of("a,part/dicom,%s\nb,part/dicom,%s\n", both, both), "wide", &options)
            .errors,
        0);
    assert_null(strstr(read_text("log"), "--threads=2"));
    write_text("log", "");
    options.memory_mb = 200;
    run_rows("a,part/dicom,sleep 0.1\nb,part/dicom,sleep 0.1\n", "narrow", &options);
    assert_contains(read_text("log"), "--threads=2 --quiet\nend\nstart");
    assert_null(strstr(read_text("log"), "--memory"));
    options.memory_mb = 100;
    run_rows("a,part/dicom,true\n", "held", &options);
    assert_contains(read_text("log"), "--memory=300M");
}

static bool until_started(const char *stage, double fraction G_GNUC_UNUSED,
                          void *payload G_GNUC_UNUSED)
{
    return !strstr(stage, "jobs") || !strstr(read_text("log"), "sleep");
}

TEST(a_cancel_ends_the_workers)
{
    tg_batch_options options = stand_in();
    tg_batch_counts counts;
    write_text("jobs.csv", "name,scan,title\na,part/dicom,exec sleep 500\nb,part/dicom,exec sleep "
                           "500\nc,part/dicom\n");
    tg_set_progress(until_started, NULL);
    assert_int_equal(tg_batch_run(&counts, "jobs.csv", "cancelled", &options), TG_CANCELLED);
    tg_set_progress(NULL, NULL);
    assert_null(strstr(read_text("log"), "end"));
}

static bool is_running(const char *process)
{
    g_autofree char *status = NULL;
    return g_file_get_contents(text_of("/proc/%d/stat", atoi(process)), &status, NULL, NULL) &&
           !strstr(status, ") Z");
}

TEST(workers_die_with_their_parent)
{
    tg_batch_options options = stand_in();
    tg_batch_counts counts;
    write_text("jobs.csv",
               "name,scan,title\na,part/dicom,echo $$ > new; mv new worker; exec sleep 500\n");
    GPid parent = fork();
    if (parent == 0)
        _exit(tg_batch_run(&counts, "jobs.csv", "orphans", &options));
    wait_until(exists("worker"));
    assert_fails(tg_batch_run(&counts, "jobs.csv", "orphans", &options), TG_ERROR_OUTPUT,
                 "another batch");
    assert_true(is_running(read_text("worker")));
    stop_process(parent, SIGKILL);
    wait_until(!is_running(read_text("worker")));
}

TEST(a_full_disk_is_survived)
{
    stand_in();
    write_text("jobs.csv", "name,scan,reference,methods\na,part/dicom,part/reference.stl,otsu\n");
    assert_contains(
        assert_exits(1, "prlimit --fsize=20000 '%s' batch jobs.csv --out full", TEST_PROGRAM).err,
        "room");
    assert_false(exists("full/a/results.json"));
    write_text("full/.tomogauge-partial-left/report.html", "");
    assert_exits(0, "tomogauge batch jobs.csv --out full");
    assert_false(exists("full/.tomogauge-partial-left"));
}

TEST(a_faulty_table_is_refused_before_any_work)
{
    const char *tables[][2] = {{"name,scan,tolerence\na,b,1\n", "name it 'tolerance'"},
                               {"name,scan\na,b\nA,c\n", "row 3 repeats the name"},
                               {"name,scan\n", "has 0 jobs"},
                               {"part,folder\na,b\n", "name, scan and reference"}};
    tg_batch_options options = stand_in();
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        tg_batch_counts counts;
        write_text("jobs.csv", tables[i][0]);
        assert_fails(tg_batch_run(&counts, "jobs.csv", "refused", &options), TG_ERROR_INPUT,
                     tables[i][1]);
        assert_false(exists("refused"));
    }
}

TEST(slurm_is_asked_for_the_estimate_unless_it_refuses_that)
{
    simulate_block("small/part", 0.1);
    write_text("small/jobs.csv", "name,scan,reference\na,part/dicom,part/reference.stl\n");
    write_text(
        "small/bin/sbatch",
        "#!/bin/sh\ncase \"$*\" in *--mem=300M*) echo asked >>small/log; exit 1;; esac\necho 12\n");
    assert_int_equal(g_chmod("small/bin/sbatch", 0755), 0);
    run sent = assert_exits(0, "env PATH=small/bin " TEST_PROGRAM
                               " batch small/jobs.csv --slurm --out small/out");
    assert_contains(sent.out, "array 12");
    assert_string_equal(read_text("small/log"), "asked\n");
}

TEST(a_banner_does_not_hide_the_number_of_a_submitted_job)
{
    simulate_block("site/part", 0.1);
    write_text("site/jobs.csv", "name,scan,reference\na,part/dicom,part/reference.stl\n");
    write_text("site/bin/sbatch", "#!/bin/sh\necho '3 nodes are down'\necho '4711;cluster'\n");
    assert_int_equal(g_chmod("site/bin/sbatch", 0755), 0);
    assert_contains(assert_exits(0, "env PATH=site/bin " TEST_PROGRAM
                                    " batch site/jobs.csv --slurm --out site/out")
                        .out,
                    "4711");
}

RUN_TESTS(cmocka_unit_test(slurm_is_asked_for_the_estimate_unless_it_refuses_that),
          cmocka_unit_test(a_banner_does_not_hide_the_number_of_a_submitted_job),
          cmocka_unit_test(jobs_are_evaluated_and_a_bad_one_is_recorded),
          cmocka_unit_test(a_crash_is_recorded_and_tried_again),
          cmocka_unit_test(only_what_changed_is_run_again),
          cmocka_unit_test(jobs_run_side_by_side_within_the_memory),
          cmocka_unit_test(a_cancel_ends_the_workers),
          cmocka_unit_test(workers_die_with_their_parent),
          cmocka_unit_test(a_full_disk_is_survived),
          cmocka_unit_test(a_faulty_table_is_refused_before_any_work))
