/* Segments that have names and overlap: Slicer's, DICOM Segmentations and RT Structure Sets. */
#include "dicom_fixtures.h"

enum {
    AREA = FIXTURE_COLUMNS * FIXTURE_ROWS
};

static int64_t voxels_of(const char *path, const char *label)
{
    g_autoptr(tg_volume) labels = read_volume(path, NULL), mask = NULL;
    assert_ok(tg_label_mask(&mask, labels, label));
    int64_t count = 0;
    for (int64_t i = 0; i < tg__grid_voxels(&mask->grid); i++)
        count += ((uint8_t *)mask->voxels)[i];
    return count;
}

static json_t *metrics_of(const char *arguments)
{
    return parse_json(assert_exits(0, "tomogauge metrics %s --json", arguments).out);
}

/* Voxels are digits. */
static void write_nrrd(const char *path, const char *fields, const char *voxels)
{
    char *text = (char *)text_of("NRRD0004\ntype: uint8\nencoding: raw\nspace: LPS\n%s\n\n%s",
                                 fields, voxels);
    size_t size = strlen(text);
    for (size_t i = size - strlen(voxels); i < size; i++)
        text[i] -= '0';
    write_text(path, "");
    assert_ok(tg__write_bytes(path, text, size));
}

#define AXES "(1,0,0) (0,1,0) (0,0,1)"
#define PLAIN "dimension: 3\nsizes: 2 2 2\nspace directions: " AXES
#define SEGMENT(n, name, layer, value)                                                             \
    "\nSegment" #n "_Name:=" name "\nSegment" #n "_Layer:=" #layer "\nSegment" #n                  \
    "_LabelValue:=" #value

TEST(layers_overlap_and_names_match_across_files)
{
    write_nrrd("layers.seg.nrrd",
               "dimension: 4\nsizes: 2 2 2 2\nkinds: list domain domain domain\nspace directions: "
               "none " AXES SEGMENT(0, "Fémur", 0, 1) SEGMENT(1, "lesion", 1, 1)
                   SEGMENT(2, "empty", 1, 2),
               "1011111000000000");
    assert_int_equal(voxels_of("layers.seg.nrrd", "FÉMUR"), 4);
    assert_int_equal(voxels_of("layers.seg.nrrd", "2"), 2);
    assert_int_equal(voxels_of("layers.seg.nrrd", "empty"), 0);
    for (int n = 0; n < 2; n++) {
        write_nrrd(text_of("truth/%d.seg.nrrd", n),
                   PLAIN SEGMENT(0, "femur", 0, 1) SEGMENT(1, "tibia", 0, 2), "11122000");
        write_nrrd(text_of("found/%d.seg.nrrd", n),
                   PLAIN SEGMENT(0, "Tibia", 0, 1) SEGMENT(1, "femur", 0, 2), "22211000");
    }
    assert_near(
        number_at(metrics_of("truth/0.seg.nrrd found/0.seg.nrrd --label tibia"), "voxel.dice"), 1,
        0);
    assert_near(number_at(metrics_of("truth/0.seg.nrrd found/0.seg.nrrd --every-label"),
                          "labels.1.voxel.dice"),
                1, 0);
    assert_exits(
        0, "tomogauge compare --reference truth --algorithm found=found --every-label --out both");
    assert_contains(read_text("both/summary.csv"), "\n1,all,found,dice,2,0,2,1,");
    assert_exits(0, "tomogauge convert found/0.seg.nrrd again.nrrd");
    assert_int_equal(voxels_of("again.nrrd", "femur"), 3);
    write_nrrd("full.nrrd", PLAIN, "11112222");
    assert_contains(assert_exits(1, "tomogauge metrics full.nrrd full.nrrd").err, "--label");
    assert_int_equal(voxels_of("full.nrrd", "2"), 4);
}

static void in_one_space(tg__elements *set, int slice G_GNUC_UNUSED)
{
    tg__put_text(set, 0x00200052, "UI", "1.2.3.44");
}

