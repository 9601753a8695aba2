#include "IO/files.h"
#include "testing.h"

#include <glib/gstdio.h>
#include <unistd.h>

static const char *const NAMES[] = {"m.stl", "m.PLY", "m.obj", "m.off", "m.vtk", "m.vtp", "m.msh",
#ifdef TGW_HAS_LIB3MF
                                    "m.3mf"
#endif
};

static tg_mesh_facts facts_of(const char *path, double unit_mm)
{
    tg_read_options options = {TG_READ_OPTIONS_VERSION, .mesh_unit_mm = unit_mm};
    g_autoptr(tg_mesh) mesh = NULL;
    tg_mesh_facts facts;
    assert_ok(tg_mesh_read(&mesh, path, &options));
    assert_ok(tg_mesh_describe(&facts, mesh));
    return facts;
}

static tg_mesh_facts facts_of_text(const char *path, const char *text)
{
    write_text(path, text);
    return facts_of(path, 0);
}

static void assert_refused(const char *path, const char *text, const char *part)
{
    tg_mesh *mesh;
    if (text)
        write_text(path, text);
    assert_fails(tg_mesh_read(&mesh, path, NULL), TG_ERROR_INPUT, part);
    assert_contains(tg_last_error(), path);
}

TEST(every_format_reads_back)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(30, -4, 1.0 / 3), 7, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autoptr(tg_mesh) again = NULL;
        assert_ok(tg_mesh_write(sphere, NAMES[i]));
        assert_ok(tg_mesh_read(&again, NAMES[i], NULL));
        assert_int_equal(again->vertex_count, sphere->vertex_count);
        assert_int_equal(again->triangle_count, sphere->triangle_count);
        for (size_t t = 0; t < sphere->triangle_count; t++)
            assert_near(tg__distance(tg__corner(sphere, t, 1), tg__corner(again, t, 1)), 0, 5e-6);
        if (i > 0)
            assert_memory_equal(again->triangles, sphere->triangles, 12 * sphere->triangle_count);
    }
    assert_near(facts_of("m.stl", 25.4).area_mm2 / tg__mesh_area(sphere), 25.4 * 25.4, 1e-3);
}

TEST(a_file_cut_short_is_refused)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 7, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        GStatBuf status;
        assert_ok(tg_mesh_write(sphere, NAMES[i]));
        g_stat(NAMES[i], &status);
        /* OBJ has no count and no ending, so a cut between lines cannot be seen. */
        for (long size = status.st_size * 19 / 20; size > 0 && i != 2; size -= status.st_size / 5) {
            assert_int_equal(truncate(NAMES[i], size), 0);
            assert_refused(NAMES[i], NULL, "cut short");
        }
    }
}

#define FACET(a, b, c)                                                                             \
    "facet normal 0 0 0\nouter loop\nvertex " a "\nvertex " b "\nvertex " c "\nendloop\nendfacet"  \
    "\n"

TEST(stl_comes_in_many_forms)
{
    tg_mesh_facts two = facts_of_text(
        "two.stl", "\xef\xbb\xbf  SOLID my vertex\r\n" FACET(
                       "0 0 0", "+2.0e0 0 0", "0 1 0") "endsolid\n"
                                                       "solid\n" FACET("-0 0 0", "0 1 0",
                                                                       "-1 0 0") "ENDSOLID vertex");
    assert_near(two.area_mm2, 1.5, 1e-12);
    assert_int_equal(two.pieces, 1);
    assert_refused("open.stl", "solid\n" FACET("0 0 0", "1 0 0", "0 1 0"), "cut short");
    assert_refused("nan.stl", "solid\n" FACET("0 0 nan", "1 0 0", "0 1 0") "endsolid",
                   "coordinate");
    assert_refused("none.stl", "solid\nendsolid\n", "no triangles");

    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(1, 2, 3), tg__vec_of(2, 4, 6));
    assert_ok(tg_mesh_write(box, "box.stl"));
    char *bytes = (char *)read_text("box.stl");
    stpcpy(bytes, "solid 3D Slicer output. SPACE=RAS");
    assert_ok(tg__write_bytes("ras.stl", bytes, 84 + 50 * 12));
    tg_mesh_facts ras = facts_of("ras.stl", 0);
    assert_near(ras.volume_mm3, 6, 1e-9);
    assert_memory_equal(ras.low_mm, ((double[]){-2, -4, 3}), sizeof ras.low_mm);
    memset(bytes + 80, 0xff, 4);
    assert_ok(tg__write_bytes("claim.stl", bytes, 84 + 50 * 12));
    assert_refused("claim.stl", NULL, "holds 12 of 4294967295 triangles");
}

