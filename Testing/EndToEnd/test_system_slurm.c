/* A one-node Slurm cluster, started by the test. */
#include "lab.h"

#include <signal.h>

static void start_cluster(GPid servers[3])
{
    const char *tools[] = {"munged", "slurmctld", "slurmd", "sbatch"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        need_tool(tools[i]);
    enter_private_network();
    g_autofree char *here = g_get_current_dir();
    assert_exits(0, "mungekey --create --keyfile=munge.key");
    servers[0] = start_line("munge.log",
                            "munged --foreground --force --socket=%s/munge --key-file=munge.key "
                            "--pid-file=munge.pid --seed-file=munge.seed",
                            here);
    g_autoptr(GString) settings = g_string_new(
        "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmUser=@USER\nSlurmdUser=@USER\n"
        "AuthInfo=socket=@HERE/munge\nStateSaveLocation=@HERE/state\nSlurmdSpoolDir=@HERE/spool\n"
        "SlurmctldPidFile=@HERE/slurmctld.pid\nSlurmdPidFile=@HERE/slurmd.pid\nPlugStackConfig=/"
        "dev/null\n"
        "ProctrackType=proctrack/linuxproc\nMailProg=/bin/true\nSelectType=select/cons_tres\n"
        "SelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\n"
        "SchedulerParameters=batch_sched_delay=0,sched_interval=1\n"
        "NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000\nPartitionName=lab "
        "Nodes=localhost\n");
    g_string_replace(settings, "@USER", g_get_user_name(), 0);
    g_string_replace(settings, "@HERE", here, 0);
    write_text("slurm.conf", settings->str);
    assert_exits(0, "mkdir state spool");
    g_setenv("SLURM_CONF", text_of("%s/slurm.conf", here), true);
    wait_until(exists("munge"));
    servers[1] = start_line("slurmctld.log", "slurmctld -D");
    wait_until(run_line("scontrol ping").status == 0);
    servers[2] = start_line("slurmd.log", "slurmd -D");
    wait_until(strstr(run_line("sinfo --noheader --format=%%T").out, "idle"));
}

#define BATCH "tomogauge batch jobs.csv --methods refined --tolerance 0.9 "

TEST(a_cluster_gives_the_numbers_of_a_local_run)
{
    GPid servers[3];
    start_cluster(servers);
    simulate_block("one", 0);
    simulate_block("two $HOME", 0.1);
    write_text("jobs.csv",
               "name,scan,reference,classes\none,one/dicom,one/reference.stl\n"
               "it's two,two $HOME/dicom,one/reference.stl\n"
               "lost,nowhere,one/reference.stl\nwrong,one/dicom,one/reference.stl,99\n");
    assert_exits(1, BATCH "--out local");

    /* There is no default partition, so only the user's option gets a job accepted. */
    assert_contains(assert_exits(1, BATCH "--out 'on $cluster' --slurm").err, "partition");
    run ran =
        assert_exits(0, BATCH "--out 'on $cluster' --slurm --jobs 2 -- --partition=lab --time 5");
    assert_contains(ran.out, "3 of 4 jobs as array");
    write_text("edited.csv", read_text("jobs.csv"));
    write_text("jobs.csv", "edited while the jobs wait");
    const char *jobs = assert_exits(0, "scontrol show job").out;
    assert_contains(jobs, "Dependency=afterany:");
    assert_contains(jobs, "MinMemoryNode=300M");
    assert_contains(jobs, "TimeLimit=00:05:00");
    wait_until(!*run_line("squeue --noheader").out);
    assert_string_equal(read_text("on $cluster/summary.csv"), read_text("local/summary.csv"));
    assert_true(json_equal(json_at(read_json("on $cluster/it's two/results.json"), "methods"),
                           json_at(read_json("local/it's two/results.json"), "methods")));

    write_text("jobs.csv", read_text("edited.csv"));
    assert_contains(assert_exits(0, BATCH "--out 'on $cluster' --slurm -- -p lab").out,
                    "1 of 4 jobs");
    wait_until(!*run_line("squeue --noheader").out);
    for (int i = 2; i >= 0; i--)
        stop_process(servers[i], SIGTERM);
}

RUN_TESTS(cmocka_unit_test(a_cluster_gives_the_numbers_of_a_local_run))
