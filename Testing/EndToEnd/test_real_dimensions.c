/* NIST's reference fits and test models, and meshes as CAD programs exported them. */
#include "testing.h"

#include "Geometry/features.h"
#include "IO/Meshes/mesh_step.h"
#include "IO/text.h"

static GArray *numbers_in(const char *path)
{
    const char *whole = read_text(path);
    tg__text text = {whole, whole, whole + strlen(whole)};
    GArray *numbers = g_array_new(false, false, sizeof(double));
    for (double number; tg__text_number(&number, &text);)
        g_array_append_val(numbers, number);
    return numbers;
}

/* A reference fit is a point, a direction unless it is a sphere's, and last a size. */
static double difference(const tg_fit_result *fit, const GArray *reference)
{
    const double *want = (const double *)reference->data;
    tg__vec off = tg__sub(tg__load_doubles(fit->point_mm), tg__load_doubles(want));
    double size = (fit->kind == TG_FIT_CONE ? fit->angle_degrees : fit->diameter_mm) -
                  want[reference->len - 1];
    if (fit->kind == TG_FIT_SPHERE)
        return fmax(tg__length(off), fabs(size));
    tg__vec axis = tg__load_doubles(want + 3);
    double place = fit->kind == TG_FIT_PLANE    ? fabs(tg__dot(off, axis))
                   : fit->kind == TG_FIT_CIRCLE ? tg__length(off)
                                                : tg__length(tg__cross(off, axis));
    return fmax(fmax(place, fabs(size)),
                tg__length(tg__cross(axis, tg__load_doubles(fit->direction))));
}

TEST(least_squares_agrees_with_nist)
{
    const char *folder = real_data("shapes/nist-fits"), *name;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    int compared = 0;
    while ((name = g_dir_read_name(listing))) {
        if (!g_str_has_suffix(name, ".ds"))
            continue;
        tg_fit_kind kind = 0;
        while (strncmp(tg_fit_kind_name(kind), name, 3) != 0)
            kind++;
        g_autoptr(GArray) data = numbers_in(text_of("%s/%s", folder, name));
        g_autoptr(GArray) want =
            numbers_in(text_of("%s/%.*sfit", folder, (int)strlen(name) - 2, name));
        tg_fit_result fit;
        assert_ok(tg_fit(&fit, kind,
                         &(tg_points){data->len / 3, (void *)((double *)data->data + 1), NULL}));
        require(difference(&fit, want) < 1e-8, "%s differs by %g", name, difference(&fit, want));
        compared++;
    }
    assert_true(compared >= 30);
}

/* Each cylinder that the STEP file states is recognised in its bare mesh. */
TEST(nists_models_give_the_same_cylinders_from_faces_and_from_triangles)
{
    static const char *const NAMES[] = {"ctc_01_asme1_ap242", "ctc_03_asme1_ap242"};
    for (size_t n = 0; n < G_N_ELEMENTS(NAMES); n++) {
        g_autoptr(tg_mesh) mesh = NULL;
        g_autoptr(tg__faces) faces = NULL;
        g_autoptr(tg__features) exact = NULL, found = NULL;
        assert_ok(tg__step_read(&mesh, &faces,
                                real_data(text_of("shapes/nist-step/nist_%s.stp", NAMES[n]))));
        assert_ok(tg__features_find(&exact, mesh, faces));
        assert_ok(tg__features_find(&found, mesh, NULL));
        int cylinders = 0, matches = 0;
        for (const tg__feature *a = exact->each; a < exact->each + exact->count; a++) {
            cylinders += a->shape.kind == TG_FIT_CYLINDER;
            for (const tg__feature *b = found->each; b < found->each + found->count; b++)
                matches += a->shape.kind == TG_FIT_CYLINDER && b->shape.kind == TG_FIT_CYLINDER &&
                           fabs(a->shape.radius_mm - b->shape.radius_mm) < 0.01 &&
                           tg__distance(a->shape.point, b->shape.point) < 0.05;
        }
        assert_true(cylinders > 40);
        assert_int_equal(matches, cylinders);
    }
}

/* Half of this bore's vertices lie on its chords. */
TEST(a_bore_with_uneven_rims_is_found)
{
    g_autoptr(tg_mesh) mesh = NULL;
    g_autoptr(tg__features) features = NULL;
    assert_ok(tg_mesh_read(&mesh, real_data("shapes/cad-parts/idler_riser.STL"), NULL));
    assert_ok(tg__features_find(&features, mesh, NULL));
    int bores = 0;
    for (const tg__feature *f = features->each; f < features->each + features->count; f++)
        bores += f->shape.kind == TG_FIT_CYLINDER && fabs(2 * f->shape.radius_mm - 1.75) < 1e-4;
    assert_int_equal(bores, 1);
}

RUN_TESTS(cmocka_unit_test(least_squares_agrees_with_nist),
          cmocka_unit_test(nists_models_give_the_same_cylinders_from_faces_and_from_triangles),
          cmocka_unit_test(a_bore_with_uneven_rims_is_found))