static struct {
    const char *kind, *spacing, *thickness;
    int bits, inside, count;
    double heights[4];
    int segments[4];
} drawn;

/* Each frame has its first row inside. */
static void as_segmentation(tg__elements *set, int slice)
{
    static uint8_t pixels[4 * AREA];
    memset(pixels, 0, sizeof pixels);
    in_one_space(set, slice);
    tg_grid grid = tg_grid_make(FIXTURE_COLUMNS, FIXTURE_ROWS, 1, 1);
    tg__put_pixel_format(set, &grid, drawn.bits, false);
    tg__put_integer(set, 0x00280008, "IS", drawn.count);
    tg__put_integer(set, 0x0062000e, "US", 255);
    tg__put_fixed(set, (tg__fixed_text[]){
                           {0x00620001, "CS", drawn.kind},
                           {0x00180088, "DS", drawn.spacing},
                           {0x00180050, "DS", drawn.thickness},
                           {0x00281052, "DS", "-1024"},
                           {0x00280004, "CS", *drawn.kind == 'L' ? "PALETTE COLOR" : "MONOCHROME2"},
                           {0}});
    for (int number = 1; number <= 2; number++) {
        tg__begin_item(set, 0x00620002);
        tg__put_integer(set, 0x00620004, "US", number);
        tg__put_text(set, 0x00620005, "LO", number == 1 ? "lesion" : "liver");
        tg__end_item(set);
    }
    for (int frame = 0; frame < drawn.count; frame++) {
        memset(pixels + frame * AREA * drawn.bits / 8, drawn.inside,
               FIXTURE_COLUMNS * drawn.bits / 8);
        tg__begin_item(set, 0x52009230);
        tg__begin_item(set, 0x00209113);
        tg__put_decimals(set, 0x00200032, (double[]){0, 0, drawn.heights[frame]}, 3);
        tg__end_item(set);
        tg__begin_item(set, 0x0062000a);
        tg__put_integer(set, 0x0062000b, "US", drawn.segments[frame]);
        tg__end_item(set);
        tg__end_item(set);
    }
    tg__put_bytes(set, 0x7fe00010, "OB", pixels, drawn.count * AREA * drawn.bits / 8);
}

static int64_t slices_of_segmentation(const char *folder)
{
    write_dicom_fixture(folder, (dicom_fixture){1, 9, .edit = as_segmentation});
    g_autoptr(tg_volume) volume = read_volume(text_of("%s/0.dcm", folder), NULL);
    return volume->grid.size[2];
}

