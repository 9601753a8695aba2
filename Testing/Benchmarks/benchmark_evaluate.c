#include "benchmark.h"
#include "solids.h"

#define EVALUATE "tomogauge evaluate p/dicom --reference p/reference.stl --out r "
#define THREE_METHODS "--methods otsu,gmm,region-growing"

static void print_stages(void)
{
    const char *stage;
    json_t *seconds, *stages = json_at(read_json("r/results.json"), "seconds");
    json_object_foreach(stages, stage, seconds)
        print_message("    %-54s %8.3f s\n", stage, json_number_value(seconds));
}

static tg_status evaluate_in_memory(void *payload)
{
    const scanned *s = payload;
    tg_evaluation *evaluation;
    tg_status status = tg_evaluate(&evaluation, s->scan, s->part, NULL);
    tg_evaluation_free(evaluation);
    return status;
}

TEST(small)
{
    time_line("phantom, 128 wide", "tomogauge phantom face --width 128 --seed 21 --out p");
    run ours = time_line("evaluate, three methods", EVALUATE THREE_METHODS);
    time_peer("  peer", ours, "stages.py evaluate p/dicom p/reference.stl");
}

TEST(usual)
{
    const char *const shapes[] = {"sphere", "face", "aneurysm"};
    for (int i = 0; i < 3; i++) {
        time_line(text_of("phantom %s, 512 wide", shapes[i]),
                  "tomogauge phantom %s --width 512 --seed 22 --out p", shapes[i]);
        run three = time_line("evaluate, three methods", EVALUATE THREE_METHODS);
        print_stages();
        time_peer("  peer", three, "stages.py evaluate p/dicom p/reference.stl");
        print_message("four methods take %.2f times that\n",
                      time_line("evaluate, four methods", EVALUATE).seconds / three.seconds);
    }
    time_line("evaluate with the budget", EVALUATE "--budget");
    g_auto(scanned) s = {0};
    assert_ok(tg_volume_read(&s.scan, "p/dicom", NULL));
    assert_ok(tg_mesh_read(&s.part, "p/reference.stl", NULL));
    time_call("tg_evaluate, four methods", evaluate_in_memory, &s);
}

TEST(stages)
{
    assert_exits(0, "tomogauge phantom face --width 512 --seed 23 --out p");
    assert_exits(0, "tomogauge segment p/dicom --out refined.nrrd");
    const char *const lines[][2] = {
        {"segment p/dicom --method otsu --out otsu.nrrd", "segment p/dicom peer.nrrd"},
        {"mesh p/dicom --method otsu --out otsu.stl", "mesh p/dicom peer.stl"},
        {"align otsu.stl --reference p/reference.stl --out pose.tfm",
         "align otsu.stl p/reference.stl"},
        {"metrics refined.nrrd otsu.nrrd", "metrics refined.nrrd otsu.nrrd"}};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        run ours = time_line(lines[i][0], "tomogauge %s", lines[i][0]);
        time_peer("  peer", ours, "stages.py %s", lines[i][1]);
        if (g_str_has_prefix(lines[i][0], "metrics"))
            time_other_program("  plastimatch", ours,
                               "plastimatch dice --all refined.nrrd otsu.nrrd");
    }
}

TEST(awkward)
{
    assert_exits(0, "tomogauge phantom aneurysm --width 512 --seed 24 --holder --padding --out p");
    time_line("on a bed, padded", EVALUATE);
    assert_exits(0, "tomogauge phantom face --width 512 --seed 24 --noise 280 --out p");
    time_line("millions of specks", EVALUATE);

    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(25, 18, 12)), face = NULL,
                       fine = NULL;
    assert_ok(tg_phantom_shape_mesh(&face, TG_PHANTOM_FACE));
    assert_ok(tg__mesh_refine(&fine, face, 0.026));
    const tg_mesh *references[] = {box, fine};
    for (int i = 0; i < 2; i++) {
        assert_ok(tg_mesh_write(references[i], "part.ply"));
        assert_exits(0, "tomogauge phantom part.ply --width 512 --voxel 0.09 --seed 24 --out p");
        time_line(text_of("a reference of %zu triangles", references[i]->triangle_count), EVALUATE);
        print_stages();
    }
}

TEST(large)
{
    /* 1168 x 1168 x 974 is as many voxels as 1100 cubed. */
    time_line("phantom, 1168 wide", "tomogauge phantom aneurysm --width 1168 --seed 25 --out p");
    run ran = time_line("evaluate, four methods", EVALUATE);
    print_stages();
    double voxels = 1168.0 * 1168 * 974;
    print_message("%.1f ns a voxel, in %.2f times the voxels' memory\n", 1e9 * ran.seconds / voxels,
                  ran.peak_mb * 0x1p20 / (2 * voxels));
}

RUN_TESTS(cmocka_unit_test(small), cmocka_unit_test(usual), cmocka_unit_test(stages),
          cmocka_unit_test(awkward), cmocka_unit_test(large))
