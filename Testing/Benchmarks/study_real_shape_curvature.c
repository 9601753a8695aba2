/* The curvature experiment of the correspondence paper, on hippocampi whose head and body are
 * labelled apart. The model never sees that border, so it tests the correspondence. */
#include "populations.h"

#include "IO/input.h"

/* Whether the head outweighs the body in the voxels around a point. */
static bool is_head(const tg_volume *labels, tg__vec point)
{
    tg_transform to_index = tg__mm_to_index(&labels->grid);
    tg__vec at = tg__apply(&to_index, point);
    int balance = 0;
    for (int i = 0; i < 27; i++) {
        int steps[] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        float index[1][3], value;
        for (int axis = 0; axis < 3; axis++)
            index[0][axis] = (float)round(at.at[axis] + steps[axis]);
        tg__volume_sample(&value, labels, index, 1);
        balance += (value == 1) - (value == 2);
    }
    return balance > 0;
}

/* The share of landmarks that lie on their usual side of the border. */
static double agreement(const char *folder)
{
    g_autoptr(GPtrArray) paths = NULL;
    size_t heads[642] = {0}, agreeing = 0;
    assert_ok(tg__folder_list(&paths, folder, false));
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(tg_volume) labels = NULL;
        const char *name = strrchr(paths->pdata[i], '/') + 1;
        g_autoptr(tg_mesh) mesh =
            mesh_at(text_of("model/surfaces/%.*s.ply", (int)strcspn(name, "."), name));
        assert_ok(tg_volume_read(&labels, paths->pdata[i], NULL));
        for (size_t j = 0; j < G_N_ELEMENTS(heads); j++)
            heads[j] += is_head(labels, tg__load(mesh->vertices[j]));
    }
    for (size_t j = 0; j < G_N_ELEMENTS(heads); j++)
        agreeing += MAX(heads[j], paths->len - heads[j]);
    return (double)agreeing / (642.0 * paths->len);
}

TEST(costs_compared)
{
    static const char *const costs[] = {"--iterations 0", "", "--features curvature",
                                        "--features curvature --features-only"};
    const char *folder = real_data("shapes/hippocampus-msd/labels");
    print_message("%-40s %14s %12s %10s\n", "options", "generalisation", "specificity",
                  "agreement");
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
        assert_exits(0, "tomogauge shape build '%s' %s --out model", folder, costs[i]);
        json_t *quality = json_at(read_json("model/results.json"), "quality.after");
        double share = agreement(folder);
        print_message("%-40s %11.3f mm %9.3f mm %9.1f%%\n", costs[i],
                      number_at(quality, "generalisation_mm.10"),
                      number_at(quality, "specificity_mm.10"), 100 * share);
        assert_between(share, 0.9, 1);
    }
}

RUN_TESTS(cmocka_unit_test(costs_compared))