TEST(polygons_are_cut_within_their_outline)
{
    const char *corners = "2 1 0\n1 1 0\n1 2 0\n0 2 0\n0 0 0\n2 0 0\n";
    assert_near(
        facts_of_text("l.off", text_of("OFF # an L\n\n6 1 0\n%s6 0 1 2 3 4 5 255 0 0", corners))
            .area_mm2,
        3, 1e-9);
    assert_near(facts_of_text("l.obj",
                              "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nvn 0 0 1\n"
                              "f 1//1 2//1 3/1/1 \\\n -3 -2 -1")
                    .area_mm2,
                3, 1e-9);
    assert_near(facts_of_text(
                    "l.ply",
                    text_of("ply\nformat ascii 1.0\nelement vertex 6\nproperty double x\n"
                            "property double y\nproperty double z\nelement face 1\n"
                            "property list uchar int vertex_indices\nend_header\n%s6 0 1 2 3 4 5\n",
                            corners))
                    .area_mm2,
                3, 1e-9);
    assert_refused("far.obj", "v 0 0 0\nf 1 2 3\n", "names a vertex that is not there");
    assert_refused("claim.off", "OFF\n4000000000 1 0\n0 0 0\n", "line 4");
}

TEST(tetrahedra_give_their_boundary)
{
    tg_mesh_facts facts = facts_of_text(
        "solid.msh",
        "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Nodes\n1 5 10 50\n3 1 0 5\n10\n20\n30\n40\n50\n"
        "0 0 0\n1 0 0\n0 1 0\n0 0 3\n0 0 -3\n$EndNodes\n"
        "$Elements\n1 2 1 2\n3 1 4 2\n1 10 20 30 40\n2 10 30 20 50\n$EndElements\n");
    assert_near(facts.volume_mm3, 1, 1e-9);
    facts = facts_of_text(
        "solid.vtk",
        "# vtk DataFile Version 3.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 4 float\n"
        "0 0 0 1 0 0 0 1 0 0 0 6\nCELLS 1 5\n4 0 1 2 3\nCELL_TYPES 1\n10\n");
    assert_near(facts.volume_mm3, 1, 1e-9);
}

/* Writes the meshes as one STL, with each corner moved by up to `jitter`, and a share turned. */
static tg_mesh_facts facts_of_soup(tg_mesh *const *parts, double jitter, double turned,
                                   uint64_t seed)
{
    tg__random random = {seed};
    g_autoptr(tg_mesh) soup = NULL;
    size_t count = 0;
    assert_ok(tg_mesh_new(&soup, 30000, 10000));
    for (tg_mesh *const *part = parts; *part; part++)
        for (size_t t = 0; t < (*part)->triangle_count; t++, count++) {
            for (int corner = 0; corner < 3; corner++) {
                tg__vec shift = {{tg__random_uniform(&random), tg__random_uniform(&random),
                                  tg__random_uniform(&random)}};
                soup->triangles[count][corner] = 3 * count + corner;
                tg__store(soup->vertices[3 * count + corner],
                          tg__step(tg__corner(*part, t, corner), shift, jitter));
            }
            if (tg__random_uniform(&random) < turned)
                tg__flip_triangle(soup->triangles[count]);
        }
    soup->triangle_count = count;
    assert_ok(tg_mesh_write(soup, "soup.stl"));
    return facts_of("soup.stl", 0);
}

