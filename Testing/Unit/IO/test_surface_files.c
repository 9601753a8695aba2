/* Meshes as CAD programs and slicers save them, and point clouds as scanners do. */
#include "IO/files.h"
#include "testing.h"

static tg_mesh_facts facts_of(const char *path)
{
    g_autoptr(tg_mesh) mesh = NULL;
    tg_mesh_facts facts;
    assert_ok(tg_mesh_read(&mesh, path, NULL));
    assert_ok(tg_mesh_describe(&facts, mesh));
    return facts;
}

typedef struct block {
    double low[3], high[3];
    bool inwards;
} block;

static const char *mesh_xml(const block *blocks, int count)
{
    g_autoptr(GString) vertices = g_string_new(NULL), triangles = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        g_autoptr(tg_mesh) box =
            box_mesh(tg__load_doubles(blocks[i].low), tg__load_doubles(blocks[i].high));
        if (blocks[i].inwards)
            tg__mesh_flip(box);
        for (int v = 0; v < 8; v++)
            g_string_append_printf(vertices, "<vertex x='%g' y='%g' z='%g'/>", box->vertices[v][0],
                                   box->vertices[v][1], box->vertices[v][2]);
        for (int t = 0; t < 12; t++)
            g_string_append_printf(triangles, "<triangle v1='%u' v2='%u' v3='%u'/>",
                                   box->triangles[t][0] + 8 * i, box->triangles[t][1] + 8 * i,
                                   box->triangles[t][2] + 8 * i);
    }
    return text_of("<mesh><vertices>%s</vertices><triangles>%s</triangles></mesh>", vertices->str,
                   triangles->str);
}

/* Packs the folder, with this model as its root, as FOLDER.3mf. */
static const char *pack(const char *folder, const char *unit, const char *objects,
                        const char *items)
{
    write_text(
        text_of("%s/_rels/.rels", folder),
        "<Relationships><Relationship Target='/3D/Root.model' "
        "Type='http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel'/></Relationships>");
    write_text(text_of("%s/3D/root.model", folder),
               text_of("<model unit='%s'><resources>%s</resources><build>%s</build></model>", unit,
                       objects, items));
    assert_exits(0, "env -C %s cmake -E tar cf ../%s.3mf --format=zip -- _rels 3D %s", folder,
                 folder, exists(text_of("%s/Metadata", folder)) ? "Metadata" : "");
    return text_of("%s.3mf", folder);
}

static const block BODY = {{0, 0, 0}, {10, 10, 10}, false}, BORE = {{4, 4, -1}, {6, 6, 11}, false},
                   AROUND = {{-5, -5, -5}, {5, 5, 5}, false};

TEST(a_prusa_project_is_its_solids_less_its_negative_volumes)
{
    static const char *const KINDS[] = {"NegativeVolume", "ParameterModifier", "SupportBlocker",
                                        "SupportEnforcer", "ModelPart"};
    static const double VOLUMES[] = {960, 1000, 1000, 1000, 1008};
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        write_text("prusa/Metadata/Slic3r_PE_model.config",
                   text_of("<config><object id='1'><volume firstid='0' lastid='11'/>"
                           "<volume firstid='12' lastid='23'><metadata key='modifier' value='%d'/>"
                           "<metadata key='volume_type' value='%s'/></volume></object></config>",
                           i < 4, KINDS[i]));
        const char *path =
            pack("prusa", "millimeter",
                 text_of("<object id='1'>%s</object>", mesh_xml((block[]){BODY, BORE}, 2)),
                 "<item objectid='1' transform='-1 0 0 0 1 0 0 0 1 50 0 0'/>");
        assert_near(facts_of(path).volume_mm3, VOLUMES[i], 1e-3);
    }
}

