/* Each learner is trained on every other hippocampus and applied to the rest, and `compare` ranks
 * what they made. */
#include "testing.h"

#include "IO/input.h"

TEST(learners_compared)
{
    const char *folder = real_data("shapes/hippocampus-msd");
    g_autoptr(GPtrArray) scans = NULL;
    g_autoptr(GString) pairs = g_string_new(NULL), rest = g_string_new(NULL),
                       algorithms = g_string_new(NULL);
    assert_ok(tg__folder_list(&scans, text_of("%s/images", folder), false));
    assert_exits(0, "mkdir truth");
    for (guint i = 0; i < scans->len; i++) {
        const char *scan = scans->pdata[i],
                   *labels = text_of("%s/labels%s", folder, strrchr(scan, '/'));
        g_string_append_printf(i % 2 ? rest : pairs, " '%s'", scan);
        if (i % 2)
            assert_exits(0, "cp '%s' truth", labels);
        else
            g_string_append_printf(pairs, " '%s'", labels);
    }
    for (tg_learner learner = 0; tg_learner_name(learner); learner++) {
        const char *name = tg_learner_name(learner);
        assert_exits(0, "tomogauge classify train %s --learner %s --connected 1,2 --out model",
                     pairs->str, name);
        assert_exits(0, "tomogauge classify apply model %s --out %s", rest->str, name);
        g_string_append_printf(algorithms, " --algorithm %s=%s", name, name);
    }
    printf("%s",
           assert_exits(0, "tomogauge compare --reference truth %s --out compared", algorithms->str)
               .out);
    assert_string_equal(json_string_value(json_at(read_json("compared/results.json"), "ranking.0")),
                        "forest");
}

RUN_TESTS(cmocka_unit_test(learners_compared))
