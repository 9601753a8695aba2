#include "designs.h"

#define HEADER "name,characteristic,feature,other,datums,nominal,lower,upper\n"
#define DATUMS "A,datum,3 16 0,,,,,\nB,datum,15 0 4,,,,,\nC,datum,0 10 4,,,,,\n"
#define DEGREES (180 / G_PI)

/* The drawing is coarse. A part that is left in place needs no search for its pose. */
#define IN_PLACE "--align none"
static void make(gauge_faults faults, void (*warp)(float at[3]), bool is_moved)
{
    g_autoptr(tg_mesh) drawn = gauge_block((gauge_faults){0}, 16), made = gauge_block(faults, 120),
                       fine = NULL;
    if (warp)
        assert_ok(tg__mesh_refine(&fine, made, 0.4));
    for (size_t v = 0; warp && v < fine->vertex_count; v++)
        warp(fine->vertices[v]);
    tg_transform pose = tg__then(tg__rotation(tg__vec_of(0.4, -1.1, 2), (tg__vec){0}),
                                 tg__translation(tg__vec_of(50, 20, -70)));
    if (is_moved)
        tg_mesh_transform(warp ? fine : made, &pose);
    assert_ok(tg_mesh_write(drawn, "drawn.stl"));
    assert_ok(tg_mesh_write(warp ? fine : made, "made.stl"));
}

static json_t *inspect(int status, const char *rows, const char *options)
{
    write_text("plan.csv", text_of(HEADER DATUMS "%s", rows));
    assert_exits(status,
                 "tomogauge evaluate made.stl --reference drawn.stl --plan plan.csv --out r %s",
                 options);
    return read_json("r/results.json");
}

static void expect(json_t *results, int index, double value, double margin, const char *verdict)
{
    json_t *c = json_at(results, text_of("characteristics.%d", index));
    double found = number_at(c, json_object_get(c, "value_mm") ? "value_mm" : "value_degrees");
    const char *said = json_string_value(json_at(c, "verdict"));
    require(fabs(found - value) <= margin && strcmp(said, verdict) == 0,
            "%s is %g (%s), not %g (%s)", json_string_value(json_at(c, "name")), found, said, value,
            verdict);
}

TEST(each_characteristic_has_its_true_value)
{
    make((gauge_faults){-0.3, 0.12, 0.005, 0.07, 0.05, 0.004, 0.1, 0.08, false}, NULL, true);
    json_t *r = inspect(3,
                        "bore,diameter,8 7 4,,,4,-0.1,0.1\n"
                        "socket,diameter,sphere1,,,Ø6,,±0.1\n"
                        "pitch,distance,cylinder2,25.5 10 2,,,-0.05,0.05\n"
                        "floor,distance,26.5 10 4,A,,4,-0.05,0.05\n"
                        "taper,angle,cone1,,,,-2,2\n"
                        "edge,angle,3 16 8,B,,90°,-0.1,0.1\n"
                        "flat top,flatness,3 16 8,,,,,0.02\n"
                        "round bore,cylindricity,6 7 4,,,,,0.02\n"
                        "top,parallelism,3 16 8,,A,,,0.05\n"
                        "upright,perpendicularity,cylinder2,,A,,,0.05\n"
                        "beside,parallelism,cylinder2,B,,,,0.01\n"
                        "step,coaxiality,27.5 10 6,25.5 10 2,,,,0.1\n"
                        "place,position,cylinder2,,A|B|C,,,0.3\n"
                        "from B,position,cylinder2,,A B,,,0.1\n"
                        "height,position,3 16 8,,A,,,0.1\n"
                        "square,perpendicularity,3 16 8,,C,,,0.01\n",
                        "--save first-article");
    expect(r, 0, 3.7, 0.002, "fail");
    expect(r, 1, 6.08, 0.008, "pass");
    expect(r, 2, hypot(17 - 0.11, 3), 0.003, "fail");
    expect(r, 3, 4, 0.001, "pass");
    expect(r, 4, 2 * atan(2.1 / 8) * DEGREES, 0.02, "pass");
    expect(r, 5, 90 + atan(0.004) * DEGREES, 0.005, "fail");
    expect(r, 6, 0, 0.001, "pass");
    expect(r, 7, 0, 0.002, "pass");
    expect(r, 8, 0.08, 0.006, "fail");
    expect(r, 9, 0.04, 0.001, "pass");
    expect(r, 10, 0, 0.001, "pass");
    expect(r, 11, 0.14, 0.002, "fail");
    expect(r, 12, 2 * (0.12 + 0.02), 0.002, "pass");
    expect(r, 13, 0.04, 0.002, "pass");
    expect(r, 14, 2 * (0.05 + 0.04), 0.006, "fail");
    expect(r, 15, 0, 0.001, "pass");
    assert_contains(json_string_value(json_at(r, "verdict_reasons.0")),
                    "below its limit of 3.9 mm");
    assert_contains(read_text("r/first-article.csv"),
                    "bore,diameter,cylinder2,Ø4 ±0.1,mm,4,3.9,4.1,3.");
    assert_contains(read_text("r/features.csv"), "cylinder2,cylinder,hole,4,,6,7,4,");
}

