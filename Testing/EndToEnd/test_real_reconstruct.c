#include "testing.h"

#include "Geometry/field.h"
#include "Reconstruction/layout.h"

static void write_points(const char *path, const tg__digitised *digitised, double sign)
{
    g_autoptr(GString) text = g_string_new("x,y,z\n");
    for (const float(*p)[3] = digitised->points; p < digitised->points + digitised->count; p++)
        g_string_append_printf(text, "%f,%f,%f\n", sign * (*p)[0], sign * (*p)[1], (*p)[2]);
    write_text(path, text->str);
}

static double distance_mm(const char *labels, int label, const char *mesh)
{
    run ran = assert_exits(0, "tomogauge metrics '%s' %s --label %d --json", labels, mesh, label);
    return number_at(parse_json(ran.out), "surface.mean_distance_mm");
}

TEST(an_unseen_subject_is_reconstructed_and_ras_points_are_noticed)
{
    const char *folder = real_data("shapes/upper-body-openkbp/labels");
    const char *patient = text_of("%s/pt_285.nii.gz", folder);
    assert_exits(
        0, "sh -c \"'%s' reconstruct build '%s'/pt_1* --organs 2,3,4 --vertices 1200 --out db\"",
        TEST_PROGRAM, folder);
    g_autoptr(tg_volume) labels = NULL;
    g_autoptr(tg__mask) body = NULL;
    g_autoptr(tg_mesh) skin = NULL;
    g_autoptr(tg__anatomy) truth = NULL;
    g_autoptr(tg__search) search = NULL;
    tg__digitised digitised;
    assert_ok(tg_volume_read(&labels, patient, NULL));
    assert_ok(tg__mask_from_labels(&body, labels, 0));
    assert_ok(tg__isosurface(&skin, body, NULL));
    assert_ok(tg__anatomy_new(&truth, skin, 1, NULL, 0));
    assert_ok(tg__search_new(&search, skin));
    assert_ok(tg__layout_digitise(&digitised, truth, search, 3, TG__ON_BACK | TG__ON_SHOULDERS, 1,
                                  &(tg__random){1}));
    write_points("lps.csv", &digitised, 1);
    write_points("ras.csv", &digitised, -1);

    assert_exits(0, "tomogauge reconstruct fit db lps.csv --out fit");
    assert_exits(0, "tomogauge reconstruct fit db lps.csv --method 7A --out plain");
    assert_between(distance_mm(patient, 0, "fit/outer.ply"), 1,
                   0.8 * distance_mm(patient, 0, "plain/outer.ply"));
    assert_between(distance_mm(patient, 2, "fit/organ-2.ply"), 1, 15);
    run turned = assert_exits(1, "tomogauge reconstruct fit db ras.csv --out none");
    assert_contains(turned.err, "RAS");
}

RUN_TESTS(cmocka_unit_test(an_unseen_subject_is_reconstructed_and_ras_points_are_noticed))
