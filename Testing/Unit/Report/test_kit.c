#include "testing.h"

#include "Report/page.h"

static const char HOSTILE[] = "</script><img src=x onerror=alert(1)>\"&\xff";

TEST(csv_cells_stay_text)
{
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg__table) table = tg__table_new("name", "value", NULL);
    tg__table_row(table, "sf", "=SUM(A1)", -0.25);
    tg__table_row(table, "sf", "a,\"b\"", NAN);
    assert_ok(tg__output_folder(&output, "csv", "test"));
    assert_ok(tg__table_write(output, "t.csv", table));
    assert_ok(tg__output_commit(output));
    assert_string_equal(read_text("csv/t.csv"), "name,value\n'=SUM(A1),-0.25\n\"a,\"\"b\"\"\",\n");
}

TEST(hostile_text_never_becomes_markup)
{
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg__page) page = tg__page_new(HOSTILE, HOSTILE);
    g_autoptr(tg__table) table = tg__table_new(HOSTILE, NULL);
    tg__table_row(table, "o",
                  json_pack("{so ss}", "text", tg__json_text(HOSTILE), "link", "javascript:\"x"));
    tg__page_table(page, table);
    tg__page_text(page, "%s", HOSTILE);
    tg__page_widget(page, "plot", tg__plot_new(HOSTILE, "x", "y"), NULL);
    tg_set_command_line(HOSTILE);
    g_autoptr(json_t) results = tg__results_new("test");
    assert_ok(tg__output_folder(&output, "page", "test"));
    assert_ok(tg__page_write(output, page, results));
    assert_ok(tg__output_commit(output));
    const char *html = read_text("page/report.html");
    assert_null(strstr(html, "<img src=x"));
    assert_contains(html, "&lt;img src=x");
    assert_contains(html, "href=\"./javascript%3A%22x\"");
    assert_true(g_utf8_validate(html, -1, NULL));
}

TEST(a_still_picture_shows_the_values_in_their_colours)
{
    g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(5, 5, 5), 1, 3);
    float values[642];
    for (size_t v = 0; v < 642; v++)
        values[v] = 1;
    g_autoptr(tg__picture) picture = NULL;
    assert_ok(tg__picture_of_mesh(&picture, sphere, values,
                                  &(tg__colour_scale){TG__DIVERGING, -1, 1}, 100));
    int red = 0;
    for (int i = 0; i < 200 * 100; i++)
        red += picture->pixels[i][0] > 60 && picture->pixels[i][1] == 0;
    assert_near(red, 2 * G_PI * pow(49.5 / 1.08, 2), 200);
}

RUN_TESTS(cmocka_unit_test(csv_cells_stay_text),
          cmocka_unit_test(hostile_text_never_becomes_markup),
          cmocka_unit_test(a_still_picture_shows_the_values_in_their_colours))