TEST(a_bambu_project_keeps_its_parts_in_other_files)
{
    write_text(
        "bambu/3D/Objects/part.model",
        text_of("<model><resources><object id='1'>%s</object><object id='2' type='other'>%s"
                "</object><object id='3' type='other'>%s</object></resources><build/></model>",
                mesh_xml(&BODY, 1), mesh_xml(&BORE, 1), mesh_xml(&AROUND, 1)));
    write_text("bambu/Metadata/model_settings.config",
               "<config><object id='4'><part id='1' subtype='normal_part'/>"
               "<part id='2' subtype='negative_part'/><part id='2' subtype='negative_part'/>"
               "<part id='3' subtype='modifier_part'/></object></config>");
#define PART(id, more) "<component p:path='/3D/Objects/part.model' objectid='" id "' " more "/>"
    const char *path = pack("bambu", "centimeter",
                            "<object id='4'><components>" PART("1", "") PART("2", "")
                                PART("2", "transform='1 0 0 0 1 0 0 0 1 3 0 0'")
                                    PART("3", "") "</components></object>",
                            "<item objectid='4'/>");
    tg_mesh_facts facts = facts_of(path);
    assert_near(facts.volume_mm3, 920e3, 1);
    assert_int_equal(facts.genus, 2);
}

TEST(the_fill_rule_holds_within_an_object_and_objects_are_united)
{
    block bore = BORE;
    bore.inwards = true;
    const char *objects = text_of("<object id='1'>%s</object><object id='2'>%s</object>",
                                  mesh_xml((block[]){BODY, bore}, 2), mesh_xml(&BORE, 1));
    assert_near(facts_of(pack("rule", "millimeter", objects, "<item objectid='1'/>")).volume_mm3,
                960, 1e-3);
    tg_mesh_facts plugged =
        facts_of(pack("rule", "millimeter", objects, "<item objectid='1'/><item objectid='2'/>"));
    assert_near(plugged.volume_mm3, 1008, 1e-3);
    assert_near(plugged.area_mm2, 616, 1e-3);
    tg_mesh *mesh;
    assert_fails(tg_mesh_read(&mesh,
                              pack("circle", "inch",
                                   "<object id='1'><components><component objectid='1'/>"
                                   "</components></object>",
                                   "<item objectid='1'/>"),
                              NULL),
                 TG_ERROR_INPUT, "holds itself");
}

#define PLY_HEAD                                                                                   \
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty double x\nproperty double y\n"              \
    "property double z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"

/* One triangle in each text format. */
static const char *write_triangle(int format, const char *a, const char *b, const char *c)
{
    const char *files[][2] = {
        {"t.obj", text_of("v %s\nv %s\nv %s\nf 1 2 3\n", a, b, c)},
        {"t.off", text_of("OFF\n3 1 0\n%s\n%s\n%s\n3 0 1 2\n", a, b, c)},
        {"t.ply", text_of(PLY_HEAD "%s\n%s\n%s\n3 0 1 2\n", a, b, c)},
        {"t.stl", text_of("solid\nfacet normal 0,0 0,0 1,0\nouter loop\nvertex %s\nvertex %s\n"
                          "vertex %s\nendloop\nendfacet\nendsolid\n",
                          a, b, c)},
        {"t.msh", text_of("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 %s\n2 %s\n3 %s\n"
                          "$EndNodes\n$Elements\n1\n1 2 0 1 2 3\n$EndElements\n",
                          a, b, c)},
        {"t.vtk", text_of("# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 3 double\n"
                          "%s\n%s\n%s\nPOLYGONS 1 4\n3 0 1 2\n",
                          a, b, c)},
        {"t.byu", text_of("1 3 1 3\n1 1\n%s\n%s\n%s\n1 2 -3\n", a, b, c)}};
    write_text(files[format][0], files[format][1]);
    return files[format][0];
}

TEST(decimal_commas_are_read_or_refused)
{
    for (int format = 0; format < 7; format++) {
        const char *path = write_triangle(format, "0,5 0 0", "2,5e0 0 0", "0,5 1,25 0");
        tg_mesh *mesh;
        if (format < 5)
            assert_near(facts_of(path).area_mm2, 1.25, 1e-9);
        else
            assert_fails(tg_mesh_read(&mesh, path, NULL), TG_ERROR_INPUT, "comma");
    }
}