TEST(cracks_close_solids_face_out_and_voids_stay)
{
    g_autoptr(tg_mesh) outer = box_mesh(tg__vec_of(-10, -10, -10), tg__vec_of(10, 10, 10));
    g_autoptr(tg_mesh) hollow = sphere_mesh(tg__vec_of(0, 0, 0), 8, 2);
    g_autoptr(tg_mesh) island = box_mesh(tg__vec_of(-1, -1, -1), tg__vec_of(1, 1, 1));
    g_autoptr(tg_mesh) overlapping = box_mesh(tg__vec_of(9, -1, -1), tg__vec_of(12, 1, 1));
    tg__mesh_flip(hollow);
    for (int seed = 0; seed < 10; seed++) {
        tg_mesh *parts[] = {island, outer, hollow, overlapping, NULL};
        tg_mesh_facts facts = facts_of_soup(parts, seed % 2 * 5e-5, seed / 9.0, seed);
        assert_near(facts.volume_mm3, 8000 + tg__mesh_volume(hollow) + 8 + 8, 0.1);
        assert_int_equal(facts.pieces, 3);
        assert_int_equal(facts.genus, 0);
    }
    assert_near(facts_of_soup((tg_mesh *[]){outer, outer, NULL}, 0, 0, 0).volume_mm3, 8000, 1e-9);
}

TEST(slivers_and_huge_triangles_are_kept)
{
    g_autoptr(tg_mesh) foil = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(1e4, 1e3, 1e-4));
    assert_near(facts_of_soup((tg_mesh *[]){foil, NULL}, 0, 1, 0).volume_mm3, 1000, 1e-3);
}

TEST(an_open_sheet_keeps_its_side_and_a_holed_solid_is_turned)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(0, 0, 0), 5, 2);
    for (size_t t = 0; t < sphere->triangle_count; t++)
        tg__flip_triangle(sphere->triangles[t]);
    for (int bowl = 0; bowl < 2; bowl++) {
        g_autoptr(tg_mesh) part = NULL, again = NULL;
        bool keep[320];
        for (size_t t = 0; t < 320; t++)
            keep[t] = tg__triangle_centre(sphere, t).z < (bowl ? 0 : 4.5);
        assert_ok(tg__mesh_subset(&part, NULL, sphere, keep));
        assert_ok(tg_mesh_write(part, "part.stl"));
        assert_ok(tg_mesh_read(&again, "part.stl", NULL));
        assert_int_equal(tg__dot(tg__area_normal(again, 0), tg__triangle_centre(again, 0)) < 0,
                         bowl);
    }
}

TEST(vtp_keeps_its_arrays)
{
    g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(1, 1, 1));
    const float deviation[] = {1, 2, 3, 4, 5, 6, 7, NAN};
    const double variances[] = {G_PI, G_E};
    const tg__array arrays[] = {{.name = "deviation", .values = deviation},
                                {.name = "mode 1", .values = box->vertices, .components = 3},
                                {"variances", variances, 2, .is_field = true, .is_double = true}};
    g_autoptr(tg__vtp) vtp = NULL;
    assert_ok(tg__vtp_write(box, arrays, 3, "arrays.vtp"));
    assert_ok(tg__vtp_read(&vtp, "arrays.vtp"));
    assert_memory_equal(tg__vtp_array(vtp, "deviation")->values, deviation, sizeof deviation);
    assert_memory_equal(tg__vtp_array(vtp, "mode 1")->values, box->vertices, 8 * 12);
    assert_memory_equal(tg__vtp_array(vtp, "variances")->values, variances, sizeof variances);
    assert_null(tg__vtp_array(vtp, "other"));
}

RUN_TESTS(cmocka_unit_test(every_format_reads_back), cmocka_unit_test(a_file_cut_short_is_refused),
          cmocka_unit_test(stl_comes_in_many_forms),
          cmocka_unit_test(polygons_are_cut_within_their_outline),
          cmocka_unit_test(tetrahedra_give_their_boundary),
          cmocka_unit_test(cracks_close_solids_face_out_and_voids_stay),
          cmocka_unit_test(slivers_and_huge_triangles_are_kept),
          cmocka_unit_test(an_open_sheet_keeps_its_side_and_a_holed_solid_is_turned),
          cmocka_unit_test(vtp_keeps_its_arrays))