TEST(the_map_can_be_taken_from_the_datums)
{
    make((gauge_faults){.top_mm = 0.3}, NULL, true);
    json_t *r = inspect(0, "thick,distance,3 16 8,A,,8,-0.4,0.4\n", "--datums 'A B C'");
    assert_near(number_at(r, "features.0.measured.point.2"), 0, 0.001);
    assert_near(number_at(r, "patches.limit_mm"), 0.3, 0.03);
    expect(r, 0, 8.3, 0.001, "pass");
}

static void raise_bump(float at[3])
{
    at[2] += at[2] / 8 * 0.2 * exp(-(pow(at[0] - 4, 2) + pow(at[1] - 15, 2)) / 8);
}

TEST(a_profile_overrides_the_general_tolerance_both_ways)
{
    make((gauge_faults){0}, raise_bump, false);
    g_autoptr(tg_mesh) drawn = gauge_block((gauge_faults){0}, 120);
    assert_ok(tg_mesh_write(drawn, "drawn.stl"));
    const char *other = "bore,diameter,cylinder2,,,4,-0.1,0.1\n";
    inspect(3, other, IN_PLACE " --tolerance 0.05");
    json_t *r =
        inspect(0, "seat,profile,4 15 8,5,A B C,,-0.05,0.25\n", IN_PLACE " --tolerance 0.05");
    expect(r, 0, 0.1, 0.11, "pass");
    r = inspect(3, "seat,profile,4 15 8,,A B C,,,0.2\nflat,flatness,4 15 8,,,,,0.1\n",
                IN_PLACE " --tolerance 0.5");
    expect(r, 0, 0.4, 0.02, "fail");
    assert_near(number_at(r, "characteristics.0.reference_place_mm.1"), 15, 0.8);
    expect(r, 1, 0.18, 0.02, "fail");
}

TEST(a_hole_that_was_not_made_never_passes)
{
    make((gauge_faults){.lacks_bore = true}, NULL, false);
    json_t *r = inspect(4, "bore,diameter,cylinder2,,,4,-0.1,0.1\n", IN_PLACE);
    assert_contains(json_string_value(json_at(r, "verdict_reasons.0")), "cylinder2 was not seen");
    assert_true(json_is_null(json_at(r, "characteristics.0.value_mm")));
}

TEST(a_cavity_under_a_face_and_a_chip_in_a_datum_move_nothing)
{
    g_autoptr(tg_mesh) drawn = gauge_block((gauge_faults){0}, 16),
                       made = gauge_block((gauge_faults){0}, 60);
    cut_away(&made, sphere_mesh(tg__vec_of(4, 15, 7), 0.6, 2));
    cut_away(&made, sphere_mesh(tg__vec_of(26, -3.5, 4), 4, 3));
    assert_ok(tg_mesh_write(drawn, "drawn.stl"));
    assert_ok(tg_mesh_write(made, "made.stl"));
    json_t *r =
        inspect(3,
                "top,flatness,3 16 8,,,,,0.1\nside,flatness,B,,,,,0.1\nbore,position,cylinder2,,A "
                "B C,,,0.3\n",
                IN_PLACE);
    expect(r, 0, 0, 0.001, "pass");
    expect(r, 1, 0.48, 0.03, "fail");
    expect(r, 2, 0, 0.01, "pass");
}

