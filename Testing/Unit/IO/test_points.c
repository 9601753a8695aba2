#include "IO/files.h"
#include "testing.h"

enum {
    SKIPPING_FROM = 6 /* the forms that have a skipped point between the two */
};

TEST(every_form_gives_the_same_points)
{
    static const char *const FILES[][2] = {
        {"p.csv", "name,x,y,z\nnose,1.5,-2,3\nchin,4,5,6.25\n"},
        {"p.csv", "\xef\xbb\xbfLandmarks, case 7;;;\r\n\r\n Label ;X (mm);Y (mm);Z "
                  "(mm)\r\nnose;1,5;-2;3\r\n;;;\r\n\"chin\";4;5;6,25"},
        {"p.csv", "Z\tY\tX\tName\n3\t−2\t1.5\tnose\n6.25\t5\t4\tchin\n"},
        {"p.csv", "nose,\"1,5\",-2,3\rchin,4,5,\"6,25\"\r"},
        {"p.fcsv",
         "# Markups fiducial file version = 4.6\n# CoordinateSystem = 0\n# columns = id,x,y,z\n"
         "a,-1.5,2,3,0,0,0,1,1,1,0,nose,,\nb,-4,-5,6.25,0,0,0,1,1,1,0,chin,\"a, b\",\n"},
        {"p.fcsv", "# CoordinateSystem = "
                   "LPS\r\na,1.5,-2,3,0,0,0,1,1,1,0,nose,,\r\nb,4,5,6.25,0,0,0,1,1,1,0,chin,,\r\n"},
        {"p.csv", "label,r,a,s,defined\nnose,-1.5,2,3,1\nlost,0,0,0,0\nchin,-4,-5,6.25,1\n"},
        {"p.csv", "name,x,y,z\nnose,1.5,-2,3\nlost,,,\nchin,4,5,6.25\n"},
        {"p.csv", "name,x,y,z\nnose,1.5,-2,3\nlost,NA,NA,NA\nchin,4,5,6.25\n"},
        {"p.fcsv", "# CoordinateSystem = LPS\na,1.5,-2,3,0,0,0,1,1,1,0,nose,,,2,0\n"
                   "b,0,0,0,0,0,0,1,1,1,0,lost,,,3,0\nc,4,5,6.25,0,0,0,1,1,1,0,chin,,,2,0\n"},
        {"p.mrk.json",
         "{\"markups\": [{\"coordinateSystem\": \"RAS\", \"controlPoints\": ["
         "{\"label\": \"nose\", \"position\": [-1.5, 2, 3]}, {\"positionStatus\": \"undefined\"}]},"
         "{\"coordinateUnits\": \"um\", \"controlPoints\": [{\"label\": \"chin\", \"position\": "
         "[4000, 5000, 6250]}]}]}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autoptr(tg_points) points = NULL;
        write_text(FILES[i][0], FILES[i][1]);
        assert_ok(tg_points_read(&points, FILES[i][0]));
        size_t last = i < SKIPPING_FROM ? 1 : 2;
        assert_int_equal(points->count, last + 1);
        assert_int_equal(isnan(points->positions_mm[1][0]) != 0, last == 2);
        assert_memory_equal(points->positions_mm[0], ((double[]){1.5, -2, 3}), 24);
        assert_memory_equal(points->positions_mm[last], ((double[]){4, 5, 6.25}), 24);
        assert_string_equal(points->names[0], "nose");
        assert_string_equal(points->names[last], "chin");
    }
}

TEST(faults_name_their_place)
{
    static const char *const FILES[][3] = {
        {"f.csv", "x,y,z\r\n\r\n1,2,3\r\n1,two,3\r\n", "f.csv: row 4, column 2: 'two'"},
        {"f.csv", "x,y,z\n1,2,nan\n", "'nan' is not a number"},
        {"f.csv", "x,y,z\n1,5,2,5,3,5\n", "more cells than the header"},
        {"f.csv", "x,y\n1,2\n", "no columns x, y and z"},
        {"f.csv", "x,y,z\n\"1,2,3\n4,5,6\n", "never closed"},
        {"f.csv", "x,y,z\n", "no points"},
        {"f.csv", "name,x,y,z\na,1,2,3\nTotal,1,2,3\n", "row 3 is a total"},
        {"f.csv", "x,y,z\n\"1,234\",2,3\n", "decimals or thousands"},
        {"f.fcsv", "# CoordinateSystem = IJK\na,1,2,3\n", "not in LPS or RAS"},
        {"f.json", "{\"markups\": [", "line 1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        tg_points *points;
        write_text(FILES[i][0], FILES[i][1]);
        assert_fails(tg_points_read(&points, FILES[i][0]), TG_ERROR_INPUT, FILES[i][2]);
    }
}

TEST(a_transform_file_holds_the_inverse)
{
    tg_transform move = tg__rotation(tg__vec_of(0.3, -1, 0.2), tg__vec_of(5, 6, 7)), again;
    assert_ok(tg_transform_write(&move, "move.tfm"));
    assert_ok(tg_transform_read(&again, "move.tfm"));
    for (int i = 0; i < 16; i++)
        assert_near(again.m[i / 4][i % 4], move.m[i / 4][i % 4], 1e-12);

    /* Each turns a quarter about z through (1, 0, 0), and then shifts by 5 along z. */
    static const char *const KINDS[] = {
        "AffineTransform_double_3_3\nParameters: 0 -1 0 1 0 0 0 0 1",
        "Euler3DTransform_double_3_3\nParameters: 0 0 1.5707963267949",
        "VersorRigid3DTransform_double_3_3\nParameters: 0 0 0.70710678118655"};
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        write_text("k.tfm",
                   text_of("#Insight\nTransform: %s 0 0 5\nFixedParameters: 1 0 0\n", KINDS[i]));
        assert_ok(tg_transform_read(&again, "k.tfm"));
        assert_near(tg__distance(tg__apply(&again, tg__vec_of(1, 1, 5)), tg__vec_of(2, 0, 0)), 0,
                    1e-9);
    }
    write_text("k.tfm", "#Insight\nTransform: BSplineTransform_double_3_3\nParameters: 0 0 0\n");
    assert_fails(tg_transform_read(&again, "k.tfm"), TG_ERROR_INPUT, "not a linear 3D transform");
}

RUN_TESTS(cmocka_unit_test(every_form_gives_the_same_points),
          cmocka_unit_test(faults_name_their_place),
          cmocka_unit_test(a_transform_file_holds_the_inverse))