TEST(a_mesh_far_from_the_origin_keeps_its_shape)
{
    for (int format = 0; format < 7; format++) {
        const char *path = write_triangle(format, "400000.01 -800000.01 0",
                                          "400002.03 -800000.01 0", "400000.01 -799999.02 0");
        json_t *info = parse_json(assert_exits(0, "tomogauge info %s --json", path).out);
        assert_near(number_at(info, "mesh.area_mm2"), 2.02 * 0.99 / 2, 1e-6);
        assert_near(number_at(info, "mesh.low_mm.1"), -800000.01, 1e-3);
        tg_mesh *mesh;
        assert_fails(tg_mesh_read(&mesh, path, NULL), TG_ERROR_INPUT, "from the origin");
    }
    assert_near(facts_of(write_triangle(0, "9000.5 0 0", "9100 0 0", "9000.5 2 0")).low_mm[0],
                9000.5, 0);
}

static void append_big_endian(GByteArray *bytes, const void *words, size_t count)
{
    for (size_t i = 0; i < 4 * count; i++)
        g_byte_array_append(bytes, (const uint8_t *)words + (i ^ 3), 1);
}

TEST(itk_reads_gifti_and_freesurfer_from_ras)
{
    static const float POINTS[] = {0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3};
    static const int32_t FACES[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes,
                        (const uint8_t *)"\xff\xff\xfe"
                                         "made\n\n",
                        9);
    append_big_endian(bytes, (int32_t[]){4, 4}, 2);
    append_big_endian(bytes, POINTS, 12);
    append_big_endian(bytes, FACES, 12);
    assert_ok(tg__write_bytes("cut.pial", bytes->data, bytes->len - 9));
    assert_ok(tg__write_bytes("lh.white", bytes->data, bytes->len));
    g_byte_array_append(bytes, (const uint8_t *)"valid = 1\ncras   = 10 0 0\n", 26);
    assert_ok(tg__write_bytes("lh.pial", bytes->data, bytes->len));
#define ARRAY(intent, type, data)                                                                  \
    "<DataArray Intent='NIFTI_INTENT_" intent "' DataType='NIFTI_TYPE_" type                       \
    "' ArrayIndexingOrder='RowMajorOrder' Dimensionality='2' Dim0='4' Dim1='3' Encoding='ASCII' "  \
    "Endian='LittleEndian'><Data>" data "</Data></DataArray>"
    write_text("s.gii", "<?xml version='1.0'?><GIFTI Version='1.0' NumberOfDataArrays='2'>" ARRAY(
                            "POINTSET", "FLOAT32", "0 0 0 1 0 0 0 2 0 0 0 3 ")
                            ARRAY("TRIANGLE", "INT32", "0 2 1 0 1 3 0 3 2 1 2 3 ") "</GIFTI>");
    write_text("s.fsa", "#!ascii\n4 4\n0 0 0 0\n1 0 0 0\n0 2 0 0\n0 0 3 0\n"
                        "0 2 1 0\n0 1 3 0\n0 3 2 0\n1 2 3 0\n");
    static const char *const NAMES[] = {"lh.pial", "lh.white", "s.gii", "s.fsa"};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        tg_mesh_facts facts = facts_of(NAMES[i]);
        assert_near(facts.volume_mm3, 1, 1e-6);
        assert_near(facts.low_mm[0], i ? -1 : -11, 1e-6);
    }
    tg_mesh *mesh;
    assert_fails(tg_mesh_read(&mesh, "cut.pial", NULL), TG_ERROR_INPUT, "cut short");
    write_text("cut.byu", "1 3 1 3\n1 1\n0 0 0\n1 0 0\n0 1 0\n1 2");
    assert_fails(tg_mesh_read(&mesh, "cut.byu", NULL), TG_ERROR_INPUT, "cut short");
}