TEST(a_second_body_is_not_passed_unseen)
{
    make((gauge_faults){0}, NULL, false);
    g_autoptr(tg_mesh) both = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(30, 20, 28));
    cut_away(&both, box_mesh(tg__vec_of(-1, -1, 8), tg__vec_of(31, 21, 20)));
    assert_ok(tg_mesh_write(both, "made.stl"));
    json_t *r = inspect(4, "thick,distance,3 16 8,A,,8,-0.1,0.1\n", IN_PLACE);
    assert_contains(json_string_value(json_at(r, "verdict_reasons.0")),
                    "far outside the reference");
}

TEST(the_starting_plan_passes_a_good_part)
{
    make((gauge_faults){0}, NULL, false);
    assert_exits(0, "tomogauge evaluate made.stl --reference drawn.stl " IN_PLACE
                    " --save plan --out first");
    assert_exits(0, "tomogauge evaluate made.stl " IN_PLACE
                    " --reference drawn.stl --plan first/starting-plan.csv --out r");
    assert_int_equal(json_array_size(json_at(read_json("r/results.json"), "characteristics")),
                     12 + 3);
}

TEST(a_plan_from_a_spreadsheet_reads_the_same)
{
    make((gauge_faults){.bore_mm = 0.05}, NULL, false);
    write_text("plan.csv",
               "\xef\xbb\xbf"
               "Drawing 7;;;;\r\n\r\nName;Characteristic;Feature;Lower (mm);Upper (mm)\r\n"
               "=bore;Diameter;\"(8,0; 7,0; 4,0)\";−0,1;+0,02\r\n;;;;\r\n");
    assert_exits(3, "tomogauge evaluate made.stl " IN_PLACE
                    " --reference drawn.stl --plan plan.csv --out r");
    expect(read_json("r/results.json"), 0, 4.05, 0.002, "fail");
}

