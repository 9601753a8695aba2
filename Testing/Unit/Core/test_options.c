#include "testing.h"

#include "Core/options.h"
#include "Jobs/Evaluate/options.h"

static tg_status settle(tg_settings *settings, const char *name, const char *text)
{
    tg_settings_add(settings, tg_evaluate_option_table());
    TG_TRY(tg_settings_set(settings, name, text));
    return tg_settings_apply(settings);
}

TEST(text_fills_a_struct_and_those_it_points_to)
{
    g_autoptr(tg_settings) settings = tg_settings_new();
    const tg_evaluate_options *o = tg_settings_add(settings, tg_evaluate_option_table());
    const char *given[][2] = {{"pass_area", "80"}, {"pass-area", "95"}, {"partial", NULL},
                              {"seed", "1,2,3"},   {"seed", "4,5,6"},   {"threshold", "-300"},
                              {"spacing", "0.5"},  {"align", "none"},   {"title", "A --b"}};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        assert_ok(tg_settings_set(settings, given[i][0], given[i][1]));
    assert_ok(tg_settings_apply(settings));
    assert_near(o->pass_share, 0.95, 1e-12);
    assert_true(o->partial && !o->excerpt && isnan(o->max_pore_mm));
    assert_true(o->segment->seed_count == 2 && o->segment->seeds_mm[1][2] == 6);
    assert_true(o->method_count == 5 && o->methods[0] == TG_METHOD_THRESHOLD);
    assert_true(o->read->spacing_mm[2] == 0.5 && o->align->kind == TG_ALIGN_NONE);
    assert_string_equal(o->title, "A --b");
}

TEST(wrong_text_is_refused_by_the_options_own_name)
{
    const char *wrong[][3] = {{"max_pore", "nan", "`max_pore` takes a number"},
                              {"smooth", "2.5", "`smooth` takes a whole number"},
                              {"align", "best", "`align` takes one of auto, pca"},
                              {"region", "1,2", "`region` takes 6 numbers"},
                              {"laplacian", "", "`laplacian` needs `smooth`"},
                              {"colour", "red", "there is no option 'colour'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(tg_settings) settings = tg_settings_new();
        assert_fails(settle(settings, wrong[i][0], wrong[i][1]), TG_ERROR_ARGUMENT, wrong[i][2]);
    }
    assert_contains(assert_exits(2, "tomogauge evaluate a --reference b --out c --max-pore -1").err,
                    "--max-pore takes a number of at least 0");
}

TEST(a_file_name_in_a_message_is_left_as_it_is)
{
    assert_fails(tg__fail(TG_ERROR_INPUT, "%s: give --gmm-sd.", "a --b-c"), TG_ERROR_INPUT,
                 "a --b-c: give `gmm_sd`.");
}

TEST(a_caller_built_for_version_1_has_only_its_own_bytes_read_and_written)
{
    size_t size = offsetof(tg_evaluate_options, partial);
    g_autofree tg_evaluate_options *old = g_malloc(sizeof *old);
    memset(old, 0xff, sizeof *old);
    (tg_evaluate_options_init)(old);
    for (size_t i = size; i < sizeof *old; i++)
        assert_int_equal(((uint8_t *)old)[i], 0xff);
    old->tolerance_mm = 0.25;
    g_autoptr(tg_evaluate_options) o = NULL, refused = NULL;
    assert_ok(tg__evaluate_options_resolve(&o, old));
    assert_true(o->tolerance_mm == 0.25 && !o->ignore && o->accuracy_mm == 0);
    old->version = TG_EVALUATE_OPTIONS_VERSION + 1;
    assert_fails(tg__evaluate_options_resolve(&refused, old), TG_ERROR_ARGUMENT, "unknown version");
}

RUN_TESTS(cmocka_unit_test(text_fills_a_struct_and_those_it_points_to),
          cmocka_unit_test(wrong_text_is_refused_by_the_options_own_name),
          cmocka_unit_test(a_file_name_in_a_message_is_left_as_it_is),
          cmocka_unit_test(a_caller_built_for_version_1_has_only_its_own_bytes_read_and_written))