TEST(every_form_of_cloud_gives_the_same_points)
{
    static const char *const FILES[][2] = {
        {"c.xyz", "1.5 -2 3\n4 5 6.25"},
        {"c.xyz", "# scanner 7\r\n1.5  -2\t3 0 0 1\r\nnan nan nan 0 0 0\r\n\r\n4 5 6.25 0 0 1\r\n"},
        {"c.asc", "//X Y Z R G B\n1,5 -2 3 9 9 9\n4 5 6,25 9 9 9\n"},
        {"c.pts", "1\n1.5 -2 3 -800 1 2 3\n1\n4 5 6.25 -800 1 2 3\n"},
        {"c.txt", "1.5, -2, 3, 7\n4, 5, 6.25, 7\n"},
        {"c.csv",
         "\xef\xbb\xbf"
         "Scan of 3 May\nid;Z (um);Y (um);X (um)\n1;3000;-2000;1500\n2;6250,0;5000;4000\n"},
        {"c.csv", "nx,ny,nz,\"x\",\"y\",\"z\",r,g,b\n0,0,1,1.5,-2,3,9,9,9\n0,0,1,4,5,6.25,9,9,9\n"},
        {"c.csv", "label,r,a,s\nA,-1.5,2,3\nB,-4,-5,6.25\n"},
        {"c.txt", "X [cm] Y [cm] Z [cm]\n.15 -.2 .3\n.4 .5 .625\n"},
        {"c.obj", "v 1.5 -2 3\nv 4 5 6.25\n"},
        {"c.ply", "ply\nformat ascii 1.0\nelement vertex 2\nproperty uchar red\nproperty float x\n"
                  "property float y\nproperty float z\nelement face 0\n"
                  "property list uchar int vertex_indices\nend_header\n9 1.5 -2 3\n9 4 5 6.25\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autoptr(tg_mesh) cloud = NULL;
        write_text(FILES[i][0], FILES[i][1]);
        assert_int_equal(tg__path_is_point_cloud(FILES[i][0]), !strstr(FILES[i][0], "obj"));
        assert_ok(tg__surface_scan_read(&cloud, FILES[i][0], NULL));
        require(cloud->vertex_count == 2 && cloud->triangle_count == 0 &&
                    tg__distance(tg__load(cloud->vertices[0]), tg__vec_of(1.5, -2, 3)) < 1e-5 &&
                    tg__distance(tg__load(cloud->vertices[1]), tg__vec_of(4, 5, 6.25)) < 1e-5,
                "%s", FILES[i][1]);
    }
    tg_mesh *cloud;
    write_text("first.xyz", "1 (2) 3\n4 5 6\n");
    assert_fails(tg__surface_scan_read(&cloud, "first.xyz", NULL), TG_ERROR_INPUT, "line 1");
    write_text("bad.xyz", "1 2 3\n4 5 6\n7 8\n");
    assert_fails(tg__surface_scan_read(&cloud, "bad.xyz", NULL), TG_ERROR_INPUT, "line 3");
}

TEST(a_long_cloud_keeps_its_order_and_loses_its_row_numbers)
{
    enum {
        COUNT = 150000
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < COUNT; i++)
        g_string_append_printf(text, "%d %d.5 %d 7\r\n", i + 1, i % 1000, i / 1000);
    write_text("long.xyz", text->str);
    g_autoptr(tg_mesh) cloud = NULL;
    assert_ok(tg__surface_scan_read(&cloud, "long.xyz", NULL));
    assert_int_equal(cloud->vertex_count, COUNT);
    for (int i = 0; i < COUNT; i++)
        assert_near(cloud->vertices[i][0] + 1000 * cloud->vertices[i][1], i + 0.5, 0);
}

RUN_TESTS(cmocka_unit_test(a_prusa_project_is_its_solids_less_its_negative_volumes),
          cmocka_unit_test(a_bambu_project_keeps_its_parts_in_other_files),
          cmocka_unit_test(the_fill_rule_holds_within_an_object_and_objects_are_united),
          cmocka_unit_test(decimal_commas_are_read_or_refused),
          cmocka_unit_test(a_mesh_far_from_the_origin_keeps_its_shape),
          cmocka_unit_test(itk_reads_gifti_and_freesurfer_from_ras),
          cmocka_unit_test(every_form_of_cloud_gives_the_same_points),
          cmocka_unit_test(a_long_cloud_keeps_its_order_and_loses_its_row_numbers))
