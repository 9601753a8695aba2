#include "Report/capability.h"

enum {
    MOST_CHARTS = 60,
    TRUSTWORTHY_COUNT = 25 /* at which a Cpk is known to about 30% */
};

/* A level line across the chart. The second of a pair has no name of its own. */
static void add_level(json_t *plot, json_t *names, json_t *level, const char *name,
                      const char *colour, bool is_dashed)
{
    if (!json_is_number(level))
        return;
    json_t *last = json_array_get(names, json_array_size(names) - 1);
    tg__plot_add(plot, name, "line", json_pack("[OO]", json_array_get(names, 0), last),
                 json_pack("[OO]", level, level));
    json_t *series = json_object_get(plot, "series");
    json_object_update_new(json_array_get(series, json_array_size(series) - 1),
                           json_pack("{ss sb}", "colour", colour, "dashed", is_dashed));
}

static void add_chart(tg__page *page, const json_t *c, json_t *names, json_t *links)
{
    g_autofree char *title =
        g_strdup_printf("%s: %s", json_string_value(json_object_get(c, "name")),
                        json_string_value(json_object_get(c, "characteristic")));
    json_t *plot = tg__plot_new(title, "Part, in the order of the jobs",
                                json_string_value(json_object_get(c, "unit")));
    tg__plot_add(plot, "Measured", "points", json_incref(names),
                 json_incref(json_object_get(c, "values")));
    tg__plot_name_points(plot, NULL, json_incref(links));
    add_level(plot, names, json_object_get(c, "mean"), "Mean", "#00795a", false);
    add_level(plot, names, json_object_get(c, "control_upper"), "Control limits", "#5b6675", true);
    if (json_is_number(json_object_get(c, "lower")) ||
        json_number_value(json_object_get(c, "control_lower")) > 0)
        add_level(plot, names, json_object_get(c, "control_lower"), NULL, "#5b6675", true);
    add_level(plot, names, json_object_get(c, "upper"), "Tolerance", "#b83c00", false);
    add_level(plot, names, json_object_get(c, "lower"), NULL, "#b83c00", false);
    tg__page_widget(page, "plot", plot, NULL);
}

void tg__page_capability(tg__page *page, const json_t *results, json_t *links)
{
    static const char *const KEYS[] = {
        "column", "characteristic", "lower",        "upper",         "count", "mean", "sd",
        "cpk",    "fail",           "inconclusive", "out_of_control"};
    json_t *all = json_object_get(results, "characteristics"), *each;
    if (!json_array_size(all))
        return;
    size_t index;
    g_autoptr(json_t) names = json_array();
    json_array_foreach(json_object_get(results, "jobs"), index, each)
        json_array_append(names, json_object_get(each, "name"));
    g_autoptr(tg__table) table =
        tg__table_new("Characteristic", "Kind", "Lower limit", "Upper limit", "Parts", "Mean", "SD",
                      "Cpk", "Fail", "Inconclusive", "Out of control", NULL);
    json_array_foreach(all, index, each)
    {
        tg__table_row(table, "");
        for (size_t k = 0; k < G_N_ELEMENTS(KEYS); k++)
            tg__table_cells(table, "o", json_incref(json_object_get(each, KEYS[k])));
    }
    tg__page_section(page, "Characteristics across parts");
    tg__page_text(
        page,
        "Cpk is the way from the mean to the nearer limit, over three standard deviations "
        "of all the parts. The scatter includes the measurement's own.%s",
        json_array_size(names) < TRUSTWORTHY_COUNT ? " With so few parts it is rough." : "");
    tg__page_table(page, table);
    for (size_t i = 0; json_array_size(names) > 1 && i < MIN(json_array_size(all), MOST_CHARTS);
         i++)
        add_chart(page, json_array_get(all, i), names, links);
    if (json_array_size(all) > MOST_CHARTS)
        tg__page_text(page, "The first %d have charts; summary.csv has every value.", MOST_CHARTS);
}