TEST(a_segmentation_of_any_kind_keeps_each_segment_whole)
{
    const struct {
        const char *kind;
        int bits, inside, lesion_rows;
    } KINDS[] = {{"BINARY", 1, 255, 1},
                 {"FRACTIONAL", 8, 128, 1},
                 {"FRACTIONAL", 8, 127, 0},
                 {"FRACTIONAL", 8, 1, 1},
                 {"LABELMAP", 8, 1, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        drawn = (__typeof__(drawn)){KINDS[i].kind,   "2", "2",       KINDS[i].bits,
                                    KINDS[i].inside, 3,   {2, 2, 4}, {1, 2, 2}};
        assert_int_equal(slices_of_segmentation("kinds/a/seg"), 2);
        assert_int_equal(voxels_of("kinds/a/seg/0.dcm", "lesion"),
                         KINDS[i].lesion_rows * FIXTURE_COLUMNS);
    }
}

TEST(left_out_frames_are_empty_and_stale_tags_are_overruled)
{
    drawn = (__typeof__(drawn)){"BINARY", "", "2", 1, 255, 2, {2, 8}, {1, 1}};
    assert_int_equal(slices_of_segmentation("gaps/a/seg"), 4);
    drawn = (__typeof__(drawn)){"BINARY", "5", "5", 1, 255, 3, {2, 4, 8}, {1, 1, 1}};
    assert_int_equal(slices_of_segmentation("gaps/a/seg"), 4);
    drawn = (__typeof__(drawn)){"BINARY", "1", "2", 1, 255, 3, {2, 4, 6}, {1, 1, 1}};
    assert_int_equal(slices_of_segmentation("gaps/a/seg"), 3);

    write_dicom_fixture("study/ct", (dicom_fixture){.edit = in_one_space});
    assert_int_equal(slices_of_segmentation("study/seg"), 6);
    assert_exits(0, "tomogauge convert study/seg/0.dcm whole.nrrd");
    const char *pairs[] = {"study/seg/0.dcm study/seg/0.dcm", "gaps/a/seg/0.dcm whole.nrrd"};
    for (int i = 0; i < 2; i++)
        assert_near(number_at(metrics_of(pairs[i]), "voxel.true_negatives"),
                    6 * AREA - 3 * FIXTURE_COLUMNS, 0);
}

/* A square around the voxels from `low` to `high`, whose centres are half a millimetre apart. */
static void put_square(tg__elements *set, const char *kind, int low, int high, double z)
{
    double a = low / 2.0 - 0.25, b = high / 2.0 + 0.25;
    tg__begin_item(set, 0x30060040);
    tg__put_text(set, 0x30060042, "CS", kind);
    tg__put_decimals(set, 0x30060050, (double[]){a, a, z, b, a, z, b, b, z, a, b, z}, 12);
    tg__end_item(set);
}

static void write_structures(const char *path, double top_mm)
{
    g_auto(tg__elements) set = tg__elements_new();
    tg__put_text(&set, 0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.481.3");
    tg__put_uid(&set, 0x00080018, path, 0);
    for (int number = 0; number < 2; number++) {
        tg__begin_item(&set, 0x30060020);
        tg__put_integer(&set, 0x30060022, "IS", 7 * number);
        tg__put_text(&set, 0x30060024, "UI", "1.2.3.44");
        tg__put_text(&set, 0x30060026, "LO", number ? "Ring" : "GTV-1");
        tg__end_item(&set);
        tg__begin_item(&set, 0x30060039);
        tg__put_integer(&set, 0x30060084, "IS", 7 * number);
        put_square(&set, "CLOSED_PLANAR", 2, number ? 11 : 5, 4);
        put_square(&set, number ? "CLOSED_PLANAR" : "OPEN_PLANAR", 4, 7, 4);
        put_square(&set, "CLOSED_PLANAR", 0, 0, top_mm);
        tg__end_item(&set);
    }
    write_text(path, "");
    assert_ok(tg__elements_write(&set, path));
}

TEST(structures_are_drawn_on_their_ct_with_their_holes)
{
    write_structures("plan/rs/rs.dcm", 10);
    assert_volume_refused("plan/rs/rs.dcm", "its CT was not found");
    write_dicom_fixture("plan/ct", (dicom_fixture){.edit = in_one_space});
    assert_int_equal(voxels_of("plan/rs/rs.dcm", "ring"), 100 - 16 + 1);
    assert_int_equal(voxels_of("plan/rs", "GTV-1"), 16 + 1);
    assert_exits(0, "tomogauge convert plan/rs/rs.dcm ring.nrrd --label Ring");
    g_autoptr(tg_volume) ring = read_volume("ring.nrrd", NULL), ct = read_volume("plan", NULL);
    assert_true(tg__grids_match(&ring->grid, &ct->grid));
    assert_near(voxel_at(ring, 2, 11, 2) - voxel_at(ring, 5, 5, 2), 1, 0);
    assert_contains(assert_exits(1, "tomogauge convert plan/rs/rs.dcm x.nrrd --label PTV").err,
                    "'PTV'");
    write_structures("plan/rs/rs.dcm", 14);
    assert_volume_refused("plan/rs/rs.dcm", "has no slice");
}

RUN_TESTS(cmocka_unit_test(layers_overlap_and_names_match_across_files),
          cmocka_unit_test(a_segmentation_of_any_kind_keeps_each_segment_whole),
          cmocka_unit_test(left_out_frames_are_empty_and_stale_tags_are_overruled),
          cmocka_unit_test(structures_are_drawn_on_their_ct_with_their_holes))