TEST(a_bad_row_is_named_before_the_scan_is_read)
{
    g_autoptr(tg_mesh) drawn = gauge_block((gauge_faults){0}, 16);
    assert_ok(tg_mesh_write(drawn, "drawn.stl"));
    static const char *const CASES[][2] = {
        {"x,diameter,,,,4,-0.1,0.1", "names no feature"},
        {"x,diameter,cylinder9,,,4,-0.1,0.1", "'cylinder9' is no feature"},
        {"x,diameter,3 16 11,,,4,-0.1,0.1", "3 mm off the reference"},
        {"x,flatness,15 0 8,,,,,0.1", "on an edge"},
        {"x,diameter,plane1,,,4,-0.1,0.1", "does not apply to plane1"},
        {"x,diameter,cylinder2,,,4,0.1,-0.1", "less than upper"},
        {"x,diameter,cylinder2,,,4,3.9,4.1", "write -0.1 and 0.1"},
        {"x,diameter,cylinder2,,,9,-0.1,0.1", "is 4 in the reference"},
        {"x,diameter,cylinder2,,,4,,0.1", "both lower and upper"},
        {"x,distance,A,B,,4,-0.1,0.1", "at 90.00 degrees"},
        {"x,perpendicularity,3 16 8,,A,,,0.1", "at 0.00 degrees"},
        {"x,coaxiality,cylinder2,cylinder1,,,,0.1", "shares its axis with no datum"},
        {"x,position,cylinder2,,A D,,,0.1", "no datum 'D'"},
        {"x,position,cylinder2,,A B B,,,0.1", "fixes nothing"},
        {"x,position,cylinder2,,,,,0.1", "needs either datums"},
        {"x,flatness,A,,,,,-0.1", "above 0"},
        {"x,runout,A,,,,,0.1", "not a characteristic"},
        {"A,flatness,plane1,,,,,0.1", "used twice"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        write_text("plan.csv", text_of(HEADER DATUMS "%s\n", CASES[i][0]));
        run ran = assert_exits(
            1, "tomogauge evaluate absent.nrrd --reference drawn.stl --plan plan.csv --out r");
        assert_contains(ran.err, "plan.csv: row 5: ");
        assert_contains(ran.err, CASES[i][1]);
    }
    write_text("plan.csv",
               "name,characteristic,feature,datum,upper\nx,profile,plane7,plane1,0.1\n");
    assert_contains(
        assert_exits(1,
                     "tomogauge evaluate absent.nrrd --reference drawn.stl --plan plan.csv --out r")
            .err,
        "call it 'datums'");
}

TEST(one_plan_serves_a_batch)
{
    const double errors[] = {-0.02, 0.04, 0.01};
    for (int i = 0; i < 3; i++) {
        make((gauge_faults){.bore_mm = errors[i]}, NULL, false);
        assert_exits(0, "mv made.stl made%d.stl", i);
    }
    write_text("plan.csv", HEADER "bore,diameter,cylinder2,,,4,-0.1,0.1\n");
    write_text("jobs.csv", "name,scan\na,made0.stl\nlost,absent.stl\nb,made1.stl\nc,made2.stl\n");
    assert_exits(1, "tomogauge batch jobs.csv --set align=none --reference drawn.stl --plan "
                    "plan.csv --out all");
    json_t *bore = json_at(read_json("all/results.json"), "characteristics.0");
    assert_near(number_at(bore, "mean"), 4.01, 0.002);
    assert_near(number_at(bore, "sd"), 0.03, 0.001);
    assert_near(number_at(bore, "cpk"), 1, 0.04);
    assert_near(number_at(bore, "control_upper"), 4.01 + 2.66 * 0.045, 0.003);
    assert_near(number_at(bore, "pass"), 3, 0);
    assert_true(json_is_null(json_at(bore, "values.1")));
    assert_contains(read_text("all/summary.csv"), ",bore (mm)");
    assert_contains(read_text("all/report.html"), "Control limits");
    write_text("plan.csv", HEADER "bore,diameter,cylinder2,,,4,-0.1,0.02\n");
    assert_exits(1, "tomogauge batch jobs.csv --set align=none --reference drawn.stl --plan "
                    "plan.csv --out all");
    assert_near(number_at(read_json("all/results.json"), "characteristics.0.fail"), 1, 0);
}

TEST(a_scan_gives_diameters_within_their_uncertainty)
{
    make((gauge_faults){.bore_mm = -0.5, .bore_x_mm = 0.1}, NULL, false);
    assert_exits(0, "tomogauge phantom made.stl --width 160 --out scan");
    write_text("plan.csv", HEADER DATUMS "bore,diameter,cylinder2,,,4,-0.1,0.1\n"
                                         "hole,diameter,cylinder1,,,5,-0.2,0.2\n"
                                         "place,position,cylinder2,,A B C,,,0.5\n");
    for (int threads = 1; threads <= 2; threads++)
        assert_exits(3,
                     "tomogauge evaluate scan/dicom --reference drawn.stl --methods refined "
                     "--plan plan.csv --threads %d --out r%d",
                     threads, threads);
    json_t *r = read_json("r1/results.json");
    assert_string_equal(read_text("r1/features.csv"), read_text("r2/features.csv"));
    expect(r, 0, 3.5, number_at(r, "characteristics.0.uncertainty_mm"), "fail");
    expect(r, 1, 5, number_at(r, "characteristics.1.uncertainty_mm"), "pass");
    expect(r, 2, 0.2, 0.03, "pass");
}

RUN_TESTS(cmocka_unit_test(each_characteristic_has_its_true_value),
          cmocka_unit_test(the_map_can_be_taken_from_the_datums),
          cmocka_unit_test(a_profile_overrides_the_general_tolerance_both_ways),
          cmocka_unit_test(a_hole_that_was_not_made_never_passes),
          cmocka_unit_test(a_cavity_under_a_face_and_a_chip_in_a_datum_move_nothing),
          cmocka_unit_test(a_second_body_is_not_passed_unseen),
          cmocka_unit_test(the_starting_plan_passes_a_good_part),
          cmocka_unit_test(a_plan_from_a_spreadsheet_reads_the_same),
          cmocka_unit_test(a_bad_row_is_named_before_the_scan_is_read),
          cmocka_unit_test(one_plan_serves_a_batch),
          cmocka_unit_test(a_scan_gives_diameters_within_their_uncertainty))
