#include "solids.h"

static void write_mask(const char *path, int side, double voxel_mm, bool (*is_bone)(tg__vec at))
{
    tg_grid grid = tg_grid_make(side, side, side, voxel_mm);
    g_autoptr(tg_volume) mask = NULL;
    assert_ok(tg_volume_new(&mask, &grid, TG_UINT8));
    for (int i = 0; i < side * side * side; i++) {
        int x = i % side, y = i / side % side, z = i / (side * side);
        ((uint8_t *)mask->voxels)[i] = is_bone(tg__vec_of(x, y, z));
    }
    assert_ok(tg_volume_write(mask, path));
}

static json_t *analysed(const char *arguments)
{
    assert_exits(0, "tomogauge analyse %s --out out", arguments);
    return read_json("out/results.json");
}

static bool plates(tg__vec at)
{
    return fmod(tg__dot(at, tg__unit(tg__vec_of(0.53, 0.31, 0.79))), 16) < 6;
}

TEST(plates_give_their_figures)
{
    write_mask("plates.nrrd", 64, 0.02, plates);
    json_t *bone = json_at(analysed("plates.nrrd --bone"), "morphometry");
    assert_near(number_at(bone, "volume_fraction"), 0.375, 0.005);
    assert_near(number_at(bone, "thickness_mm"), 0.12, 0.004);
    assert_near(number_at(bone, "separation_mm"), 0.2, 0.008);
    assert_near(number_at(bone, "number_per_mm"), 1 / 0.32, 0.1);
    assert_near(number_at(bone, "surface_density_per_mm") / (2 / 0.12), 1, 0.03);
    assert_between(number_at(bone, "anisotropy"), 0.97, 1);
}

/* Rods of radius 3.2 along all three axes, 16 apart. */
static bool lattice(tg__vec at)
{
    double x = fmod(at.x, 16) - 7.3, y = fmod(at.y, 16) - 7.6, z = fmod(at.z, 16) - 7.4;
    return fmin(hypot(x, y), fmin(hypot(y, z), hypot(z, x))) < 3.2;
}

static bool two_cells(tg__vec at)
{
    return at.x >= 16 && at.x < 48 && at.y >= 16 && at.y < 48 && at.z >= 16 && at.z < 48;
}

/* A cell has one node and three rods, so it adds 2 to the connectivity. */
TEST(a_lattice_gives_the_same_in_every_region)
{
    write_mask("lattice.nrrd", 64, 0.1, lattice);
    write_mask("region.nrrd", 64, 0.1, two_cells);
    json_t *whole = json_at(analysed("lattice.nrrd --bone"), "morphometry");
    assert_near(number_at(whole, "connectivity"), 1 + 2 * 64, 1e-9);
    assert_between(number_at(whole, "anisotropy"), 0, 0.05);
    const char *regions[] = {"--bone-region 1.55,1.55,1.55,4.75,4.75,4.75",
                             "--bone-mask region.nrrd --save-volumes"};
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++) {
        json_t *part = json_at(analysed(text_of("lattice.nrrd %s", regions[i])), "morphometry");
        assert_near(number_at(part, "total_volume_mm3"), pow(3.2, 3), 1e-4);
        assert_near(number_at(part, "connectivity"), 1 + 2 * 8, 1e-9);
        const char *keys[] = {"volume_fraction", "thickness_mm", "separation_mm",
                              "surface_density_per_mm"};
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            assert_near(number_at(part, keys[k]) / number_at(whole, keys[k]), 1, 0.04);
    }
    assert_true(exists("out/thickness.nrrd") && exists("out/separation.nrrd"));
    assert_contains(
        assert_exits(1, "tomogauge analyse lattice.nrrd --bone-region 9,9,9,20,20,20 --out o").err,
        "no bone in the region");
}

static bool ring(tg__vec at)
{
    return hypot(hypot(at.x - 23.4, at.y - 23.2) - 14, at.z - 20.3) < 5;
}

TEST(a_ring_has_one_loop_and_its_size)
{
    write_mask("ring.nrrd", 48, 1, ring);
    json_t *results = analysed("ring.nrrd --bone-region envelope --envelope 3");
    assert_near(number_at(results, "morphometry.connectivity"), 1, 1e-9);
    assert_between(number_at(results, "morphometry.volume_fraction"), 0.98, 1);
    assert_near(number_at(results, "volume_mm3") / (2 * G_PI * G_PI * 14 * 25), 1, 0.01);
    assert_near(number_at(results, "area_mm2") / (4 * G_PI * G_PI * 14 * 5), 1, 0.02);
    assert_near(number_at(results, "extent_mm.0"), 38, 0.7);
    assert_near(number_at(results, "thickness.mean_mm"), 10, 0.6);
}

static double porous_block(tg__vec at)
{
    return fmin(box_depth(at, tg__vec_of(7, 6, 5)), -ball_depth(at, tg__vec_of(2, 1, 0), 1.2));
}

static double sound_block(tg__vec at)
{
    return box_depth(at, tg__vec_of(7, 6, 5));
}

TEST(the_noisy_edges_of_a_block_are_no_thin_walls)
{
    g_auto(scanned) s = scan_solid(sound_block, small_phantom(1));
    assert_ok(tg_volume_write(s.scan, "sound.nrrd"));
    json_t *results = analysed("sound.nrrd --min-wall 9");
    assert_near(number_at(results, "walls.thinnest_mm"), 10, 0.4);
    assert_int_equal(number_at(results, "porosity.count"), 0);
}

