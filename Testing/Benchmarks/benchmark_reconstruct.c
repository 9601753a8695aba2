#include "benchmark.h"

#include "IO/files.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_database, tg_database_free)

typedef struct patient {
    const tg_database *database;
    const tg_points *points;
} patient;

static tg_status fit(void *payload)
{
    const patient *p = payload;
    tg_reconstruction *result;
    tg_status status = tg_reconstruct(&result, p->database, p->points, NULL);
    tg_reconstruction_free(result);
    return status;
}

static void time_cohort(int subjects, bool in_full)
{
    assert_exits(0, "tomogauge phantom thorax --subjects %d --voxel 5 --out t%d", subjects,
                 subjects);
    const char *points_path = text_of("t%d/points/simulated-01.csv", subjects);
    run built = time_line(text_of("build, %d subjects", subjects),
                          "sh -c \"'%s' reconstruct build t%d/labels/* --organs 2,3,4 --out db\"",
                          TEST_PROGRAM, subjects);
    if (in_full)
        time_peer("  template warping", built, "cohort_peer.py build t%d/labels peer.npz 2 3 4",
                  subjects);
    run fitted = time_line(text_of("fit, %d subjects", subjects),
                           "tomogauge reconstruct fit db %s --out fit", points_path);
    if (in_full)
        time_peer("  PCA and closest points", fitted, "cohort_peer.py fit peer.npz %s peer.npy",
                  points_path);
    for (const char *const *method = (const char *[]){"M3", "SDM", NULL}; in_full && *method;
         method++)
        time_line(text_of("fit by %s", *method),
                  "tomogauge reconstruct fit db %s --method %s --out fit", points_path, *method);
    g_autoptr(tg_database) database = NULL;
    g_autoptr(tg_points) points = NULL;
    assert_ok(tg_database_read(&database, "db"));
    assert_ok(tg_points_read(&points, points_path));
    time_call("tg_reconstruct", fit, &(patient){database, points});

    tg_points sweep = {.count = 2000};
    g_autoptr(tg_mesh) skin = NULL;
    g_autofree double(*positions)[3] = sweep.positions_mm =
        g_malloc(sweep.count * sizeof *positions);
    assert_ok(tg_mesh_read(&skin, "fit/outer.ply", NULL));
    for (size_t i = 0; i < sweep.count; i++)
        memcpy(positions[i], tg__load(skin->vertices[i % skin->vertex_count]).at,
               sizeof *positions);
    if (in_full)
        time_call("tg_reconstruct, 2000 points", fit, &(patient){database, &sweep});
}

TEST(small)
{
    time_cohort(5, false);
}
TEST(usual)
{
    time_cohort(30, true);
}
TEST(ten_times)
{
    time_cohort(300, false);
}

static tg_status deform(void *payload)
{
    tg_mesh **meshes = payload;
    tg_ffd *ffd;
    tg_status status = tg_ffd_register(&ffd, meshes[0], meshes[1], NULL);
    tg_ffd_free(ffd);
    return status;
}

TEST(free_form_deformation)
{
    for (int levels = 4; levels <= 8; levels += 2) {
        g_autoptr(tg_mesh) ball = sphere_mesh(tg__vec_of(0, 0, 0), 20, levels);
        g_autoptr(tg_mesh) box = box_mesh(tg__vec_of(-20, -15, -12), tg__vec_of(20, 15, 12));
        time_call(text_of("tg_ffd_register, %zu triangles", ball->triangle_count), deform,
                  (tg_mesh *[]){ball, box});
    }
}

RUN_TESTS(cmocka_unit_test(small), cmocka_unit_test(usual), cmocka_unit_test(ten_times),
          cmocka_unit_test(free_form_deformation))
