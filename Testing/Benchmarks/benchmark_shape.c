#include "benchmark.h"
#include "populations.h"

static tg_status build_pears(void *folder)
{
    return tg_shape_build(NULL, (const char *[]){folder, NULL}, "model", NULL);
}

TEST(simulated_shapes)
{
    write_cuboids("cuboids", 20);
    time_line("20 cuboids", "tomogauge shape build cuboids --out model");
    print_message("  the first mode holds %.2f%%\n",
                  100 * number_at(read_json("model/results.json"), "quality.after.compactness.1"));
    write_pears("few", 5, 4);
    time_call("5 pears, C API", build_pears, "few");
    write_pears("many", 200, 4);
    time_call("200 pears, C API", build_pears, "many");
    write_pears("dense", 1, 7);
    time_line("mapping a pear of 163,842 vertices",
              "tomogauge shape parameterize dense/0.ply --out map.ply");
}

TEST(real_shapes)
{
    const char *labels = real_data("shapes/hippocampus-msd/labels");
    const char *build = text_of("tomogauge shape build '%s' --out model", labels);
    run ours = time_line("60 hippocampi, 642 landmarks", "%s", build);
    print_message("  left-out error %.2f mm\n",
                  number_at(read_json("model/results.json"), "quality.after.generalisation_mm.10"));
    time_peer("template warping", ours, "cohort_peer.py shape '%s' peer.npz", labels);
    const char *python = g_getenv("TOMOGAUGE_PEER_PYTHON");
    if (python)
        print_message(
            "  %s",
            assert_exits(0, "'%s' -B '%s'/Testing/Benchmarks/peers/cohort_peer.py error peer.npz",
                         python, TEST_SOURCE_DIR)
                .out);
    time_line("60 hippocampi, no iterations", "%s --iterations 0", build);
    time_line("60 hippocampi, 2562 landmarks", "%s --landmarks 2562", build);
    time_line("35 mandibles, 642 landmarks", "tomogauge shape build '%s' --out model",
              real_data("shapes/mandible-meshes"));
}

RUN_TESTS(cmocka_unit_test(simulated_shapes), cmocka_unit_test(real_shapes))
