/* The manual's round trip, through an Orthanc that the test starts. */
#include "dicom_fixtures.h"
#include "lab.h"

#include <signal.h>

#define PACS "-aec ORTHANC 127.0.0.1 4242"

static json_t *ask(const char *path)
{
    return parse_json(
        assert_exits(0, "curl --silent --fail --noproxy '*' http://127.0.0.1:8042%s", path).out);
}

static const char *tag_of(const char *path, const char *name)
{
    char *value = strchr(assert_exits(0, "dcmdump +L +P %s '%s'", name, path).out, '[');
    require(value, "%s has no %s", path, name);
    return text_of("%.*s", (int)strcspn(value + 1, "]"), value + 1);
}

/* DCMTK extracts the bits and the STL; the product's own readers have no part in that. */
static void check_contents(const char *seg, const char *stl)
{
    g_autoptr(tg_volume) mask = read_volume("result/masks/refined.nrrd", NULL),
                         again = read_volume(seg, NULL);
    assert_same_volume(mask, again);
    assert_exits(0, "cp '%s' seg", seg);
    assert_exits(0, "dcmdump +W . seg");
    const char *bits = read_text("seg.0.raw");
    for (int64_t i = 0; i < tg__grid_voxels(&mask->grid); i++)
        assert_int_equal(bits[i / 8] >> i % 8 & 1, voxel_at(mask, i, 0, 0));

    const char *hex =
        strstr(assert_exits(0, "dcmdump +L +P EncapsulatedDocument '%s'", stl).out, " OB ");
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (hex += 3; g_ascii_isxdigit(hex[1]); hex += 3)
        g_byte_array_append(
            bytes, &(uint8_t){g_ascii_xdigit_value(hex[1]) * 16 + g_ascii_xdigit_value(hex[2])}, 1);
    g_autoptr(tg_mesh) surface = NULL;
    assert_ok(tg__write_bytes("surface.stl", bytes->data, bytes->len));
    assert_ok(tg_mesh_read(&surface, "surface.stl", NULL));
    assert_near(tg__mesh_volume(surface),
                number_at(read_json("result/results.json"), "methods.refined.volume_mm3"), 0.01);
}

TEST(results_are_valid_and_are_filed_with_their_scan)
{
    const char *tools[] = {"Orthanc", "dciodvfy", "storescu", "curl"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        need_tool(tools[i]);
    enter_private_network();
    write_text("orthanc.json", "{\"StorageDirectory\": \"store\", \"DicomAlwaysAllowGet\": true, "
                               "\"SyncStorageArea\": false}");
    GPid server = start_line("orthanc.log", "Orthanc orthanc.json");
    simulate_block("part", 0);
    wait_until(strstr(read_text("orthanc.log"), "Orthanc has started"));
    assert_exits(0, "storescu " PACS " +sd part/dicom");

    const char *slice = "part/dicom/slice_0000.dcm";
    const char *study = text_of("-k StudyInstanceUID=%s", tag_of(slice, "StudyInstanceUID"));
    assert_exits(0, "mkdir scan");
    assert_exits(
        0, "getscu " PACS " -S -k QueryRetrieveLevel=SERIES %s -k SeriesInstanceUID=%s -od scan",
        study, tag_of(slice, "SeriesInstanceUID"));
    assert_exits(0, "tomogauge evaluate scan --reference part/reference.stl --methods refined "
                    "--save dicom,masks --out result");
    const char *files[] = {"result/dicom/segmentation.dcm", "result/dicom/surface.dcm", slice};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *findings = assert_exits(0, "dciodvfy %s", files[i]).err;
        require(!strstr(findings, "Error"), "%s", findings);
        const char *shared[] = {"PatientName", "PatientID", "FrameOfReferenceUID"};
        for (size_t k = 0; k < G_N_ELEMENTS(shared); k++)
            assert_string_equal(tag_of(files[i], shared[k]), tag_of(slice, shared[k]));
    }
    assert_exits(0, "storescu " PACS " --required +sd result/dicom");

    json_t *studies = ask("/studies?expand"), *series = ask("/series?expand"), *each;
    assert_int_equal(json_array_size(studies), 1);
    assert_int_equal(json_array_size(series), 3);
    size_t index;
    json_array_foreach(series, index, each)
    {
        assert_exits(0,
                     "curl --silent --fail --noproxy '*' --output %s.dcm "
                     "http://127.0.0.1:8042/instances/%s/file",
                     json_string_value(json_at(each, "MainDicomTags.Modality")),
                     json_string_value(json_at(each, "Instances.0")));
    }
    check_contents("SEG.dcm", "M3D.dcm");
    stop_process(server, SIGTERM);
}

RUN_TESTS(cmocka_unit_test(results_are_valid_and_are_filed_with_their_scan))