TEST(a_scan_s_pore_is_listed_at_any_thread_count)
{
    g_auto(scanned) s = scan_solid(porous_block, small_phantom(4));
    assert_ok(tg_volume_write(s.scan, "scan.nrrd"));
    json_t *results = analysed("scan.nrrd --threads 1 --min-wall 3");
    assert_int_equal(number_at(results, "porosity.count"), 1);
    assert_near(number_at(results, "porosity.largest.diameter_mm"), 2.4, 0.06);
    assert_near(number_at(results, "porosity.largest.depth_mm"), 3.8, 0.15);
    assert_near(number_at(results, "walls.thinnest_mm"), 3.8, 0.2);
    tg__vec place = tg__apply(&s.pose, tg__vec_of(2, 1, 0));
    assert_near(number_at(results, "porosity.largest.place_mm.2"), place.z, 0.06);
    const char *pores = read_text("out/pores.csv");
    json_t *again = analysed("scan.nrrd --threads 3 --min-wall 3");
    assert_string_equal(read_text("out/pores.csv"), pores);
    assert_true(json_equal(json_at(results, "thickness"), json_at(again, "thickness")));
}

static void write_boxes(const char *path, const double (*boxes)[6], int count, int faces_left_out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int n = 0; n < count; n++) {
        g_autoptr(tg_mesh) box =
            box_mesh(tg__load_doubles(boxes[n]), tg__load_doubles(boxes[n] + 3));
        if (boxes[n][0] == 1)
            tg__mesh_flip(box);
        for (size_t v = 0; v < box->vertex_count; v++)
            g_string_append_printf(text, "v %g %g %g\n", box->vertices[v][0], box->vertices[v][1],
                                   box->vertices[v][2]);
        for (size_t t = n ? 0 : faces_left_out; t < box->triangle_count; t++)
            g_string_append_printf(text, "f %u %u %u\n", 8 * n + 1 + box->triangles[t][0],
                                   8 * n + 1 + box->triangles[t][1],
                                   8 * n + 1 + box->triangles[t][2]);
    }
    write_text(path, text->str);
}

TEST(a_mesh_is_told_why_it_will_not_print)
{
    /* A body; a cavity in it; a loose piece; and a piece that overlaps the body. */
    const double boxes[][6] = {
        {0, 0, 0, 200, 8, 6}, {1, 2, 0.4, 5, 6, 4}, {-5, 0, 0, -2, 3, 3}, {190, 1, 2, 210, 5, 5}};
    write_boxes("hollow.obj", boxes, 2, 0);
    json_t *results = analysed("hollow.obj --min-wall 0.4");
    assert_true(json_is_true(json_at(results, "printing.printable")));
    assert_int_equal(number_at(results, "printing.cavities"), 1);
    assert_near(number_at(results, "porosity.percent"), 100 * 57.6 / 9600, 1e-4);
    assert_near(number_at(results, "walls.thinnest_mm"), 0.4, 1e-3);

    write_boxes("faulty.obj", boxes, 4, 0);
    results = analysed("faulty.obj --min-wall 0.5");
    assert_int_equal(json_array_size(json_at(results, "printing.obstacles")), 3);
    assert_int_equal(number_at(results, "printing.loose_pieces"), 1);
    assert_between(number_at(results, "printing.self_intersecting_triangles"), 5, 10);
    assert_near(number_at(results, "walls.thin_area_mm2"), 2 * 16, 4);
    assert_contains(read_text("out/report.html"), "Self-intersections");

    write_boxes("open.obj", boxes, 1, 1);
    results = analysed("open.obj");
    assert_int_equal(number_at(results, "printing.open_edges"), 3);
    assert_true(json_is_null(json_at(results, "volume_mm3")));
}

TEST(a_batch_tabulates_analyses_and_keeps_them)
{
    write_mask("ring.nrrd", 48, 1, ring);
    write_boxes("open.obj", (const double[][6]){{0, 0, 0, 9, 8, 6}}, 1, 1);
    write_text("jobs.csv",
               "name,scan,bone,min_wall\nring,ring.nrrd,yes,\nbox,open.obj,,1\nlost,x.nrrd,,\n");
    assert_exits(1, "tomogauge batch jobs.csv --analyse --out batch");
    json_t *jobs = json_at(read_json("batch/results.json"), "jobs");
    assert_near(number_at(jobs, "0.thickness_mm"), 10, 0.6);
    assert_near(number_at(jobs, "1.thinnest_wall_mm"), 6, 0.01);
    assert_contains(read_text("batch/summary.csv"), ",no,Open edges: 3.");
    assert_contains(read_text("batch/report.html"), "2 of 3 parts analysed");
    assert_contains(assert_exits(1, "tomogauge batch jobs.csv --analyse --out batch").out,
                    "2 by an earlier run");
}

RUN_TESTS(cmocka_unit_test(a_batch_tabulates_analyses_and_keeps_them),
          cmocka_unit_test(plates_give_their_figures),
          cmocka_unit_test(a_lattice_gives_the_same_in_every_region),
          cmocka_unit_test(the_noisy_edges_of_a_block_are_no_thin_walls),
          cmocka_unit_test(a_ring_has_one_loop_and_its_size),
          cmocka_unit_test(a_scan_s_pore_is_listed_at_any_thread_count),
          cmocka_unit_test(a_mesh_is_told_why_it_will_not_print))
